"""Bake the tiles of a large level on a Dask cluster. Needs `pip install "dask[distributed]"`.

For a real cluster, give `Client` the scheduler's address. Each worker needs the same version of navmesh.
"""

import numpy as np
from dask.distributed import Client, LocalCluster

import navmesh as nm
from navmesh import levels


def main() -> None:
    corners = np.random.default_rng(1).uniform((5, 0, 5), (145, 0, 145), (100, 3))
    level = levels.boxes([((0, -1, 0), (160, 0, 160)), *((low, low + (6, 5, 4)) for low in corners)])

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        mesh = nm.bake(level, executor=client.get_executor(), reachable_from=(2, 0, 2))

    print(f"Corner to corner: {mesh.calculate_path((2, 0, 2), (158, 0, 158)).length:.1f} m")


if __name__ == "__main__":
    main()

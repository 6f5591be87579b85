"""Opening Unity's bakes, loading a saved mesh, and reading a large level.

Overlap: 20,000 points are drawn by area on our detail surface and on Unity's `unity_navmesh.obj`, which
trimesh reads. p and q are the shares that have the other surface within 0.5 straight above or below, and
overlap = 1 / (1/p + 1/q − 1). An asset that stores no pose is placed at its settings' `grid_origin`.

Loading: the least wall time of five, from a warm disk cache, until the loaded mesh has answered a query.
The peer is building the same mesh from its .map file. Without the public data, a generated grid stands in.

Reading: CPU time for a generated terrain of 180,000 triangles, beside trimesh on the same files.
"""

import argparse
import json
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import trimesh

import navmesh as nm
from benchmarks.harness import add_data_option, print_figure, print_skipped, timed
from navmesh.formats.maps.movingai import read_map
from navmesh.formats.models.level import read_sources


def unity_overlap(folder: Path, samples: int = 20_000) -> float:
    """The overlap of a folder's NavMesh.asset, as we open it, with its unity_navmesh.obj."""
    settings = json.loads((folder / "settings.json").read_text())
    stores_pose = [int(part) for part in settings["unity_version"].split(".")[:2]] >= [5, 6]
    mesh = nm.load(folder / "NavMesh.asset", position=None if stores_pose else settings["grid_origin"])
    vertices, triangles, _ = mesh.calculate_triangulation(detail=True)
    ours = trimesh.Trimesh(vertices, triangles, process=False)
    theirs = trimesh.load_mesh(folder / "unity_navmesh.obj", process=False)
    return 1 / (1 / _share_near(ours, theirs, samples) + 1 / _share_near(theirs, ours, samples) - 1)


def _share_near(surface: Any, other: Any, samples: int) -> float:
    points = trimesh.sample.sample_surface(surface, samples, seed=0)[0]
    tree = shapely.STRtree(shapely.polygons(other.triangles[..., ::2]))
    point, triangle = tree.query(shapely.points(points[:, ::2]), "intersects")
    normals = other.face_normals[triangle]
    rise = ((points[point] - other.triangles[triangle, 0]) * normals).sum(axis=1) / normals[:, 1]
    return len(np.unique(point[np.abs(rise) <= 0.5])) / samples


def _unity(data: Path) -> None:
    print("Unity's assets")
    for folder in sorted((data / "unity").iterdir()):
        overlap = unity_overlap(folder)
        seconds, _ = timed(partial(nm.load, folder / "NavMesh.asset"), repeats=3)
        print_figure(
            f"{folder.name}: overlap", overlap, at_least=0.999, note=f"opens in {seconds * 1e3:.0f} ms"
        )


def _saved_mesh(data: Path | None, scratch: Path) -> None:
    print("Aurora as .navmesh" if data else "A generated grid as .navmesh")
    passable = (
        read_map(data / "grids" / "Aurora.map") if data else np.random.default_rng(0).random((256, 256)) > 0.1
    )
    start, goal = np.argwhere(passable)[:2, ::-1] + 0.5
    path = scratch / "level.navmesh"

    def answering(mesh: Any) -> Any:
        mesh.calculate_path(start, goal)
        return mesh

    building, mesh = timed(lambda: answering(nm.from_grid(passable)), repeats=2, clock=time.perf_counter)
    saving, _ = timed(lambda: mesh.save(path), repeats=3, clock=time.perf_counter)
    loading, _ = timed(lambda: answering(nm.load(path)), repeats=5, clock=time.perf_counter)
    print_figure(
        "load, until the first answer", loading, "s", at_most=0.1, note=f"building takes {building:.2f} s"
    )
    print_figure("the same, in CPU time", timed(lambda: answering(nm.load(path)), repeats=5)[0], "s")
    print_figure("save", saving, "s", note=f"{path.stat().st_size / 1e6:.1f} MB")


def _reading(scratch: Path) -> None:
    print("Reading 180,000 triangles")
    x, z = np.mgrid[:301, :301].reshape(2, -1)
    corner = np.flatnonzero((x < 300) & (z < 300))[:, None]
    faces = (corner + (0, 1, 302, 0, 302, 301)).reshape(-1, 3)
    terrain = trimesh.Trimesh(np.column_stack([x, np.sin(x / 9) * np.cos(z / 7), z]), faces, process=False)
    for suffix in ("obj", "glb", "stl", "ply"):
        terrain.export(path := scratch / f"terrain.{suffix}")
        ours, _ = timed(partial(read_sources, path), repeats=2)
        theirs, _ = timed(partial(trimesh.load_scene, path, process=False), repeats=2)
        print_figure(suffix.upper(), ours, "s", note=f"trimesh {theirs:.3f} s")
    seconds, _ = timed(lambda: nm.from_triangles(terrain.vertices, terrain.faces))
    print_figure("from_triangles", seconds, "s")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_data_option(parser)
    data = parser.parse_args().data
    if data:
        _unity(data)
    else:
        print_skipped("Unity's assets", "give the public data with --data")
    with tempfile.TemporaryDirectory() as scratch:
        _saved_mesh(data, Path(scratch))
        _reading(Path(scratch))


if __name__ == "__main__":
    main()

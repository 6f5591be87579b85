import numpy as np
import pytest
import shapely

import navmesh as nm
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_rows
from navmesh.kernels import kernel
from navmesh.mesh.index import leaf_triangle, list_sources_at, next_leaf, room_for_sources
from navmesh.mesh.mesh import Mesh
from navmesh.support.arrays import Int32s

pytest.importorskip("numba", reason="kernels outside the package need numba")


def random_level(random, size, yaw):
    """A grid with holes. With a yaw, it also has a turned copy of itself as a second tile."""
    navmesh = nm.from_grid(random.random((size, size)) > (0.2 if size > 1 else 0), origin=(-3, 1000))
    if yaw is not None:
        navmesh.add_tile(navmesh, (2000.3, 0.7), yaw=yaw)
    return navmesh._world.mesh


@kernel
def count_finds(mesh: Mesh, low: complex, high: complex, finds: Int32s) -> None:
    leaf = next_leaf(mesh, 0, NONE, low, high)
    while leaf != NONE:
        finds[leaf_triangle(leaf)] += 1
        leaf = next_leaf(mesh, 0, leaf, low, high)


@pytest.mark.parametrize("size", [1, 4, 16, 110])
@pytest.mark.parametrize("yaw", [None, 0, 30])
def test_the_index_finds_each_box_that_is_met_once(size, yaw):
    random = np.random.default_rng(size)
    mesh = random_level(random, size, yaw)
    xy = mesh.xy.reshape(-1, 3)

    def meeting(low, high):
        across = (xy.real.min(axis=1) <= high.real) & (xy.real.max(axis=1) >= low.real)
        return mesh.alive & across & (xy.imag.min(axis=1) <= high.imag) & (xy.imag.max(axis=1) >= low.imag)

    for low in random.choice(xy[mesh.alive].ravel(), 20).tolist():
        high, finds = low + random.choice([0, 0.4, 3, 1e9]) * (1 + 1j), np.zeros(len(xy), np.int32)
        count_finds(mesh, low, high, finds)
        assert (finds[meeting(low, high)] == 1).all()
        assert not finds[~meeting(low - (0.02 + 0.02j), high + (0.02 + 0.02j))].any()


@kernel
def list_at(mesh: Mesh, point: complex, found: Int32s) -> int:
    return list_sources_at(mesh, 0, point, found)


@pytest.mark.parametrize("size", [1, 16, 110])
@pytest.mark.parametrize("yaw", [None, 30])
def test_a_point_lists_just_the_triangles_that_it_touches(size, yaw):
    random = np.random.default_rng(size)
    mesh = random_level(random, size, yaw)
    slots = np.flatnonzero(mesh.alive)
    xy = mesh.xy.reshape(-1, 3)[slots]
    triangles, found = shapely.polygons(as_rows(xy)), np.zeros(room_for_sources(mesh), np.int32)
    for shares in [(1, 0, 0), (0.5, 0.5, 0), (0.2, 0.3, 0.5), (1.4, -0.7, 0.3)]:
        for point in (random.choice(xy, 10) @ shares).tolist():
            listed = found[: list_at(mesh, point, found)].tolist()
            distances = shapely.distance(triangles, shapely.Point(point.real, point.imag))
            assert len(listed) == len(set(listed))
            assert set(slots[distances <= mesh.touch]) <= set(listed) <= set(slots[distances < 0.02])

"""The clearance mesh that is grown for single queries and repaired after edits, against one that is made afresh."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from navmesh.paths.clearance import clearance_mesh, solving
from tests.query.worlds import World


def sized_for(mesh, filter, get=clearance_mesh.clearance_mesh_for):
    return get(mesh._world.mesh, mesh._world.filter_for(filter))


def pieces_of(sized):
    """Each piece's corners and walls, and the least such row of its island, in an order of their places."""
    mesh = sized.walled
    live = np.flatnonzero(mesh.alive)
    rows = np.hstack([mesh.xy.reshape(-1, 3)[live], mesh.twin.reshape(-1, 3)[live] < 0])
    order = np.lexsort(rows.T)
    _, firsts, islands = np.unique(mesh.island[live][order], return_index=True, return_inverse=True)
    return np.column_stack([rows[order], firsts[islands]])


def check_repairs(seed, largest=12):
    world = World(seed, largest)
    mesh, random = world.build(world.radius), world.random
    world.add_links(mesh)
    world.clearance, body = (
        None,
        nm.QueryFilter(world.mask, clearance=world.radius + random.uniform(0.1, 0.6)),
    )
    mesh.add_obstacle(box(1, 1, 2, 2))
    for step in range(12):
        world.edit(mesh)
        if step % 4 == 1 and len(mesh.tiles) > 2:
            mesh.tiles[random.integers(len(mesh.tiles))].remove()
        if step == 8:
            sized_for(mesh, body, clearance_mesh.whole_clearance_mesh)
        fresh = pickle.loads(pickle.dumps(mesh))
        whole = sized_for(fresh, body, clearance_mesh.whole_clearance_mesh)
        for start in mesh.random_points(2, seed=random):
            ends = start, start + random.normal(0, 1 + step / 2, 2)
            path, expected = (each.calculate_path(*ends, filter=body) for each in (mesh, fresh))
            assert path.status == expected.status, (seed, step)
            assert path.cost == pytest.approx(expected.cost, rel=1e-6), (seed, step)
        if step >= 8:
            assert np.array_equal(pieces_of(sized_for(mesh, body)), pieces_of(whole)), (seed, step)


@pytest.mark.parametrize("seed", range(12))
def test_answers_and_pieces_are_those_of_a_fresh_mesh(seed, monkeypatch):
    monkeypatch.setattr(solving, "_TRIANGLES_A_QUERY", 0)
    check_repairs(seed)


def test_a_query_and_an_edit_size_only_the_ground_near_them():
    mesh, body = nm.from_polygons(nm.levels.clutter(120, density=0.08)), nm.QueryFilter(clearance=0.3)
    crate, ends = (
        mesh.add_obstacle(box(100, 100, 101, 101)),
        mesh.random_points(2, seed=0, near=(20, 20), radius=4),
    )
    assert mesh.calculate_path(*ends, filter=body)
    assert 0 < sized_for(mesh, body).cuts.held_count < mesh.triangle_count / 20
    whole = sized_for(mesh, body, clearance_mesh.whole_clearance_mesh)
    crate.move_to((60, 60))
    assert sized_for(mesh, body) is whole and 0 < whole.repair.count < mesh.triangle_count / 20


def test_threads_share_a_sized_mesh_that_grows():
    mesh, body = nm.from_polygons(nm.levels.clutter(120, density=0.08)), nm.QueryFilter(clearance=0.3)
    starts = mesh.random_points(200, seed=0)
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(lambda start: mesh.calculate_path(start, start + 2, filter=body), starts))
    expected = pickle.loads(pickle.dumps(mesh)).calculate_paths(starts, starts + 2, filter=body)
    assert [path.cost for path in paths] == pytest.approx(expected.costs)


def test_gaps_to_forbidden_ground_stay_few():
    world = World(10416, 24)
    mesh = world.build(world.radius)
    sized = sized_for(
        mesh, nm.QueryFilter(world.mask, clearance=world.clearance), clearance_mesh.whole_clearance_mesh
    )
    assert sized.walled.alive.sum() < 4 * mesh.triangle_count


def test_many_radii_share_a_limit_of_memory(monkeypatch):
    monkeypatch.setattr(clearance_mesh, "MOST_BYTES", 0)
    mesh = nm.from_polygons(box(0, 0, 20, 10), box(9, 0, 11, 7))
    for radius in np.linspace(0.05, 0.95, 10):
        assert mesh.calculate_path((5, 5), (15, 5), filter=nm.QueryFilter(clearance=radius))
    assert len(clearance_mesh._stores[mesh._world.mesh]) == clearance_mesh.LEAST_KEPT

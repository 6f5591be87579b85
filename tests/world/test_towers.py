"""Levels with very many floors, one above another."""

import tracemalloc

import numpy as np
import pytest
import shapely

import navmesh as nm
from navmesh.mesh.proximity import pairs_near

STOREY = 3.0


def tower(floors):
    """Floor k is 4 + k % 5 long. It has two halves, and a T-junction between them."""
    corners = []
    for floor in range(floors):
        end, z = 4 + floor % 5, STOREY * floor
        near = [(0, 0, z), (2, 0, z), (2, 4, z), (0, 0, z), (2, 4, z), (0, 4, z)]
        far = [(2, 0, z), (end, 0, z), (2, 1, z), (2, 1, z), (end, 0, z), (end, 4, z)]
        corners += [*near, *far, (2, 1, z), (end, 4, z), (2, 4, z)]
    return nm.from_triangles(corners, np.arange(len(corners)), up="z")


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_each_floor_is_joined_and_found():
    mesh, floors = tower(600), np.arange(0, 600, 23)
    assert sorted(mesh.island_areas().values()) == pytest.approx(sorted(4.0 * (4 + np.arange(600) % 5)))
    points = np.column_stack([np.full((len(floors), 2), 1.5), STOREY * floors + 1])
    assert mesh.sample_positions(points).positions[:, 2] == pytest.approx(STOREY * floors)
    for floor in (0, 301, 599):
        assert mesh.to_grid(1, height=STOREY * floor)[0].sum() == 4 * (4 + floor % 5)


def test_memory_grows_no_faster_than_the_floors():
    def work(floors):
        mesh = tower(floors)
        mesh.to_grid(1, height=STOREY * 9)
        mesh.add_tile(tower(1), (-4.1, 0, 0))
        assert len(mesh.find_gaps(0.2)) == 1

    work(10)
    assert peak_bytes(lambda: work(400)) < 6 * peak_bytes(lambda: work(100))


@pytest.mark.parametrize("upward", [0, 0.3, 40, np.inf])
@pytest.mark.parametrize("sideways", [0, 0.4])
def test_pairs_equal_those_of_brute_force(sideways, upward):
    random, sets = np.random.default_rng(1), []
    for count in (900, 700):
        starts = random.uniform(0, 20, (count, 1, 2))
        lines = shapely.linestrings(starts + random.uniform(-1, 1, (count, 2, 2)))
        rises = random.choice([0, 0, 0, 0, 1, 25], (count, 2))
        sets += [lines, random.integers(-30, 30, (count, 1)) + rises * 1.0]
    lines, heights, others, other_heights = sets
    apart = np.maximum(
        heights.min(axis=1)[:, None] - other_heights.max(axis=1),
        other_heights.min(axis=1) - heights.max(axis=1)[:, None],
    )
    expected = np.argwhere((shapely.distance(lines[:, None], others) <= sideways) & (apart <= upward))
    assert sorted(pairs_near(*sets, sideways, upward).T.tolist()) == expected.tolist() != []

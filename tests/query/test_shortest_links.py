import itertools
import math

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from navmesh import levels
from tests.reference import random_level, random_places

BANKS = [box(0, 0, 10, 20), box(14, 0, 24, 20)]


def shortest(mesh, start, goal, **options):
    return mesh.calculate_path(start, goal, method="shortest", **options)


def costs_by_brute_force(mesh, places, jumps):
    """Floyd and Warshall's costs between places, over exact walks on a mesh without links, and the jumps."""
    points = np.array([*places, *(end for start, goal, _ in jumps for end in (start, goal))])
    pairs = np.array(list(itertools.product(points, points)))
    walks = mesh.calculate_paths(pairs[:, 0], pairs[:, 1], method="shortest", snap_distance=1e-6)
    costs = np.where(walks.status == 0, walks.costs, np.inf).reshape(len(points), -1)
    for index, (_, _, toll) in enumerate(jumps):
        entry = len(places) + 2 * index
        costs[entry, entry + 1] = min(costs[entry, entry + 1], toll)
    for via in range(len(points)):
        costs = np.minimum(costs, costs[:, via, None] + costs[via])
    return costs[: len(places), : len(places)].ravel()


def costs_found(mesh, places):
    pairs = np.array(list(itertools.product(places, places)))
    paths = mesh.calculate_paths(pairs[:, 0], pairs[:, 1], method="shortest")
    return np.where(paths.status == 0, paths.costs, np.inf)


def check_point_links(region, places, ends, seed):
    mesh, random, jumps = nm.from_polygons(region), np.random.default_rng(seed), []
    for start, end in ends.reshape(-1, 2, 2):
        modifier, both_ways = float(random.choice([0, 0.3, 1, 2])), bool(random.integers(2))
        mesh.add_link(start, end, cost_modifier=modifier, bidirectional=both_ways)
        toll = modifier * math.dist(start, end)
        jumps += [(start, end, toll), (end, start, toll)][: 1 + both_ways]
    expected = costs_by_brute_force(nm.from_polygons(region), places, jumps)
    np.testing.assert_allclose(costs_found(mesh, places), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(16))
def test_random_links_match_brute_force(seed):
    region = random_level(seed)
    check_point_links(region, random_places(region, 10, seed), random_places(region, 8, seed + 50), seed)


@pytest.mark.parametrize("seed", range(3))
def test_landmarks_allow_for_links(seed):
    region = levels.clutter(96)
    points = nm.from_polygons(region).random_points(20 + 2 + 4 * seed, seed=seed)
    check_point_links(region, points[:20], points[20:], seed)


@pytest.mark.parametrize("seed", range(8))
def test_a_wide_link_is_as_good_as_many_narrow_ones(seed):
    region, random = random_level(seed), np.random.default_rng(seed)
    mesh, plain = nm.from_polygons(region), nm.from_polygons(region)
    places, (start, end) = random_places(region, 10, seed), plain.random_points(2, seed=seed)
    modifier, width = float(random.choice([0, 0.5, 1])), 3
    mesh.add_link(start, end, width=width, cost_modifier=modifier)
    across = np.array([start[1] - end[1], end[0] - start[0]]) / math.dist(start, end)
    jumps = []
    for shift in np.linspace(-width / 2, width / 2, 41)[:, None] * across:
        if all(plain.sample_position(point + shift, 1e-9) for point in (start, end)):
            toll = modifier * math.dist(start, end)
            jumps += [(start + shift, end + shift, toll), (end + shift, start + shift, toll)]
    sampled, found = costs_by_brute_force(plain, places, jumps), costs_found(mesh, places)
    assert (found <= sampled + 1e-6).all()
    np.testing.assert_allclose(found, sampled, atol=2 * width / 40)


def test_a_wide_link_is_entered_where_the_way_is_straightest():
    mesh = nm.from_polygons(BANKS)
    link = mesh.add_link((9, 10), (15, 10), width=12)
    path = shortest(mesh, (5, 6), (23, 12))
    np.testing.assert_allclose(path.corners, [(5, 6), (9, 8), (15, 8), (23, 12)])
    assert path.links == ((1, link),)
    assert path.cost == pytest.approx(6 + math.hypot(12, 6))


def test_a_wide_link_may_be_left_backward():
    mesh = nm.from_polygons(BANKS)
    mesh.add_link((9, 10), (20, 10), width=12)
    np.testing.assert_allclose(shortest(mesh, (5, 6), (16, 12)).corners, [(5, 6), (9, 9), (20, 9), (16, 12)])


def test_starting_on_a_wide_link():
    mesh = nm.from_polygons(BANKS)
    mesh.add_link((9, 10), (15, 10), width=12)
    np.testing.assert_allclose(shortest(mesh, (9, 7), (18, 11)).corners, [(9, 7), (15, 7), (18, 11)])


def test_two_wide_links_in_a_row_make_one_straight_line():
    mesh = nm.from_polygons([*BANKS, box(28, 0, 38, 20)])
    mesh.add_link((10, 10), (14, 10), width=18, cost_modifier=0)
    mesh.add_link((24, 10), (28, 10), width=18, cost_modifier=0)
    assert shortest(mesh, (2, 3), (36, 16)).cost == pytest.approx(math.hypot(26, 13))


def test_there_and_back_by_one_wide_link():
    """A wall parts the near bank, and a post on the far bank is in the way along the link's exit."""
    mesh = nm.from_polygons(BANKS, [box(0, 9.9, 10, 10.1), box(14, 9.5, 17, 10.5)])
    mesh.add_link((9, 8), (15, 8), width=16, cost_modifier=0)
    assert shortest(mesh, (5, 2), (5, 18)).cost == pytest.approx(2 * math.hypot(6, 7.5) + 1)


def test_two_wide_links_whose_ends_cross():
    """The cheapest way steps from one straight onto the other, at the one point that they share."""
    mesh = nm.from_polygons([box(0, 0, 10, 10), box(20, 0, 30, 10), box(20, 20, 30, 30)])
    mesh.add_link((5, 5), (25, 5), width=8, cost_modifier=0)
    mesh.add_link((25, 5), (25, 25), width=8, cost_modifier=0)
    assert shortest(mesh, (1, 6), (26, 29)).cost == pytest.approx(2 * math.hypot(4, 1))


def test_a_one_way_link():
    mesh = nm.from_polygons(BANKS)
    mesh.add_link((9, 10), (15, 10), bidirectional=False)
    assert shortest(mesh, (5, 10), (20, 10)).cost == pytest.approx(15)
    back = shortest(mesh, (20, 10), (5, 10))
    assert back.status == nm.PathStatus.PARTIAL and back.corners[-1].tolist() == [14, 10]


def test_a_teleporter_that_lies_the_wrong_way():
    mesh = nm.from_polygons(box(0, 0, 100, 10))
    mesh.prepare()
    link = mesh.add_link((1, 5), (99, 5), cost_modifier=0, area=4)
    assert shortest(mesh, (5, 5), (95, 5)).cost == pytest.approx(8)
    assert shortest(mesh, (5, 5), (95, 5), filter=nm.QueryFilter(area_mask=1)).cost == pytest.approx(90)
    link.active = False
    assert shortest(mesh, (5, 5), (95, 5)).cost == pytest.approx(90)


def test_links_among_unequal_costs():
    mesh = nm.from_polygons(BANKS, areas=[(box(3, 6, 6, 13), 3)])
    mesh.set_area_cost(3, 10)
    mesh.add_link((9, 9), (15, 9))
    path = shortest(mesh, (0, 10), (20, 9))
    assert path.cost == pytest.approx(math.hypot(3, 3) + 3 + 5 + 6 + 5, abs=0.01)
    assert len(path.links) == 1

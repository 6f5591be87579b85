"""Paths over unequal costs, against closed forms and a search that shares nothing with navmesh."""

import itertools
import math

import numpy as np
import pytest
import shapely
from numpy.lib.stride_tricks import sliding_window_view
from shapely import affinity, box

import navmesh as nm
from tests.query.terrain import (
    AREAS,
    BLOCKED,
    GRASS,
    ROAD,
    SWAMP,
    least_costs,
    mesh_of,
    random_terrain,
    shape_of,
    with_costs,
)

METHODS = pytest.mark.parametrize("method", ["astar", "shortest"])
SEEDS = pytest.mark.parametrize("seed", range(3))
SIZE = 18


def road_across(cost, turn=0.0):
    """A road from y = 10 to 11, across ground of `cost`."""
    ground, road = (affinity.rotate(box(0, low, 40, high), turn, (0, 0)) for low, high in ((0, 20), (10, 11)))
    mesh = nm.from_polygons(ground, areas=[(road, 3)])
    mesh.set_area_cost(nm.WALKABLE, cost)
    return mesh


@METHODS
@pytest.mark.parametrize("cost", [1.2, 2, 5, 1000])
def test_one_border_obeys_snells_law(method, cost):
    mesh = nm.from_polygons(box(0, 0, 10, 10), areas=[(box(5, 0, 10, 10), 3)])
    mesh.set_area_cost(3, cost)
    before, after = np.diff(mesh.calculate_path((1, 1), (9, 9), method=method).corners, axis=0)
    assert before[1] / np.hypot(*before) == pytest.approx(cost * after[1] / np.hypot(*after), rel=1e-3 * cost)


@METHODS
@pytest.mark.parametrize("turn", [0, 33])
@pytest.mark.parametrize("cost", [2, 5, 1e6])
@pytest.mark.parametrize("goal_y", [5, 13])
def test_a_road_is_joined_and_left_at_the_critical_angle(method, turn, cost, goal_y):
    start, goal = (z * np.exp(1j * math.radians(turn)) for z in (2 + 13j, complex(38, goal_y)))
    path = road_across(cost, turn).calculate_path(
        (start.real, start.imag), (goal.real, goal.imag), method=method
    )
    if goal_y == 13:
        least = 36 + 4 * math.sqrt(cost**2 - 1)
    else:  # it crosses the road as it goes: take the dual of the three straight parts
        sine = np.linspace(0.99, 1, 100_001)
        least = (36 * sine + 7 * np.sqrt(cost**2 - sine**2) + np.sqrt(1 - sine**2)).max()
    assert len(path.corners) == 4
    assert path.cost == pytest.approx(least, rel=1e-6)


@METHODS
def test_a_road_too_far_away_is_left_alone(method):
    assert road_across(2).calculate_path((2, 19), (12, 19), method=method).cost == pytest.approx(20)


@METHODS
@pytest.mark.parametrize("seed", range(6))
def test_turned_roads_cost_what_a_distance_field_says(method, seed):
    random = np.random.default_rng(seed)
    roads = [
        (affinity.rotate(box(*at, *(at + random.uniform(0.2, (30, 4)))), random.uniform(0, 180)), area)
        for at, area in zip(random.uniform(0, 30, (8, 2)), itertools.cycle((3, 4)))
    ]
    mesh = nm.from_polygons(box(0, 0, 40, 40), areas=roads)
    mesh.set_area_cost(nm.WALKABLE, 20)
    mesh.set_area_cost(4, 4)
    starts, goal = mesh.random_points(100, seed=seed), (20, 20)
    ratio = mesh.calculate_paths(starts, goal, method=method).costs / mesh.distance_field(goal).distances(
        starts
    )
    assert ratio.min() > 0.97 and ratio.max() < (1.005 if method == "shortest" else 1.1)


def cost_along(costs, path):
    """By sampling the cells under a path, with the cheaper side along a border."""
    padded, total = np.pad(np.where(costs == BLOCKED, np.inf, costs), 1, constant_values=np.inf), 0.0
    for start, end in itertools.pairwise(path.corners):
        points = start + (np.arange(400)[:, None] + 0.5) / 400 * (end - start) + 1
        sides = [(points + 1e-6 * np.array(way)).astype(int) for way in itertools.product((-1, 1), repeat=2)]
        total += np.min([padded[y, x] for x, y in map(np.transpose, sides)], axis=0).mean() * math.dist(
            start, end
        )
    return total


def check_against_oracle(mesh, costs, seed, links=(), shift=(0, 0), **options):
    random = np.random.default_rng(seed)
    cells = random.permutation(np.argwhere(costs != BLOCKED)[:, ::-1])[:120]
    for source in cells[:2]:
        least = least_costs(costs, source, links)[cells[:, 1], cells[:, 0]]
        is_reached, is_apart = np.isfinite(least), np.isfinite(least) & (least > 0)
        for method, mean, worst in (("astar", 0.01, 0.1), ("shortest", 0, 0.005)):
            paths = mesh.calculate_paths(source + 0.5 + shift, cells + 0.5 + shift, method=method, **options)
            assert ((paths.status == nm.PathStatus.COMPLETE) == is_reached).all()
            excess = paths.costs[is_apart] / least[is_apart] - 1
            assert excess.min() > -0.02 and excess.mean() <= mean and excess.max() <= worst
            if not links and shift == (0, 0):
                for row in random.integers(len(cells), size=5).tolist():
                    assert paths[row].cost == pytest.approx(cost_along(costs, paths[row]), rel=0.01)


@SEEDS
def test_generated_terrain(seed):
    costs = random_terrain(seed, SIZE, 5)
    check_against_oracle(mesh_of(costs), costs, seed)


def test_terrain_large_enough_for_landmarks():
    costs = random_terrain(0, 44, 4)
    mesh = mesh_of(costs)
    assert mesh.triangle_count > 1000
    check_against_oracle(mesh, costs, 0)


@SEEDS
def test_a_mask(seed):
    costs, dry = random_terrain(seed, SIZE, 5), nm.QueryFilter(area_mask=~(1 << AREAS[SWAMP]))
    check_against_oracle(mesh_of(costs), np.where(costs == SWAMP, BLOCKED, costs), seed, filter=dry)


@SEEDS
def test_links_and_teleporters(seed):
    costs, random = random_terrain(seed, SIZE, 5), np.random.default_rng(seed)
    mesh, links = mesh_of(costs), []
    ends = random.permutation(np.argwhere(costs != BLOCKED)[:, ::-1])[:8].reshape(4, 2, 2)
    for (start, end), modifier in zip(ends, (0, 0.5, 1.5, 3), strict=True):
        mesh.add_link(start + 0.5, end + 0.5, cost_modifier=modifier, bidirectional=False)
        links.append((start, end, modifier * math.dist(start, end)))
    check_against_oracle(mesh, costs, seed, links)


@pytest.mark.parametrize(("seed", "size", "blob_width"), [(0, SIZE, 5), (1, SIZE, 5), (0, 44, 4)])
def test_carving_and_painting(seed, size, blob_width):
    costs = random_terrain(seed, size, blob_width)
    mesh = mesh_of(costs)
    mesh.calculate_path((0, 0), (size, size), snap_distance=size)
    mesh.add_obstacle(box(3, 4, 12, 6))
    mesh.add_area(box(14, 0, 15, size), 5)
    costs[4:6, 3:12], costs[:, 14] = BLOCKED, np.where(costs[:, 14] == BLOCKED, BLOCKED, ROAD)
    check_against_oracle(mesh, costs, seed)


@SEEDS
def test_tiles(seed):
    costs, side = random_terrain(seed, SIZE, 5), SIZE // 2
    mesh = mesh_of(costs[:side, :side])
    for x, y in ((side, 0), (0, side), (side, side)):
        mesh.add_tile(mesh_of(costs[y : y + side, x : x + side]), (x, y))
    check_against_oracle(mesh, costs, seed)


def test_a_surface_that_has_moved():
    costs, mesh = random_terrain(0, SIZE, 5), with_costs(nm.from_polygons(box(-9, -9, -1, -1)))
    mesh.add_surface(mesh_of(costs), (50, 0), yaw=30).move_to((100, 7), yaw=0)
    check_against_oracle(mesh, costs, 0, shift=(100, 7))


@METHODS
def test_a_partial_path_takes_the_road_too(method):
    mesh = road_across(5)
    mesh.add_obstacle(box(36, -1, 37, 21))
    path = mesh.calculate_path((2, 13), (39, 13), method=method)
    assert path.status == nm.PathStatus.PARTIAL
    assert path.cost == pytest.approx(34 + 4 * math.sqrt(24))


@METHODS
def test_a_wide_link_is_entered_where_it_is_cheapest(method):
    mesh = nm.from_polygons([box(0, 0, 10, 10), box(12, 0, 22, 10)], areas=[(box(12, 0, 22, 10), 3)])
    mesh.set_area_cost(3, 3)
    mesh.add_link((10, 5), (12, 5), width=10, cost_modifier=1)
    y = np.linspace(0, 10, 100_001)
    least = (np.hypot(9, y - 1) + 2 + 3 * np.hypot(9, 9 - y)).min()
    cost = mesh.calculate_path((1, 1), (21, 9), method=method).cost
    assert least - 1e-6 <= cost <= least * (1.005 if method == "shortest" else 1.05)


@METHODS
@SEEDS
def test_a_radius_costs_what_it_does_on_a_shrunken_mesh(method, seed):
    costs, radius = random_terrain(seed, SIZE, 5), 0.3
    # Where costs change right beside a wall, a body cannot follow the cheap side as a point does.
    near_walls = sliding_window_view(np.pad(costs == BLOCKED, 1, constant_values=True), (3, 3)).any(
        axis=(2, 3)
    )
    costs[near_walls & (costs == SWAMP)] = GRASS
    floor = shape_of(costs != BLOCKED)
    areas = [(shape_of(costs == cost), area) for cost, area in AREAS.items()]
    shrunken = with_costs(nm.from_polygons(floor.buffer(-radius), areas=areas))
    starts, goals = shrunken.random_points(200, seed=seed, island=0).reshape(2, -1, 2)
    paths = mesh_of(costs).calculate_paths(
        starts, goals, method=method, filter=nm.QueryFilter(clearance=radius)
    )
    excess = paths.costs / shrunken.calculate_paths(starts, goals, method="shortest").costs - 1
    assert excess.min() > -0.005 and excess.mean() < 0.01 and excess.max() < 0.1
    assert min(floor.boundary.distance(shapely.LineString(path.corners)) for path in paths) > radius - 1e-6


@pytest.mark.parametrize(("reach", "cost"), [(2, 2 * math.hypot(49, 2) + 2), (10, 102), (40, 102)])
def test_a_strip_of_swamp_is_walked_round_only_if_that_costs_about_the_least(reach, cost):
    mesh = nm.from_polygons(box(0, -50, 100, 50), areas=[(box(49, -reach, 51, reach), 3)])
    mesh.set_area_cost(3, 2)
    assert mesh.calculate_path((0, 0), (100, 0)).cost == pytest.approx(cost, rel=1e-3)


def test_paths_among_sparse_swamps_cost_little_more_than_the_least():
    random = np.random.default_rng(0)
    swamps = [(box(*at, *(at + random.uniform(1, 8, 2))), 3) for at in random.uniform(0, 90, (40, 2))]
    posts = [box(*at, *(at + 1)) for at in random.uniform(0, 99, (200, 2))]
    mesh = nm.from_polygons(box(0, 0, 100, 100), posts, areas=swamps)
    mesh.set_area_cost(3, 1.5)
    ends = mesh.random_points(400, seed=0).reshape(2, -1, 2)
    ratios = mesh.calculate_paths(*ends).costs / mesh.calculate_paths(*ends, method="shortest").costs
    assert ratios.min() > 1 / 1.01 and ratios.mean() < 1.01 and ratios.max() < 1.05

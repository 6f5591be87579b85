"""Lengths and routes along the ground, against known geodesics and Dijkstra's search over a fine grid."""

import itertools
import math
import pickle

import numpy as np
import pytest

import navmesh as nm
from benchmarks.heightmaps import fractal
from tests.query.hills import grid_costs, ground_of, mesh_of, random_hills, triangles_of
from tests.query.worlds import BOUNDS, World, check_world

HIKER = nm.QueryFilter(climb_cost=8)


def laid_length(path):
    return np.linalg.norm(np.diff(path.surface_points(), axis=0), axis=1).sum()


def assert_within_bounds(mesh, starts, goals, least, filter=None, shortfall=1e-6):
    for method, bound in BOUNDS.items():
        ratios = mesh.calculate_paths(starts, goals, method=method, filter=filter).costs / least
        assert 1 - shortfall <= ratios.min() and ratios.max() <= bound, method
    field = mesh.distance_field(goals[0], filter=filter)
    for cost in field.distances(starts[0])[0], field.path(starts[0]).cost:
        assert 1 - shortfall - 0.002 <= cost / least[0] <= 1.01


def ridges():
    """Four ridges of 40 degrees, with a level lane beside them."""
    y, x = np.mgrid[:41, :61]
    return 0.839 * np.minimum(abs((x - 5) % 10 - 5) * ((x >= 10) & (x <= 50)), np.clip(26 - y, 0, None))


BUILDERS = {
    "triangles": mesh_of,
    "heightmap": lambda heights: nm.from_heightmap(heights, up="z", max_slope=80),
    "baked": lambda heights: nm.bake(triangles_of(heights), up="z", max_slope=60),
}


def test_a_folded_plane_is_crossed_as_if_it_were_unfolded():
    random = np.random.default_rng(0)
    rises = np.repeat(random.uniform(-1, 1, 8), 4)
    profile, unfolded = np.r_[0, rises.cumsum()], np.r_[0, np.hypot(1, rises).cumsum()]
    x, y = random.uniform(0, 32, (2, 2, 40))
    starts, goals = np.stack([x, y, np.interp(x, range(33), profile)], axis=-1)
    least = np.hypot(*np.diff([np.interp(x, range(33), unfolded), y], axis=1)[:, 0])
    for name in ("triangles", "heightmap"):
        assert_within_bounds(BUILDERS[name](np.tile(profile, (33, 1))), starts, goals, least)


def test_a_cone_is_passed_as_if_it_were_unrolled():
    sides, slope, random = 180, 0.9, np.random.default_rng(0)

    def on_cone(radii, angles):
        return np.stack([radii * np.cos(angles), radii * np.sin(angles), -slope * radii], axis=-1)

    rim = on_cone(np.full(sides, 20.0), np.linspace(0, 2 * np.pi, sides, endpoint=False))
    mesh = nm.from_triangles(
        [(0, 0, 0), *rim], [(0, 1 + i, 1 + (i + 1) % sides) for i in range(sides)], up="z"
    )
    radii, angles = random.uniform(3, 19, (2, 30)), np.array([np.zeros(30), np.linspace(np.pi, 0.5, 30)])
    slant = math.hypot(1, slope)
    least = slant * abs(radii[0] - radii[1] * np.exp(1j * angles[1] / slant))
    assert_within_bounds(mesh, *on_cone(radii, angles), least, shortfall=1e-3)


@pytest.mark.parametrize("climb_cost", [0, 8])
@pytest.mark.parametrize("seed", range(4))
def test_random_hills_against_a_fine_grid(seed, climb_cost):
    random, side, fine = np.random.default_rng(seed), 25, 4
    coarse = random_hills(random, side, steep=0.7)
    mesh = BUILDERS["heightmap" if seed % 2 else "triangles"](coarse)
    middles = mesh.on_ground(np.argwhere(coarse[1:, 1:] < np.inf)[:, ::-1] + 0.5)[:, 2]
    height_at, nodes = (
        ground_of(coarse, middles.reshape(side - 1, -1)),
        random.integers(0, fine * (side - 1), (2, 8, 2)),
    )
    least = grid_costs(height_at, side - 1, fine, *nodes, climb_cost)
    # The grid's ways cannot follow a contour, and so overpay for climbing.
    shortfall = 0.1 if climb_cost else 0.01
    starts, goals = np.dstack([nodes / fine, height_at(nodes[..., 0] / fine, nodes[..., 1] / fine)])
    assert_within_bounds(mesh, starts, goals, least, nm.QueryFilter(climb_cost=climb_cost), shortfall)


@pytest.mark.parametrize("first", range(0, 16, 8))
def test_random_worlds_on_hills_that_combine_the_features(first):
    checked = [check_world(seed, pairs=12, largest=8, has_hills=True) for seed in range(first, first + 8)]
    assert sum(len(ratios) for world in checked for ratios in world.values()) > 200


@pytest.mark.parametrize(
    ("seed", "largest"),
    [
        pytest.param(1031, 24, id="a passage through a sliver"),
        pytest.param(1033, 24, id="a goal just inside dear ground"),
        pytest.param(1079, 10, id="a path along a wall"),
        pytest.param(1149, 10, id="detail that just misses its triangle's edge"),
    ],
)
def test_hard_worlds_on_hills(seed, largest):
    assert any(check_world(seed, pairs=30, largest=largest, has_hills=True).values())


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_level_lane_is_taken_past_ridges(builder):
    mesh, start, goal = BUILDERS[builder](ridges()), (5, 20, 0), (55, 20, 0)
    lane = 2 * math.hypot(9, 6) + 32
    for method, bound in BOUNDS.items():
        path = mesh.calculate_path(start, goal, method=method)
        assert 53.5 < path.length <= bound * 1.03 * lane
        assert path.cost == pytest.approx(path.length) == pytest.approx(laid_length(path))


def test_a_narrow_lane_through_a_large_rough_heightmap_is_not_missed():
    y, x = np.mgrid[:257, :257]
    rough = 1.9 * (abs(x % 4 - 2) / 2)
    mesh = nm.from_heightmap(rough * (abs(y - 140 - x / 50) > 1.2), up="z", max_slope=80)
    stops = [(2, 125, 0), (2, 140, 0), (254, 145, 0), (254, 125, 0)]
    by_lane = sum(mesh.calculate_path(*pair).length for pair in itertools.pairwise(stops))
    assert by_lane < 290 and mesh.calculate_path(stops[0], stops[-1]).length < by_lane


def test_long_routes_that_coarse_ground_proves_keep_their_bound():
    mesh = nm.from_heightmap(fractal(200, slope=0.6))
    starts, goals = mesh.random_points(24, seed=0).reshape(2, -1, 3)
    quick, best = (mesh.calculate_paths(starts, goals, method=method) for method in BOUNDS)
    assert (quick.costs <= 1.05 * best.costs).all() and quick.expanded.sum() < best.expanded.sum() / 4


def test_the_way_up_costs_more_than_the_way_down():
    mesh, low, high = mesh_of(np.tile(0.5 * np.arange(11), (5, 1))), (1, 2, 0.5), (9, 2, 4.5)
    for method in ("astar", "shortest", "unity"):
        up, down = mesh.calculate_paths([low, high], [high, low], method=method, filter=HIKER)
        assert up.length == pytest.approx(down.length) == pytest.approx(math.hypot(8, 4), rel=0.05)
        assert (up.cost, down.cost) == pytest.approx((up.length + 32, down.length))
    assert mesh.distance_field(high, filter=HIKER).distances(low) == pytest.approx(math.hypot(8, 4) + 32)
    assert mesh.distance_field(low, filter=HIKER).distances(high) == pytest.approx(math.hypot(8, 4))


def test_height_that_a_link_gains_is_free():
    mesh, low, high = mesh_of(np.tile(0.5 * np.arange(11), (5, 1))), (1, 2, 0.5), (9, 2, 4.5)
    mesh.add_link((1, 4, 0.5), (9, 4, 4.5), cost_modifier=2)
    up, down = mesh.calculate_paths([low, high], [high, low], filter=HIKER)
    assert up.links and not down.links and up.cost == pytest.approx(4 + 2 * math.hypot(8, 4), rel=0.05)


def test_a_hiker_walks_round_a_hill_that_others_cross():
    y, x = np.mgrid[:41, :41]
    mesh = nm.from_heightmap(np.clip(3 - np.hypot(x - 20, y - 20) / 4, 0, None), up="z")
    ends = (2, 20, 0), (38, 20, 0)
    assert mesh.calculate_path(*ends).surface_points()[:, 2].max() > 2
    assert mesh.calculate_path(*ends, filter=HIKER).surface_points()[:, 2].max() < 0.2


@pytest.mark.parametrize("height_mesh", [False, True])
@pytest.mark.parametrize(("tread", "rise"), [(0.4, 0.2), (0.3, 0.2), (0.35, 0.3)])
def test_stairs_count_as_their_ramp(tread, rise, height_mesh):
    steps = [((3 + tread * step, 0, 0), (20, rise * (step + 1), 3)) for step in range(20)]
    mesh = nm.bake(nm.levels.boxes([((0, -1, 0), (20, 0, 3)), *steps]), height_mesh=height_mesh)
    path = mesh.calculate_path((1, 0, 1.5), (5 + 20 * tread, 20 * rise, 1.5), filter=HIKER)
    assert path.length == pytest.approx(4 + 20 * math.hypot(tread, rise), rel=0.03)
    assert path.cost - path.length == pytest.approx(8 * 20 * rise, rel=0.02)


def test_a_corner_on_a_riser_costs_the_same_by_either_method(data):
    mesh = nm.load(data / "unity/stairs_two_floors/NavMesh.asset")
    for link in mesh.links:
        link.active = False
    ends = mesh.random_points(800, seed=1).reshape(2, -1, 3)
    quick, shortest = mesh.calculate_paths(*ends), mesh.calculate_paths(*ends, method="shortest")
    assert (shortest.costs <= 1.01 * quick.costs).all() and (quick.costs <= 1.05 * shortest.costs).all()


def test_unity_measures_in_space_between_its_nodes():
    heights = np.zeros((7, 89))
    heights[:4, 2:87] = 0.9 * abs(np.arange(85) % 12 - 6) - 5.4
    heights[4] = np.nan
    heights[4, :2] = heights[4, -2:] = 0
    path = nm.from_heightmap(heights, up="z").calculate_path((0.5, 2, 0), (87.5, 2, 0), method="unity")
    assert path.corners[:, 1].max() >= 5


def test_max_cost_is_measured_along_the_ground():
    mesh = mesh_of(ridges())
    path = mesh.calculate_path((5, 5, 0), (55, 5, 0), max_cost=55)
    assert not path and path.cost == pytest.approx(55) == pytest.approx(laid_length(path))
    assert mesh.calculate_path((5, 20, 0), (55, 20, 0), max_cost=55)
    field = mesh.distance_field((5, 5, 0), max_cost=20)
    points, over_a_ridge = (
        mesh.sample_positions([(21, 5, 1), (24, 5, 3)]).positions,
        mesh.distance((5, 5, 0), (21, 5, 1)),
    )
    assert field.distances(points) == pytest.approx([over_a_ridge, math.inf], rel=0.01)
    assert field.distances(field.random_points(50, seed=0, min_cost=15)) == pytest.approx(17.5, abs=2.5)


def test_answers_depend_on_neither_earlier_queries_nor_threads_nor_saving():
    mesh = nm.from_heightmap(fractal(48, slope=0.6))
    crate = mesh.add_obstacle(nm.Box((20, 0, 20), (3, 50, 3)))
    starts, goals = mesh.random_points(60, seed=0).reshape(2, -1, 3)
    mesh.calculate_paths(goals, starts, filter=HIKER)
    crate.move_to((26, 0, 22))
    mesh.calculate_paths(goals[::-1], starts)
    for filter in (None, HIKER):
        fresh = pickle.loads(pickle.dumps(mesh)).calculate_paths(starts, goals, filter=filter, workers=2)
        assert mesh.calculate_paths(starts, goals, filter=filter).costs == pytest.approx(
            fresh.costs, rel=1e-9
        )


def test_a_level_mesh_that_gains_a_sloping_tile():
    low = nm.from_heightmap(np.zeros((3, 5)), up="z")
    assert low.calculate_path((1, 1, 0), (4, 1, 0)).length == 3
    low.add_tile(nm.from_heightmap(np.tile(np.arange(5) / 2, (3, 1)), origin=(4, 0), up="z"))
    assert low.calculate_path((1, 1, 0), (8, 1, 2)).length == pytest.approx(3 + math.hypot(4, 2))


@pytest.mark.parametrize("value", [-1, math.nan, math.inf, "8"])
def test_a_bad_climb_cost_is_refused(value):
    with pytest.raises(nm.InvalidInputError, match="climb_cost"):
        nm.QueryFilter(climb_cost=value)


def test_an_edge_through_the_corner_of_a_tile_leaves_no_flat_triangle():
    vertices, triangles, _ = World(0, 8, has_hills=True).build(0).calculate_triangulation()
    a, b, c = vertices[triangles.T]
    assert abs(np.cross(b - a, c - a)[:, 2]).min() > 1e-9

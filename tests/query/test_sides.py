"""Ends that lie exactly on a cost border, a thin wall or a pinch."""

import itertools
import math

import numpy as np
import pytest
from shapely import LineString, box

import navmesh as nm

AROUND_SWAMP = math.hypot(1.5, 0.5) + 2.5  # from (5.5, 3.5) to (9, 3.5)
WALLS = {"one island": [(5, 2), (5, 10)], "two islands": [(5, 0), (5, 12)]}


def swamp(painted=False):
    mesh = nm.from_polygons(box(0, 0, 12, 12), areas=[] if painted else [(box(7, 1, 9, 4), 3)])
    if painted:
        mesh.add_area(box(7, 1, 9, 4), 3)
    mesh.set_area_cost(3, 10)
    return mesh


def walled(name="one island"):
    return nm.from_polygons(box(0, 0, 12, 12), LineString(WALLS[name]))


def assert_costs(mesh, a, b, cost, methods=("astar", "shortest"), **options):
    """Both ways, alone and in a batch, and by a field."""
    for method in methods:
        paths = mesh.calculate_paths([a, b], [b, a], method=method, **options)
        for index, (start, goal) in enumerate([(a, b), (b, a)]):
            for path in (paths[index], mesh.calculate_path(start, goal, method=method, **options)):
                assert path and path.cost == pytest.approx(cost)
                assert path.corners[[0, -1]] == pytest.approx(np.array([start, goal]))
    for start, goal in [(a, b), (b, a)]:
        assert mesh.is_reachable(start, goal, **options)
        assert mesh.distance_field([goal], **options).distances(start)[0] == pytest.approx(cost, rel=0.01)


@pytest.mark.parametrize("painted", [False, True])
@pytest.mark.parametrize(
    ("a", "b", "cost"),
    [
        ((5.5, 3.5), (9, 3.5), AROUND_SWAMP),
        ((10.5, 3.5), (7, 3.5), AROUND_SWAMP),
        ((5.5, 3.5), (9, 4), AROUND_SWAMP - 0.5),
        ((7, 3.5), (9, 3.5), 3),
        ((7, 1), (9, 4), 5),
        ((9, 1.5), (9, 3.5), 2),
    ],
)
def test_an_end_on_a_cost_border_has_the_cheaper_side(painted, a, b, cost):
    assert_costs(swamp(painted), a, b, cost)


def test_a_cost_border_on_a_slope():
    vertices = [(x, y, 0.3 * x) for x, y in [(0, 0), (12, 0), (12, 12), (0, 12)]]
    mesh = nm.from_triangles(vertices, [(0, 1, 2), (0, 2, 3)], up="z")
    mesh.add_area(nm.Box((8, 2.5, 2), (2, 3, 6)), 3)
    mesh.set_area_cost(3, 10)
    assert_costs(mesh, (5.5, 3.5, 1.65), (9, 3.5, 2.7), math.hypot(1.5, 0.5, 0.45) + math.hypot(2, 0.6) + 0.5)


@pytest.mark.parametrize("name", WALLS)
@pytest.mark.parametrize("x", [4, 6])
def test_a_point_on_a_thin_wall_is_on_both_sides(name, x):
    mesh = walled(name)
    assert_costs(mesh, (x, 6), (5, 6), 1, ("astar", "shortest", "unity"))
    assert mesh.distance_field([(x, 6)]).directions((5, 6)).tolist() == [[x - 5, 0]]
    mesh.prepare(progress=False)
    assert_costs(mesh, (x, 6), (5, 6), 1, ("shortest",))


@pytest.mark.parametrize("x", [4, 6])
def test_a_radius_query_sets_out_on_the_side_that_leads_to_the_goal(x):
    wide = nm.QueryFilter(clearance=0.25)
    path = walled("two islands").calculate_path((5, 6), (x, 6), filter=wide)
    assert path and path.cost == pytest.approx(0.75)


def test_a_wall_still_parts_its_sides():
    mesh = walled()
    assert mesh.calculate_path((4, 6), (6, 6), method="shortest").cost == pytest.approx(2 * math.hypot(1, 4))
    assert mesh.distance_field([(4, 6)]).distances([(5, 6), (6, 6)]) == pytest.approx(
        [1, 2 * math.hypot(1, 4)]
    )


@pytest.mark.parametrize("point", [(0.5, 0.5), (1.5, 1.5)])
def test_a_pinch_is_on_both_sides(point):
    assert_costs(nm.from_grid([[True, False], [False, True]]), point, (1, 1), math.sqrt(0.5))
    mesh = nm.from_polygons(box(0, 0, 2, 2), areas=[(box(1, 0, 2, 1), 3), (box(0, 1, 1, 2), 3)])
    assert_costs(mesh, point, (1, 1), math.sqrt(0.5), filter=nm.QueryFilter(area_mask=~(1 << 3)))


def test_a_floor_above_is_not_a_side():
    vertices = [(x, y, z) for z in (0, 3) for x, y in [(0, 0), (4, 0), (0, 4)]]
    mesh = nm.from_triangles(vertices, [(0, 1, 2), (3, 4, 5)], up="z")
    assert not mesh.calculate_path((2, 0, 0), (1, 1, 3)) and not mesh.is_reachable((2, 0, 0), (1, 1, 3))
    assert mesh.distance_field([(1, 1, 3)]).distances([(2, 0, 0)]).tolist() == [math.inf]


@pytest.mark.parametrize("method", ["astar", "shortest"])
@pytest.mark.parametrize("x", [4, 6])
def test_a_partial_path_takes_the_side_that_gets_nearest(method, x):
    mesh = nm.from_polygons(
        [box(0, 0, 10, 12), box(-3, 0, -1, 12), box(11, 0, 13, 12)], LineString(WALLS["two islands"])
    )
    path = mesh.calculate_path((5, 6), (5 + 7 * (x - 5), 6), method=method)
    assert path.status == nm.PathStatus.PARTIAL and path.corners[-1].tolist() == [5 + 5 * (x - 5), 6]


def test_a_field_at_points_with_many_sides():
    spokes = [LineString([(6, 6), (6 + 4 * x, 6 + 4 * y)]) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
    field = nm.from_polygons(box(0, 0, 12, 12), spokes).distance_field([(8, 7)])
    distances = field.distances([(6, 6)] * 50 + [(99, 99), (8, 7)])
    assert distances == pytest.approx([math.sqrt(5)] * 50 + [math.inf, 0])


@pytest.mark.parametrize("seed", range(3))
def test_ends_on_walls_cost_the_least_of_the_points_beside_them(seed):
    random = np.random.default_rng(seed)
    steps = [(5, 0), (0, 5), (4, 4), (-5, 0), (0, -5)]
    walls = [LineString([a, a + step]) for a, step in zip(random.integers(2, 9, (5, 2)), steps, strict=True)]
    mesh = nm.from_polygons(box(0, 0, 10, 10), walls)
    points = np.clip(
        [wall.interpolate(share, normalized=True).coords[0] for wall in walls for share in (0, 0.5)], 1, 9
    )
    turns = np.arange(8) * np.pi / 4 + 0.3
    beside = 1e-6 * np.column_stack([np.cos(turns), np.sin(turns)])
    for a, b in itertools.combinations(points, 2):
        near = mesh.calculate_paths(
            np.repeat(a + beside, 8, 0), np.tile(b + beside, (8, 1)), method="shortest"
        )
        least = near.costs[near.status == nm.PathStatus.COMPLETE].min(initial=math.inf)
        path = mesh.calculate_path(a, b, method="shortest")
        assert (path.cost if path else math.inf) == pytest.approx(least, abs=1e-4)
        assert mesh.distance_field([b]).distances(a)[0] == pytest.approx(least, abs=1e-4)


@pytest.mark.parametrize("method", ["astar", "shortest"])
def test_a_complete_path_from_a_wall_among_costs_ends_at_its_goal(method):
    # The wrong side ends on the wall: dearly by the short way, and by a detour for less than the right side.
    for flip in (1, -1):
        mesh = nm.from_polygons(
            box(-6, 0, 6, 12), LineString([(0, 0), (0, 12)]), areas=[(box(0, 5, flip * 0.4, 6), 3)]
        )
        mesh.set_area_cost(3, 50)
        assert_costs(mesh, (0, 3), (-flip * 3, 7), 5, (method,))


@pytest.mark.parametrize(
    ("level", "start", "goal", "cost"),
    [
        (swamp, (5.5, 3.5), (9, 3.5), AROUND_SWAMP),
        (swamp, (9, 3.5), (5.5, 3.5), AROUND_SWAMP),
        (walled, (4, 6), (5, 6), 1),
        (walled, (6, 6), (5, 6), 1),
    ],
)
def test_agents_take_the_cheaper_side(level, start, goal, cost):
    crowd = nm.Crowd(level())
    agent = crowd.add_agent(start)
    agent.set_destination(goal)
    assert agent.path.cost == pytest.approx(cost)
    for _ in range(100):
        crowd.step(0.05)
    assert agent.arrived


def test_an_agent_on_a_thin_wall_keeps_to_its_side():
    agent, costs = nm.Crowd(walled()).add_agent((5, 6)), []
    for x in (4, 6):
        agent.set_destination((x, 6))
        costs.append(agent.path.cost)
    assert sorted(costs) == pytest.approx([1, 4 + math.hypot(1, 4)])


@pytest.mark.parametrize(("x", "push"), [(6, -2), (4, 2), (6, -1), (4, 1)])
def test_moving_again_and_again_never_crosses_a_thin_wall(x, push):
    mesh, point = walled(), (x, 6)
    for _ in range(4):
        point = mesh.move(point, (push, 0.5))
    assert point == pytest.approx((5, 8)) and (point[0] - 5) * (x - 5) > 0

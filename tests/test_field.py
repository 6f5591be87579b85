import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm
from tests.query.worlds import World, turned_box
from tests.reference import VisibilityGraph, random_level, random_places

ROOM = box(0, 0, 10, 10)


@pytest.mark.parametrize("seed", range(8))
def test_matches_the_visibility_graph(seed):
    ground = random_level(seed)
    graph, places = VisibilityGraph(ground), random_places(ground, 22, seed)
    goals, points = places[: 1 + seed % 2], places[2:]
    exact = [min(graph.distance(point, goal) for goal in goals) for point in points]
    assert nm.from_polygons(ground).distance_field(goals).distances(points) == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_matches_shortest_paths_and_sets_out_along_them(seed):
    mesh = nm.from_polygons(random_level(seed), areas=[(box(4, 4, 7, 9), 3)])
    rules = nm.QueryFilter(area_mask=~(1 << 3)) if seed % 3 == 0 else None
    goals, points = mesh.random_points(3, seed=seed), mesh.random_points(200, seed=seed + 100)
    field = mesh.distance_field(goals, filter=rules)
    batches = [mesh.calculate_paths(points, goal, method="shortest", filter=rules) for goal in goals]
    costs = np.array([np.where(paths.status == 0, paths.costs, np.inf) for paths in batches])
    assert field.distances(points) == pytest.approx(costs.min(axis=0), rel=1e-6)
    for index, direction in enumerate(field.directions(points)):
        expected = np.zeros(2)
        if np.isfinite(costs[:, index].min()):
            first, second = batches[costs[:, index].argmin()][index].corners[:2]
            expected = (second - first) / np.hypot(*(second - first))
        assert direction == pytest.approx(expected, abs=1e-4)


def refracted(goal, points, borders, rates):
    """The least cost across upright bands, by trying every crossing of a fine row on each border."""
    ys = np.linspace(0, 10, 1501)
    bands, best = np.searchsorted(borders, points[:, 0]), np.full(len(points), np.inf)
    places, costs = np.array([complex(*goal)]), np.zeros(1)
    for band, rate in enumerate(rates):
        here = points[bands == band] @ [1, 1j]
        best[bands == band] = (costs + rate * np.abs(here[:, None] - places)).min(axis=1, initial=np.inf)
        if band < len(borders):
            row = borders[band] + 1j * ys
            costs = (costs + rate * np.abs(row[:, None] - places)).min(axis=1)
            costs = (costs + min(rates[band : band + 2]) * np.abs(row[:, None] - row)).min(axis=1)
            places = row
    return best


@pytest.mark.parametrize(
    ("borders", "rates"),
    [([3, 6], [1, 4, 1]), ([3, 3.2], [1, 10, 2]), ([2, 7], [3, 1, 1.5]), ([4, 8], [1, 50, 60])],
)
def test_bends_at_cost_borders(borders, rates):
    edges = [0, *borders, 10]
    mesh = nm.from_polygons(ROOM, areas=[(box(edges[i], 0, edges[i + 1], 10), 3 + i) for i in range(3)])
    field = mesh.distance_field((1, 2), filter=nm.QueryFilter(area_costs=dict(enumerate(rates, 3))))
    points = mesh.random_points(400, seed=0)
    expected = refracted((1, 2), points, borders, rates)
    # The reference never turns back to an earlier band, which pays beside cheaper ground.
    bands = np.searchsorted(borders, points[:, 0])
    known = np.append(np.diff(rates) >= 0, True)[bands]
    assert field.distances(points)[known] == pytest.approx(expected[known], rel=0.01)
    assert (field.distances(points) <= expected * 1.01).all()


@pytest.mark.parametrize("cost", [30, 200, 1000, 1e5])
def test_ways_out_of_and_across_far_dearer_ground(cost):
    strip = shapely.Polygon([(-3, 14), (100, 15), (100, 15.1), (-3, 14.1)])
    swamps = [(box(0, 0, 100, 10), 3), (strip, 3), (box(61, 14.6, 61.7, 15), 4)]
    mesh = nm.from_polygons(box(0, 0, 100, 20), areas=swamps)
    mesh.set_area_cost(3, cost)
    points = mesh.random_points(40, seed=0)
    for goal in ((37.3, 9), (37.3, 9.99), (20, 12)):
        assert mesh.distance_field(goal).distances(points) == pytest.approx(
            mesh.distances(points, goal), rel=0.01
        )


@pytest.mark.parametrize("cost", [100, 1000, 1e6])
@pytest.mark.parametrize("seed", [3, 12, 26, 52])
def test_a_goal_in_far_dearer_ground_among_walls(seed, cost):
    random = np.random.default_rng(seed)
    swamps = [turned_box(random, 60, (2, 2), (50, 25)) for _ in range(random.integers(1, 5))]
    areas = [*((swamp, 3) for swamp in swamps), (turned_box(random, 60, (2, 2), (9, 9)), 4)]
    walls = [turned_box(random, 60, (0.3, 0.3), (4, 4)) for _ in range(random.choice([0, 5, 40]))]
    mesh = nm.from_polygons(box(0, 0, 60, 60), walls, areas=areas)
    mesh.set_area_cost(3, cost)
    points = mesh.random_points(150, seed=seed)
    goal = points[shapely.contains_xy(shapely.union_all(swamps), *points.T)][0]
    assert mesh.distance_field(goal).distances(points) == pytest.approx(
        mesh.distances(points, goal), rel=0.01
    )


def test_goes_round_dear_ground():
    mesh = nm.from_polygons(ROOM, areas=[(box(4, 2, 6, 8), 3)])
    field = mesh.distance_field((9, 5))
    assert field.distances((1, 5)) == pytest.approx([8])
    mesh.set_area_cost(3, 10)
    assert field.distances((1, 5)) == pytest.approx([10.485], abs=1e-3)


def test_links_lead_one_way():
    mesh = nm.from_polygons([ROOM, box(14, 0, 24, 10)])
    mesh.add_link((9, 5), (15, 5), bidirectional=False, cost_modifier=2)
    field = mesh.distance_field((18, 9))
    assert field.distances([(5, 2), (9, 5)]) == pytest.approx([5 + 12 + 5, 12 + 5])
    assert field.directions([(5, 2), (9, 5)]) == pytest.approx(np.array([(0.8, 0.6), (1, 0)]))
    assert mesh.distance_field((5, 2)).distances((18, 9)) == [np.inf]


def test_a_wide_link_is_crossed_anywhere():
    mesh = nm.from_polygons([ROOM, box(14, 0, 24, 10)])
    mesh.add_link((10, 5), (14, 5), width=10)
    points = np.random.default_rng(0).uniform(0, 10, (200, 2))
    expected = 4 + np.hypot(*(points - (12, 3)).T)
    assert mesh.distance_field((16, 3)).distances(points) == pytest.approx(expected, rel=0.01)


def test_follows_edits_and_says_where_there_is_no_way():
    mesh = nm.from_polygons(ROOM)
    field, points = mesh.distance_field((9, 5)), [(1, 5), (9, 5), (50, 50)]
    assert field.distances(points).tolist() == [8, 0, np.inf]
    assert field.directions(points).tolist() == [[1, 0], [0, 0], [0, 0]]
    pillar = mesh.add_obstacle(box(4, 2, 6, 7))
    assert field.distances((1, 5)) == pytest.approx([9.211], abs=1e-3)
    assert field.directions([(4, 7)]).tolist() == [[1, 0]]
    pillar.move_to((9, 5))
    assert field.distances((1, 5)) == [np.inf]
    pillar.remove()
    mesh.add_obstacle(box(4, 0, 6, 10))
    assert field.distances(points[:2]).tolist() == [np.inf, 0]
    assert not field.directions(points).any()


def test_stacked_floors():
    quads = [
        [(0, 0, 0), (10, 0, 0), (10, 0, 8), (0, 0, 8)],
        [(10, 0, 0), (20, 3, 0), (20, 3, 3), (10, 0, 3)],
        [(20, 3, 0), (24, 3, 0), (24, 3, 8), (20, 3, 8)],
        [(2, 3, 4), (20, 3, 4), (20, 3, 8), (2, 3, 8)],
    ]
    faces = [(4 * quad, 4 * quad + side, 4 * quad + side + 1) for quad in range(4) for side in (1, 2)]
    field = nm.from_triangles(np.reshape(quads, (-1, 3)), faces).distance_field((6, 0, 6))
    points = [(6, 0, 4), (6, 3, 4)]
    assert field.distances(points) == pytest.approx([2, 14 + 1 + np.hypot(10, 3) + 5], rel=1e-3)
    assert field.distances(points[0]) == 2
    assert field.directions(points) == pytest.approx(np.array([(0, 0, 1), (1, 0, 0)]))


def test_pickles_and_serves_threads():
    mesh = nm.from_polygons(ROOM)
    field, points = mesh.distance_field([(9, 5), (9, 5), (0, 0)]), mesh.random_points(100, seed=0)
    mesh.add_obstacle(box(4, 2, 6, 7))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(field.distances, [points] * 8))
    expected = pickle.loads(pickle.dumps(field)).distances(points)
    assert all((answer == expected).all() for answer in answers)


def test_no_goals_and_bad_input():
    mesh = nm.from_polygons(ROOM, agent_radius=0.5)
    assert mesh.distance_field(np.zeros((0, 2))).distances((1, 1)) == [np.inf]
    assert mesh.distance_field((5, 5), filter=nm.QueryFilter(area_mask=0)).distances((1, 1)) == [np.inf]
    assert mesh.distance_field((5, 5), filter=nm.QueryFilter(clearance=0.5)).distances((5, 1)) == [4]
    with pytest.raises(nm.InvalidInputError, match=r"goals\[1\]"):
        mesh.distance_field([(5, 5), (50, 50)])
    with pytest.raises(nm.InvalidInputError, match="points"):
        mesh.distance_field((5, 5)).distances([(np.nan, 1)])


def busy_world(seed):
    """Walls, two costs, links that lead one way or have a width, and an obstacle, on over a thousand triangles."""
    random = np.random.default_rng(seed)
    swamps = [(box(x, y, x + 9, y + 5), 3) for x, y in random.uniform(0, 50, (4, 2))]
    mesh = nm.from_grid(random.random((60, 60)) > 0.15, areas=swamps)
    mesh.set_area_cost(3, 3)
    for place, (start, end) in enumerate(mesh.random_points(24, seed=seed).reshape(-1, 2, 2)):
        mesh.add_link(start, end, bidirectional=place % 2, cost_modifier=0.1, width=0.5 * (place % 3 == 0))
    mesh.add_obstacle(box(20, 20, 24.5, 22.5))
    return mesh


@pytest.mark.parametrize("seed", range(6))
def test_a_field_with_a_limit_agrees_with_the_whole_field_and_then_stops(seed):
    mesh, rules = busy_world(seed), [None, nm.QueryFilter(~(1 << 3)), nm.QueryFilter(clearance=0.3)][seed % 3]
    goals, points = (
        mesh.random_points(1 + seed % 2, seed=seed),
        mesh.random_points(150 if seed % 3 == 2 else 1500, seed=99),
    )
    whole = mesh.distance_field(goals, filter=rules).distances(points)
    for limit in (0, 3, 11, 25, 1e6):
        field = mesh.distance_field(goals, limit, filter=rules)
        found = field.distances(points)
        assert found[whole < 0.99 * limit] == pytest.approx(whole[whole < 0.99 * limit], rel=0.01)
        assert (found[whole > 1.01 * limit] == np.inf).all() and (found[found < np.inf] <= limit).all()
        assert np.array_equal(field.nearest_goals(points) >= 0, found < np.inf)
        for place in np.argsort(np.abs(whole - limit))[:6]:
            path = field.path(points[place])
            assert path.cost == pytest.approx(found[place], rel=0.02) and bool(path) == (
                len(path.corners) > 0
            )


@pytest.mark.parametrize("clearance", [0, 0.3])
@pytest.mark.parametrize("seed", range(2))
def test_random_points_are_within_the_walk_and_uniform(seed, clearance):
    mesh, rules = busy_world(seed), nm.QueryFilter(clearance=clearance)
    goal = mesh.random_points(1, seed=seed)
    field = mesh.distance_field(goal, max_cost=14, filter=rules)
    points = field.random_points(2000, seed=1, min_cost=6)
    assert np.array_equal(points, field.random_points(2000, seed=1, min_cost=6))
    assert mesh.contains(points, filter=rules).all()
    walks = mesh.distances(points[:200], goal, filter=rules)
    assert walks.min() >= 6 * 0.93 and walks.max() <= 14 * 1.02

    everywhere = mesh.random_points(40_000, seed=2)
    everywhere = everywhere[mesh.contains(everywhere, filter=rules)]
    costs = field.distances(everywhere)
    expected = everywhere[(costs >= 6) & (costs <= 14)]
    for axis in range(2):
        quartiles = np.quantile(expected[:, axis], (0.25, 0.5, 0.75))
        assert (points[:, axis, None] < quartiles).mean(axis=0) == pytest.approx((0.25, 0.5, 0.75), abs=0.05)


def test_a_thin_ring_on_a_huge_floor_is_sampled():
    field = nm.from_polygons(box(-1e5, -1e5, 1e5, 1e5)).distance_field((7, 3), max_cost=1)
    offsets = field.random_points(4000, seed=0, min_cost=0.999) - (7, 3)
    assert np.hypot(*offsets.T) == pytest.approx(0.9995, abs=0.0005)
    assert np.histogram(np.arctan2(*offsets.T), 4)[0] == pytest.approx(1000, abs=110)


def test_random_points_keep_to_the_floor_that_the_walk_reaches():
    mesh = nm.bake(nm.levels.two_floors())
    points = mesh.distance_field((2, 3, 2), max_cost=6).random_points(200, seed=0)
    assert points[:, 1] == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize(("limit", "least", "message"), [(np.inf, 15, "no ground"), (5, 5, "must be below")])
def test_an_empty_range_is_refused(limit, least, message):
    with pytest.raises(nm.InvalidInputError, match=message):
        nm.from_polygons(ROOM).distance_field((0, 0), limit).random_points(1, seed=0, min_cost=least)


def test_the_limit_is_pickled_with_a_field_and_with_a_crowd():
    mesh = nm.from_polygons(ROOM)
    field, crowd = mesh.distance_field((1, 1), max_cost=3), nm.Crowd(mesh)
    crowd.add_agent((2, 2)).set_destination(field)
    assert pickle.loads(pickle.dumps(field)).distances([(1, 3), (1, 5)]).tolist() == [2, np.inf]
    assert [each.max_cost for each in pickle.loads(pickle.dumps(crowd))._simulation.fields] == [3]


def check_repairs(seed, largest=10, has_hills=False):
    world = World(seed, largest, has_hills)
    world.costs = {area: 500 if cost == 20 and seed % 2 else cost for area, cost in world.costs.items()}
    mesh, random = world.build(world.radius), world.random
    world.add_links(mesh)
    rules, world.clearance = (
        nm.QueryFilter(world.mask, clearance=world.clearance, climb_cost=world.climb_cost),
        None,
    )
    crate, limit = (
        mesh.add_obstacle(world.solid(box(0, 0, 1, 1))),
        random.choice([np.inf, np.inf, world.side]),
    )
    field = mesh.distance_field(mesh.random_points(random.integers(1, 4), seed=random), limit, filter=rules)
    for step in range(10):
        world.edit(mesh)
        crate.move_to(world.lifted(random.uniform(0, world.side, 2)) if step % 3 else crate.position + 0.1)
        if step == 5 and len(mesh.tiles) > 2:
            mesh.tiles[random.integers(len(mesh.tiles))].remove()
        if world.has_deck and step % 4 == 0:
            mesh.surfaces[1].move_to(mesh.surfaces[1].position + 0.05)
        points = mesh.random_points(40 if rules.clearance else 300, seed=random)
        loaded = pickle.loads(pickle.dumps(field))
        found = field.distances(points)
        assert found == pytest.approx(loaded.distances(points), rel=1e-7), (seed, step)
        assert field.path(points[0]).cost == pytest.approx(found[0], rel=0.01), (seed, step)
    assert field.directions(points) == pytest.approx(loaded.directions(points), abs=1e-5), seed
    if np.isfinite(found).any():
        assert field.random_points(20, seed=0) == pytest.approx(loaded.random_points(20, seed=0)), seed


@pytest.mark.parametrize("seed", [*range(4, 14), 172])
def test_a_repaired_field_agrees_with_a_new_one(seed):
    check_repairs(seed)


@pytest.mark.parametrize("seed", range(4, 10))
def test_a_field_over_slopes_agrees_with_a_new_one_after_edits(seed):
    check_repairs(seed, 6, has_hills=True)


def test_an_edit_on_slopes_has_only_the_ground_beyond_it_searched_again():
    mesh = nm.from_heightmap(np.sin(np.indices((12, 120)).sum(axis=0) / 3) / 2, up="z")
    crate = mesh.add_obstacle(nm.Box((60, 5, 0), (1, 1, 9)))
    field, points = mesh.distance_field((2, 5, 0)), mesh.random_points(200, seed=0)
    scope = field._searches[None][1]._field._flood.scope
    whole = scope.expanded
    for place in ((60, 5, 0), (110, 5, 0), (111, 6, 0)):
        before = scope.expanded
        crate.move_to(place)
        found = field.distances(points)
    assert 0 < scope.expanded - before < whole / 3
    assert np.array_equal(found, pickle.loads(pickle.dumps(field)).distances(points))


@pytest.mark.parametrize("is_sloping", [False, True])
def test_edits_that_it_does_not_depend_on_need_no_search(is_sloping, monkeypatch):
    floor = nm.from_heightmap(np.outer(np.arange(21), np.full(21, 0.1 * is_sloping)))
    mesh = nm.from_heightmap(np.outer(np.arange(21), np.full(21, 0.1 * is_sloping)))
    ship = mesh.add_surface(floor, (50, 0, 0))
    crate = mesh.add_obstacle(nm.Box((60, 1, 10), (1, 4, 1)), surface=ship)
    other = mesh.add_surface(floor, (50, 0, 30))
    mesh.add_link(ship.to_world((10, is_sloping, 10)), other.to_world((10, is_sloping, 10)), surface=ship)
    field, points = mesh.distance_field((3, 0.3 * is_sloping, 3)), floor.random_points(20, seed=0)
    before = field.distances(points)
    monkeypatch.setattr("navmesh.api.field.search_field", None)
    monkeypatch.setattr("navmesh.fields.flooding.Flooding._run", None)
    ship.move_to((52, 0, 0))
    crate.move_to((64, 1, 12))
    mesh.add_surface(floor, (50, 0, 60))
    assert np.isfinite(before).all() and np.array_equal(field.distances(points), before)


def test_a_goal_at_a_wide_links_end_takes_no_more_windows_than_another():
    mesh = nm.from_polygons(nm.levels.clutter(60, density=0.05))
    ends = mesh.random_points(2, seed=0)
    link = mesh.add_link(*ends, width=3)
    beside, elsewhere = (
        mesh.distance_field(goal)._searches[None][1] for goal in (link.end, ends.mean(axis=0))
    )
    assert beside._field._field.window_stock.used < 2 * elsewhere._field._field.window_stock.used


def test_a_vertex_of_thousands_of_triangles():
    angles = np.linspace(0, 6, 3000)
    vertices = np.vstack([(0, 0, 0), np.column_stack([np.cos(angles), 0 * angles, -np.sin(angles)])]) * 100
    mesh = nm.from_triangles(vertices, [(0, index, index + 1) for index in range(1, len(angles))])
    assert mesh.distance_field((50, 0, -1)).distances((-50, 0, -1)) == pytest.approx([100])


def check_disc_field(seed):
    world = World(seed, 8)
    radius = min(world.radius + 0.3, 0.45)
    mesh, reference = world.build(world.radius), world.build(radius)
    plain, body = nm.QueryFilter(world.mask), nm.QueryFilter(world.mask, clearance=radius)
    points = reference.random_points(80, seed=seed)
    goals, points = np.split(points[reference.contains(points, filter=plain)], [3])
    least = reference.distance_field(goals, filter=plain).distances(points)
    field = mesh.distance_field(goals, filter=body)
    assert (field.distances(points) <= 1.06 * least).all(), seed
    for point, goal in zip(points[:15], field.nearest_goals(points), strict=False):
        assert goal == -1 or field.path(point).corners[-1] == pytest.approx(goals[goal], abs=0.01), seed


@pytest.mark.parametrize("seed", range(8))
def test_a_field_with_a_clearance_keeps_its_bound(seed):
    check_disc_field(seed)


def test_a_wide_body_does_not_count_on_a_pavement_that_is_too_narrow_for_it():
    mesh = nm.from_polygons(box(0, 0, 40, 6), areas=[(box(0, 0, 40, 0.4), 3), (box(0, 4, 40, 6), 4)])
    rules = nm.QueryFilter(area_costs={0: 10, 3: 1, 4: 2}, clearance=0.5)
    cheapest = mesh.distance((1, 1), (39, 1), filter=rules)
    assert mesh.distance_field((39, 1), filter=rules).distances((1, 1)) == pytest.approx([cheapest], rel=0.04)


def test_followers_turn_to_another_goal_without_waiting_for_the_field(monkeypatch):
    mesh = nm.from_polygons(box(0, 0, 30, 4), agent_radius=0.3)
    crowd = nm.Crowd(mesh)
    agent = crowd.add_agent((10, 2))
    agent.set_destination(mesh.distance_field([(1, 2), (29, 2)]))
    monkeypatch.setattr(nm.DistanceField, "_current", None)
    mesh.add_obstacle(box(5, 0, 6, 4))
    for _ in range(100):
        crowd.step(0.1)
    assert agent.arrived and agent.position == pytest.approx((29, 2), abs=0.1)

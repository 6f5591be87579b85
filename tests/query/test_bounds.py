"""No path is far from the cheapest, whatever is combined, and no answer depends on what was measured before."""

import pickle

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm
from benchmarks.town_levels import FEATURES, street_points, town
from tests.query.worlds import World, check_world, maze_with_loops


@pytest.mark.parametrize("first", range(0, 48, 8))
def test_random_worlds_that_combine_the_features(first):
    checked = [check_world(seed, pairs=25) for seed in range(first, first + 8)]
    assert sum(len(ratios) for world in checked for ratios in world.values()) > 300


@pytest.mark.parametrize("seed", [2278, 2417, 2559, 2887])
def test_worlds_where_dear_ground_meets_the_margin_of_a_wall(seed):
    assert len(check_world(seed, pairs=60)["clearance, shortest"]) > 30


def test_a_guess_is_not_kept_because_a_better_way_was_widened_badly():
    assert max(check_world(10040, pairs=100, largest=24)["clearance, astar"]) <= 1.06


@pytest.mark.parametrize("features", [("links",), ("links", "roads")])
def test_crates_that_move_the_ends_of_links_after_the_landmarks_were_measured(features):
    mesh, random = town(4, features), np.random.default_rng(0)
    mesh.prepare(hub_labels=False)
    with mesh.editing():
        for link in mesh.links[::3]:
            mesh.add_obstacle(nm.Box(center=link.end + random.uniform(-0.4, 0.4, 3), size=(1, 2, 1)))
    unmeasured, ends = pickle.loads(pickle.dumps(mesh)), mesh.random_points(300, seed=1).reshape(2, -1, 3)
    for method in ("astar", "shortest"):
        costs = (each.calculate_paths(*ends, method=method).costs for each in (mesh, unmeasured))
        assert next(costs) == pytest.approx(next(costs), rel=1e-9)


@pytest.mark.parametrize("width", [0, 0.5])
@pytest.mark.parametrize("cost", [1, 3])
def test_landmarks_know_the_links_that_crates_covered_while_they_were_measured(cost, width):
    walls, answers = maze_with_loops(np.random.default_rng(0), 16), []
    for has_crates in (False, True):
        mesh = nm.from_polygons(box(0, 0, 33, 33), walls, areas=[(box(3, 3, 30, 9), 3)])
        mesh.set_area_cost(3, cost)
        starts = [(x + 0.5, y + 0.5) for x in range(1, 28, 6) for y in range(1, 32, 6)]
        links = [mesh.add_link((x, y), (x + 4, y), width=width) for x, y in starts]
        crates = [mesh.add_obstacle(box(x - 0.4, y - 0.4, x + 0.4, y + 0.4)) for x, y in starts if has_crates]
        assert {link.is_open for link in links} == {not has_crates}
        mesh.prepare(hub_labels=False)
        for crate in crates:
            crate.remove()
        answers.append(mesh.calculate_paths(*mesh.random_points(60, seed=0).reshape(2, -1, 2)))
    assert answers[1].costs == pytest.approx(answers[0].costs, rel=1e-9)
    assert answers[1].expanded.sum() <= 1.1 * answers[0].expanded.sum()


@pytest.mark.parametrize(("cost", "is_painted"), [(1, False), (3, False), (3, True)])
def test_landmarks_last_while_the_same_tiles_come_and_go(cost, is_painted):
    random = np.random.default_rng(0)
    walls, mud = maze_with_loops(random, 16), [(box(3, 3, 30, 9), 3)]
    windows = [((x, y), (x + 11, y + 11)) for x in (0, 11, 22) for y in (0, 11, 22)]
    mesh, *pieces = (nm.from_polygons(box(0, 0, 33, 33), walls, areas=mud, bounds=each) for each in windows)
    tiles = dict(enumerate(map(mesh.add_tile, pieces)))
    if is_painted:
        mesh.add_area(box(12, 12, 16, 30), 3)
    mesh.set_area_cost(3, cost)
    mesh.prepare(hub_labels=False)
    for turn, place in enumerate([3, 3, 5, 5, *random.integers(8, size=12).tolist()]):
        if place in tiles:
            tiles.pop(place).remove()
        else:
            tiles[place] = mesh.add_tile(pieces[place])
        unmeasured, ends = (
            pickle.loads(pickle.dumps(mesh)),
            mesh.random_points(60, seed=turn).reshape(2, -1, 2),
        )
        paths, plain = (each.calculate_paths(*ends) for each in (mesh, unmeasured))
        assert paths.costs == pytest.approx(plain.costs, rel=1e-9)
        assert turn >= 4 or is_painted or paths.expanded.sum() < plain.expanded.sum()


def test_answers_after_many_moves_are_those_of_a_fresh_mesh():
    mesh, random = town(4, FEATURES), np.random.default_rng(0)
    for turn in range(120):
        crate = mesh.obstacles[random.integers(len(mesh.obstacles))]
        crate.move_to(street_points(mesh, 1, turn)[0], yaw=random.uniform(0, 90))
        ends = street_points(mesh, 12, 1000 + turn).reshape(2, -1, 3)
        costs = mesh.calculate_paths(*ends).costs
        if turn % 10 == 9:
            assert costs == pytest.approx(
                pickle.loads(pickle.dumps(mesh)).calculate_paths(*ends).costs, rel=1e-9
            )


def test_ways_that_weave_along_a_border_do_not_multiply():
    world = World(20559, largest=24)
    mesh = world.build(world.radius)
    world.add_links(mesh)
    start, goal = mesh.random_points(12, seed=0)[[3, 9]]
    path = mesh.calculate_path(start, goal, method="shortest", filter=nm.QueryFilter(world.mask))
    assert path.cost == pytest.approx(49.165, rel=0.005) and path.expanded < 40_000


@pytest.mark.parametrize("seed", range(4))
def test_mazes_with_loops(seed):
    mesh = nm.from_polygons(
        box(0, 0, 41, 41), maze_with_loops(np.random.default_rng(seed), 20), agent_radius=0.3
    )
    ends = mesh.random_points(2000, seed=seed).reshape(2, -1, 2)
    paths = mesh.calculate_paths(*ends)
    assert (paths.costs <= 1.05 * mesh.distances(*ends)).all()
    assert all(len(set(path.corridor)) == len(path.corridor) for path in paths[:100])


def test_the_near_way_round_a_wall():
    rows = "######### #.......# #######.# #.......# #.#####.# #.......# #.####### #.......# #########"
    mesh = nm.from_grid([[cell == "." for cell in row] for row in rows.split()], agent_radius=0.3)
    assert mesh.calculate_path((4.5, 5.5), (7.5, 2.5)).length == pytest.approx(5.49, abs=0.01)


def test_one_teleporter_in_a_building():
    mesh = nm.bake(nm.levels.two_floors(), agent_radius=0.3)
    link = mesh.add_link((2.1, 3, 7.8), (5.8, 3, 9.9), cost_modifier=0)
    path = mesh.calculate_path((3, 3, 7.2), (7.7, 3, 14.5))
    assert [taken for _, taken in path.links] == [link] and path.cost == pytest.approx(6.06, rel=0.05)


@pytest.mark.parametrize("method", ["astar", "shortest"])
def test_a_wide_body_does_not_count_on_a_narrow_pavement(method):
    house, field = box(2, 1, 18, 10), box(0, 0, 20, 14)
    grass = field - house.buffer(0.6, join_style="mitre") - box(0, 12, 20, 14)
    meshes = [nm.from_polygons(field, house, areas=[(grass, 3)], agent_radius=radius) for radius in (0, 0.8)]
    for mesh in meshes:
        mesh.set_area_cost(3, 4)
    path = meshes[0].calculate_path((1, 11), (19, 11), method=method, filter=nm.QueryFilter(clearance=0.8))
    # One unit of grass up to the road at each end, met at the angle that Snell's law gives.
    assert path.cost == pytest.approx(18 + 2 * 15**0.5, rel=1e-3)
    assert path.cost == pytest.approx(meshes[1].distance((1, 11), (19, 11)), rel=1e-3)


def test_a_wide_body_takes_the_straighter_way_though_a_point_would_wind():
    walls = [
        box(x, 4 + 2.6 * (x % 6 > 0), x + 0.2, 10.5 + 2.6 * (x % 6 > 0) - 4 * (x % 6 == 0) + 9 * (x % 6 > 0))
        for x in range(3, 27, 3)
    ]
    ground = box(0, 0, 30, 12) - shapely.union_all([*walls, box(3, 3.5, 24.2, 4)])
    starts, goals = np.random.default_rng(0).uniform([[(1, 5)], [(27, 5)]], [[(2, 8)], [(29, 8)]], (2, 20, 2))
    best = nm.from_polygons(ground, agent_radius=0.9).distances(starts, goals)
    mesh, body = nm.from_polygons(ground), nm.QueryFilter(clearance=0.9)
    assert (mesh.distances(starts, goals, filter=body) <= 1.02 * best).all()
    assert (mesh.calculate_paths(starts, goals, filter=body).costs <= 1.06 * best).all()


def test_a_town_with_everything_as_its_crates_and_links_change():
    mesh, random = town(6, FEATURES), np.random.default_rng(0)
    mesh.prepare(hub_labels=False)
    for round in range(4):
        starts, goals = mesh.random_points(60, seed=round), street_points(mesh, 60, round + 9)
        paths, best = (mesh.calculate_paths(starts, goals, method=method) for method in ("astar", "shortest"))
        assert np.array_equal(paths.status, best.status) and (paths.costs <= 1.05 * best.costs).all()
        mesh.obstacles[round].move_to(paths[0].corners[1])
        mesh.obstacles[-1].remove()
        mesh.add_link(starts[1], goals[1], cost_modifier=random.choice([0, 1]), width=2)


@pytest.mark.parametrize("seed", range(12))
def test_answers_depend_on_neither_history_nor_threads_nor_saving(seed, tmp_path):
    world = World(seed, largest=16)
    mesh = world.build(world.radius)
    world.add_links(mesh)
    ends = mesh.random_points(80, seed=seed).reshape(2, -1, 2)
    filter = nm.QueryFilter(world.mask, clearance=world.clearance)
    mesh.prepare(hub_labels=False)
    for _ in range(4):
        mesh.calculate_paths(*ends[::-1], filter=filter)
        mesh.add_obstacle(shapely.Point(ends[0, 0]).buffer(2)).remove()
        world.edit(mesh)
    mesh.save(tmp_path / "mesh.navmesh")
    for method in ("astar", "shortest"):
        paths = mesh.calculate_paths(*ends, method=method, filter=filter)
        for copy, workers in ((nm.load(tmp_path / "mesh.navmesh"), 1), (pickle.loads(pickle.dumps(mesh)), 3)):
            again = copy.calculate_paths(*ends, method=method, filter=filter, workers=workers)
            for path, other in zip(paths, again, strict=True):
                np.testing.assert_allclose(path.corners, other.corners, atol=1e-9)


def test_searches_measure_landmarks_by_themselves_and_then_do_less():
    mesh = town(7, ["roads"])
    ends = street_points(mesh, 100, 1), street_points(mesh, 100, 2)
    rounds = [mesh.calculate_paths(*ends) for _ in range(8)]
    assert all(np.array_equal(paths.costs, rounds[0].costs) for paths in rounds)
    assert rounds[-1].expanded.sum() < rounds[0].expanded.sum() / 2


@pytest.mark.parametrize("method", ["astar", "shortest"])
@pytest.mark.parametrize("clearance", [None, 0.6])
@pytest.mark.parametrize("ground", ["even", "dear", "sloping"])
def test_a_free_wide_link_is_not_crossed_again_and_again(ground, clearance, method):
    heights = np.tile(np.arange(13) / 4, (13, 1)) * (ground == "sloping")
    mesh = nm.from_heightmap(heights, up="z")
    mesh.add_surface(nm.from_heightmap(heights, up="z"), (20, 0, 0))
    mesh.add_area(nm.Box((2, 2, 0), (2, 2, 9)), 3)
    mesh.set_area_cost(3, 4 if ground == "dear" else 1)
    mesh.add_link(*mesh.on_ground([(9, 6), (24, 7)]), width=8, cost_modifier=0)
    starts, goals = mesh.random_points(120, seed=0).reshape(2, -1, 3)
    paths = mesh.calculate_paths(starts, goals, method=method, filter=nm.QueryFilter(clearance=clearance))
    assert 1 <= max(len(path.links) for path in paths) <= 3

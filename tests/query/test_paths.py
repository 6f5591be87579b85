import itertools
import math
import pickle

import numpy as np
import pytest
import shapely
from shapely import LineString, box

import navmesh as nm
from navmesh.formats.maps.movingai import read_scenarios
from navmesh.paths.landmarks import tile as tile_landmarks
from tests.reference import VisibilityGraph, random_level, random_places

ROOM = box(0, 0, 10, 10)
PILLAR = ROOM - box(4, 2, 6, 7)
GATES = box(0, 0, 20, 20) - box(9, 0, 11, 4.5) - box(9, 5.5, 11, 14) - box(9, 18, 11, 20)


@pytest.mark.parametrize("seed", range(24))
def test_random_levels_against_a_visibility_graph(seed, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr(tile_landmarks, "MIN_TRIANGLES", 0)
    region = random_level(seed)
    mesh, graph = nm.from_polygons(region), VisibilityGraph(region)
    for start, goal in random_places(region, 30, seed).reshape(-1, 2, 2):
        shortest = graph.distance(start, goal)
        assert mesh.is_reachable(start, goal) == (shortest < math.inf)
        for method in ("astar", "unity"):
            path = mesh.calculate_path(start, goal, method=method)
            assert (path.status == nm.PathStatus.COMPLETE) == (shortest < math.inf)
            assert graph.holds(path.corners)
            assert graph.is_taut(path.corners)
            assert path.length == pytest.approx(np.linalg.norm(np.diff(path.corners, axis=0), axis=1).sum())
            assert path.corners[0] == pytest.approx(start, abs=1e-7)
            if shortest < math.inf:
                assert path.corners[-1] == pytest.approx(goal, abs=1e-7)
                assert path.length >= shortest - 1e-6
                assert method == "unity" or path.length <= 1.2 * shortest + 1e-6
            else:
                island = min(shapely.get_parts(region), key=shapely.Point(start).distance)
                assert math.dist(path.corners[-1], goal) == pytest.approx(
                    island.distance(shapely.Point(goal)), abs=1e-6
                )


@pytest.mark.parametrize("y", [4.2, 3.8, 4])
def test_no_detour_in_the_open(y):
    mesh = nm.from_triangles(
        [(0, 0), (40, 0), (40, 10), (0, 10), (20, 4)], [(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)]
    )
    path = mesh.calculate_path((2, y), (38, y))
    assert (len(path.corners), path.length) == (2, pytest.approx(36))


@pytest.mark.parametrize("seed", [0, 1, 4, 5])  # square walls, which the tiles meet without rounding
def test_vertices_in_the_open_never_bend_a_path(seed):
    region = random_level(seed)
    tiles = [(box(x, y, x + 1, y + 1), 3 + (x + y) % 2) for x in range(12) for y in range(12)]
    mesh, graph = nm.from_polygons(region, areas=tiles), VisibilityGraph(region)
    for path in mesh.calculate_paths(*random_places(region, 60, seed).reshape(2, -1, 2)):
        assert graph.holds(path.corners)
        assert graph.is_taut(path.corners)


def test_a_long_path_is_not_cut_short():
    teeth = [box(2 * i + 1.5, i % 2, 2 * i + 2.5, 3 + i % 2) for i in range(300)]
    path = nm.from_polygons(box(0, 0, 602, 4), teeth).calculate_path((0.5, 2), (601.5, 2))
    assert (path.status, path.length) == (nm.PathStatus.COMPLETE, pytest.approx(971.413, abs=1e-3))


def test_start_on_a_wall():
    path = nm.from_polygons(PILLAR).calculate_path((4, 5), (9, 5))
    assert path.corners.tolist() == [[4, 5], [4, 7], [6, 7], [9, 5]]


def test_start_equal_to_goal():
    path = nm.from_polygons(PILLAR).calculate_path((1, 1), (1, 1))
    assert (path.status, path.length, path.corners.tolist()) == (0, 0, [[1, 1], [1, 1]])


def test_three_statuses_with_reasons():
    mesh = nm.from_polygons(ROOM, box(0, 6, 10, 7))
    complete, partial, invalid = mesh.calculate_paths((5, 2), [(5, 1), (5, 9), (50, 50)], snap_distance=1)
    assert (mesh.island_count, complete.status, complete.reason) == (2, 0, "")
    assert (partial.status, partial.corners[-1].tolist(), partial.expanded) == (1, [5, 6], 0)
    assert "island" in partial.reason
    assert (invalid.status, invalid.length, invalid.corners.shape) == (2, math.inf, (0, 2))
    assert "goal is off the mesh" in invalid.reason
    assert "start is off the mesh" in mesh.calculate_path((50, 50), (5, 1)).reason


@pytest.mark.parametrize(("scale", "offset"), [(0.01, (0, 0)), (1e5, (0, 0)), (1, (5e5, 4e6))])
def test_scale_and_offset(scale, offset):
    def moved(points):
        return np.array(points) * scale + offset

    path = nm.from_polygons(shapely.transform(PILLAR, moved)).calculate_path(moved((1, 5)), moved((9, 5)))
    assert path.corners == pytest.approx(moved([(1, 5), (4, 7), (6, 7), (9, 5)]), abs=1e-6 * scale)
    assert path.length == pytest.approx(9.2111 * scale, rel=1e-4)


def test_each_radius_takes_its_own_gate():
    def route(radius, start, goal):
        return nm.from_polygons(GATES, agent_radius=radius).calculate_path(start, goal)

    assert route(0.25, (2, 5), (18, 5)).length == pytest.approx(16)
    assert route(1, (2, 5), (18, 5)).length == pytest.approx(26.711, rel=0.005)
    assert route(2.1, (3, 5), (17, 5)).status == nm.PathStatus.PARTIAL


def test_a_thin_wall_is_walked_round():
    mesh = nm.from_polygons(ROOM, LineString([(5, 0), (5, 8)]))
    assert mesh.calculate_path((2, 4), (8, 4)).corners.tolist() == [[2, 4], [5, 8], [8, 4]]


def test_an_end_on_a_thin_wall_belongs_to_both_sides():
    mesh = nm.from_polygons(ROOM, LineString([(5, -1), (5, 11)]))
    for ends in itertools.chain(*(itertools.permutations([(5, 5), other]) for other in [(1, 5), (9, 5)])):
        assert (mesh.calculate_path(*ends).status, mesh.is_reachable(*ends)) == (0, True)
    assert not mesh.is_reachable((1, 5), (9, 5))


def test_unity_bends_at_a_vertex_in_the_open_and_astar_does_not():
    mesh = nm.from_polygons(
        box(0, 0, 40, 40), areas=[(box(x, y, x + 5, y + 9), 3) for x in (4, 16, 28) for y in (3, 21)]
    )
    starts, goals = mesh.random_points(400, seed=1).reshape(2, -1, 2)
    straight = np.linalg.norm(goals - starts, axis=1)
    assert mesh.calculate_paths(starts, goals).lengths == pytest.approx(straight)
    assert (mesh.calculate_paths(starts, goals, method="unity").lengths > straight + 0.01).any()


def test_the_corridor_is_a_chain_of_triangles_that_holds_the_path():
    mesh = nm.from_polygons(random_level(1))
    mesh.add_obstacle(box(5.2, 5.2, 5.9, 6.1))
    vertices, triangles, _ = mesh.calculate_triangulation()
    graph = mesh.to_networkx()
    for path in mesh.calculate_paths(*mesh.random_points(60, seed=2).reshape(2, -1, 2)):
        assert all(graph.has_edge(a, b) for a, b in itertools.pairwise(path.corridor.tolist()))
        corridor = shapely.union_all(shapely.polygons(vertices[triangles[path.corridor]]))
        assert corridor.buffer(1e-7).covers(LineString(path.corners))


def test_batches_match_single_queries_on_any_number_of_workers():
    mesh = nm.from_grid(np.random.default_rng(0).random((60, 60)) > 0.25)
    starts, goals = mesh.random_points(2400, seed=3).reshape(2, -1, 2)
    one, three = mesh.calculate_paths(starts, goals), mesh.calculate_paths(starts, goals, workers=3)
    assert np.array_equal(one.lengths, three.lengths)
    assert np.array_equal(one.status, three.status)
    for index in (0, 1, 1023, 1024, -1):
        single = mesh.calculate_path(starts[index], goals[index])
        assert np.array_equal(single.corners, one[index].corners)
        assert np.array_equal(single.corridor, three[index].corridor)
    assert len(mesh.calculate_paths([], [])) == 0


def test_paths_pickle_without_their_mesh():
    mesh = nm.from_grid(np.random.default_rng(0).random((60, 60)) > 0.25)
    paths = mesh.calculate_paths(*mesh.random_points(4, seed=3).reshape(2, -1, 2))
    saved = pickle.dumps(paths)
    assert len(saved) < 20_000
    assert np.array_equal(pickle.loads(saved)[1].corridor, paths[1].corridor)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": (math.nan, 0)}, "start must be finite"),
        ({"goal": (1, 2, 3)}, r"goal must be \(x, y\)"),
        ({"goal": "12"}, "goal must hold numbers"),
        ({"goal": None}, "goal must hold numbers"),
        ({"start": (1e300, 0)}, "start must be finite"),
        ({"method": "dijkstra"}, "method must be one of"),
        ({"filter": 3}, "filter must be a QueryFilter"),
        ({"filter": {}}, "filter must be a QueryFilter"),
        ({"snap_distance": -1}, "snap_distance must be at least 0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(nm.InvalidInputError, match=message):
        nm.from_polygons(ROOM).calculate_path(**{"start": (1, 1), "goal": (2, 2), **arguments})


@pytest.mark.parametrize("name", ["arena", "den520d", "16room_000", "random512-10-0", "Aurora"])
def test_every_grid_scenario_is_complete(data, name):
    starts, goals, grid_lengths = read_scenarios(data / "grids" / f"{name}.map.scen")
    paths = nm.load(data / "grids" / f"{name}.map").calculate_paths(
        np.floor(starts) + 0.5, np.floor(goals) + 0.5
    )
    assert (paths.status == nm.PathStatus.COMPLETE).all()
    assert paths.lengths.mean() < grid_lengths.mean()


@pytest.mark.parametrize(("method", "excess"), [("astar", 1.012), ("unity", 1.03)])
def test_iron_harvest_lengths_are_near_the_published_optimum(data, method, excess):
    starts, goals, optimal = read_scenarios(data / "meshes" / "scene_mp_2p_01.mesh.scen")
    paths = nm.load(data / "meshes" / "scene_mp_2p_01.mesh").calculate_paths(starts, goals, method=method)
    assert (paths.status == nm.PathStatus.COMPLETE).all()
    assert (paths.lengths >= optimal * (1 - 1e-6)).all()
    assert (paths.lengths / optimal).mean() < excess


def test_landmarks_do_not_mislead_across_large_triangles(monkeypatch):
    monkeypatch.setattr(tile_landmarks, "MIN_TRIANGLES", 0)
    mesh = nm.from_polygons(nm.levels.open_field())
    starts, goals = mesh.random_points(1000, seed=0).reshape(2, -1, 2)
    ratios = (
        mesh.calculate_paths(starts, goals).costs
        / mesh.calculate_paths(starts, goals, method="shortest").costs
    )
    assert ratios.mean() < 1.01
    assert ratios.max() <= 1.05

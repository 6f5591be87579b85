"""Many agents after one goal that moves, floors over each other, and detours on a large mesh."""

import pickle

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm
from navmesh.crowd import planning
from navmesh.levels import boxes, maze


def chase(mesh, seconds, **settings):
    """Yields the crowd and its goal after each step. Its 40 agents are slow, so they stay far behind."""
    places = mesh.random_points(42, seed=1)
    runner, crowd = nm.Crowd(mesh), nm.Crowd(mesh)
    player = runner.add_agent(places[0], speed=5)
    crowd.add_agents(places[2:], speed=0.5, avoidance_mask=0, **settings)
    for step in range(20 * seconds):
        if not player.has_path:
            player.set_destination(mesh.random_points(1, seed=step)[0])
        runner.step(0.05)
        crowd.set_destinations(player.position)
        crowd.step(0.05)
        yield crowd, player.position


def maze_with_loops():
    doors = [
        box(4 * x + 2, 4 * y, 4 * x + 5, 4 * y + 3)
        for x, y in np.random.default_rng(0).integers(0, 9, (8, 2))
    ]
    return nm.from_polygons(shapely.union_all([maze(10), *doors]), agent_radius=0.3)


def hilly_maze():
    y, x = np.mgrid[:40, :40]
    return nm.from_heightmap(np.sin(x / 2) * np.cos(y / 3), up="z", obstacles=[box(0, 0, 39, 39) - maze(10)])


@pytest.mark.parametrize(("level", "seconds"), [(maze_with_loops, 12), (hilly_maze, 4)])
def test_dragged_paths_keep_their_true_lengths_and_stay_nearly_the_best(level, seconds):
    mesh, excesses = level(), []
    for crowd, goal in chase(mesh, seconds):
        if round(crowd.time * 20) % 10 == 0:
            lengths = crowd.remaining_distances
            assert lengths == pytest.approx([agent.path.length for agent in crowd.agents], rel=1e-4)
            assert crowd.agents[0].path_end_position == pytest.approx(goal)
            excesses.append((lengths - 0.5) / mesh.distances(crowd.positions, goal))
    assert np.max(excesses) < 1.1


def test_chasers_over_unequal_costs_stay_nearly_the_cheapest():
    mesh, corners = maze_with_loops(), np.random.default_rng(0).uniform(0, 34, (12, 2))
    patches = shapely.box(*corners.T, *corners.T + 6)
    for patch in patches:
        mesh.add_area(patch, 3)
    mesh.set_area_cost(3, 3)
    mud = shapely.union_all(patches).buffer(-0.1)  # one who walks along a border may be just inside it
    for crowd, goal in chase(mesh, 8):
        if round(crowd.time * 20) % 10 == 0:
            lines = [shapely.LineString(agent.path.corners) for agent in crowd.agents]
            costs = shapely.length(lines) + 2 * shapely.length(shapely.intersection(lines, mud))
            assert (costs - 1.5 < 1.1 * mesh.distances(crowd.positions, goal)).all()


def test_chasers_along_one_way_share_their_searches(monkeypatch):
    mesh, searched, search = nm.from_polygons(maze(12), agent_radius=0.3), [], planning.search
    way = mesh.calculate_path((1, 1), (45, 45)).corners
    line, crowd = shapely.LineString(way), nm.Crowd(mesh)
    places = shapely.get_coordinates(line.interpolate(np.linspace(0, 1, 1001), normalized=True))
    crowd.add_agents(places[:200:4], speed=0, avoidance_mask=0)
    crowd.set_destinations(places[800])

    def counted(table, rows, **options):
        searched.extend(rows)
        return search(table, rows, **options)

    monkeypatch.setattr(planning, "search", counted)
    for goal in places[800:]:
        crowd.set_destinations(goal)
        crowd.step(0.05)
    assert 0 < len(searched) < 50  # alone, each of the 50 would search about ten times
    assert crowd.remaining_distances == pytest.approx(mesh.distances(crowd.positions, places[-1]), rel=1e-4)


def test_wide_chasers_keep_their_clearance_and_catch_up(walk):
    mesh = maze_with_loops()
    walls = mesh.to_shapely().boundary
    for crowd, _ in chase(mesh, 6, clearance=0.8, radius=0.8):
        assert shapely.distance(walls, shapely.points(crowd.positions)).min() > 0.49
    crowd.set(speed=8)
    walk(crowd, 60, 0.1)
    best = crowd.agents[0].calculate_path(crowd.agents[0].destination).corners[-1]
    assert crowd.arrived.all() and np.linalg.norm(crowd.positions - best, axis=1).max() < 0.05


def test_a_chase_goes_on_bit_for_bit_when_it_is_saved():
    copy = None
    for crowd, goal in chase(maze_with_loops(), 6, clearance=[None, 0.8] * 20):
        if copy:
            copy.set_destinations(goal)
            copy.step(0.05)
        elif crowd.time > 3:
            crowd.set_destinations(goal + 0.05)
            if any(agent.is_path_stale for agent in crowd.agents):
                copy = pickle.loads(pickle.dumps(crowd))
    assert np.array_equal(copy.positions, crowd.positions)


def test_agents_on_stacked_floors_walk_as_they_would_side_by_side():
    slab, tracks = boxes([((0, -1, 0), (12, 0, 12))]), []
    floor = nm.bake(slab)
    starts, goals = floor.random_points(50, seed=1).reshape(2, -1, 3)
    for places in (np.outer([0, 2.1, 4.2, 7.9, 10.1], (0, 1, 0)), np.outer(range(5), (32, 0, 0))):
        crowd = nm.Crowd(nm.bake(slab))
        for place in places[1:]:
            crowd.mesh.add_tile(floor, place)
        crowd.add_agents(np.vstack(starts + places[:, None]))
        crowd.set_destinations(np.vstack(goals + places[:, None]))
        for _ in range(20):
            crowd.step(0.05)
        tracks.append(crowd.positions - places.repeat(25, axis=0))
    assert tracks[0] == pytest.approx(tracks[1], abs=1e-3)


@pytest.mark.parametrize("settings", [{}, {"clearance": 0.5}])
def test_a_detour_on_a_large_mesh_copies_only_the_surroundings(settings, send, walk):
    x, y = 10 * np.mgrid[:40, :40].reshape(2, -1)
    ground = [box(0, 0, 400, 400), box(410, 90, 430, 110)]
    mesh = nm.from_polygons(ground, list(shapely.box(x + 4, y + 4, x + 6, y + 6)))
    mesh.add_link((399, 100), (411, 100))
    crowd, agent = send(mesh, (300, 100), (420, 100), speed=8, **settings)
    for bounds in ((315, 96, 316, 104), (310, 96, 316, 97), (310, 103, 316, 104)):
        crowd.add_obstacle(box(*bounds))
    walk(crowd, 30, 0.1, on_foot=False)
    assert agent.arrived and not hasattr(crowd._simulation.types[0].trial, "live")


@pytest.mark.parametrize("settings", [{}, {"clearance": 0.8}, {"stopping_distance": 1}])
@pytest.mark.parametrize("pen", [(300, 100), (320, 100)], ids=["round the agent", "round the goal"])
def test_a_pen_on_a_large_mesh_is_found_with_no_copy_of_the_whole(pen, settings, send, walk):
    x, y = 10 * np.mgrid[:40, :40].reshape(2, -1)
    mesh = nm.from_polygons(box(0, 0, 400, 400), list(shapely.box(x + 4, y + 4, x + 6, y + 6)))
    crowd, agent = send(mesh, (300, 100), (320, 100), speed=8, **settings)
    fences = [(-3, -3, 3, -2.5), (-3, 2.5, 3, 3), (-3, -3, -2.5, 3), (2.5, -3, 3, 3)]
    for bounds in fences:
        crowd.add_obstacle(box(*np.add(bounds, pen * 2)))
    for _ in range(80):
        crowd.step(0.1)
    assert agent.stop_reason.startswith("every way") and not hasattr(crowd._simulation.types[0].trial, "live")

    mesh.add_link(np.add(pen, (0, 1)), np.add(pen, (0, 10)))  # a way over the fence
    walk(crowd, 20, 0.1, on_foot=False)
    assert agent.arrived

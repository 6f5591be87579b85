"""Ids, bulk calls, layers, queues at links, fields, workers, saving and recording."""

import csv
import pickle

import numpy as np
import pytest
from PIL import Image
from shapely import box

import navmesh as nm
from navmesh import levels
from navmesh.formats.native.container import read_container, write_container


@pytest.fixture
def five(room):
    crowd = nm.Crowd(room)
    crowd.add_agents([(x, 5) for x in range(1, 10, 2)], name=list("abcde"))
    return crowd


@pytest.mark.parametrize(
    "chosen", [lambda crowd: crowd.agents[1::2], lambda crowd: crowd.ids % 2 == 1, lambda _: [1, -2]]
)
def test_bulk_calls_take_handles_masks_and_rows(five, chosen):
    five.set(chosen(five), speed=[1, 2], area_mask=5)
    assert [(agent.speed, agent.area_mask) for agent in five.agents[:4]] == [
        (3.5, -1),
        (1, 5),
        (3.5, -1),
        (2, 5),
    ]
    gone = five.agents[1]
    five.remove_agents(chosen(five))
    assert five.add_agent((5, 1)).id == 5 and five.ids.tolist() == [0, 2, 4, 5]
    assert [agent.name for agent in five.agents] == ["a", "c", "e", None]
    with pytest.raises(nm.RemovedError):
        five.set([gone], speed=1)


@pytest.mark.parametrize(
    ("agents", "settings"),
    [
        ([5], {}),
        ([True], {}),
        ([1.5], {}),
        ("a", {}),
        (None, {"sped": 1}),
        (None, {"radius": [1, 1, 1, 1, -1]}),
    ],
)
def test_a_refused_bulk_call_changes_nothing(five, agents, settings):
    with pytest.raises(nm.InvalidInputError):
        five.set(agents, speed=9, **settings)
    assert {agent.speed for agent in five.agents} == {3.5}


@pytest.mark.parametrize("settings", [{"enabled": False}, {"avoidance_layer": 3, "avoidance_mask": 0}])
def test_an_agent_that_is_off_or_in_another_layer_is_walked_through(room, send, walk, settings):
    crowd, walker = send(room, (1, 5), (9, 5), avoidance_mask=1)
    other = crowd.add_agent((5, 5), **settings)
    track = walk(crowd, until=lambda _: walker.arrived)
    assert (track[..., 1] == 5).all() and other.position.tolist() == [5, 5]


def test_an_agent_goes_on_when_it_is_enabled_again(room, send, walk):
    crowd, agent = send(room, (1, 5), (9, 5), enabled=False)
    assert (walk(crowd, 1) == (1, 5)).all() and "enabled" in agent.stop_reason
    agent.enabled = True
    walk(crowd)
    assert agent.arrived


@pytest.mark.parametrize("capacity", [1, 3])
def test_a_link_takes_no_more_than_its_capacity(capacity, tmp_path):
    built = nm.from_polygons([box(0, 0, 10, 10), box(14, 0, 24, 10)])
    built.add_link((9, 5), (15, 5), capacity=capacity)
    built.save(tmp_path / "ladder.navmesh")
    crowd, places = nm.Crowd(nm.load(tmp_path / "ladder.navmesh")), np.mgrid[2:7:2, 2:9:3].reshape(2, -1).T
    crowd.add_agents(np.vstack([places, places[:3] + (18, 0)]), link_speed=2)
    crowd.set_destinations(np.vstack([places + (16, 0), places[:3]]))
    loads = []
    while not crowd.arrived.all() and crowd.time < 90:
        crowd.step(0.05)
        on_link = np.array([agent.is_on_off_mesh_link for agent in crowd.agents])
        loads.append(on_link.sum())
    assert crowd.arrived.all() and max(loads) == capacity
    assert sum(loads) * 0.05 == pytest.approx(12 * 6 / 2, rel=0.1)


def test_agents_follow_a_field_to_its_nearest_goal_that_they_fit_to(gates, walk):
    field, crowd = gates.distance_field([(13, 5), (1, 19)]), nm.Crowd(gates)
    crowd.add_agents([(7, 5), (7, 7), (5, 15)], clearance=[None, 0.8, None], radius=0.3)
    assert crowd.set_destinations(field).all()
    assert crowd.remaining_distances[::2] == pytest.approx(field.distances(crowd.positions[::2]))
    np.testing.assert_allclose([agent.destination for agent in crowd.agents], [(13, 5), (1, 19), (1, 19)])
    gates.add_obstacle(box(9, 4, 11, 6))
    walk(crowd)
    assert crowd.arrived.all() and np.linalg.norm(crowd.positions - (1, 19), axis=1).max() < 2


def busy_crowd(count=300, **options):
    mesh = nm.from_polygons(levels.rooms(2), agent_radius=0.2)
    mesh.add_link((3, 3), (28, 28), cost_modifier=0.2, capacity=2)
    ship = mesh.add_surface(nm.from_polygons(box(0, 0, 6, 6), agent_radius=0.2), (60, 0))
    crowd = nm.Crowd(mesh, **options)
    crowd.add_agents(mesh.random_points(count, seed=1), time_gap=[None, 1] * (count // 2))
    crowd.add_agent((5, 5), nm.from_polygons(levels.rooms(2), agent_radius=0.5), "large")
    crowd.set_destinations(mesh.random_points(count + 1, seed=2))
    crowd.agents[0].set_destination(mesh.distance_field([(3, 28), ship.to_world((1, 1))]))
    crowd.add_obstacle(box(0, 0, 2, 1), carving=True, carve_only_stationary=False, name="cart")
    crowd.add_obstacle(box(7, 7, 9, 12))
    return crowd


def run(crowd, first, stop):
    for step in range(first, stop):
        crowd.obstacles[0].move_to((3 + step / 5, 8))
        crowd.mesh.surfaces[-1].move_to((60, step), yaw=step)
        crowd.step(0.05)
    return crowd.positions.tobytes()


def test_workers_give_the_same_positions():
    assert len({run(busy_crowd(600, workers=workers), 0, 60) for workers in (1, 2, 5)}) == 1


@pytest.mark.parametrize("options", [{}, {"path_budget": 5}, {"congestion_routing": True}])
def test_a_saved_crowd_goes_on_bit_for_bit(options, tmp_path):
    crowd = busy_crowd(**options)
    run(crowd, 0, 60)
    crowd.remove_agents([7])
    crowd.save(tmp_path / "run.crowd")
    copies = nm.load_crowd(tmp_path / "run.crowd"), pickle.loads(pickle.dumps(crowd))
    assert {run(copy, 60, 130) for copy in copies} == {run(crowd, 60, 130)}
    for copy in copies:
        assert copy.ids.tolist() == crowd.ids.tolist() and copy.add_agent((5, 5)).id == 301
        assert (copy.agents[-2].name, copy.obstacles[0].name, copy.time) == ("large", "cart", crowd.time)


def test_a_damaged_or_foreign_file_is_refused(five, tmp_path):
    path = tmp_path / "run.crowd"
    five.set_destinations((1, 1))
    five.save(path)
    whole, (content, arrays) = path.read_bytes(), read_container(path)
    for damaged in (b"", whole[:-9], whole[:900] + b"?" + whole[901:]):
        path.write_bytes(damaged)
        with pytest.raises(nm.FileFormatError):
            nm.load_crowd(path)
    for name in (
        "agents/triangle",
        "agents/filter",
        "agents/type",
        "agents/corridor_size",
        "entries/waypoint",
    ):
        write_container(path, content, {**arrays, name: arrays[name] + np.int32(50)})
        with pytest.raises(nm.FileFormatError):
            nm.load_crowd(path)
    write_container(path, {**content, "crowd": 99}, arrays)
    with pytest.raises(nm.FileFormatError, match="newer"):
        nm.load_crowd(path)
    five.mesh.save(tmp_path / "mesh.navmesh")
    five.save(tmp_path / "crowd.navmesh")
    with pytest.raises(nm.FileFormatError, match="not a crowd"):
        nm.load_crowd(tmp_path / "mesh.navmesh")
    with pytest.raises(nm.FileFormatError, match="load_crowd"):
        nm.load(tmp_path / "crowd.navmesh")


def test_a_recording_holds_every_frame_and_writes_them(five, tmp_path):
    five.set_destinations((5, 9))
    recording, seen = five.record(every=2), [five.positions]
    for step in range(1, 9):
        five.step(0.1)
        seen += [five.positions] * (step % 2 == 0)
        five.remove_agents([0] if step == 4 else [])
    recording.stop()
    five.step(1)
    five.step(1)
    recording.save(tmp_path / "run.csv")
    with (tmp_path / "run.csv").open() as file:
        header, *rows = csv.reader(file)
    table = np.array(rows, float)
    assert header == ["id", "frame", "time", "x", "y"] and np.array_equal(table[:, 3:], np.vstack(seen))
    assert table[-4:, :3].tolist() == [[key, 4, 0.8] for key in range(1, 5)]
    assert recording.frame_rate == pytest.approx(5) and len(recording) == 23
    recording.animate(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as film:
        assert film.n_frames == 5


def test_packing_the_corridors_changes_no_walk():
    mesh = nm.from_grid(np.kron(np.random.default_rng(0).random((12, 12)) > 0.15, np.ones((3, 3), bool)))
    mesh.add_area(box(8, 8, 26, 20), 3)
    mesh.set_area_cost(3, 1.5)
    points, crowds = mesh.random_points(240, seed=0).reshape(4, 60, 2), [nm.Crowd(mesh), nm.Crowd(mesh)]
    for crowd in crowds:
        crowd.add_agents(points[0], radius=0.3)
        for step in range(120):
            if step % 40 == 0:
                crowd.set_destinations(points[1 + step // 40])
            crowd.step(0.1)
            if crowd is crowds[1]:
                crowd._simulation.pack(0)
    assert (crowds[0].positions == crowds[1].positions).all()
    assert np.linalg.norm(crowds[0].positions - points[0], axis=1).mean() > 5


def test_an_agent_searches_by_its_method(tmp_path):
    mesh = nm.from_polygons(nm.levels.clutter(32, seed=2))
    starts, goals = mesh.random_points(30, seed=1), mesh.random_points(30, seed=2)
    crowd, methods = nm.Crowd(mesh), ["unity", "shortest", "astar"] * 10
    agents = crowd.add_agents(starts, method=methods)
    crowd.set_destinations(goals)
    for agent, method, start, goal in zip(agents, methods, starts, goals, strict=True):
        assert agent.path.length == pytest.approx(mesh.calculate_path(start, goal, method=method).length)
    crowd.save(tmp_path / "crowd")
    assert [agent.method for agent in nm.load_crowd(tmp_path / "crowd").agents] == methods
    with pytest.raises(nm.InvalidInputError, match="method"):
        agents[0].method = "dijkstra"

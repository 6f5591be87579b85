import pickle

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from navmesh import levels


def test_a_walking_agent_replans_when_its_way_is_cut_and_when_it_opens(room, send, walk):
    crowd, agent = send(room, (1, 5), (9, 5))
    door = room.add_obstacle(box(4, 2, 6, 7))
    assert agent.remaining_distance == pytest.approx(9.211, abs=1e-3)
    door.remove()
    assert agent.remaining_distance == pytest.approx(8)
    walk(crowd, 0.3)
    room.add_obstacle(box(4, 2, 6, 7))
    assert walk(crowd)[:, 0, 1].max() >= 7 and agent.arrived


def test_a_waiting_agent_goes_on_when_the_door_opens(room, send, walk):
    door = room.add_obstacle(box(4, -1, 6, 11))
    crowd, agent = send(room, (1, 5), (9, 5))
    walk(crowd, 3)
    assert agent.position == pytest.approx((4, 5)) and not agent.arrived
    door.remove()
    walk(crowd)
    assert agent.arrived


def test_a_far_edit_costs_no_search():
    mesh = nm.from_polygons(levels.rooms(4))
    crowd = nm.Crowd(mesh, path_budget=5)
    agent = crowd.add_agent((2, 2))
    agent.set_destination((12, 12))
    crowd.step(0.1)
    mesh.add_obstacle(box(55, 55, 57, 57))
    assert agent.has_path and not (agent.path_pending or agent.is_path_stale)


def test_without_auto_repath_it_stops_only_if_the_way_is_cut(room, send, walk):
    crowd, agent = send(room, (1, 5), (9, 5), auto_repath=False)
    room.add_obstacle(box(4, 7, 6, 9))
    walk(crowd, 0.3)
    assert agent.has_path
    room.add_obstacle(box(4, 2, 6, 6))
    assert agent.is_path_stale and not agent.has_path


def test_a_buried_agent_is_put_out_at_the_nearest_point_of_its_floor(room, storeys):
    agent = nm.Crowd(room).add_agent((4.5, 5))
    room.add_obstacle(box(4, 2, 6, 7))
    assert agent.position == pytest.approx((4, 5))
    agent = nm.Crowd(storeys).add_agent((2, 3, 2))
    storeys.add_obstacle(nm.Box((4, 4, 1), (11, 1.5, 8)))
    assert agent.position == pytest.approx((2, 3, -3))


def test_an_agent_with_no_ground_waits_for_some(room, send, walk):
    crowd, agent = send(room, (1, 5), (9, 5))
    flood = room.add_obstacle(box(-1, -1, 11, 11))
    crowd.step(0.1)
    assert not (agent.is_on_nav_mesh or agent.set_destination((2, 2))) and agent.remaining_distance == 0
    flood.remove()
    walk(crowd)
    assert agent.position == pytest.approx((9, 5))


def test_agents_survive_a_rebake(send, walk):
    floor, wall = ((0, -1, 0), (12, 0, 8)), ((5, 0, 0), (6, 3, 6))
    mesh = nm.bake(levels.boxes([floor]))
    crowd, agent = send(mesh, (1, 0, 2), (11, 0, 2))
    walk(crowd, 0.3)
    mesh.rebake(levels.boxes([floor, wall]))
    assert walk(crowd)[:, 0, 2].max() > 6 and agent.arrived


def test_carving_only_when_stationary(room):
    crowd = nm.Crowd(room)
    crate = crowd.add_obstacle(box(4, 4, 6, 6), carving=True)
    version = room.version
    crate.move_to((5.05, 5))
    crowd.step(0.1)
    assert crate.is_carved and room.version == version
    crate.move_to((5.2, 5))
    carved = []
    for _ in range(6):
        crowd.step(0.1)
        carved.append(crate.is_carved)
    assert carved == [False] * 5 + [True] and room.obstacles[0].position == pytest.approx((5.2, 5))
    crate.remove()
    assert room.obstacles == crowd.obstacles == ()
    with pytest.raises(nm.RemovedError):
        crate.move_to((1, 1))


def test_carving_on_the_move(room):
    crowd = nm.Crowd(room)
    crate = crowd.add_obstacle(
        box(4, 4, 6, 6), carving=True, carve_only_stationary=False, carving_move_threshold=1
    )
    for x, hole in [(5.6, 5), (6.2, 6.2), (6.8, 6.2)]:
        crate.move_to((x, 5))
        crowd.step(0.1)
        assert room.obstacles[0].position == pytest.approx((hole, 5))
    crate.carving = False
    crowd.step(0.1)
    assert room.obstacles == ()


def test_a_budget_serves_the_oldest_requests_first(pillar):
    crowd = nm.Crowd(pillar, path_budget=2)
    agents = crowd.add_agents([(1, y) for y in (1, 3, 5, 7, 9)])
    for agent in reversed(agents):
        agent.set_destination((9, 5))
    assert agents[2].path_pending and agents[2].remaining_distance == pytest.approx(9.211, abs=1e-3)
    for waiting in (3, 1, 0):
        crowd.step(0.1)
        assert [agent.path_pending for agent in agents] == [row < waiting for row in range(5)]


def busy_steps(crowd, first, stop):
    """Steps with every kind of change among them."""
    mesh = crowd.mesh
    for step in range(first, stop):
        random = np.random.default_rng(step)
        crowd.obstacles[0].move_to((16 + 10 * np.sin(step / 20), 8), yaw=step)
        crowd.obstacles[1].move_to((8, 16 + 10 * np.sin(step / 30)))
        if step % 7 == 0:
            crowd.agents[random.integers(len(crowd))].remove()
            crowd.add_agent(mesh.random_points(1, seed=step)[0], speed=5).set_area_cost(3, 1 + step)
        crowd.agents[random.integers(len(crowd))].set_destination(mesh.random_points(1, seed=random)[0])
        crowd.step(0.05)
        assert all(
            mesh.sample_position(agent.position, 1e-6)
            for agent in crowd.agents[::9]
            if not agent.is_on_off_mesh_link
        )


@pytest.mark.parametrize("budget", [None, 10])
def test_a_pickled_crowd_goes_on_bit_for_bit(budget):
    mesh = nm.from_polygons(levels.rooms(2), agent_radius=0.4)
    mesh.add_link((3, 3), (28, 28), cost_modifier=0.2)
    crowd = nm.Crowd(mesh, path_budget=budget)
    crowd.add_agents(mesh.random_points(60, seed=1))
    crowd.set_destinations(mesh.random_points(60, seed=2))
    crowd.add_obstacle(box(0, 0, 2, 1), carving=True, carve_only_stationary=False, carving_move_threshold=1)
    crowd.add_obstacle(box(0, 0, 1, 1))
    busy_steps(crowd, 0, 60)
    copy = pickle.loads(pickle.dumps(crowd))
    busy_steps(crowd, 60, 120)
    busy_steps(copy, 60, 120)
    assert copy.positions.tobytes() == crowd.positions.tobytes()


def test_one_who_waits_for_a_way_searches_before_those_who_walk():
    mesh = nm.from_polygons([box(0, 0, 200, 10), box(0, 12, 200, 20)])
    crowd = nm.Crowd(mesh)
    waiter, *walkers = crowd.add_agents([(199, 10), *((20 + row, 5) for row in range(60))])
    crowd.set_destinations((199, 15))
    crowd.step(0.1)
    mesh.add_link((1, 9), (1, 13))  # every walker is nearer to it than the waiter is
    crowd.step(0.1)
    assert waiter.path_status == nm.PathStatus.COMPLETE and walkers[-1].is_path_stale

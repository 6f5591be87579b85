import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm
from navmesh import levels


def distances_to_walls(ground, track):
    return shapely.distance(ground.boundary, shapely.points(track)).min(axis=0)


@pytest.mark.parametrize("dt", [1 / 30, 1])
def test_one_crowd_mixes_sizes(gates, walk, dt):
    crowd = nm.Crowd(gates)
    small, large = crowd.add_agents([(2, 3), (2, 5)], clearance=[0.25, 1], radius=[0.25, 1])
    crowd.set_destinations([(18, 2), (18, 5)])
    assert large.remaining_distance == pytest.approx(26.711, rel=0.005) and small.remaining_distance < 18
    track = walk(crowd, 15, dt)
    assert crowd.arrived.all() and track[:, 1, 1].max() >= 15
    assert (distances_to_walls(gates.to_shapely(), track) >= [0.2475, 0.99]).all()


def test_too_wide_for_any_gap(gates, send, walk):
    crowd, agent = send(gates, (3, 5), (17, 5), clearance=2.1)
    track = walk(crowd, 10)
    assert agent.path_status == nm.PathStatus.PARTIAL and not agent.arrived
    assert distances_to_walls(gates.to_shapely(), track) >= 2.08


def test_it_is_placed_where_there_is_room_and_can_change_size(gates, send, walk):
    crowd, agent = send(gates, (0.5, 5), (18, 5), clearance=1)
    assert agent.position == pytest.approx((1, 5), abs=0.02)
    agent.clearance = None
    assert agent.remaining_distance == pytest.approx(17, abs=0.02)
    agent.clearance = 1.5
    assert walk(crowd)[:, 0, 1].max() >= 15 and agent.arrived


@pytest.mark.parametrize("seed", range(4))
def test_a_jostled_crowd_keeps_its_clearance(seed, walk):
    ground = levels.rooms(2, seed=seed) if seed % 2 else levels.open_field(40, seed=seed)
    roomy, crowd = (
        nm.from_polygons(ground, agent_radius=0.85),
        nm.Crowd(nm.from_polygons(ground, agent_radius=0.2)),
    )
    island = roomy.island_at(roomy.random_points(1, seed=0)[0])
    starts, goals = roomy.random_points(60, seed=seed, island=island).reshape(2, 30, 2)
    clearance = np.resize([0.4, 0.8], 30)
    crowd.add_agents(starts, clearance=clearance, radius=0.4)
    crowd.set_destinations(goals)
    assert (distances_to_walls(ground, walk(crowd)) >= 0.99 * clearance).all() and crowd.arrived.all()


@pytest.mark.parametrize("gap", [1.0, 1.5, 3.0])
def test_wide_agents_who_wait_for_a_search_bridge_only_gaps_that_they_fit(gap, walk):
    walls = [box(20, 0, 22, 8), box(20, 12, 22, 30)]
    mesh = nm.from_polygons(box(0, 0, 42, 36), walls)
    crowd = nm.Crowd(mesh)
    crowd.add_agents([(2 + row / 20, 10) for row in range(200)], clearance=0.8, avoidance_mask=0)
    crowd.set_destinations((40, 10))
    crowd.step(0.1)
    mesh.add_obstacle(box(20.5, 8 + gap, 21.5, 13))
    for _ in range(5):  # too few for all to take their turns
        crowd.step(0.1)
    lengths = crowd._simulation.agents["steering"]["remaining"]
    assert ((lengths > 45) == (gap < 1.6)).all()
    walk(crowd, 40, 0.1)
    assert crowd.arrived.all()

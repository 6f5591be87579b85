import numpy as np
import pytest
from shapely import box

import navmesh as nm


@pytest.fixture
def banks():
    mesh = nm.from_polygons([box(0, 0, 10, 10), box(14, 0, 24, 10)])
    mesh.add_link((9, 5), (15, 5))
    return mesh


def on_link(crowd):
    return crowd.agents[0].is_on_off_mesh_link


def test_a_link_is_crossed_at_twice_the_speed(banks, send, walk):
    crowd, agent = send(banks, (1, 5), (23, 5))
    assert agent.remaining_distance == agent.path.cost == 22 and not agent.current_off_mesh_link_data
    assert agent.next_off_mesh_link_data.owner is banks.links[0]
    walk(crowd, until=on_link)
    crowd.step(0.5)
    assert agent.position == pytest.approx((12.5, 5)) and agent.velocity == pytest.approx((7, 0))
    assert agent.steering_target.tolist() == [15, 5] and not agent.next_off_mesh_link_data
    assert agent.remaining_distance == pytest.approx(10.5) and agent.path.cost == pytest.approx(10.5)
    assert agent.sample_path_position(-1, 4).position == pytest.approx((16.5, 5))
    walk(crowd, on_foot=False)
    assert agent.arrived


def test_crossing_by_hand(banks, send, walk):
    crowd, agent = send(banks, (23, 2), (1, 5), auto_traverse_off_mesh_link=False)
    walk(crowd, 6)
    data = agent.current_off_mesh_link_data
    assert (
        agent.position == pytest.approx((15, 5), abs=0.01) and data.activated and data.link_type == "manual"
    )
    assert (data.start_pos.tolist(), data.end_pos.tolist()) == ([15, 5], [9, 5])
    agent.next_position = (12, 6)
    agent.activate_current_off_mesh_link(False)
    crowd.step(0.1)
    assert agent.position.tolist() == [12, 6] and not banks.links[0].active
    agent.complete_off_mesh_link()
    assert agent.position.tolist() == [9, 5] and not agent.is_on_off_mesh_link
    walk(crowd)
    assert agent.arrived


def test_switching_a_link_changes_the_way(banks, send):
    _, agent = send(banks, (1, 5), (23, 5))
    banks.links[0].active = False
    assert agent.path_status == nm.PathStatus.PARTIAL
    banks.links[0].active = True
    assert agent.path_status == nm.PathStatus.COMPLETE


def test_a_new_goal_waits_for_the_far_end_and_a_reset_jumps_there(banks, send, walk):
    crowd, agent = send(banks, (1, 5), (23, 5))
    walk(crowd, until=on_link)
    agent.set_destination((1, 5))
    assert agent.remaining_distance == pytest.approx(20)
    agent.reset_path()
    assert agent.position.tolist() == [15, 5]


@pytest.mark.parametrize("dt", [1 / 30, 10])
def test_links_end_to_end_and_a_path_given_over_them(dt, walk):
    mesh = nm.from_polygons([box(4 * i, 0, 4 * i + 2, 2) for i in range(4)])
    for i in range(3):
        mesh.add_link((4 * i + 1, 1), (4 * i + 5, 1), bidirectional=False)
    crowd = nm.Crowd(mesh)
    agent = crowd.add_agent((1, 1))
    assert agent.set_path(mesh.calculate_path((1, 1), (13, 1))) and agent.remaining_distance == 12
    walk(crowd, 100, dt, on_foot=False)
    assert agent.arrived and agent.position == pytest.approx((13, 1))


def test_a_group_gets_over_one_link(banks, walk):
    crowd = nm.Crowd(banks)
    starts = np.array([(1 + 1.5 * i, 1 + 2 * j) for i in range(4) for j in range(5)])
    crowd.add_agents(starts)
    crowd.set_destinations(starts + (17, 0))
    walk(crowd, on_foot=False)
    assert crowd.arrived.all()

"""Dense crowds of people: discs of radius 0.2 m at about 1.34 m/s. benchmarks/pedestrians.py has the full cases."""

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from benchmarks import pedestrians


def test_a_crowd_at_a_narrow_door_is_not_crushed():
    run = pedestrians.one_door(walkers(), 0.9, 150)
    assert run.left == 0 and run.overlaps.max() <= 0.15


@pytest.mark.parametrize("time_gap", [None, 1])
@pytest.mark.parametrize("width", [0.7, 1.5])
def test_opposing_streams_get_through_a_door(width, time_gap):
    run = pedestrians.two_way_door(walkers(time_gap=time_gap), width, 30)
    assert run.left == 0 and np.median(run.overlaps) <= 0.1


@pytest.mark.parametrize("time_gap", [None, 1])
def test_two_blocks_pass_in_a_corridor(time_gap):
    assert pedestrians.two_way_corridor(walkers(time_gap=time_gap), 2, 60).left == 0


@pytest.mark.parametrize("width", [0.8, 2.4])
def test_a_time_gap_gives_the_door_flow_of_experiments(width):
    assert 1 <= pedestrians.one_door(walkers(time_gap=1), width, 100).flow / width <= 2


@pytest.mark.parametrize("density", [1, 3])
def test_speed_falls_with_density_as_weidmann_found(density):
    found = pedestrians.speed_at(walkers(time_gap=1), density)
    assert found == pytest.approx(pedestrians.weidmann(density), abs=0.12)


@pytest.mark.parametrize("time_gap", [None, 1])
def test_congestion_routing_uses_the_far_door(time_gap):
    queue, shared = (pedestrians.two_doors(walkers(option, time_gap=time_gap)) for option in (False, True))
    assert queue.left == shared.left == 0 and shared.seconds < 0.85 * queue.seconds


def test_congestion_routing_leads_to_another_goal_of_a_field():
    mesh = nm.from_polygons(box(0, 0, 20, 10) | box(-4, 4.6, 24, 5.4), agent_radius=0.2)
    crowd = nm.Crowd(mesh, congestion_routing=True)
    crowd.add_agents(pedestrians.lattice(0, 0, 6, 10, 100), speed=1.34, time_gap=1)
    crowd.set_destinations(mesh.distance_field([(-3.5, 5), (23.5, 5)]))
    for _ in range(200):
        crowd.step(0.05)
    assert 15 < sum(agent.destination[0] > 0 for agent in crowd.agents) < 50


def walkers(congestion_routing=False, **settings):
    return pedestrians.Ours(congestion_routing, settings)


@pytest.mark.parametrize("count", [2, 3])
def test_congestion_routing_shares_a_queue_among_links(count):
    seconds = []
    for routing in (False, True):
        mesh = nm.from_polygons([box(0, 0, 12, 14), box(20, 0, 32, 14)])
        links = [mesh.add_link((11, y), (21, y), capacity=1) for y in (4, 7, 10)[:count]]
        crowd, taken = nm.Crowd(mesh, congestion_routing=routing), []
        starts = 1 + 0.7 * np.argwhere(np.ones((6, 4)))
        crowd.add_agents(starts, radius=0.25)
        crowd.set_destinations(starts + (25, 0))
        while not crowd.arrived.all() and crowd.time < 90:
            crowd.step(0.1)
            taken += [event.link for event in crowd.events if event.kind == "link_entered"]
        seconds.append(crowd.time)
    assert min(taken.count(link) for link in links) >= 24 / count - 3 and seconds[1] < 0.7 * seconds[0]

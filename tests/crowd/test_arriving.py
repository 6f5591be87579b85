"""Every agent arrives, or says why not."""

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from navmesh.levels import boxes
from tests.crowd import trips


@pytest.mark.parametrize("seed", range(4))
def test_trips_through_random_worlds_keep_the_promise(seed):
    endings = [ending for ending, *_ in trips.run_world(seed, busy_seconds=12)]
    assert set(endings) <= {"arrived", "no way", "blocked"} and endings.count("arrived") > 15


@pytest.mark.parametrize("seed", [1433, 1494, 2216, 2226, 3078, 3479])
def test_worlds_with_hard_jams_keep_the_promise(seed):
    assert {ending for ending, *_ in trips.run_world(seed)} <= {"arrived", "no way", "blocked"}


@pytest.mark.parametrize("dt", [1 / 60, 1 / 30, 0.1])
def test_it_does_not_circle_the_corners_of_dear_ground(dt, walk):
    """Without `auto_repath`, no fresh search can hide the fault."""
    random, mesh = np.random.default_rng(5), nm.from_polygons(box(0, 0, 16, 16))
    for corner in random.uniform(1, 12, (8, 2)):
        mesh.add_area(box(*corner, *corner + random.uniform(1, 4, 2)), 3)
    mesh.set_area_cost(3, 3)
    crowd = nm.Crowd(mesh)
    crowd.add_agents(mesh.random_points(300, seed=1), avoidance_mask=0, auto_repath=False)
    crowd.set_destinations(mesh.random_points(300, seed=2))
    walk(crowd, 12, dt, on_foot=False)
    assert crowd.arrived.all()


@pytest.mark.parametrize("settings", [{}, {"clearance": 0.6}])
@pytest.mark.parametrize("budget", [None, 1])
def test_a_crate_that_moves_behind_it_does_not_hold_it_up(settings, budget):
    mesh = nm.from_polygons(box(0, 0, 30, 10), agent_radius=0.4)
    crate, crowd = mesh.add_obstacle(box(9, 4, 11, 6)), nm.Crowd(mesh, path_budget=budget)
    agent = crowd.add_agent((15, 6), **settings)
    agent.set_destination((22, 6))
    while not agent.arrived and crowd.time < 9:
        crate.move_to((10, 5 + crowd.time / 4))
        crowd.step(0.05)
    assert crowd.time == pytest.approx(7 / 3.5 + 3.5 / 8, abs=0.15)


def test_a_wide_agent_walks_out_from_between_crates(send, walk):
    random = np.random.default_rng(0)
    for _ in range(25):
        mesh = nm.from_polygons(box(0, 0, 20, 10))
        crowd, agent = send(mesh, (5, 5), (18, 5), clearance=0.6, radius=0.6)
        for side in (-1, 1):
            near, low = 5 + side * random.uniform(0.1, 0.7), random.uniform(3, 4.8)
            mesh.add_obstacle(box(near, low, near + 2 * side, low + random.uniform(0.8, 2.5)))
        walk(crowd, 10, 0.1, on_foot=False)
        assert agent.arrived or (agent.stop_reason and not agent.calculate_path((18, 5)))


def test_a_goal_rides_the_surface_that_replaces_its_own(room, send, walk):
    piece = nm.from_polygons(box(0, 0, 20, 4))
    old = room.add_surface(piece, (0, 12))
    crowd, agent = send(room, (1, 14), (19, 14))
    with room.editing():
        old.remove()
        new = room.add_surface(piece, (0, 12))
    crowd.step(0.1)
    new.move_to((0, 30))
    walk(crowd, on_foot=False)
    assert agent.arrived and agent.position == pytest.approx((19, 32))


def test_a_goal_takes_the_floor_that_is_built_over_it(send, walk):
    ground = boxes([((0, -1, 0), (16, 0, 6))])
    crowd, agent = send(mesh := nm.bake(ground), (2, 0, 3), (14, 0, 3))
    mesh.rebake([ground, boxes([((6 + 2 * step, 0, 0), (16, 0.4 * step + 0.4, 6)) for step in range(3)])])
    walk(crowd, on_foot=False)
    assert agent.arrived and agent.position == pytest.approx((14, 1.2, 3), abs=0.1)


def test_a_covered_goal_is_reached_beside_the_cover_and_not_on_the_floor_below(storeys, send, walk):
    crowd, agent = send(storeys, (8, 3, 2), (3, 3, 2))
    storeys.add_obstacle(nm.Box((3, 3.5, 2), (1, 1, 1)))
    walk(crowd)
    assert agent.arrived and agent.position[1] == pytest.approx(3)


def test_writing_the_desired_velocity_leads_over_a_link_to_the_goal():
    mesh = nm.from_polygons([box(0, 0, 12, 10) - box(5, 0, 6, 7), box(15, 0, 20, 10)])
    mesh.add_link((11, 2), (16, 2))
    crowd = nm.Crowd(mesh)
    agent = crowd.add_agent((2, 2))
    agent.set_destination((19, 8))
    while not agent.arrived and crowd.time < 8:
        agent.velocity = agent.desired_velocity
        crowd.step(1 / 30)
    assert agent.arrived and agent.position == pytest.approx((19, 8))


@pytest.mark.parametrize(
    ("target", "lift"), [((20, 0.1, 5), 0), ((20, 1.2, 5), 0), ((20, 0, 5), 1), ((20, 0, 10.3), 0)]
)
def test_chasers_stop_within_reach_of_the_goal_as_given(target, lift, walk):
    crowd = nm.Crowd(
        nm.from_triangles([(0, 0, 0), (30, 0, 0), (30, 0, 10), (0, 0, 10)], [(0, 2, 1), (0, 3, 2)])
    )
    crowd.add_agents([(2, 0, 5), (4, 0, 5)], stopping_distance=1.5, base_offset=lift, radius=0.3)
    crowd.set_destinations(target)
    walk(crowd, 15, until=lambda _: False)
    gaps = np.linalg.norm(crowd.positions - target, axis=1)
    assert crowd.arrived.all() and 1.2 < gaps.min() <= gaps.max() <= 1.5


def test_a_goal_that_circles_a_block_is_chased_by_nearly_the_best_way():
    mesh = nm.from_polygons(box(0, 0, 30, 30) - box(5, 5, 25, 25))
    crowd = nm.Crowd(mesh)
    chaser = crowd.add_agent((8, 3), speed=0.1)
    for angle in np.linspace(-1.5, 4, 400):
        prey = 15 + np.clip(18 * np.array([np.cos(angle), np.sin(angle)]), -12, 12)
        chaser.set_destination(prey)
        crowd.step(1 / 60)
        assert chaser.remaining_distance <= 1.1 * mesh.distance(chaser.position, prey)


def test_acceleration_follows_the_speed_until_it_is_set(room):
    crowd = nm.Crowd(room)
    slow, fast, own = (
        crowd.add_agent((1, 1)),
        *crowd.add_agents([(3, 3), (5, 5)], speed=150, acceleration=[None, 8]),
    )
    assert [slow.acceleration, fast.acceleration, own.acceleration] == [8, 100, 8]
    crowd.set(speed=300)
    fast.speed = 3
    assert [slow.acceleration, fast.acceleration, own.acceleration] == [200, 8, 8]
    own.acceleration = None
    assert own.acceleration == 200


@pytest.mark.parametrize(
    ("hinder", "words"),
    [
        (lambda agent: setattr(agent, "speed", 0), "speed is 0"),
        (lambda agent: setattr(agent, "velocity", (0, 0)), "velocity that is written"),
        (lambda agent: setattr(agent, "next_position", (1, 1)), "no farther"),
    ],
)
def test_whatever_holds_it_back_it_has_a_reason_within_seconds(hinder, words, room, send, walk):
    crowd, agent = send(room, (1, 1), (9, 9))
    for _ in range(35):
        hinder(agent)
        crowd.step(0.1)
    assert words in agent.stop_reason
    agent.speed = 3.5
    walk(crowd, 1)
    assert agent.stop_reason == ""


def test_doors_that_send_it_to_and_fro_are_a_reason(send):
    mesh = nm.from_polygons(box(0, 0, 20, 60) - box(9, 3, 11, 57))
    doors = [mesh.add_obstacle(box(9, low, 11, low + 3)) for low in (0, 57)]
    (crowd, agent), reasons = send(mesh, (5, 30), (15, 30)), set()
    for _ in range(300):
        if abs(agent.position[1] - 30) > 4 or crowd.time == 0:
            doors[0].active, doors[1].active = agent.position[1] < 30, agent.position[1] >= 30
        crowd.step(0.1)
        reasons.add(agent.stop_reason)
    assert any("its way changes" in reason for reason in reasons)

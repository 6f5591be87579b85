"""Agents measure and walk along the ground."""

import pickle

import numpy as np
import pytest

import navmesh as nm
from navmesh.levels import boxes


def ground(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=-1).sum(axis=0)


def ridges():
    """Four ridges of 40 degrees, with a level lane from y = 26 on."""
    y, x = np.mgrid[:41, :61]
    heights = 0.839 * np.minimum(np.abs((x - 5) % 10 - 5) * ((x >= 10) & (x <= 50)), np.clip(26 - y, 0, None))
    return nm.from_heightmap(heights, up="z")


def hills(seed, baked=False):
    random, (y, x) = np.random.default_rng(seed), np.mgrid[:33, :33]
    heights = sum(
        random.uniform(1, 3) * np.exp(-((x - at[0]) ** 2 + (y - at[1]) ** 2) / random.uniform(15, 30))
        for at in random.uniform(0, 32, (9, 2))
    )
    if not baked:
        return nm.from_heightmap(heights, up="z")
    cells = (y[:-1, :-1] * 33 + x[:-1, :-1]).ravel()
    faces = np.r_[np.c_[cells, cells + 1, cells + 34], np.c_[cells, cells + 34, cells + 33]]
    return nm.bake((np.c_[x.ravel(), y.ravel(), heights.ravel()], faces), up="z")


def track_of(crowd, dt=1 / 30, each_step=lambda: None):
    """Walk until all have stopped. None may be faster than its speed, by its velocity or by its places."""
    track, speeds = [crowd.positions], np.array([agent.speed for agent in crowd.agents]) * (1 + 1e-6)
    while any(agent.has_path for agent in crowd.agents) and crowd.time < 90:
        each_step()
        crowd.step(dt)
        track.append(crowd.positions)
        assert (np.linalg.norm(crowd.velocities, axis=1) <= speeds).all()
        assert (np.linalg.norm(track[-1] - track[-2], axis=1) <= speeds * dt + 1e-4).all()
    return np.array(track)


@pytest.mark.parametrize("baked", [False, True])
@pytest.mark.parametrize("settings", [{}, {"climb_cost": 8}, {"clearance": 0.8, "climb_cost": 2}])
def test_it_walks_the_length_of_its_path(baked, settings):
    mesh = hills(1, baked)
    mesh.add_obstacle(nm.Box((16, 16, 0), (3, 3, 20)))
    starts, goals = mesh.random_points(60, seed=1).reshape(2, -1, 3)
    crowd = nm.Crowd(mesh)
    agents = crowd.add_agents(starts, avoidance_mask=0, **settings)
    crowd.set_destinations(goals)
    paths = [agent.calculate_path(goal) for agent, goal in zip(agents, goals, strict=True)]
    lengths = [path.length for path in paths]
    assert crowd.remaining_distances == pytest.approx(lengths, rel=1e-3)
    assert [agent.path.length for agent in agents] == pytest.approx(lengths, rel=1e-3)
    assert [agent.path.cost for agent in agents] == pytest.approx([path.cost for path in paths], rel=1e-3)
    assert ground(track_of(crowd)) == pytest.approx(lengths, rel=0.01) and crowd.arrived.all()


def test_what_remains_falls_by_what_it_walks(send):
    crowd, agent = send(ridges(), (5, 3, 0), (55, 3, 0))
    remaining = []
    track = track_of(crowd, each_step=lambda: remaining.append(agent.remaining_distance))
    walked = np.linalg.norm(np.diff(track[:, 0], axis=0), axis=1)
    assert remaining == pytest.approx(np.cumsum(walked[::-1])[::-1], rel=0.01, abs=0.01)
    assert remaining[0] == pytest.approx(10 + 40 / np.cos(np.radians(40)), rel=0.04)
    assert crowd.time == pytest.approx(remaining[0] / 3.5 + 3.5 / 8, rel=0.01)


@pytest.mark.parametrize("dt", [0.01, 0.1, 1])
def test_it_stops_at_its_stopping_distance_along_the_ground(dt, send):
    """The goal lies beyond a crest, so the straight line is the shorter."""
    crowd, agent = send(ridges(), (6, 3, 0), (16, 3, 3.356), stopping_distance=4)
    track_of(crowd, dt)
    assert agent.position[0] == pytest.approx(16 - 4 * np.cos(np.radians(40)), abs=0.01)
    assert agent.remaining_distance == pytest.approx(4, abs=0.01)


def test_a_jostling_crowd_keeps_to_the_way_round_the_hills_while_a_crate_moves():
    mesh, random = ridges(), np.random.default_rng(0)
    crowd, crate = nm.Crowd(mesh), mesh.add_obstacle(nm.Box((30, 33, 0), (1, 1, 2)))
    places = np.c_[random.uniform(1, 8, 30), random.uniform(12, 24, 30), np.zeros(30)]
    crowd.add_agents(places, climb_cost=8)
    crowd.set_destinations(places + (51, 0, 0))
    track = track_of(crowd, 0.1, lambda: crate.move_to((30 + 9 * np.sin(crowd.time), 33, 0)))
    assert crowd.arrived.all() and track[..., 2].max() < 1.7  # the ridges are 4.2 high


@pytest.mark.parametrize("height_mesh", [False, True])
@pytest.mark.parametrize("dt", [1 / 120, 0.1])
def test_stairs_take_as_long_as_their_ramp(height_mesh, dt, send):
    steps = [((4 + 0.5 * step, 0, 0), (20, 0.3 * step + 0.3, 4)) for step in range(20)]
    mesh = nm.bake(boxes([((0, -1, 0), (20, 0, 4)), *steps]), height_mesh=height_mesh)
    crowd, agent = send(mesh, (1, 0, 2), (19, 6, 2), speed=1, acceleration=1000)
    length = agent.remaining_distance
    while not agent.arrived:
        crowd.step(dt)
        assert np.linalg.norm(agent.velocity) <= 1 + 1e-9
    assert length == pytest.approx(8 + np.hypot(10, 6), rel=0.02) and crowd.time == pytest.approx(
        length, rel=0.015
    )


def test_the_desired_velocity_follows_the_slope_and_can_be_written(send):
    crowd, agent = send(ridges(), (10.5, 3, 0.42), (14.5, 3, 3.78), acceleration=1000)
    crowd.step(0.05)
    uphill = 3.5 * np.array([np.cos(np.radians(40)), 0, np.sin(np.radians(40))])
    assert agent.desired_velocity == pytest.approx(uphill, abs=1e-3) == agent.velocity
    track_of(crowd, each_step=lambda: setattr(agent, "velocity", agent.desired_velocity))
    assert agent.arrived


def test_a_sample_of_the_path_lies_so_far_along_the_ground(send):
    _, agent = send(ridges(), (11, 3, 0.839), (19, 3, 0.839))
    hit = agent.sample_path_position(-1, 8)
    assert hit.distance == 8 and hit.position[0] == pytest.approx(11 + 8 * np.cos(np.radians(40)), abs=1e-3)


def test_climb_cost_is_a_setting_that_is_saved(send, tmp_path):
    crowd, agent = send(ridges(), (5, 5, 0), (55, 5, 0))
    assert agent.climb_cost == 0 and agent.path.corners[:, 1].max() < 20
    agent.climb_cost = 8
    assert agent.path.corners[:, 1].max() > 25
    crowd.step(1)
    crowd.save(tmp_path / "hike.crowd")
    copies = [nm.load_crowd(tmp_path / "hike.crowd"), pickle.loads(pickle.dumps(crowd))]
    track = track_of(crowd, 0.1)
    for copy in copies:
        assert copy.agents[0].climb_cost == 8 and np.array_equal(track_of(copy, 0.1), track)
    for bad in (-1, float("nan"), "steep"):
        with pytest.raises(nm.InvalidInputError, match="climb_cost"):
            crowd.set(climb_cost=bad)

"""Agents always arrive or come to rest. Each case is tried mirrored, turned and at another size."""

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm


class Stage:
    def __init__(self, matrix):
        self.matrix, self.scale = matrix, abs(np.linalg.det(matrix)) ** 0.5

    def __call__(self, points):
        return np.asarray(points, float) @ self.matrix

    def crowd(self, floor, crates=()):
        crowd = nm.Crowd(nm.from_polygons(shapely.transform(floor, self), agent_radius=0.5 * self.scale))
        for crate in crates:
            crowd.add_obstacle(shapely.transform(crate, self))
        return crowd

    def add(self, crowd, starts, goals=None, **settings):
        agents = crowd.add_agents(
            self(starts), speed=3.5 * self.scale, acceleration=8 * self.scale, **settings
        )
        for agent, goal in zip(agents, self(goals) if goals is not None else (), strict=False):
            assert agent.set_destination(goal)
        return agents


@pytest.fixture(
    params=[((1, 0), (0, 1)), ((1, 0), (0, -1)), ((0.06, 0.08), (-0.08, 0.06)), ((0, 30), (30, 0))]
)
def stage(request):
    return Stage(np.array(request.param, float))


TWO_DOORS = box(0, 0, 30, 20) - box(14, 0, 16, 3) - box(14, 5, 16, 15) - box(14, 17, 16, 20)
CUP = [box(18, 10, 19, 20), box(12, 9, 19, 10), box(12, 20, 19, 21)]


@pytest.mark.parametrize(
    ("floor", "crates", "standing", "y"),
    [
        (box(0, 0, 30, 15), [box(14, 0, 16, 2)], [], 0.9),
        (box(0, 0, 30, 30), [box(14, 13, 16, 15), box(14, 15, 16, 17)], [], 15.3),
        (box(0, 0, 30, 30), CUP, [], 15),
        (box(0, 0, 30, 10), [], [(15, 1.1)], 0.5),
        (box(0, 0, 30, 30), [], [(15, 14.475), (15, 15.525)], 15),
        (box(0, 0, 30, 30), [], [(15, 0.5 + 1.1 * row) for row in range(24)], 8),
        (TWO_DOORS, [box(14, 3, 16, 5)], [], 4),
        (TWO_DOORS, [], [(15, 4)], 4),
    ],
)
def test_it_walks_round_what_the_mesh_does_not_know(stage, floor, crates, standing, y, walk):
    crowd = stage.crowd(floor, crates)
    others = stage.add(crowd, standing, avoidance_priority=10) if standing else []
    (walker,) = stage.add(crowd, [(3, y)], [(27, y)])
    track = walk(crowd, 45, until=lambda _: walker.arrived)
    assert walker.arrived and walker.stop_reason == ""
    assert np.array_equal(track[0, : len(others)], track[-1, : len(others)])
    for crate in crates:
        assert shapely.transform(crate, stage).distance(shapely.LineString(track[:, -1])) > 0.45 * stage.scale


@pytest.mark.parametrize("words", ["obstacles", "standing agents"])
def test_with_no_way_it_stops_says_why_and_goes_on_when_there_is_one(stage, words, walk):
    crowd = stage.crowd(box(0, 0, 30, 2), [box(14, 0, 16, 2)] if words == "obstacles" else [])
    blocker = crowd.obstacles[0] if crowd.obstacles else stage.add(crowd, [(15, 1)], avoidance_priority=0)[0]
    walkers = stage.add(crowd, [(3, 1), (5, 1), (7, 1)], [(25, 1), (27, 1), (29, 1)])
    walk(crowd, 20)
    assert all(words in walker.stop_reason for walker in walkers)
    assert np.ptp(walk(crowd, 3), axis=0).max() < 1e-3 * stage.scale
    blocker.remove()
    walk(crowd, 20)
    assert crowd.arrived.all()


def test_an_idle_agent_steps_aside_from_a_wall(stage, walk):
    crowd = stage.crowd(box(0, 0, 30, 20))
    (idle,), (walker,) = stage.add(crowd, [(8, 0.5)]), stage.add(crowd, [(3, 0.5)], [(27, 0.5)])
    walk(crowd, 20, until=lambda _: walker.arrived)
    assert walker.arrived and np.linalg.norm(idle.position - stage((8, 0.5))) < 3 * stage.scale


@pytest.mark.parametrize("tremble", [0, 1e-4, 0.02])
def test_a_group_of_mixed_priorities_settles_at_a_goal_that_is_set_every_frame(stage, tremble):
    crowd, random = stage.crowd(box(0, 0, 50, 50)), np.random.default_rng(3)
    stage.add(crowd, random.uniform(1, 49, (30, 2)), avoidance_priority=random.integers(0, 100, 30))
    track = []
    for step in range(900):
        crowd.set_destinations(stage((25 + tremble * np.sin(step / 7), 25)))
        crowd.step(1 / 20)
        track.append(crowd.positions)
    walked = np.linalg.norm(np.diff(track[-100:], axis=0), axis=2).sum(axis=0)
    assert crowd.arrived.all() and walked.max() < 0.5 * stage.scale


@pytest.mark.parametrize("spacing", [1.1, 1.5])
def test_a_formation_of_random_priorities_fills_all_its_places(stage, spacing, walk):
    crowd, random = stage.crowd(box(0, 0, 50, 50)), np.random.default_rng(1)
    places = 22 + spacing * np.mgrid[:6, :6].reshape(2, -1).T
    stage.add(crowd, random.uniform(1, 49, (36, 2)), places, avoidance_priority=random.integers(0, 100, 36))
    walk(crowd, 90, until=lambda _: False)
    assert crowd.arrived.all()
    assert np.linalg.norm(crowd.positions - stage(places), axis=1).max() < 0.5 * stage.scale


def test_unitys_ordinary_values_are_accepted(storeys, send, walk):
    for angular_speed in (3.4e38, np.inf):
        crowd, agent = send(storeys, (1, 3, 0), (8, 3, 2), angular_speed=angular_speed)
        crowd.step(0.1)
        assert agent.heading == pytest.approx(np.degrees(np.arctan2(7, 2)))
    floor = nm.from_triangles([(0, 0, 0), (20, 0, 0), (0, 0, 20)], [(0, 2, 1)])
    crowd, agent = send(floor, (1, 0, 1), (8, 0, 2), base_offset=50)
    walk(crowd)
    assert (
        agent.position == pytest.approx((8, 50, 2)) and agent.warp(agent.position) and agent.warp((2, 0, 2))
    )


def test_the_stopping_distance_holds_on_a_slope(send, walk):
    slope = nm.from_triangles([(0, 0, 0), (30, 21, 0), (30, 21, 6), (0, 0, 6)], [(0, 2, 1), (0, 3, 2)])
    crowd, agent = send(slope, (2, 1.4, 3), (25, 17.5, 3), stopping_distance=2)
    walk(crowd)
    assert agent.remaining_distance == pytest.approx(np.linalg.norm(agent.position - (25, 17.5, 3)))
    assert 1.9 < agent.remaining_distance <= 2

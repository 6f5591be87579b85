"""Where only one fits, some back all the way out, and all arrive."""

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm
from tests.crowd import jams

LINES = {
    "straight": [(7, 0), (19, 0)],
    "long": [(7, 0), (49, 0)],
    "zigzag": [(7, 0), (12, 0), (12, 5), (16, 5), (16, -3), (21, -3)],
    "hairpin": [(7, 0), (15, 0), (10, 4), (19, 5)],
}


def two_rooms(line, width, radius=0.5):
    far = line[-1][0] - 1
    passage = shapely.LineString(line).buffer(width / 2, join_style="mitre", cap_style="flat")
    return nm.from_polygons([box(0, -8, 8, 8), passage, box(far, -8, far + 8, 8)], agent_radius=radius), far


def all_arrive(crowd, seconds, dt=0.05):
    """None may be pushed into another on the way."""
    while not crowd.arrived.all() and crowd.time < seconds:
        crowd.step(dt)
        apart = np.linalg.norm(crowd.positions[:, None] - crowd.positions, axis=2) + np.eye(len(crowd))
        assert apart.min() > 0.85
    return all(agent.arrived or not agent.has_path for agent in crowd.agents) and crowd.arrived.any()


def opposite(mesh, far, left, right, **settings):
    crowd = nm.Crowd(mesh)
    starts = [(3, 1.5 * row - 3) for row in range(left)] + [(far + 5, 1.5 * row - 3) for row in range(right)]
    crowd.add_agents(starts, **settings)
    crowd.set_destinations([(far + 7 if x < 5 else 1, y) for x, y in starts])
    return crowd


@pytest.mark.parametrize("name", LINES)
@pytest.mark.parametrize(("width", "left", "right"), [(1.4, 1, 1), (1.1, 3, 2), (1.8, 5, 5)])
def test_opposite_groups_take_turns(name, width, left, right):
    assert all_arrive(opposite(*two_rooms(LINES[name], width), left, right), 100 + 20 * (left + right))


@pytest.mark.parametrize(
    "settings",
    [{"avoidance_priority": [10, 60]}, {"speed": [0.8, 6]}, {"time_gap": 1}, {"obstacle_avoidance_type": 0}],
)
def test_unlike_agents_get_past_each_other(settings):
    assert all_arrive(opposite(*two_rooms(LINES["zigzag"], 1.4), 1, 1, **settings), 200)


def test_wide_agents_take_turns_on_a_mesh_for_small_ones():
    mesh, far = two_rooms(LINES["zigzag"], 1.4, radius=0.1)
    assert all_arrive(opposite(mesh, far, 2, 2, radius=0.5, clearance=0.5), 200)


@pytest.mark.parametrize("has_goal", [False, True])
def test_one_who_stands_in_the_passage_makes_way(has_goal):
    mesh, far = two_rooms(LINES["zigzag"], 1.4)
    crowd = nm.Crowd(mesh)
    idle, walker = crowd.add_agents([(10, 0), (3, 0)])
    walker.set_destination((far + 5, 0))
    if has_goal:
        idle.set_destination((10, 0))
    assert all_arrive(crowd, 100) and walker.arrived and idle.arrived == has_goal


@pytest.mark.parametrize(
    ("starts", "goals"),
    [
        ([(16, 0), (3, 0)], [(2, 3), (17, 0)]),
        ([(12, 0), (3, 0)], [(12, 0), (15, 0)]),
        ([(12, 0), (3, 0)], [(12, 0), (17.5, 0)]),
        ([(17, 0), (14, 0), (11, 0)], [(11, 0), (14, 0), (17, 0)]),
    ],
)
def test_agents_change_their_order_in_a_dead_end(starts, goals):
    crowd = nm.Crowd(nm.from_polygons([box(0, -6, 8, 6), box(8, -0.7, 18, 0.7)], agent_radius=0.5))
    crowd.add_agents(starts)
    crowd.set_destinations(goals)
    assert all_arrive(crowd, 200) and crowd.positions == pytest.approx(np.array(goals, float), abs=0.01)


@pytest.mark.parametrize(
    "seeds",
    [
        pytest.param((50, 611, 954), id="a wide and a small agent side by side"),
        pytest.param((519, 1651), id="two wedged at the mouth"),
        pytest.param(
            (77, 199, 214, 818, 843, 2007, 2528, 6107, 6965, 8008, 9902), id="blocked agents in the way"
        ),
        pytest.param((393, 451, 3799, 5554, 6563, 7572), id="goals in the passage"),
        pytest.param((952, 2385), id="a row of agents at nearly one goal"),
        pytest.param((1640, 2114, 3011), id="an obstacle at the mouth"),
        pytest.param((20024,), id="two who push each other off their goals"),
        pytest.param((20119,), id="wedged between those who rest"),
        pytest.param((20127,), id="one who clears the passage and only trembles"),
    ],
)
def test_jams_of_unlike_agents_clear(seeds):
    assert [seed for seed in seeds if jams.held_up(jams.new_jam(seed))] == []

import math

import numpy as np
import pytest

import navmesh as nm


def test_removing_keeps_the_order_and_spoils_the_handle(room):
    crowd = nm.Crowd(room)
    first, second, third = crowd.add_agents([(1, 1), (3, 3), (5, 5)], speed=[1, 2, 3])
    second.remove()
    second.remove()
    assert (
        crowd.agents == (first, third) and crowd.positions.tolist() == [[1, 1], [5, 5]] and third.speed == 3
    )
    for use in (lambda: second.position, lambda: second.set_destination((1, 1)), lambda: second.speed):
        with pytest.raises(nm.RemovedError, match="removed"):
            use()
    with pytest.raises(nm.InvalidInputError, match="this crowd"):
        nm.Crowd(room).remove_agent(first)


def test_an_empty_crowd_works(room):
    crowd = nm.Crowd(room)
    crowd.step(1)
    assert crowd.add_agents([]) == [] and len(crowd.set_destinations([])) == len(crowd.arrived) == 0
    assert crowd.positions.shape == crowd.velocities.shape == (0, 2) and crowd.time == 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"sped": 1}, "did you mean 'speed'"),
        ({"speed": -1}, "speed"),
        ({"speed": [1, 2, 3]}, "one for each"),
        ({"radius": 0}, "radius"),
        ({"acceleration": math.nan}, "acceleration"),
        ({"avoidance_priority": 100}, "avoidance_priority"),
        ({"auto_braking": "no"}, "auto_braking"),
        ({"clearance": -1}, "clearance"),
        ({"area_costs": {"Lava": 2}}, "Lava"),
        ({"area_mask": 0}, "no ground"),
    ],
)
def test_bad_settings_add_no_agent(room, settings, words):
    crowd = nm.Crowd(room)
    with pytest.raises(nm.InvalidInputError, match=words):
        crowd.add_agents([(1, 1), (3, 3)], **settings)
    assert len(crowd) == len(crowd.positions) == 0


def test_bad_arguments_are_named(room):
    crowd = nm.Crowd(room)
    agent = crowd.add_agent((1, 1))
    for call, words in [
        (lambda: nm.Crowd("level.obj"), "mesh"),
        (lambda: nm.Crowd(room, path_budget=0), "path_budget"),
        (lambda: crowd.step(-1), "dt"),
        (lambda: crowd.step(math.inf), "dt"),
        (lambda: crowd.add_agents([(2, 2), (50, 50)]), r"positions\[1\]"),
        (lambda: crowd.set_destinations([(1, 1), (2, 2)]), "2 goals"),
        (lambda: agent.set_destination((1, math.nan)), "goal"),
        (lambda: agent.set_path([(1, 1)]), "Path"),
        (lambda: setattr(agent, "speed", "fast"), "speed"),
    ]:
        with pytest.raises(nm.InvalidInputError, match=words):
            call()
    with pytest.raises(AttributeError):
        agent.sped = 1
    assert len(crowd) == 1


@pytest.mark.parametrize(("scale", "shift"), [(0.01, 0), (1e5, 0), (1, 4e6)])
def test_scale_and_offset_change_nothing(scale, shift):
    def square(*bounds):
        left, bottom, right, top = np.array(bounds) * scale + shift
        return [(left, bottom), (right, bottom), (right, top), (left, top)]

    crowd = nm.Crowd(nm.from_polygons(square(0, 0, 10, 10), [square(4, 2, 6, 7)]))
    ends = np.array([(1, 5), (9, 5)]) * scale + shift
    crowd.add_agents(ends, speed=3.5 * scale, acceleration=8 * scale, radius=0.5 * scale)
    crowd.set_destinations(ends[::-1])
    for _ in range(180):
        crowd.step(1 / 30)
    assert crowd.arrived.all()


def test_many_filters_do_not_pile_up(room):
    crowd = nm.Crowd(room)
    first, second = crowd.add_agents([(1, 1), (3, 3)], area_costs={4: 7})
    for cost in range(1, 200):
        second.set_area_cost(3, cost)
    assert (first.get_area_cost(3), first.get_area_cost(4), second.get_area_cost(3)) == (1, 7, 199)
    assert len(crowd._simulation.filters) < 50

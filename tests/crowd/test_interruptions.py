"""After Ctrl-C or a MemoryError at any point of a call, the crowd is whole, and all its agents still arrive.

Each test tries an even sample of the places. NAVMESH_THOROUGH=1 tries them all.
"""

import os
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from tests.interrupting import distinct_places, interrupt, is_free

PIECE = nm.from_polygons(box(0, 0, 6, 6))
OTHER = pickle.dumps(nm.from_polygons(box(0, 0, 20, 12)))


def scene():
    mesh = nm.from_polygons(box(0, 0, 20, 12) - box(9, 0, 11, 9))
    with mesh.editing():
        raft, ship = mesh.add_surface(PIECE, (-20, 0)), mesh.add_surface(PIECE, (21, 0))
        mesh.add_link((22, 3), (19, 3), surface=ship, capacity=1)
    crowd = nm.Crowd(mesh, path_budget=50)
    crowd.add_agents([(2, 2), (2, 5), (18.9, 3), (24, 2)], speed=10, acceleration=50, radius=0.2)
    crowd.add_agent((5, 8), pickle.loads(OTHER), speed=10, acceleration=50, radius=0.2)
    crowd.set_destinations([(17, 2), (17, 6), (25, 5), (15, 8), (12, 11)])
    cart, recording = crowd.add_obstacle(box(3, 10, 4, 11), carving=True), crowd.record()
    crowd.step(0.05)
    return SimpleNamespace(**locals(), agent=crowd.agents[0])


def edit_and_step(it):
    with it.mesh.editing():
        it.raft.remove()
        it.mesh.add_obstacle(box(1, 1, 3, 3))
        it.ship.move_to((21, 0.5))
    it.crowd.step(0.1)


def meet_a_crate(it):
    it.cart.move_to((3, 4))
    it.cart.carving = False
    it.agent.warp((2.2, 4))
    it.agent.set_destination((6, 4))
    jam = it.crowd._simulation.agents["jam"][0]
    jam["stalled"] = jam["frustration"] = 2
    it.crowd.step(0.1)


def crowd_the_pool(it):
    it.crowd._simulation.state.waypoints = it.crowd._simulation.state.waypoints[:4].copy()
    it.crowd.set_destinations([(25, 2), (25, 4), (2, 2), (2, 5), (1, 1)])


ACTIONS = {
    "step": lambda it: it.crowd.step(0.1),
    "edit and step": edit_and_step,
    "detour": meet_a_crate,
    "destinations": crowd_the_pool,
    "field": lambda it: it.agent.set_destination(it.mesh.distance_field([(25, 1)])),
    "path": lambda it: it.agent.set_path(it.agent.calculate_path((15, 4))),
    "add": lambda it: it.crowd.add_agents(
        1 + np.argwhere(np.ones((4, 4))), name="new", clearance=0.3, radius=0.1
    ),
    "remove": lambda it: it.crowd.remove_agents([0, 2]),
    "set": lambda it: it.crowd.set(speed=12, clearance=0.3, area_costs={0: 2}),
    "warp": lambda it: it.agent.warp((23, 5)),
    "move": lambda it: it.agent.move((3, 3)),
    "obstacle": lambda it: it.crowd.add_obstacle(box(24, 0, 25, 1), carving=True, surface=it.ship),
    "read": lambda it: (it.agent.path, it.crowd.remaining_distances, pickle.dumps(it.crowd)),
}


def assert_whole(it):
    crowd = it.crowd
    assert is_free(crowd._simulation.lock) and is_free(it.mesh._world.workspaces.mine().lock)
    assert [agent.id for agent in crowd.agents] == crowd.ids.tolist()
    assert len(it.recording.positions) == len(it.recording.times)
    for _ in range(100):
        crowd.step(0.1)
        if not any(agent.has_path or agent.stop_reason for agent in crowd.agents):
            break
    for agent in crowd.agents:
        assert not (agent.has_path or agent.path_pending or agent.stop_reason)
        assert np.linalg.norm(agent.position - agent.destination) < 0.5
    for obstacle in crowd.obstacles:
        obstacle.remove()
    assert not crowd.meshes[1].obstacles


@pytest.mark.parametrize("name", ACTIONS)
def test_the_crowd_goes_on(name):
    action, it = ACTIONS[name], scene()
    action(scene())
    places = distinct_places(lambda: action(it))
    for at in places[:: 1 if os.environ.get("NAVMESH_THOROUGH") else len(places) // 8 + 1]:
        it = scene()
        _, _kept = interrupt(lambda it=it: action(it), at, (KeyboardInterrupt, MemoryError)[at % 2])
        assert_whole(it)

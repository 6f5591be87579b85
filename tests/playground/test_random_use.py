"""Seeded runs of every tool and control in a random order, with checks after each action."""

import contextlib

import numpy as np
import pytest

import navmesh as nm
from navmesh.playground import reports
from navmesh.playground.tools import HINTS
from tests.playground.scenes import HALVES, Scene, write_harbour


def contents(mesh):
    costs = [mesh.get_area_cost(area) for area in range(32)]
    return costs, {*mesh.obstacles, *mesh.painted_areas, *mesh.links}


def act(scene, random):
    level, (here, there) = scene.sandbox.level, scene.mesh.random_points(2, seed=random)
    draggable = [*scene.blocks, *scene.sandbox.ground.movable_surfaces]
    match random.choice(["click", "drag", "cost", "rebuild"], p=(0.6, 0.2, 0.05, 0.15)):
        case "click":
            scene.click(random.choice(list(HINTS)), here, there)
        case "drag" if draggable:
            scene.drag(draggable[random.integers(len(draggable))], here, (3 * here + there) / 4)
        case "cost":
            scene.options.area = int(random.choice(scene.sandbox.additions.paintable_areas))
            scene.sandbox.additions.set_cost(scene.tools.area, random.uniform(1, 9))
        case "rebuild" if level.agent_types:
            scene.sandbox.rebuild({"agent_type": random.choice(level.agent_types)})
        case "rebuild" if level.settings:
            scene.sandbox.rebuild({"agent_radius": random.choice((0.3, 0.6, 1.5, 9))})


def use_at_random(scene, seed, actions):
    random, sandbox, first_mesh = np.random.default_rng(seed), scene.sandbox, scene.mesh
    first_costs, first_things = contents(first_mesh)
    scene.options.agent_count, own_agents = 2, len(scene.agent_positions)
    for _ in range(actions):
        agents_before = len(scene.agent_positions)
        with contextlib.suppress(nm.InvalidInputError):  # Such as a click on a wall, or Send with no agents.
            act(scene, random)
        sandbox.page_crowd.step(0.1)
        assert len(scene.agent_positions) >= agents_before
        for layer in scene.picture.layers().values():
            assert all(np.isfinite(figure[0]).all() for figure in layer.draw().values())
        for _, (path, _) in sandbox.routes().items():
            if path and np.linalg.norm(path.corners[-1] - scene.pin("goal")) > (
                0.8 if scene.mesh.up else 1e-3
            ):
                assert "the path ends beside it" in reports.routes(sandbox)
    scene.tools.clear()
    assert contents(scene.mesh)[0] == first_costs and len(scene.agent_positions) == own_agents
    assert contents(first_mesh)[0] == first_costs and contents(first_mesh)[1] <= first_things


@pytest.mark.parametrize("seed", range(2))
def test_no_action_loses_an_agent_or_hides_a_missed_goal_and_clear_restores_the_level(seed, tmp_path):
    for level in (HALVES, write_harbour(tmp_path)):
        use_at_random(Scene(level), seed, actions=40)

"""Unity scenes, without a page: agent types, the scene's own agents and costs, its surfaces and its warnings."""

import numpy as np
import pytest

from navmesh.cli import main
from navmesh.playground import Playground, reports
from navmesh.playground.space import Space
from tests.playground.scenes import MUD, YARD, Scene, write_harbour


@pytest.fixture
def harbour(tmp_path):
    return Scene(write_harbour(tmp_path))


def level_corners(scene):
    return scene.sandbox.space.to_level(scene.figures("level")["solid"].corners)


def handles(scene):
    return {each.owner: each for each in scene.figures("tiles").values() if hasattr(each, "owner")}


def test_a_scene_is_left_handed_and_has_a_mesh_for_each_agent_type():
    scene = Scene(YARD)
    right, forward = scene.sandbox.space.vectors(np.array([(1.0, 0, 0), (0, 0, 1)]))
    assert np.cross(right, forward)[2] > 0 > np.cross(*Space(np.eye(2, 3), "y").vectors(np.eye(3)[::2]))[2]
    assert scene.sandbox.level.agent_types == ("Humanoid", "Ogre") and len(scene.blocks) == 1
    scene.sandbox.rebuild({"agent_type": "Ogre"})
    assert scene.mesh.agent_radius == 1


def test_agents_and_additions_stay_when_the_agent_type_changes(harbour):
    harbour.options.agent_count, humanoid = 1, harbour.mesh
    harbour.click("Spawn", (0, 0, 0))
    harbour.click("Obstacle", (2, 0, -3))
    harbour.click("Send", (14, 0, 0))
    before = harbour.agent_positions
    harbour.sandbox.rebuild({"agent_type": "Ogre"})
    assert harbour.agent_positions == pytest.approx(before, abs=0.3)
    assert [agent.radius for agent in harbour.sandbox.crowd.agents] == [0.5, 1, 1]
    assert "1 of another agent type" in reports.agents(harbour.sandbox)
    assert (len(harbour.mesh.obstacles), len(humanoid.obstacles), len(level_corners(harbour))) == (2, 1, 12)
    harbour.walk(1)
    guard_moves, troll_moves, _ = np.linalg.norm(harbour.agent_positions - before, axis=1)
    assert guard_moves < 0.01 and troll_moves > 1
    harbour.sandbox.rebuild({"agent_type": "Humanoid"})
    assert (len(harbour.agent_positions), len(humanoid.obstacles)) == (3, 2)


def test_clear_leaves_the_scenes_own_agents_and_says_what_went(harbour):
    harbour.click("Spawn", (2, 0, -2))
    harbour.click("Send", (12, 0, 3))
    harbour.tools.clear()
    assert harbour.sandbox.notice == "Cleared 10 agents. The scene's own agents stay."
    assert [(agent.name, agent.has_path) for agent in harbour.sandbox.crowd.agents] == [
        ("Guard", False),
        ("Troll", False),
    ]
    assert len(harbour.mesh.obstacles) == 1


def test_paint_leaves_the_scenes_costs_alone_and_clear_restores_those_that_were_slid(harbour):
    harbour.click("Paint", (0, 0, 0))
    assert [patch.area for patch in harbour.mesh.painted_areas] == [4] and harbour.mesh.get_area_cost(4) == 4
    harbour.options.area = MUD
    harbour.click("Paint", (14, 0, 0))
    assert harbour.mesh.get_area_cost(MUD) == 5
    harbour.sandbox.additions.set_cost(MUD, 9)
    harbour.sandbox.rebuild({"agent_type": "Ogre"})
    assert harbour.mesh.get_area_cost(MUD) == 9
    harbour.tools.clear()
    for agent_type in ("Ogre", "Humanoid"):
        harbour.sandbox.rebuild({"agent_type": agent_type})
        assert [harbour.mesh.get_area_cost(area) for area in (MUD, 4)] == [5, 1]


@pytest.mark.parametrize("index", range(3))
def test_all_that_is_on_a_surface_goes_with_it_and_nothing_else_does(harbour, index):
    middle, other = np.array((14.0 * index, 0, 0)), np.array((14.0 * ((index + 1) % 3), 0, 0))
    harbour.options.patch_size, harbour.options.agent_count = 2, 1
    for deck in (middle, other):
        harbour.click("Obstacle", deck + (-3, 0, -3))
        harbour.click("Paint", deck + (0, 0, -3))
        harbour.click("Spawn", deck + (0, 0, 3))
    harbour.click("Path", middle + (-1, 0, 0), other)
    harbour.click("Link", middle + (1, 0, 1), other + (1, 0, 1), middle + (2, 0, 0), middle + (-2, 0, 0))
    harbour.click("Send", middle + (1, 0, -1))

    def places():
        mesh, pins = harbour.mesh, harbour.sandbox.pins.values()
        return np.vstack(
            [
                level_corners(harbour).reshape(-1, 3),
                harbour.agent_positions[~harbour.sandbox.agents.is_elsewhere],
                *(each.position for each in (*mesh.obstacles, *mesh.painted_areas, *pins)),
                *((link.start, link.end) for link in mesh.links),
                *(harbour.sandbox.space.to_level(each.positions) for each in handles(harbour).values()),
            ]
        )

    before, length = places(), harbour.length()
    assert list(handles(harbour)) == list(harbour.mesh.surfaces)
    harbour.drag(harbour.mesh.surfaces[index], middle, middle + (0, 0, 7), middle + (1, 0, 15))
    is_on_it = np.abs(before[:, 0] - middle[0]) < 6
    assert places() - before == pytest.approx(np.outer(is_on_it, (1, 0, 15)), abs=1e-6)
    assert harbour.sandbox.routes()["astar"].path and harbour.length() > length


def test_an_obstacle_that_is_dragged_to_another_surface_cuts_and_rides_that_one(harbour):
    harbour.click("Obstacle", (14, 0, -3))
    block, (_, barge, raft) = harbour.blocks[-1], harbour.mesh.surfaces
    harbour.drag(block, (14, 0, -3), (21, 0, -3), (28, 0, -3))
    assert harbour.blocks[-1] is block and block.shape.surface is raft
    assert harbour.mesh.contains([(14, 0, -3), (28, 0, -3)]).tolist() == [True, False]
    assert block.foot == pytest.approx((28, 0, -3), abs=0.2)
    harbour.drag(barge, (14, 0, 0), (14, 0, 12))
    assert block.foot == pytest.approx((28, 0, -3), abs=0.2)
    harbour.tools.clear()
    assert len(harbour.mesh.obstacles) == 1


def test_a_scenes_warning_is_on_the_page_as_text_and_once_in_the_terminal(tmp_path, monkeypatch, capsys):
    pytest.importorskip("viser")
    pages = []
    monkeypatch.setattr(Playground, "wait", lambda self: pages.append(reports.warnings(self._sandbox)))
    assert main(["view", str(write_harbour(tmp_path)), "--port", "0"]) == 0
    assert "&lt;b&gt;Plank" in pages[0] and str(tmp_path) not in pages[0]
    terminal = capsys.readouterr().err
    assert terminal.count("\n  - the link '<b>Plank' is left out") == 1 and "\\n-" not in terminal


def test_the_stairs_of_a_real_scene_keep_their_cost(data):
    scene = Scene(data / "unity-scenes" / "legacy_unity56" / "Assets" / "Scene" / "Main.unity")
    scene.click("Paint", (0, 0, -15))
    assert len(scene.mesh.painted_areas) == 1 and scene.mesh.get_area_cost("Stair") == 3
    scene.tools.clear()
    assert scene.mesh.get_area_cost("Stair") == 3 and len(scene.agent_positions) == 2


def test_each_of_nine_real_islands_has_a_handle_and_takes_its_own_geometry(data):
    scene = Scene(data / "unity-scenes" / "islands_moved" / "Assets" / "Scenes" / "Stranded.unity")
    corners, (cat,) = level_corners(scene), scene.mesh.obstacles
    cat_was = cat.position
    assert len(handles(scene)) == 9
    for count, (surface, handle) in enumerate(handles(scene).items(), 1):
        place = scene.sandbox.space.to_level(handle.positions[0])
        scene.drag(surface, place, place + (2, 0, 0))
        assert np.isclose(level_corners(scene) - corners, (2, 0, 0)).all(axis=(1, 2)).mean() == count / 9
    assert cat.position == pytest.approx(cat_was + (2, 0, 0))


def test_a_real_scenes_lost_link_is_on_the_page(data):
    scene = Scene(
        data / "unity-scenes" / "isometric_2d" / "Assets" / "Scenes" / "SampleSceneIsometricLink.unity"
    )
    assert "• the link &#x27;Link (1)&#x27; is left out" in reports.warnings(scene.sandbox)

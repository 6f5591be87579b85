import numpy as np
import pytest

import navmesh as nm
from navmesh import levels
from navmesh.playground import reports
from tests.playground.scenes import HALVES, PILLAR, ROOM, Scene


def test_two_clicks_give_three_paths_and_a_third_starts_again():
    scene = Scene(PILLAR)
    scene.click("Path", (1, 5))
    assert scene.tools.hint == "now click the goal."
    scene.click("Path", (9, 5))
    routes = scene.sandbox.routes()
    assert list(routes) == ["unity", "astar", "shortest"]
    assert scene.length() == pytest.approx(9.211, abs=1e-3)
    assert all(route.seconds > 0 for route in routes.values())
    assert "9.211" in reports.routes(scene.sandbox)
    scene.click("Path", (2, 2))
    assert scene.sandbox.routes() == {}


def test_a_click_off_the_mesh_says_so_and_loses_nothing():
    scene = Scene(PILLAR)
    scene.click("Path", (1, 5), (9, 5))
    with pytest.raises(nm.InvalidInputError, match=r"\(5, 5\) is off the mesh"):
        scene.click("Path", (5, 5))
    assert scene.length() == pytest.approx(9.211, abs=1e-3)


def test_the_path_follows_an_obstacle_that_is_dropped_dragged_and_removed():
    scene = Scene(ROOM)
    scene.tools.size = 2
    scene.click("Path", (1, 5), (9, 5))
    scene.click("Obstacle", (5, 5))
    assert scene.length() == pytest.approx(2 + 2 * 10**0.5)
    scene.drag(scene.sandbox.blocks[0], (5.5, 5.5), (5.5, 6))
    assert scene.sandbox.mesh.obstacles[0].position == pytest.approx((5, 5.5))
    assert scene.length() == pytest.approx(2 + 2 * 9.25**0.5)
    scene.click("Remove", (8, 8))
    assert len(scene.sandbox.mesh.obstacles) == 1
    scene.click("Remove", (5.9, 6.4))
    assert scene.length() == pytest.approx(8)


def test_a_link_joins_islands_until_it_is_removed():
    scene = Scene(HALVES)
    scene.click("Path", (5, 2), (5, 9))
    assert "Partial: the goal is on an island" in reports.routes(scene.sandbox)
    scene.tools.bidirectional = False
    scene.click("Link", (5, 5), (5, 8))
    assert scene.length() == pytest.approx(7)
    assert not scene.sandbox.mesh.is_reachable((5, 9), (5, 2))
    scene.click("Remove", (5.05, 6.5))
    assert scene.sandbox.mesh.links == ()


def test_agents_walk_to_the_click():
    scene = Scene(PILLAR, agent_radius=0.2)
    with pytest.raises(nm.InvalidInputError, match="spawn some first"):
        scene.click("Send", (9, 5))
    scene.tools.count = 4
    scene.click("Spawn", (1.5, 5))
    scene.sandbox.set_speed(2)
    scene.click("Send", (8.5, 5))
    for _ in range(100):
        scene.sandbox.step(0.1)
        assert np.linalg.norm(scene.sandbox.crowd.velocities, axis=1).max() < 2.01
    assert np.linalg.norm(scene.sandbox.agent_positions - (8.5, 5), axis=1).max() < 1.5
    assert "4 agents, 4 arrived" in reports.agents(scene.sandbox)


def test_a_rebake_keeps_what_was_added_and_clear_takes_it_away():
    scene = Scene(HALVES)
    scene.click("Obstacle", (2, 2))
    scene.click("Link", (5, 5), (5, 8))
    scene.click("Spawn", (8, 0.3))
    scene.click("Send", (5, 9))
    scene.sandbox.rebuild({"agent_radius": 0.5})
    mesh = scene.sandbox.mesh
    assert (mesh.agent_radius, len(mesh.obstacles), len(mesh.links)) == (0.5, 1, 1)
    assert len(scene.sandbox.agent_positions) == 10
    assert scene.sandbox.agent_positions.min() >= 0.499
    scene.tools.clear()
    assert (mesh.obstacles, mesh.links, scene.sandbox.crowd) == ((), (), None)


def test_a_failed_rebake_keeps_the_last_mesh():
    scene = Scene(ROOM)
    before = scene.sandbox.mesh
    with pytest.raises(nm.EmptyMeshError):
        scene.sandbox.rebuild({"agent_radius": 6})
    assert scene.sandbox.mesh is before


@pytest.mark.parametrize("up", ["y", "z"])
def test_a_cut_opens_the_lower_floor_to_clicks(up):
    vertices, faces = levels.two_floors()
    turn = np.eye(3) if up == "y" else np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])
    scene = Scene((vertices @ turn, faces), agent_radius=0.3, up=up)
    point = np.array((2, 0, 2)) @ turn
    scene.click("Path", point)
    scene.look.cut = 2
    scene.click("Path", point)
    assert scene.sandbox.start @ turn.T == pytest.approx((2, 3, 2), abs=0.06)
    assert scene.sandbox.goal @ turn.T == pytest.approx((2, 0, 2), abs=0.06)
    assert scene.sandbox.routes()["astar"].path.status == nm.PathStatus.COMPLETE


@pytest.mark.parametrize("shape", ["Box", "Cylinder"])
def test_a_dragged_block_climbs_stairs_and_stays_under_an_upper_floor(shape):
    scene = Scene()
    scene.tools.shape = shape
    scene.click("Obstacle", (22, 0, 14.5))
    (block,) = scene.sandbox.blocks
    scene.drag(block, *[(x, 0, 14.5) for x in (22, 20, 19, 18, 17)])
    assert block.foot == pytest.approx((17, 1.6, 14.5), abs=0.3)
    scene.drag(block, (17, block.foot[1], 14.5), (17, 0, 10), (11, 0, 8))
    assert block.foot == pytest.approx((11, 0, 8), abs=0.06)
    assert scene.sandbox.mesh.sample_position((11, 0, 8), 0.7) is None
    assert scene.sandbox.mesh.sample_position((11, 3, 8), 0.1)


def test_the_download_is_the_mesh_as_edited(tmp_path):
    scene = Scene(HALVES)
    scene.click("Obstacle", (2, 2))
    scene.click("Link", (5, 5), (5, 8))
    name, content = scene.sandbox.export(".navmesh")
    (tmp_path / name).write_bytes(content)
    mesh = nm.load(tmp_path / "level.navmesh")
    assert (len(mesh.obstacles), len(mesh.links)) == (1, 1)
    assert scene.sandbox.export(".obj")[0] == "level-navmesh.obj"

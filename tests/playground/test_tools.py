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
    scene.options.obstacle_size = 2
    scene.click("Path", (1, 5), (9, 5))
    scene.click("Obstacle", (5, 5))
    assert scene.length() == pytest.approx(2 + 2 * 10**0.5)
    scene.drag(scene.blocks[0], (5.5, 5.5), (5.5, 6))
    assert scene.mesh.obstacles[0].position == pytest.approx((5, 5.5))
    assert scene.length() == pytest.approx(2 + 2 * 9.25**0.5)
    scene.click("Remove", (8, 8))
    assert len(scene.mesh.obstacles) == 1
    scene.click("Remove", (5.9, 6.4))
    assert scene.length() == pytest.approx(8)


def test_a_link_joins_islands_until_it_is_removed():
    scene = Scene(HALVES)
    scene.click("Path", (5, 2), (5, 9))
    assert "Partial: the goal is on an island" in reports.routes(scene.sandbox)
    scene.options.bidirectional = False
    scene.click("Link", (5, 5), (5, 8))
    assert scene.length() == pytest.approx(7)
    assert not scene.mesh.is_reachable((5, 9), (5, 2))
    scene.click("Remove", (5.05, 6.5))
    assert scene.mesh.links == ()


def test_agents_walk_to_the_click():
    scene = Scene(PILLAR, agent_radius=0.2)
    with pytest.raises(nm.InvalidInputError, match="spawn some first"):
        scene.click("Send", (9, 5))
    scene.options.agent_count = 4
    scene.click("Spawn", (1.5, 5))
    scene.sandbox.page_crowd.set_speed(2)
    scene.click("Send", (8.5, 5))
    for _ in range(100):
        scene.sandbox.page_crowd.step(0.1)
        assert np.linalg.norm(scene.sandbox.crowd.velocities, axis=1).max() < 2.01
    assert np.linalg.norm(scene.agent_positions - (8.5, 5), axis=1).max() < 1.5
    assert "4 agents, 4 arrived" in reports.agents(scene.sandbox)


def test_a_rebake_keeps_what_was_added_and_clear_takes_it_away():
    scene = Scene(HALVES)
    scene.click("Obstacle", (2, 2))
    scene.click("Link", (5, 5), (5, 8))
    scene.click("Spawn", (8, 0.3))
    scene.click("Send", (5, 9))
    scene.sandbox.rebuild({"agent_radius": 0.5})
    mesh = scene.mesh
    assert (mesh.agent_radius, len(mesh.obstacles), len(mesh.links)) == (0.5, 1, 1)
    assert len(scene.agent_positions) == 10
    assert scene.agent_positions.min() >= 0.499
    scene.tools.clear()
    assert (mesh.obstacles, mesh.links, scene.sandbox.crowd) == ((), (), None)


@pytest.mark.parametrize(("name", "bad", "good"), [("agent_radius", 9, 0.4), ("step_height", -1, 0.4)])
def test_a_failed_rebake_keeps_the_last_mesh_and_says_so_until_one_succeeds(name, bad, good):
    scene = Scene()
    before = scene.mesh
    scene.sandbox.rebuild({name: bad})
    scene.click("Obstacle", (22, 0, 10))
    assert scene.mesh is before and "does not match the sliders" in reports.alerts(scene.sandbox, [])
    scene.sandbox.rebuild({name: good})
    assert reports.alerts(scene.sandbox, []) == "" and len(scene.mesh.obstacles) == 1


@pytest.mark.parametrize("up", ["y", "z"])
def test_a_cut_opens_the_lower_floor_to_clicks(up):
    vertices, faces = levels.two_floors()
    turn = np.eye(3) if up == "y" else np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])
    scene = Scene((vertices @ turn, faces), agent_radius=0.3, up=up)
    point = np.array((2, 0, 2)) @ turn
    scene.click("Path", point)
    scene.look.cut = 2
    scene.click("Path", point)
    assert scene.pin("start") @ turn.T == pytest.approx((2, 3, 2), abs=0.06)
    assert scene.pin("goal") @ turn.T == pytest.approx((2, 0, 2), abs=0.06)
    assert scene.sandbox.routes()["astar"].path.status == nm.PathStatus.COMPLETE


@pytest.mark.parametrize("shape", ["Box", "Cylinder"])
def test_a_dragged_block_climbs_stairs_and_stays_under_an_upper_floor(shape):
    scene = Scene()
    scene.options.shape = shape
    scene.click("Obstacle", (22, 0, 14.5))
    (block,) = scene.blocks
    scene.drag(block, *[(x, 0, 14.5) for x in (22, 20, 19, 18, 17)])
    assert block.foot == pytest.approx((17, 1.6, 14.5), abs=0.3)
    scene.drag(block, (17, block.foot[1], 14.5), (17, 0, 10), (11, 0, 8))
    assert block.foot == pytest.approx((11, 0, 8), abs=0.06)
    assert scene.mesh.sample_position((11, 0, 8), 0.7) is None
    assert scene.mesh.sample_position((11, 3, 8), 0.1)


@pytest.mark.parametrize(("end", "point", "verb"), [("start", (1, 5), "begins"), ("goal", (9, 5), "ends")])
def test_the_page_says_when_an_obstacle_covers_an_end_of_the_path(end, point, verb):
    scene = Scene(ROOM, agent_radius=0.25)
    scene.options.obstacle_size = 1
    scene.click("Path", (1, 5), (9, 5))
    assert "beside" not in reports.routes(scene.sandbox)
    scene.click("Obstacle", point)
    assert f"An obstacle covers the {end}, so the path {verb} beside it, 0.75 away" in reports.routes(
        scene.sandbox
    )


def test_the_page_says_when_a_rebake_or_an_obstacle_takes_the_ground_from_under_a_pin():
    scene = Scene(ROOM, agent_radius=0.25)
    scene.click("Path", (5, 5), (9.5, 5))
    scene.click("Spawn", (2, 2))
    scene.click("Send", (5, 8))
    scene.click("Obstacle", (5, 8))
    scene.sandbox.rebuild({"agent_radius": 1})
    assert "The mesh does not reach the goal, so the path ends beside it, 0.5" in reports.routes(
        scene.sandbox
    )
    assert "An obstacle covers the destination" in reports.destination(scene.sandbox)


def test_a_path_between_any_two_clicks_on_a_building_has_no_such_note():
    scene = Scene()
    for ends in scene.mesh.random_points(40, seed=0).reshape(-1, 2, 3) + (0.2, 0, 0.2):
        try:
            scene.click("Path", *ends)
        except nm.InvalidInputError:  # The click was on top of a wall.
            scene.tools.clear()
        assert "the goal" not in reports.routes(scene.sandbox).split("Partial")[0]
        assert "the start" not in reports.routes(scene.sandbox)


def test_a_double_click_counts_once_with_every_tool():
    scene = Scene(ROOM)
    first, second = [(2, 2), (2.02, 2)], [(8, 2), (8, 2.02)]
    for tool in ("Path", "Link"):
        scene.click(tool, *first, *second)
        assert list(scene.sandbox.pins) == ["start", "goal"]
    (link,) = scene.mesh.links
    assert scene.length() == pytest.approx(6) == np.linalg.norm(link.end - link.start)
    for tool, point in (("Paint", (5, 8)), ("Obstacle", (5, 8)), ("Spawn", (2, 6))):
        scene.click(tool, point, point)
    assert (len(scene.mesh.painted_areas), len(scene.blocks), len(scene.agent_positions)) == (1, 1, 10)
    scene.click("Remove", (5, 8), (5, 8))
    assert (len(scene.mesh.painted_areas), len(scene.blocks)) == (1, 0)


def test_after_a_pause_a_click_in_the_same_place_spawns_again_but_paints_no_second_patch():
    scene = Scene(ROOM)
    for tool in ("Paint", "Spawn"):
        scene.click(tool, (5, 5), (5, 5), pause=1)
    assert (len(scene.mesh.painted_areas), len(scene.agent_positions)) == (1, 20)


def test_two_clicks_that_snap_to_one_point_make_no_link():
    scene = Scene(ROOM, agent_radius=1)
    with pytest.raises(nm.InvalidInputError, match="two different ends"):
        scene.click("Link", (0.2, 5), (0.8, 5))
    assert scene.mesh.links == () and scene.tools.hint == "now click the other end."


def test_agents_that_are_spawned_after_send_go_too():
    scene = Scene(PILLAR, agent_radius=0.2)
    scene.options.agent_count = 2
    scene.click("Spawn", (1.5, 5))
    scene.click("Send", (8.5, 5))
    scene.click("Spawn", (1.5, 8))
    scene.walk(10)
    assert "4 agents, 4 arrived" in reports.agents(scene.sandbox)

"""Tiles, surfaces, saved obstacles and a user's own crowd, without a page."""

import http.client
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from navmesh.playground import Playground, reports
from tests.playground.scenes import HALVES, PILLAR, ROOM, Scene


def test_a_grid_map_keeps_row_0_on_top_when_it_is_downloaded(tmp_path):
    (tmp_path / "cave.map").write_text("type octile\nheight 2\nwidth 2\nmap\n..\n.@\n")
    first = Scene(tmp_path / "cave.map")
    for scene in (first, first.reopened(".navmesh", tmp_path)):
        assert scene.sandbox.space.to_scene((0, 0))[1] > 0 and scene.mesh.plot().yaxis_inverted()


def test_saved_obstacles_can_be_dragged_and_removed(tmp_path):
    scene = Scene(ROOM)
    scene.options.obstacle_size = 2
    scene.click("Obstacle", (3, 3), (3, 3))  # a double click
    again = scene.reopened(".navmesh", tmp_path)
    (block,) = again.blocks
    again.drag(block, (3, 3), (7, 6))
    assert again.mesh.island_at((7, 6)) is None and again.mesh.island_at((3, 3)) == 0
    again.click("Remove", (7.5, 6.5))
    assert again.mesh.to_shapely().area == pytest.approx(100)


def test_a_link_that_loses_its_ground_is_closed_until_that_is_back():
    scene = Scene(HALVES)
    scene.click("Link", (5, 3), (5, 8.5))
    scene.sandbox.rebuild({"agent_radius": 1.6})
    scene.mesh.add_obstacle(box(0, 4, 10, 10))
    assert "1 closed link" in reports.summary(scene.picture) and len(
        scene.figures("links")["closed"].segments
    )
    scene.sandbox.rebuild({"agent_radius": 0.2})
    assert scene.mesh.is_reachable((1, 1), (9, 9))


def test_the_page_says_why_agents_stop_and_what_one_is_doing():
    scene = Scene(HALVES)
    scene.options.agent_count = 1
    scene.click("Spawn", (2, 2))
    scene.click("Send", (8, 9))
    scene.click("Agent", (2, 2))
    assert len(scene.figures("agents")["path"].segments) == 1 and "it walks" in reports.agents(scene.sandbox)
    scene.walk(6)
    assert "1 cannot reach the goal" in reports.agents(scene.sandbox) and "no way leads" in reports.agents(
        scene.sandbox
    )


def test_the_cut_takes_paths_too():
    scene = Scene()
    scene.sandbox.pin("start", np.array((3.0, 0, 12)))
    scene.sandbox.pin("goal", np.array((3.0, 3, 12)))
    scene.look.cut = 1
    top = scene.figures("routes")["astar"].segments[..., 2].max()
    assert top == pytest.approx(scene.picture.cut, abs=0.2) and list(scene.figures("pins")) == ["start"]


def test_paint_makes_the_methods_part_ways_and_outlives_a_rebake():
    scene = Scene(ROOM)
    scene.options.patch_size = 5
    scene.click("Path", (1, 5), (9, 5))
    scene.click("Paint", (5, 5))
    scene.sandbox.rebuild({"agent_radius": 0.1})
    assert scene.length() > 10
    scene.sandbox.additions.set_cost(scene.tools.area, 1)
    assert scene.length() == pytest.approx(8)
    scene.click("Remove", (5, 5))
    assert scene.mesh.painted_areas == ()


def test_tiles_gaps_and_a_surface_that_is_dragged_with_its_agents():
    mesh = nm.from_polygons(ROOM, agent_radius=0)
    mesh.add_tile(nm.from_polygons(ROOM), (10.01, 0))
    ship = mesh.add_surface(nm.from_polygons(box(-2, -2, 2, 2)), (5, 14))
    scene = Scene(mesh)
    scene.options.agent_count = 1
    scene.click("Spawn", (6, 15))
    figures = scene.figures("tiles")
    assert len(figures["gaps"].segments) == 1 and "1 seam did not join" in reports.summary(scene.picture)
    assert [each.owner for each in figures.values() if hasattr(each, "owner")] == list(mesh.surfaces)
    scene.drag(ship, (5, 14), (12, 13))
    assert scene.agent_positions[0] == pytest.approx((13, 14))


def test_what_the_page_adds_rides_a_surface_that_the_users_code_moves():
    mesh = nm.from_polygons(ROOM)
    ship = mesh.add_surface(nm.from_polygons(box(-4, -2, 4, 2)), (5, 14))
    scene = Scene(mesh)
    scene.click("Obstacle", (7, 14))
    scene.click("Path", (3, 14))
    ship.move_to((20, 5), yaw=90)
    assert scene.blocks[0].foot == pytest.approx((20, 7)) and scene.pin("start") == pytest.approx((20, 3))


def test_watching_a_users_crowd_does_not_change_its_run():
    pytest.importorskip("viser")
    runs = []
    for is_watched in (False, True):
        mesh = nm.from_polygons(PILLAR)
        crowd, crate, is_done = nm.Crowd(mesh), mesh.add_obstacle(box(1, 8, 2, 9)), threading.Event()
        crowd.add_agents(mesh.random_points(40, seed=0), radius=0.2)
        crowd.set_destinations((9, 5))
        with Playground(mesh, crowd=crowd, port=0) as playground:
            sandbox = playground._sandbox
            sandbox.chosen_id = 39

            def watch(sandbox=sandbox, is_done=is_done):
                while not is_done.is_set():
                    sandbox.read_agents()

            watcher = threading.Thread(target=watch if is_watched else None)
            watcher.start()
            for step in range(30):
                crate.move_to((1 + step / 5, 8.5))
                crowd.remove_agents([0])
                crowd.step(0.05)
            is_done.set()
            watcher.join()
            sandbox.read_agents()
            assert np.array_equal(sandbox.agents.positions, crowd.positions) and crowd.time == pytest.approx(
                1.5
            )
            with pytest.raises(nm.InvalidInputError, match="belong"):
                sandbox.send(np.array((1, 1)))
        runs.append(crowd.positions.tobytes())
    assert runs[0] == runs[1]


@pytest.mark.parametrize(
    ("origin", "host", "status"),
    [
        ("http://{}", "{}", 101),
        (None, "{}", 101),
        ("https://example.com", "{}", 403),
        ("null", "{}", 403),
        ("http://127.0.0.1:1", "{}", 403),
        ("http://example.com", "example.com", 403),
    ],
)
def test_only_its_own_page_may_connect(origin, host, status):
    pytest.importorskip("viser")
    with Playground(ROOM, port=0) as playground:
        own = urlsplit(playground.url).netloc
        headers = {"Host": host.format(own), "Upgrade": "websocket", "Connection": "Upgrade"}
        headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Version": "13"}
        connection = http.client.HTTPConnection(own, timeout=20)
        connection.request("GET", "/", headers=headers | ({"Origin": origin.format(own)} if origin else {}))
        assert connection.getresponse().status == status
        connection.close()

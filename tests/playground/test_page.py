"""The page itself, in headless Chromium. Software rendering is slow, so each test does much in one visit."""

import pytest

import navmesh as nm
from navmesh.playground import Playground
from tests.playground.browser import chromium, visit
from tests.playground.scenes import PILLAR


def is_blue(red, green, blue):
    return blue > red + 30


def is_grey(red, green, blue):
    return max(red, green, blue) < min(red, green, blue) + 25 < 245


def is_orange(red, green, blue):
    return red > blue + 80


def test_every_tool_on_a_2d_level(tmp_path):
    chromium()
    with Playground(PILLAR, port=0) as playground, visit(playground) as visitor:
        visitor.wait_to_see({(8.5, 1): is_blue, (5, 5): is_grey})
        visitor.click((5, 5))
        visitor.wait_for("error", "is off the mesh")
        visitor.click((1, 5))
        visitor.until(lambda: not visitor.text("error"))
        visitor.click((9, 5))
        visitor.wait_for("routes", "shortest")
        assert float(visitor.text("routes").split("shortest")[1].split()[0]) == pytest.approx(9.211, abs=0.1)

        visitor.use("Obstacle")
        visitor.click((2, 9))
        visitor.wait_to_see({(2, 9): is_orange})
        visitor.drag((2, 9), (8, 9))
        visitor.until(lambda: playground.mesh.obstacles[0].position == pytest.approx((8, 9), abs=0.2))

        visitor.use("Link")
        visitor.click((3, 4))
        visitor.click((7, 4))
        visitor.wait_for("summary", "1 link")

        visitor.use("Spawn")
        visitor.click((2, 1))
        visitor.wait_for("agents", "10 agents")
        visitor.use("Send")
        visitor.click((8, 1))
        visitor.until(lambda: playground._sandbox.agent_positions[:, 0].min() > 6)

        visitor.press("Save", "tab")
        with visitor.page.expect_download() as download:
            visitor.press("Download the mesh")
        download.value.save_as(tmp_path / download.value.suggested_filename)
    saved = nm.load(tmp_path / "level.navmesh")
    assert (len(saved.obstacles), len(saved.links)) == (1, 1)


def test_floors_stages_and_sliders_on_a_3d_level():
    chromium()
    with Playground(port=0, agent_radius=0.5) as playground, visit(playground) as visitor:
        visitor.wait_to_see({(3, 3, 12): is_blue})
        visitor.click((3, 3, 12))
        visitor.slide("Cut above", 1)
        visitor.until(lambda: playground._picture.look.cut == 1)
        visitor.click((3, 0, 12))
        visitor.wait_for("routes", "shortest")
        assert playground._sandbox.start == pytest.approx((3, 3, 12), abs=0.3)
        assert playground._sandbox.goal == pytest.approx((3, 0, 12), abs=0.3)

        visitor.choose("Stage", "Cells")
        visitor.wait_to_see({(23.65, 0, 10): is_orange})  # within the radius of the edge

        visitor.press("Bake", "tab")
        visitor.slide("Agent radius", 0.8)
        visitor.until(lambda: playground.mesh.agent_radius == 0.8)

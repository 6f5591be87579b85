"""The page itself, in headless Chromium. Software rendering is slow, so each test does much in one visit."""

import numpy as np
import pytest

import navmesh as nm
from navmesh.playground import Playground
from navmesh.playground.downloads import FORMATS
from tests.playground.browser import launched, visit
from tests.playground.scenes import MUD, PILLAR, vaulted_hall, write_harbour


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def harbour(browser, tmp_path):
    with pytest.warns(nm.NavMeshWarning, match="Plank"):
        playground = Playground(write_harbour(tmp_path), port=0)
    with playground, visit(browser, playground) as visitor:
        yield playground, visitor


def is_blue(red, green, blue):
    return blue > red + 30


def is_grey(red, green, blue):
    return max(red, green, blue) < min(red, green, blue) + 12 < 235


def is_dark_grey(red, green, blue):
    return max(red, green, blue) < min(red, green, blue) + 25 < 200


def is_orange(red, green, blue):
    return red > blue + 80


def is_pink(red, green, blue):
    return min(red, blue) > green + 15


def is_white(red, green, blue):
    return min(red, green, blue) > 245


def test_every_tool_on_a_2d_level(browser):
    with Playground(PILLAR, port=0, agent_radius=0.1) as playground, visit(browser, playground) as visitor:
        mesh = playground.mesh
        visitor.until(lambda: visitor.page.title() == "level – navmesh playground")
        visitor.until(lambda: visitor.highlighted() == ["Path"])
        visitor.wait_to_see({(8.5, 1): is_blue, (5, 5): is_dark_grey})
        visitor.click((5, 5))
        visitor.wait_for("error", "is off the mesh")
        visitor.click((1, 5))
        visitor.until(lambda: not visitor.text("error"))
        visitor.click((9, 5))
        visitor.wait_for("routes", "shortest")
        assert float(visitor.text("routes").split("shortest")[1].split()[0]) == pytest.approx(9.33, abs=0.15)
        visitor.wait_for("terms", "corridor:")
        for term in ("unity", "astar", "shortest", "length", "cost", "nodes", "time"):
            assert term in visitor.text("routes") and f"{term}: " in visitor.text("terms")
        assert "Walkable, cost 1" in visitor.text("summary")

        visitor.use("Obstacle")
        visitor.click((2, 9))
        visitor.wait_to_see({(2, 9): is_orange})
        visitor.drag((2, 9), (9, 5))
        visitor.wait_for("routes", "An obstacle covers the goal, so the path ends beside it")

        visitor.use("Paint")
        visitor.double_click((8, 9))
        visitor.until(lambda: mesh.painted_areas)
        visitor.use("Link")
        visitor.double_click((3, 4))
        visitor.wait_for("status", "the other end")
        visitor.click((7, 4))
        visitor.wait_for("summary", "1 link")
        assert len(mesh.painted_areas) == 1 and mesh.links[0].end - mesh.links[0].start == pytest.approx(
            (4, 0), abs=0.2
        )

        visitor.use("Spawn")
        visitor.until(lambda: visitor.highlighted() == ["Spawn"])
        visitor.click((2, 1))
        visitor.wait_for("agents", "10 agents")
        visitor.use("Send")
        visitor.click((8, 1))
        visitor.until(lambda: "destination" in playground._sandbox.pins)
        visitor.use("Spawn")
        visitor.click((2, 1))
        visitor.wait_for("agents", "20 agents")
        visitor.until(lambda: playground._sandbox.agents.positions[:, 0].min() > 6)

        visitor.use("Remove")
        visitor.click((9, 5))
        visitor.until(lambda: "covers" not in visitor.text("routes"))
        assert mesh.obstacles == ()


def test_the_buildings_walls_floors_and_sliders(browser):
    with Playground(port=0, agent_radius=0.5) as playground, visit(browser, playground) as visitor:
        # These are in both triangles of one wall's side, and the blue floor is behind them.
        visitor.wait_to_see(
            {(3, 3, 14): is_blue} | {(x, y, 10.3): is_grey for x in (8, 13) for y in (3.6, 5)}
        )
        visitor.click((3, 3, 14))
        visitor.wait_for("status", "the goal")
        visitor.slide("Cut above", 1)
        visitor.until(lambda: playground._picture.look.cut == 1)
        visitor.click((3, 0, 12))
        visitor.wait_for("routes", "shortest")
        ends = np.array([pin.position for pin in playground._sandbox.pins.values()])
        assert ends == pytest.approx(np.array([(3, 3, 14), (3, 0, 12)]), abs=0.3)

        visitor.press("Bake", "tab")
        visitor.slide("Agent radius", 0.8)
        visitor.until(lambda: playground.mesh.agent_radius == 0.8)


def test_the_floor_under_a_vault_and_a_radius_that_fails(browser):
    level = vaulted_hall()
    with Playground(level, port=0, agent_radius=0.7) as playground, visit(browser, playground) as visitor:
        visitor.choose("Stage", "Cells")
        visitor.wait_for("summary", "walkable")
        visitor.wait_to_see({(6, 0, 4.5): is_blue, (6, 0, 7.6): is_orange})
        assert "Roofs are hidden" in visitor.text("summary")

        visitor.press("Bake", "tab")
        visitor.slide("Agent radius", 4)
        visitor.wait_for("failure", "does not match the sliders")
        visitor.press("Show", "tab")
        visitor.choose("Stage", "Navmesh")
        visitor.wait_for("summary", "Walkable, cost 1")
        assert "does not match the sliders" in visitor.text("failure") and playground.mesh.agent_radius == 0.7
        visitor.press("Bake", "tab")
        visitor.slide("Agent radius", 1)
        visitor.until(lambda: not visitor.text("alerts"))
        assert playground.mesh.agent_radius == 1


def test_a_scenes_warning_costs_and_agents(harbour):
    playground, visitor = harbour
    visitor.wait_for("warnings", "the link '<b>Plank' is left out")

    visitor.use("Paint")
    visitor.until(lambda: float(visitor.box_beside("Cost").input_value()) == 4)
    visitor.choose("Area", "Mud (area 3)")
    visitor.until(lambda: float(visitor.box_beside("Cost").input_value()) == 5)
    visitor.click((0, 0, 0))
    visitor.until(lambda: playground.mesh.painted_areas)
    assert playground.mesh.painted_areas[0].area == MUD and playground.mesh.get_area_cost(MUD) == 5
    visitor.slide("Cost", 9)
    visitor.wait_for("summary", "Mud, cost 9")

    visitor.use("Spawn")
    visitor.click((2, 0, -2))
    visitor.wait_for("agents", "12 agents")
    visitor.choose("Agent type", "Ogre")
    visitor.until(lambda: playground.mesh.agent_radius == 1)
    visitor.use("Paint")
    assert "12 agents" in visitor.text("agents") and "1 of another agent type" in visitor.text("agents")

    visitor.press("Clear")
    visitor.wait_for(
        "notice", "Cleared 10 agents, 1 painted area, 1 changed cost. The scene's own agents stay."
    )
    visitor.until(lambda: visitor.text("agents").startswith("2 agents"))
    visitor.until(lambda: float(visitor.box_beside("Cost").input_value()) == 5)
    assert playground.mesh.get_area_cost(MUD) == 5


def test_dragging_a_surface_and_an_obstacle_from_it_to_a_tilted_one(harbour):
    playground, visitor = harbour
    mesh, shift = playground.mesh, np.array((0, 0, 12))
    visitor.wait_to_see({(x, 0.5, 0): is_pink for x in (0, 14)} | {(28, 0.8, 0): is_pink})
    visitor.click((11, 0, 3))
    visitor.wait_for("status", "the goal")
    visitor.use("Obstacle")
    visitor.click((11, 0, -3))
    visitor.until(lambda: len(mesh.obstacles) == 2)
    visitor.use("Paint")
    visitor.click((13, 0, 3))
    visitor.until(lambda: mesh.painted_areas)

    def places():
        things = mesh.surfaces[1], *mesh.obstacles, *mesh.painted_areas, playground._sandbox.pins["start"]
        return np.array([each.position for each in things])

    before, side = places(), np.array((12, -1.2, -5))  # a point on the deck's own side
    visitor.wait_to_see({tuple(side): is_grey})
    visitor.drag((14, 0.5, 0), (14, 0.5, 0) + shift)
    visitor.until(lambda: np.abs(places() - before - shift).max() < 1)
    visitor.wait_to_see({tuple(side): is_white, tuple(side + shift): is_grey, (11, 0.7, 9): is_orange})
    visitor.until(lambda: np.ptp(places() - before, axis=0).max() < 1e-6)

    visitor.drag((11, 0.7, 9), (28, 0.7, -3))
    visitor.until(lambda: mesh.obstacles[-1].surface is mesh.surfaces[2])


@pytest.mark.filterwarnings("ignore:.*heights are ignored")
def test_every_format_downloads_says_what_it_loses_and_reopens(harbour, tmp_path):
    playground, visitor = harbour
    visitor.press("Save", "tab")
    for suffix in FORMATS:
        visitor.choose("Format", suffix)
        visitor.until(lambda: "Saved" not in visitor.text("saving"))
        visitor.wait_for("saving", FORMATS[suffix])
        with visitor.page.expect_download() as download:
            visitor.press("Download the mesh")
        file = tmp_path / download.value.suggested_filename
        download.value.save_as(file)
        visitor.wait_for("saving", f"Saved {file.name}")
        report, mesh = visitor.text("saving").partition("Saved")[2], nm.load(file)
        assert file.suffix == suffix
        assert mesh.to_shapely().area == pytest.approx(playground.mesh.to_shapely().area, rel=0.03)
        assert ("nothing lost" in report) == (len(mesh.obstacles) == 1) == (mesh.get_area_cost(MUD) == 5)
        assert ("costs are lost" in report) == (suffix in (".geojson", ".bin", ".asset"))
        assert ("mirrored" in report) == (mesh.dimensions == 3 and not mesh.left_handed) == (suffix == ".bin")
        assert ("2D" in report) == (mesh.dimensions == 2)

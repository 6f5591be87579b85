import numpy as np
import pytest
import shapely
from PIL import Image

import navmesh as nm
from navmesh import levels
from navmesh.playground import reports
from tests.playground.scenes import HALVES, PILLAR, ROOM, Scene


def test_ground_is_coloured_by_area_and_the_legend_escapes_names():
    scene = Scene(ROOM, areas=[(shapely.box(4, 2, 6, 8), 3)])
    scene.mesh.area_names[3] = "<b>Mud"
    scene.mesh.set_area_cost(3, 4)
    scene.look.edges = False
    areas = {figure.colour: scene.area(figure) for figure in scene.figures("ground").values()}
    legend = {words: areas[colour] for words, colour in scene.picture.legend.items()}
    assert legend == pytest.approx({"Walkable, cost 1": 88, "<b>Mud, cost 4": 12})
    assert "&lt;b&gt;Mud" in reports.summary(scene.picture)


@pytest.mark.parametrize(
    ("level", "areas"),
    [(HALVES, [60, 30]), (levels.boxes([((0, -1, 0), (5, 0, 5)), ((8, -1, 0), (18, 0, 5))]), [36, 16])],
)
def test_ground_is_coloured_by_island_largest_first(level, areas):
    scene = Scene(level)
    scene.look.colouring, scene.look.edges = "Island", False
    assert [scene.area(figure) for figure in scene.figures("ground").values()] == pytest.approx(
        areas, rel=0.2
    )


def test_a_heightmap_opens_as_terrain(tmp_path):
    Image.fromarray((np.indices((9, 9))[0] ** 2).astype("u1")).save(tmp_path / "slope.png")
    scene = Scene(tmp_path / "slope.png", height_scale=10)
    assert scene.mesh.bounds[1] == pytest.approx((8, 640 / 255, 8)) and scene.figures("ground")


def test_the_corridor_holds_its_path():
    scene = Scene(PILLAR)
    scene.click("Path", (1, 5), (9, 5))
    figures = scene.figures("routes")
    corridor = shapely.union_all(shapely.polygons(figures["corridor"].corners[..., :2]))
    assert corridor.buffer(1e-6).contains(shapely.multilinestrings(figures["astar"].segments[..., :2]))
    assert scene.area(figures["corridor"]) < PILLAR.area


def test_the_corridor_lies_on_the_ground():
    scene = Scene(height_mesh=True)
    scene.click("Path", (22, 0, 2), (2, 3, 9))
    draped = scene.figures("routes")["corridor"]
    scene.look.stage = "Triangles"
    assert scene.area(draped) == pytest.approx(scene.area(scene.figures("routes")["corridor"]))
    for center in scene.sandbox.space.to_level(draped.corners.mean(axis=1)):
        assert scene.mesh.sample_position(center).distance < 0.35


def test_stages_show_every_cell_and_voxel_once():
    scene = Scene()
    stages = nm.bake_stages(levels.two_floors(), agent_radius=0.3)
    scene.look.stage = "Cells"
    cells = scene.figures("ground")
    assert scene.area(cells["walkable"]) == pytest.approx(np.sum(stages.cell_states == 0) * 0.01)
    assert sum(map(scene.area, cells.values())) == pytest.approx(len(stages.cells) * 0.01)
    scene.look.stage = "Voxels"
    a, b, c = scene.sandbox.space.to_level(scene.figures("ground")["solid"].corners).transpose(1, 0, 2)
    assert np.sum(a * np.cross(b, c)) / 6 == pytest.approx(np.ptp(stages.voxels[..., 1], axis=1).sum() * 0.01)
    scene.look.stage = "Outlines"
    assert len(scene.figures("ground")["simplified"].segments) == sum(
        len(ring) - 1 for ring in stages.outlines
    )


def test_a_large_level_shows_its_stages_round_the_click(monkeypatch):
    monkeypatch.setattr("navmesh.playground.levels.STAGE_WINDOW", 20)
    scene = Scene()
    scene.look.stage = "Cells"
    scene.click("Obstacle", (21, 0, 10))
    points = scene.sandbox.space.to_level(scene.figures("ground")["walkable"].corners)
    assert np.abs(points - (21, 0, 10)).max() == pytest.approx(1, abs=0.11)
    assert "a part of it" in reports.summary(scene.picture)
    assert scene.blocks == []


def test_only_layers_that_changed_get_a_new_key():
    scene = Scene(ROOM)

    def changed_by(*click):
        before = scene.picture.layers()
        scene.click(*click)
        return {name for name, layer in scene.picture.layers().items() if layer.key != before[name].key}

    assert changed_by("Path", (1, 1)) == {"routes", "pins"}
    assert changed_by("Obstacle", (5, 5)) == {"ground", "links", "routes", "blocks", "agents", "tiles"}


def test_a_mesh_that_is_carved_away_still_draws():
    scene = Scene(ROOM)
    scene.click("Path", (1, 1), (2, 2))
    scene.options.obstacle_size, scene.look.colouring = 30, "Island"
    scene.click("Obstacle", (5, 5))
    assert {name: layer.draw() for name, layer in scene.picture.layers().items()}["ground"].keys() == {
        "edges"
    }
    assert "Invalid: the start is off the mesh" in reports.routes(scene.sandbox)

"""Which faces are hidden as roofs, in the level and in the stages of its bake."""

import numpy as np
import pytest
import trimesh

import navmesh as nm
from navmesh import levels
from navmesh.playground import reports
from tests.playground.scenes import Scene, vaulted_hall

FLOOR = (0, -1, 0), (20, 0, 20)


def shown_corners(scene):
    return scene.sandbox.space.to_level(scene.figures("level")["solid"].corners)


def seen_from_above(scene, point):
    """Returns the height of the first thing that is drawn at a point, and the legend's words for it."""
    figures = scene.figures("level") | scene.figures("ground")
    distances = {words: scene.ray(point).distance_to(figure.corners) for words, figure in figures.items()}
    words = min(distances, key=distances.get)
    return scene.sandbox.space.to_level(scene.ray(point).at(distances[words]))[1], words


def test_the_default_building_is_drawn_whole():
    scene = Scene()
    assert len(shown_corners(scene)) == len(levels.two_floors()[1])
    assert "Roofs are hidden" not in reports.summary(scene.picture)


@pytest.mark.parametrize("seed", range(3))
def test_walls_and_pillars_of_any_height_are_drawn_whole(seed):
    random = np.random.default_rng(seed)
    lows = random.uniform(1, 15, (8, 3)) * (1, 0, 1)
    sizes = [random.permutation((0.3, 4.0)) for _ in lows]
    walls = [(low, low + (x, random.uniform(1, 9), z)) for low, (x, z) in zip(lows, sizes, strict=True)]
    level = levels.boxes([FLOOR, *walls])
    assert len(shown_corners(Scene(level))) == len(level[1])


def test_a_roof_that_carries_no_mesh_is_hidden_until_it_is_asked_for():
    scene = Scene(levels.boxes([FLOOR, ((0, 3, 0), (20, 4, 20))]), reachable_from=(5, 0, 5))
    assert "Roofs are hidden" in reports.summary(scene.picture)
    tops = []
    for scene.look.roofs in (False, True):
        tops.append(scene.sandbox.space.to_level(scene.ray((5, 0, 6)).meet(scene.picture.clickable()))[1])
    assert tops == pytest.approx([0, 4], abs=0.2)


def test_an_upper_floor_keeps_the_triangles_that_its_mesh_does_not_reach():
    bridge = trimesh.creation.box(bounds=((2, 4, 2), (18, 4.2, 18))).subdivide_to_size(1)
    scene = Scene([levels.boxes([FLOOR]), bridge], agent_radius=2)
    tops = shown_corners(scene)[(shown_corners(scene)[..., 1] > 4.2 - 1e-6).all(axis=1)]
    assert trimesh.triangles.area(tops).sum() == pytest.approx(256)


def test_a_floor_that_is_wound_the_wrong_way_is_no_roof():
    vertices, faces = levels.boxes([FLOOR])
    upside_down = np.array([(25, 0, 0), (35, 0, 0), (25, 0, 10)]), [(0, 1, 2)]
    scene = Scene([(vertices, faces), upside_down])
    scene.look.stage, scene.look.level = "Cells", False
    assert seen_from_above(scene, (27, 0, 2))[1] == "too steep"


@pytest.mark.parametrize(("stage", "words"), [("Cells", "walkable"), ("Voxels", "solid")])
def test_the_early_stages_show_the_floor_under_a_vault(stage, words):
    scene = Scene(vaulted_hall())
    scene.look.stage = stage
    assert seen_from_above(scene, (6.05, 0, 4.55)) == (pytest.approx(0, abs=0.2), words)
    scene.look.roofs = True
    assert seen_from_above(scene, (6.05, 0, 4.55))[0] == pytest.approx(5, abs=0.3)


def test_cells_under_a_hidden_roof_keep_the_states_that_it_gives_them():
    scene = Scene(vaulted_hall())
    scene.sandbox.rebuild({"agent_height": 4})
    scene.look.stage = "Cells"
    stages = nm.bake_stages(vaulted_hall(), agent_height=4)
    on_floor = stages.cell_states[np.abs(stages.cells[:, 1]) < 0.2]
    cells = scene.figures("ground")
    for words, state in (("walkable", nm.CellState.WALKABLE), ("low ceiling", nm.CellState.LOW_CEILING)):
        floor = cells[words]._replace(corners=cells[words].corners[cells[words].corners[:, 0, 2] < 0])
        assert scene.picture.hides_roofs and scene.area(floor) == pytest.approx(
            np.sum(on_floor == state) / 36
        )


def test_the_dungeons_floor_shows_among_its_cells(data):
    scene = Scene(data / "levels" / "dungeon.obj")
    scene.look.stage = "Cells"
    for point in ((0, 10, -12), (0, 10, -20), (10, 10, -40)):
        assert seen_from_above(scene, point) == (pytest.approx(10, abs=0.3), "walkable")


def test_a_level_with_no_walkable_ground_still_shows_the_cells_under_its_vault():
    scene = Scene(vaulted_hall(), agent_radius=4, voxel_size=0.2)
    scene.look.stage, scene.look.level = "Cells", False
    assert "There is no mesh" in reports.alerts(scene.sandbox, [])
    assert seen_from_above(scene, (6.05, 0, 4.55))[1] == "within the radius of an edge"

"""What the page says of a download must be what opening that file shows."""

import numpy as np
import pytest
import shapely

import navmesh as nm
from navmesh import levels
from navmesh.formats.saving import MESH_SUFFIXES
from navmesh.playground import reports
from navmesh.playground.downloads import FORMATS, download
from tests.playground.scenes import HALVES, Scene

TRIANGLE = np.array([(0.0, 0), (12, 0), (0, 6)])  # Its mirror image is no turn of it.


def triangle_mesh(up, is_mirrored):
    if up is None:
        mesh = nm.from_polygons(shapely.Polygon(TRIANGLE))
        mesh.y_down = is_mirrored
    else:
        corners = np.insert(TRIANGLE, "xyz".index(up), 0, axis=1)
        mesh = nm.from_triangles(corners, [(0, 2, 1) if up == "y" else (0, 1, 2)], up=up)
        mesh.left_handed = is_mirrored
    return mesh


def is_drawn_clockwise(scene):
    """Whether the page shows the triangle's corners clockwise, from its right angle by way of its long leg."""
    hull = shapely.multipoints(scene.sandbox.ground.corners.reshape(-1, 3)[:, :2]).convex_hull
    corners = shapely.get_coordinates(hull.simplify(0.01))[:-1]
    assert len(corners) == 3
    opposite_sides = np.linalg.norm(np.roll(corners, 1, axis=0) - np.roll(corners, 2, axis=0), axis=1)
    return not shapely.LinearRing(corners[np.argsort(opposite_sides)]).is_ccw


def test_every_format_that_can_be_saved_is_offered():
    assert sorted(FORMATS) == sorted(MESH_SUFFIXES)


@pytest.mark.parametrize("up", [None, "y", "z"])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_the_page_says_mirrored_just_when_the_file_reopens_so(up, is_mirrored, tmp_path):
    scene = Scene(triangle_mesh(up, is_mirrored))
    for suffix in FORMATS:
        said = any("mirrored" in loss for loss in download(scene.mesh, "level", suffix).losses)
        assert said == (is_drawn_clockwise(scene) != is_drawn_clockwise(scene.reopened(suffix, tmp_path))), (
            suffix
        )


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_download_is_the_mesh_as_edited_but_for_the_losses_that_it_lists(suffix, tmp_path):
    scene = Scene(HALVES, agent_radius=0.2)
    scene.click("Obstacle", (2, 2))
    scene.click("Paint", (7, 2))
    scene.click("Link", (5, 5), (5, 8))
    saved, mesh = download(scene.mesh, "level", suffix), scene.reopened(suffix, tmp_path).mesh
    assert saved.name == ("level.navmesh" if suffix == ".navmesh" else f"level-navmesh{suffix}")
    assert (
        mesh.to_shapely().area == pytest.approx(scene.mesh.to_shapely().area, rel=1e-4)
        and len(mesh.links) == 1
    )
    report, is_whole = reports.saving(suffix, saved), suffix in (".navmesh", ".obj", ".glb")
    assert is_whole == ("nothing lost" in report) == bool(mesh.obstacles) == (mesh.get_area_cost(3) == 4)
    assert is_whole != (
        "0 movable obstacles, not 1" in report and "costs are lost" in report.split("again:")[1]
    )
    assert "/" not in "".join(saved.warnings + saved.losses)


def test_the_page_says_when_a_file_cannot_be_opened_again():
    (loss,) = download(nm.bake(levels.two_floors()), "house", ".geojson").losses
    assert loss.startswith("it is refused") and "floor" in loss


def test_a_downloaded_glb_is_not_baked_again(tmp_path):
    scene = Scene(agent_radius=0.5)
    areas = [each.mesh.to_trimesh().area for each in (scene, scene.reopened(".glb", tmp_path))]
    assert areas[0] == pytest.approx(areas[1], rel=1e-4)

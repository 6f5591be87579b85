import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import navmesh as nm
from navmesh.plot.mesh import plot_mesh, png_bytes

SQUARE = np.array([(0, 0), (4, 0), (4, 2), (0, 2)], float)
HALVES = np.array([(0, 1, 2), (0, 2, 3)])


@pytest.fixture(autouse=True)
def no_figures():
    plt.close("all")
    yield
    plt.close("all")


def two_squares(up, shift):
    axis = "xyz".index(up)
    vertices = np.vstack(
        [np.insert(SQUARE, axis, 0, axis=1), np.insert(SQUARE + (shift, 0), axis, 3, axis=1)]
    )
    return vertices, np.vstack([HALVES, HALVES + 4]), np.zeros(4, int)


@pytest.mark.parametrize(("up", "second_axis"), [("y", "z"), ("z", "y")])
def test_only_stacked_floors_are_drawn_in_3d(up, second_axis):
    assert plot_mesh(two_squares(up, 1), up=up).name == "3d"
    ax = plot_mesh(two_squares(up, 4), up=up)
    assert ax.name == "rectilinear" and ax.get_ylabel() == second_axis
    assert ax.dataLim.bounds == (0, 0, 8, 2)


def test_paths_links_and_areas_are_drawn_on_the_given_axes():
    ax, path, link = plt.subplot(), [[1, 1], [3, 1]], [[0, 0], [4, 2]]
    assert plot_mesh((SQUARE, HALVES, np.array([0, 5])), up=None, ax=ax, paths=[path, []], links=[link]) is ax
    assert [line.get_xydata().tolist() for line in ax.lines[:2]] == [link, path]
    assert [text.get_text() for text in ax.get_legend().texts] == ["Walkable", "area 5"]


@pytest.mark.parametrize("triangles", [HALVES, HALVES[:0]])
def test_png_bytes_leaves_pyplot_alone(triangles):
    picture = Image.open(io.BytesIO(png_bytes((SQUARE, triangles, np.zeros(len(triangles), int)), up=None)))
    assert picture.format == "PNG" and not plt.get_fignums()


@pytest.mark.parametrize("up", "yz")
def test_a_terrain_shows_its_hill_its_hole_and_its_areas_where_they_are(up):
    y, x = np.indices((60, 120))
    heights = np.maximum(0, 8 - np.hypot(x - 30, y - 20) / 2)
    heights[40:50, 80:90] = np.nan
    ax = nm.from_heightmap(heights, up=up, cell_areas=np.where(x > 110, 4, 0)).plot()
    (image,) = ax.images
    pixels = np.asarray(image.get_array(), int)[::15, ::15][:30, :60]  # one for every second cell
    assert image.origin == "lower" and image.get_extent() == pytest.approx((0, 119, 0, 59))
    assert pixels[22, 42, 3] == 0 and pixels[7, 42, 3] == 255
    plain, summit, painted = pixels[25, 5], pixels[10, 15], pixels[25, 58]
    assert plain[1] > plain[0] and summit[0] > summit[1] and painted[2] > painted[1]
    assert pixels[13, 12].sum() > 1.2 * pixels[7, 18].sum()  # lit from the upper left


def test_a_level_with_a_ramp_keeps_its_triangles():
    heights = np.clip(np.indices((9, 200))[1] - 100, 0, 4) / 2
    vertices, triangles, _ = nm.from_heightmap(heights).calculate_triangulation(detail=True)
    assert not nm.from_triangles(vertices, triangles).plot().images

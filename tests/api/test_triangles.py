import numpy as np
import pytest
import shapely

import navmesh as nm
from navmesh.baking.triangles import tile_from_triangles
from navmesh.mesh.faces import doubled_areas


def soup(*quads):
    """Unwelded triangles of mixed winding."""
    corners = np.array([[quad[k] for k in (0, 1, 2, 0, 3, 2)] for quad in quads], float)
    return corners.reshape(6 * len(quads), -1), np.arange(6 * len(quads)).reshape(-1, 3)


def box(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def floor(left, right, height, near=0, far=2):
    return [(x, height, z) for x, z in box(left, near, right, far)]


def test_an_unwelded_import_is_one_island():
    mesh = nm.from_triangles(*soup(box(0, 0, 4, 4), box(4, 0, 8, 2), box(4, 2, 8, 4)))
    assert mesh.calculate_path((1, 1), (7, 3)).length == pytest.approx(6.325, abs=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_the_only_walls_of_a_shattered_floor_are_its_outline(seed):
    rng = np.random.default_rng(seed)
    pieces = [np.array([(0, 0), (30, 0), (30, 20)], float), np.array([(0, 0), (30, 20), (0, 20)], float)]
    for _ in range(60):  # each cut leaves a T-junction
        a, b, c = np.roll(pieces.pop(rng.integers(len(pieces))), rng.integers(3), axis=0)
        middle = a + (b - a) * rng.uniform(0.3, 0.7)
        pieces += [np.array([a, middle, c]), np.array([c, b, middle])]
    pieces = [piece for piece in pieces if rng.random() > 0.1]
    corners = np.pad(np.array(pieces + pieces[:5]) @ [[0.8, 0.6], [-0.6, 0.8]], ((0, 0), (0, 0), (0, 1)))
    shapes = shapely.buffer(shapely.polygons(corners[..., :2]), 1e-7, join_style="bevel")
    expected = shapely.union_all(shapes)

    surface = tile_from_triangles(
        corners + rng.uniform(-2e-6, 2e-6, corners.shape), np.zeros(len(corners), int)
    )
    tails = surface.corners.reshape(-1, 3)[:, :2]
    heads = np.roll(surface.corners, -1, axis=1).reshape(-1, 3)[:, :2]
    joined = surface.twins >= 0
    assert (tails[joined] == heads[surface.twins[joined]]).all()
    assert doubled_areas(surface.corners).min() > 0
    assert doubled_areas(surface.corners).sum() / 2 == pytest.approx(expected.area, abs=1e-2)
    assert np.linalg.norm((heads - tails)[~joined], axis=1).sum() == pytest.approx(expected.length, abs=1e-2)


@pytest.mark.parametrize(("step_height", "joined"), [(0, False), (0.29, False), (0.3, True)])
def test_seams_join_within_the_step_height(step_height, joined):
    riser = [(4, 0, 0), (4, 0.3, 0), (4, 0.3, 2), (4, 0, 2)]
    mesh = nm.from_triangles(*soup(floor(0, 4, 0), riser, floor(4, 8, 0.3, 0.5, 3)), step_height=step_height)
    assert mesh.is_reachable((1, 0, 1), (7, 0.3, 1)) == joined


def test_stacked_floors_join_their_nearest_neighbours():
    mesh = nm.from_triangles(
        *soup(floor(0, 4, 0), floor(4, 8, 3.1), floor(0, 4, 3), floor(4, 8, 0.1)), step_height=4
    )
    assert mesh.is_reachable((1, 0, 1), (7, 0.1, 1)) and mesh.is_reachable((1, 3, 1), (7, 3.1, 1))
    assert not mesh.is_reachable((1, 0, 1), (7, 3.1, 1))


@pytest.mark.parametrize("up", ["y", "z"])
def test_a_path_stays_on_a_ready_strip(up):
    axes = [0, 1, 2] if up == "y" else [0, 2, 1]
    vertices, triangles = soup(floor(0, 4, 0), [(4, 0, 0), (8, 2, 0), (8, 2, 2), (4, 0, 2)], floor(8, 12, 2))
    mesh = nm.from_triangles(vertices[:, axes], triangles.ravel(), up=up)
    points = mesh.calculate_path(np.array([1, 0, 1])[axes], np.array([11, 2, 1])[axes]).surface_points()
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).sum() == pytest.approx(10.472, abs=1e-3)


def test_weld_distance_closes_gaps_and_corners_do_not_join():
    apart = soup(box(0, 0, 4, 4), box(4.01, 1, 8, 4), box(8, 4, 9, 5))
    assert not nm.from_triangles(*apart).is_reachable((1, 2), (7, 2))
    welded = nm.from_triangles(*apart, weld_distance=0.02)
    assert welded.calculate_path((1, 2), (7, 2)).length == pytest.approx(6)
    assert not welded.is_reachable((1, 2), (8.5, 4.5))


def test_areas_follow_unitys_precedence_among_repeats():
    twice = soup(box(0, 0, 1, 1), box(0, 0, 1, 1))
    mesh = nm.from_triangles(*twice, triangle_areas=[3, 1, 5, 9])
    assert mesh.calculate_triangulation().areas.tolist() == [5]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vertices": [(0, 0), (1, 0), (0, np.nan)]}, "finite"),
        ({"vertices": [0, 1, 2]}, "shape"),
        ({"vertices": [(0, 0, 0), (1, 0, 0), (0, 1, 0)]}, "up axis"),
        ({"triangles": [(0, 1, 3)]}, "out of range"),
        ({"triangles": []}, "empty"),
        ({"triangle_areas": [32]}, "0 to 31"),
        ({"triangle_areas": [0, 0]}, "one a triangle"),
        ({"triangle_areas": [1]}, "NOT_WALKABLE"),
        ({"weld_distance": 5}, "weld_distance"),
        ({"step_height": -1}, "step_height"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(nm.InvalidInputError, match=message):
        nm.from_triangles(**{"vertices": [(0, 0), (1, 0), (0, 1)], "triangles": [(0, 1, 2)], **change})

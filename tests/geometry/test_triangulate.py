from fractions import Fraction

import numpy as np
import pytest
import shapely

import navmesh as nm
from navmesh.errors import InvalidInputError
from navmesh.geometry import triangulate as module
from navmesh.geometry.predicates import CIRCLE_TERMS, is_on_circle

SQUARE = np.array([[0, 0], [4, 0], [4, 4], [0, 4], [0, 0]], float)


@pytest.fixture(params=["triangle", "pythoncdt"])
def triangulate(request, monkeypatch):
    pytest.importorskip(request.param)
    monkeypatch.setattr(module, "_backend", lambda: request.param)
    return module.triangulate


def test_repeated_points_and_segments_are_merged(triangulate):
    triangles = triangulate(SQUARE, [[0, 1], [1, 2], [2, 3], [3, 4], [4, 0], [1, 0]])
    assert shapely.area(shapely.polygons(SQUARE[triangles])).tolist() == [8, 8]
    assert shapely.is_ccw(shapely.linearrings(SQUARE[triangles])).all()


def test_points_in_a_line_give_nothing(triangulate):
    assert len(triangulate(np.array([[0.0, 0], [1, 1], [2, 2]]), [[0, 1]])) == 0


def test_crossing_segments_are_refused(triangulate):
    with pytest.raises(InvalidInputError, match="cross"):
        triangulate(SQUARE, [[0, 2], [1, 3]])


def with_each_library(monkeypatch, work):
    for library in ("triangle", "pythoncdt"):
        pytest.importorskip(library)
        monkeypatch.setattr(module, "_backend", lambda library=library: library)
        yield work()


def circle_test(*points):
    """Positive if the fourth point is inside the circle through the others, in exact fractions."""
    *others, (x, y) = [tuple(map(Fraction, point)) for point in points]
    rows = [(px - x, py - y) for px, py in others]
    turns = zip(rows, rows[1:] + rows[:1], rows[2:] + rows[:2], strict=True)
    return sum((p[0] ** 2 + p[1] ** 2) * (q[0] * r[1] - q[1] * r[0]) for p, q, r in turns)


RING = np.array([(x, y) for x in range(-65, 66) for y in range(-65, 66) if x * x + y * y == 65**2], float)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (0.1, 0), (0.25, 5e6), (0.3, 4e6), (2.0**-30, 1)])
def test_the_circle_test_is_exact(scale, offset):
    rng, terms, ties = np.random.default_rng(1), np.empty(CIRCLE_TERMS), 0
    for trial in range(200):
        four = rng.permutation(RING)[:4] if trial % 2 else SQUARE[:4] * rng.integers(1, 9, 2) + trial
        four = four * scale + offset
        if trial % 3 == 0:
            four[0, 0] = np.nextafter(four[0, 0] or 1, np.inf)
        ties += (is_tie := circle_test(*four) == 0)
        assert is_on_circle(*four.view(complex).ravel(), terms) == is_tie
    assert 50 < ties < 200


@pytest.mark.parametrize("seed", range(12))
def test_both_libraries_give_the_same_delaunay_triangles(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    lattice = np.argwhere(rng.random((12, 12)) < 0.7) + 80
    points = np.vstack([SQUARE[:4] * 50 - 80, rng.permutation(RING), rng.permutation(lattice)])
    points = points * rng.choice([1, 0.1, 0.25]) + rng.choice([0, 5e6])
    segments = np.array([[0, 1], [1, 2], [2, 3], [3, 0], [4, 5]])
    one, other = with_each_library(monkeypatch, lambda: module.triangulate_distinct(points, segments))
    assert one.tolist() == other.tolist() == sorted(one.tolist())

    assert len(one) == 2 * len(points) - 6
    facing = {(a, b): c for row in one for a, b, c in (row, np.roll(row, 1), np.roll(row, 2))}
    assert (4, 5) in facing and len(facing) == 3 * len(one)
    for (a, b), c in facing.items():
        if a < b and (b, a) in facing and (a, b) != (4, 5):
            assert circle_test(*points[[a, b, c, facing[b, a]]]) <= 0


@pytest.mark.parametrize(
    "build",
    [
        lambda: nm.bake(nm.levels.two_floors(), agent_radius=0.3),
        lambda: nm.from_polygons(nm.levels.rooms(4), agent_radius=0.3),
        lambda: nm.from_polygons(nm.levels.rooms(4)),
        lambda: nm.from_grid(np.random.default_rng(1).random((40, 40)) > 0.3),
    ],
)
def test_meshes_and_seeded_points_do_not_depend_on_the_library(monkeypatch, build):
    one, other = with_each_library(monkeypatch, build)
    for part in ("vertices", "triangles"):
        assert np.array_equal(*(getattr(mesh.calculate_triangulation(), part) for mesh in (one, other)))
    assert np.array_equal(one.random_points(50, seed=1), other.random_points(50, seed=1))

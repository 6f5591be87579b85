"""Carving stays sound where corners lie within a few tolerances of each other."""

import numpy as np
import pytest
import shapely
from shapely import LineString, Point, box

import navmesh as nm
from tests.world.stress import stress_level

ROOM = box(0, 0, 12, 12)


def lines(rng):
    return [LineString(rng.integers(1, 12, 2) + rng.integers(-3, 4, (3, 2))) for _ in range(4)]


def points(rng):
    return [Point(point) for point in rng.integers(1, 12, (14, 2))]


def chamfered_boxes(rng):
    lows = rng.integers(0, 12, (7, 2))
    boxes = [box(*low, *low + rng.integers(1, 4, 2)) for low in lows]
    return [shape.buffer(10 ** rng.uniform(-8, -5.5), quad_segs=2) for shape in boxes]


@pytest.mark.parametrize("make_shapes", [lines, points, chamfered_boxes])
def test_no_triangle_turns_over_and_no_wall_is_lost(make_shapes):
    for seed in range(60):
        mesh, shapes = nm.from_polygons(ROOM), make_shapes(np.random.default_rng(seed))
        for shape in shapes:
            mesh.add_obstacle(shape)
        vertices, triangles, _ = mesh.calculate_triangulation()
        a, b, c = (vertices @ (1, 1j))[triangles].T
        areas, blocked = ((b - a).conj() * (c - a)).imag / 2, shapely.union_all(shapes)
        assert areas.min() > 0 and areas.sum() == pytest.approx((ROOM - blocked).area, abs=1e-3)
        assert not mesh.to_shapely().buffer(-1e-3).intersects(blocked)


def test_a_line_that_ends_beside_another_still_blocks():
    mesh, wall = nm.from_polygons(ROOM), LineString([(2, 11), (3, 9)])
    for line in (LineString([(7, 10), (7, 13)]), LineString([(-1, 8), (3, 11)]), wall):
        mesh.add_obstacle(line)
    path = mesh.calculate_path((2, 9.3), (4, 9.6))
    assert path.length == pytest.approx(np.hypot(1, 0.3) + np.hypot(1, 0.6), abs=1e-4)


# Levels where an end lay right on a tolerance, a side made a flat triangle, or a slit leaked.
HARD_SEEDS = [205, 323, 375, 265, 477, 907, 1314, 2054]
HARD_SEEDS += [12021, 14971, 21212, 23430]  # a tiny edge lies close along a long one
HARD_SEEDS += [29726, 30489, 31954, 31961, 32046, 34095, 54930]  # rounding turns over a sliver on a side


@pytest.mark.parametrize("seed", [*range(8), *HARD_SEEDS])
def test_carves_reachability_and_radius_paths_agree_with_shapely(seed):
    level = stress_level(seed)
    for shape in level.shapes:
        shape.remove()
    assert level.mesh.to_shapely().area == pytest.approx(level.floor.area)


def test_a_steiner_point_in_line_with_a_tiny_edge_leaves_no_flat_triangle():
    level = stress_level(65862, check_every=5)
    assert level.mesh.to_shapely().is_valid

import math

import numpy as np
import pytest
import shapely

from navmesh.playground.space import SCENE_SPAN, Ray, Space, below

TRIANGLE = np.array([[(0.0, 0, 0), (4, 0, 0), (0, 4, 0)]])


@pytest.mark.parametrize("up", [None, "y", "z"])
def test_a_far_level_lies_round_the_origin(up):
    bounds = np.array([(5e5, 4e6, 100), (5e5 + 3, 4e6 + 4, 112)])[:, : 3 if up else 2]
    space = Space(bounds, up)
    low, high = space.to_scene(bounds)
    assert low == pytest.approx(-high)
    assert math.dist(low, high) == pytest.approx(SCENE_SPAN)
    assert space.to_level(np.array([low, high])) == pytest.approx(bounds, abs=1e-6)


@pytest.mark.parametrize("up", ["y", "z"])
def test_up_becomes_z_and_nothing_is_mirrored(up):
    space = Space(np.array([(-1.0, -1, -1), (1, 1, 1)]), up)
    axes = space.to_scene(np.eye(3)) / space.scale
    assert axes["xyz".index(up)] == pytest.approx((0, 0, 1))
    assert np.linalg.det(axes) == pytest.approx(1)


def test_a_ray_meets_the_nearest_triangle_ahead():
    stack = np.concatenate([TRIANGLE + (0, 0, height) for height in (0, 2, 9)] + [np.zeros((1, 3, 3))])
    assert Ray(np.array((0.0, 1, 5)), np.array((1.0, 0, -3))).meet(stack) == pytest.approx((1, 1, 2))
    assert Ray(np.array((1.0, 1, 5)), np.array((0.0, 0, 1))).meet(stack) == pytest.approx((1, 1, 9))
    assert Ray(np.array((3.0, 3, 5)), np.array((0.0, 0, -1))).meet(stack) is None
    assert Ray(np.array((-1.0, 1, 0)), np.array((1.0, 0, 0))).meet(stack) is None
    assert Ray(np.array((0.0, 0, 1)), np.array((1.0, 0, 0))).meet_height(0) is None


def test_a_cut_keeps_the_same_area_as_shapely():
    upright = np.random.default_rng(1).uniform(-1, 1, (50, 3, 3)) * (1, 0, 1)
    kept = below(upright, 0.2)
    expected = shapely.intersection(shapely.polygons(upright[..., ::2]), shapely.box(-1, -1, 1, 0.2))
    assert kept[..., 2].max() == pytest.approx(0.2)
    assert shapely.area(shapely.polygons(kept[..., ::2])).sum() == pytest.approx(shapely.area(expected).sum())

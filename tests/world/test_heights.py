"""Shapes bear only on ground within their heights, however large and uneven a triangle is."""

import numpy as np
import pytest
import shapely

import navmesh as nm


def hill(height, side=41):
    x, z = np.meshgrid(np.linspace(0, 40, side), np.linspace(0, 40, side), indexing="ij")
    y = height * np.exp(-((x - 20) ** 2 + (z - 20) ** 2) / 90)
    first = np.arange(side * side).reshape(side, side)[:-1, :-1].ravel()
    faces = np.r_[np.c_[first, first + 1, first + side], np.c_[first + 1, first + side + 1, first + side]]
    return np.c_[x.ravel(), y.ravel(), z.ravel()], faces


def masks_at(mesh, points):
    hits = [mesh.sample_position(point, 1e-3) for point in points]
    return np.array([0 if hit is None else hit.mask for hit in hits])


@pytest.mark.parametrize("height", [7, -7])
@pytest.mark.parametrize("tile_size", [256, 48])
def test_random_boxes_cut_just_the_ground_that_an_agent_would_touch_them_from(height, tile_size):
    mesh, rng = nm.bake(hill(height), tile_size=tile_size), np.random.default_rng(tile_size)
    points = mesh.random_points(400, seed=1)
    flat = shapely.points(points[:, [0, 2]])
    for _ in range(12):
        center = rng.uniform((10, min(height, 0), 10), (30, max(height, 0), 30))
        size = rng.uniform((2, 0.5, 2), (30, 3, 30))
        low, high = center - size / 2, center + size / 2
        aside = shapely.distance(shapely.box(*low[::2], *high[::2]), flat) - 0.5
        outside = np.max([aside, points[:, 1] - high[1], low[1] - 2 - points[:, 1]], axis=0)
        obstacle = mesh.add_obstacle(nm.Box(center, size))
        is_clear = abs(outside) > 0.02
        assert np.array_equal((masks_at(mesh, points) == 1)[is_clear], (outside > 0)[is_clear])
        obstacle.remove()


def test_a_house_on_a_summit_inside_one_triangle_is_carved():
    mesh = nm.bake(hill(7))
    mesh.add_obstacle(nm.Box((20, 9, 20), (10, 5, 10)))
    assert mesh.sample_position((20, 7, 20), 0.4) is None


def test_a_flood_paints_what_a_bake_would():
    water, mesh = nm.Box((20, 0, 20), (60, 2, 60)), nm.bake(hill(7))
    mesh.add_area(water, 3)
    for painted in (mesh, nm.bake(hill(7), areas=[(water, 3)])):
        assert [painted.sample_position(point).mask for point in [(2, 0, 2), (20, 7, 20)]] == [8, 1]


@pytest.mark.parametrize("tile_size", [256, 32])
def test_a_moat_at_one_height_has_no_cracks(tile_size):
    mesh = nm.bake(hill(7), tile_size=tile_size)
    mesh.add_obstacle(nm.Box((20, 3.5, 20), (60, 0.1, 60)))
    assert not mesh.is_reachable((2, 0, 2), (20, 7, 20)) and mesh.is_reachable((2, 0, 2), (38, 0, 38))
    assert mesh.island_count == 2


def test_a_wall_far_longer_than_the_level_cuts_it():
    mesh = nm.from_polygons(shapely.box(0, 0, 20, 20))
    mesh.add_obstacle(shapely.box(-5e9, 9, 5e9, 10))
    assert mesh.calculate_path((3, 3), (3, 18)).length == pytest.approx(6)

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm

GROUND = box(-20, -20, 20, 20)


def hole_of(shape, radius):
    mesh = nm.from_polygons(GROUND, agent_radius=radius)
    whole = mesh.to_shapely()
    mesh.add_obstacle(shape)
    return whole - mesh.to_shapely()


def test_a_crates_hole_has_eight_corners():
    assert shapely.get_num_coordinates(hole_of(box(0, 0, 2, 1), 0.5).simplify(1e-6)) == 8 + 1


@pytest.mark.parametrize("seed", range(24))
def test_a_hole_keeps_the_radius_and_passes_it_by_little(seed):
    random = np.random.default_rng(seed)
    points, radius = random.uniform(-8, 8, (random.integers(3, 9), 2)), random.choice([0.05, 0.5, 3])
    shape = [
        shapely.MultiPoint(points).convex_hull,
        shapely.make_valid(shapely.Polygon(points)),
        shapely.LineString(points),
        shapely.MultiPoint(points),
        shapely.MultiPoint(points).convex_hull.exterior.buffer(0.3, join_style="mitre"),
        shapely.GeometryCollection([shapely.Point(points[0]), shapely.LineString(points[1:3])]),
    ][seed % 6]
    hole = hole_of(shape, radius)
    assert hole.covers(shape.buffer(radius * (1 - 1e-6), quad_segs=64))
    assert shape.buffer(radius * 1.083, quad_segs=64).covers(hole)

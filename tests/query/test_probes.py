import math

import numpy as np
import pytest
import shapely
from shapely import LineString, Point, box

import navmesh as nm
from tests.reference import VisibilityGraph, random_level, random_places

ROOM = box(0, 0, 10, 10)
PILLAR = ROOM - box(4, 2, 6, 7)


def strip(profile, **options):
    """A ready mesh two wide, along (x, height) points."""
    vertices = [(x, y, z) for x, y in profile for z in (0, 2)]
    quads = range(0, len(vertices) - 2, 2)
    return nm.from_triangles(
        vertices, [t for i in quads for t in ((i, i + 1, i + 2), (i + 1, i + 3, i + 2))], **options
    )


def test_a_snapped_point_is_on_the_mesh():
    mesh = nm.from_polygons([(0, 0), (7, 0), (0, 3)])
    hit = mesh.sample_position((5, 5))
    assert (hit.position, hit.mask, bool(hit)) == (pytest.approx([3.5, 1.5]), 1, True)
    assert mesh.calculate_path(hit.position, (1, 1), snap_distance=0).status == nm.PathStatus.COMPLETE
    assert np.array_equal(mesh.sample_position(hit.position, 0).position, hit.position)
    assert mesh.sample_position((5, 5), 3) is None


@pytest.mark.parametrize("seed", range(8))
def test_probes_against_shapely(seed):
    region, random = random_level(seed), np.random.default_rng(seed)
    mesh, graph, padded = nm.from_polygons(region), VisibilityGraph(region), region.buffer(1e-7)
    for point in random.uniform(-20, 30, (30, 2)):
        assert mesh.sample_position(point).distance == pytest.approx(region.distance(Point(point)), abs=1e-7)
    for start, goal in random_places(region, 300, seed).reshape(-1, 2, 2):
        hit = mesh.raycast(start, goal)
        assert hit.hit != graph.sees(start, goal)
        assert graph.sees(start, hit.position)
        if hit:
            assert region.boundary.distance(Point(hit.position)) < 1e-7
            assert not graph.sees(start, hit.position + 1e-3 * (goal - start))
        assert mesh.find_closest_edge(start).distance == pytest.approx(
            region.boundary.distance(Point(start)), abs=1e-7
        )
        moved = mesh.move(start, goal - start)
        assert padded.covers(Point(moved))
        assert math.dist(moved, start) <= math.dist(goal, start) + 1e-7
        assert hit or moved == pytest.approx(goal)


def test_hits_say_what_was_met():
    mesh = nm.from_polygons(PILLAR, areas=[(box(0, 8, 10, 10), 3)])
    wall = mesh.raycast((1, 5), (9, 5))
    assert (wall.position.tolist(), wall.normal.tolist(), wall.distance, wall.mask) == ([4, 5], [-1, 0], 3, 0)
    clear = mesh.raycast((1, 5), (1, 9))
    assert (bool(clear), clear.normal.tolist(), clear.mask) == (False, [0, 0], 8)
    border = mesh.raycast((1, 5), (1, 9), filter=nm.QueryFilter(area_mask=1))
    assert (border.position.tolist(), border.normal.tolist(), border.mask) == ([1, 8], [0, -1], 8)
    assert (mesh.raycast((50, 5), (1, 9)), mesh.find_closest_edge((50, 5)), mesh.island_at((50, 5))) == (
        None,
    ) * 3


def test_moving_slides_along_walls_and_stops_in_corners():
    mesh = nm.from_polygons(PILLAR)
    assert mesh.move((1, 4), (6, 2)) == pytest.approx([4, 6])
    assert mesh.move((8, 9), (30, 30)) == pytest.approx([10, 10])
    assert nm.from_polygons(ROOM, LineString([(5, 0), (5, 10)])).move((4, 5), (2, 1)) == pytest.approx([5, 6])


def test_the_floor_below_wins_and_then_the_nearest():
    corners = [(x, y, z) for y in (0, 3) for x, z in ((0, 0), (10, 0), (10, 10), (0, 10))]
    mesh = nm.from_triangles(corners, [(0, 1, 2), (0, 2, 3), (4, 5, 6), (4, 6, 7)], step_height=0.4)
    assert [mesh.sample_position((5, y, 5)).position[1] for y in (-1, 2.5, 2.7, 9)] == [0, 0, 3, 3]
    assert mesh.sample_position((5, 2.5, 5), 1).position[1] == 3
    assert mesh.sample_position((5, 3, 5), island=mesh.island_at((5, 0, 5))).position[1] == 0
    assert mesh.calculate_path((1, 0, 1), (9, 3, 9)).corners.tolist() == [[1, 0, 1], [9, 0, 9]]
    with pytest.raises(nm.InvalidInputError, match="stacked floors"):
        mesh.to_grid(1)


def test_surface_points_follow_the_ground_even_after_an_edit():
    mesh = strip([(0, 0), (4, 0), (8, 2), (12, 2)])
    path = mesh.calculate_path((1, 0, 1), (11, 2, 1))
    mesh.add_obstacle(nm.Box((6, 1, 1), (1, 4, 1)))
    assert path.surface_points() == pytest.approx(np.array([(1, 0, 1), (4, 0, 1), (8, 2, 1), (11, 2, 1)]))
    assert (len(path.corners), path.cost) == (2, pytest.approx(6 + math.hypot(4, 2)))


def test_random_points_near_a_place():
    mesh = nm.from_polygons(box(0, 0, 500, 500))
    points = mesh.random_points(1000, seed=4, near=(30, 40), radius=1)
    distances = np.linalg.norm(points - (30, 40), axis=1)
    assert distances.max() <= 1
    assert (distances <= 0.5).mean() == pytest.approx(0.25, abs=0.04)
    assert np.array_equal(points, mesh.random_points(1000, seed=4, near=(30, 40), radius=1))


def test_random_points_are_uniform_by_area_and_keep_to_an_island():
    mesh = nm.from_polygons([box(0, 0, 1, 10), box(2, 0, 5, 10)])
    points = mesh.random_points(4000, seed=0)
    assert (points[:, 0] <= 1).mean() == pytest.approx(0.25, abs=0.03)
    assert shapely.intersects_xy(mesh.to_shapely(), points).all()
    assert mesh.random_points(200, seed=0, near=(0.9, 5), radius=3)[:, 0].max() <= 1
    assert mesh.random_points(200, seed=0, island=mesh.island_at((3, 3)))[:, 0].min() >= 2
    assert mesh.random_points(0).shape == (0, 2)
    for options in ({"radius": 1}, {"island": 7}, {"near": (50, 50), "radius": 1}, {"seed": "x"}):
        with pytest.raises(nm.InvalidInputError):
            mesh.random_points(1, **options)

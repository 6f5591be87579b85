"""`QueryFilter(clearance=)` in the small queries and in fields, against shapely's distances."""

import pickle

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm

RADIUS = 0.6
BODY = nm.QueryFilter(clearance=RADIUS)
# Two rooms, joined by a door 1 wide at the bottom and one 2 wide at the top.
ROOMS = box(0, 0, 21, 10) - box(10, 0, 11, 1) - box(10, 2, 11, 7) - box(10, 9, 11, 10)


@pytest.fixture(params=range(3))
def level(request):
    random = np.random.default_rng(request.param)
    pillars = shapely.buffer(
        shapely.points(random.uniform(0, 20, (25, 2))), random.uniform(0.2, 1.5, 25), quad_segs=1
    )
    ground = box(0, 0, 20, 20) - shapely.union_all(pillars)
    mesh = nm.from_polygons(ground)
    carved = shapely.affinity.rotate(box(6, 9, 13, 10), 20 * request.param)
    mesh.add_obstacle(carved)
    return mesh, ground - carved, random


def free_points(mesh, ground, count):
    points = mesh.random_points(count, seed=1)
    return points[shapely.distance(shapely.points(points), ground.boundary) > RADIUS]


def test_a_sample_is_the_nearest_place_with_room(level):
    mesh, ground, random = level
    points = random.uniform(-2, 22, (300, 2))
    hits = mesh.sample_positions(points, filter=BODY)
    expected = shapely.distance(shapely.points(points), ground.buffer(-RADIUS, quad_segs=64))
    assert shapely.distance(shapely.points(hits.positions), ground.boundary).min() > RADIUS - 1e-6
    np.testing.assert_allclose(hits.distances, expected, atol=0.03)
    near = mesh.sample_positions(points, max_distance=0.3, filter=BODY)
    assert near.valid[expected < 0.27].all() and not near.valid[expected > 0.301].any()


def test_a_ray_stops_where_the_disc_first_touches(level):
    mesh, ground, random = level
    starts = free_points(mesh, ground, 400)
    goals = starts + random.normal(0, 3, starts.shape)
    hits = mesh.raycasts(starts, goals, filter=BODY)
    swept = shapely.distance(shapely.linestrings(np.stack([starts, hits.positions], 1)), ground.boundary)
    assert 0 < hits.hit.sum() < len(starts) and swept.min() > RADIUS - 1e-6
    np.testing.assert_allclose(swept[hits.hit], RADIUS, atol=1e-6)
    np.testing.assert_allclose(hits.positions[~hits.hit], goals[~hits.hit])
    touched = (hits.positions - RADIUS * hits.normals)[hits.hit]
    assert shapely.distance(shapely.points(touched), ground.boundary).max() < 1e-6


def test_moves_and_edges_keep_the_radius(level):
    mesh, ground, random = level
    points = free_points(mesh, ground, 200)
    edges = mesh.find_closest_edges(points, filter=BODY)
    np.testing.assert_allclose(
        edges.distances, shapely.distance(shapely.points(points), ground.boundary) - RADIUS, atol=1e-6
    )
    for _ in range(20):
        points = mesh.moves(points, random.normal(0, 1.5, points.shape), filter=BODY)
        assert shapely.distance(shapely.points(points), ground.boundary).min() > RADIUS - 1e-6


def test_a_disc_slides_along_a_wall_and_not_through_a_narrow_door():
    mesh = nm.from_polygons(ROOMS)
    np.testing.assert_allclose(mesh.move((2, 2), (5, -4), filter=BODY), (7, RADIUS))
    assert mesh.move((8, 1.5), (6, 0), filter=BODY)[0] < 10
    assert mesh.sample_position((5, 5), filter=nm.QueryFilter(clearance=6)) is None
    assert not mesh.is_reachable((5, 5), (15, 5), filter=nm.QueryFilter(clearance=1.1))


def test_a_field_gives_the_paths_of_the_disc(level):
    mesh, ground, _ = level
    points = free_points(mesh, ground, 150)
    field = mesh.distance_field(points[0], filter=BODY)
    paths = mesh.calculate_paths(points, points[0], method="shortest", filter=BODY)
    np.testing.assert_allclose(
        field.distances(points), np.where(paths.status == 0, paths.costs, np.inf), rtol=0.03
    )
    for point, direction in zip(points[1:], field.directions(points[1:]), strict=True):
        if path := field.path(point):
            assert shapely.LineString(path.corners).distance(ground.boundary) > 0.99 * RADIUS
            ahead = path.corners[1] - point
            np.testing.assert_allclose(direction, ahead / np.linalg.norm(ahead), atol=1e-9)


def test_a_field_takes_the_door_that_the_disc_fits():
    mesh = nm.from_polygons(ROOMS)
    goals = [(13, 1.5), (2, 9)]
    assert mesh.distance_field(goals).nearest_goals([(9, 1.5)]).tolist() == [0]
    assert mesh.distance_field(goals, filter=BODY).nearest_goals([(9, 1.5)]).tolist() == [1]
    shut = pickle.loads(pickle.dumps(mesh.distance_field(goals[0], filter=nm.QueryFilter(clearance=1.1))))
    assert shut.distances([(5, 5)]).tolist() == [np.inf] and shut.nearest_goals([(5, 5)]).tolist() == [-1]
    assert "no way" in shut.path((5, 5)).reason


@pytest.mark.parametrize("cost", [1, 4])
def test_a_field_path_is_the_cheapest_to_the_nearest_goal(level, cost):
    mesh, _, _ = level
    mesh.add_area(box(3, 3, 14, 7), 3)
    mesh.set_area_cost(3, cost)
    mesh.add_link(*mesh.random_points(2, seed=5), cost_modifier=0.1)
    goals, points = mesh.random_points(3, seed=2), mesh.random_points(100, seed=3)
    field = mesh.distance_field(goals)
    costs = np.array([mesh.calculate_paths(points, goal, method="shortest").costs for goal in goals])
    for index, (point, nearest) in enumerate(zip(points, field.nearest_goals(points), strict=True)):
        path = field.path(point)
        if nearest == -1:
            assert path.status == nm.PathStatus.INVALID and not mesh.are_reachable(point, goals).any()
            continue
        np.testing.assert_allclose(path.corners[[0, -1]], [point, goals[nearest]], atol=1e-9)
        assert path.cost == pytest.approx(costs[nearest, index], rel=1e-9 if cost == 1 else 0.01)
        assert path.cost == pytest.approx(field.distances(point)[0], rel=1e-9 if cost == 1 else 0.01)
        assert len(path.corridor) > 0


@pytest.mark.parametrize("method", ["astar", "unity", "shortest"])
def test_a_short_path_just_after_an_edit_of_a_moved_surface(method):
    random, body = np.random.default_rng(0), nm.QueryFilter(clearance=0.4)
    mesh = nm.from_polygons(box(0, 0, 60, 60))
    with mesh.editing():
        crates = [mesh.add_obstacle(box(*at, *(at + 1))) for at in random.uniform(0, 59, (400, 2))]
    mesh.surfaces[0].move_to((3, -2), yaw=2)
    for place in random.uniform(10, 50, (20, 2)):
        crates[0].move_to(place)
        ends = place - (2, 0), place + (2, 1)
        path = mesh.calculate_path(*ends, method=method, filter=body, snap_distance=5)
        whole, _ = mesh.calculate_paths(
            [ends[0]] * 2, ends[1], method="shortest", filter=body, snap_distance=5
        )
        assert path.status == whole.status and path.corners[[0, -1]] == pytest.approx(whole.corners[[0, -1]])
        assert path.length == pytest.approx(np.linalg.norm(np.diff(path.corners, axis=0), axis=1).sum())
        assert path.length == pytest.approx(whole.length, rel=1e-6 if method == "shortest" else 0.5)


def test_a_wide_body_stays_on_the_road_past_a_crate_that_a_point_slips_by():
    road, crate = box(0, 10, 100, 14), box(49, 10.3, 51, 12)
    mesh = nm.from_polygons(box(0, 0, 100, 30), [crate], areas=[(road, 3)])
    mesh.set_area_cost(nm.WALKABLE, 2)
    body = nm.QueryFilter(clearance=0.5)
    for start, goal in (((20, 2), (80, 2)), ((2, 29), (98, 2))):
        path = mesh.calculate_path(start, goal, filter=body)
        assert path.cost <= 1.01 * mesh.calculate_path(start, goal, filter=body, method="shortest").cost
    # Pushed onto the grass from (23, 10) to (77, 10), this would cost over 140.
    assert mesh.calculate_path((20, 2), (80, 2), filter=body).cost < 90

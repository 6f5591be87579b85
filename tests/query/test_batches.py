import multiprocessing
import pickle
import threading
import warnings

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from navmesh.query import runner
from tests.reference import random_level


def flat():
    return nm.from_polygons(random_level(3), areas=[(box(2, 2, 6, 7), 3)])


def ramp(x0, x1, y0, y1):
    return np.array([(x0, y0, 0), (x0, y0, 10), (x1, y1, 10), (x1, y1, 0)], float), [(0, 1, 2), (0, 2, 3)]


def hill():
    return nm.bake([ramp(0, 10, 0, 0), ramp(10, 30, 0, 14), ramp(30, 40, 14, 14)], height_mesh=True)


def tiles_and_a_wall():
    square = nm.from_triangles(*ramp(0, 10, 0, 0))
    mesh = nm.from_triangles(*ramp(0, 10, 0, 0))
    mesh.add_tile(square, (10, 0, 0))
    mesh.add_obstacle(nm.Box((10, 0, 5), (2, 2, 2)))
    mesh.add_surface(square, (23, 0, 0), rotation=(0, 0, np.sin(0.6), np.cos(0.6)))
    return mesh


def around(mesh, count, seed, spread):
    return mesh.random_points(count, seed=seed) + np.random.default_rng(seed).normal(
        0, spread, (count, mesh.dimensions)
    )


def members(hit):
    return None if hit is None else (hit.hit, *hit.position, *hit.normal, hit.distance, hit.mask)


@pytest.mark.parametrize("filter", [None, nm.QueryFilter(area_mask=1)])
@pytest.mark.parametrize("build", [flat, hill, tiles_and_a_wall])
def test_each_row_is_the_single_call(build, filter):
    mesh = build()
    starts, goals = np.vstack([around(mesh, 40, 0, 0), around(mesh, 30, 1, 3)]), around(mesh, 70, 2, 0.01)
    pairs = list(zip(starts, goals, strict=True))
    for hits, singles in (
        (
            mesh.sample_positions(starts, 1, filter=filter),
            [mesh.sample_position(a, 1, filter=filter) for a in starts],
        ),
        (mesh.raycasts(starts, goals, filter=filter), [mesh.raycast(a, b, filter=filter) for a, b in pairs]),
        (
            mesh.find_closest_edges(starts, filter=filter),
            [mesh.find_closest_edge(a, filter=filter) for a in starts],
        ),
    ):
        assert 0 < hits.valid.sum() < len(hits)
        assert [members(hit) for hit in hits] == [members(hit) for hit in singles]
        assert hits.hit.tolist() == [bool(hit) for hit in singles]
        assert np.isnan(hits.positions[~hits.valid]).all()
    moved = [mesh.move(a, b - a, filter=filter) for a, b in pairs]
    assert np.array_equal(mesh.moves(starts, goals - starts, filter=filter), moved)
    assert mesh.islands_at(starts).tolist() == [-1 if (i := mesh.island_at(a)) is None else i for a in starts]
    reachable = mesh.are_reachable(starts, goals, filter=filter).tolist()
    assert reachable == [mesh.is_reachable(a, b, filter=filter) for a, b in pairs]
    assert reachable == (mesh.calculate_paths(starts, goals, filter=filter).status == 0).tolist()


def test_a_ray_on_a_tilted_surface_is_the_level_ray_turned():
    mesh, turn = (
        tiles_and_a_wall(),
        np.array([[np.cos(1.2), -np.sin(1.2), 0], [np.sin(1.2), np.cos(1.2), 0], [0, 0, 1]]),
    )
    hits = mesh.raycasts(turn @ (4, 0, 5) + (23, 0, 0), turn @ (14, 0, 5) + (23, 0, 0))
    assert hits.positions[0] == pytest.approx(turn @ (10, 0, 5) + (23, 0, 0))
    assert (hits.normals[0], hits.distances[0]) == (pytest.approx(turn @ (-1, 0, 0)), pytest.approx(6))
    assert sorted(mesh.island_areas().values()) == pytest.approx([100, 196])


def test_shapes_of_batches():
    mesh = nm.from_polygons(box(0, 0, 10, 10))
    hits = mesh.raycasts((5, 5), [(15, 5), (5, 6), (5, -7)])
    assert (hits.distances.tolist(), hits[-1].normal.tolist(), len(hits[1:])) == ([5, 1, 5], [0, 1], 2)
    assert pickle.loads(pickle.dumps(hits)).hit.tolist() == [True, False, True]
    assert mesh.moves([(1, 1), (2, 2)], (1, 0)).tolist() == [[2, 1], [3, 2]]
    assert (mesh.raycasts([], (1, 1)).positions.shape, mesh.islands_at([]).shape) == ((0, 2), (0,))
    assert np.isnan(mesh.moves((1, 1), (1, 0), filter=nm.QueryFilter(area_mask=0))).all()
    for call, words in (
        (lambda: mesh.moves([(1, 1)] * 2, [(1, 0)] * 3), "2 points but 3 offsets"),
        (lambda: mesh.islands_at([(1, 1), (np.nan, 1)]), "row 1"),
        (lambda: mesh.find_closest_edges([(1, 1)], workers=0), "workers"),
    ):
        with pytest.raises(nm.InvalidInputError, match=words):
            call()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this platform cannot fork")
def test_workers_give_the_same_answers_before_and_after_a_fork():
    mesh = flat()
    starts, goals = around(mesh, 3000, 0, 0.01), around(mesh, 3000, 1, 0.01)
    alone = mesh.moves(starts, goals - starts)

    def check():
        assert np.array_equal(mesh.moves(starts, goals - starts, workers=3), alone)

    check()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about other tests' threads
        child = multiprocessing.get_context("fork").Process(target=check)
        child.start()
    assert not any(thread.name.startswith("navmesh_") for thread in threading.enumerate())
    child.join(30)
    assert child.exitcode == 0
    check()


def test_a_helpers_error_reaches_the_caller():
    has_failed = threading.Event()

    def task(worker, turn):
        if worker:
            has_failed.set()
            raise MemoryError
        assert has_failed.wait(30)

    with pytest.raises(MemoryError):
        runner.share(task, 100, 2)


def distances_to_triangles(point, corners):
    """By the foot of the perpendicular where that is inside, and otherwise by the nearest side."""
    sides, offsets = np.roll(corners, -1, axis=1) - corners, point - corners
    shares = np.clip((offsets * sides).sum(axis=2) / (sides * sides).sum(axis=2), 0, 1)
    to_sides = np.linalg.norm(offsets - shares[..., None] * sides, axis=2).min(axis=1)
    normals = np.cross(sides[:, 0], sides[:, 1])
    is_inside = ((np.cross(sides, offsets) * normals[:, None]).sum(axis=2) > 0).all(axis=1)
    to_planes = np.abs((offsets[:, 0] * normals).sum(axis=1)) / np.linalg.norm(normals, axis=1)
    return np.where(is_inside, to_planes, to_sides)


def rolling():
    x, z = np.mgrid[:21, :21].reshape(2, -1)
    cells = np.flatnonzero((x < 20) & (z < 20))[:, None]
    faces = np.vstack([cells + (0, 1, 21), cells + (1, 22, 21)])
    mesh = nm.bake((np.column_stack([x, np.sin(x / 2) * np.cos(z / 3), z]), faces))
    mesh.add_obstacle(nm.Box((8, 0, 9), (3, 5, 4)))
    return mesh


@pytest.mark.parametrize("build", [hill, rolling, tiles_and_a_wall])
def test_the_nearest_point_against_every_detail_triangle(build):
    mesh = build()
    vertices, triangles, _ = mesh.calculate_triangulation(detail=True)
    points = around(mesh, 150, 0, 2)
    least = np.array([distances_to_triangles(point, vertices[triangles]).min() for point in points])
    hits = mesh.sample_positions(points, prefer_below=False)
    assert hits.distances == pytest.approx(least, abs=1e-6)
    assert max(distances_to_triangles(point, vertices[triangles]).min() for point in hits.positions) < 1e-6
    assert mesh.sample_positions(points, 1, prefer_below=False).valid.tolist() == (least <= 1).tolist()
    usual = mesh.sample_positions(points)
    is_aside = (usual.positions[:, ::2] != points[:, ::2]).any(axis=1) & (points[:, 0] < 18)
    assert usual.distances[is_aside] == pytest.approx(least[is_aside], abs=1e-6)


def test_a_point_under_a_slope_is_nearest_to_it_along_the_normal():
    assert hill().sample_position((14, 0.8, 5), 1.8).distance == pytest.approx(2 / np.hypot(1, 0.7), abs=0.02)


def test_even_points_along_a_path():
    mesh = nm.from_polygons(box(0, 0, 10, 10) - box(0, 4, 4, 10))
    path = mesh.calculate_path((1, 4), (4, 8))
    assert path.points(2) == pytest.approx(np.array([(1, 4), (3, 4), (4, 5), (4, 7), (4, 8)]))
    assert (len(path.points(1)), len(path.points(100))) == (8, 2)
    assert mesh.calculate_path((1, 1), (1, 1)).points(1).tolist() == [[1, 1]]
    assert mesh.calculate_path((99, 1), (1, 1)).points(1).shape == (0, 2)
    for spacing in (0, 1e-12):
        with pytest.raises(nm.InvalidInputError, match="spacing"):
            path.points(spacing)
    mesh = rolling()
    points = mesh.calculate_path((1, 0, 1), (19, 0, 17)).points(0.3)
    assert mesh.sample_positions(points).distances.max() < 1e-5


def test_a_grid_of_the_floor_nearest_a_height():
    parts = [ramp(0, 30, 0, 0), ramp(0, 10, 4, 4), ramp(0, 4, 8, 8), ramp(30, 38, 0, 4)]
    vertices = np.vstack([corners for corners, _ in parts])
    mesh = nm.from_triangles(
        vertices, np.vstack([np.add(faces, 4 * i) for i, (_, faces) in enumerate(parts)])
    )
    rows = [np.flatnonzero(mesh.to_grid(1, height=height)[0][5]).tolist() for height in (-1, 4.5, 70)]
    assert rows == [[*range(34)], [*range(10), *range(34, 38)], [*range(4)]]
    assert np.array_equal(hill().to_grid(1, height=3)[0], hill().to_grid(1)[0])
    with pytest.raises(nm.InvalidInputError, match="2D"):
        flat().to_grid(1, height=0)

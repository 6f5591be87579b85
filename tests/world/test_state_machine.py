"""Hundreds of random edits, each checked against a mesh built afresh from the same shapes."""

import pickle

import numpy as np
import pytest
import shapely
import shapely.affinity
from shapely import box

import navmesh as nm
from navmesh.paths.landmarks import tile as tile_landmarks
from tests.reference import random_level


def random_shape(random, on_grid):
    if on_grid:  # shares corners and edges with the level and with the others
        at = random.integers(-1, 12, 2)
        if random.random() < 0.7:
            return box(*at, *(at + random.integers(1, 6, 2)))
        return shapely.Polygon(
            at + np.array([(0, 0), (random.integers(1, 6), 0), (random.integers(-2, 3), 4)])
        )
    at = random.uniform(0, 12, 2)
    if random.random() < 0.3:
        return shapely.Point(at).buffer(2, quad_segs=3) - shapely.Point(at + random.uniform(-1, 1, 2)).buffer(
            1.2, quad_segs=2
        )
    return shapely.affinity.rotate(box(*at, *(at + random.uniform(0.1, (7, 1.5)))), random.uniform(0, 180))


def checked_wall_length(mesh):
    arrays = mesh._world.mesh
    edges = np.flatnonzero(np.repeat(arrays.alive, 3))
    following = edges - edges % 3 + (edges + 1) % 3
    twins = arrays.twin[edges]
    joined = twins >= 0
    assert arrays.alive[twins[joined] // 3].all()
    assert np.array_equal(arrays.twin[twins[joined]], edges[joined])
    assert np.array_equal(arrays.xy[twins[joined]], arrays.xy[following[joined]])
    assert np.array_equal(arrays.vertex[twins[joined]], arrays.vertex[following[joined]])
    assert np.array_equal(arrays.on_wall[edges], np.isin(arrays.vertex[edges], arrays.vertex[edges[~joined]]))
    return np.abs(arrays.xy[edges] - arrays.xy[following])[~joined].sum()


def areas_of(mesh):
    vertices, triangles, areas = mesh.calculate_triangulation()
    a, b = (vertices[triangles[:, side]] - vertices[triangles[:, 0]] for side in (1, 2))
    sizes = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2
    assert (sizes > -1e-12).all()
    return np.bincount(areas, sizes, 32)


def check_against_fresh(mesh, level, shapes, radius, random):
    fresh = nm.from_polygons(level, agent_radius=radius, areas=shapes)
    slack = 0.05 if radius else 1e-5  # a hole's corners are facets, and a fresh mesh's are arcs
    assert areas_of(mesh) == pytest.approx(areas_of(fresh), abs=slack)
    wall_length = checked_wall_length(mesh)
    graph = mesh.to_networkx()
    assert all(graph.nodes[a]["island"] == graph.nodes[b]["island"] for a, b in graph.edges)
    if radius == 0:
        assert wall_length == pytest.approx(checked_wall_length(fresh), abs=1e-5)
        assert mesh.island_count == fresh.island_count
        starts, goals = fresh.random_points(16, seed=random).reshape(2, -1, 2)
        paths = mesh.calculate_paths(starts, goals)
        assert paths.status.tolist() == fresh.calculate_paths(starts, goals).status.tolist()
        free = fresh.to_shapely().buffer(1e-6)
        assert all(free.covers(shapely.LineString(path.corners)) for path in paths if path.length > 0)


@pytest.mark.parametrize(("seed", "radius"), [(0, 0), (1, 0), (5, 0), (3, 0), (9, 0.2), (7, 0.2)])
def test_random_edits_match_a_fresh_build(seed, radius, monkeypatch):
    monkeypatch.setattr(tile_landmarks, "MIN_TRIANGLES", 0)
    random, level, on_grid = np.random.default_rng(seed), random_level(seed), seed % 4 != 3
    mesh = nm.from_polygons(level, agent_radius=radius)
    original, placed = mesh.calculate_triangulation(), {}
    for _ in range(70):
        action = random.random()
        if len(placed) < 2 or (action < 0.35 and len(placed) < 7):
            shape, area = random_shape(random, on_grid), random.choice([1, 1, 1, 3, 4])
            placed[mesh.add_area(shape, area)] = (shape, area)
        elif action < 0.75:
            handle = list(placed)[random.integers(len(placed))]
            offset = random.integers(-2, 3, 2) if on_grid else random.uniform(-2, 2, 2)
            handle.move_to(handle.position + offset)
            placed[handle] = (shapely.affinity.translate(placed[handle][0], *offset), placed[handle][1])
        else:
            handle = list(placed)[random.integers(len(placed))]
            handle.remove()
            del placed[handle]
        check_against_fresh(mesh, level, list(placed.values()), radius, random)

    copy = pickle.loads(pickle.dumps(mesh))
    assert all(map(np.array_equal, copy.calculate_triangulation(), mesh.calculate_triangulation()))
    for handle in placed:
        handle.remove()
    assert all(map(np.array_equal, mesh.calculate_triangulation(), original))
    arrays, ground = mesh._world.mesh, mesh._world.base
    assert np.array_equal(arrays.twin[: len(ground.twin)], ground.twin)
    assert np.array_equal(arrays.island[: ground.base_count], ground.island)
    assert not arrays.pins.any()

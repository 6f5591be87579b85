"""A query that is interrupted anywhere leaves the mesh unlocked, and later queries right.

Each test tries an even sample of the places. NAVMESH_THOROUGH=1 tries them all.
"""

import os
import pickle

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from tests.interrupting import distinct_places, interrupt, is_free

START, GOAL, WIDE = (1, 1), (19, 19), nm.QueryFilter(clearance=0.6)
POINTS = np.random.default_rng(0).uniform(1, 19, (6, 2))
QUERIES = {
    "astar": lambda mesh: mesh.calculate_path(START, GOAL).cost,
    "shortest": lambda mesh: mesh.calculate_path(START, GOAL, method="shortest").cost,
    "level": lambda mesh: (
        mesh.calculate_path(START, GOAL, method="shortest", filter=nm.QueryFilter(area_costs={3: 1})).cost
    ),
    "clearance": lambda mesh: mesh.calculate_path(START, GOAL, filter=WIDE).cost,
    "threads": lambda mesh: mesh.calculate_paths(POINTS, GOAL, workers=2).costs,
    "ray": lambda mesh: mesh.raycast(START, GOAL, filter=WIDE).position,
    "samples": lambda mesh: mesh.sample_positions(POINTS).positions,
    "random": lambda mesh: mesh.random_points(3, seed=1),
    "field": lambda mesh: mesh.distance_field([GOAL], filter=WIDE).distances(POINTS),
    "prepare": lambda mesh: mesh.prepare(progress=False) or mesh.calculate_path(START, GOAL).cost,
    "triangles": lambda mesh: mesh.calculate_triangulation().vertices,
    "pickle": lambda mesh: len(pickle.dumps(mesh)),
}


def furnished():
    mesh = nm.from_polygons(box(0, 0, 20, 20) - box(8, 6, 10, 20), agent_radius=0.2)
    with mesh.editing():
        mesh.add_area(box(3, 2, 12, 5), 3)
        mesh.set_area_cost(3, 4)
        mesh.add_link((6, 18), (12, 18), cost_modifier=5)
    return mesh


@pytest.mark.parametrize("name", QUERIES)
def test_the_next_query_is_right(name):
    query = QUERIES[name]
    expected, mesh = query(furnished()), furnished()
    places = distinct_places(lambda: query(mesh))
    for at in places[:: 1 if os.environ.get("NAVMESH_THOROUGH") else len(places) // 20 + 1]:
        mesh = furnished()
        _, _kept = interrupt(lambda mesh=mesh: query(mesh), at, (KeyboardInterrupt, MemoryError)[at % 2])
        assert is_free(mesh._world.workspaces.mine().lock), at
        assert query(mesh) == pytest.approx(expected), at

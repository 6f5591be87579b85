import math

import networkx as nx
import numpy as np
import pytest
import shapely

import navmesh as nm
from navmesh import levels
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.study import TriangleSearch
from navmesh.study.funnel import portals_of, tighten


def reference_graph(mesh):
    vertices, triangles, _ = mesh.calculate_triangulation()
    corners = [set(map(tuple, row)) for row in vertices[triangles].tolist()]
    centers = vertices[triangles].mean(axis=1)
    graph = nx.Graph()
    for a, b in zip(*np.triu_indices(len(corners), 1), strict=True):
        if len(corners[a] & corners[b]) == 2:
            graph.add_edge(a, b, weight=math.dist(centers[a], centers[b]))
    return graph


@pytest.mark.parametrize(
    "algorithm", ["dfs", "bfs", "iddfs", "bidirectional_bfs", "dijkstra", "greedy", "ida_star", "astar"]
)
def test_each_search_keeps_its_guarantee(algorithm):
    mesh = nm.from_polygons(levels.open_field(rocks=6))
    search, graph = TriangleSearch(mesh), reference_graph(mesh)
    for start, goal in mesh.random_points(60, seed=0).reshape(-1, 2, 2):
        path = search.find_path(start, goal, algorithm=algorithm)
        chain = path.triangles.tolist()
        assert nx.is_simple_path(graph, chain)
        if algorithm in ("bfs", "iddfs", "bidirectional_bfs"):
            assert len(chain) - 1 == nx.shortest_path_length(graph, chain[0], chain[-1])
        if algorithm in ("dijkstra", "ida_star", "astar"):
            assert path.length == pytest.approx(nx.dijkstra_path_length(graph, chain[0], chain[-1]))


def test_it_follows_edits_and_takes_no_links():
    mesh = nm.from_polygons(shapely.box(0, 0, 10, 10))
    search = TriangleSearch(mesh)
    wall = mesh.add_obstacle(shapely.box(4, -1, 6, 11))
    mesh.add_link((3, 5), (7, 5), bidirectional=False)
    there, back = search.find_path((1, 5), (9, 5)), search.find_path((9, 5), (1, 5))
    assert not there.found and there.reason.endswith("this search ignores links")
    assert back.reason == "no way leads from the start to the goal"
    wall.remove()
    assert search.find_path((1, 5), (9, 5)).found
    assert search.find_path((1, 5), (90, 5)).reason == "the goal is off the mesh"


def test_the_watchable_funnel_agrees_with_the_compiled_one():
    mesh = nm.from_polygons(levels.maze(5))
    vertices, triangles, _ = mesh.calculate_triangulation()
    random = np.random.default_rng(0)
    on_grid_lines = [point for point in random.integers(0, 19, (150, 2)) if mesh.sample_position(point, 1e-9)]
    points = np.vstack([mesh.random_points(40, seed=0), vertices, on_grid_lines])
    for start, goal in random.choice(points, (300, 2)):
        corridor = TriangleSearch(mesh).find_path(start, goal).triangles
        *_, last = tighten(
            complex(*start), portals_of(as_complex(vertices[triangles[corridor]])), complex(*goal)
        )
        length = shapely.LineString(as_rows(np.array(last.corners))).length
        assert length == pytest.approx(mesh.calculate_path(start, goal).length)

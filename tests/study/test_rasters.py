"""Grids that are laid over a mesh, and the searches on a layered grid."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
import shapely

import navmesh as nm
from navmesh import levels
from navmesh.study import GridSearch
from navmesh.study.experiments.rasters import own_tiles, sample
from navmesh.study.experiments.subjects import Tiling, built_in_plan, corners_of
from navmesh.study.measuring import count_turns
from navmesh.study.searches.layers import LayeredSearch

MOVES = [(1, 0), (0, 1), (-1, 0), (0, -1)]


def random_building(random):
    """Two floors with holes and thin walls, and a few steps from one to the other."""
    nodes = [(x, y, floor) for y in range(9) for x in range(11) for floor in (0, 1) if random.random() > 0.08]
    numbers, sides = {node: number for number, node in enumerate(nodes)}, np.full((len(nodes), 4), -1)
    for (x, y, floor), direction in itertools.product(nodes, (0, 1)):
        here = numbers[x, y, floor]
        there = numbers.get(
            (x + MOVES[direction][0], y + MOVES[direction][1], floor ^ (random.random() < 0.04))
        )
        if there is not None and sides[there, direction + 2] < 0 and random.random() > 0.04:
            sides[here, direction], sides[there, direction + 2] = there, here
    return np.array(nodes)[:, :2], sides


def graph_of(sides):
    graph = nx.empty_graph(len(sides))
    for node, first in itertools.product(range(len(sides)), range(4)):
        second = (first + 1) % 4
        one, other = sides[node, first], sides[node, second]
        if one >= 0:
            graph.add_edge(node, one, weight=1)
        if min(one, other) >= 0 and sides[one, second] == sides[other, first] >= 0:
            graph.add_edge(node, sides[one, second], weight=math.sqrt(2))
    return graph


@pytest.mark.parametrize("seed", range(8))
def test_searches_on_layers_agree_with_networkx(seed):
    random = np.random.default_rng(seed)
    cells, sides = random_building(random)
    search, graph = LayeredSearch(cells, np.zeros(len(cells)), sides), graph_of(sides)
    for start in random.integers(len(cells), size=3):
        lengths = nx.single_source_dijkstra_path_length(graph, start)
        for goal in random.integers(len(cells), size=25):
            best = lengths.get(goal, math.inf)
            for algorithm in ("astar", "jps_plus"):
                assert search.find_path(start, goal, algorithm=algorithm).length == pytest.approx(best)
            for algorithm in ("theta_star", "straightened_jps_plus"):
                path = search.find_path(start, goal, algorithm=algorithm, heuristic="euclidean")
                assert path.found == math.isfinite(best) and path.length <= best + 1e-9


@pytest.mark.parametrize("algorithm", ["theta_star", "straightened_jps_plus"])
def test_a_straight_leg_on_layers_touches_no_blocked_cell(algorithm):
    ground = levels.clutter(24, density=0.1)
    raster = own_tiles(built_in_plan("clutter", ground, Tiling(1)))
    search = raster.layered_search()
    for trip in zip(*raster.random_trips(60, 0), strict=True):
        line = shapely.LineString(
            raster.centers(search.find_path(*trip, algorithm=algorithm).cells).repeat(2, 0)
        )
        assert ground.contains_properly(line)


def test_cells_are_where_shapely_puts_them():
    mesh = nm.from_polygons(levels.open_field(), agent_radius=0.3)
    raster, (passable, origin) = sample(mesh, corners_of(mesh), 0.7), mesh.to_grid(0.7)
    assert (raster.origin == origin).all() and passable[*raster.cells.T[::-1]].all()
    assert len(raster.cells) > 0.995 * passable.sum()


def test_no_step_passes_through_a_thin_wall():
    mesh = nm.from_polygons(shapely.box(0, 0, 10, 10), shapely.LineString([(5.1, 0), (5.1, 8)]))
    raster = sample(mesh, corners_of(mesh), 1)
    assert GridSearch(raster.passable).find_path((2, 0), (7, 0)).length > mesh.distance(
        (2.5, 0.5), (7.5, 0.5)
    )


def test_a_layered_grid_takes_the_stairs_between_floors():
    mesh = nm.bake(levels.two_floors(), agent_radius=0.3, step_height=0.4)
    raster = sample(mesh, corners_of(mesh, detail=True), 0.25)
    starts, goals = raster.random_trips(40, 0)
    search, best = (
        raster.layered_search(),
        mesh.calculate_paths(raster.points[starts], raster.points[goals], method="shortest"),
    )
    routes = [search.find_path(*trip).cells for trip in zip(starts, goals, strict=True)]
    assert raster.is_layered and np.allclose(
        raster.on_ground(starts, routes)[:, -1], raster.points[goals], atol=0.05
    )
    ratios = raster.costs_on(mesh, starts, routes, list(best)) / best.lengths
    assert ratios.min() > 0.99 and ratios.max() < 1.2


def test_paths_of_cells_are_priced_truly_on_a_tilted_surface():
    mesh = nm.bake(levels.boxes([((0, -1, 0), (3, 0, 3))]))
    deck = nm.bake(levels.boxes([((0, -1, 0), (20, 0, 20))]))
    mesh.add_surface(deck, (10, 30, 0), rotation=(math.sin(0.05), 0, 0, math.cos(0.05)))
    corners = corners_of(mesh)
    raster = sample(mesh, corners[corners[:, 0, 0] > 5], 1)
    starts, goals = raster.random_trips(20, 0)
    goals[0] = starts[0]
    search, best = raster.layered_search(), mesh.calculate_paths(raster.points[starts], raster.points[goals])
    paths = [search.find_path(*trip) for trip in zip(starts, goals, strict=True)]
    costs = raster.costs_on(mesh, starts, [path.cells for path in paths], list(best))
    assert costs == pytest.approx([path.length for path in paths], rel=0.02, abs=1e-6)


@pytest.mark.parametrize(("radius", "cells_across"), [(0, 3), (0.5, 3), (0.7, 2), (1.2, 1)])
def test_a_wide_agent_stands_on_a_square_of_tiles(radius, cells_across):
    raster = own_tiles(built_in_plan("lane", shapely.box(0, 0, 9, 3), Tiling(1), radius))
    assert len(raster.passable) == cells_across and raster.points[:, 1].mean() == pytest.approx(1.5)


@pytest.mark.parametrize("radius", [0, 0.1, 0.5])
def test_a_rounded_corner_is_one_turn(radius):
    mesh = nm.from_polygons(shapely.box(0, 0, 20, 20), shapely.box(8, 0, 12, 15), agent_radius=radius)
    assert count_turns(mesh.calculate_path((5, 2), (15, 2)).corners, radius) == 2

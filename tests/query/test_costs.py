import itertools
import math

import numpy as np
import pytest
import shapely
from shapely import LineString, box

import navmesh as nm
from tests.reference import VisibilityGraph, random_level, random_places

ROOM = box(0, 0, 10, 10)


@pytest.mark.parametrize("at_run_time", [False, True])
def test_a_swamp_is_walked_round(at_run_time):
    mesh = nm.from_polygons(ROOM, areas=[] if at_run_time else [(box(4, 2, 6, 8), 3)])
    if at_run_time:
        mesh.add_area(box(4, 2, 6, 8), 3)
    assert mesh.calculate_path((1, 5), (9, 5)).cost == 8
    mesh.area_names[3] = "Swamp"
    mesh.set_area_cost("Swamp", 10)
    assert mesh.calculate_path((1, 5), (9, 5)).cost == pytest.approx(10.485, abs=1e-3)
    assert mesh.calculate_path(
        (1, 5), (9, 5), filter=nm.QueryFilter(area_costs={"Swamp": 1.5})
    ).cost == pytest.approx(9)
    assert (mesh.get_area_cost(3), mesh.get_area_cost(nm.JUMP)) == (10, 2)


def test_a_border_is_crossed_as_light_bends():
    mesh = nm.from_polygons(ROOM, areas=[(box(5, 0, 10, 10), 3)])
    y = np.linspace(0, 10, 100_001)
    least = (np.hypot(4, y - 1) + 3 * np.hypot(4, 9 - y)).min()
    assert mesh.calculate_path(
        (1, 1), (9, 9), filter=nm.QueryFilter(area_costs={3: 3})
    ).cost == pytest.approx(least)


@pytest.mark.parametrize("method", ["astar", "unity"])
def test_along_a_border_the_cheaper_side_applies(method):
    for dear in (box(5, 0, 10, 10), box(0, 0, 5, 10)):
        mesh = nm.from_polygons(ROOM, areas=[(dear, nm.JUMP)])
        assert mesh.calculate_path((5, 1), (5, 9), method=method).cost == pytest.approx(8)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("method", ["astar", "unity"])
def test_the_cost_is_that_of_the_returned_path(seed, method):
    region, random = random_level(seed), np.random.default_rng(seed)
    patches = [box(*at, *(at + random.integers(2, 7, 2))) for at in random.integers(-1, 10, (5, 2))]
    swamp = shapely.union_all(patches)
    dry = (region - swamp).buffer(1e-7)
    mesh, graph = nm.from_polygons(region, areas=[(swamp, 3)]), VisibilityGraph(region)
    mesh.set_area_cost(3, 4)
    for path in mesh.calculate_paths(*random_places(region, 40, seed).reshape(2, -1, 2), method=method):
        wet = sum((LineString(segment) - dry).length for segment in itertools.pairwise(path.corners))
        assert graph.holds(path.corners)
        assert path.cost == pytest.approx(path.length + 3 * wet, abs=1e-4)
        borders = shapely.union_all([region.boundary, swamp.boundary])
        assert all(borders.distance(shapely.Point(corner)) < 1e-6 for corner in path.corners[1:-1])


@pytest.mark.parametrize("seed", range(8))
def test_a_mask_is_as_good_as_a_hole(seed):
    region, random = random_level(seed), np.random.default_rng(seed)
    water = [box(*at, *(at + random.integers(1, 7, 2))) for at in random.integers(-1, 10, (4, 2))]
    masked, holed = (
        nm.from_polygons(region, areas=[(pool, 4) for pool in water]),
        nm.from_polygons(region, water),
    )
    dry, graph = nm.QueryFilter(area_mask=~(1 << 4)), VisibilityGraph(holed.to_shapely())
    for start, goal in holed.random_points(40, seed=seed).reshape(-1, 2, 2):
        path, expected = masked.calculate_path(start, goal, filter=dry), holed.calculate_path(start, goal)
        assert path.status == expected.status
        assert masked.is_reachable(start, goal, filter=dry) == (expected.status == 0)
        assert math.dist(path.corners[-1], goal) == pytest.approx(
            math.dist(expected.corners[-1], goal), abs=1e-6
        )
        assert graph.holds(path.corners)
        assert masked.raycast(start, goal, filter=dry).distance == pytest.approx(
            holed.raycast(start, goal).distance
        )
        assert masked.move(start, goal - start, filter=dry) == pytest.approx(
            holed.move(start, goal - start), abs=1e-6
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda mesh: mesh.set_area_cost(3, 0.5), "at least 1"),
        (lambda mesh: mesh.set_area_cost(3, math.inf), "finite"),
        (lambda mesh: mesh.set_area_cost(32, 2), "at most 31"),
        (lambda mesh: mesh.get_area_cost("Lava"), "no area is named 'Lava'"),
        (lambda mesh: mesh.area_names.update({3: "Jump"}), "named 'Jump' already"),
        (lambda mesh: nm.QueryFilter(area_costs={3: math.nan}), "finite"),
        (lambda mesh: nm.QueryFilter(area_mask=1.5), "whole number"),
        (lambda mesh: mesh.add_area(LineString([(0, 0), (1, 1)]), 3), "no area to paint"),
    ],
)
def test_bad_areas_and_costs_are_refused(call, message):
    with pytest.raises(nm.InvalidInputError, match=message):
        call(nm.from_polygons(ROOM))

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from tests.query.worlds import World


@pytest.mark.parametrize("method", ["astar", "shortest", "unity"])
def test_the_path_goes_toward_a_goal_that_is_too_far(method):
    mesh = nm.from_polygons(box(0, 0, 100, 40))
    path = mesh.calculate_path((10, 30), (90, 30), method=method, max_cost=25)
    assert path.status == nm.PathStatus.PARTIAL and "max_cost" in path.reason
    assert path.cost == pytest.approx(25) and path.corners == pytest.approx(np.array([(10, 30), (35, 30)]))
    assert mesh.calculate_path((10, 30), (90, 30), method=method, max_cost=80)
    assert mesh.calculate_path((10, 30), (90, 30), method=method, max_cost=0).length == 0


def test_it_stops_before_a_link_that_it_cannot_afford():
    mesh = nm.from_polygons([box(0, 0, 10, 4), box(20, 0, 30, 4)])
    mesh.add_link((9, 2), (21, 2))
    path = mesh.calculate_path((1, 2), (29, 2), max_cost=15)
    assert "max_cost" in path.reason and path.links == () and path.cost <= 15
    assert len(mesh.calculate_path((1, 2), (29, 2), max_cost=22).links) == 1


def test_other_reasons_are_kept():
    mesh = nm.from_polygons([box(0, 0, 10, 4), box(20, 0, 30, 4)], areas=[(box(4, 0, 5, 4), 3)])
    assert "island" in mesh.calculate_path((1, 2), (29, 2), max_cost=100).reason
    assert "mask" in mesh.calculate_path((1, 2), (9, 2), max_cost=100, filter=nm.QueryFilter(~8)).reason


@pytest.mark.parametrize("seed", range(16))
def test_a_path_is_complete_just_if_the_goal_is_within_the_cost(seed):
    world = World(seed, largest=10)
    mesh = world.build(world.radius)
    world.add_links(mesh)
    filter, ends = (
        nm.QueryFilter(world.mask, clearance=world.clearance),
        mesh.random_points(80, seed=0).reshape(2, -1, 2),
    )
    least = mesh.distances(*ends, filter=filter)
    limit = np.median(least[np.isfinite(least)]) if np.isfinite(least).any() else 5
    for method in ("astar", "shortest"):
        paths = mesh.calculate_paths(*ends, method=method, filter=filter, max_cost=limit)
        assert (paths.status[least < 0.99 * limit] == 0).all() and (
            paths.status[least > 1.02 * limit] != 0
        ).all()
        assert (paths.costs[paths.status < 2] <= limit).all()
        for path in paths:
            assert mesh.contains(path.corners).all()


@pytest.mark.parametrize("cost", [1, 3])
def test_the_work_follows_max_cost_and_not_the_level(cost):
    expanded = []
    for side in (40, 160):
        mesh = nm.from_grid((np.indices((side, side)) % 4).sum(axis=0) > 0)
        mesh.add_area(box(0, 6, side, 7), 3)
        mesh.set_area_cost(3, cost)
        path = mesh.calculate_path((2, 2), (side - 1, side - 2), max_cost=12)
        assert 9 < path.cost <= 12
        expanded.append(path.expanded)
    assert expanded[1] < 2 * expanded[0]


@pytest.mark.parametrize("value", [-1, np.nan, "far", None])
def test_bad_values_are_refused(value):
    mesh = nm.from_polygons(box(0, 0, 4, 4))
    for ask in (mesh.calculate_path, mesh.calculate_paths):
        with pytest.raises(nm.InvalidInputError, match="max_cost"):
            ask((1, 1), (3, 3), max_cost=value)

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm
from tests.reference import VisibilityGraph, random_level, random_places


@pytest.mark.parametrize("seed", range(4))
def test_distances_match_the_visibility_graph(seed):
    ground = random_level(seed)
    graph, (goal, *starts) = VisibilityGraph(ground), random_places(ground, 12, seed)
    exact = [graph.distance(start, goal) for start in starts]
    assert nm.from_polygons(ground).distances(starts, goal, workers=2) == pytest.approx(exact)


def test_a_distance_is_a_cost_and_infinite_without_a_complete_path():
    mesh = nm.from_polygons([box(0, 0, 10, 2), box(20, 0, 30, 2)], areas=[(box(4, 0, 6, 2), 3)])
    mesh.set_area_cost(3, 2)
    goals = [(9, 1), (25, 1), (15, 1)]
    assert mesh.distances((1, 1), goals) == pytest.approx([10, np.inf, np.inf])
    assert [mesh.distance((1, 1), goal) for goal in goals] == pytest.approx([10, np.inf, np.inf])
    assert mesh.distance((1, 1), (9, 1), filter=nm.QueryFilter(~(1 << 3))) == np.inf


@pytest.mark.parametrize("seed", range(4))
def test_contains_matches_shapely(seed):
    mesh = nm.from_polygons(random_level(seed), agent_radius=0.1, areas=[(box(0, 0, 3, 3), 3)])
    mesh.add_obstacle(box(4, 4, 6, 5))
    ground, points = mesh.to_shapely(), np.random.default_rng(seed).uniform(*mesh.bounds, (3000, 2))
    inside = shapely.contains_xy(ground, points)
    assert np.array_equal(mesh.contains(points, workers=2), inside)
    assert mesh.contains(mesh.calculate_triangulation().vertices).all()
    dry = mesh.contains(points, filter=nm.QueryFilter(~(1 << 3)))
    assert np.array_equal(dry, inside & ~shapely.contains_xy(box(0, 0, 3, 3), points))
    room = shapely.distance(ground.boundary, shapely.points(points))
    wide, is_plain = mesh.contains(points, filter=nm.QueryFilter(clearance=0.6)), np.abs(room - 0.5) > 0.01
    assert np.array_equal(wide[is_plain], (inside & (room > 0.5))[is_plain])


def test_contains_allows_a_step_up_or_down_on_any_surface():
    deck = nm.from_triangles(
        [(0, 0, 0), (0, 0, 4), (4, 0, 4), (4, 0, 0)], [0, 1, 2, 0, 2, 3], step_height=0.3
    )
    assert deck.contains([(1, y, 1) for y in (-0.4, -0.2, 0.2, 0.4)]).tolist() == [False, True, True, False]
    assert deck.contains((4.001, 0, 1)) is False and deck.contains(np.zeros((0, 3))).shape == (0,)
    ship = deck.add_surface(deck, (4.01, 0.2, 0))
    assert deck.contains((4.011, 0, 1)) is True
    ship.move_to((20, 0, 0), rotation=(0, 0, np.sin(0.2), np.cos(0.2)))
    assert deck.contains(deck.random_points(200, seed=0)).all() and not deck.contains((4.011, 0, 1))

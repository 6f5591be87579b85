import itertools
import math

import networkx
import numpy as np
import pytest
from shapely import box

import navmesh as nm
from navmesh.paths.landmarks import tile as tile_landmarks
from tests.reference import VisibilityGraph, random_level

BANKS = [box(0, 0, 4, 10), box(6, 0, 10, 10)]


def test_a_link_joins_islands_and_switches_at_once():
    mesh = nm.from_polygons(BANKS)
    link = mesh.add_link((3.5, 8), (6.5, 8))
    path = mesh.calculate_path((1, 1), (9, 1))
    assert (path.corners.tolist(), path.links) == ([[1, 1], [3.5, 8], [6.5, 8], [9, 1]], ((1, link),))
    assert (mesh.links, mesh.island_count, mesh.is_reachable((9, 1), (1, 1))) == ((link,), 2, True)
    link.active = False
    assert (mesh.calculate_path((1, 1), (9, 1)).status, mesh.is_reachable((1, 1), (9, 1))) == (1, False)
    link.active = True
    assert mesh.is_reachable((1, 1), (9, 1))
    link.remove()
    assert (mesh.links, link.active, path.links) == ((), False, ((1, link),))
    with pytest.raises(nm.RemovedError):
        link.active = True


def test_a_one_way_link_is_directed():
    mesh = nm.from_polygons(BANKS)
    mesh.add_link((3.5, 8), (6.5, 8), bidirectional=False)
    assert (mesh.is_reachable((1, 1), (9, 1)), mesh.is_reachable((9, 1), (1, 1))) == (True, False)
    assert mesh.calculate_path((9, 1), (1, 1)).corners[-1].tolist() == [6, 1]


@pytest.mark.parametrize(("y", "crossing"), [(4.3, 4.3), (6.9, 6.9), (9, 7)])
def test_a_wide_link_is_crossed_at_the_nearest_place(y, crossing):
    mesh = nm.from_polygons(BANKS)
    mesh.add_link((3.5, 5), (6.5, 5), width=4)
    corners = mesh.calculate_path((1, y), (9, y)).corners
    assert corners == pytest.approx(np.array([(1, y), (3.5, crossing), (6.5, crossing), (9, y)]))


def test_the_cost_is_the_modifier_or_else_the_areas():
    def cost(**options):
        mesh = nm.from_polygons(BANKS)
        mesh.add_link((3, 5), (7, 5), **options)
        return mesh.calculate_path((1, 5), (9, 5)).cost

    assert [cost(), cost(area=nm.JUMP), cost(area=nm.JUMP, cost_modifier=0.5), cost(cost_modifier=-1)] == [
        8,
        12,
        6,
        8,
    ]


def test_the_mask_applies_to_links():
    mesh, walking = nm.from_polygons(BANKS), nm.QueryFilter(area_mask=1)
    mesh.add_link((3, 5), (7, 5), area=nm.JUMP)
    assert mesh.calculate_path((1, 5), (9, 5), filter=walking).status == nm.PathStatus.PARTIAL
    assert not mesh.is_reachable((1, 5), (9, 5), filter=walking)


@pytest.mark.parametrize("method", ["astar", "unity"])
def test_a_teleporter_behind_the_start_is_found(method):
    mesh = nm.from_polygons(box(0, 0, 100, 4))
    mesh.add_link((1, 2), (99, 2), cost_modifier=0)
    assert mesh.calculate_path((5, 2), (95, 2), method=method).cost == pytest.approx(8)


def test_an_end_off_the_mesh_is_named():
    mesh = nm.from_polygons(BANKS)
    with pytest.raises(nm.InvalidInputError, match=r"link's end, \(50.0, 5.0\)"):
        mesh.add_link((3, 5), (50, 5))
    with pytest.raises(nm.InvalidInputError, match="link's start"):
        mesh.add_link((5, 5), (7, 5))
    assert (mesh.links, mesh.version) == ((), 0)


def test_an_obstacle_over_an_end_closes_the_link_until_it_moves():
    mesh = nm.from_polygons(BANKS)
    mesh.add_link((3, 5), (7, 5))
    crate = mesh.add_obstacle(box(6.5, 4.5, 7.5, 5.5))
    assert not mesh.is_reachable((1, 5), (9, 5))
    crate.move_to((8, 2))
    assert mesh.calculate_path((1, 5), (9, 5)).length == pytest.approx(8)


@pytest.mark.parametrize("seed", range(8))
def test_random_links_against_a_graph_of_true_distances(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(tile_landmarks, "MIN_TRIANGLES", 0)
    region, random = random_level(seed // 2), np.random.default_rng(seed)
    mesh, reference = nm.from_polygons(region), VisibilityGraph(region)
    places = [tuple(point) for point in mesh.random_points(14, seed=seed).tolist()]
    graph = networkx.DiGraph()
    for a, b in itertools.combinations(places, 2):
        walk = reference.distance(a, b)
        graph.add_weighted_edges_from([(a, b, walk), (b, a, walk)])
    for a, b in zip(places[:4], places[4:8], strict=True):
        modifier = random.choice([0, 0.3, 1, 2])
        mesh.add_link(a, b, bidirectional=False, cost_modifier=modifier)
        graph[a][b]["weight"] = min(graph[a][b]["weight"], modifier * math.dist(a, b))
    for start, goal in itertools.permutations(places[8:], 2):
        least, path = networkx.dijkstra_path_length(graph, start, goal), mesh.calculate_path(start, goal)
        assert (path.status == 0) == (least < math.inf) == mesh.is_reachable(start, goal)
        assert least == math.inf or least - 1e-6 <= path.cost <= 1.05 * least + 1e-6


def test_a_chain_of_teleporters_is_found_though_its_later_links_lie_far_from_the_start():
    mesh = nm.from_grid(np.kron(np.random.default_rng(0).random((60, 60)) > 0.2, np.ones((2, 2), bool)))
    island = mesh.island_at(mesh.sample_position((60, 60)).position)
    places = mesh.random_points(440, seed=0, island=island)
    for a, b in places[:40].reshape(-1, 2, 2):
        mesh.add_link(a, b, cost_modifier=0)
    ends = places[40:].reshape(2, -1, 2)
    ratios = mesh.calculate_paths(*ends).costs / mesh.calculate_paths(*ends, method="shortest").costs
    assert ratios.mean() < 1.01 and ratios.max() <= 1.05


def test_many_teleporters_on_a_mesh_with_landmarks_as_they_come_and_go():
    mesh = nm.from_grid(np.random.default_rng(0).random((60, 60)) > 0.2)
    places = mesh.random_points(260, seed=0, island=mesh.island_at(mesh.sample_position((30, 30)).position))
    links = [mesh.add_link(a, b, cost_modifier=0.2) for a, b in places[:60].reshape(-1, 2, 2)]
    starts, goals = places[60:].reshape(2, -1, 2)
    for link, (a, b) in zip(links[:3], places[:6][::-1].reshape(-1, 2, 2), strict=True):
        link.remove()
        mesh.add_link(a, mesh.move(b, (9, 9)), cost_modifier=0)
        ratios = (
            mesh.calculate_paths(starts, goals).costs
            / mesh.calculate_paths(starts, goals, method="shortest").costs
        )
        assert ratios.min() > 1 - 1e-9
        assert ratios.max() <= 1.05

import math

import numpy as np
import pytest
import shapely
from shapely import LineString, Polygon, box

import navmesh as nm
from navmesh.geometry import triangulate
from tests.reference import random_obstacles

ROOM = box(0, 0, 10, 10)


@pytest.mark.parametrize("backend", ["triangle", "pythoncdt"])
@pytest.mark.parametrize("seed", range(12))
def test_the_mesh_covers_exactly_the_free_ground(seed, backend, monkeypatch):
    pytest.importorskip(backend)
    monkeypatch.setattr(triangulate, "_backend", lambda: backend)
    obstacles = random_obstacles(seed)
    free = box(0, 0, 12, 12) - shapely.union_all(obstacles)
    mesh = nm.from_polygons(box(0, 0, 12, 12), obstacles)
    assert (mesh.to_shapely() ^ free).area < 1e-6
    assert mesh.to_trimesh().area == pytest.approx(free.area)
    assert mesh.island_count == sum(part.area > 1e-9 for part in shapely.get_parts(free))


@pytest.mark.parametrize("seed", range(8))
def test_the_radius_is_kept_and_little_more(seed):
    obstacles, radius = random_obstacles(seed), 0.3
    free = box(0, 0, 12, 12) - shapely.union_all(obstacles)
    ground = nm.from_polygons(box(0, 0, 12, 12), obstacles, agent_radius=radius).to_shapely()
    assert ground.distance(free.boundary) >= radius - 1e-7
    assert ground.covers(free.buffer(-radius * 1.03, quad_segs=32))


def test_a_gap_just_wider_than_the_agent_stays_open():
    mesh = nm.from_polygons(ROOM, [box(4, 0, 6, 4.499), box(4, 5.501, 6, 10)], agent_radius=0.5)
    assert mesh.calculate_path((1, 5), (9, 5)).length == pytest.approx(8)


def test_a_thin_wall_keeps_the_radius_too():
    wall = LineString([(5, 0), (5, 8)])
    assert nm.from_polygons(ROOM, wall, agent_radius=0.5).to_shapely().distance(wall) == pytest.approx(0.5)


def test_a_wall_thinner_than_the_rounding_still_blocks():
    assert nm.from_polygons(ROOM, box(5, -1, 5 + 1e-13, 11)).island_count == 2


def test_a_bow_tie_keeps_both_lobes_apart():
    mesh = nm.from_polygons([(0, 0), (4, 4), (4, 0), (0, 4)])
    assert (mesh.to_shapely().area, mesh.island_count) == (8, 2)


@pytest.mark.parametrize(
    "walkable",
    [
        [(0, 0), (10, 0), (10, 10), (0, 10)],
        np.array(ROOM.exterior.coords),
        [[(0, 0), (6, 0), (6, 10), (0, 10)], box(4, 0, 10, 10)],
        shapely.MultiPolygon([box(0, 0, 6, 10), box(4, 0, 10, 10)]),
        ROOM.__geo_interface__,
        (part for part in [ROOM]),
        shapely.force_3d(ROOM),
        shapely.set_precision(ROOM, 1),
    ],
)
def test_every_spelling_of_a_room(walkable):
    assert nm.from_polygons(walkable, agent_radius=0.3).to_shapely().area == pytest.approx(9.4**2)


def test_overlapping_areas_follow_unitys_precedence():
    areas = [(box(0, 0, 6, 10), 5), (box(4, 0, 10, 10), 3), (box(0, 0, 10, 2), nm.NOT_WALKABLE)]
    mesh = nm.from_polygons(ROOM, areas=areas, agent_radius=0.5)
    assert [mesh.sample_position((x, 5)).mask for x in (1, 5, 6.1)] == [32, 32, 8]
    assert mesh.bounds.tolist() == [[0.5, 2.5], [9.5, 9.5]]


@pytest.mark.parametrize("radius", [0, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_a_grid_is_the_union_of_its_cells(seed, radius):
    passable = np.random.default_rng(seed).random((14, 19)) > 0.35
    cells = [box(3 + 2 * x, 2 * y - 1, 5 + 2 * x, 2 * y + 1) for y, x in np.argwhere(passable)]
    mesh = nm.from_grid(passable, cell_size=2, origin=(3, -1), agent_radius=radius)
    expected = nm.from_polygons(cells, agent_radius=radius)
    assert (mesh.to_shapely() ^ expected.to_shapely()).area < 1e-6
    assert mesh.island_count == expected.island_count
    if radius == 0:
        grid, origin = mesh.to_grid(2)
        assert (grid.tolist(), origin.tolist()) == (passable.tolist(), [3, -1])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: nm.from_polygons([]), "empty"),
        (lambda: nm.from_polygons(Polygon()), "empty"),
        (lambda: nm.from_polygons([(0, 0), (1, 1), (2, 2)]), "no polygon with any area"),
        (lambda: nm.from_polygons([(0, 0), (1, math.nan), (2, 0)]), "walkable must be finite"),
        (lambda: nm.from_polygons([(0, 0, 0), (1, 1, 0), (2, 0, 0)]), r"rows of \(x, y\)"),
        (lambda: nm.from_polygons(ROOM, box(0, 0, math.inf, 1)), "obstacles must be finite"),
        (lambda: nm.from_polygons("room"), "walkable must be shapely"),
        (lambda: nm.from_polygons(ROOM, ROOM), "obstacles cover"),
        (lambda: nm.from_polygons(ROOM, agent_radius=5), "erodes the whole level"),
        (lambda: nm.from_polygons(ROOM, agent_radius=-1), "agent_radius"),
        (lambda: nm.from_polygons(ROOM, areas=[ROOM]), "pairs"),
        (lambda: nm.from_polygons(ROOM, areas=[(ROOM, 32)]), "at most 31"),
        (lambda: nm.from_grid(np.zeros((3, 3), bool)), "no cell"),
        (lambda: nm.from_grid(np.ones(3, bool)), "2D array"),
        (lambda: nm.from_grid([[1, 1], [1]]), "equal length"),
        (lambda: nm.from_grid([[255, 0]]), "only True and False"),
        (lambda: nm.from_grid([[1]], cell_size=0), "cell_size"),
    ],
)
def test_bad_levels_get_a_clear_error(build, message):
    with pytest.raises(nm.InvalidInputError, match=message):
        build()

"""Ground that moves and tilts, links that ride on it, and edits made together."""

import json
import math
import threading

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm
from navmesh.mesh.tile_pool import TilePool
from tests.world.checks import check_pool


def deck(up="y"):
    """A 10 by 10 floor with a pillar in the middle."""
    flat = nm.from_polygons(box(0, 0, 10, 10), box(4, 3, 6, 8)).calculate_triangulation()
    return nm.from_triangles(
        np.insert(flat.vertices, 1 if up == "y" else 2, 0, axis=1), flat.triangles, up=up, step_height=0.3
    )


def rotated(points, quaternion):
    vector, w = np.array(quaternion[:3]), quaternion[3]
    return points + 2 * np.cross(vector, np.cross(vector, points) + w * np.asarray(points))


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("seed", range(4))
def test_a_surface_answers_as_its_piece_does_at_any_tilt(seed, up):
    random = np.random.default_rng(seed)
    turn = [(math.sqrt(0.5), 0, 0, math.sqrt(0.5)), (1, 0, 0, 0), *random.normal(size=(2, 4))][seed]
    turn, position = np.array(turn) / np.linalg.norm(turn), random.uniform(50, 90, 3)
    piece, mesh = deck(up), deck(up)
    piece.add_obstacle(nm.Cylinder(piece.sample_position((2, 2, 2)).position, 0.5, 1))
    surface = mesh.add_surface(piece)
    surface.move_to(position, rotation=turn)

    def carry(points):
        return rotated(points, turn) + position

    assert (surface.position, surface.rotation) == (pytest.approx(position), pytest.approx(turn))
    starts, goals = piece.random_points(12, seed=1), piece.random_points(12, seed=2)
    assert surface.to_world(starts) == pytest.approx(carry(starts))
    assert surface.to_local(carry(starts[0])) == pytest.approx(starts[0])
    for start, goal in zip(starts, goals, strict=True):
        for options in ({"method": "shortest"}, {"filter": nm.QueryFilter(clearance=0.4)}, {}):
            own, path = (
                piece.calculate_path(start, goal, **options),
                mesh.calculate_path(carry(start), carry(goal), **options),
            )
            assert (path.status, path.length, path.cost) == (
                own.status,
                pytest.approx(own.length),
                pytest.approx(own.cost),
            )
            assert path.corners == pytest.approx(carry(own.corners))
            assert path.surface_points() == pytest.approx(carry(own.surface_points()))
        for own, hit in (
            (piece.raycast(start, goal), mesh.raycast(carry(start), carry(goal))),
            (piece.find_closest_edge(start), mesh.find_closest_edge(carry(start))),
        ):
            assert (hit.hit, hit.distance) == (own.hit, pytest.approx(own.distance))
            assert hit.position == pytest.approx(carry(own.position))
            assert hit.normal == pytest.approx(rotated(own.normal, turn))
        assert mesh.move(carry(start), rotated(goal - start, turn)) == pytest.approx(
            carry(piece.move(start, goal - start))
        )
    field, own = mesh.distance_field(carry(goals[0])), piece.distance_field(goals[0])
    assert field.distances(carry(starts)) == pytest.approx(own.distances(starts))
    assert field.directions(carry(starts)) == pytest.approx(rotated(own.directions(starts), turn))
    near = mesh.random_points(20, seed=1, near=carry(starts[0]), radius=2)
    assert max(piece.sample_position(point).distance for point in surface.to_local(near)) < 1e-9
    vertices = mesh.calculate_triangulation().vertices
    assert mesh.bounds == pytest.approx(np.array([vertices.min(axis=0), vertices.max(axis=0)]))
    assert mesh.obstacles[0].position == pytest.approx(carry(piece.obstacles[0].position))


@pytest.mark.parametrize("up", ["y", "z"])
def test_yaw_turns_about_the_up_axis(up):
    mesh, half = deck(up), math.radians(15)
    surface = mesh.add_surface(deck(up), (30, 30, 30), yaw=30)
    axis = (0, math.sin(half), 0) if up == "y" else (0, 0, math.sin(half))
    assert surface.rotation == pytest.approx((*axis, math.cos(half)))


def harbour():
    mesh = nm.from_polygons([box(0, 0, 10, 10), box(40, 0, 50, 10)])
    ferry = mesh.add_surface(nm.from_polygons(box(0, 0, 8, 4)), (11, 3))
    stern = mesh.add_link((11.5, 5), (9.5, 5), surface=ferry, name="stern")
    bow = mesh.add_link((18.5, 5), (20.5, 5), surface=ferry, name="bow", width=2)
    return mesh, ferry, stern, bow


def test_a_ferry_joins_the_dock_that_it_lies_at(tmp_path):
    mesh, ferry, stern, bow = harbour()
    assert (stern.is_open, bow.is_open, bow.active, bow.surface) == (True, False, True, ferry)
    boarding = mesh.calculate_path((1, 5), (15, 5))
    assert (boarding.length, boarding.links) == (pytest.approx(14), ((1, stern),))
    assert not mesh.is_reachable((15, 5), (45, 5))
    ferry.move_to((31, 3))
    assert (stern.is_open, bow.is_open, bow.end.tolist()) == (False, True, [40.5, 5])
    assert boarding.corners[-1].tolist() == [15, 5]
    mesh.save(tmp_path / "harbour.navmesh")
    for each in (mesh, nm.load(tmp_path / "harbour.navmesh")):
        assert each.calculate_path((35, 5), (45, 5), method="shortest").length == pytest.approx(10)
        each.surfaces[1].move_to((39, 7), yaw=180)
        assert [link.name for _, link in each.calculate_path((35, 5), (45, 5)).links] == ["stern"]
        each.surfaces[1].active = False
        assert not any(link.is_open for link in each.links)
        assert each.island_at((35, 5)) is None
        each.surfaces[1].active = True
        assert each.is_reachable((35, 5), (45, 5))
        each.surfaces[1].remove()
        assert each.links == ()
        check_pool(each)
    with pytest.raises(nm.RemovedError):
        ferry.move_to((0, 0))


def test_a_link_that_stays_put_takes_the_ground_that_comes():
    mesh, ferry, stern, _ = harbour()
    stern.remove()
    ramp = mesh.add_link((9, 5), (12, 5), width=3)
    ferry.move_to((20, 20))
    assert not ramp.is_open
    ferry.move_to((15, 1), yaw=90)
    path = mesh.calculate_path((1, 4), (13, 4), method="shortest")
    assert (path.length, path.cost) == (pytest.approx(12), pytest.approx(12))
    ramp.move_to((9, 5), (41, 5))
    assert mesh.calculate_path((1, 5), (45, 5)).length == pytest.approx(44)
    ramp.move_to((9, 5), (30, 5))
    assert not ramp.is_open


def test_a_wall_is_walked_in_its_own_plane():
    mesh = deck()
    wall = mesh.add_surface(deck(), (10, 0, 0), rotation=(0, 0, math.sqrt(0.5), math.sqrt(0.5)))
    mesh.add_link((9.5, 0, 1), (10, 0.5, 1))
    assert wall.bounds.tolist() == [[10, 0, 0], [10, 10, 10]]
    path = mesh.calculate_path((1, 0, 1), (10, 9, 1))
    assert path.corners == pytest.approx(np.array([(1, 0, 1), (9.5, 0, 1), (10, 0.5, 1), (10, 9, 1)]))
    assert path.cost == pytest.approx(17 + math.sqrt(0.5))
    assert mesh.sample_position((10, 1.5, 1)).distance == 0
    mesh.add_obstacle(nm.Box((10, 5, 1.5), (1, 1, 3)))
    assert mesh.calculate_path((1, 0, 1), (10, 9, 1)).length > 25


def test_a_shape_that_stays_put_carves_what_passes():
    mesh, ferry, _, _ = harbour()
    mesh.add_obstacle(box(24, 0, 25, 10))
    ferry.move_to((20, 3))
    assert mesh.island_count == 4
    assert mesh.to_shapely().area == pytest.approx(200 + 28)
    ferry.move_to((26, 3))
    assert mesh.island_count == 3


def test_a_pillar_carves_a_sloping_deck_only_where_it_stands():
    mesh = deck()
    mesh.surfaces[0].move_to((0, 0, 0), rotation=(0, 0, math.sin(0.1), math.cos(0.1)))
    mesh.add_obstacle(nm.Box((2, 0, 2), (1, 100, 1)))
    assert 1 <= 90 * math.cos(0.2) - mesh.to_shapely().area < 1.5


def test_the_first_surface_moves_with_its_tiles_and_takes_more():
    mesh = nm.from_polygons(box(0, 0, 10, 10))
    mesh.surfaces[0].move_to((100, 0), yaw=90)
    mesh.add_tile(nm.from_polygons(box(0, 0, 10, 10)), (100, 0))
    assert mesh.calculate_path((91, 5), (109, 5)).length == pytest.approx(18)
    assert mesh.to_shapely().equals(box(90, 0, 110, 10))


def test_a_piece_brings_its_own_surfaces():
    piece, mesh = harbour()[0], nm.from_polygons(box(0, 0, 1, 1))
    outer = mesh.add_surface(piece)
    outer.move_to((0, 100), yaw=90)
    assert mesh.calculate_path((-5, 101), (-5, 115)).length == pytest.approx(14)
    outer.remove()
    assert (len(mesh.surfaces), mesh.links) == (1, ())


def test_exports_show_surfaces_where_they_are(tmp_path):
    mesh, ferry, _, _ = harbour()
    ferry.move_to((31, 3))
    mesh.save(tmp_path / "harbour.geojson")
    floor, *links = (
        shapely.geometry.shape(each["geometry"])
        for each in json.loads((tmp_path / "harbour.geojson").read_text())["features"]
    )
    assert floor.equals(shapely.union_all([box(0, 0, 10, 10), box(40, 0, 50, 10), box(31, 3, 39, 7)]))
    assert links[1].coords[1] == (40.5, 5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"yaw": 1, "rotation": (0, 0, 0, 1)}, "not both"),
        ({"rotation": (0, 0, 0, 0)}, "quaternion"),
        ({"rotation": (1, 0, 0, 1)}, "cannot tilt"),
    ],
)
def test_bad_poses_are_refused(options, cause):
    mesh = nm.from_polygons(box(0, 0, 1, 1))
    with pytest.raises(nm.InvalidInputError, match=cause):
        mesh.add_surface(mesh, (5, 5), **options)


def test_the_newest_format_is_written_also_for_one_tile(tmp_path):
    nm.from_polygons(box(0, 0, 10, 10)).save(tmp_path / "a.navmesh")
    assert (tmp_path / "a.navmesh").read_bytes()[8] == 2


def state(mesh):
    return (
        mesh.version,
        [each.tolist() for each in mesh.calculate_triangulation()],
        mesh.tiles,
        mesh.links,
        mesh.obstacles,
    )


def test_edits_in_a_block_are_one_commit():
    mesh, ferry, stern, _ = harbour()
    before, seen = state(mesh), []
    with mesh.editing():
        ferry.move_to((31, 3))
        mesh.add_tile(nm.from_polygons(box(0, 0, 10, 10)), (50, 0))
        crate = mesh.add_obstacle(box(0, 0, 1, 1))
        crate.move_to((55, 5))
        mesh.add_link((1, 1), (58, 1))
        mesh.set_area_cost(0, 2)
        with pytest.raises(KeyError), mesh.editing():
            stern.remove()
            raise KeyError
        other = threading.Thread(target=lambda: seen.append(state(mesh)))
        other.start()
        other.join()
    assert seen == [before]
    assert (mesh.version, len(mesh.links), mesh.get_area_cost(0)) == (before[0] + 1, 3, 2)
    assert mesh.is_reachable((2, 2), (35, 5))
    assert mesh.island_at((55, 5)) is None


@pytest.mark.parametrize("fault", ["block", "overlap", "link", "memory"])
def test_a_block_that_fails_changes_nothing(fault, monkeypatch):
    mesh, ferry, stern, _ = harbour()
    before, piece = state(mesh), nm.from_polygons(box(0, 0, 10, 10))
    mend = TilePool.mend

    def fail_once(*arguments):
        monkeypatch.setattr(TilePool, "mend", mend)
        raise MemoryError

    with pytest.raises((KeyError, nm.InvalidInputError, MemoryError)), mesh.editing():
        ferry.move_to((31, 3))
        stern.remove()
        tile = mesh.add_tile(piece, (50, 0))
        mesh.add_obstacle(box(45, 0, 55, 1))
        if fault == "block":
            raise KeyError
        if fault == "overlap":
            mesh.add_tile(piece, (55, 0))
        if fault == "link":
            mesh.add_link((1, 1), (99, 99))
        if fault == "memory":
            monkeypatch.setattr(TilePool, "mend", fail_once)
    assert state(mesh) == before
    assert (ferry.position.tolist(), stern.is_open) == ([11, 3], True)
    tile.remove()
    assert mesh.version == before[0]

import pickle
import threading

import numpy as np
import pytest
import shapely
from shapely import LineString, box

import navmesh as nm

ROOM = box(0, 0, 10, 10)


def length(mesh, start=(1, 5), goal=(9, 5)):
    return mesh.calculate_path(start, goal).length


def two_storeys(up="y"):
    """Ready floors at heights 0 and 3."""
    corners = np.array([(x, y, z) for y in (0, 3) for x, z in ((0, 0), (10, 0), (10, 10), (0, 10))], float)
    if up == "z":
        corners = corners[:, [0, 2, 1]]
    return nm.from_triangles(corners, [(0, 1, 2), (0, 2, 3), (4, 5, 6), (4, 6, 7)], up=up, agent_radius=0.5)


def test_long_outlines_cut_and_paint_exactly_their_ground():
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 700, endpoint=False)
    pillars = shapely.buffer(shapely.points(rng.uniform(0, 40, (150, 2))), 0.3, quad_segs=1)
    shore = (15 + 2 * np.sin(23 * angles))[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    lake = shapely.Polygon(20 + shore).difference(box(17, 17, 23, 23))
    scan = shapely.union_all(shapely.buffer(shapely.points(rng.uniform(5, 35, (80, 2))), 0.8))
    mesh = nm.from_polygons(box(0, 0, 40, 40), pillars)
    left = mesh.to_shapely().difference(scan)
    mesh.add_area(lake, 3)
    mesh.add_obstacle(scan)
    vertices, triangles, areas = mesh.calculate_triangulation()
    sizes = shapely.area(shapely.polygons(vertices[triangles]))
    assert sizes.sum() == pytest.approx(left.area)
    assert sizes[areas == 3].sum() == pytest.approx(left.intersection(lake).area)


def test_a_door_switches_off_and_on_and_is_saved_as_it_stands(tmp_path):
    mesh = nm.from_polygons(ROOM)
    door = mesh.add_obstacle(box(4, 0, 6, 10))
    assert door.active and not mesh.calculate_path((1, 5), (9, 5))
    door.active = False
    door.move_to((3, 5))
    assert mesh.calculate_path((1, 5), (9, 5)) and mesh.obstacles == (door,)
    mesh.save(tmp_path / "open.navmesh")
    for copy in (nm.load(tmp_path / "open.navmesh"), pickle.loads(pickle.dumps(mesh))):
        assert length(copy) == 8 and not copy.obstacles[0].active
        copy.obstacles[0].active = True
        assert length(copy) == pytest.approx(1)
    door.remove()
    with pytest.raises(nm.RemovedError):
        door.active = False


def test_a_misspelt_switch_is_an_error():
    mesh, shape = nm.from_polygons(ROOM), box(4, 4, 6, 6)
    for handle in (
        mesh.add_obstacle(shape),
        mesh.add_link((1, 1), (9, 9)),
        nm.Crowd(mesh).add_obstacle(shape),
    ):
        with pytest.raises(AttributeError, match="enabled"):
            handle.enabled = False


def test_a_door_without_a_rebuild():
    mesh = nm.from_polygons(ROOM)
    before = mesh.calculate_path((1, 5), (9, 5))
    door = mesh.add_obstacle(box(4, 2, 6, 7))
    assert (length(mesh), mesh.obstacles, mesh.version) == (pytest.approx(9.211, abs=1e-3), (door,), 1)
    assert (before.length, before.corridor.max()) == (8, 1)
    door.remove()
    door.remove()
    assert (length(mesh), mesh.obstacles) == (8, ())
    with pytest.raises(nm.RemovedError):
        door.move_to((1, 1))


def test_the_hole_grows_by_the_radius():
    mesh = nm.from_polygons(ROOM, agent_radius=0.5)
    mesh.add_obstacle(box(4, 2, 6, 7))
    assert 0.5 - 1e-9 <= mesh.to_shapely().distance(box(4, 2, 6, 7)) <= 0.501


def test_a_line_carves_a_thin_wall():
    mesh = nm.from_polygons(ROOM)
    mesh.add_obstacle(LineString([(5, 0), (5, 10)]))
    assert not mesh.is_reachable((1, 5), (9, 5))


def test_moving_places_the_centre_and_yaw_replaces_the_last():
    mesh = nm.from_polygons(ROOM)
    bar = mesh.add_obstacle(box(0, 0, 4, 1))
    for _ in range(2):
        bar.move_to((5, 5), yaw=90)
    assert (ROOM - mesh.to_shapely()).bounds == pytest.approx((4.5, 3, 5.5, 7))
    bar.move_to((3, 5))
    assert ((ROOM - mesh.to_shapely()).bounds, bar.yaw) == (pytest.approx((2.5, 3, 3.5, 7)), 90)


@pytest.mark.parametrize(("up", "size"), [("y", (0.2, 1, 6)), ("z", (6, 0.2, 1))])
def test_yaw_turns_the_documented_way(up, size):
    mesh = two_storeys(up)
    mesh.add_obstacle(nm.Box((5, 0.5, 5) if up == "y" else (5, 5, 0.5), size, yaw=45))
    assert mesh.sample_position((6.5, 0, 6.5) if up == "y" else (6.5, 6.5, 0), 0.1) is None


@pytest.mark.parametrize(
    ("shape", "lower_is_cut", "upper_is_cut"),
    [
        (nm.Box((5, 1, 5), (2, 2, 2)), True, False),
        (nm.Box((5, 1.5, 5), (2, 3, 2)), True, False),
        (nm.Box((5, 2, 5), (2, 1, 2)), True, False),
        (nm.Box((5, 2.5, 5), (2, 0.6, 2)), False, False),
        (nm.Cylinder((5, 4, 5), 1, 2), False, True),
        (nm.Prism(box(4, 4, 6, 6), 0, 4), True, True),
    ],
)
def test_only_the_floors_that_a_shape_reaches_are_cut(shape, lower_is_cut, upper_is_cut):
    mesh = two_storeys()
    mesh.add_obstacle(shape)
    assert [length(mesh, (1, y, 5), (9, y, 5)) > 8.1 for y in (0, 3)] == [lower_is_cut, upper_is_cut]


def test_an_obstacle_may_cover_everything():
    mesh = nm.from_polygons(ROOM)
    lid = mesh.add_obstacle(box(-1, -1, 11, 11))
    assert (mesh.triangle_count, mesh.calculate_path((1, 5), (9, 5)).status) == (0, nm.PathStatus.INVALID)
    assert (mesh.sample_position((1, 1)), mesh.to_shapely().area) == (None, 0)
    lid.move_to((100, 100))
    assert length(mesh) == 8


def test_many_moves_leave_no_slots_behind():
    mesh = nm.from_grid(np.random.default_rng(0).random((30, 30)) > 0.1)
    crate, random = mesh.add_obstacle(box(0, 0, 4, 4)), np.random.default_rng(1)
    slots = len(mesh._world.mesh.alive)
    for position in random.uniform(0, 30, (300, 2)):
        crate.move_to(position)
    assert len(mesh._world.mesh.alive) == slots


@pytest.mark.parametrize(
    "shape", [box(0, 0, np.inf, 1), shapely.Polygon(), nm.Box((0, 0, 0), (1, 1, 1)), "door", None, [(0, 0)]]
)
def test_a_failed_edit_changes_nothing(shape):
    mesh = nm.from_polygons(ROOM)
    with pytest.raises(nm.InvalidInputError, match="shape"):
        mesh.add_obstacle(shape)
    assert (mesh.version, mesh.obstacles, length(mesh)) == (0, (), 8)


def test_other_threads_see_whole_edits_only():
    mesh = nm.from_polygons(ROOM)
    wall = mesh.add_obstacle(box(4, 2, 6, 7))
    seen, stop = set(), threading.Event()

    def ask():
        while not stop.is_set():
            seen.add(round(length(mesh), 3))
            seen.add(round(float(np.ptp(mesh.calculate_paths([(1, 5)] * 20, (9, 5)).lengths)), 3))

    length(mesh)
    readers = [threading.Thread(target=ask) for _ in range(2)]
    for reader in readers:
        reader.start()
    try:
        for turn in range(60):
            wall.move_to((5, 4.5) if turn % 2 else (5, 8.5))
    finally:
        stop.set()
    for reader in readers:
        reader.join()
    assert seen <= {0, 8, 9.211}
    assert len(seen) > 1


def test_an_edit_leaves_alive_the_triangles_that_come_out_as_they_were():
    random, mesh = np.random.default_rng(0), nm.from_polygons(box(0, 0, 100, 100), agent_radius=0.5)
    crates = [mesh.add_obstacle(box(*corner, *(corner + 2))) for corner in random.uniform(0, 98, (60, 2))]
    pool, replaced, differing = mesh._world.mesh, 0, 0

    def triangles():
        slots = np.flatnonzero(pool.alive)
        corners = map(tuple, pool.xy.reshape(-1, 3)[slots].tolist())
        return dict(zip(corners, zip(slots, pool.generation[slots], strict=True), strict=True))

    for crate in crates:
        before = triangles()
        crate.move_to(crate.position + 0.3)
        after = triangles()
        differing += len(after.keys() - before.keys())
        replaced += len(after.items() - before.items())
    assert 0 < differing <= replaced < 1.1 * differing
    loaded = pickle.loads(pickle.dumps(mesh)).calculate_triangulation()
    assert all(map(np.array_equal, mesh.calculate_triangulation(), loaded))

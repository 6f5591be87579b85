"""A level in tiles, against the same level in one piece."""

import itertools
import pickle
import threading

import numpy as np
import pytest
import shapely
from shapely import affinity, box

import navmesh as nm
from tests.world.checks import check_pool, wall_length

SIZE, TILE = 24, 8


def random_grid(random):
    return random.random((SIZE, SIZE)) > random.uniform(0.1, 0.35)


def random_region(random):
    blocks = [
        affinity.rotate(box(*at, *(at + random.uniform(0.3, (7, 2)))), random.uniform(0, 180))
        for at in random.uniform(0, SIZE, (14, 2))
    ]
    return box(0, 0, SIZE, SIZE) - shapely.union_all(blocks)


def grid_pieces(passable, random):
    """(piece, position, yaw) for each tile. A piece is built turned, so that its vertices are its own."""
    for x, y in itertools.product(range(0, SIZE, TILE), repeat=2):
        turns = int(random.integers(4))
        cells = np.rot90(passable[y : y + TILE, x : x + TILE], turns)
        corner = [(0, 0), (TILE, 0), (TILE, TILE), (0, TILE)][turns]
        yield nm.from_grid(cells), (x + corner[0], y + corner[1]), 90 * turns


def region_pieces(region, random):
    for x, y in itertools.product(range(0, SIZE, TILE), repeat=2):
        part = shapely.intersection(region, box(x, y, x + TILE, y + TILE))
        part, yaw = shapely.segmentize(part, random.uniform(1.5, 9)), random.choice([0, 90, 180, 33])
        local = affinity.rotate(affinity.translate(part, -x, -y), -yaw, origin=(0, 0))
        yield nm.from_polygons(local), (x, y), yaw


def empty_like(mesh):
    mesh.tiles[0].remove()
    return mesh


def streamed(pieces, random):
    """A world with every piece in it, after they came and went in any order."""
    mesh, tiles = empty_like(nm.from_polygons(box(0, 0, 1, 1))), {}
    for index in [*random.integers(len(pieces), size=25), *random.permutation(len(pieces)) + len(pieces)]:
        number = index % len(pieces)
        if number not in tiles:
            tiles[number] = mesh.add_tile(pieces[number][0], pieces[number][1], yaw=pieces[number][2])
        elif index < len(pieces):
            tiles.pop(number).remove()
        check_pool(mesh)
    return mesh


def assert_same_answers(mesh, whole, random, corners=True):
    starts, goals = whole.random_points(60, seed=random), whole.random_points(60, seed=random)
    ours, theirs = (each.calculate_paths(starts, goals, method="shortest") for each in (mesh, whole))
    complete = theirs.status == nm.PathStatus.COMPLETE
    assert np.array_equal(ours.status, theirs.status)
    assert ours.lengths[complete] == pytest.approx(theirs.lengths[complete], abs=1e-6)
    assert mesh.island_count == whole.island_count
    assert wall_length(mesh) == pytest.approx(wall_length(whole), abs=1e-5)
    for method in ("astar", "unity"):
        rough = mesh.calculate_paths(starts, goals, method=method)
        assert np.array_equal(rough.status, theirs.status)
        assert (rough.lengths[complete] >= theirs.lengths[complete] - 1e-6).all()
    for path in [*ours, *mesh.calculate_paths(starts, goals)] if corners else ():
        steps = np.diff(path.corners[:, 0] + 1j * path.corners[:, 1])
        assert (np.abs(np.angle(steps[1:] / steps[:-1])) > 1e-6).all()


@pytest.mark.parametrize("seed", range(6))
def test_a_grid_in_tiles_is_the_grid(seed):
    random = np.random.default_rng(seed)
    passable = random_grid(random)
    mesh, whole = streamed(list(grid_pieces(passable, random)), random), nm.from_grid(passable)
    assert_same_answers(mesh, whole, random)
    assert np.array_equal(mesh.to_grid(1)[0], whole.to_grid(1)[0])
    mesh.prepare()
    assert_same_answers(mesh, whole, random)


@pytest.mark.parametrize("seed", range(6))
def test_borders_whose_vertices_differ_join(seed):
    random = np.random.default_rng(seed)
    region = random_region(random)
    mesh = streamed(list(region_pieces(region, random)), random)
    assert_same_answers(mesh, nm.from_polygons(region), random, corners=False)
    assert mesh.find_gaps() == []


@pytest.mark.parametrize("seed", range(4))
def test_pieces_built_with_bounds_meet_without_false_corners(seed):
    random = np.random.default_rng(seed)
    region, cells = random_region(random), itertools.product(range(0, SIZE, TILE), repeat=2)
    build = {"walkable": region, "agent_radius": 0.3}
    whole, mesh = nm.from_polygons(**build), empty_like(nm.from_polygons(**build))
    for x, y in random.permutation(list(cells)):
        mesh.add_tile(nm.from_polygons(**build, bounds=((x, y), (x + TILE, y + TILE))))
    assert_same_answers(mesh, whole, random)


@pytest.mark.parametrize("seed", range(6))
def test_shapes_and_links_outlast_streaming(seed):
    random = np.random.default_rng(seed)
    passable = random_grid(random)
    pieces, whole = list(grid_pieces(passable, random)), nm.from_grid(passable)
    mesh = empty_like(nm.from_grid(passable))
    tiles = [mesh.add_tile(piece, position, yaw=yaw) for piece, position, yaw in pieces]
    for _ in range(8):
        shape = shapely.Point(random.uniform(0, SIZE, 2)).buffer(random.uniform(0.4, 2), quad_segs=2)
        ends = whole.random_points(2, seed=random)
        for each in (mesh, whole):
            each.add_obstacle(shape)
            each.add_link(*ends)
        away = random.choice(len(tiles), 3, replace=False)
        for number in away:
            tiles[number].remove()
            check_pool(mesh)
        with mesh.editing():
            for number in away:
                tiles[number] = mesh.add_tile(pieces[number][0], pieces[number][1], yaw=pieces[number][2])
        check_pool(mesh)
        assert [link.is_open for link in mesh.links] == [link.is_open for link in whole.links]
    assert_same_answers(mesh, whole, random, corners=False)
    starts, goals = whole.random_points(30, seed=1), whole.random_points(30, seed=2)
    assert mesh.distance_field(goals[0]).distances(starts) == pytest.approx(
        whole.distance_field(goals[0]).distances(starts)
    )
    wide = nm.QueryFilter(clearance=0.3)
    ours, theirs = (
        each.calculate_paths(starts, goals, method="shortest", filter=wide) for each in (mesh, whole)
    )
    assert np.array_equal(ours.status, theirs.status)
    assert ours.lengths == pytest.approx(theirs.lengths, rel=0.03)


def test_the_triangles_do_not_depend_on_the_past(tmp_path):
    random = np.random.default_rng(3)
    mesh = streamed(list(grid_pieces(random_grid(random), random)), random)
    mesh.add_obstacle(box(6.5, 6.5, 9.5, 17.5))
    mesh.save(tmp_path / "world.navmesh")
    for copy in (nm.load(tmp_path / "world.navmesh"), pickle.loads(pickle.dumps(mesh))):
        assert all(map(np.array_equal, copy.calculate_triangulation(), mesh.calculate_triangulation()))
        assert [tile.bounds.tolist() for tile in copy.tiles] == [tile.bounds.tolist() for tile in mesh.tiles]


def test_rays_and_moves_cross_a_seam():
    mesh = nm.from_polygons(box(0, 0, 10, 10))
    count, tile = mesh.triangle_count, mesh.add_tile(nm.from_polygons(box(0, 0, 10, 4)), (10, 3))
    assert not mesh.raycast((1, 5), (19, 5))
    assert mesh.move((9, 5), (20, 0)) == pytest.approx((20, 5))
    assert mesh.find_closest_edge((10, 5)).distance == pytest.approx(2)
    assert (mesh.island_count, tile.bounds.tolist(), mesh.bounds.tolist()) == (
        1,
        [[10, 3], [20, 7]],
        [[0, 0], [20, 10]],
    )
    tile.remove()
    tile.remove()
    assert mesh.raycast((1, 5), (19, 5)).position == pytest.approx((10, 5))
    assert mesh.triangle_count == count


def floor(height=0.0, rise=0.0, **options):
    corners = [(0, height, 0), (10, height + rise, 0), (10, height + rise, 10), (0, height, 10)]
    return nm.from_triangles(corners, [0, 1, 2, 0, 2, 3], **{"step_height": 0.4, **options})


def test_a_step_joins_and_a_ledge_is_explained():
    mesh = floor()
    mesh.add_tile(floor(), (10, 0.3, 0))
    ledge = mesh.add_tile(floor(), (20, 1, 5))
    mesh.add_tile(floor(), (0, 4, 0))
    assert mesh.calculate_path((1, 0, 1), (19, 0.3, 1))
    assert not mesh.is_reachable((1, 0, 1), (25, 1, 7))
    (gap,) = mesh.find_gaps()
    assert (gap.tile, gap.other, gap.rise) == (ledge, mesh.tiles[1], pytest.approx(0.7))
    assert sorted([gap.start.tolist(), gap.end.tolist()]) == [[20, 1, 5], [20, 1, 10]]
    assert "more than the step height" in gap.reason


def test_pieces_eroded_at_their_borders_are_explained():
    mesh = nm.from_polygons(box(0, 0, 10, 10), agent_radius=0.5)
    mesh.add_tile(mesh, (10, 0))
    (gap,) = mesh.find_gaps()
    assert gap.distance == pytest.approx(1, rel=0.05)
    assert "bounds=" in gap.reason
    assert mesh.find_gaps(0.5) == []


def test_a_path_is_a_value_after_its_tiles_have_gone():
    mesh = floor()
    ramp = mesh.add_tile(floor(rise=2), (10, 0, 0))
    path, count = mesh.calculate_path((1, 0, 5), (20, 2, 5)), mesh.triangle_count
    ramp.remove()
    mesh.add_tile(floor(), (-10, 0, 0))
    assert path.surface_points() == pytest.approx(np.array([(1, 0, 5), (10, 0, 5), (20, 2, 5)]))
    assert len(path.corridor) == count == len(set(path.corridor))


@pytest.mark.parametrize(
    ("piece", "position", "cause"),
    [
        (lambda: nm.from_polygons(box(0, 0, 1, 1)), (20, 0, 0), "is 2D"),
        (lambda: floor(agent_radius=0.5), (10, 0, 0), "another agent size"),
        (lambda: floor(up="z", rise=5), (10, 0, 0), "up axis"),
        (floor, (9, 0.2, 9), "overlaps ground on the same floor"),
        (lambda: floor(-3, rise=6), (0, 0, 5), "overlaps ground on the same floor"),
        (lambda: "level.obj", (10, 0, 0), "must be a NavMesh"),
        (lambda: empty_like(floor()), (10, 0, 0), "no ground"),
        (floor, (10, 0), "position"),
    ],
)
def test_a_piece_that_does_not_fit_changes_nothing(piece, position, cause):
    mesh = floor()
    with pytest.raises(nm.InvalidInputError, match=cause):
        mesh.add_tile(piece(), position)
    assert (mesh.version, len(mesh.tiles), mesh.triangle_count) == (0, 1, 2)


def test_an_empty_mesh_answers_off_the_mesh(tmp_path):
    mesh = floor()
    mesh.add_link((1, 0, 1), (9, 0, 9))
    mesh.surfaces[0].remove()
    mesh.prepare()
    mesh.save(tmp_path / "empty.navmesh")
    for empty in (mesh, nm.load(tmp_path / "empty.navmesh")):
        assert (empty.tiles, empty.surfaces, empty.triangle_count, empty.island_count) == ((), (), 0, 0)
        for options in ({}, {"method": "shortest"}, {"filter": nm.QueryFilter(clearance=1)}):
            assert "off the mesh" in empty.calculate_path((1, 0, 1), (2, 0, 2), **options).reason
        assert empty.sample_position((1, 0, 1)) is empty.raycast((1, 0, 1), (2, 0, 2)) is None
        assert len(empty.calculate_triangulation(detail=True).triangles) == 0
        assert not empty.links[0].is_open
        empty.add_tile(floor())
        assert empty.links[0].is_open


def test_a_piece_brings_what_it_has_and_takes_it_away_again():
    piece = nm.from_polygons(box(0, 0, 10, 10))
    piece.area_names[3] = "Swamp"
    wall = piece.add_obstacle(box(4, -1, 5, 11))
    piece.add_area(box(0, 0, 2, 2), "Swamp")
    piece.add_link((3, 5), (6, 5), name="vault")
    mesh = nm.from_polygons(box(-10, 0, 0, 10))
    tile = mesh.add_tile(piece, (10, 0), yaw=90)
    wall.remove()
    assert [
        link.name for _, link in mesh.calculate_path((-5, 1), (5, 9), filter=nm.QueryFilter(1)).links
    ] == []
    assert [link.name for _, link in mesh.calculate_path((5, 1), (5, 9)).links] == ["vault"]
    assert mesh.sample_position((9, 1)).mask == 1 << 3
    assert (mesh.area_names[3], mesh.obstacles[0].position.tolist()) == ("Swamp", [5, 4.5])
    tile.remove()
    assert mesh.links == mesh.obstacles == mesh.painted_areas == ()


@pytest.mark.parametrize("hub_labels", [True, False])
def test_landmarks_follow_the_tiles(tmp_path, hub_labels):
    random = np.random.default_rng(0)
    passable = random.random((48, 48)) > 0.25
    whole, mesh = nm.from_grid(passable), nm.from_grid(passable[:, :32])
    piece = nm.from_grid(passable[:, 32:])
    starts, goals = whole.random_points(100, seed=1), whole.random_points(100, seed=2)
    best = whole.calculate_paths(starts, goals, method="shortest")

    def expanded(mesh):
        paths = mesh.calculate_paths(starts, goals, method="shortest")
        np.testing.assert_allclose(paths.costs, best.costs)
        return paths.expanded.sum()

    tile = mesh.add_tile(piece, (32, 0))
    without, quick = expanded(mesh), mesh.calculate_paths(starts, goals).costs
    reports = []
    mesh.prepare(hub_labels=hub_labels, progress=lambda done, total: reports.append(done))
    assert bool(reports) == hub_labels
    assert expanded(mesh) < 0.85 * without
    assert mesh.calculate_paths(starts, goals).costs == pytest.approx(quick, rel=1e-12)
    tile.remove()
    mesh.prepare(hub_labels=False)
    mesh.add_tile(piece, (32, 0))
    mesh.save(tmp_path / "world.navmesh")
    assert expanded(mesh) < 0.85 * expanded(nm.load(tmp_path / "world.navmesh"))


def test_a_rebake_keeps_the_other_tiles():
    def level(*extra):
        return nm.levels.boxes([((0, -0.5, 0), (20, 0, 10)), *extra])

    left, right = ((-1, -5, -1), (10, 5, 11)), ((10, -5, -1), (21, 5, 11))
    mesh = nm.bake(level(), bounds=left)
    mesh.add_tile(nm.bake(level(), bounds=right))
    assert len(mesh.calculate_path((2, 0, 2), (18, 0, 2)).corners) == 2
    mesh.rebake(level(((5, 0, 0), (6, 3, 6))))
    check_pool(mesh)
    path = mesh.calculate_path((2, 0, 2), (18, 0, 2))
    assert path and path.corners[:, 2].max() > 6


def test_threads_see_a_stream_before_or_after_each_commit():
    mesh, lengths, done = nm.from_polygons(box(0, 0, 10, 10)), set(), threading.Event()
    open_hall, bent_hall = (
        nm.from_polygons(box(0, 0, 10, 10)),
        nm.from_polygons(box(0, 0, 10, 10), box(5, 0, 5.5, 8)),
    )
    mesh.add_tile(open_hall, (20, 0))
    tile = mesh.add_tile(open_hall, (10, 0))

    def ask():
        while not done.is_set():
            lengths.update(mesh.calculate_paths([(1, 1)] * 4, (29, 1), workers=2).lengths.round(6).tolist())

    threads = [threading.Thread(target=ask) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        for turn in range(100):
            with mesh.editing():
                tile.remove()
                tile = mesh.add_tile(open_hall if turn % 2 else bent_hall, (10, 0))
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert lengths and lengths <= {28, round(np.hypot(14, 7) + 0.5 + np.hypot(13.5, 7), 6)}

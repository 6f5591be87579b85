"""Pieces built with `bounds=`, put together again, against the level in one piece."""

import itertools

import numpy as np
import pytest
import shapely
from shapely import LineString, box

import navmesh as nm
from tests.world.checks import check_pool


def joined(build, *cuts):
    """The pieces between the cuts along each axis, as the tiles of one mesh."""
    pieces = []
    for spans in itertools.product(*map(itertools.pairwise, cuts)):
        try:
            pieces.append(build(bounds=np.transpose(spans)))
        except nm.EmptyMeshError as error:
            assert "within bounds" in str(error)
    for piece in pieces[1:]:
        pieces[0].add_tile(piece)
    check_pool(pieces[0])
    return pieces[0]


def ground_by_area(mesh):
    vertices, triangles, areas = mesh.calculate_triangulation()
    sizes = shapely.area(shapely.polygons(vertices[triangles][..., [0, -1]]))
    return np.bincount(areas, sizes, 32)


def assert_same(mesh, whole, slack=1e-6):
    starts, goals = whole.random_points(80, seed=1), whole.random_points(80, seed=2)
    ours, theirs = (each.calculate_paths(starts, goals, method="shortest") for each in (mesh, whole))
    complete = theirs.status == nm.PathStatus.COMPLETE
    assert np.array_equal(ours.status, theirs.status)
    assert ours.costs[complete] == pytest.approx(theirs.costs[complete], rel=slack)
    assert ground_by_area(mesh) == pytest.approx(ground_by_area(whole), rel=1e-6)
    assert (mesh.island_count, len(mesh.links)) == (whole.island_count, len(whole.links))


@pytest.mark.parametrize("radius", [0, 0.1])
@pytest.mark.parametrize("cuts", [(-np.inf, 2.5, 5.5, np.inf), (-1, 2.13, 6.01, 30)])
def test_a_grid(radius, cuts):
    random = np.random.default_rng(0)
    passable, areas = random.random((20, 24)) > 0.25, random.choice([0, 0, 3, 4], (20, 24))
    options = {"cell_size": 0.5, "origin": (-0.5, 0), "agent_radius": radius, "cell_areas": areas}
    whole = nm.from_grid(passable, **options)
    assert_same(joined(lambda **box: nm.from_grid(passable, **options, **box), cuts, cuts), whole)
    if radius == 0:
        assert ground_by_area(whole) == pytest.approx(np.bincount(areas[passable], minlength=32) / 4)


def test_thin_walls_on_a_border_stay_walls():
    walls = [LineString([(5, 0), (5, 8)]), LineString([(1, 5), (10, 5)]), LineString([(2, 6), (8, 9.5)])]
    mesh = joined(lambda **bounds: nm.from_polygons(box(0, 0, 10, 10), walls, **bounds), *[(0, 5, 10)] * 2)
    whole = nm.from_polygons(box(0, 0, 10, 10), walls)
    for ends in [((4, 1), (6, 1)), ((3, 4), (3, 6)), ((4, 6), (6, 6))]:
        ours, theirs = (each.calculate_path(*ends, method="shortest") for each in (mesh, whole))
        assert (ours.status, ours.length) == (theirs.status, pytest.approx(theirs.length, rel=5e-3))


def towers(seed):
    """Slabs at several heights, some with steps between them and some with gaps."""
    random = np.random.default_rng(seed)
    lows = random.uniform((0, 0, 0), (24, 0, 24), (25, 3))
    sizes = random.uniform((2, 0.2, 2), (8, 3, 8), (25, 3))
    roof = ((8, 6, 8), (20, 6.3, 20))
    return nm.levels.boxes([((0, -1, 0), (30, 0, 30)), roof, *zip(lows, lows + sizes, strict=True)])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("heights", [(-np.inf, np.inf), (-2, 1.4, 9)])
def test_a_baked_level(seed, heights):
    options = {"drop_height": 2, "jump_distance": 3, "tile_size": 64}
    whole, cuts = nm.bake(towers(seed), **options), (-1, 10, 21.37, 40)
    mesh = joined(lambda **bounds: nm.bake(towers(seed), **options, **bounds), cuts, heights, cuts)
    assert whole.links
    assert_same(mesh, whole, slack=0.02)


@pytest.mark.parametrize("name", ["dungeon.obj", "nav_test.obj", "undulating.obj"])
def test_a_real_level(data, name):
    level = next(data.rglob(name))
    whole = nm.load(level)
    low, high = whole.bounds
    cuts = np.linspace(low - 1, high + 1, 4).T
    assert_same(
        joined(lambda **bounds: nm.load(level, **bounds), cuts[0], cuts[1][::3], cuts[2]), whole, 0.01
    )


def test_a_saved_mesh_is_cut_with_what_it_holds(tmp_path):
    whole = nm.from_polygons(box(0, 0, 20, 10), box(9, 0, 11, 10))
    whole.add_link((8, 5), (12, 5), name="bridge")
    whole.add_obstacle(box(2, 4, 4, 6))
    whole.add_area(box(14, 1, 16, 9), 3)
    whole.save(tmp_path / "a.navmesh")
    mesh = joined(lambda **bounds: nm.load(tmp_path / "a.navmesh", **bounds), (0, 10, 20), (0, 10))
    assert_same(mesh, whole)
    assert (mesh.links[0].name, len(mesh.obstacles)) == ("bridge", 1)


def test_the_links_of_a_level_file_wait_for_the_next_piece(tmp_path):
    whole = nm.from_polygons([box(0, 0, 9, 10), box(11, 0, 20, 10)])
    whole.add_link((8, 5), (12, 5))
    whole.save(tmp_path / "a.geojson")
    assert not nm.load(tmp_path / "a.geojson", bounds=((0, 0), (10, 10))).links[0].is_open
    assert_same(
        joined(lambda **bounds: nm.load(tmp_path / "a.geojson", **bounds), (0, 10, 20), (0, 10)), whole
    )


def test_a_bake_keeps_its_bounds_in_its_file(tmp_path):
    nm.bake(towers(0), bounds=((0, -5, 0), (10, 9, 12))).save(tmp_path / "a.navmesh")
    mesh = nm.load(tmp_path / "a.navmesh")
    mesh.rebake(towers(1))
    assert mesh.bounds[1, ::2].tolist() == [10, 12]


def test_a_small_box_in_a_level_too_large_to_bake_whole():
    plain = nm.levels.boxes([((-1e5, -1, -1e5), (1e5, 0, 1e5))])
    assert nm.bake(plain, bounds=((0, -5, 0), (10, 5, 12))).to_shapely().area == pytest.approx(120)


@pytest.mark.parametrize(
    ("bounds", "error", "cause"),
    [
        (((0, 0), (5, 5), (6, 6)), nm.InvalidInputError, "two corners"),
        (((0, 0, 0), (5, 5, 5)), nm.InvalidInputError, r"\(x, y\)"),
        (((0, np.nan), (5, 5)), nm.InvalidInputError, "bounds"),
        ("all", nm.InvalidInputError, "bounds"),
        (((5, 0), (0, 5)), nm.InvalidInputError, "x runs from 5 to 0"),
        (((10, 0), (20, 5)), nm.EmptyMeshError, "within bounds"),
        (((100, 0), (200, 5)), nm.EmptyMeshError, "within bounds"),
    ],
)
def test_bad_bounds(bounds, error, cause):
    for build, level in ((nm.from_polygons, box(0, 0, 10, 10)), (nm.from_grid, np.ones((10, 10), bool))):
        with pytest.raises(error, match=cause):
            build(level, bounds=bounds)

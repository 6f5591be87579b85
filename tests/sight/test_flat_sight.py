import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from shapely import LineString, affinity, box

import navmesh as nm
from tests.formats import samples
from tests.reference import random_level

ROOM = box(0, 0, 10, 10)


def lines(starts, goals):
    return shapely.linestrings(np.stack([starts, goals], axis=1))


@pytest.mark.parametrize("offset", [0, 5e6])
@pytest.mark.parametrize("seed", range(5))
def test_sight_matches_shapely_among_walls_and_moving_obstacles(seed, offset):
    random, ground = np.random.default_rng(seed), affinity.translate(random_level(seed), offset, offset)
    low, high = np.reshape(ground.bounds, (2, 2))
    fence = LineString(random.uniform(low, high, (3, 2)))
    mesh = nm.from_polygons(ground, fence, agent_radius=0.2)
    sight = nm.Sight(ground, obstacles=fence, mesh=mesh, agent_radius=0.2)
    crate = box(-0.8, -0.4, 0.8, 0.4)
    crates = [mesh.add_obstacle(crate) for _ in range(5)]
    mesh.add_area(box(*low, *high), 3)
    for turn in range(4):
        for each in crates:
            each.move_to(random.uniform(low, high), yaw=random.uniform(0, 180))
        crates[0].active = turn % 2
        crates.pop().remove()
        crates.append(mesh.add_obstacle(affinity.translate(crate, *random.uniform(low, high))))
        placed = [
            affinity.translate(affinity.rotate(crate, each.yaw), *each.position)
            for each in crates
            if each.active
        ]
        free = ground - shapely.union_all(placed)
        starts, goals = random.uniform(low - 0.2, high + 0.2, (2, 400, 2))
        rays = lines(starts, goals)
        clear = shapely.covers(free, rays) & ~shapely.intersects(fence, rays)
        assert np.array_equal(sight.can_see(starts, goals), clear)

        hits, inside = sight.raycasts(starts, goals, workers=2), shapely.contains_xy(free, starts)
        first = shapely.distance(shapely.points(starts), shapely.intersection(rays, free.boundary | fence))
        expected = np.where(inside, np.where(clear, shapely.length(rays), first), 0)
        assert hits.valid.all() and np.array_equal(hits.hit, ~clear)
        assert hits.distances == pytest.approx(expected, abs=1e-3 if offset else 1e-6)
        assert (np.sum(hits.normals * (goals - starts), axis=1)[~clear & inside] < 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_lines_that_graze_corners_and_run_along_walls_match_shapely(seed):
    random = np.random.default_rng(seed)
    walls = [
        box(x, y, x + 1 + (x + y) % 3, y + 1) for x in (1, 6, 11) for y in (1, 4, 8) if random.random() < 0.7
    ]
    free = box(0, 0, 16, 11) - shapely.union_all(walls)
    starts, goals = random.integers(0, (33, 23), (2, 4000, 2)) / 2
    is_line = (starts != goals).any(axis=1)
    seen = nm.Sight(box(0, 0, 16, 11), obstacles=walls).can_see(starts, goals)
    assert np.array_equal(seen[is_line], shapely.covers(free, lines(starts, goals))[is_line])


@pytest.mark.parametrize("seed", range(4))
def test_a_point_on_a_wall_is_seen_and_sees(seed):
    ground = random_level(seed)
    sight, low, high = nm.Sight(ground), *np.reshape(ground.bounds, (2, 2))
    starts, goals = np.random.default_rng(seed).uniform(low, high, (2, 1000, 2))
    inside = shapely.contains_xy(ground, starts)
    on_walls = sight.raycasts(starts[inside], goals[inside]).positions
    assert sight.can_see(starts[inside], on_walls).all() and sight.can_see(on_walls, starts[inside]).all()


def test_no_line_slips_between_tiles_that_touch():
    sight = nm.Sight([[True, False, True], [False, True, True], [True, True, True]], cell_size=2)
    assert sight.can_see((1, 1), (3, 3)) is False and sight.can_see((3, 3), (5, 1)) is True
    bent = nm.Sight(ROOM, obstacles=[LineString([(3, 0), (5, 5), (3, 10)]), box(6, 0, 8, 2), box(6, 2, 8, 4)])
    assert not bent.can_see([(1, 5), (5.5, 2)], [(9, 5), (9, 2)]).any()


def test_an_obstacle_that_rides_a_surface_blocks_where_it_is_carried():
    mesh = nm.from_polygons(ROOM, agent_radius=0.3)
    raft = mesh.add_surface(nm.from_polygons(box(-2, -2, 2, 2), agent_radius=0.3), (20, 0))
    mesh.add_obstacle(box(20.5, -0.5, 21.5, 0.5), surface=raft)
    sight = nm.Sight(ROOM, mesh=mesh)
    assert sight.can_see((1, 6), (9, 6))
    raft.move_to((5, 5), yaw=90)
    assert sight.raycasts((1, 6), (9, 6)).positions[0] == pytest.approx((4.5, 6))
    raft.active = False
    assert sight.can_see((1, 6), (9, 6))


@pytest.mark.parametrize("name", ["level.geojson", "level.wkt", "level.map", "level.tmx", "level.mesh"])
@pytest.mark.filterwarnings("ignore::navmesh.errors.NavMeshWarning")
def test_a_files_walls_are_those_of_its_mesh_without_a_margin(tmp_path, name):
    content = {
        "geojson": samples.GEOJSON,
        "wkt": samples.WKT,
        "map": samples.MAP,
        "tmx": samples.tmx(),
        "mesh": samples.MESH_3,
    }
    (path := tmp_path / name).write_text(content[path.suffix[1:]])
    mesh = nm.load(path)
    starts, goals = mesh.random_points(400, seed=0).reshape(2, -1, 2)
    seen = nm.Sight(path, agent_radius=0.3).can_see(starts, goals)
    assert np.array_equal(seen, ~mesh.raycasts(starts, goals).hit) and 0 < seen.mean() < 1


def test_a_map_in_degrees_takes_the_metres_of_its_mesh():
    pytest.importorskip("pyproj")
    town = {
        "type": "FeatureCollection",
        "features": [samples.box_feature(8, 50, 8.001, 50.001, building="yes")],
    }
    mesh = nm.load(town, obstacles="building=*", margin=50, lonlat_origin=(8, 50))
    sight = nm.Sight(town, obstacles="building=*", mesh=mesh)
    assert sight.raycasts((-10, 20), (30, 20)).distances[0] == pytest.approx(10)
    assert sight.can_see((-45, -45), (-45, 150))


def test_a_sight_is_pickled_with_its_mesh():
    mesh = nm.from_polygons(ROOM)
    door, sight = mesh.add_obstacle(box(4, 0, 5, 10)), nm.Sight(ROOM, mesh=mesh)
    assert not sight.can_see((1, 1), (9, 9))
    sight, door = pickle.loads(pickle.dumps((sight, door)))
    assert not sight.can_see((1, 1), (9, 9))
    door.active = False
    assert sight.can_see((1, 1), (9, 9))


def test_threads_see_one_state_while_a_door_swings():
    mesh = nm.from_polygons(ROOM)
    door, sight = mesh.add_obstacle(box(4, 0, 5, 10)), nm.Sight(ROOM, mesh=mesh)

    def look(turn):
        door.active = turn % 2
        return len(set(sight.can_see((1, 5), np.full((20_000, 2), 9)).tolist()))

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(look, range(30))) == {1}


def test_mistakes_are_named(tmp_path):
    mesh = nm.from_polygons(ROOM)
    mesh.save(tmp_path / "a.navmesh")
    for level, options, message in [
        (mesh, {}, "finished navmesh"),
        (tmp_path / "a.navmesh", {}, "finished navmesh"),
        (ROOM, {"obstacle": ROOM}, "did you mean obstacles"),
        (ROOM, {"mesh": ROOM}, "mesh must be a NavMesh"),
        (nm.levels.two_floors(), {"mesh": mesh}, "the level is 3D with y up, but mesh is 2D"),
        ([], {}, "empty"),
        (7, {}, "level must be"),
    ]:
        with pytest.raises(nm.InvalidInputError, match=message):
            nm.Sight(level, **options)
    with pytest.raises(nm.InvalidInputError, match="goals must be finite"):
        nm.Sight(ROOM).can_see((1, 1), (np.nan, 1))
    assert nm.Sight(ROOM).can_see((1, 1), []).shape == (0,)

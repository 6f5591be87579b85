import gc
import itertools
import pickle
import weakref

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm
from navmesh import levels
from tests.reference import random_obstacles

METHODS = ("astar", "unity", "shortest")
ROOM = box(0, 0, 12, 12)
GATES = box(0, 0, 20, 20) - box(9, 0, 11, 4.5) - box(9, 5.5, 11, 14) - box(9, 18, 11, 20)


def walk(mesh, start, goal, radius, method="astar", **rules):
    return mesh.calculate_path(start, goal, method=method, filter=nm.QueryFilter(clearance=radius, **rules))


def line_of(path):
    return shapely.LineString(path.corners)


def random_case(seed):
    """Obstacles, with thin walls and small posts by turns, and a radius that often fits a gap exactly."""
    random, obstacles = np.random.default_rng(seed), random_obstacles(seed)
    if seed % 3 == 0:
        lines = shapely.linestrings(random.integers(0, 13, (3, 1, 2)) + random.integers(-3, 4, (3, 3, 2)))
        obstacles = obstacles[:4] + [line for line in lines if line.length > 0]
    if seed % 5 == 0:
        posts = shapely.buffer(shapely.points(random.uniform(0, 12, (25, 2))), 0.2, quad_segs=2)
        obstacles = obstacles[:3] + list(posts)
    patches = [box(*at, *(at + random.uniform(0.5, 4, 2))) for at in random.integers(0, 11, (4, 2))]
    return obstacles, patches, float(random.choice([0.1, 0.25, 0.5, 0.75, random.uniform(0.05, 1)]))


@pytest.mark.parametrize("method", METHODS)
def test_each_size_takes_the_gate_that_fits(method):
    mesh = nm.from_polygons(GATES)
    small, large = (walk(mesh, (2, 5), (18, 5), radius, method) for radius in (0.25, 1))
    assert small.status == large.status == nm.PathStatus.COMPLETE
    assert small.length == pytest.approx(16)
    assert large.length == large.cost == pytest.approx(26.711, rel=0.005)
    huge = walk(mesh, (3, 5), (17, 5), 2.1, method)
    assert huge.status == nm.PathStatus.PARTIAL
    assert "too narrow" in huge.reason
    assert huge.corners[-1] == pytest.approx((9 - (2.1**2 - 0.5**2) ** 0.5, 5), abs=0.02)
    assert not mesh.is_reachable((3, 5), (17, 5), filter=nm.QueryFilter(clearance=2.1))


@pytest.mark.parametrize(
    "rules", [{}, {"area_mask": ~(1 << 3)}, {"area_costs": {3: 4}}], ids=["plain", "mask", "costs"]
)
def test_agrees_with_meshes_built_at_the_radius(rules):
    excess = {"astar": [], "shortest": []}
    for seed in range(16):
        obstacles, patches, radius = random_case(seed)
        areas, walls = [(patch, 3) for patch in patches], shapely.union_all([ROOM.boundary, *obstacles])
        forbidden = shapely.union_all(patches if "area_mask" in rules else [])
        mesh, under, over = (
            nm.from_polygons(ROOM, obstacles, agent_radius=share * radius, areas=areas)
            for share in (0, 0.99, 1.01)
        )
        points = over.random_points(60, seed=seed)
        points = points[~shapely.intersects_xy(forbidden, points)]
        ends, plain = (points[:-1], points[1:]), nm.QueryFilter(**rules)
        exact = under.calculate_paths(*ends, method="shortest", filter=plain)
        is_sure = exact.status == over.calculate_paths(*ends, filter=plain).status
        for method in METHODS:
            paths = mesh.calculate_paths(
                *ends, method=method, filter=nm.QueryFilter(clearance=radius, **rules)
            )
            assert (paths.status == exact.status)[is_sure].all(), (seed, method)
            lines = [line_of(path) for path in paths]
            assert shapely.distance(lines, walls).min() >= 0.99 * radius, (seed, method)
            assert not shapely.intersects(lines, forbidden.buffer(-1e-6)).any(), (seed, method)
            complete = is_sure & (exact.status == 0)
            excess.get(method, []).extend(paths.costs[complete] / exact.costs[complete] - 1)
    for values in excess.values():
        assert len(values) > 300
        assert abs(np.mean(values)) < 0.03


def carved(obstacles):
    mesh = nm.from_polygons(ROOM)
    for obstacle in obstacles:
        mesh.add_obstacle(obstacle)
    return mesh


@pytest.mark.parametrize("method", METHODS)
def test_a_carved_line_is_rounded_like_a_built_one(method):
    obstacles = [shapely.Polygon([(5, 8), (3, 5), (7, 6)]), shapely.LineString([(4, 4), (6, 5)])]
    path = walk(carved(obstacles), (1.2, 3.1), (10, 8.5), 1, method)
    assert path.status == nm.PathStatus.COMPLETE
    assert path.length == pytest.approx(11.18, abs=0.01)
    assert shapely.distance(line_of(path), obstacles).min() >= 0.99


def fine_case(kind, seed):
    """A mesh with corners that nearly coincide, and its obstacles. Odd seeds put them in line, on a grid."""
    random = np.random.default_rng(seed)
    places = random.integers(1, 12, (10, 2)) if seed % 2 else random.uniform(1, 11, (10, 2))
    steps = random.choice([-3, -2, -1, 1, 2, 3], (4, 3, 2))
    lines, sizes = shapely.linestrings(places[:4, None] + steps.cumsum(1)), 10 ** random.uniform(-7, -5, 10)
    obstacles = {
        "carved lines": shapely.linestrings(places.reshape(5, 2, 2)[:3] + [(0, 0), (0.5, 0)]),
        "carved polylines": lines[:2],
        "carved points": shapely.points(places),
        "thin": shapely.buffer(lines, sizes[:4], quad_segs=2),
        "tiny": shapely.buffer(shapely.points(places), sizes, quad_segs=1),
        "chamfered": shapely.buffer(shapely.box(*places[:6].T, *places[:6].T + 1), sizes[:6], quad_segs=2),
    }[kind].tolist()
    return carved(obstacles) if "carved" in kind else nm.from_polygons(ROOM, obstacles), obstacles


@pytest.mark.parametrize(
    "kind", ["carved lines", "carved polylines", "carved points", "thin", "tiny", "chamfered"]
)
def test_corners_that_nearly_coincide(kind):
    excess = []
    for seed in range(12):
        (mesh, obstacles), radius = fine_case(kind, seed), (0.25, 0.5, 0.9)[seed % 3]
        walls = shapely.union_all([ROOM.boundary, *obstacles])
        under, over = (
            nm.from_polygons(ROOM, obstacles, agent_radius=share * radius) for share in (0.99, 1.01)
        )
        points = over.random_points(40, seed=seed)
        ends = points[:-1], points[1:]
        exact = under.calculate_paths(*ends, method="shortest")
        is_sure = exact.status == over.calculate_paths(*ends).status
        for method in METHODS:
            paths = mesh.calculate_paths(*ends, method=method, filter=nm.QueryFilter(clearance=radius))
            assert (paths.status == exact.status)[is_sure].all(), (seed, method)
            lines = [line_of(path) for path in paths]
            assert shapely.distance(lines, walls).min() >= 0.99 * radius, (seed, method)
            if method == "shortest":
                complete = is_sure & (exact.status == 0)
                excess.extend(paths.lengths[complete] / exact.lengths[complete] - 1)
    assert len(excess) > 100
    assert abs(np.mean(excess)) < 0.02


@pytest.mark.parametrize("seed", range(10))
def test_ends_move_to_the_nearest_room(seed):
    obstacles, _, radius = random_case(seed)
    mesh, built = (
        nm.from_polygons(ROOM, obstacles),
        nm.from_polygons(ROOM, obstacles, agent_radius=radius * 1.01),
    )
    walls, start = shapely.union_all([ROOM.boundary, *obstacles]), built.random_points(1, seed=seed)[0]
    for goal in mesh.random_points(30, seed=seed):
        path, rival = walk(mesh, start, goal, radius), built.calculate_path(start, goal, snap_distance=np.inf)
        assert line_of(path).distance(walls) >= 0.99 * radius
        if path.status == nm.PathStatus.PARTIAL:
            assert (
                np.hypot(*(path.corners[-1] - goal)) <= np.hypot(*(rival.corners[-1] - goal)) + 0.01 * radius
            )


def test_ends_beside_walls():
    mesh = nm.from_polygons(ROOM)
    path = walk(mesh, (0, 6), (11.5, 11.5), 1)
    assert path.status == nm.PathStatus.COMPLETE
    assert path.corners == pytest.approx(np.array([(1, 6), (11, 11)]))
    assert walk(mesh, (5, 5), (5, 5), 1).length == 0
    assert "no room" in walk(mesh, (6, 6), (7, 7), 6.5).reason
    assert "no room" in walk(mesh, (6, 6), (7, 7), 1e9).reason
    assert "off the mesh" in walk(mesh, (50, 6), (7, 7), 1).reason
    assert len(mesh.calculate_paths(np.zeros((0, 2)), (1, 1), filter=nm.QueryFilter(clearance=1))) == 0


def test_an_end_never_moves_through_a_wall():
    mesh = nm.from_polygons(ROOM, [shapely.LineString([(1, 0), (1, 11)])])
    assert walk(mesh, (0.9, 3), (6, 6), 0.7).status == nm.PathStatus.INVALID
    assert walk(mesh, (6, 6), (0.9, 3), 0.7).status == nm.PathStatus.PARTIAL


def test_a_gap_between_a_corner_and_the_middle_of_a_wall():
    mesh = nm.from_polygons(box(0, 0, 40, 10), [shapely.Polygon([(20, 2), (23, 10), (17, 10)])])
    assert [walk(mesh, (3, 5), (37, 5), radius).status for radius in (0.99, 1, 1.01)] == [0, 1, 1]


def test_vertices_in_the_open_limit_nothing():
    mesh = nm.from_polygons(ROOM, areas=[(box(x, 5, x + 0.2, 7), 3) for x in range(3, 9)])
    assert walk(mesh, (2, 6), (10, 6), 2).corners.tolist() == [[2, 6], [10, 6]]


def test_the_radius_includes_the_meshs_own():
    mesh = nm.from_polygons(GATES, agent_radius=0.3)
    assert walk(mesh, (2, 5), (18, 5), 0.1).length == walk(mesh, (2, 5), (18, 5), 0.45).length == 16
    assert walk(mesh, (2, 5), (18, 5), 1).length == pytest.approx(26.711, rel=0.005)


@pytest.mark.parametrize(("scale", "shift"), [(0.01, 0), (1e5, 0), (1, 4e6)])
def test_scale_and_offset(scale, shift):
    mesh = nm.from_polygons(shapely.transform(GATES, lambda xy: xy * scale + shift))
    path = walk(mesh, *(np.array([(2, 5), (18, 5)]) * scale + shift), scale)
    assert path.length / scale == pytest.approx(26.711, rel=0.005)


def test_dear_ground_beside_the_way_is_kept_off():
    mesh = nm.from_polygons(box(0, 0, 30, 12), [box(24, 0, 25, 6)], areas=[(box(4, 6.1, 18, 12), 3)])
    path = walk(mesh, (2, 6), (28, 6), 1, area_costs={3: 10})
    assert path.cost == pytest.approx(path.length)


def test_follows_edits():
    mesh = nm.from_polygons(GATES)
    lengths = [walk(mesh, (2, 5), (18, 5), 0.4).length]
    crate = mesh.add_obstacle(box(9.5, 4.5, 10.5, 4.8))
    lengths.append(walk(mesh, (2, 5), (18, 5), 0.4).length)
    crate.remove()
    lengths.append(walk(mesh, (2, 5), (18, 5), 0.4).length)
    detour = nm.from_polygons(GATES - box(9.5, 4.5, 10.5, 4.8), agent_radius=0.4).calculate_path(
        (2, 5), (18, 5)
    )
    assert lengths == pytest.approx([16, detour.length, 16], rel=0.005)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("width", [0, 3])
def test_links_end_where_there_is_room(method, width):
    mesh = nm.from_polygons([box(0, 0, 10, 10), box(14, 0, 24, 10)])
    link = mesh.add_link((10, 5), (14, 5), width=width, bidirectional=False, cost_modifier=2)
    path = walk(mesh, (2, 5), (22, 5), 1, method)
    assert path.links == ((1, link),)
    assert path.corners[:, 0] == pytest.approx([2, 9, 15, 22])
    assert path.cost == pytest.approx(7 + 2 * 6 + 7, rel=0.02)
    assert walk(mesh, (22, 5), (2, 5), 1, method).status == nm.PathStatus.PARTIAL
    link.active = False
    assert walk(mesh, (2, 5), (22, 5), 1, method).status == nm.PathStatus.PARTIAL


@pytest.mark.parametrize("method", METHODS)
def test_stacked_floors(method):
    """A ramp 3 wide climbs from a hall, and turns back to a deck above it."""
    quads = [
        [(0, 0, 0), (10, 0, 0), (10, 10, 0), (0, 10, 0)],
        [(10, 0, 0), (20, 0, 3), (20, 3, 3), (10, 3, 0)],
        [(20, 0, 3), (24, 0, 3), (24, 8, 3), (20, 8, 3)],
        [(2, 4, 3), (20, 4, 3), (20, 8, 3), (2, 8, 3)],
    ]
    faces = [(4 * quad, 4 * quad + side, 4 * quad + side + 1) for quad in range(4) for side in (1, 2)]
    mesh = nm.from_triangles(np.reshape(quads, (-1, 3)), faces, up="z")
    path = walk(mesh, (5, 4.2, 0), (5, 4.2, 3), 1.4, method)
    assert path.status == nm.PathStatus.COMPLETE
    assert path.corners[[0, -1]] == pytest.approx(np.array([(5, 4.2, 0), (5, 5.4, 3)]))
    assert line_of(path).distance(shapely.MultiPoint([(10, 3), (20, 3), (20, 4)])) >= 0.99 * 1.4
    assert np.ptp(path.surface_points()[:, 2]) == pytest.approx(3)
    stuck = walk(mesh, (5, 4.2, 0), (5, 6, 3), 1.6, method)
    assert stuck.status == nm.PathStatus.PARTIAL
    assert stuck.corners[-1] == pytest.approx((5, 6, 0))


def test_a_large_level_with_workers():
    ground = levels.clutter(96)
    mesh, wide = nm.from_polygons(ground), nm.QueryFilter(clearance=0.7)
    ends = mesh.random_points(60, seed=0), mesh.random_points(60, seed=1)
    paths, graph = mesh.calculate_paths(*ends, filter=wide), mesh.to_networkx()
    assert (mesh.calculate_paths(*ends, filter=wide, workers=3).lengths == paths.lengths).all()
    for path in paths:
        assert all(graph.has_edge(*pair) for pair in itertools.pairwise(path.corridor.tolist()))
        assert path.status == nm.PathStatus.INVALID or line_of(path).distance(ground.boundary) >= 0.99 * 0.7


def test_what_is_derived_stays_out_of_pickles_and_dies_with_the_mesh():
    mesh = nm.from_polygons(GATES)
    size = len(pickle.dumps(mesh))
    walk(mesh, (2, 5), (18, 5), 1)
    assert len(pickle.dumps(mesh)) == size
    arrays = weakref.ref(mesh._world.mesh)
    del mesh
    gc.collect()
    assert arrays() is None


@pytest.mark.parametrize("goal", [(12.2355, 6.226), (12.2, 9)])
def test_a_margin_that_bulges_into_dear_ground_is_left_again_at_once(goal):
    wall, marsh = shapely.Polygon([(11.4, 5.2), (11.92, 5.5), (9, 10)]), box(12.265, 5.26, 14, 12)
    meshes = [nm.from_polygons(box(0, 0, 14, 12), wall, agent_radius=r, areas=[(marsh, 3)]) for r in (0, 0.4)]
    path = walk(meshes[0], (9, 6), goal, 0.4, "shortest", area_costs={3: 20})
    least = meshes[1].distance((9, 6), goal, filter=nm.QueryFilter(area_costs={3: 20}))
    assert path.cost <= 1.02 * least and line_of(path).distance(wall) >= 0.99 * 0.4

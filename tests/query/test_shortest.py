import itertools
import math

import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm
from navmesh import levels
from navmesh.formats.maps.movingai import read_scenarios
from tests.reference import VisibilityGraph, random_level, random_obstacles, random_places

ROOM = box(0, 0, 10, 10)
PILLAR = ROOM - box(4, 2, 6, 7)
GATES = box(0, 0, 20, 20) - box(9, 0, 11, 4.5) - box(9, 5.5, 11, 14) - box(9, 18, 11, 20)


@pytest.fixture(params=["plain", "prepared"])
def shortest(request):
    def find(mesh, start, goal, **options):
        if request.param == "prepared":
            mesh.prepare()
        ask = mesh.calculate_paths if np.ndim(start) == 2 else mesh.calculate_path
        return ask(start, goal, method="shortest", **options)

    return find


def all_pairs(places):
    return np.array(list(itertools.product(places, places))).transpose(1, 0, 2)


def assert_corridor_holds(mesh, path):
    vertices, triangles, _ = mesh.calculate_triangulation()
    graph = mesh.to_networkx()
    assert all(graph.has_edge(*pair) for pair in itertools.pairwise(path.corridor.tolist()))
    lane = shapely.union_all(shapely.buffer(shapely.polygons(vertices[triangles[path.corridor]]), 1e-6))
    assert lane.covers(shapely.LineString(path.corners))


def assert_matches_brute_force(mesh, region, paths, starts, goals):
    truth = VisibilityGraph(region)
    for path, start, goal in zip(paths, starts, goals, strict=True):
        length = truth.distance(start, goal)
        assert (path.status == nm.PathStatus.COMPLETE) == (length < math.inf)
        if length < math.inf:
            assert path.cost == pytest.approx(length, rel=1e-7, abs=1e-7)
            assert truth.holds(path.corners)
    assert_corridor_holds(mesh, paths[int(np.argmax(paths.lengths))])


def test_iron_harvest_has_the_published_lengths(data, shortest):
    starts, goals, published = read_scenarios(data / "meshes/scene_mp_2p_01.mesh.scen")
    paths = shortest(nm.load(data / "meshes/scene_mp_2p_01.mesh"), starts, goals)
    assert len(paths) == 2000 and not paths.status.any()
    np.testing.assert_allclose(paths.lengths, published, rtol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_random_levels_match_the_visibility_graph(seed, shortest):
    region = random_level(seed)
    mesh, ends = nm.from_polygons(region), all_pairs(random_places(region, 7, seed))
    assert_matches_brute_force(mesh, region, shortest(mesh, *ends), *ends)


@pytest.mark.parametrize("seed", range(12, 20))
@pytest.mark.parametrize("closing", ["carved", "masked"])
def test_carved_and_masked_ground_is_as_good_as_absent(seed, closing):
    region, mesh = random_level(seed), nm.from_polygons(box(0, 0, 12, 12))
    mesh.prepare()
    for shape in random_obstacles(seed):
        mesh.add_area(shape, nm.NOT_WALKABLE if closing == "carved" else 3)
    ends = all_pairs(random_places(region, 6, seed))
    paths = mesh.calculate_paths(*ends, method="shortest", filter=nm.QueryFilter(area_mask=1))
    assert_matches_brute_force(mesh, region, paths, *ends)


@pytest.mark.parametrize("turn", [0, 45, 17.3])
def test_rows_of_collinear_corners(turn, shortest):
    pillars = [box(x, y, x + 1, y + 1) for x in range(1, 8, 2) for y in range(1, 8, 2)]
    region = box(0, 0, 9, 9) - shapely.union_all(pillars)
    ends = all_pairs(np.array([(0, 0), (1, 1), (9, 1), (8, 8), (2, 9), (1.5, 2), (7, 4.5), (0, 8)]))
    truth = VisibilityGraph(region)
    spin = np.exp(1j * math.radians(turn))
    turned = (ends[..., 0] + 1j * ends[..., 1]) * spin
    mesh = nm.from_polygons(shapely.affinity.rotate(region, turn, origin=(0, 0)))
    paths = shortest(mesh, *np.stack([turned.real, turned.imag], -1))
    np.testing.assert_allclose(paths.lengths, list(map(truth.distance, *ends)), atol=1e-6)


def test_inner_corners_are_real_turns(shortest):
    region = random_level(4)
    truth = VisibilityGraph(region)
    paths = shortest(nm.from_polygons(region), *all_pairs(random_places(region, 10, 0)))
    assert all(truth.is_taut(path.corners) for path in paths)


def test_landmarks_stay_true_after_edits():
    """A large mesh steers by landmarks, and its prepared twin does not."""
    ground, holes = levels.clutter(96), [box(x, x - 9, x + 1, x + 9) for x in range(10, 90, 13)]
    mesh, twin = nm.from_polygons(ground), nm.from_polygons(ground, holes)
    assert mesh.triangle_count > 1000
    for hole in holes:
        mesh.add_obstacle(hole)
    twin.prepare()
    ends = twin.random_points(600, seed=1).reshape(2, -1, 2)
    ours, theirs = (each.calculate_paths(*ends, method="shortest") for each in (mesh, twin))
    np.testing.assert_allclose(ours.lengths, theirs.lengths, rtol=1e-7)


def test_open_ground_is_crossed_straight(shortest):
    vertices = [(0, 0), (40, 0), (40, 10), (0, 10), (20, 4)]
    mesh = nm.from_triangles(vertices, [(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)])
    for y in (4.2, 4, 3.8):
        assert shortest(mesh, (2, y), (38, y)).corners.tolist() == [[2, y], [38, y]]


def test_a_long_path_is_not_cut_short(shortest):
    teeth = [box(2 * i + 1.5, i % 2, 2 * i + 2.5, 3 + i % 2) for i in range(300)]
    path = shortest(nm.from_polygons(box(0, 0, 602, 4), teeth), (0.5, 2), (601.5, 2))
    assert path.status == nm.PathStatus.COMPLETE
    assert path.length == pytest.approx(971.413, abs=1e-3)


def test_a_snapped_point_is_on_the_mesh(shortest):
    mesh = nm.from_polygons([(0, 0), (7, 0), (0, 3)])
    path = shortest(mesh, mesh.sample_position((5, 5)).position, (1, 1))
    np.testing.assert_allclose(path.corners, [(3.5, 1.5), (1, 1)])


def test_start_on_a_wall(shortest):
    path = shortest(nm.from_polygons(PILLAR), (4, 5), (9, 5))
    assert path.corners.tolist() == [[4, 5], [4, 7], [6, 7], [9, 5]]
    assert path.length == pytest.approx(7.606, abs=1e-3)


def test_start_at_the_goal(shortest):
    path = shortest(nm.from_polygons(PILLAR), (4, 7), (4, 7))
    assert (path.status, path.length, len(path.corners)) == (nm.PathStatus.COMPLETE, 0, 2)


def test_unreachable_against_off_the_mesh(shortest):
    mesh = nm.from_polygons(ROOM, box(0, 6, 10, 7))
    paths = shortest(mesh, [(5, 2)], [(5, 1), (5, 9), (50, 50)], snap_distance=1)
    assert paths.status.tolist() == [0, 1, 2]
    assert paths[1].corners.tolist() == [[5, 2], [5, 6]]


def test_a_mask_that_cuts_the_goal_off(shortest):
    mesh = nm.from_polygons(PILLAR, areas=[(box(7, 0, 8, 10), 3)])
    path = shortest(mesh, (1, 5), (9, 5), filter=nm.QueryFilter(area_mask=1))
    assert path.status == nm.PathStatus.PARTIAL and "mask" in path.reason
    np.testing.assert_allclose(path.corners, [(1, 5), (4, 7), (6, 7), (7, 5)])


@pytest.mark.parametrize(("scale", "offset"), [(0.01, (0, 0)), (1e5, (0, 0)), (1, (5e5, 4e6))])
def test_scale_and_offset(scale, offset, shortest):
    corners = np.array([(1, 5), (4, 7), (6, 7), (9, 5)]) * scale + offset
    mesh = nm.from_polygons(shapely.transform(PILLAR, lambda xy: xy * scale + offset))
    path = shortest(mesh, corners[0], corners[-1])
    np.testing.assert_allclose(path.corners, corners, rtol=0, atol=1e-6 * scale)
    assert path.length / scale == pytest.approx(9.211, abs=1e-3)


def test_unwelded_triangles(shortest):
    rings = [np.array(part.exterior.coords) for part in (box(0, 0, 4, 4), box(4, 0, 8, 2), box(4, 2, 8, 4))]
    vertices = np.concatenate([ring[[0, 1, 2, 0, 3, 2]] for ring in rings])
    path = shortest(nm.from_triangles(vertices, np.arange(18).reshape(6, 3)), (1, 1), (7, 3))
    assert path.length == pytest.approx(6.325, abs=1e-3)


@pytest.mark.parametrize(("radius", "length"), [(0.25, 16), (1, 26.711)])
def test_agent_sizes(radius, length, shortest):
    path = shortest(nm.from_polygons(GATES, agent_radius=radius), (2, 5), (18, 5))
    assert path.length == pytest.approx(length, rel=5e-3)


def test_an_agent_too_wide(shortest):
    assert (
        shortest(nm.from_polygons(GATES, agent_radius=2.1), (3, 5), (17, 5)).status == nm.PathStatus.PARTIAL
    )


def test_a_door(shortest):
    mesh = nm.from_polygons(ROOM)
    lengths = [shortest(mesh, (1, 5), (9, 5)).length]
    door = mesh.add_obstacle(box(4, 2, 6, 7))
    lengths.append(shortest(mesh, (1, 5), (9, 5)).length)
    door.remove()
    assert [*lengths, shortest(mesh, (1, 5), (9, 5)).length] == pytest.approx([8, 9.211, 8], abs=1e-3)


def test_a_thin_wall_is_walked_round(shortest):
    mesh = nm.from_polygons(ROOM, shapely.LineString([(5, 0), (5, 8)]))
    path = shortest(mesh, (2, 4), (8, 4))
    np.testing.assert_allclose(path.corners, [(2, 4), (5, 8), (8, 4)])
    assert_corridor_holds(mesh, path)


def test_the_path_follows_a_ramp(shortest):
    vertices = [(x, y, z) for x, y in [(0, 0), (4, 0), (8, 2), (12, 2)] for z in (0, 2)]
    mesh = nm.from_triangles(vertices, [(i, i + 1, i + 2) for i in range(6)])
    points = shortest(mesh, (1, 0, 1), (11, 2, 1)).surface_points()
    np.testing.assert_allclose(points, [(1, 0, 1), (4, 0, 1), (8, 2, 1), (11, 2, 1)], atol=1e-9)


def test_stacked_floors_are_not_confused(shortest):
    """A ramp winds two and a half times round a square well; the goal is straight above the start."""
    spokes = [1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j] * 3
    vertices = [(r * s.real, r * s.imag, turn) for turn, s in enumerate(spokes[:11]) for r in (1, 3)]
    mesh = nm.from_triangles(vertices, [(i, i + 1, i + 2) for i in range(20)], up="z")
    for laps in (1, 2):
        path = shortest(mesh, (0, 2, 0.5), (0, 2, 0.5 + 4 * laps))
        inner_edge = (4 * laps - 1) * math.hypot(2, 1)
        assert path.cost == pytest.approx(inner_edge + 2 * math.hypot(1, 1, 0.5), rel=0.01)
        at_well = (abs(path.corners[:, :2]) == 1).all(axis=1)
        np.testing.assert_allclose(path.corners[at_well, 2], range(1, 4 * laps + 1))


def test_dear_ground_is_walked_round(shortest):
    mesh = nm.from_polygons(ROOM, areas=[(box(4, 2, 6, 8), 3)])
    mesh.set_area_cost(3, 10)
    assert shortest(mesh, (1, 5), (9, 5)).cost == pytest.approx(10.485, abs=1e-3)


def test_a_path_bends_at_a_cost_border_as_light_does(shortest):
    mesh = nm.from_polygons(ROOM, areas=[(box(5, 0, 10, 10), 3)])
    path = shortest(mesh, (1, 1), (9, 9), filter=nm.QueryFilter(area_costs={3: 2}))
    y = np.linspace(0, 10, 100001)
    assert path.cost == pytest.approx((np.hypot(4, y - 1) + 2 * np.hypot(4, 9 - y)).min(), rel=1e-5)


def test_one_cost_everywhere_scales_the_cost(shortest):
    path = shortest(nm.from_polygons(PILLAR), (1, 5), (9, 5), filter=nm.QueryFilter(area_costs={0: 3}))
    assert path.cost == pytest.approx(3 * 9.2111, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_unequal_costs_never_cost_more_than_astar(seed):
    region, patches = random_level(seed), random_obstacles(seed + 101)
    mesh = nm.from_polygons(region, areas=[(patch, 3) for patch in patches])
    mesh.set_area_cost(3, 2.5)
    ends = mesh.random_points(200, seed=seed).reshape(2, -1, 2)
    ours, astar = (mesh.calculate_paths(*ends, method=method) for method in ("shortest", "astar"))
    assert (ours.costs <= astar.costs).all() and (ours.status == astar.status).all()
    cheap, truth = (region - shapely.union_all(patches)).buffer(1e-7), VisibilityGraph(region)
    for path in ours:
        line = shapely.LineString(path.corners)
        assert path.cost == pytest.approx(line.length + 1.5 * (line - cheap).length, abs=1e-3)
        assert truth.holds(path.corners)


def test_workers_give_the_same_answers(shortest):
    mesh = nm.from_polygons(levels.clutter(96))
    ends = mesh.random_points(400, seed=0).reshape(2, -1, 2)
    many, one = shortest(mesh, *ends, workers=3), shortest(mesh, *ends)
    assert all(np.array_equal(a.corners, b.corners) for a, b in zip(one, many, strict=True))


@pytest.mark.parametrize("winding", [1, -1])
def test_a_ramp_that_winds_more_than_a_turn_round_one_vertex(winding):
    def on_ramp(degrees, radius):
        angle = np.radians(degrees)
        return radius * np.stack([np.cos(angle), winding * np.sin(angle), 0.06 * angle - 0.2], axis=-1)

    rim = on_ramp(np.arange(0, 541, 30), 10)
    mesh = nm.from_triangles([(0, 0, 0), *rim], [(0, i, i + 1) for i in range(1, len(rim))], up="z")
    starts, goals = np.array(list(itertools.permutations(range(5, 540, 40), 2))).T
    paths = mesh.calculate_paths(on_ramp(starts, 7), on_ramp(goals, 7), method="shortest")
    # The fan unfolds into a plane, where a path is straight, or else passes through the hub.
    spokes = rim / np.linalg.norm(rim, axis=1, keepdims=True)
    turns = np.r_[0, np.arccos((spokes[1:] * spokes[:-1]).sum(axis=1)).cumsum()]
    ends, sectors = np.array([path.corners[[0, -1]] for path in paths]), np.c_[starts, goals] // 30
    radii = np.linalg.norm(ends, axis=2)
    angles = turns[sectors] + np.arccos(((ends * spokes[sectors]).sum(axis=2) / radii).clip(-1, 1))
    least = abs(radii[:, 0] - radii[:, 1] * np.exp(1j * abs(angles[:, 0] - angles[:, 1]).clip(0, np.pi)))
    assert (least <= paths.costs + 1e-6).all() and (paths.costs <= 1.01 * least).all()

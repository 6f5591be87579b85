"""Generated levels, checked against their own triangles."""

import numpy as np
import pytest
import shapely

from benchmarks.unity_levels import heights_over, is_covered, overlap, sample
from navmesh.baking.source import Source
from navmesh.errors import EmptyMeshError
from navmesh.geometry.shapes import Box, Cylinder, Prism
from navmesh.levels import boxes, two_floors

FLOOR = boxes([((-10, -1, -10), (10, 0, 10))])


def turned(degrees, offset=(0, 0, 0)):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([(cos, 0, sin, offset[0]), (0, 1, 0, offset[1]), (-sin, 0, cos, offset[2]), (0, 0, 0, 1)])


def corners_of(*parts):
    return np.concatenate([np.asarray(vertices)[faces] for vertices, faces in parts])


def sheet(x, y, z):
    """Two faces for each square of a grid of points."""
    row = x.shape[1]
    first = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate((first + (0, 1, row + 1), first + (0, row + 1, row)))
    return np.column_stack((x.ravel(), y.ravel(), z.ravel())), faces


def hills():
    x, z = np.mgrid[-12:12:25j, -12:12:25j]
    return sheet(x, 1.5 * np.sin(x / 3) * np.cos(z / 4), z)


def spiral(turns=3):
    angle, radius = np.mgrid[0 : 2 * np.pi * turns : 40j * turns, 2:5:2j]
    return sheet(radius * np.cos(angle), 3 * angle / (2 * np.pi), -radius * np.sin(angle))


def border_points(mesh):
    corners, walls = mesh.surface.corners, np.flatnonzero(mesh.surface.twins < 0)
    ends = np.stack((corners[walls // 3, walls % 3], corners[walls // 3, (walls + 1) % 3]), axis=1)
    return ends[ends[:, 0, 2] < 0.5, :, :2]


@pytest.mark.parametrize("seed", range(8))
def test_the_radius_is_kept_from_walls_and_ledges_and_little_more(bake, seed):
    random = np.random.default_rng(seed)
    radius, voxel = 0.5, 0.5 / random.choice([2, 3, 3, 4.4, 8])
    placings = [turned(random.uniform(0, 90), (x, 0, z)) for x, z in random.uniform(-9, 9, (14, 2))]
    parts = [boxes([((0, 0, 0), (dx, 1.5, dz))]) for dx, dz in random.uniform(0.05, 3, (14, 2))]
    blocks = [Source(part, transform=matrix, area=1) for part, matrix in zip(parts, placings, strict=True)]
    mesh = bake([FLOOR, *blocks], voxel_size=voxel, tile_size=48, min_region_area=0)

    placed = [v @ m[:3, :3].T + m[:3, 3] for (v, _), m in zip(parts, placings, strict=True)]
    solid = shapely.union_all([shapely.MultiPoint(points[:, ::2]).convex_hull for points in placed])
    free = shapely.box(-10, -10, 10, 10).difference(solid)
    covered = shapely.union_all(shapely.polygons(mesh.triangles[:, :, ::2]))
    assert covered.area == pytest.approx(mesh.area)
    assert free.contains(covered) and covered.distance(free.boundary) >= radius - voxel - 1e-9
    assert free.buffer(-radius - 4 * voxel).difference(covered).area < 1e-9


@pytest.mark.parametrize("level", [hills(), spiral(), two_floors()], ids=["hills", "spiral", "building"])
@pytest.mark.parametrize("height_mesh", [False, True])
def test_the_surface_is_near_the_floor_and_has_headroom(bake, level, height_mesh):
    mesh = bake(level, step_height=0.4, height_mesh=height_mesh, tile_size=64)
    points, faces = sample(mesh.triangles, 3000), corners_of(level)
    assert is_covered(points, faces, 1e-4 if height_mesh else 0.4).all()
    _, gaps = heights_over(points, faces)
    assert not ((gaps > (1e-4 if height_mesh else 0.4)) & (gaps < 1.7)).any()


def test_a_height_mesh_has_steps_where_the_plain_one_has_a_ramp(bake):
    along = np.arange(14.5, 19.9, 0.13)
    treads = 0.2 * np.ceil((20 - along) / 0.4)
    stepped, plain = bake(two_floors(), height_mesh=True), bake(two_floors())
    assert np.allclose([stepped.heights_at(x, 14.4)[-1] for x in along], treads)
    assert 0.05 < np.abs([plain.heights_at(x, 14.4)[-1] for x in along] - treads).max() < 0.3
    assert np.array_equal(stepped.surface.corners, plain.surface.corners)


@pytest.mark.parametrize("origin", [(0, 0, 0), (-20, 0, -20)])
def test_the_turns_of_a_spiral_join_end_to_end_only(bake, origin):
    mesh = bake(spiral(), grid_origin=origin)
    assert np.allclose(mesh.heights_at(-3.5, 0.01), (1.5, 4.5, 7.5), atol=0.2)
    assert mesh.connects((-3.5, 1.5, 0), (-3.5, 7.5, 0))
    edges, points = np.flatnonzero(mesh.surface.twins >= 0), mesh.surface.corners.reshape(-1, 3)
    twins = mesh.surface.twins[edges]
    assert np.abs(points[edges, 2] - points[twins - twins % 3 + (twins + 1) % 3, 2]).max() < 0.01


def test_a_bridge_does_not_join_the_floor_under_it(bake):
    mesh = bake([FLOOR, boxes([((-10, 2.5, -2), (10, 2.7, 2))])], tile_size=32)
    assert mesh.connects((0, 0, -8), (0, 0, 8)) and not mesh.connects((1, 0, 1), (1, 2.7, 1))


@pytest.mark.parametrize("tile_size", [16, 37])
def test_tiles_leave_no_cracks(bake, tile_size):
    whole = bake(two_floors(), grid_origin=(-1, 0, -1), min_region_area=0)
    tiled = bake(two_floors(), grid_origin=(-1, 0, -1), min_region_area=0, tile_size=tile_size)
    lengths = [np.linalg.norm(np.diff(border_points(mesh), axis=1), axis=2).sum() for mesh in (whole, tiled)]
    assert lengths[1] == pytest.approx(lengths[0], rel=0.03)
    assert overlap(whole.triangles, tiled.triangles, 3000) > 0.97
    assert tiled.connects((2, 0, 2), (2, 3, 2))


@pytest.mark.parametrize("seed", range(4))
def test_the_detail_of_rough_ground_has_no_cracks(bake, seed):
    x, z = np.mgrid[1:25:25j, 1:25:25j]
    mesh = bake(sheet(x, np.random.default_rng(seed).uniform(0, 0.5, x.shape), z), voxel_size=0.125)
    assert len(mesh.triangles) > 10 * len(mesh.surface.corners)
    # A vertex that only one side of an edge has would leave that edge and its parts without mates.
    corners = [tuple(map(tuple, triangle)) for triangle in mesh.triangles.round(9).tolist()]
    edges = {(triangle[side - 1], triangle[side]) for triangle in corners for side in range(3)}
    unmatched = np.array([(tail, head) for tail, head in edges if (head, tail) not in edges])[..., ::2]
    border = np.linalg.norm(np.diff(border_points(mesh), axis=1), axis=2).sum()
    assert np.linalg.norm(np.diff(unmatched, axis=1), axis=2).sum() == pytest.approx(border)


@pytest.mark.parametrize("seed", range(30))
def test_any_soup_gives_a_sound_mesh(bake, seed):
    """The fixture checks winding, twins and detail. Here, nothing may overlap at one height."""
    random = np.random.default_rng(seed)
    sources = []
    for area in (0, 0, 3, 4, 1):
        count = 3 if area == 1 else 25
        corners = random.uniform(-9, 9, (count, 1, 3)) * (1, 0.3 * (seed % 3), 1)
        corners = corners + random.normal(0, 1, (count, 3, 3)) * (4, 0.3, 4)
        corners[0, 1] = corners[0, 2]
        corners = corners.round(0 if seed % 4 == 0 else 6)
        sources.append(Source((corners.reshape(-1, 3), np.arange(3 * count)), area=area))
    settings = {"agent_radius": (0, 0.1, 0.4)[seed // 10], "voxel_size": 0.2, "agent_height": 0.8}
    links = {"drop_height": 3, "jump_distance": 2, "height_mesh": seed % 5 == 0}
    mesh = bake(sources, **settings, **links, step_height=0.35, tile_size=32, min_region_area=seed % 2)
    points = sample(mesh.triangles, 2000)
    asked, gaps = heights_over(points, mesh.triangles)
    assert (np.bincount(asked[np.abs(gaps) < 1e-7]) > 1).mean() < 0.005


def test_z_up_gives_the_same_mesh_turned(bake):
    vertices, faces = two_floors()
    upright = bake((vertices, faces), grid_origin=(1, 2, 3), drop_height=4)
    lying = bake((vertices[:, (0, 2, 1)] * (1, -1, 1), faces), grid_origin=(1, -3, 2), drop_height=4, up="z")
    assert np.array_equal(lying.triangles, upright.triangles[..., (0, 2, 1)] * (1, -1, 1))
    assert lying.data.links == upright.data.links != ()


@pytest.mark.parametrize(("scale", "offset"), [(100, 0), (0.01, 0), (1, (5e5, 3e3, 4e6))])
def test_scale_and_offset_change_nothing(bake, scale, offset):
    vertices, faces = two_floors()
    sizes = {"agent_radius": 0.5 * scale, "agent_height": 2 * scale, "step_height": 0.75 * scale}
    origin = np.zeros(3) + offset
    mesh = bake((vertices * scale + offset, faces), **sizes, min_region_area=2 * scale**2, grid_origin=origin)
    assert mesh.area == pytest.approx(bake(two_floors()).area * scale**2, rel=1e-6)


def test_areas_have_unitys_precedence(bake):
    def rug(west, east, area):
        return Source(boxes([((west, -0.1, -10), (east, 0, 10))]), area=area)

    objects = [rug(-8, -4, 9), rug(-6, 0, 5), rug(4, 6, 1), FLOOR]
    volumes = [
        (Box((-5, 0, 5), (8, 1, 4)), 4),
        (Cylinder((-5, 0, 5), 1, 1), 6),
        (Box((-5, 0, 5), (12, 1, 6)), 3),
        (Box((5, 0, 5), (6, 1, 4)), 20),
        (Box((-7, 2, -5), (2, 1, 2)), 7),
        (Prism(shapely.box(-2, 3, -1.99, 7), -1, 1), 1),
    ]
    expected = {(-9, 0): 0, (-7, 0): 9, (-5, 0): 9, (-2, 0): 5, (5, 0): None, (3.7, 0): None, (3.3, 0): 0}
    expected |= {(-5, 5): 6, (-7, 5): 4, (-7, 7.5): 3, (5, 5): None, (7, 5): 20, (-7, -5): 9, (-1.7, 5): None}
    for order in (1, -1):
        mesh = bake(objects[::order], areas=volumes[::order])
        assert {(x, z): mesh.area_at((x, 0, z)) for x, z in expected} == expected
        assert mesh.connects((-9, 0, 0), (-5, 0, 5))


def test_a_bridge_just_over_unwalkable_water_is_walkable(bake):
    mesh = bake([Source(FLOOR, area=1), boxes([((-5, 0.2, -2), (5, 0.3, 2))])])
    assert mesh.heights_at(1, 1) == [0.3] and mesh.heights_at(1, 5) == []


SLAB = boxes([((0, 0, 0), (10, 0.2, 10))])
PLANE = sheet(*np.insert(np.mgrid[0:10:2j, 0:10:2j], 1, 0, axis=0))


@pytest.mark.parametrize(
    ("level", "settings", "cause"),
    [
        ((PLANE[0], PLANE[1][:, ::-1]), {}, "point down"),
        ((SLAB[0][:, (0, 2, 1)] * (1, -1, 1), SLAB[1]), {}, "up='z'"),
        (PLANE, {"up": "z"}, "up='y'"),
        (SLAB, {"agent_radius": 50, "agent_height": 200}, "centimetres"),
        (boxes([((0, 0, 0), (9, 0.1, 1)), ((0, 0, 0), (1, 0.1, 9))]), {}, "agent_radius"),
        (Source(SLAB, area=1), {}, "NOT_WALKABLE"),
        (SLAB, {"areas": [(Box((5, 0, 5), (20, 2, 20)), 1)]}, "NOT_WALKABLE"),
        ([PLANE, (PLANE[0] + (0, 1, 0), PLANE[1][:, ::-1])], {}, "agent_height"),
        (([(0, 0, 0), (0, 0, 9), (9, 5, 0)], [(0, 1, 2)]), {"max_slope": 10}, "max_slope"),
        (([(0, 0, 0), (1, 0, 0), (2, 0, 0)], [(0, 1, 2)]), {}, "no faces"),
        ([], {}, "no faces"),
    ],
)
def test_nothing_walkable_names_the_cause(bake, level, settings, cause):
    with pytest.raises(EmptyMeshError, match=cause):
        bake(level, **settings)

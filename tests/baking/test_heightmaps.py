"""from_heightmap, against the ground worked out cell by cell."""

import pickle

import numpy as np
import pytest
import shapely

import navmesh as nm
from benchmarks.heightmaps import fractal
from navmesh.mesh.faces import doubled_areas


def halves_of(heights, size=(1, 1)):
    """(rows, columns, 2, 3, 3): the two triangles of each cell, which meet along its shorter diagonal."""
    y, x = np.indices(heights.shape)
    points = np.dstack([x * size[0], y * size[1], heights])
    p, q, r, s = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    rising, falling = np.array([[p, q, r], [p, r, s]]), np.array([[p, q, s], [q, r, s]])
    is_rising = np.abs(r - p)[..., 2:] <= np.abs(s - q)[..., 2:]
    return np.where(is_rising, rising, falling).transpose(2, 3, 0, 1, 4)


def normals_of(triangles):
    return np.cross(triangles[..., 1, :] - triangles[..., 0, :], triangles[..., 2, :] - triangles[..., 0, :])


def gentle(heights, max_slope=45, size=(1, 1)):
    normals = normals_of(halves_of(heights, size))
    return (
        np.degrees(np.arctan2(np.hypot(normals[..., 0], normals[..., 1]), normals[..., 2])) <= max_slope
    ).all(2)


def cells_as_shape(cells, size=(1, 1)):
    y, x = np.nonzero(cells)
    return shapely.union_all(shapely.box(x * size[0], y * size[1], (x + 1) * size[0], (y + 1) * size[1]))


def tile_of(mesh):
    return mesh.tiles[0]._state.built.data


def from_above(mesh):
    return shapely.union_all(shapely.polygons(mesh._world.frame.flip_ground(tile_of(mesh).corners[..., :2])))


def check_detail(mesh):
    """Each triangle's detail covers just that triangle, and is not large."""
    tile = tile_of(mesh)
    fine, owners = tile.detail
    assert (doubled_areas(tile.corners) > 0).all() and (doubled_areas(fine) > 0).all()
    counts = np.bincount(owners, minlength=len(tile.corners))
    covered = np.bincount(owners, doubled_areas(fine), len(counts))
    assert np.allclose(covered[counts > 0], doubled_areas(tile.corners)[counts > 0], atol=1e-5)
    assert counts.max() <= 256


def rough(seed, shape=(37, 50)):
    heights = fractal(64, seed, slope=0.6)[: shape[0], : shape[1]].copy()
    heights[np.random.default_rng(seed).random(shape) < 0.005] = np.nan
    return heights


@pytest.mark.parametrize("seed", range(6))
def test_the_mesh_is_the_gentle_cells_at_their_true_heights(seed):
    size, up, limit = [(1, 1), (0.7, 1.3), (30, 30)][seed % 3], "yz"[seed % 2], 35 + 4 * seed
    heights = rough(seed) * size[0]
    mesh = nm.from_heightmap(heights, size, up=up, max_slope=limit)
    is_gentle = gentle(heights, limit, size)
    assert 0.3 < is_gentle.mean() < 0.99
    assert from_above(mesh).symmetric_difference(cells_as_shape(is_gentle, size)).area < 1e-6
    check_detail(mesh)
    halves = halves_of(heights, size)[is_gentle].reshape(-1, 3, 3)
    shares = np.random.default_rng(seed).dirichlet((1, 1, 1), len(halves))
    points = np.concatenate([(halves * shares[..., None]).sum(axis=1), halves[:, 0]])
    points = points if up == "z" else points[:, [0, 2, 1]]
    assert np.abs(mesh.sample_positions(points, 1).positions - points).max() < 1e-6


@pytest.mark.parametrize("radius", [0.1, 0.5, 1, 1.7])
def test_a_radius_keeps_clear_of_everything_and_takes_little_more(radius):
    heights, post = rough(1) * 0.8, shapely.Point(20, 20).buffer(2)
    fence = shapely.LineString([(30, -5), (33.3, 18)])
    areas = np.random.default_rng(0).choice([0, 3, 4], (6, 7)).repeat(6, 0).repeat(7, 1)
    mesh = nm.from_heightmap(heights, agent_radius=radius, obstacles=[post, fence], cell_areas=areas)
    free = cells_as_shape(gentle(heights)) - post - fence.buffer(1e-9)
    ground = from_above(mesh)
    assert free.covers(ground) and ground.distance(free.boundary) >= radius - 1e-6
    assert (free.buffer(-1.09 * radius) - ground).area < 1e-6
    check_detail(mesh)
    x, y, _ = tile_of(mesh).corners.mean(axis=1).astype(int).T
    assert (tile_of(mesh).areas == areas[y, x]).all()


@pytest.mark.parametrize("shape", [(2, 2), (100, 100), (3, 700)])
def test_planar_ground_takes_two_triangles(shape):
    y, x = np.indices(shape)
    for heights in (np.zeros(shape), 100 + 0.3 * x - 0.41 * y, (0.3 * x + 0.1 * y).astype(np.float32), x):
        assert nm.from_heightmap(heights).triangle_count == 2


def test_a_plain_costs_nothing_beside_a_hill_a_cliff_or_a_hole():
    y, x = np.indices((500, 500))
    heights = np.maximum(0, 5 - np.hypot(x - 100, y - 100) / 3) + 10 * (x > 300)
    heights[400:420, 100:130] = np.nan
    mesh = nm.from_heightmap(heights)
    assert mesh.triangle_count < 120
    check_detail(mesh)
    assert mesh.sample_position((100, 5.1, 100), 1).position == pytest.approx((100, 5, 100))
    assert not mesh.is_reachable((5, 0, 5), (400, 10, 5))


def test_ground_that_bends_very_gently_is_still_followed():
    y, x = np.indices((200, 200))
    heights = 3000 + 1e-4 * (x - 100) ** 2 + 0 * y
    mesh = nm.from_heightmap(heights)
    check_detail(mesh)
    assert mesh.sample_position((100, 3000, 77), 2).distance < 2e-3


def test_masked_samples_are_holes():
    heights = np.ma.masked_equal(np.pad([[-9999]], 3), -9999)
    assert from_above(nm.from_heightmap(heights)).equals(shapely.box(0, 0, 6, 6) - shapely.box(2, 2, 4, 4))


@pytest.mark.parametrize("up", "yz")
def test_origin_areas_and_obstacles_are_in_the_callers_axes(up):
    by_sample, by_cell = np.zeros((5, 9), int), np.zeros((4, 8), bool)
    by_sample[1, 2], by_cell[3, 0] = 5, True
    order = [0, 2, 1] if up == "y" else [0, 1, 2]
    origin = np.array([100, 200, 7])[order]
    mesh = nm.from_heightmap(
        np.ones((5, 9)), 2, origin=origin, up=up, cell_areas=by_sample, obstacles=by_cell
    )
    assert (mesh.bounds[:, order] == [(100, 200, 8), (116, 208, 8)]).all()
    assert from_above(mesh).equals(shapely.box(100, 200, 116, 208) - shapely.box(100, 206, 102, 208))
    tile = tile_of(mesh)
    painted = mesh._world.frame.flip_ground(tile.corners[tile.areas == 5, :, :2])
    assert shapely.union_all(shapely.polygons(painted)).equals(shapely.box(103, 201, 105, 203))
    wall = shapely.LineString([(105, 190), (106, 210)])
    mesh = nm.from_heightmap(np.ones((5, 9)), 2, origin=(100, 200), up=up, obstacles=wall)
    assert not mesh.is_reachable(np.array([101, 201, 1])[order], np.array([115, 201, 1])[order])


@pytest.mark.parametrize("up", "yz")
def test_heightmaps_that_share_a_row_join(up):
    heights = fractal(64, 3) * 0.3
    whole = nm.from_heightmap(heights, 0.3, up=up)
    mesh = nm.from_heightmap(heights[:28], 0.3, up=up)
    mesh.add_tile(nm.from_heightmap(heights[27:, :31], 0.3, origin=(0, 27 * 0.3), up=up))
    mesh.add_tile(nm.from_heightmap(heights[27:, 30:], 0.3, origin=(9, 27 * 0.3), up=up))
    check_same_walks(mesh, whole)


def test_pieces_with_a_radius_join_when_cut_with_bounds():
    heights, far = fractal(64, 3), np.inf
    mesh, east = (
        nm.from_heightmap(heights, agent_radius=0.6, bounds=((low, -far, -far), (high, far, far)))
        for low, high in ((-far, 30.3), (30.3, far))
    )
    mesh.add_tile(east)
    check_same_walks(mesh, nm.from_heightmap(heights, agent_radius=0.6))


def check_same_walks(mesh, whole):
    starts, goals = whole.random_points(60, seed=1).reshape(2, -1, 3)
    assert mesh.contains(starts).all()
    assert mesh.distances(starts, goals) == pytest.approx(whole.distances(starts, goals), rel=0.01)


def test_far_from_the_origin_it_carves_saves_and_carries_agents(tmp_path):
    origin = np.array([512_345.6, 0, 5_123_456.7])
    mesh = nm.from_heightmap(fractal(64, 2, slope=0.3), origin=origin, agent_radius=0.4)
    check_detail(mesh)
    start, middle, goal = mesh.sample_positions(origin + [(5, 0, 5), (30, 0, 30), (55, 0, 55)], 50).positions
    mesh.add_obstacle(nm.Cylinder(middle, 4, 20))
    path = mesh.calculate_path(start, goal)
    assert (
        path.status == nm.PathStatus.COMPLETE
        and np.linalg.norm((path.surface_points() - middle)[:, ::2], axis=1).min() >= 4
    )
    mesh.save(tmp_path / "hills.navmesh")
    for copy in (nm.load(tmp_path / "hills.navmesh"), pickle.loads(pickle.dumps(mesh))):
        assert copy.calculate_path(start, goal).length == path.length
    crowd = nm.Crowd(mesh)
    agent = crowd.add_agent(start, radius=0.4)
    agent.destination = goal
    for _ in range(400):
        crowd.step(0.1)
    assert np.linalg.norm(agent.position - goal) < 0.5


@pytest.mark.parametrize(
    ("heights", "options", "message"),
    [
        ([1, 2, 3], {}, "2D array"),
        ([[1, 2, 3]], {}, "at least 2 × 2"),
        ([[1, 2], [3]], {}, "equal length"),
        ("hills.png", {}, "use load"),
        (np.ones((3, 3), bool), {}, "from_grid"),
        ([[0, 0], [0, -3.4e38]], {}, r"\[1, 1\].*NaN"),
        (np.broadcast_to(0.0, (10**5, 10**5)), {}, "past the limit"),
        (np.full((3, 3), np.nan), {}, "no cell has a height"),
        ([[0, 9], [0, 9]], {}, "steeper than max_slope"),
        (np.zeros((3, 3)), {"cell_size": 0}, "cell_size"),
        (np.zeros((3, 3)), {"cell_size": 1e-6, "origin": (1e9, 0)}, "too small"),
        (np.zeros((3, 3)), {"origin": 5}, "origin"),
        (np.zeros((3, 3)), {"max_slope": 91}, "max_slope"),
        (np.zeros((3, 3)), {"agent_radius": 1}, "erodes"),
        (np.zeros((3, 3)), {"cell_areas": np.zeros((2, 3))}, "by cell"),
        (np.zeros((3, 3)), {"obstacles": np.ones((2, 2), bool)}, "block every cell"),
        (np.zeros((3, 3)), {"obstacles": shapely.box(-1, -1, 9, 9)}, "obstacles cover"),
        (np.zeros((3, 3)), {"obstacles": [nm.Cylinder((0, 0, 0), 1, 1)]}, "add_obstacle"),
        (np.zeros((3, 3)), {"bounds": ((5, -1, 5), (6, 1, 6))}, "within bounds"),
    ],
)
def test_bad_input_is_named(heights, options, message):
    with pytest.raises(nm.NavMeshError, match=message):
        nm.from_heightmap(heights, **options)

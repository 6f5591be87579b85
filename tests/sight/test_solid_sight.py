import pickle

import numpy as np
import pytest
import shapely
import trimesh

import navmesh as nm
from navmesh.levels import boxes

FLOOR = ((-20, -1, -20), (20, 0, 20))


def first_hits(level, starts, goals):
    """By trimesh: the distance to each ray's first hit, or else to its goal."""
    lengths = np.linalg.norm(goals - starts, axis=1)
    points, rays, _ = trimesh.ray.ray_triangle.RayMeshIntersector(level).intersects_location(
        starts, goals - starts
    )
    distances = lengths.copy()
    np.minimum.at(distances, rays, np.linalg.norm(points.reshape(-1, 3) - starts[rays], axis=1))
    return distances, distances < lengths


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("seed", range(3))
def test_sight_matches_trimesh(seed, up):
    pytest.importorskip("rtree")
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 20, (400, 1, 3)) + random.normal(0, 1, (400, 3, 3)) + 1e5 * (seed == 2)
    level = trimesh.Trimesh(corners.reshape(-1, 3), np.arange(1200).reshape(-1, 3), process=False)
    starts, goals = random.uniform(*level.bounds, (2, 400, 3))
    (distances, blocked), sight = first_hits(level, starts, goals), nm.Sight(level, up=up)
    hits = sight.raycasts(starts, goals)
    assert np.array_equal(sight.can_see(starts, goals), ~blocked) and 0.2 < blocked.mean() < 0.8
    assert np.array_equal(hits.hit, blocked) and hits.distances == pytest.approx(distances, abs=1e-3)
    assert (np.sum(hits.normals * (goals - starts), axis=1)[blocked] < 0).all()


def solid_of(shape, obstacle):
    """An obstacle as a trimesh, with y up."""
    if isinstance(shape, nm.Box):
        solid = trimesh.creation.box(shape.size)
    elif isinstance(shape, nm.Cylinder):
        solid = trimesh.creation.cylinder(shape.radius, segment=[(0, -1, 0), (0, 1, 0)], sections=256)
    else:
        solid = trimesh.Trimesh(*boxes([((-2, -1, -2), (2, 1, -1)), ((-2, -1, -1), (-1, 1, 2))]))
    solid.apply_transform(trimesh.transformations.rotation_matrix(np.radians(obstacle.yaw), (0, 1, 0)))
    return solid.apply_translation(obstacle.position)


@pytest.mark.parametrize("seed", range(3))
def test_obstacles_block_at_their_true_size_wherever_they_go(seed):
    pytest.importorskip("rtree")
    random, level = np.random.default_rng(seed), boxes([FLOOR])
    mesh = nm.bake(level)
    sight, corner = nm.Sight(level, mesh=mesh), shapely.box(-2, -2, 2, 2) - shapely.box(-1, -1, 2, 2)
    shapes, placed = [nm.Box((0, 1, 0), (3, 2, 1)), nm.Cylinder((0, 1, 0), 1, 2), nm.Prism(corner, 0, 2)], []
    for turn in range(3):
        placed += [(shape, mesh.add_obstacle(shape)) for shape in shapes]
        placed.pop(turn)[1].remove()
        for place, (_, obstacle) in enumerate(placed):
            obstacle.move_to((5 * place - 12, 1.5, random.uniform(-4, 4)), yaw=random.uniform(0, 360))
            obstacle.active = (place + turn) % 4 > 0
        solids = [solid_of(*each) for each in placed if each[1].active]
        starts, goals = (
            random.uniform((-15, 2.6, -6), (15, 4, 6), (150, 3)),
            random.uniform((-15, -1, -6), (15, 3, 6), (150, 3)),
        )
        distances, blocked = first_hits(
            trimesh.util.concatenate([trimesh.Trimesh(*level), *solids]), starts, goals
        )
        hits = sight.raycasts(starts, goals)
        assert np.array_equal(sight.can_see(goals, starts), ~blocked) and np.array_equal(hits.hit, blocked)
        assert hits.distances == pytest.approx(distances, abs=0.01)
        assert (np.sum(hits.normals * (goals - starts), axis=1)[blocked] < 0).all()


def test_an_obstacle_tilts_with_the_surface_that_it_rides():
    mesh = nm.bake(boxes([FLOOR]))
    deck = mesh.add_surface(nm.bake(boxes([((-3, -1, -3), (3, 0, 3))])), (0, 10, 0))
    mesh.add_obstacle(nm.Cylinder((0, 14, 0), 0.5, 8), surface=deck)
    sight = pickle.loads(pickle.dumps(nm.Sight(boxes([FLOOR]), mesh=mesh)))
    assert sight.can_see((-6, 20, 0), (-6, 1, 0)) and not sight.can_see((-6, 16, 0), (6, 16, 0))
    sight._mesh.surfaces[1].move_to((0, 10, 0), rotation=(0, 0, 1, 1))
    hit = sight.raycasts((-6, 20, 0), (-6, 1, 0))[0]
    assert hit.position == pytest.approx((-6, 10.5, 0), abs=1e-4) and hit.normal == pytest.approx(
        (0, 1, 0), abs=1e-4
    )


@pytest.mark.parametrize("as_obstacles", [False, True])
def test_points_that_touch_floors_and_walls(as_obstacles):
    tiles = [((x, -1, 0), (x + 1, 0, 8)) for x in range(10)]
    blocks = [((4, 0, z), (5, 2, z + 1)) for z in (2, 3)]
    level = boxes(tiles if as_obstacles else tiles + blocks)
    mesh = nm.bake(level)
    for low, high in np.array(blocks) if as_obstacles else ():
        mesh.add_obstacle(nm.Box((low + high) / 2, high - low))
    sight = nm.Sight(level, mesh=mesh)
    for start, goal, is_seen in [
        ((0.5, 0, 1), (9.5, 0, 1), True),  # along the floor, over its seams
        ((1, 0, 1), (8, 2, 1), True),  # from a seam
        ((0.5, 0, 2.5), (9.5, 0, 2.5), False),  # along the floor, into a wall
        ((1, 1, 2.5), (4, 1, 3), True),  # a point on the seam of a wall
        ((1, 1, 3), (8, 1, 3), False),  # through that seam
        ((4, 1, 2.5), (5, 1, 2.5), False),  # from face to face
        ((4.5, 2, 2.5), (1, 3, 1), True),  # from its top
        ((2.5, 0, 2.5), (2.5, -5, 2.5), False),
        ((2, 1, 2), (2, 1, 2), True),
    ]:
        assert (sight.can_see(start, goal), sight.can_see(goal, start)) == (is_seen, is_seen), (start, goal)


def test_a_floor_with_no_thickness_hides_what_stands_on_it_from_below():
    sight = nm.Sight(([(0, 3, 0), (0, 3, 4), (4, 3, 4), (4, 3, 0)], [(0, 1, 2), (0, 2, 3)]))
    assert sight.can_see([(1, 5, 3), (1, 0, 3)], (2, 3, 2)).tolist() == [True, False]


def test_no_ray_slips_through_the_edges_or_corners_of_a_closed_surface():
    ball = trimesh.creation.icosphere(3).apply_translation((100.1, 7.3, -55.7))
    targets, middle = np.vstack([ball.vertices, ball.vertices[ball.edges_unique].mean(axis=1)]), ball.centroid
    sight = nm.Sight(ball)
    for reach in (2, 1e9):
        assert not sight.can_see(middle, middle + reach * (targets - middle), workers=2).any()


def test_a_file_is_read_with_its_options(tmp_path):
    (path := tmp_path / "a.obj").write_text(
        "o glass\nv 1 0 -9\nv 1 9 0\nv 1 0 9\nf 1 2 3\no wall\nv 2 0 -9\nv 2 9 0\nv 2 0 9\nf 4 5 6\n"
    )
    sight = nm.Sight(path, exclude="glass", scale=2, agent_radius=0.3)
    assert sight.raycasts((0, 1, 0), (9, 1, 0)).distances[0] == pytest.approx(4)

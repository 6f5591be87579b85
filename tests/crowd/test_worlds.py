"""Agents on tiles and surfaces, and of several types."""

import pickle

import numpy as np
import pytest
from shapely import box

import navmesh as nm


def slab(size=10):
    half = size / 2
    corners = [(-half, 0, -half), (half, 0, -half), (half, 0, half), (-half, 0, half)]
    return nm.from_triangles(corners, [(0, 2, 1), (0, 3, 2)])


@pytest.fixture
def strip():
    """Two rows of three tiles of 10 by 10."""
    piece = nm.from_polygons(box(0, 0, 10, 10))
    mesh = nm.from_polygons(box(0, 0, 10, 10))
    return (
        mesh,
        piece,
        {at: mesh.add_tile(piece, at) for at in [(10, 0), (20, 0), (0, 10), (10, 10), (20, 10)]},
    )


def test_a_path_over_a_tile_that_goes_is_planned_again(strip, send, walk):
    mesh, _, tiles = strip
    crowd, agent = send(mesh, (2, 2), (28, 2))
    crowd.step(0.1)
    tiles[10, 0].remove()
    assert agent.remaining_distance == pytest.approx(mesh.calculate_path(agent.position, (28, 2)).length)
    assert walk(crowd)[..., 1].max() >= 10 and agent.arrived


def test_an_agent_whose_tile_goes_says_so_and_waits_for_it(strip, send, walk):
    mesh, piece, tiles = strip
    crowd, agent = send(mesh, (15, 2), (28, 2))
    tiles[10, 0].remove()
    crowd.step(0.5)
    assert not agent.is_on_nav_mesh and "off the mesh" in agent.stop_reason and not agent.has_path
    assert agent.position.tolist() == [15, 2] and not agent.set_destination((2, 2))
    mesh.add_tile(piece, (10, 0))
    walk(crowd)
    assert agent.arrived and agent.position == pytest.approx((28, 2))


def test_a_goal_whose_tile_goes_is_reached_once_it_is_back(strip, send, walk):
    mesh, piece, tiles = strip
    crowd, agent = send(mesh, (2, 2), (28, 2))
    tiles[20, 0].remove()
    walk(crowd, 15)
    assert agent.path_status == nm.PathStatus.PARTIAL and not agent.arrived and "nearest" in agent.stop_reason
    mesh.add_tile(piece, (20, 0))
    walk(crowd)
    assert agent.position == pytest.approx((28, 2))


def test_agents_and_their_goals_ride_a_surface(room, send):
    ship = room.add_surface(nm.from_polygons(box(-8, -2, 8, 2)), (40, 0))
    crowd, walker = send(room, ship.to_world((-7, 1)), ship.to_world((7, 1)))
    rider = crowd.add_agent(ship.to_world((0, -1.5)), heading=10)
    for step in range(1, 201):
        ship.move_to((40 + step, 0.5 * step), yaw=0.45 * step)
        crowd.step(1 / 30)
    np.testing.assert_allclose(crowd.positions, [ship.to_world((7, 1)), ship.to_world((0, -1.5))], atol=1e-6)
    np.testing.assert_allclose(walker.destination, walker.position, atol=1e-6)
    assert walker.arrived and rider.heading == pytest.approx(100) and rider.velocity.tolist() == [0, 0]
    ship.active = False
    assert not rider.is_on_nav_mesh and rider.position == pytest.approx(ship.to_world((0, -1.5)))
    ship.active = True
    assert rider.is_on_nav_mesh


def test_a_passenger_boards_when_the_gangway_touches(room, send, walk):
    ship = room.add_surface(nm.from_polygons(box(-4, -2, 4, 2)), (40, 5))
    room.add_link((37, 5), (35, 5), surface=ship)
    crowd, agent = send(room, (1, 1), ship.to_world((3, 0)))
    for x in np.linspace(40, 14, 100):
        ship.move_to((x, 5))
        crowd.step(1 / 30)
    walk(crowd, on_foot=False)
    assert agent.arrived and agent.position == pytest.approx((17, 5))


@pytest.mark.parametrize("rotation", [(0, 0, 0.5**0.5, 0.5**0.5), (0, 0, 1, 0), (0.2, 0.1, 0.3, 0.9)])
def test_agents_avoid_each_other_on_a_wall_or_a_ceiling(rotation, walk):
    mesh = slab()
    wall = mesh.add_surface(slab(20), (30, 20, 0), rotation=np.divide(rotation, np.linalg.norm(rotation)))
    ends = wall.to_world([(-8, 0, 0), (8, 0, 0)])
    crowd = nm.Crowd(mesh)
    crowd.add_agents(ends, radius=0.5)
    crowd.set_destinations(ends[::-1])
    track = walk(crowd, on_foot=False)
    assert crowd.arrived.all() and np.linalg.norm(track[:, 0] - track[:, 1], axis=1).min() > 0.95
    np.testing.assert_allclose(wall.to_local(track.reshape(-1, 3))[:, 1], 0, atol=1e-6)


def test_two_types_keep_to_their_meshes_and_avoid_each_other(walk):
    floor = box(0, 0, 20, 20) - box(9, 0, 11, 4.5) - box(9, 5.5, 11, 14)
    small, large = (nm.from_polygons(floor, agent_radius=radius) for radius in (0.3, 1))
    crowd = nm.Crowd(small)
    crate = crowd.add_obstacle(box(15, 9, 16, 10), carving=True)
    mouse, ogre = crowd.add_agent((2, 5), name="mouse"), crowd.add_agent((18, 5), large, "ogre")
    assert (
        crowd.meshes == (small, large)
        and ogre.mesh is large
        and ogre.radius == 1
        and len(large.obstacles) == 1
    )
    crowd.set_destinations([(18, 5), (2, 5)])
    track = walk(crowd, on_foot=False)
    assert crowd.arrived.all() and track[:, 0, 1].max() < 8 < 15 <= track[:, 1, 1].max()
    crowd.set_destinations([(2, 17), (18, 17)])
    walk(crowd, on_foot=False)
    crowd.set_destinations([(18, 17), (2, 17)])
    track = walk(crowd, on_foot=False)
    assert crowd.arrived.all() and np.linalg.norm(track[:, 0] - track[:, 1], axis=1).min() > 1.25
    crate.remove()
    assert not large.obstacles and mouse.name == "mouse"
    with pytest.raises(nm.InvalidInputError, match="up"):
        crowd.add_agent((0, 0), slab())
    with pytest.raises(nm.InvalidInputError, match="field"):
        ogre.set_destination(small.distance_field((2, 2)))


@pytest.mark.parametrize("seed", range(3))
def test_agents_stay_on_the_ground_while_it_streams_and_is_carved(seed, strip):
    (mesh, piece, tiles), random = strip, np.random.default_rng(seed)
    crowd, crates = nm.Crowd(mesh), [mesh.add_obstacle(box(0, 0, 1.5, 1)) for _ in range(6)]
    crowd.add_agents(mesh.random_points(60, seed=seed), radius=0.3)
    goals = mesh.random_points(60, seed=9)
    crowd.set_destinations(goals)
    for step in range(200):
        crates[step % 6].move_to(random.uniform((0, 0), (30, 20)), yaw=step)
        if step % 10 == 0:
            at = list(tiles)[random.integers(5)]
            tiles[at] = tiles[at].remove() if tiles[at] else mesh.add_tile(piece, at)
        crowd.step(0.05)
        is_placed = np.array([agent.is_on_nav_mesh for agent in crowd.agents])
        assert mesh.sample_positions(crowd.positions[is_placed]).distances.max() < 1e-6
    with mesh.editing():
        [mesh.add_tile(piece, at) for at in tiles if not tiles[at]]
        [crate.remove() for crate in crates]
    for _ in range(600):
        crowd.step(0.05)
    assert crowd.arrived.all()


@pytest.mark.parametrize("seed", range(3))
def test_many_agents_get_round_crates_that_keep_moving_and_lose_little(seed):
    """They are too many to search again at once, so their corridors are bridged."""
    random, seconds = np.random.default_rng(seed), []
    places, ends = random.uniform(10, 50, (25, 2)), random.uniform(1, 59, (2, 120))
    for shake in (0, 0.05):
        mesh = nm.from_polygons(box(0, 0, 60, 60), agent_radius=0.3)
        crates = [mesh.add_obstacle(box(*(place - 1), *(place + 1))) for place in places]
        crowd, walking = nm.Crowd(mesh), 0
        crowd.add_agents(np.column_stack([np.ones(120), ends[0]]), avoidance_mask=0)
        crowd.set_destinations(np.column_stack([np.full(120, 59), ends[1]]))
        while not crowd.arrived.all() and crowd.time < 60:
            for index in random.integers(25, size=3) if shake else ():
                crates[index].move_to(places[index] + random.uniform(-shake, shake, 2))
            crowd.step(0.05)
            walking += (~crowd.arrived).sum()
        assert crowd.arrived.all()
        seconds.append(walking)
    assert seconds[1] < 1.03 * seconds[0]


@pytest.mark.parametrize("kind", ["moved along", "riding", "carving"])
def test_cargo_on_a_turning_ship_is_passed_as_on_a_still_one(kind, room, tmp_path):
    tracks = []
    for pace in (0, 1):
        mesh = pickle.loads(pickle.dumps(room))
        ship, crowd = mesh.add_surface(nm.from_polygons(box(0, 0, 24, 10)), (20, 0)), nm.Crowd(mesh)
        options = {} if kind == "moved along" else {"surface": ship, "carving": kind == "carving"}
        crowd.add_obstacle(box(31, 4, 33, 6), **options)
        crowd.add_agent((23, 5.2)).set_destination((41, 5.2))
        tracks.append([])
        for step in range(160):
            if step == 30:
                crowd.save(tmp_path / "ship.crowd")
                crowd = nm.load_crowd(tmp_path / "ship.crowd")
            ship, (cargo,) = crowd.mesh.surfaces[1], crowd.obstacles
            ship.move_to((20 + 0.3 * pace * step, 0), yaw=pace * step)
            if kind == "moved along":
                cargo.move_to(ship.to_world((12, 5)), yaw=pace * step)
            crowd.step(0.05)
            tracks[-1].append(ship.to_local(crowd.positions[0]))
        assert crowd.arrived.all() and cargo.position == pytest.approx(ship.to_world((12, 5)))
        assert cargo.is_carved == (kind == "carving")
    np.testing.assert_allclose(*tracks, atol=1e-6)
    ship.remove()
    assert len(crowd.obstacles) == (kind == "moved along")


def test_the_goals_of_a_field_ride_their_surface(room, walk):
    piece = nm.from_polygons(box(0, 0, 10, 4))
    ship, crowd = room.add_surface(piece, (20, 0)), nm.Crowd(room)
    field = room.distance_field([(1, 1), (29, 2)])
    ship.move_to((40, 7), yaw=90)
    for each in (field, pickle.loads(pickle.dumps(field))):
        assert each.goals == pytest.approx(np.array([(1, 1), (38, 16)]))
        assert each.distances([(38, 8), (4, 5)]) == pytest.approx([8, 5])
    crowd.add_agent((38, 8)).set_destination(field)
    with room.editing():
        ship.remove()
        ship = room.add_surface(piece, (40, 7), yaw=90)
    walk(crowd, on_foot=False)
    ship.move_to((60, 7))
    assert crowd.arrived.all() and field.goals[1] == pytest.approx(crowd.positions[0])

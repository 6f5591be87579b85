import numpy as np
import pytest
import shapely
from shapely import box

import navmesh as nm


def block(x, y, columns, rows, spacing=1.2):
    return np.array([(x + spacing * i, y + spacing * j) for i in range(columns) for j in range(rows)])


def crowd_of(mesh, starts, goals, **settings):
    crowd = nm.Crowd(mesh)
    crowd.add_agents(starts, **settings)
    assert crowd.set_destinations(goals).all()
    return crowd


def closest(track):
    """The least distance between two agents at any step."""
    own = np.diag(np.full(track.shape[1], np.inf))
    return min((np.linalg.norm(step[:, None] - step, axis=2) + own).min() for step in track)


@pytest.fixture
def field():
    return nm.from_polygons(box(-30, -30, 30, 30), agent_radius=0.5)


@pytest.mark.parametrize("quality", range(1, 5))
def test_head_on_swap_in_a_corridor(quality, walk):
    ends = np.array([(1, 1.2), (19, 1.2)])
    mesh = nm.from_polygons(box(0, 0, 20, 2.4), agent_radius=0.5)
    crowd = crowd_of(mesh, ends, ends[::-1], obstacle_avoidance_type=quality)
    track = walk(crowd, 8)
    assert crowd.arrived.all() and closest(track) > 0.98
    assert track[..., 1].min() >= 0.5 - 1e-9 and track[..., 1].max() <= 1.9 + 1e-9


@pytest.mark.parametrize("count", [3, 4, 8, 100])
def test_crossing_a_circle(count, field, walk):
    angles = np.arange(count) * 2 * np.pi / count
    starts = 20 * np.column_stack([np.cos(angles), np.sin(angles)])
    crowd = crowd_of(field, starts, -starts)
    assert closest(walk(crowd, 45)[::5]) > 0.9
    assert crowd.arrived.all() and crowd.positions == pytest.approx(-starts, abs=1e-6)


def test_two_hundred_pass_a_door_three_wide(walk):
    mesh = nm.from_polygons(
        box(0, 0, 61, 30), [box(30, 0, 31, 13.5), box(30, 16.5, 31, 30)], agent_radius=0.5
    )
    starts = block(8, 3.5, 10, 20)
    crowd = crowd_of(mesh, starts, starts + (38, 0))
    assert closest(walk(crowd, 120)[::20]) > 0.85
    assert crowd.arrived.all()


def test_two_groups_pass_in_a_hall(walk):
    starts = np.vstack([block(2, 1.6, 10, 5), block(37, 1.6, 10, 5)])
    crowd = crowd_of(
        nm.from_polygons(box(0, 0, 50, 8), agent_radius=0.5), starts, np.roll(starts, 50, axis=0)
    )
    assert closest(walk(crowd, 90)[::10]) > 0.85
    assert crowd.arrived.all()


@pytest.mark.parametrize("seed", [3, 19])
def test_latecomers_reach_goals_in_the_midst_of_those_who_have_arrived(seed, walk):
    places = np.vstack([block(2, 1.6, 10, 5), block(37, 1.6, 10, 5)])
    starts = places + np.random.default_rng(seed).uniform(-0.05, 0.05, places.shape)
    crowd = crowd_of(
        nm.from_polygons(box(0, 0, 50, 8), agent_radius=0.5), starts, np.roll(places, 50, axis=0)
    )
    walk(crowd, 90)
    assert crowd.arrived.all()


@pytest.mark.parametrize("goal", [(5, 0), (29.5, 29.5)])
def test_many_settle_round_one_point_and_stay_still(goal, field, walk):
    crowd = crowd_of(field, block(-25, -6, 10, 10), goal)
    walk(crowd, 45)
    walk(crowd, 5, until=lambda _: False)
    distances = np.linalg.norm(crowd.positions - goal, axis=1)
    assert crowd.arrived.all() and abs(crowd.velocities).max() < 0.01
    assert distances.min() < 0.5 and distances.max() < (9 if goal == (5, 0) else 16)


def test_a_settled_agent_moves_up_when_the_others_leave(field, walk):
    crowd = crowd_of(field, block(-5, 0, 3, 3), (5, 0))
    walk(crowd)
    last = crowd.agents[np.linalg.norm(crowd.positions - (5, 0), axis=1).argmax()]
    for agent in crowd.agents:
        if agent is not last:
            agent.remove()
    walk(crowd, 3, until=lambda _: False)
    assert last.position == pytest.approx((5, 0), abs=1e-6)


def test_goals_too_close_for_both_are_shared(field, walk):
    crowd = crowd_of(field, [(-5, 0), (5, 1)], [(0, 0), (0.4, 0)])
    walk(crowd, 10)
    assert crowd.arrived.all() and np.linalg.norm(crowd.positions, axis=1).max() < 1.4


def test_the_higher_rank_walks_straight(field, walk):
    crowd = crowd_of(field, [(-5, 0), (5, 0)], [(5, 0), (-5, 0)], avoidance_priority=[10, 50])
    track = walk(crowd)
    assert not track[:, 0, 1].any() and closest(track) > 0.95 and crowd.arrived.all()


def test_without_avoidance_they_still_collide(field, walk):
    crowd = crowd_of(field, [(-5, 0), (5, 0)], [(5, 0), (-5, 0)], obstacle_avoidance_type=0)
    track = walk(crowd, 10)
    assert 0.95 < closest(track) < 1 and crowd.arrived.all()


def test_agents_on_one_spot_spread_out(field, walk):
    crowd = nm.Crowd(field)
    crowd.add_agents(np.zeros((30, 2)))
    assert closest(walk(crowd, 6)[-1:]) > 0.95


def test_a_bystander_is_nudged_out_of_a_doorway(walk):
    mesh = nm.from_polygons(box(0, 0, 20, 10), [box(9, 0, 11, 4.3), box(9, 5.7, 11, 10)], agent_radius=0.5)
    crowd = nm.Crowd(mesh)
    walker, _ = crowd.add_agents([(2, 5), (10, 5)])
    walker.set_destination((18, 5))
    walk(crowd, 20, until=lambda _: walker.arrived)
    assert walker.arrived


@pytest.mark.parametrize("count", [1, 12])
def test_two_streams_get_through_a_door_with_no_room_to_pass(count, walk):
    mesh = nm.from_polygons(
        box(0, 0, 30, 12), [box(14, 0, 16, 5.25), box(14, 6.75, 16, 12)], agent_radius=0.5
    )
    starts = np.vstack([block(5, 6, 4, 3)[:count], block(25, 6, 4, 3)[:count]])
    crowd = crowd_of(mesh, starts, np.roll(starts, count, axis=0))
    walk(crowd, 120)
    assert crowd.arrived.all()


@pytest.mark.parametrize("width", [1.05, 1.2, 1.5])
@pytest.mark.parametrize("dt", [1 / 30, 0.1])
def test_a_stream_does_not_lock_into_an_arch_across_a_narrow_door(width, dt):
    walls = [box(14, 0, 16, 10 - width / 2), box(14, 10 + width / 2, 16, 20)]
    starts = block(3, 4.15, 4, 10, spacing=1.3) + np.random.default_rng(0).uniform(-0.1, 0.1, (40, 2))
    crowd = crowd_of(nm.from_polygons(box(0, 0, 34, 20), walls, agent_radius=0.5), starts, starts + (20, 0))
    while crowd.time < 90 and crowd.positions[:, 0].min() < 16:
        crowd.step(dt)
    assert crowd.positions[:, 0].min() >= 16


def test_one_nudged_off_its_goal_gets_back_past_others_who_have_arrived(field, walk):
    starts = np.array([(-0.9, 0), (0, 0.55), (0, -0.55)])
    crowd = crowd_of(field, starts, [(0, 0), *starts[1:]], stopping_distance=1)
    walk(crowd, 1, until=lambda _: False)
    assert crowd.arrived.all()
    crowd.agents[0].move((-0.5, 0))
    for blocker, point in zip(crowd.agents[1:], [(-0.55, 0.52), (-0.55, -0.52)], strict=True):
        blocker.warp(point)
    walk(crowd, 15, until=lambda _: False)
    assert crowd.agents[0].arrived


@pytest.mark.parametrize("seed", range(6))
def test_crowds_that_waited_on_both_sides_of_a_shut_door_get_through(seed):
    mesh = nm.from_polygons(box(0, 0, 20, 6), [box(9, 0, 11, 2), box(9, 4, 11, 6)], agent_radius=0.5)
    crowd = crowd_of(mesh, mesh.random_points(40, seed=seed), mesh.random_points(40, seed=seed + 100))
    door = mesh.add_obstacle(box(9.9, 2, 10.1, 4))
    for _ in range(600):
        crowd.step(1 / 30)
    door.remove()
    while crowd.agents and crowd.time < 150:
        crowd.step(1 / 30)
        for row in np.flatnonzero(crowd.arrived)[::-1]:
            crowd.agents[row].remove()
    assert len(crowd.agents) == 0


def test_floors_do_not_avoid_each_other(storeys, walk):
    crowd = crowd_of(storeys, [(1, 0, 2), (8, 3, 2)], [(8, 0, 2), (1, 3, 2)])
    assert walk(crowd)[..., 2] == pytest.approx(2)


@pytest.mark.parametrize(
    "shape", [box(-1, -3, 1, 3), shapely.Point(0, 0), shapely.LineString([(0, -2), (0, 2)])]
)
def test_an_obstacle_that_does_not_carve_is_walked_round(shape, field, walk):
    crowd = crowd_of(field, [(-10, 0)], [(10, 0)])
    crowd.add_obstacle(shape)
    track = walk(crowd, 10)
    assert crowd.arrived.all() and field.calculate_path((-10, 0), (10, 0)).length == 20
    assert shapely.distance(shape, shapely.points(track[:, 0])).min() > 0.49


@pytest.mark.parametrize("carving", [False, True])
def test_an_obstacle_that_is_switched_off_is_walked_through(carving, field, walk):
    crowd = crowd_of(field, [(-10, 0)], [(10, 0)])
    crowd.add_obstacle(box(-1, -3, 1, 3), carving=carving).active = False
    assert walk(crowd, 10)[..., 1] == pytest.approx(0) and crowd.arrived.all()


@pytest.mark.parametrize("goal", [(10, 0), (-10, 0)])
def test_a_moving_obstacle_is_dodged_walking_or_standing(goal, field):
    crowd = crowd_of(field, [(-10, 0)], [goal])
    cart = crowd.add_obstacle(box(9, -1, 11, 1))
    for step in range(300):
        cart.move_to((10 - 0.1 * step, 0))
        crowd.step(1 / 30)
        assert box(*cart.position - 1, *cart.position + 1).distance(shapely.Point(crowd.positions[0])) > 0.45
    assert cart.velocity == pytest.approx((-3, 0)) and crowd.arrived.all()


@pytest.mark.parametrize("count", [5, 30, 400])
def test_the_neighbours_are_the_nearest_by_their_rims(field, count):
    random = np.random.default_rng(count)
    radii, crowd = random.uniform(0.1, 0.5, count), nm.Crowd(field)
    for start, radius in zip(random.uniform(-2, 2, (count, 2)), radii, strict=True):
        crowd.add_agent(start, radius=radius).set_destination((25, 25))
    starts = crowd.positions
    crowd.step(0.01)
    gaps = np.linalg.norm(starts[:, None] - starts, axis=2) - radii - radii[:, None]
    np.fill_diagonal(gaps, np.inf)
    near, most = crowd._simulation.state.near, min(count - 1, 10)
    assert (near.count[:count] == most).all()
    assert (near.rows[:count, :most] == gaps.argsort(axis=1)[:, :most]).all()

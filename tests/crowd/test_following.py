import numpy as np
import pytest
from shapely import box

import navmesh as nm
from navmesh import levels


def length_of(track):
    return np.linalg.norm(np.diff(track, axis=0), axis=-1).sum()


def test_defaults_are_unitys(room):
    agent = nm.Crowd(room).add_agent((1, 1))
    assert (agent.speed, agent.acceleration, agent.angular_speed, agent.radius) == (3.5, 8, 120, 0.5)
    assert (agent.obstacle_avoidance_type, agent.avoidance_priority, agent.area_mask) == (4, 50, -1)
    assert agent.auto_braking and agent.auto_repath and agent.is_on_nav_mesh and agent.clearance is None
    assert not (agent.has_path or agent.arrived or agent.path_pending or agent.is_stopped)
    assert agent.path_status == agent.path.status == nm.PathStatus.INVALID
    assert agent.remaining_distance == 0
    assert agent.destination.tolist() == agent.steering_target.tolist() == [1, 1]
    assert nm.Crowd(nm.from_polygons(box(0, 0, 9, 9), agent_radius=0.3)).add_agent((1, 1)).radius == 0.3


def test_both_axes_take_the_time_that_the_physics_gives(room, send, walk):
    north, east = (send(room, *ends)[0] for ends in (((3, 1), (3, 9)), ((1, 3), (9, 3))))
    walk(north), walk(east)
    assert north.time == east.time == pytest.approx(8 / 3.5 + 3.5 / 8, abs=0.07)


def test_acceleration_is_a_limit_round_corners_too(pillar, send, walk):
    crowd, _ = send(pillar, (1, 5), (9, 5))
    track = walk(crowd, dt=0.02)[:, 0]
    assert np.linalg.norm(np.diff(track, 2, axis=0), axis=1).max() / 0.02**2 <= 8 * 1.5
    assert track[-1] == pytest.approx((9, 5), abs=1e-6)


def test_remaining_distance_is_the_length_of_the_way(pillar, send):
    crowd, agent = send(pillar, (1, 5), (9, 5))
    assert agent.remaining_distance == pytest.approx(9.211, abs=1e-3)
    assert agent.steering_target.tolist() == [4, 7]
    while not agent.arrived:
        crowd.step(0.1)
        fresh = pillar.calculate_path(agent.position, (9, 5))
        assert agent.remaining_distance == pytest.approx(fresh.length, abs=1e-6)
        assert agent.path.cost == pytest.approx(fresh.cost, abs=1e-6)
    assert crowd.remaining_distances == pytest.approx([0], abs=1e-6)


@pytest.mark.parametrize("dt", [0.01, 0.1, 1, 100])
@pytest.mark.parametrize(("speed", "acceleration"), [(1, 8), (3.5, 1), (50, 8), (1000, 1e5)])
def test_any_speed_and_step_arrives_without_overshoot(room, send, walk, speed, acceleration, dt):
    crowd, agent = send(room, (1, 5), (6, 5), speed=speed, acceleration=acceleration)
    walk(crowd, max(10, 2 * dt), dt)
    assert agent.arrived and agent.position == pytest.approx((6, 5), abs=1e-6)
    agent.set_destination((2, 5))
    track = walk(crowd, max(10, 2 * dt), dt)
    assert agent.arrived and track[:, 0, 0].min() >= 2 - 1e-6
    crowd.step(dt)
    assert agent.arrived and not agent.velocity.any()


@pytest.mark.parametrize("seed", range(12))
def test_random_walkers_get_through_a_maze(seed, send, walk):
    random = np.random.default_rng(seed)
    mesh = nm.from_polygons(levels.maze(4, corridor=1.1, seed=seed), agent_radius=random.choice([0, 0.5]))
    start, goal = mesh.random_points(2, seed=seed)
    speed, acceleration, dt = 10 ** random.uniform((0.4, 0.5, -1.5), (2.5, 3, 0.5))
    crowd, agent = send(mesh, start, goal, speed=speed, acceleration=acceleration)
    walk(crowd, 60, dt)
    assert agent.arrived and agent.position == pytest.approx(goal, abs=1e-6)


def test_a_goal_close_beside_a_fast_agent_is_not_orbited(send, walk):
    crowd, agent = send(nm.from_polygons(box(0, 0, 200, 50)), (1, 25), (199, 25), speed=30)
    walk(crowd, 3)
    agent.set_destination(agent.position + (0, 1))
    assert length_of(walk(crowd, 5)) < 3 and agent.arrived


def test_stopping_distance(pillar, send, walk):
    crowd, agent = send(pillar, (1, 5), (9, 5), stopping_distance=2)
    walk(crowd)
    assert agent.arrived and 1.999 < agent.remaining_distance <= 2


def test_without_braking_it_gets_there_at_speed(room, send, walk):
    crowd, agent = send(room, (1, 5), (6, 5), auto_braking=False)
    walk(crowd)
    crowd.step(1 / 30)
    assert agent.velocity[0] > 3 and agent.position[0] > 6
    walk(crowd)
    assert agent.arrived


def test_stopping_keeps_the_path_and_resetting_drops_it(room, send, walk):
    crowd, agent = send(room, (1, 5), (9, 5))
    walk(crowd, 0.5)
    agent.is_stopped = True
    walk(crowd, 1)
    assert agent.has_path and not agent.velocity.any()
    agent.is_stopped = False
    walk(crowd, 0.5)
    assert agent.velocity == pytest.approx((3.5, 0)) and agent.desired_velocity == pytest.approx((3.5, 0))
    agent.reset_path()
    walk(crowd, 1)
    assert not (agent.has_path or agent.arrived or agent.velocity.any())


def test_warp_move_and_written_velocity(pillar, send, walk):
    crowd, agent = send(pillar, (1, 5), (9, 5))
    agent.move((5, 1))
    assert agent.position == pytest.approx((4, 6)) and agent.remaining_distance == pytest.approx(3 + 13**0.5)
    agent.next_position = (2, 6)
    agent.velocity = (0, 20)
    crowd.step(0.1)
    assert agent.position == pytest.approx((2, 8))
    walk(crowd)
    assert agent.arrived
    assert not agent.warp((50, 50)) and agent.arrived
    assert agent.warp((1, 1)) and agent.position.tolist() == [1, 1] and not agent.arrived
    assert not agent.set_destination((50, 50)) and not agent.has_path


def test_partial_path_ends_at_the_nearest_point(send, walk):
    crowd, agent = send(nm.from_polygons(box(0, 0, 10, 10), [box(0, 6, 10, 7)]), (5, 2), (5, 9))
    walk(crowd, 3)
    assert agent.path_status == nm.PathStatus.PARTIAL and not agent.arrived
    assert agent.position == pytest.approx((5, 6)) and agent.path_end_position == pytest.approx((5, 6))
    assert agent.destination.tolist() == [5, 9]


def test_costs_and_masks_are_each_agents_own(send, walk):
    mesh = nm.from_polygons(box(0, 0, 10, 10), areas=[(box(4, 2, 6, 8), 3)])
    assert send(mesh, (1, 5), (9, 5))[1].remaining_distance == 8
    for settings in ({"area_costs": {3: 10}}, {"area_mask": ~(1 << 3)}):
        crowd, agent = send(mesh, (1, 5), (9, 5), acceleration=1000, **settings)
        assert agent.path.cost == pytest.approx(10.485, abs=1e-3)
        assert length_of(walk(crowd)) == pytest.approx(10.485, abs=0.02)
    _, agent = send(mesh, (1, 5), (9, 5))
    agent.set_area_cost(3, 10)
    assert agent.get_area_cost(3) == 10 and agent.remaining_distance == pytest.approx(10.485, abs=1e-3)


def test_it_bends_where_the_path_does_at_a_cost_border(send, walk):
    mesh = nm.from_polygons(box(0, 0, 20, 10), areas=[(box(0, 2, 20, 10), 3)])
    crowd, agent = send(mesh, (1, 1), (19, 8), area_costs={3: 10}, acceleration=1000)
    planned = agent.calculate_path((19, 8))
    assert agent.path.cost == pytest.approx(planned.cost)
    assert length_of(walk(crowd)) == pytest.approx(planned.length, abs=0.05)


def test_set_path(pillar, walk):
    crowd = nm.Crowd(pillar)
    agent = crowd.add_agent((1, 5))
    detour = pillar.add_obstacle(box(4, 6, 6, 10))
    low_road = pillar.calculate_path((1, 5), (9, 5))
    detour.remove()
    assert agent.set_path(low_road) and agent.remaining_distance == pytest.approx(low_road.length)
    assert walk(crowd)[:, 0, 1].min() <= 2 and agent.arrived
    assert not agent.set_path(low_road) and agent.path_status == nm.PathStatus.INVALID
    agent.warp((1, 5))
    pillar.add_obstacle(box(4, 0, 6, 3))
    assert not agent.set_path(low_road)


def test_sample_path_position(send):
    mesh = nm.from_polygons(box(0, 0, 10, 10), areas=[(box(4, 0, 6, 10), 3)])
    _, agent = send(mesh, (1, 5), (9, 5))
    for mask, reach, hit, x, area in [(-1, 4, False, 5, 3), (1, 7, True, 4, 3), (-1, 20, True, 9, 0)]:
        found = agent.sample_path_position(mask, reach)
        assert (found.hit, found.mask) == (hit, 1 << area)
        assert (*found.position, found.distance) == pytest.approx((x, 5, x - 1))


def test_a_moving_goal_needs_few_searches(walk):
    mesh = nm.from_polygons(box(0, 0, 60, 20), [box(20, 5, 22, 15)])
    crowd = nm.Crowd(mesh, path_budget=1)
    agent, searches = crowd.add_agent((1, 10), stopping_distance=1), 0
    for step in range(600):
        agent.set_destination((40 + 5 * np.cos(step / 100), 10 + 5 * np.sin(step / 100)))
        searches += agent.path_pending
        crowd.step(1 / 30)
    assert searches < 60 and agent.remaining_distance < 1.5


def test_it_follows_the_ground_to_the_right_floor(storeys, send, walk):
    crowd, agent = send(storeys, (2, 0, 2), (2, 3, 2), base_offset=1)
    assert agent.remaining_distance == pytest.approx(storeys.calculate_path((2, 0, 2), (2, 3, 2)).length)
    track = walk(crowd)[:, 0]
    on_ramp = track[(track[:, 0] > 10) & (abs(track[:, 2]) < 4)]
    assert len(on_ramp) and on_ramp[:, 1] == pytest.approx(1 + 3 * (4 - on_ramp[:, 2]) / 8)
    assert agent.position == pytest.approx((2, 4, 2))


@pytest.mark.parametrize(
    ("up", "goal", "yaw"), [("y", (9, 0, 5), 90), ("y", (5, 0, 1), 180), ("z", (5, 9, 0), 90)]
)
def test_heading_turns_at_the_angular_speed(up, goal, yaw, send, walk):
    square = np.insert([(0, 0), (10, 0), (10, 10), (0, 10)], 1 if up == "y" else 2, 0, axis=1)
    crowd, agent = send(nm.from_triangles(square, [(0, 1, 2), (0, 2, 3)], up=up), square.mean(axis=0), goal)
    crowd.step(0.1)
    assert abs(agent.heading) == pytest.approx(12)
    walk(crowd)
    assert abs(agent.heading) == pytest.approx(yaw) and (yaw == 180 or agent.heading > 0)

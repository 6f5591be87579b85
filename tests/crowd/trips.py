"""Trips through random worlds, each checked against the promise: python -m tests.crowd.trips TRIPS [FIRST_SEED]

A world has three tiles, walls with narrow passages, dear ground, links, a ferry, and crates that move in every frame.
One world in five has hills. Agents differ in size, speed and priority, and take a new goal whenever a trip ends. At
last the world stands still, and all must be at their goals at once. Only the public interface is used.
"""

import sys
from collections import Counter

import numpy as np
import shapely
from shapely import box

import navmesh as nm

SIDE, RADIUS = 16, 0.3
WINDOW = 6  # seconds within which an agent must get on, or give a reason
LONGEST_TRIP, BUSY_SECONDS = 150, 60
NO_WAY = ("no way leads", "it is off the mesh")


class World:
    def __init__(self, random, has_hills):
        self.random, self.has_hills = random, has_hills
        self.pieces = [self._piece() for _ in range(3)]
        self.mesh = mesh = self._ground(np.zeros((9, 3)), (-4, 0))
        self.tiles = [
            mesh.add_tile(piece, self.at(SIDE * place, 0)) for place, piece in enumerate(self.pieces)
        ]
        for area in random.integers(3, 5, random.integers(0, 8)).tolist():
            mesh.add_area(self._shape(1, 6), area)
        mesh.set_area_cost(3, 1.5), mesh.set_area_cost(4, random.uniform(2, 8))
        for ends in mesh.random_points(2 * random.integers(0, 4), seed=self.seed()).reshape(
            -1, 2, 2 + has_hills
        ):
            options = {"capacity": [None, 1][random.integers(2)], "width": random.choice([0, 1.5])}
            mesh.add_link(*ends, cost_modifier=random.choice([0, 1, 2]), **options)
        self.ferry = mesh.add_surface(self._ground(np.zeros((4, 5))), self.at(-12.5, 5))
        mesh.add_link(self.at(-5.5, 8), self.at(-3, 8), surface=self.ferry)
        mesh.add_obstacle(self.block(-10, 7, -9, 8.5), surface=self.ferry)
        self.crates = [mesh.add_obstacle(self._shape(0.5, 2.5)) for _ in range(random.integers(1, 7))]
        self.homes = [crate.position for crate in self.crates]
        self.sway, self.streams = random.choice([0.02, 0.5, 1.5]), random.random() < 0.3

    def seed(self):
        return int(self.random.integers(2**31))

    def at(self, x, y):
        return np.array([x, y, 0.0][: 2 + self.has_hills])

    def block(self, *bounds):
        return nm.Prism(box(*bounds), -10, 10) if self.has_hills else box(*bounds)

    def change(self, time, step):
        index = step % len(self.crates)
        with self.mesh.editing():
            offset = self.sway * self.at(np.sin(0.4 * time + index), np.cos(0.3 * time))
            self.crates[index].move_to(self.homes[index] + offset, yaw=10 * self.sway * time)
            if (away := max(0.0, np.sin(time / 4) - 0.5)) or self.ferry.position[0] != -12.5:
                self.ferry.move_to(self.at(-12.5 - 20 * away, 5), yaw=40 * away)
            if self.streams and (time % 20 > 17) == bool(self.tiles[2]):
                self.tiles[2] = self.tiles[2].remove() if self.tiles[2] else self._last_tile()

    def come_to_rest(self):
        self.ferry.move_to(self.at(-12.5, 5), yaw=0)
        self.tiles[2] = self.tiles[2] or self._last_tile()

    def _last_tile(self):
        return self.mesh.add_tile(self.pieces[2], self.at(2 * SIDE, 0))

    def _piece(self):
        """A wall with two passages, which may be long, bent and too narrow for two."""
        random, thickness = self.random, self.random.choice([0.5, 2, 6])
        wall = box(5, 0, 5 + thickness, SIDE)
        for y in (random.uniform(2, 6), random.uniform(10, 14)):
            line = shapely.LineString(
                [(4, y), (5 + thickness / 2, y + random.uniform(-1, 1)), (6 + thickness, y)]
            )
            wall -= line.buffer(random.choice([0.15, 0.45, 0.7, 1.2]), join_style="mitre", cap_style="square")
        heights = np.zeros((9, 9))
        if self.has_hills:  # of up to 40 degrees, and level where tiles meet
            heights[:, 1:-1] = random.uniform(0, 1.2, (9, 7))
        return self._ground(heights, wall=wall)

    def _ground(self, heights, origin=(0, 0), wall=None):
        if self.has_hills:
            return nm.from_heightmap(heights, 2, origin=origin, up="z", obstacles=[wall] if wall else None)
        floor = box(*origin, *origin + 2 * (np.array(heights.shape[::-1]) - 1))
        return nm.from_polygons(floor - wall if wall else floor)

    def _shape(self, least, most):
        corner, size = self.random.uniform((0, 0), (3 * SIDE, SIDE)), self.random.uniform(least, most, 2)
        return self.block(*corner - size / 2, *corner + size / 2)


class Trip:
    def __init__(self, agent, places, random, time):
        """The goal is the nearest of one to six random places, so that short trips come up too."""
        choices = random.choice(places, random.integers(1, 7))
        goal = choices[np.linalg.norm(choices - agent.position, axis=1).argmin()]
        self.agent, self.began, self.history = agent, time, []
        self.is_taken, self.has_arrived, self.had_way = agent.set_destination(goal), False, False

    def ending(self, time, position, remaining, is_busy):
        """Called once a second. How the trip has ended, or None. An ending in capitals breaks the promise."""
        agent, reason = self.agent, self.agent.stop_reason
        if agent.arrived or (self.has_arrived and is_busy):
            self.began = time
            return "arrived"
        self.began += 0.75 * ("queues" in reason)  # a long link for one takes minutes to carry them all
        self.history.append((reason, position, remaining))
        reasons, places, lengths = zip(*self.history[-WINDOW - 1 :], strict=True)
        if len(reasons) > WINDOW and not (any(reasons) or self.has_arrived) and min(np.diff(lengths)) > -0.05:
            return "SILENT" if np.ptp(places, axis=0).max() < 1 else None
        if len(reasons) > 2 and all(each.startswith(NO_WAY) for each in reasons[-3:]):
            # A way that has just opened may wait some steps for its search.
            had_way, self.had_way = self.had_way, self._has_way()
            if not self.had_way:
                return "no way"
            return "FALSE REASON" if had_way and len(set(lengths)) == 1 else None
        if len(reasons) > 2 and all(each.startswith("every way") for each in reasons[-3:]):
            return "blocked"
        return "NEVER ARRIVED" if time - self.began > LONGEST_TRIP else None

    def _has_way(self):
        agent = self.agent
        path = agent.is_on_nav_mesh and agent.calculate_path(agent.destination)
        return bool(path) and np.linalg.norm(path.corners[-1] - agent.destination) < agent.radius


def new_crowd(world):
    random, mesh = world.random, world.mesh
    crowd = nm.Crowd(
        mesh, path_budget=[None, None, 4][random.integers(3)], congestion_routing=random.random() < 0.1
    )
    if random.random() < 0.3:
        crowd.add_obstacle(world._shape(1, 3))
        crowd.add_obstacle(world.block(-8, 6, -7, 7), surface=world.ferry)
    has_ranks, wide = random.random() < 0.2, [None, None, RADIUS, 0.6][random.integers(4)]
    for point in mesh.random_points(random.integers(16, 48), seed=world.seed()):
        clearance = wide if random.random() < 0.4 else None
        settings = {
            "radius": clearance or RADIUS,
            "speed": random.uniform(2, 6),
            "stopping_distance": random.choice([0, 0, 1]),
            "avoidance_priority": random.integers(100) if has_ranks else 50,
            "climb_cost": random.choice([0, 8]) if world.has_hills else 0,
        }
        if mesh.sample_position(point, 0.3, filter=nm.QueryFilter(clearance=clearance)):
            crowd.add_agent(point, clearance=clearance, **settings)
    return crowd


def run_world(seed, busy_seconds=BUSY_SECONDS, watch=None):
    """For each trip: how it ended, when, and the agent."""
    world = World(np.random.default_rng(seed), has_hills=seed % 5 == 0)
    crowd, rate = new_crowd(world), int(world.random.choice([10] * 9 + [30]))
    goals = world.mesh.random_points(10_000, seed=world.seed())
    trips, endings = [Trip(agent, goals, world.random, 0) for agent in crowd.agents], []
    for second in range(busy_seconds + 4 * LONGEST_TRIP):
        if second == busy_seconds:
            world.come_to_rest()
        for step in range(rate):
            if second < busy_seconds:
                world.change(crowd.time, second * rate + step)
            crowd.step(1 / rate)
            for event in crowd.events:
                trips[event.agent.id].has_arrived |= event.kind == "arrived"
            if watch:
                watch(crowd)
        landed = [event.agent for event in crowd.events if event.kind == "link_left"]
        for agent, speed in zip(crowd.agents, np.linalg.norm(crowd.velocities, axis=1), strict=True):
            if speed > agent.speed * (1 + 1e-9) and not (agent.is_on_off_mesh_link or agent in landed):
                endings.append(("TOO FAST", second + 1, agent.id, ""))
        readings = zip(trips, crowd.positions, crowd.remaining_distances, strict=True)
        now = [
            trip.ending(crowd.time, *rest, second < busy_seconds) if trip.is_taken else "refused"
            for trip, *rest in readings
        ]
        is_last = second >= busy_seconds and (all(now) or any(each and each.isupper() for each in now))
        for place, (trip, ending) in enumerate(zip(trips, now, strict=True)):
            if ending and (is_last or second < busy_seconds):
                endings.append((ending, second + 1, trip.agent.id, trip.agent.stop_reason))
                trips[place] = trip if is_last else Trip(trip.agent, goals, world.random, crowd.time)
        if is_last:
            break
    else:
        endings.append(("NEVER SETTLED", second, now.index(None), ""))
    return [each for each in endings if each[0] != "refused"]


def main(wanted, seed=0):
    counts = Counter()
    while counts.total() < wanted:
        endings = run_world(seed)
        counts.update(ending for ending, *_ in endings)
        if (broken := [each for each in endings if each[0].isupper()]) or seed % 100 == 0:
            print(f"seed {seed}, after {counts.total():,} trips: {broken[:3] or dict(counts)}", flush=True)
        seed += 1
    print(f"{counts.total():,} trips, up to seed {seed - 1}: {dict(counts)}")
    return any(ending.isupper() for ending in counts)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

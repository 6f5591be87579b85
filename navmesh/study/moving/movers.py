"""Five ways of getting to a goal. Each mover is asked, step by step, where it goes next."""

import math
from typing import Any

import numpy as np
import shapely

from navmesh.api.building import from_polygons
from navmesh.geometry.plane import as_complex
from navmesh.geometry.polygons import single_parts
from navmesh.study.moving.world import CLEARANCE, STEP, World, ways_are_clear

_LEFT_TURNS = np.exp(2j * math.pi * np.arange(32) / 32)


class Mover:
    """What all the movers share. Each has its own `next_position`."""

    plans = 0  # how many paths it has asked for

    def __init__(self, world: World, start: complex, goal: complex, sight: float) -> None:
        self.world, self.start, self.goal, self.sight = world, start, goal, sight

    def next_position(self, position: complex) -> complex:
        """Returns where the mover goes in one step."""
        raise NotImplementedError


class Steering:
    """Heads for a target. At an obstacle it follows the wall, until it sees a spot nearer than any so far."""

    def __init__(self, walls: shapely.Geometry, sight: float) -> None:
        self._walls, self._sight = walls, sight
        self.forget()

    def forget(self) -> None:
        """Stops following a wall."""
        self._nearest_yet = math.inf  # finite while it follows a wall

    def steer(self, position: complex, target: complex, carts: list[shapely.Polygon]) -> complex:
        """Returns where one step toward the target leads."""
        obstacles, ahead = [self._walls, *carts], _toward(position, target, self._sight)
        is_progress = abs(target - ahead) < self._nearest_yet
        if is_progress and ways_are_clear(obstacles, position, np.array([ahead]))[0]:
            self.forget()
            return _toward(position, target, STEP)
        here = shapely.Point(position.real, position.imag)
        gaps = shapely.shortest_line(here, np.array(obstacles))
        wall = as_complex(shapely.get_coordinates(gaps[shapely.length(gaps).argmin()]))[1]
        reach = STEP if self._nearest_yet == math.inf else 2 * STEP  # a step past a corner strays a little
        if abs(wall - position) > reach:  # not at the wall yet, or it has rolled away
            self.forget()
            return _toward(position, target, STEP)
        self._nearest_yet = min(self._nearest_yet, abs(target - position))
        steps = position + STEP * np.exp(1j * np.angle(wall - position)) * _LEFT_TURNS
        clear = ways_are_clear(obstacles, position, steps)
        return complex(steps[clear.argmax()]) if clear.any() else position


class WallFollower(Mover):
    """Steers for the goal, and knows only what is within sight."""

    def __init__(self, world: World, start: complex, goal: complex, sight: float) -> None:
        super().__init__(world, start, goal, sight)
        self._steering = Steering(self._ground_as_seen().boundary, sight)

    def next_position(self, position: complex) -> complex:
        return self._steering.steer(position, self.goal, self.world.carts)

    def _ground_as_seen(self) -> Any:
        return self.world.ground


class HullFollower(WallFollower):
    """Sees each obstacle as its convex hull, unless the goal or the start is inside that."""

    def _ground_as_seen(self) -> Any:
        ends = shapely.multipoints([(end.real, end.imag) for end in (self.start, self.goal)])
        holes = [hole for part in single_parts(self.world.ground) for hole in part.interiors]
        hulls = [hole.convex_hull for hole in holes if not hole.convex_hull.intersects(ends)]
        return shapely.difference(self.world.ground, shapely.union_all(hulls))


class Planner(Mover):
    """Plans once, round the carts as they stand, and then walks without looking."""

    def __init__(self, world: World, start: complex, goal: complex, sight: float) -> None:
        super().__init__(world, start, goal, sight)
        self._mesh = from_polygons(world.ground, agent_radius=CLEARANCE)
        self._carved = [(cart, self._mesh.add_obstacle(cart)) for cart in self._carts_to_plan_round()]
        self._plan(start)

    def next_position(self, position: complex) -> complex:
        position = _toward(position, self._corners[0], STEP)
        if position == self._corners[0] and len(self._corners) > 1:
            del self._corners[0]
        return position

    def _carts_to_plan_round(self) -> list[shapely.Polygon]:
        return self.world.carts

    def _plan(self, position: complex) -> None:
        self.plans += 1
        path = self._mesh.calculate_path((position.real, position.imag), (self.goal.real, self.goal.imag))
        self._corners = as_complex(path.corners)[1:].tolist() or [position]


class Replanner(Planner):
    """Carves each cart that has moved, and plans again."""

    def next_position(self, position: complex) -> complex:
        moved = [index for index, cart in enumerate(self.world.carts) if cart is not self._carved[index][0]]
        for index in moved:
            cart, obstacle = self.world.carts[index], self._carved[index][1]
            obstacle.move_to(cart.centroid)
            self._carved[index] = cart, obstacle
        if moved:
            self._plan(position)
        return super().next_position(position)


class Hybrid(Planner):
    """Plans round the fixed obstacles, and steers round the carts that come into sight."""

    def __init__(self, world: World, start: complex, goal: complex, sight: float) -> None:
        super().__init__(world, start, goal, sight)
        self._steering = Steering(world.walls, sight)

    def next_position(self, position: complex) -> complex:
        in_view = ways_are_clear([self.world.walls], position, np.array(self._corners[:2]))
        if len(in_view) > 1 and in_view[1]:
            del self._corners[0]
            self._steering.forget()
        elif not in_view[0]:  # it has been led astray
            self._plan(position)
            self._steering.forget()
        return self._steering.steer(position, self._corners[0], self.world.carts)

    def _carts_to_plan_round(self) -> list[shapely.Polygon]:
        return []


MOVERS = {
    "wall_follower": WallFollower,
    "convex_hulls": HullFollower,
    "plan_once": Planner,
    "replan": Replanner,
    "hybrid": Hybrid,
}


def _toward(position: complex, target: complex, reach: float) -> complex:
    """Returns the point that is `reach` along the way to a target, or the target if that is nearer."""
    distance = abs(target - position)
    return target if distance <= reach else position + (target - position) * reach / distance

"""Sending one mover across a changing map."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely

from navmesh.errors import InvalidInputError
from navmesh.geometry.plane import as_rows
from navmesh.geometry.polygons import as_region
from navmesh.study.measuring import cpu_seconds
from navmesh.study.moving.movers import MOVERS
from navmesh.study.moving.world import CLEARANCE, STEP, World, ways_are_clear
from navmesh.study.searches.results import polyline_length
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike

_LEAST_ROOM = 1e-3
_ARRIVAL = 2 * CLEARANCE  # a planned path may end this far from a goal in a corner


@dataclass(frozen=True, eq=False)
class Walk:
    """Where a mover went, and what it cost.

    Attributes:
        points: Its place after each step, as rows of (x, y).
        outcome: "arrived", "collided" or "gave up".
        distance: How far it walked, in world units.
        seconds: The CPU time that it spent deciding.
        plans: How many paths it asked for.
        carts: Where the carts stood at the end.
    """

    points: Floats = field(repr=False)
    outcome: str
    distance: float
    seconds: float
    plans: int
    carts: list[shapely.Polygon] = field(repr=False)

    @property
    def arrived(self) -> bool:
        """Whether it reached the goal."""
        return self.outcome == "arrived"


def walk(
    ground: Any,
    start: PointLike,
    goal: PointLike,
    *,
    mover: str = "hybrid",
    carts: int = 0,
    changes_per_step: float = 0,
    sight: float = 2,
    max_steps: int = 400,
    seed: int = 0,
) -> Walk:
    """Walks a point over 2D `ground`, half a unit a step, among carts of 1.5 × 4 that roll about.

    `mover` is "wall_follower", "convex_hulls", "plan_once", "replan" or "hybrid". Those that steer see
    `sight` units ahead. A change rolls one cart by one unit. The same `seed` places the carts alike.
    """
    ground = as_region(ground, "ground")
    ends = np.array([_on_ground(ground, start, "start"), _on_ground(ground, goal, "goal")])
    kind = MOVERS[checks.choice(mover, "mover", MOVERS)]
    rate = checks.number(changes_per_step, "changes_per_step", minimum=0, maximum=1000)
    sight = checks.number(sight, "sight", minimum=STEP)
    max_steps = checks.integer(max_steps, "max_steps", minimum=1)
    random = np.random.default_rng(checks.integer(seed, "seed", minimum=0))
    world = World(ground, ends, checks.integer(carts, "carts", minimum=0, maximum=1000), random)

    position, goal = ends.tolist()
    began = cpu_seconds()
    walker = kind(world, position, goal, sight)
    trail, seconds, outcome = [position], cpu_seconds() - began, "gave up"
    for step in range(max_steps):
        began = cpu_seconds()
        onward = walker.next_position(position)
        seconds += cpu_seconds() - began
        if not ways_are_clear([world.walls, *world.carts], position, np.array([onward]))[0]:
            outcome = "collided"
            break
        trail.append(position := onward)
        if abs(goal - position) <= _ARRIVAL and ways_are_clear([world.walls], position, ends[1:])[0]:
            trail.append(goal)
            outcome = "arrived"
            break
        for _ in range(math.floor(rate * (step + 1)) - math.floor(rate * step) if carts else 0):
            world.change(np.array([position, goal]))
    points = as_rows(np.array(trail))
    return Walk(points, outcome, polyline_length(points), seconds, walker.plans, world.carts)


def _on_ground(ground: shapely.Geometry, value: PointLike, name: str) -> complex:
    x, y = checks.point(value, name, 2).tolist()
    if not shapely.contains(ground, shapely.Point(x, y).buffer(_LEAST_ROOM)):
        raise InvalidInputError(f"{name} ({x:g}, {y:g}) must lie inside the ground, clear of its walls")
    return complex(x, y)

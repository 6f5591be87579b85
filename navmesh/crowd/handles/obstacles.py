"""`CrowdObstacle`, an obstacle that moves. Agents avoid it, or it carves the mesh by Unity's thresholds."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import shapely

from navmesh.carving.cuts import Placement, middle_of, placement_of
from navmesh.carving.tilting import carried
from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.memory import BODY, State
from navmesh.errors import RemovedError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.plane import as_complex
from navmesh.geometry.polygons import single_parts
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.geometry.tolerances import RELATIVE
from navmesh.pickling import Pickled
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike
from navmesh.world.ground import Surface, pose_of
from navmesh.world.handles import Obstacle, Placed, add_shapes, move_shapes, on_surface
from navmesh.world.world import World

_STEEPEST = 0.7  # the cosine of the tilt up to which an obstacle can stand on a surface


class _Option:
    """A checked attribute of an obstacle."""

    def __init__(self, check: Any, doc: str) -> None:
        self._check, self.__doc__ = check, doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, obstacle: Any, owner: type) -> Any:
        return self if obstacle is None else obstacle._options[self._name]

    def __set__(self, obstacle: "CrowdObstacle", value: Any) -> None:
        obstacle._check_present()
        obstacle._options[self._name] = self._check(value, self._name)


class CrowdObstacle(Placed, Pickled):
    """Unity's NavMeshObstacle. `Crowd.add_obstacle` makes one.

    While it cuts no hole, agents steer round its convex hull but paths ignore it. Changes count from the next step.
    """

    __slots__ = (
        "_anchor",
        "_given_velocity",
        "_holes",
        "_hulls",
        "_measured_velocity",
        "_options",
        "_rest",
        "_stepped",
        "_surface",
        "_was_removed",
    )

    _OPTION_NAMES = (
        "name",
        "active",
        "carving",
        "carve_only_stationary",
        "carving_move_threshold",
        "carving_time_to_stationary",
    )

    name = _Option(
        lambda text, name: None if text is None else checks.text(text, name),
        "Any text, for you to know it by; or None.",
    )
    active = _Option(checks.flag, "While false, it neither carves nor is avoided.")
    carving = _Option(checks.flag, "Whether it cuts a hole in the mesh.")
    carve_only_stationary = _Option(
        checks.flag, "Whether moving closes the hole, rather than cutting it anew."
    )
    carving_move_threshold = _Option(
        checks.distance, "Movement of up to this many world units does not count."
    )
    carving_time_to_stationary = _Option(checks.distance, "The seconds of rest before the hole comes back.")

    def __init__(self, world: World, shape: Any, surface: Surface | None, **options: Any) -> None:
        placement = placement_of(shape, NOT_WALKABLE, world.frame)
        placement = placement if surface is None else on_surface(placement, pose_of(world, surface))
        self._begin(world, placement, options, surface)

    def _begin(
        self, world: World, placement: Placement, options: Mapping[str, Any], surface: Surface | None = None
    ) -> None:
        """Sets a new obstacle up. Its placements and velocities are local to its surface, if it has one."""
        self._world, self._surface, self._was_removed = world, None, False
        self._options: dict[str, Any] = {"active": True, "name": None}
        for name, value in options.items():
            setattr(self, name, value)
        # Where it is, where it was a step ago, and where it last passed the threshold.
        self._placement = self._stepped = self._anchor = placement
        volume = self._placement.volume
        self._hulls = [_hull_of(part) - complex(*middle_of(volume)[:2]) for part in single_parts(volume.core)]
        self._rest = math.inf  # seconds
        self._measured_velocity = np.zeros(3)
        self._given_velocity: Floats | None = None
        self._holes: dict[World, Obstacle] = {}  # one in each of the crowd's meshes
        self._surface = surface

    @property
    def surface(self) -> Surface | None:
        """The `Surface` that it rides on, or None if it stays put in the world. It goes when that is removed."""
        return self._surface

    @property
    def velocity(self) -> Floats:
        """What agents expect of it, in world units a second: by default, how it moved over the last step.

        Setting it does not move the obstacle. Set None to have it measured again. The movement of a surface that it
        rides on does not count.
        """
        return self._world.frame.outward(self._pose().matrix[:, :3] @ self._velocity)

    @velocity.setter
    def velocity(self, value: PointLike | None) -> None:
        self._check_present()
        given = None if value is None else self._world.frame.point(value, "velocity")
        self._given_velocity = None if given is None else given @ self._pose().matrix[:, :3]

    @property
    def is_carved(self) -> bool:
        """Whether it has a hole in the mesh just now."""
        return self._hole_in(self._world) is not None

    def move_to(self, position: PointLike, *, yaw: float | None = None) -> None:
        """Put the centre of the shape's original bounds at `position`. `yaw` is in degrees; None keeps it."""
        self._check_present()
        self._placement = self._moved(position, yaw)

    def remove(self) -> None:
        """Take it out of the crowd, and close its hole at once. Removing it again does nothing."""
        for hole in self._holes.values():
            hole.remove()
        self._holes, self._was_removed = {}, True

    @property
    def _is_removed(self) -> bool:
        return self._was_removed or (self._surface is not None and not self._surface._is_present)

    @property
    def _is_there(self) -> bool:
        return self.active and (self._surface is None or self._surface.active)

    def _pose(self) -> Pose:
        return IDENTITY if self._surface is None else self._surface._state.pose

    def _hole_for(self, world: World) -> Placement:
        """Returns where its hole belongs in a mesh. Meshes that lack its surface get it in the world."""
        return self._anchor if world is self._world else carried(self._anchor, self._pose())

    def _hole_in(self, world: World) -> Obstacle | None:
        hole = self._holes.get(world)
        return hole if hole is not None and hole._is_present else None

    @property
    def _velocity(self) -> Floats:
        return self._measured_velocity if self._given_velocity is None else self._given_velocity

    def _check_present(self) -> None:
        if self._is_removed:
            raise RemovedError("this obstacle was removed from its crowd; add a new one with add_obstacle")

    def _advance(self, dt: float) -> None:
        """Measures its velocity over a step, and notes whether it has moved by more than its threshold."""
        if self._is_removed:
            self.remove()
        self._measured_velocity = np.subtract(self._placement.center, self._stepped.center) / dt
        self._stepped = self._placement
        self._rest += dt
        if not _is_alike(self._placement, self._anchor) and self._travel() > self.carving_move_threshold:
            self._anchor, self._rest = self._placement, 0.0

    def _travel(self) -> float:
        """Returns the farthest that any of its corners is from where it was anchored."""
        (*now, height), (*then, old_height) = self._placement.center, self._anchor.center
        turn = _turn(self._placement) - _turn(self._anchor)
        sideways = np.abs(np.concatenate(self._hulls) * turn + complex(*now) - complex(*then)).max()
        return math.hypot(sideways, height - old_height)

    def _wants_hole(self) -> bool:
        has_rested = self._rest >= self.carving_time_to_stationary * (1 - RELATIVE)
        return self._is_there and self.carving and (has_rested or not self.carve_only_stationary)

    def __repr__(self) -> str:
        return f"<CrowdObstacle at {tuple(self.position.tolist())}{', carved' if self.is_carved else ''}>"


def carve(world: World, obstacles: Collection[CrowdObstacle]) -> None:
    """Opens, moves and closes the obstacles' holes in a mesh, in one edit."""
    changes: dict[Obstacle, Placement | None] = {}
    opening = []
    for obstacle in obstacles:
        hole = obstacle._hole_in(world)
        if hole is None:
            if obstacle._wants_hole():
                obstacle._anchor = obstacle._placement
                opening.append(obstacle)
        elif not obstacle._wants_hole():
            changes[hole] = None
        elif not _is_alike(hole._placement, placement := obstacle._hole_for(world)):
            changes[hole] = placement
    if changes or opening:
        with world.editing():
            move_shapes(world, changes)
            # Each knows its hole before that is cut, so an interruption leaves no stray one.
            for each in opening:
                surface = each._surface if world is each._world else None
                each._holes[world] = add_shapes(world, [each._hole_for(world)], surface)[0]


def list_bodies(
    state: State, types: list[AgentType], obstacles: Collection[CrowdObstacle], dt: float
) -> None:
    """Tells the kernels of the obstacles that agents have to steer round, in order of x."""
    bodies, hulls, corners = [], [np.zeros(0, complex)], 0
    uncarved = [each for each in obstacles if each._is_there and not each.is_carved]
    motions = [agent_type.measure_motion(dt) for agent_type in types] if uncarved else []
    planes = {0: np.eye(3)} | {
        plane: axes for agent_type in types for plane, axes in agent_type.tilted_planes().items()
    }
    for obstacle in uncarved:
        placement = obstacle._placement
        pose = obstacle._pose()
        velocity = obstacle._velocity
        center = pose.apply(np.array(placement.center))
        (forward, _, up) = pose.matrix[:, :3].T
        if obstacle._surface is not None:
            index = obstacle._world.live.surfaces.by_key[obstacle._surface._key].index
            velocity = pose.matrix[:, :3] @ velocity + motions[0][index] @ (*center, 1)
        half_height = (placement.volume.top - placement.volume.bottom) / 2
        rounding = placement.volume.rounding
        for plane, axes in planes.items():
            if axes[2] @ up <= _STEEPEST:
                continue
            (x, y, height) = (axes @ center).tolist()
            along = complex(*axes[:2] @ forward)
            turn, seen = _turn(placement) * along / abs(along), complex(*axes[:2] @ velocity)
            for hull in obstacle._hulls:
                hulls.append(hull * turn + complex(x, y))
                size = np.abs(hull).max() + rounding, rounding, height - half_height, height + half_height
                bodies.append((complex(x, y), seen, *size, corners, corners + len(hull), plane))
                corners += len(hull)
    listed, has_more = np.array(bodies, BODY), len(bodies) > len(state.bodies)
    listed, hull = listed[np.argsort(listed["center"].real, kind="stable")], np.concatenate(hulls)
    state.bodies, state.hull = listed, hull
    state.widest_body = listed["extent"].max(initial=0)
    state.fastest_body = abs(listed["velocity"]).max(initial=0)
    for agent_type in types if has_more else ():
        agent_type.prepare_workers(1)


def _is_alike(first: Placement, second: Placement) -> bool:
    return first.center == second.center and first.angle == second.angle


def _turn(placement: Placement) -> complex:
    angle = math.radians(placement.angle % 360)
    return complex(math.cos(angle), math.sin(angle))


def _hull_of(part: shapely.Geometry) -> Floats:
    """Returns the corners of the convex hull, counter-clockwise. A line has two, and a point one."""
    hull = shapely.orient_polygons(shapely.convex_hull(part))
    corners = as_complex(shapely.get_coordinates(hull))
    return corners[:-1] if len(corners) > 2 else corners

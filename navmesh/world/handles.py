"""The handles of shapes and links, which users get when they add one, and the base class of all handles."""

import contextlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from navmesh.carving.cuts import Placement
from navmesh.errors import RemovedError
from navmesh.geometry.frame import Frame
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.geometry.shapes import inner_angle
from navmesh.mesh.tile_data import LinkSpec
from navmesh.pickling import Pickled
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike
from navmesh.world.links import Point
from navmesh.world.states import LinkState, ShapeState
from navmesh.world.world import World


class Handle(Pickled):
    """Stands for one of a world's states. Once that is removed, it still tells what it last was."""

    # Slots make setting a misspelt name an error.
    __slots__ = ("__weakref__", "_key", "_last", "_owner", "_world")

    _belongings: Collection["Handle"] = ()  # what goes when it goes

    def __init__(self, world: World, owner: Any = None) -> None:
        self._world, self._key, self._owner = world, world.new_key(), owner
        self._last: Any = None
        if owner is not None:
            owner._adopt(self)

    @property
    def _state(self) -> Any:
        return self._world.state_of(self._key) or self._last

    @property
    def _is_present(self) -> bool:
        return self._world.state_of(self._key) is not None

    def _change(self, **fields: Any) -> None:
        """Changes some fields of the state. A caller that read the state to work them out must hold the edit lock."""
        with self._world.edit_lock:
            self._check_present()
            self._world.put({self: self._state._replace(**fields)})

    def _check_present(self) -> None:
        if not self._is_present:
            kind = type(self).__name__.lower()
            raise RemovedError(f"this {kind} was removed from its mesh; add a new one with add_{kind}")

    def _carrier(self) -> Any:
        """Returns the handle of the surface that it rides on, or None."""
        key, owner = self._state.surface, self._owner
        while key is not None and owner._key != key:
            owner = owner._owner
        return None if key is None else owner

    def _carrier_pose(self) -> Pose:
        return carrier._state.pose if (carrier := self._carrier()) else IDENTITY


class _Standing:
    """A shape that stands somewhere in a world."""

    __slots__ = ()

    _world: World
    _placement: Placement

    @property
    def position(self) -> Floats:
        """Where the centre of the shape's original bounds is now, in world units."""
        return self._world.frame.outward(np.array(self._pose().point(self._placement.center)))

    @property
    def yaw(self) -> float:
        """The shape's yaw in degrees. It starts at a Box's own yaw, and at 0 for other shapes."""
        return inner_angle(self._placement.angle + self._pose().angle, self._world.frame) + 0.0

    def _moved(self, position: PointLike, yaw: float | None) -> Placement:
        return _moved(self._placement, self._world.frame, self._pose(), position, yaw)

    def _pose(self) -> Pose:
        """Returns the pose of the surface that it rides on."""
        return IDENTITY


def _moved(
    placement: Placement, frame: Frame, pose: Pose, position: PointLike, yaw: float | None
) -> Placement:
    """Checks a new position and yaw, and returns the placement there.

    `pose` is that of the surface that it rides on.
    """
    x, y, height = frame.point_as_tuple(position, "position")
    center, angle = (float(x), float(y), float(height)), placement.angle
    if yaw is not None:
        angle = inner_angle(checks.number(yaw, "yaw"), frame) - pose.angle
    if pose is not IDENTITY:
        center = pose.inverse().point(center)
    return Placement(placement.volume, placement.area, center, angle, placement.active, placement.is_faceted)


def on_surface(placement: Placement, pose: Pose) -> Placement:
    """Brings a shape of the world into the coordinates of a surface. On a tilted one it stands square to the deck."""
    return placement._replace(
        center=pose.inverse().point(placement.center), angle=placement.angle - pose.angle
    )


class Placed(_Standing):
    """A shape that stands in a world and keeps its own placement, as a crowd's obstacle does."""

    __slots__ = ("__weakref__", "_placement", "_world")


class Obstacle(Handle, _Standing):
    """A shape that carves the mesh, or that paints an area on it. `add_obstacle` and `add_area` make one."""

    __slots__ = ()

    @property
    def _placement(self) -> Placement:  # type: ignore[override]
        return self._state.placement

    @property
    def area(self) -> int:
        """The area that it paints: `NOT_WALKABLE` for an obstacle."""
        return self._placement.area

    @property
    def surface(self) -> Any:
        """The `Surface` that it rides on, or None if it stays put in the world."""
        return self._carrier()

    @property
    def active(self) -> bool:
        """Whether it carves or paints. Setting it takes effect at once, as when a door opens or shuts."""
        return self._placement.active and self._is_present

    @active.setter
    def active(self, value: bool) -> None:
        with self._world.edit_lock:
            placement = self._placement._replace(active=checks.flag(value, "active"))
            if placement.active != self._placement.active or not self._is_present:
                self._change(placement=placement)

    def move_to(self, position: PointLike, *, yaw: float | None = None) -> None:
        """Puts the centre of the shape's original bounds at `position`, and cuts the mesh again at once.

        `yaw` is in degrees about that point, and replaces the last one. None keeps it.
        """
        world = self._world
        with world.edit_lock:
            if (state := world.state_of(self._key)) is None:
                self._check_present()
            pose = IDENTITY if state.surface is None else self._carrier_pose()
            placement = _moved(state.placement, world.frame, pose, position, yaw)
            world.put({self: ShapeState(placement, state.surface)})

    def remove(self) -> None:
        """Takes the shape away, and gives the mesh back its ground. Removing it again does nothing."""
        self._world.put({self: None})

    def _pose(self) -> Pose:
        return self._carrier_pose()

    def __repr__(self) -> str:
        return f"<Obstacle of area {self.area} at {tuple(self.position.tolist())}{'' if self.active else ', off'}>"


def add_shapes(world: World, placements: Iterable[Placement], surface: Any = None) -> list[Obstacle]:
    """Adds shapes in one edit. If they ride on a surface, they are in that one's coordinates."""
    with world.edit_lock:
        added = {Obstacle(world, surface): ShapeState(each, surface and surface._key) for each in placements}
        world.put(added)
        return list(added)


def move_shapes(world: World, changes: Mapping[Obstacle, Placement | None]) -> None:
    """Moves shapes in one edit. A placement of None removes one."""
    with world.edit_lock:
        for shape, placement in changes.items():
            if placement:
                shape._check_present()
        world.put(
            {
                shape: placement and ShapeState(placement, shape._state.surface)
                for shape, placement in changes.items()
            }
        )


class Link(Handle):
    """A way between two places that is not walked: a jump, a ladder or a teleporter. `add_link` makes one."""

    __slots__ = ()

    @property
    def _spec(self) -> LinkSpec:
        return self._state.spec

    @property
    def start(self) -> Floats:
        """The middle of the first end, on the mesh, in world units."""
        return self._world.frame.outward(np.array(self._ends()[0]))

    @property
    def end(self) -> Floats:
        """The middle of the other end, on the mesh, in world units."""
        return self._world.frame.outward(np.array(self._ends()[1]))

    @property
    def name(self) -> str | None:
        """The name that it was given, if any."""
        return self._spec.name

    @property
    def capacity(self) -> int | None:
        """How many agents of a crowd may be on it at once, or None for any number."""
        return self._spec.capacity

    @property
    def surface(self) -> Any:
        """The `Surface` that it rides on, or None if it stays put in the world."""
        return self._carrier()

    @property
    def width(self) -> float:
        """How wide both ends are, in world units."""
        return self._spec.width

    @property
    def bidirectional(self) -> bool:
        """Whether it also leads from `end` to `start`."""
        return self._spec.bidirectional

    @property
    def cost_modifier(self) -> float | None:
        """The cost a unit of its length, or None where its area's cost applies."""
        return self._spec.cost_modifier

    @property
    def area(self) -> int:
        """Its area, which masks apply to."""
        return self._spec.area

    @property
    def kind(self) -> str:
        """Either "manual" or, for a link that the bake generated, "drop" or "jump"."""
        return self._spec.kind

    @property
    def active(self) -> bool:
        """Whether it is switched on. Setting it takes effect at once."""
        return self._state.active and (self._is_present or self._is_detached)

    @active.setter
    def active(self, value: bool) -> None:
        if checks.flag(value, "active") != self._state.active or not self._is_present:
            self._change(active=bool(value))

    @property
    def is_open(self) -> bool:
        """Whether paths can take it now: it is active, and both ends have ground that no obstacle covers."""
        if self._is_detached:
            return False
        with self._world.reading():
            return self._world.live.links.is_open(self._key)

    def move_to(self, start: PointLike, end: PointLike) -> None:
        """Gives it new ends, in world coordinates. It is closed while either finds no ground."""
        with self._world.edit_lock:
            self._check_present()
            first, last = local_ends(self._world.frame, start, end, self._carrier_pose())
            self._change(spec=self._spec._replace(start=first, end=last), is_internal=False)

    def remove(self) -> None:
        """Takes the link away. Removing it again does nothing."""
        self._world.put({self: None})

    def _ends(self) -> list[Point]:
        """Returns both ends in the inner frame: on the mesh, or as they were given while one finds no ground."""
        if self._is_detached:
            return list(self._spec[:2])
        with self._world.reading():
            live = self._world.live
            anchors = live.links.anchors(self._key)
            if anchors and live.links.states[self._key] is self._state:
                return [live.surfaces.by_index[end.surface].pose.point(end.point) for end in anchors]
            return [self._carrier_pose().point(end) for end in self._spec[:2]]

    def _detached(self) -> "Link":
        """Returns a copy that describes the link without holding on to its mesh."""
        start, end = self._ends()
        spec = self._spec._replace(start=start, end=end)
        return detach_link(Link.__new__(Link), self._world.frame, self._key, spec, self.active)

    @property
    def _is_detached(self) -> bool:
        return isinstance(self._world, _NoWorld)

    def __repr__(self) -> str:
        arrow, name = "<->" if self.bidirectional else "->", "" if self.name is None else f" {self.name!r}"
        return f"<Link{name} {tuple(self.start.tolist())} {arrow} {tuple(self.end.tolist())}>"


class _NoWorld:
    """Stands in for the world of a detached link."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.edit_lock = frame, contextlib.nullcontext()

    def state_of(self, key: int) -> None:
        return None

    def put(self, changes: Any) -> None:
        pass


def detach_link(link: Any, frame: Frame, key: int, spec: LinkSpec, active: bool) -> Link:
    """Makes a blank handle a link that belongs to no mesh, as those of a pickled path are."""
    link._world, link._key, link._owner, link._last = _NoWorld(frame), key, None, LinkState(spec, active)
    return link


def local_ends(frame: Frame, start: PointLike, end: PointLike, pose: Pose) -> tuple[Point, Point]:
    """Checks a link's ends, and brings them into the coordinates of a surface at `pose`."""
    inverse = pose.inverse()
    return inverse.point(frame.point_as_tuple(start, "start")), inverse.point(
        frame.point_as_tuple(end, "end")
    )


def add_link(world: World, spec: LinkSpec, surface: Any = None, must_find_ground: bool = True) -> Link:
    """Adds a link. If it rides on a surface, its ends are in that one's coordinates."""
    state = LinkState(spec, surface=surface and surface._key)
    with world.editing() as draft:
        if must_find_ground and not draft.moves_ground:
            world.check_ground(state)
        link = Link(world, surface)
        world.put({link: state})
        if must_find_ground and draft.moves_ground:
            draft.grounded.append(link._key)
        return link

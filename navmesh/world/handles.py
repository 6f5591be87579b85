"""What users hold on to after an edit."""

from typing import TYPE_CHECKING

import numpy as np

from navmesh.carving.cuts import Outline, Placement
from navmesh.errors import RemovedError
from navmesh.geometry.frame import Frame
from navmesh.geometry.shapes import inner_angle
from navmesh.mesh.tile_data import LinkSpec
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike
from navmesh.world.links import Anchors

if TYPE_CHECKING:
    from navmesh.world.world import World


class Placed:
    """A shape that stands somewhere in a world."""

    __slots__ = ("__weakref__", "_placement", "_world")  # so that setting a misspelt attribute is an error

    _world: "World"
    _placement: Placement

    @property
    def position(self) -> Floats:
        """Where the centre of the shape's original bounds is now, in world units."""
        return self._world.frame.outward(np.array(self._placement.center))

    @property
    def yaw(self) -> float:
        """The shape's yaw in degrees. It starts at a Box's own yaw, and at 0 for other shapes."""
        return inner_angle(self._placement.angle, self._world.frame) + 0.0

    def _moved(self, position: PointLike, yaw: float | None) -> Placement:
        frame = self._world.frame
        x, y, height = frame.point(position, "position").tolist()
        angle = self._placement.angle if yaw is None else inner_angle(checks.number(yaw, "yaw"), frame)
        return self._placement._replace(center=(x, y, height), angle=angle)


class Obstacle(Placed):
    """A shape that carves the mesh, or that paints an area on it. `add_obstacle` and `add_area` make one."""

    __slots__ = ("_key", "_outline")

    def __init__(self, world: "World", key: int, placement: Placement, outline: Outline) -> None:
        self._world, self._key, self._placement, self._outline = world, key, placement, outline

    @property
    def area(self) -> int:
        """The area that it paints: `NOT_WALKABLE` for an obstacle."""
        return self._placement.area

    @property
    def active(self) -> bool:
        """Whether it carves or paints. Setting it takes effect at once, as when a door opens or shuts."""
        return self._placement.active and self._key in self._world.shapes

    @active.setter
    def active(self, value: bool) -> None:
        with self._world.edit_lock:
            placement = self._placement._replace(active=checks.flag(value, "active"))
            if placement.active != self._placement.active or self._key not in self._world.shapes:
                self._world.move_shapes({self: placement})

    def move_to(self, position: PointLike, *, yaw: float | None = None) -> None:
        """Put the centre of the shape's original bounds at `position`, and cut the mesh again at once.

        `yaw` is in degrees about that point, and replaces the last one. None keeps it.
        """
        with self._world.edit_lock:
            self._world.move_shapes({self: self._moved(position, yaw)})

    def remove(self) -> None:
        """Take the shape away, and give the mesh back its ground. Removing it again does nothing."""
        self._world.move_shapes({self: None})

    def __repr__(self) -> str:
        return f"<Obstacle of area {self.area} at {tuple(self.position.tolist())}{'' if self.active else ', off'}>"


class Link:
    """A way between two places that is not walked: a jump, a ladder or a teleporter. `add_link` makes one."""

    __slots__ = ("__weakref__", "_active", "_anchors", "_frame", "_key", "_spec", "_world")

    def __init__(self, world: "World | None", frame: Frame, key: int, spec: LinkSpec, active: bool) -> None:
        self._world, self._frame, self._key, self._spec, self._active = world, frame, key, spec, active
        self._anchors: Anchors | None = None  # None while an end finds no mesh

    @property
    def start(self) -> Floats:
        """The middle of the first end, on the mesh, in world units."""
        return self._on_mesh(0, self._spec.start)

    @property
    def end(self) -> Floats:
        """The middle of the other end, on the mesh, in world units."""
        return self._on_mesh(1, self._spec.end)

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
        """Whether paths may take it. Setting it takes effect at once."""
        return self._active

    @active.setter
    def active(self, value: bool) -> None:
        if self._world is None:
            raise RemovedError("this link was removed from its mesh; add a new one with add_link")
        self._world.switch_link(self, checks.flag(value, "active"))

    def remove(self) -> None:
        """Take the link away. Removing it again does nothing."""
        if self._world is not None:
            self._world.remove_link(self)

    def _on_mesh(self, which: int, given: tuple[float, float, float]) -> Floats:
        if self._anchors is None:
            return self._frame.outward(np.array(given))
        return self._frame.position(*(self._anchors.start, self._anchors.end)[which][1:])

    def _detached(self) -> "Link":
        """A copy that describes the link without holding on to its mesh."""
        copy = Link(None, self._frame, self._key, self._spec, self._active)
        copy._anchors = self._anchors
        return copy

    def __repr__(self) -> str:
        arrow = "<->" if self.bidirectional else "->"
        return f"<Link {tuple(self.start.tolist())} {arrow} {tuple(self.end.tolist())}>"

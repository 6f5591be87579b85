"""The handles of tiles and surfaces, which users get when they place a piece of ground."""

from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.poses import IDENTITY, Pose, checked_pose, convert_rotation
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike
from navmesh.world.handles import Handle
from navmesh.world.world import World


class _Ground(Handle):
    """A handle that others can belong to, which are removed with it."""

    __slots__ = ("_belongings", "_prune_at")

    _belongings: list[Handle]

    def __init__(self, world: World, owner: Any = None) -> None:
        self._belongings, self._prune_at = [], 16
        super().__init__(world, owner)

    def _adopt(self, handle: Handle) -> None:
        if len(self._belongings) >= self._prune_at:
            # One that a draft removes may yet stay, and one that has no state yet is on its way.
            states = self._world.states
            self._belongings = [
                each
                for each in self._belongings
                if each._key in states or each._is_present or each._last is None
            ]
            self._prune_at = 2 * len(self._belongings) + 16
        self._belongings.append(handle)

    def _bounds(self, tiles: list["Tile"]) -> Floats:
        points = [
            (tile._carrier_pose() @ tile._state.pose).apply(tile._state.built.data.corners.reshape(-1, 3))
            for tile in tiles
        ]
        outer = self._world.frame.outward(np.concatenate(points) if points else np.zeros((1, 3)))
        return np.array([outer.min(axis=0), outer.max(axis=0)])


class Tile(_Ground):
    """Fixed ground, which is one floor with the tiles that it borders. `add_tile` makes one."""

    __slots__ = ()

    @property
    def bounds(self) -> Floats:
        """Its lowest and highest coordinates, as two rows in world units."""
        return self._bounds([self])

    def remove(self) -> None:
        """Takes the ground away, with the links and shapes that it brought. Removing it again does nothing."""
        self._world.put({self: None})

    def __repr__(self) -> str:
        low, high = (tuple(row) for row in self.bounds.tolist())
        return f"<Tile from {low} to {high}{'' if self._is_present else ', removed'}>"


class Surface(_Ground):
    """Ground with a position and an up of its own, which only links join to the rest. `add_surface` makes one."""

    __slots__ = ("_surfaces",)

    def __init__(self, world: World, owner: Any = None) -> None:
        self._surfaces: tuple[Surface, ...] = ()
        super().__init__(world, owner)

    @property
    def position(self) -> Floats:
        """Where its origin is, in world units."""
        return self._world.frame.outward(np.array(self._state.pose.position))

    @property
    def rotation(self) -> Floats:
        """How it is turned about its origin, as a quaternion (x, y, z, w)."""
        return np.array(convert_rotation(self._state.pose.rotation, self._world.frame))

    @property
    def bounds(self) -> Floats:
        """The lowest and highest coordinates of its ground as it stands now, as two rows in world units."""
        return self._bounds(self._tiles())

    @property
    def active(self) -> bool:
        """Whether its ground is there. While it is not, links that need that ground are closed."""
        return self._state.active and self._is_present

    @active.setter
    def active(self, value: bool) -> None:
        with self._world.editing():
            if checks.flag(value, "active") != self._state.active or not self._is_present:
                self._change(active=bool(value))
                for surface in self._carried():
                    surface.active = value

    def move_to(self, position: PointLike, *, yaw: float | None = None, rotation: Any = None) -> None:
        """Puts its origin at `position`. Agents, and the links and shapes that ride on it, go along.

        Turn it with either `yaw`, in degrees about the up axis, or a quaternion `rotation`. Each replaces the last
        turn; with neither, it keeps that.
        """
        world = self._world
        with world.editing():
            self._check_present()
            self._set_pose(checked_pose(world.frame, position, yaw, rotation, self._state.pose))

    def to_world(self, points: PointLike) -> Floats:
        """Returns where a point or rows of points, given in the piece's own coordinates, are now."""
        return self._carry(points, self._state.pose)

    def to_local(self, points: PointLike) -> Floats:
        """Returns a point or rows of points of the world in the piece's own coordinates."""
        return self._carry(points, self._state.pose.inverse())

    def remove(self) -> None:
        """Takes the ground away, with the links and shapes that ride on it. Removing it again does nothing."""
        self._world.put({self: None})

    def _carry(self, points: PointLike, pose: Pose) -> Floats:
        frame = self._world.frame
        given = checks.coordinates(points, "points")
        return frame.outward(pose.apply(frame.points(given, "points"))).reshape(given.shape)

    def _set_pose(self, pose: Pose) -> None:
        for surface in self._carried():
            surface._set_pose(pose @ self._state.pose.inverse() @ surface._state.pose)
        self._change(pose=pose)

    def _carried(self) -> list["Surface"]:
        """Returns the surfaces that came with its piece, and that move with it."""
        return [each for each in self._surfaces if each._is_present]

    def _adopt(self, handle: Handle) -> None:
        super()._adopt(handle)
        if isinstance(handle, Surface):
            self._surfaces = (*self._surfaces, handle)

    def _tiles(self) -> list[Tile]:
        return [each for each in self._belongings if isinstance(each, Tile) and each._is_present]

    def __repr__(self) -> str:
        return f"<Surface at {tuple(self.position.tolist())}{'' if self.active else ', off'}>"


def pose_of(world: World, surface: Any) -> Pose:
    """Checks the surface (or None) that something is to ride on, and returns its pose."""
    if surface is None:
        return IDENTITY
    if not (isinstance(surface, Surface) and surface._world is world):
        raise InvalidInputError("surface must be one of this mesh's `surfaces`, or None")
    surface._check_present()
    return surface._state.pose

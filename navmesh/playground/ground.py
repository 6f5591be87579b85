"""What the playground needs to know about a mesh's ground, and `NavMesh` does not offer."""

from typing import Any, NamedTuple

import numpy as np
from trimesh.triangles import closest_point

from navmesh.api.navmesh import NavMesh
from navmesh.mesh import views
from navmesh.mesh.numbering import Numbering
from navmesh.playground.space import SCENE_SPAN, Space
from navmesh.support.arrays import Floats, Ints
from navmesh.world.ground import Surface

_ROUNDING = SCENE_SPAN * 1e-6


class Pin(NamedTuple):
    """A marked point. With a `surface`, `point` is in that surface's coordinates, and so rides on it."""

    point: Floats
    surface: Surface | None = None

    @staticmethod
    def on(surface: Surface | None, position: Floats) -> "Pin":
        """Returns a pin that is at `position` now."""
        return Pin(position if surface is None else surface.to_local(position), surface)

    @property
    def position(self) -> Floats:
        """Where the pin is now, in the level."""
        return self.point if self.surface is None else self.surface.to_world(self.point)


class Spot(NamedTuple):
    """The place on the ground that is nearest to some point. `distance` is in world units."""

    position: Floats
    distance: float
    surface: Surface | None


class Ground:
    """A mesh's ground as it would be without obstacles. It follows the mesh's tiles and surfaces."""

    def __init__(self, mesh: NavMesh, space: Space) -> None:
        self.mesh, self._space = mesh, space
        self._tiles: Any = None
        self._placements: Any = None
        self._corners, self._surface_indices = np.zeros((0, 3, 3)), np.zeros(0, int)
        self._surfaces: dict[int, Surface] = {}

    @property
    def corners(self) -> Floats:
        """The (n, 3, 3) triangles of the height surface, in the scene's coordinates."""
        self._update()
        return self._corners

    @property
    def movable_surfaces(self) -> list[Surface]:
        """The surfaces that can be dragged. A mesh's only surface cannot: it has nothing to move against."""
        surfaces = self.mesh.surfaces
        return [surface for surface in surfaces if surface.active and len(surfaces) > 1]

    @property
    def placements(self) -> list[Any]:
        """A value that changes whenever a surface moves, or is switched on or off."""
        return [(surface, surface._state) for surface in self.mesh.surfaces]

    def nearest(self, point: Floats, surface: Surface | None = None) -> Spot:
        """Finds the ground that is nearest to a point of the level, on any surface or on the given one."""
        corners, indices, target = self.corners, self._surface_indices, self._space.to_scene(point)
        if surface is not None:
            is_own = np.isin(indices, [index for index, each in self._surfaces.items() if each is surface])
            corners, indices = corners[is_own], indices[is_own]
        if len(corners) == 0:
            return Spot(point, np.inf, None)
        # Only a triangle whose box is as near as the nearest corner can hold the answer.
        to_boxes = np.linalg.norm(target.clip(corners.min(axis=1), corners.max(axis=1)) - target, axis=1)
        near = np.flatnonzero(to_boxes <= np.linalg.norm(corners - target, axis=2).min() + _ROUNDING)
        with np.errstate(divide="ignore", invalid="ignore"):
            places = closest_point(corners[near], np.tile(target, (len(near), 1)))
        distances = np.linalg.norm(places - target, axis=1)
        best = np.nanargmin(distances)
        return Spot(
            self._space.to_level(places[best]),
            float(distances[best] / self._space.scale),
            self._surfaces[int(indices[near[best]])],
        )

    def surface_at(self, point: Floats) -> Surface | None:
        """Returns the surface that a thing at this point should ride on, or None if no surface can be dragged."""
        return self.nearest(point).surface if self.movable_surfaces else None

    def pin(self, point: Floats) -> Pin:
        """Returns a pin at a point, which rides on the surface there."""
        return Pin.on(self.surface_at(point), point)

    def lies_under(self, point: Floats) -> bool:
        """Whether there is ground at a point, or would be but for an obstacle."""
        settings = self.mesh.settings
        voxel = 0 if settings is None or self.mesh.up is None else settings.effective_voxel_size
        return self.nearest(point).distance <= voxel + _ROUNDING / self._space.scale

    def _update(self) -> None:
        world = self.mesh._world
        placements = self.placements
        with world.reading():
            tiles = world.snapshot.numbering.tiles
            if tiles is self._tiles and placements == self._placements:
                return
            corners, slots = views.detail_triangles(world.base, Numbering.of(world.base, tiles).slots)
            self._surface_indices = views.surfaces_of(world.base, slots)
            self._surfaces = {
                each.index: world.surfaces[key] for key, each in world.live.surfaces.by_key.items()
            }
        self._corners = self._space.to_scene(world.frame.outward(corners))
        self._tiles, self._placements = tiles, placements


def island_ranks(mesh: NavMesh, corners: Floats, detail: bool) -> Ints:
    """Returns the island of each triangle of a triangulation, numbered from the largest.

    An edit may change the mesh's own ids, and colours that went by those would flicker.
    """
    world = mesh._world
    if detail and mesh.up is not None:
        islands = mesh.islands_at(corners.mean(axis=1))
    else:
        with world.reading():
            islands = world.mesh.island[world.snapshot.numbering.slots]
    members = np.unique(islands, return_inverse=True)[1]
    sides = np.pad(corners[:, 1:] - corners[:, :1], ((0, 0), (0, 0), (0, 3 - mesh.dimensions)))
    sizes = np.bincount(members, np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1))
    return np.argsort(np.argsort(-sizes, kind="stable"))[members]


def corridor_corners(mesh: NavMesh, corridor: Ints, detail: bool) -> Floats:
    """Returns a corridor's triangles or, with `detail`, the pieces of the height surface over them."""
    world = mesh._world
    with world.reading():
        slots = world.snapshot.numbering.slots[np.unique(corridor)]
        is_draped = np.zeros(len(slots), bool)
        is_draped[views.detail_of(world.mesh, slots)[1]] = detail
        plain = views.world_corners(world.mesh, slots[~is_draped])
        draped, owners = views.clipped_detail(world.mesh, slots[is_draped])
        draped = views.in_world(world.mesh, owners, draped)
    return world.frame.outward(np.concatenate([plain, draped]))

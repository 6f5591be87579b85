"""The plain values that make up a world. Everything that kernels read can be made again from these."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from navmesh.carving.cuts import Placement
from navmesh.geometry.areas import DEFAULT_AREA_COSTS
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.build import BuiltTile
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import LinkSpec, no_tile
from navmesh.support.arrays import Floats


class SurfaceState(NamedTuple):
    pose: Pose = IDENTITY
    active: bool = True
    is_fixed: bool = False  # it holds the tiles that `add_tile` places


class TileState(NamedTuple):
    built: BuiltTile
    pose: Pose  # on its surface; it is upright
    surface: int  # a key, as below


class ShapeState(NamedTuple):
    placement: Placement
    surface: int | None = None  # the one that it rides on and cuts; None stays put in the world, and cuts any


class LinkState(NamedTuple):
    spec: LinkSpec
    active: bool = True
    surface: int | None = None  # the one that it rides on, in whose coordinates its ends are given
    is_internal: bool = False  # both ends take ground only on that surface


State = SurfaceState | TileState | ShapeState | LinkState


class WorldSettings(NamedTuple):
    """The part of a world's state that belongs to no one tile, surface, shape or link."""

    data: NavMeshData  # without its triangles, which the first tile holds
    costs: Floats
    volume_areas: int
    # These only ever grow as tiles come, so that a streamed world keeps its tolerances.
    fixed_bounds: Floats
    tolerances: Tolerances
    snap_distance: float
    prepared: Any = None  # what `prepare()` made for the tiles as they are
    fixed_surface: int = 0  # a key
    version: int = 0

    @staticmethod
    def of(data: NavMeshData) -> "WorldSettings":
        """Returns the settings of a world that has no tile yet."""
        nowhere = np.array([[np.inf] * 3, [-np.inf] * 3])
        reach = max(4 * data.agent.radius, 0 if data.frame.up is None else data.agent.height)
        return WorldSettings(
            replace(data, tile=no_tile()),
            np.array(DEFAULT_AREA_COSTS),
            data.volume_areas,
            nowhere,
            Tolerances(0, 0, 0, 0),
            reach,
        )

    def with_tile(self, tile: TileState, is_fixed: bool) -> "WorldSettings":
        """Returns the settings with the bounds, tolerances and snap distance grown to suit another tile."""
        bounds = tile.pose.bounds(tile.built.bounds)
        if is_fixed:
            bounds = np.array(
                [np.minimum(bounds[0], self.fixed_bounds[0]), np.maximum(bounds[1], self.fixed_bounds[1])]
            )
        return self._replace(
            fixed_bounds=bounds if is_fixed else self.fixed_bounds,
            tolerances=max(self.tolerances, Tolerances.of(bounds[:, :2]), key=lambda each: each.grid),
            snap_distance=max(self.snap_distance, math.dist(*bounds.tolist()) / 1000),
        )


@dataclass(slots=True)
class Change:
    """What one commit did, for those who follow a world. The commit fills it in as it goes."""

    stamp: int = 0  # the mesh's version before it
    keys: tuple[int, ...] = ()  # of all the states that it wrote
    # Where ground came, went or was painted: a surface, and the lowest and highest corner of a box on it.
    regions: list[tuple[int, complex, complex]] = field(default_factory=list)
    links: set[int] = field(default_factory=set)  # the keys of those that may have changed
    has_new_costs: bool = False

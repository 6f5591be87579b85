"""Converts the bake's settings to what the stages use: lengths in voxels, with their tolerances."""

import math
from typing import NamedTuple

from navmesh.baking.settings import BakeSettings
from navmesh.geometry.frame import Frame
from navmesh.support.arrays import Floats

# The share of a voxel within which a value counts as exact. It absorbs what float32 files lose.
SNAP = 2e-3


class Grid(NamedTuple):
    """The voxel grid, and the agent measured on it."""

    voxel: float  # its width, in world units
    origin: tuple[float, float]
    tile_size: int  # voxels
    radius: float  # voxels
    erosion: int  # the radius in whole voxels
    padding: int  # how far a tile looks into its neighbours, so that both sides of a seam agree
    headroom: float  # world units, as are all heights
    climb: float  # the tallest step
    steepest_rise: float  # how far the ground may rise over two voxels
    height_error: float  # how far the detail may be off the ground
    least_cells: float  # in an island that is kept
    drop_height: float
    drop_reach: float  # voxels from a drop's start to its end; 0 for no drops
    jump_reach: float  # the same for the longest jump
    height_mesh: bool
    # To match Unity's own bake, heights are rounded to half voxels that are counted from this one.
    unity_bottom: float | None = None

    @property
    def rounds_as_unity(self) -> bool:
        return self.unity_bottom is not None

    @staticmethod
    def of(settings: BakeSettings, unity_bottom: float | None = None) -> "Grid":
        """Returns the grid for these settings."""
        voxel = settings.effective_voxel_size
        radius = settings.agent_radius / voxel
        erosion = math.ceil(radius - SNAP)
        climb = min(settings.step_height, settings.agent_height)
        drop_reach = 2 * radius + 4 if settings.drop_height > 0 else 0.0
        # The jump distance is between ledges, and the mesh stops a radius short of each.
        jump_reach = settings.jump_distance / voxel + 2 * radius if settings.jump_distance > 0 else 0.0
        link_reach = math.ceil(max(drop_reach, jump_reach))
        x, y, _ = Frame(settings.up).point(settings.grid_origin, "grid_origin").tolist()
        return Grid(
            voxel=voxel,
            origin=(x, y),
            tile_size=settings.tile_size,
            radius=radius,
            erosion=erosion,
            padding=erosion + 3 + (link_reach + 2 if link_reach else 0),
            # As in Unity, a gap of exactly the agent's height is too low.
            headroom=settings.agent_height + SNAP * voxel,
            climb=climb + SNAP * voxel,
            # Unity rounds the step height up to whole voxel heights, which lets slopes near the limit pass.
            steepest_rise=(math.ceil(2 * climb / voxel - SNAP) / 2 + SNAP) * voxel,
            height_error=min(voxel, max(voxel / 2, climb / 3)),
            least_cells=settings.min_region_area / voxel / voxel * (1 - 1e-6),
            drop_height=settings.drop_height,
            drop_reach=drop_reach,
            jump_reach=jump_reach,
            height_mesh=settings.height_mesh,
            unity_bottom=unity_bottom,
        )

    def to_world(self, points: Floats) -> Floats:
        """Converts points whose ground coordinates are in voxels to world units, in the inner frame."""
        return points * (self.voxel, self.voxel, 1.0) + (*self.origin, 0.0)

"""`BakeSettings`: the agent and the voxel grid of a 3D bake."""

import math
from dataclasses import dataclass

from navmesh.errors import InvalidInputError
from navmesh.geometry.frame import Frame
from navmesh.support import checks

VOXELS_PER_RADIUS = 3
_LENGTHS = ("agent_radius", "step_height", "drop_height", "jump_distance")


@dataclass(frozen=True)
class BakeSettings:
    """The settings of a 3D bake, with Unity's defaults. Lengths are in world units.

    Attributes:
        agent_radius: How far the mesh keeps from walls and ledges.
        agent_height: The least headroom.
        max_slope: The steepest walkable face, in degrees, below 90.
        step_height: The tallest step that is walked up or down.
        voxel_size: The width of a voxel; its height is half of that. None means a third of the radius.
        tile_size: The side of a tile, in voxels, from 16 to 1024.
        min_region_area: Islands with less area are dropped, unless they reach a tile's edge.
        drop_height: The tallest ledge that gets a link down. 0 makes none.
        jump_distance: The widest gap that gets a link across. 0 makes none.
        height_mesh: Take heights from the level's own triangles, so that stairs are steps and not ramps.
        grid_origin: A corner of the voxel and tile grids, in the level's axes.
        up: The level's up axis, "y" or "z".
    """

    agent_radius: float = 0.5
    agent_height: float = 2
    max_slope: float = 45
    step_height: float = 0.75
    voxel_size: float | None = None
    tile_size: int = 256
    min_region_area: float = 2
    drop_height: float = 0
    jump_distance: float = 0
    height_mesh: bool = False
    grid_origin: tuple[float, float, float] = (0, 0, 0)
    up: str = "y"

    def __post_init__(self) -> None:
        checked = {
            **{name: checks.distance(getattr(self, name), name) for name in _LENGTHS},
            "agent_height": checks.distance(self.agent_height, "agent_height", positive=True),
            "max_slope": checks.number(self.max_slope, "max_slope", minimum=0),
            "tile_size": checks.integer(self.tile_size, "tile_size", minimum=16, maximum=1024),
            "min_region_area": checks.number(self.min_region_area, "min_region_area", minimum=0),
            "height_mesh": checks.flag(self.height_mesh, "height_mesh"),
            "grid_origin": tuple(checks.point(self.grid_origin, "grid_origin", 3).tolist()),
            "up": Frame.with_up(self.up).up,
        }
        if self.voxel_size is not None:
            checked["voxel_size"] = checks.distance(self.voxel_size, "voxel_size", positive=True)
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.max_slope >= 90:
            raise InvalidInputError(f"max_slope must be below 90 degrees, not {self.max_slope:g}")
        if self.effective_voxel_size == 0:
            raise InvalidInputError("with an agent_radius of 0, give a voxel_size: it defaults to radius / 3")

    @property
    def effective_voxel_size(self) -> float:
        """The voxel width that a bake uses, in world units."""
        return self.agent_radius / VOXELS_PER_RADIUS if self.voxel_size is None else self.voxel_size

    def validation_report(self) -> list[str]:
        """Returns a sentence for each of Unity's rules that these settings break. A bake warns of each, and goes on.

        Examples:
            >>> nm.BakeSettings(max_slope=70, step_height=1.5).validation_report()
            ["max_slope (70) is above Unity's limit of 60 degrees"]
        """
        voxel = self.effective_voxel_size
        step, height = 2 * self.step_height / voxel, 2 * self.agent_height / voxel
        slope_rise = 4 * math.tan(math.radians(self.max_slope))
        voxels_per_radius = round(self.agent_radius / voxel, 3)
        rules = [
            (
                self.step_height > self.agent_height,
                f"step_height ({self.step_height:g}) is above agent_height, and is cut down to it",
            ),
            (self.max_slope > 60, f"max_slope ({self.max_slope:g}) is above Unity's limit of 60 degrees"),
            (
                step + 1 - 1e-4 <= math.ceil(slope_rise - 1e-4),
                f"step_height ({self.step_height:g}) is too low for slopes of {self.max_slope:g} degrees, so "
                f"the steepest may be lost: raise it to {math.ceil(slope_rise - 1e-4) * voxel / 2:.3g}, "
                "or lower voxel_size or max_slope",
            ),
            (
                height >= 251,
                f"agent_height is over 250 voxels, which is Unity's limit: raise voxel_size to "
                f"{self.agent_height / 125:.3g}",
            ),
            (
                self.agent_radius > 0 and not 1 <= voxels_per_radius <= 8,
                f"agent_radius is {voxels_per_radius:g} voxels: under 1 is inaccurate, and over 8 is slow "
                f"for little gain (voxel_size {self.agent_radius / VOXELS_PER_RADIUS:.3g} gives 3)",
            ),
            (
                self.voxel_size is None and self.agent_radius < 0.05,
                f"agent_radius ({self.agent_radius:g}) is under 0.05, so voxels are tiny: set voxel_size",
            ),
        ]
        return [words for broken, words in rules if broken]

"""What every builder and reader hands over: triangles, how they join, and the agent they were made for.

All of it is plain data in the inner frame: (x, y, height).
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from navmesh.support.arrays import Floats, Ints


class Detail(NamedTuple):
    """The finer surface that gives true heights. A polygon with no detail uses its own corners."""

    corners: Floats  # (n, 3, 3), counter-clockwise; those of one polygon cover it
    polygons: Ints  # (n,) the source polygon of each, in rising order


def no_detail() -> Detail:
    return Detail(np.zeros((0, 3, 3)), np.zeros(0, np.int32))


@dataclass(frozen=True)
class TileData:
    """Walkable triangles.

    Half-edge `3 * t + i` runs from corner i of triangle t to the next corner. Twins alone say what is
    connected. They have the same two ends in the ground plane, bit for bit, though heights may differ.
    """

    corners: Floats  # (n, 3, 3), counter-clockwise in the ground plane, each with some area there
    twins: Ints  # (3 * n,) the opposite half-edge, or WALL
    areas: Ints  # (n,) never NOT_WALKABLE
    polygons: Ints  # (n,) the convex source polygon, from 0; a triangle may be its own
    detail: Detail = field(default_factory=no_detail)


def no_tile() -> TileData:
    nothing = np.zeros(0, np.int32)
    return TileData(np.zeros((0, 3, 3)), nothing, nothing, nothing)


class LinkSpec(NamedTuple):
    """A link before it is attached to a mesh."""

    start: tuple[float, float, float]
    end: tuple[float, float, float]
    width: float = 0.0
    bidirectional: bool = True
    cost_modifier: float | None = None
    area: int = 0
    kind: str = "manual"  # or "drop" or "jump", for generated links
    name: str | None = None
    capacity: int | None = None  # how many agents may be on it at once


class AgentSize(NamedTuple):
    """The agent that a surface was made for."""

    radius: float = 0.0
    height: float = 0.0
    step_height: float = 0.0
    voxel_size: float = 0.0  # 0 unless the surface was baked

"""The three kinds of figure that can be drawn, and the simple shapes that they are made of.

Figures are in the scene's coordinates, and know nothing of viser.
"""

from typing import Any, NamedTuple

import numpy as np

from navmesh.levels import boxes
from navmesh.support.arrays import Floats

_ARC_STEPS = 16


class Faces(NamedTuple):
    """(n, 3, 3) triangles, filled or as a wire frame."""

    corners: Floats
    colour: str
    wire: bool = False


class Lines(NamedTuple):
    """(n, 2, 3) segments, `width` pixels wide."""

    segments: Floats
    colour: str
    width: float


class Copies(NamedTuple):
    """One solid at each of several positions. With an `owner`, it can be dragged."""

    corners: Floats
    colour: str
    positions: Floats
    owner: Any = None


Figure = Faces | Lines | Copies


def box_corners(lows: Floats, highs: Floats) -> Floats:
    """Returns the triangles of boxes, given their lowest and highest corners."""
    vertices, faces = boxes(np.stack([lows, highs], axis=1))
    return vertices[faces]


def column(radius: float, height: float, *, sides: int = 16, foot: float | None = None) -> Floats:
    """Returns the triangles of a prism that stands on the origin. `foot` is another radius for its bottom."""
    angles = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(sides + 1)])
    low, high = ring * (radius if foot is None else foot), ring * radius + (0, 0, height)
    top = np.tile((0, 0, height), (sides, 1))
    fans = ((low[:-1], low[1:], high[1:]), (low[:-1], high[1:], high[:-1]), (high[:-1], high[1:], top))
    return np.concatenate([np.stack(fan, axis=1) for fan in fans])


def segments_of(lines: Any) -> Floats:
    """Returns the segments of several polylines."""
    return np.concatenate([np.zeros((0, 2, 3)), *(np.stack([line[:-1], line[1:]], axis=1) for line in lines)])


def arc(start: Floats, end: Floats, bulge: Floats) -> Floats:
    """Returns points on a parabola whose middle is off the straight line by `bulge` times the line's length."""
    along = np.linspace(0, 1, _ARC_STEPS + 1)[:, None]
    return start + (end - start) * along + bulge * np.linalg.norm(end - start) * 4 * along * (1 - along)


def arrowhead(tip: Floats, behind: Floats, size: float) -> Floats:
    """Returns a polyline in the shape of a V, which points from `behind` to `tip`."""
    back = (behind - tip) / (np.linalg.norm(behind - tip) or 1)
    side = np.cross(back, (0, 0, 1))
    side = side / np.linalg.norm(side) if side.any() else np.array((1.0, 0, 0))
    return tip + size * np.array([back + side / 2, (0, 0, 0), back - side / 2])

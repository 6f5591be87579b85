"""Telling one floor of a building from the others."""

import math

import numpy as np
import shapely

from navmesh.geometry.plane import as_complex
from navmesh.mesh.views import heights_on_planes
from navmesh.support.arrays import Floats

_FIRST_LOOK = 256  # triangles


def floor_nearest(corners: Floats, height: float, touch: float) -> Floats:
    """The floor nearest to a height among (n, 3, 3) world triangles, as (m, 3, 2) triangles.

    It reaches up and down halfway to the nearest ground that lies over or under it.
    """
    xy = as_complex(corners)
    turn = ((xy[:, 1] - xy[:, 0]).conj() * (xy[:, 2] - xy[:, 0])).imag
    corners = np.where((turn < 0)[:, None, None], corners[:, ::-1], corners)[np.abs(turn) > touch * touch]
    if len(corners) == 0:
        return corners[..., :2]
    levels = np.clip(height, corners[..., 2].min(axis=1), corners[..., 2].max(axis=1))
    level = levels[np.abs(levels - height).argmin()]
    below, above = _neighbouring_floors(corners, level, touch)
    for limit, side in (((level + above) / 2, 1), ((level + below) / 2, -1)):
        if math.isfinite(limit):
            corners = _clipped(corners, side * (corners[..., 2] - limit))
    return corners[..., :2]


def _neighbouring_floors(corners: Floats, level: float, touch: float) -> tuple[float, float]:
    """The heights of the next floors down and up. It looks near the level first, since a tower has many."""
    heights = corners[..., 2]
    distances = np.abs(np.clip(level, heights.min(axis=1), heights.max(axis=1)) - level)
    order, count = np.argsort(distances), _FIRST_LOOK
    while True:
        reach = distances[order[count]] if count < len(order) else math.inf
        others = _heights_of_other_floors(corners[order[:count]], level, touch)
        below, above = (
            others[others < level].max(initial=-math.inf),
            others[others > level].min(initial=math.inf),
        )
        if max(level - max(below, heights.min()), min(above, heights.max()) - level) < reach:
            return below, above
        count *= 3


def _heights_of_other_floors(corners: Floats, level: float, touch: float) -> Floats:
    """Wherever a triangle's centre is over or under another triangle, the height that is farther from `level`."""
    centers = corners.mean(axis=1)
    tree = shapely.STRtree(np.asarray(shapely.polygons(corners[..., :2])))
    own, other = tree.query(shapely.points(centers[:, :2]), predicate="intersects")
    here = centers[own, 2]
    there = heights_on_planes(
        as_complex(corners[other]), corners[other, :, 2], as_complex(centers[own, None])
    )[:, 0]
    farther = np.where(np.abs(here - level) > np.abs(there - level), here, there)
    return farther[(own != other) & (np.abs(here - there) > 1000 * touch)]


def _clipped(corners: Floats, excess: Floats) -> Floats:
    """The parts of triangles where a value, given at their corners, is not above zero."""
    order = np.argsort(excess, axis=1)
    a, b, c = np.take_along_axis(corners, order[..., None], axis=1).transpose(1, 0, 2)
    low, middle, high = np.take_along_axis(excess, order, axis=1).T[..., None]
    with np.errstate(all="ignore"):
        on_ab, on_ac, on_bc = (
            a + (b - a) * low / (low - middle),
            a + (c - a) * low / (low - high),
            b + (c - b) * middle / (middle - high),
        )
    kept = (excess <= 0).sum(axis=1)
    parts = (3, (a, b, c)), (2, (a, b, on_bc)), (2, (a, on_bc, on_ac)), (1, (a, on_ab, on_ac))
    return np.concatenate([np.stack(part, axis=1)[kept == count] for count, part in parts])

"""Telling one floor of a building from the others."""

import math

import numpy as np
import shapely

from navmesh.geometry.plane import as_complex
from navmesh.kernels import kernel
from navmesh.mesh.views import heights_on_planes
from navmesh.support.arrays import Flags, Floats, Int32s, Ints

_FIRST_LOOK = 256  # triangles


def floor_nearest(corners: Floats, neighbours: Ints, height: float, step: float, touch: float) -> Floats:
    """Returns the floor nearest to a height among (n, 3, 3) world triangles, as (m, 3, 2) triangles.

    That is the ground within a step of its level, and the slopes that lead on from there. They reach halfway to the
    nearest ground that lies over or under the floor. `neighbours` is (n, 3), and negative at a wall.
    """
    xy = as_complex(corners)
    turn = ((xy[:, 1] - xy[:, 0]).conj() * (xy[:, 2] - xy[:, 0])).imag
    corners, has_area = np.where((turn < 0)[:, None, None], corners[:, ::-1], corners), abs(turn) > touch**2
    if not has_area.any():
        return corners[:0, :, :2]
    lowest, highest = corners[..., 2].min(axis=1), corners[..., 2].max(axis=1)
    levels = np.clip(height, lowest, highest)[has_area]
    level = levels[np.abs(levels - height).argmin()]
    bottom, top = ((level + other) / 2 for other in _neighbouring_floors(corners[has_area], level, touch))

    is_between = (highest >= bottom) & (lowest <= top)
    is_joined = is_between & (np.abs(np.clip(level, lowest, highest) - level) <= step + 1000 * touch)
    _flood(neighbours.astype(np.int32).ravel(), is_between, is_joined, np.empty(len(corners), np.int32))
    corners = corners[is_joined & has_area]
    for limit, side in ((top, 1), (bottom, -1)):
        if math.isfinite(limit):
            corners = _clipped(corners, side * (corners[..., 2] - limit))
    return corners[..., :2]


@kernel
def _flood(neighbours: Int32s, is_allowed: Flags, is_reached: Flags, stack: Int32s) -> None:
    """Marks the allowed triangles that join those which are marked already."""
    for seed in range(len(is_reached)):
        stack[0], size = seed, 1 if is_reached[seed] else 0
        while size:
            size -= 1
            for edge in range(3 * stack[size], 3 * stack[size] + 3):
                other = neighbours[edge]
                if other >= 0 and is_allowed[other] and not is_reached[other]:
                    is_reached[other], stack[size] = True, other
                    size += 1


def _neighbouring_floors(corners: Floats, level: float, touch: float) -> tuple[float, float]:
    """Returns the heights of the next floors down and up. It looks near the level first, since a tower has many."""
    heights = corners[..., 2]
    distances = np.abs(np.clip(level, heights.min(axis=1), heights.max(axis=1)) - level)
    order, count = np.argsort(distances, kind="stable"), _FIRST_LOOK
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
    """Finds the triangles whose centre is over or under another. Returns each pair's height farther from `level`."""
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
    """Returns the parts of triangles where a value, given at their corners, is not above zero."""
    order = np.argsort(excess, axis=1, kind="stable")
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

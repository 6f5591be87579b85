"""Clips a segment to triangles, and cuts convex polygons into triangles, many at a time."""

from typing import Any

import numpy as np
import shapely

from navmesh.support.arrays import Floats, Ints


def clip_segment(start: complex, end: complex, triangles: Floats, slack: float) -> tuple[Floats, Floats]:
    """Returns the fractions of a segment at which it enters and leaves each of (n, 3) complex triangles.

    A segment that runs within `slack` of an edge counts as inside. For a miss, the first is above the second.
    """
    sides = np.roll(triangles, -1, axis=1) - triangles
    sides = np.conj(sides) / np.maximum(np.abs(sides), 1e-300)
    at_start, at_end = (sides * (start - triangles)).imag, (sides * (end - triangles)).imag
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = np.clip(at_start / (at_start - at_end), 0, 1)
    # A short edge's own direction is too rough to judge far ends by.
    is_on_line = np.abs(((triangles - start) * np.conj(end - start)).imag) <= slack * abs(end - start)
    is_across = ~(is_on_line & np.roll(is_on_line, -1, axis=1)) | (start == end)
    start_is_out, end_is_out = is_across & (at_start < -slack), is_across & (at_end < -slack)
    low = np.where(start_is_out, np.where(end_is_out, np.inf, crossing), 0.0).max(axis=1)
    return low, np.where(end_is_out, crossing, 1.0).min(axis=1)


def fan_out(convex: Any) -> tuple[Floats, Ints]:
    """Cuts an array of convex shapely polygons into triangles. Lines and points in the array give none.

    Returns counter-clockwise (n, 3, 2) corners, and the index of the polygon that each triangle came from.
    """
    solid = np.flatnonzero(
        (shapely.get_type_id(convex) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(convex)
    )
    rings = shapely.get_exterior_ring(shapely.orient_polygons(convex[solid]))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    first, stop = np.searchsorted(ring, ring), np.searchsorted(ring, ring, side="right")
    index = np.arange(len(points))
    middle = index[(index > first) & (index < stop - 2)]
    return points[np.column_stack([first[middle], middle, middle + 1])], solid[ring[middle]]

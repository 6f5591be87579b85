"""Finding where the ground under a cut lies between the cut's two heights. On a slope, contours bound the hole."""

import math

import numpy as np

from navmesh.carving.footprints import Corners, Footprints, covers, margin_of
from navmesh.geometry.boxes import Box, box_round, is_apart, next_near, with_point
from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import clamp, cross, dot, greater, lerp, lesser
from navmesh.kernels import Bundle, column, scalar, subkernel
from navmesh.mesh.heights import height_on
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import nearest_in_triangle
from navmesh.support.arrays import Floats, Records

NOWHERE, PARTLY, WHOLLY = 0, 1, 2


class Relief(Bundle):
    """The flat faces of the ground under one cut on one base triangle: its detail there, or else its own plane."""

    xy: Floats = column(np.complex128)  # by corner
    height: Floats = column(np.float64)
    count: int = scalar(int)
    is_full: bool = scalar(bool)  # then the content is useless: make room and start again


class Segments(Bundle):
    """The segments that are to be cut into one cell."""

    ends: Floats = column(np.complex128, 2)
    count: int = scalar(int)
    is_full: bool = scalar(bool)


@subkernel
def add_segment(segments: Segments, start: complex, end: complex, box: Box) -> None:
    """Adds a segment to the list, unless it is clear of `box`."""
    if not is_apart(box, with_point((start, start), end)):
        segments.is_full |= segments.count == len(segments.ends)
        if not segments.is_full:
            segments.ends[segments.count, 0], segments.ends[segments.count, 1] = start, end
            segments.count += 1


@subkernel
def read_relief(base: Mesh, footprints: Footprints, cut: Records, base_triangle: int, relief: Relief) -> None:
    """Fills `relief` with the faces of a base triangle that may lie under a cut."""
    first, polygon, margin = 3 * base_triangle, base.polygon[base_triangle], margin_of(footprints)
    own = base.xy[first], base.xy[first + 1], base.xy[first + 2]
    own_box, xy, height = box_round(own, 0.0), base.detail_xy, base.detail_height
    relief.count = 0
    for detail in range(base.detail_start[polygon], base.detail_stop[polygon]):
        corners = xy[detail, 0], xy[detail, 1], xy[detail, 2]
        box = box_round(corners, margin)
        if not (is_apart(box, (cut.low, cut.high)) or is_apart(box, own_box)):
            _add_face(relief, corners, (height[detail, 0], height[detail, 1], height[detail, 2]))
    if relief.count == 0:
        _add_face(relief, own, (base.height[first], base.height[first + 1], base.height[first + 2]))


@subkernel
def _add_face(relief: Relief, corners: Corners, heights: tuple[float, float, float]) -> None:
    relief.is_full |= 3 * relief.count == len(relief.xy)
    if not relief.is_full and cross(corners[1] - corners[0], corners[2] - corners[0]) > 0:
        for corner in range(3):
            relief.xy[3 * relief.count + corner] = corners[corner]
            relief.height[3 * relief.count + corner] = heights[corner]
        relief.count += 1


@subkernel
def _face_height(relief: Relief, first: int, point: complex) -> float:
    xy, height = relief.xy, relief.height
    return height_on(
        (xy[first], xy[first + 1], xy[first + 2]),
        (height[first], height[first + 1], height[first + 2]),
        point,
    )


@subkernel
def bearing(relief: Relief, cut: Records) -> int:
    """Returns whether the ground under a cut's box is NOWHERE or WHOLLY between its heights, or else PARTLY."""
    lowest, highest = math.inf, -math.inf
    low, high = cut.low, cut.high
    for first in range(0, 3 * relief.count, 3):
        a, b, c = relief.height[first], relief.height[first + 1], relief.height[first + 2]
        least, most = lesser(a, lesser(b, c)), greater(a, greater(b, c))
        for corner in (low, high, complex(low.real, high.imag), complex(high.real, low.imag)):
            height = clamp(_face_height(relief, first, corner), least, most)
            lowest, highest = lesser(height, lowest), greater(height, highest)
    if lowest >= cut.highest or highest <= cut.lowest:
        return NOWHERE
    return PARTLY if lowest < cut.lowest or highest > cut.highest else WHOLLY


@subkernel
def bears_on(relief: Relief, cut: Records, point: complex) -> bool:
    """Returns whether the ground at a point is between a cut's heights. Off the faces, the nearest one counts."""
    height, least, xy = math.nan, math.inf, relief.xy
    for first in range(0, 3 * relief.count, 3):
        a, b, c = xy[first] - point, xy[first + 1] - point, xy[first + 2] - point
        if (cross(a, b) >= 0) & (cross(b, c) >= 0) & (cross(c, a) >= 0):
            return cut.lowest < _face_height(relief, first, point) < cut.highest
    for first in range(0, 3 * relief.count, 3):
        near = nearest_in_triangle(xy[first], xy[first + 1], xy[first + 2], point)
        if dot(near - point, near - point) < least:
            height, least = _face_height(relief, first, near), dot(near - point, near - point)
    return cut.lowest < height < cut.highest


@subkernel
def add_contours(footprints: Footprints, cut: Records, relief: Relief, box: Box, segments: Segments) -> None:
    """Adds the lines near `box` along which the ground under a cut leaves its heights: by a slope, or by a step."""
    xy, height = relief.xy, relief.height
    for first in range(0, 3 * relief.count, 3):
        if is_apart(box, box_round((xy[first], xy[first + 1], xy[first + 2]), 0.0)):
            continue
        for level in (cut.lowest, cut.highest):
            start, end, is_crossed = 0j, 0j, False
            for edge in range(first, first + 3):
                if (height[edge] < level) != (height[next_edge(edge)] < level):
                    start, end, is_crossed = end, _at_level(relief, edge, level), True
            if is_crossed:
                _add_covered(footprints, cut, start, end, box, segments)
        for edge in range(first, first + 3 if relief.count > 1 else first):
            a, b = height[edge], height[next_edge(edge)]
            if lesser(a, b) < cut.highest and greater(a, b) > cut.lowest and _twin_of(relief, edge) == NONE:
                start, end = xy[edge], xy[next_edge(edge)]
                if a != b:
                    start = _at_level(relief, edge, greater(lesser(a, b), cut.lowest))
                    end = _at_level(relief, edge, lesser(greater(a, b), cut.highest))
                _add_covered(footprints, cut, start, end, box, segments)


@subkernel
def _at_level(relief: Relief, edge: int, level: float) -> complex:
    """Returns the point at which a sloping edge has a height. Its twin gives the very same point."""
    low, high = edge, next_edge(edge)
    if relief.height[low] > relief.height[high]:
        low, high = high, low
    fraction = (level - relief.height[low]) / (relief.height[high] - relief.height[low])
    return lerp(relief.xy[low], relief.xy[high], fraction)


@subkernel
def _twin_of(relief: Relief, edge: int) -> int:
    xy, height, following = relief.xy, relief.height, next_edge(edge)
    for other in range(3 * relief.count):
        if xy[other] == xy[following] and xy[next_edge(other)] == xy[edge]:
            is_level = height[other] == height[following] and height[next_edge(other)] == height[edge]
            return other if is_level else NONE
    return NONE


@subkernel
def _add_covered(
    footprints: Footprints, cut: Records, start: complex, end: complex, box: Box, segments: Segments
) -> None:
    """Adds a segment from where it first enters the footprint to where it last leaves."""
    own, along = with_point((start, start), end), end - start
    if is_apart(own, (cut.low, cut.high)):
        return
    first, last = 0.0 if covers(footprints, cut, start) else 1.0, 1.0 if covers(footprints, cut, end) else 0.0
    index = next_near(footprints.boxes, cut.first, cut.shown, own)
    while index < cut.shown:
        a, b = footprints.segments[index, 0] - start, footprints.segments[index, 1] - start
        if (cross(along, a) > 0) != (cross(along, b) > 0):
            fraction = cross(a, b) / cross(along, b - a)
            if 0 <= fraction <= 1:
                first, last = lesser(fraction, first), greater(fraction, last)
        index = next_near(footprints.boxes, index + 1, cut.shown, own)
    if first < last:
        add_segment(segments, lerp(start, end, first), lerp(start, end, last), box)

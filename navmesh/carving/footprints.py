"""The outlines of all the cuts where they stand now, and the tests of an outline against a point or a triangle."""

import numpy as np

from navmesh.geometry.boxes import RUN, Box, box_round, encloses, is_apart
from navmesh.geometry.plane import cross, dot, greater, lesser, norm, scaled
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.support.arrays import Floats, Records

Corners = tuple[complex, complex, complex]

APART = -1  # as the sides that a cut comes near
ALL_SIDES = 7
_NEAR = 8  # merge distances; no segment bears on anything farther off
_RUN_WEIGHT = 8  # what a run costs to cut, beyond its segments

CUT = np.dtype(
    [
        ("low", np.complex128),  # its box
        ("high", np.complex128),
        ("lowest", np.float64),  # it bears on the ground between these heights
        ("highest", np.float64),
        ("order", np.int64),  # older shapes come first
        ("first", np.int32),  # its segments, from the start of a run
        ("shown", np.int32),  # those from here to `stop` lie inside the shape, and only close its rings
        ("stop", np.int32),
        ("area", np.int32),
        ("first_entry", np.int32),  # see subdivision.py
    ],
    align=True,
)


class Footprints(Bundle):
    """The cuts and their segments, in the coordinates of their surfaces."""

    cuts: Records = column(CUT)
    segments: Floats = column(np.complex128, 2)
    boxes: Floats = column(np.complex128, 2)  # by run of segments
    merge: float = scalar(float)  # see Tolerances


@subkernel
def margin_of(footprints: Footprints) -> float:
    """Returns how near a segment must come to a cell to affect it."""
    return _NEAR * footprints.merge


@subkernel
def covers(footprints: Footprints, cut: Records, point: complex) -> bool:
    """Returns whether a point is inside a cut's outline."""
    if is_apart((cut.low, cut.high), (point, point)):
        return False
    return encloses(footprints.segments, footprints.boxes, cut.first, cut.stop, point)


@subkernel
def contact(footprints: Footprints, cut: Records, corners: Corners) -> tuple[int, int]:
    """Returns the sides of a triangle that a cut's outline may come near (as bits, or APART), and its weight there.

    The weight is the work of cutting the parts of the outline that are small enough for halving to set apart.
    """
    margin = margin_of(footprints)
    box = box_round(corners, margin)
    if is_apart(box, (cut.low, cut.high)):
        return APART, 0
    a, b, c = corners
    lengths = norm(b - a), norm(c - b), norm(a - c)
    headings = scaled(b - a, 1 / lengths[0]), scaled(c - b, 1 / lengths[1]), scaled(a - c, 1 / lengths[2])
    small = greater(lengths[0], greater(lengths[1], lengths[2])) / 2
    sides, weight, is_touched = 0, 0, False
    for first in range(cut.first, cut.shown, RUN):
        run = footprints.boxes[first // RUN, 0], footprints.boxes[first // RUN, 1]
        near = APART if is_apart(box, run) else _sides_near_box(corners, headings, run, margin)
        stop = first + RUN if first + RUN < cut.shown else cut.shown
        count = 0 if near else stop - first
        for index in range(first, stop if near > 0 else first):
            start, end = footprints.segments[index, 0], footprints.segments[index, 1]
            near = _sides_near_segment(corners, headings, start, end, margin)
            if near != APART:
                sides, count = sides | near, count + 1
        is_touched |= count > 0
        if count > 0 and dot(run[1] - run[0], run[1] - run[0]) < small * small:
            weight += count + _RUN_WEIGHT
    return (sides, weight) if is_touched or covers(footprints, cut, a) else (APART, 0)


@hot_subkernel
def _sides_near_box(corners: Corners, headings: Corners, box: Box, margin: float) -> int:
    middle, half, sides = scaled(box[0] + box[1], 0.5), scaled(box[1] - box[0], 0.5), 0
    for side in range(3):
        depth = cross(headings[side], middle - corners[side])
        reach = abs(headings[side].real) * half.imag + abs(headings[side].imag) * half.real + margin
        if depth < -reach:
            return APART
        sides |= (depth <= reach) << side
    return sides


@hot_subkernel
def _sides_near_segment(
    corners: Corners, headings: Corners, start: complex, end: complex, margin: float
) -> int:
    sides = 0
    for side in range(3):
        depths = cross(headings[side], start - corners[side]), cross(headings[side], end - corners[side])
        if greater(depths[0], depths[1]) < -margin:
            return APART
        sides |= (lesser(depths[0], depths[1]) <= margin) << side
    if sides:
        along = end - start
        a, b, c = (
            cross(along, corners[0] - start),
            cross(along, corners[1] - start),
            cross(along, corners[2] - start),
        )
        if greater(lesser(a, lesser(b, c)), -greater(a, greater(b, c))) > margin * norm(along):
            return APART
    return sides

"""Bounding boxes in the ground plane, and their use to find the few segments of a long outline that are near.

Segments that follow each other lie close together, so one box round each *run* of 16 is index enough.
"""

import math

from navmesh.geometry.plane import cross, greater, lesser
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Floats

RUN = 16  # segments to a box
Box = tuple[complex, complex]  # the lowest and the highest corner
NO_BOX = complex(math.inf, math.inf), complex(-math.inf, -math.inf)


@subkernel
def box_runs(segments: Floats, boxes: Floats, first: int, stop: int) -> Box:
    """Writes the box of each run of segments[first:stop], and returns the box of all. `first` must begin a run."""
    whole = NO_BOX
    for run in range(first, stop, RUN):
        box = NO_BOX
        for index in range(run, run + RUN if run + RUN < stop else stop):
            box = with_point(with_point(box, segments[index, 0]), segments[index, 1])
        boxes[run // RUN, 0], boxes[run // RUN, 1] = box
        whole = with_point(with_point(whole, box[0]), box[1])
    return whole


@subkernel
def box_round(corners: tuple[complex, complex, complex], margin: float) -> Box:
    """Returns the box of a triangle, grown by `margin`."""
    low, high = with_point(with_point((corners[0], corners[0]), corners[1]), corners[2])
    return low - complex(margin, margin), high + complex(margin, margin)


@hot_subkernel
def is_apart(box: Box, other: Box) -> bool:
    """Tells whether two boxes have no point in common."""
    is_beside = other[1].real < box[0].real or other[0].real > box[1].real
    return is_beside or other[1].imag < box[0].imag or other[0].imag > box[1].imag


@hot_subkernel
def next_near(boxes: Floats, index: int, stop: int, box: Box) -> int:
    """Returns the first segment from `index` on whose run meets `box`, or at least `stop` if there is none."""
    while index < stop and is_apart(box, (boxes[index // RUN, 0], boxes[index // RUN, 1])):
        index += RUN - index % RUN
    return index


@subkernel
def encloses(segments: Floats, boxes: Floats, first: int, stop: int, point: complex) -> bool:
    """Tells whether the rings made of segments[first:stop], in any order, wind round the point."""
    turns, ray = 0, (point, complex(math.inf, point.imag))
    index = next_near(boxes, first, stop, ray)
    while index < stop:
        a, b = segments[index, 0], segments[index, 1]
        is_rising = b.imag > point.imag
        if (a.imag > point.imag) != is_rising and (cross(a - point, b - point) > 0) == is_rising:
            turns += 1 if is_rising else -1
        index = next_near(boxes, index + 1, stop, ray)
    return turns != 0


@hot_subkernel
def with_point(box: Box, point: complex) -> Box:
    """Returns the box, grown to hold a point."""
    low = complex(lesser(box[0].real, point.real), lesser(box[0].imag, point.imag))
    return low, complex(greater(box[1].real, point.real), greater(box[1].imag, point.imag))

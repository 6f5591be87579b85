"""Finding the few segments that matter in a long outline.

Segments that follow each other lie close together, so one box round each run of them is index enough.
"""

import math

from navmesh.geometry.plane import greater, lesser
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Floats

RUN = 32  # segments to a box


@subkernel
def box_runs(segments: Floats, boxes: Floats) -> tuple[complex, complex]:
    """Fill in the low and high corners of each run's box. Returns those of the whole."""
    whole = nothing = complex(math.inf, math.inf), complex(-math.inf, -math.inf)
    for first in range(0, len(segments), RUN):
        box = nothing
        for index in range(first, min(first + RUN, len(segments))):
            box = _with_point(_with_point(box, segments[index, 0]), segments[index, 1])
        boxes[first // RUN, 0], boxes[first // RUN, 1] = box
        whole = _with_point(_with_point(whole, box[0]), box[1])
    return whole


@subkernel
def box_round(corners: tuple[complex, complex, complex], margin: float) -> tuple[complex, complex]:
    low, high = _with_point(_with_point((corners[0], corners[0]), corners[1]), corners[2])
    return low - complex(margin, margin), high + complex(margin, margin)


@hot_subkernel
def is_apart(box: tuple[complex, complex], other: tuple[complex, complex]) -> bool:
    is_beside = other[1].real < box[0].real or other[0].real > box[1].real
    return is_beside or other[1].imag < box[0].imag or other[0].imag > box[1].imag


@hot_subkernel
def next_near(boxes: Floats, index: int, stop: int, box: tuple[complex, complex]) -> int:
    """The first segment from `index` on whose run meets `box`. If there is none before `stop`, that or more."""
    while index < stop and is_apart(box, (boxes[index // RUN, 0], boxes[index // RUN, 1])):
        index += RUN - index % RUN
    return index


@subkernel
def encloses(segments: Floats, boxes: Floats, first: int, stop: int, point: complex) -> bool:
    """Whether the rings made of segments[first:stop] hold the point, by the even-odd rule."""
    inside, ray = False, (point, complex(math.inf, point.imag))
    index = next_near(boxes, first, stop, ray)
    while index < stop:
        a, b = segments[index, 0], segments[index, 1]
        if (a.imag > point.imag) != (b.imag > point.imag):
            inside ^= point.real < a.real + (point.imag - a.imag) / (b.imag - a.imag) * (b.real - a.real)
        index = next_near(boxes, index + 1, stop, ray)
    return inside


@hot_subkernel
def _with_point(box: tuple[complex, complex], point: complex) -> tuple[complex, complex]:
    low = complex(lesser(box[0].real, point.real), lesser(box[0].imag, point.imag))
    return low, complex(greater(box[1].real, point.real), greater(box[1].imag, point.imag))

"""The funnel, step by step and in plain Python, to be watched. Points are complex numbers: x + iy."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from navmesh.geometry.plane import cross, segment_distance
from navmesh.support.arrays import Floats

Portal = tuple[complex, complex]  # its left and right ends, as the walker sees them
_TOUCH = 1e-9  # of a portal's width


class Funnel(NamedTuple):
    """The wedge that can be seen from the path's last corner, through all the portals so far."""

    corners: list[complex]  # the path so far; the last one is the funnel's apex
    left: complex
    right: complex


def portals_of(corridor: Floats) -> list[Portal]:
    """Returns the edges between the triangles of a corridor, which is given as (n, 3) corners."""
    portals = []
    for here, there in itertools.pairwise(corridor.tolist()):
        behind, first, second = sorted(here, key=lambda corner: -min(abs(corner - other) for other in there))
        portals.append((second, first) if cross(first - behind, second - behind) > 0 else (first, second))
    return portals


def tighten(start: complex, portals: list[Portal], goal: complex) -> Iterator[Funnel]:
    """Yields the funnel after each portal. The last one's corners are the shortest path through them all."""
    portals = list(itertools.dropwhile(lambda portal: _touches(portal, start), portals))
    while portals and _touches(portals[-1], goal):
        portals.pop()
    portals.append((goal, goal))
    corners, left, right = [start], start, start
    step = left_step = right_step = 0
    while step < len(portals):
        apex, (new_left, new_right) = corners[-1], portals[step]
        if cross(left - apex, new_right - apex) > 0:  # the right side has crossed the left: turn round it
            corners, right, step = [*corners, left], left, left_step
        elif cross(right - apex, new_left - apex) < 0:
            corners, left, step = [*corners, right], right, right_step
        else:
            if cross(left - apex, new_left - apex) <= 0:
                left, left_step = new_left, step
            if cross(right - apex, new_right - apex) >= 0:
                right, right_step = new_right, step
        yield Funnel(corners, left, right)
        step += 1
    yield Funnel([*corners, goal], goal, goal)


def _touches(portal: Portal, point: complex) -> bool:
    return segment_distance(*portal, point) <= _TOUCH * abs(portal[0] - portal[1])

"""Adds segments to a `Patch` as fixed edges, under one snapping rule.

A segment bends through any point that lies between its ends and within `merge` of it. Two segments that cross both
bend through the crossing. Each bend leaves only shorter segments, so the work ends, and no segment is ever dropped.
"""

import math
from typing import Any

import numpy as np

from navmesh.geometry.halfedges import NONE, first_of_fan, next_edge, previous_edge, triangle_of
from navmesh.geometry.patch import Patch, can_flip, flip, insert_point, join, restore_delaunay, squared_offset
from navmesh.geometry.plane import clamp, crossing_fraction, lerp
from navmesh.geometry.predicates import orientation
from navmesh.kernels import subkernel


@subkernel
def insert_segment(patch: Patch, start: int, end: int) -> None:
    """Makes a chain of fixed edges run between two points of the patch."""
    _push(patch, start, end)
    while patch.pending_count > 0 and not patch.is_full:
        patch.pending_count -= 1
        start, end = patch.pending[patch.pending_count, 0], patch.pending[patch.pending_count, 1]
        edge = _edge_between(patch, start, end)
        if edge == NONE:
            edge = _make_way(patch, start, end)
        if edge != NONE:
            join(patch, edge, patch.twin[edge], True)
            restore_delaunay(patch)


@subkernel
def bend_fixed_edges(patch: Patch) -> None:
    """Bends each fixed edge through any point that the snapping rule applies to, but that its insertion missed.

    Such a point came after the edge was fixed, or stood beside it and not in its way.
    """
    is_bending = True
    while is_bending:
        is_bending = False
        for edge in range(3 * patch.triangle_count):
            if patch.is_fixed[edge] and patch.twin[edge] >= 0:
                right, left = next_edge(edge), previous_edge(edge)
                if squared_offset(patch, patch.origin[edge], patch.origin[right], patch.origin[left]) <= 1:
                    join(patch, edge, patch.twin[edge], False)
                    join(patch, right, patch.twin[right], True)
                    join(patch, left, patch.twin[left], True)
                    is_bending = True
        restore_delaunay(patch)


@subkernel
def _push(patch: Patch, start: int, end: int) -> None:
    patch.is_full |= patch.pending_count == len(patch.pending)
    if start != end and not patch.is_full:
        patch.pending[patch.pending_count, 0], patch.pending[patch.pending_count, 1] = start, end
        patch.pending_count += 1


@subkernel
def _bend(patch: Patch, start: int, through: int, end: int) -> None:
    """Queues the two segments that replace one which bends through a point."""
    _push(patch, through, end)
    _push(patch, start, through)


@subkernel
def _make_way(patch: Patch, start: int, end: int) -> int:
    """Flips away the edges that cross a segment and returns its edge; or bends the segment, and returns NONE."""
    stop, edge = _way_out(patch, start, end)
    crossed = 0
    while stop == NONE and edge != NONE and patch.twin[edge] >= 0:
        twin = patch.twin[edge]
        if patch.is_fixed[edge]:
            stop = _meeting_point(patch, start, end, edge)
            break
        patch.crossed[crossed, 0], patch.crossed[crossed, 1] = patch.origin[edge], patch.origin[twin]
        crossed += 1
        apex = patch.origin[previous_edge(twin)]
        if apex == end:
            _flip_crossed(patch, start, end, crossed)
            return _edge_between(patch, start, end)
        if squared_offset(patch, start, end, apex) <= 1:
            stop = apex
        edge = next_edge(twin) if _side(patch, start, end, apex) > 0 else previous_edge(twin)
    if stop != NONE:
        _bend(patch, start, stop, end)
    return NONE


@subkernel
def _way_out(patch: Patch, start: int, end: int) -> tuple[int, int]:
    """Returns the neighbour of `start` that the segment bends through, and the first edge in its way, or NONEs."""
    edge = first = first_of_fan(patch.twin, patch.leaving[start])
    stop, blocking, least = NONE, NONE, 1.0
    while True:
        right, left = patch.origin[next_edge(edge)], patch.origin[previous_edge(edge)]
        for neighbour in (right, left):
            if squared_offset(patch, start, end, neighbour) <= least:
                stop, least = neighbour, squared_offset(patch, start, end, neighbour)
        if _side(patch, start, end, right) < 0 < _side(patch, start, end, left):
            blocking = next_edge(edge)
        edge = patch.twin[previous_edge(edge)]
        if edge < 0 or edge == first:
            return stop, blocking


@subkernel
def _meeting_point(patch: Patch, start: int, end: int, edge: int) -> int:
    """Returns the point at which a segment is to meet a fixed edge that it crosses, and bends that edge there.

    An end of either will do if it is near the other. Some end always lies between the other's ends, since the four
    make a quadrilateral, so there is an answer even where rounding spoils the crossing.
    """
    one: Any = np.int64(patch.origin[edge])  # the loop's tuples must have one type
    other: Any = np.int64(patch.origin[next_edge(edge)])
    best, least = NONE, math.inf
    for a, b, point in ((start, end, one), (start, end, other), (one, other, start), (one, other, end)):
        if squared_offset(patch, a, b, point) < least:
            best, least = point, squared_offset(patch, a, b, point)
    join(patch, edge, patch.twin[edge], False)
    if least > 4:
        a, b, origin = patch.points[one], patch.points[other], patch.points[start]
        fraction = clamp(crossing_fraction(a, b, origin, patch.points[end] - origin), 0.0, 1.0)
        new = insert_point(patch, lerp(a, b, fraction), triangle_of(edge))
        if (
            new != NONE
            and squared_offset(patch, start, end, new) + squared_offset(patch, one, other, new) < math.inf
        ):
            best = new
    if best != NONE:
        _bend(patch, one, best, other)
    return best


@subkernel
def _flip_crossed(patch: Patch, start: int, end: int, count: int) -> None:
    """Flips the crossed edges in turn until none crosses. One of them always can be flipped (Sloan, 1993)."""
    for _ in range(count * count):
        kept = 0
        for index in range(count):
            one, other = patch.crossed[index, 0], patch.crossed[index, 1]
            edge = _edge_between(patch, one, other)
            if edge != NONE and can_flip(patch, edge):
                one, other = patch.origin[previous_edge(edge)], patch.origin[previous_edge(patch.twin[edge])]
                flip(patch, edge)
            one_side, other_side = _side(patch, start, end, one), _side(patch, start, end, other)
            if one_side < 0 < other_side or other_side < 0 < one_side:
                patch.crossed[kept, 0], patch.crossed[kept, 1] = one, other
                kept += 1
        count = kept
        if count == 0:
            return


@subkernel
def _side(patch: Patch, start: int, end: int, point: int) -> float:
    if point == end:
        return 0.0
    return orientation(patch.points[start], patch.points[end], patch.points[point], patch.terms)


@subkernel
def _edge_between(patch: Patch, one: int, other: int) -> int:
    """Returns a half-edge between two points, in either direction, or NONE."""
    edge = first = patch.leaving[one]
    while edge >= 0:
        if patch.origin[previous_edge(edge)] == other:
            return previous_edge(edge)
        edge = patch.twin[previous_edge(edge)]
        if edge == first:
            return NONE
    edge = first  # the rim is in the way, so turn the other way too
    while patch.origin[next_edge(edge)] != other:
        if patch.twin[edge] < 0:
            return NONE
        edge = next_edge(patch.twin[edge])
    return edge

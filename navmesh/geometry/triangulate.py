"""Constrained Delaunay triangulation, by `triangle` where it is installed and otherwise by `pythoncdt`.

Where four or more points lie on a circle, as the corners of a rectangle do, any diagonals are Delaunay, and each
library picks its own. So the kernels here flip those diagonals until they fan out from the lowest-numbered point.
That leaves only one choice, and both libraries give the same triangles in the same order.
"""

from functools import cache
from importlib.util import find_spec
from typing import Annotated, TypeAlias

import numpy as np

from navmesh.errors import InvalidInputError, MissingDependencyError
from navmesh.geometry.halfedges import NONE, next_edge, previous_edge, triangle_of
from navmesh.geometry.predicates import CIRCLE_TERMS, is_on_circle, orientation
from navmesh.kernels import kernel, subkernel
from navmesh.support.arrays import ArrayOf, Complexes, Float64s, Floats, Int32s, Int64s, Ints

_Table: TypeAlias = Annotated[Ints, ArrayOf(np.int32, 2)]


def triangulate(points: Floats, segments: Ints) -> Ints:
    """Returns the constrained Delaunay triangles, counter-clockwise, as int32 rows of indices into `points`.

    They cover at least everything that the segments enclose, holes included: the caller drops what it does
    not want. Segments may meet only at their ends. Equal points are merged into the first of them, because
    both libraries crash or hang on those, as they do on NaN.
    """
    if not np.isfinite(points).all():
        raise InvalidInputError("cannot triangulate points that are not finite")
    packed = np.ascontiguousarray(points, np.float64).view(np.complex128).ravel()
    distinct, first, merged = np.unique(packed, return_index=True, return_inverse=True)
    if len(distinct) < 3:
        return np.zeros((0, 3), np.int32)
    ends = np.sort(merged[np.asarray(segments, np.int64).reshape(-1, 2)], axis=1)
    keys = np.unique((ends[:, 0] * len(distinct) + ends[:, 1])[ends[:, 0] != ends[:, 1]])
    edges = np.column_stack(np.divmod(keys, len(distinct)))
    return first[triangulate_distinct(distinct.view(np.float64).reshape(-1, 2), edges)].astype(np.int32)


def triangulate_distinct(points: Floats, segments: Ints) -> Ints:
    """Does what `triangulate` does, for three or more distinct finite points, and no segment given twice.

    Each triangle starts at its lowest-numbered corner, and they are in the order of their first two corners.
    """
    found = (_with_triangle if _backend() == "triangle" else _with_pythoncdt)(points, segments)
    return _in_standard_form(points, segments, found)


@cache
def _backend() -> str:
    for name in ("triangle", "pythoncdt"):
        if find_spec(name):
            return name
    raise MissingDependencyError("navmesh needs a triangulator: pip install pythoncdt")


def _with_triangle(points: Floats, edges: Ints) -> Ints:
    import triangle

    if len(edges):
        result = triangle.triangulate({"vertices": points, "segments": edges.astype(np.int32)}, "pc")
    else:
        result = triangle.triangulate({"vertices": points})
    if len(result["vertices"]) > len(points):
        raise InvalidInputError("cannot triangulate outlines that cross each other")
    return result.get("triangles", np.zeros((0, 3), np.int32))


def _with_pythoncdt(points: Floats, edges: Ints) -> Ints:
    import pythoncdt

    mesh = pythoncdt.Triangulation(
        pythoncdt.VertexInsertionOrder.AUTO, pythoncdt.IntersectingConstraintEdges.NOT_ALLOWED, 0.0
    )
    mesh.insert_vertices(points)
    try:
        if len(edges):
            mesh.insert_edges(np.ascontiguousarray(edges, np.uintc))
    except RuntimeError as error:
        raise InvalidInputError("cannot triangulate outlines that cross each other") from error
    mesh.erase_super_triangle()
    return np.array(mesh.triangles_array()["vertices"], np.int32).reshape(-1, 3)


def _in_standard_form(points: Floats, segments: Ints, triangles: Ints) -> Ints:
    """Returns the triangles with their ties settled, each starting at its lowest corner, in ascending order."""
    corners = np.array(triangles, np.int32).reshape(-1)
    ends = np.ascontiguousarray(segments, np.int32).reshape(-1)
    twins, keys = np.empty_like(corners), np.empty(len(triangles), np.int64)
    lists = np.empty(len(corners) + len(ends), np.int32)
    _find_twins(corners, ends, twins, lists, np.empty((4, len(points)), np.int32))
    _flip_ties(points.view(np.complex128).reshape(-1), corners, twins, lists, np.empty(CIRCLE_TERMS))
    _rotate_to_lowest(corners, keys)
    return corners.reshape(-1, 3).take(keys.argsort(), axis=0)


@kernel
def _find_twins(corners: Int32s, ends: Int32s, twins: Int32s, earlier: Int32s, by_point: _Table) -> None:
    """Pairs the half-edges, except along the segments whose `ends` are given.

    Half-edges and segments are put in linked lists, one for each lower end, so this takes linear time. `earlier`
    holds the links.
    """
    last_edge, last_segment, met_from, met_edge = by_point[0], by_point[1], by_point[2], by_point[3]
    for point in range(len(last_edge)):
        last_edge[point] = last_segment[point] = met_from[point] = NONE
    for edge in range(len(corners)):
        low = min(corners[edge], corners[next_edge(edge)])
        twins[edge], earlier[edge], last_edge[low] = NONE, last_edge[low], edge
    for segment in range(0, len(ends), 2):
        low = min(ends[segment], ends[segment + 1])
        earlier[len(corners) + segment], last_segment[low] = last_segment[low], segment

    for low in range(len(last_edge)):
        segment = last_segment[low]
        while segment != NONE:
            high = max(ends[segment], ends[segment + 1])
            met_from[high], met_edge[high] = low, NONE
            segment = earlier[len(corners) + segment]
        edge = last_edge[low]
        while edge != NONE:
            high = max(corners[edge], corners[next_edge(edge)])
            if met_from[high] != low:
                met_from[high], met_edge[high] = low, edge
            elif met_edge[high] != NONE:
                twins[edge], twins[met_edge[high]] = met_edge[high], edge
            edge = earlier[edge]


@kernel
def _flip_ties(points: Complexes, corners: Int32s, twins: Int32s, lists: Int32s, terms: Float64s) -> None:
    """Flips diagonals until `_should_flip` finds none. Each flip gives an edge a lower end, so this comes to an end."""
    count = len(corners) // 3
    waiting, is_waiting = lists[:count], lists[count:]
    for triangle in range(count):
        waiting[triangle], is_waiting[triangle] = triangle, True
    while count:
        triangle = waiting[count - 1]
        edge = 3 * triangle
        while edge < 3 * triangle + 3 and not _should_flip(points, corners, twins, edge, terms):
            edge += 1
        if edge == 3 * triangle + 3:
            count, is_waiting[triangle] = count - 1, False
            continue
        other = triangle_of(twins[edge])
        _flip(corners, twins, edge)
        if not is_waiting[other]:
            waiting[count], is_waiting[other] = other, True
            count += 1


@subkernel
def _should_flip(points: Floats, corners: Ints, twins: Ints, edge: int, terms: Floats) -> bool:
    """Tells whether the other diagonal is as good as this one, and starts at a lower point."""
    if twins[edge] == NONE:
        return False
    tail, head = corners[edge], corners[next_edge(edge)]
    near, far = corners[previous_edge(edge)], corners[previous_edge(twins[edge])]
    if min(near, far) > min(tail, head):
        return False
    a, b, c, d = points[tail], points[head], points[near], points[far]
    # Points on a circle always make a convex shape, but a product that underflows could fake one.
    return (
        is_on_circle(a, b, c, d, terms) and min(orientation(c, a, d, terms), orientation(d, b, c, terms)) > 0
    )


@subkernel
def _flip(corners: Ints, twins: Ints, edge: int) -> None:
    twin = twins[edge]
    before, twin_before = previous_edge(edge), previous_edge(twin)
    corners[edge], corners[twin] = corners[twin_before], corners[before]
    beyond, twin_beyond = twins[before], twins[twin_before]
    _join(twins, edge, twin_beyond)
    _join(twins, twin, beyond)
    _join(twins, before, twin_before)


@subkernel
def _join(twins: Ints, edge: int, other: int) -> None:
    twins[edge] = other
    if other != NONE:
        twins[other] = edge


@kernel
def _rotate_to_lowest(corners: Int32s, keys: Int64s) -> None:
    """Starts each triangle at its lowest corner, and writes its first edge as a key to sort by."""
    for triangle in range(len(keys)):
        a, b, c = corners[3 * triangle], corners[3 * triangle + 1], corners[3 * triangle + 2]
        while a > min(b, c):
            a, b, c = b, c, a
        corners[3 * triangle], corners[3 * triangle + 1], corners[3 * triangle + 2] = a, b, c
        keys[triangle] = (np.int64(a) << 32) + b

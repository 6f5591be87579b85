"""An incremental Delaunay triangulation inside one triangle, which carving uses.

`begin` sets the outer triangle, whose three sides are the patch's *rim*. `split_rim` and `insert_point` add points,
and `constraints.py` adds *fixed* edges, which are never flipped. Each change lists the edges that may no longer be
Delaunay, and `restore_delaunay` flips those.

Exact predicates decide every change inside the patch, so only the rounding of a point on its rim can turn a sliver
over. Points within `merge` of each other are one.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, first_of_fan, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import cross, dot, lerp, nearest_on_segment, norm, scaled
from navmesh.geometry.predicates import TERMS, orientation
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.support.arrays import Bools, Floats, Ints

_FLAT = 1 / 64  # the height, in merge distances, under which rounding could turn a placed triangle over
_FLAT_PASSES = 4  # flips can move a flat triangle to a slot that the pass has left behind


class Patch(Bundle):
    """The points and half-edges of one patch. The same memory serves one patch after another."""

    merge: float = scalar(float)  # see Tolerances
    is_full: bool = scalar(bool)  # then the content is useless: make room and start again

    points: Floats = column(np.complex128)
    leaving: Ints = column(np.int32)  # by point: a half-edge that starts there
    sides: Ints = column(np.int32)  # by point: a bit for each side of the outer triangle that it lies on
    point_count: int = scalar(int)

    # By half-edge. On side i of the outer triangle, the twin is -1 - i.
    origin: Ints = column(np.int32)
    twin: Ints = column(np.int32)
    is_fixed: Bools = column(np.bool_)
    is_suspect: Bools = column(np.bool_)
    suspects: Ints = column(np.int32)  # edges that may not be Delaunay
    suspect_count: int = scalar(int)
    triangle_count: int = scalar(int)
    crossed: Ints = column(np.int32, 2)  # the ends of the edges in a segment's way
    pending: Ints = column(np.int32, 2)  # the ends of the segments that are still to be fixed
    pending_count: int = scalar(int)
    terms: Floats = column(np.float64)

    def make_room(self, points: int) -> None:
        """Empties the patch, and gives it room for this many points."""
        self.renew(points, "points", "leaving", "sides", "pending")
        self.renew(6 * points, "origin", "twin", "is_fixed", "is_suspect", "suspects", "crossed")
        self.renew(TERMS, "terms")
        self.is_full = False


@subkernel
def begin(patch: Patch, a: complex, b: complex, c: complex) -> None:
    """Starts the patch again as the one counter-clockwise triangle abc."""
    patch.points[0], patch.points[1], patch.points[2] = a, b, c
    patch.sides[0], patch.sides[1], patch.sides[2] = 0b101, 0b011, 0b110
    patch.point_count, patch.triangle_count, patch.pending_count = 3, 1, 0
    while patch.suspect_count > 0:
        patch.suspect_count -= 1
        patch.is_suspect[patch.suspects[patch.suspect_count]] = False
    _set_corners(patch, 0, 0, 1, 2)
    for side in range(3):
        join(patch, side, -1 - side, True)


@subkernel
def start_of(patch: Patch, edge: int) -> complex:
    """Returns the point at which a half-edge starts."""
    return patch.points[patch.origin[edge]]


@subkernel
def split_rim(patch: Patch, edge: int, point: complex) -> int:
    """Puts a new point on an outer edge, and returns the half of `edge` that starts there."""
    if not _has_room(patch):
        return edge
    _split_edge(patch, edge, point)
    _flip_inverted(patch, patch.point_count - 1)
    # At once: rounding moves the next point off the side, which could turn over a sliver that lay along it.
    restore_delaunay(patch)
    return first_of_fan(patch.twin, patch.leaving[patch.point_count - 1])


@subkernel
def _flip_inverted(patch: Patch, point: int) -> None:
    """Flips away the slivers that a rounded point on the rim has turned over, as they would block other flips.

    The triangle on the rim may stay inverted for several flips. Each gives the point one more edge, so they end.
    """
    edge, here = first_of_fan(patch.twin, patch.leaving[point]), patch.points[point]
    while edge >= 0:
        far, back = next_edge(edge), previous_edge(edge)
        if not patch.is_fixed[far] and _side_of(patch, far, here) <= 0:
            twin = patch.twin[far]
            if (
                patch.sides[point] & patch.sides[patch.origin[previous_edge(twin)]] == 0
                and (patch.twin[edge] < 0 or _side_of(patch, next_edge(twin), here) > 0)
                and (patch.twin[back] < 0 or _side_of(patch, previous_edge(twin), here) > 0)
            ):
                flip(patch, far)
                edge = 3 * triangle_of(far)
                continue
        edge = patch.twin[back]


@subkernel
def _split_edge(patch: Patch, edge: int, point: complex) -> None:
    """Adds a point on an edge, and cuts the triangles on both sides of it in two."""
    twin, is_fixed, new = patch.twin[edge], patch.is_fixed[edge], _add_point(patch, point)
    if twin < 0:
        patch.sides[new] = 1 << (-1 - twin)
    first, second = _halve(patch, edge, new)
    twin_first, twin_second = (twin, twin) if twin < 0 else _halve(patch, twin, new)
    join(patch, first, twin_second, is_fixed)
    join(patch, second, twin_first, is_fixed)


@subkernel
def insert_point(patch: Patch, point: complex, near: int) -> int:
    """Adds a point and returns its index, or that of a point that is there already, or NONE if it is outside.

    `near` is the triangle at which to start looking.
    """
    triangle, on_edge = _locate(patch, point, near), NONE
    for edge in range(3 * triangle, 3 * triangle + 3):
        for is_across in (False, True):
            corner = previous_edge(patch.twin[edge]) if is_across and patch.twin[edge] >= 0 else edge
            gap = start_of(patch, corner) - point
            if dot(gap, gap) <= patch.merge * patch.merge:
                return patch.origin[corner]
        if _side_of(patch, edge, point) <= 0:
            on_edge = edge
    if (on_edge != NONE and patch.twin[on_edge] < 0) or not _has_room(patch):
        return NONE
    if on_edge == NONE:
        _split_triangle(patch, triangle, _add_point(patch, point))
    else:
        _split_edge(patch, on_edge, point)
    restore_delaunay(patch)
    return patch.point_count - 1


@subkernel
def restore_delaunay(patch: Patch) -> None:
    """Flips each suspect edge whose two opposite angles add up to a half turn and more than rounding could add."""
    while patch.suspect_count > 0:
        patch.suspect_count -= 1
        edge = patch.suspects[patch.suspect_count]
        patch.is_suspect[edge] = False
        if not patch.is_fixed[edge]:
            twin = patch.twin[edge]
            a, b = start_of(patch, edge), start_of(patch, twin)
            c, d = start_of(patch, previous_edge(edge)), start_of(patch, previous_edge(twin))
            at_c = complex(dot(a - c, b - c), cross(a - c, b - c))
            at_d = complex(dot(b - d, a - d), cross(b - d, a - d))
            both = at_c * at_d
            is_wide = both.imag < -1e-12 * abs(both.real) or (at_c.real < 0 and at_d.real < 0 < both.real)
            if is_wide and can_flip(patch, edge):
                flip(patch, edge)


@subkernel
def remove_flat_triangles(patch: Patch) -> None:
    """Adds a Steiner point beside each flat triangle, so that its long edge is flipped away.

    Where a tiny edge lies close along a long one, both diagonals of the strip between them leave a flat triangle.
    """
    for _ in range(_FLAT_PASSES):
        before = patch.point_count
        for edge in range(3 * patch.triangle_count):
            if patch.is_fixed[edge]:
                continue
            twin, apex = patch.twin[edge], patch.origin[previous_edge(edge)]
            if squared_offset(patch, patch.origin[edge], patch.origin[twin], apex) > _FLAT * _FLAT:
                continue
            a, b = start_of(patch, edge), start_of(patch, twin)
            c, d = patch.points[apex], start_of(patch, previous_edge(twin))
            near, far = (a, b) if dot(c - a, c - a) < dot(c - b, c - b) else (b, a)
            point = lerp(near, nearest_on_segment(far, d, near), 0.5)
            if not _is_well_inside(patch, triangle_of(twin), point, _FLAT * patch.merge):
                point = _incenter(a, b, d)  # it sees the long edge at an obtuse angle, which forces the flip
            if _is_well_inside(patch, triangle_of(twin), point, _FLAT * patch.merge) and _has_room(patch):
                _split_triangle(patch, triangle_of(twin), _add_point(patch, point))
                restore_delaunay(patch)
        if patch.point_count == before:
            return


@subkernel
def squared_offset(patch: Patch, start: int, end: int, point: int) -> float:
    """Returns the square of a point's distance from a segment, in units of `merge`.

    It is inf unless the point lies between the ends, which means inside the circle that has the segment as its
    diameter.
    """
    a, b, c = patch.points[start], patch.points[end], patch.points[point]
    if dot(a - c, b - c) >= 0:
        return math.inf
    aside = cross(a - c, b - c) / patch.merge
    return aside * aside / dot(b - a, b - a)


@subkernel
def _incenter(a: complex, b: complex, c: complex) -> complex:
    ab, ac = norm(b - a), norm(c - a)
    return a + scaled(scaled(b - a, ac) + scaled(c - a, ab), 1 / (ab + ac + norm(c - b)))


@subkernel
def _is_well_inside(patch: Patch, triangle: int, point: complex, margin: float) -> bool:
    for edge in range(3 * triangle, 3 * triangle + 3):
        a, b = start_of(patch, edge), start_of(patch, next_edge(edge))
        if cross(b - a, point - a) <= margin * norm(b - a):
            return False
    return True


@subkernel
def _locate(patch: Patch, point: complex, triangle: int) -> int:
    """Returns the triangle that holds a point, by walking toward the point from `triangle`.

    In a Delaunay triangulation the walk meets no triangle twice. If it goes on for longer, every triangle is tried.
    """
    count = patch.triangle_count
    for step in range(2 * count):
        for edge in range(3 * triangle, 3 * triangle + 3):
            if patch.twin[edge] >= 0 and _side_of(patch, edge, point) < 0:
                triangle = triangle_of(patch.twin[edge]) if step < count else step - count
                break
        else:
            break
    return triangle


@hot_subkernel
def _side_of(patch: Patch, edge: int, point: complex) -> float:
    """Returns a positive number if the point is to the left of the half-edge, and 0 if it is on its line."""
    return orientation(start_of(patch, edge), start_of(patch, next_edge(edge)), point, patch.terms)


@subkernel
def can_flip(patch: Patch, edge: int) -> bool:
    """Tells whether the two triangles at an inner edge make a strictly convex quadrilateral.

    Points on one side of the patch count as in line, though rounding moves them off it.
    """
    one, other = patch.origin[previous_edge(edge)], patch.origin[previous_edge(patch.twin[edge])]
    if patch.sides[one] & patch.sides[other]:
        return False
    a, b = start_of(patch, edge), start_of(patch, next_edge(edge))
    c, d = patch.points[one], patch.points[other]
    return orientation(c, a, d, patch.terms) > 0 and orientation(d, b, c, patch.terms) > 0


@subkernel
def flip(patch: Patch, edge: int) -> None:
    """Replaces an inner edge with the other diagonal of its two triangles."""
    twin = patch.twin[edge]
    a, b, bc, ca = patch.origin[edge], patch.origin[twin], next_edge(edge), previous_edge(edge)
    ad, db = next_edge(twin), previous_edge(twin)
    c, d = patch.origin[ca], patch.origin[db]
    outer = (
        _twin_and_fixed(patch, ca),
        _twin_and_fixed(patch, ad),
        _twin_and_fixed(patch, db),
        _twin_and_fixed(patch, bc),
    )
    first, second = 3 * triangle_of(edge), 3 * triangle_of(twin)
    _set_corners(patch, first, c, a, d)
    _set_corners(patch, second, d, b, c)
    join(patch, first, outer[0][0], outer[0][1])
    join(patch, first + 1, outer[1][0], outer[1][1])
    join(patch, second, outer[2][0], outer[2][1])
    join(patch, second + 1, outer[3][0], outer[3][1])
    join(patch, first + 2, second + 2, False)


@subkernel
def _halve(patch: Patch, edge: int, new: int) -> tuple[int, int]:
    """Cuts a triangle from the point `new` on `edge` to the far corner. Returns the edge's halves, unjoined."""
    bc, ca = next_edge(edge), previous_edge(edge)
    a, b, c = patch.origin[edge], patch.origin[bc], patch.origin[ca]
    (bc_twin, bc_is_fixed), (ca_twin, ca_is_fixed) = _twin_and_fixed(patch, bc), _twin_and_fixed(patch, ca)
    first, second = 3 * triangle_of(edge), 3 * patch.triangle_count
    patch.triangle_count += 1
    _set_corners(patch, first, a, new, c)
    _set_corners(patch, second, new, b, c)
    join(patch, first + 2, ca_twin, ca_is_fixed)
    join(patch, second + 1, bc_twin, bc_is_fixed)
    join(patch, first + 1, second + 2, False)
    return first, second


@subkernel
def _split_triangle(patch: Patch, triangle: int, new: int) -> None:
    """Cuts a triangle in three at the point `new`."""
    first, second, third = 3 * triangle, 3 * patch.triangle_count, 3 * patch.triangle_count + 3
    a, b, c = patch.origin[first], patch.origin[first + 1], patch.origin[first + 2]
    patch.triangle_count += 2
    join(patch, second, patch.twin[first + 1], patch.is_fixed[first + 1])
    join(patch, third, patch.twin[first + 2], patch.is_fixed[first + 2])
    _set_corners(patch, first, a, b, new)
    _set_corners(patch, second, b, c, new)
    _set_corners(patch, third, c, a, new)
    join(patch, first, patch.twin[first], patch.is_fixed[first])
    _pair(patch, first + 1, second + 2, False)
    _pair(patch, second + 1, third + 2, False)
    _pair(patch, third + 1, first + 2, False)


@subkernel
def _set_corners(patch: Patch, first: int, a: int, b: int, c: int) -> None:
    """Gives the triangle at half-edge `first` its corners."""
    patch.origin[first], patch.origin[first + 1], patch.origin[first + 2] = a, b, c
    patch.leaving[a], patch.leaving[b], patch.leaving[c] = first, first + 1, first + 2


@hot_subkernel
def join(patch: Patch, edge: int, twin: int, is_fixed: bool) -> None:
    """Makes two half-edges twins, and lists their edge as suspect unless it is fixed."""
    _pair(patch, edge, twin, is_fixed)
    if not (is_fixed or patch.is_suspect[edge]):
        patch.is_suspect[edge], patch.suspects[patch.suspect_count] = True, edge
        patch.suspect_count += 1


@hot_subkernel
def _pair(patch: Patch, edge: int, twin: int, is_fixed: bool) -> None:
    patch.twin[edge], patch.is_fixed[edge] = twin, is_fixed
    if twin >= 0:
        patch.twin[twin], patch.is_fixed[twin] = edge, is_fixed


@subkernel
def _twin_and_fixed(patch: Patch, edge: int) -> tuple[int, bool]:
    return patch.twin[edge], patch.is_fixed[edge]


@subkernel
def _has_room(patch: Patch) -> bool:
    """Tells whether another point fits, and sets `is_full` if not."""
    patch.is_full |= patch.point_count == len(patch.points)
    return not patch.is_full


@subkernel
def _add_point(patch: Patch, point: complex) -> int:
    patch.points[patch.point_count], patch.sides[patch.point_count] = point, 0
    patch.point_count += 1
    return patch.point_count - 1

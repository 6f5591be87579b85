"""A small triangulation that grows inside one base triangle: split, flip, and keep Delaunay."""

import numpy as np

from navmesh.geometry.halfedges import NONE, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import cross, dot, nearest_on_segment, norm, segment_distance
from navmesh.kernels import Bundle, column, scalar, subkernel
from navmesh.support.arrays import Bools, Floats, Ints

# As a share of `merge`: nearer than this, sides cannot be told. Edges that are not fixed snap no farther, since
# many may pass close to one point.
_ROUNDING = 1 / 256


class Patch(Bundle):
    merge: float = scalar(float)  # see Tolerances
    is_full: bool = scalar(bool)  # then the content is useless: make room and start again

    points: Floats = column(np.complex128)
    leaving: Ints = column(np.int32)  # by point: a half-edge that starts there
    point_count: int = scalar(int)

    # By half-edge. On side i of the base triangle, the twin is -1 - i.
    origin: Ints = column(np.int32)
    twin: Ints = column(np.int32)
    is_fixed: Bools = column(np.bool_)
    is_doubted: Bools = column(np.bool_)
    doubts: Ints = column(np.int32)  # edges that may not be Delaunay
    doubt_count: int = scalar(int)
    triangle_count: int = scalar(int)
    crossed: Ints = column(np.int32, 2)  # the ends of the edges in a segment's way

    def make_room(self, points: int) -> None:
        self.resize(points, "points", "leaving")
        self.resize(6 * points, "origin", "twin", "is_fixed", "is_doubted", "doubts", "crossed")
        self.is_doubted[:] = self.is_full = False


@subkernel
def begin(patch: Patch, a: complex, b: complex, c: complex) -> None:
    patch.points[0], patch.points[1], patch.points[2] = a, b, c
    patch.point_count, patch.triangle_count, patch.doubt_count = 3, 1, 0
    _put(patch, 0, 0, 1, 2)
    for side in range(3):
        join(patch, side, -1 - side, True)


@subkernel
def start_of(patch: Patch, edge: int) -> complex:
    return patch.points[patch.origin[edge]]


@subkernel
def split_edge(patch: Patch, edge: int, point: complex) -> int:
    """Put a new point on an edge. Returns the half of `edge` that starts there."""
    if not _has_room(patch):
        return edge
    twin, is_fixed, new = patch.twin[edge], patch.is_fixed[edge], _add_point(patch, point)
    first, second = _halve(patch, edge, new)
    twin_first, twin_second = (twin, twin) if twin < 0 else _halve(patch, twin, new)
    join(patch, first, twin_second, is_fixed)
    join(patch, second, twin_first, is_fixed)
    return second


@subkernel
def insert_point(patch: Patch, point: complex) -> int:
    """Add a point that lies inside, or find the one that is there already."""
    triangle = _locate(patch, point)
    for edge in range(3 * triangle, 3 * triangle + 3):
        for near in range(2):  # its own corners, and those just across
            corner = edge if near == 0 or patch.twin[edge] < 0 else previous_edge(patch.twin[edge])
            if norm(start_of(patch, corner) - point) <= patch.merge:
                return patch.origin[corner]
    nearest, least = NONE, _ROUNDING * patch.merge
    for edge in range(3 * triangle, 3 * triangle + 3):
        distance = segment_distance(start_of(patch, edge), start_of(patch, next_edge(edge)), point)
        if distance < least and patch.twin[edge] >= 0:
            nearest, least = edge, distance
    if nearest != NONE:
        split_edge(
            patch,
            nearest,
            nearest_on_segment(start_of(patch, nearest), start_of(patch, next_edge(nearest)), point),
        )
    elif _has_room(patch):
        _split_triangle(patch, triangle, _add_point(patch, point))
    restore_delaunay(patch)
    return patch.point_count - 1


@subkernel
def restore_delaunay(patch: Patch) -> None:
    """Flip each doubted edge whose two opposite angles add up to more than a half turn."""
    while patch.doubt_count > 0:
        patch.doubt_count -= 1
        edge = patch.doubts[patch.doubt_count]
        patch.is_doubted[edge] = False
        if can_flip(patch, edge):
            a, b = start_of(patch, edge), start_of(patch, next_edge(edge))
            c, d = start_of(patch, previous_edge(edge)), start_of(patch, previous_edge(patch.twin[edge]))
            sine = cross(a - c, b - c) * dot(b - d, a - d) + dot(a - c, b - c) * cross(b - d, a - d)
            if sine < -1e-12 * norm(a - c) * norm(b - c) * norm(a - d) * norm(b - d):
                flip(patch, edge)


@subkernel
def _locate(patch: Patch, point: complex) -> int:
    """Walk toward the point. In a Delaunay triangulation no triangle comes twice; if one does, try them all."""
    count = patch.triangle_count
    triangle = count - 1
    for step in range(2 * count):
        for edge in range(3 * triangle, 3 * triangle + 3):
            a, b = start_of(patch, edge), start_of(patch, next_edge(edge))
            if patch.twin[edge] >= 0 and cross(a - point, b - point) < 0:
                triangle = triangle_of(patch.twin[edge]) if step < count else step - count
                break
        else:
            break
    return triangle


@subkernel
def can_flip(patch: Patch, edge: int) -> bool:
    if patch.is_fixed[edge]:
        return False
    a, b = start_of(patch, edge), start_of(patch, next_edge(edge))
    c, d = start_of(patch, previous_edge(edge)), start_of(patch, previous_edge(patch.twin[edge]))
    return _turns_left(c, a, d) and _turns_left(d, b, c)


@subkernel
def _turns_left(a: complex, b: complex, c: complex) -> bool:
    """Beyond the doubt of rounding."""
    return cross(b - a, c - b) > 1e-15 * norm(b - a) * norm(c - b)


@subkernel
def flip(patch: Patch, edge: int) -> None:
    twin = patch.twin[edge]
    a, b, bc, ca = patch.origin[edge], patch.origin[twin], next_edge(edge), previous_edge(edge)
    ad, db = next_edge(twin), previous_edge(twin)
    c, d = patch.origin[ca], patch.origin[db]
    outer = _outside(patch, ca), _outside(patch, ad), _outside(patch, db), _outside(patch, bc)
    first, second = 3 * triangle_of(edge), 3 * triangle_of(twin)
    _put(patch, first, c, a, d)
    _put(patch, second, d, b, c)
    join(patch, first, outer[0][0], outer[0][1])
    join(patch, first + 1, outer[1][0], outer[1][1])
    join(patch, second, outer[2][0], outer[2][1])
    join(patch, second + 1, outer[3][0], outer[3][1])
    join(patch, first + 2, second + 2, False)


@subkernel
def _halve(patch: Patch, edge: int, new: int) -> tuple[int, int]:
    """Cut a triangle from the point `new` on `edge` to the far corner. Returns the edge's halves, unjoined."""
    bc, ca = next_edge(edge), previous_edge(edge)
    a, b, c = patch.origin[edge], patch.origin[bc], patch.origin[ca]
    (bc_twin, bc_is_fixed), (ca_twin, ca_is_fixed) = _outside(patch, bc), _outside(patch, ca)
    first, second = 3 * triangle_of(edge), 3 * patch.triangle_count
    patch.triangle_count += 1
    _put(patch, first, a, new, c)
    _put(patch, second, new, b, c)
    join(patch, first + 2, ca_twin, ca_is_fixed)
    join(patch, second + 1, bc_twin, bc_is_fixed)
    join(patch, first + 1, second + 2, False)
    return first, second


@subkernel
def _split_triangle(patch: Patch, triangle: int, new: int) -> None:
    first, second, third = 3 * triangle, 3 * patch.triangle_count, 3 * patch.triangle_count + 3
    a, b, c = patch.origin[first], patch.origin[first + 1], patch.origin[first + 2]
    patch.triangle_count += 2
    join(patch, second, patch.twin[first + 1], patch.is_fixed[first + 1])
    join(patch, third, patch.twin[first + 2], patch.is_fixed[first + 2])
    _put(patch, first, a, b, new)
    _put(patch, second, b, c, new)
    _put(patch, third, c, a, new)
    join(patch, first + 1, second + 2, False)
    join(patch, second + 1, third + 2, False)
    join(patch, third + 1, first + 2, False)


@subkernel
def _put(patch: Patch, first: int, a: int, b: int, c: int) -> None:
    """Give the triangle at half-edge `first` its corners, and doubt its edges."""
    for edge in range(first, first + 3):
        patch.origin[edge], patch.leaving[a] = a, edge
        a, b, c = b, c, a
        if not patch.is_doubted[edge]:
            patch.is_doubted[edge], patch.doubts[patch.doubt_count] = True, edge
            patch.doubt_count += 1


@subkernel
def join(patch: Patch, edge: int, twin: int, is_fixed: bool) -> None:
    patch.twin[edge], patch.is_fixed[edge] = twin, is_fixed
    if twin >= 0:
        patch.twin[twin], patch.is_fixed[twin] = edge, is_fixed


@subkernel
def _outside(patch: Patch, edge: int) -> tuple[int, bool]:
    return patch.twin[edge], patch.is_fixed[edge]


@subkernel
def _has_room(patch: Patch) -> bool:
    patch.is_full = patch.point_count == len(patch.points)
    return not patch.is_full


@subkernel
def _add_point(patch: Patch, point: complex) -> int:
    patch.points[patch.point_count] = point
    patch.point_count += 1
    return patch.point_count - 1

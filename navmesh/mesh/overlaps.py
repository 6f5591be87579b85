"""Finding where two tiles cover the same ground on the same floor."""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import cross, greater, lerp, lesser, norm, scaled
from navmesh.geometry.poses import Pose
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.build import BuiltTile
from navmesh.mesh.heights import height_at
from navmesh.mesh.index import leaf_triangle, next_leaf
from navmesh.mesh.layout import FIXED
from navmesh.mesh.mesh import Mesh
from navmesh.support.arrays import Floats

_MOST_CORNERS = 24  # each of three clips can at most double the corners, whatever rounding does


class _Overlap(Bundle):
    # From the first tile's coordinates to the other's.
    turn: complex = scalar(complex)
    shift: complex = scalar(complex)
    lift: float = scalar(float)

    weld: float = scalar(float)
    step: float = scalar(float)
    ring: Floats = column(np.complex128)
    clipped: Floats = column(np.complex128)
    found: complex = scalar(complex)
    found_height: float = scalar(float)


def find_overlap(
    one: BuiltTile, pose: Pose, other: BuiltTile, other_pose: Pose, weld: float, step: float
) -> Floats | None:
    """Returns a place where two tiles have ground within a step of each other, or None. A hairline does not count."""
    relative = other_pose.inverse() @ pose
    matrix, (x, y, lift) = relative.matrix, relative.position
    overlap = _Overlap(
        turn=complex(matrix[0, 0], matrix[1, 0]), shift=complex(x, y), lift=lift, weld=weld, step=step
    )
    overlap.resize(_MOST_CORNERS, "ring", "clipped")
    low, high = relative.inverse().bounds(other.bounds)
    if not _overlaps(one.mesh, other.mesh, overlap, complex(*low[:2]), complex(*high[:2])):
        return None
    return other_pose.apply(np.array([overlap.found.real, overlap.found.imag, overlap.found_height]))


@kernel
def _overlaps(one: Mesh, other: Mesh, overlap: _Overlap, low: complex, high: complex) -> bool:
    leaf = next_leaf(one, FIXED, NONE, low, high)
    while leaf != NONE:
        first = 3 * leaf_triangle(leaf)
        a = one.xy[first] * overlap.turn + overlap.shift
        b = one.xy[first + 1] * overlap.turn + overlap.shift
        c = one.xy[first + 2] * overlap.turn + overlap.shift
        least = complex(lesser(a.real, lesser(b.real, c.real)), lesser(a.imag, lesser(b.imag, c.imag)))
        most = complex(greater(a.real, greater(b.real, c.real)), greater(a.imag, greater(b.imag, c.imag)))
        near = next_leaf(other, FIXED, NONE, least, most)
        while near != NONE:
            overlap.ring[0], overlap.ring[1], overlap.ring[2] = a, b, c
            count = _clip(other, leaf_triangle(near), overlap)
            if count and _is_same_floor(one, leaf_triangle(leaf), other, leaf_triangle(near), overlap, count):
                return True
            near = next_leaf(other, FIXED, near, least, most)
        leaf = next_leaf(one, FIXED, leaf, low, high)
    return False


@subkernel
def _clip(mesh: Mesh, triangle: int, overlap: _Overlap) -> int:
    """Keeps the part of the ring that is well inside a triangle. Returns how many corners that has."""
    count, ring, clipped = 3, overlap.ring, overlap.clipped
    for side in range(3):
        a, b, kept = mesh.xy[3 * triangle + side], mesh.xy[3 * triangle + (side + 1) % 3], 0
        for corner in range(count):
            here, there = ring[corner], ring[(corner + 1) % count]
            depth = cross(b - a, here - a) / norm(b - a) - 2 * overlap.weld
            next_depth = cross(b - a, there - a) / norm(b - a) - 2 * overlap.weld
            if depth > 0:
                clipped[kept] = here
                kept += 1
            if (depth > 0) != (next_depth > 0):
                clipped[kept] = lerp(here, there, depth / (depth - next_depth))
                kept += 1
        count = kept
        for corner in range(count):
            ring[corner] = clipped[corner]
    return count


@subkernel
def _is_same_floor(one: Mesh, own: int, other: Mesh, triangle: int, overlap: _Overlap, count: int) -> bool:
    lowest, highest, middle = math.inf, -math.inf, 0j
    for corner in range(count):
        point = overlap.ring[corner]
        mine = height_at(one, own, (point - overlap.shift) * overlap.turn.conjugate()) + overlap.lift
        rise = mine - height_at(other, triangle, point)
        lowest, highest, middle = (
            lesser(rise, lowest),
            greater(rise, highest),
            middle + scaled(point, 1 / count),
        )
    overlap.found, overlap.found_height = middle, height_at(other, triangle, middle)
    return lowest <= overlap.step + overlap.weld and highest >= -overlap.step - overlap.weld

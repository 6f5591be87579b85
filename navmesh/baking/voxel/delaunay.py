"""A Delaunay triangulation that starts as one triangle and takes one point at a time."""

import numpy as np

from navmesh.baking.voxel.heightfield import NONE
from navmesh.geometry.halfedges import next_edge
from navmesh.kernels import Bundle, column, scalar, subkernel
from navmesh.support.arrays import Bools, Floats, Ints


class Patch(Bundle):
    point_count: int = scalar(int)
    x: Floats = column(np.float64)
    y: Floats = column(np.float64)
    height: Floats = column(np.float64)

    count: int = scalar(int)  # triangles
    tail: Ints = column(np.int64)  # by half-edge, the point it starts at
    twin: Ints = column(np.int64)
    changed: Bools = column(np.bool_)  # by triangle
    waiting: Ints = column(np.int64)  # triangles whose first edge may need a flip

    def fit(self, most_points: int) -> None:
        self.at_least(most_points, "x", "y", "height")
        self.at_least(6 * most_points, "tail", "twin", "waiting", "changed")


@subkernel
def add_point(patch: Patch, x: float, y: float, height: float) -> int:
    point = patch.point_count
    patch.x[point], patch.y[point], patch.height[point] = x, y, height
    patch.point_count += 1
    return point


@subkernel
def set_triangle(patch: Patch, triangle: int, a: int, b: int, c: int, ab: int, bc: int, ca: int) -> None:
    """Give a triangle its three points and the twins of its three edges."""
    edge = 3 * triangle
    patch.tail[edge], patch.tail[edge + 1], patch.tail[edge + 2] = a, b, c
    patch.twin[edge], patch.twin[edge + 1], patch.twin[edge + 2] = ab, bc, ca
    patch.changed[triangle] = True
    for own in range(edge, edge + 3):
        if patch.twin[own] != NONE:
            patch.twin[patch.twin[own]] = own


@subkernel
def insert(patch: Patch, point: int, edge: int, on_border: bool) -> None:
    """Insert a point that lies in the triangle of `edge`, or with `on_border` on that outer edge itself."""
    second = next_edge(edge)
    third = next_edge(second)
    a, b, c = patch.tail[edge], patch.tail[second], patch.tail[third]
    ab, bc, ca = patch.twin[edge], patch.twin[second], patch.twin[third]
    old, new = edge // 3, patch.count
    set_triangle(patch, old, b, c, point, bc, NONE, NONE)
    set_triangle(patch, new, c, a, point, ca, NONE, 3 * old + 1)
    patch.waiting[0], patch.waiting[1], patch.waiting[2] = old, new, new + 1
    if not on_border:
        set_triangle(patch, new + 1, a, b, point, ab, 3 * old + 2, 3 * new + 1)
    patch.count += 1 if on_border else 2
    _flip_outward(patch, point, 2 if on_border else 3)


@subkernel
def _flip_outward(patch: Patch, point: int, waiting: int) -> None:
    """Flip the edges that face the new point, until no circumcircle holds it."""
    while waiting:
        waiting -= 1
        near = patch.waiting[waiting]
        edge = patch.twin[3 * near]
        if edge == NONE:
            continue
        second = next_edge(edge)
        third, far = next_edge(second), edge // 3
        a, b, opposite = patch.tail[second], patch.tail[edge], patch.tail[third]
        if _in_circle(patch, b, a, opposite, point):
            from_b, to_a = patch.twin[3 * near + 1], patch.twin[3 * near + 2]
            from_a, to_b = patch.twin[second], patch.twin[third]
            set_triangle(patch, near, a, opposite, point, from_a, NONE, to_a)
            set_triangle(patch, far, opposite, b, point, to_b, from_b, 3 * near + 1)
            patch.waiting[waiting], patch.waiting[waiting + 1] = near, far
            waiting += 2


@subkernel
def _in_circle(patch: Patch, a: int, b: int, c: int, point: int) -> bool:
    ax, ay = patch.x[a] - patch.x[point], patch.y[a] - patch.y[point]
    bx, by = patch.x[b] - patch.x[point], patch.y[b] - patch.y[point]
    cx, cy = patch.x[c] - patch.x[point], patch.y[c] - patch.y[point]
    return (
        (ax * ax + ay * ay) * (bx * cy - by * cx)
        + (bx * bx + by * by) * (cx * ay - cy * ax)
        + (cx * cx + cy * cy) * (ax * by - ay * bx)
    ) > 1e-7

"""Casts lines of sight at a 3D level's triangles, which are kept in a bounding volume hierarchy.

Both sides of a face block. An end that lies on a face is in front of it, so a point on a floor is seen from above
and not from below. Edges count as part of a face, so no ray slips between two.
"""

import math

import numpy as np

from navmesh.geometry.plane import clamp, greater, lesser
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, scalar, subkernel
from navmesh.sight.rays import (
    FRACTION,
    Ray,
    Vector,
    cross,
    dot,
    is_settled,
    length,
    minus,
    ray_of,
    record_hit,
    times,
)
from navmesh.support.arrays import Float64Rows, Floats, Int32s, Ints

_LEAF_SIZE = 4
_EDGE_SLACK = 1 / 256  # of a ray's `touch`; well under its lift


class TriangleTree(Bundle):
    """A binary tree of boxes over the triangles, which are sorted so that each leaf's are together."""

    corners: Floats = column(np.float64, 3, 3)
    normals: Floats = column(np.float64, 3)  # unit vectors; the corners run counter-clockwise round them
    # By node. A leaf has `count` triangles from `first`. Any other has none, and its children are `first` and the next.
    boxes: Floats = column(np.float64, 2, 3)
    first: Ints = column(np.int32)
    count: Ints = column(np.int32)
    depth: int = scalar(int)
    size: float = scalar(float)  # the level's diagonal


def tree_of(corners: Floats) -> TriangleTree:
    """Builds the tree of (n, 3, 3) triangles. Those with no area are left out."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lengths = np.linalg.norm(normals, axis=1)
    kept = np.flatnonzero(lengths > 0)
    tree = TriangleTree(corners=corners[kept], normals=normals[kept] / lengths[kept, None])
    if len(kept):
        tree.renew(2 * len(kept), "boxes", "first", "count")
        order, centers = np.arange(len(kept), dtype=np.int32), tree.corners.mean(axis=1)
        nodes = _split_nodes(tree, centers, order, np.zeros(2 * len(kept), np.int32))
        tree.corners, tree.normals = tree.corners[order], tree.normals[order]
        tree.resize(nodes, "boxes", "first", "count")
        _fit_boxes(tree)
        tree.size = math.dist(*tree.boxes[0])
    return tree


@kernel
def _split_nodes(tree: TriangleTree, centers: Float64Rows, order: Int32s, depths: Int32s) -> int:
    """Cuts each node in the middle of its longest side, sorts `order` to match, and returns the number of nodes."""
    tree.count[0], node, nodes = len(order), 0, 1
    while node < nodes:
        first, stop = tree.first[node], tree.first[node] + tree.count[node]
        if stop - first > _LEAF_SIZE:
            middle = _partition(centers, order, first, stop)
            tree.first[nodes], tree.count[nodes] = first, middle - first
            tree.first[nodes + 1], tree.count[nodes + 1] = middle, stop - middle
            tree.first[node], tree.count[node] = nodes, 0
            tree.depth = depths[nodes] = depths[nodes + 1] = depths[node] + 1
            nodes += 2
        node += 1
    return nodes


@subkernel
def _partition(centers: Floats, order: Ints, first: int, stop: int) -> int:
    """Sorts order[first:stop] into two groups, and returns the index at which the second starts."""
    longest, widest, cut = 0, -1.0, 0.0
    for axis in range(3):
        low, high = math.inf, -math.inf
        for index in range(first, stop):
            low, high = lesser(low, centers[order[index], axis]), greater(high, centers[order[index], axis])
        if high - low > widest:
            longest, widest, cut = axis, high - low, (low + high) / 2
    middle = first + 0
    for index in range(first, stop):
        if centers[order[index], longest] < cut:
            order[index], order[middle] = order[middle], order[index]
            middle += 1
    return middle if first < middle < stop else (first + stop) // 2


@kernel
def _fit_boxes(tree: TriangleTree) -> None:
    """Works out the box of every node, children first."""
    for node in range(len(tree.first) - 1, -1, -1):
        first, boxes = tree.first[node], tree.boxes
        for axis in range(3):
            low, high = math.inf, -math.inf
            for corner in range(3 * tree.count[node]):
                value = tree.corners[first + corner // 3, corner % 3, axis]
                low, high = lesser(low, value), greater(high, value)
            if tree.count[node] == 0:
                low = lesser(boxes[first, 0, axis], boxes[first + 1, 0, axis])
                high = greater(boxes[first, 1, axis], boxes[first + 1, 1, axis])
            boxes[node, 0, axis], boxes[node, 1, axis] = low, high


@kernel
def cast_at_triangles(
    tree: TriangleTree, starts: Float64Rows, goals: Float64Rows, stack: Int32s, answers: Float64Rows
) -> None:
    """Records each ray's first hit. `stack` must be longer than the tree is deep."""
    for row in range(len(answers) if len(tree.first) else 0):
        ray, answer = ray_of(starts[row], goals[row], tree.size), answers[row]
        steps = _inverse(ray.along[0]), _inverse(ray.along[1]), _inverse(ray.along[2])
        stack[0], size = 0, 1
        while size and not is_settled(answer):
            size -= 1
            first, count = tree.first[stack[size]], tree.count[stack[size]]
            for triangle in range(first, first + count):
                _try_triangle(tree, triangle, ray, answer)
            if count == 0:
                limit = lesser(answer[FRACTION], 1.0)
                left, right = (
                    _entry(tree, first, ray, steps, limit),
                    _entry(tree, first + 1, ray, steps, limit),
                )
                if greater(left, right) < math.inf:
                    stack[size], size = first + (left <= right), size + 1
                if lesser(left, right) < math.inf:
                    stack[size], size = first + (left > right), size + 1


@hot_subkernel
def _inverse(value: float) -> float:
    return 1 / value if abs(value) > 1e-200 else 1e200


@hot_subkernel
def _entry(tree: TriangleTree, node: int, ray: Ray, steps: Vector, limit: float) -> float:
    """Returns the fraction at which a ray enters a node's box, or inf if it does not before `limit`."""
    enters, leaves = 0.0, limit
    for axis in range(3):
        low = (tree.boxes[node, 0, axis] - ray.touch - ray.start[axis]) * steps[axis]
        high = (tree.boxes[node, 1, axis] + ray.touch - ray.start[axis]) * steps[axis]
        enters, leaves = greater(enters, lesser(low, high)), lesser(leaves, greater(low, high))
    return enters if enters <= leaves else math.inf


@hot_subkernel
def _try_triangle(tree: TriangleTree, triangle: int, ray: Ray, answer: Floats) -> None:
    """Records where a ray crosses one triangle, if it does and that is its first hit so far."""
    normal = tree.normals[triangle, 0], tree.normals[triangle, 1], tree.normals[triangle, 2]
    before = dot(normal, minus(ray.start, _corner(tree, triangle, 0)))
    rise = dot(normal, ray.along)
    starts_behind = before < -ray.touch
    if starts_behind == (before + rise < -ray.touch):
        return
    fraction = clamp(-before / rise, 0.0, 1.0)
    if fraction >= answer[FRACTION]:
        return
    # A ray from the seam of two solids leaves their hidden faces behind, so it is tested a little way out.
    offset = times(ray.along, clamp(fraction, ray.end_fraction, 1 - ray.end_fraction))
    for side in range(3):
        tail = _corner(tree, triangle, side)
        edge = minus(_corner(tree, triangle, (side + 1) % 3), tail)
        inward = dot(normal, cross(edge, minus(offset, minus(tail, ray.start))))
        if inward < 0 and inward < -_EDGE_SLACK * ray.touch * length(edge):
            return
    record_hit(answer, fraction, times(normal, -1.0 if starts_behind else 1.0))


@hot_subkernel
def _corner(tree: TriangleTree, triangle: int, corner: int) -> Vector:
    return (
        tree.corners[triangle, corner, 0],
        tree.corners[triangle, corner, 1],
        tree.corners[triangle, corner, 2],
    )

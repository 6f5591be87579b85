"""The spatial index: base triangles in Hilbert order, under a complete binary tree of boxes.

Node 1 is the root and node n has the children 2n and 2n + 1, so a walk needs no stack. Each leaf is one
triangle. Edits leave the index alone: children are found through their base triangle.
"""

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.support.arrays import Floats, Ints

_HILBERT_BITS = 15


def hilbert_order(points: Floats) -> Ints:
    """An order of (n, 2) points in which neighbours tend to stay together."""
    low = points.min(axis=0)
    size = max(float((points - low).max()), 1e-300)
    x, y = ((points - low) / size * (2**_HILBERT_BITS - 1)).astype(np.int32).T.copy()
    rank = np.zeros(len(points), np.int32)
    for bit in reversed(range(_HILBERT_BITS)):
        right, top = (x >> bit) & 1, (y >> bit) & 1
        rank = 4 * rank + ((3 * right) ^ top)
        # The curve runs through the two lower quadrants transposed, and through one of them backwards.
        mirror = -(right & (1 - top))
        swap = (x ^ y) & (top - 1)
        x, y = x ^ mirror ^ swap, y ^ mirror ^ swap
    return np.argsort(rank, kind="stable").astype(np.int32)


def build_index(corners: Floats) -> tuple[Floats, Ints]:
    """The boxes and the leaf order for (n, 3, 2) triangles. A box is (-left, -bottom, right, top)."""
    a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    order = hilbert_order(low + high)
    width = 1 << (len(corners) - 1).bit_length()
    boxes = np.full((2 * width, 4), -np.inf)
    boxes[width : width + len(corners)] = np.hstack([-low, high])[order]
    while width > 1:
        boxes[width // 2 : width] = np.maximum(boxes[width : 2 * width : 2], boxes[width + 1 : 2 * width : 2])
        width //= 2
    return boxes, order


@subkernel
def next_leaf(mesh: Mesh, after: int, low: complex, high: complex) -> int:
    """The next leaf whose box meets the box from `low` to `high`, or NONE. Start with `after` = NONE."""
    boxes, first_leaf = mesh.boxes, len(mesh.boxes) >> 1
    node, skip = (1, False) if after == NONE else (after, True)
    while True:
        if skip:
            while node & 1:
                node >>= 1
            if node == 0:
                return NONE
            node += 1
        skip = not (
            (boxes[node, 0] >= -high.real)
            & (boxes[node, 1] >= -high.imag)
            & (boxes[node, 2] >= low.real)
            & (boxes[node, 3] >= low.imag)
        )
        if not skip:
            if node >= first_leaf:
                return node
            node *= 2


@subkernel
def leaf_triangle(mesh: Mesh, leaf: int) -> int:
    return mesh.indexed[leaf - (len(mesh.boxes) >> 1)]

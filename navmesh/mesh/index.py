"""The spatial index: each tile has a tree of boxes over its triangles, in Hilbert order.

Edits leave the trees alone: seam splits are found through their source, and carved pieces through their base.
"""

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.box_tree import hilbert_order, next_item, next_node, tree_over
from navmesh.mesh.pool import Mesh
from navmesh.support.arrays import Floats, Ints

_SLOT_BITS = 32  # a leaf is a tree's node and a slot, in one number


def triangle_boxes(corners: Floats, margin: float = 0.0) -> Floats:
    """The box round each of (n, 3, 2) triangles."""
    a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
    return np.hstack([-np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)]) + margin


def build_index(corners: Floats) -> tuple[Floats, Ints]:
    """The tree and the order of its leaves, for (n, 3, 2) triangles."""
    leaves = triangle_boxes(corners)
    order = hilbert_order(leaves[:, 2:] - leaves[:, :2])
    return tree_over(leaves[order]), order


@subkernel
def next_leaf(mesh: Mesh, surface: int, after: int, low: complex, high: complex) -> int:
    """The next of a surface's base triangles that may meet a box in its coordinates, or NONE.

    Start with `after` = NONE, and read the answer with `leaf_triangle`.
    """
    layout, tile = mesh.layout, mesh.layout.only_tile[surface]
    if after != NONE and mesh.next_split[leaf_triangle(after)] != NONE:
        return after - leaf_triangle(after) + mesh.next_split[leaf_triangle(after)]
    is_tiled = tile == NONE
    if is_tiled:
        tile = (
            next_item(layout.fixed_tiles, NONE, low, high)
            if after == NONE
            else layout.tile_of[leaf_triangle(after)]
        )
    while tile != NONE:
        after = next_source(mesh, tile, after, low, high)
        if after != NONE:
            return after - leaf_triangle(after) + first_base(mesh, leaf_triangle(after))
        tile = next_item(layout.fixed_tiles, tile, low, high) if is_tiled else NONE
    return NONE


@hot_subkernel
def next_source(mesh: Mesh, tile: int, after: int, low: complex, high: complex) -> int:
    """The same for one tile's own triangles, split or not."""
    own = mesh.layout.tiles[tile]
    node = next_node(mesh.boxes, own.first_box, own.width, after >> _SLOT_BITS, low, high)
    return NONE if node == NONE else (node << _SLOT_BITS) + mesh.indexed[own.first + node - own.width]


@subkernel
def leaf_triangle(leaf: int) -> int:
    return leaf & ((1 << _SLOT_BITS) - 1)


@hot_subkernel
def first_base(mesh: Mesh, source: int) -> int:
    """A tile's triangle, or its first split if a seam has split it. `next_split` leads to the others."""
    return source if mesh.next_split[source] == NONE else mesh.next_split[source]


@subkernel
def surface_box(mesh: Mesh, surface: int) -> tuple[complex, complex]:
    """The lowest and highest corner of a surface that has ground, in its own coordinates."""
    tile = mesh.layout.only_tile[surface]
    if tile == NONE:
        boxes, root = mesh.layout.fixed_tiles.boxes, 1
    else:
        boxes, root = mesh.boxes, mesh.layout.tiles[tile].first_box + 1
    return complex(-boxes[root, 0], -boxes[root, 1]), complex(boxes[root, 2], boxes[root, 3])

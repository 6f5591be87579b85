"""The spatial index: each tile has a packed R-tree over its triangles, in Hilbert order.

A node holds 16 boxes, which one vector instruction tests. A box is (-left, -bottom, right, top), in 16-bit steps
across the tile. The leaves' nodes come first, then each level above them, and the root is last.

Edits leave the trees alone: seam splits are found through their source, and carved pieces through their base.
"""

from typing import NamedTuple

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.kernels.vectors import LANES, first_at_least
from navmesh.mesh.box_tree import hilbert_order, next_item
from navmesh.mesh.pool import Mesh
from navmesh.support.arrays import Floats, Ints

_SLOT_BITS = 32  # a leaf is a place in the tree's order and a slot, in one number
_LANE_BITS = LANES.bit_length() - 1
_STEPS = 64000
_EMPTY = -(2**15)


class TileTree(NamedTuple):
    """A tree's nodes, and then the last fields of its tile's record."""

    nodes: Ints
    low: complex
    high: complex
    scale: float  # steps to a unit of length
    node_count: int
    top_level: int


def leaf_order(corners: Floats) -> Ints:
    """For (n, 3, 2) triangles."""
    low, high = _extents(corners)
    return hilbert_order(low + high)


def build_tree(corners: Floats) -> TileTree:
    """The tree whose leaves are these (n, 3, 2) triangles, in this order."""
    lows, highs = _extents(corners)
    low, high = (np.array([pick(x), pick(y)]) for pick, (x, y) in ((np.min, lows.T), (np.max, highs.T)))
    scale = _STEPS / (high - low).max()
    lows, highs = (((each - low) * scale).astype(np.int32).T - _STEPS // 2 for each in (lows, highs))
    sides, levels = np.vstack([-lows, highs]), list[Ints]()
    while not levels or len(levels[-1]) > 1:
        padded = np.full((4, -(-sides.shape[1] // LANES), LANES), _EMPTY, np.int16)
        padded.reshape(4, -1)[:, : sides.shape[1]] = sides
        levels.append(padded.transpose(1, 0, 2))
        sides = padded.max(axis=2)
    nodes = np.ascontiguousarray(np.concatenate(levels))
    return TileTree(nodes, complex(*low), complex(*high), scale, len(nodes), len(levels) - 1)


def _extents(corners: Floats) -> tuple[Floats, Floats]:
    a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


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
    # Seams may move a vertex by as much as the weld distance.
    low, high = low - own.low - complex(own.weld, own.weld), high - own.low + complex(own.weld, own.weld)
    west, south = _in_steps(low.real * own.scale), _in_steps(low.imag * own.scale)
    east, north = _in_steps(high.real * own.scale), _in_steps(high.imag * own.scale)
    level, first, node, lane = own.top_level + 0, own.first_node + own.node_count - 1, 0, 0
    if after != NONE:
        place = after >> _SLOT_BITS
        level, first, node, lane = 0, own.first_node + 0, place >> _LANE_BITS, (place & (LANES - 1)) + 1
    while True:
        lane = first_at_least(mesh.boxes, first + node, lane, -east, -north, west, south)
        if lane < LANES:
            node, lane = node * LANES + lane, 0
            if level == 0:
                return (np.int64(node) << _SLOT_BITS) + mesh.indexed[own.first + node]
            level -= 1
            first -= _level_size(own.count, level)
        elif level == own.top_level:
            return NONE
        else:
            first += _level_size(own.count, level)
            level, node, lane = level + 1, node >> _LANE_BITS, (node & (LANES - 1)) + 1


@hot_subkernel
def _in_steps(offset: float) -> int:
    """An offset outside the tile gets a step that no box reaches."""
    return int(clamp(offset + 1, 0.0, _STEPS + 2.0)) - 1 - _STEPS // 2


@hot_subkernel
def _level_size(leaves: int, level: int) -> int:
    return ((leaves - 1) >> (_LANE_BITS * (level + 1))) + 1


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
    if tile != NONE:
        return mesh.layout.tiles[tile].low, mesh.layout.tiles[tile].high
    boxes = mesh.layout.fixed_tiles.boxes
    return complex(-boxes[1, 0], -boxes[1, 1]), complex(boxes[1, 2], boxes[1, 3])

"""The spatial index: each tile has a packed R-tree over its triangles, in Hilbert order.

A node holds 16 boxes, which one vector instruction tests. A box is (-left, -bottom, right, top), in 16-bit steps
across the tile. The leaves' nodes come first, then each level above them, and the root is last.

Edits leave the trees alone: seam splits are found through their source, and carved pieces through their base.
"""

from typing import NamedTuple

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, cross, lesser
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.kernels.vectors import LANES, lanes_at_least, lowest_bit
from navmesh.mesh.box_tree import hilbert_order, next_item
from navmesh.mesh.mesh import Mesh
from navmesh.support.arrays import Floats, Ints, Records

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
    """Returns the order in which (n, 3, 2) triangles should be a tree's leaves."""
    low, high = _extents(corners)
    return hilbert_order(low + high)


def build_tree(corners: Floats) -> TileTree:
    """Builds the tree whose leaves are these (n, 3, 2) triangles, in this order."""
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
    """Returns the next of a surface's base triangles that may meet a box in its coordinates, or NONE.

    Start with `after` = NONE, and read the answer with `leaf_triangle`.
    """
    if after != NONE and mesh.next_split[leaf_triangle(after)] != NONE:
        return after - leaf_triangle(after) + mesh.next_split[leaf_triangle(after)]
    tile = (
        _next_tile(mesh, surface, NONE, low, high)
        if after == NONE
        else mesh.layout.tile_of[leaf_triangle(after)]
    )
    while tile != NONE:
        after = next_source(mesh, tile, after, low, high)
        if after != NONE:
            return after - leaf_triangle(after) + first_base(mesh, leaf_triangle(after))
        tile = _next_tile(mesh, surface, tile, low, high)
    return NONE


@hot_subkernel
def next_source(mesh: Mesh, tile: int, after: int, low: complex, high: complex) -> int:
    """Returns the next of one tile's own triangles, split or not, that may meet a box. See `next_leaf`."""
    own = mesh.layout.tiles[tile]
    west, south, east, north = _box_in_steps(own, low, high)
    level, first, node, lane = own.top_level + 0, own.first_node + own.node_count - 1, 0, 0
    if after != NONE:
        place = after >> _SLOT_BITS
        level, first, node, lane = 0, own.first_node + 0, place >> _LANE_BITS, (place & (LANES - 1)) + 1
    while True:
        lanes = lanes_at_least(mesh.boxes, first + node, -east, -north, west, south) >> lane
        if lanes:
            node, lane = node * LANES + lane + lowest_bit(lanes), 0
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
def list_sources_at(mesh: Mesh, surface: int, point: complex, found: Ints) -> int:
    """Lists the tiles' own triangles that may touch a point, and counts them. `found` needs `room_for_sources`.

    It goes down each tree a level at a time, which takes far fewer unpredictable branches than `next_leaf` does.
    """
    low, high = point - complex(mesh.touch, mesh.touch), point + complex(mesh.touch, mesh.touch)
    kept, tile = 0, _next_tile(mesh, surface, NONE, low, high)
    while tile != NONE:
        own = mesh.layout.tiles[tile]
        west, south, east, north = _box_in_steps(own, low, high)
        level, first, begin, end = own.top_level + 0, own.first_node + own.node_count - 1, kept, kept + 1
        found[begin] = 0
        while True:
            count = end
            for place in range(begin, end):
                node = found[place]
                lanes = lanes_at_least(mesh.boxes, first + node, -east, -north, west, south)
                while lanes:
                    found[count] = node * LANES + lowest_bit(lanes)
                    count, lanes = count + 1, lanes & (lanes - 1)
            begin, end, level = end, count, level - 1
            if level < 0:
                break
            first -= _level_size(own.count, level)
        for place in range(begin, end):
            source = found[kept] = mesh.indexed[own.first + found[place]]
            kept += _may_be_within(mesh, source, point, 2 * (own.weld + mesh.touch))
        tile = _next_tile(mesh, surface, tile, low, high)
    return kept


def room_for_sources(mesh: Mesh) -> int:
    """Returns the room that `list_sources_at` needs at worst, when it lists every leaf and every node above them."""
    return len(mesh.alive) + len(mesh.boxes)


@hot_subkernel
def _may_be_within(mesh: Mesh, triangle: int, point: complex, reach: float) -> bool:
    first = 3 * triangle
    a, b, c = mesh.xy[first] - point, mesh.xy[first + 1] - point, mesh.xy[first + 2] - point
    # No side is longer than this, and it takes no square root.
    side_bound = abs(a.real) + abs(a.imag) + abs(b.real) + abs(b.imag) + abs(c.real) + abs(c.imag)
    return lesser(lesser(cross(a, b), cross(b, c)), cross(c, a)) >= -reach * side_bound


@hot_subkernel
def _next_tile(mesh: Mesh, surface: int, after: int, low: complex, high: complex) -> int:
    only = mesh.layout.only_tile[surface]
    if only == NONE:
        return next_item(mesh.layout.fixed_tiles, after, low, high)
    return only + 0 if after == NONE else NONE


@hot_subkernel
def _box_in_steps(tile: Records, low: complex, high: complex) -> tuple[int, int, int, int]:
    """Returns a box's west, south, east and north in a tile's steps, widened by as much as seams move a vertex."""
    low, high = (
        low - tile.low - complex(tile.weld, tile.weld),
        high - tile.low + complex(tile.weld, tile.weld),
    )
    west, south = _in_steps(low.real * tile.scale), _in_steps(low.imag * tile.scale)
    return west, south, _in_steps(high.real * tile.scale), _in_steps(high.imag * tile.scale)


@hot_subkernel
def _in_steps(offset: float) -> int:
    """Rounds an offset to a step. One outside the tile gets a step that no box reaches."""
    return int(clamp(offset + 1, 0.0, _STEPS + 2.0)) - 1 - _STEPS // 2


@hot_subkernel
def _level_size(leaves: int, level: int) -> int:
    return ((leaves - 1) >> (_LANE_BITS * (level + 1))) + 1


@subkernel
def leaf_triangle(leaf: int) -> int:
    return leaf & ((1 << _SLOT_BITS) - 1)


@hot_subkernel
def first_base(mesh: Mesh, source: int) -> int:
    """Returns a tile's triangle, or its first split if a seam has split it. `next_split` leads to the others."""
    return source if mesh.next_split[source] == NONE else mesh.next_split[source]


@subkernel
def surface_box(mesh: Mesh, surface: int) -> tuple[complex, complex]:
    """Returns the lowest and highest corner of a surface that has ground, in its own coordinates."""
    tile = mesh.layout.only_tile[surface]
    if tile != NONE:
        return mesh.layout.tiles[tile].low, mesh.layout.tiles[tile].high
    boxes = mesh.layout.fixed_tiles.boxes
    return complex(-boxes[1, 0], -boxes[1, 1]), complex(boxes[1, 2], boxes[1, 3])

"""Complete binary trees of boxes in the ground plane.

Node 1 is the root and node n has the children 2n and 2n + 1, so a walk needs no stack. A box is
(-left, -bottom, right, top), so that joining two is a maximum.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, subkernel
from navmesh.support.arrays import Complexes, Float64s, Floats, Int32s, Ints

Extent = tuple[complex, complex]  # the lowest and the highest corner of a box
_HILBERT_BITS = 15
_NOWHERE = complex(np.inf, np.inf), complex(-np.inf, -np.inf)
_UNSORTED = 32  # this few boxes are quicker to try than to sort


def hilbert_order(points: Floats) -> Ints:
    """Returns an order of (n, 2) points in which neighbours tend to stay together."""
    ranks = np.empty(len(points), np.int32)
    _rank_on_curve(np.array(points, np.float64, order="C").view(np.complex128).ravel(), ranks)
    return ranks.argsort(kind="stable").astype(np.int32)


@kernel
def _rank_on_curve(points: Complexes, ranks: Int32s) -> None:
    left, bottom, size = math.inf, math.inf, 1e-300
    for point in points:
        left, bottom = min(left, point.real), min(bottom, point.imag)
    for point in points:
        size = max(size, point.real - left, point.imag - bottom)
    for index in range(len(points)):
        x = int((points[index].real - left) / size * (2**_HILBERT_BITS - 1))
        y = int((points[index].imag - bottom) / size * (2**_HILBERT_BITS - 1))
        rank = 0
        for bit in range(_HILBERT_BITS - 1, -1, -1):
            right, top = (x >> bit) & 1, (y >> bit) & 1
            rank = 4 * rank + ((3 * right) ^ top)
            # The curve runs through the two lower quadrants transposed, and through one of them backwards.
            mirror, swap = -(right & (1 - top)), (x ^ y) & (top - 1)
            x, y = x ^ mirror ^ swap, y ^ mirror ^ swap
        ranks[index] = rank


def tree_over(leaves: Floats, room: int = 0) -> Floats:
    """Returns the nodes of a tree whose first leaves are these boxes. It has at least `room` leaves."""
    width = 1 << (max(len(leaves), room, 1) - 1).bit_length()
    boxes = np.full((2 * width, 4), -np.inf)
    boxes[width : width + len(leaves)] = leaves
    _join_children(boxes.reshape(-1))
    return boxes


@kernel
def _join_children(sides: Float64s) -> None:
    for node in range(len(sides) // 8 - 1, 0, -1):
        for side in range(4):
            sides[4 * node + side] = greater(sides[8 * node + side], sides[8 * node + 4 + side])


def extent_of(bounds: Floats, margin: float = 0.0) -> Extent:
    """Returns the box in the ground plane under two rows of lowest and highest coordinates."""
    low, high = bounds.tolist()
    return complex(low[0] - margin, low[1] - margin), complex(high[0] + margin, high[1] + margin)


def extent_round(point: complex, margin: float) -> Extent:
    """Returns the square that reaches `margin` from a point."""
    return point - complex(margin, margin), point + complex(margin, margin)


@hot_subkernel
def next_node(boxes: Floats, first: int, width: int, after: int, low: complex, high: complex) -> int:
    """Returns the next leaf that meets a box, or NONE. The tree has `width` leaves, and its node 0 is row `first`."""
    node, skip = (1, False) if after == NONE else (after, True)
    while True:
        if skip:
            while node & 1:
                node >>= 1
            if node == 0:
                return NONE
            node += 1
        skip = not (
            (boxes[first + node, 0] >= -high.real)
            & (boxes[first + node, 1] >= -high.imag)
            & (boxes[first + node, 2] >= low.real)
            & (boxes[first + node, 3] >= low.imag)
        )
        if not skip:
            if node >= width:
                return node
            node *= 2


class BoxTree(Bundle):
    """A tree whose leaves come, move and go. `BoxIndex` keeps it."""

    boxes: Floats = column(np.float64, 4)
    items: Ints = column(np.int64)  # by leaf, from 0
    leaves: Ints = column(np.int32)  # by item, where items are small numbers


@subkernel
def next_item(tree: BoxTree, after: int, low: complex, high: complex) -> int:
    """Returns the next item whose box meets the box from `low` to `high`, or NONE. Start with `after` = NONE."""
    width = len(tree.items)
    if width == 0:
        return NONE
    node = next_node(tree.boxes, 0, width, NONE if after == NONE else width + tree.leaves[after], low, high)
    return NONE if node == NONE else tree.items[node - width]


class BoxIndex:
    """Finds the items near a place. Items are whole numbers, and each change costs a logarithm on average."""

    def __init__(self, tree: BoxTree | None = None) -> None:
        """Makes an empty index. If kernels are to walk it, give it their `tree`, and small numbers as items."""
        self._tree, self._is_walked = tree or BoxTree(), tree is not None
        self._leaf_of: dict[int, int] = {}
        self._used = self._disorder = 0

    def put(self, item: int, extent: Extent) -> None:
        """Adds an item, or gives it a new box."""
        self._disorder += 1
        is_new = item not in self._leaf_of
        if (is_new and self._used == len(self._tree.items)) or self._disorder > len(
            self._leaf_of
        ) + _UNSORTED:
            self._rebuild()
        if is_new:
            self._tree.items[self._used], self._leaf_of[item] = item, self._used
            if self._is_walked:
                if item >= len(self._tree.leaves):
                    self._tree.resize(2 * item + 1, "leaves")
                self._tree.leaves[item] = self._used
            self._used += 1
        _set_leaf(self._tree, self._leaf_of[item], *extent)

    def drop(self, item: int) -> None:
        """Removes an item, if it is there."""
        if item in self._leaf_of:
            _set_leaf(self._tree, self._leaf_of.pop(item), *_NOWHERE)

    def near(self, extent: Extent) -> list[int]:
        """Returns the items whose boxes meet `extent`."""
        found, leaf = [], NONE
        while self._leaf_of and (leaf := _next_leaf(self._tree, leaf, *extent)) != NONE:
            found.append(int(self._tree.items[leaf]))
        return found

    def _rebuild(self) -> None:
        self._disorder, tree, count = 0, self._tree, len(self._leaf_of)
        if count <= _UNSORTED and self._used < len(tree.items):
            return
        items = np.fromiter(self._leaf_of, np.int64, count)
        leaves = tree.boxes[len(tree.items) + np.fromiter(self._leaf_of.values(), np.int64, count)]
        if count > _UNSORTED:
            order = hilbert_order(leaves[:, 2:] - leaves[:, :2])
            items, leaves = items[order], leaves[order]
        tree.boxes = tree_over(leaves, count + count // 2 + 1)
        tree.items = np.concatenate([items, np.full(len(tree.boxes) // 2 - count, NONE)])
        if self._is_walked:
            tree.leaves[items] = np.arange(count)
        self._leaf_of, self._used = dict(zip(items.tolist(), range(count), strict=True)), count


@kernel
def _set_leaf(tree: BoxTree, leaf: int, low: complex, high: complex) -> None:
    boxes, node = tree.boxes, len(tree.items) + leaf
    boxes[node, 0], boxes[node, 1], boxes[node, 2], boxes[node, 3] = (
        -low.real,
        -low.imag,
        high.real,
        high.imag,
    )
    while node > 1:
        node >>= 1
        for side in range(4):
            boxes[node, side] = greater(boxes[2 * node, side], boxes[2 * node + 1, side])


@kernel
def _next_leaf(tree: BoxTree, after: int, low: complex, high: complex) -> int:
    width = len(tree.items)
    node = next_node(tree.boxes, 0, width, NONE if after == NONE else width + after, low, high)
    return NONE if node == NONE else node - width

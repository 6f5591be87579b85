"""A binary min-heap of small integers, whose priorities can be lowered."""

import numpy as np

from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.support.arrays import Floats, Ints

POPPED = -1


class Heap(Bundle):
    priority: Floats = column(np.float64)
    item: Ints = column(np.int32)
    place: Ints = column(np.int32)  # by item
    size: int = scalar(int)

    def make_room(self, items: int) -> None:
        """Makes room for the items from 0 to `items`, and keeps those that are queued."""
        self.resize(items, "priority", "item", "place")


@hot_subkernel
def lift(heap: Heap, place: int, item: int, priority: float) -> None:
    """Puts `item` at `place` or above it. Use the item's own place to lower its priority."""
    while place > 0 and heap.priority[(place - 1) >> 1] > priority:
        above = (place - 1) >> 1
        _put(heap, place, heap.item[above], heap.priority[above])
        place = above
    _put(heap, place, item, priority)


@subkernel
def push(heap: Heap, item: int, priority: float) -> None:
    heap.size += 1
    lift(heap, heap.size - 1, item, priority)


@hot_subkernel
def pop(heap: Heap) -> int:
    """Removes the item with the least priority, and returns it."""
    top, size = heap.item[0], heap.size - 1
    heap.size = size
    item, priority = heap.item[size], heap.priority[size]
    place, child = 0, 1
    while child < size:
        child += heap.priority[child + 1] < heap.priority[child]
        if heap.priority[child] >= priority:
            break
        _put(heap, place, heap.item[child], heap.priority[child])
        place, child = child, 2 * child + 1
    _put(heap, place, item, priority)
    heap.place[top] = POPPED
    return top


@hot_subkernel
def _put(heap: Heap, place: int, item: int, priority: float) -> None:
    heap.item[place] = item
    heap.priority[place] = priority
    heap.place[item] = place

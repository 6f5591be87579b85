"""A binary min-heap of small integers, whose priorities can be lowered."""

from typing import Protocol

from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Floats, Ints

POPPED = -1


class Heap(Protocol):
    """Any bundle with these fields."""

    heap_priority: Floats
    heap_item: Ints
    heap_place: Ints  # by item
    heap_size: int


@hot_subkernel
def lift(heap: Heap, place: int, item: int, priority: float) -> None:
    """Put `item` at `place` or above it. Use the item's own place to lower its priority."""
    while place > 0 and heap.heap_priority[(place - 1) >> 1] > priority:
        above = (place - 1) >> 1
        _put(heap, place, heap.heap_item[above], heap.heap_priority[above])
        place = above
    _put(heap, place, item, priority)


@subkernel
def push(heap: Heap, item: int, priority: float) -> None:
    heap.heap_size += 1
    lift(heap, heap.heap_size - 1, item, priority)


@hot_subkernel
def pop(heap: Heap) -> int:
    top, size = heap.heap_item[0], heap.heap_size - 1
    heap.heap_size = size
    item, priority = heap.heap_item[size], heap.heap_priority[size]
    place, child = 0, 1
    while child < size:
        child += heap.heap_priority[child + 1] < heap.heap_priority[child]
        if heap.heap_priority[child] >= priority:
            break
        _put(heap, place, heap.heap_item[child], heap.heap_priority[child])
        place, child = child, 2 * child + 1
    _put(heap, place, item, priority)
    heap.heap_place[top] = POPPED
    return top


@hot_subkernel
def _put(heap: Heap, place: int, item: int, priority: float) -> None:
    heap.heap_item[place] = item
    heap.heap_priority[place] = priority
    heap.heap_place[item] = place

"""What a search remembers: the nodes that it has met, its open list, and a log of what it did."""

import numpy as np

from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.support.arrays import Floats, Ints, Records

NONE = -1
OPENED, CLOSED, FORGOTTEN = 0, 1, 2
NODE = np.dtype([("cost", np.float64), ("parent", np.int32), ("mark", np.int32)])
QUEUES = 6
_LAST_STAMP = 2**31 - 4


class Memory(Bundle):
    """The working memory of one search at a time.

    It is never cleared. Each search has a higher `stamp`, and ignores what was written under a lower one.
    """

    start: int = scalar(int)
    goal: int = scalar(int)
    heuristic: int = scalar(int)
    budget: int = scalar(int)  # the most nodes to expand

    nodes: Records = column(NODE)
    stamp: int = scalar(int)  # a node's mark is stamp + OPENED or stamp + CLOSED; a lower one is stale
    next_edges: Ints = column(np.int64)  # by node, for the searches that deepen
    leads_to_goal: Ints = column(np.int32)  # by node: the stamp, if a straight line leads from it to the goal

    # The open list is a binary heap, except in the grid's own A*, where it is cut into queues.
    open_keys: Floats = column(np.float64)
    open_nodes: Ints = column(np.int32)
    heads: Ints = column(np.int64)
    tails: Ints = column(np.int64)
    heap_size: int = scalar(int)
    # Nodes as good as the one in hand wait on a stack. That spares the heap, and breaks ties toward the goal.
    waiting: Ints = column(np.int32)
    waiting_size: int = scalar(int)
    waiting_key: float = scalar(float)
    overflowed: bool = scalar(bool)  # the open list had no room for a node, so the search must run again

    expanded: int = scalar(int)
    peak_nodes: int = scalar(int)
    out_of_budget: bool = scalar(bool)
    route: Ints = column(np.int32)  # from the goal back to the start
    route_size: int = scalar(int)
    events: Ints = column(np.int32, 2)  # (node, what happened); those that do not fit are only counted
    event_count: int = scalar(int)

    def fit(self, node_count: int, edge_count: int) -> None:
        """Makes room for searches on a graph of this size."""
        self.resize(node_count, "nodes", "next_edges", "leads_to_goal", "route")
        self.resize(max(edge_count + 2, QUEUES * node_count), "open_keys", "open_nodes", "waiting")
        self.resize(QUEUES, "heads", "tails")

    def reset(self) -> None:
        """Forgets the last search."""
        if self.stamp >= _LAST_STAMP:
            self.nodes["mark"] = self.leads_to_goal[:] = self.stamp = 0
        self.stamp += 2
        self.heap_size = self.waiting_size = self.route_size = self.event_count = 0
        self.expanded = self.peak_nodes = 0
        self.out_of_budget, self.overflowed, self.waiting_key = False, False, -1.0


@hot_subkernel
def is_new(memory: Memory, node: int) -> bool:
    return memory.nodes[node].mark < memory.stamp


@hot_subkernel
def is_closed(memory: Memory, node: int) -> bool:
    return memory.nodes[node].mark == memory.stamp + CLOSED


@hot_subkernel
def improves(memory: Memory, node: int, cost: float) -> bool:
    """Says whether a way of this cost is the best yet to a node that is not closed."""
    known = memory.nodes[node]
    return known.mark < memory.stamp or (known.mark == memory.stamp + OPENED and cost < known.cost)


@hot_subkernel
def log(memory: Memory, node: int, event: int) -> None:
    if memory.event_count < len(memory.events):
        memory.events[memory.event_count, 0] = node
        memory.events[memory.event_count, 1] = event
    memory.event_count += 1


@hot_subkernel
def open_node(memory: Memory, node: int, parent: int, cost: float) -> None:
    known = memory.nodes[node]
    if known.mark < memory.stamp:
        memory.peak_nodes += 1
        log(memory, node, OPENED)
    known.cost, known.parent, known.mark = cost, parent, memory.stamp + OPENED


@hot_subkernel
def close_node(memory: Memory, node: int) -> bool:
    """Closes a node. Returns False if the search ends here: at the goal, or with its budget spent."""
    if memory.expanded == memory.budget:
        memory.out_of_budget = True
        return False
    memory.expanded += 1
    memory.nodes[node].mark = memory.stamp + CLOSED
    log(memory, node, CLOSED)
    if node == memory.goal:
        follow_parents(memory)
    return node != memory.goal


@subkernel
def follow_parents(memory: Memory) -> None:
    """Writes the route, from the goal back to the start."""
    node = memory.goal
    while node != NONE:
        memory.route[memory.route_size] = node
        memory.route_size += 1
        node = memory.nodes[node].parent


@subkernel
def replace_route(memory: Memory, count: int) -> None:
    """Makes a finished search's route run through the first `count` nodes of `waiting`, which begin at the start."""
    memory.route_size = count + 2
    memory.route[count + 1] = memory.start
    for index in range(count):
        memory.route[count - index] = memory.waiting[index]


@subkernel
def push(memory: Memory, node: int, key: float) -> None:
    """Puts a node on the open list. An older entry for it stays, and `pop` skips it."""
    if memory.heap_size + memory.waiting_size == len(memory.open_nodes):
        memory.overflowed = True
        return
    if key == memory.waiting_key:
        memory.waiting[memory.waiting_size] = node
        memory.waiting_size += 1
        return
    memory.heap_size += 1
    _sift_up(memory, memory.heap_size - 1, node, key)


@subkernel
def pop(memory: Memory) -> int:
    """Takes the node with the least key from the open list. Returns NONE if there is none."""
    while memory.waiting_size or memory.heap_size:
        if memory.waiting_size and (memory.heap_size == 0 or memory.waiting_key <= memory.open_keys[0]):
            memory.waiting_size -= 1
            node = memory.waiting[memory.waiting_size]
        else:
            node = memory.open_nodes[0]
            if memory.waiting_size == 0:
                memory.waiting_key = memory.open_keys[0]
            _remove_top(memory)
        if not is_closed(memory, node):
            return node
    return NONE


@hot_subkernel
def _remove_top(memory: Memory) -> None:
    """Removes the heap's least entry.

    The gap sinks to a leaf and the last entry rises from there, which saves a comparison at each level.
    """
    keys, nodes, last = memory.open_keys, memory.open_nodes, memory.heap_size - 1
    gap, child = 0, 1
    while child < last:
        child += keys[child + 1] < keys[child]
        keys[gap], nodes[gap] = keys[child], nodes[child]
        gap, child = child, 2 * child + 1
    memory.heap_size = last
    _sift_up(memory, gap, nodes[last], keys[last])


@hot_subkernel
def _sift_up(memory: Memory, gap: int, node: int, key: float) -> None:
    keys, nodes = memory.open_keys, memory.open_nodes
    while gap > 0 and keys[(gap - 1) >> 1] > key:
        above = (gap - 1) >> 1
        keys[gap], nodes[gap] = keys[above], nodes[above]
        gap = above
    keys[gap], nodes[gap] = key, node

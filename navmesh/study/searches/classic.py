"""The classic searches, written once for any undirected graph whose nodes have places."""

import math

import numpy as np

from navmesh.kernels import Bundle, column, kernel, subkernel
from navmesh.study.searches.heuristics import estimate
from navmesh.study.searches.memory import (
    FORGOTTEN,
    NONE,
    Memory,
    close_node,
    follow_parents,
    improves,
    is_closed,
    is_new,
    log,
    open_node,
    pop,
    push,
)
from navmesh.support.arrays import Floats, Ints

_ROUNDING = 1 + 1e-12  # equal sums differ by this much when they are added in another order


class Graph(Bundle):
    """A graph whose edges are listed node by node."""

    first_edges: Ints = column(np.int64)  # a node's edges end where the next node's begin
    targets: Ints = column(np.int32)
    costs: Floats = column(np.float64)
    places: Floats = column(np.float64, 2)


def build_graph(places: Floats, sources: Ints, targets: Ints, costs: Floats) -> Graph:
    """Builds a graph from directed edges, which keep their order within each source."""
    order = np.argsort(sources, kind="stable")
    first_edges = np.append(0, np.cumsum(np.bincount(sources, minlength=len(places))))
    return Graph(first_edges=first_edges, targets=targets[order], costs=costs[order], places=places)


@kernel
def depth_first(graph: Graph, memory: Memory) -> None:
    stack, size = memory.waiting, 1
    stack[0] = memory.start
    open_node(memory, memory.start, NONE, 0.0)
    while size:
        size -= 1
        node = stack[size]
        if is_closed(memory, node):
            continue
        if not close_node(memory, node):
            return
        for edge in range(graph.first_edges[node], graph.first_edges[node + 1]):
            if not is_closed(memory, graph.targets[edge]):
                open_node(memory, graph.targets[edge], node, 0.0)
                stack[size] = graph.targets[edge]
                size += 1


@kernel
def breadth_first(graph: Graph, memory: Memory) -> None:
    queue, head, tail = memory.waiting, 0, 1
    queue[0] = memory.start
    open_node(memory, memory.start, NONE, 0.0)
    while head < tail and close_node(memory, queue[head]):
        node = queue[head]
        head += 1
        for edge in range(graph.first_edges[node], graph.first_edges[node + 1]):
            if is_new(memory, graph.targets[edge]):
                open_node(memory, graph.targets[edge], node, 0.0)
                queue[tail] = graph.targets[edge]
                tail += 1


@kernel
def bidirectional_breadth_first(graph: Graph, memory: Memory) -> None:
    """Searches breadth first from both ends, until the two halves meet.

    The halves share one queue, so they take turns, a ring at a time. A node's cost is 0 in the start's half, and 1 in
    the goal's.
    """
    queue, head, tail = memory.waiting, 0, 2
    queue[0], queue[1] = memory.start, memory.goal
    open_node(memory, memory.start, NONE, 0.0)
    open_node(memory, memory.goal, NONE, 1.0)
    goal = memory.goal
    if memory.start != goal:
        memory.goal = NONE  # taking up the goal begins its half of the search, and ends nothing
    while head < tail and close_node(memory, queue[head]):
        node, end = queue[head], memory.nodes[queue[head]].cost
        head += 1
        for edge in range(graph.first_edges[node], graph.first_edges[node + 1]):
            neighbour = graph.targets[edge]
            if is_new(memory, neighbour):
                open_node(memory, neighbour, node, end)
                queue[tail] = neighbour
                tail += 1
            elif memory.nodes[neighbour].cost != end:
                memory.goal = goal
                _join(memory, neighbour if end else node, node if end else neighbour)
                return


@kernel
def dijkstra(graph: Graph, memory: Memory) -> None:
    _best_first(graph, memory, 1.0, 0.0)


@kernel
def greedy(graph: Graph, memory: Memory) -> None:
    _best_first(graph, memory, 0.0, 1.0)


@kernel
def astar(graph: Graph, memory: Memory) -> None:
    _best_first(graph, memory, 1.0, 1.0)


@kernel
def iterative_deepening(graph: Graph, memory: Memory) -> None:
    _deepen(graph, memory, False)


@kernel
def ida_star(graph: Graph, memory: Memory) -> None:
    _deepen(graph, memory, True)


@subkernel
def _best_first(graph: Graph, memory: Memory, g_weight: float, h_weight: float) -> None:
    """Always expands the open node with the least f = g_weight × g + h_weight × h."""
    node = memory.start
    open_node(memory, node, NONE, 0.0)
    while node != NONE and close_node(memory, node):
        for edge in range(graph.first_edges[node], graph.first_edges[node + 1]):
            neighbour, cost = graph.targets[edge], memory.nodes[node].cost + graph.costs[edge]
            if improves(memory, neighbour, cost):
                open_node(memory, neighbour, node, cost)
                rest = _estimate_to_goal(graph, memory, neighbour) if h_weight else 0.0
                push(memory, neighbour, g_weight * cost + h_weight * rest)
        node = pop(memory)


@subkernel
def _deepen(graph: Graph, memory: Memory, informed: bool) -> None:
    """Searches depth first within a limit, and raises the limit until the goal is inside it.

    The limit is on f if `informed`, else on the number of steps. Only the way to the node in hand is
    remembered, so a node is searched again for every way that leads to it.
    """
    limit, deepest = _estimate_to_goal(graph, memory, memory.start) if informed else 0.0, 1
    while limit < math.inf:
        node, next_limit = memory.start, math.inf
        searching = _descend(graph, memory, node, NONE, 0.0)
        while searching and node != NONE:
            edge = memory.next_edges[node]
            if edge == graph.first_edges[node + 1]:
                node = _back_up(memory, node)
                continue
            memory.next_edges[node] += 1
            child = graph.targets[edge]
            if is_closed(memory, child):
                continue
            cost = memory.nodes[node].cost + (graph.costs[edge] if informed else 1.0)
            total = cost + (_estimate_to_goal(graph, memory, child) if informed else 0.0)
            if total <= limit * _ROUNDING:
                searching = _descend(graph, memory, child, node, cost)
                node, deepest = child, max(deepest, memory.peak_nodes)
            elif total < next_limit:
                next_limit = total
        limit = next_limit if searching else math.inf
    memory.peak_nodes = deepest


@subkernel
def _descend(graph: Graph, memory: Memory, node: int, parent: int, cost: float) -> bool:
    memory.next_edges[node] = graph.first_edges[node]
    open_node(memory, node, parent, cost)
    return close_node(memory, node)


@subkernel
def _back_up(memory: Memory, node: int) -> int:
    memory.nodes[node].mark = 0
    memory.peak_nodes -= 1
    log(memory, node, FORGOTTEN)
    return memory.nodes[node].parent


@subkernel
def _join(memory: Memory, from_start: int, from_goal: int) -> None:
    """Turns round the parents of the goal's half, so that they all lead back to the start."""
    while from_goal != NONE:
        onward = memory.nodes[from_goal].parent
        memory.nodes[from_goal].parent = from_start
        from_start, from_goal = from_goal, onward
    follow_parents(memory)


@subkernel
def _estimate_to_goal(graph: Graph, memory: Memory, node: int) -> float:
    places, goal = graph.places, memory.goal
    return estimate(memory.heuristic, places[goal, 0] - places[node, 0], places[goal, 1] - places[node, 1])

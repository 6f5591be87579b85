"""Hub labels for the corner graph, by pruned labelling (Akiba, Iwata and Yoshida, SIGMOD 2013).

Each corner gets a list of hubs with its distance to each, such that any two corners share a hub on a shortest
path between them. Corners become hubs one by one, and a hub's search stops wherever earlier hubs serve already.
Labels stay short if each new hub lies on many paths that are not yet served. To find such hubs we grow a forest
of those paths from sample corners, and keep taking the corner that has the most of the forest behind it.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, scalar, subkernel
from navmesh.paths.hub_labels.graph import Graph
from navmesh.query.heap import POPPED, Heap, lift, pop, push
from navmesh.support.arrays import (
    Bools,
    Float64s,
    Floats,
    Int32s,
    Int64s,
    Ints,
    Records,
)

_ENTRY = np.dtype([("distance", np.float64), ("hub", np.int32), ("toward", np.int32)])
_TREE_NODE = np.dtype(
    [(name, np.int32) for name in ("corner", "parent", "weight", "first_child", "sibling", "same_corner")]
)
_FOREST_SIZE = 24  # tree nodes for each corner
_REGROW_AT = 0.4  # the share of the forest left when it no longer says enough
_TIE = 1 + 1e-13


class Labelling(Bundle):
    """The labels so far, and the memory for choosing the next hub."""

    # Corner c's label is `size[c]` entries from `start[c]`, by rising hub. A full label moves to the end.
    entries: Records = column(_ENTRY)
    used: int = scalar(int)
    wanted: int = scalar(int)  # room that the next hub needs
    start: Ints = column(np.int64)
    size: Ints = column(np.int32)
    room: Ints = column(np.int32)
    is_hub: Bools = column(np.bool_)
    hub_count: int = scalar(int)  # hubs are numbered in the order of their choice

    # One search.
    stamp: int = scalar(int)
    reached: Ints = column(np.int64)
    distance: Floats = column(np.float64)
    parent: Ints = column(np.int32)
    settled: Ints = column(np.int32)
    to_hub: Floats = column(np.float64)  # from its source; inf for hubs not in that label

    tree_nodes: Records = column(_TREE_NODE)
    node_count: int = scalar(int)
    live_nodes: int = scalar(int)
    last_node: Ints = column(np.int32)  # by corner
    score: Ints = column(np.int64)  # by corner: the tree nodes at or behind it
    samples: Ints = column(np.int32)  # all corners, shuffled
    sampled: int = scalar(int)
    stack: Ints = column(np.int32)


class Labeller:
    """Chooses hubs a few at a time, so that the caller can show progress."""

    def __init__(self, graph: Graph) -> None:
        count = len(graph.first_edge) - 1
        self._graph, self._heap, self._ranking = graph, Heap(), Heap()
        self._state = Labelling(
            to_hub=np.full(count, np.inf), samples=np.random.default_rng(0).permutation(count)
        )
        self._state.resize(
            count, "start", "size", "room", "is_hub", "reached", "distance", "parent", "settled"
        )
        self._state.resize(count, "last_node", "score", "stack")
        self._state.resize((_FOREST_SIZE + 1) * count, "tree_nodes")
        for heap in (self._heap, self._ranking):
            heap.make_room(count + 1)

    def choose_up_to(self, stop: int) -> None:
        """Chooses hubs until there are `stop`."""
        state = self._state
        while state.hub_count < stop:
            if state.used + state.wanted > len(state.entries):
                state.resize(3 * (state.used + state.wanted) // 2, "entries")
            _choose_hubs(self._graph, state, self._heap, self._ranking, stop)

    def packed(self) -> dict[str, Ints]:
        """Returns the labels end to end. `toward` is the entry, for the same hub, of the next corner on the way."""
        first = np.concatenate([[0], np.cumsum(self._state.size, dtype=np.int64)])
        hub, distance, toward = (np.empty(first[-1], kind) for kind in (np.int32, np.float64, np.int32))
        _pack(self._state, first, hub, distance, toward)
        return {"first_entry": first, "hub": hub, "distance": distance, "toward": toward}


@kernel
def _choose_hubs(graph: Graph, state: Labelling, heap: Heap, ranking: Heap, stop: int) -> None:
    """Adds hubs until there are `stop`, or the entries run out of room."""
    while state.hub_count < stop:
        if state.live_nodes <= _REGROW_AT * state.node_count:
            _grow_forest(graph, state, heap, ranking)
        # Scores only fall, so one that is still right at the top is the highest.
        while ranking.priority[0] != -state.score[ranking.item[0]]:
            corner = pop(ranking)
            push(ranking, corner, -float(state.score[corner]))
        hub = ranking.item[0]
        if not _add_entries(state, _search_unserved(graph, state, heap, hub)):
            return
        state.is_hub[pop(ranking)] = True
        state.hub_count += 1
        _prune_forest(state, hub)


@subkernel
def _search_unserved(graph: Graph, state: Labelling, heap: Heap, source: int) -> int:
    """Runs Dijkstra's search to the corners that no hub joins to `source` yet. Returns how many it settled."""
    label = range(state.start[source], state.start[source] + state.size[source])
    for entry in label:
        state.to_hub[state.entries[entry].hub] = state.entries[entry].distance
    state.stamp += 1
    state.reached[source], state.distance[source], state.parent[source] = state.stamp, 0.0, NONE
    heap.size = count = 0
    push(heap, source, 0.0)
    while heap.size:
        corner = pop(heap)
        if state.is_hub[corner] or _is_served(state, corner):
            continue
        state.settled[count] = corner
        count += 1
        for edge in range(graph.first_edge[corner], graph.first_edge[corner + 1]):
            other, distance = graph.target[edge], state.distance[corner] + graph.length[edge]
            if state.reached[other] != state.stamp:
                state.reached[other] = state.stamp
                push(heap, other, distance)
            elif distance < state.distance[other] and heap.place[other] != POPPED:
                lift(heap, heap.place[other], other, distance)
            else:
                continue
            state.distance[other], state.parent[other] = distance, corner
    for entry in label:
        state.to_hub[state.entries[entry].hub] = math.inf
    return count


@hot_subkernel
def _is_served(state: Labelling, corner: int) -> bool:
    """Returns whether a hub already joins a corner to the search's source by a way as short."""
    limit = state.distance[corner] * _TIE
    # The latest hubs are the nearest, and the likeliest to serve.
    for entry in range(state.start[corner] + state.size[corner] - 1, state.start[corner] - 1, -1):
        if state.to_hub[state.entries[entry].hub] + state.entries[entry].distance <= limit:
            return True
    return False


@subkernel
def _add_entries(state: Labelling, count: int) -> bool:
    """Puts the next hub in the labels of the settled corners. Returns False if there is no room."""
    state.wanted = 0
    for place in range(count):
        corner = state.settled[place]
        if state.size[corner] == state.room[corner]:
            state.wanted += 2 * state.room[corner] + 8
    if state.used + state.wanted > len(state.entries):
        return False
    for place in range(count):
        corner = state.settled[place]
        if state.size[corner] == state.room[corner]:
            for offset in range(state.size[corner]):
                state.entries[state.used + offset] = state.entries[state.start[corner] + offset]
            state.start[corner], state.room[corner] = state.used, 2 * state.room[corner] + 8
            state.used += state.room[corner]
        entry = state.entries[state.start[corner] + state.size[corner]]
        entry.hub, entry.distance, entry.toward = (
            state.hub_count,
            state.distance[corner],
            state.parent[corner],
        )
        state.size[corner] += 1
    state.wanted = 0
    return True


@subkernel
def _grow_forest(graph: Graph, state: Labelling, heap: Heap, ranking: Heap) -> None:
    """Grows shortest-path trees from sample corners, and ranks the corners by how many tree nodes lie behind them."""
    corners, tree_nodes = len(state.size), state.tree_nodes
    for corner in range(corners):
        state.last_node[corner], state.score[corner] = NONE, 0
    state.node_count = 0
    for _ in range(corners):
        if state.node_count > _FOREST_SIZE * (corners - state.hub_count):
            break
        state.sampled = (state.sampled + 1) % corners
        for place in range(_search_unserved(graph, state, heap, state.samples[state.sampled])):
            corner, node = state.settled[place], tree_nodes[state.node_count]
            node.corner, node.weight, node.first_child, node.parent = corner, 1, NONE, NONE
            node.same_corner, state.last_node[corner] = state.last_node[corner], state.node_count
            if place > 0:
                node.parent = state.last_node[state.parent[corner]]
                node.sibling, tree_nodes[node.parent].first_child = (
                    tree_nodes[node.parent].first_child,
                    state.node_count,
                )
            state.node_count += 1
    for index in range(state.node_count - 1, -1, -1):
        if tree_nodes[index].parent != NONE:
            tree_nodes[tree_nodes[index].parent].weight += tree_nodes[index].weight
            state.score[tree_nodes[index].corner] += tree_nodes[index].weight
    state.live_nodes, ranking.size = state.node_count, 0
    for corner in range(corners):
        if not state.is_hub[corner]:
            push(ranking, corner, -float(state.score[corner]))


@subkernel
def _prune_forest(state: Labelling, hub: int) -> None:
    """Cuts off the paths that pass the new hub. A tree's root gets no score from its own tree."""
    tree_nodes, index = state.tree_nodes, state.last_node[hub]
    while index != NONE:
        size, above = tree_nodes[index].weight, tree_nodes[index].parent
        state.live_nodes -= size
        while size > 0 and above != NONE:
            tree_nodes[above].weight -= size
            if tree_nodes[above].parent != NONE:
                state.score[tree_nodes[above].corner] -= size
            above = tree_nodes[above].parent
        state.stack[0], waiting = index, 1
        while waiting:
            waiting -= 1
            node = tree_nodes[state.stack[waiting]]
            child = node.first_child if node.weight > 0 else NONE
            if node.parent != NONE:
                state.score[node.corner] -= node.weight
            node.weight = 0
            while child != NONE:
                state.stack[waiting], waiting, child = child, waiting + 1, tree_nodes[child].sibling
        index = tree_nodes[index].same_corner


@kernel
def _pack(state: Labelling, first: Int64s, hub: Int32s, distance: Float64s, toward: Int32s) -> None:
    """Copies the labels end to end, and turns each `toward` from a corner into that corner's entry for the same hub."""
    for corner in range(len(state.size)):
        for offset in range(state.size[corner]):
            entry, place = state.entries[state.start[corner] + offset], first[corner] + offset
            hub[place], distance[place], toward[place] = entry.hub, entry.distance, entry.toward
    for place in range(len(hub)):
        if toward[place] != NONE:
            low, high = first[toward[place]], first[toward[place] + 1] - 1
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if hub[middle] < hub[place] else (low, middle)
            toward[place] = low

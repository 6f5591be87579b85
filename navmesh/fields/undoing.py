"""Taking out of a field what an edit has made false, and queueing what can fill the hole.

Each window knows the one that it is seen through, and each node the window or the node that gave it its way. So what
came by way of a triangle can be found from there, and nothing else is touched.
"""

import math

from navmesh.fields.memory import (
    DOOMED,
    ENTERED,
    LANDING,
    LOST,
    NOTHING,
    UNUSED,
    Field,
    give_back,
    make_pending,
    queue,
    unqueue,
)
from navmesh.fields.nodes import touches
from navmesh.fields.windows import queue_window
from navmesh.geometry.halfedges import WALL, triangle_of
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import Filter
from navmesh.support.arrays import Int32s


@kernel
def undo(mesh: Mesh, filter: Filter, field: Field, slots: Int32s, nodes: Int32s) -> None:
    """Takes out these nodes, and all that lay in these slots, whose triangles have died or been born."""
    for place in range(len(slots)):
        for edge in range(3 * slots[place], 3 * slots[place] + 3):
            while field.first_on_edge[edge] != NOTHING:
                _disown(field, field.first_on_edge[edge])
                _doom_window(field, field.first_on_edge[edge])
                _clear_doomed(mesh, filter, field, True)
    for place in range(len(slots)):
        while field.first_touch[slots[place]] != NOTHING:
            _remove_span(mesh, filter, field, field.touches[field.first_touch[slots[place]]].node)
        field.has_nodes[slots[place]] = False
    for place in range(len(nodes)):
        if field.nodes[nodes[place]].kind != UNUSED:
            _remove_span(mesh, filter, field, nodes[place])
    for place in range(len(slots)):
        for edge in range(3 * slots[place], 3 * slots[place] + 3 * mesh.alive[slots[place]]):
            if mesh.twin[edge] != WALL:
                _open_side(mesh, filter, field, mesh.twin[edge])


@subkernel
def undo_spreading(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    """Takes out all that came of a node whose cost has fallen. Its rivals can gain only if it no longer takes part."""
    _doom_offspring(field, index)
    _clear_doomed(mesh, filter, field, field.nodes[index].cost >= field.nodes[index].cost_limit)


@subkernel
def _open_side(mesh: Mesh, filter: Filter, field: Field, edge: int) -> None:
    """Gets a triangle ready for the new one across an edge.

    The nodes on that edge must be made again, to touch both.
    """
    touch = field.first_touch[triangle_of(edge)]
    while touch != NOTHING:
        index, touch = field.touches[touch].node, field.touches[touch].next_in_triangle
        if touches(mesh, edge, field.nodes[index].xy):
            _remove_span(mesh, filter, field, index)
            touch = field.first_touch[triangle_of(edge)]
    _wake(mesh, filter, field, triangle_of(edge))


@subkernel
def _wake(mesh: Mesh, filter: Filter, field: Field, triangle: int) -> None:
    """Queues again all that has spread to a triangle, so that it gets the nodes and the windows that it lacks."""
    if not field.has_nodes[triangle]:
        return
    field.has_nodes[triangle], touch = False, field.first_touch[triangle]
    while touch != NOTHING:
        index, touch = field.touches[touch].node, field.touches[touch].next_in_triangle
        if field.nodes[index].has_spread:
            queue(field, field.nodes[index], 2 * index, field.nodes[index].cost)
    for edge in range(3 * triangle, 3 * triangle + 3):
        window = field.first_on_edge[edge]
        while window != NOTHING:
            if field.windows[window].state == ENTERED:
                queue_window(mesh, filter, field, window)
            window = field.windows[window].next_on_edge


@subkernel
def _remove_span(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    """Removes a node, with the others of its border or its link."""
    index = field.nodes[index].partner + 0 if field.nodes[index].kind == LANDING else index + 0
    while field.nodes[index].before != NOTHING:
        index = field.nodes[index].before + 0
    while index != NOTHING:
        if field.nodes[index].partner != NOTHING:
            _remove(mesh, filter, field, field.nodes[index].partner)
        following = field.nodes[index].after + 0
        _remove(mesh, filter, field, index)
        index = following


@subkernel
def _remove(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    node = field.nodes[index]
    _doom_node(field, index)
    _clear_doomed(mesh, filter, field, True)
    while node.first_touch != NOTHING:
        own = node.first_touch
        triangle, node.first_touch = field.touches[own].triangle, field.touches[own].next_of_node
        before, following = field.first_touch[triangle], field.touches[own].next_in_triangle
        if before == own:
            field.first_touch[triangle] = following
        else:
            while field.touches[before].next_in_triangle != own:
                before = field.touches[before].next_in_triangle
            field.touches[before].next_in_triangle = following
        give_back(field.touch_stock, own)
        _wake(mesh, filter, field, triangle)
    node.kind, node.needs_offers, node.before, node.after = UNUSED, False, NOTHING, NOTHING
    give_back(field.node_stock, index)


@subkernel
def _doom_node(field: Field, index: int) -> None:
    """Makes a node lose its way. `_clear_doomed` then takes out all that came of it."""
    node = field.nodes[index]
    if node.has_spread:
        field.doomed[field.doomed_count], field.doomed_count = 2 * index, field.doomed_count + 1
    node.cost, node.walked, node.onward, node.window = math.inf, math.inf, NOTHING, NOTHING
    node.has_spread, node.has_fallen, node.needs_offers = False, False, True
    unqueue(field, node, 2 * index)
    make_pending(field, index)


@subkernel
def _doom_window(field: Field, index: int) -> None:
    field.windows[index].state = DOOMED
    field.doomed[field.doomed_count], field.doomed_count = 2 * index + 1, field.doomed_count + 1


@subkernel
def _doom_offspring(field: Field, index: int) -> None:
    """Dooms a node's windows, and the nodes whose ways lead straight to it."""
    node = field.nodes[index]
    while node.first_window != NOTHING:
        _doom_window(field, node.first_window)
        node.first_window = field.windows[node.first_window].next_sibling
    if node.kind == LANDING:
        _doom_node(field, node.partner)
    own = node.first_touch
    while own != NOTHING:
        touch, own = field.first_touch[field.touches[own].triangle], field.touches[own].next_of_node
        while touch != NOTHING:
            other, touch = field.touches[touch].node, field.touches[touch].next_in_triangle
            if field.nodes[other].onward == index:
                _doom_node(field, other)


@subkernel
def _clear_doomed(mesh: Mesh, filter: Filter, field: Field, frees_rivals: bool) -> None:
    while field.doomed_count:
        field.doomed_count -= 1
        index = field.doomed[field.doomed_count] >> 1
        if field.doomed[field.doomed_count] & 1:
            _clear_window(mesh, filter, field, index, frees_rivals)
        else:
            _doom_offspring(field, index)


@subkernel
def _clear_window(mesh: Mesh, filter: Filter, field: Field, index: int, frees_rivals: bool) -> None:
    window, windows = field.windows[index], field.windows
    child, touch = window.first_child, field.first_touch[triangle_of(window.edge)]
    while child != NOTHING:
        _doom_window(field, child)
        child = windows[child].next_sibling
    while touch != NOTHING:
        other, touch = field.touches[touch].node, field.touches[touch].next_in_triangle
        if field.nodes[other].window == index:
            _doom_node(field, other)
    before = field.first_on_edge[window.edge]
    if before == index:
        field.first_on_edge[window.edge] = window.next_on_edge
    else:
        while windows[before].next_on_edge != index:
            before = windows[before].next_on_edge
        windows[before].next_on_edge = window.next_on_edge
    unqueue(field, window, 2 * index + 1)
    give_back(field.window_stock, index)
    if frees_rivals:
        _free_rivals(mesh, filter, field, window.edge)
        if mesh.twin[window.edge] != WALL:
            _free_rivals(mesh, filter, field, mesh.twin[window.edge])


@subkernel
def _free_rivals(mesh: Mesh, filter: Filter, field: Field, edge: int) -> None:
    """Lets the windows on an edge that were trimmed try again."""
    index = field.first_on_edge[edge]
    while index != NOTHING:
        window = field.windows[index]
        is_trimmed = window.state == ENTERED and window.high - window.low < window.seen_high - window.seen_low
        if (window.state == LOST or is_trimmed) and not window.has_lost_rival:
            window.has_lost_rival = True
            queue_window(mesh, filter, field, index)
        index = window.next_on_edge


@subkernel
def _disown(field: Field, index: int) -> None:
    """Takes a window out of its parent's list, or its node's."""
    window, windows = field.windows[index], field.windows
    before = (
        field.nodes[window.node].first_window
        if window.parent == NOTHING
        else windows[window.parent].first_child
    )
    if before != index:
        while windows[before].next_sibling != index:
            before = windows[before].next_sibling
        windows[before].next_sibling = window.next_sibling
    elif window.parent == NOTHING:
        field.nodes[window.node].first_window = window.next_sibling
    else:
        windows[window.parent].first_child = window.next_sibling

"""Dijkstra's search over nodes and windows, outward from the goals.

It goes on from whatever is queued, so it also fills in what an edit has undone. A cost may then fall after its node has
spread, and all that came of it is done again.
"""

from typing import NamedTuple

from navmesh.fields.memory import ENTERED, ENTRY, LANDING, LOST, NOTHING, Field, has_room, make_pending, queue
from navmesh.fields.nodes import FOOT_SLACK, add_nodes_of, cost_limit_of, halve_step, look_for_foot, touches
from navmesh.fields.undoing import undo_spreading
from navmesh.fields.windows import add_window, trim, way_through
from navmesh.geometry.halfedges import WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import crossing_fraction, lerp, norm, scaled
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import Filter, connection_cost, cost_of
from navmesh.query.heap import pop

_TIE = 1e-12  # a saving of less than this share of the cost is rounding
_OVERRUN = 1.05  # times the limit: a reading within that may use the next Steiner point beyond it


class _Offer(NamedTuple):
    """A way that is offered to a node."""

    cost: float
    target: complex  # what it heads for
    source: int  # the node that it goes on by
    window: int  # through which it sees that, or NOTHING
    rate: float  # of the ground that it sets out over; 0 for a link


@kernel
def spread(mesh: Mesh, filter: Filter, field: Field) -> bool:
    """Goes on with the search. Returns False if the field needs room: make that, and call it again."""
    heap = field.heap
    while field.pending_count or (heap.size and heap.priority[0] <= _OVERRUN * field.max_cost):
        if not has_room(field):
            return False
        if field.pending_count:
            field.pending_count -= 1
            _attend(mesh, filter, field, field.pending[field.pending_count])
            continue
        cost = heap.priority[0]
        item = pop(heap)
        if item & 1:
            _look_through(mesh, filter, field, item >> 1, cost)
        else:
            _spread_from(mesh, filter, field, item >> 1)
    return True


@subkernel
def _attend(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    """Gives a pending node its offers if it needs them, and halves a step beside it if that is too long."""
    node = field.nodes[index]
    if node.needs_offers:
        node.needs_offers = False
        _gather_offers(mesh, filter, field, index)
    node.is_pending = False
    if halve_step(mesh, filter, field, index) or halve_step(mesh, filter, field, node.before):
        make_pending(field, index)


@subkernel
def _gather_offers(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    """Gives a node the best way by all that has spread to its triangles."""
    node = field.nodes[index]
    if node.kind == ENTRY:
        if field.nodes[node.partner].has_spread:
            _offer_link(mesh, filter, field, node.partner)
        return
    own = node.first_touch
    while own != NOTHING:
        triangle, own = field.touches[own].triangle, field.touches[own].next_of_node
        rate, touch = cost_of(mesh, filter, triangle), field.first_touch[triangle]
        while touch != NOTHING:
            other, touch = field.touches[touch].node, field.touches[touch].next_in_triangle
            if field.nodes[other].has_spread and field.nodes[other].kind != LANDING:
                _offer_step(mesh, field, index, other, rate)
        for edge in range(3 * triangle, 3 * triangle + 3):
            window = field.first_on_edge[edge]
            while window != NOTHING:
                if field.windows[window].state == ENTERED:
                    _offer_view(mesh, field, index, window, rate)
                window = field.windows[window].next_on_edge


@subkernel
def _spread_from(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    """Offers a node's way to the nodes in its triangles, and opens its windows on their far sides."""
    node = field.nodes[index]
    if node.has_fallen:
        undo_spreading(mesh, filter, field, index)
    node.has_spread, node.has_fallen, node.is_queued = node.cost < node.cost_limit, False, False
    is_again = node.first_window != NOTHING
    if not node.has_spread:
        return
    if node.kind == LANDING:
        _offer_link(mesh, filter, field, index)
        return
    own = node.first_touch
    while own != NOTHING:
        triangle, own = field.touches[own].triangle, field.touches[own].next_of_node
        if not field.has_nodes[triangle]:
            add_nodes_of(mesh, filter, field, triangle)
        rate, touch = cost_of(mesh, filter, triangle), field.first_touch[triangle]
        while touch != NOTHING:
            other, touch = field.touches[touch].node, field.touches[touch].next_in_triangle
            if _may_gain(field, other, node.cost):
                _offer_step(mesh, field, other, index, rate)
        for edge in range(3 * triangle, 3 * triangle + 3 * node.is_turning):
            if not (
                touches(mesh, edge, node.xy)
                or (is_again and _leaves_by(mesh, field, node.first_window, edge))
            ):
                _open(mesh, filter, field, index, NOTHING, edge, 0.0, 1.0)


@subkernel
def _look_through(mesh: Mesh, filter: Filter, field: Field, index: int, least: float) -> None:
    """Enters a window's triangle: trims the window, offers its way to the nodes there, and opens its children.

    `least` is the cost where the window is nearest to its node.
    """
    window = field.windows[index]
    edge, node, triangle = window.edge, field.nodes[window.node], triangle_of(window.edge)
    rate, has_lost_rival = cost_of(mesh, filter, triangle), window.has_lost_rival
    window.is_queued = window.has_lost_rival = False
    if window.state != ENTERED:
        window.low, window.high = window.seen_low, window.seen_high
        window.state = ENTERED if trim(mesh, field, window, rate) else LOST
        if window.state == LOST:
            return
        touch = field.first_touch[triangle]
        while touch != NOTHING:
            other, touch = field.touches[touch].node, field.touches[touch].next_in_triangle
            if _may_gain(field, other, least):
                _offer_view(mesh, field, other, index, rate)
    elif has_lost_rival:  # what was trimmed off tries again
        add_window(mesh, filter, field, window.node, window.parent, edge, window.seen_low, window.low)
        add_window(mesh, filter, field, window.node, window.parent, edge, window.high, window.seen_high)
        window.seen_low, window.seen_high = window.low, window.high
    if not field.has_nodes[triangle]:
        add_nodes_of(mesh, filter, field, triangle)

    a, b, apex = mesh.xy[edge], mesh.xy[next_edge(edge)], mesh.xy[previous_edge(edge)]
    parting = crossing_fraction(a, b, node.xy, apex - node.xy)
    low_ray, high_ray = lerp(a, b, window.low) - node.xy, lerp(a, b, window.high) - node.xy
    if window.low < parting and not _leaves_by(mesh, field, window.first_child, previous_edge(edge)):
        low = crossing_fraction(a, apex, node.xy, low_ray)
        high = crossing_fraction(a, apex, node.xy, high_ray) if window.high < parting else 1.0
        _open(mesh, filter, field, window.node, index, previous_edge(edge), low, high)
    if window.high > parting and not _leaves_by(mesh, field, window.first_child, next_edge(edge)):
        low = crossing_fraction(apex, b, node.xy, low_ray) if window.low > parting else 0.0
        high = crossing_fraction(apex, b, node.xy, high_ray)
        _open(mesh, filter, field, window.node, index, next_edge(edge), low, high)


@hot_subkernel
def _leaves_by(mesh: Mesh, field: Field, window: int, edge: int) -> bool:
    """Returns whether a window, or a sibling after it, lies on the twin of `edge`."""
    while window != NOTHING and field.windows[window].edge != mesh.twin[edge]:
        window = field.windows[window].next_sibling
    return window != NOTHING


@hot_subkernel
def _open(
    mesh: Mesh, filter: Filter, field: Field, node: int, parent: int, leaving: int, low: float, high: float
) -> None:
    """Queues a window on the twin of `leaving`. It stops at a change of cost, where Steiner points take over."""
    edge = mesh.twin[leaving]
    if edge != WALL and cost_of(mesh, filter, triangle_of(edge)) == cost_of(
        mesh, filter, triangle_of(leaving)
    ):
        add_window(mesh, filter, field, node, parent, edge, low, high)


@hot_subkernel
def _may_gain(field: Field, index: int, least: float) -> bool:
    """Returns whether a way that costs at least `least` could matter to a node.

    An entry stands only for the way over its link. If it were offered a walk, it would spread what others have.
    """
    return field.nodes[index].cost * FOOT_SLACK > least and field.nodes[index].kind != ENTRY


@hot_subkernel
def _offer_step(mesh: Mesh, field: Field, index: int, source: int, rate: float) -> None:
    target = field.nodes[source].xy
    cost = field.nodes[source].cost + rate * norm(target - field.nodes[index].xy)
    _offer(mesh, field, index, _Offer(cost, target, source + 0, NOTHING + 0, rate))
    look_for_foot(mesh, field, index, source, rate)


@hot_subkernel
def _offer_view(mesh: Mesh, field: Field, index: int, window: int, rate: float) -> None:
    source = field.windows[window].node
    length, target = way_through(mesh, field.windows[window], field.nodes[source].xy, field.nodes[index].xy)
    cost = field.nodes[source].cost + rate * length
    _offer(mesh, field, index, _Offer(cost, target, source + 0, window + 0, rate))
    look_for_foot(mesh, field, index, source, rate)


@subkernel
def _offer_link(mesh: Mesh, filter: Filter, field: Field, landing: int) -> None:
    node = field.nodes[landing]
    toll = connection_cost(filter, mesh.connections[field.nodes[node.partner].connection])
    _offer(mesh, field, node.partner, _Offer(node.cost + toll, node.xy, landing + 0, NOTHING + 0, 0.0))


@hot_subkernel
def _offer(mesh: Mesh, field: Field, index: int, offer: _Offer) -> None:
    """Gives a node a way, if that is cheaper than its own."""
    node, (cost, target, source, window, rate) = field.nodes[index], offer
    if cost < node.cost and not (node.has_spread and cost * (1 + _TIE) + mesh.touch >= node.cost):
        distance = norm(target - node.xy)
        node.heading = (
            scaled(target - node.xy, 1 / distance) if distance > mesh.touch else field.nodes[source].heading
        )
        node.cost, node.via, node.onward, node.window = cost, target, source, window
        node.goal, node.has_fallen = field.nodes[source].goal, node.has_spread
        node.walked = field.nodes[source].walked + ((cost - field.nodes[source].cost) / rate if rate else 0.0)
        node.cost_limit = cost_limit_of(mesh, field, index, rate)
        if cost < node.cost_limit or node.has_spread:
            queue(field, node, 2 * index, cost)
        if node.before != NOTHING or node.after != NOTHING:
            make_pending(field, index)

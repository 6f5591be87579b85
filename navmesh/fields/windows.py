"""The windows of a field: making one, finding the way through one, and trimming one by its rivals.

A window is the part of an edge through which a node is in sight. Its rivals are other nodes' windows on that edge.
"""

import math

from navmesh.fields.memory import NOTHING, OPENED, Field, queue, take
from navmesh.geometry.halfedges import next_edge, triangle_of
from navmesh.geometry.plane import clamp, crossing_fraction, dot, greater, lerp, norm, segment_distance
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import Filter, cost_of
from navmesh.support.arrays import Records


@subkernel
def add_window(
    mesh: Mesh, filter: Filter, field: Field, node: int, parent: int, edge: int, low: float, high: float
) -> None:
    """Queues a window, unless it is too narrow to see through."""
    low, high = clamp(low, 0.0, 1.0), clamp(high, 0.0, 1.0)
    if (high - low) * norm(mesh.xy[next_edge(edge)] - mesh.xy[edge]) <= mesh.touch:
        return
    index = take(field.window_stock)
    window = field.windows[index]
    window.node, window.parent, window.edge, window.first_child = node, parent, edge, NOTHING
    window.low, window.high, window.seen_low, window.seen_high = low, high, low, high
    window.state, window.has_lost_rival = OPENED, False
    window.next_on_edge, field.first_on_edge[edge] = field.first_on_edge[edge], index
    if parent == NOTHING:
        window.next_sibling, field.nodes[node].first_window = field.nodes[node].first_window, index
    else:
        window.next_sibling, field.windows[parent].first_child = field.windows[parent].first_child, index
    queue_window(mesh, filter, field, index)


@hot_subkernel
def queue_window(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    """Queues a window at the cost of its nearest point."""
    window = field.windows[index]
    a, b, node = mesh.xy[window.edge], mesh.xy[next_edge(window.edge)], field.nodes[window.node]
    nearest = segment_distance(lerp(a, b, window.seen_low), lerp(a, b, window.seen_high), node.xy)
    # While an edit is undone, the window's slot may already hold forbidden ground, and a NaN would upset the heap.
    walk = cost_of(mesh, filter, triangle_of(window.edge)) * nearest if nearest > 0 else 0.0
    queue(field, window, 2 * index + 1, node.cost + walk)


@subkernel
def way_through(mesh: Mesh, window: Records, node: complex, point: complex) -> tuple[float, complex]:
    """Returns the length of the way from a point in a window's triangle to its node, and what to head for first."""
    a, b = mesh.xy[window.edge], mesh.xy[next_edge(window.edge)]
    fraction, direct = crossing_fraction(a, b, node, point - node), norm(point - node)
    if window.low <= fraction <= window.high:
        return direct, node
    via = lerp(a, b, clamp(fraction, window.low, window.high))
    length = norm(via - node) + norm(point - via)
    return length, node if length <= direct + mesh.touch else via


@subkernel
def trim(mesh: Mesh, field: Field, window: Records, rate: float) -> bool:
    """Cuts from both ends of a window what another node reaches more cheaply. Returns False if nothing is left."""
    edge, node = window.edge, field.nodes[window.node]
    origin, along = mesh.xy[edge], mesh.xy[next_edge(edge)] - mesh.xy[edge]
    # In this frame the edge runs from 0 to 1.
    turn, unit = along.conjugate() * (1 / dot(along, along)), rate * norm(along)
    own, slack = (node.xy - origin) * turn, mesh.touch / norm(along)
    width = math.inf
    while window.high - window.low < width:
        width = window.high - window.low
        index = field.first_on_edge[edge]  # the window itself is among these
        while index != NOTHING:
            other = field.windows[index]
            index = other.next_on_edge
            if index == NOTHING and other.edge == edge:
                index = field.first_on_edge[mesh.twin[edge]]
            low, high = other.seen_low, other.seen_high
            if other.edge != edge:
                low, high = 1 - high, 1 - low
            if other.node == window.node or low >= window.high or high <= window.low:
                continue
            rival = (field.nodes[other.node].xy - origin) * turn
            lead = (node.cost - field.nodes[other.node].cost) / unit - slack
            if low <= window.low + slack:
                window.low = _lost_until(own, rival, lead, window.low, clamp(high, 0.0, window.high))
            if high >= window.high - slack:
                window.high = _lost_until(own, rival, lead, window.high, clamp(low, window.low, 1.0))
            if window.high - window.low <= slack:
                return False
    return True


@subkernel
def _lost_until(own: complex, rival: complex, lead: float, start: float, stop: float) -> float:
    """Returns how far from `start` toward `stop` on the x axis the rival, with its lead, is nearer than `own`."""
    if norm(rival - start) - lead >= norm(own - start):
        return start
    # They tie where |rival - x| = |own - x| + lead. Squaring twice gives a quadratic, measured from `start`.
    own, rival, span = own - start, rival - start, stop - start
    slope, base = own.real - rival.real, (dot(rival, rival) - dot(own, own) - lead * lead) / 2
    a, b = slope * slope - lead * lead, slope * base + lead * lead * own.real
    c = base * base - lead * lead * dot(own, own)
    root = -b - math.copysign(math.sqrt(greater(b * b - a * c, 0.0)), b)
    first, second = clamp(root / a / span, 0.0, 1.0), clamp(c / root / span, 0.0, 1.0)
    if first > second:
        first, second = second, first
    # Squaring adds false ties, so each stretch between them is tested in its middle.
    reached = 0.0
    for tie in (first, second, 1.0):
        middle = span * (reached + tie) / 2
        if norm(rival - middle) - lead >= norm(own - middle):
            return start + span * reached
        reached = tie
    return stop

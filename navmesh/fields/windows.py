"""The geometry of windows: the way through one, and the part of one that its rivals leave."""

import math

from navmesh.fields.memory import NO_WINDOW, Field
from navmesh.geometry.halfedges import next_edge
from navmesh.geometry.plane import clamp, crossing_fraction, dot, greater, lerp, norm
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.support.arrays import Records


@subkernel
def way_through(mesh: Mesh, window: Records, node: complex, point: complex) -> tuple[float, complex]:
    """The length of the way from a point in the window's triangle to its node, and what to head for first."""
    a, b = mesh.xy[window.edge], mesh.xy[next_edge(window.edge)]
    fraction, direct = crossing_fraction(a, b, node, point - node), norm(point - node)
    if window.low <= fraction <= window.high:
        return direct, node
    via = lerp(a, b, clamp(fraction, window.low, window.high))
    length = norm(via - node) + norm(point - via)
    return length, node if length <= direct + mesh.touch else via


@subkernel
def trim(mesh: Mesh, field: Field, window: Records, rate: float) -> bool:
    """Cut from both ends of a window what another node reaches more cheaply. False if nothing is left."""
    edge, node = window.edge, field.nodes[window.node]
    origin, along = mesh.xy[edge], mesh.xy[next_edge(edge)] - mesh.xy[edge]
    # In this frame the edge runs from 0 to 1.
    turn, unit = along.conjugate() * (1 / dot(along, along)), rate * norm(along)
    own, slack = (node.xy - origin) * turn, mesh.touch / norm(along)
    width = math.inf
    while window.high - window.low < width:
        width = window.high - window.low
        index = field.first_on_edge[edge_key(mesh, edge)]
        while index != NO_WINDOW:
            other = field.windows[index]
            index = other.next_on_edge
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
def edge_key(mesh: Mesh, edge: int) -> int:
    return edge if edge < mesh.twin[edge] else mesh.twin[edge]


@subkernel
def _lost_until(own: complex, rival: complex, lead: float, start: float, stop: float) -> float:
    """How far from `start` toward `stop` on the x axis the rival, with its lead, is nearer than `own`."""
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

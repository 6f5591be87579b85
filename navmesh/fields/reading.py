"""Reading the cost and the direction at a point from a field over level ground."""

import math
from typing import NamedTuple

from navmesh.fields.memory import ENTERED, LANDING, NOTHING, Field
from navmesh.fields.nodes import is_steep
from navmesh.fields.places import Places, Readings
from navmesh.fields.windows import way_through
from navmesh.geometry.plane import clamp, cross, dot, lerp, lesser, norm, unit
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import contains
from navmesh.query.filters import Filter, cost_of
from navmesh.support.arrays import (
    Complexes,
    Float64s,
    Int32s,
    Records,
)


class Way(NamedTuple):
    """How a point's cheapest way begins."""

    cost: float
    target: complex  # what it heads for, which may lie between two Steiner points
    node: int  # that it goes by, or near; NOTHING if there is no way
    via: complex  # the first stop on the way to that node


@kernel
def read_field(mesh: Mesh, filter: Filter, field: Field, places: Places, readings: Readings) -> None:
    """Fills in blank readings for the points that have these places."""
    for place in range(len(places.xy)):
        owner, triangle, point = places.owner[place], places.triangle[place], places.xy[place]
        way = best_way(mesh, field, triangle, point, cost_of(mesh, filter, triangle))
        if way.cost < readings.costs[owner] and way.cost <= field.max_cost:
            node, ahead = field.nodes[way.node], way.target - point
            readings.costs[owner], readings.goals[owner] = way.cost, node.goal
            readings.headings[owner] = unit(ahead) if norm(ahead) > 4 * mesh.touch else node.heading


@kernel
def read_costs(
    mesh: Mesh, filter: Filter, field: Field, slots: Int32s, points: Complexes, costs: Float64s
) -> None:
    """Writes each point's cost within its triangle, also where that is beyond the field's limit."""
    for index in range(len(slots)):
        rate = cost_of(mesh, filter, slots[index])
        costs[index] = best_way(mesh, field, slots[index], points[index], rate).cost


@subkernel
def best_way(mesh: Mesh, field: Field, triangle: int, point: complex, rate: float) -> Way:
    """Finds the cheapest way from a point of a triangle: through one of its windows, or by a node that touches it."""
    way, nodes, sees_span = Way(math.inf, point, NOTHING + 0, point), field.nodes, False
    for edge in range(3 * triangle, 3 * triangle + 3):
        index = field.first_on_edge[edge]
        while index != NOTHING:
            window, index = field.windows[index], field.windows[index].next_on_edge
            if window.state == ENTERED:
                node = nodes[window.node]
                length, stop = way_through(mesh, window, node.xy, point)
                sees_span |= node.before != NOTHING or node.after != NOTHING
                if node.cost + rate * length < way.cost:
                    way = Way(node.cost + rate * length, stop, window.node + 0, stop)
    least, touch = way.cost, field.first_touch[triangle]
    while touch != NOTHING:
        own, touch = field.touches[touch].node + 0, field.touches[touch].next_in_triangle
        node = nodes[own]
        if not node.has_spread or node.kind == LANDING:
            continue
        cost, other = node.cost + rate * norm(node.xy - point), _next_steiner_point(field, own, True)
        least = lesser(cost, least)
        if cost < way.cost:
            way = Way(cost, node.xy, own, node.xy)
        if other != NOTHING:
            cost, between = _between_steiner_points(node, nodes[other], point, rate)
            if cost < way.cost and contains(mesh, triangle, nodes[other].xy):
                way = _way_by_step(field, own, other, point, rate, Way(cost, between, own, between))
    return _beside_best_nodes(mesh, field, triangle, point, rate, least, way) if sees_span else way


@subkernel
def _way_by_step(field: Field, first: int, second: int, point: complex, rate: float, way: Way) -> Way:
    """Gives a way that meets the step between two Steiner points the one that it goes on by."""
    a, b = field.nodes[first], field.nodes[second]
    if is_steep(a, rate):  # it leaves the dear ground first, and then follows the border
        nearer = second if norm(way.target - b.xy) < norm(way.target - a.xy) else first
        return Way(way.cost, way.target, nearer, way.target)
    cheaper = second if b.cost + rate * norm(b.xy - point) < a.cost + rate * norm(a.xy - point) else first
    return Way(way.cost, way.target, cheaper, field.nodes[cheaper].xy)


@subkernel
def _beside_best_nodes(
    mesh: Mesh, field: Field, triangle: int, point: complex, rate: float, least: float, way: Way
) -> Way:
    """Improves a way by the steps beside each Steiner point that is in sight through a window and costs `least`.

    Two spans share their ends, so several may tie. Which of the dearer ones are in sight depends on past edits.
    """
    for edge in range(3 * triangle, 3 * triangle + 3):
        index = field.first_on_edge[edge]
        while index != NOTHING:
            window, index = field.windows[index], field.windows[index].next_on_edge
            node = field.nodes[window.node]
            if window.state != ENTERED or node.cost + rate * norm(node.xy - point) > least + 4 * mesh.touch:
                continue
            if way_through(mesh, window, node.xy, point)[1] != node.xy:
                continue
            for is_forward in (False, True):
                other = _next_steiner_point(field, window.node, is_forward)
                if other != NOTHING:
                    cost, between = _between_steiner_points(node, field.nodes[other], point, rate)
                    if cost < way.cost:
                        way = Way(cost, between, window.node + 0, node.xy)
    return way


@subkernel
def _next_steiner_point(field: Field, index: int, is_forward: bool) -> int:
    """Returns the next point of a node's span that takes part, or NOTHING if the search has not come to one."""
    nodes = field.nodes
    other = nodes[index].after + 0 if is_forward else nodes[index].before + 0
    while other != NOTHING and nodes[other].cost >= nodes[other].cost_limit:
        other = nodes[other].after + 0 if is_forward else nodes[other].before + 0
    return other if other != NOTHING and nodes[other].has_spread else NOTHING + 0


@subkernel
def _between_steiner_points(
    first: Records, second: Records, point: complex, rate: float
) -> tuple[float, complex]:
    """Returns the cost and the end of the best way to the step between two Steiner points.

    Costs are taken to change evenly along it.
    """
    along, rise = second.xy - first.xy, second.cost - first.cost
    sine = rise / (rate * norm(along))  # of the angle at which the way meets it, by Snell's law
    fraction = 0.0 if rise > 0 else 1.0
    if abs(sine) < 1:
        aside = abs(cross(along, point - first.xy)) * sine / math.sqrt(1 - sine * sine)
        fraction = clamp((dot(along, point - first.xy) - aside) / dot(along, along), 0.0, 1.0)
    target = lerp(first.xy, second.xy, fraction)
    return first.cost + fraction * rise + rate * norm(target - point), target

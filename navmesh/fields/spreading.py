"""Dijkstra's search over nodes and windows, outward from the goals."""

import math

from navmesh.fields.memory import Field
from navmesh.fields.windows import edge_key, trim, way_through
from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, crossing_fraction, lerp, norm, scaled, segment_distance
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filters import ANY_COST, Filter, across, cost_of
from navmesh.query.heap import lift, pop, push
from navmesh.support.arrays import (
    Int32s,
)


@kernel
def list_triangles(mesh: Mesh, filter: Filter, field: Field, last_node: Int32s) -> bool:
    """List the triangles that each node touches. False if they do not fit. `last_node` starts as zeros."""
    count, listed = 0, field.node_triangles
    for index in range(len(field.nodes)):
        node = field.nodes[index]
        if count + 3 > len(listed):
            return False
        field.node_start[index] = done = count
        listed[count], last_node[node.triangle] = node.triangle, index + 1
        count += 1
        while done < count:
            if count + 3 > len(listed):
                return False
            for edge in range(3 * listed[done], 3 * listed[done] + 3):
                twin = across(mesh, filter, edge, ANY_COST)
                if (
                    twin != WALL
                    and last_node[triangle_of(twin)] != index + 1
                    and _touches(mesh, edge, node.xy)
                ):
                    listed[count], last_node[triangle_of(twin)] = triangle_of(twin), index + 1
                    count += 1
            done += 1
    field.node_start[len(field.nodes)] = count
    return True


@kernel
def spread(mesh: Mesh, filter: Filter, field: Field, margin: int) -> bool:
    """Go on with the search. False if fewer than `margin` windows are free: make more, and call again."""
    while field.heap.size and field.heap.priority[0] <= field.max_cost:
        if field.window_count + margin > len(field.windows):
            return False
        item = pop(field.heap)
        if item < len(field.nodes):
            _settle(mesh, filter, field, item)
        else:
            _look_through(mesh, filter, field, item - len(field.nodes))
    return True


@subkernel
def _settle(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    node = field.nodes[index]
    node.is_settled = True
    if node.entry != NONE:
        _improve(mesh, field, node.entry, node.cost + node.toll, node.xy, index)
    for place in range(field.node_start[index], field.node_start[index + 1]):
        triangle = field.node_triangles[place]
        rate = cost_of(mesh, filter, triangle)
        for pair in range(field.triangle_start[triangle], field.triangle_stop[triangle]):
            other = field.triangle_nodes[pair]
            if not field.nodes[other].is_settled:
                cost = node.cost + rate * norm(field.nodes[other].xy - node.xy)
                _improve(mesh, field, other, cost, node.xy, index)
        for edge in range(3 * triangle, 3 * triangle + 3):
            if node.is_turning and not _touches(mesh, edge, node.xy):
                _open(mesh, filter, field, index, edge, 0.0, 1.0)


@subkernel
def _look_through(mesh: Mesh, filter: Filter, field: Field, index: int) -> None:
    window = field.windows[index]
    edge, node = window.edge, field.nodes[window.node]
    triangle = triangle_of(edge)
    rate = cost_of(mesh, filter, triangle)
    if not trim(mesh, field, window, rate):
        return
    window.next_in_triangle, field.first_in_triangle[triangle] = field.first_in_triangle[triangle], index
    for pair in range(field.triangle_start[triangle], field.triangle_stop[triangle]):
        other = field.triangle_nodes[pair]
        if not field.nodes[other].is_settled:
            length, target = way_through(mesh, window, node.xy, field.nodes[other].xy)
            _improve(mesh, field, other, node.cost + rate * length, target, window.node)

    a, b, apex = mesh.xy[edge], mesh.xy[next_edge(edge)], mesh.xy[previous_edge(edge)]
    parting = crossing_fraction(a, b, node.xy, apex - node.xy)
    low_ray, high_ray = lerp(a, b, window.low) - node.xy, lerp(a, b, window.high) - node.xy
    if window.low < parting:
        low = crossing_fraction(a, apex, node.xy, low_ray)
        high = crossing_fraction(a, apex, node.xy, high_ray) if window.high < parting else 1.0
        _open(mesh, filter, field, window.node, previous_edge(edge), low, high)
    if window.high > parting:
        low = crossing_fraction(apex, b, node.xy, low_ray) if window.low > parting else 0.0
        high = crossing_fraction(apex, b, node.xy, high_ray)
        _open(mesh, filter, field, window.node, next_edge(edge), low, high)


@subkernel
def _open(mesh: Mesh, filter: Filter, field: Field, node: int, leaving: int, low: float, high: float) -> None:
    """Queue a window on the twin of `leaving`. It stops at a change of cost, where Steiner points take over."""
    edge, rate = mesh.twin[leaving], cost_of(mesh, filter, triangle_of(leaving))
    if edge == WALL or cost_of(mesh, filter, triangle_of(edge)) != rate:
        return
    low, high = clamp(low, 0.0, 1.0), clamp(high, 0.0, 1.0)
    first, last = lerp(mesh.xy[edge], mesh.xy[leaving], low), lerp(mesh.xy[edge], mesh.xy[leaving], high)
    if high <= low or norm(last - first) <= mesh.touch:
        return
    index, key = field.window_count, edge_key(mesh, edge)
    field.window_count += 1
    window = field.windows[index]
    window.node, window.edge = node, edge
    window.low, window.high, window.seen_low, window.seen_high = low, high, low, high
    window.next_on_edge, field.first_on_edge[key] = field.first_on_edge[key], index
    nearest = segment_distance(first, last, field.nodes[node].xy)
    push(field.heap, len(field.nodes) + index, field.nodes[node].cost + rate * nearest)


@subkernel
def _improve(mesh: Mesh, field: Field, index: int, cost: float, target: complex, source: int) -> None:
    """Offer a node a way that heads for `target`, and goes on by the node `source`."""
    node = field.nodes[index]
    if cost < node.cost and not node.is_settled:
        if node.cost == math.inf:
            push(field.heap, index, cost)
        else:
            lift(field.heap, field.heap.place[index], index, cost)
        distance = norm(target - node.xy)
        node.heading = (
            scaled(target - node.xy, 1 / distance) if distance > mesh.touch else field.nodes[source].heading
        )
        node.cost, node.via, node.onward, node.goal = cost, target, source, field.nodes[source].goal


@subkernel
def _touches(mesh: Mesh, edge: int, point: complex) -> bool:
    return segment_distance(mesh.xy[edge], mesh.xy[next_edge(edge)], point) <= 2 * mesh.touch

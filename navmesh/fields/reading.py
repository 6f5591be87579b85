"""The cost and the direction at a point."""

import math
from typing import NamedTuple

import numpy as np

from navmesh.fields.memory import ENTERED, LANDING, NOTHING, Field
from navmesh.fields.windows import way_through
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, cross, dot, lerp, norm, unit
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import contains
from navmesh.query.filters import Filter, cost_of
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import list_sectors
from navmesh.query.snap import ANYWHERE, snap
from navmesh.support.arrays import (
    Complexes,
    Float64Rows,
    Float64s,
    Floats,
    Int32s,
    Ints,
    Records,
)


class Places(NamedTuple):
    """Points on the mesh: a row for each side of each, in order, and none for a point that finds no ground."""

    owner: Ints  # the index of the point
    triangle: Ints
    xy: Floats


def snap_all(mesh: Mesh, filter: Filter, scratch: Scratch, points: Floats, reach: float) -> Places:
    """The places of (n, 3) points."""
    points, size = np.array(points, np.float64, order="C"), len(points) + 64
    while True:
        owners, triangles, xy = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, complex)
        count = _snap_all(mesh, filter, scratch, points, float(reach), owners, triangles, xy)
        if count <= size:
            return Places(owners[:count], triangles[:count], xy[:count])
        size = count


class Readings(NamedTuple):
    """By point, from its best side."""

    costs: Floats
    headings: Floats  # complex unit vectors


def read_field(mesh: Mesh, filter: Filter, field: Field, places: Places, count: int) -> tuple[Readings, Ints]:
    """Also gives each point's goal, or NONE where there is no way."""
    readings, goals = (
        Readings(np.full(count, np.inf), np.zeros(count, complex)),
        np.full(count, NONE, np.int32),
    )
    _read_all(mesh, filter, field, *places, *readings, goals)
    return readings, goals


@kernel
def _snap_all(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    points: Float64Rows,
    reach: float,
    owners: Int32s,
    triangles: Int32s,
    xy: Complexes,
) -> int:
    """Write the places that fit, and return how many there are."""
    count = 0
    for index in range(len(points)):
        point = complex(points[index, 0], points[index, 1])
        triangle, point, _ = snap(mesh, filter, scratch, point, points[index, 2], reach, ANYWHERE)
        if triangle == NONE:
            continue
        for side in range(list_sectors(mesh, filter, scratch, triangle, point, ANYWHERE, True)):
            if count < len(owners):
                owners[count], triangles[count], xy[count] = index, scratch.sectors.triangles[side], point
            count += 1
    return count


@kernel
def _read_all(
    mesh: Mesh,
    filter: Filter,
    field: Field,
    owners: Int32s,
    triangles: Int32s,
    xy: Complexes,
    costs: Float64s,
    headings: Complexes,
    goals: Int32s,
) -> None:
    for place in range(len(xy)):
        rate = cost_of(mesh, filter, triangles[place])
        cost, target, source, _ = best_way(mesh, field, triangles[place], xy[place], rate)
        if cost < costs[owners[place]] and cost <= field.max_cost:
            node, ahead = field.nodes[source], target - xy[place]
            costs[owners[place]], goals[owners[place]] = cost, node.goal
            headings[owners[place]] = unit(ahead) if norm(ahead) > 4 * mesh.touch else node.heading


@kernel
def read_costs(
    mesh: Mesh, filter: Filter, field: Field, slots: Int32s, points: Complexes, costs: Float64s
) -> None:
    """Each point's cost within its triangle, also beyond the field's limit."""
    for index in range(len(slots)):
        costs[index] = best_way(
            mesh, field, slots[index], points[index], cost_of(mesh, filter, slots[index])
        )[0]


@subkernel
def best_way(
    mesh: Mesh, field: Field, triangle: int, point: complex, rate: float
) -> tuple[float, complex, int, complex]:
    """Its cost, what it heads for, the node that it goes by or near, and the first stop of the way to that node."""
    best, target, source, nodes = math.inf, point, NOTHING + 0, field.nodes
    for edge in range(3 * triangle, 3 * triangle + 3):
        index = field.first_on_edge[edge]
        while index != NOTHING:
            window = field.windows[index]
            if window.state == ENTERED:
                length, first_stop = way_through(mesh, window, nodes[window.node].xy, point)
                if nodes[window.node].cost + rate * length < best:
                    best, target, source = (
                        nodes[window.node].cost + rate * length,
                        first_stop,
                        window.node + 0,
                    )
            index = window.next_on_edge
    via = target
    if source != NOTHING and target == nodes[source].xy:
        for other in (_next_steiner_point(field, source, False), _next_steiner_point(field, source, True)):
            if other != NOTHING:
                cost, between = _between_steiner_points(nodes[source], nodes[other], point, rate)
                if cost < best:
                    best, target = cost, between

    touch = field.first_touch[triangle]
    while touch != NOTHING:
        index, touch = field.touches[touch].node, field.touches[touch].next_in_triangle
        node = nodes[index]
        if not node.has_spread or node.kind == LANDING:
            continue
        if node.cost + rate * norm(node.xy - point) < best:
            best, target, source, via = node.cost + rate * norm(node.xy - point), node.xy, index + 0, node.xy
        other = _next_steiner_point(field, index, True)
        if other != NOTHING:
            cost, between = _between_steiner_points(node, nodes[other], point, rate)
            if cost < best and contains(mesh, triangle, nodes[other].xy):
                source = other if norm(between - nodes[other].xy) < norm(between - node.xy) else index + 0
                best, target, via = cost, between, nodes[source].xy
    return best, target, source, via


@subkernel
def _next_steiner_point(field: Field, index: int, is_forward: bool) -> int:
    """Return the next point of a node's span that takes part, or NOTHING if the search has not come to one."""
    nodes = field.nodes
    other = nodes[index].after + 0 if is_forward else nodes[index].before + 0
    while other != NOTHING and nodes[other].cost >= nodes[other].cost_limit:
        other = nodes[other].after + 0 if is_forward else nodes[other].before + 0
    return other if other != NOTHING and nodes[other].has_spread else NOTHING + 0


@subkernel
def _between_steiner_points(
    first: Records, second: Records, point: complex, rate: float
) -> tuple[float, complex]:
    """The cost and the end of the best way to the span between two Steiner points. Costs change evenly along it."""
    along, rise = second.xy - first.xy, second.cost - first.cost
    sine = rise / (rate * norm(along))  # of the angle at which the way meets it, by Snell's law
    fraction = 0.0 if rise > 0 else 1.0
    if abs(sine) < 1:
        aside = abs(cross(along, point - first.xy)) * sine / math.sqrt(1 - sine * sine)
        fraction = clamp((dot(along, point - first.xy) - aside) / dot(along, along), 0.0, 1.0)
    target = lerp(first.xy, second.xy, fraction)
    return first.cost + fraction * rise + rate * norm(target - point), target

"""Legs that cross ground of unequal cost: where to cross each border, and what the result truly costs."""

import math

import numpy as np

from navmesh.geometry.halfedges import WALL, next_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, crossing_fraction, dot, lerp, norm, scaled, segment_distance
from navmesh.kernels import Bundle, column, scalar, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import edge_toward
from navmesh.query.filter import ANY_COST, Filter, cost_of
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch
from navmesh.search.funnel import funnel, pull_taut
from navmesh.support.arrays import Floats, Ints

_WORTHWHILE = 1e-5  # sliding stops when a round saves less than this share of the cost


class Stretches(Bundle):
    """A leg cut at its cost borders. Stretch i runs from gate i to gate i + 1, at one cost."""

    count: int = scalar(int)
    corridor: Ints = column(np.int32)
    first_step: Ints = column(np.int32)
    gate: Floats = column(np.complex128)
    after_gate: Floats = column(np.complex128)  # the bends on either side of it
    before_gate: Floats = column(np.complex128)

    # The stretches joined again.
    joined_corridor: Ints = column(np.int32)
    joined_xy: Floats = column(np.complex128)
    joined_step: Ints = column(np.int32)

    def fit(self, scratch: Scratch) -> None:
        if len(self.corridor) < len(scratch.corridor.triangles):
            columns = [name for name in self._fields if name != "count"]
            self.resize(0, *columns)
            self.resize(len(scratch.corridor.triangles), *columns)


@subkernel
def refract(mesh: Mesh, filter: Filter, scratch: Scratch, parts: Stretches) -> None:
    """Find the leg's bends, sliding each border crossing to where the cost is least, as light bends."""
    _cut_at_borders(mesh, filter, scratch, parts)
    if parts.count == 1:
        pull_taut(mesh, filter, scratch, cost_of(mesh, filter, scratch.corridor.triangles[0]))
        return
    cost = math.inf
    while True:
        previous, cost = cost, 0.0
        for stretch in range(parts.count):
            rate = _load(mesh, filter, scratch, parts, stretch)
            cost += rate * funnel(mesh, scratch)
            parts.after_gate[stretch] = scratch.corridor.corners[1]
            parts.before_gate[stretch + 1] = scratch.corridor.corners[scratch.corridor.corner_count - 2]
        if not cost < previous * (1 - _WORTHWHILE):
            break
        for gate in range(1, parts.count):
            _slide(mesh, filter, parts, gate)
    _join(mesh, filter, scratch, parts)


@subkernel
def leg_cost(mesh: Mesh, filter: Filter, scratch: Scratch) -> float:
    """The cost of walking the scratch's bends."""
    cost = 0.0
    for bend in range(scratch.corridor.corner_count - 1):
        triangle = scratch.corridor.triangles[scratch.corridor.corner_steps[bend]]
        cost += segment_cost(
            mesh,
            filter,
            scratch,
            triangle,
            scratch.corridor.corners[bend],
            scratch.corridor.corners[bend + 1],
        )
    return cost


@subkernel
def segment_cost(
    mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, start: complex, end: complex
) -> float:
    """The cost of a straight walk that nothing blocks. Along a border, the cheaper side applies."""
    length = norm(end - start)
    if length <= mesh.touch:
        return 0.0
    trace(mesh, filter, scratch, triangle, start, end, ANY_COST)
    heading, walked, cost, rate = scaled(end - start, 1 / length), 0.0, 0.0, 0.0
    for step in range(scratch.trail.size):
        triangle = scratch.trail.triangles[step]
        rate, reach = cost_of(mesh, filter, triangle), walked
        for edge in range(3 * triangle, 3 * triangle + 3):
            a, b = mesh.xy[edge] - start, mesh.xy[next_edge(edge)] - start
            a_side, b_side = cross(heading, a), cross(heading, b)
            if abs(a_side) <= mesh.touch:
                reach = clamp(dot(heading, a), reach, length)
                if abs(b_side) <= mesh.touch and mesh.twin[edge] != WALL:
                    rate = clamp(cost_of(mesh, filter, triangle_of(mesh.twin[edge])), 0.0, rate)
            elif a_side < 0 and b_side > mesh.touch:
                reach = clamp(dot(heading, lerp(a, b, a_side / (a_side - b_side))), reach, length)
        cost += rate * (reach - walked)
        walked = reach
    return cost + rate * (length - walked)


@subkernel
def _cut_at_borders(mesh: Mesh, filter: Filter, scratch: Scratch, parts: Stretches) -> None:
    """Put a gate where the plain funnel crosses each border."""
    funnel(mesh, scratch)
    parts.gate[0], parts.first_step[0], parts.corridor[0] = (
        scratch.corridor.start,
        0,
        scratch.corridor.triangles[0],
    )
    count, bend = 1, 1
    for step in range(1, scratch.corridor.size):
        parts.corridor[step] = scratch.corridor.triangles[step]
        if cost_of(mesh, filter, scratch.corridor.triangles[step]) != cost_of(
            mesh, filter, scratch.corridor.triangles[step - 1]
        ):
            while scratch.corridor.corner_steps[bend] < step:
                bend += 1
            edge = edge_toward(mesh, scratch.corridor.triangles[step - 1], scratch.corridor.triangles[step])
            a, b, before = mesh.xy[edge], mesh.xy[next_edge(edge)], scratch.corridor.corners[bend - 1]
            fraction = crossing_fraction(a, b, before, scratch.corridor.corners[bend] - before)
            parts.gate[count], parts.first_step[count] = lerp(a, b, clamp(fraction, 0.0, 1.0)), step
            count += 1
    parts.gate[count], parts.first_step[count], parts.count = (
        scratch.corridor.end,
        scratch.corridor.size,
        count,
    )


@subkernel
def _load(mesh: Mesh, filter: Filter, scratch: Scratch, parts: Stretches, stretch: int) -> float:
    """Make a stretch the scratch's leg, and return its cost a unit."""
    first = parts.first_step[stretch]
    scratch.corridor.size = parts.first_step[stretch + 1] - first
    for step in range(scratch.corridor.size):
        scratch.corridor.triangles[step] = parts.corridor[first + step]
    scratch.corridor.start, scratch.corridor.end = parts.gate[stretch], parts.gate[stretch + 1]
    return cost_of(mesh, filter, scratch.corridor.triangles[0])


@subkernel
def _slide(mesh: Mesh, filter: Filter, parts: Stretches, gate: int) -> None:
    """Move a gate along its edge to the cheapest way between the bends beside it."""
    behind, ahead = parts.corridor[parts.first_step[gate] - 1], parts.corridor[parts.first_step[gate]]
    edge = edge_toward(mesh, behind, ahead)
    a, b = mesh.xy[edge], mesh.xy[next_edge(edge)]
    before, after, old = parts.before_gate[gate], parts.after_gate[gate], parts.gate[gate]
    low, high = 0.0, 1.0
    while high - low > 1e-13:  # the cost is convex, so bisect on its slope
        middle = (low + high) / 2
        point = lerp(a, b, middle)
        slope = cost_of(mesh, filter, behind) * dot(point - before, b - a) * norm(point - after)
        slope += cost_of(mesh, filter, ahead) * dot(point - after, b - a) * norm(point - before)
        low, high = (low, middle) if slope > 0 else (middle, high)
    parts.gate[gate] = lerp(a, b, 1.0 if high == 1.0 else low)
    if gate + 1 < parts.count and parts.before_gate[gate + 1] == old:
        parts.before_gate[gate + 1] = parts.gate[gate]


@subkernel
def _join(mesh: Mesh, filter: Filter, scratch: Scratch, parts: Stretches) -> None:
    """Pull each stretch taut, and make them all the scratch's leg."""
    steps, bends, xy = 0, 0, parts.joined_xy
    for stretch in range(parts.count):
        rate = _load(mesh, filter, scratch, parts, stretch)
        pull_taut(mesh, filter, scratch, rate)
        if steps + scratch.corridor.size + parts.first_step[parts.count] >= len(parts.joined_corridor):
            _load(mesh, filter, scratch, parts, stretch)  # no room for its shortcuts
            funnel(mesh, scratch)
        for bend in range(0 if stretch == 0 else 1, scratch.corridor.corner_count):
            point = scratch.corridor.corners[bend]
            while bends >= 2 and segment_distance(xy[bends - 2], point, xy[bends - 1]) <= mesh.touch:
                bends -= 1
            xy[bends], parts.joined_step[bends] = point, steps + scratch.corridor.corner_steps[bend]
            bends += 1
        for step in range(scratch.corridor.size):
            parts.joined_corridor[steps + step] = scratch.corridor.triangles[step]
        steps += scratch.corridor.size
    for step in range(steps):
        scratch.corridor.triangles[step] = parts.joined_corridor[step]
    for bend in range(bends):
        scratch.corridor.corners[bend], scratch.corridor.corner_steps[bend] = (
            xy[bend],
            parts.joined_step[bend],
        )
    scratch.corridor.size, scratch.corridor.corner_count, scratch.corridor.start = steps, bends, parts.gate[0]

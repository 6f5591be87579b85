"""Making a leg over unequal costs as cheap as small changes can, and what the result truly costs."""

import math

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, dot, lerp, lesser, norm, scaled, unit
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import edge_toward
from navmesh.paths.funnel import corner_at
from navmesh.paths.weighted.sliding import Leg, slide
from navmesh.query.filters import ANY_COST, Filter, across, cost_of
from navmesh.query.ray import trace, walk_round
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import lies_on

_WORTHWHILE = 1e-3  # a move off a vertex must save this share of what it costs to walk that far


@subkernel
def refract(mesh: Mesh, filter: Filter, scratch: Scratch, leg: Leg) -> float:
    """Make the leg the scratch's corridor, with corners that bend as light does. Returns its cost."""
    cost = math.inf
    while True:
        previous, cost = cost, slide(mesh, filter, scratch, leg)
        if not (cost < previous and _pass_vertices(mesh, filter, scratch, leg)):
            return leg_cost(mesh, filter, scratch)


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
    heading, walked, cost = scaled(end - start, 1 / length), 0.0, 0.0
    for step in range(scratch.trail.size):
        triangle = scratch.trail.triangles[step]
        reach = walked if step + 1 < scratch.trail.size else length
        for edge in range(3 * triangle, 3 * triangle + 3):
            a, b = mesh.xy[edge] - start, mesh.xy[next_edge(edge)] - start
            a_side, b_side = cross(heading, a), cross(heading, b)
            if abs(a_side) <= mesh.touch:
                reach = clamp(dot(heading, a), reach, length)
            elif a_side < 0 and b_side > mesh.touch:
                reach = clamp(dot(heading, lerp(a, b, a_side / (a_side - b_side))), reach, length)
        rate = _rate_between(
            mesh, filter, triangle, start + scaled(heading, walked), start + scaled(heading, reach)
        )
        cost += rate * (reach - walked)
        walked = reach
    return cost


@subkernel
def _rate_between(mesh: Mesh, filter: Filter, triangle: int, first: complex, last: complex) -> float:
    """The cost of the ground between two points of a triangle, or of its neighbour if both lie on their edge."""
    rate = cost_of(mesh, filter, triangle)
    for edge in range(3 * triangle, 3 * triangle + 3):
        twin = across(mesh, filter, edge, rate)
        if twin != WALL and lies_on(mesh, edge, first) and lies_on(mesh, edge, last):
            rate = cost_of(mesh, filter, triangle_of(twin))
    return rate


@subkernel
def _pass_vertices(mesh: Mesh, filter: Filter, scratch: Scratch, leg: Leg) -> bool:
    """Lead the leg round the other side of each vertex in the open that holds it back. False if none does."""
    corridor, is_changed, untouched = scratch.corridor, False, leg.size - 1
    # Backward, so that a change does not move the steps of the corners still to come.
    for bend in range(corridor.corner_count - 2, 0, -1):
        point, step = corridor.corners[bend], corridor.corner_steps[bend]
        corner = corner_at(mesh, corridor.triangles[step], point)
        if corner == NONE or mesh.on_wall[corner] or step > untouched:
            continue
        first = last = step
        while first > 0 and _is_entered_at(mesh, filter, leg, first, point):
            first -= 1
        while last + 1 < leg.size and _is_entered_at(mesh, filter, leg, last + 1, point):
            last += 1
        if first == last or last > untouched:
            continue
        corner = corner_at(mesh, leg.triangles[first], point)
        was_clockwise = edge_toward(mesh, leg.triangles[first], leg.triangles[first + 1]) == corner
        scratch.trail.triangles[0], scratch.trail.size = leg.triangles[first], 1
        arriving, leaving = unit(point - corridor.corners[bend - 1]), unit(corridor.corners[bend + 1] - point)
        if (
            walk_round(mesh, filter, scratch, corner, leg.triangles[last], not was_clockwise, ANY_COST)
            and _is_trail_cheaper(mesh, filter, scratch, point, arriving, leaving)
            and _splice(scratch, leg, first, last, point)
        ):
            is_changed, untouched = True, first
    return is_changed


@subkernel
def _is_entered_at(mesh: Mesh, filter: Filter, leg: Leg, step: int, vertex: complex) -> bool:
    """Whether the leg may pass into its triangle at `step` through the vertex, without a change of course."""
    behind, ahead = leg.triangles[step - 1], leg.triangles[step]
    if cost_of(mesh, filter, behind) != cost_of(mesh, filter, ahead):
        return leg.crossings[step] == vertex
    return corner_at(mesh, behind, vertex) != NONE and corner_at(mesh, ahead, vertex) != NONE


@subkernel
def _is_trail_cheaper(
    mesh: Mesh, filter: Filter, scratch: Scratch, vertex: complex, arriving: complex, leaving: complex
) -> bool:
    """Whether a path through the vertex might gain by moving off it, into the trail that goes round it."""
    trail, first_border, last_border, between = scratch.trail, 0j, 0j, ANY_COST
    rate = first_rate = cost_of(mesh, filter, trail.triangles[0])
    for step in range(1, trail.size):
        if cost_of(mesh, filter, trail.triangles[step]) != rate:
            edge = edge_toward(mesh, trail.triangles[step - 1], trail.triangles[step])
            last_border = unit((mesh.xy[edge] - vertex) + (mesh.xy[next_edge(edge)] - vertex))
            if first_border == 0:
                first_border = last_border
            else:
                between = lesser(rate, between)
            rate = cost_of(mesh, filter, trail.triangles[step])
    if first_border == 0:
        return True
    before, after = first_rate * dot(arriving, first_border), -rate * dot(leaving, last_border)
    least = -_WORTHWHILE * lesser(first_rate, rate)
    if between == ANY_COST:
        return before + after < least
    for share in (0.0, 0.25, 0.5, 0.75, 1.0):  # of the move, that the last border takes
        chord = norm(scaled(last_border, share) - scaled(first_border, 1 - share))
        if (1 - share) * before + between * chord + share * after < least:
            return True
    return False


@subkernel
def _splice(scratch: Scratch, leg: Leg, first: int, last: int, vertex: complex) -> bool:
    """Put the trail, which goes round the vertex, in place of the steps from `first` to `last`."""
    growth = scratch.trail.size - (last + 1 - first)
    if leg.size + growth + 2 > len(leg.triangles):
        return False
    for moved in range(leg.size - last - 1):
        step = leg.size - 1 - moved if growth > 0 else last + 1 + moved
        leg.triangles[step + growth], leg.crossings[step + growth] = leg.triangles[step], leg.crossings[step]
    for step in range(1, scratch.trail.size):
        leg.triangles[first + step], leg.crossings[first + step] = scratch.trail.triangles[step], vertex
    leg.size += growth
    return True

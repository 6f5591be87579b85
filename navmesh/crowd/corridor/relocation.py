"""Puts agents on the mesh, and finds ground for them again after it has changed."""

import math

from navmesh.crowd.corridor.entries import set_position
from navmesh.crowd.memory import Context, load_filter
from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import greater, lesser, norm, segment_distance
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.cells import first_piece_near, next_piece_near
from navmesh.mesh.layout import distance_in_space, to_world
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into, place_in_world
from navmesh.query.filters import cost_of
from navmesh.query.heap import pop, push
from navmesh.query.snap import ANYWHERE, Place, nearest, snap, snap_on
from navmesh.support.arrays import Flags, Float64Rows, Int64s, Records


@kernel
def place_agents(context: Context, rows: Int64s, points: Float64Rows, reach: float, found: Flags) -> None:
    """Snaps each agent to a point of the world, which is its position or that of its feet. With no ground, it stays."""
    mesh = context.mesh
    for index in range(len(rows)):
        agent = context.state.agents[rows[index]]
        wanted = complex(points[index, 0], points[index, 1])
        load_filter(context, agent)
        best, best_point, least = NONE, wanted, math.inf
        for is_feet in range(1 if agent.settings.base_offset == 0 or mesh.is_flat else 2):
            level = points[index, 2] - (0.0 if is_feet or mesh.is_flat else agent.settings.base_offset)
            triangle, point, height = snap(
                mesh, context.filter, context.scratch, wanted, level, reach, ANYWHERE
            )
            if triangle != NONE:
                miss = distance_in_space(place_in_world(mesh, triangle, point, height), (wanted, level))
                if miss < least - mesh.touch:
                    best, best_point, least = triangle, point, miss
        found[index] = best != NONE
        if best != NONE:
            set_position(mesh, agent, best, best_point)


@subkernel
def base_under(
    context: Context, base: Mesh, surface: int, point: complex, height: float, aside: float, reach: float
) -> Place:
    """Returns the uncut ground within `reach` of a point and no more than `aside` to its side, whatever its area.

    With the surface NONE, the point is the world's, and the ground that of any surface.
    """
    filter, number = context.filter, context.loaded_filter
    reach = greater(reach, aside) + 4 * base.touch
    for area in range(len(filter.cost)):
        filter.cost[area] = 1.0
    if surface == NONE:
        triangle, near, ground = snap(base, filter, context.scratch, point, height, reach, ANYWHERE)
        seen = near if triangle == NONE else place_in_world(base, triangle, near, ground)[0]
    else:
        triangle, near, ground = snap_on(
            base, filter, context.scratch, surface, point, height, reach, ANYWHERE
        )
        seen = near
    for area in range(len(filter.cost)):
        filter.cost[area] = context.state.costs[number, area]
    return triangle if norm(seen - point) <= aside + 4 * base.touch else NONE, near, ground


@subkernel
def relocate(context: Context, base: Mesh, agent: Records) -> None:
    """Puts an agent whose triangle is dead or forbidden on the nearest ground that is not.

    One whose tile has gone waits until there is ground right under it again.
    """
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    triangle, point = NONE, agent.xy
    (in_world, level) = (agent.xy, agent.ground)
    if agent.surface != NONE:
        in_world, level = to_world(mesh.layout, agent.surface, agent.xy, agent.ground)
    if agent.tile == NONE:
        reach = mesh.step_reach + 4 * mesh.touch
        triangle, point, height = snap(mesh, filter, scratch, in_world, level, reach, ANYWHERE)
        if triangle != NONE:
            is_upright = mesh.layout.is_plain or agent.surface == NONE
            miss = norm(place_in_world(mesh, triangle, point, height)[0] - in_world)
            triangle = NONE if is_upright and miss > 4 * mesh.touch else triangle
    else:
        under = base_under(context, base, agent.surface, agent.xy, agent.ground, 0.0, base.step_reach)[0]
        if under != NONE:
            triangle, point = _nearest_on_floor(context, base, agent, under)
        if triangle == NONE:
            triangle, point, _ = nearest(mesh, filter, scratch, in_world, level, math.inf, ANYWHERE)
    agent.triangle = NONE
    if triangle != NONE:
        set_position(mesh, agent, triangle, point)


@subkernel
def _nearest_on_floor(context: Context, base: Mesh, agent: Records, under: int) -> tuple[int, complex]:
    """Returns the nearest allowed triangle and point to an agent, who is over the base triangle `under`.

    It spreads over the ground as it was built, so as not to come out on another floor or behind a wall.
    """
    mesh, visited, heap = context.mesh, context.scratch.visited, context.scratch.heap
    best, best_point, best_distance = NONE, agent.xy, math.inf
    visited.stamp += 1
    heap.size = 0
    while True:
        if visited.triangles[under] != visited.stamp:
            visited.triangles[under] = visited.stamp
            triangle, point = _nearest_piece(context, base, agent, under, best_distance)
            if triangle != NONE:
                best, best_point, best_distance = triangle, point, norm(point - agent.xy)
            for edge in range(3 * under, 3 * under + 3):
                if base.twin[edge] != WALL:
                    push(heap, edge, _distance_to(base, edge, agent))
        if heap.size == 0:
            return best, best_point
        edge = pop(heap)
        if _distance_to(base, edge, agent) >= best_distance - mesh.touch:
            return best, best_point
        under = triangle_of(base.twin[edge])


@subkernel
def _nearest_piece(
    context: Context, base: Mesh, agent: Records, under: int, limit: float
) -> tuple[int, complex]:
    """Returns the nearest allowed piece of a base triangle within `limit`, or NONE, and the nearest point in it.

    It looks close by first, as a base triangle may have thousands of pieces.
    """
    mesh, best, best_point = context.mesh, NONE, agent.xy
    span, whole = agent.settings.radius, 0.0
    for corner in range(3 * under, 3 * under + 3):
        whole = greater(whole, norm(base.xy[corner] - agent.xy))
    while True:
        low, high = agent.xy - complex(span, span), agent.xy + complex(span, span)
        piece = first_piece_near(mesh, under, low, high)
        while piece != NONE:
            point = clamped_into(mesh, piece, agent.xy)
            if norm(point - agent.xy) < limit and cost_of(mesh, context.filter, piece) < math.inf:
                best, best_point, limit = piece, point, norm(point - agent.xy)
            piece = next_piece_near(mesh, piece, low, high)
        if span >= lesser(limit, whole):
            return best, best_point
        span = lesser(4 * span, limit)


@subkernel
def _distance_to(base: Mesh, edge: int, agent: Records) -> float:
    return segment_distance(base.xy[edge], base.xy[next_edge(edge)], agent.xy)

"""Putting agents on the mesh, and finding them again after it has changed."""

import math

from navmesh.crowd.corridor import put, top
from navmesh.crowd.state import State, load_filter
from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import norm, segment_distance
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import clamped_into
from navmesh.query.filter import Filter, cost_of
from navmesh.query.heap import pop, push
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, nearest, snap
from navmesh.support.arrays import (
    Flags,
    Float64Rows,
    Int64s,
    Records,
)


@kernel
def place(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    state: State,
    rows: Int64s,
    points: Float64Rows,
    reach: float,
    found: Flags,
) -> None:
    """Snap each agent to its point. One whose point is off the mesh stays as it is."""
    for index in range(len(rows)):
        agent, point = state.agents[rows[index]], complex(points[index, 0], points[index, 1])
        load_filter(state, filter, agent)
        triangle, point, _ = snap(mesh, filter, scratch, point, points[index, 2], reach, ANYWHERE)
        found[index] = triangle != NONE
        if triangle != NONE:
            put(mesh, agent, triangle, point)


@kernel
def find_footing(
    mesh: Mesh, ground: Mesh, filter: Filter, scratch: Scratch, state: State, rows: Int64s, is_broken: Flags
) -> None:
    """Put each agent on live, allowed ground, and say whose route has lost any. An agent's base may be NONE."""
    for index in range(len(rows)):
        agent = state.agents[rows[index]]
        load_filter(state, filter, agent)
        has_base = agent.triangle != NONE and agent.base != NONE
        is_broken[index] = not (has_base and _holds(mesh, filter, agent.triangle, agent.generation))
        if is_broken[index]:
            triangle, point = NONE, agent.xy
            if has_base:
                triangle, point = _nearest_on_floor(mesh, ground, filter, scratch, agent)
            if triangle == NONE:
                triangle, point, _ = nearest(
                    mesh, filter, scratch, agent.xy, agent.ground, math.inf, ANYWHERE
                )
            agent.triangle = NONE
            if triangle != NONE:
                put(mesh, agent, triangle, point)
            continue
        for stage in range(agent.route_start, top(agent) + 1):
            if not _holds(mesh, filter, state.stages[stage].triangle, state.stages[stage].generation):
                is_broken[index] = True
                break


@subkernel
def _holds(mesh: Mesh, filter: Filter, triangle: int, generation: int) -> bool:
    return mesh.generation[triangle] == generation and cost_of(mesh, filter, triangle) < math.inf


@subkernel
def _nearest_on_floor(
    mesh: Mesh, ground: Mesh, filter: Filter, scratch: Scratch, agent: Records
) -> tuple[int, complex]:
    """Spread over the ground as it was built, so as not to come out on another floor or behind a wall."""
    best, best_point, best_distance = NONE, agent.xy, math.inf
    scratch.visited.stamp += 1
    scratch.heap.size = 0
    base = agent.base
    while True:
        if scratch.visited.triangles[base] != scratch.visited.stamp:
            scratch.visited.triangles[base] = scratch.visited.stamp
            piece = mesh.first_piece[base]
            while piece != NONE:
                point = clamped_into(mesh, piece, agent.xy)
                if norm(point - agent.xy) < best_distance and cost_of(mesh, filter, piece) < math.inf:
                    best, best_point, best_distance = piece, point, norm(point - agent.xy)
                piece = mesh.next_piece[piece]
            for edge in range(3 * base, 3 * base + 3):
                if ground.twin[edge] != WALL:
                    push(scratch.heap, edge, _distance_to(ground, edge, agent))
        if scratch.heap.size == 0:
            return best, best_point
        edge = pop(scratch.heap)
        if _distance_to(ground, edge, agent) >= best_distance:
            return best, best_point
        base = triangle_of(ground.twin[edge])


@subkernel
def _distance_to(ground: Mesh, edge: int, agent: Records) -> float:
    return segment_distance(ground.xy[edge], ground.xy[next_edge(edge)], agent.xy)

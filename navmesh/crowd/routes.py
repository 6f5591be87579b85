"""Turning the answer of a search into a route, and moving a route's end without a search.

Both work on the far end, so they turn the stack over for the while.
"""

import math

from navmesh.crowd.corridor import leads_on, push_stage, reserve, step_into, top, touches
from navmesh.crowd.state import GOAL, LANDING, OPEN, PINNED, State, load_filter, request_search
from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import norm
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import edge_toward
from navmesh.query.filter import ANY_COST, Filter, cost_of
from navmesh.query.path_batch import (
    COMPLETE,
    CORNER_STOP,
    COST,
    LENGTH,
    LINK,
    NO_ROOM_AT_START,
    OUTCOME,
    START_OFF_MESH,
    STEP,
    STEP_STOP,
    PathBatch,
)
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch
from navmesh.query.snap import ANYWHERE, snap
from navmesh.support.arrays import (
    Flags,
    Float64Rows,
    Int64s,
    Records,
)

# A goal may drag the route along for this share of its distance. Then a search may find a better way.
_DRIFT_SHARE = 0.25


@kernel
def adopt_paths(
    mesh: Mesh, filter: Filter, scratch: Scratch, state: State, batch: PathBatch, rows: Int64s
) -> None:
    """Give each agent its path of the batch. The pool must have room."""
    corner_stop = step_stop = 0
    for query in range(len(rows)):
        agent, first_corner, first_step = state.agents[rows[query]], corner_stop, step_stop
        corner_stop, step_stop = int(batch.summary[query, CORNER_STOP]), int(batch.summary[query, STEP_STOP])
        agent.outcome, agent.route_size, agent.ticket = int(batch.summary[query, OUTCOME]), 0, 0
        agent.goal_drift, agent.surveyed_for, agent.is_path_stale = 0.0, -1.0, False
        if agent.outcome >= START_OFF_MESH:
            continue
        load_filter(state, filter, agent)
        # A path with clearance, or one that the user made, may start a little way off.
        start, first = _corner(batch, first_corner), batch.corridor[first_step]
        is_joined = can_see(mesh, filter, scratch, agent.triangle, agent.xy, first, start, ANY_COST)
        room = scratch.trail.size + step_stop - first_step + 2 * (corner_stop - first_corner)
        if not (is_joined and reserve(state, agent, room)):
            agent.outcome = NO_ROOM_AT_START
            continue
        push_stage(mesh, state, agent, agent.triangle)
        for step in range(scratch.trail.size):
            _append(mesh, state, agent, scratch.trail.triangles[step])
        _append_path(mesh, state, agent, batch, first_corner, corner_stop, first_step)
        end = _corner(batch, corner_stop - 1)
        if norm(end - agent.end) > agent.radius:  # it rested where its way was cut, and now sets off again
            agent.is_resting = agent.has_rested = agent.is_resigned = False
        _finish(state, agent, end)
        # On a slope the length includes the rise and the cost does not.
        agent.surcharge = abs(batch.summary[query, COST] - batch.summary[query, LENGTH])
        agent.has_strayed = False


@kernel
def set_goals(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    state: State,
    rows: Int64s,
    goals: Float64Rows,
    reach: float,
    taken: Flags,
) -> None:
    """Snap each goal, and move the route's end there or else ask for a search."""
    for index in range(len(rows)):
        agent = state.agents[rows[index]]
        load_filter(state, filter, agent)
        wanted = complex(goals[index, 0], goals[index, 1])
        triangle, goal, height = snap(mesh, filter, scratch, wanted, goals[index, 2], reach, ANYWHERE)
        taken[index] = triangle != NONE and agent.triangle != NONE
        drift = norm(goal - agent.goal) + abs(height - agent.goal_height)
        is_current = agent.route_size > 0 and not agent.is_path_stale
        if not taken[index] or (is_current and drift <= mesh.touch):
            continue
        agent.goal, agent.goal_height, agent.has_goal = goal, height, True
        agent.goal_drift += drift
        agent.is_resting = agent.has_rested = agent.is_resigned = False
        agent.surveyed_for = -1.0
        is_near = agent.goal_drift <= _DRIFT_SHARE * norm(goal - agent.xy) + agent.radius
        can_drag = is_current and is_near and agent.outcome == COMPLETE and filter.radius == 0
        if not (can_drag and _drag_end(mesh, filter, scratch, state, agent, triangle)):
            request_search(state, agent)


@subkernel
def _drag_end(
    mesh: Mesh, filter: Filter, scratch: Scratch, state: State, agent: Records, triangle: int
) -> bool:
    last = state.stages[agent.route_start].triangle
    if not can_see(mesh, filter, scratch, last, agent.end, triangle, agent.goal, cost_of(mesh, filter, last)):
        return False
    if not reserve(state, agent, agent.route_size + scratch.trail.size):
        return False
    state.stages[agent.route_start].kind = OPEN
    _turn_over(state, agent)
    for step in range(scratch.trail.size):
        _append(mesh, state, agent, scratch.trail.triangles[step])
    _finish(state, agent, agent.goal)
    return True


@subkernel
def _append_path(
    mesh: Mesh, state: State, agent: Records, batch: PathBatch, first: int, stop: int, first_step: int
) -> None:
    step = first_step
    for corner in range(first, stop):
        point, own_step = _corner(batch, corner), first_step + batch.tags[corner, STEP]
        has_landed = corner > first and batch.tags[corner - 1, LINK] != NONE
        if has_landed:
            step = own_step
            push_stage(mesh, state, agent, batch.corridor[step])
            _mark(state.stages[top(agent)], LANDING, point)
            push_stage(mesh, state, agent, batch.corridor[step])
        while step < own_step:
            step += 1
            _append(mesh, state, agent, batch.corridor[step])
        stage = state.stages[top(agent)]
        if batch.tags[corner, LINK] != NONE:
            _mark(stage, batch.tags[corner, LINK], point)
        elif first < corner < stop - 1 and not has_landed:
            if agent.route_size > 1 and _pin(mesh, state.stages[top(agent) - 1], stage.triangle, point):
                continue
            if batch.tags[corner + 1, STEP] > batch.tags[corner, STEP]:
                _pin(mesh, stage, batch.corridor[step + 1], point)


@subkernel
def _pin(mesh: Mesh, stage: Records, following: int, point: complex) -> bool:
    """Keep a bend that lies on the way out of a stage. One at a wall is left to the funnel."""
    edge = edge_toward(mesh, stage.triangle, following)
    if edge == NONE or not leads_on(stage) or not touches(mesh, edge, point):
        return False
    for corner in (edge, next_edge(edge)):
        if mesh.on_wall[corner] and norm(mesh.xy[corner] - point) <= 2 * mesh.touch:
            return True
    _mark(stage, PINNED, point)
    return True


@subkernel
def _append(mesh: Mesh, state: State, agent: Records, triangle: int) -> None:
    size = agent.route_size
    step_into(mesh, state, agent, triangle)
    if agent.route_size < size:
        state.stages[top(agent)].kind = OPEN


@subkernel
def _finish(state: State, agent: Records, end: complex) -> None:
    _mark(state.stages[top(agent)], GOAL, end)
    _turn_over(state, agent)
    agent.end, agent.remaining = end, math.inf


@subkernel
def _turn_over(state: State, agent: Records) -> None:
    for step in range(agent.route_size // 2):
        a, b = state.stages[agent.route_start + step], state.stages[top(agent) - step]
        a.point, b.point, a.kind, b.kind = b.point, a.point, b.kind, a.kind
        a.triangle, b.triangle, a.generation, b.generation = (
            b.triangle,
            a.triangle,
            b.generation,
            a.generation,
        )


@subkernel
def _mark(stage: Records, kind: int, point: complex) -> None:
    stage.kind, stage.point = kind, point


@subkernel
def _corner(batch: PathBatch, corner: int) -> complex:
    return complex(batch.corners[corner, 0], batch.corners[corner, 1])

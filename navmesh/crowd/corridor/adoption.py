"""Turning the answer of a search into a corridor, and moving a corridor's end without a search.

Both work on the far end, so they turn the stack over for the while.
"""

import math

from navmesh.crowd.corridor.entries import SPARE_ENTRIES, has_room, is_live, push_entry, reserve, top
from navmesh.crowd.corridor.relocation import base_under
from navmesh.crowd.memory import (
    COST_BEND,
    DETOUR_BEND,
    GOAL,
    OPEN,
    Context,
    State,
    load_filter,
    request_search,
)
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater, norm, unit
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import surface_of
from navmesh.paths.batch import (
    COMPLETE,
    CORNER_STOP,
    COST,
    LENGTH,
    LINK,
    NO_ROOM_AT_START,
    OTHER_ISLAND,
    OUTCOME,
    START_OFF_MESH,
    STEP,
    STEP_STOP,
    PathBatch,
)
from navmesh.query.filters import ANY_COST, cost_of
from navmesh.query.ray import can_see
from navmesh.query.snap import ANYWHERE, snap
from navmesh.support.arrays import Flags, Float64Rows, Int64s, Records

# A goal may drag the corridor along for this share of its distance. Then a search may find a better way.
_DRIFT_SHARE = 0.25
_TREMBLE = 0.25  # radii by which a goal may move and leave those who have settled round it at rest


@kernel
def adopt_paths(
    context: Context, first: int, stop: int, base: Mesh, batch: PathBatch, rows: Int64s, is_detour: bool
) -> int:
    """Give each agent its path of the batch. The pool of waypoints must have room for all the corners."""
    mesh, summary = context.mesh, batch.summary
    for query in range(first, stop):
        agent = context.state.agents[rows[query]]
        corners = (int(summary[query - 1, CORNER_STOP]) if query else 0), int(summary[query, CORNER_STOP])
        steps = (int(summary[query - 1, STEP_STOP]) if query else 0), int(summary[query, STEP_STOP])
        size = steps[1] - steps[0] + corners[1] - corners[0] + 1
        if context.free_stop - context.free < size + 2 * len(mesh.alive) + SPARE_ENTRIES:
            return query
        agent.outcome, agent.corridor_size, agent.ticket = int(summary[query, OUTCOME]), 0, 0
        agent.goal_drift, agent.is_path_stale = 0.0, False
        agent.is_at_link = agent.takes_links = False
        if agent.outcome >= START_OFF_MESH:
            continue
        load_filter(context, agent)
        # A path with clearance, or one that the user made, may start a little way off.
        start, triangle = _corner(batch, corners[0]), batch.corridor[steps[0]]
        is_joined = can_see(
            mesh, context.filter, context.scratch, agent.triangle, agent.xy, triangle, start, ANY_COST
        )
        if not (is_joined and reserve(context, agent, context.scratch.trail.size + size, 0)):
            agent.outcome = NO_ROOM_AT_START
            continue
        push_entry(context, agent, agent.triangle)
        append_trail(context, agent)
        _append_path(context, agent, batch, corners[0], corners[1], steps[0], is_detour)
        end, end_height = _corner(batch, corners[1] - 1), batch.corners[corners[1] - 1, 2]
        if norm(end - agent.end) > agent.radius:  # it rested where its way was cut, and now sets off again
            _set_off(agent)
        _finish(context, agent, end)
        if agent.field != NONE:
            agent.goal, agent.goal_height, agent.goal_surface = end, end_height, agent.end_surface
        elif agent.outcome == COMPLETE and _has_lost_goal(context, base, agent, end_height):
            agent.outcome = OTHER_ISLAND
        # On a slope the length includes the rise and the cost does not.
        agent.surcharge = abs(summary[query, COST] - summary[query, LENGTH])
        agent.has_strayed = False
    return stop


@kernel
def set_goals(
    context: Context, first: int, stop: int, rows: Int64s, goals: Float64Rows, reach: float, taken: Flags
) -> int:
    """Snap each goal, and move the corridor's end there or else ask for a search."""
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    for index in range(first, stop):
        agent = context.state.agents[rows[index]]
        if not has_room(context, agent):
            return index
        load_filter(context, agent)
        wanted, level = complex(goals[index, 0], goals[index, 1]), goals[index, 2]
        for _ in range(2):  # it may be the position of an agent like this one
            triangle, goal, height = snap(mesh, filter, scratch, wanted, level, reach, ANYWHERE)
            if triangle != NONE or agent.base_offset == 0:
                break
            level -= agent.base_offset
        taken[index] = triangle != NONE and agent.triangle != NONE
        if taken[index]:
            _set_goal(context, agent, triangle, goal, height)
    return stop


@subkernel
def _set_goal(context: Context, agent: Records, triangle: int, goal: complex, height: float) -> None:
    surface, drift = surface_of(context.mesh, triangle), math.inf
    if agent.has_goal and agent.field == NONE and surface == agent.goal_surface:
        drift = norm(goal - agent.goal) + abs(height - agent.goal_height)
    is_current = agent.corridor_size > 0 and not agent.is_path_stale
    if is_current and drift <= context.mesh.touch:
        return
    if greater(drift, norm(goal - agent.anchor)) > _TREMBLE * agent.radius:
        agent.anchor = goal
        _set_off(agent)
    agent.goal, agent.goal_height, agent.goal_surface = goal, height, surface
    agent.has_goal, agent.field = True, NONE
    agent.goal_drift += drift
    is_near = agent.goal_drift <= _DRIFT_SHARE * agent.remaining + agent.radius
    can_drag = is_current and is_near and agent.outcome == COMPLETE and context.margin == 0
    if not (can_drag and _drag_end(context, agent, triangle)):
        request_search(context, agent)


@subkernel
def _set_off(agent: Records) -> None:
    agent.is_resting = agent.has_rested = agent.is_resigned = agent.asks_way = False
    agent.blocked_by = agent.detours = 0
    agent.steered_for = -1.0


@subkernel
def _has_lost_goal(context: Context, base: Mesh, agent: Records, end_height: float) -> bool:
    """Whether the ground under the goal has gone. One that an obstacle covers is reached beside it."""
    if agent.goal_surface == NONE:
        return True
    if agent.end == agent.goal and end_height == agent.goal_height:
        return False
    return base_under(context, base, agent.goal_surface, agent.goal, agent.goal_height, agent.radius) == NONE


@subkernel
def _drag_end(context: Context, agent: Records, triangle: int) -> bool:
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    last = context.state.entries[agent.corridor_start]
    if not is_live(mesh, last):
        return False
    rate = cost_of(mesh, filter, last.triangle)
    if not can_see(mesh, filter, scratch, last.triangle, agent.end, triangle, agent.goal, rate):
        return False
    if not reserve(context, agent, agent.corridor_size + scratch.trail.size, agent.corridor_size // 2):
        return False
    context.state.entries[agent.corridor_start].waypoint = OPEN
    turn_over(context.state, agent.corridor_start, top(agent))
    append_trail(context, agent)
    _finish(context, agent, agent.goal)
    return True


@subkernel
def _append_path(
    context: Context,
    agent: Records,
    batch: PathBatch,
    first: int,
    stop: int,
    first_step: int,
    is_detour: bool,
) -> None:
    step = first_step
    for corner in range(first, stop):
        own_step = first_step + batch.tags[corner, STEP]
        has_landed = corner > first and batch.tags[corner - 1, LINK] != NONE
        if has_landed:
            step = own_step
            push_entry(context, agent, batch.corridor[step])
        while step < own_step:
            step += 1
            append(context, agent, batch.corridor[step])
        point = _corner(batch, corner)
        if batch.tags[corner, LINK] != NONE:
            end_leg(context, agent, point, _corner(batch, corner + 1), batch.tags[corner, LINK])
            agent.takes_links = True
        elif first < corner < stop - 1 and not has_landed:
            is_round_blocker = is_detour and not _is_wall_corner(context.mesh, batch.corridor[step], point)
            if is_round_blocker or _meets_costs(context, batch, corner, first_step):
                kind = DETOUR_BEND if is_round_blocker else COST_BEND
                append_bend(
                    context, agent, _corner(batch, corner - 1), point, _corner(batch, corner + 1), kind
                )


@subkernel
def _is_wall_corner(mesh: Mesh, triangle: int, point: complex) -> bool:
    is_corner = False
    for corner in range(3 * triangle, 3 * triangle + 3):
        is_corner |= mesh.on_wall[corner] and norm(mesh.xy[corner] - point) <= 4 * mesh.touch
    return is_corner


@subkernel
def _meets_costs(context: Context, batch: PathBatch, corner: int, first_step: int) -> bool:
    """Whether costs may have made a corner, so that the funnel would not find it again."""
    mesh, filter = context.mesh, context.filter
    triangle = batch.corridor[first_step + batch.tags[corner, STEP]]
    for step in range(batch.tags[corner - 1, STEP], batch.tags[corner + 1, STEP] + 1):
        if cost_of(mesh, filter, batch.corridor[first_step + step]) != cost_of(mesh, filter, triangle):
            return True
    return False


@hot_subkernel
def append(context: Context, agent: Records, triangle: int) -> None:
    """Add a triangle to a corridor that is turned over. A step straight back undoes the last step."""
    entries, place = context.state.entries, top(agent)
    if entries[place].triangle == triangle:
        return
    if agent.corridor_size > 1:
        before = entries[place - 1]
        if before.triangle == triangle and before.waypoint == OPEN and is_live(context.mesh, before):
            agent.corridor_size -= 1
            return
    push_entry(context, agent, triangle)


@subkernel
def append_trail(context: Context, agent: Records) -> None:
    for step in range(context.scratch.trail.size):
        append(context, agent, context.scratch.trail.triangles[step])


@subkernel
def append_bend(
    context: Context, agent: Records, before: complex, point: complex, after: complex, kind: int
) -> None:
    triangle = context.state.entries[top(agent)].triangle
    end_leg(context, agent, point, unit(unit(point - before) + unit(after - point)), kind)
    push_entry(context, agent, triangle)


@subkernel
def end_leg(context: Context, agent: Records, point: complex, onward: complex, link: int) -> None:
    state = context.state
    waypoint = state.waypoints[state.waypoints_used]
    waypoint.point, waypoint.onward, waypoint.link = point, onward, link
    state.entries[top(agent)].waypoint = state.waypoints_used
    state.waypoints_used += 1


@subkernel
def _finish(context: Context, agent: Records, end: complex) -> None:
    last = context.state.entries[top(agent)]
    last.waypoint, agent.end, agent.end_surface = GOAL, end, surface_of(context.mesh, last.triangle)
    turn_over(context.state, agent.corridor_start, top(agent))
    forget_corners(agent)


@subkernel
def forget_corners(agent: Records) -> None:
    agent.steered_for, agent.beyond, agent.course = -1.0, -1.0, 0j


@subkernel
def turn_over(state: State, first: int, last: int) -> None:
    for step in range((last - first + 1) // 2):
        a, b = state.entries[first + step], state.entries[last - step]
        a.triangle, b.triangle, a.waypoint, b.waypoint = b.triangle, a.triangle, b.waypoint, a.waypoint
        a.generation, b.generation = b.generation, a.generation


@subkernel
def _corner(batch: PathBatch, corner: int) -> complex:
    return complex(batch.corners[corner, 0], batch.corners[corner, 1])

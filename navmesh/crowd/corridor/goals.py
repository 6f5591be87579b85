"""Sets and drops an agent's goal, has the corridor follow it, and finds its ground again after an edit."""

import math

from navmesh.crowd.corridor.adoption import reset_for_new_goal
from navmesh.crowd.corridor.dragging import drag_end, forget_drags
from navmesh.crowd.corridor.entries import has_room
from navmesh.crowd.corridor.relocation import base_under
from navmesh.crowd.memory import (
    Context,
    State,
    foresight,
    have_same_costs,
    is_walking,
    load_filter,
    request_search,
)
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater, norm
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.layout import to_local, to_world
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import surface_of
from navmesh.paths.batch import COMPLETE, START_OFF_MESH
from navmesh.query.filters import cost_of
from navmesh.query.snap import ANYWHERE, Place, nearest_on, snap, snap_on
from navmesh.support.arrays import Flags, Float64Rows, Int64s, Records

# A goal may drag the corridor along for this share of its length. The way may grow by as much as the best one shrinks,
# so it stays within a tenth of that. More is allowed on a detour, and where no way could be much better.
DRIFT_SHARE, _LOOSE_DRIFT_SHARE = 0.025, 0.25
_FEW = 16  # in a crowd of up to so many, each agent searches at once
_NEARLY_STRAIGHT = 1.05  # times the straight line, within which no way could be much better
_TREMBLE = 0.25  # radii by which a goal may move and leave those who have settled round it at rest


@kernel
def set_goals(
    context: Context, first: int, stop: int, rows: Int64s, goals: Float64Rows, reach: float, taken: Flags
) -> int:
    """Snaps each goal to the mesh, and drags the corridor's end there or else asks for a search."""
    mesh, state = context.mesh, context.state
    triangle, goal, height = NONE, 0j, 0.0
    if first == 0:
        forget_drags(context)
    for index in range(first, stop):
        agent = state.agents[rows[index]]
        if not has_room(context, agent):
            return index
        load_filter(context, agent)
        wanted, level = complex(goals[index, 0], goals[index, 1]), goals[index, 2]
        if index == first or not _snaps_as_previous(state, rows, goals, index):
            triangle, goal, height = _snap_goal(context, agent, wanted, level, reach)
        taken[index] = triangle != NONE and agent.triangle != NONE
        if taken[index]:
            _set_goal(context, agent, triangle, goal, height)
            given, level = to_local(mesh.layout, agent.goal.surface, wanted, level)
            agent.goal.offset = given - agent.goal.xy
            agent.goal.rise = level - agent.goal.height
            if agent.corridor.ticket > 0 or _is_end_in_sight(agent, agent.steering.dt):
                agent.steering.dt = -1.0
    return stop


@subkernel
def _snaps_as_previous(state: State, rows: Int64s, goals: Float64Rows, index: int) -> bool:
    """Returns whether a goal is the same as the one before it, and for an agent to whom the same ground is open."""
    agent, previous = state.agents[rows[index]], state.agents[rows[index - 1]]
    is_same = agent.settings.base_offset == previous.settings.base_offset
    for axis in range(3):
        is_same &= goals[index, axis] == goals[index - 1, axis]
    return is_same and have_same_costs(state, agent.filter, previous.filter)


@subkernel
def _snap_goal(context: Context, agent: Records, wanted: complex, level: float, reach: float) -> Place:
    """Returns the ground at a goal, which may also be the position of an agent with the same `base_offset`."""
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    place = snap(mesh, filter, scratch, wanted, level, reach, ANYWHERE)
    if place[0] != NONE or agent.settings.base_offset == 0:
        return place
    return snap(mesh, filter, scratch, wanted, level - agent.settings.base_offset, reach, ANYWHERE)


@subkernel
def _is_end_in_sight(agent: Records, dt: float) -> bool:
    """Returns whether the corridor's end is near enough to bear on how an agent steers now."""
    return dt < 0 or agent.steering.beyond < 0 or agent.steering.remaining <= 2 * foresight(agent, dt)


@kernel
def drop_goals(state: State, rows: Int64s) -> None:
    """Takes away these agents' goals and corridors, and all that they noted on the way."""
    for index in range(len(rows)):
        agent = state.agents[rows[index]]
        corridor, goal, jam = agent.corridor, agent.goal, agent.jam
        reset_for_new_goal(agent)
        corridor.count = corridor.ticket = agent.link.queued_at = agent.progress.stuck_by = 0
        goal.is_set = goal.is_overdue = corridor.is_stale = goal.is_lost = corridor.seeks_room = False
        agent.rest.is_queueing = agent.link.is_waiting = agent.detour.is_needed = False
        jam.frustration = jam.stalled = jam.claim = jam.urgency = jam.clearing = jam.pause = 0.0
        agent.progress.idle = agent.progress.setbacks = agent.detour.until = goal.rise = 0.0
        corridor.outcome, goal.field, goal.offset = START_OFF_MESH, NONE, 0j


@subkernel
def find_goal(context: Context, base: Mesh, agent: Records, reach: float) -> tuple[complex, float]:
    """Returns the point and height to search for.

    A goal that has lost its ground takes any that is there now, as a new goal would. One that an obstacle covers is
    reached beside it, and not on the floor below.
    """
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    surface = agent.goal.surface
    goal, height, agent.goal.is_lost = agent.goal.xy, agent.goal.height, False
    if surface != NONE:
        triangle, point, _ = snap_on(mesh, filter, scratch, surface, goal, height, reach, ANYWHERE)
        if triangle != NONE and point == goal:
            return goal, height
        if base_under(context, base, surface, goal, height, agent.settings.radius, reach)[0] != NONE:
            if mesh.is_flat:
                return goal, height
            return nearest_on(mesh, filter, scratch, surface, goal, height, math.inf, ANYWHERE)[1:]
        goal, height = to_world(mesh.layout, surface, goal, height)
    triangle, goal, height = base_under(context, base, NONE, goal, height, agent.settings.radius, reach)
    if triangle == NONE:
        agent.goal.is_lost = True
    else:
        agent.goal.xy, agent.goal.height, agent.goal.surface = goal, height, surface_of(base, triangle)
    return agent.goal.xy, agent.goal.height


@subkernel
def _set_goal(context: Context, agent: Records, triangle: int, goal: complex, height: float) -> None:
    """Gives an agent a goal that is on the mesh. If that is near the last one, the corridor is dragged there."""
    surface = surface_of(context.mesh, triangle)
    drift, steered_for = math.inf, agent.steering.dt
    was_walking = is_walking(agent)
    if agent.goal.is_set and agent.goal.field == NONE and surface == agent.goal.surface:
        drift = norm(goal - agent.goal.xy) + abs(height - agent.goal.height)
    agent.reported.arrived &= agent.rest.is_resting
    is_current = agent.corridor.count > 0 and (agent.detour.until > 0 or not agent.corridor.is_stale)
    if drift > context.mesh.touch:
        agent.progress.last_remaining = -1.0
    elif is_current:
        return
    if greater(drift, norm(goal - agent.goal.anchor)) > _TREMBLE * agent.settings.radius:
        agent.goal.anchor = goal
        reset_for_new_goal(agent)
    if drift > _LOOSE_DRIFT_SHARE * agent.steering.remaining + agent.settings.radius:
        agent.detour.until = agent.progress.lag = agent.progress.setbacks = 0.0
    # The most that the move adds to the cost, beyond its length.
    toll = context.filter.climb * abs(height - agent.goal.height)
    toll += drift * (cost_of(context.mesh, context.filter, triangle) - 1) if drift < math.inf else 0.0
    agent.goal.xy, agent.goal.height, agent.goal.surface = goal, height, surface
    agent.goal.is_set, agent.goal.field = True, NONE
    agent.goal.drift += drift + toll
    can_drag = is_current and agent.corridor.outcome == COMPLETE
    is_near = can_drag and _is_near_enough(context, agent, drift)
    # In a large crowd, the corridors of goals that creep are checked together in the next step.
    has_crept = drift <= DRIFT_SHARE * agent.steering.remaining + agent.settings.radius
    may_wait = can_drag and has_crept and context.state.count > _FEW and agent.detour.until == 0
    if not ((is_near or may_wait) and drag_end(context, agent, triangle)):
        request_search(context, agent)
        return
    agent.corridor.surcharge += toll
    agent.steering.dt = steered_for if was_walking else -1.0  # the way just ahead is as it was
    if not is_near:
        agent.goal.is_overdue = context.has_overdue_goals = True


@subkernel
def _is_near_enough(context: Context, agent: Records, drift: float) -> bool:
    """Returns whether the goal has moved too little for a search to find a much better way."""
    cost = agent.steering.remaining + agent.corridor.surcharge
    is_direct = (
        len(context.mesh.connections) == 0
        and cost <= _NEARLY_STRAIGHT * norm(agent.goal.xy - agent.xy) + drift
    )
    if is_direct or agent.detour.until > 0:
        return agent.goal.drift <= _LOOSE_DRIFT_SHARE * agent.steering.remaining + agent.settings.radius
    return agent.goal.drift <= DRIFT_SHARE * agent.steering.remaining + _TREMBLE * agent.settings.radius

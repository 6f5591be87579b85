"""Turns the answer of a search into a corridor.

A corridor is a stack with the goal at the bottom, but a path is read from its start. So the corridor is built in
reverse, with its far end on top, and `finish_corridor` turns it round.
"""

from navmesh.crowd.corridor.entries import SPARE_ENTRIES, is_live, push_entry, reserve, top
from navmesh.crowd.memory import COST_BEND, DETOUR_BEND, GOAL, OPEN, Context, State, load_filter
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import lesser, norm, unit
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.mesh import Mesh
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
    stops_before,
)
from navmesh.paths.funnel import corner_at
from navmesh.query.filters import ANY_COST, cost_of
from navmesh.query.ray import can_see
from navmesh.support.arrays import Int64s, Records

_ARC = 1.1  # margins from a wall's corner, within which a path's corners are those of an arc
_CRAMPED = 0.01  # the share of its margin that an agent may lack, and set out from where it stands


@kernel
def adopt_paths(
    context: Context, first: int, stop: int, batch: PathBatch, rows: Int64s, is_detour: bool
) -> int:
    """Gives each agent its path of the batch. The pool of waypoints must have room for all the corners."""
    mesh, summary = context.mesh, batch.summary
    for query in range(first, stop):
        agent = context.state.agents[rows[query]]
        corridor, goal = agent.corridor, agent.goal
        size = room_for(batch, query)
        if context.free_stop - context.free < size + 2 * len(mesh.alive):
            return query
        corridor.outcome = int(summary[query, OUTCOME])
        corridor.count = 0
        corridor.ticket = 0
        goal.drift, goal.is_overdue, corridor.is_stale = 0.0, False, False
        agent.link.is_waiting = corridor.takes_links = corridor.seeks_room = corridor.has_gap = False
        if corridor.outcome >= START_OFF_MESH:
            continue
        load_filter(context, agent)
        if not begin_corridor(context, agent, batch, query, size):
            corridor.outcome = NO_ROOM_AT_START
            continue
        append_path(context, agent, batch, query, is_detour)
        last = int(summary[query, CORNER_STOP]) - 1
        end, end_height = _corner(batch, last), batch.corners[last, 2]
        # It may have rested where its way was cut.
        if norm(end - corridor.end) > agent.settings.radius:
            reset_for_new_goal(agent)
        finish_corridor(context, agent, end, end_height)
        if goal.field != NONE:
            goal.xy, goal.height, goal.surface = end, end_height, corridor.end_surface
        elif corridor.outcome == COMPLETE and goal.is_lost:
            corridor.outcome = OTHER_ISLAND
        corridor.surcharge = abs(summary[query, COST] - summary[query, LENGTH])
        corridor.has_strayed = False
    return stop


@subkernel
def reset_for_new_goal(agent: Records) -> None:
    """Forgets that an agent rested, arrived or was blocked on the way to its last end."""
    agent.rest.is_resting = agent.rest.has_rested = agent.rest.is_resigned = False
    agent.detour.asks_way = agent.reported.arrived = False
    agent.detour.blocked_by, agent.detour.count, agent.jam.pause = 0, 0, 0.0
    agent.steering.dt = agent.progress.last_remaining = -1.0


@subkernel
def room_for(batch: PathBatch, query: int) -> int:
    """Returns the most entries that a path's corridor may need."""
    corner, step = stops_before(batch, query)
    return (
        int(batch.summary[query, CORNER_STOP] + batch.summary[query, STEP_STOP])
        - corner
        - step
        + 2 * SPARE_ENTRIES
    )


@subkernel
def begin_corridor(context: Context, agent: Records, batch: PathBatch, query: int, size: int) -> bool:
    """Leads an empty corridor to a path's start, which a clearance or a user may have put a little way off.

    Returns False if a wall is in between, or the pool is full.
    """
    mesh = context.mesh
    (corner, step) = stops_before(batch, query)
    start, triangle = _corner(batch, corner), batch.corridor[step]
    if not can_see(
        mesh, context.filter, context.scratch, agent.triangle, agent.xy, triangle, start, ANY_COST
    ):
        return False
    if not reserve(context, agent, context.scratch.trail.size + size - SPARE_ENTRIES, 0):
        return False
    push_entry(context, agent, agent.triangle)
    append_trail(context, agent)
    if context.margin > 0 and norm(start - agent.xy) > _CRAMPED * context.margin:
        append_bend(context, agent, agent.xy, start, start, DETOUR_BEND)
        agent.corridor.seeks_room = True
    return True


@subkernel
def append_path(context: Context, agent: Records, batch: PathBatch, query: int, is_detour: bool) -> None:
    """Adds a path's triangles to a reversed corridor, with waypoints at links and at bends that no wall forces."""
    (first, first_step) = stops_before(batch, query)
    stop = int(batch.summary[query, CORNER_STOP])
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
            agent.corridor.takes_links = True
        elif first < corner < stop - 1 and not has_landed:
            is_round_blocker = is_detour and not _is_wall_corner(context.mesh, batch.corridor[step], point)
            if (
                is_round_blocker
                or _meets_costs(context, batch, corner, first_step)
                or (context.mesh.has_slopes and _meets_slopes(context, batch, corner, first_step))
            ):
                kind = DETOUR_BEND if is_round_blocker else COST_BEND
                append_bend(
                    context, agent, _corner(batch, corner - 1), point, _corner(batch, corner + 1), kind
                )


@subkernel
def _is_wall_corner(mesh: Mesh, triangle: int, point: complex) -> bool:
    """Returns whether a point is at a corner of the triangle that lies on a wall."""
    is_corner = False
    for corner in range(3 * triangle, 3 * triangle + 3):
        is_corner |= mesh.on_wall[corner] and norm(mesh.xy[corner] - point) <= 4 * mesh.touch
    return is_corner


@subkernel
def _meets_costs(context: Context, batch: PathBatch, corner: int, first_step: int) -> bool:
    """Returns whether costs may have made a corner of a path, so that the funnel would not find it again."""
    mesh, filter = context.mesh, context.filter
    triangle = batch.corridor[first_step + batch.tags[corner, STEP]]
    vertex = corner_at(mesh, triangle, _corner(batch, corner))
    if not filter.is_uniform and vertex != NONE and not mesh.on_wall[vertex]:
        return True  # it goes round dearer ground, which its corridor need not enter
    for step in range(batch.tags[corner - 1, STEP], batch.tags[corner + 1, STEP] + 1):
        if cost_of(mesh, filter, batch.corridor[first_step + step]) != cost_of(mesh, filter, triangle):
            return True
    return False


@subkernel
def _meets_slopes(context: Context, batch: PathBatch, corner: int, first_step: int) -> bool:
    """Returns whether slopes may have made a corner: it is neither forced by a wall, nor part of an arc round one."""
    mesh, point, tags = context.mesh, _corner(batch, corner), batch.tags
    before, after = _corner(batch, corner - 1), _corner(batch, corner + 1)
    first = first_step + tags[corner - 1, STEP]
    last = first_step + tags[corner + 1, STEP]
    if context.state.margins[context.loaded_filter] > 0:
        reach, is_on_arc = _ARC * context.state.margins[context.loaded_filter], False
        for step in range(first, last + 1):
            for vertex in range(3 * batch.corridor[step], 3 * batch.corridor[step] + 3):
                center = mesh.xy[vertex]
                if mesh.on_wall[vertex] and norm(center - point) <= reach:
                    is_on_arc |= lesser(norm(center - before), norm(center - after)) <= reach
        return not is_on_arc
    if not _is_wall_corner(mesh, batch.corridor[first_step + tags[corner, STEP]], point):
        return True
    return can_see(
        mesh,
        context.filter,
        context.scratch,
        batch.corridor[first],
        before,
        batch.corridor[last],
        after,
        ANY_COST,
    )


@hot_subkernel
def append(context: Context, agent: Records, triangle: int) -> None:
    """Adds a triangle to a reversed corridor. A step straight back undoes the last step."""
    entries, place = context.state.entries, top(agent)
    if entries[place].triangle == triangle:
        return
    if agent.corridor.count > 1:
        before = entries[place - 1]
        if before.triangle == triangle and before.waypoint == OPEN and is_live(context.mesh, before):
            agent.corridor.count -= 1
            return
    push_entry(context, agent, triangle)


@subkernel
def append_trail(context: Context, agent: Records) -> None:
    """Adds the triangles of the last ray to a reversed corridor."""
    for step in range(context.scratch.trail.size):
        append(context, agent, context.scratch.trail.triangles[step])


@subkernel
def append_bend(
    context: Context, agent: Records, before: complex, point: complex, after: complex, kind: int
) -> None:
    """Ends the leg of a reversed corridor at a bend, and begins the next in the same triangle."""
    triangle = context.state.entries[top(agent)].triangle
    end_leg(context, agent, point, unit(unit(point - before) + unit(after - point)), kind)
    push_entry(context, agent, triangle)


@subkernel
def end_leg(context: Context, agent: Records, point: complex, onward: complex, link: int) -> None:
    """Gives the last entry of a reversed corridor a new waypoint."""
    state = context.state
    waypoint = state.waypoints[state.waypoints_used]
    waypoint.point, waypoint.onward, waypoint.link = point, onward, link
    state.entries[top(agent)].waypoint = state.waypoints_used
    state.waypoints_used += 1


@subkernel
def finish_corridor(context: Context, agent: Records, end: complex, height: float) -> None:
    """Ends a reversed corridor at a point, and turns it round."""
    corridor = agent.corridor
    corridor.end_height = height
    last = context.state.entries[top(agent)]
    last.waypoint, corridor.end, corridor.end_surface = (GOAL, end, surface_of(context.mesh, last.triangle))
    reverse_entries(context.state, corridor.start, top(agent))
    forget_corners(agent)


@subkernel
def forget_corners(agent: Records) -> None:
    """Makes an agent measure its whole corridor again when it next steers."""
    agent.steering.dt, agent.steering.beyond, agent.steering.course = -1.0, -1.0, 0j


@subkernel
def reverse_entries(state: State, first: int, last: int) -> None:
    """Reverses the entries from `first` to `last`."""
    for step in range((last - first + 1) // 2):
        a, b = state.entries[first + step], state.entries[last - step]
        a.triangle, b.triangle, a.waypoint, b.waypoint = b.triangle, a.triangle, b.waypoint, a.waypoint
        a.generation, b.generation = b.generation, a.generation


@subkernel
def _corner(batch: PathBatch, corner: int) -> complex:
    return complex(batch.corners[corner, 0], batch.corners[corner, 1])

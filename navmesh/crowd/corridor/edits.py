"""Works out whose ground an edit of the mesh has taken, and whose way it may have cut or opened."""

import math

import numpy as np

from navmesh.crowd.corridor.entries import is_live, top
from navmesh.crowd.corridor.relocation import relocate
from navmesh.crowd.memory import Context, foresight, load_filter, request_search
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater, lesser, norm, segment_distance
from navmesh.kernels import Bundle, column, kernel, part, scalar, subkernel
from navmesh.mesh.layout import to_world
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import COMPLETE, START_OFF_MESH
from navmesh.query.filters import cost_of
from navmesh.support.arrays import Bools, Floats, Ints, Records


class Edits(Bundle):
    """What has changed since a crowd last looked. Places are circles in the world's ground plane."""

    base: Mesh = part(Mesh)  # as it is now
    has_new_slots: bool = scalar(bool)  # no triangle's number means what it did
    has_new_filter: bool = scalar(bool)
    is_everywhere: bool = scalar(bool)
    centers: Floats = column(np.complex128)
    radii: Floats = column(np.float64)
    links: Ints = column(np.int64)  # in order
    # The ends of the links that cost less than their length. They bring far places near.
    shortcuts: Floats = column(np.complex128)
    to_shortcut: Floats = column(np.float64)  # by place
    # By row: it has no `auto_repath`, and its corridor has lost a triangle or a link.
    is_cut: Bools = column(np.bool_)


@kernel
def follow_edits(context: Context, edits: Edits, first: int, stop: int) -> None:
    """Puts each agent on live, allowed ground, and marks the paths that need another search."""
    mesh = context.mesh
    for row in range(first, stop):
        agent = context.state.agents[row]
        corridor, steering, settings = agent.corridor, agent.steering, agent.settings
        if agent.type != context.type:
            continue
        load_filter(context, agent)
        is_broken = edits.has_new_slots or agent.triangle == NONE
        if is_broken or not _is_usable(context, agent.triangle, agent.generation):
            before, surface = agent.xy, agent.surface
            relocate(context, edits.base, agent)
            agent.rest.is_resting &= agent.xy == before
            is_beside = agent.surface == surface and norm(agent.xy - before) <= 2 * settings.radius
            is_broken |= not is_beside or edits.has_new_filter or agent.rest.is_resting
            steering.course = 0j  # its corridor is bridged when it next steers
        if agent.triangle == NONE:
            corridor.count = 0
            corridor.ticket = 0
            corridor.outcome = START_OFF_MESH
            agent.link.key = NONE
            agent.motion.velocity = agent.motion.momentum = agent.motion.desired = 0j
            agent.motion.climb, corridor.is_stale, agent.link.is_waiting = 0.0, False, False
            continue
        if not agent.goal.is_set:
            continue
        agent.detour.blockers = 0
        loses_link = not is_broken and corridor.takes_links and _drop_links(context, edits, agent)
        if not is_broken and (edits.has_new_filter or not settings.auto_repath):
            is_broken = not _is_whole(context, agent) or (edits.has_new_filter and corridor.takes_links)
        if is_broken or corridor.count == 0:
            corridor.count, corridor.is_stale = 0, True
            if settings.auto_repath:
                request_search(context, agent)
            edits.is_cut[row] = corridor.ticket == 0
            continue
        distance, is_in_the_way = _nearest_edit(context, edits, agent)
        if loses_link:
            distance, is_in_the_way = norm(steering.corner - agent.xy), True
        if distance < math.inf:
            seconds = greater(distance - foresight(agent, 0.0), 0.0) / greater(settings.speed, mesh.touch)
            # One who stands at the end of a partial path comes no nearer, and is waiting for just such an edit.
            is_waiting = agent.rest.is_resting and corridor.outcome != COMPLETE
            mark_stale(context, agent, 0.0 if is_waiting else seconds)
            steering.course = 0j if is_in_the_way else steering.course
            if is_in_the_way or edits.is_everywhere:
                steering.dt = -1.0


@subkernel
def mark_stale(context: Context, agent: Records, seconds: float) -> None:
    """Marks a path for a search that can wait its turn. The agent may reach the cause in so many seconds."""
    corridor = agent.corridor
    due = context.state.time + seconds
    corridor.due = lesser(corridor.due, due) if corridor.is_stale else due
    corridor.is_stale = context.has_stale_paths = True


@subkernel
def _is_usable(context: Context, triangle: int, generation: int) -> bool:
    """Returns whether a triangle is still alive, and the loaded filter allows it."""
    mesh = context.mesh
    return mesh.generation[triangle] == generation and cost_of(mesh, context.filter, triangle) < math.inf


@subkernel
def _is_whole(context: Context, agent: Records) -> bool:
    """Returns whether every triangle of a corridor is still usable."""
    for place in range(agent.corridor.start, top(agent) + 1):
        entry = context.state.entries[place]
        if not _is_usable(context, entry.triangle, entry.generation):
            return False
    return True


@subkernel
def _drop_links(context: Context, edits: Edits, agent: Records) -> bool:
    """Breaks the corridor where it takes a link that has changed. Returns False if it takes none."""
    state, is_dropped = context.state, False
    for place in range(agent.corridor.start, top(agent) + 1 if len(edits.links) else 0):
        entry = state.entries[place]
        if entry.waypoint >= 0 and _contains(edits.links, state.waypoints[entry.waypoint].link):
            if is_live(context.mesh, entry):
                entry.generation = NONE
            is_dropped = True
    return is_dropped


@subkernel
def _contains(ordered: Ints, value: int) -> bool:
    """Returns whether a sorted array contains a value."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low < len(ordered) and ordered[low] == value


@subkernel
def _nearest_edit(context: Context, edits: Edits, agent: Records) -> tuple[float, bool]:
    """Returns the distance to the nearest edit that could bear on an agent's way, and whether one lies straight ahead.

    An edit can bear on it if a way through the edit could cost no more than its own.
    """
    goal, steering, corridor = agent.goal, agent.steering, agent.corridor
    layout = context.mesh.layout
    here = to_world(layout, agent.surface, agent.xy, agent.ground)[0]
    corner = to_world(layout, agent.surface, steering.corner, steering.corner_height)[0]
    end, bound = here, math.inf  # one who cannot reach the goal may be helped by an edit anywhere
    if corridor.outcome == COMPLETE and corridor.end == goal.xy and goal.surface == corridor.end_surface:
        end = to_world(layout, goal.surface, goal.xy, goal.height)[0]
        bound = steering.remaining + corridor.surcharge + 2 * context.margin + 4 * context.mesh.touch
    to_shortcut = from_shortcut = math.inf
    for index in range(len(edits.shortcuts)):
        to_shortcut = lesser(to_shortcut, norm(edits.shortcuts[index] - here))
        from_shortcut = lesser(from_shortcut, norm(edits.shortcuts[index] - end))
    nearest = steering.remaining if edits.is_everywhere else math.inf
    is_in_the_way = False
    for index in range(len(edits.centers)):
        center, radius = edits.centers[index], edits.radii[index]
        there = lesser(norm(center - here), to_shortcut + edits.to_shortcut[index]) - radius
        onward = lesser(norm(center - end), from_shortcut + edits.to_shortcut[index]) - radius
        if greater(there, 0.0) + (0.0 if goal.field != NONE else greater(onward, 0.0)) <= bound:
            nearest = lesser(nearest, there)
            is_in_the_way |= here == corner or segment_distance(here, corner, center) <= radius
    return nearest, is_in_the_way

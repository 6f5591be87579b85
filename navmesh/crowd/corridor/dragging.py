"""Moving a corridor's end after a goal that moves, with work that does not grow with the corridor."""

import math

from navmesh.crowd.avoidance.halfplanes import add_walls_round, nearest_allowed
from navmesh.crowd.corridor.adoption import forget_corners
from navmesh.crowd.corridor.entries import BROKEN, LEG_END, is_live, next_corner, portal, reserve, top
from navmesh.crowd.corridor.slopes import added_along_corridor
from navmesh.crowd.memory import DRAGS, GOAL, OPEN, Context
from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import norm
from navmesh.kernels import subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.topology import clamped_into
from navmesh.query.filters import cost_of
from navmesh.query.ray import can_see, trace
from navmesh.support.arrays import Records

_FIRST_TAIL, _LONGEST_SHARED = 6, 192  # entries
_BESIDE = 1.5  # margins from a goal, within which an end is as near as a corner of a room allows


@subkernel
def drag_end(context: Context, agent: Records, triangle: int) -> bool:
    """Move the end to the goal, which is in `triangle`, or as near as a margin allows. False if that needs a search."""
    mesh, filter, scratch, corridor = context.mesh, context.filter, context.scratch, agent.corridor
    last, margin = context.state.entries[corridor.start], context.state.margins[agent.filter]
    if not is_live(mesh, last):
        return False
    first, rate, end, height = (
        last.triangle,
        cost_of(mesh, filter, last.triangle),
        agent.goal.xy,
        agent.goal.height,
    )
    if margin > 0:
        context.limits.count, offset = 0, end - corridor.end
        add_walls_round(context, first, corridor.end, margin, norm(offset), 1.0, 1 + 0j)
        roomy = corridor.end + nearest_allowed(context.limits, offset, norm(offset))
        beside, wall, _ = trace(mesh, filter, scratch, first, corridor.end, roomy, rate)
        if wall != NONE or norm(end - roomy) > _BESIDE * margin:
            return False
        if not can_see(mesh, filter, scratch, beside, roomy, triangle, end, rate):
            return False
        triangle, end, height = beside, clamped_into(mesh, beside, roomy), height_at(mesh, beside, roomy)

    slot = _same_drag(context, agent, end)
    is_known = slot != NONE
    size, from_left, from_right = (
        (context.drags[slot].count, 0.0, 0.0) if is_known else _measure_tail(context, agent)
    )
    if not can_see(mesh, filter, scratch, first, corridor.end, triangle, end, rate):
        return False
    if not reserve(context, agent, corridor.count + scratch.trail.size, corridor.count // 2):
        return False
    depth, old_end, digest = (
        corridor.count - 1 - size,
        corridor.end,
        0 if is_known else _digest(context, agent, size),
    )
    known = context.drags[slot if is_known else _slot_for(agent, digest)]
    is_kept = scratch.trail.size <= size and agent.steering.beyond >= 0
    _extend(context, agent)
    corridor.end, corridor.end_height, agent.steering.dt = end, height, -1.0
    if is_kept and not is_known:
        left, right, _ = _lengths_from(context, agent, top(agent) - depth)
        is_kept = abs((left - from_left) - (right - from_right)) <= mesh.touch / 1024
        if is_kept:
            known.old_end, known.end, known.count, known.digest = old_end, end, size, digest
            known.gain = left - from_left
    if is_kept:
        agent.steering.beyond += known.gain
    else:
        forget_corners(agent)
    return True


@subkernel
def _same_drag(context: Context, agent: Records, end: complex) -> int:
    """The record of another agent that has just dragged the same last entries to the same end, or NONE."""
    size = 2 * _FIRST_TAIL
    while size <= _LONGEST_SHARED and size < agent.corridor.count - 1:
        digest = _digest(context, agent, size)
        known = context.drags[_slot_for(agent, digest)]
        if (
            digest != 0
            and known.digest == digest
            and known.end == end
            and known.old_end == agent.corridor.end
        ):
            return _slot_for(agent, digest)
        size *= 2
    return NONE


@subkernel
def _slot_for(agent: Records, digest: int) -> int:
    return (digest + int(agent.filter)) & (DRAGS - 1)


@subkernel
def _digest(context: Context, agent: Records, size: int) -> int:
    """Of a corridor's last entry and so many before it. It is 0 if they are too few, or dead, or pass a waypoint."""
    digest, start = 1, agent.corridor.start
    if size >= agent.corridor.count:
        return 0
    for place in range(start, start + size + 1):
        entry = context.state.entries[place]
        if entry.waypoint >= 0 or not is_live(context.mesh, entry):
            return 0
        digest = (digest * 8191 + (digest >> 24) + int(entry.triangle) * 31 + int(entry.generation)) & (
            2**49 - 1
        )
    return digest


@subkernel
def _extend(context: Context, agent: Records) -> None:
    """Go on from the corridor's last entry along the trail. Steps straight back undo entries. There must be room."""
    mesh, entries, trail, corridor = (
        context.mesh,
        context.state.entries,
        context.scratch.trail,
        agent.corridor,
    )
    undone = 0
    while undone + 1 < trail.size and corridor.count > 1:
        before = entries[corridor.start + 1]
        if not (
            before.triangle == trail.triangles[undone + 1]
            and before.waypoint == OPEN
            and is_live(mesh, before)
        ):
            break
        corridor.start, corridor.count, corridor.room = (
            corridor.start + 1,
            corridor.count - 1,
            corridor.room - 1,
        )
        undone += 1
    entries[corridor.start].waypoint, added = OPEN, trail.size - 1 - undone
    for place in range(top(agent), corridor.start - 1 if added > 0 else top(agent), -1):
        entries[place + added] = entries[place]
    for step in range(added):
        entry, triangle = entries[corridor.start + step], trail.triangles[trail.size - 1 - step]
        entry.triangle, entry.generation, entry.waypoint = triangle, mesh.generation[triangle], OPEN
    corridor.count += added
    entries[corridor.start].waypoint = GOAL


@subkernel
def _measure_tail(context: Context, agent: Records) -> tuple[int, float, float]:
    """Find an entry from which all ways to the end meet, so that moving the end changes them all by as much.

    Returns how many entries follow it, or 0 if there is none, and the lengths of `_lengths_from`.
    """
    entries, start, place = context.state.entries, agent.corridor.start, agent.corridor.start
    size, did_meet = _FIRST_TAIL, False
    while agent.steering.beyond >= 0 and start + size < top(agent):
        while place < start + size and (place == start or entries[place].waypoint == OPEN):
            place += 1
        left, right, do_meet = _lengths_from(context, agent, place)
        # It goes on once more, since the move may straighten the corner at which they first meet.
        if did_meet or entries[place].waypoint != OPEN:
            return place - start if do_meet else 0, left, right
        size, did_meet = 2 * size, do_meet
    return 0, 0.0, 0.0


@subkernel
def _lengths_from(context: Context, agent: Records, place: int) -> tuple[float, float, bool]:
    """To the end from each side of the way out of an entry, and whether the two ways meet before the last corner."""
    mesh, state = context.mesh, context.state
    if state.entries[place].waypoint != OPEN:
        waypoint = state.waypoints[state.entries[place].waypoint]
        length = _length_from(
            context, agent, place - 1, waypoint.onward if waypoint.link >= 0 else waypoint.point
        )[0]
        return length, length, length < math.inf
    edge = portal(mesh, state, place) if is_live(mesh, state.entries[place]) else NONE
    if edge == NONE:
        return math.inf, math.inf, False
    left, left_corner = _length_from(context, agent, place - 1, mesh.xy[next_edge(edge)])
    right, right_corner = _length_from(context, agent, place - 1, mesh.xy[edge])
    return left, right, left_corner == right_corner and left + right < math.inf


@subkernel
def _length_from(context: Context, agent: Records, place: int, point: complex) -> tuple[float, complex]:
    """The length from a point of the last leg to the end, or inf if that is broken, and the last corner but one."""
    mesh, entries, length, before = context.mesh, context.state.entries, 0.0, point
    while True:
        corner, last, kind = next_corner(context, agent, place, point)
        if kind == BROKEN:
            return math.inf, before
        length += norm(corner - point)
        if mesh.has_slopes:
            heights = (
                height_at(mesh, entries[place].triangle, point),
                height_at(mesh, entries[last].triangle, corner),
            )
            length += added_along_corridor(context, place, last, (point, heights[0]), (corner, heights[1]))[0]
        if kind == LEG_END:
            return length, before
        place, before, point = last - 1, point, corner

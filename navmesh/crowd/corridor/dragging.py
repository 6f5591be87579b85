"""Moves a corridor's end after a goal that moves, with work that does not grow with the corridor.

All ways through a long corridor meet at some corner before its end, so a move of the end changes only the length of
that *tail*. Agents whose corridors have the same tail share its measurement.
"""

import math

from navmesh.crowd.avoidance.halfplanes import add_walls_round, nearest_allowed
from navmesh.crowd.corridor.adoption import forget_corners
from navmesh.crowd.corridor.entries import BROKEN, LEG_END, is_live, next_corner, portal, reserve, top
from navmesh.crowd.corridor.slopes import added_along_corridor
from navmesh.crowd.memory import DRAGS, GOAL, OPEN, Context
from navmesh.geometry.halfedges import NONE, next_edge, triangle_of
from navmesh.geometry.plane import dot, norm
from navmesh.kernels import subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.topology import clamped_into
from navmesh.query.filters import cost_of
from navmesh.query.ray import can_see, trace
from navmesh.support.arrays import Records

_FIRST_TAIL, _LONGEST_SHARED = 6, 192  # entries
_SPARE_BELOW = 32  # entries by which a corridor may grow at its end before it has to move again
_ROUND_CORNER = 1.5  # times the straight line, that the way round a corner to the new goal may be
_BESIDE = 1.5  # margins from a goal, within which an end is as near as a corner of a room allows


@subkernel
def drag_end(context: Context, agent: Records, triangle: int) -> bool:
    """Moves the end to the goal, which is in `triangle`, or as near as a margin allows. False if it cannot."""
    mesh, corridor = context.mesh, agent.corridor
    last = context.state.entries[corridor.start]
    if not is_live(mesh, last):
        return False
    rate = cost_of(mesh, context.filter, last.triangle)
    if context.state.margins[agent.filter] > 0:
        triangle, end = _end_with_room(context, agent, last.triangle, triangle, rate)
        return triangle != NONE and _drag_straight(
            context, agent, triangle, end, height_at(mesh, triangle, end), rate
        )
    goal, walked = agent.goal.xy, 0.0
    straight = norm(goal - corridor.end)
    while not _drag_straight(context, agent, triangle, goal, agent.goal.height, rate):
        # The goal may have walked round a corner, which the straight line cuts.
        first = context.state.entries[corridor.start].triangle
        wall = trace(mesh, context.filter, context.scratch, first, corridor.end, goal, rate)[1]
        if wall == NONE:
            return False
        is_forward = dot(mesh.xy[next_edge(wall)] - mesh.xy[wall], goal - corridor.end) > 0
        corner, beside = mesh.xy[next_edge(wall) if is_forward else wall], triangle_of(wall)
        walked += norm(corner - corridor.end)
        if (
            norm(goal - corner) >= norm(goal - corridor.end)
            or walked + norm(goal - corner) > _ROUND_CORNER * straight
        ):
            return False
        if not _drag_straight(context, agent, beside, corner, height_at(mesh, beside, corner), rate):
            return False
    if walked > 0:
        agent.goal.drift += (_ROUND_CORNER - 1) * straight * rate
    return True


@subkernel
def _drag_straight(
    context: Context, agent: Records, triangle: int, end: complex, height: float, rate: float
) -> bool:
    """Moves a corridor's end in a straight line to a point of `triangle`, over ground that costs at most `rate`."""
    mesh, trail, corridor = context.mesh, context.scratch.trail, agent.corridor
    first = context.state.entries[corridor.start].triangle
    slot, size = _same_drag(context, agent, end)
    from_left = from_right = 0.0
    if slot == NONE:
        size, from_left, from_right = _measure_tail(context, agent, size)
    if not can_see(mesh, context.filter, context.scratch, first, corridor.end, triangle, end, rate):
        return False
    if not reserve(context, agent, corridor.count + trail.size + _SPARE_BELOW, corridor.count // 2):
        return False
    depth, old_end = corridor.count - 1 - size, corridor.end
    digest = _digest(context, agent, 1, 0, size) if slot == NONE and size > 0 else 0
    is_within_tail = trail.size <= size
    _extend(context, agent)
    corridor.end, corridor.end_height, agent.steering.dt = end, height, -1.0
    gain = math.nan if slot == NONE else context.drags[slot].gain
    if slot == NONE and size > 0:
        if is_within_tail:
            left, right, _ = _lengths_from(context, agent, top(agent) - depth)
            if abs((left - from_left) - (right - from_right)) <= mesh.touch / 1024:
                gain = left - from_left
        drag = context.drags[context.drag_count % DRAGS]
        context.drag_count += 1
        drag.old_end = old_end
        drag.end = end
        drag.digest = digest
        drag.gain = gain
    if agent.steering.beyond >= 0 and not math.isnan(gain):
        agent.steering.beyond += gain
        agent.steering.remaining += gain
    else:
        forget_corners(agent)
    return True


@subkernel
def _end_with_room(
    context: Context, agent: Records, first: int, triangle: int, rate: float
) -> tuple[int, complex]:
    """Returns the triangle and point near the goal where an agent keeps its margin, or NONE if that needs a search.

    The old end is in the triangle `first`, and the goal in `triangle`.
    """
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    known = context.roomy_ends[0]
    old_end, goal = agent.corridor.end, agent.goal.xy
    margin = context.state.margins[agent.filter]
    is_same_start = known.filter == agent.filter and known.first == first and known.old_end == old_end
    if is_same_start and known.goal == goal and known.goal_triangle == triangle:
        return int(known.triangle), known.end
    context.limits.count = 0
    offset = goal - old_end
    add_walls_round(context, first, old_end, margin, norm(offset), 1.0, 1 + 0j)
    roomy = old_end + nearest_allowed(context.limits, offset, norm(offset))
    beside, wall, _ = trace(mesh, filter, scratch, first, old_end, roomy, rate)
    if wall != NONE or norm(goal - roomy) > _BESIDE * margin:
        return NONE, goal
    if not can_see(mesh, filter, scratch, beside, roomy, triangle, goal, rate):
        return NONE, goal
    known.filter, known.first, known.old_end = agent.filter, first, old_end
    known.goal, known.goal_triangle = goal, triangle
    known.triangle, known.end = beside, clamped_into(mesh, beside, roomy)
    return int(known.triangle), known.end


@subkernel
def forget_drags(context: Context) -> None:
    """Empties the records of earlier drags, so that a result depends only on the agents of one command."""
    context.roomy_ends[0].filter, context.drag_count = NONE, 0


@subkernel
def _same_drag(context: Context, agent: Records, end: complex) -> tuple[int, int]:
    """Looks for another agent that has just dragged the same last entries to the same end.

    Returns the slot of its record, or else NONE and the size of the first tail that is worth measuring.
    """
    digest, hashed, size, least = 1, 0, 2 * _FIRST_TAIL, _FIRST_TAIL
    count = context.drag_count if context.drag_count < DRAGS else DRAGS
    while count > 0 and size <= _LONGEST_SHARED and size < agent.corridor.count - 1:
        digest = _digest(context, agent, digest, hashed, size)
        if digest == 0:
            break
        for slot in range(count):
            drag = context.drags[slot]
            if drag.digest == digest and drag.end == end and drag.old_end == agent.corridor.end:
                if not math.isnan(drag.gain):
                    return slot, size
                least = size
        hashed, size = size + 1, 2 * size
    return NONE, least


@subkernel
def _digest(context: Context, agent: Records, digest: int, first: int, last: int) -> int:
    """Adds a corridor's entries `first` to `last`, counted from its end, to a digest.

    Returns 0 if one of them is dead, or has a waypoint.
    """
    for place in range(agent.corridor.start + first, agent.corridor.start + last + 1):
        entry = context.state.entries[place]
        if entry.waypoint >= 0 or not is_live(context.mesh, entry):
            return 0
        digest = digest * 8191 + (digest >> 24) + int(entry.triangle) * 31 + int(entry.generation)
        digest &= 2**49 - 1
    return digest


@subkernel
def _extend(context: Context, agent: Records) -> None:
    """Continues a corridor from its last entry along the trail. Steps back undo entries. There must be room."""
    mesh, entries, corridor = context.mesh, context.state.entries, agent.corridor
    trail, undone = context.scratch.trail, 0
    while undone + 1 < trail.size and corridor.count > 1:
        before = entries[corridor.start + 1]
        if (
            before.triangle != trail.triangles[undone + 1]
            or before.waypoint != OPEN
            or not is_live(mesh, before)
        ):
            break
        _move_bottom(agent, 1)
        undone += 1
    entries[corridor.start].waypoint = OPEN
    added = trail.size - 1 - undone
    if added > corridor.room_below:
        lift = added + _SPARE_BELOW
        for place in range(top(agent), corridor.start - 1, -1):
            entries[place + lift] = entries[place]
        corridor.count += lift
        _move_bottom(agent, lift)
    _move_bottom(agent, -added)
    for step in range(added):
        entry = entries[corridor.start + step]
        triangle = trail.triangles[trail.size - 1 - step]
        entry.triangle, entry.generation, entry.waypoint = triangle, mesh.generation[triangle], OPEN
    entries[corridor.start].waypoint = GOAL


@subkernel
def _move_bottom(agent: Records, entries: int) -> None:
    """Drops so many entries from the goal's end of a corridor, or if negative takes in those below it."""
    corridor = agent.corridor
    corridor.start += entries
    corridor.room_below += entries
    corridor.count -= entries
    corridor.room -= entries


@subkernel
def _measure_tail(context: Context, agent: Records, size: int) -> tuple[int, float, float]:
    """Finds an entry from which all ways to the end meet, so that moving the end changes them all by as much.

    It first tries a tail of `size` entries. Returns how many entries follow the one that it finds, or 0 if there is
    none, and the two lengths of `_lengths_from`.
    """
    entries, start, place = context.state.entries, agent.corridor.start, agent.corridor.start
    did_meet = False
    # For a longer tail, it is quicker to measure the whole corridor again.
    while agent.steering.beyond >= 0 and size * (2 if did_meet else 4) < agent.corridor.count:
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
    """Returns the lengths to the end from both sides of an entry's exit, and whether the two ways soon meet."""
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
    """Returns the length from a point of the last leg to the end, or inf if that is broken, and the last corner."""
    mesh, entries, length = context.mesh, context.state.entries, 0.0
    before = point
    while True:
        corner, last, vertex = next_corner(context, agent, place, point)
        if vertex == BROKEN:
            return math.inf, before
        length += norm(corner - point)
        if mesh.has_slopes:
            heights = (
                height_at(mesh, entries[place].triangle, point),
                height_at(mesh, entries[last].triangle, corner),
            )
            length += added_along_corridor(context, place, last, (point, heights[0]), (corner, heights[1]))[0]
        if vertex == LEG_END:
            return length, before
        place, before, point = last - 1, point, corner

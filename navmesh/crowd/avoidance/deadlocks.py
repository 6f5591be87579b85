"""Breaks a deadlock between two streams, by priority inheritance (Okumura, Machida, Défago and Tamura, 2019).

Of two who stand face to face, the one longer in the jam forces its way. Whoever is in front of it gives way, and
passes its urgency on to those behind, so that a whole packed crowd backs off.

In *single file*, where two cannot pass each other, it goes on forcing until the way is free. If it comes to its own
goal first, the two are in the wrong order. It then clears the passage: it walks on until both are out, and lets the
other in ahead of it. One who has nowhere to go and is cornered clears the passage too, toward the one who wants in.
"""

import math

from navmesh.crowd.avoidance.bodies import bodies_near, gap_to_body, is_within_reach
from navmesh.crowd.avoidance.halfplanes import add_limit, add_walls, nearest_allowed
from navmesh.crowd.avoidance.precedence import NEARLY_THERE, is_unmoved_by
from navmesh.crowd.memory import Context, State
from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import clamp, cross, dot, greater, lesser, norm, scaled, segment_distance, unit
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.topology import clamped_into
from navmesh.paths.batch import COMPLETE
from navmesh.query.filters import ANY_COST
from navmesh.query.ray import trace
from navmesh.support.arrays import Records

# These are in seconds.
_DEADLOCK, _DEADLOCK_IN_FILE = 3.0, 1.0  # of being stalled
_TURN, _TURN_IN_FILE = 8.0, 4.0  # of forcing in vain, after which it lets others try
_WEDGED = 8.0  # without progress, after which one who stands in the way must walk off, wherever they are
_HOP = 0.02  # that urgency loses from one agent to the next, so that it dies with its source
_CLEARING = 1.5  # for which one who clears a passage goes on, once it is out or can get no farther
_CORNERED = 2.5  # of giving way in vain, after which one who is not passing comes out
_SEESAW = 20.0  # without progress, after which one of two who push each other off their goals waits too
_PAUSE = 6.0  # for which one who is pushed out waits, if the pusher's goal lies deeper in than its own

_BESIDE, _BESIDE_IN_FILE = 0.6, 2.0  # gaps in radii, within which another pushes or opposes an agent
_IN_FRONT, _OPPOSED = 0.2, -0.3  # cosines: of the angle to another, and between two headings
_STILL = 1e-4  # the share of an agent's speed below which it stands
_ASIDE = 0.6  # how far one who gives way steps aside, for each unit that it goes back


# For passages in which two cannot pass each other.
_DIRECTIONS = 16
_NEXT_DIRECTION = complex(math.cos(2 * math.pi / _DIRECTIONS), math.sin(2 * math.pi / _DIRECTIONS))
_ROOM_TO_PASS = 1.1  # times the two radii
_LOOK, _SLIDES = 4.0, 3  # a trial walk: its length in radii, and its most legs
# What distance from the other, and from its line, is worth beside the length of the walk.
_AWAY, _OFF_LINE = 0.5, 0.5
_STEADY = 0.5  # the same for keeping to the way that it has taken
_SPACING = 0.5  # radii that one in single file keeps to the one ahead
_AHEAD = 0.5  # the cosine of the angle within which something lies in a direction


@hot_subkernel
def may_be_urgent(state: State, agent: Records, row: int) -> bool:
    """Returns False if `update_urgency` would find nothing to do, as it would for most agents."""
    is_stirred = state.near.close_count[row] > 0 and (
        state.grid.has_urgency or agent.progress.idle >= _DEADLOCK
    )
    return is_stirred or agent.jam.frustration + agent.jam.urgency + agent.jam.pause > 0


@subkernel
def update_urgency(context: Context, agent: Records, row: int, dt: float) -> None:
    """Decides whether an agent forces its way, gives way or does neither, and in which direction."""
    jam, discs = agent.jam, context.state.discs
    own, was_forcing = discs[row], jam.is_forcing
    heading, pusher = unit(own.preferred), _most_urgent(context, row)
    yielded = discs[pusher].urgency if pusher != row else 0.0
    if jam.clearing > 0 and own.claim >= yielded and _clear_passage(context, agent, row, dt):
        return
    jam.clearing = 0.0
    # One who cannot reach its goal leaves the passage to those who can.
    if agent.corridor.outcome == COMPLETE:
        jam.pause = greater(jam.pause - dt, 0.0)
    is_stuck = own.is_walking and (
        was_forcing or jam.stalled >= _DEADLOCK_IN_FILE or agent.progress.idle >= _DEADLOCK
    )
    opponent = _opponent_in_file(context, agent, row) if is_stuck else row
    is_deadlocked = own.is_passing and jam.frustration > 0 and (was_forcing or jam.stalled >= _DEADLOCK)
    jam.is_forcing = own.claim >= yielded and (
        opponent != row or (is_deadlocked and _is_opposed(context, row))
    )
    if jam.is_forcing and not was_forcing:
        jam.stalled = 0.0
    elif jam.is_forcing and jam.stalled >= (_TURN if opponent == row else _TURN_IN_FILE):
        # The other may be cornered.
        jam.is_forcing, jam.claim, jam.stalled = False, 0.0, 0.0
    jam.is_in_file = False
    if jam.is_forcing:
        jam.urgency, jam.thrust, jam.is_in_file = own.claim + dt, heading, opponent != row
        wants_past = opponent != row and discs[opponent].has_corridor and not discs[opponent].is_blocked
        if wants_past and agent.steering.remaining - agent.steering.stop_at < agent.settings.radius:
            is_inside = is_single_file(context, row, 0j, heading, room_to_pass(own, discs[opponent]))
            jam.clearing = _CLEARING if is_inside else 0.0
    elif yielded > _HOP and discs[pusher].is_walking and _is_cornered(agent, own):
        jam.claim = jam.urgency = yielded + _TURN_IN_FILE
        jam.thrust = unit(discs[pusher].xy - own.xy)
        jam.clearing = _TURN_IN_FILE
        jam.stalled = 0.0
        jam.is_forcing = jam.is_in_file = True
    elif yielded > _HOP:
        _give_way(context, agent, row, discs[pusher])
    else:
        jam.urgency = 0.0


@subkernel
def _most_urgent(context: Context, row: int) -> int:
    """Returns the row of the most urgent agent that pushes toward this one, or its own row."""
    near = context.state.near
    own = context.state.discs[row]
    best, most = row, 0.0
    for place in range(near.count[row]):
        other, gap = context.state.discs[near.rows[row, place]], near.gaps[row, place]
        if gap > _BESIDE_IN_FILE * own.radius:
            break
        if other.urgency > most and (other.is_in_file or gap <= _BESIDE * own.radius):
            is_toward = dot(other.thrust, unit(own.xy - other.xy)) > (0.0 if other.is_in_file else _IN_FRONT)
            if is_toward and not is_unmoved_by(own, other):
                best, most = near.rows[row, place], other.urgency
    return best


@subkernel
def _is_opposed(context: Context, row: int) -> bool:
    """Returns whether an agent touches one who comes the other way, and whom it could move."""
    near, own = context.state.near, context.state.discs[row]
    heading = unit(own.preferred)
    for place in range(near.count[row]):
        if near.gaps[row, place] > _BESIDE * own.radius:
            break
        other = context.state.discs[near.rows[row, place]]
        is_facing = other.is_passing and dot(heading, unit(other.preferred)) < _OPPOSED
        if is_facing and dot(heading, unit(other.xy - own.xy)) > _IN_FRONT and not is_unmoved_by(other, own):
            return True
    return False


@subkernel
def _opponent_in_file(context: Context, agent: Records, row: int) -> int:
    """Returns the row of one who stands or comes in an agent's way where they cannot pass, or its own row."""
    near, own = context.state.near, context.state.discs[row]
    for place in range(near.count[row]):
        if near.gaps[row, place] > (_BESIDE_IN_FILE if agent.jam.is_forcing else _BESIDE) * own.radius:
            break
        other = context.state.discs[near.rows[row, place]]
        toward, rims = other.xy - own.xy, own.radius + other.radius
        if dot(own.preferred, toward) <= 0 or is_unmoved_by(other, own):
            continue
        is_wedged = agent.jam.claim >= _WEDGED and agent.progress.idle >= _WEDGED
        # A queue that shuffles on needs no help.
        is_still = norm(own.momentum) + norm(other.momentum) < _STILL * own.speed
        is_stalled = is_wedged and (agent.jam.is_forcing or (is_still and agent.jam.stalled >= _WEDGED))
        is_leading = other.is_walking and dot(other.preferred, toward) > 0
        has_same_goal = other.has_corridor and not other.is_blocked and norm(other.end - own.end) < rims
        is_nearly_there = agent.steering.remaining - agent.steering.stop_at < NEARLY_THERE * own.radius
        if (has_same_goal and other.has_rested) or ((is_leading or has_same_goal) and not is_stalled):
            continue
        if is_nearly_there and not (other.is_passing or is_wedged):
            continue
        # In a formation, forcing the last step would push others off their places, and they would do the same.
        is_wedged &= not (is_nearly_there and other.has_rested and _is_surrounded(context, row))
        is_facing = not other.is_passing or dot(unit(own.preferred), unit(other.preferred)) < _OPPOSED
        is_inside = _is_in_file(context, row, 0j, other)
        is_other_inside = _is_in_file(context, row, toward, other)
        if (is_wedged and not other.is_passing) or (is_inside and is_other_inside):
            return near.rows[row, place]
        if (is_facing or is_stalled) and (is_inside or is_other_inside):
            return near.rows[row, place]
    return row


@subkernel
def _is_surrounded(context: Context, row: int) -> bool:
    """Returns whether three or more others are within a diameter of an agent."""
    near = context.state.near
    return near.count[row] > 2 and near.gaps[row, 2] < 2 * context.state.discs[row].radius


@subkernel
def _is_in_file(context: Context, row: int, offset: complex, other: Records) -> bool:
    """Returns whether two agents cannot pass at `offset` from the first.

    It measures across their heading too, since the line between two who are wedged side by side misleads.
    """
    own = context.state.discs[row]
    needed = room_to_pass(own, other)
    return is_single_file(context, row, offset, other.xy - own.xy, needed) or is_single_file(
        context, row, offset, own.preferred or other.thrust, needed
    )


@subkernel
def _is_cornered(agent: Records, own: Records) -> bool:
    """Returns whether an agent with no way of its own to force has long given way in vain."""
    is_free = not (own.is_walking or agent.settings.is_stopped)
    return is_free and own.is_in_file and agent.jam.stalled >= _CORNERED


@subkernel
def _give_way(context: Context, agent: Records, row: int, other: Records) -> None:
    """Makes an agent take on the urgency of one who pushes it, and chooses the direction in which it backs off."""
    jam = agent.jam
    own = context.state.discs[row]
    away, heading = unit(own.xy - other.xy), unit(own.preferred)
    jam.urgency, jam.stalled = other.urgency - _HOP, jam.stalled if own.is_walking or own.urgency > 0 else 0.0
    rims, between = own.radius + other.radius, other.xy - own.xy
    jam.is_in_file = other.is_in_file and (
        _is_in_file(context, row, 0j, other) or _is_in_file(context, row, scaled(between, 0.5), other)
    )
    if jam.is_in_file and other.is_forcing and jam.urgency > _DEADLOCK:
        # With its old claim, it would turn on the other as soon as it felt stuck.
        jam.claim = lesser(jam.claim, jam.urgency / 2)
    if jam.is_in_file and own.has_corridor and agent.corridor.outcome != COMPLETE:
        jam.pause = _PAUSE
    elif jam.is_in_file and own.has_rested:
        is_cleared_out = other.has_corridor and dot(other.preferred, away) <= 0
        jam.pause = _PAUSE if is_cleared_out and own.remaining < other.remaining else 0.0
    if (
        other.is_forcing
        and own.has_rested
        and agent.progress.idle >= _SEESAW
        and not _is_surrounded(context, row)
    ):
        jam.pause = _PAUSE
    if jam.is_in_file or (other.is_in_file and other.is_forcing):
        jam.thrust = way_from(context, row, between, rims, other.thrust)
        return
    side = other.thrust * (1j if cross(other.thrust, away) > 0 else -1j)
    thrust = unit(away + scaled(side, _ASIDE if other.is_forcing else 0.0))
    jam.thrust = heading if dot(heading, thrust) > _IN_FRONT else thrust


@subkernel
def _clear_passage(context: Context, agent: Records, row: int, dt: float) -> bool:
    """Keeps an agent walking out of a passage. Returns False once it is out, or can get no farther."""
    jam, own, diameter = agent.jam, context.state.discs[row], 2 * agent.settings.radius
    is_moving = (
        norm(agent.motion.velocity) > agent.settings.speed / 20 and jam.stalled < _TURN
    )  # not trembling
    is_inside = is_single_file(context, row, 0j, jam.thrust, room_to_pass(own, own))
    jam.clearing = greater(jam.clearing - dt, _CLEARING if is_moving and is_inside else 0.0)
    if jam.clearing <= 0 or agent.settings.is_stopped:
        jam.is_forcing, jam.claim = False, 0.0
        return False
    jam.urgency = own.claim + dt
    jam.thrust = way_from(context, row, scaled(jam.thrust, -diameter), diameter, 0j) or jam.thrust
    return True


@subkernel
def room_to_pass(own: Records, other: Records) -> float:
    """Returns the width of mesh on which two can go abreast."""
    return _ROOM_TO_PASS * (own.radius + other.radius) + own.margin + other.margin


@subkernel
def is_single_file(context: Context, row: int, offset: complex, along: complex, needed: float) -> bool:
    """Returns whether the way is less wide than `needed`, across `along`, at `offset` from an agent in its plane."""
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    agent = context.state.agents[row]
    to_surface = context.frames[agent.surface].turn.conjugate()
    across = scaled(unit(along) * 1j * to_surface, 2 * needed)
    triangle, _, point = trace(
        mesh, filter, scratch, agent.triangle, agent.xy, agent.xy + offset * to_surface, ANY_COST
    )
    left = trace(mesh, filter, scratch, triangle, point, point + across, ANY_COST)[2]
    right = trace(mesh, filter, scratch, triangle, point, point - across, ANY_COST)[2]
    state = context.state
    frame = context.frames[agent.surface]
    room_left = norm(left - point)
    room_right = norm(right - point)
    own = state.discs[row]
    first, stop = bodies_near(state, own, norm(offset) + needed)
    for index in range(first, stop):
        if is_within_reach(state.bodies[index], own, norm(offset) + needed):
            away, gap = gap_to_body(state, state.bodies[index], point * frame.turn + frame.origin)
            side, room = cross(unit(along), away), gap - agent.settings.radius + context.margin
            room_left = lesser(room_left, room) if side < -_AHEAD else room_left
            room_right = lesser(room_right, room) if side > _AHEAD else room_right
    return across != 0 and room_left + room_right < needed


@subkernel
def way_from(context: Context, row: int, behind: complex, rims: float, line: complex) -> complex:
    """Returns the direction in which an agent can walk farthest from one who is `behind` it, and off that one's `line`.

    It follows a passage round its bends, and is 0 if the agent is cornered. All are vectors of its plane, and the two
    may come as near as `rims`.
    """
    agent = context.state.agents[row]
    turn, look = context.frames[agent.surface].turn, _LOOK * agent.settings.radius
    behind, line = agent.xy + behind * turn.conjugate(), line * turn.conjugate()
    best, most, wanted = 0j, 0.0, scaled(unit(agent.xy - behind), look)
    taken = agent.jam.thrust * turn.conjugate() if context.state.discs[row].urgency > 0 else 0j
    _limit_walk(context, agent, context.state.discs[row], look)
    for _ in range(_DIRECTIONS):
        allowed = nearest_allowed(context.limits, wanted, look)
        direction, length, end = _slide(
            context, agent, allowed, behind, lesser(rims, 0.99 * norm(agent.xy - behind))
        )
        worth = length + _AWAY * norm(end - behind) + _OFF_LINE * abs(cross(line, end - behind))
        worth += _STEADY * length * dot(direction, taken)
        if length > 0 and worth > most:
            best, most = direction, worth
        wanted *= _NEXT_DIRECTION
    return best * turn


@subkernel
def _limit_walk(context: Context, agent: Records, own: Records, reach: float) -> None:
    """Sets the limits to what a ray over the mesh does not meet: the agent's margin, and bodies."""
    state, to_surface = context.state, context.frames[agent.surface].turn.conjugate()
    context.limits.count = 0
    if context.margin > 0:
        add_walls(context, agent, reach, 1.0, 1 + 0j)
    first, stop = bodies_near(state, own, reach)
    for index in range(first, stop):
        if is_within_reach(state.bodies[index], own, reach):
            normal, gap = gap_to_body(state, state.bodies[index], own.xy)
            add_limit(context.limits, normal * to_surface, -greater(gap - own.radius, 0.0))


@subkernel
def spacing_share(state: State, row: int, direction: complex) -> float:
    """Returns the share of its pace at which one in single file may go. Pressed close, the one ahead would jam."""
    near, own = state.near, state.discs[row]
    for place in range(near.count[row]):
        other = state.discs[near.rows[row, place]]
        if dot(direction, unit(other.xy - own.xy)) > (_AHEAD if near.gaps[row, place] > 0 else 0.0):
            return clamp(near.gaps[row, place] / (_SPACING * own.radius) - 1, -0.5, 1.0)
    return 1.0


@subkernel
def _slide(
    context: Context, agent: Records, wanted: complex, other: complex, rims: float
) -> tuple[complex, float, complex]:
    """Tries a walk that turns along walls and stops at the other agent. Returns its first direction, length and end."""
    mesh, triangle, point = context.mesh, agent.triangle, agent.xy
    first, length = 0j, 0.0
    for _ in range(_SLIDES):
        triangle, wall, reached = trace(
            mesh, context.filter, context.scratch, triangle, point, point + wanted, ANY_COST
        )
        if segment_distance(point, reached, other) < rims:
            break
        length += norm(reached - point)
        if first == 0 and length > agent.settings.radius / 10:
            first = unit(reached - point)
        rest = norm(wanted) - norm(reached - point)
        point = clamped_into(mesh, triangle, reached)
        if wall == NONE:
            break
        along = unit(mesh.xy[next_edge(wall)] - mesh.xy[wall])
        wanted = scaled(along, rest * dot(unit(wanted), along))
    return first, length if first != 0 else 0.0, point

"""Breaking a deadlock between two streams, by priority inheritance (Okumura, Machida, Défago and Tamura, 2019).

Of two who stand face to face, the one longer in the jam forces its way. Whoever is in front of it gives way, and
passes its urgency on to those behind, so that a whole packed crowd backs off.

In single file it goes on forcing until the way is free. If it comes to its own goal first, the two are in the wrong
order. It then clears the passage: it walks on until both are out, and lets the other in ahead of it. One who has
nowhere to go and is cornered clears the passage too, toward the one who wants in.
"""

from navmesh.crowd.avoidance.passages import is_single_file, room_to_pass, way_from
from navmesh.crowd.avoidance.precedence import NEARLY_THERE, is_unmoved_by
from navmesh.crowd.memory import Context, State
from navmesh.geometry.plane import cross, dot, greater, lesser, norm, scaled, unit
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.paths.batch import COMPLETE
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

_BESIDE, _BESIDE_IN_FILE = 0.6, 2.0  # radii
_IN_FRONT, _OPPOSED = 0.2, -0.3  # cosines
_STILL = 1e-4  # the share of an agent's speed
_ASIDE = 0.6  # how far one who gives way steps aside, for each unit that it goes back


@hot_subkernel
def may_be_urgent(state: State, agent: Records, row: int) -> bool:
    """False if `update_urgency` would find nothing to do, as it would for most."""
    is_stirred = state.near.close_count[row] > 0 and (
        state.grid.has_urgency or agent.progress.idle >= _DEADLOCK
    )
    return is_stirred or agent.jam.frustration + agent.jam.urgency + agent.jam.pause > 0


@subkernel
def update_urgency(context: Context, agent: Records, row: int, dt: float) -> None:
    """Decide whether an agent forces its way, gives way or does neither, and in which direction."""
    jam, discs = agent.jam, context.state.discs
    own, was_forcing = discs[row], jam.is_forcing
    heading, pusher = unit(own.preferred), _most_urgent(context, row)
    yielded = discs[pusher].urgency if pusher != row else 0.0
    if jam.clearing > 0 and own.claim >= yielded and _clear_passage(context, agent, row, dt):
        return
    jam.clearing = 0.0
    if (
        agent.corridor.outcome == COMPLETE
    ):  # one who cannot reach its goal leaves the passage to those who can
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
        jam.thrust, jam.clearing, jam.stalled = unit(discs[pusher].xy - own.xy), _TURN_IN_FILE, 0.0
        jam.is_forcing = jam.is_in_file = True
    elif yielded > _HOP:
        _give_way(context, agent, row, discs[pusher])
    else:
        jam.urgency = 0.0


@subkernel
def _most_urgent(context: Context, row: int) -> int:
    """The row of the most urgent agent that pushes toward this one, or its own."""
    near, own, best, most = context.state.near, context.state.discs[row], row, 0.0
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
    """The row of one who stands or comes in an agent's way where they cannot pass, or its own."""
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
    """Whether three or more others are within a diameter of an agent."""
    near = context.state.near
    return near.count[row] > 2 and near.gaps[row, 2] < 2 * context.state.discs[row].radius


@subkernel
def _is_in_file(context: Context, row: int, offset: complex, other: Records) -> bool:
    """Whether two cannot pass at `offset` from the first. Wedged side by side, the line between them misleads."""
    own = context.state.discs[row]
    needed = room_to_pass(own, other)
    return is_single_file(context, row, offset, other.xy - own.xy, needed) or is_single_file(
        context, row, offset, own.preferred or other.thrust, needed
    )


@subkernel
def _is_cornered(agent: Records, own: Records) -> bool:
    """Whether one who has no way of its own to force has long given way in vain."""
    is_free = not (own.is_walking or agent.settings.is_stopped)
    return is_free and own.is_in_file and agent.jam.stalled >= _CORNERED


@subkernel
def _give_way(context: Context, agent: Records, row: int, other: Records) -> None:
    jam = agent.jam
    own = context.state.discs[row]
    away, heading = unit(own.xy - other.xy), unit(own.preferred)
    jam.urgency, jam.stalled = other.urgency - _HOP, jam.stalled if own.is_walking or own.urgency > 0 else 0.0
    rims, between = own.radius + other.radius, other.xy - own.xy
    jam.is_in_file = other.is_in_file and (
        _is_in_file(context, row, 0j, other) or _is_in_file(context, row, scaled(between, 0.5), other)
    )
    if jam.is_in_file and other.is_forcing and jam.urgency > _DEADLOCK:
        jam.claim = lesser(
            jam.claim, jam.urgency / 2
        )  # or it would turn on the other as soon as it felt stuck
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
    """False once it is done."""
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

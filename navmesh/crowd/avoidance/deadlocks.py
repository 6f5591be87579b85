"""Breaking a deadlock between two streams, by priority inheritance (Okumura, Machida, Défago and Tamura, 2019).

Of two who stand face to face, the one longer in the jam forces its way. Whoever is in front of it gives way, and
passes its urgency on to those behind, so that a whole packed crowd backs off.

In single file it goes on forcing until the way is free. If it comes to its own goal first, the two are in the wrong
order. It then clears the passage: it walks on until both are out, and lets the other in ahead of it.
"""

from navmesh.crowd.avoidance.passages import is_single_file, way_from
from navmesh.crowd.avoidance.precedence import NEARLY_THERE, is_unmoved_by
from navmesh.crowd.memory import Context
from navmesh.geometry.plane import cross, dot, norm, scaled, unit
from navmesh.kernels import subkernel
from navmesh.support.arrays import Records

# These are in seconds.
_DEADLOCK, _DEADLOCK_IN_FILE = 3.0, 1.0  # of being stalled
_TURN, _TURN_IN_FILE = 8.0, 4.0  # of forcing in vain, after which it lets others try
_WEDGED = 8.0  # without progress, after which one who stands in the way must walk off, wherever they are
_HOP = 0.02  # that urgency loses from one agent to the next, so that it dies with its source
_CLEARING = 1.5  # for which one who clears a passage goes on, once it is out or can get no farther

_BESIDE, _BESIDE_IN_FILE = 0.6, 2.0  # radii
_IN_FRONT, _OPPOSED = 0.2, -0.3  # cosines
_ASIDE = 0.6  # how far one who gives way steps aside, for each unit that it goes back


@subkernel
def update_urgency(context: Context, agent: Records, row: int, dt: float) -> None:
    """Decide whether an agent forces its way, gives way or does neither, and in which direction."""
    jam = agent.jam
    own, was_forcing = context.state.discs[row], jam.is_forcing
    heading, pusher = unit(own.preferred), _most_urgent(context, row)
    yielded = context.state.discs[pusher].urgency if pusher != row else 0.0
    if jam.clearing > 0 and own.claim >= yielded and _clear_passage(context, agent, row, dt):
        return
    jam.clearing = 0.0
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
        if opponent != row and agent.steering.remaining - agent.steering.stop_at < agent.settings.radius:
            is_inside = is_single_file(context, row, 0j, heading, 2 * own.radius)
            jam.clearing = _CLEARING if is_inside else 0.0
    elif yielded > _HOP:
        _give_way(context, agent, row, context.state.discs[pusher])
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
        is_leading = other.is_walking and dot(other.preferred, toward) > 0
        has_same_goal = other.has_corridor and norm(other.end - own.end) < rims
        if dot(own.preferred, toward) <= 0 or is_leading or has_same_goal or is_unmoved_by(other, own):
            continue
        if (
            not other.is_passing
            and agent.steering.remaining - agent.steering.stop_at < NEARLY_THERE * own.radius
        ):
            continue
        is_facing = not other.is_passing or dot(unit(own.preferred), unit(other.preferred)) < _OPPOSED
        is_inside = is_single_file(context, row, 0j, toward, rims)
        is_other_inside = is_single_file(context, row, toward, toward, rims)
        is_wedged = not other.is_passing and agent.jam.claim >= _WEDGED and agent.progress.idle >= _WEDGED
        if is_wedged or (is_inside and is_other_inside) or (is_facing and (is_inside or is_other_inside)):
            return near.rows[row, place]
    return row


@subkernel
def _give_way(context: Context, agent: Records, row: int, other: Records) -> None:
    jam = agent.jam
    own = context.state.discs[row]
    away, heading = unit(own.xy - other.xy), unit(own.preferred)
    jam.urgency = other.urgency - _HOP
    rims, between = own.radius + other.radius, other.xy - own.xy
    jam.is_in_file = other.is_in_file and (
        is_single_file(context, row, 0j, away, rims)
        or is_single_file(context, row, scaled(between, 0.5), away, rims)
    )
    if jam.is_in_file or (other.is_in_file and other.is_forcing):
        jam.thrust = way_from(context, agent, between, rims, other.thrust)
        return
    side = other.thrust * (1j if cross(other.thrust, away) > 0 else -1j)
    thrust = unit(away + scaled(side, _ASIDE if other.is_forcing else 0.0))
    jam.thrust = heading if dot(heading, thrust) > _IN_FRONT else thrust


@subkernel
def _clear_passage(context: Context, agent: Records, row: int, dt: float) -> bool:
    """False once it is done."""
    jam, diameter = agent.jam, 2 * agent.settings.radius
    is_moving = norm(agent.motion.velocity) > agent.settings.speed / 20
    is_inside = is_single_file(context, row, 0j, jam.thrust, diameter)
    jam.clearing = _CLEARING if is_moving and is_inside else jam.clearing - dt
    if jam.clearing <= 0 or agent.settings.is_stopped:
        jam.is_forcing, jam.claim = False, 0.0
        return False
    jam.urgency = context.state.discs[row].claim + dt
    jam.thrust = way_from(context, agent, scaled(jam.thrust, -diameter), diameter, 0j) or jam.thrust
    return True

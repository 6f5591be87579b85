"""Breaking a deadlock between two streams, by priority inheritance (Okumura, Machida, Défago and Tamura, 2019).

Of two who stand face to face, the one longer in the jam forces its way. Whoever is in front of it gives way, and
passes its urgency on to those behind, so that a whole packed crowd backs off.
"""

from navmesh.crowd.avoidance.precedence import is_unmoved_by
from navmesh.crowd.memory import State
from navmesh.geometry.plane import cross, dot, scaled, unit
from navmesh.kernels import subkernel
from navmesh.support.arrays import Records

_DEADLOCK = 3.0  # seconds of being stalled
_TURN = 8.0  # seconds of forcing in vain, after which it lets others try
_HOP = 0.02  # seconds that urgency loses from one agent to the next, so that it dies with its source
_BESIDE = 0.6  # radii
_IN_FRONT, _OPPOSED = 0.2, -0.3  # cosines
_ASIDE = 0.6  # how far one who gives way steps aside, for each unit that it goes back


@subkernel
def update_urgency(state: State, agent: Records, row: int, dt: float) -> None:
    near, own = state.near, state.discs[row]
    heading, is_forcing = unit(own.preferred), agent.is_forcing
    may_force = own.is_passing and agent.frustration > 0 and (is_forcing or agent.stalled >= _DEADLOCK)
    is_opposed, yielded, thrust = False, 0.0, 0j
    for place in range(near.count[row]):
        if near.gaps[row, place] > _BESIDE * own.radius:
            break
        other = state.discs[near.rows[row, place]]
        away = unit(own.xy - other.xy)
        if (
            other.is_passing
            and dot(heading, away) < -_IN_FRONT
            and dot(heading, unit(other.preferred)) < _OPPOSED
        ):
            is_opposed |= not is_unmoved_by(other, own)
        if other.urgency > yielded and dot(other.thrust, away) > _IN_FRONT and not is_unmoved_by(own, other):
            side = other.thrust * (1j if cross(other.thrust, away) > 0 else -1j)
            yielded, thrust = other.urgency, unit(away + scaled(side, _ASIDE if other.is_forcing else 0.0))
    agent.is_forcing = may_force and is_opposed and own.claim >= yielded
    if agent.is_forcing and not is_forcing:
        agent.stalled = 0.0
    elif agent.is_forcing and agent.stalled >= _TURN:  # the other may be cornered
        agent.is_forcing, agent.claim, agent.stalled = False, 0.0, 0.0
    if agent.is_forcing:
        agent.urgency, agent.thrust = own.claim + dt, heading
    elif yielded > _HOP:
        agent.urgency, agent.thrust = yielded - _HOP, heading if dot(heading, thrust) > _IN_FRONT else thrust
    else:
        agent.urgency = 0.0

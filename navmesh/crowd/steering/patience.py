"""Keeping track of how long an agent has been held up, and by what."""

from navmesh.crowd.avoidance.bodies import bodies_near, gap_to_body, is_within_reach
from navmesh.crowd.avoidance.precedence import is_unmoved_by
from navmesh.crowd.memory import Context, State
from navmesh.geometry.plane import clamp, dot, norm
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Records

_MOST_FRUSTRATION = 3.0  # seconds
_HELD_UP = 0.3  # the share of its preferred speed below which an agent grows frustrated
_STUCK = 0.5  # seconds of being stalled at a blocker, after which it seeks a detour
_BLOCKING = 2.0  # radii within which a blocker may be what stalls it


@hot_subkernel
def note_progress(context: Context, agent: Records, row: int, preferred: complex, dt: float) -> None:
    is_held_up = agent.is_deflected and dot(agent.velocity, preferred) < _HELD_UP * dot(preferred, preferred)
    agent.frustration = clamp(agent.frustration + (dt if is_held_up else -dt), 0.0, _MOST_FRUSTRATION)
    agent.claim = agent.claim + dt if agent.frustration > 0 else 0.0
    if agent.frustration == 0 or norm(agent.xy - agent.stall_xy) > 2 * agent.radius:
        agent.stalled, agent.stall_xy = 0.0, agent.xy
    else:
        agent.stalled += dt
    if (agent.stalled >= _STUCK or agent.blocked_by > 0) and context.state.time >= agent.detour_time:
        agent.needs_detour = agent.blocked_by > 0 or (
            not agent.is_queueing and _is_at_blocker(context.state, row)
        )
        context.has_detours |= agent.needs_detour


@subkernel
def _is_at_blocker(state: State, row: int) -> bool:
    own, near = state.discs[row], state.near
    reach = _BLOCKING * own.radius
    for place in range(near.count[row]):
        other = state.discs[near.rows[row, place]]
        is_standing = not other.is_walking or other.speed == 0
        if near.gaps[row, place] <= reach and is_standing and (other.is_blocked or is_unmoved_by(other, own)):
            return True
    first, stop = bodies_near(state, own, reach)
    for index in range(first, stop):
        body = state.bodies[index]
        if is_within_reach(body, own, reach) and gap_to_body(state, body, own.xy)[1] <= own.radius + reach:
            return True
    return False

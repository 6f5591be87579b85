"""Watches whether an agent gets on, and asks for a search or a detour when it does not.

The promise is that an agent with a path either gets nearer to its end, or has a reason within a few seconds. It is
kept here, from the length that remains alone, so it holds whatever the cause.
"""

from navmesh.crowd.avoidance.bodies import is_near_body
from navmesh.crowd.avoidance.deadlocks import is_single_file, room_to_pass
from navmesh.crowd.avoidance.precedence import is_unmoved_by
from navmesh.crowd.memory import Context, State, request_search
from navmesh.crowd.reasons import AMONG_AGENTS, AT_OBSTACLES, DRIVEN, STUCK, WAY_CHANGES
from navmesh.geometry.plane import clamp, dot, greater, lesser, norm
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Records

_MOST_FRUSTRATION = 3.0  # seconds
_HELD_UP = 0.3  # the share of its preferred speed below which an agent grows frustrated
_STALLED = 0.5  # seconds of being stalled at a blocker, after which it seeks a detour
_STALLED_IN_QUEUE = 8.0  # the same beside those who rest at its goal, where it would settle if it could
_BLOCKING = 2.0  # radii within which a blocker may be what stalls it

# Seconds without progress: between searches for a fresh path, and until it says why.
_RETRY, _GIVE_REASON = 1.0, 3.0
_LOOK_AHEAD = 15.0  # the same between searches for a way round obstacles that it has not come to
# A new path that is longer is a fresh start, but only so many times in a row. One is forgotten in so many seconds.
_MOST_SETBACKS, _FORGETTING = 4.0, 10.0


@hot_subkernel
def note_frustration(context: Context, agent: Records, row: int, preferred: complex, dt: float) -> None:
    """Counts the time for which others have held an agent up, which avoidance goes by."""
    jam, own = agent.jam, context.state.discs[row]
    is_slow = dot(agent.motion.velocity, preferred) < _HELD_UP * dot(preferred, preferred)
    is_held_up = agent.motion.is_deflected and is_slow
    is_held_up |= jam.is_in_file and not own.is_walking  # it gives way, and may be cornered
    jam.frustration = clamp(jam.frustration + (dt if is_held_up else -dt), 0.0, _MOST_FRUSTRATION)
    # In single file the order of claims must last, or two would push each other to and fro.
    keeps_claim = jam.frustration > 0 or jam.clearing > 0 or (jam.is_forcing and jam.is_in_file)
    if not keeps_claim and jam.claim > 0 and not agent.rest.is_resting:
        keeps_claim = is_single_file(context, row, 0j, own.preferred, room_to_pass(own, own))
    jam.claim = jam.claim + dt if keeps_claim else 0.0
    if jam.frustration == 0 or norm(agent.xy - jam.stall_xy) > 2 * agent.settings.radius:
        jam.stalled, jam.stall_xy = 0.0, agent.xy
    else:
        jam.stalled += dt


@hot_subkernel
def watch_progress(context: Context, agent: Records, row: int, before: float, dt: float) -> None:
    """Counts the time since an agent last got on, after a move on foot. `before` is the length that remained before."""
    progress, detour, corridor = agent.progress, agent.detour, agent.corridor
    if detour.until > 0 and (agent.steering.remaining <= detour.until or agent.rest.is_resting):
        detour.until = 0.0
        context.has_stale_paths |= corridor.is_stale
    is_bound = corridor.count > 0 or corridor.ticket > 0
    if not is_bound or agent.rest.is_resting or agent.settings.is_stopped or agent.link.is_waiting:
        # A moment's rest is no progress.
        progress.idle = greater(lesser(progress.idle, _GIVE_REASON) - dt, 0.0)
        progress.lag, progress.last_remaining, progress.stuck_by = 0.0, -1.0, 0
        return
    if corridor.count > 0 and _has_advanced(agent, before, dt):
        progress.idle, progress.stuck_by = 0.0, 0
    else:
        progress.idle += dt
    if progress.idle >= _RETRY or agent.jam.stalled >= _STALLED or detour.blocked_by > 0:
        _call_for_help(context, agent, row, dt)


@hot_subkernel
def _has_advanced(agent: Records, before: float, dt: float) -> bool:
    """Returns whether an agent is a stride nearer to the end than it has been."""
    progress, settings = agent.progress, agent.settings
    stride = lesser(settings.radius, lesser(settings.speed, settings.acceleration) / 4)
    between_steps = before - progress.last_remaining if progress.last_remaining >= 0 else 0.0
    progress.setbacks = greater(progress.setbacks - dt / _FORGETTING, 0.0)
    if between_steps > 4 * settings.radius and progress.setbacks < _MOST_SETBACKS:
        progress.setbacks = progress.setbacks + 1
        between_steps = 0.0
    elif between_steps < 0 and progress.setbacks > 0:  # it may only be the old path again
        between_steps = greater(between_steps, -greater(progress.lag, 0.0))
    progress.lag += between_steps + agent.steering.remaining - before
    progress.last_remaining = agent.steering.remaining
    if progress.lag >= -stride:
        return False
    progress.lag = 0.0
    return True


@subkernel
def _call_for_help(context: Context, agent: Records, row: int, dt: float) -> None:
    """Asks for a way round what blocks an agent, or for a fresh path if nothing does. In time, notes why it stands."""
    progress, detour = agent.progress, agent.detour
    state = context.state
    if agent.corridor.count == 0 or agent.settings.speed == 0:
        return
    is_at_body = is_near_body(state, state.discs[row], _BLOCKING * agent.settings.radius)
    is_in_touch = state.near.count[row] > 0 and state.near.gaps[row, 0] <= _BLOCKING * agent.settings.radius
    is_held = agent.jam.urgency + agent.jam.pause > 0 or (agent.jam.frustration > 0 and is_in_touch)
    if state.time >= detour.next_try:
        may_settle = agent.rest.is_queueing and agent.jam.stalled < _STALLED_IN_QUEUE
        is_at_blocker = is_at_body or (not may_settle and _is_at_standing_agent(state, row))
        # It may be fighting for a passage that an obstacle shuts farther on.
        is_at_blocker |= (
            agent.jam.is_in_file
            and progress.idle % _LOOK_AHEAD > _LOOK_AHEAD - _RETRY
            and len(state.bodies) > 0
        )
        detour.is_needed |= detour.blocked_by > 0 or is_at_blocker
        context.has_detours |= detour.is_needed
    turning_time = 2 * agent.settings.speed / agent.settings.acceleration  # as after it overshoots
    is_due = progress.idle >= _RETRY + turning_time and progress.idle % _RETRY < dt and progress.setbacks <= 1
    if is_due and agent.settings.auto_repath and not (is_held or detour.blocked_by > 0 or detour.until > 0):
        request_search(context, agent)
    if progress.idle < _GIVE_REASON:
        return
    if agent.motion.is_driven:
        progress.stuck_by = DRIVEN
    elif is_at_body:
        progress.stuck_by = AT_OBSTACLES
    elif progress.setbacks > _MOST_SETBACKS - 1:
        progress.stuck_by = WAY_CHANGES
    elif is_held or agent.motion.is_deflected:
        progress.stuck_by = AMONG_AGENTS
    elif progress.stuck_by == 0:
        progress.stuck_by = STUCK


@subkernel
def _is_at_standing_agent(state: State, row: int) -> bool:
    """Returns whether an agent is close to a standing one who is blocked, or whom it cannot push."""
    own, near = state.discs[row], state.near
    for place in range(near.count[row]):
        other = state.discs[near.rows[row, place]]
        is_near = near.gaps[row, place] <= _BLOCKING * own.radius
        if (
            is_near
            and (not other.is_walking or other.speed == 0)
            and (other.is_blocked or is_unmoved_by(other, own))
        ):
            return True
    return False

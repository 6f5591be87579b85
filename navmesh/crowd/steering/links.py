"""Gets an agent on a link, and across it."""

import math

from navmesh.crowd.corridor.adoption import forget_corners
from navmesh.crowd.corridor.entries import give_up_corridor, is_live, link_at, next_corner, set_position, top
from navmesh.crowd.memory import Context, State, arrival_slack
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import dot, lesser, limited, norm, scaled, unit
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import to_local, to_world
from navmesh.support.arrays import Records

LINK_SPEED = 2.0  # times the agent's own, as in Unity
_IN_FRONT = 0.7  # the cosine of the angle within which another stands in front of an agent


@hot_subkernel
def link_reach(agent: Records) -> float:
    """Returns how near to a link's start an agent must be to get on.

    That is farther in a crowd, since two who make for one start keep each other more than a radius from it.
    """
    return agent.settings.radius * (2.0 if agent.motion.is_deflected or agent.link.is_waiting else 1.0)


@subkernel
def approach_link(context: Context, agent: Records, row: int) -> None:
    """Decides whether an agent waits for a link: at its start, as near to that as it can get, or behind a queue."""
    link = agent.link
    corner, place, vertex = next_corner(context, agent, top(agent), agent.xy)
    ahead, was_there = corner - agent.xy, link.is_waiting
    if link_at(context.state, place, vertex) < 0:
        link.is_waiting, link.queued_at = False, link.queued_at if was_there else 0
    elif norm(ahead) > link_reach(agent):
        link.is_waiting = _is_behind_queue(context.state, row, ahead * context.frames[agent.surface].turn)
    else:
        is_on_course = not (agent.motion.is_deflected or was_there) and dot(ahead, agent.motion.momentum) >= 0
        link.is_waiting = not (is_on_course and norm(ahead) > arrival_slack(context.mesh, agent))
    context.has_boarders |= link.is_waiting


@subkernel
def _is_behind_queue(state: State, row: int, ahead: complex) -> bool:
    """Returns whether an agent touches one in front of it who waits for the link that starts `ahead` of it."""
    near, own = state.near, state.discs[row]
    for place in range(near.close_count[row]):
        other = state.discs[near.rows[row, place]]
        if not other.is_waiting or near.gaps[row, place] > own.radius:
            continue
        is_same_start = norm(other.target - own.xy - ahead) <= 2 * own.radius
        is_in_front = dot(unit(ahead), unit(other.xy - own.xy)) > _IN_FRONT
        if is_same_start and is_in_front and norm(other.target - other.xy) < norm(ahead) - own.radius / 2:
            return True
    return False


@kernel
def link_ahead(context: Context, row: int) -> int:
    """Returns the link that an agent queues for if it is near enough to get on, and otherwise a negative number."""
    agent = context.state.agents[row]
    if agent.corridor.count == 0:
        return NONE
    corner, place, vertex = next_corner(context, agent, top(agent), agent.xy)
    return link_at(context.state, place, vertex) if norm(corner - agent.xy) <= link_reach(agent) else NONE


@kernel
def board(context: Context, row: int) -> None:
    """Puts an agent on the link that it queues for. From now on its corridor begins at the far end."""
    mesh, state, agent = context.mesh, context.state, context.state.agents[row]
    link, motion = agent.link, agent.motion
    start, place, _ = next_corner(context, agent, top(agent), agent.xy)
    entry = state.entries[place]
    landing = state.entries[place - 1]
    link.is_waiting = False
    if not is_live(mesh, landing):
        give_up_corridor(context, agent)
        return
    link.key, link.xy, link.height = state.waypoints[entry.waypoint].link, agent.xy, agent.ground
    link.start, link.start_height = start, height_at(mesh, entry.triangle, start)
    link.surface = link.start_surface = agent.surface
    agent.corridor.count = place - agent.corridor.start
    agent.jam.frustration = 0.0
    agent.jam.claim = 0.0
    link.is_new, agent.progress.last_remaining, agent.progress.lag = True, -1.0, 0.0
    set_position(mesh, agent, landing.triangle, state.waypoints[entry.waypoint].onward)
    forget_corners(agent)
    turn = context.frames[link.surface].turn * context.frames[agent.surface].turn.conjugate()
    if turn != 1:
        motion.velocity, motion.momentum = motion.velocity * turn, motion.momentum * turn
        agent.settings.heading += state.heading_sign * math.atan2(turn.imag, turn.real) * (180 / math.pi)


@subkernel
def cross_link(context: Context, agent: Records, dt: float) -> None:
    """Moves an agent along its link for one step, and takes it off at the far end."""
    link, motion, settings = agent.link, agent.motion, agent.settings
    motion.momentum = 0j
    if settings.is_stopped or not settings.auto_traverse_off_mesh_link:
        return
    # Once under way it moves with the far end, so it always gets there.
    if link.surface != agent.surface:
        point, height = link.xy, link.height
        if link.surface != NONE:
            point, height = to_world(context.mesh.layout, link.surface, point, height)
        link.xy, link.height = to_local(context.mesh.layout, agent.surface, point, height)
        link.surface = agent.surface
    ahead, rise = agent.xy - link.xy, agent.ground - link.height
    speed = settings.link_speed or LINK_SPEED * settings.speed
    share = lesser(speed * dt / norm(complex(norm(ahead), rise)), 1.0)
    link.xy += scaled(ahead, share)
    link.height += rise * share
    motion.velocity, motion.climb = scaled(ahead, share / dt), rise * share / dt
    motion.desired = motion.velocity
    motion.momentum = limited(motion.velocity, settings.speed)
    if share == 1:
        link.key, agent.steering.dt = NONE, -1.0

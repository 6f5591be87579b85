"""Getting on a link, and crossing it."""

import math

from navmesh.crowd.corridor.adoption import forget_corners
from navmesh.crowd.corridor.entries import give_up_corridor, is_live, link_at, next_corner, put, top
from navmesh.crowd.memory import Context, arrival_slack
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import dot, lesser, limited, norm, scaled
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import to_local, to_world
from navmesh.support.arrays import Records

_LINK_SPEED = 2.0  # times the agent's own, as in Unity


@hot_subkernel
def link_reach(agent: Records) -> float:
    """Two who make for one start keep each other more than a radius from it."""
    return agent.radius * (2.0 if agent.is_deflected or agent.is_at_link else 1.0)


@subkernel
def approach_link(context: Context, agent: Records) -> None:
    """Queue for a link at its start, or within reach of it where that is as near as one gets."""
    corner, place, kind = next_corner(context, agent, top(agent), agent.xy)
    ahead, was_there = corner - agent.xy, agent.is_at_link
    agent.is_at_link = link_at(context.state, place, kind) >= 0 and norm(ahead) <= link_reach(agent)
    is_on_course = not (agent.is_deflected or was_there) and dot(ahead, agent.momentum) >= 0
    if is_on_course and norm(ahead) > arrival_slack(context.mesh, agent):
        agent.is_at_link = False
    context.has_boarders |= agent.is_at_link


@kernel
def link_ahead(context: Context, row: int) -> int:
    """The link that an agent queues for."""
    agent = context.state.agents[row]
    if agent.corridor_size == 0:
        return NONE
    _, place, kind = next_corner(context, agent, top(agent), agent.xy)
    return link_at(context.state, place, kind)


@kernel
def board(context: Context, row: int) -> None:
    """Put an agent on the link that it queues for. From now on its corridor begins at the far end."""
    mesh, state, agent = context.mesh, context.state, context.state.agents[row]
    start, place, _ = next_corner(context, agent, top(agent), agent.xy)
    entry, landing, agent.is_at_link = state.entries[place], state.entries[place - 1], False
    if not is_live(mesh, landing):
        give_up_corridor(context, agent)
        return
    agent.link, agent.link_xy, agent.link_height = (
        state.waypoints[entry.waypoint].link,
        agent.xy,
        agent.ground,
    )
    agent.link_start, agent.link_start_height = start, height_at(mesh, entry.triangle, start)
    agent.link_surface = agent.link_start_surface = agent.surface
    agent.corridor_size, agent.frustration, agent.claim = place - agent.corridor_start, 0.0, 0.0
    put(mesh, agent, landing.triangle, state.waypoints[entry.waypoint].onward)
    forget_corners(agent)
    turn = context.frames[agent.link_surface].turn * context.frames[agent.surface].turn.conjugate()
    if turn != 1:
        agent.velocity, agent.momentum = agent.velocity * turn, agent.momentum * turn
        agent.heading += state.heading_sign * math.atan2(turn.imag, turn.real) * (180 / math.pi)


@subkernel
def cross_link(context: Context, agent: Records, dt: float) -> None:
    agent.momentum = 0j
    if agent.is_stopped or not agent.auto_traverse_off_mesh_link:
        return
    if (
        agent.link_surface != agent.surface
    ):  # once under way it moves with the far end, so it always gets there
        point, height = agent.link_xy, agent.link_height
        if agent.link_surface != NONE:
            point, height = to_world(context.mesh.layout, agent.link_surface, point, height)
        agent.link_xy, agent.link_height = to_local(context.mesh.layout, agent.surface, point, height)
        agent.link_surface = agent.surface
    ahead, rise = agent.xy - agent.link_xy, agent.ground - agent.link_height
    speed = agent.link_speed or _LINK_SPEED * agent.speed
    share = lesser(speed * dt / norm(complex(norm(ahead), rise)), 1.0)
    agent.link_xy += scaled(ahead, share)
    agent.link_height += rise * share
    agent.velocity, agent.climb = scaled(ahead, share / dt), rise * share / dt
    agent.desired, agent.momentum = agent.velocity, limited(agent.velocity, agent.speed)
    if share == 1:
        agent.link, agent.steered_for = NONE, -1.0

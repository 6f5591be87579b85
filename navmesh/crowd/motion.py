"""Taking the strides: over the ground, round corners and across links."""

import math

from navmesh.crowd.corridor import LEG_END, glide, next_corner, put, top
from navmesh.crowd.halfplanes import (
    HalfPlanes,
    add_plane,
    add_walls,
    gap_to_body,
    is_within_reach,
    nearest_allowed,
)
from navmesh.crowd.state import JAMMED, State, is_walking, load_filter
from navmesh.crowd.survey import aim, arrival_slack
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, dot, greater, lesser, limited, norm, scaled, unit
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import ANY_COST, Filter
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Records

_LINK_SPEED = 2.0  # times the agent's own, as in Unity
_MOST_FRUSTRATION = 3.0  # seconds
_HELD_UP = 0.3  # the share of its preferred speed below which an agent grows frustrated


@kernel
def take_strides(
    mesh: Mesh, filter: Filter, scratch: Scratch, state: State, planes: HalfPlanes, dt: float
) -> None:
    for row in range(state.count):
        agent = state.agents[row]
        agent.velocity, agent.climb = 0j, 0.0
        if agent.link != NONE:
            _cross_link(agent, dt)
        elif agent.triangle != NONE:
            load_filter(state, filter, agent)
            _walk(mesh, filter, scratch, state, planes, agent, dt)
        agent.is_driven = False
        if agent.update_rotation and agent.momentum != 0:
            _turn(state, agent, dt)
    state.steps += 1


@kernel
def shift(
    mesh: Mesh, filter: Filter, scratch: Scratch, state: State, planes: HalfPlanes, row: int, offset: complex
) -> None:
    """Move one agent on foot by an offset."""
    load_filter(state, filter, state.agents[row])
    _advance(mesh, filter, scratch, state, planes, state.agents[row], state.agents[row].xy + offset)


@subkernel
def _walk(
    mesh: Mesh, filter: Filter, scratch: Scratch, state: State, planes: HalfPlanes, agent: Records, dt: float
) -> None:
    start, ground, stride = agent.xy, agent.ground, agent.stride
    if len(state.bodies) > 0 and not agent.is_driven:
        stride = _clear_of_bodies(state, planes, agent, dt)
    is_steering = is_walking(agent) and not agent.is_driven
    if is_steering and _keeps_to_route(mesh, filter, scratch, state, agent, stride, dt):
        agent.momentum = scaled(
            _follow(mesh, filter, scratch, state, planes, agent, norm(stride)), norm(stride) / dt
        )
    else:
        if stride != 0:
            _advance(mesh, filter, scratch, state, planes, agent, start + stride)
        moved = limited(scaled(agent.xy - start, 1 / dt), norm(stride) / dt)
        is_nudged = agent.is_deflected and not is_steering and agent.desired == 0
        agent.momentum = 0j if is_nudged else moved
    agent.velocity, agent.climb = scaled(agent.xy - start, 1 / dt), (agent.ground - ground) / dt
    if not agent.is_driven:
        agent.velocity = limited(agent.velocity, agent.speed)

    wanted = dot(agent.preferred, agent.preferred)
    is_held_up = agent.is_deflected and dot(agent.velocity, agent.preferred) < _HELD_UP * wanted
    agent.frustration = clamp(agent.frustration + (dt if is_held_up else -dt), 0.0, _MOST_FRUSTRATION)
    has_got_on = norm(agent.xy - agent.stall_xy) > 2 * agent.radius and agent.stalled < JAMMED
    if agent.frustration == 0 or has_got_on:
        agent.stalled, agent.stall_xy = 0.0, agent.xy
    else:
        agent.stalled += dt
    if is_steering and agent.route_size > 0 and norm(agent.target - agent.xy) <= agent.radius + norm(stride):
        _board_link(mesh, state, agent)


@subkernel
def _keeps_to_route(
    mesh: Mesh, filter: Filter, scratch: Scratch, state: State, agent: Records, stride: complex, dt: float
) -> bool:
    """Whether a stride that passes the next corner turns it, where otherwise momentum would carry it wide."""
    ahead = agent.target - agent.xy
    if norm(stride) < norm(ahead) or dot(stride, ahead) < 0:
        return False
    if agent.is_deflected:  # a long stride that is still nearly on course must not miss the corner
        return norm(stride) > agent.radius and dot(unit(stride), unit(ahead)) > 0.99
    bend, place, corner = next_corner(mesh, state, top(agent), agent.xy)
    if corner == LEG_END or norm(stride) > agent.radius or norm(stride) <= agent.acceleration * dt * dt:
        return True
    if filter.radius > 0:
        return False
    # One stride may skip a narrow door altogether.
    beyond = next_corner(mesh, state, place - 1, bend)[0]
    triangle, _, point = trace(mesh, filter, scratch, agent.triangle, agent.xy, agent.xy + stride, ANY_COST)
    return trace(mesh, filter, scratch, triangle, point, beyond, ANY_COST)[1] != NONE


@subkernel
def _follow(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    state: State,
    planes: HalfPlanes,
    agent: Records,
    distance: float,
) -> complex:
    """Walk so far along the route, or to the end of its leg. Returns the last direction."""
    direction, slack = 0j, arrival_slack(mesh, agent)
    while distance > 0 and agent.route_size > 0:
        start = agent.xy
        bend, place, corner = next_corner(mesh, state, top(agent), start)
        target = aim(mesh, state, agent, bend, place, filter.radius)
        length = lesser(norm(target - start), distance)
        if length > 0:
            direction = unit(target - start)
        goal = target if length < distance else start + scaled(direction, length)
        _advance(mesh, filter, scratch, state, planes, agent, goal)
        if (corner == LEG_END and agent.xy == bend) or norm(agent.xy - start) <= slack / 4 + length / 100:
            break
        distance -= length
    return direction


@subkernel
def _advance(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    state: State,
    planes: HalfPlanes,
    agent: Records,
    goal: complex,
) -> None:
    """Glide toward `goal`. With a margin, go in short pieces that each keep it."""
    if filter.radius == 0:
        glide(mesh, filter, scratch, state, agent, goal)
        return
    rest, longest = goal - agent.xy, greater(filter.radius, agent.radius) / 4
    while rest != 0:
        start, piece = agent.xy, limited(rest, longest)
        planes.count = 0
        add_walls(mesh, filter, scratch, planes, agent, norm(piece), 1.0)
        glide(mesh, filter, scratch, state, agent, start + nearest_allowed(planes, piece, norm(piece)))
        rest = rest - piece if norm(agent.xy - start) > norm(piece) / 100 else 0j


@subkernel
def _clear_of_bodies(state: State, planes: HalfPlanes, agent: Records, dt: float) -> complex:
    planes.count, longest = 0, agent.speed * dt
    for index in range(len(state.bodies)):
        if is_within_reach(state.bodies[index], agent, longest):
            normal, gap = gap_to_body(state, state.bodies[index], agent)
            add_plane(planes, normal, -gap)
    stride = nearest_allowed(planes, agent.stride, longest)
    agent.is_deflected |= norm(stride - agent.stride) > 1e-9 * longest
    return stride


@subkernel
def _board_link(mesh: Mesh, state: State, agent: Records) -> None:
    """Get on a link at its start, or within one's radius of it where that is as near as one gets."""
    bend, place, corner = next_corner(mesh, state, top(agent), agent.xy)
    entry, ahead = state.stages[place], bend - agent.xy
    if corner != LEG_END or entry.kind < 0 or norm(ahead) > agent.radius:
        return
    if (
        norm(ahead) > arrival_slack(mesh, agent)
        and not agent.is_deflected
        and dot(ahead, agent.momentum) >= 0
    ):
        return
    agent.link, agent.link_xy, agent.link_height = entry.kind, agent.xy, agent.ground
    agent.link_start, agent.link_start_height = bend, height_at(mesh, entry.triangle, bend)
    agent.route_size, agent.frustration = place - 1 - agent.route_start, 0.0
    put(mesh, agent, state.stages[place - 1].triangle, state.stages[place - 1].point)


@subkernel
def _cross_link(agent: Records, dt: float) -> None:
    agent.momentum = 0j
    if agent.is_stopped or not agent.auto_traverse_off_mesh_link:
        return
    ahead, rise = agent.xy - agent.link_xy, agent.ground - agent.link_height
    share = lesser(_LINK_SPEED * agent.speed * dt / norm(complex(norm(ahead), rise)), 1.0)
    agent.link_xy += scaled(ahead, share)
    agent.link_height += rise * share
    agent.velocity, agent.climb = scaled(ahead, share / dt), rise * share / dt
    agent.desired, agent.momentum = agent.velocity, limited(agent.velocity, agent.speed)
    if share == 1:
        agent.link, agent.surveyed_for = NONE, -1.0


@subkernel
def _turn(state: State, agent: Records, dt: float) -> None:
    angle = math.atan2(agent.momentum.imag, agent.momentum.real) * (180 / math.pi)
    turn = _wrapped(state.heading_of_x + state.heading_sign * angle - agent.heading)
    agent.heading = _wrapped(agent.heading + clamp(turn, -agent.angular_speed * dt, agent.angular_speed * dt))


@subkernel
def _wrapped(degrees: float) -> float:
    """The same angle, above -180 and up to 180."""
    return degrees + 360.0 * math.floor((180 - degrees) / 360)

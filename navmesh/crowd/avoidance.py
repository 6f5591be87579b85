"""Choosing velocities: optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha, 2011).

Plain ORCA stands still when a meeting is symmetric or the way is packed. So an agent that is held up grows
frustrated: it looks less far ahead, bears to one side, and in the end shoves.
"""

import math

from navmesh.crowd.halfplanes import (
    HalfPlanes,
    add_plane,
    add_walls,
    gap_to_body,
    is_within_reach,
    nearest_allowed,
)
from navmesh.crowd.neighbours import HEEDED_AT_QUALITY, Neighbours
from navmesh.crowd.precedence import has_right_of_way, may_shove
from navmesh.crowd.state import State, is_on_foot, is_walking, load_filter
from navmesh.crowd.survey import arrival_slack
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import cross, dot, greater, lesser, limited, norm, scaled, unit
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import ANY_COST, Filter
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Records

_WALL_SECONDS = 0.25
_PATIENCE = 1.0  # seconds until frustration has its full effect
_HORIZON_LEFT = 0.2  # the share of the look-ahead that a fully frustrated agent keeps
_CALM_VEER, _FRUSTRATED_VEER = 0.05, 0.5  # tangents of the angle by which it bears to one side
_SHOVE = 0.4  # the share of its preferred speed that it then insists on


@kernel
def choose_strides(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    state: State,
    near: Neighbours,
    planes: HalfPlanes,
    dt: float,
) -> None:
    for row in range(state.count):
        agent = state.agents[row]
        agent.preferred = agent.desired = agent.stride = 0j
        agent.is_deflected, agent.wall_gap = False, math.inf
        if not is_on_foot(agent):
            continue
        if agent.is_driven:
            agent.desired, agent.stride = agent.momentum, scaled(agent.momentum, dt)
            continue
        load_filter(state, filter, agent)
        top_speed = agent.speed
        if is_walking(agent):
            top_speed = lesser(top_speed, _braking_speed(mesh, agent, dt))
            agent.preferred = scaled(unit(agent.target - agent.xy), lesser(top_speed, agent.cornering_speed))
        elif agent.is_resting and agent.auto_braking:
            top_speed = lesser(top_speed, agent.acceleration * dt)
        agent.desired = agent.preferred
        if agent.obstacle_avoidance_type > 0 and (is_walking(agent) or len(state.bodies) > 0):
            _avoid(mesh, filter, scratch, state, near, planes, row, dt)
        if agent.is_deflected:
            top_speed = agent.speed
        velocity = agent.momentum + limited(agent.desired - agent.momentum, agent.acceleration * dt)
        agent.stride = scaled(limited(velocity, top_speed), dt)
        if near.close_count[row] > 0:
            _note_nearest_wall(mesh, filter, scratch, planes, agent, dt)


@subkernel
def _braking_speed(mesh: Mesh, agent: Records, dt: float) -> float:
    """The speed from which whole steps of braking end exactly at the stopping distance."""
    if not (agent.auto_braking or agent.has_rested):
        return math.inf
    distance = greater(agent.remaining - agent.stopping_distance, 0.0) + arrival_slack(mesh, agent) / 2
    half_change = agent.acceleration * dt / 2
    gain = 2 * agent.acceleration * distance
    return lesser(gain / (math.sqrt(half_change * half_change + gain) + half_change), distance / dt)


@subkernel
def _avoid(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    state: State,
    near: Neighbours,
    planes: HalfPlanes,
    row: int,
    dt: float,
) -> None:
    agent = state.agents[row]
    preferred, temper = agent.preferred, lesser(agent.frustration / _PATIENCE, 1.0)
    horizon = state.horizon * (1 - (1 - _HORIZON_LEFT) * temper)
    if norm(preferred) > 0:  # what lies beyond the goal is no threat
        horizon = lesser(horizon, _distance_left(agent) / norm(preferred))
    horizon = greater(horizon, dt)

    planes.count = 0
    _add_bodies(state, planes, agent, greater(state.horizon, dt))
    if is_walking(agent):
        _add_agents(mesh, filter, scratch, state, near, planes, row, horizon)
    for index in range(planes.count):
        agent.is_deflected |= dot(preferred, planes.normal[index]) < planes.bound[index]
    if not agent.is_deflected:
        return

    others, seconds = planes.count, greater(lesser(_WALL_SECONDS, horizon), dt)
    add_walls(mesh, filter, scratch, planes, agent, agent.speed * seconds, seconds)
    _bring_to_front(planes, others)
    veer = _CALM_VEER + (_FRUSTRATED_VEER - _CALM_VEER) * temper
    desired = nearest_allowed(planes, preferred * unit(complex(1.0, -veer)), agent.speed)
    lack = _SHOVE * temper * norm(preferred) - dot(desired, unit(preferred))
    if temper > 0 and lack > 0 and may_shove(state, near, row):
        desired = limited(desired + scaled(unit(preferred), lack * temper), agent.speed)
    agent.desired = desired


@subkernel
def _distance_left(agent: Records) -> float:
    """The survey stops short of a far goal, which is at least as far off as the crow flies."""
    return greater(agent.remaining, norm(agent.end - agent.xy)) - agent.stopping_distance


@subkernel
def _add_agents(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    state: State,
    near: Neighbours,
    planes: HalfPlanes,
    row: int,
    horizon: float,
) -> None:
    agent, heeded = state.agents[row], 0
    for place in range(near.count[row]):
        other = state.agents[near.rows[row, place]]
        if has_right_of_way(agent, other):
            continue
        normal, depth = _way_out(
            other.xy - agent.xy, agent.momentum - other.momentum, agent.radius + other.radius, horizon
        )
        is_mutual = is_walking(other) and other.obstacle_avoidance_type > 0 and not other.is_driven
        share = 0.5 if is_mutual and not has_right_of_way(other, agent) else 1.0
        bound = dot(agent.momentum, normal) + share * depth
        may_be_hidden = place >= near.close_count[row] and other.triangle != agent.triangle
        may_be_hidden &= dot(agent.preferred, normal) < bound  # otherwise it is not worth a ray
        if (
            may_be_hidden
            and trace(mesh, filter, scratch, agent.triangle, agent.xy, other.xy, ANY_COST)[1] != NONE
        ):
            continue
        add_plane(planes, normal, bound)
        heeded += 1
        if heeded == HEEDED_AT_QUALITY[agent.obstacle_avoidance_type]:
            return


@hot_subkernel
def _way_out(offset: complex, velocity: complex, rims: float, horizon: float) -> tuple[complex, float]:
    """The least change of a relative velocity that leaves the velocity obstacle: a direction and an amount."""
    square = dot(offset, offset)
    if square <= rims * rims:  # contacts part them; just get no closer
        normal = -unit(offset) if square > 0 else 1 + 0j
        return normal, -dot(velocity, normal)
    from_tip = velocity - scaled(offset, 1 / horizon)
    toward = dot(from_tip, offset)
    if toward < 0 and toward * toward > rims * rims * dot(from_tip, from_tip):
        return unit(from_tip), rims / horizon - norm(from_tip)
    normal = _beside(offset, rims, 1.0 if cross(offset, from_tip) > 0 else -1.0)
    return normal, -dot(velocity, normal)


@hot_subkernel
def _beside(offset: complex, rims: float, side: float) -> complex:
    """The outward normal of the tangent to a disc at `offset`, on its left (1) or its right (-1)."""
    along = math.sqrt(greater(dot(offset, offset) - rims * rims, 0.0))
    return unit(offset * complex(-rims, side * along))


@subkernel
def _add_bodies(state: State, planes: HalfPlanes, agent: Records, horizon: float) -> None:
    for index in range(len(state.bodies)):
        body = state.bodies[index]
        if not is_within_reach(body, agent, (agent.speed + norm(body.velocity)) * horizon):
            continue
        normal, gap = gap_to_body(state, body, agent)
        wanted, seconds = agent.preferred - body.velocity, horizon
        if body.velocity == 0 and norm(wanted) > 0:
            seconds = lesser(seconds, _distance_left(agent) / norm(wanted))
        bound = -greater(gap, 0.0) / seconds
        if dot(wanted, normal) < bound and gap > -agent.radius / 2:
            # On course to hit it: go round by the nearer side, and keep to a side once taken.
            left, right = _flank(state, body, agent, normal, 1.0), _flank(state, body, agent, normal, -1.0)
            course = wanted + agent.momentum - body.velocity
            normal, bound = left if dot(course, left) > dot(course, right) else right, 0.0
        add_plane(planes, normal, bound + dot(body.velocity, normal))


@subkernel
def _flank(state: State, body: Records, agent: Records, away: complex, side: float) -> complex:
    """The outward normal of the tangent to a whole obstacle."""
    best = -away
    for index in range(body.first, body.stop):
        normal = _beside(state.hull[index] - agent.xy, body.rounding + agent.radius, side)
        if side * cross(away, normal) <= 0 and dot(normal, away) > dot(best, away):
            best = normal
        elif side * cross(away, normal) > 0 and dot(normal, away) > 0:  # touching: past straight back
            best = away
    return best


@subkernel
def _bring_to_front(planes: HalfPlanes, first: int) -> None:
    """Move the half-planes from `first` on ahead of the others, which keep their order."""
    for index in range(first, planes.count):
        normal, bound = planes.normal[index], planes.bound[index]
        for place in range(index, index - first, -1):
            planes.normal[place], planes.bound[place] = planes.normal[place - 1], planes.bound[place - 1]
        planes.normal[index - first], planes.bound[index - first] = normal, bound


@subkernel
def _note_nearest_wall(
    mesh: Mesh, filter: Filter, scratch: Scratch, planes: HalfPlanes, agent: Records, dt: float
) -> None:
    planes.count = 0
    add_walls(mesh, filter, scratch, planes, agent, agent.speed * dt, 1.0)
    for index in range(planes.count):
        if -planes.bound[index] < agent.wall_gap:
            agent.wall_normal, agent.wall_gap = planes.normal[index], -planes.bound[index]

"""Choosing a velocity: optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha, 2011).

Plain ORCA stands still when a meeting is symmetric or the way is packed. So an agent that is held up grows
frustrated: it looks less far ahead, and manners.py tells it whether to keep to one side, wait or shove.
"""

import math

from navmesh.crowd.avoidance.bodies import bodies_near, flank, gap_to_body, is_within_reach
from navmesh.crowd.avoidance.deadlocks import may_be_urgent, update_urgency
from navmesh.crowd.avoidance.halfplanes import add_limit, add_walls, bring_to_front, nearest_allowed
from navmesh.crowd.avoidance.manners import freest_way, keep_distance, may_shove, veer
from navmesh.crowd.avoidance.passages import spacing_share
from navmesh.crowd.avoidance.precedence import is_unmoved_by, outranks
from navmesh.crowd.memory import MOST_NEIGHBOURS, Context, request_search, surface_velocity
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import cross, dot, greater, lesser, limited, norm, scaled, unit
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.topology import contains_exactly
from navmesh.query.filters import ANY_COST
from navmesh.query.ray import trace
from navmesh.support.arrays import Records

_HEEDED_AT_QUALITY = (0, 3, 5, 7, MOST_NEIGHBOURS)
_WALL_SECONDS = 0.25
_PATIENCE = 1.0  # seconds until frustration has its full effect
_HORIZON_LEFT = 0.2  # the share of the look-ahead that a fully frustrated agent keeps
STILL = 0.05  # the share of an agent's speed below which an obstacle stands, as far as it is concerned
_SHOVE = 0.4  # the share of its preferred speed that one who shoves insists on


@subkernel
def choose_velocity(context: Context, agent: Records, row: int, dt: float) -> complex:
    """In the agent's plane. It notes whether that deflects the agent, and whether the agent shoves."""
    jam, settings, motion = agent.jam, agent.settings, agent.motion
    state, limits, own = context.state, context.limits, context.state.discs[row]
    if may_be_urgent(state, agent, row):
        update_urgency(context, agent, row, dt)
        if jam.is_forcing and not own.is_forcing and agent.corridor.has_strayed and settings.auto_repath:
            request_search(context, agent)  # the stream may have swept it to where it need not turn back
        if jam.urgency > 0:
            motion.is_deflected = jam.is_shoving = True
            share = spacing_share(state, row, jam.thrust) if jam.is_in_file else 1.0
            return scaled(jam.thrust, _SHOVE * share * settings.speed)
    desired, temper = own.preferred, lesser(jam.frustration / _PATIENCE, 1.0)
    speed, horizon = norm(desired), state.horizon * (1 - (1 - _HORIZON_LEFT) * temper)
    if speed > 0:  # what lies beyond the goal is no threat
        horizon = lesser(horizon, (agent.steering.remaining - agent.steering.stop_at) / speed)
    horizon, limits.count = greater(horizon, dt), 0
    heeds_bodies = settings.obstacle_avoidance_type > 0 and len(state.bodies) > 0
    is_dodging = heeds_bodies and _add_bodies(context, agent, own, greater(state.horizon, dt))
    if own.is_avoiding:
        _add_agents(context, agent, row, horizon)
    keeps_gap = own.is_walking and settings.time_gap > 0
    if keeps_gap:
        desired = freest_way(state, agent, row)
        motion.is_deflected = desired != own.preferred
    for index in range(limits.count):
        motion.is_deflected |= dot(desired, limits.normal[index]) < limits.bound[index]
    if motion.is_deflected:
        others, seconds = limits.count, greater(lesser(_WALL_SECONDS, horizon), dt)
        add_walls(context, agent, settings.speed * seconds, seconds, context.frames[agent.surface].turn)
        bring_to_front(limits, others)
        desired = nearest_allowed(limits, desired * veer(state, row, temper), settings.speed)
    if keeps_gap:
        kept = keep_distance(state, agent, row, desired)
        motion.is_deflected |= kept != desired
        desired = kept
    if own.is_walking and temper > 0 and not is_dodging:
        lack = _SHOVE * temper * speed - dot(desired, unit(own.preferred))
        jam.is_shoving = may_shove(state, row)
        if jam.is_shoving and lack > 0:
            desired = limited(desired + scaled(unit(own.preferred), lack * temper), settings.speed)
    return desired


@hot_subkernel
def _add_agents(context: Context, agent: Records, row: int, horizon: float) -> None:
    discs, near, limits = context.state.discs, context.state.near, context.limits
    own, wanted = discs[row], _HEEDED_AT_QUALITY[agent.settings.obstacle_avoidance_type]
    for place in range(near.count[row]):
        other = discs[near.rows[row, place]]
        if outranks(own, other):
            continue
        normal, depth = _way_out(
            other.xy - own.xy, own.momentum - other.momentum, own.radius + other.radius, 1 / horizon
        )
        is_mutual = other.is_avoiding and not is_unmoved_by(other, own)
        bound = dot(own.momentum, normal) + (depth / 2 if is_mutual else depth)
        is_worth_a_ray = dot(own.preferred, normal) < bound and place >= near.close_count[row]
        if is_worth_a_ray and _is_hidden(context, agent, other.xy - own.xy):
            continue
        add_limit(limits, normal, bound)
        wanted -= 1
        if wanted == 0:
            return


@subkernel
def _is_hidden(context: Context, agent: Records, offset: complex) -> bool:
    end = agent.xy + offset * context.frames[agent.surface].turn.conjugate()
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    if contains_exactly(mesh, agent.triangle, end):
        return False
    return trace(mesh, filter, scratch, agent.triangle, agent.xy, end, ANY_COST)[1] != NONE


@hot_subkernel
def _way_out(offset: complex, velocity: complex, rims: float, rate: float) -> tuple[complex, float]:
    """The least change of a relative velocity that leaves the velocity obstacle: a direction and an amount."""
    square = dot(offset, offset)
    if square <= rims * rims:  # contacts part them; just get no closer
        normal = -unit(offset) if square > 0 else 1 + 0j
        return normal, -dot(velocity, normal)
    from_tip = velocity - scaled(offset, rate)
    toward = dot(from_tip, offset)
    if toward < 0 and toward * toward > rims * rims * dot(from_tip, from_tip):
        distance = norm(from_tip)
        return scaled(from_tip, 1 / distance), rims * rate - distance
    along = math.copysign(math.sqrt(square - rims * rims), cross(offset, from_tip) or -1.0)
    normal = scaled(offset * complex(-rims, along), 1 / square)
    return normal, -dot(velocity, normal)


@subkernel
def _add_bodies(context: Context, agent: Records, own: Records, horizon: float) -> bool:
    """True if one that moves is on course to hit the agent."""
    state, frame, is_dodging = context.state, context.frames[agent.surface], False
    fastest = state.fastest_body + norm(surface_velocity(frame, own.xy, own.bottom))
    first, stop = bodies_near(state, own, (agent.settings.speed + fastest) * horizon)
    for index in range(first, stop):
        body = state.bodies[index]
        velocity = body.velocity - surface_velocity(frame, body.center, own.bottom)
        if norm(velocity) <= STILL * agent.settings.speed:
            velocity = 0j
        if not is_within_reach(body, own, (agent.settings.speed + norm(velocity)) * horizon):
            continue
        normal, gap = gap_to_body(state, body, own.xy)
        wanted, seconds, gap = own.preferred - velocity, horizon, gap - own.radius
        if velocity == 0 and norm(wanted) > 0:  # it turns or stops before it gets farther than this
            ahead = lesser(
                agent.steering.remaining - agent.steering.stop_at, norm(agent.steering.target - agent.xy)
            )
            seconds = lesser(seconds, ahead / norm(wanted))
        bound = -greater(gap, 0.0) / seconds
        if dot(wanted, normal) < bound and gap > -own.radius / 2:
            # On course to hit it: go round by the nearer side, and keep to a side once taken.
            left, right = flank(state, body, own, normal, 1.0), flank(state, body, own, normal, -1.0)
            # The pull of a goal that it has just left would keep it crossing the path of one that moves.
            course = own.momentum - velocity + (-velocity if own.has_rested else wanted)
            is_dodging |= velocity != 0
            normal, bound = left if dot(course, left) > dot(course, right) else right, 0.0
        add_limit(context.limits, normal, bound + dot(velocity, normal))
    return is_dodging

"""Chooses a velocity by optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha, 2011).

Plain ORCA stands still when a meeting is symmetric or the way is packed. So agents also do what people do: they keep
to the right, keep their distance and take turns. One that is held up grows frustrated. It then looks less far ahead,
and shoves if it is its turn.
"""

import math

from navmesh.crowd.avoidance.bodies import bodies_near, body_tangent_normal, gap_to_body, is_within_reach
from navmesh.crowd.avoidance.deadlocks import may_be_urgent, spacing_share, update_urgency
from navmesh.crowd.avoidance.halfplanes import add_limit, add_walls, bring_to_front, nearest_allowed
from navmesh.crowd.avoidance.precedence import goes_first, is_unmoved_by, outranks
from navmesh.crowd.memory import MOST_NEIGHBOURS, Context, State, request_search, surface_velocity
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

# Tangents of the angle to the right: always, when frustrated, and for each who comes the other way.
_VEER, _FRUSTRATED_VEER, _ONCOMING_VEER = 0.05, 0.45, 0.2
_MOST_ONCOMING = 4.0
_HEAD_ON = -0.7  # the cosine of the angle beyond which another comes the opposite way
_TURN, _TURNS = complex(math.cos(0.3), math.sin(0.3)), 3  # the headings that are tried to each side
_STEADY = 1.1  # another heading must gain this much


@subkernel
def choose_velocity(context: Context, agent: Records, row: int, dt: float) -> complex:
    """Returns the velocity that an agent steers for, in its plane. It notes whether it is deflected, and shoves."""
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
    desired, impatience = own.preferred, lesser(jam.frustration / _PATIENCE, 1.0)
    speed = norm(desired)
    horizon = state.horizon * (1 - (1 - _HORIZON_LEFT) * impatience)
    if speed > 0:  # what lies beyond the goal is no threat
        horizon = lesser(horizon, (agent.steering.remaining - agent.steering.stop_at) / speed)
    horizon = greater(horizon, dt)
    limits.count = 0
    heeds_bodies = settings.obstacle_avoidance_type > 0 and len(state.bodies) > 0
    is_dodging = heeds_bodies and _add_bodies(context, agent, own, greater(state.horizon, dt))
    if own.is_avoiding:
        _add_agents(context, agent, row, horizon)
    keeps_gap = own.is_walking and settings.time_gap > 0
    if keeps_gap:
        desired = _freest_way(state, agent, row)
        motion.is_deflected = desired != own.preferred
    for index in range(limits.count):
        motion.is_deflected |= dot(desired, limits.normal[index]) < limits.bound[index]
    if motion.is_deflected:
        others, seconds = limits.count, greater(lesser(_WALL_SECONDS, horizon), dt)
        add_walls(context, agent, settings.speed * seconds, seconds, context.frames[agent.surface].turn)
        bring_to_front(limits, others)
        desired = nearest_allowed(limits, desired * _veer(state, row, impatience), settings.speed)
    if keeps_gap:
        kept = _keep_distance(state, agent, row, desired)
        motion.is_deflected |= kept != desired
        desired = kept
    if own.is_walking and impatience > 0 and not is_dodging:
        lack = _SHOVE * impatience * speed - dot(desired, unit(own.preferred))
        jam.is_shoving = _may_shove(state, row)
        if jam.is_shoving and lack > 0:
            desired = limited(desired + scaled(unit(own.preferred), lack * impatience), settings.speed)
    return desired


@hot_subkernel
def _add_agents(context: Context, agent: Records, row: int, horizon: float) -> None:
    """Adds a half-plane for each of the nearest neighbours that an agent heeds."""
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
    """Returns whether a wall lies between an agent and the point at `offset` from it."""
    end = agent.xy + offset * context.frames[agent.surface].turn.conjugate()
    mesh, filter, scratch = context.mesh, context.filter, context.scratch
    if contains_exactly(mesh, agent.triangle, end):
        return False
    return trace(mesh, filter, scratch, agent.triangle, agent.xy, end, ANY_COST)[1] != NONE


@hot_subkernel
def _way_out(offset: complex, velocity: complex, rims: float, rate: float) -> tuple[complex, float]:
    """Returns the least change of a relative velocity that leaves the velocity obstacle: a direction and an amount."""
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
    """Adds a half-plane for each body in reach. Returns whether one that moves is on course to hit the agent."""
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
            left = body_tangent_normal(state, body, own, normal, 1.0)
            right = body_tangent_normal(state, body, own, normal, -1.0)
            # The pull of a goal that it has just left would keep it crossing the path of one that moves.
            course = own.momentum - velocity + (-velocity if own.has_rested else wanted)
            is_dodging |= velocity != 0
            normal, bound = left if dot(course, left) > dot(course, right) else right, 0.0
        add_limit(context.limits, normal, bound + dot(velocity, normal))
    return is_dodging


@hot_subkernel
def _veer(state: State, row: int, impatience: float) -> complex:
    """Returns the turn to the right that breaks a tie between two who meet, and sorts streams into lanes."""
    near, own, oncoming = state.near, state.discs[row], 0
    for place in range(near.count[row]):
        other = state.discs[near.rows[row, place]]
        is_ahead = dot(own.preferred, other.xy - own.xy) > 0
        oncoming += is_ahead and dot(own.preferred, other.preferred) < _HEAD_ON * own.speed * other.speed
    tangent = _VEER + _FRUSTRATED_VEER * impatience + _ONCOMING_VEER * lesser(float(oncoming), _MOST_ONCOMING)
    return unit(complex(1.0, -tangent))


@subkernel
def _freest_way(state: State, agent: Records, row: int) -> complex:
    """Returns the preferred velocity, turned to where the time gap lets it get on fastest. So a queue fills a door."""
    preferred = state.discs[row].preferred
    best = _keep_distance(state, agent, row, preferred)
    if best == preferred:
        return preferred
    way, most, turn = preferred, _STEADY * dot(best, preferred), 1 + 0j
    for _ in range(_TURNS):
        turn *= _TURN
        for turned in (preferred * turn.conjugate(), preferred * turn):
            progress = dot(_keep_distance(state, agent, row, turned), preferred)
            if progress > most:
                way, most = turned, progress
    return way


@subkernel
def _keep_distance(state: State, agent: Records, row: int, velocity: complex) -> complex:
    """Limits a velocity so that the gap to the one ahead lasts `time_gap` (Tordeux, Chraibi and Seyfried, 2016)."""
    near = state.near
    own = state.discs[row]
    heading = unit(velocity)
    least = math.inf
    for place in range(near.count[row]):
        other = state.discs[near.rows[row, place]]
        offset, rims = other.xy - own.xy, own.radius + other.radius
        ahead, aside = dot(heading, offset), cross(heading, offset)
        if ahead <= 0 or abs(aside) >= rims or not other.is_passing:
            continue
        gap = ahead - math.sqrt(rims * rims - aside * aside)
        if gap < least and dot(own.preferred, other.preferred) > 0 and not outranks(own, other):
            least = least if goes_first(own, other) else gap
    return limited(velocity, greater(least, 0.0) / agent.settings.time_gap)


@subkernel
def _may_shove(state: State, row: int) -> bool:
    """Returns whether all who are in an agent's way, and could make way, are to let it go first."""
    near, own = state.near, state.discs[row]
    for place in range(near.close_count[row]):
        other = state.discs[near.rows[row, place]]
        if near.gaps[row, place] > own.radius / 2 or not other.is_passing:
            continue
        if not own.is_passing:
            return False
        if dot(own.preferred, other.xy - own.xy) > 0 and not goes_first(own, other):
            return False
    return True

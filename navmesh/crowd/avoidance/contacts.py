"""Changes a displacement so that agents do not end up inside each other.

Two who would overlap push each other apart. Beyond that, each may use only its share of the gap between them, so that
no number of others behind can crush them.
"""

import math

from navmesh.crowd.avoidance.bodies import bodies_near, gap_to_body, is_within_reach
from navmesh.crowd.avoidance.halfplanes import add_limit, add_walls, bring_to_front, nearest_allowed
from navmesh.crowd.avoidance.precedence import share_of_push
from navmesh.crowd.memory import Context
from navmesh.geometry.plane import cross, dot, greater, lesser, norm, scaled, unit
from navmesh.kernels import subkernel
from navmesh.support.arrays import Records

GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread numbers evenly over a range
# Overlaps, as shares of the two radii together.
_GIVE, _GIVE_AT_REST = 0.01, 0.04  # that is left alone, so that a packed crowd comes to rest
_DEEPEST = 0.08  # that walking can make
_TANGLED = 0.3  # beyond which two were put there, and may part any way that they can
_HEAD_ON = 0.02  # radians within which two push each other exactly head on
_SIDESTEP = 1.5  # how far one who is pushed goes aside, for each unit that it goes back


@subkernel
def resolve_contacts(context: Context, agent: Records, row: int, dt: float) -> complex:
    """Returns the displacement that an agent's contacts leave it, in its plane."""
    state, near, limits = context.state, context.state.near, context.limits
    own = state.discs[row]
    longest = agent.settings.speed * dt
    push = 0j
    limits.count = 0
    first, stop = bodies_near(state, own, longest)
    for index in range(first, stop):
        if is_within_reach(state.bodies[index], own, longest):
            normal, gap = gap_to_body(state, state.bodies[index], own.xy)
            add_limit(limits, normal, own.radius - gap)
    out_of_reach = 2 * longest + state.grid.fastest * dt  # a gap of which half is more than it can use
    for place in range(near.close_count[row]):
        if near.gaps[row, place] > out_of_reach and not state.discs[near.rows[row, place]].is_fixed:
            continue
        push += _push(context, agent, row, near.rows[row, place])
        _share_gap(context, own, state.discs[near.rows[row, place]], near.gaps[row, place], longest)
    is_hindered = push != 0
    for index in range(limits.count):
        is_hindered |= dot(own.displacement, limits.normal[index]) < limits.bound[index] - 1e-9 * longest
    if not is_hindered:
        return own.displacement
    others = limits.count
    agent.motion.is_deflected = True
    add_walls(context, agent, longest, 1.0, context.frames[agent.surface].turn)
    bring_to_front(limits, others)
    return nearest_allowed(limits, own.displacement + push, longest)


@subkernel
def _share_gap(context: Context, own: Records, other: Records, gap: float, longest: float) -> None:
    """Limits an agent to its share of the gap to another, in proportion to how far each means to move into it."""
    rims = own.radius + other.radius
    room = greater(gap + _DEEPEST * rims, 0.0)
    if gap < -_TANGLED * rims:
        return
    away = unit(own.xy - other.xy)
    own_need = greater(-dot(own.displacement, away), 0.0)
    others_need = greater(dot(other.displacement, away), 0.0)
    spare = room - own_need - others_need
    allowed = own_need + spare / 2 if spare >= 0 else room * own_need / (own_need + others_need)
    if allowed < longest:
        add_limit(context.limits, away, -allowed)


@subkernel
def _push(context: Context, agent: Records, row: int, other_row: int) -> complex:
    """Returns the agent's share of the move that would part it from another, or 0 if they would not overlap."""
    own, other = context.state.discs[row], context.state.discs[other_row]
    apart = own.xy - other.xy + own.displacement - other.displacement
    rims = own.radius + other.radius
    give = _GIVE_AT_REST if own.is_resting and other.is_resting else _GIVE
    if dot(apart, apart) >= (rims * (1 - give)) ** 2:
        return 0j
    share, direction = share_of_push(own, other), unit(apart)
    if direction == 0:
        angle = 2 * math.pi * GOLDEN * (lesser(row, other_row) + 2 * greater(row, other_row))
        direction = scaled(complex(math.cos(angle), math.sin(angle)), 1.0 if row < other_row else -1.0)
    elif share > 0.5 and dot(other.preferred, direction) > 0:
        heading = unit(other.preferred)
        aside = _free_side(context, agent, own, other, heading)
        direction += scaled(aside, _SIDESTEP * dot(heading, direction))
    elif dot(own.preferred, direction) < 0 and abs(cross(unit(own.preferred), direction)) < _HEAD_ON:
        direction *= complex(1.0, _HEAD_ON)  # balanced exactly, they would never slip past
    return scaled(direction, share * (rims * (1 - give / 2) - norm(apart)))


@subkernel
def _free_side(context: Context, agent: Records, own: Records, other: Records, heading: complex) -> complex:
    """Returns the way to step out of another's path: the nearer side, unless a wall is too close there."""
    limits = context.limits
    offset = cross(heading, own.xy - other.xy)
    rims = own.radius + other.radius
    side, first = heading * (1j if offset >= 0 else -1j), context.limits.count
    if abs(offset) < rims / 2:
        add_walls(context, agent, rims, 1.0, context.frames[agent.surface].turn)
        room = other_room = math.inf
        for index in range(first, limits.count):
            rate = dot(side, limits.normal[index])
            if rate < -0.5:
                room = lesser(room, limits.bound[index] / rate)
            elif rate > 0.5:
                other_room = lesser(other_room, -limits.bound[index] / rate)
        limits.count = first
        if room < rims / 2 - abs(offset) and other_room > rims:
            return -side
    return side

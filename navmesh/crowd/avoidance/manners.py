"""What people do in a crowd besides dodging: keep to the right, keep their distance, and take turns."""

import math

from navmesh.crowd.avoidance.precedence import goes_first, outranks
from navmesh.crowd.memory import State
from navmesh.geometry.plane import cross, dot, greater, lesser, limited, unit
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Records

# Tangents of the angle to the right: always, when frustrated, and for each who comes the other way.
_VEER, _FRUSTRATED_VEER, _ONCOMING_VEER = 0.05, 0.45, 0.2
_MOST_ONCOMING = 4.0
_HEAD_ON = -0.7  # a cosine
_TURN, _TURNS = complex(math.cos(0.3), math.sin(0.3)), 3  # the headings that are tried to each side
_STEADY = 1.1  # another heading must gain this much


@hot_subkernel
def veer(state: State, row: int, temper: float) -> complex:
    """The turn that breaks a tie between two who meet, and sorts streams into lanes."""
    near, own, oncoming = state.near, state.discs[row], 0
    for place in range(near.count[row]):
        other = state.discs[near.rows[row, place]]
        is_ahead = dot(own.preferred, other.xy - own.xy) > 0
        oncoming += is_ahead and dot(own.preferred, other.preferred) < _HEAD_ON * own.speed * other.speed
    tangent = _VEER + _FRUSTRATED_VEER * temper + _ONCOMING_VEER * lesser(float(oncoming), _MOST_ONCOMING)
    return unit(complex(1.0, -tangent))


@subkernel
def freest_way(state: State, agent: Records, row: int) -> complex:
    """The preferred velocity, turned to where the time gap lets it get on fastest. So a queue fills a door's width."""
    preferred = state.discs[row].preferred
    best = keep_distance(state, agent, row, preferred)
    if best == preferred:
        return preferred
    way, most, turn = preferred, _STEADY * dot(best, preferred), 1 + 0j
    for _ in range(_TURNS):
        turn *= _TURN
        for turned in (preferred * turn.conjugate(), preferred * turn):
            progress = dot(keep_distance(state, agent, row, turned), preferred)
            if progress > most:
                way, most = turned, progress
    return way


@subkernel
def keep_distance(state: State, agent: Records, row: int, velocity: complex) -> complex:
    """No faster than would close the gap to the one ahead in `time_gap` (Tordeux, Chraibi and Seyfried, 2016)."""
    near, own, heading, least = state.near, state.discs[row], unit(velocity), math.inf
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
def may_shove(state: State, row: int) -> bool:
    """Whether all who are in its way, and could make way, are to let it go first."""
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

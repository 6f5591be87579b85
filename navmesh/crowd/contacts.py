"""Changing strides so that agents do not end up inside each other."""

import math

from navmesh.arrays import Records
from navmesh.crowd.neighbours import Neighbours
from navmesh.crowd.state import JAMMED, State, is_walking
from navmesh.geometry.plane import clamp, cross, dot, greater, limited, norm, scaled, unit
from navmesh.kernels import hot_subkernel, kernel, subkernel

_PASSES = 4  # what is left over is taken up by the next step
_GIVE = 0.01  # the share of their radii by which agents may overlap, so that a packed crowd comes to rest
_STANDING_MOBILITY = 3.0
_NEARLY_THERE = 2.0  # radii
_SQUEEZE_TIME = 2.0  # seconds in which a jammed agent shrinks to nothing, for those who come its way
_HEAD_ON = 0.02  # radians
_GOLDEN = (math.sqrt(5) - 1) / 2


@kernel
def separate(state: State, near: Neighbours, dt: float) -> None:
    for _ in range(_PASSES):
        is_clear = True
        for row in range(state.count):
            for place in range(near.close_count[row]):
                is_clear &= not _part(state.agents[row], state.agents[near.rows[row, place]], dt)
        if is_clear:
            return


@hot_subkernel
def has_right_of_way(agent: Records, other: Records) -> bool:
    """By priority. Among equals with one goal, the one about to reach it goes first, or none ever would."""
    if agent.avoidance_priority != other.avoidance_priority:
        return agent.avoidance_priority < other.avoidance_priority
    if agent.route_size == 0 or other.route_size == 0 or agent.end != other.end:
        return False
    return agent.remaining < other.remaining and agent.remaining < _NEARLY_THERE * agent.radius


@subkernel
def is_giving_way(agent: Records) -> bool:
    """One that was nudged off its goal waits for others to pass, rather than pushing back."""
    return agent.has_rested and agent.remaining - agent.stopping_distance < _NEARLY_THERE * agent.radius


@hot_subkernel
def _part(agent: Records, other: Records, dt: float) -> bool:
    """Push two agents apart if their strides would make them overlap."""
    apart = agent.xy - other.xy + agent.stride - other.stride
    rims = agent.radius + other.radius
    if dot(apart, apart) >= rims * rims:
        return False
    facing = dot(agent.preferred, other.preferred)
    if facing < 0 and not (agent.has_rested or other.has_rested):  # the last resort, where two streams jam
        jammed = greater(agent.stalled, other.stalled)
        rims *= clamp(1 - (jammed - JAMMED) / _SQUEEZE_TIME, 0.0, 1.0)
    if norm(apart) >= rims * (1 - _GIVE):
        return False
    own, others = _mobility(agent, other), _mobility(other, agent)
    if own + others == 0:
        return False
    depth, direction = rims * (1 - _GIVE / 2) - norm(apart), unit(apart)
    if direction == 0:
        angle = 2 * math.pi * _GOLDEN * (agent.id + 2 * other.id)
        direction = complex(math.cos(angle), math.sin(angle))
    elif dot(agent.preferred, direction) < 0 and abs(cross(unit(agent.preferred), direction)) < _HEAD_ON:
        direction *= complex(1.0, _HEAD_ON)  # balanced exactly, they would never slip past
    _nudge(agent, scaled(direction, depth * own / (own + others)), dt)
    _nudge(other, scaled(direction, -depth * others / (own + others)), dt)
    return True


@subkernel
def _mobility(agent: Records, other: Records) -> float:
    if agent.is_driven or agent.speed == 0:
        return 0.0
    if has_right_of_way(agent, other):
        return 0.0
    # No two weigh the same, so one of them wins where there is no room to pass.
    weight = _GOLDEN * agent.id
    return (
        1 + weight - math.floor(weight)
        if is_walking(agent) and not is_giving_way(agent)
        else _STANDING_MOBILITY
    )


@subkernel
def _nudge(agent: Records, push: complex, dt: float) -> None:
    if push != 0:
        stride = agent.stride + push
        into_wall = -dot(stride, agent.wall_normal) - agent.wall_gap
        if into_wall > 0:
            stride += scaled(agent.wall_normal, into_wall)
        agent.stride, agent.is_deflected = limited(stride, agent.speed * dt), True

"""Changing strides so that agents do not end up inside each other."""

import math

from navmesh.crowd.neighbours import Neighbours
from navmesh.crowd.precedence import GOLDEN, is_giving_way, mobility
from navmesh.crowd.state import JAMMED, State
from navmesh.geometry.plane import clamp, cross, dot, greater, limited, norm, scaled, unit
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.support.arrays import Records

_PASSES = 4  # what is left over is taken up by the next step
_GIVE = 0.01  # the share of their radii by which agents may overlap, so that a packed crowd comes to rest
_SQUEEZE_TIME = 2.0  # seconds in which a jammed agent shrinks to nothing, for those who come its way
_HEAD_ON = 0.02  # radians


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
def _part(agent: Records, other: Records, dt: float) -> bool:
    """Push two agents apart if their strides would make them overlap."""
    apart = agent.xy - other.xy + agent.stride - other.stride
    rims = agent.radius + other.radius
    if dot(apart, apart) >= rims * rims:
        return False
    facing = dot(agent.preferred, other.preferred)
    if facing < 0 and not (_is_settling(agent) or _is_settling(other)):  # the last resort, where streams jam
        patience = 2 * JAMMED if agent.has_rested or other.has_rested else JAMMED
        rims *= clamp(1 - (greater(agent.stalled, other.stalled) - patience) / _SQUEEZE_TIME, 0.0, 1.0)
    if norm(apart) >= rims * (1 - _GIVE):
        return False
    own, others = mobility(agent, other), mobility(other, agent)
    if own + others == 0:
        return False
    depth, direction = rims * (1 - _GIVE / 2) - norm(apart), unit(apart)
    if direction == 0:
        angle = 2 * math.pi * GOLDEN * (agent.id + 2 * other.id)
        direction = complex(math.cos(angle), math.sin(angle))
    elif dot(agent.preferred, direction) < 0 and abs(cross(unit(agent.preferred), direction)) < _HEAD_ON:
        direction *= complex(1.0, _HEAD_ON)  # balanced exactly, they would never slip past
    _nudge(agent, scaled(direction, depth * own / (own + others)), dt)
    _nudge(other, scaled(direction, -depth * others / (own + others)), dt)
    return True


@hot_subkernel
def _is_settling(agent: Records) -> bool:
    return is_giving_way(agent) or (agent.has_rested and agent.is_queueing)


@subkernel
def _nudge(agent: Records, push: complex, dt: float) -> None:
    if push != 0:
        stride = agent.stride + push
        into_wall = -dot(stride, agent.wall_normal) - agent.wall_gap
        if into_wall > 0:
            stride += scaled(agent.wall_normal, into_wall)
        agent.stride, agent.is_deflected = limited(stride, agent.speed * dt), True

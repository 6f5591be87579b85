"""Who gives way to whom."""

import math

from navmesh.crowd.neighbours import Neighbours
from navmesh.crowd.state import JAMMED, State, is_walking
from navmesh.geometry.plane import greater, lesser, norm
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Records

GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread ids evenly over a range
_STANDING_MOBILITY, _BARGING_MOBILITY = 3.0, 0.2  # a walker's is from 1 to 2
_NEARLY_THERE = 2.0  # radii
_WEDGED = 2.0  # seconds of being stalled
_ARCH = 4.0  # radii from its corner within which a wedged agent may be part of an arch


@hot_subkernel
def has_right_of_way(agent: Records, other: Records) -> bool:
    """By priority. Among equals with one goal, the one about to reach it goes first, or none ever would."""
    if agent.avoidance_priority != other.avoidance_priority:
        return agent.avoidance_priority < other.avoidance_priority
    if agent.route_size == 0 or other.route_size == 0 or agent.end != other.end:
        return False
    return agent.remaining < other.remaining and agent.remaining < _NEARLY_THERE * agent.radius


@subkernel
def mobility(agent: Records, other: Records) -> float:
    """How readily `agent` is pushed by `other`. The two share a push in this proportion."""
    if _is_unmoved_by(agent, other):
        return 0.0
    if not _is_passing(agent):
        return _STANDING_MOBILITY
    if _is_wedged(agent) and _may_barge(agent, other):  # ever harder
        return _BARGING_MOBILITY * greater(1 - agent.stalled / (2 * JAMMED), 0.0)
    # No two weigh the same, so one of them wins where there is no room to pass.
    weight = GOLDEN * agent.id
    return 1 + weight - math.floor(weight)


@subkernel
def may_shove(state: State, near: Neighbours, row: int) -> bool:
    """One that is giving way shoves only agents who stand, since those will never pass."""
    if not is_giving_way(state.agents[row]):
        return True
    for place in range(near.close_count[row]):
        if _is_passing(state.agents[near.rows[row, place]]):
            return False
    return near.close_count[row] > 0


@subkernel
def is_giving_way(agent: Records) -> bool:
    """One that was nudged off its goal lets others pass, rather than pushing back."""
    return agent.has_rested and agent.remaining - agent.stopping_distance < _NEARLY_THERE * agent.radius


@hot_subkernel
def _is_passing(agent: Records) -> bool:
    return is_walking(agent) and not is_giving_way(agent)


@hot_subkernel
def _is_wedged(agent: Records) -> bool:
    """Those who press toward a narrow door lock into an arch across it, as grain does."""
    return agent.stalled > _WEDGED and _is_passing(agent) and not agent.is_queueing


@hot_subkernel
def _is_unmoved_by(agent: Records, other: Records) -> bool:
    return agent.is_driven or agent.speed == 0 or has_right_of_way(agent, other)


@hot_subkernel
def _may_barge(agent: Records, other: Records) -> bool:
    """An arch is broken by the one nearest its next corner. One that is jammed also parts those who stand."""
    if _is_unmoved_by(other, agent):
        return False
    if not _is_passing(other):
        return agent.stalled > JAMMED
    ahead = norm(agent.target - agent.xy)
    return _is_wedged(other) and ahead < lesser(norm(other.target - other.xy), _ARCH * agent.radius)

"""Decides who gives way to whom. It reads only their two discs, so both agents come to the same answer."""

from navmesh.geometry.plane import dot, norm, unit
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Records

NEARLY_THERE = 2.0  # radii from its end, within which an agent is about to arrive
JAMMED = 4.0  # seconds of being held up
_GIVING = 0.9  # the share of a push that is taken by the one who gives way


@hot_subkernel
def outranks(own: Records, other: Records) -> bool:
    """Returns whether an agent ignores another, and pushes it aside.

    That goes by priority, except in a jam that priority has not cleared, and in a group that gathers at one goal.
    There the one about to reach the goal goes first, or none ever would.
    """
    if own.priority == other.priority and own.remaining >= NEARLY_THERE * own.radius:  # true of most pairs
        return False
    if other.asks_way and own.has_rested:
        return False
    if own.priority != other.priority and not (own.is_jammed and other.is_jammed):
        if own.priority > other.priority and own.remaining >= NEARLY_THERE * own.radius:
            return False
        if not (_shares_goal(own, other) and (own.has_rested or other.has_rested)):
            return own.priority < other.priority
    is_nearly_there = own.remaining < NEARLY_THERE * own.radius and own.remaining < other.remaining
    has_same_goal = other.has_corridor and norm(own.end - other.end) <= own.radius / 2
    return is_nearly_there and has_same_goal and not own.is_blocked


@hot_subkernel
def _shares_goal(own: Records, other: Records) -> bool:
    return own.has_corridor and other.has_corridor and norm(own.end - other.end) < own.radius + other.radius


@hot_subkernel
def is_unmoved_by(own: Records, other: Records) -> bool:
    """Returns whether an agent stays where it is when another pushes it."""
    return own.is_fixed or own.mask & other.layer == 0 or outranks(own, other)


@subkernel
def goes_first(own: Records, other: Records) -> bool:
    """Returns whether an agent goes before another: it is in front or, face to face, has been longer in the jam."""
    toward = other.xy - own.xy
    own_way = dot(unit(own.preferred), toward)
    others_way = -dot(unit(other.preferred), toward)
    if own_way > 0 and others_way > 0 and dot(own.preferred, other.preferred) < 0:
        return own.claim > other.claim
    if own_way == others_way:
        return own.claim > other.claim
    return own_way < others_way


@subkernel
def share_of_push(own: Records, other: Records) -> float:
    """Returns the first agent's share of the distance by which two must move apart."""
    if is_unmoved_by(own, other):
        return 0.0
    if is_unmoved_by(other, own):
        return 1.0
    if own.is_passing != other.is_passing:
        return 1 - _GIVING if own.is_passing else _GIVING
    if not own.is_passing or own.is_shoving == other.is_shoving:
        return 0.5
    return 1 - _GIVING if own.is_shoving else _GIVING

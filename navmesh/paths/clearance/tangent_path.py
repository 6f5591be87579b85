"""The taut way from the start to the end: a chain of discs joined by tangents.

A disc joins the chain when the way cuts it, and leaves when the way would bend away from it.
"""

import math

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, cross, dot, norm, scaled
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.paths.clearance.discs import TangentPath, release
from navmesh.support.arrays import Records

_MOST_TRIES = 100  # only rounding could make a disc join and leave for ever
_SAME_DISC = 1e-3  # in radii: a tenth of what a path may cut from its clearance


@subkernel
def tighten(tangents: TangentPath, radius: float, touch: float) -> None:
    index, discs, slack = 0, tangents.discs, 1e-7 * radius + 4 * touch
    while index != tangents.count - 1:
        disc = discs[index]
        _aim(tangents, disc, discs[disc.after])
        if index != 0 and turn_at(tangents, disc) < -1e-9:
            index = disc.before
            release(tangents, disc)
            continue
        found, replaces = _deepest_cut(tangents, disc, discs[disc.after], radius, slack)
        if found == NONE:
            index = disc.after
            continue
        discs[found].before, discs[found].after = index, disc.after
        discs[found].tries += 1
        discs[disc.after].before = found
        disc.after = found
        if replaces:
            index = disc.before
            release(tangents, disc)


@subkernel
def turn_at(tangents: TangentPath, disc: Records) -> float:
    """The angle through which the tangent path wraps a disc."""
    return disc.side * (disc.heading - tangents.discs[disc.before].heading)


@subkernel
def touch_point(disc: Records, direction: complex) -> complex:
    """Where a tangent path that runs in `direction` touches the disc's disc."""
    return disc.xy + scaled(complex(direction.imag, -direction.real), disc.standoff)


@subkernel
def _aim(tangents: TangentPath, disc: Records, following: Records) -> None:
    """Find the tangent to the next disc. Its angle is the one nearest to the taut path's beside it."""
    guide = (tangents.heading[disc.segment_out] + tangents.heading[following.segment_in]) / 2
    between = following.xy - disc.xy
    distance = norm(between)
    if distance == 0:
        disc.tangent, disc.heading = complex(math.cos(guide), math.sin(guide)), guide
        return
    sine = clamp((following.standoff - disc.standoff) / distance, -1.0, 1.0)
    disc.tangent = scaled(between * complex(math.sqrt(1 - sine * sine), -sine), 1 / distance)
    angle = math.atan2(disc.tangent.imag, disc.tangent.real)
    disc.heading = angle + math.tau * math.floor((guide - angle) / math.tau + 0.5)


@hot_subkernel
def _deepest_cut(
    tangents: TangentPath, disc: Records, following: Records, radius: float, slack: float
) -> tuple[int, bool]:
    """The disc that the tangent path cuts deepest on its way from `disc`, or NONE; and whether it replaces `disc`."""
    start = touch_point(disc, disc.tangent)
    length = dot(following.xy - disc.xy, disc.tangent)
    arriving = tangents.discs[disc.before].tangent if disc.standoff != 0 else 0j
    first, last = disc.segment_out, following.segment_in
    if first > last:
        first, last = last, first
    while first > 0 and tangents.station[first] > disc.station - 2 * radius:
        first -= 1
    while last + 1 < tangents.segment_count and tangents.station[last + 1] < following.station + 2 * radius:
        last += 1

    best, best_score, replaces = NONE, slack, False
    for index in range(tangents.first_disc[first], tangents.first_disc[last + 1]):
        other = tangents.discs[index]
        if other.before != NONE or other.side == 0 or other.tries == _MOST_TRIES:
            continue
        along = dot(other.xy - start, disc.tangent)
        offset = other.side * cross(disc.tangent, other.xy - start)
        depth = abs(other.standoff) - offset
        if depth > slack and -slack < along < length + slack:
            # The discs that are surely passed on this stretch come first.
            if other.is_abreast and disc.station + slack < other.station < following.station - slack:
                score = depth + 4 * radius
            elif offset > 0:
                score = depth + 2 * radius
            else:
                score = depth if -offset < abs(other.standoff) - slack else 0.0
            if score > best_score and not (_stands_for(disc, other) or _stands_for(following, other)):
                best, best_score, replaces = index, score, False
        elif best == NONE and other.side == disc.side and other.is_abreast and along < 0:
            away = other.xy - disc.xy
            is_beside = radius - abs(other.standoff) < norm(away) < 2 * radius
            if dot(away, arriving) > slack and is_beside and not _stands_for(disc, other):
                best, replaces = index, True  # it stands out from the arc itself
    return best, replaces


@subkernel
def _stands_for(disc: Records, other: Records) -> bool:
    """Whether two discs are as good as one, like the corners at the end of a thin wall.

    The tangent path clears both if it clears either. Their order along it, and even their sides, may be noise.
    """
    return norm(other.xy - disc.xy) < _SAME_DISC * abs(disc.standoff)

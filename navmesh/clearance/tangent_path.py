"""An elastic band from the start to the end, round a disc at each post.

The band is a chain of posts joined by tangents. A post joins the chain when the band cuts its disc, and leaves
when the band would bend away from it.
"""

import math

from navmesh.clearance.discs import Band, release
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, cross, dot, norm, scaled
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.support.arrays import Records

_MOST_TRIES = 100  # only rounding could make a post join and leave for ever
_SAME_POST = 1e-3  # in radii: a tenth of what a path may cut from its clearance


@subkernel
def tighten(band: Band, radius: float, touch: float) -> None:
    index, posts, slack = 0, band.posts, 1e-7 * radius + 4 * touch
    while index != band.count - 1:
        post = posts[index]
        _aim(band, post, posts[post.after])
        if index != 0 and turn_at(band, post) < -1e-9:
            index = post.before
            release(band, post)
            continue
        found, replaces = _deepest_cut(band, post, posts[post.after], radius, slack)
        if found == NONE:
            index = post.after
            continue
        posts[found].before, posts[found].after = index, post.after
        posts[found].tries += 1
        posts[post.after].before = found
        post.after = found
        if replaces:
            index = post.before
            release(band, post)


@subkernel
def turn_at(band: Band, post: Records) -> float:
    """The angle through which the band wraps a post."""
    return post.side * (post.heading - band.posts[post.before].heading)


@subkernel
def touch_point(post: Records, direction: complex) -> complex:
    """Where a band that runs in `direction` touches the post's disc."""
    return post.xy + scaled(complex(direction.imag, -direction.real), post.standoff)


@subkernel
def _aim(band: Band, post: Records, following: Records) -> None:
    """Find the tangent to the next post. Its angle is the one nearest to the taut path's beside it."""
    guide = (band.heading[post.segment_out] + band.heading[following.segment_in]) / 2
    between = following.xy - post.xy
    distance = norm(between)
    if distance == 0:
        post.tangent, post.heading = complex(math.cos(guide), math.sin(guide)), guide
        return
    sine = clamp((following.standoff - post.standoff) / distance, -1.0, 1.0)
    post.tangent = scaled(between * complex(math.sqrt(1 - sine * sine), -sine), 1 / distance)
    angle = math.atan2(post.tangent.imag, post.tangent.real)
    post.heading = angle + math.tau * math.floor((guide - angle) / math.tau + 0.5)


@hot_subkernel
def _deepest_cut(
    band: Band, post: Records, following: Records, radius: float, slack: float
) -> tuple[int, bool]:
    """The post that the band cuts deepest on its way from `post`, or NONE; and whether it replaces `post`."""
    start = touch_point(post, post.tangent)
    length = dot(following.xy - post.xy, post.tangent)
    arriving = band.posts[post.before].tangent if post.standoff != 0 else 0j
    first, last = post.segment_out, following.segment_in
    if first > last:
        first, last = last, first
    while first > 0 and band.station[first] > post.station - 2 * radius:
        first -= 1
    while last + 1 < band.segment_count and band.station[last + 1] < following.station + 2 * radius:
        last += 1

    best, best_score, replaces = NONE, slack, False
    for index in range(band.first_post[first], band.first_post[last + 1]):
        other = band.posts[index]
        if other.before != NONE or other.side == 0 or other.tries == _MOST_TRIES:
            continue
        along = dot(other.xy - start, post.tangent)
        offset = other.side * cross(post.tangent, other.xy - start)
        depth = abs(other.standoff) - offset
        if depth > slack and -slack < along < length + slack:
            # The posts that are surely passed on this stretch come first.
            if other.is_abreast and post.station + slack < other.station < following.station - slack:
                score = depth + 4 * radius
            elif offset > 0:
                score = depth + 2 * radius
            else:
                score = depth if -offset < abs(other.standoff) - slack else 0.0
            if score > best_score and not (_stands_for(post, other) or _stands_for(following, other)):
                best, best_score, replaces = index, score, False
        elif best == NONE and other.side == post.side and other.is_abreast and along < 0:
            away = other.xy - post.xy
            is_beside = radius - abs(other.standoff) < norm(away) < 2 * radius
            if dot(away, arriving) > slack and is_beside and not _stands_for(post, other):
                best, replaces = index, True  # it stands out from the arc itself
    return best, replaces


@subkernel
def _stands_for(post: Records, other: Records) -> bool:
    """Whether two posts are as good as one, like the corners at the end of a thin wall.

    The band clears both if it clears either. Their order along it, and even their sides, may be noise.
    """
    return norm(other.xy - post.xy) < _SAME_POST * abs(post.standoff)

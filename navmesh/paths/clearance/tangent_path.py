"""Pushes a point's taut path off the walls. The result is a chain of discs round corners, joined by tangents.

That moves the path by at most the radius, so only corners within two radii can touch it. `list_discs` lists those, each
with the side on which the path passes it, and `tighten` finds the ones that the path wraps.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, dot, norm, scaled
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import edge_toward
from navmesh.paths.clearance.gaps import PLAIN, WALL_CORNER
from navmesh.paths.clearance.nearby import Nearby, forget, has_room, include, spread
from navmesh.paths.clearance.pieces import Cuts
from navmesh.query.filters import ANY_COST, Filter, cost_of
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints, Records

LEFT, RIGHT = 1, -1

DISC = np.dtype(
    [
        ("xy", np.complex128),
        ("tangent", np.complex128),  # the direction in which the tangent path leaves it
        ("heading", np.float64),  # the same as an angle, not wrapped
        ("standoff", np.float64),  # how far the tangent path keeps from it; negative if it is on the right
        ("station", np.float64),  # how far along the taut path it is
        ("segment_in", np.int32),  # the taut path's segment beside it; these two differ at a bend
        ("segment_out", np.int32),
        ("before", np.int32),  # its neighbours on the tangent path
        ("after", np.int32),
        ("triangle", np.int32),
        ("side", np.int8),
        ("is_abreast", np.bool_),  # it is square to a segment, so its side is certain
        ("tries", np.int8),
    ],
    align=True,
)

_MOST_TRIES = 100  # only rounding could make a disc join and leave for ever
_SAME_DISC = 1e-3  # in radii: a tenth of what a path may cut from its clearance


class TangentPath(Bundle):
    """The discs near one taut path, and the chain of those that the disc's path wraps."""

    discs: Records = column(DISC)  # the start is first, and the end is last
    count: int = scalar(int)
    is_full: bool = scalar(bool)
    listed: Ints = column(np.int64)  # by vertex: the stamp of the last segment that it was listed for

    # By segment of the taut path.
    first_disc: Ints = column(np.int32)
    station: Floats = column(np.float64)
    heading: Floats = column(np.float64)  # not wrapped
    segment_count: int = scalar(int)

    def fit(self, cut: Mesh) -> None:
        if len(self.listed) < len(cut.twin):
            self.listed = np.zeros(len(cut.twin), np.int64)
            self.resize(0, "first_disc", "station", "heading")
            self.resize(12 * len(cut.alive) + 64, "first_disc", "station", "heading")
        if self.is_full or len(self.discs) == 0:
            self.discs, self.is_full = np.zeros(4 * len(self.discs) + 256, DISC), False


@subkernel
def list_discs(
    cut: Mesh, cuts: Cuts, filter: Filter, scratch: Scratch, nearby: Nearby, tangents: TangentPath
) -> None:
    """Lists the discs of the scratch's corridor and bends, and lays the tangent path along the bends."""
    tangents.count, tangents.segment_count = 0, scratch.corridor.corner_count - 1
    tangents.station[0], direction, angle = 0.0, 1 + 0j, 0.0
    _add(tangents, scratch.corridor.corners[0], 0, 0.0, 0.0, 0, NONE)
    held, wraps = 0, False
    for segment in range(tangents.segment_count):
        start, end = scratch.corridor.corners[segment], scratch.corridor.corners[segment + 1]
        length, previous = norm(end - start), direction
        direction = scaled(end - start, 1 / length) if length > 0 else previous
        turn = math.atan2(cross(previous, direction), dot(previous, direction))
        if segment and abs(turn) > 3 and turn * tangents.discs[held].side < 0:  # round the tip of a thin wall
            turn += math.tau * tangents.discs[held].side
        angle += turn
        tangents.first_disc[segment], tangents.heading[segment] = tangents.count, angle
        tangents.station[segment + 1] = tangents.station[segment] + length
        bend = _list_beside(cut, cuts, scratch, nearby, tangents, segment, direction, wraps, filter.clearance)
        if not filter.is_uniform:
            _list_dear_ground(cut, filter, scratch, nearby, tangents, segment, direction)
        if tangents.is_full:
            return
        wraps = bend != NONE and tangents.discs[bend].standoff != 0
        if bend != NONE:
            tangents.discs[held].after, tangents.discs[bend].before = bend, held
            tangents.discs[bend].segment_out, held = segment + 1, bend
    tangents.first_disc[tangents.segment_count] = tangents.count
    last = tangents.segment_count
    _add(tangents, scratch.corridor.corners[last], 0, 0.0, tangents.station[last], last - 1, NONE)
    tangents.discs[held].after, tangents.discs[tangents.count - 1].before = tangents.count - 1, held
    for index in range(1, tangents.count - 1):
        disc = tangents.discs[index]
        if disc.standoff == 0 and not has_room(cut, nearby, disc.triangle, disc.xy, filter.clearance):
            _withdraw(tangents, disc)


@subkernel
def corner_kind(cut: Mesh, cuts: Cuts, triangle: int, point: complex) -> int:
    """Returns the kind of the triangle's vertex at `point`; PLAIN if there is none."""
    for corner in range(3 * triangle, 3 * triangle + 3):
        if cut.xy[corner] == point:
            return cuts.kind[corner]
    return PLAIN


@hot_subkernel
def _list_beside(
    cut: Mesh,
    cuts: Cuts,
    scratch: Scratch,
    nearby: Nearby,
    tangents: TangentPath,
    segment: int,
    direction: complex,
    wraps_start: bool,
    radius: float,
) -> int:
    """Lists one segment's discs. Returns the one that it bends round at its end, or NONE."""
    start, end = scratch.corridor.corners[segment], scratch.corridor.corners[segment + 1]
    first, last = scratch.corridor.corner_steps[segment], scratch.corridor.corner_steps[segment + 1]
    length, reach, slack = norm(end - start), 2 * radius, 4 * cut.touch
    forget(nearby)
    for step in range(first, last + 1):
        include(nearby, scratch.corridor.triangles[step])
    spread(cut, nearby, start, end, reach, True)
    # Outside a bend round a wall, a corner within two radii would have closed the way.
    wraps_end = corner_kind(cut, cuts, scratch.corridor.triangles[last], end) == WALL_CORNER
    low, high = -slack if wraps_start else -reach, length + (slack if wraps_end else reach)
    bend = NONE
    for index in range(nearby.count):
        for corner in range(3 * nearby.triangles[index], 3 * nearby.triangles[index] + 3):
            place = (cut.xy[corner] - start) * direction.conjugate()
            if not ((abs(place.imag) < reach) & (place.real >= low) & (place.real <= high)):
                continue
            if cuts.kind[corner] == PLAIN or tangents.listed[cut.vertex[corner]] == nearby.stamp:
                continue
            side, is_abreast = LEFT if place.imag > 0 else RIGHT, -slack <= place.real <= length + slack
            if abs(place.imag) <= slack and is_abreast:
                side = _side_of_lane(cut, scratch, first + index, last, corner)
                if side == 0 or cut.xy[corner] == start:
                    continue
            if cut.xy[corner] == end and segment + 1 < tangents.segment_count:
                bend = tangents.count
            tangents.listed[cut.vertex[corner]] = nearby.stamp
            standoff = side * radius if cuts.kind[corner] == WALL_CORNER else 0.0
            station = tangents.station[segment] + clamp(place.real, 0.0, length)
            _add(tangents, cut.xy[corner], side, standoff, station, segment, triangle_of(corner))
            tangents.discs[tangents.count - 1].is_abreast = is_abreast
    return bend


@subkernel
def _list_dear_ground(
    cut: Mesh,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    tangents: TangentPath,
    segment: int,
    direction: complex,
) -> None:
    """Lists the vertices of dearer ground beside the segment, so that the tangent path is not pushed far into it."""
    start, slack, rate = scratch.corridor.corners[segment], 4 * cut.touch, ANY_COST
    length = tangents.station[segment + 1] - tangents.station[segment]
    for step in range(scratch.corridor.corner_steps[segment], scratch.corridor.corner_steps[segment + 1] + 1):
        rate = clamp(cost_of(cut, filter, scratch.corridor.triangles[step]), 0.0, rate)
    for index in range(nearby.count):
        triangle = nearby.triangles[index]
        for corner in range(3 * triangle, 3 * triangle + 3):
            place = (cut.xy[corner] - start) * direction.conjugate()
            if (
                cost_of(cut, filter, triangle) > rate
                and abs(place.imag) < filter.clearance
                and slack < place.real < length - slack
                and not cut.on_wall[corner]
                and tangents.listed[cut.vertex[corner]] != nearby.stamp
            ):
                tangents.listed[cut.vertex[corner]] = nearby.stamp
                middle = (cut.xy[next_edge(corner)] + cut.xy[previous_edge(corner)]) * 0.5
                offset = place.imag if abs(place.imag) > slack else cross(direction, middle - start)
                station = tangents.station[segment] + place.real
                _add(tangents, cut.xy[corner], LEFT if offset > 0 else RIGHT, 0.0, station, segment, triangle)


@subkernel
def _side_of_lane(cut: Mesh, scratch: Scratch, step: int, last: int, corner: int) -> int:
    """Returns the side of a corner that the path touches, from the portals of the corridor; 0 if it is on none."""
    if step > last or scratch.corridor.triangles[step] != triangle_of(corner):
        return 0
    for way in range(-1, 2, 2):
        if 0 <= step + way < scratch.corridor.size:
            portal = edge_toward(
                cut, scratch.corridor.triangles[step], scratch.corridor.triangles[step + way]
            )
            if corner == portal or corner == next_edge(portal):
                return way * (RIGHT if corner == portal else LEFT)
    return 0


@subkernel
def _add(
    tangents: TangentPath,
    xy: complex,
    side: int,
    standoff: float,
    station: float,
    segment: int,
    triangle: int,
) -> None:
    """Adds a disc that is not on the tangent path yet."""
    if tangents.count == len(tangents.discs):
        tangents.is_full = True
        return
    disc = tangents.discs[tangents.count]
    tangents.count += 1
    disc.xy, disc.side, disc.standoff, disc.station, disc.triangle = xy, side, standoff, station, triangle
    disc.segment_in = disc.segment_out = segment
    disc.before = disc.after = NONE
    disc.tries, disc.is_abreast = 0, True


@subkernel
def _withdraw(tangents: TangentPath, disc: Records) -> None:
    """Leaves out a corner of forbidden or dear ground that a wall's standoff already covers."""
    disc.side = 0
    if disc.before != NONE:
        _release(tangents, disc)


@subkernel
def _release(tangents: TangentPath, disc: Records) -> None:
    """Takes a disc off the tangent path."""
    tangents.discs[disc.before].after, tangents.discs[disc.after].before = disc.after, disc.before
    disc.before = disc.after = NONE


@subkernel
def tighten(tangents: TangentPath, radius: float, touch: float) -> None:
    """Pulls the tangent path taut.

    A disc joins its chain when the path cuts it, and leaves when the path would bend away.
    """
    index, discs, slack = 0, tangents.discs, 1e-7 * radius + 4 * touch
    while index != tangents.count - 1:
        disc = discs[index]
        _aim(tangents, disc, discs[disc.after])
        if index != 0 and turn_at(tangents, disc) < -1e-9:
            index = disc.before
            _release(tangents, disc)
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
            _release(tangents, disc)


@subkernel
def turn_at(tangents: TangentPath, disc: Records) -> float:
    """Returns the angle through which the tangent path wraps a disc."""
    return disc.side * (disc.heading - tangents.discs[disc.before].heading)


@subkernel
def touch_point(disc: Records, direction: complex) -> complex:
    """Returns where a tangent that runs in `direction` touches a disc."""
    return disc.xy + scaled(complex(direction.imag, -direction.real), disc.standoff)


@subkernel
def _aim(tangents: TangentPath, disc: Records, following: Records) -> None:
    """Finds the tangent to the next disc. Its angle is the one nearest to the taut path's beside it."""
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
    """Returns the disc that the tangent from `disc` cuts deepest, or NONE, and whether it replaces `disc`."""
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
    """Returns whether two discs are as good as one, like the corners at the end of a thin wall.

    The tangent path clears both if it clears either. Their order along it, and even their sides, may be noise.
    """
    return norm(other.xy - disc.xy) < _SAME_DISC * abs(disc.standoff)

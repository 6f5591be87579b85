"""The corners near a taut path, each with the side on which the path passes it.

Pushing a path off the walls moves it by at most the radius, so only corners within two radii can touch it.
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


class TangentPath(Bundle):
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
    """List the discs of the scratch's corridor and bends, and lay the tangent path along the bends."""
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
    """The kind of the triangle's vertex at `point`; PLAIN if there is none."""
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
    """List one segment's discs. Returns the one that it bends round at its end, or NONE."""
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
    """List the vertices of dearer ground beside the segment, so that the tangent path is not pushed far into it."""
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
    """The side of a corner that the path touches, from the portals of the corridor; 0 if it is on none."""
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
    """Leave out a corner of forbidden or dear ground that a wall's standoff already covers."""
    disc.side = 0
    if disc.before != NONE:
        release(tangents, disc)


@subkernel
def release(tangents: TangentPath, disc: Records) -> None:
    """Take a disc off the tangent path."""
    tangents.discs[disc.before].after, tangents.discs[disc.after].before = disc.after, disc.before
    disc.before = disc.after = NONE

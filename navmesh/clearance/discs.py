"""The corners near a taut path, each with the side on which the path passes it.

Pushing a path off the walls moves it by at most the radius, so only corners within two radii can touch it.
"""

import math

import numpy as np

from navmesh.clearance.cutting import Cuts
from navmesh.clearance.gaps import PLAIN, WALL_CORNER
from navmesh.clearance.nearby import Nearby, forget, has_room, include, spread
from navmesh.geometry.halfedges import NONE, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, dot, norm, scaled
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import edge_toward
from navmesh.query.filter import ANY_COST, Filter, cost_of
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints, Records

LEFT, RIGHT = 1, -1

POST = np.dtype(
    [
        ("xy", np.complex128),
        ("tangent", np.complex128),  # the direction in which the band leaves it
        ("heading", np.float64),  # the same as an angle, not wrapped
        ("standoff", np.float64),  # how far the band keeps from it; negative if it is on the right
        ("station", np.float64),  # how far along the taut path it is
        ("segment_in", np.int32),  # the taut path's segment beside it; these two differ at a bend
        ("segment_out", np.int32),
        ("before", np.int32),  # its neighbours on the band
        ("after", np.int32),
        ("triangle", np.int32),
        ("side", np.int8),
        ("is_abreast", np.bool_),  # it is square to a segment, so its side is certain
        ("tries", np.int8),
    ],
    align=True,
)


class Band(Bundle):
    posts: Records = column(POST)  # the start is first, and the end is last
    count: int = scalar(int)
    is_full: bool = scalar(bool)
    listed: Ints = column(np.int64)  # by vertex: the stamp of the last segment that it was listed for

    # By segment of the taut path.
    first_post: Ints = column(np.int32)
    station: Floats = column(np.float64)
    heading: Floats = column(np.float64)  # not wrapped
    segment_count: int = scalar(int)

    def fit(self, cut: Mesh) -> None:
        if len(self.listed) < len(cut.twin):
            self.listed = np.zeros(len(cut.twin), np.int64)
            self.resize(0, "first_post", "station", "heading")
            self.resize(12 * len(cut.alive) + 64, "first_post", "station", "heading")
        if self.is_full or len(self.posts) == 0:
            self.posts, self.is_full = np.zeros(4 * len(self.posts) + 256, POST), False


@subkernel
def list_posts(cut: Mesh, cuts: Cuts, filter: Filter, scratch: Scratch, nearby: Nearby, band: Band) -> None:
    """List the posts of the scratch's corridor and bends, and lay the band along the bends."""
    band.count, band.segment_count = 0, scratch.corridor.corner_count - 1
    band.station[0], direction, angle = 0.0, 1 + 0j, 0.0
    _add(band, scratch.corridor.corners[0], 0, 0.0, 0.0, 0, NONE)
    held, wraps = 0, False
    for segment in range(band.segment_count):
        start, end = scratch.corridor.corners[segment], scratch.corridor.corners[segment + 1]
        length, previous = norm(end - start), direction
        direction = scaled(end - start, 1 / length) if length > 0 else previous
        turn = math.atan2(cross(previous, direction), dot(previous, direction))
        if segment and abs(turn) > 3 and turn * band.posts[held].side < 0:  # round the tip of a thin wall
            turn += math.tau * band.posts[held].side
        angle += turn
        band.first_post[segment], band.heading[segment] = band.count, angle
        band.station[segment + 1] = band.station[segment] + length
        bend = _list_beside(cut, cuts, scratch, nearby, band, segment, direction, wraps, filter.radius)
        if not filter.is_uniform:
            _list_dear_ground(cut, filter, scratch, nearby, band, segment, direction)
        if band.is_full:
            return
        wraps = bend != NONE and band.posts[bend].standoff != 0
        if bend != NONE:
            band.posts[held].after, band.posts[bend].before = bend, held
            band.posts[bend].segment_out, held = segment + 1, bend
    band.first_post[band.segment_count] = band.count
    last = band.segment_count
    _add(band, scratch.corridor.corners[last], 0, 0.0, band.station[last], last - 1, NONE)
    band.posts[held].after, band.posts[band.count - 1].before = band.count - 1, held
    for index in range(1, band.count - 1):
        post = band.posts[index]
        if post.standoff == 0 and not has_room(cut, nearby, post.triangle, post.xy, filter.radius):
            _withdraw(band, post)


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
    band: Band,
    segment: int,
    direction: complex,
    wraps_start: bool,
    radius: float,
) -> int:
    """List one segment's posts. Returns the one that it bends round at its end, or NONE."""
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
            if cuts.kind[corner] == PLAIN or band.listed[cut.vertex[corner]] == nearby.stamp:
                continue
            side, is_abreast = LEFT if place.imag > 0 else RIGHT, -slack <= place.real <= length + slack
            if abs(place.imag) <= slack and is_abreast:
                side = _side_of_lane(cut, scratch, first + index, last, corner)
                if side == 0 or cut.xy[corner] == start:
                    continue
            if cut.xy[corner] == end and segment + 1 < band.segment_count:
                bend = band.count
            band.listed[cut.vertex[corner]] = nearby.stamp
            standoff = side * radius if cuts.kind[corner] == WALL_CORNER else 0.0
            station = band.station[segment] + clamp(place.real, 0.0, length)
            _add(band, cut.xy[corner], side, standoff, station, segment, triangle_of(corner))
            band.posts[band.count - 1].is_abreast = is_abreast
    return bend


@subkernel
def _list_dear_ground(
    cut: Mesh, filter: Filter, scratch: Scratch, nearby: Nearby, band: Band, segment: int, direction: complex
) -> None:
    """List the vertices of dearer ground beside the segment, so that the band is not pushed far into it."""
    start, slack, rate = scratch.corridor.corners[segment], 4 * cut.touch, ANY_COST
    length = band.station[segment + 1] - band.station[segment]
    for step in range(scratch.corridor.corner_steps[segment], scratch.corridor.corner_steps[segment + 1] + 1):
        rate = clamp(cost_of(cut, filter, scratch.corridor.triangles[step]), 0.0, rate)
    for index in range(nearby.count):
        triangle = nearby.triangles[index]
        for corner in range(3 * triangle, 3 * triangle + 3):
            place = (cut.xy[corner] - start) * direction.conjugate()
            if (
                cost_of(cut, filter, triangle) > rate
                and abs(place.imag) < filter.radius
                and slack < place.real < length - slack
                and not cut.on_wall[corner]
                and band.listed[cut.vertex[corner]] != nearby.stamp
            ):
                band.listed[cut.vertex[corner]] = nearby.stamp
                middle = (cut.xy[next_edge(corner)] + cut.xy[previous_edge(corner)]) * 0.5
                offset = place.imag if abs(place.imag) > slack else cross(direction, middle - start)
                station = band.station[segment] + place.real
                _add(band, cut.xy[corner], LEFT if offset > 0 else RIGHT, 0.0, station, segment, triangle)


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
    band: Band, xy: complex, side: int, standoff: float, station: float, segment: int, triangle: int
) -> None:
    if band.count == len(band.posts):
        band.is_full = True
        return
    post = band.posts[band.count]
    band.count += 1
    post.xy, post.side, post.standoff, post.station, post.triangle = xy, side, standoff, station, triangle
    post.segment_in = post.segment_out = segment
    post.before = post.after = NONE
    post.tries, post.is_abreast = 0, True


@subkernel
def _withdraw(band: Band, post: Records) -> None:
    """Leave out a corner of forbidden or dear ground that a wall's standoff already covers."""
    post.side = 0
    if post.before != NONE:
        release(band, post)


@subkernel
def release(band: Band, post: Records) -> None:
    """Take a post off the band."""
    band.posts[post.before].after, band.posts[post.after].before = post.after, post.before
    post.before = post.after = NONE

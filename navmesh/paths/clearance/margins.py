"""Wavefronts for a disc, which keep out of the margin along the walls.

A front covers only the parts of its edge that have room. Where the straight steps from one front to the next would
cut a corner's margin, they pass through further fronts that fan out from that corner. Those steps still cut it a
little, so the cost that they find is a lower bound on the disc's.
"""

import math

import numpy as np

from navmesh.geometry.boxes import box_round, is_apart, with_point
from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import cross, dot, greater, lesser, norm, scaled, segment_distance, unit
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.clearance.free_point import capsule_exit
from navmesh.paths.clearance.nearby import Nearby, forget, include
from navmesh.paths.wavefronts import (
    Fronts,
    Target,
    add_stepping_front,
    draft_offer,
    ends_of,
    offer,
    pays_to_go_back,
)
from navmesh.query.filters import Filter
from navmesh.support.arrays import Ints, Records

_DEEPEST_CUT = 0.006  # into a margin, in radii. A way round a corner then falls short by a fifth of a percent
_LEAST_FAN = 0.02  # the sine of the narrowest angle that is halved
_MOST_FRONTS = 32  # between two edges

_KNOWN_WALLS = np.dtype([("stamp", np.int64), ("first", np.int32), ("count", np.int32)])
# An edge's first stretch with room, and where the second begins. That is past its end if it has none.
_ROOM = np.dtype(
    [("stamp", np.int64), ("start", np.float64), ("stop", np.float64), ("next_start", np.float64)]
)


class Margins(Bundle):
    """What a disc's fronts have learnt of the walls. Many fronts cross one triangle, and the first does the work."""

    cut: Mesh = part(Mesh)  # it has only the real walls
    nearby: Nearby = part(Nearby)
    stamp: int = scalar(int)
    known: Records = column(_KNOWN_WALLS)  # by triangle: its run of `walls`
    walls: Ints = column(np.int32)
    wall_count: int = scalar(int)
    rooms: Records = column(_ROOM)  # by half-edge

    def forget(self, cut: Mesh) -> None:
        """Starts afresh for this mesh."""
        self.cut, self.stamp, self.wall_count = cut, self.stamp + 1, 0
        self.at_least(len(cut.alive), "known")
        self.at_least(len(cut.twin), "walls", "rooms")


@hot_subkernel
def room_for(mesh: Mesh, filter: Filter) -> float:
    """Returns how far a front keeps from the walls: a hair under the clearance, so that an exact fit is open."""
    return filter.clearance * (1 - 1e-6) - 4 * mesh.touch


@subkernel
def offer_with_room(
    mesh: Mesh, filter: Filter, memory: Fronts, margins: Margins, parent: int, target: Target, slack: float
) -> None:
    """Does what `offer` does, for each part of the target that has room for the disc."""
    cut, nearby, source, radius = margins.cut, margins.nearby, memory.fronts[parent], room_for(mesh, filter)
    if nearby.count == 0 or nearby.triangles[0] != source.triangle:
        _recall_walls(margins, source.triangle + 0, radius)
    if target.entry == NONE:  # a link's ends have room, and so has the goal
        _offer_round_corners(mesh, filter, memory, margins, parent, target, slack)
        return
    edge, length = mesh.twin[target.entry], norm(target.last - target.first)
    heading, room = unit(target.last - target.first), margins.rooms[edge]
    # Where a margin parts the edge that a front lies on, the way round it leads back over that edge.
    skips_own = source.entry == edge and not pays_to_go_back(mesh, filter, memory, source)
    own = (memory.points[source.first].at + memory.points[source.last].at) / 2
    if room.stamp != margins.stamp:
        room.start, room.stop = next_room(cut, nearby, target.first, heading, 0.0, length, radius)
        room.next_start = next_room(
            cut, nearby, target.first, heading, room.stop + mesh.touch, length, radius
        )[0]
        room.stamp = margins.stamp
    start, stop = room.start, room.stop
    while start <= length and not memory.is_full:
        if not (skips_own and start <= own <= stop):
            stretch = Target(target.triangle, target.entry, NONE, target.first, target.last, start, stop)
            _offer_round_corners(mesh, filter, memory, margins, parent, stretch, slack)
        if room.next_start > length:
            break
        start, stop = next_room(cut, nearby, target.first, heading, stop + mesh.touch, length, radius)


@subkernel
def _recall_walls(margins: Margins, triangle: int, radius: float) -> None:
    """Lists the walls near a triangle as `list_walls` does, from memory if they have been listed before."""
    nearby, known = margins.nearby, margins.known[triangle]
    if known.stamp == margins.stamp:
        nearby.triangles[0], nearby.count, nearby.wall_count = triangle, 1, known.count
        for index in range(known.count):
            nearby.walls[index] = margins.walls[known.first + index]
        return
    list_walls(margins.cut, nearby, triangle, radius)
    if margins.wall_count + nearby.wall_count > len(margins.walls):
        margins.stamp, margins.wall_count = margins.stamp + 1, 0
    known.stamp, known.first, known.count = margins.stamp, margins.wall_count, nearby.wall_count
    for index in range(known.count):
        margins.walls[known.first + index] = nearby.walls[index]
    margins.wall_count += known.count


@subkernel
def _offer_round_corners(
    mesh: Mesh,
    filter: Filter,
    memory: Fronts,
    margins: Margins,
    source: int,
    target: Target,
    slack: float,
) -> None:
    """Carries a front to a target that has room, with further fronts round each corner that its steps would cut."""
    cut, nearby = margins.cut, margins.nearby
    radius, heading = room_for(mesh, filter), unit(target.last - target.first)
    triangle, counts = memory.fronts[source].triangle, (memory.count, memory.point_count)
    goal = target.first + scaled(heading, target.low), target.first + scaled(heading, target.high)
    may_be_beaten = target.entry != NONE
    for _ in range(_MOST_FRONTS):
        ahead, start = goal, ends_of(memory, memory.fronts[source])
        for _ in range(_MOST_FRONTS):
            corner, spoke = _deepest_cut(cut, nearby, start, ahead, radius)
            if spoke == 0:
                break
            # The way round the corner takes many fronts, and is no cheaper than the straight steps that cut it.
            if may_be_beaten and not draft_offer(mesh, filter, memory, source, target, slack) < memory.best:
                return
            may_be_beaten = False
            low, high = _room_along(cut, nearby, triangle, corner, spoke, radius)
            if not low <= high:
                memory.count, memory.point_count = counts
                return
            ahead = corner + scaled(spoke, low), corner + scaled(spoke, high)
        if ahead == goal:
            break
        source = add_stepping_front(mesh, filter, memory, source, ahead[0], ahead[1], slack)
        if source == NONE:
            return
    if not offer(mesh, filter, memory, None, source, target, slack):
        memory.count, memory.point_count = counts


@subkernel
def list_walls(cut: Mesh, nearby: Nearby, triangle: int, radius: float) -> None:
    """Lists the walls within the radius of a triangle, and a few more beyond its corners."""
    a, b, c = cut.xy[3 * triangle], cut.xy[3 * triangle + 1], cut.xy[3 * triangle + 2]
    ab, bc, ca, box = unit(b - a), unit(c - b), unit(a - c), box_round((a, b, c), radius)
    forget(nearby)
    include(nearby, triangle)
    done = 0
    while done < nearby.count:
        for edge in range(3 * nearby.triangles[done], 3 * nearby.triangles[done] + 3):
            twin, first, last = cut.twin[edge], cut.xy[edge], cut.xy[next_edge(edge)]
            if twin != WALL and nearby.seen[triangle_of(twin)] == nearby.stamp:
                continue
            is_far = (
                is_apart(box_round((first, last, last), 0.0), box)
                | _is_far_right(a, ab, first, last, radius)
                | _is_far_right(b, bc, first, last, radius)
                | _is_far_right(c, ca, first, last, radius)
            )
            if is_far:
                continue
            if twin == WALL:
                nearby.walls[nearby.wall_count] = edge
                nearby.wall_count += 1
            else:
                include(nearby, triangle_of(twin))
        done += 1


@hot_subkernel
def _is_far_right(origin: complex, heading: complex, first: complex, last: complex, distance: float) -> bool:
    """Returns whether both ends of a segment are at least `distance` to the right of a line."""
    return greater(cross(heading, first - origin), cross(heading, last - origin)) <= -distance


@subkernel
def next_room(
    cut: Mesh, nearby: Nearby, origin: complex, heading: complex, start: float, end: float, radius: float
) -> tuple[float, float]:
    """Returns the first stretch of a ray, from `start` to `end`, that is outside the margins of the listed walls.

    If there is none, the stretch begins past `end`.
    """
    turn, stop, has_moved = heading.conjugate(), end, True
    while has_moved and start <= end:
        stop, has_moved = end, False
        for index in range(nearby.wall_count):
            a = (cut.xy[nearby.walls[index]] - origin) * turn
            b = (cut.xy[next_edge(nearby.walls[index])] - origin) * turn
            is_aside = (lesser(a.imag, b.imag) >= radius) | (greater(a.imag, b.imag) <= -radius)
            is_behind = greater(a.real, b.real) + radius <= start
            is_ahead = lesser(a.real, b.real) - radius >= greater(start, stop)
            if is_aside | is_behind | is_ahead or a == b:
                continue
            leaves = capsule_exit(a, b, radius)
            if leaves > start:
                enters = -capsule_exit(-a, -b, radius)
                if enters < start:
                    start, has_moved = leaves, True
                else:
                    stop = lesser(enters, stop)
    return start, stop if start <= end else end


@subkernel
def span_in_triangle(mesh: Mesh, triangle: int, origin: complex, heading: complex) -> tuple[float, float]:
    """Returns how far along a ray it enters a triangle and leaves it. The first is the greater if it misses."""
    low, high = 0.0, math.inf
    for edge in range(3 * triangle, 3 * triangle + 3):
        along = unit(mesh.xy[next_edge(edge)] - mesh.xy[edge])
        inside, inward = cross(along, origin - mesh.xy[edge]) + mesh.touch / 4, cross(along, heading)
        if inward > 0:
            low = greater(-inside / inward, low)
        elif inward < 0:
            high = lesser(-inside / inward, high)
        elif inside < 0:
            high = -math.inf
    return low, high


@subkernel
def _room_along(
    cut: Mesh, nearby: Nearby, triangle: int, origin: complex, heading: complex, radius: float
) -> tuple[float, float]:
    """Returns the first and the last place with room, where a ray from outside a triangle crosses it."""
    low, high = span_in_triangle(cut, triangle, origin, heading)
    low, last = next_room(cut, nearby, origin, heading, low, high, radius)
    while last < high:
        start, stop = next_room(cut, nearby, origin, heading, last + cut.touch, high, radius)
        if start > high:
            break
        last = stop
    return low, last


@subkernel
def _deepest_cut(
    cut: Mesh, nearby: Nearby, behind: tuple[complex, complex], ahead: tuple[complex, complex], radius: float
) -> tuple[complex, complex]:
    """Returns the corner whose margin a step from one segment to another cuts deepest, and a direction from it.

    That direction halves the angle between the segments. It is 0 if no cut is deep, or if no ray from the corner parts
    the two.
    """
    best, spoke, least = 0j, 0j, radius * (1 - _DEEPEST_CUT)
    low, high = with_point(box_round((behind[0], behind[1], ahead[0]), 0.0), ahead[1])
    box = box_round((low, high, high), least)
    for index in range(nearby.wall_count):  # each corner that is near begins a wall that is listed
        corner, distance = cut.xy[nearby.walls[index]], math.inf
        if is_apart((corner, corner), box):
            continue
        for pair in range(4):
            distance = lesser(segment_distance(behind[pair >> 1], ahead[pair & 1], corner), distance)
        if distance >= least:
            continue
        a, b = unit(behind[0] - corner), unit(behind[1] - corner)
        c, d = unit(ahead[0] - corner), unit(ahead[1] - corner)
        sense = 1.0 if cross(a + b, c + d) > 0 else -1.0
        last, first = (b if sense * cross(a, b) > 0 else a), (c if sense * cross(c, d) > 0 else d)
        if sense * cross(last, first) > (_LEAST_FAN if dot(last, first) > 0 else 1e-9):
            best, spoke, least = corner, unit(scaled(1j * (last - first), sense)), distance
    return best, spoke

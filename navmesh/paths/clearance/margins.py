"""Wavefronts for a disc, which keep out of the margin along the walls.

A front covers only the parts of its edge that have room. Where the straight steps from one front to the next would
cut a corner's margin, they pass through further fronts that fan out from that corner. Those steps still cut it a
little, so the cost that they find is a lower bound on the disc's.
"""

import math

from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.plane import cross, dot, greater, lesser, norm, scaled, segment_distance, unit
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.clearance.free_point import capsule_exit
from navmesh.paths.clearance.nearby import Nearby, forget, include
from navmesh.paths.wavefronts import Fronts, Target, add_stepping_front, ends_of, offer, pays_to_go_back
from navmesh.query.filters import Filter

_DEEPEST_CUT = 0.006  # into a margin, in radii. A way round a corner then falls short by a fifth of a percent
_LEAST_FAN = 0.02  # the sine of the narrowest angle that is halved
_MOST_FRONTS = 32  # between two edges


@hot_subkernel
def room_for(mesh: Mesh, filter: Filter) -> float:
    """How far a front keeps from the walls: a hair less than the clearance, so that a gap that just fits is open."""
    return filter.clearance * (1 - 1e-6) - 4 * mesh.touch


@subkernel
def offer_with_room(
    mesh: Mesh,
    filter: Filter,
    memory: Fronts,
    walls: tuple[Mesh, Nearby],
    parent: int,
    target: Target,
    slack: float,
) -> None:
    """As `offer`, for each part of the target that has room. `walls` are the mesh with only its real walls."""
    cut, nearby = walls
    radius = room_for(mesh, filter)
    if nearby.count == 0 or nearby.triangles[0] != memory.fronts[parent].triangle:
        list_walls(cut, nearby, memory.fronts[parent].triangle, radius)
    if target.entry == NONE:  # a link's ends have room, and so has the goal
        _offer_round_corners(mesh, filter, memory, walls, parent, target, slack)
        return
    length = norm(target.last - target.first)
    heading, stop = unit(target.last - target.first), -1.0
    # Where a margin parts the edge that a front lies on, the way round it leads back over that edge.
    source = memory.fronts[parent]
    skips_own = source.entry == mesh.twin[target.entry] and not pays_to_go_back(mesh, filter, memory, source)
    own = (memory.points[source.first].at + memory.points[source.last].at) / 2
    while stop < length and not memory.is_full:
        start, stop = next_room(cut, nearby, target.first, heading, greater(stop + mesh.touch, 0.0), radius)
        if start <= length and not (skips_own and start <= own <= stop):
            part = Target(
                target.triangle, target.entry, NONE, target.first, target.last, start, lesser(stop, length)
            )
            _offer_round_corners(mesh, filter, memory, walls, parent, part, slack)


@subkernel
def _offer_round_corners(
    mesh: Mesh,
    filter: Filter,
    memory: Fronts,
    walls: tuple[Mesh, Nearby],
    source: int,
    target: Target,
    slack: float,
) -> None:
    cut, nearby = walls
    radius, heading = room_for(mesh, filter), unit(target.last - target.first)
    triangle, counts = memory.fronts[source].triangle, (memory.count, memory.point_count)
    goal = target.first + scaled(heading, target.low), target.first + scaled(heading, target.high)
    for _ in range(_MOST_FRONTS):
        ahead, start = goal, ends_of(memory, memory.fronts[source])
        for _ in range(_MOST_FRONTS):
            corner, spoke = _deepest_cut(cut, nearby, start, ahead, radius)
            if spoke == 0:
                break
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
    if not offer(mesh, filter, memory, walls, source, target, slack):
        memory.count, memory.point_count = counts


@subkernel
def list_walls(cut: Mesh, nearby: Nearby, triangle: int, radius: float) -> None:
    """List the walls within the radius of a triangle."""
    a, b, c = cut.xy[3 * triangle], cut.xy[3 * triangle + 1], cut.xy[3 * triangle + 2]
    forget(nearby)
    include(nearby, triangle)
    done = 0
    while done < nearby.count:
        for edge in range(3 * nearby.triangles[done], 3 * nearby.triangles[done] + 3):
            twin, first, last = cut.twin[edge], cut.xy[edge], cut.xy[next_edge(edge)]
            if twin != WALL and nearby.seen[triangle_of(twin)] == nearby.stamp:
                continue
            if (
                _are_near(first, last, a, b, radius)
                or _are_near(first, last, b, c, radius)
                or _are_near(first, last, c, a, radius)
            ):
                if twin == WALL:
                    nearby.walls[nearby.wall_count] = edge
                    nearby.wall_count += 1
                else:
                    include(nearby, triangle_of(twin))
        done += 1


@hot_subkernel
def _are_near(a: complex, b: complex, c: complex, d: complex, reach: float) -> bool:
    """Whether two segments that do not cross come within reach of each other."""
    if a == c or a == d or b == c or b == d:
        return True
    side = reach * (abs((d - c).real) + abs((d - c).imag))
    if (
        lesser(cross(d - c, a - c), cross(d - c, b - c)) > side
        or greater(cross(d - c, a - c), cross(d - c, b - c)) < -side
    ):
        return False
    return (
        segment_distance(c, d, a) < reach
        or segment_distance(c, d, b) < reach
        or segment_distance(a, b, c) < reach
        or segment_distance(a, b, d) < reach
    )


@subkernel
def next_room(
    cut: Mesh, nearby: Nearby, origin: complex, heading: complex, start: float, radius: float
) -> tuple[float, float]:
    """The first stretch of a ray, from `start` on, that is outside the margins of the listed walls."""
    turn, stop, has_moved = heading.conjugate(), math.inf, True
    while has_moved:
        stop, has_moved = math.inf, False
        for index in range(nearby.wall_count):
            a = (cut.xy[nearby.walls[index]] - origin) * turn
            b = (cut.xy[next_edge(nearby.walls[index])] - origin) * turn
            if lesser(a.imag, b.imag) >= radius or greater(a.imag, b.imag) <= -radius or a == b:
                continue
            leaves = capsule_exit(a, b, radius)
            if leaves > start:
                enters = -capsule_exit(-a, -b, radius)
                if enters < start:
                    start, has_moved = leaves, True
                else:
                    stop = lesser(enters, stop)
    return start, stop


@subkernel
def span_in_triangle(mesh: Mesh, triangle: int, origin: complex, heading: complex) -> tuple[float, float]:
    """Where a ray enters a triangle and leaves it. The first is the greater if it misses."""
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
    """From the first to the last place with room, where a ray from outside the triangle crosses it."""
    low, high = span_in_triangle(cut, triangle, origin, heading)
    low, last = next_room(cut, nearby, origin, heading, low, radius)
    while last < high:
        start, stop = next_room(cut, nearby, origin, heading, last + cut.touch, radius)
        if start > high:
            break
        last = stop
    return low, lesser(last, high)


@subkernel
def _deepest_cut(
    cut: Mesh, nearby: Nearby, behind: tuple[complex, complex], ahead: tuple[complex, complex], radius: float
) -> tuple[complex, complex]:
    """The corner whose margin is cut deepest by a step from one segment to another, and the way from it that halves
    the angle between them. That way is 0 if no cut is deep, or if no ray from the corner parts the two."""
    best, spoke, least = 0j, 0j, radius * (1 - _DEEPEST_CUT)
    for end in range(2 * nearby.wall_count):
        wall = nearby.walls[end >> 1]
        corner, distance = cut.xy[next_edge(wall) if end & 1 else wall], math.inf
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

"""Finds the nearest place with room for the disc.

If a point has no room, the nearest that has is on the rim of the roomy ground: a radius from a wall, a radius from a
corner, or on the border of forbidden ground. Each piece of rim is tried at its nearest point, and that slides along it
both ways until it is clear of the other walls.
"""

import math

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import (
    clamp,
    cross,
    dot,
    greater,
    lesser,
    nearest_on_segment,
    norm,
    scaled,
    segment_distance,
)
from navmesh.kernels import Bundle, scalar, subkernel
from navmesh.mesh.box_tree import next_item
from navmesh.mesh.heights import height_at
from navmesh.mesh.index import leaf_triangle, next_leaf, surface_box
from navmesh.mesh.layout import FIXED, to_local
from navmesh.mesh.mesh import Mesh
from navmesh.paths.clearance.gaps import ARC_STEP, WALL_CORNER, is_border
from navmesh.paths.clearance.nearby import Nearby, forget, has_room, include, is_within, spread, wall_distance
from navmesh.paths.clearance.pieces import Cuts, nearest_in_piece
from navmesh.query.filters import Filter, cost_of
from navmesh.query.heap import pop, push
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch


class FreePoint(Bundle):
    """One search for room, and the best place so far."""

    wanted: complex = scalar(complex)
    wanted_height: float = scalar(float)
    is_far: bool = scalar(bool)  # heights count, and walls between do not
    is_among_marked: bool = scalar(bool)  # only the islands that the scratch has marked count
    triangle: int = scalar(int)
    point: complex = scalar(complex)
    distance: float = scalar(float)
    listed_for: int = scalar(int)  # the corner or wall whose neighbours are listed


@subkernel
def find_free_point(
    cut: Mesh,
    cuts: Cuts,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    free: FreePoint,
    triangle: int,
    point: complex,
    reach: float,
) -> bool:
    """Finds the nearest place with room, within `reach` and not behind a wall. The point itself comes first."""
    free.triangle, free.point, free.distance = triangle, point, 0.0
    if has_room(cut, nearby, triangle, point, filter.clearance):
        return True
    free.wanted, free.triangle, free.distance = point, NONE, reach + cut.touch
    free.is_far = free.is_among_marked = False
    scratch.visited.stamp += 1
    scratch.visited.triangles[triangle], scratch.heap.size = scratch.visited.stamp, 0
    push(scratch.heap, triangle, 0.0)
    while scratch.heap.size and scratch.heap.priority[0] < free.distance + filter.clearance:
        triangle = pop(scratch.heap)
        _try_rims(cut, cut, cuts, filter, scratch, nearby, free, triangle)
        for edge in range(3 * triangle, 3 * triangle + 3):
            if (
                cut.twin[edge] != WALL
                and scratch.visited.triangles[triangle_of(cut.twin[edge])] != scratch.visited.stamp
            ):
                scratch.visited.triangles[triangle_of(cut.twin[edge])] = scratch.visited.stamp
                push(scratch.heap, triangle_of(cut.twin[edge]), wall_distance(cut, edge, point))
    return free.triangle != NONE


@subkernel
def approach_in_world(
    cut: Mesh,
    walled: Mesh,
    cuts: Cuts,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    free: FreePoint,
    wanted: tuple[complex, float],
    is_among_marked: bool,
) -> None:
    """Replaces the free point with any place with room that is nearer to a point of the world."""
    layout, span = cut.layout, lesser(free.distance, 1e300) * (1 + 1j)
    low, high = wanted[0] - span, wanted[0] + span
    surface = FIXED if layout.is_plain else next_item(layout.surfaces, NONE, low, high)
    while surface != NONE:
        free.wanted, free.wanted_height = to_local(layout, surface, wanted[0], wanted[1])
        _approach(cut, walled, cuts, filter, scratch, nearby, free, surface, is_among_marked)
        surface = NONE if layout.is_plain else next_item(layout.surfaces, surface, low, high)


@subkernel
def _approach(
    cut: Mesh,
    walled: Mesh,
    cuts: Cuts,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    free: FreePoint,
    surface: int,
    is_among_marked: bool,
) -> None:
    """Replaces the free point with any place with room on one surface that is nearer to its wanted point."""
    wanted, radius = free.wanted, filter.clearance
    free.is_far, free.is_among_marked = True, is_among_marked
    low, high = surface_box(cut, surface)
    span, searched = 2 * radius, -1.0
    while searched < lesser(free.distance + radius, norm(wanted - low) + norm(high - low)):
        span = clamp(span, 0.0, free.distance + radius)
        leaf = next_leaf(cut, surface, NONE, wanted - complex(span, span), wanted + complex(span, span))
        while leaf != NONE:
            triangle = cut.first_piece[leaf_triangle(leaf)]
            while triangle != NONE:
                # A wall in forbidden ground can shape the rim of the allowed ground beside it.
                if _counts(walled, scratch, free, triangle) or cost_of(cut, filter, triangle) == math.inf:
                    near = nearest_in_piece(cut, triangle, wanted)
                    if searched < norm(near - wanted) <= span:
                        if near == wanted and has_room(cut, nearby, triangle, near, radius):
                            _offer(cut, walled, filter, scratch, free, triangle, near, near)
                        _try_rims(cut, walled, cuts, filter, scratch, nearby, free, triangle)
                triangle = cut.next_piece[triangle]
            span = clamp(span, 0.0, free.distance + radius)
            leaf = next_leaf(cut, surface, leaf, wanted - complex(span, span), wanted + complex(span, span))
        searched, span = span, 2 * span


@subkernel
def _try_rims(
    cut: Mesh,
    walled: Mesh,
    cuts: Cuts,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    free: FreePoint,
    triangle: int,
) -> None:
    """Tries each piece of rim that a triangle's walls, corners and forbidden borders make."""
    radius = filter.clearance
    for edge in range(3 * triangle, 3 * triangle + 3):
        a, b = cut.xy[edge], cut.xy[next_edge(edge)]
        free.listed_for = NONE
        if cut.twin[edge] == WALL or is_border(cut, filter, edge):
            shift = scaled(1j * (b - a), radius / norm(b - a)) if cut.twin[edge] == WALL else 0j
            _try_rim(cut, walled, filter, scratch, nearby, free, edge, b, a + shift, b + shift)
        away = free.wanted - a
        may_jut = cuts.kind[edge] == WALL_CORNER if len(cuts.kind) else cut.on_wall[edge]
        if not may_jut or abs(norm(away) - radius) >= free.distance:
            continue
        # The arc within this triangle's angle: its nearest point, then tangents all along it.
        last = cut.xy[previous_edge(edge)] - a
        if cross(b - a, away) >= 0 and cross(away, last) >= 0 and norm(away) > 0:
            near = a + scaled(away, radius / norm(away))
            _try_rim(cut, walled, filter, scratch, nearby, free, edge, a, near, near)
        angle = math.atan2(cross(b - a, last), dot(b - a, last))
        count = int(abs(angle) / ARC_STEP) + 1
        half_turn = complex(math.cos(angle / count / 2), math.sin(angle / count / 2))
        spoke = scaled(b - a, radius / norm(b - a) / half_turn.real)
        for _ in range(count):
            following = spoke * half_turn * half_turn
            _try_rim(cut, walled, filter, scratch, nearby, free, edge, a, a + spoke, a + following)
            spoke = following


@subkernel
def _try_rim(
    cut: Mesh,
    walled: Mesh,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    free: FreePoint,
    corner: int,
    source_end: complex,
    first: complex,
    last: complex,
) -> None:
    """Tries the rim from `first` to `last`, which runs beside the segment from `corner` to `source_end`."""
    if segment_distance(first, last, free.wanted) >= free.distance:
        return
    source, length = cut.xy[corner], norm(last - first)
    if free.listed_for == NONE:
        forget(nearby)
        include(nearby, triangle_of(corner))
        spread(cut, nearby, source, source_end, 2.01 * filter.clearance, False)
        free.listed_for = corner
    near = nearest_on_segment(first, last, free.wanted)
    for way in range(2):
        end = last if way else first
        if end == near and (first != last or way):  # the other way begins with the same point
            continue
        heading = scaled(last - first, (2 * way - 1) / length) if length > 0 else 1 + 0j
        slid = _slide_clear(cut, nearby, near, heading, norm(end - near), filter.clearance)
        point = near + scaled(heading, slid)
        if slid <= norm(end - near) and norm(point - free.wanted) < free.distance:
            foot = nearest_on_segment(source, source_end, point)
            _offer(cut, walled, filter, scratch, free, triangle_of(corner), foot, point)


@subkernel
def _slide_clear(
    cut: Mesh, nearby: Nearby, point: complex, heading: complex, limit: float, radius: float
) -> float:
    """Returns how far a point must go along `heading` to be clear of the listed walls. It gives up past `limit`."""
    slid, before = 0.0, -1.0
    while before < slid:
        before = slid
        for index in range(nearby.wall_count):
            wall = nearby.walls[index]
            if is_within(cut, wall, point + scaled(heading, slid), radius):
                a, b = cut.xy[wall] - point, cut.xy[next_edge(wall)] - point
                leaves = capsule_exit(a * heading.conjugate(), b * heading.conjugate(), radius)
                slid = leaves if leaves > slid else math.inf
                if slid > limit:
                    return slid
    return slid


@subkernel
def capsule_exit(a: complex, b: complex, radius: float) -> float:
    """Returns the last point of the x axis within `radius` of the segment a→b."""
    last, shift = -math.inf, scaled(1j * (b - a), radius / norm(b - a))
    for _ in range(2):
        if abs(a.imag) < radius:
            last = greater(a.real + math.sqrt(radius * radius - a.imag * a.imag), last)
        if (a + shift).imag * (b + shift).imag < 0:
            crossing = (a + shift).real - (a + shift).imag * (b - a).real / (b - a).imag
            last = greater(crossing, last)
        a, b, shift = b, a, -shift
    return last


@subkernel
def _offer(
    cut: Mesh,
    walled: Mesh,
    filter: Filter,
    scratch: Scratch,
    free: FreePoint,
    triangle: int,
    foot: complex,
    point: complex,
) -> None:
    """Keeps a clear point if it is the best. It is in sight of `foot`, which is in `triangle`."""
    triangle, wall, _ = trace(cut, filter, scratch, triangle, foot, point, math.inf)
    if wall != NONE or cost_of(cut, filter, triangle) == math.inf:
        return
    distance = _distance(cut, free, triangle, point)
    if distance < free.distance and _counts(walled, scratch, free, triangle):
        free.triangle, free.point, free.distance = triangle, point, distance


@subkernel
def _distance(cut: Mesh, free: FreePoint, triangle: int, point: complex) -> float:
    rise = height_at(cut, triangle, point) - free.wanted_height if free.is_far else 0.0
    return norm(complex(norm(point - free.wanted), rise))


@subkernel
def _counts(walled: Mesh, scratch: Scratch, free: FreePoint, triangle: int) -> bool:
    """Returns whether a triangle is on an island that the search may choose."""
    return (
        not free.is_among_marked or scratch.visited.islands[walled.island[triangle]] == scratch.visited.stamp
    )

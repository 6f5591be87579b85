"""Snapping the ends of one link, and working out its connections between the triangles there."""

import math
from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import clamp, cross, greater, lesser, norm, scaled, unit
from navmesh.geometry.poses import Pose
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.cells import first_piece_near, next_piece_near
from navmesh.mesh.heights import height_at
from navmesh.mesh.index import leaf_triangle, next_leaf
from navmesh.mesh.mesh import CONNECTION, ConnectionRows, Mesh
from navmesh.mesh.tile_data import LinkSpec
from navmesh.mesh.topology import surface_of
from navmesh.query.filters import ANY_COST, EVERYWHERE, Filter
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch, spare_scratch
from navmesh.query.snap import ANYWHERE, Place, snap, snap_on
from navmesh.support.arrays import Float64Rows, Floats, Int32s, Ints, Records

Point = tuple[float, float, float]
_MOST_POINTS = 9  # a wide link between turned surfaces is crossed at up to this many points


class Anchor(NamedTuple):
    """Where one end of a link lies on the mesh without its cuts."""

    triangle: int
    xy: complex
    height: float
    surface: int

    @property
    def point(self) -> Point:
        return self.xy.real, self.xy.imag, self.height


def snap_end(mesh: Mesh, point: Point, reach: float, surface: int = NONE) -> Anchor:
    """Snaps a point of the world to any surface, or a point in one surface's coordinates to that one."""
    return Anchor(
        *_snap(mesh, EVERYWHERE, spare_scratch(mesh), surface, complex(point[0], point[1]), point[2], reach)
    )


def falls_back(mesh: Mesh, anchors: tuple[Anchor, ...], given: list[Point], margin: float) -> bool:
    """Returns whether a link that reaches out over a floor's edge has snapped back, in view of its other end.

    `given` has the ends in the coordinates of that floor's surface, and the floor reaches `margin` past its mesh.
    """
    start, end = anchors
    aside = max(abs(complex(*point[:2]) - anchor.xy) for anchor, point in zip(anchors, given, strict=True))
    return aside > margin and _is_in_view(
        mesh, EVERYWHERE, spare_scratch(mesh), start.triangle, start.xy, end.triangle, end.xy
    )


def bases_near(mesh: Mesh, anchor: Anchor, margin: float) -> Ints:
    """Returns the base triangles that may lie within `margin` of an anchor."""
    found = np.empty(64, np.int32)
    while (count := _list_bases(mesh, anchor.surface, anchor.xy, margin, found)) > len(found):
        found = np.empty(count, np.int32)
    return found[:count]


def connections_of(
    mesh: Mesh,
    key: int,
    link: LinkSpec,
    anchors: tuple[Anchor, ...],
    poses: tuple[Pose, ...],
    heading: Point,
    radius: float,
) -> Records:
    """Returns a link's connections for the mesh as it stands. It has none while obstacles cover an end.

    An end in the margin that the agent's radius adds to an obstacle moves out of it. `poses` are those of the anchors'
    surfaces, and `heading` is the link's direction in the world.
    """
    start, end = _uncovered(mesh, anchors, 0.999 * radius)
    spans = [(start, end)] if NONE not in (start.triangle, end.triangle) else []
    if link.width > 0:
        start, end = (start, end) if spans else anchors
        half = 0.5j * link.width * _direction(heading, poses[0])
        if poses[0].rotation != poses[1].rotation:
            spans = _single_points(mesh, start, end, half, poses, radius) or spans
        elif len(rows := _wide_rows(mesh, key, link, start, end, half, _length(start, end, poses))):
            return rows
    narrow = []
    for one, other in spans:
        length = _length(one, other, poses)
        narrow.append(_row(key, link, one, other, length))
        if link.bidirectional:
            narrow.append(_row(key, link, other, one, length))
    return np.array(narrow, CONNECTION)


def _length(start: Anchor, end: Anchor, poses: tuple[Pose, ...]) -> float:
    if start.surface == end.surface:
        return math.dist(start.point, end.point)
    return math.dist(poses[0].point(start.point), poses[1].point(end.point))


def _row(key: int, link: LinkSpec, start: Anchor, end: Anchor, length: float) -> tuple[Any, ...]:
    """Returns the fields of a CONNECTION of no width."""
    modifier = -1.0 if link.cost_modifier is None else link.cost_modifier
    geometry = start.xy, start.xy, end.xy - start.xy, length
    return *geometry, modifier, start.triangle, end.triangle, key, link.area, NONE


def _uncovered(mesh: Mesh, anchors: tuple[Anchor, ...], reach: float) -> list[Anchor]:
    """Moves each anchor to the nearest live ground within `reach`. One that finds none gets the triangle NONE."""
    scratch = spare_scratch(mesh)
    return [
        end
        if mesh.alive[end.triangle]
        else Anchor(*_snap(mesh, EVERYWHERE, scratch, end.surface, end.xy, end.height, reach))
        for end in anchors
    ]


def _direction(heading: Point, pose: Pose) -> complex:
    """Returns the unit vector of a heading of the world, in a surface's ground plane."""
    x, y, _ = heading if pose.is_identity else (heading @ pose.matrix[:, :3]).tolist()
    level = complex(x, y) if math.hypot(x, y) > 1e-9 * math.hypot(*heading) else 1.0
    return level / abs(level)


def _wide_rows(
    mesh: Mesh, key: int, link: LinkSpec, start: Anchor, end: Anchor, half: complex, length: float
) -> Records:
    """Returns a wide link's connections, which join each pair of triangles that lie opposite at its two ends."""
    room, ends = 16, (start.surface, start.xy, start.height, end.surface, end.xy, end.height)
    while True:
        rows, spans = np.empty(room, CONNECTION), np.empty((room, 3))
        rows[0] = _row(key, link, start, end, length)
        count = _list_wide_rows(mesh, *ends, half, link.bidirectional, spans, rows)
        if count <= room:
            return rows[:count]
        room = 2 * count


def _single_points(
    mesh: Mesh, start: Anchor, end: Anchor, half: complex, poses: tuple[Pose, ...], radius: float
) -> list[tuple[Anchor, Anchor]]:
    """Returns the ends of narrow links that stand for a wide one between surfaces that are turned apart.

    A connection can only shift a point, and cannot turn it.
    """
    x, y, _ = ((poses[0].matrix[:, :2] @ (half.real, half.imag)) @ poses[1].matrix[:, :3]).tolist()
    count = min(_MOST_POINTS, 1 + 2 * int(abs(half) / radius / 2)) if radius else _MOST_POINTS
    spans = []
    for share in (2 * (np.arange(count) + 0.5) / count - 1).tolist():
        one, other = (
            snap_end(
                mesh, anchor._replace(xy=anchor.xy + share * aside).point, mesh.step_reach, anchor.surface
            )
            for anchor, aside in ((start, half), (end, complex(x, y)))
        )
        if NONE not in (one.triangle, other.triangle):
            spans.append((one, other))
    return spans


@kernel
def _list_wide_rows(
    mesh: Mesh,
    surface: int,
    start: complex,
    height: float,
    end_surface: int,
    end: complex,
    end_height: float,
    half: complex,
    is_two_way: bool,
    spans: Float64Rows,
    rows: ConnectionRows,
) -> int:
    """Writes a wide link's connections, each like the first of `rows`. Returns their count, or the room it needs."""
    entries = _list_under(mesh, surface, start, height, half, spans, 0)
    stop = _list_under(mesh, end_surface, end, end_height, half, spans, entries)
    if stop > len(spans):
        return stop
    count, least = 0, mesh.touch / (2 * abs(half))
    for entry in range(entries):
        for landing in range(entries, stop):
            low, high = (
                greater(spans[entry, 1], spans[landing, 1]),
                lesser(spans[entry, 2], spans[landing, 2]),
            )
            if high - low <= least:
                continue
            aside, width = (2 * low - 1) * half, 2 * (high - low) * half
            here, there = start + aside, end + aside
            triangle, other = int(spans[entry, 0]), int(spans[landing, 0])
            for _ in range(2 if is_two_way else 1):
                if count < len(rows):
                    rows[count] = rows[0]
                    row = rows[count]
                    row["first"], row["last"], row["offset"] = here, here + width, there - here
                    row["triangle"], row["landing"] = triangle, other
                here, there, triangle, other, count = there, here, other, triangle, count + 1
    return count


@subkernel
def _list_under(
    mesh: Mesh, surface: int, middle: complex, height: float, half: complex, found: Floats, count: int
) -> int:
    """Lists the live triangles under one end of a wide link, each with the fractions of the width that it covers.

    They follow the first `count` rows of `found`, as far as they fit. Returns how many rows there are with them.
    """
    reach = complex(abs(half.real) + mesh.touch, abs(half.imag) + mesh.touch)
    west, east = middle - reach, middle + reach
    leaf = next_leaf(mesh, surface, NONE, west, east)
    while leaf != NONE:
        piece = first_piece_near(mesh, leaf_triangle(leaf), west, east)
        while piece != NONE:
            low, high = _clip(mesh, piece, middle - half, middle + half)
            if low < high:
                # The ground may slope across the link, but another floor is not part of it.
                closest = scaled(half, 2 * clamp(0.5, low, high) - 1)
                rise = abs(height_at(mesh, piece, middle + closest) - height)
                if rise <= mesh.step_reach + mesh.touch + lesser(norm(closest), 1.0) / 2:
                    if count < len(found):
                        found[count, 0], found[count, 1], found[count, 2] = piece, low, high
                    count += 1
            piece = next_piece_near(mesh, piece, west, east)
        leaf = next_leaf(mesh, surface, leaf, west, east)
    return count


@subkernel
def _clip(mesh: Mesh, triangle: int, start: complex, end: complex) -> tuple[float, float]:
    """Returns the fractions of a segment between which it touches a triangle. For a miss, the first is greater."""
    low, high = 0.0, 1.0
    for edge in range(3 * triangle, 3 * triangle + 3):
        side = unit(mesh.xy[next_edge(edge)] - mesh.xy[edge])
        at_start, at_end = cross(side, start - mesh.xy[edge]), cross(side, end - mesh.xy[edge])
        if at_start < -mesh.touch:
            low = math.inf if at_end < -mesh.touch else greater(at_start / (at_start - at_end), low)
        elif at_end < -mesh.touch:
            high = lesser(at_start / (at_start - at_end), high)
    return low, high


@kernel
def _snap(
    mesh: Mesh, filter: Filter, scratch: Scratch, surface: int, point: complex, height: float, reach: float
) -> tuple[int, complex, float, int]:
    place: Place
    if surface == NONE:
        place = snap(mesh, filter, scratch, point, height, reach, ANYWHERE)
    else:
        place = snap_on(mesh, filter, scratch, surface, point, height, reach, ANYWHERE)
    return place[0], place[1], place[2], NONE if place[0] == NONE else surface_of(mesh, place[0])


@kernel
def _is_in_view(
    mesh: Mesh, filter: Filter, scratch: Scratch, first: int, start: complex, last: int, end: complex
) -> bool:
    return can_see(mesh, filter, scratch, first, start, last, end, ANY_COST)


@kernel
def _list_bases(mesh: Mesh, surface: int, point: complex, margin: float, found: Int32s) -> int:
    low, high = point - complex(margin, margin), point + complex(margin, margin)
    count, leaf = 0, next_leaf(mesh, surface, NONE, low, high)
    while leaf != NONE:
        if count < len(found):
            found[count] = leaf_triangle(leaf)
        count, leaf = count + 1, next_leaf(mesh, surface, leaf, low, high)
    return count

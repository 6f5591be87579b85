"""Finds the corners that a path can wrap, and the gaps beside them.

A gap is a segment from a corner to the nearest point of a wall that it faces, with no other wall in the circle on it.
Those are the places where a growing disc first gets stuck. Forbidden ground does not grow with the agent, so a gap
between it and a wall has to fit only the agent's half.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import WALL, first_of_fan, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, dot, lerp, lesser, nearest_on_segment, norm, unit
from navmesh.geometry.tolerances import ARC_SEGMENTS
from navmesh.kernels import Bundle, column, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.clearance.nearby import Nearby, is_clear, look_around
from navmesh.query.filters import Filter, cost_of
from navmesh.support.arrays import Ints, Records

# Kinds of vertex.
PLAIN = 0
BORDER_CORNER = 1  # on the border of forbidden ground
WALL_CORNER = 2  # a wall juts out here

ARC_STEP = math.pi / 2 / ARC_SEGMENTS
BULGE = 1 / math.cos(ARC_STEP / 2)  # how far out the corners of a drawn arc lie, in radii

# In touches. Detail this fine may be folded over, so it rules out no gap.
# A gap too many does no harm, as no disc passes between any two points of wall that are too close.
_BLUR = 512

GAP = np.dtype(
    [
        ("start", np.complex128),
        ("end", np.complex128),
        ("triangle", np.int64),  # a real one at its start
    ],
    align=True,
)


class Gaps(Bundle):
    """The gaps that are closed to a filter's clearance."""

    found: Records = column(GAP)
    count: int = scalar(int)  # may pass the length of `found`
    stamp: int = scalar(int)
    surveyed_at: Ints = column(np.int32)  # by vertex
    kind: Ints = column(np.uint8)


@subkernel
def is_border(mesh: Mesh, filter: Filter, edge: int) -> bool:
    """Returns whether a half-edge leads from allowed ground to forbidden."""
    twin = mesh.twin[edge]
    return (
        filter.is_masked
        and twin != WALL
        and cost_of(mesh, filter, triangle_of(edge)) < cost_of(mesh, filter, triangle_of(twin)) == math.inf
    )


@subkernel
def survey_vertex(mesh: Mesh, filter: Filter, nearby: Nearby, gaps: Gaps, corner: int) -> int:
    """Returns the kind of a corner's vertex.

    The first time since `gaps.stamp` rose, it also adds the gaps from there.
    """
    vertex, count = mesh.vertex[corner], gaps.count
    if gaps.surveyed_at[vertex] != gaps.stamp:
        gaps.surveyed_at[vertex], gaps.kind[vertex] = gaps.stamp, PLAIN
        if mesh.on_wall[corner]:
            _from_wall_corner(mesh, filter, nearby, gaps, first_of_fan(mesh.twin, corner))
        elif filter.is_masked:
            _from_border_corner(mesh, filter, nearby, gaps, corner)
        for index in range(count, min(gaps.count, len(gaps.found))):
            gaps.found[index].triangle = triangle_of(corner)
    return gaps.kind[vertex]


@subkernel
def _from_wall_corner(mesh: Mesh, filter: Filter, nearby: Nearby, gaps: Gaps, wall: int) -> None:
    """Adds the gaps from a vertex on a wall, if the wall juts out there."""
    corner, point, juts_out = wall, mesh.xy[wall], False
    ahead = back = mesh.xy[next_edge(wall)] - point
    while corner != WALL:
        back = mesh.xy[previous_edge(corner)] - point
        # Measured at the end of the longer side, as a short one can turn far and hardly leave the line.
        juts_out = juts_out or cross(ahead, back) < -mesh.touch * lesser(norm(ahead), norm(back))
        corner = mesh.twin[previous_edge(corner)]
    if not juts_out:
        return
    gaps.kind[mesh.vertex[wall]] = WALL_CORNER
    look_around(mesh, nearby, triangle_of(wall), point, 2.001 * BULGE * filter.clearance)
    for index in range(nearby.wall_count):
        foot = _foot(mesh, nearby.walls[index], point)
        width, way = norm(foot - point), unit(foot - point)
        blur = clamp(width / 16, 4 * mesh.touch, _BLUR * mesh.touch)
        tilt = 1e-6 + mesh.touch / width if width > 0 else np.inf  # rounding turns a hairline gap far
        if (
            dot(way, ahead) <= tilt * norm(ahead) + blur
            and dot(way, back) <= tilt * norm(back) + blur
            and is_clear(mesh, nearby, lerp(point, foot, 0.5), width / 2 - blur)
        ):
            _add(mesh, filter, gaps, point, foot, width / 2)
    for index in range(nearby.count if filter.is_masked else 0):
        for edge in range(3 * nearby.triangles[index], 3 * nearby.triangles[index] + 3):
            if is_border(mesh, filter, edge):
                foot = _foot(mesh, edge, point)
                if _has_no_nearer_wall(mesh, filter, nearby, foot, norm(foot - point)):
                    _add(mesh, filter, gaps, point, foot, norm(foot - point) / BULGE)


@subkernel
def _from_border_corner(mesh: Mesh, filter: Filter, nearby: Nearby, gaps: Gaps, corner: int) -> None:
    """Adds the gaps from a vertex that is on no wall, if it is on the border of forbidden ground."""
    first, point = corner, mesh.xy[corner]
    while not is_border(mesh, filter, corner):
        corner = mesh.twin[previous_edge(corner)]
        if corner == first:
            return
    gaps.kind[mesh.vertex[corner]] = BORDER_CORNER
    look_around(mesh, nearby, triangle_of(corner), point, BULGE * filter.clearance)
    for index in range(nearby.wall_count):
        foot = _foot(mesh, nearby.walls[index], point)
        if _has_no_nearer_wall(mesh, filter, nearby, point, norm(foot - point)):
            _add(mesh, filter, gaps, point, foot, norm(foot - point) / BULGE)


@subkernel
def _has_no_nearer_wall(mesh: Mesh, filter: Filter, nearby: Nearby, border: complex, width: float) -> bool:
    """Returns whether a gap from a point of a border to a wall is needed.

    If another wall is nearer, the gaps from the border to that one, and between the two walls, close the same ways.
    """
    blur = clamp(width / 16, 4 * mesh.touch, _BLUR * mesh.touch)
    return width <= BULGE * filter.clearance + 16 * mesh.touch and is_clear(
        mesh, nearby, border, lesser(width, 2 * filter.clearance - width) - blur
    )


@subkernel
def _foot(mesh: Mesh, edge: int, point: complex) -> complex:
    """Returns the point of an edge that is nearest to `point`."""
    return nearest_on_segment(mesh.xy[edge], mesh.xy[next_edge(edge)], point)


@subkernel
def _add(mesh: Mesh, filter: Filter, gaps: Gaps, start: complex, end: complex, limit: float) -> None:
    """Adds a gap if it is closed to the clearance. `limit` is the least radius that it is closed to."""
    limit -= 8 * mesh.touch  # an exact fit is closed, as it is in a mesh built at that radius
    if limit <= filter.clearance and norm(end - start) > mesh.touch:
        if gaps.count < len(gaps.found):
            gaps.found[gaps.count].start, gaps.found[gaps.count].end = start, end
        gaps.count += 1

"""The corners that a path can wrap, and the gaps beside them.

A gap is a segment from a corner to the nearest point of a wall that it faces, with no other wall in the circle
on it. Those are the places where a growing disc first gets stuck. Forbidden ground does not grow with the
agent, so a gap between it and a wall has to fit only the agent's half.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, dot, lerp, lesser, nearest_on_segment, norm, unit
from navmesh.geometry.tolerances import ARC_SEGMENTS
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.pool import Mesh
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
        ("limit", np.float64),  # the radius from which it is closed
        ("triangle", np.int32),  # a base triangle at its start
    ],
    align=True,
)


class Gaps(Bundle):
    largest: float = scalar(float)  # the largest radius to provide for
    kind: Ints = column(np.uint8)  # by vertex
    found: Records = column(GAP)
    count: int = scalar(int)  # may pass the length of `found`


def find_gaps(mesh: Mesh, filter: Filter, largest: float) -> Gaps:
    """Every gap that is closed to the radius `largest`."""
    gaps, nearby = Gaps(largest=largest, count=len(mesh.alive)), Nearby()
    nearby.fit(mesh)
    while gaps.count > len(gaps.found):
        gaps.found, gaps.kind = np.empty(gaps.count, GAP), np.zeros(len(mesh.twin), np.uint8)
        survey_gaps(mesh, filter, nearby, gaps)
    return gaps


@subkernel
def is_border(mesh: Mesh, filter: Filter, edge: int) -> bool:
    """Whether a half-edge leads from allowed ground to forbidden."""
    twin = mesh.twin[edge]
    return (
        filter.is_masked
        and twin != WALL
        and cost_of(mesh, filter, triangle_of(edge)) < cost_of(mesh, filter, triangle_of(twin)) == math.inf
    )


@kernel
def survey_gaps(mesh: Mesh, filter: Filter, nearby: Nearby, gaps: Gaps) -> None:
    """Count the gaps, and list those that there is room for. Every vertex must start as PLAIN."""
    gaps.count = 0
    for edge in range(len(mesh.twin)):
        if not mesh.alive[triangle_of(edge)]:
            continue
        if mesh.twin[edge] == WALL:
            _from_wall_corner(mesh, filter, nearby, gaps, edge)
        elif is_border(mesh, filter, edge):
            _from_border_corner(mesh, nearby, gaps, edge)


@subkernel
def _from_wall_corner(mesh: Mesh, filter: Filter, nearby: Nearby, gaps: Gaps, wall: int) -> None:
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
    look_around(mesh, nearby, triangle_of(wall), point, 2.001 * gaps.largest)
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
            _add(mesh, gaps, wall, foot, width / 2)
    for index in range(nearby.count if filter.is_masked else 0):
        for edge in range(3 * nearby.triangles[index], 3 * nearby.triangles[index] + 3):
            if is_border(mesh, filter, edge):
                foot = _foot(mesh, edge, point)
                _add(mesh, gaps, wall, foot, norm(foot - point) / BULGE)


@subkernel
def _from_border_corner(mesh: Mesh, nearby: Nearby, gaps: Gaps, border: int) -> None:
    if mesh.on_wall[border]:
        return
    point = mesh.xy[border]
    gaps.kind[mesh.vertex[border]] = BORDER_CORNER
    look_around(mesh, nearby, triangle_of(border), point, BULGE * gaps.largest)
    for index in range(nearby.wall_count):
        foot = _foot(mesh, nearby.walls[index], point)
        _add(mesh, gaps, border, foot, norm(foot - point) / BULGE)


@subkernel
def _foot(mesh: Mesh, edge: int, point: complex) -> complex:
    return nearest_on_segment(mesh.xy[edge], mesh.xy[next_edge(edge)], point)


@subkernel
def _add(mesh: Mesh, gaps: Gaps, corner: int, end: complex, limit: float) -> None:
    limit -= 8 * mesh.touch  # an exact fit is closed, as it is in a mesh built at that radius
    if limit <= gaps.largest and norm(end - mesh.xy[corner]) > mesh.touch:
        if gaps.count < len(gaps.found):
            gap = gaps.found[gaps.count]
            gap.start, gap.end, gap.limit = mesh.xy[corner], end, limit
            gap.triangle = mesh.parent[triangle_of(corner)]
        gaps.count += 1

"""Lays a finished path on the ground, by adding a point wherever the slope under it changes."""

import itertools

import numpy as np

from navmesh.geometry.clipping import clip_segment
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex
from navmesh.geometry.tolerances import Tolerances
from navmesh.kernels import kernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.numbering import Numbering
from navmesh.mesh.tile_pool import PlacedTile
from navmesh.mesh.views import corner_heights, detail_of, heights_on_planes
from navmesh.query.filters import ANY_COST, EVERYWHERE, Filter
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch, spare_scratch
from navmesh.support.arrays import Floats, Ints


def triangles_under(mesh: Mesh, corners: Floats, triangles: Ints, links: Ints) -> list[Ints]:
    """Returns the triangles that each segment of a path passes, given those of its corners. A link passes none."""
    scratch = spare_scratch(mesh)
    ends, passed = zip(triangles.tolist(), as_complex(corners).tolist(), strict=True), []
    for (start, end), link in zip(itertools.pairwise(ends), links.tolist(), strict=False):
        scratch.trail.size = 0
        if link == NONE:
            _walk_segment(mesh, EVERYWHERE, scratch, *start, *end)
        passed.append(scratch.trail.triangles[: scratch.trail.size].copy())
    return passed


@kernel
def _walk_segment(
    mesh: Mesh, filter: Filter, scratch: Scratch, first: int, start: complex, last: int, end: complex
) -> None:
    can_see(mesh, filter, scratch, first, start, last, end, ANY_COST)


def slope_changes(numbering: Numbering, slots: Ints, start: Floats, end: Floats) -> Floats:
    """Returns the points strictly between the ends of a segment over these triangles, wherever the slope changes."""
    by_tile: dict[int, tuple[PlacedTile, set[int]]] = {}
    for tile, triangle in map(numbering.origin_of, slots.tolist()):
        by_tile.setdefault(tile.number, (tile, set()))[1].add(triangle)
    planes = [_planes(tile, np.array(sorted(triangles))) for tile, triangles in by_tile.values()]
    xy, heights = (np.concatenate(each) for each in zip(*planes, strict=True))
    touch = max(Tolerances.of(tile.bounds[:, :2]).touch for tile, _ in by_tile.values())
    return _profile(xy, heights, start, end, touch)


def _planes(tile: PlacedTile, triangles: Ints) -> tuple[Floats, Floats]:
    """Returns the corners of the height surface over some of a tile's triangles, in its surface's coordinates."""
    own, matrix = tile.built.mesh, tile.pose.matrix
    details, listed_for = detail_of(own, triangles)
    details, plain = np.unique(details), np.delete(triangles, listed_for)
    xy = np.concatenate([own.xy.reshape(-1, 3)[plain], own.detail_xy[details]])
    heights = np.concatenate([corner_heights(own).reshape(-1, 3)[plain], own.detail_height[details]])
    return xy * complex(*matrix[:2, 0]) + complex(*matrix[:2, 3]), heights + matrix[2, 3]


def _profile(xy: Floats, heights: Floats, start: Floats, end: Floats, touch: float) -> Floats:
    """Returns the points between a segment's ends where its slope over these flat triangles changes."""
    a, b = complex(*start[:2]), complex(*end[:2])
    length, slack = abs(b - a), 100 * touch
    low, high = clip_segment(a, b, xy, slack / 4)
    crossed = np.flatnonzero(np.where(high > low, high - low, 0) * length > slack)

    stations = [(0.0, float(start[2]))]
    spans = np.column_stack([low[crossed], high[crossed]])
    span_heights = heights_on_planes(xy[crossed], heights[crossed], a + (b - a) * spans)
    for span, (first, last) in sorted(zip((spans * length).tolist(), span_heights.tolist(), strict=True)):
        # Along an edge, the triangles on both sides cover the same span.
        for station in ((span[0], first), (span[1], last)):
            if span[1] > stations[-1][0] + slack and station[0] >= stations[-1][0] - slack:
                _add_station(stations, station, slack)
    _add_station(stations, (length, float(end[2])), slack)
    along, height = np.array(stations[1:-1]).reshape(-1, 2).T
    points = a + (b - a) * along / max(length, slack)
    return np.column_stack([points.real, points.imag, height])


def _add_station(stations: list[tuple[float, float]], station: tuple[float, float], slack: float) -> None:
    """Adds (distance along, height), dropping the last station if the slope does not change there."""
    last, new = complex(*stations[-1]), complex(*station)
    if abs(new - last) <= slack:
        return
    if len(stations) >= 2:
        before = complex(*stations[-2])
        if abs(((last - before).conjugate() * (new - before)).imag) <= slack * abs(new - before):
            stations.pop()
    stations.append(station)

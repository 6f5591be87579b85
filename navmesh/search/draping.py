"""Laying a finished path on the ground."""

import itertools
import threading

import numpy as np

from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.clipping import clip_segment
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex
from navmesh.kernels import kernel
from navmesh.mesh.pool import Mesh
from navmesh.mesh.views import detail_of, heights_on_planes
from navmesh.query.filter import ANY_COST, Filter, make_filter
from navmesh.query.path_batch import BASE_TRIANGLE, LINK
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints

EVERYWHERE = make_filter(np.ones(AREA_COUNT), np.ones(AREA_COUNT, bool))


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.scratch = Scratch()


_local = _PerThread()


def triangles_under(ground: Mesh, corners: Floats, tags: Ints) -> list[Ints]:
    """For each segment of a path, the base triangles that it passes. A link passes none."""
    scratch = _local.scratch
    if len(scratch.trail.triangles) < 12 * ground.base_count:
        scratch.trail.resize(12 * ground.base_count, "triangles")
    points, triangles, passed = as_complex(corners).tolist(), tags[:, BASE_TRIANGLE].tolist(), []
    for i, link in enumerate(tags[:-1, LINK].tolist()):
        scratch.trail.size = 0
        if link == NONE:
            _walk_segment(
                ground, EVERYWHERE, scratch, triangles[i], points[i], triangles[i + 1], points[i + 1]
            )
        passed.append(scratch.trail.triangles[: scratch.trail.size].copy())
    return passed


@kernel
def _walk_segment(
    mesh: Mesh, filter: Filter, scratch: Scratch, first: int, start: complex, last: int, end: complex
) -> None:
    can_see(mesh, filter, scratch, first, start, last, end, ANY_COST)


def drape(ground: Mesh, corners: Floats, tags: Ints) -> Floats:
    """The corners, with a point added wherever the slope under the path changes."""
    if ground.is_flat or len(corners) < 2:
        return corners
    points = [corners[:1]]
    for (start, end), triangles in zip(
        itertools.pairwise(corners), triangles_under(ground, corners, tags), strict=True
    ):
        if len(triangles):
            points.append(_profile(ground, triangles, start, end))
        points.append(end[None])
    return np.concatenate(points)


def _profile(ground: Mesh, triangles: Ints, start: Floats, end: Floats) -> Floats:
    """The points strictly between the ends of one segment."""
    details, listed_for = detail_of(ground, triangles)
    details, plain = np.unique(details), np.delete(triangles, listed_for)
    xy = np.concatenate([ground.xy.reshape(-1, 3)[plain], ground.detail_xy[details]])
    heights = np.concatenate([ground.height.reshape(-1, 3)[plain], ground.detail_height[details]])
    a, b = complex(*start[:2]), complex(*end[:2])
    length, slack = abs(b - a), 100 * ground.touch
    low, high = clip_segment(a, b, xy, ground.touch)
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
    """Add (distance along, height), dropping the last station if the slope does not change there."""
    last, new = complex(*stations[-1]), complex(*station)
    if abs(new - last) <= slack:
        return
    if len(stations) >= 2:
        before = complex(*stations[-2])
        if abs(((last - before).conjugate() * (new - before)).imag) <= slack * abs(new - before):
            stations.pop()
    stations.append(station)

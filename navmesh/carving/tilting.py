"""Bringing a shape into the coordinates of a surface that is moved or tilted."""

from typing import Any

import numpy as np
import shapely

from navmesh.carving.cuts import Placement, middle_of, moved
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.geometry.polygons import single_parts
from navmesh.geometry.poses import Pose
from navmesh.geometry.shapes import Volume
from navmesh.support.arrays import Floats


def carried(placement: Placement, pose: Pose) -> Placement:
    """Returns a placement after an upright pose is applied to it."""
    if pose.is_identity:
        return placement
    return placement._replace(center=pose.point(placement.center), angle=placement.angle + pose.angle)


def tilted(placement: Placement, pose: Pose, heights: tuple[float, float]) -> Placement | None:
    """Returns the upright shape that covers a tilted one between two heights, or None if it has nothing there.

    Only that slab counts, or a pillar through a sloping deck would carve its whole shadow.
    """
    volume, middle = placement.volume, middle_of(placement.volume)
    levels = np.array([volume.bottom, volume.top]) + placement.center[2] - middle[2]
    hulls: list[Any] = []
    lowest, highest = np.inf, -np.inf
    for part in _convex_parts(volume.footprint()):
        ring = as_rows(moved(as_complex(shapely.get_coordinates(part)), complex(*middle[:2]), placement))
        bottom, top = (pose.apply(np.insert(ring, 2, level, axis=1)) for level in levels)
        edges = np.concatenate([bottom[:-1], top[:-1], bottom]), np.concatenate([bottom[1:], top[1:], top])
        if len(points := _within(*edges, heights)):
            hulls.append(shapely.convex_hull(shapely.multipoints(points[:, :2])))
            lowest, highest = min(lowest, points[:, 2].min()), max(highest, points[:, 2].max())
    if not hulls:
        return None
    section = Volume(shapely.union_all(hulls), float(lowest), float(highest))
    return placement._replace(volume=section, center=middle_of(section), angle=0.0)


def _convex_parts(footprint: shapely.Geometry) -> list[shapely.Geometry]:
    parts: list[shapely.Geometry] = []
    for part in single_parts(footprint):
        is_convex = part.area >= part.convex_hull.area * (1 - 1e-9)
        parts += [part] if is_convex else list(single_parts(shapely.constrained_delaunay_triangles(part)))
    return parts


def _within(starts: Floats, ends: Floats, heights: tuple[float, float]) -> Floats:
    """Returns the corners of a convex solid's part between two heights, given its edges."""
    corners = np.concatenate([starts, ends])
    points = [corners[(heights[0] <= corners[:, 2]) & (corners[:, 2] <= heights[1])]]
    for level in heights:
        crosses = (starts[:, 2] < level) != (ends[:, 2] < level)
        a, b = starts[crosses], ends[crosses]
        points.append(a + (b - a) * ((level - a[:, 2]) / (b[:, 2] - a[:, 2]))[:, None])
    return np.concatenate(points)

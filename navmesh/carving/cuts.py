"""A shape placed on the mesh."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.carving.overlap import ground_between, reached_triangles
from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.frame import Frame
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.geometry.polygons import segments_of, single_parts
from navmesh.geometry.shapes import Box, Volume, as_volume, inner_angle
from navmesh.mesh.box_tree import Extent, extent_round
from navmesh.mesh.pool import Mesh
from navmesh.mesh.tile_data import AgentSize
from navmesh.support.arrays import Floats

_HAIR = 64  # merge distances: half the width of a thin wall


class Placement(NamedTuple):
    """A shape as it was given, and where it has been put since. An obstacle's area is NOT_WALKABLE."""

    volume: Volume
    area: int
    center: tuple[float, float, float]  # where the middle of the volume's bounds is now
    angle: float = 0.0  # degrees that it has turned counter-clockwise about that
    active: bool = True


class Outline(NamedTuple):
    """A volume's footprint about its own middle, kept so that moving it needs no polygon work."""

    segments: Floats  # (n, 2) complex
    middle: complex
    shape: shapely.Geometry  # what the segments enclose
    radius: float  # of a circle about the middle that holds it


CutKey = tuple[int, int]  # a shape, and a surface that it cuts


class Cut(NamedTuple):
    segments: Floats  # (n, 2) complex: closed rings
    area: int
    triangles: list[int]  # the base triangles that it reaches
    clipped: dict[int, Floats]  # smaller rings, for triangles whose ground leaves the shape's heights
    extent: Extent


def middle_of(volume: Volume) -> tuple[float, float, float]:
    left, bottom, right, top = shapely.bounds(volume.core).tolist()
    height = (volume.bottom + volume.top) / 2 if math.isfinite(volume.top) else 0.0
    return (left + right) / 2, (bottom + top) / 2, height


def placement_of(shape: Any, area: int, frame: Frame) -> Placement:
    """Check a caller's shape. A box's yaw becomes the placement's, so that a later yaw replaces it."""
    yaw = shape.yaw if isinstance(shape, Box) else 0.0
    volume = as_volume(replace(shape, yaw=0) if yaw else shape, frame)
    if area != NOT_WALKABLE and volume.rounding == 0 and shapely.area(volume.core) == 0:
        raise InvalidInputError("shape has no area to paint: it must be a polygon, not a line or a point")
    return Placement(volume, area, middle_of(volume), inner_angle(yaw, frame))


def outline_of(volume: Volume, area: int, agent: AgentSize, merge: float) -> Outline:
    margin = agent.radius if area == NOT_WALKABLE else 0.0
    parts = single_parts(volume.footprint(margin))
    is_thin = shapely.area(parts) <= _HAIR / 2 * merge * shapely.length(parts)
    if is_thin.any():  # a thin wall needs some thickness to cut
        walls = shapely.buffer(parts[is_thin], _HAIR * merge, cap_style="square", join_style="mitre")
        parts = single_parts(shapely.union_all([*parts[~is_thin], *walls]))
    segments, middle = as_complex(segments_of(parts)), complex(*middle_of(volume)[:2])
    return Outline(
        segments, middle, shapely.multipolygons(parts), float(np.abs(segments - middle).max(initial=0))
    )


def place_cut(
    ground: Mesh,
    surface: int,
    bounds: Floats,
    placement: Placement,
    outline: Outline,
    agent: AgentSize,
    merge: float,
) -> Cut:
    segments, heights = (
        moved(outline.segments, outline.middle, placement),
        _heights_of(placement, agent, merge),
    )
    if len(segments) and np.spacing(np.abs(segments).max()) > merge / 64:
        # Corners this far off make crossings too coarse, so keep only what is near the level.
        low, high = bounds[:, :2]
        near = shapely.box(*(2 * low - high), *(2 * high - low))
        segments = _rings_of(shapely.intersection(_footprint(outline, placement), near))
    triangles, is_partial = reached_triangles(ground, surface, segments, heights, merge)
    clipped = {}
    if is_partial.any():
        footprint = _footprint(outline, placement)
        for triangle in triangles[is_partial].tolist():
            within = ground_between(ground, triangle, heights, merge)
            clipped[triangle] = _rings_of(shapely.intersection(footprint, within))
    extent = extent_round(complex(*placement.center[:2]), outline.radius)
    return Cut(segments, placement.area, triangles.tolist(), clipped, extent)


def _heights_of(placement: Placement, agent: AgentSize, merge: float) -> tuple[float, float]:
    """The lowest and highest ground that the shape bears on."""
    volume = placement.volume
    lift = placement.center[2] - middle_of(volume)[2]
    if placement.area == NOT_WALKABLE:
        return volume.bottom + lift - agent.height + merge, volume.top + lift - merge
    # A baked mesh may float a little over its floor.
    return volume.bottom + lift - merge, volume.top + lift + agent.voxel_size + merge


def moved(points: Floats, middle: complex, placement: Placement) -> Floats:
    """Where complex points of a shape with this middle are, once it is placed."""
    center = complex(*placement.center[:2])
    if placement.angle % 360:
        turn = 1j ** (placement.angle // 90 % 4) * np.exp(1j * math.radians(placement.angle % 90))
        return (points - middle) * turn + center
    return points if center == middle else points - middle + center


def _footprint(outline: Outline, placement: Placement) -> shapely.Geometry:
    placed = shapely.transform(
        outline.shape, lambda xy: as_rows(moved(as_complex(xy), outline.middle, placement))
    )
    return shapely.make_valid(placed, method="structure")  # rounding may fold a thin part


def _rings_of(shape: shapely.Geometry) -> Floats:
    parts = single_parts(shape)
    return as_complex(segments_of(parts[shapely.area(parts) > 0]))

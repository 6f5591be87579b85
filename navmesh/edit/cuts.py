"""A shape placed on the mesh, and the base triangles that it reaches."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.arrays import Floats, Ints
from navmesh.edit.rings import RUN, box_round, box_runs, encloses, next_near
from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.frame import Frame
from navmesh.geometry.plane import (
    as_complex,
    clamp,
    crossing_fraction,
    greater,
    lerp,
    lesser,
    segment_distance,
)
from navmesh.geometry.polygons import segments_of, single_parts
from navmesh.geometry.shapes import Box, Volume, as_volume, inner_angle
from navmesh.kernels import Bundle, column, entry_point, kernel, scalar, subkernel
from navmesh.mesh.arrays import NONE, Mesh
from navmesh.mesh.heights import height_at
from navmesh.mesh.index import leaf_triangle, next_leaf
from navmesh.mesh.surface import AgentSize
from navmesh.mesh.topology import contains, next_edge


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


class Cut(NamedTuple):
    segments: Floats  # (n, 2) complex: closed rings
    area: int
    triangles: list[int]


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
    is_thin = shapely.area(parts) <= 2 * merge * shapely.length(parts)
    if is_thin.any():  # a thin wall needs some thickness to cut
        walls = shapely.buffer(parts[is_thin], 4 * merge, cap_style="square", join_style="mitre")
        parts = [shapely.union_all([*parts[~is_thin], *walls])]
    return Outline(as_complex(segments_of(parts)), complex(*middle_of(volume)[:2]))


class _Reach(Bundle):
    segments: Floats = column(np.complex128, 2)
    boxes: Floats = column(np.complex128, 2)
    lowest: float = scalar(float)
    highest: float = scalar(float)
    merge: float = scalar(float)
    found: Ints = column(np.int32)


def place_cut(ground: Mesh, placement: Placement, outline: Outline, agent: AgentSize, merge: float) -> Cut:
    (x, y, height), volume, segments = placement.center, placement.volume, outline.segments
    if placement.angle % 360:
        turn = 1j ** (placement.angle // 90 % 4) * np.exp(1j * math.radians(placement.angle % 90))
        segments = (segments - outline.middle) * turn + complex(x, y)
    elif complex(x, y) != outline.middle:
        segments = segments - outline.middle + complex(x, y)
    lift = height - middle_of(volume)[2]
    if placement.area == NOT_WALKABLE:
        lowest, highest = volume.bottom + lift - agent.height + merge, volume.top + lift - merge
    else:  # a baked mesh floats over its floor
        lowest, highest = volume.bottom + lift - merge, volume.top + lift + agent.voxel_size + merge
    reach = _Reach(
        segments=segments, lowest=lowest, highest=highest, merge=merge, found=np.empty(256, np.int32)
    )
    reach.resize(len(segments) // RUN + 1, "boxes")
    find = entry_point(_find_reached, Mesh, _Reach)
    while (count := find(ground, reach)) > len(reach.found):
        reach.resize(count, "found")
    return Cut(segments, placement.area, reach.found[:count].tolist())


@kernel
def _find_reached(ground: Mesh, reach: _Reach) -> int:
    """List the triangles that have ground under the footprint between the two heights."""
    low, high = box_runs(reach.segments, reach.boxes)
    count, leaf = 0, next_leaf(ground, NONE, low, high)
    while leaf != NONE:
        lowest, highest = _heights_under(ground, reach, leaf_triangle(ground, leaf))
        if lowest <= highest and lowest < reach.highest and highest > reach.lowest:
            if count < len(reach.found):
                reach.found[count] = leaf_triangle(ground, leaf)
            count += 1
        leaf = next_leaf(ground, leaf, low, high)
    return count


@subkernel
def _heights_under(ground: Mesh, reach: _Reach, triangle: int) -> tuple[float, float]:
    """The lowest and highest ground at the corners of the part of a triangle that the footprint covers."""
    segments, span = reach.segments, (math.inf, -math.inf)
    for edge in range(3 * triangle, 3 * triangle + 3):
        if encloses(segments, reach.boxes, 0, len(segments), ground.xy[edge]):
            span = _widened(span, height_at(ground, triangle, ground.xy[edge]))
    box = box_round(ground, triangle, 4 * reach.merge)
    index = next_near(reach.boxes, 0, len(segments), box)
    while index < len(segments):
        start, end = segments[index, 0], segments[index, 1]
        if contains(ground, triangle, start):
            span = _widened(span, height_at(ground, triangle, start))
        for edge in range(3 * triangle, 3 * triangle + 3):
            a, b = ground.xy[edge], ground.xy[next_edge(edge)]
            point = lerp(a, b, clamp(crossing_fraction(a, b, start, end - start), 0.0, 1.0))
            if segment_distance(start, end, point) <= reach.merge:
                span = _widened(span, height_at(ground, triangle, point))
        index = next_near(reach.boxes, index + 1, len(segments), box)
    return span


@subkernel
def _widened(span: tuple[float, float], value: float) -> tuple[float, float]:
    return lesser(value, span[0]), greater(value, span[1])

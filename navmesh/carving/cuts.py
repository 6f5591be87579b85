"""A shape as it is placed in a world, and the outline that it cuts there."""

import cmath
import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.carving.facets import faceted_footprint
from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.frame import Frame
from navmesh.geometry.plane import as_complex, as_rows, dot
from navmesh.geometry.polygons import segments_of, single_parts
from navmesh.geometry.shapes import Box, Volume, as_volume, inner_angle
from navmesh.kernels import kernel
from navmesh.mesh.box_tree import Extent, hilbert_order
from navmesh.mesh.tile_data import AgentSize
from navmesh.support.arrays import Complexes, Flags, Floats, Int64s

_HAIR = 64  # merge distances: half the width of a thin wall


class Placement(NamedTuple):
    """A shape as it was given, and where it has been put since. An obstacle's area is NOT_WALKABLE."""

    volume: Volume
    area: int
    center: tuple[float, float, float]  # where the middle of the volume's bounds is now
    angle: float = 0.0  # degrees that it has turned counter-clockwise about that
    active: bool = True
    is_faceted: bool = True  # see facets.py. The holes of older files are round, and stay so


class Outline(NamedTuple):
    """A volume's footprint about its own middle, kept so that moving it needs no polygon work."""

    segments: Floats  # (n, 2) complex: closed rings, which wind round the footprint
    shown: int  # those from here on lie inside it
    middle: complex
    radius: float  # of a circle about the middle that holds it
    heights: tuple[float, float]  # the lowest and highest ground that it bears on, as it was given
    level: float  # the height of the middle


class Cut(NamedTuple):
    """A shape's outline as it lies on one surface."""

    number: int  # in the footprints
    outline: Outline
    extent: Extent


def middle_of(volume: Volume) -> tuple[float, float, float]:
    """Returns the centre of a volume's bounds. One of endless height has it at height 0."""
    left, bottom, right, top = shapely.bounds(volume.core).tolist()
    height = (volume.bottom + volume.top) / 2 if math.isfinite(volume.top) else 0.0
    return (left + right) / 2, (bottom + top) / 2, height


def placement_of(shape: Any, area: int, frame: Frame) -> Placement:
    """Checks a caller's shape, and places it where it is. A box's yaw becomes the placement's angle."""
    yaw = shape.yaw if isinstance(shape, Box) else 0.0
    volume = as_volume(replace(shape, yaw=0) if yaw else shape, frame)
    if area != NOT_WALKABLE and volume.rounding == 0 and shapely.area(volume.core) == 0:
        raise InvalidInputError("shape has no area to paint: it must be a polygon, not a line or a point")
    return Placement(volume, area, middle_of(volume), inner_angle(yaw, frame))


def outline_of(placement: Placement, agent: AgentSize, merge: float) -> Outline:
    """Works out the outline of a shape. An obstacle's is grown by the agent's radius, and paint's is not."""
    volume, footprint = placement.volume, faceted_footprint if placement.is_faceted else Volume.footprint
    x, y, level = middle_of(volume)
    if placement.area == NOT_WALKABLE:
        margin, heights = agent.radius, (volume.bottom - agent.height + merge, volume.top - merge)
    else:  # a baked mesh may float a little over its floor
        margin, heights = 0.0, (volume.bottom - merge, volume.top + agent.voxel_size + merge)
    if isinstance(volume.core, shapely.MultiPoint):
        ring = _rings(footprint(volume._replace(core=shapely.Point(0, 0)), margin), merge)
        segments, shown = _outline_points(as_complex(shapely.get_coordinates(volume.core)), ring, merge)
    else:
        segments = _rings(footprint(volume, margin), merge)
        shown = len(segments)
    radius = float(np.abs(segments - complex(x, y)).max(initial=0))
    return Outline(segments, shown, complex(x, y), radius, heights, level)


def is_too_coarse(outline: Outline, placement: Placement, merge: float) -> bool:
    """Returns whether an outline has corners so far off that rounding would spoil its crossings."""
    return math.ulp(math.hypot(placement.center[0], placement.center[1]) + outline.radius) > merge / 32


def clipped(outline: Outline, placement: Placement, bounds: Floats) -> Outline:
    """Returns the outline as it is placed, with all that is far from `bounds` pressed onto a box round them.

    Its middle is the placement's centre, and it is turned already.
    """
    low, high = as_complex(bounds).tolist()
    segments, low, high = moved(outline.segments, outline.middle, placement), 2 * low - high, 2 * high - low
    start, along = segments[:, :1], np.diff(segments)
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = [
            part(corner - start) / part(along) for corner in (low, high) for part in (np.real, np.imag)
        ]
    fractions = np.sort(np.nan_to_num(np.hstack(crossings)).clip(0, 1))
    points = np.hstack(
        [start, np.where(fractions == 1, segments[:, 1:], start + along * fractions), segments[:, 1:]]
    )
    points = as_complex(as_rows(points).clip((low.real, low.imag), (high.real, high.imag)))
    segments = np.stack([points[:, :-1], points[:, 1:]], axis=-1).reshape(-1, 2)
    segments = segments[segments[:, 0] != segments[:, 1]]
    return outline._replace(segments=segments, shown=len(segments), middle=complex(*placement.center[:2]))


def turn_of(angle: float) -> complex:
    """Returns the complex factor that turns a point by some degrees. It is exact for right angles."""
    return 1j ** (angle // 90 % 4) * cmath.exp(1j * math.radians(angle % 90)) if angle % 360 else 1 + 0j


def moved(points: Floats, middle: complex, placement: Placement) -> Floats:
    """Returns where the complex points of a shape with this middle are, once it is placed."""
    center, turn = complex(*placement.center[:2]), turn_of(placement.angle)
    return points if turn == 1 and center == middle else (points - middle) * turn + center


def _rings(footprint: shapely.Geometry, merge: float) -> Floats:
    """Returns the segments of a footprint's rings, as (n, 2) complex ends."""
    parts = single_parts(footprint)
    is_thin = shapely.area(parts) <= _HAIR / 2 * merge * shapely.length(parts)
    if is_thin.any():  # a thin wall needs some thickness to cut
        walls = shapely.buffer(parts[is_thin], _HAIR * merge, cap_style="square", join_style="mitre")
        parts = single_parts(shapely.union_all([*parts[~is_thin], *walls]))
    return as_complex(segments_of(shapely.orient_polygons(parts)))


def _outline_points(points: Floats, ring: Floats, merge: float) -> tuple[Floats, int]:
    """Puts a convex ring round each of many points, such as those of a lidar scan.

    Returns the segments, and how many come before those that lie inside another ring. Joining so many polygons would be
    slow, and carving joins them anyway, so it is enough to tell it which segments to skip.
    """
    points = points[hilbert_order(as_rows(points))]
    start, along = ring[:, 0], ring[:, 1] - ring[:, 0]
    inradius = (abs((start.conj() * along).imag) / abs(along)).min() - 16 * merge
    marks = np.asarray(shapely.points(as_rows(points)))
    own, other = shapely.STRtree(marks).query(marks, "dwithin", 2 * inradius).astype(np.int64)
    is_hidden = np.zeros(len(points) * len(ring), bool)
    _hide(points, own, other, ring.ravel(), inradius, is_hidden)
    segments = (points[:, None, None] + ring).reshape(-1, 2)
    return np.concatenate([segments[~is_hidden], segments[is_hidden]]), int((~is_hidden).sum())


@kernel
def _hide(
    points: Complexes, own: Int64s, other: Int64s, ends: Complexes, inradius: float, is_hidden: Flags
) -> None:
    count = len(ends) // 2
    for pair in range(len(own)):
        offset = points[own[pair]] - points[other[pair]]
        for index in range(count):
            a, b = ends[2 * index] + offset, ends[2 * index + 1] + offset
            is_hidden[own[pair] * count + index] |= (dot(a, a) < inradius**2) & (dot(b, b) < inradius**2)

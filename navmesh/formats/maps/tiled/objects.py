"""The outlines of Tiled's objects, in pixels."""

from typing import Any

import numpy as np
import shapely
from shapely import affinity

from navmesh.geometry.polygons import turned
from navmesh.support import checks
from navmesh.support.arrays import Floats

FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
TILE_BITS = (1 << 28) - 1


def pair(fields: Any, first: str, second: str) -> Floats:
    """Two numbers of an object or a layer. Tiled leaves out those that are 0."""
    return checks.point([fields.get(first, 0), fields.get(second, 0)], f"{first} and {second}", 2)


def outline(item: Any) -> Any:
    """An object's shape in its layer, or None for a point or a text."""
    width, height = pair(item, "width", "height")
    if corners := item.get("polygon") or item.get("polyline"):
        points = np.array([pair(corner, "x", "y") for corner in corners])
        if len(points) < 2:
            return None
        shape: Any = (
            shapely.Polygon(points) if item.get("polygon") and len(points) > 2 else shapely.LineString(points)
        )
    elif item.get("point") or item.get("text") or not (width or height):
        return None
    elif not (width and height):
        shape = shapely.LineString([(0, 0), (width, height)])
    elif item.get("ellipse"):
        shape = affinity.scale(
            shapely.Point(1, 1).buffer(1, quad_segs=8), width / 2, height / 2, origin=(0, 0)
        )
    elif item.get("capsule"):
        radius = min(width, height) / 2
        shape = shapely.LineString([(radius, radius), (width - radius, height - radius)]).buffer(
            radius, quad_segs=8
        )
    else:
        shape = shapely.box(0, 0, width, height)
    return placed(shape, item)


def placed(shape: Any, item: Any) -> Any:
    """A shape turned about an object's anchor, and moved with it."""
    return moved(
        turned(shape, checks.number(item.get("rotation", 0), "rotation"), (0, 0)), pair(item, "x", "y")
    )


def moved(shapes: Any, offset: Any = 0, scale: Any = 1) -> Any:
    """A shape or an array of them, scaled about (0, 0), then moved."""
    return shapely.transform(shapes, lambda points: points * scale + offset)


def flipped(shape: Any, size: Floats, gid: int) -> tuple[Any, Floats]:
    """A shape drawn on a tile of `size`, and that size, after the flips in a tile id."""
    if gid & FLIP_DIAGONAL:
        shape, size = shapely.transform(shape, lambda points: points[:, ::-1]), size[::-1]
    mirrored = np.array([bool(gid & FLIP_X), bool(gid & FLIP_Y)])
    return moved(shape, size * mirrored, np.where(mirrored, -1, 1)), size

"""Gives the outlines of Tiled's objects, in pixels, and moves shapes about."""

from typing import Any

import numpy as np
import shapely
from shapely import affinity

from navmesh.formats.maps.tiled.document import properties_of
from navmesh.geometry.polygons import turned
from navmesh.support import checks
from navmesh.support.arrays import Floats

_SHAPE_KEYS = ("polygon", "polyline", "ellipse", "capsule", "point", "text")


def pair(fields: Any, first: str, second: str) -> Floats:
    """Returns two numbers of an object or a layer. Tiled leaves out those that are 0."""
    return checks.point([fields.get(first, 0), fields.get(second, 0)], f"{first} and {second}", 2)


def from_template(template: Any, instance: Any) -> dict[str, Any]:
    """Returns an instance of a template, with what it leaves unsaid filled in. Properties are merged."""
    said = {key: value for key, value in instance.items() if value or key in ("x", "y", "rotation")}
    replaced = set(_SHAPE_KEYS) if said.keys() & _SHAPE_KEYS else set()
    if said.keys() & {"class", "type"}:  # Tiled 1.9 renamed the one to the other, and 1.10 back
        replaced |= {"class", "type"}
    kept = {key: value for key, value in template.items() if key not in {"x", "y", *replaced}}
    return {**kept, **said, "properties": properties_of(template) | properties_of(instance)}


def outline(item: Any, projection: Floats) -> Any:
    """Returns an object's shape as Tiled draws it, or None for a point or a text. `placed` explains `projection`."""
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
    return placed(shapely.transform(shape, lambda points: points @ projection[:2]), item, projection)


def placed(shape: Any, item: Any, projection: Floats) -> Any:
    """Turns a shape about an object's anchor, and moves it there.

    `projection` has three rows: where an object's x and y axes point in the picture, and their origin.
    """
    anchor = pair(item, "x", "y") @ projection[:2] + projection[2]
    return moved(turned(shape, checks.number(item.get("rotation", 0), "rotation"), (0, 0)), anchor)


def moved(shapes: Any, offset: Any = 0, scale: Any = 1) -> Any:
    """Scales a shape, or an array of them, about (0, 0), and then moves it."""
    return shapely.transform(shapes, lambda points: points * scale + offset)


def copies(shape: Any, offsets: Floats) -> Any:
    """Returns an array with a copy of the shape at each of `offsets`."""
    shapes = np.full(len(offsets), shape, object)
    return moved(shapes, np.repeat(offsets, shapely.get_num_coordinates(shape), axis=0))

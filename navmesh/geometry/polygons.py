"""Checks, repairs and grows the 2D shapes that users give, with shapely."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import shapely
import shapely.affinity
import shapely.geometry
from shapely.geometry.base import BaseGeometry

from navmesh.errors import InvalidInputError
from navmesh.geometry.tolerances import ARC_SEGMENTS
from navmesh.support import checks
from navmesh.support.arrays import Floats


def as_geometries(value: Any, name: str) -> list[BaseGeometry]:
    """Returns a list of valid 2D points, lines and polygons, from geometries, `__geo_interface__` objects or rings."""
    parts = np.array(_collect(value, name), dtype=object)
    if len(parts) == 0:
        return []
    checks.coordinates(shapely.get_coordinates(parts), name)
    # A precision left on the input would round everything that is derived from it.
    parts = shapely.force_2d(single_parts(parts))
    parts = np.where(shapely.get_precision(parts) > 0, shapely.from_wkb(shapely.to_wkb(parts)), parts)
    broken = ~shapely.is_valid(parts)
    parts[broken] = shapely.make_valid(parts[broken], method="structure", keep_collapsed=True)
    return list(single_parts(parts))


def as_region(value: Any, name: str, *, allow_thin: bool = False) -> BaseGeometry:
    """Returns the union of what `as_geometries` gives. Lines and points count only with `allow_thin`."""
    parts = as_geometries(value, name)
    if not parts:
        raise InvalidInputError(f"{name} is empty")
    if not allow_thin:
        parts = [part for part in parts if isinstance(part, shapely.Polygon)]
        if not parts:
            raise InvalidInputError(f"{name} has no area: it must be a polygon, not a line or a point")
    return parts[0] if len(parts) == 1 else shapely.union_all(parts)


def single_parts(geometries: Any) -> Any:
    """Returns an array of the non-empty points, lines and polygons in `geometries`, however they are nested."""
    parts = shapely.get_parts(geometries)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    return parts[~shapely.is_empty(parts)]


def grown(geometry: Any, distance: float) -> Any:
    """Returns everything within `distance` of a geometry, or of each in an array. A negative distance shrinks.

    Straight sides move by exactly `distance`. Arcs become chords, which would cut inside the true circle,
    so the round corners are drawn a little wide.
    """
    if distance == 0:
        return geometry
    widest_half_angle = 3 * math.pi / (8 * ARC_SEGMENTS)
    rounded = shapely.buffer(geometry, distance / math.cos(widest_half_angle), quad_segs=ARC_SEGMENTS)
    squared = shapely.buffer(geometry, distance, cap_style="square", join_style="mitre", mitre_limit=2)
    return shapely.intersection(rounded, squared) if distance > 0 else shapely.union(rounded, squared)


def segments_of(geometries: Any) -> Floats:
    """Returns the (n, 2, 2) segments of lines and of polygons' rings."""
    parts = single_parts(geometries)
    is_polygon = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
    lines = np.concatenate([shapely.get_rings(parts[is_polygon]), parts[~is_polygon]])
    points, line = shapely.get_coordinates(lines, return_index=True)
    starts = np.flatnonzero(line[1:] == line[:-1])
    return np.stack([points[starts], points[starts + 1]], axis=1)


def turned(geometry: BaseGeometry, degrees: float, center: tuple[float, float]) -> BaseGeometry:
    """Returns `geometry` turned counter-clockwise about `center`."""
    return shapely.affinity.rotate(geometry, degrees, origin=center) if degrees % 360 else geometry


def _collect(value: Any, name: str) -> list[BaseGeometry]:
    """Returns the geometries in a value that may hold them in nested lists."""
    if isinstance(value, BaseGeometry):
        return [value]
    if hasattr(value, "__geo_interface__") or isinstance(value, Mapping):
        return _from_geo_interface(getattr(value, "__geo_interface__", value), name)
    if isinstance(value, str | bytes) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0:
        raise InvalidInputError(
            f"{name} must be shapely geometries or rings of (x, y) points, not {reprlib.repr(value)}"
        )
    items = list(value)
    if items and _is_coordinate(items[0]):
        ring = checks.points(items, name, 2)
        if len(ring) < 2:
            raise InvalidInputError(f"{name} is a ring of one point; a polygon needs three")
        return [shapely.Polygon(ring) if len(ring) > 2 else shapely.LineString(ring)]
    return [part for index, item in enumerate(items) for part in _collect(item, f"{name}[{index}]")]


def _is_coordinate(item: Any) -> bool:
    is_row = isinstance(item, list | tuple) or (isinstance(item, np.ndarray) and item.ndim == 1)
    return is_row and len(item) > 0 and np.isscalar(item[0])


def _from_geo_interface(mapping: Any, name: str) -> list[BaseGeometry]:
    try:
        features = mapping["features"] if mapping.get("type") == "FeatureCollection" else [mapping]
        return [shapely.geometry.shape(feature) for feature in features]
    except (shapely.errors.ShapelyError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InvalidInputError(f"{name} is not a GeoJSON-like geometry: {error}") from None

"""Decides whether a GIS file is in degrees, converts it to metres, and checks that its heights can be dropped."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from navmesh.errors import InvalidInputError
from navmesh.formats.reading import fault, warn
from navmesh.geometry.lonlat import LonLat, as_origin, to_metres
from navmesh.support import checks
from navmesh.support.arrays import Floats

_IN_DEGREES = re.compile(r"CRS84|\b4326\b")
_WIDEST_TOWN = 0.5  # degrees
_WIDEST_BUILDING = 0.01  # degrees


def lonlat_origin_of(
    shapes: Sequence[Any], reference_system: str, degrees: Any = None, lonlat_origin: Any = None
) -> LonLat | None:
    """Returns the point that becomes (0, 0) if a file is in degrees, and otherwise None.

    `degrees` and `lonlat_origin` are the options of `load`. By default the origin is the middle of the map.
    """
    if degrees is not None and not checks.flag(degrees, "degrees"):
        if lonlat_origin is not None:
            raise InvalidInputError("lonlat_origin is for a map in degrees, but degrees is False")
        return None
    if lonlat_origin is not None:
        return as_origin(lonlat_origin)
    points = shapely.get_coordinates(shapes)
    if len(points) == 0 or not (degrees or (np.abs(points) <= (180, 90)).all()):
        return None
    if (np.abs(points[:, 0]) > 175).all():  # it may lie across the 180th meridian
        points[:, 0] %= 360
    if not (degrees or _IN_DEGREES.search(reference_system) or _are_tiny(shapes, points)):
        return None
    longitude, latitude = (points.min(axis=0) + points.max(axis=0)) / 2
    return as_origin((round(longitude - 360 * (longitude > 180), 7), round(latitude, 7)), "the map's middle")


def _are_tiny(shapes: Sequence[Any], points: Floats) -> bool:
    """Returns whether a level is far from (0, 0), and it or most of its shapes are too small for any other unit."""
    width = np.ptp(points, axis=0).max()
    if width >= np.abs(points).max() / 5:
        return False
    bounds = shapely.bounds(shapes)
    sizes = (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
    return bool(width < _WIDEST_TOWN or (sizes.any() and np.median(sizes[sizes > 0]) < _WIDEST_BUILDING))


def projected(shapes: Any, origin: LonLat | None, name: str) -> Any:
    """Returns a shape, or an array of them, in metres from `origin`. With no origin they are unchanged."""
    if origin is None:
        return shapes

    def project(points: Floats) -> Floats:
        return np.column_stack([to_metres(points[:, :2], origin, name), points[:, 2:]])

    return shapely.transform(shapes, project, include_z=None)  # type: ignore[call-overload]


def file_in_metres(shapes: Sequence[Any], origin: LonLat | None, path: Path) -> list[Any]:
    """Projects all the shapes of a file, and blames the file if they lie too far apart."""
    try:
        return list(projected(np.array(shapes, object), origin, "its coordinates"))
    except InvalidInputError as error:
        raise fault(
            path, f"{error}. Cut the map down or, if it is not in degrees, give degrees=False"
        ) from None


def bounds_in_metres(bounds: Any, origin: LonLat) -> Floats:
    """Converts a box from degrees to metres.

    It is measured along the parallel and the meridian of the origin, so that boxes that touch in degrees still touch.
    """
    corners = checks.points(bounds, "bounds", 2)
    on_axes = [np.where(is_kept, corners, origin) for is_kept in np.eye(2, dtype=bool)]
    return np.column_stack([to_metres(on_axes[axis], origin, "bounds")[:, axis] for axis in range(2)])


def check_heights(shapes: Any, floors: Sequence[Any], path: Path) -> None:
    """Refuses floors above each other, which a 2D mesh would merge, and warns of other heights it drops."""
    heights = shapely.get_coordinates(shapes, include_z=True)[:, 2]
    if len(np.unique(heights[~np.isnan(heights)])) <= 1:
        return
    polygons = np.array([floor for floor in floors if floor.has_z and floor.area > 0], object)
    if len(polygons) and (stacked := _find_stacked(polygons)):
        raise fault(
            path,
            f"it has floors above each other, at the heights {stacked[0]:.4g} and {stacked[1]:.4g}, and this "
            "format opens as one 2D floor. Keep a 3D mesh as .navmesh, .glb or .obj, or leave the other floors out",
        )
    warn(path, "heights are ignored, since this format opens as one 2D floor")


def _find_stacked(polygons: Any) -> tuple[float, float] | None:
    """Returns the lower and the upper height at a place where one polygon is well above another, or None."""
    flat = shapely.make_valid(shapely.force_2d(polygons), method="structure")
    # A marking that is drawn just above its floor is no second floor.
    least_gap = min(float(np.ptp(shapely.total_bounds(flat).reshape(2, 2), axis=0).max()) / 100, 0.5)
    corners = [shapely.get_coordinates(polygon, include_z=True) for polygon in polygons]
    lowest, highest = np.array([(each[:, 2].min(), each[:, 2].max()) for each in corners]).T
    tree = shapely.STRtree(flat)
    for upper, shape in enumerate(flat):
        others = tree.query(shape)
        others = others[(others != upper) & (highest[upper] - lowest[others] > least_gap)]
        overlaps = shapely.intersection(shape, flat[others])
        for place in np.flatnonzero(shapely.area(overlaps) > 1e-6 * shapely.length(overlaps) ** 2):
            point = shapely.get_coordinates(overlaps[place].point_on_surface())[0]
            (high, high_error), (low, low_error) = (
                _height_at(corners[each], point) for each in (upper, others[place])
            )
            if high - low > least_gap + high_error + low_error:
                return low, high
    return None


def _height_at(corners: Floats, point: Floats) -> tuple[float, float]:
    """Returns the height at `point` of the plane that best fits the corners, and how far they stray from it."""
    corners = corners[~np.isnan(corners[:, 2])]
    terms = np.column_stack([np.ones(len(corners)), corners[:, :2] - point])
    plane = np.linalg.lstsq(terms, corners[:, 2])[0]
    return float(plane[0]), float(np.abs(terms @ plane - corners[:, 2]).max())

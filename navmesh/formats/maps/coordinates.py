"""What the coordinates of a GIS file mean: whether they are degrees, and whether their heights can be dropped."""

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
_WIDEST_BUILDING = 0.01


def lonlat_origin_of(
    shapes: Sequence[Any], reference_system: str, degrees: Any = None, lonlat_origin: Any = None
) -> LonLat | None:
    """The point that becomes (0, 0) if a file is in degrees, by default its middle; otherwise None."""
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
    """Whether a level is far from (0, 0), and it or most of its shapes are too small to be in any other unit."""
    width = np.ptp(points, axis=0).max()
    if width >= np.abs(points).max() / 5:
        return False
    bounds = shapely.bounds(shapes)
    sizes = (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
    return bool(width < _WIDEST_TOWN or (sizes.any() and np.median(sizes[sizes > 0]) < _WIDEST_BUILDING))


def projected(shapes: Any, origin: LonLat | None, name: str) -> Any:
    """A shape or an array of them in local metres, with any heights kept. With no origin, they are as they were."""
    if origin is None:
        return shapes

    def project(points: Floats) -> Floats:
        return np.column_stack([to_metres(points[:, :2], origin, name), points[:, 2:]])

    return shapely.transform(shapes, project, include_z=None)  # type: ignore[call-overload]


def file_in_metres(shapes: Sequence[Any], origin: LonLat | None, path: Path) -> list[Any]:
    """All the shapes of a file, projected."""
    try:
        return list(projected(np.array(shapes, object), origin, "its coordinates"))
    except InvalidInputError as error:
        raise fault(
            path, f"{error}. Cut the map down or, if it is not in degrees, give degrees=False"
        ) from None


def bounds_in_metres(bounds: Any, origin: LonLat) -> Floats:
    """A box in degrees, measured along the parallel and the meridian of the origin, so that neighbours still touch."""
    corners = checks.points(bounds, "bounds", 2)
    on_axes = [np.where(is_kept, corners, origin) for is_kept in np.eye(2, dtype=bool)]
    return np.column_stack([to_metres(on_axes[axis], origin, "bounds")[:, axis] for axis in range(2)])


def check_heights(shapes: Any, floors: Sequence[Any], path: Path) -> None:
    """Refuse floors that lie over one another, which a 2D mesh would merge. Warn of other heights that it drops."""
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
    """The heights of two polygons at a place where one is over the other, by more than a decal is."""
    flat = shapely.make_valid(shapely.force_2d(polygons), method="structure")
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
    """The height of the plane that fits some corners best, and how far they stray from it."""
    corners = corners[~np.isnan(corners[:, 2])]
    terms = np.column_stack([np.ones(len(corners)), corners[:, :2] - point])
    plane = np.linalg.lstsq(terms, corners[:, 2])[0]
    return float(plane[0]), float(np.abs(terms @ plane - corners[:, 2]).max())

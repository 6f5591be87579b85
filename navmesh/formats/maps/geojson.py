"""GeoJSON levels. Each feature's properties say whether it is floor, an obstacle, an area or a link."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.maps.plan import EXCLUDED, FLOOR, OBSTACLE, Mark, Marker, Plan, truth, warn
from navmesh.formats.reading import expecting, quoted
from navmesh.geometry.areas import NOT_WALKABLE, WALKABLE
from navmesh.support import checks
from navmesh.support.arrays import Floats

_NAMING_KEYS = ("type", "kind", "role", "class", "layer", "category")
_LINK_KEYS = ("width", "cost_modifier")
_SINGLE_KEYS = ("walkable", "obstacle", "area")


def read_geojson(document: Any, path: Path, marker: Marker) -> Plan:
    """The level in a parsed FeatureCollection, Feature or bare geometry."""
    plan, unmarked, everything = Plan(), [], []
    with expecting(path, "GeoJSON"):
        for number, feature in enumerate(_features(document), 1):
            what = f"feature {number}"
            properties = {
                key.strip().lower(): value for key, value in (feature.get("properties") or {}).items()
            }
            shapes = list(_shapes(feature["geometry"], what))
            everything += shapes
            mark = marker.mark(
                [str(properties[key]) for key in _NAMING_KEYS if key in properties], properties, what
            )
            if mark == Mark() and str(properties.get("name")).lower() in ("obstacle", "wall"):
                mark = Mark(OBSTACLE)
            if mark.role != EXCLUDED:
                _check_kinds(properties, mark, what)
            if mark.role != EXCLUDED and str(properties.get("link")).lower() == "true":
                plan.links += [(f"{path}: {what}", _link(shape, properties, mark, what)) for shape in shapes]
            elif mark.role is None and not mark.area:
                unmarked += [] if marker.floors_are_chosen else shapes
            else:
                _add(plan, shapes, mark, properties)
        marker.warn_unused(path)
        _add_unmarked(plan, unmarked, path)
        plan.floor_under_lone_areas()
        if not plan.walkable:
            raise EmptyMeshError('no polygon is floor: add one with the property "walkable": true')
        warn_about_coordinates(everything, path, str(document.get("crs", "")))
    return plan


def warn_about_coordinates(shapes: list[Any], path: Path, reference_system: str = "") -> None:
    """Warn of heights that a 2D mesh drops, and of a small level far out on the globe."""
    points = shapely.get_coordinates(shapes, include_z=True)
    if len(np.unique(points[~np.isnan(points[:, 2]), 2])) > 1:
        warn(path, "heights are ignored, so floors that overlap from above are merged")
    width, reach = np.ptp(points[:, :2], axis=0).max(), np.abs(points[:, :2]).max(axis=0)
    is_declared = re.search(r"CRS84|\b4326\b", reference_system)
    if (reach <= (180, 90)).all() and (is_declared or width < min(0.5, reach.max() / 5)):
        warn(
            path,
            "the coordinates look like longitude and latitude, so lengths and the agent's radius would be in "
            "degrees: project the file to metres first, for example to UTM with ogr2ogr",
        )


def _features(document: Any) -> list[Any]:
    kind = document["type"].lower()
    if kind == "topology":
        raise InvalidInputError("TopoJSON cannot be read: convert it to GeoJSON")
    if kind == "featurecollection":
        return document["features"]
    return [document if kind == "feature" else {"geometry": document}]


def _shapes(geometry: Any, what: str) -> Iterator[Any]:
    """Single points, lines and polygons."""
    if geometry is None:
        return
    kind = geometry["type"].lower()
    if kind == "geometrycollection":
        for member in geometry["geometries"]:
            yield from _shapes(member, what)
        return
    for member in filter(
        len, geometry["coordinates"] if kind.startswith("multi") else [geometry["coordinates"]]
    ):
        match kind.removeprefix("multi"):
            case "point":
                yield shapely.Point(_positions([member], 1, what)[0])
            case "linestring":
                yield shapely.LineString(_positions(member, 2, what))
            case "polygon":
                shell, *holes = (_positions(ring, 3, what) for ring in member)
                yield shapely.Polygon(shell, holes)
            case _:
                raise InvalidInputError(f"{what} has the unknown geometry type {quoted(geometry['type'])}")


def _positions(rows: Any, least: int, what: str) -> Floats:
    points = checks.coordinates(rows, f"the coordinates of {what}")
    if points.ndim != 2 or points.shape[1] < 2 or len(points) < least:
        raise InvalidInputError(
            f"{what} needs a list of at least {least} [x, y] positions, not {quoted(rows)}"
        )
    return points[:, :3]


def _check_kinds(properties: dict[str, Any], mark: Mark, what: str) -> None:
    """Refuse values that would otherwise be passed over in silence."""
    for key in _SINGLE_KEYS:
        if isinstance(properties.get(key), list | dict):
            raise InvalidInputError(
                f"{key!r} of {what} must be a single value, not {quoted(properties[key])}: "
                "rename the property if it means something else"
            )
    if mark.area is not None and not isinstance(properties.get("area_name"), str | None):
        raise InvalidInputError(f"'area_name' of {what} must be text, not {quoted(properties['area_name'])}")


def _add(plan: Plan, shapes: list[Any], mark: Mark, properties: dict[str, Any]) -> None:
    for shape in shapes:
        if mark.role == OBSTACLE or isinstance(shape, shapely.Polygon):
            plan.add(shape, mark)
    if mark.area is not None and isinstance(properties.get("area_name"), str):
        plan.area_names[mark.area] = properties["area_name"]


def _add_unmarked(plan: Plan, shapes: list[Any], path: Path) -> None:
    """Polygons that say nothing are floor. Warn where that is unlikely to be what was meant."""
    polygons = [shape for shape in shapes if isinstance(shape, shapely.Polygon)]
    for polygon in polygons:
        plan.add(polygon, Mark(FLOOR))
    mend = 'give obstacles the property "obstacle": true, or name them with the obstacles option'
    if lines := sum(isinstance(shape, shapely.LineString) for shape in shapes):
        warn(path, f"{lines} unmarked lines are ignored: {mend}")
    if polygons:
        floors = shapely.make_valid(plan.walkable, method="structure")
        inner, _ = shapely.STRtree(floors).query(floors[-len(polygons) :], "covered_by")
        if hidden := np.count_nonzero(np.bincount(inner) > 1):
            warn(path, f"{hidden} unmarked polygons lie inside other floor, and change nothing: {mend}")


def _link(shape: Any, properties: dict[str, Any], mark: Mark, what: str) -> dict[str, Any]:
    if not isinstance(shape, shapely.LineString):
        raise InvalidInputError(f"{what} is a link, so it must be a LineString")
    area = mark.area
    if area is None:  # a mark has no area where none is written, or where that makes an obstacle
        area = NOT_WALKABLE if str(properties.get("area") or "").strip() else WALKABLE
    return {
        "start": shape.coords[0][:2],
        "end": shape.coords[-1][:2],
        "bidirectional": truth(properties.get("bidirectional", True), f"'bidirectional' of {what}"),
        "area": area,
        **{key: properties[key] for key in _LINK_KEYS if properties.get(key) is not None},
    }

"""GeoJSON levels. Each feature's properties say whether it is floor, an obstacle, an area or a link."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.maps.marks import EXCLUDED, FLOOR, OBSTACLE, Described, Mark, Marker, lower_keys, truth
from navmesh.formats.maps.plan import Plan
from navmesh.formats.reading import expecting, quoted, warn
from navmesh.geometry.areas import NOT_WALKABLE, WALKABLE
from navmesh.support import checks
from navmesh.support.arrays import Floats

_NAMING_KEYS = ("type", "kind", "role", "class", "layer", "category")
_LINK_KEYS = ("width", "cost_modifier")
_MARGIN_SHARE = 0.05


class Ground(NamedTuple):
    """What lies under a file's obstacles."""

    shapes: Sequence[Any] = ()  # floor that the caller gives
    bounds: Any = None  # failing any floor, the box that the caller wants
    margin: float | None = None  # failing that, how far the ground reaches past the obstacles
    agent_radius: float = 0


class _Feature(NamedTuple):
    described: Described
    shapes: list[Any]

    @property
    def is_link(self) -> bool:
        return str(self.described.properties.get("link")).lower() == "true"


def read_geojson(document: Any, path: Path, marker: Marker, ground: Ground) -> Plan:
    """The level in a parsed FeatureCollection, Feature or bare geometry."""
    plan, unmarked = Plan(list(ground.shapes)), []
    with expecting(path, "GeoJSON"):
        features = [_feature(feature, number) for number, feature in enumerate(_features(document), 1)]
        _survey_areas([feature for feature in features if not feature.is_link], marker, path)
        for feature in features:
            (_, properties, what), shapes = feature
            mark = marker.mark(feature.described, area_is_ours=feature.is_link)
            if mark == Mark() and str(properties.get("name")).lower() in ("obstacle", "wall"):
                mark = Mark(OBSTACLE)
            if mark.role != EXCLUDED:
                _check_kinds(feature.described, mark, marker.area_key)
            if mark.role != EXCLUDED and feature.is_link:
                link = [_link(shape, feature.described, mark, marker.area_key) for shape in shapes]
                plan.links += [(f"{path}: {what}", arguments) for arguments in link]
            elif mark.role is None and not mark.area:
                unmarked += [] if marker.floors_are_chosen else [feature]
            else:
                _add(plan, shapes, mark, properties)
        marker.warn_unused(path)
        if not ground.shapes:
            _add_unmarked(plan, unmarked, path)
        elif not plan.obstacles:
            plan.obstacles += [shape for feature in unmarked for shape in feature.shapes if shape.length]
        plan.floor_under_lone_areas()
        if not plan.walkable and plan.obstacles and not marker.floors_are_chosen:
            plan.walkable.append(_ground_under(plan.obstacles, ground))
        if not plan.walkable:
            raise EmptyMeshError('no polygon is floor: add one with the property "walkable": true')
        if everything := [shape for feature in features for shape in feature.shapes]:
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


def _feature(feature: Any, number: int) -> _Feature:
    properties, what = lower_keys(feature.get("properties") or {}), f"feature {number}"
    names = [str(properties[key]) for key in _NAMING_KEYS if key in properties]
    return _Feature(Described(names or [""], properties, what), list(_shapes(feature["geometry"], what)))


def _survey_areas(features: list[_Feature], marker: Marker, path: Path) -> None:
    has_area = np.array([feature.described.properties.get("area") is not None for feature in features])
    if not has_area.any():
        return
    shapes = np.array([shapely.GeometryCollection(feature.shapes) for feature in features])
    # Boxes are enough to tell a patch on the floor from a room beside it.
    boxes = shapely.envelope(shapes)
    on_floor, _ = shapely.STRtree(boxes[~has_area]).query(boxes, "covered_by")
    is_on_floor = np.bincount(on_floor, minlength=len(features)) > 0
    described = (feature.described for feature in features)
    marker.survey(zip(described, shapely.area(shapes).tolist(), is_on_floor.tolist(), strict=True), path)


def _ground_under(obstacles: list[Any], ground: Ground) -> Any:
    """A box for a file that holds only obstacles. By default there is room to walk round them all."""
    if ground.bounds is not None:
        low, high = checks.points(ground.bounds, "bounds", 2)
        margin = 2 * ground.agent_radius  # the mesh is cut at the bounds, with no wall to keep from
    else:
        low, high = shapely.total_bounds(obstacles).reshape(2, 2)
        margin = _MARGIN_SHARE * (high - low).max() + 2 * ground.agent_radius
        margin = margin if ground.margin is None else ground.margin
    return shapely.box(*(low - margin), *(high + margin))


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
                if member[0]:
                    shell, *holes = (_positions(ring, 3, what) for ring in filter(len, member))
                    columns = min(ring.shape[1] for ring in (shell, *holes))
                    yield shapely.Polygon(shell[:, :columns], [hole[:, :columns] for hole in holes])
            case _:
                raise InvalidInputError(f"{what} has the unknown geometry type {quoted(geometry['type'])}")


def _positions(rows: Any, least: int, what: str) -> Floats:
    """Rows of (x, y), or of (x, y, height) if every position has a height."""
    if all(isinstance(row, list) for row in rows):
        columns = 3 if all(len(row) > 2 and row[2] is not None for row in rows) else 2
        rows = [row[:columns] for row in rows]
    points = checks.coordinates(rows, f"the coordinates of {what}")
    if points.ndim != 2 or points.shape[1] < 2 or len(points) < least:
        raise InvalidInputError(
            f"{what} needs a list of at least {least} [x, y] positions, not {quoted(rows)}"
        )
    return points


def _check_kinds(feature: Described, mark: Mark, area_key: str) -> None:
    """Refuse values that would otherwise be passed over in silence."""
    _, properties, what = feature
    for key in ("walkable", "obstacle", area_key):
        if isinstance(properties.get(key), list | dict):
            raise InvalidInputError(
                f"{key!r} of {what} must be a single value, not {quoted(properties[key])}: "
                "rename the property if it means something else"
            )
    if mark.area is not None and not isinstance(properties.get("area_name"), str | None):
        raise InvalidInputError(f"'area_name' of {what} must be text, not {quoted(properties['area_name'])}")


def _add(plan: Plan, shapes: list[Any], mark: Mark, properties: Mapping[str, Any]) -> None:
    for shape in shapes:
        if mark.role == OBSTACLE or isinstance(shape, shapely.Polygon):
            plan.add(shape, mark)
    if mark.area is not None and isinstance(properties.get("area_name"), str):
        plan.area_names[mark.area] = properties["area_name"]


def _add_unmarked(plan: Plan, features: list[_Feature], path: Path) -> None:
    """Polygons that say nothing are floor. Warn where that is unlikely to be what was meant."""
    shapes = [shape for feature in features for shape in feature.shapes]
    if (
        len(features) > 1
        and not plan.walkable
        and all(each.described.properties.get("building") for each in features)
    ):
        warn(
            path, 'every feature is a building, and is read as floor: to walk around them, give obstacles="*"'
        )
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


def _link(shape: Any, feature: Described, mark: Mark, area_key: str) -> dict[str, Any]:
    _, properties, what = feature
    if not isinstance(shape, shapely.LineString):
        raise InvalidInputError(f"{what} is a link, so it must be a LineString")
    area = mark.area
    if area is None:  # a mark has no area where none is written, or where that makes an obstacle
        area = NOT_WALKABLE if str(properties.get(area_key) or "").strip() else WALKABLE
    return {
        "start": shape.coords[0][:2],
        "end": shape.coords[-1][:2],
        "bidirectional": truth(properties.get("bidirectional", True), f"'bidirectional' of {what}"),
        "area": area,
        **{key: properties[key] for key in _LINK_KEYS if properties.get(key) is not None},
    }

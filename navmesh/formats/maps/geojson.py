"""Reads GeoJSON levels. Each feature's properties say whether it is floor, an obstacle, an area or a link."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.maps.coordinates import check_heights, file_in_metres, lonlat_origin_of
from navmesh.formats.maps.marks import EXCLUDED, FLOOR, OBSTACLE, Description, Mark, Marker, lower_keys, truth
from navmesh.formats.maps.plan import Plan
from navmesh.formats.reading import expecting, quoted, warn
from navmesh.geometry.areas import NOT_WALKABLE, WALKABLE
from navmesh.support import checks
from navmesh.support.arrays import Floats

_NAMING_KEYS = ("type", "kind", "role", "class", "layer", "category")
_LINK_KEYS = ("width", "cost_modifier")
_MARGIN_SHARE = 0.05  # of the obstacles' extent
_ADVICE = 'give obstacles the property "obstacle": true, or name them with the obstacles option'


class Ground(NamedTuple):
    """The caller's options for what lies under a file's obstacles."""

    shapes: Sequence[Any] = ()  # floor that the caller gives
    bounds: Any = None  # failing any floor, the box that the caller wants
    margin: float | None = None  # how far a box of ground reaches past the obstacles
    agent_radius: float = 0


class _Feature(NamedTuple):
    description: Description
    shapes: list[Any]

    @property
    def is_link(self) -> bool:
        return str(self.description.properties.get("link")).lower() == "true"


class GeoJsonFile:
    """A parsed FeatureCollection, Feature or bare geometry. If it is in degrees, its shapes are put in metres."""

    def __init__(self, document: Any, path: Path, **degree_options: Any) -> None:
        """Takes the options of `lonlat_origin_of`. A file that `save` wrote has its own values for them."""
        with expecting(path, "GeoJSON"):
            features = [_feature(feature, number) for number, feature in enumerate(_features(document), 1)]
        shapes = [shape for feature in features for shape in feature.shapes]
        options = {key: document.get(key) for key in ("degrees", "lonlat_origin")}
        if given := {key: value for key, value in degree_options.items() if value is not None}:
            options = given
        self.lonlat_origin = lonlat_origin_of(shapes, str(document.get("crs", "")), **options)
        self._shapes = file_in_metres(shapes, self.lonlat_origin, path)
        placed = iter(self._shapes)
        self._features = [each._replace(shapes=[next(placed) for _ in each.shapes]) for each in features]
        self._path, self._y_down = path, document.get("y_down") is True

    def plan(self, marker: Marker, ground: Ground) -> Plan:
        """Returns the level. The shapes of `ground` are in world units."""
        path = self._path
        plan = Plan(list(ground.shapes), lonlat_origin=self.lonlat_origin, y_down=self._y_down)
        with expecting(path, "GeoJSON"):
            _survey_areas([feature for feature in self._features if not feature.is_link], marker, path)
            unmarked = [feature for feature in self._features if not _add_marked(plan, feature, marker, path)]
            marker.warn_unused(path)
            _add_ground(plan, [] if marker.floors_are_chosen else unmarked, marker, ground, path)
            if not plan.walkable:
                raise EmptyMeshError('no polygon is floor: add one with the property "walkable": true')
            check_heights(self._shapes, plan.walkable, path)
        return plan


def _add_marked(plan: Plan, feature: _Feature, marker: Marker, path: Path) -> bool:
    """Adds a feature to the plan as its mark says. Returns False if nothing says what it is."""
    description, shapes = feature
    mark = marker.mark(description, area_is_ours=feature.is_link)
    is_named_wall = str(description.properties.get("name")).lower() in ("obstacle", "wall")
    if mark == Mark() and is_named_wall and not feature.is_link:
        if marker.obstacles_are_chosen:
            marker.note_passed_over(description.what)
            return True
        mark = Mark(OBSTACLE)
    if mark.role == EXCLUDED:
        return True
    _check_property_types(description, mark, marker.area_key)
    if feature.is_link:
        links = [_link(shape, description, mark, marker.area_key) for shape in shapes]
        plan.links += [(f"{path}: {description.what}", arguments) for arguments in links]
    elif mark.role is None and not mark.area:
        return marker.passes_over(description)
    else:
        _add_shapes(
            plan,
            [marker.widened(shape, mark, [description]) for shape in shapes],
            mark,
            description.properties,
        )
    return True


def _add_ground(plan: Plan, unmarked: list[_Feature], marker: Marker, ground: Ground, path: Path) -> None:
    """Adds the floor that is not marked as such: the unmarked polygons, or a box round the obstacles."""
    shapes = [shape for feature in unmarked for shape in feature.shapes]
    is_given = bool(ground.shapes) or marker.floors_are_chosen
    if ground.margin is not None and (is_given or not plan.obstacles):
        reason = "walkable gives the floor" if is_given else "there are no obstacles"
        warn(path, f"margin is ignored, since {reason}")
    if ground.shapes and not plan.obstacles and not marker.obstacles_are_chosen:
        plan.obstacles += [shape for shape in shapes if shape.length]
    if not is_given:
        # In a town's map, what is left beside the buildings is lawns and car parks, and not the whole floor.
        is_doubtful = marker.obstacles_are_chosen and not plan.walkable and ground.margin is None
        share_outside = _share_outside(plan.obstacles, shapes) if is_doubtful else 0
        if plan.obstacles and (ground.margin is not None or share_outside > 0.5):
            _lay_ground_box(plan, ground)
            _warn_of_lines(shapes, path)
            return
        if share_outside:
            warn(
                path,
                "the unmarked polygons are read as the floor, but some obstacles stand outside them: give a margin "
                "for ground round all the obstacles, or name the floor with walkable",
            )
        _add_unmarked(plan, unmarked, path)
    plan.floor_under_lone_areas()
    if not plan.walkable and plan.obstacles and not is_given:
        _lay_ground_box(plan, ground)


def _share_outside(obstacles: list[Any], shapes: list[Any]) -> float:
    """Returns the share of the obstacles that touch none of the polygons among `shapes`."""
    if not obstacles:
        return 0
    floors = [shape for shape in shapes if isinstance(shape, shapely.Polygon)]
    tree = shapely.STRtree(shapely.make_valid(obstacles, method="structure"))
    _, touching = tree.query(shapely.make_valid(np.array(floors, object), method="structure"), "intersects")
    return 1 - len(np.unique(touching)) / len(obstacles)


def _features(document: Any) -> list[Any]:
    """Returns the list of features in a FeatureCollection, a Feature or a bare geometry."""
    kind = document["type"].lower()
    if kind == "topology":
        raise InvalidInputError("TopoJSON cannot be read: convert it to GeoJSON")
    if kind == "featurecollection":
        return document["features"]
    return [document if kind == "feature" else {"geometry": document}]


def _feature(feature: Any, number: int) -> _Feature:
    properties, what = lower_keys(feature.get("properties") or {}), f"feature {number}"
    names = [str(properties[key]) for key in _NAMING_KEYS if key in properties]
    return _Feature(Description(names or [""], properties, what), list(_shapes(feature["geometry"], what)))


def _survey_areas(features: list[_Feature], marker: Marker, path: Path) -> None:
    """Shows the marker every feature, so that it can decide what the property "area" means in this file."""
    has_area = np.array([feature.description.properties.get("area") is not None for feature in features])
    if not has_area.any():
        return
    shapes = np.array([shapely.GeometryCollection(feature.shapes) for feature in features])
    # Boxes are enough to tell a patch on the floor from a room beside it.
    boxes = shapely.envelope(shapes)
    on_floor, _ = shapely.STRtree(boxes[~has_area]).query(boxes, "covered_by")
    is_on_floor = np.bincount(on_floor, minlength=len(features)) > 0
    description = (feature.description for feature in features)
    marker.survey(zip(description, shapely.area(shapes).tolist(), is_on_floor.tolist(), strict=True), path)


def _lay_ground_box(plan: Plan, ground: Ground) -> None:
    """Adds a box of floor round the obstacles. By default there is room to walk round them all."""
    if ground.bounds is not None:
        low, high = checks.points(ground.bounds, "bounds", 2)
        margin = 2 * ground.agent_radius  # the mesh is cut at the bounds, with no wall to keep from
    else:
        low, high = shapely.total_bounds(plan.obstacles).reshape(2, 2)
        margin = _MARGIN_SHARE * (high - low).max() + 2 * ground.agent_radius
        margin = margin if ground.margin is None else ground.margin
    plan.walkable.append(shapely.box(*(low - margin), *(high + margin)))
    plan.is_outdoors = True


def _shapes(geometry: Any, what: str) -> Iterator[Any]:
    """Yields the single points, lines and polygons of a GeoJSON geometry."""
    if geometry is None:
        return
    kind = geometry["type"].lower()
    if kind == "geometrycollection":
        for member in geometry["geometries"]:
            yield from _shapes(member, what)
        return
    members = geometry["coordinates"] if kind.startswith("multi") else [geometry["coordinates"]]
    for member in filter(len, members):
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
    """Returns at least `least` rows of (x, y), or of (x, y, height) if every position has a height."""
    if all(isinstance(row, list) for row in rows):
        columns = 3 if all(len(row) > 2 and row[2] is not None for row in rows) else 2
        rows = [row[:columns] for row in rows]
    points = checks.coordinates(rows, f"the coordinates of {what}")
    if points.ndim != 2 or points.shape[1] < 2 or len(points) < least:
        raise InvalidInputError(
            f"{what} needs a list of at least {least} [x, y] positions, not {quoted(rows)}"
        )
    return points


def _check_property_types(feature: Description, mark: Mark, area_key: str) -> None:
    """Refuses values of the wrong type, which would otherwise be ignored in silence."""
    _, properties, what = feature
    for key in ("walkable", "obstacle", area_key):
        if isinstance(properties.get(key), list | dict):
            raise InvalidInputError(
                f"{key!r} of {what} must be a single value, not {quoted(properties[key])}: "
                "rename the property if it means something else"
            )
    if mark.area is not None and not isinstance(properties.get("area_name"), str | None):
        raise InvalidInputError(f"'area_name' of {what} must be text, not {quoted(properties['area_name'])}")


def _add_shapes(plan: Plan, shapes: list[Any], mark: Mark, properties: Mapping[str, Any]) -> None:
    for shape in shapes:
        if mark.role == OBSTACLE or isinstance(shape, shapely.Polygon):
            plan.add(shape, mark)
    if mark.area is not None and isinstance(properties.get("area_name"), str):
        plan.area_names[mark.area] = properties["area_name"]


def _add_unmarked(plan: Plan, features: list[_Feature], path: Path) -> None:
    """Adds the unmarked polygons as floor, and warns where that is unlikely to be what was meant."""
    shapes = [shape for feature in features for shape in feature.shapes]
    are_buildings = all(each.description.properties.get("building") for each in features)
    if are_buildings and len(features) > 1 and not plan.walkable:
        warn(
            path, 'every feature is a building, and is read as floor: to walk around them, give obstacles="*"'
        )
    polygons = [shape for shape in shapes if isinstance(shape, shapely.Polygon)]
    for polygon in polygons:
        plan.add(polygon, Mark(FLOOR))
    _warn_of_lines(shapes, path)
    if polygons:
        floors = shapely.make_valid(plan.walkable, method="structure")
        inner, _ = shapely.STRtree(floors).query(floors[-len(polygons) :], "covered_by")
        # Each polygon is covered by itself.
        if hidden := np.count_nonzero(np.bincount(inner) > 1):
            warn(path, f"{hidden} unmarked polygons lie inside other floor, and change nothing: {_ADVICE}")


def _warn_of_lines(unmarked: list[Any], path: Path) -> None:
    if lines := sum(isinstance(shape, shapely.LineString) for shape in unmarked):
        warn(path, f"{lines} unmarked lines are ignored: {_ADVICE}")


def _link(shape: Any, feature: Description, mark: Mark, area_key: str) -> dict[str, Any]:
    """Returns the arguments of `add_link` for a line."""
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

"""Opens 2D levels for `load` and `Sight`.

`MAP_READERS` reads each kind of file into a `Plan` of shapes or a `Grid` of cells, and `build_map` builds its mesh.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.api.arguments import area_pairs, pick
from navmesh.api.building import from_grid, mesh_of_polygons
from navmesh.api.cropping import add_link_within
from navmesh.api.navmesh import NavMesh
from navmesh.errors import FileFormatError, InvalidInputError
from navmesh.formats.documents import parse_json
from navmesh.formats.exports import floor_and_thin_walls
from navmesh.formats.maps.coordinates import bounds_in_metres, projected
from navmesh.formats.maps.geojson import GeoJsonFile, Ground
from navmesh.formats.maps.marks import Marker
from navmesh.formats.maps.movingai import read_map
from navmesh.formats.maps.occupancy import read_image, read_ros_map, ros_map_of, without_specks
from navmesh.formats.maps.plan import Grid, Plan
from navmesh.formats.maps.polymesh import read_mesh
from navmesh.formats.maps.tiled.document import read_document
from navmesh.formats.maps.tiled.level import read_tiled
from navmesh.formats.maps.wkt import read_wkt
from navmesh.formats.reading import read_text, warn
from navmesh.geometry.frame import Frame
from navmesh.geometry.lonlat import LonLat
from navmesh.geometry.polygons import as_geometries
from navmesh.support import checks

_FLAT = ("agent_radius", "areas", "bounds")
_GRID = ("cell_size", "origin")
_MARKS = ("walkable", "obstacles", "area_by_name", "exclude", "area_property", "line_width")
_DEGREES = ("degrees", "lonlat_origin")


def build_map(level: Grid | Plan, options: dict[str, Any]) -> NavMesh:
    """Builds the mesh of a level. The options `areas` and `bounds` are in the coordinates of its file."""
    if isinstance(level, Grid):
        return from_grid(
            level.passable, cell_size=level.cell_size, origin=level.origin, **pick(options, *_FLAT)
        )
    origin, bounds = level.lonlat_origin, _bounds(options, level.lonlat_origin)
    areas = level.areas + [
        (projected(as_geometries(shape, name), origin, name) if origin else shape, area)
        for shape, area, name in area_pairs(options.get("areas", ()))
    ]
    radius = options.get("agent_radius", 0)
    mesh = mesh_of_polygons(level.walkable, level.obstacles, radius, areas, bounds, Frame(None, origin))
    mesh.y_down = level.y_down
    for area, name in level.area_names.items():
        if name and name not in mesh.area_names.values():
            mesh.area_names[area] = name
    for where, link in level.links:
        try:
            add_link_within(mesh, link, bounds)
        except InvalidInputError as error:
            raise FileFormatError(f"{where}: {error}") from None
    return mesh


def are_names(value: Any) -> bool:
    """Tells whether an option holds patterns of names, and not shapes."""
    is_list = isinstance(value, Collection) and not isinstance(value, Mapping)
    return is_list and all(isinstance(each, str) for each in value)


def read_geojson_document(document: Any, path: Path, options: dict[str, Any]) -> Plan:
    """Returns the level in parsed GeoJSON. `path` names it in messages."""
    marks, floors = pick(options, *_MARKS), options.get("walkable", "")
    if isinstance(floors, Iterator):
        floors = marks["walkable"] = list(floors)
    shapes = [] if are_names(floors) else as_geometries(marks.pop("walkable"), "walkable")
    marker, margin = Marker(**marks), options.get("margin")
    file = GeoJsonFile(document, path, **pick(options, *_DEGREES))
    ground = Ground(
        list(projected(shapes, file.lonlat_origin, "walkable")),
        _bounds(options, file.lonlat_origin),
        None if margin is None else checks.distance(margin, "margin"),
        checks.distance(options.get("agent_radius", 0), "agent_radius"),
    )
    return file.plan(marker, ground)


def _bounds(options: dict[str, Any], origin: LonLat | None) -> Any:
    """Returns the option `bounds`, in metres if the map is in degrees."""
    bounds = options.get("bounds")
    return bounds if bounds is None or origin is None else bounds_in_metres(bounds, origin)


def _read_geojson(path: Path, options: dict[str, Any]) -> Plan:
    return read_geojson_document(parse_json(read_text(path), path), path, options)


def _read_polygon_mesh(path: Path, options: dict[str, Any]) -> Plan:
    floor, walls = floor_and_thin_walls(read_mesh(path))
    return Plan([floor], list(walls))


def _read_image(path: Path, options: dict[str, Any]) -> Grid:
    grid = Grid(read_image(path, **pick(options, "threshold", "invert")), **pick(options, *_GRID))
    if "cell_size" not in options and (ros_map := ros_map_of(path)):
        warn(
            path,
            f"this is read in pixels, with y running down. For the map's metres and origin, open {ros_map}; "
            "to keep pixels, give a cell size of 1",
        )
    passable = without_specks(grid.passable, grid.cell_size, options.get("min_obstacle_area", 0))
    return grid._replace(passable=passable)


def _read_tiled(path: Path, options: dict[str, Any]) -> Plan:
    marker = Marker(**pick(options, *_MARKS))
    return read_tiled(read_document(path), path, marker, **pick(options, *_GRID))


class MapReader(NamedTuple):
    """The function that reads one kind of 2D file, the options that it takes, and whether its y runs down."""

    read: Callable[[Path, dict[str, Any]], Grid | Plan]
    options: tuple[str, ...]
    y_down: bool = False


MAP_READERS = {
    "polygon mesh": MapReader(_read_polygon_mesh, _FLAT),
    "Moving AI": MapReader(
        lambda path, options: Grid(read_map(path), **pick(options, *_GRID)), _FLAT + _GRID, y_down=True
    ),
    "image": MapReader(
        _read_image, (*_FLAT, *_GRID, "threshold", "invert", "min_obstacle_area"), y_down=True
    ),
    "ROS map": MapReader(
        lambda path, options: read_ros_map(path, **pick(options, "min_obstacle_area")),
        (*_FLAT, "min_obstacle_area"),
    ),
    "WKT": MapReader(lambda path, options: read_wkt(path, **pick(options, *_DEGREES)), _FLAT + _DEGREES),
    "GeoJSON": MapReader(_read_geojson, (*_FLAT, *_MARKS, *_DEGREES, "margin")),
    "Tiled": MapReader(_read_tiled, _FLAT + _MARKS + _GRID, y_down=True),
}

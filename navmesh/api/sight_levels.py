"""Reads the walls from whatever a caller gives `Sight` as a level."""

import numbers
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from navmesh.api.arguments import pick
from navmesh.api.building import from_grid, from_polygons
from navmesh.api.files import (
    BAKE_OPTIONS,
    MODEL_OPTIONS,
    check_options,
    is_geojson,
    kind_of_content,
    load,
    read_geojson_dict,
)
from navmesh.api.maps import MAP_READERS, are_names, build_map
from navmesh.api.navmesh import NavMesh
from navmesh.api.sight_walls import FlatWalls, SolidWalls
from navmesh.errors import InvalidInputError
from navmesh.formats.kinds import HEIGHTMAP_KINDS, MODEL_KINDS, is_export
from navmesh.formats.maps.plan import Grid, Plan
from navmesh.formats.models.level import as_sources, file_options
from navmesh.formats.reading import as_path
from navmesh.geometry.frame import Frame

_POLYGONS, _GRID, _MODEL = "a level of polygons", "a grid", "a 3D level"
_POLYGON_OPTIONS = ("obstacles", "agent_radius", "areas", "bounds")
_GRID_OPTIONS = ("cell_size", "origin", "agent_radius", "areas", "cell_areas", "bounds")
_HORIZON = 10  # how far sight reaches past a map with no outer wall, in widths of the map
_NO_WALLS = "is a finished navmesh, which has lost its walls: give the level that it was built from"


def walls_of(level: Any, mesh: NavMesh | None, options: dict[str, Any]) -> FlatWalls | SolidWalls:
    """Returns the walls of a level, in the axes or the metres of `mesh` unless the options say otherwise."""
    if isinstance(level, NavMesh):
        raise InvalidInputError(f"level {_NO_WALLS}, and this as mesh=")
    if isinstance(level, str | bytes | os.PathLike):
        return _of_file(as_path(level), mesh, options)
    if (
        is_geojson(level)
        and not isinstance(level, shapely.Geometry)
        and are_names(options.get("obstacles", ""))
    ):
        return _of_map(read_geojson_dict(level, _in_metres_of(mesh, options)), options)
    level = list(level) if isinstance(level, Iterator) else level
    kind = _kind_in_memory(level)
    if kind == _MODEL:
        return _of_model(level, _MODEL, mesh, options)
    check_options(options, _GRID_OPTIONS if kind == _GRID else _POLYGON_OPTIONS, kind)
    build = from_grid if kind == _GRID else from_polygons
    return FlatWalls(build(level, **_without_margin(options)))


def _kind_in_memory(level: Any) -> str:
    """Returns the kind of a level that is not a file, going by its innermost first item.

    A shape or a 2D point means polygons, a flag means a grid, and anything else a 3D level.
    """
    item, size, depth = level, 0, 0
    while (isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0) and depth < 32:
        if is_geojson(item) or len(item) == 0:
            return _POLYGONS if is_geojson(item) or depth == 0 else _MODEL
        item, size, depth = next(iter(item)), len(item), depth + 1
    if isinstance(item, bool | np.bool_) or (depth == 2 and size > 2):
        return _GRID
    return _POLYGONS if is_geojson(item) or (size == 2 and isinstance(item, numbers.Real)) else _MODEL


def _of_file(path: Path, mesh: NavMesh | None, options: dict[str, Any]) -> FlatWalls | SolidWalls:
    """Returns the walls of a level's file, or raises an error if it is of a kind that has none."""
    kind = kind_of_content(path, options)
    if kind in HEIGHTMAP_KINDS:
        return _of_heightmap(path, mesh, options)
    if reader := MAP_READERS.get(kind):
        check_options(options, reader.options, f"the {kind} file {path}")
        options = _in_metres_of(mesh, options) if "lonlat_origin" in reader.options else options
        return _of_map(reader.read(path, options), options)
    if kind == "Unity scene":
        raise InvalidInputError(f"{path} is a Unity scene: use load_scene(path).sight()")
    if kind not in MODEL_KINDS or is_export(path):
        raise InvalidInputError(f"{path} {_NO_WALLS}")
    return _of_model(path, f"the {kind} file {path}", mesh, options)


def _of_map(level: Grid | Plan, options: dict[str, Any]) -> FlatWalls:
    """Returns the walls of a 2D file. Outdoors, the edge of the ground is moved far away, since it is no wall."""
    if isinstance(level, Plan):
        level = replace(level, links=[], areas=[])
        if level.is_outdoors:
            low, high = shapely.total_bounds(level.walkable).reshape(2, 2)
            reach = _HORIZON * (high - low).max()
            level.walkable = [shapely.box(*(low - reach), *(high + reach))]
    return FlatWalls(build_map(level, _without_margin(options)))


def _of_heightmap(path: Path, mesh: NavMesh | None, options: dict[str, Any]) -> SolidWalls:
    """Returns all of a terrain as walls, since ground blocks sight even where nobody can walk."""
    placing: Any = {"up": (mesh and mesh.up) or "y", **_in_metres_of(mesh, _without_margin(options))}
    placing |= {"max_slope": 90, "obstacles": None, "cell_areas": None}
    ground = load(path, **placing)
    vertices, triangles, _ = ground.calculate_triangulation(detail=True)
    return SolidWalls.of(as_sources((vertices, triangles)), Frame.with_up(ground.up))


def _of_model(level: Any, what: str, mesh: NavMesh | None, options: dict[str, Any]) -> SolidWalls:
    check_options(options, BAKE_OPTIONS + MODEL_OPTIONS * isinstance(level, Path), what)
    up = options.get("up") or getattr(options.get("settings"), "up", None) or (mesh and mesh.up) or "y"
    sources = as_sources(level, options=file_options(**pick(options, *MODEL_OPTIONS)))
    return SolidWalls.of(sources, Frame.with_up(up))


def _without_margin(options: dict[str, Any]) -> dict[str, Any]:
    """Drops the options that would move the walls. A cut at `bounds` would be a wall, and walls outside block too."""
    return {name: value for name, value in options.items() if name not in ("agent_radius", "bounds")}


def _in_metres_of(mesh: NavMesh | None, options: dict[str, Any]) -> dict[str, Any]:
    """Returns the options with the mesh's `lonlat_origin`, if it has one and they do not."""
    return {"lonlat_origin": mesh.lonlat_origin, **options} if mesh and mesh.lonlat_origin else options

"""Opening any supported file as a NavMesh."""

import dataclasses
import difflib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.api.building import from_grid, from_polygons
from navmesh.api.cropping import add_link_within, cropped
from navmesh.api.navmesh import NavMesh
from navmesh.api.triangles import from_triangles
from navmesh.baking.settings import BakeSettings
from navmesh.errors import EmptyMeshError, FileFormatError, InvalidInputError
from navmesh.formats.detour.reader import read_detour
from navmesh.formats.documents import parse_json
from navmesh.formats.embedding import read_embedded
from navmesh.formats.exports import floor_and_thin_walls
from navmesh.formats.kinds import SCENE_KINDS, is_export, kind_of
from navmesh.formats.maps.geojson import Ground, read_geojson
from navmesh.formats.maps.marks import Marker
from navmesh.formats.maps.movingai import read_map
from navmesh.formats.maps.occupancy import read_image, read_ros_map, ros_map_of
from navmesh.formats.maps.plan import Grid, Plan
from navmesh.formats.maps.polymesh import read_mesh
from navmesh.formats.maps.specks import without_specks
from navmesh.formats.maps.tiled.document import read_document
from navmesh.formats.maps.tiled.level import read_tiled
from navmesh.formats.maps.wkt import read_wkt
from navmesh.formats.native.content import read_saved
from navmesh.formats.reading import as_path, expecting, fault, read_text, warn
from navmesh.formats.scenes.level import LevelFile, file_options
from navmesh.formats.scenes.scene import read_parts
from navmesh.geometry.frame import FLAT
from navmesh.geometry.polygons import as_geometries
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.support import checks
from navmesh.support.arrays import Progress

_FLAT = ("agent_radius", "areas", "bounds")
_GRID = ("cell_size", "origin")
_MARKS = ("walkable", "obstacles", "area_by_name", "exclude", "area_property")
_FLAGS = ("include_flags", "exclude_flags")
_SCENE = ("area_by_name", "exclude", "scale")
_READY = ("up", "agent_radius", "agent_height", "step_height", "weld_distance", "bounds")
_BAKE = (
    *(field.name for field in dataclasses.fields(BakeSettings)),
    "settings",
    "areas",
    "bounds",
    "reachable_from",
    "workers",
    "executor",
)
_UNITY_ASSET = ("position", "rotation", "object_id", "dimensions")
_UNITY_SCENE = (
    *("agent_type", "from_geometry", "dimensions", "workers", "executor"),
    *(field.name for field in dataclasses.fields(BakeSettings)),
)


def load(path: Any, *, baked: bool = False, progress: Progress | None = None, **options: Any) -> NavMesh:
    """Open a ready mesh, or build one from level geometry. The extension gives the format.

    Args:
        path: One of these files, each with the `options` that it takes. Lengths are in world units.

            - Any file: `bounds`, as for `bake`.
            - Unity's .asset: `position` and `rotation` (a quaternion) of its NavMeshSurface; `object_id`; and
              `dimensions=2` for a 2D game's. The pose in the file is stale if the surface has moved since.
            - Unity's .unity and .prefab: `agent_type`, an id or a name; and `dimensions`, as for `load_scene`.
              `from_geometry`, or any field of `BakeSettings`, bakes it here, as does a scene with no baked data.
            - A Detour tile set, such as .bin or habitat-sim's .navmesh: `include_flags` and `exclude_flags`.
            - An .obj or .glb that `save` wrote: none. Any option has it read as the next kind.
            - .obj, .gltf, .glb, .fbx, .stl, .ply: those of `bake` and `BakeSettings`; `area_by_name`, which maps
              names of objects or materials to areas; `exclude`, names to leave out; and `scale`.
            - .geojson, .tmx, .tmj: `walkable`, `obstacles` and `exclude`, which list names of layers or
              values of properties; `area_by_name`; and `area_property`, the property that holds area numbers.
            - .geojson with only obstacles, such as buildings: `walkable` may be the ground's own shape.
              Otherwise the ground is a box that reaches `margin` past them.
            - .map, .tmx, .tmj and images: `cell_size` and `origin`. Images: `threshold` and `invert`.
            - Images and a ROS map's .yaml: `min_obstacle_area`, in world units squared. Blocked specks that
              are smaller become floor. The default, 0, keeps them all.
            - All of those 2D files, and .wkt, .mesh and a ROS map's .yaml: `agent_radius` and `areas`.
        baked: Take a 3D file as a ready navmesh, with the options of `from_triangles`, and do not bake it.
        progress: Called with (done, total) while a level is baked.

    Raises:
        FileAccessError: The file cannot be opened.
        FileFormatError: It is damaged, ambiguous, too large or of a kind that cannot be read.
        InvalidInputError: An option is wrong, or does not apply to this kind of file.
    """
    path = as_path(path)
    kind = kind_of(path)
    if checks.flag(baked, "baked") and kind in SCENE_KINDS:
        kind = "baked 3D"
    elif options.keys() <= {"bounds"} and is_export(path):
        kind = "export"
    elif kind == "JSON":
        kind = _json_kind(path)
    opener = _OPENERS[kind]
    bounds = None if "bounds" in opener.options else options.pop("bounds", None)
    _check_options(options, opener.options, kind, path)
    try:
        mesh = opener.open(path, {**options, "progress": progress})
        mesh._world.is_mirrored |= opener.is_mirrored
        return mesh if bounds is None else cropped(mesh, bounds)
    except EmptyMeshError as error:
        if str(error).startswith(str(path)):
            raise
        raise EmptyMeshError(f"{path}: {error}") from None


def _json_kind(path: Path) -> str:
    document = parse_json(read_text(path), path)
    if isinstance(document, dict) and "tilewidth" in document:
        return "Tiled"
    if isinstance(document, dict) and "type" in document:
        return "GeoJSON"
    raise fault(path, "this JSON is neither GeoJSON nor a Tiled map")


def _check_options(options: dict[str, Any], known: tuple[str, ...], kind: str, path: Path) -> None:
    for name in options:
        if name not in known:
            guesses = difflib.get_close_matches(name, known, 1, 0.7) or [
                each for each in known if name in each
            ]
            mend = (
                f"did you mean {guesses[0]}?" if guesses else f"it takes {', '.join(known) or 'no options'}"
            )
            if kind in ("navmesh", "Unity", "Detour") and name in _BAKE:
                mend = "it is already baked, so bake its level again to change a setting"
                if name == "agent_radius":
                    mend += ". For a wider agent, query with QueryFilter(clearance=...) or `navmesh path --clearance`"
            raise InvalidInputError(f"{name} does not apply to the {kind} file {path}: {mend}")


def _pick(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def _open_saved(path: Path, options: dict[str, Any]) -> NavMesh:
    saved = read_saved(path)
    with expecting(path, ".navmesh data"):
        return NavMesh._from_saved(saved)


def _open_export(path: Path, options: dict[str, Any]) -> NavMesh:
    embedded = read_embedded(path)
    if embedded and embedded.is_current:
        with expecting(path, "exported navmesh"):
            return NavMesh._from_saved(embedded.saved)
    warn(path, "it was changed after it was saved, so only its triangles are read, as with baked=True")
    if embedded is None or embedded.saved.data.frame.up is None:
        return _open_baked(path, {})
    data = embedded.saved.data
    sizes = dict(zip(("agent_radius", "agent_height", "step_height"), data.agent, strict=False))
    mesh = _open_baked(path, {"up": data.frame.up, **sizes})
    mesh.left_handed = embedded.saved.is_mirrored
    return mesh


def _open_detour(path: Path, options: dict[str, Any]) -> NavMesh:
    return NavMesh._around(read_detour(path, **_pick(options, *_FLAGS)))


def _open_unity(path: Path, options: dict[str, Any]) -> NavMesh:
    from navmesh.api.unity import open_asset

    return open_asset(path, **_pick(options, *_UNITY_ASSET))


def _open_unity_scene(path: Path, options: dict[str, Any]) -> NavMesh:
    from navmesh.api.unity import open_scene_mesh

    return open_scene_mesh(path, **options)


def _open_level(path: Path, options: dict[str, Any]) -> NavMesh:
    from navmesh.api.baking import bake

    level = LevelFile(path, file_options(**_pick(options, *_SCENE)))
    return bake(level, **_pick(options, *_BAKE, "progress"))


def _open_baked(path: Path, options: dict[str, Any]) -> NavMesh:
    parts = read_parts(path, **_pick(options, *_SCENE))
    corners = np.concatenate([part.vertices[part.triangles.ravel()] for part, _ in parts])
    areas = np.repeat([area for _, area in parts], [len(part.triangles) for part, _ in parts])
    return from_triangles(corners, np.arange(len(corners)), triangle_areas=areas, **_pick(options, *_READY))


def _open_polygon_mesh(path: Path, options: dict[str, Any]) -> NavMesh:
    surface = read_mesh(path)
    if checks.distance(options.get("agent_radius", 0), "agent_radius") == 0 and not _pick(
        options, "areas", "bounds"
    ):
        return NavMesh._from_data(NavMeshData(surface, FLAT))
    floor, walls = floor_and_thin_walls(surface)
    return _build(Plan([floor], list(walls)), options)


def _open_map(path: Path, options: dict[str, Any]) -> NavMesh:
    return _build(Grid(read_map(path), **_pick(options, *_GRID)), options)


def _open_image(path: Path, options: dict[str, Any]) -> NavMesh:
    grid = Grid(read_image(path, **_pick(options, "threshold", "invert")), **_pick(options, *_GRID))
    if "cell_size" not in options and (ros_map := ros_map_of(path)):
        warn(
            path,
            f"this is read in pixels, with y running down. For the map's metres and origin, open {ros_map}; "
            "to keep pixels, give a cell size of 1",
        )
    passable = without_specks(grid.passable, grid.cell_size, options.get("min_obstacle_area", 0))
    return _build(grid._replace(passable=passable), options)


def _open_ros_map(path: Path, options: dict[str, Any]) -> NavMesh:
    return _build(read_ros_map(path, **_pick(options, "min_obstacle_area")), options)


def _open_geojson(path: Path, options: dict[str, Any]) -> NavMesh:
    marks, floors = _pick(options, *_MARKS), options.get("walkable", "")
    if isinstance(floors, Iterator):
        floors = marks["walkable"] = list(floors)
    is_named = (
        isinstance(floors, Collection)
        and not isinstance(floors, Mapping)
        and all(isinstance(each, str) for each in floors)
    )
    margin = options.get("margin")
    ground = Ground(
        [] if is_named else as_geometries(marks.pop("walkable"), "walkable"),
        options.get("bounds"),
        None if margin is None else checks.distance(margin, "margin"),
        checks.distance(options.get("agent_radius", 0), "agent_radius"),
    )
    document = parse_json(read_text(path), path)
    mesh = _build(read_geojson(document, path, Marker(**marks), ground), options)
    mesh.y_down = document.get("y_down") is True
    return mesh


def _open_tiled(path: Path, options: dict[str, Any]) -> NavMesh:
    marker = Marker(**_pick(options, *_MARKS))
    return _build(read_tiled(read_document(path), path, marker, **_pick(options, *_GRID)), options)


def _build(level: Grid | Plan, options: dict[str, Any]) -> NavMesh:
    if isinstance(level, Grid):
        return from_grid(
            level.passable, cell_size=level.cell_size, origin=level.origin, **_pick(options, *_FLAT)
        )
    try:
        areas = [*level.areas, *options.get("areas", ())]
    except TypeError:
        raise InvalidInputError("areas must be a list of (shape, area) pairs") from None
    mesh = from_polygons(
        level.walkable, level.obstacles, areas=areas, **_pick(options, "agent_radius", "bounds")
    )
    for area, name in level.area_names.items():
        if name and name not in mesh.area_names.values():
            mesh.area_names[area] = name
    for where, link in level.links:
        try:
            add_link_within(mesh, link, options.get("bounds"))
        except InvalidInputError as error:
            raise FileFormatError(f"{where}: {error}") from None
    return mesh


class _Opener(NamedTuple):
    open: Callable[[Path, dict[str, Any]], NavMesh]
    options: tuple[str, ...]
    is_mirrored: bool = False  # its y runs down, or its axes are left-handed


_OPENERS = {
    "navmesh": _Opener(_open_saved, ()),
    "Unity": _Opener(_open_unity, _UNITY_ASSET),
    "Unity scene": _Opener(_open_unity_scene, _UNITY_SCENE),
    "Detour": _Opener(_open_detour, _FLAGS),
    "export": _Opener(_open_export, ()),
    **dict.fromkeys(SCENE_KINDS, _Opener(_open_level, _BAKE + _SCENE)),
    "baked 3D": _Opener(_open_baked, _READY + _SCENE),
    "polygon mesh": _Opener(_open_polygon_mesh, _FLAT),
    "Moving AI": _Opener(_open_map, _FLAT + _GRID, is_mirrored=True),
    "image": _Opener(
        _open_image, (*_FLAT, *_GRID, "threshold", "invert", "min_obstacle_area"), is_mirrored=True
    ),
    "ROS map": _Opener(_open_ros_map, (*_FLAT, "min_obstacle_area")),
    "WKT": _Opener(lambda path, options: _build(read_wkt(path), options), _FLAT),
    "GeoJSON": _Opener(_open_geojson, (*_FLAT, *_MARKS, "margin")),
    "Tiled": _Opener(_open_tiled, _FLAT + _MARKS + _GRID, is_mirrored=True),
}

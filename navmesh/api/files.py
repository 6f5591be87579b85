"""`load`, which opens any supported file as a NavMesh.

`_OPENERS`, at the end, has an entry for each kind of file: the function that opens it, and the options that it takes.
"""

import dataclasses
import difflib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from navmesh.api import heightmap_files
from navmesh.api.arguments import pick
from navmesh.api.building import from_triangles
from navmesh.api.cropping import cropped
from navmesh.api.maps import MAP_READERS, MapReader, build_map, read_geojson_document
from navmesh.api.navmesh import NavMesh
from navmesh.api.options import LoadOptions
from navmesh.baking.facing import looks_z_up
from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.detour.reader import read_detour
from navmesh.formats.documents import as_json, parse_json
from navmesh.formats.embedding import read_embedded
from navmesh.formats.kinds import MIRRORED_MARK, MODEL_KINDS, is_export, kind_of
from navmesh.formats.maps.plan import Plan
from navmesh.formats.maps.polymesh import read_mesh
from navmesh.formats.models.level import LevelFile, file_options, read_parts
from navmesh.formats.models.parts import placed
from navmesh.formats.native.content import read_saved
from navmesh.formats.reading import as_path, expecting, fault, read_text, warn
from navmesh.geometry.frame import FLAT
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.support import checks
from navmesh.support.arrays import Progress

GEOJSON_DICT = Path("the GeoJSON dict")  # for messages
_FLAGS = ("include_flags", "exclude_flags")
MODEL_OPTIONS = ("area_by_name", "exclude", "scale")
_READY = ("up", "agent_radius", "agent_height", "step_height", "weld_distance", "bounds")
BAKE_OPTIONS = (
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


def load(
    path: Any, *, baked: bool = False, progress: Progress | bool | None = None, **options: Unpack[LoadOptions]
) -> NavMesh:
    """Opens a ready mesh, or builds one from a level's file. The extension gives the format.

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
              values of properties; `area_by_name`; `area_property`, the property that holds area numbers; and
              `line_width`, a number or one for each pattern, which makes strips of footways and fences.
            - .geojson, or the same as a dict, with no floor under its obstacles: `walkable` may be the ground's own
              shape. Otherwise the ground is a box that reaches `margin` past them.
            - .geojson and .wkt in degrees, which open in metres: `lonlat_origin`, the point that becomes (0, 0);
              and `degrees`, to say whether they are. Shapes and `bounds` in options are then in degrees too.
            - .map, .tmx, .tmj and images: `cell_size` and `origin`. Images: `threshold` and `invert`.
            - Images and a ROS map's .yaml: `min_obstacle_area`, in world units squared. Blocked specks that
              are smaller become floor. The default, 0, keeps them all.
            - All of those 2D files, and .wkt, .mesh and a ROS map's .yaml: `agent_radius` and `areas`.
            - Heightmaps, which are a grey picture with `height_scale`, Unity's .raw, or a GeoTIFF: those of
              `from_heightmap`; `height_scale`, the height of white; `flip_rows`; and for .raw, `byte_order`.
              A GeoTIFF brings its own scales and origin. There `height_scale` multiplies the heights, `cell_size`
              resamples them, and one in degrees takes `lonlat_origin`.
        baked: Take a 3D file as a ready navmesh, with the options of `from_triangles`, and do not bake it.
        progress: As for `bake`, if the level has to be baked.

    Raises:
        FileAccessError: The file cannot be opened.
        FileFormatError: It is damaged, ambiguous, too large or of a kind that cannot be read.
        InvalidInputError: An option is wrong, or does not apply to this kind of file.

    Examples:
        >>> nm.from_polygons(shapely.box(0, 0, 10, 10)).save("room.navmesh")
        >>> nm.load("room.navmesh")
        <NavMesh 2D, 2 triangles, agent radius 0>
    """
    return _load(path, checks.flag(baked, "baked"), progress, dict(options))


def _load(source: Any, baked: bool, progress: Progress | bool | None, options: dict[str, Any]) -> NavMesh:
    """Finds the opener for a file's kind, checks the options against it, and opens the file.

    If the opener cannot cut the ground to `bounds` itself, the finished mesh is cropped.
    """
    if is_geojson(source):
        return build_map(read_geojson_dict(source, options), options)
    path = as_path(source)
    kind = kind_of_content(path, options)
    if baked and kind in MODEL_KINDS:
        kind = "baked 3D"
    elif options.keys() <= {"bounds"} and is_export(path):
        kind = "export"
    opener = _OPENERS[kind]
    bounds = None if "bounds" in opener.options else options.pop("bounds", None)
    check_options(options, opener.options, f"the {kind} file {path}", kind in ("navmesh", "Unity", "Detour"))
    try:
        mesh = opener.open(path, {**options, "progress": progress})
        mesh._world.is_mirrored |= opener.is_mirrored
        return mesh if bounds is None else cropped(mesh, bounds)
    except EmptyMeshError as error:
        if str(error).startswith(str(path)):
            raise
        raise EmptyMeshError(f"{path}: {error}") from None


def is_geojson(source: Any) -> bool:
    """Tells whether a level is GeoJSON in memory: a dict, or an object that gives one, as a GeoDataFrame does."""
    return isinstance(source, Mapping) or "__geo_interface__" in dir(source)


def read_geojson_dict(source: Any, options: dict[str, Any]) -> Plan:
    """Reads GeoJSON that is in memory, as if it were a file."""
    check_options(options, MAP_READERS["GeoJSON"].options, str(GEOJSON_DICT))
    document = as_json(dict(getattr(source, "__geo_interface__", source)), GEOJSON_DICT)
    return read_geojson_document(document, GEOJSON_DICT, options)


def kind_of_content(path: Path, options: dict[str, Any]) -> str:
    """Returns the kind of a file. The extension tells, except for .json, which has to be read."""
    if (kind := kind_of(path, options)) != "JSON":
        return kind
    document = parse_json(read_text(path), path)
    if isinstance(document, dict) and "tilewidth" in document:
        return "Tiled"
    if isinstance(document, dict) and "type" in document:
        return "GeoJSON"
    raise fault(path, "this JSON is neither GeoJSON nor a Tiled map")


def check_options(
    options: dict[str, Any], known: tuple[str, ...], level: str, is_baked: bool = False
) -> None:
    """Refuses an option that is not `known`, with advice. `level` names what it was given for."""
    for name in options:
        if name not in known:
            guesses = difflib.get_close_matches(name, known, 1, 0.7) or [
                each for each in known if name in each
            ]
            advice = (
                f"did you mean {guesses[0]}?" if guesses else f"it takes {', '.join(known) or 'no options'}"
            )
            if is_baked and name in BAKE_OPTIONS:
                advice = "it is already baked, so bake its level again to change a setting"
                if name == "agent_radius":
                    advice += ". For a wider agent, query with QueryFilter(clearance=...) or `navmesh path --clearance`"
            raise InvalidInputError(f"{name} does not apply to {level}: {advice}")


def _open_saved(path: Path, options: dict[str, Any]) -> NavMesh:
    saved = read_saved(path)
    with expecting(path, ".navmesh data"):
        return NavMesh._from_saved(saved)


def _open_export(path: Path, options: dict[str, Any]) -> NavMesh:
    """Opens an OBJ or GLB that `save` wrote, from the mesh embedded in it unless the file has been edited since."""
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
    return NavMesh._from_world(read_detour(path, **pick(options, *_FLAGS)))


def _open_unity(path: Path, options: dict[str, Any]) -> NavMesh:
    from navmesh.api.unity import open_asset

    return open_asset(path, **pick(options, *_UNITY_ASSET))


def _open_unity_scene(path: Path, options: dict[str, Any]) -> NavMesh:
    from navmesh.api.unity import open_scene_mesh

    return open_scene_mesh(path, **options)


def _open_level(path: Path, options: dict[str, Any]) -> NavMesh:
    from navmesh.api.baking import bake

    level = LevelFile(path, file_options(**pick(options, *MODEL_OPTIONS)))
    return bake(level, **pick(options, *BAKE_OPTIONS, "progress"))


def _open_baked(path: Path, options: dict[str, Any]) -> NavMesh:
    """Opens a 3D model whose triangles are a navmesh already."""
    parts = read_parts(path, **pick(options, *MODEL_OPTIONS))
    if "up" not in options and looks_z_up([Source((part.vertices, part.triangles)) for part, _ in parts]):
        warn(
            path,
            "it seems to have z up, but y is the default up axis: give up='z', or up='y' if that is right",
        )
    if is_export(path, MIRRORED_MARK):
        parts = [(placed(part, np.diag([-1.0, 1, 1, 1])), area) for part, area in parts]
    corners = np.concatenate([part.vertices[part.triangles.ravel()] for part, _ in parts])
    areas = np.repeat([area for _, area in parts], [len(part.triangles) for part, _ in parts])
    return from_triangles(corners, np.arange(len(corners)), triangle_areas=areas, **pick(options, *_READY))


def _open_polygon_mesh(path: Path, options: dict[str, Any]) -> NavMesh:
    """Opens a .mesh file as it is, or builds it again from its outline if an option changes the ground."""
    if checks.distance(options.get("agent_radius", 0), "agent_radius") or pick(options, "areas", "bounds"):
        return _open_map(MAP_READERS["polygon mesh"], path, options)
    return NavMesh._from_data(NavMeshData(read_mesh(path), FLAT))


def _open_map(reader: MapReader, path: Path, options: dict[str, Any]) -> NavMesh:
    return build_map(reader.read(path, options), options)


class _Opener(NamedTuple):
    """The function that opens one kind of file, and the options that it takes."""

    open: Callable[[Path, dict[str, Any]], NavMesh]
    options: tuple[str, ...]
    is_mirrored: bool = False  # its y runs down, or its axes are left-handed


_OPENERS = {
    "navmesh": _Opener(_open_saved, ()),
    "Unity": _Opener(_open_unity, _UNITY_ASSET),
    "Unity scene": _Opener(_open_unity_scene, _UNITY_SCENE),
    "Detour": _Opener(_open_detour, _FLAGS),
    "heightmap picture": _Opener(heightmap_files.open_picture, heightmap_files.PICTURE_OPTIONS),
    "raw heightmap": _Opener(heightmap_files.open_raw, heightmap_files.RAW_OPTIONS),
    "TIFF": _Opener(heightmap_files.open_geotiff, heightmap_files.TIFF_OPTIONS),
    "export": _Opener(_open_export, ()),
    **dict.fromkeys(MODEL_KINDS, _Opener(_open_level, BAKE_OPTIONS + MODEL_OPTIONS)),
    "baked 3D": _Opener(_open_baked, _READY + MODEL_OPTIONS),
    **{
        kind: _Opener(partial(_open_map, reader), reader.options, reader.y_down)
        for kind, reader in MAP_READERS.items()
    },
    "polygon mesh": _Opener(_open_polygon_mesh, MAP_READERS["polygon mesh"].options),
}

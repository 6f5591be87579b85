"""Tells a file's format from its extension, or from its first bytes."""

from collections.abc import Collection
from pathlib import Path

from navmesh.formats.reading import fault, first_bytes

KINDS = {
    ".navmesh": "navmesh",
    ".bin": "Detour",
    ".asset": "Unity",
    ".unity": "Unity scene",
    ".prefab": "Unity scene",
    ".mesh": "polygon mesh",
    ".obj": "OBJ",
    ".gltf": "glTF",
    ".glb": "glTF",
    ".fbx": "FBX",
    ".stl": "STL",
    ".ply": "PLY",
    ".geojson": "GeoJSON",
    ".json": "JSON",  # GeoJSON or Tiled: the content tells
    ".wkt": "WKT",
    ".map": "Moving AI",
    ".png": "image",
    ".pgm": "image",
    ".pbm": "image",
    ".ppm": "image",
    ".bmp": "image",
    ".raw": "raw heightmap",
    ".r16": "raw heightmap",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".yaml": "ROS map",
    ".yml": "ROS map",
    ".tmx": "Tiled",
    ".tmj": "Tiled",
}
MODEL_KINDS = ("OBJ", "glTF", "FBX", "STL", "PLY")
HEIGHTMAP_KINDS = ("heightmap picture", "raw heightmap", "TIFF")
_JPEG_SUFFIXES = (".jpg", ".jpeg")
UNITY_SCENE_SUFFIXES = (".unity", ".prefab")
EXPORT_MARK = "navmesh export"  # near the start of the OBJ and GLB files that `save` writes
MIRRORED_MARK = f"{EXPORT_MARK}, x mirrored"  # in its place, where the mesh is left-handed
_DETOUR_MAGICS = (b"TESM", b"VAND", b"TEST", b"PAMM", b"MSET", b"DNAV", b"TSET")

_EXPORT_ADVICE = "export the level as GLB or OBJ, for example with Blender"
_REFUSED = {
    ".blend": "Blender files cannot be read: export the level as GLB or OBJ",
    ".dae": f"COLLADA files cannot be read: {_EXPORT_ADVICE}",
    ".3ds": f"3DS files cannot be read: {_EXPORT_ADVICE}",
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), f"USD files cannot be read: {_EXPORT_ADVICE}"),
    ".drc": "Draco files cannot be read: export the level as GLB or OBJ with compression off",
    ".meta": "this is Unity's note about an asset: open the file without .meta",
    ".mtl": "this file holds only materials: open the .obj beside it",
    ".scen": "this file holds queries, not a level: open the .map or .mesh that it names",
    ".shp": "shapefiles cannot be read: convert to GeoJSON, for example with ogr2ogr",
    **dict.fromkeys(
        _JPEG_SUFFIXES, "JPEG blurs walls: save the map as PNG. For a heightmap, give height_scale"
    ),
    **dict.fromkeys((".zip", ".gz", ".7z", ".unitypackage"), "archives cannot be read: unpack it first"),
}


def kind_of(path: Path, options: Collection[str] = ()) -> str:
    """Returns the name of the format that the extension stands for, in any letter case.

    A picture is a floor plan, unless the `options` that it is opened with give it a height.
    """
    suffix = path.suffix.lower()
    if "height_scale" in options and (KINDS.get(suffix) == "image" or suffix in _JPEG_SUFFIXES):
        return "heightmap picture"
    # Detour's files have no extension of their own, and habitat-sim gives them ours.
    if KINDS.get(suffix, "navmesh") == "navmesh" and first_bytes(path, 4) in _DETOUR_MAGICS:
        return "Detour"
    if suffix in KINDS:
        return KINDS[suffix]
    unknown = f"cannot tell the format from the extension {suffix!r}. These can be read: {' '.join(KINDS)}"
    raise fault(path, _REFUSED.get(suffix, unknown))


def is_export(path: Path, mark: str = EXPORT_MARK) -> bool:
    """Returns whether this is an OBJ or GLB file that `save` wrote, with this mark."""
    start = first_bytes(path, 96).replace(b"\0", b"")  # an editor may have saved it as UTF-16
    return kind_of(path) in ("OBJ", "glTF") and mark.encode() in start

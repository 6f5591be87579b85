"""Opens files of heights for `load`: grey pictures, Unity's .raw and GeoTIFF."""

from pathlib import Path
from typing import Any

import numpy as np

from navmesh.api.arguments import pick
from navmesh.api.heightmaps import cell_sides, heightmap_bounds, is_mask, mesh_of_heightmap
from navmesh.api.navmesh import NavMesh
from navmesh.baking.polygons import erosion_margin
from navmesh.errors import InvalidInputError
from navmesh.formats.heightmaps.geotiff import ElevationModel, is_placed, open_tiff, read_heights
from navmesh.formats.heightmaps.greyscale import read_raw, read_shades
from navmesh.formats.maps.coordinates import bounds_in_metres, projected
from navmesh.formats.reading import fault
from navmesh.geometry.frame import Frame
from navmesh.geometry.lonlat import as_origin
from navmesh.geometry.polygons import as_geometries
from navmesh.support import checks
from navmesh.support.arrays import Floats

_BUILDING = ("cell_size", "origin", "max_slope", "agent_radius", "obstacles", "cell_areas", "bounds")
PICTURE_OPTIONS = ("height_scale", "up", *_BUILDING, "flip_rows")
RAW_OPTIONS = (*PICTURE_OPTIONS, "byte_order")
TIFF_OPTIONS = (*PICTURE_OPTIONS, "lonlat_origin")


def open_picture(path: Path, options: dict[str, Any]) -> NavMesh:
    """Opens a grey picture, in which white is `height_scale` high."""
    scale = _height_scale(path, options, "the height of white")
    return _mesh_of_rows(read_shades(path) * scale, path, options)


def open_raw(path: Path, options: dict[str, Any]) -> NavMesh:
    """Opens a heightmap that Unity's terrain tools have exported."""
    fractions = read_raw(path, options.get("byte_order"))
    mesh = _mesh_of_rows(fractions * _height_scale(path, options, "Unity's Terrain Height"), path, options)
    mesh.left_handed = mesh.up == "y"
    return mesh


def open_geotiff(path: Path, options: dict[str, Any]) -> NavMesh:
    """Opens an elevation model. Where it can, it reads only the part within `bounds`."""
    with open_tiff(path) as tiff:
        if not is_placed(tiff):
            return _open_plain_tiff(tiff, path, options)
        _refuse(options, "flip_rows", f"{path}, which says where its rows lie")
        given = options.get("lonlat_origin")
        model = ElevationModel(tiff, path, None if given is None else as_origin(given))
        frame = Frame(_frame(options).up, model.lonlat_origin)
        lattice = model.lattice(cell_sides(options["cell_size"]) if "cell_size" in options else None)
        building = {**pick(options, *_BUILDING), "cell_size": lattice.cell_size}
        if frame.lonlat_origin:
            _refuse(options, "origin", f"{path}, which opens in local metres: give lonlat_origin")
            building |= _in_metres(options, frame)
        # Tables and another origin are given for the whole file, so then all of it is read.
        is_whole = "origin" in options or "cell_areas" in options or is_mask(options.get("obstacles"))
        if not is_whole and (box := heightmap_bounds(building.get("bounds"), frame)):
            margin = erosion_margin(checks.distance(options.get("agent_radius", 0), "agent_radius"))
            low, high = np.sort(frame.flip_ground(np.array([box.low[:2], box.high[:2]])), axis=0)
            lattice = lattice.within(np.array([low - margin, high + margin]))
        scale = checks.distance(options.get("height_scale", 1), "height_scale", positive=True)
        heights = model.heights(lattice) * scale
    mesh = mesh_of_heightmap(heights, frame, **{"origin": lattice.origin, **building})
    mesh.left_handed = mesh.up == "y"  # x east, y up and z north
    return mesh


def _open_plain_tiff(tiff: Any, path: Path, options: dict[str, Any]) -> NavMesh:
    """Opens a TIFF with no place on a map. Unsigned samples are shades, as in any picture, and others are heights."""
    _refuse(options, "lonlat_origin", f"{path}, which has no place on the globe")
    if "cell_size" not in options and path.with_suffix(".tfw").exists():
        raise fault(
            path, "its .tfw is not read: make one GeoTIFF of both with gdal_translate, or give cell_size"
        )
    if tiff.dtypes[0] in ("uint8", "uint16"):
        scale = _height_scale(path, options, "the height of white") / np.iinfo(tiff.dtypes[0]).max
    else:
        scale = checks.distance(options.get("height_scale", 1), "height_scale", positive=True)
    return _mesh_of_rows(read_heights(tiff, path) * scale, path, options)


def _mesh_of_rows(heights: Floats, path: Path, options: dict[str, Any]) -> NavMesh:
    if min(heights.shape) < 2:
        raise fault(path, "a heightmap needs at least 2 × 2 samples")
    is_flipped = checks.flag(options.get("flip_rows", False), "flip_rows")
    return mesh_of_heightmap(
        heights[::-1] if is_flipped else heights, _frame(options), **pick(options, *_BUILDING)
    )


def _frame(options: dict[str, Any]) -> Frame:
    return Frame.with_up(options.get("up", "y"))


def _height_scale(path: Path, options: dict[str, Any], meaning: str) -> float:
    if options.get("height_scale") is None:
        raise InvalidInputError(
            f"{path} does not say how tall it is: give height_scale, which is {meaning}, "
            "and cell_size, the distance between samples"
        )
    return checks.distance(options["height_scale"], "height_scale", positive=True)


def _refuse(options: dict[str, Any], name: str, level: str) -> None:
    if options.get(name) is not None:
        raise InvalidInputError(f"{name} does not apply to {level}")


def _in_metres(options: dict[str, Any], frame: Frame) -> dict[str, Any]:
    """Returns the options `obstacles` and `bounds`, converted from degrees to metres."""
    assert frame.lonlat_origin
    converted, obstacles = {}, options.get("obstacles")
    if obstacles is not None and not is_mask(obstacles):
        converted["obstacles"] = projected(
            as_geometries(obstacles, "obstacles"), frame.lonlat_origin, "obstacles"
        )
    if box := heightmap_bounds(options.get("bounds"), frame):
        corners, level = np.array(box.outward()), frame.level_axes
        is_open = np.abs(corners[:, level]) == checks.MAX_COORDINATE
        metres = bounds_in_metres(
            np.where(is_open, frame.lonlat_origin, corners[:, level]), frame.lonlat_origin
        )
        corners[:, level] = np.where(is_open, corners[:, level], metres)
        converted["bounds"] = corners
    return converted

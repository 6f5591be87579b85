"""Occupancy images, and the map.yaml that ROS saves beside one."""

import contextlib
import os
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import shapely
import shapely.affinity

from navmesh.errors import EmptyMeshError, NavMeshError
from navmesh.formats.documents import parse_yaml
from navmesh.formats.heightmaps.pictures import looks_like_heightmap
from navmesh.formats.kinds import KINDS
from navmesh.formats.maps.images import read_pixels
from navmesh.formats.maps.marks import truth
from navmesh.formats.maps.plan import Grid, Plan, cell_boxes
from navmesh.formats.maps.specks import without_specks
from navmesh.formats.reading import beside, expecting, fault, quoted, read_text, warn
from navmesh.support import checks
from navmesh.support.arrays import Bools

_ROS_UNKNOWN = 205
_LARGEST_ROS_YAML = 16_384  # bytes; a map's is a few lines
DEFAULT_THRESHOLD = 0.81  # just above the grey that robots use for unexplored cells


def read_image(path: Path, threshold: float | None = None, invert: bool = False) -> Bools:
    """`passable[y, x]`, with y counting rows from the top: the pixels at least as bright as `threshold`."""
    if threshold is not None:
        threshold = checks.number(threshold, "threshold", minimum=0, maximum=1)
    invert = checks.flag(invert, "invert")
    pixels = read_pixels(path)
    if threshold is None and looks_like_heightmap(pixels, invert):
        raise fault(
            path,
            "this smooth grey picture looks like a heightmap, not a floor plan. To open it as terrain, give "
            "height_scale, the height of white, and cell_size. To open it as a floor plan, give threshold, the "
            f"least brightness of floor, such as {DEFAULT_THRESHOLD}",
        )
    threshold = DEFAULT_THRESHOLD if threshold is None else threshold
    brightness, opaque = pixels[..., :3].sum(axis=2, dtype=np.float32) / 765, pixels[..., 3] >= 128
    passable = opaque & ((1 - brightness if invert else brightness) >= threshold)
    if not passable.any():
        passable = ~opaque  # walls drawn on a transparent background
    if not passable.any():
        raise EmptyMeshError(
            f"{path}: no pixel is bright enough to be floor: lower threshold, or use invert. "
            "For a heightmap, give height_scale"
        )
    return passable


def read_ros_map(path: Path, min_obstacle_area: float = 0) -> Grid | Plan:
    """The free cells, in metres, with y pointing up as in ROS. A turned map becomes polygons."""
    fields = parse_yaml(read_text(path), path)
    if not isinstance(fields, dict):
        raise fault(path, "not a ROS map: it needs image, resolution and origin")
    with expecting(path, "ROS map YAML"):
        fields = {key.lower(): value for key, value in fields.items()}
        resolution = checks.distance(_number(fields["resolution"], "resolution"), "resolution", positive=True)
        x, y, yaw = checks.point(
            [_number(value, "origin") for value in fields["origin"]], "origin", 3
        ).tolist()
        passable = _free_cells(fields, path)[::-1]
    if not passable.any():
        raise EmptyMeshError(f"{path}: no cell is free: check negate and free_thresh")
    passable = without_specks(passable, resolution, min_obstacle_area)
    if yaw == 0:
        return Grid(passable, resolution, (x, y))
    cos, sin = resolution * np.cos(yaw), resolution * np.sin(yaw)
    floor = shapely.simplify(shapely.union_all(cell_boxes(passable)), 0)
    return Plan([shapely.affinity.affine_transform(floor, [cos, -sin, sin, cos, x, y])])


def ros_map_of(image: Path) -> Path | None:
    """A ROS map in the image's folder that names it. One with the image's own name comes first."""
    try:
        files = [file for file in image.parent.iterdir() if KINDS.get(file.suffix.lower()) == "ROS map"]
    except OSError:
        return None
    for file in sorted(files, key=lambda file: (file.stem != image.stem, file.name)):
        with contextlib.suppress(NavMeshError, OSError):  # a bad neighbour is no fault of the image
            if file.stat().st_size <= _LARGEST_ROS_YAML and _image_named_by(file) == image.name:
                return file
    return None


def _image_named_by(path: Path) -> str | None:
    fields = parse_yaml(read_text(path), path)
    if not isinstance(fields, dict):
        return None
    fields = {key.lower(): value for key, value in fields.items()}
    return PureWindowsPath(str(fields.get("image"))).name if "resolution" in fields else None


def _number(text: Any, name: str) -> float:
    try:
        return checks.number(float(text), name)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold finite numbers with decimal points, not {quoted(text)}") from None


def _free_cells(fields: dict[str, Any], path: Path) -> Bools:
    image = beside(path, os.path.expanduser(fields["image"]), may_leave_folder=True)  # noqa: PTH111
    if not image.exists():  # ROS saves an absolute path, which goes stale when the two files are moved
        image = path.with_name(PureWindowsPath(fields["image"]).name)
    mode = checks.choice((fields.get("mode") or "trinary").lower(), "mode", ("trinary", "scale", "raw"))
    limit = checks.number(
        _number(fields.get("free_thresh", 0.196), "free_thresh"), "free_thresh", minimum=0, maximum=1
    )
    pixels = read_pixels(image)
    # As in Nav2: colours count by their luma, in 256 steps, and are compared in single precision.
    grey = np.rint(pixels[..., :3] @ np.array([0.299, 0.587, 0.114], np.float32))
    if mode == "raw":  # the pixel values are percentages
        return grey <= round(100 * limit)
    shade = grey / np.float32(255)
    occupancy = shade if truth(fields.get("negate", 0), "negate") else 1 - shade
    free = (pixels[..., 3] == 255) & (occupancy <= np.float32(limit))
    if mode == "trinary" and (grey[free] == _ROS_UNKNOWN).any():
        warn(path, f"with free_thresh {limit:g}, unexplored grey counts as free: 0.196 would leave it out")
    return free

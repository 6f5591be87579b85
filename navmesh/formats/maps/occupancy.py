"""Reads pictures of a floor, and the map.yaml that ROS saves beside one, as grids of passable cells."""

import contextlib
import os
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import shapely
import shapely.affinity

from navmesh.errors import EmptyMeshError, NavMeshError
from navmesh.formats.documents import parse_yaml
from navmesh.formats.images import is_grey, read_pixels
from navmesh.formats.kinds import KINDS
from navmesh.formats.maps.marks import truth
from navmesh.formats.maps.plan import Grid, Plan, cell_boxes
from navmesh.formats.reading import (
    beside,
    expecting,
    fault,
    quoted,
    read_text,
    warn,
)
from navmesh.mesh.welding import lowest_connected
from navmesh.support import checks
from navmesh.support.arrays import Bools, Ints, spans

_ROS_UNKNOWN = 205  # the grey of unexplored cells
_LARGEST_ROS_YAML = 16_384  # bytes; a map's is a few lines
DEFAULT_THRESHOLD = 0.81  # just above the grey that robots use for unexplored cells
# For telling a heightmap from a floor plan.
_LEVELS = 16  # the shades at which crossings are counted
_GRADUAL_LEVELS = 0.75  # the share of the levels that a heightmap crosses gradually
_LINES = 256  # the rows and the columns that are looked at
_ROUNDING = 1e-9  # so that a patch of just the given area stays


def read_image(path: Path, threshold: float | None = None, invert: bool = False) -> Bools:
    """Returns `passable[y, x]`, true for the pixels at least as bright as `threshold`. Row 0 is the top."""
    if threshold is not None:
        threshold = checks.number(threshold, "threshold", minimum=0, maximum=1)
    invert = checks.flag(invert, "invert")
    pixels = read_pixels(path)
    if threshold is None and _looks_like_heightmap(pixels, invert):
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
    """Returns the free cells, in metres, with y pointing up as in ROS. A turned map becomes polygons."""
    fields = parse_yaml(read_text(path), path)
    if not isinstance(fields, dict):
        raise fault(path, "not a ROS map: it needs image, resolution and origin")
    with expecting(path, "ROS map YAML"):
        fields = {key.lower(): value for key, value in fields.items()}
        resolution = checks.distance(_number(fields["resolution"], "resolution"), "resolution", positive=True)
        origin = [_number(value, "origin") for value in fields["origin"]]
        x, y, yaw = checks.point(origin, "origin", 3).tolist()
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
    """Finds a ROS map in the image's folder that names it. One with the image's own name comes first."""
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
    """Returns the file name of the image in a ROS map, or None for any other YAML file."""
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
    """Returns which pixels of a ROS map's image are free. Row 0 is the top."""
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


def _looks_like_heightmap(pixels: Any, invert: bool) -> bool:
    """Returns whether RGBA pixels are grey, and pass gradually through most of their shades.

    A floor plan jumps from floor to wall. Noise, or uneven light on a scan, is gradual only near those few shades.
    """
    neighbours = _opaque_neighbours(pixels)
    if len(neighbours) == 0 or not is_grey(neighbours):
        return False
    dark, light = np.sort(neighbours[..., 1].astype(np.float32), axis=1).T
    darkest, span = dark.min(), light.max() - dark.min()

    # Summits are rare. Where the lightest shades are common they may be floor, so blur must not pass for a slope.
    counts, _ = np.histogram(light, 4, (darkest, darkest + max(span, 1)))
    quarters = counts if invert else counts[::-1]  # from the shade of floor to that of walls
    has_floor = quarters[0] > 2.5 * quarters[1] or quarters[:2].sum() > 4 * quarters[2:].sum()
    side = max(pixels.shape[:2])  # the smaller the picture, the fewer pixels a hill has to rise in
    steepest = np.clip(4 / side, 0.03, 0.1) if has_floor else np.clip(2.2 / np.sqrt(side), 0.06, 0.25)

    is_gradual = light - dark <= span * steepest
    gradual_levels = 0
    for level in darkest + span * (np.arange(_LEVELS) + 0.5) / _LEVELS:
        crossings = is_gradual[(dark < level) & (level <= light)]
        gradual_levels += 2 * crossings.sum() > len(crossings)
    return bool(gradual_levels >= _GRADUAL_LEVELS * _LEVELS)


def _opaque_neighbours(pixels: Any) -> Any:
    """Returns (n, 2, 4) pairs of opaque pixels that lie side by side, along a sample of the rows and columns."""
    rows = pixels[:: pixels.shape[0] // _LINES + 1]
    columns = pixels[:, :: pixels.shape[1] // _LINES + 1].swapaxes(0, 1)
    pairs = [np.stack([lines[:, :-1], lines[:, 1:]], axis=2).reshape(-1, 2, 4) for lines in (rows, columns)]
    neighbours = np.concatenate(pairs)
    return neighbours[(neighbours[..., 3] >= 128).all(axis=1)]


def without_specks(passable: Bools, cell_size: Any, min_obstacle_area: Any) -> Bools:
    """Returns the grid with each blocked patch of less than this area, in world units squared, made free.

    Cells that touch at a corner are one patch, since nothing passes between them. So a thin slanting wall stays.
    """
    area = checks.number(min_obstacle_area, "min_obstacle_area", minimum=0)
    size = checks.distance(cell_size, "cell_size", positive=True)
    if area == 0:
        return passable
    # With a free cell after each row, no run of blocked cells goes on into the next.
    blocked = np.pad(~passable, ((0, 0), (0, 1)))
    starts, ends = np.flatnonzero(np.diff(blocked.ravel(), prepend=False)).reshape(-1, 2).T
    patches = _patches(starts, ends, blocked.shape[1])
    cells = np.bincount(patches, ends - starts)[patches]
    cleared = passable.copy()
    cleared[~passable] = np.repeat(cells * size**2 < area * (1 - _ROUNDING), ends - starts)
    return cleared


def _patches(starts: Ints, ends: Ints, width: int) -> Ints:
    """Returns a label for each run of cells, which it shares with the runs that it touches in the rows beside it."""
    firsts = np.searchsorted(ends, starts + width)
    counts = np.searchsorted(starts, ends + width, side="right") - firsts
    return lowest_connected(len(starts), np.repeat(np.arange(len(starts)), counts), spans(firsts, counts))

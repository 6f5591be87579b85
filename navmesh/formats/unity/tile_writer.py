"""Writes ground as Unity's tiles. It is cut and merged in units of voxels, in which tile borders are whole numbers."""

import contextlib
import dataclasses
from collections.abc import Iterator

import numpy as np

from navmesh.baking.cropping import crop
from navmesh.baking.settings import BakeSettings
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.polygon_tiles.decoding import PORTAL
from navmesh.formats.polygon_tiles.detail import detail_over
from navmesh.formats.polygon_tiles.encoding import (
    box_tree,
    detail_arrays,
    matching_corners,
    polygon_arrays,
    polygon_boxes,
    polygon_rings,
    tile_borders,
)
from navmesh.formats.polygon_tiles.merging import merge_triangles
from navmesh.formats.unity.tiles import HEADER, MAGIC, PATCH, POLYGON, UNITY_FRAME, VERSION
from navmesh.geometry.bounds import Bounds
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Floats, Ints
from navmesh.support.checks import MAX_COORDINATE

_MAX_UINT16 = 0xFFFF
_ON_GRID = 0.02  # voxels; float32 files lose less than this


def tiles_of(ground: TileData, settings: BakeSettings, agent_type: int) -> list[bytes]:
    """Returns the bytes of each tile. `ground` is in the inner frame of the asset's own coordinates."""
    scale = settings.effective_voxel_size, settings.effective_voxel_size, 1
    detail = ground.detail._replace(corners=_on_grid(ground.detail.corners / scale))
    in_voxels = dataclasses.replace(ground, corners=_on_grid(ground.corners / scale), detail=detail)
    return [
        _tile_bytes(part, cell, settings, agent_type) for cell, part in _cut(in_voxels, settings.tile_size)
    ]


def _on_grid(points: Floats) -> Floats:
    """Moves the points that are all but on a line of the voxel grid onto it."""
    whole = np.rint(points[..., :2])
    is_near = np.abs(points[..., :2] - whole) < _ON_GRID
    return np.concatenate([np.where(is_near, whole, points[..., :2]) + 0.0, points[..., 2:]], axis=-1)


def _cut(ground: TileData, tile_size: int) -> Iterator[tuple[Ints, TileData]]:
    """Yields the (column, row) and the ground of each tile that has some.

    The ground is halved again and again, which keeps the work near the size of the mesh however many tiles there are.
    """
    points = ground.corners[..., :2].reshape(-1, 2) / tile_size
    first, stop = np.floor(points.min(axis=0)).astype(int), np.ceil(points.max(axis=0)).astype(int)
    if (stop - first <= 1).all():
        yield first, ground
        return
    axis = int((stop - first).argmax())
    for side in (0, 1):
        box = np.array([[-MAX_COORDINATE] * 3, [MAX_COORDINATE] * 3])
        box[1 - side, axis] = (first + stop)[axis] // 2 * tile_size
        with contextlib.suppress(EmptyMeshError):
            yield from _cut(crop(ground, Bounds(box[0], box[1], UNITY_FRAME), slack=_ON_GRID / 2), tile_size)


def _tile_bytes(part: TileData, cell: Ints, settings: BakeSettings, agent_type: int) -> bytes:
    """Returns one tile as Unity stores it. `part` is its ground, in voxels."""
    voxel, polygons = settings.effective_voxel_size, merge_triangles(part)
    low, high = cell * settings.tile_size, (cell + 1) * settings.tile_size
    rings = polygon_rings(part, polygons, tile_borders(low.tolist(), high.tolist()))
    detail, owners, _ = detail_over(part, polygons, _MAX_UINT16)

    # Corners lie on whole voxel heights, as Unity's do. The detail keeps the true heights.
    voxel_height, scale = voxel / 2, (voxel, voxel, 1)
    bottom = _bottom(rings.starts[..., 2], float(detail[..., 2].min()), voxel_height)
    starts = rings.starts * scale
    starts[..., 2] = bottom + np.rint((starts[..., 2] - bottom) / voxel_height) * voxel_height
    detail = _snapped_to_corners(detail[:, ::-1] * scale, starts[owners], _ON_GRID * voxel_height / 10)
    starts, ends, detail = (each.astype("<f4") for each in (starts, rings.ends * scale, detail))

    vertices, records = polygon_arrays(rings, starts, POLYGON)
    if len(records) >= PORTAL or len(vertices) > _MAX_UINT16:
        raise InvalidInputError("the mesh is too dense in one place for Unity's tiles")
    records["area"], records["mask"] = rings.areas, 1 << rings.areas.astype(np.int64)
    patches, detail_vertices, triangles = detail_arrays(detail, owners, starts, ends, rings.sizes, PATCH)

    boxes = polygon_boxes(starts, detail, patches)
    top = boxes[:, 1, 1].max() + settings.agent_height
    box = UNITY_FRAME.outward(np.array([(*low * voxel, bottom), (*high * voxel, top)]))
    tree = box_tree(np.clip((boxes - box[0]) / voxel, 0, _MAX_UINT16 - 1))
    tree = np.concatenate([tree, np.zeros(1, tree.dtype)])  # Unity stores two nodes for each polygon

    counts = map(len, (records, vertices, patches, detail_vertices, triangles, tree))
    header = HEADER.pack(MAGIC, VERSION, *cell.tolist(), agent_type, *counts, *box.ravel(), 1 / voxel)
    vertices, detail_vertices = (
        UNITY_FRAME.outward(each).astype("<f4") for each in (vertices, detail_vertices)
    )
    arrays = vertices, records, patches, detail_vertices, triangles.astype("<u2"), tree
    return header + b"".join(array.tobytes() for array in arrays)


def _snapped_to_corners(triangles: Floats, corners: Floats, slack: float) -> Floats:
    """Moves each vertex of (n, 3, 3) triangles onto any of its polygon's (n, 6, 3) corners that is within `slack`."""
    matches, snapped = matching_corners(triangles, corners, slack), triangles.copy()
    rows, vertices = np.nonzero(matches >= 0)
    snapped[rows, vertices] = corners[rows, matches[rows, vertices]]
    return snapped


def _bottom(heights: Floats, lowest: float, unit: float) -> float:
    """Returns a height under all the ground, from which as many corners as possible lie whole units up."""
    phases = np.rint((heights.ravel() - heights.min()) / unit * 100).astype(np.int64) % 100
    common = float(heights.ravel()[phases == np.bincount(phases).argmax()][0])
    return common - unit * np.ceil((common - min(lowest, heights.min())) / unit - _ON_GRID / 10)

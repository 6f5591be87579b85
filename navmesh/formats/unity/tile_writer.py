"""Ground as Unity's tiles. It is cut and merged in voxels, in which the tiles' borders are whole numbers."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from navmesh.baking.cropping import crop
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.polygon_tiles.decoding import MOST_CORNERS, PORTAL
from navmesh.formats.polygon_tiles.detail import detail_over
from navmesh.formats.polygon_tiles.encoding import box_tree, detail_arrays, polygon_rings
from navmesh.formats.polygon_tiles.merging import merge_triangles
from navmesh.formats.unity.tiles import HEADER, MAGIC, PATCH, POLYGON, UNITY_FRAME, VERSION
from navmesh.geometry.bounds import Bounds
from navmesh.mesh.tile_data import TileData
from navmesh.mesh.welding import distinct_rows
from navmesh.support.arrays import Floats, Ints
from navmesh.support.checks import MAX_COORDINATE

_MOST = 0xFFFF  # of whatever 16 bits count
_ON_GRID = 0.02  # voxels; float32 files lose less than this


def tiles_of(ground: TileData, voxel: float, tile_size: int, agent_type: int, headroom: float) -> list[bytes]:
    """`ground` is in the inner frame of the asset's own coordinates."""
    corners, fine = (_on_grid(each / (voxel, voxel, 1)) for each in (ground.corners, ground.detail.corners))
    ground = dataclasses.replace(ground, corners=corners, detail=ground.detail._replace(corners=fine))
    return [
        _tile_bytes(part, cell, voxel, tile_size, agent_type, headroom)
        for cell, part in _cut(ground, tile_size)
    ]


def _on_grid(points: Floats) -> Floats:
    whole = np.rint(points[..., :2])
    is_near = np.abs(points[..., :2] - whole) < _ON_GRID
    return np.concatenate([np.where(is_near, whole, points[..., :2]) + 0.0, points[..., 2:]], axis=-1)


def _cut(ground: TileData, tile_size: int) -> Iterator[tuple[Ints, TileData]]:
    """Each tile that has ground. Halving keeps the work near the size of the mesh, however many tiles there are."""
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


def _tile_bytes(
    part: TileData, cell: Ints, voxel: float, tile_size: int, agent_type: int, headroom: float
) -> bytes:
    polygons = merge_triangles(part)
    (west, south), (east, north) = (cell * tile_size).tolist(), ((cell + 1) * tile_size).tolist()
    borders = {0: (0, east), 2: (1, north), 4: (0, west), 6: (1, south)}
    rings = polygon_rings(part, polygons, borders)
    fine, owners, _ = detail_over(part, polygons, _MOST)

    # Corners lie on whole voxel heights, as Unity's do. The detail keeps the true heights.
    unit, scale = voxel / 2, (voxel, voxel, 1)
    bottom = _bottom(rings.starts[..., 2], float(fine[..., 2].min()), unit)
    starts = rings.starts * scale
    starts[..., 2] = bottom + np.rint((starts[..., 2] - bottom) / unit) * unit
    fine = fine[:, ::-1] * scale
    offsets = np.abs(fine[:, :, None] - starts[owners, None])
    is_corner: Any = (offsets < _ON_GRID * unit / 10).all(axis=3)
    fine = np.where(is_corner.any(axis=2)[..., None], starts[owners[:, None], is_corner.argmax(axis=2)], fine)
    starts, ends, fine = (each.astype("<f4") for each in (starts, rings.ends * scale, fine))

    vertices, _, ids = distinct_rows(starts.reshape(-1, 3))
    if len(rings.sizes) >= PORTAL or len(vertices) > _MOST:
        raise InvalidInputError("the mesh is too dense in one place for Unity's tiles")
    records, is_used = np.zeros(len(rings.sizes), POLYGON), np.arange(MOST_CORNERS) < rings.sizes[:, None]
    records["corners"], records["neighbours"] = ids.reshape(is_used.shape) * is_used, rings.across * is_used
    records["size"], records["area"], records["mask"] = (
        rings.sizes,
        rings.areas,
        1 << rings.areas.astype(np.int64),
    )
    patches, extra, triangles = detail_arrays(fine, owners, starts, ends, rings.sizes, PATCH)

    firsts = patches["first_triangle"].astype(np.int64)
    lows = np.minimum(starts.min(axis=1), np.minimum.reduceat(fine.min(axis=1), firsts))
    highs = np.maximum(starts.max(axis=1), np.maximum.reduceat(fine.max(axis=1), firsts))
    box = np.array(
        [(west * voxel, south * voxel, bottom), (east * voxel, north * voxel, highs[:, 2].max() + headroom)]
    )
    box = UNITY_FRAME.outward(box)
    tree = box_tree(
        np.clip((UNITY_FRAME.outward(np.stack([lows, highs], axis=1)) - box[0]) / voxel, 0, _MOST - 1)
    )
    tree = np.concatenate([tree, np.zeros(2 * len(records) - len(tree), tree.dtype)])

    counts = len(records), len(vertices), len(patches), len(extra), len(triangles), len(tree)
    header = HEADER.pack(MAGIC, VERSION, *cell.tolist(), agent_type, *counts, *box.ravel(), 1 / voxel)
    vertices, extra = (UNITY_FRAME.outward(each).astype("<f4") for each in (vertices, extra))
    return b"".join(
        [
            header,
            *(each.tobytes() for each in (vertices, records, patches, extra, triangles.astype("<u2"), tree)),
        ]
    )


def _bottom(heights: Floats, lowest: float, unit: float) -> float:
    """A height under all the ground, from which as many corners as can be lie whole units up."""
    phases = np.rint((heights.ravel() - heights.min()) / unit * 100).astype(np.int64) % 100
    common = float(heights.ravel()[phases == np.bincount(phases).argmax()][0])
    return common - unit * np.ceil((common - min(lowest, heights.min())) / unit - _ON_GRID / 10)

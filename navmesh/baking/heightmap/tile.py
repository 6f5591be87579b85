"""Builds a tile from a heightmap: coarse triangles for the search, with every sample in their detail.

Where the ground bends, the coarse triangles must stay small to follow it. So the cells are grouped in square
*blocks*, and the corners of each block that bends are added to the triangulation as Steiner points.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.baking.arrangement import triangulate_outlines
from navmesh.baking.heightmap.detail import count_detail, cut_detail
from navmesh.baking.heightmap.ground import Ground, bent_cells, gentle_cells, on_ground
from navmesh.baking.heightmap.outlines import AreaGrid, Outlines, draw_outlines
from navmesh.errors import EmptyMeshError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Bools, Floats, Ints

_BLOCK = 8  # cells along a block's side
_MOST_DETAIL = (
    4 * _BLOCK**2
)  # a search triangle with more reaches over bent ground that has no Steiner points
_CLEAR = 2.0  # the cells between a Steiner point and an outline, or a vertex of it


class Heightmap(NamedTuple):
    """Samples in the inner frame. That of [row, column] stands at origin + (first + (column, row)) × cell_size."""

    heights: Floats  # NaN where a sample is missing
    cells: AreaGrid
    cell_size: Floats  # (2,)
    origin: Floats  # (2,)
    first: Ints  # (2,) kept apart from the origin, so that all parts of one heightmap round alike

    def extent(self) -> Floats:
        """Returns the lowest and the highest corner, in the ground plane."""
        corners = np.array([(1, 1), self.heights.shape[::-1]]) - 1
        return (corners + self.first) * self.cell_size + self.origin

    def window(self, low: Floats, high: Floats) -> "Heightmap":
        """Returns the part whose cells reach into a box, which has at least one cell."""
        last = np.array(self.heights.shape[::-1]) - 1
        low, high = (np.array([low, high]) - self.origin) / self.cell_size - self.first
        left, bottom = start = np.clip(np.floor(low), 0, last - 1).astype(np.int64)
        right, top = np.clip(np.ceil(high), start + 1, last).astype(np.int64)
        areas, parts = self.cells
        return self._replace(
            heights=self.heights[bottom : top + 1, left : right + 1],
            cells=AreaGrid(areas[parts * bottom : parts * top, parts * left : parts * right], parts),
            first=self.first + start,
        )


def tile_from_heightmap(
    heightmap: Heightmap, max_slope: float, radius: float, obstacles: Sequence[Any]
) -> TileData:
    """Returns the walkable ground of a heightmap. `obstacles` are valid geometries in the ground plane."""
    cell_size, extent = heightmap.cell_size, heightmap.extent()
    if 2 * radius >= np.ptp(extent, axis=0).min():
        raise _eroded_away(radius, extent)
    cells = _without_steep_cells(heightmap, max_slope)
    grid = Tolerances.of(extent / cell_size).grid
    ground = _ground(heightmap, cells, grid)
    shapes = shapely.transform(np.array(obstacles, object), lambda points: points - extent[0])
    outlines = draw_outlines(cells, list(shapes), radius, cell_size, grid)
    tile = _triangulate(ground, outlines, _blocks_with(bent_cells(ground)))
    if len(tile.corners) == 0:
        if radius > 0:
            raise _eroded_away(radius, extent)
        raise EmptyMeshError("nothing is walkable: the obstacles cover all of the ground")
    for corners in (tile.corners, tile.detail.corners):
        for axis in (0, 1):
            corners[..., axis] += heightmap.first[axis]
            corners[..., axis] *= cell_size[axis]
            corners[..., axis] += heightmap.origin[axis]
    return tile


def _without_steep_cells(heightmap: Heightmap, max_slope: float) -> AreaGrid:
    """Returns the cells' areas, with NOT_WALKABLE for those that are too steep or lack a sample."""
    is_gentle = gentle_cells(heightmap.heights, heightmap.cell_size, max_slope)
    if not is_gentle.any():
        if not gentle_cells(heightmap.heights, heightmap.cell_size, 90).any():
            raise EmptyMeshError("nothing is walkable: no cell has a height at all four of its corners")
        raise EmptyMeshError(
            f"nothing is walkable: all of the ground is steeper than max_slope, {max_slope:g} degrees. "
            "Are the heights and cell_size in the same units?"
        )
    areas, parts = heightmap.cells
    areas = np.where(is_gentle.repeat(parts, axis=0).repeat(parts, axis=1), areas, NOT_WALKABLE)
    if (areas == NOT_WALKABLE).all():
        raise EmptyMeshError(
            "nothing is walkable: obstacles or cell_areas block every cell that is not too steep"
        )
    return AreaGrid(areas, parts)


def _ground(heightmap: Heightmap, cells: AreaGrid, grid: float) -> Ground:
    """Returns the samples and the open cells in the form that kernels read."""
    heights = np.nan_to_num(heightmap.heights)
    rows, columns = (count - 1 for count in heights.shape)
    is_open = (cells.areas != NOT_WALKABLE).reshape(rows, cells.parts, columns, cells.parts).any(axis=(1, 3))
    # Planar ground that was stored as float32 is planar still.
    rounding = 4 * float(np.spacing(np.float32(np.abs(heights).max())))
    flatness = min(rounding, heightmap.cell_size.min() / 1000)
    return Ground(
        rows=rows,
        columns=columns,
        heights=heights.ravel(),
        is_open=is_open.ravel(),
        touch=grid / 8,
        flatness=flatness,
    )


def _triangulate(ground: Ground, outlines: Outlines, is_fine: Bools) -> TileData:
    """Triangulates the walkable ground, finely in the blocks of `is_fine` and in any others that prove to need it."""
    while True:
        points = _block_corners(is_fine)
        regions = triangulate_outlines(
            _split_beside(points, outlines.segments), _clear_of(points, outlines.segments)
        )
        tile = outlines.walkable_part(regions)
        triangles = tile.corners[..., :2]
        counts = count_detail(ground, triangles)
        # Ground may bend too gently to show from one cell to the next.
        strays = cut_detail(ground, triangles, np.where(counts > _MOST_DETAIL, counts, 0))
        columns, rows = (strays.corners[..., :2].mean(axis=1) // _BLOCK).astype(np.int64).T
        if is_fine[rows, columns].all():
            return replace(
                tile, corners=on_ground(ground, triangles), detail=cut_detail(ground, triangles, counts)
            )
        is_fine[rows, columns] = True


def _eroded_away(radius: float, extent: Floats) -> EmptyMeshError:
    width, depth = np.ptp(extent, axis=0)
    return EmptyMeshError(
        f"nothing is walkable: agent_radius {radius:g} erodes all of the open ground, "
        f"on a heightmap of {width:g} by {depth:g}; use a smaller radius"
    )


def _blocks_with(cells: Bools) -> Bools:
    """Tells which blocks hold any of some cells."""
    rows, columns = (np.arange(0, count, _BLOCK) for count in cells.shape)
    return np.logical_or.reduceat(np.logical_or.reduceat(cells, rows, axis=0), columns, axis=1)


def _block_corners(blocks: Bools) -> Floats:
    """Returns the (n, 2) corners of some blocks."""
    padded = np.pad(blocks, 1)
    is_corner = padded[1:, 1:] | padded[1:, :-1] | padded[:-1, 1:] | padded[:-1, :-1]
    return np.argwhere(is_corner)[:, ::-1] * float(_BLOCK)


def _clear_of(points: Floats, segments: Floats) -> Floats:
    """Returns those of some points that are not close to a segment, where they would make slivers."""
    near, _ = _pairs_within(_CLEAR, points, segments)
    return np.delete(points, near, axis=0)


def _split_beside(points: Floats, segments: Floats) -> Floats:
    """Returns the segments, with the long ones split where they pass any of the points."""
    is_long = np.abs(segments[:, 1] - segments[:, 0]).max(axis=1) > _BLOCK
    long = segments[is_long]
    starts, steps = long[:, 0], long[:, 1] - long[:, 0]
    axes, lengths = np.abs(steps).argmax(axis=1), np.abs(steps).max(axis=1)
    headings = steps / lengths[:, None]

    # A split is level with its point on the segment's longer axis, so the points of one row give the same split.
    point, owner = _pairs_within(_BLOCK, points, long)
    owner, level = np.unique([owner, points[point, axes[owner]].astype(np.int64)], axis=1)
    along = (level - starts[owner, axes[owner]]) * headings[owner, axes[owner]]
    splits = starts[owner] + along[:, None] * headings[owner]
    splits[np.arange(len(splits)), axes[owner]] = level
    is_inner = (along >= _CLEAR) & (along <= lengths[owner] - _CLEAR)

    each = np.arange(len(long))
    owner = np.concatenate([each, owner[is_inner], each])
    order = np.lexsort((np.concatenate([np.zeros(len(long)), along[is_inner], lengths]), owner))
    chain = np.concatenate([starts, splits[is_inner], long[:, 1]])[order]
    parts = np.stack([chain[:-1], chain[1:]], axis=1)[np.diff(owner[order]) == 0]
    return np.concatenate([segments[~is_long], parts])


def _pairs_within(distance: float, points: Floats, segments: Floats) -> Ints:
    """Returns the indices of each point and segment that are within `distance` of each other, as two rows."""
    lines = shapely.STRtree(np.asarray(shapely.linestrings(segments)))
    return lines.query(shapely.points(points), "dwithin", distance)

"""Cuts ground along a grid, until each cell fits in one of Detour's tiles."""

import math
from typing import NamedTuple

import numpy as np

from navmesh.baking.cropping import crop
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.formats.polygon_tiles.decoding import Y_UP
from navmesh.formats.polygon_tiles.merging import Polygons, merge_triangles
from navmesh.geometry.bounds import Bounds
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.tile_data import TileData
from navmesh.mesh.welding import distinct_rows
from navmesh.support.arrays import Floats, Ints
from navmesh.support.checks import MAX_COORDINATE

MAX_POLYGONS = 0x7FFF
_MAX_VERTICES = 0xFFFE
_MAX_COLUMNS = 64
_MARGINS = np.linspace(0.002, 0.02, 40)  # of a cell, that the grid may start before the ground

Cell = tuple[int, int]


class Grid(NamedTuple):
    """The grid of a tile set. Each cell that has ground is one tile."""

    origin: Floats  # in the ground plane
    extent: Floats  # of one cell

    def cells_of(self, points: Floats) -> Ints:
        """Returns the (column, row) of each point."""
        return np.floor((points[..., :2] - self.origin) / self.extent).astype(np.int64)

    def box(self, cell: Cell) -> Floats:
        """Returns the low and the high corner of a cell, as float32 holds them."""
        return _as_float32(self.origin + self.extent * (np.array(cell) + [[0], [1]]))


def split(whole: TileData, link_starts: Floats) -> tuple[Grid, dict[Cell, tuple[TileData, Polygons]]]:
    """Returns the coarsest grid whose cells fit in tiles, and the ground and the polygons of each cell with any."""
    points, polygons = whole.corners.reshape(-1, 3)[:, :2], merge_triangles(whole)
    if _fits(whole, polygons, len(link_starts)):
        return _grid(points, 1), {(0, 0): (whole, polygons)}
    columns = 2
    while columns <= _MAX_COLUMNS:
        grid = _grid(points, columns)
        fullest = np.bincount(distinct_rows(grid.cells_of(points[polygons.rings[:, 0]]))[2]).max()
        if fullest <= MAX_POLYGONS and (parts := _cut(whole, grid, link_starts)):
            return grid, parts
        columns += math.ceil(columns / 4)
    raise InvalidInputError(
        "the mesh is too dense in one place for Detour's tiles: save parts of it, built with bounds="
    )


def _grid(points: Floats, columns: int) -> Grid:
    """Returns a grid with so many columns along its longer side.

    Its lines keep as far from vertices as they can, because Detour ignores very short portals.
    """
    low, size = points.min(axis=0), np.ptp(points, axis=0)
    counts = np.ceil(columns * size / size.max()).astype(int)
    extent = _as_float32(size / (counts - 2 * _MARGINS[-1]))
    origins = _as_float32(low - _MARGINS[:, None] * extent)
    origin = origins[0].copy()
    for axis in np.flatnonzero(counts > 1):
        values = np.unique(points[:, axis])
        lines = origins[:, axis, None] + extent[axis] * np.arange(1, counts[axis])
        above = np.searchsorted(values, lines)
        gaps = np.minimum(values[above] - lines, lines - values[above - 1])
        origin[axis] = origins[gaps.min(axis=1).argmax(), axis]
    return Grid(origin, extent)


def _cut(whole: TileData, grid: Grid, link_starts: Floats) -> dict[Cell, tuple[TileData, Polygons]] | None:
    """Returns the ground and the polygons of each cell, or None if some cell does not fit in a tile."""
    cells, link_cells, parts = grid.cells_of(whole.corners), grid.cells_of(link_starts), {}
    lows, highs = cells.min(axis=1), cells.max(axis=1)
    for column, row in np.ndindex(*highs.max(axis=0) + 1):
        cell = column, row
        if not ((lows <= cell) & (highs >= cell)).all(axis=1).any():
            continue
        low, high = grid.box(cell)
        try:
            part = crop(whole, Bounds(np.append(low, -MAX_COORDINATE), np.append(high, MAX_COORDINATE), Y_UP))
        except EmptyMeshError:
            continue
        parts[cell] = part, merge_triangles(part)
        if not _fits(*parts[cell], int((link_cells == cell).all(axis=1).sum())):
            return None
    return parts


def _fits(tile: TileData, polygons: Polygons, link_count: int) -> bool:
    """Returns whether so many polygons, vertices and links can be numbered in one tile."""
    if len(polygons.rings) > MAX_POLYGONS:
        return False
    corners = tile.corners.reshape(-1, 3)[polygons.rings[polygons.rings != WALL]]
    return len(distinct_rows(corners)[0]) + 2 * link_count <= _MAX_VERTICES


def _as_float32(values: Floats) -> Floats:
    return values.astype(np.float32).astype(float)

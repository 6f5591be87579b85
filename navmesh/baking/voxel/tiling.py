"""The level is measured in voxels and dealt out to the tiles that it touches."""

import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from navmesh.arrays import Floats, Ints
from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.baking.voxel.field import NOT_WALKABLE_RANK, floor_rank, is_floor
from navmesh.baking.voxel.grid import SNAP, Grid
from navmesh.geometry.frame import Frame
from navmesh.geometry.shapes import Volume

AreaVolumes = Sequence[tuple[Volume, int]]

_FLOAT32_BLUR = 4e-7  # relative: the rounding of a coordinate and of the voxel size


class Soup(NamedTuple):
    """Every face of a level that has some area, in the inner frame."""

    corners: Floats  # (n, 3, 3)
    normals: Floats  # (n, 3), as long as the face's area
    ranks: Ints  # (n,) 0 for a face that only blocks
    low: Floats  # (n, 2) the bounds of each face in the ground plane
    high: Floats

    @staticmethod
    def of(sources: Sequence[Source], settings: BakeSettings) -> "Soup":
        """Gather sources that hold checked `(vertices, faces)` and no transform."""
        faces = [np.zeros((0, 3, 3)), *(source.geometry[0][source.geometry[1]] for source in sources)]
        corners = Frame(settings.up).inward(np.concatenate(faces))
        ranks = np.repeat(
            np.array([floor_rank(source.area, source.generate_links) for source in sources], np.uint8),
            [len(part) for part in faces[1:]],
        )
        # The inner frame is a mirror image of the caller's.
        normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 1] - corners[:, 0]) / 2
        areas = np.sqrt(np.einsum("ij,ij->i", normals, normals))
        too_steep = normals[:, 2] < areas * math.cos(math.radians(min(settings.max_slope + 1e-3, 90)))
        ranks[too_steep & (ranks != NOT_WALKABLE_RANK)] = 0
        if not areas.all():
            corners, normals, ranks = corners[areas > 0], normals[areas > 0], ranks[areas > 0]
        a, b, c = corners[:, 0, :2], corners[:, 1, :2], corners[:, 2, :2]
        return Soup(corners, normals, ranks, np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))

    def tile_ranges(self, grid: Grid) -> tuple[Floats, Floats]:
        """For each face, the first tile that sees it and the number that do, along each axis."""
        margin = grid.padding - 0.5
        first = np.floor(((self.low - grid.origin) / grid.voxel - margin) / grid.tile_size)
        last = np.floor(((self.high - grid.origin) / grid.voxel + margin) / grid.tile_size)
        return first, last - first + 1


class TileJob(NamedTuple):
    tile: tuple[int, int]
    grid: Grid
    corners: Floats  # ground coordinates in voxels
    ranks: Ints
    volumes: AreaVolumes

    def digest(self) -> bytes:
        """Differs if the faces do. The rest cannot change between a bake and a rebake."""
        return hashlib.sha256(self.corners.tobytes() + self.ranks.tobytes()).digest()


class Tiling:
    """The tiles that have a floor in sight, in a fixed order. Each job is made when it is asked for."""

    def __init__(self, soup: Soup, grid: Grid, volumes: AreaVolumes) -> None:
        self._grid, self._volumes, self._ranks = grid, volumes, soup.ranks
        self._corners = soup.corners.copy()
        ground = (soup.corners[:, :, :2] - grid.origin) / grid.voxel
        lines = np.rint(ground)
        # A wall that misses a grid line by no more than float32 can tell is on it.
        blur = (np.abs(ground) + max(map(abs, grid.origin)) / grid.voxel + 64) * _FLOAT32_BLUR
        self._corners[:, :, :2] = np.where(np.abs(ground - lines) < np.minimum(blur, SNAP), lines, ground)
        bounds = np.array([shapely.bounds(volume.footprint(grid.voxel)) for volume, _ in volumes])
        self._volume_bounds = (bounds.reshape(-1, 2, 2) - grid.origin) / grid.voxel
        self.faces = _faces_by_tile(soup, grid)

    def job(self, tile: tuple[int, int]) -> TileJob:
        faces, grid, volumes = self.faces[tile], self._grid, self._volumes
        if volumes:
            low = np.multiply(tile, grid.tile_size) - grid.padding
            high = low + grid.tile_size + 2 * grid.padding
            near = ((self._volume_bounds[:, 0] <= high) & (self._volume_bounds[:, 1] >= low)).all(axis=1)
            volumes = [volumes[index] for index in np.flatnonzero(near).tolist()]
        return TileJob(tile, grid, self._corners[faces], self._ranks[faces], volumes)


def _faces_by_tile(soup: Soup, grid: Grid) -> dict[tuple[int, int], Ints]:
    first, spread = (part.astype(np.int64) for part in soup.tile_ranges(grid))
    counts = spread[:, 0] * spread[:, 1]
    faces = np.repeat(np.arange(len(counts)), counts)
    if len(faces) == 0:
        return {}
    rows, columns = np.divmod(np.arange(len(faces)) - (np.cumsum(counts) - counts)[faces], spread[faces, 0])
    x, y = first[faces, 0] + columns, first[faces, 1] + rows
    order = np.lexsort((x, y))
    x, y, faces = x[order], y[order], faces[order]
    starts = np.flatnonzero(np.r_[True, (x[1:] != x[:-1]) | (y[1:] != y[:-1])])
    has_floor = np.logical_or.reduceat(is_floor(soup.ranks)[faces], starts)
    tiles = zip(x[starts].tolist(), y[starts].tolist(), np.split(faces, starts[1:]), has_floor, strict=True)
    return {(column, row): members for column, row, members, wanted in tiles if wanted}

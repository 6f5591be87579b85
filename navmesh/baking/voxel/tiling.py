"""Deals the level's faces out to the tiles that they touch, and refuses a bake that would be absurdly large."""

import dataclasses
import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from navmesh.baking.settings import BakeSettings
from navmesh.baking.voxel.grid import SNAP, Grid
from navmesh.baking.voxel.heightfield import is_floor
from navmesh.baking.voxel.soup import Corners, Soup
from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.shapes import Volume
from navmesh.kernels import kernel
from navmesh.support.arrays import Floats, Ints

Tile = tuple[int, int]
AreaVolumes = Sequence[tuple[Volume, int]]

_FLOAT32_BLUR = 4e-7  # relative: the rounding of a coordinate and of the voxel size

# The limits that `check_budget` enforces.
MOST_COLUMNS = 1e9  # in a level: a few minutes on one core
MOST_COLUMNS_ON_A_CLUSTER = 1e11
MOST_SPANS_IN_A_TILE = 3e7  # about 4 GB
MOST_RADIUS = 64  # voxels
MOST_PADDING = 1024  # voxels
_MOST_INDEX = 1e12  # grid coordinates stay exact to well under a thousandth of a voxel
_TILE_OVERHEAD = 100**2  # a tile costs at least as much as this many columns


class TileJob(NamedTuple):
    """All that is needed to bake one tile."""

    tile: Tile
    grid: Grid
    corners: Floats  # ground coordinates in voxels
    ranks: Ints
    volumes: AreaVolumes  # weakest first


class Tiling:
    """The tiles whose padded squares hold any face, in a fixed order. Each job is made when it is asked for."""

    def __init__(self, soup: Soup, grid: Grid, volumes: AreaVolumes) -> None:
        self.soup, self.grid = soup, grid
        self._volumes = sorted(volumes, key=lambda pair: (pair[1] == NOT_WALKABLE, pair[1]))
        bounds = np.array([shapely.bounds(volume.footprint(grid.voxel)) for volume, _ in self._volumes])
        self._volume_bounds = (bounds.reshape(-1, 2, 2) - grid.origin) / grid.voxel
        self.faces = _faces_by_tile(soup, grid)

    def digests(self) -> dict[Tile, bytes]:
        """Returns a digest for each tile, which changes if its faces do, or the height that rounding counts from."""
        hashes, bottom = self.soup.fingerprints(), self.grid.unity_bottom
        base = b"" if bottom is None else repr(bottom).encode()
        return {
            tile: hashlib.sha256(hashes[faces].tobytes() + base).digest()
            for tile, faces in self.faces.items()
        }

    def job(self, tile: Tile) -> TileJob | None:
        """Returns the job for a tile, or None if none of its faces is a floor."""
        grid, volumes = self.grid, self._volumes
        corners, _, ranks = self.soup.select(self.faces[tile])
        if not is_floor(ranks).any():
            return None
        for axis in (0, 1):
            _to_voxels(corners, axis, grid.origin[axis], grid.voxel, max(map(abs, grid.origin)) / grid.voxel)
        if volumes:
            low = np.multiply(tile, grid.tile_size) - grid.padding
            high = low + grid.tile_size + 2 * grid.padding
            near = ((self._volume_bounds[:, 0] <= high) & (self._volume_bounds[:, 1] >= low)).all(axis=1)
            volumes = [volumes[index] for index in np.flatnonzero(near).tolist()]
        return TileJob(tile, grid, corners, ranks, volumes)


@kernel
def _to_voxels(corners: Corners, axis: int, origin: float, voxel: float, offset: float) -> None:
    """Converts one ground coordinate of each corner to voxels, in place.

    A wall that misses a grid line by no more than float32 can tell is put on it.
    """
    for face in range(len(corners)):
        for corner in range(3):
            ground = (corners[face, corner, axis] - origin) / voxel
            line, blur = math.floor(ground + 0.5), (abs(ground) + offset + 64) * _FLOAT32_BLUR
            corners[face, corner, axis] = line if abs(ground - line) < min(blur, SNAP) else ground


def _faces_by_tile(soup: Soup, grid: Grid) -> dict[Tile, Ints]:
    """Returns the indices of each tile's faces."""
    first, spread = (part.astype(np.int64) for part in soup.tile_ranges(grid))
    counts = spread[0] * spread[1]
    faces = np.repeat(np.arange(len(counts)), counts)
    x, y = first[0].take(faces), first[1].take(faces)
    # Most faces are in one tile. The further copies of the others move on to the next tiles.
    copies = np.flatnonzero(faces[1:] == faces[:-1]) + 1
    rows, columns = np.divmod(copies - (np.cumsum(counts) - counts)[faces[copies]], spread[0, faces[copies]])
    x[copies] += columns
    y[copies] += rows
    order = np.lexsort((x, y))
    x, y = x[order], y[order]
    starts = np.flatnonzero(np.append(True, (x[1:] != x[:-1]) | (y[1:] != y[:-1])))
    tiles = zip(x[starts].tolist(), y[starts].tolist(), strict=True)
    ranges = map(slice, starts.tolist(), [*starts[1:].tolist(), None])
    return dict(zip(tiles, map(faces[order].__getitem__, ranges), strict=True))


def check_budget(soup: Soup, settings: BakeSettings, most_columns: float) -> None:
    """Raises an error if a bake would take absurd memory or time. Its message gives a voxel size that would fit."""
    if not (problem := _broken_limit(soup, settings, most_columns)):
        return
    size = soup.size
    fitting = settings.effective_voxel_size
    for factor in (1e3, 4, 1.25):  # find the largest size that does not fit, in ever finer steps
        while _broken_limit(soup, dataclasses.replace(settings, voxel_size=fitting * factor), most_columns):
            fitting *= factor
    fitting = float(f"{fitting * 1.25 * 1.06:.2g}")  # one step more, and 6% to survive the rounding
    advice = f"A voxel_size of {fitting:g} would fit"
    if fitting > settings.agent_radius and settings.agent_radius < size.max() / 2000:
        advice += (
            ". If the level is in centimetres or millimetres, scale it to metres (load takes scale=0.01), "
            "or give the agent's size in the same units"
        )
    raise InvalidInputError(
        f"with voxels of {settings.effective_voxel_size:.3g}, on a level of {size[0]:.4g} × {size[1]:.4g}, "
        f"{problem}. {advice}"
    )


def _broken_limit(soup: Soup, settings: BakeSettings, most_columns: float) -> str | None:
    """Says which limit these settings break, or returns None."""
    voxel = settings.effective_voxel_size
    if settings.agent_radius > MOST_RADIUS * voxel:
        return f"agent_radius is over {MOST_RADIUS} voxels"
    if settings.jump_distance > MOST_PADDING * voxel:
        return f"jump_distance is over {MOST_PADDING} voxels"
    reach = max(soup.reach, *np.abs(settings.grid_origin), settings.agent_height)
    if reach > _MOST_INDEX * voxel:
        return "the coordinates are too many voxels from the origin"
    grid = Grid.of(settings)
    first, spread = soup.tile_ranges(grid)
    pairs = spread[0] * spread[1]
    tiles = min(pairs.sum(), np.prod((first + spread).max(axis=1) - first.min(axis=1)))
    # Faces are drawn over their area from above and along their edges, and again in each tile's padding.
    drawn = soup.ground_area / voxel / voxel + (soup.high - soup.low).sum() / voxel
    padded = (grid.tile_size + 2 * grid.padding) ** 2
    # A closed slab is drawn twice, and drawing is the lesser part of the work.
    columns = max(drawn / 2 * padded / grid.tile_size**2, tiles * _TILE_OVERHEAD, (pairs - 1).sum() * 20)
    if columns > most_columns:
        return (
            f"the bake would take the work of {columns:.2g} columns of voxels (the limit is {most_columns:g})"
        )
    if drawn / 2 / tiles > MOST_SPANS_IN_A_TILE:
        return f"each tile would hold {drawn / 2 / tiles:.2g} spans (a smaller tile_size would help too)"
    return None

"""Every face of a level in one set of arrays, in the inner frame.

A rebake builds this again for the whole level, so anything costly waits until a tile asks for it.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import NOT_WALKABLE_RANK, floor_rank
from navmesh.errors import EmptyMeshError
from navmesh.geometry.bounds import Bounds
from navmesh.geometry.frame import Frame
from navmesh.support.arrays import Floats, Ints

_SLOPE_SLACK = 1e-3  # degrees, so that a ramp at the very limit is walkable


class Faces(NamedTuple):
    corners: Floats  # (n, 3, 3)
    normals: Floats  # (n, 3), as long as the face's area
    ranks: Ints  # 0 for a face that only blocks


class Soup:
    """Made from sources that hold checked `(vertices, faces)` and no transform.

    With `bounds`, it holds only what decides the ground and the links in that box.
    """

    def __init__(
        self, sources: Sequence[Source], settings: BakeSettings, bounds: Bounds | None = None
    ) -> None:
        parts = [source.geometry for source in sources]
        sizes = [len(faces) for _, faces in parts]
        if not any(sizes):
            raise EmptyMeshError("nothing in the level is walkable: it has no faces")
        self._vertices = Frame(settings.up).inward(np.concatenate([vertices for vertices, _ in parts]))
        firsts = np.cumsum([0, *(len(vertices) for vertices, _ in parts[:-1])])
        self._faces = np.concatenate([faces.T for _, faces in parts], axis=1) + np.repeat(firsts, sizes)
        self._faces = np.ascontiguousarray(self._faces)  # (3, n), which is much the quicker way round
        ranks = [floor_rank(source.area, source.generate_links) for source in sources]
        self._ranks = np.repeat(np.array(ranks, np.uint8), sizes)
        self._least_rise = math.cos(math.radians(min(settings.max_slope + _SLOPE_SLACK, 90)))

        x, y = ground = [self._vertices[:, axis].take(self._faces) for axis in (0, 1)]
        # (2, n): the bounds of each face in the ground plane.
        self.low = np.array([values.min(axis=0) for values in ground])
        self.high = np.array([values.max(axis=0) for values in ground])
        areas = np.abs((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])) / 2
        self.top = float(self._vertices[:, 2].max())
        self._window: tuple[Floats, Floats] | None = None  # the first tile, and the one after the last
        if bounds:
            areas = self._keep_near(bounds, Grid.of(settings), areas)
        self.size = self.high.max(axis=1) - self.low.min(axis=1)
        self.reach = max(-self.low.min(), self.high.max(), np.abs(self._vertices[:, 2]).max())
        self.ground_area = areas.sum()

    def _keep_near(self, bounds: Bounds, grid: Grid, areas: Floats) -> Floats:
        """Keep the tiles that the box or its links touch, and the faces that those see. Gives the faces' areas."""
        origin, side = np.array(grid.origin)[:, None], grid.tile_size * grid.voxel
        reach = (
            (max(grid.drop_reach, grid.jump_reach) + 4)
            * grid.voxel
            * bool(grid.drop_reach or grid.jump_reach)
        )
        self._window = first, stop = (
            np.floor((bounds.low[:2, None] - reach - origin) / side),
            np.ceil((bounds.high[:2, None] + reach - origin) / side),
        )
        margin = (grid.padding + 1) * grid.voxel
        box = origin + first * side - margin, origin + stop * side + margin
        kept = (self.tile_ranges(grid)[1] > 0).all(axis=0)
        if not kept.any():
            raise bounds.no_ground()
        self._faces, self._ranks = self._faces[:, kept], self._ranks[kept]
        self.low, self.high = (np.clip(values[:, kept], *box) for values in (self.low, self.high))
        return np.minimum(areas[kept], (self.high - self.low).prod(axis=0))

    def select(self, chosen: Any = slice(None)) -> Faces:
        """Those of the chosen faces that have some area."""
        corners, ranks = self._vertices[self._faces[:, chosen].T], self._ranks[chosen]
        # The inner frame is a mirror image of the caller's.
        normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 1] - corners[:, 0]) / 2
        areas = np.linalg.norm(normals, axis=1)
        ranks = ranks * ((normals[:, 2] >= areas * self._least_rise) | (ranks == NOT_WALKABLE_RANK))
        return Faces(corners[areas > 0], normals[areas > 0], ranks[areas > 0])

    def tile_ranges(self, grid: Grid) -> tuple[Floats, Floats]:
        """(2, n): the first tile that sees each face, and the number that do, along each axis."""
        origin, margin = np.array(grid.origin)[:, None], (grid.padding - 0.5) * grid.voxel
        side = grid.tile_size * grid.voxel
        first = np.floor((self.low - (origin + margin)) / side)
        stop = np.floor((self.high - (origin - margin)) / side) + 1
        if self._window:
            first, stop = np.clip(first, *self._window), np.clip(stop, *self._window)
        return first, stop - first

    def fingerprints(self) -> Ints:
        """A 64-bit hash of each face's corners and rank."""
        x, y, height = self._vertices.view(np.uint64).T
        points = _scrambled(_scrambled(_scrambled(x.copy()) + y) + height)
        hashes = self._ranks.astype(np.uint64)
        for corner in self._faces:
            hashes = _scrambled(hashes + points.take(corner))
        return hashes


def _scrambled(values: Ints) -> Ints:
    """SplitMix64's finishing steps, in place."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> shift
        values *= factor
    values ^= values >> 31
    return values

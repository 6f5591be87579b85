"""Gathers every face of a level into one *triangle soup*: a set of arrays in the inner frame.

A rebake builds this again for the whole level, so anything costly waits until a tile asks for it.
"""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.heightfield import NOT_WALKABLE_RANK, floor_rank
from navmesh.errors import EmptyMeshError
from navmesh.geometry.bounds import Bounds
from navmesh.geometry.frame import Frame
from navmesh.kernels import kernel
from navmesh.support.arrays import ArrayOf, Float64Rows, Floats, Int64s, Ints

Corners: TypeAlias = Annotated[Floats, ArrayOf(np.float64, 3)]

_SLOPE_SLACK = 1e-3  # degrees, so that a ramp at the very limit is walkable


class Faces(NamedTuple):
    """Some faces of a soup."""

    corners: Floats  # (n, 3, 3)
    normals: Floats  # (n, 3), as long as the face's area
    ranks: Ints  # 0 for a face that only blocks


class Soup:
    """The faces of sources that hold checked `(vertices, faces)` and no transform.

    With `bounds`, it holds only what decides the ground and the links in that box.

    Attributes:
        low, high: (2, n): the box of each face in the ground plane.
        bottom, top: The level's least and greatest height.
        size: The level's width and depth.
        reach: Its largest coordinate, without the sign.
        ground_area: The area of all its faces, seen from above.
    """

    def __init__(
        self, sources: Sequence[Source], settings: BakeSettings, bounds: Bounds | None = None
    ) -> None:
        parts = [source.geometry for source in sources]
        sizes = [len(faces) for _, faces in parts]
        if not any(sizes):
            raise EmptyMeshError("nothing in the level is walkable: it has no faces")
        points = np.concatenate([vertices for vertices, _ in parts])
        self._vertices = np.ascontiguousarray(Frame(settings.up).inward(points))
        firsts = np.cumsum([0, *(len(vertices) for vertices, _ in parts[:-1])])
        self._faces = np.concatenate([faces.T for _, faces in parts], axis=1) + np.repeat(firsts, sizes)
        # (3, n), which is much the quicker way round.
        self._faces = np.ascontiguousarray(self._faces, np.int64)
        ranks = [floor_rank(source.area, source.generate_links) for source in sources]
        self._ranks = np.repeat(np.array(ranks, np.uint8), sizes)
        self._least_rise = math.cos(math.radians(min(settings.max_slope + _SLOPE_SLACK, 90)))

        x, y = ground = [self._vertices[:, axis].take(self._faces) for axis in (0, 1)]
        self.low = np.array([values.min(axis=0) for values in ground])
        self.high = np.array([values.max(axis=0) for values in ground])
        areas = np.abs((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])) / 2
        self.bottom, self.top = float(self._vertices[:, 2].min()), float(self._vertices[:, 2].max())
        self._window: tuple[Floats, Floats] | None = None  # the first tile, and the one after the last
        if bounds:
            areas = self._keep_near(bounds, Grid.of(settings), areas)
        self.size = self.high.max(axis=1) - self.low.min(axis=1)
        self.reach = max(-self.low.min(), self.high.max(), np.abs(self._vertices[:, 2]).max())
        self.ground_area = areas.sum()

    def _keep_near(self, bounds: Bounds, grid: Grid, areas: Floats) -> Floats:
        """Keeps the tiles that the box or its links touch, and the faces in those. Returns the areas of these faces."""
        origin, side = np.array(grid.origin)[:, None], grid.tile_size * grid.voxel
        link_reach = max(grid.drop_reach, grid.jump_reach)
        reach = (link_reach + 4) * grid.voxel if link_reach else 0.0
        self._window = first, stop = (
            np.floor((bounds.low[:2, None] - reach - origin) / side),
            np.ceil((bounds.high[:2, None] + reach - origin) / side),
        )
        margin = (grid.padding + 1) * grid.voxel
        box = origin + first * side - margin, origin + stop * side + margin
        kept = (self.tile_ranges(grid)[1] > 0).all(axis=0)
        if not kept.any():
            raise bounds.no_ground()
        self._faces, self._ranks = np.ascontiguousarray(self._faces[:, kept]), self._ranks[kept]
        self.low, self.high = (np.clip(values[:, kept], *box) for values in (self.low, self.high))
        return np.minimum(areas[kept], (self.high - self.low).prod(axis=0))

    def select(self, chosen: Ints | None = None) -> Faces:
        """Returns those of the chosen faces that have some area. By default all are chosen."""
        chosen = np.arange(len(self._ranks)) if chosen is None else chosen
        faces = Faces(np.empty((len(chosen), 3, 3)), np.empty((len(chosen), 3)), self._ranks[chosen])
        count = _gather(self._vertices, self._faces, chosen, self._least_rise, *faces)
        return Faces(*(values[:count] for values in faces))

    def tile_ranges(self, grid: Grid) -> tuple[Floats, Floats]:
        """Returns the first tile whose padded square each face reaches, and the number of them, both as (2, n)."""
        origin, margin = np.array(grid.origin)[:, None], (grid.padding - 0.5) * grid.voxel
        side = grid.tile_size * grid.voxel
        first = np.floor((self.low - (origin + margin)) / side)
        stop = np.floor((self.high - (origin - margin)) / side) + 1
        if self._window:
            first, stop = np.clip(first, *self._window), np.clip(stop, *self._window)
        return first, stop - first

    def fingerprints(self) -> Ints:
        """Returns a 64-bit hash of each face's corners and rank."""
        x, y, height = self._vertices.view(np.uint64).T
        points = _scrambled(_scrambled(_scrambled(x.copy()) + y) + height)
        hashes = self._ranks.astype(np.uint64)
        for corner in self._faces:
            hashes = _scrambled(hashes + points.take(corner))
        return hashes


@kernel
def _gather(
    vertices: Float64Rows,
    faces: Annotated[Ints, ArrayOf(np.int64, 2)],
    chosen: Int64s,
    least_rise: float,
    corners: Corners,
    normals: Float64Rows,
    ranks: Annotated[Ints, ArrayOf(np.uint8)],
) -> int:
    """Writes the faces that have some area, and returns their number. One that is too steep loses its rank."""
    count = 0
    for index in range(len(chosen)):
        for corner in range(3):
            for axis in range(3):
                corners[count, corner, axis] = vertices[faces[corner, chosen[index]], axis]
        square = 0.0
        for axis in range(3):
            # The inner frame is a mirror image of the caller's.
            u, v, face = (axis + 1) % 3, (axis + 2) % 3, corners[count]
            normals[count, axis] = (
                (face[2, u] - face[0, u]) * (face[1, v] - face[0, v])
                - (face[2, v] - face[0, v]) * (face[1, u] - face[0, u])
            ) / 2
            square += normals[count, axis] * normals[count, axis]
        is_level = normals[count, 2] >= math.sqrt(square) * least_rise
        ranks[count] = ranks[index] if is_level or ranks[index] == NOT_WALKABLE_RANK else 0
        count += square > 0
    return count


def _scrambled(values: Ints) -> Ints:
    """Mixes the bits of each value in place, by SplitMix64's finishing steps."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> shift
        values *= factor
    values ^= values >> 31
    return values

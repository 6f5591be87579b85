"""Keeping the pool's landmarks true while tiles come and go.

A surface of one tile uses that tile's own. Distances measured on several tiles together still bound the walks on
any few of them, but not those over new ground. A tile without landmarks has rows of zeros, which bound nothing.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.poses import Pose
from navmesh.kernels import kernel
from navmesh.mesh.build import BuiltTile, build_mesh
from navmesh.mesh.layout import FIXED
from navmesh.mesh.numbering import Numbering
from navmesh.mesh.pool import LANDMARKS, Mesh
from navmesh.mesh.tile_pool import PlacedTile, TilePool
from navmesh.mesh.views import as_one_tile
from navmesh.paths.landmarks import add_landmarks, interpolate_row
from navmesh.support.arrays import Int32s, Ints
from navmesh.world.states import LandmarkRows

Measured = Mapping[tuple[BuiltTile, Pose], LandmarkRows]


def measure_together(pool: TilePool, tiles: tuple[PlacedTile, ...]) -> Measured:
    """Landmarks for some tiles as one piece of ground; none if that is small."""
    base = pool.base
    slots = Numbering.of(base, tiles).slots
    slots = slots[np.isin(base.layout.tile_of[slots], [tile.number for tile in tiles])]
    whole = build_mesh(as_one_tile(base, slots), base.is_flat)
    add_landmarks(whole)
    if len(whole.landmarks) == 0:
        return {}
    # Each corner of a source is the same corner of one of its splits: the nearest, which is written last.
    own, sources = ((3 * each[:, None] + np.arange(3)).ravel() for each in (slots, base.source[slots]))
    order = np.argsort(-np.abs(base.xy[own] - base.xy[sources]), kind="stable")
    corner_of = np.zeros(len(base.twin), np.int64)
    corner_of[sources[order]] = order
    measured = {}
    for tile in tiles:
        corners = corner_of[3 * tile.first : 3 * tile.slots.stop]
        rows = whole.landmarks[whole.landmark_row[corners]]
        measured[tile.built, tile.pose] = LandmarkRows(
            rows, whole.landmark_unit, whole.island[corners[::3] // 3]
        )
    return measured


class PoolLandmarks:
    def __init__(self, pool: TilePool) -> None:
        self._pool = pool
        self._measured: Measured = {}
        self._is_lone = True  # the fixed surface has one tile at most
        self._holders = (
            set(pool.placed) if len(pool.mesh.landmarks) else set()
        )  # tiles whose rows are not zeros

    def update(
        self, measured: Measured, added: Iterable[PlacedTile], removed: Iterable[int], bases: Ints
    ) -> None:
        """Follow a change of tiles, in which seams replaced the base triangles `bases`."""
        pool, mesh = self._pool, self._pool.mesh
        self._holders -= set(removed)
        is_new_rule = (
            measured is not self._measured
            if measured or self._measured
            else self._is_lone != (pool.fixed_count <= 1)
        )
        self._measured, self._is_lone = measured, pool.fixed_count <= 1
        tiles = {tile.number: tile for tile in added}
        if is_new_rule:
            tiles |= {number: tile for number, tile in pool.placed.items() if tile.surface == FIXED}
            bases = np.flatnonzero(pool.base.alive | mesh.alive)
        for tile in tiles.values():
            self._write(tile)
        if not self._holders and len(mesh.landmarks):
            mesh.resize(0, "landmarks")
            pool.share_columns()
        if len(bases):
            _follow_sources(mesh, bases[pool.base.alive[bases] | mesh.alive[bases]].astype(np.int32))
        pool.layout.stamp += 1

    def _write(self, tile: PlacedTile) -> None:
        mesh, own, corners = self._pool.mesh, tile.built.mesh, slice(3 * tile.first, 3 * tile.slots.stop)
        if tile.surface == FIXED and self._measured:
            rows, unit, islands = self._measured[tile.built, tile.pose]
            mesh.base_island[tile.slots] = NONE - 1 - islands
        elif tile.surface != FIXED or self._is_lone:
            rows, unit = (
                own.landmarks[own.landmark_row] if len(own.landmarks) else own.landmarks,
                own.landmark_unit,
            )
            mesh.base_island[tile.slots] = tile.first + own.island
        else:
            rows, unit = mesh.landmarks[:0], 0.0
            mesh.base_island[tile.slots] = NONE
        self._holders.discard(tile.number)
        if len(rows):
            self._fit_unit(unit)
            self._holders.add(tile.number)
            mesh.landmarks[corners] = (
                rows if unit == mesh.landmark_unit else np.rint(rows * (unit / mesh.landmark_unit))
            )
        else:
            mesh.landmarks[corners] = 0

    def _fit_unit(self, unit: float) -> None:
        """Make a table if there is none, with steps large enough for distances measured in `unit`."""
        mesh = self._pool.mesh
        if not self._holders:
            mesh.landmarks, mesh.landmark_unit = np.zeros((len(mesh.twin), LANDMARKS), np.int16), unit
        elif unit > mesh.landmark_unit:
            unit = max(unit, 2 * mesh.landmark_unit)
            mesh.landmarks, mesh.landmark_unit = np.rint(mesh.landmarks * (mesh.landmark_unit / unit)), unit
        else:
            return
        self._pool.share_columns()


@kernel
def _follow_sources(mesh: Mesh, slots: Int32s) -> None:
    """Give seam splits and carved pieces the landmarks of their sources."""
    for index in range(len(slots)):
        slot, source = slots[index], mesh.source[mesh.parent[slots[index]]]
        if slot != source:
            mesh.base_island[slot] = mesh.base_island[source]
            for corner in range(3 * slot, 3 * slot + 3 if len(mesh.landmarks) else 0):
                interpolate_row(mesh, source, mesh.xy[corner], mesh.landmarks, corner)

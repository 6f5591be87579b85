"""Finishes a stitched bake: snaps the generated links to its ground, and drops the ground that cannot be reached."""

import math

import numpy as np

from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.links import IS_JUMP
from navmesh.geometry.areas import JUMP
from navmesh.geometry.halfedges import NONE, WALL
from navmesh.kernels import kernel
from navmesh.mesh.build import build_mesh
from navmesh.mesh.layout import FIXED
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.tile_data import Detail, LinkSpec, TileData
from navmesh.query.filters import EVERYWHERE, Filter
from navmesh.query.scratch import Scratch, spare_scratch
from navmesh.query.snap import ANYWHERE, snap_on
from navmesh.support.arrays import Bools, Float64Rows, Floats, Int32s, Ints


class Snapper:
    """Snaps points to a baked tile, as a query on the finished mesh would."""

    def __init__(self, tile: TileData) -> None:
        self._mesh, self._polygons = build_mesh(tile, False), np.append(tile.polygons, NONE)

    def snap(self, points: Floats, reach: float, vertical_reach: float, step: float) -> tuple[Floats, Ints]:
        """Returns each point on the tile, and its polygon, which is NONE if the tile is out of reach."""
        places, triangles = np.array(points, order="C"), np.empty(len(points), np.int32)
        self._mesh.step_reach = step
        _snap_all(
            self._mesh,
            EVERYWHERE,
            spare_scratch(self._mesh),
            places,
            math.hypot(reach, vertical_reach),
            triangles,
        )
        x, y, rise = (places - points).T
        is_near = (np.hypot(x, y) <= reach) & (abs(rise) <= vertical_reach)
        return places, self._polygons[np.where(is_near, triangles, NONE)]


@kernel
def _snap_all(
    mesh: Mesh, filter: Filter, scratch: Scratch, places: Float64Rows, reach: float, triangles: Int32s
) -> None:
    for row in range(len(places)):
        point = complex(places[row, 0], places[row, 1])
        triangles[row], point, height = snap_on(
            mesh, filter, scratch, FIXED, point, places[row, 2], reach, ANYWHERE
        )
        if triangles[row] != NONE:
            places[row, 0], places[row, 1], places[row, 2] = point.real, point.imag, height


def land_links(rows: Floats, snapper: Snapper, grid: Grid) -> tuple[list[LinkSpec], Ints]:
    """Returns the links whose ends both snap to the mesh, and the polygons at the two ends of each.

    Some do not, since a tile cannot know that its neighbour dropped an island, or where it drew the contour.
    """
    ends = grid.to_world(rows[:, :IS_JUMP].reshape(-1, 3))
    slack = min(grid.climb + 2 * grid.voxel, grid.headroom / 2)
    ends, polygons = snapper.snap(ends, 2 * grid.voxel, slack, slack)
    landed = (polygons.reshape(-1, 2) >= 0).all(axis=1)
    kinds = np.where(rows[landed, IS_JUMP] > 0, "jump", "drop").tolist()
    links = [
        LinkSpec(tuple(start), tuple(end), bidirectional=False, area=JUMP, kind=kind)
        for (start, end), kind in zip(ends.reshape(-1, 2, 3)[landed].tolist(), kinds, strict=True)
    ]
    return links, polygons.reshape(-1, 2)[landed]


def reached_polygons(tile: TileData, seeds: Ints, link_polygons: Ints) -> Bools:
    """Tells which polygons can be walked to from the seeds, with links taken in their own direction."""
    edges = np.flatnonzero(tile.twins != WALL)
    onward: list[list[int]] = [[] for _ in range(tile.polygons.max() + 1)]
    crossings = tile.polygons[np.column_stack((edges, tile.twins[edges])) // 3]
    for start, end in np.concatenate((crossings, link_polygons)).tolist():
        onward[start].append(end)
    reached, waiting = [False] * len(onward), seeds.tolist()
    while waiting:
        if not reached[polygon := waiting.pop()]:
            reached[polygon] = True
            waiting += onward[polygon]
    return np.array(reached)


def keep_polygons(tile: TileData, wanted: Bools) -> TileData:
    """Returns the part of a tile in the wanted polygons, which must be whole islands."""
    kept, fine = wanted[tile.polygons], wanted[tile.detail.polygons]
    new_polygon = np.cumsum(wanted, dtype=np.int32) - 1
    new_edge = np.cumsum(kept.repeat(3), dtype=np.int32) - 1
    twins = tile.twins[kept.repeat(3)]
    return TileData(
        tile.corners[kept],
        np.where(twins == WALL, twins, new_edge[twins]),
        tile.areas[kept],
        new_polygon[tile.polygons[kept]],
        Detail(tile.detail.corners[fine], new_polygon[tile.detail.polygons[fine]]),
    )

"""Generated links are set down on the finished surface, and what cannot be reached is dropped."""

import numpy as np
import shapely

from navmesh.baking.voxel.grid import Grid
from navmesh.geometry.areas import JUMP
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.tile_data import Detail, LinkSpec, TileData
from navmesh.support.arrays import Bools, Floats, Ints


class Ground:
    """Finds where points meet a surface."""

    def __init__(self, surface: TileData) -> None:
        plain = ~np.isin(surface.polygons, surface.detail.polygons)
        self._corners = np.concatenate((surface.detail.corners, surface.corners[plain]))
        self._polygons = np.concatenate((surface.detail.polygons, surface.polygons[plain]))
        self._tree = shapely.STRtree(np.asarray(shapely.polygons(self._corners[:, :, :2])))

    def snap(self, points: Floats, reach: float, vertical_reach: float, step: float) -> tuple[Floats, Ints]:
        """The place for each point and its polygon, which is -1 if there is none within reach.

        The place is the highest one straight below the point, or up to `step` above; otherwise the nearest.
        """
        flat = np.asarray(shapely.points(points[:, :2]))
        asked, found = self._tree.query(flat, predicate="dwithin", distance=reach)
        lines = shapely.shortest_line(self._tree.geometries[found], flat[asked])
        places = _lifted(shapely.get_coordinates(lines)[::2], self._corners[found])
        offsets = places - points[asked]
        is_below = ~offsets[:, :2].any(axis=1) & (offsets[:, 2] <= step)
        order = np.lexsort((np.where(is_below, -offsets[:, 2], (offsets**2).sum(axis=1)), ~is_below, asked))
        order = order[np.abs(offsets[order, 2]) <= vertical_reach]
        best = order[np.unique(asked[order], return_index=True)[1]]
        snapped, polygons = points.copy(), np.full(len(points), -1)
        snapped[asked[best]], polygons[asked[best]] = places[best], self._polygons[found[best]]
        return snapped, polygons


def _lifted(points: Floats, corners: Floats) -> Floats:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    drops = ((points - corners[:, 0, :2]) * normals[:, :2]).sum(axis=1) / normals[:, 2]
    return np.column_stack((points, corners[:, 0, 2] - drops))


def land_links(rows: Floats, ground: Ground, grid: Grid) -> tuple[list[LinkSpec], Ints]:
    """The links whose ends both find mesh, and the two polygons of each.

    A tile cannot know that its neighbour dropped an island, or where it drew the contour.
    """
    ends = grid.to_world(rows[:, :6].reshape(-1, 3))
    slack = min(grid.climb + 2 * grid.voxel, grid.headroom / 2)
    ends, polygons = ground.snap(ends, 2 * grid.voxel, slack, slack)
    landed = (polygons.reshape(-1, 2) >= 0).all(axis=1)
    kinds = np.where(rows[landed, 6] > 0, "jump", "drop").tolist()
    links = [
        LinkSpec(tuple(start), tuple(end), bidirectional=False, area=JUMP, kind=kind)
        for (start, end), kind in zip(ends.reshape(-1, 2, 3)[landed].tolist(), kinds, strict=True)
    ]
    return links, polygons.reshape(-1, 2)[landed]


def reached_polygons(surface: TileData, seeds: Ints, link_polygons: Ints) -> Bools:
    """Which polygons can be walked to from the seeds, with links taken in their own direction."""
    edges = np.flatnonzero(surface.twins != WALL)
    onward: list[list[int]] = [[] for _ in range(surface.polygons.max() + 1)]
    crossings = surface.polygons[np.column_stack((edges, surface.twins[edges])) // 3]
    for start, end in np.concatenate((crossings, link_polygons)).tolist():
        onward[start].append(end)
    reached, waiting = [False] * len(onward), seeds.tolist()
    while waiting:
        if not reached[polygon := waiting.pop()]:
            reached[polygon] = True
            waiting += onward[polygon]
    return np.array(reached)


def only(surface: TileData, wanted: Bools) -> TileData:
    """The part of a surface in the wanted polygons, which must be whole islands."""
    kept, fine = wanted[surface.polygons], wanted[surface.detail.polygons]
    new_polygon = np.cumsum(wanted, dtype=np.int32) - 1
    new_edge = np.cumsum(kept.repeat(3), dtype=np.int32) - 1
    twins = surface.twins[kept.repeat(3)]
    return TileData(
        surface.corners[kept],
        np.where(twins == WALL, twins, new_edge[twins]),
        surface.areas[kept],
        new_polygon[surface.polygons[kept]],
        Detail(surface.detail.corners[fine], new_polygon[surface.detail.polygons[fine]]),
    )

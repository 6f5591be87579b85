"""Joins the meshes of the bake's tiles into one surface.

Both sides of a seam agree on its passages, but may cut one at different points. Each side is then split at the
other's vertices, so that every edge has one exact twin.

`mesh/stitching.py` joins edges by their coordinates and heights. Here the passages say exactly which edges meet, so
no tolerance is needed, and a bake is about 8% quicker.
"""

from collections.abc import Sequence

import numpy as np

from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.tile import TileMesh
from navmesh.baking.voxel.triangles import SEAM_AXIS
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.tile_data import Detail, TileData
from navmesh.support.arrays import Floats, Ints


def stitch(tiles: Sequence[TileMesh], grid: Grid) -> TileData:
    """Returns the tiles as one, in world units."""
    sizes = [len(tile.corners) for tile in tiles]
    firsts = np.cumsum([0, *sizes[:-1]])
    corners = np.concatenate([tile.corners for tile in tiles])
    twins = np.concatenate([tile.twins for tile in tiles]).astype(np.int64)
    twins += np.repeat(3 * firsts, np.multiply(sizes, 3)) * (twins != WALL)
    seam_edges = _renumbered([tile.seam_edges for tile in tiles], 3 * firsts)
    corners, twins, polygons = _join_seams(
        corners, twins, seam_edges, np.concatenate([tile.passages for tile in tiles])
    )
    detail = Detail(
        grid.to_world(np.concatenate([tile.detail.corners for tile in tiles])),
        _renumbered([tile.detail.polygons for tile in tiles], firsts).astype(np.int32),
    )
    areas = np.concatenate([tile.areas for tile in tiles])[polygons]
    return TileData(grid.to_world(corners), twins.astype(np.int32), areas, polygons.astype(np.int32), detail)


def _renumbered(parts: Sequence[Ints], offsets: Ints) -> Ints:
    """Returns the indices of several tiles as one array, each with its tile's offset added."""
    return np.concatenate(parts) + np.repeat(offsets, [len(part) for part in parts])


def _join_seams(corners: Floats, twins: Ints, edges: Ints, passages: Floats) -> tuple[Floats, Ints, Ints]:
    """Returns the corners and twins once the seams are joined, and the triangle that each triangle was cut from."""
    count = len(corners)
    ends = corners.reshape(-1, 3)[np.concatenate((edges, edges - edges % 3 + (edges + 1) % 3))]
    keys = np.tile(passages, (2, 1))
    along = ends[np.arange(len(ends)), 1 - keys[:, SEAM_AXIS].astype(np.intp)]

    # Number the vertices in order along each passage. A piece of seam has the number of its lower end.
    keys = np.column_stack((keys, along))
    order = np.lexsort(keys.T[::-1])
    is_new = np.ones(len(order), bool)
    is_new[1:] = (keys[order[1:]] != keys[order[:-1]]).any(axis=1)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    points, (tails, heads) = ends[order[is_new]], numbers.reshape(2, -1)

    extra = int((np.abs(heads - tails) - 1).sum())
    corners = np.concatenate((corners, np.empty((extra, 3, 3))))
    twins = np.concatenate((twins, np.full(3 * extra, WALL)))
    polygons = np.arange(count + extra)
    spans = np.zeros((len(twins), 2), np.int64)  # by half-edge, the numbers of its ends if it is on a seam
    spans[edges, 0], spans[edges, 1] = tails, heads
    waiting = edges[np.abs(heads - tails) > 1].tolist()
    while waiting:
        edge = waiting.pop()
        tail, head = spans[edge].tolist()
        if abs(head - tail) > 1:
            middle = (tail + head) // 2
            _split(corners, twins, spans, edge, count, middle, points[middle])
            polygons[count] = polygons[edge // 3]
            waiting += [edge, 3 * count, 3 * count + 1]
            count += 1

    rising, falling = np.flatnonzero(spans[:, 0] < spans[:, 1]), np.flatnonzero(spans[:, 0] > spans[:, 1])
    # A passage has only one side where the next tile is outside the bake's bounds.
    _, ours, theirs = np.intersect1d(spans[rising, 0], spans[falling, 1], return_indices=True)
    rising, falling = rising[ours], falling[theirs]
    twins[rising], twins[falling] = falling, rising
    return corners, twins, polygons


def _split(
    corners: Floats, twins: Ints, spans: Ints, edge: int, new: int, number: int, point: Floats
) -> None:
    """Cuts triangle abc at a point p of its edge ab. It becomes apc, and triangle `new` becomes pbc."""
    triangle, corner = divmod(edge, 3)
    b, c = (corner + 1) % 3, (corner + 2) % 3
    moved = 3 * triangle + b
    corners[new] = point, corners[triangle, b], corners[triangle, c]
    corners[triangle, b] = point
    spans[3 * new], spans[3 * new + 1] = (number, spans[edge, 1]), spans[moved]
    spans[edge, 1], spans[moved] = number, 0
    twins[3 * new + 1] = twins[moved]
    if twins[moved] != WALL:
        twins[twins[moved]] = 3 * new + 1
    twins[moved], twins[3 * new + 2] = 3 * new + 2, moved

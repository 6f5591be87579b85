"""Lays out a world's ground as the arrays that Detour's and Unity's tiles have in common."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from navmesh.formats.polygon_tiles.decoding import MAX_CORNERS, PORTAL, Y_UP
from navmesh.formats.polygon_tiles.merging import Polygons
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.plane import as_complex
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.mesh.faces import Faces, doubled_areas, first_corners, next_corners, places_in_runs
from navmesh.mesh.tile_data import Detail, TileData
from navmesh.mesh.views import detail_of, in_world, world_corners
from navmesh.mesh.welding import distinct_rows, lowest_connected
from navmesh.support.arrays import Bools, Floats, Ints, spans
from navmesh.world.world import World

MIN_UP_COSINE = 0.2  # a surface that is tilted further does not face up, and is left out
TREE_NODE = np.dtype([("box", "<u2", (2, 3)), ("index", "<i4")])


class Rings(NamedTuple):
    """The edges round each polygon, as files list them. A ring of under six edges repeats from its start."""

    sizes: Ints
    areas: Ints
    starts: Floats
    ends: Floats
    across: Ints  # 0 for a wall, a polygon's number from 1, or PORTAL and a side


def tile_borders(low: Sequence[float], high: Sequence[float]) -> dict[int, tuple[int, float]]:
    """Returns the axis and the coordinate of each side of a tile's box, by the number that files give that side."""
    return {0: (0, high[0]), 2: (1, high[1]), 4: (0, low[0]), 6: (1, low[1])}


def polygon_rings(tile: TileData, polygons: Polygons, borders: dict[int, tuple[int, float]]) -> Rings:
    """Returns the edges round each polygon. Walls on `borders`, from `tile_borders`, become portals."""
    sizes = (polygons.rings != WALL).sum(axis=1)
    # Detour's polygons run the other way round, so each of its edges starts at the head of ours.
    edges = polygons.rings[np.arange(len(sizes))[:, None], (-1 - np.arange(MAX_CORNERS)) % sizes[:, None]]
    starts = np.roll(tile.corners, -1, axis=1).reshape(-1, 3)[edges]
    ends = tile.corners.reshape(-1, 3)[edges]
    across = np.where(tile.twins[edges] == WALL, 0, polygons.of_triangle[tile.twins[edges] // 3] + 1)
    for side, (axis, value) in borders.items():
        across[(across == 0) & (starts[..., axis] == value) & (ends[..., axis] == value)] = PORTAL + side
    return Rings(sizes, tile.areas[edges[:, 0] // 3], starts, ends, across)


def polygon_arrays(rings: Rings, corners: Floats, record_type: Any) -> tuple[Floats, Any]:
    """Returns the distinct vertices, and a record for each polygon with its corners, neighbours and size filled in.

    `corners` are `rings.starts` as the file will store them.
    """
    vertices, _, ids = distinct_rows(corners.reshape(-1, 3))
    is_used = np.arange(MAX_CORNERS) < rings.sizes[:, None]
    records = np.zeros(len(rings.sizes), record_type)
    records["corners"] = ids.reshape(is_used.shape) * is_used
    records["neighbours"] = rings.across * is_used
    records["size"] = rings.sizes
    return vertices, records


def polygon_boxes(corners: Floats, detail: Floats, patches: Any) -> Floats:
    """Returns the (n, 2, 3) box round each polygon and its detail triangles, with y up."""
    firsts = patches["first_triangle"].astype(np.int64)
    lows = np.minimum(corners.min(axis=1), np.minimum.reduceat(detail.min(axis=1), firsts))
    highs = np.maximum(corners.max(axis=1), np.maximum.reduceat(detail.max(axis=1), firsts))
    return Y_UP.outward(np.stack([lows, highs], axis=1))


def detail_arrays(
    detail: Floats, owners: Ints, starts: Floats, ends: Floats, sizes: Ints, patch_type: Any
) -> tuple[Any, Floats, Ints]:
    """Returns a patch record for each polygon, the detail's own vertices, and its triangles.

    `owners` is the polygon of each (3, 3) triangle in `detail`. `starts`, `ends` and `sizes` are as in `Rings`. A
    stored triangle has three indices, which count its polygon's corners first, and then two bits for each edge that
    say whether it lies on the polygon's outline.
    """
    local = matching_corners(detail, starts[owners])
    is_extra = local < 0
    extra_owners = np.broadcast_to(owners[:, None], is_extra.shape)[is_extra]
    extra, _, which = distinct_rows(np.column_stack([extra_owners, detail[is_extra]]))
    extra_counts = np.bincount(extra[:, 0].astype(np.int64), minlength=len(sizes))
    local[is_extra] = sizes[extra_owners] + places_in_runs(extra_counts)[which]

    patches, counts = np.zeros(len(sizes), patch_type), np.bincount(owners)
    patches["first_vertex"], patches["vertices"] = first_corners(extra_counts), extra_counts
    patches["first_triangle"], patches["triangles"] = first_corners(counts), counts
    on_outline = _on_outline(detail, starts[owners], ends[owners])
    # Detour crashes on a polygon that has no such edge.
    on_outline |= (np.bincount(owners, on_outline.any(axis=1)) == 0)[owners, None]
    return patches, extra[:, 1:], np.column_stack([local, on_outline @ (1, 4, 16)])


def matching_corners(triangles: Floats, corners: Floats, slack: float = 0) -> Ints:
    """Returns which of its polygon's (n, 6, 3) corners each vertex of (n, 3, 3) triangles is at, or -1 for none."""
    found = np.full(triangles.shape[:2], -1)
    for index in reversed(range(MAX_CORNERS)):  # the first of several that match wins
        x, y, height = (
            np.abs(triangles[..., axis] - corners[:, index, axis, None]) <= slack for axis in range(3)
        )
        found[x & y & height] = index
    return found


def _on_outline(detail: Floats, starts: Floats, ends: Floats) -> Bools:
    """Returns which edges of (n, 3, 3) triangles lie along one of the (n, 6) sides of their polygons."""
    rounding, points = 4 * np.spacing(np.abs(detail[..., :2]).max()), as_complex(detail)
    found = np.zeros(points.shape, bool)
    for start, end in zip(as_complex(starts).T, as_complex(ends).T, strict=True):
        side = (end - start)[:, None]
        on_side = np.abs(((points - start[:, None]) * side.conj()).imag) <= rounding * np.abs(side)
        found |= on_side & np.roll(on_side, -1, axis=1)
    return found


def box_tree(boxes: Floats) -> Any:
    """Returns Detour's bounding volume tree over (n, 2, 3) boxes, depth first.

    A leaf's index is that of its box. A branch's is minus the number of nodes in its subtree. The tree is built a
    level at a time, and each branch is split in half along its longest axis.
    """
    boxes = np.stack([np.floor(boxes[:, 0]), np.ceil(boxes[:, 1])], axis=1)
    nodes, order = np.zeros(2 * len(boxes) - 1, TREE_NODE), np.arange(len(boxes))
    node_ids, firsts, counts = np.zeros(1, int), np.zeros(1, int), np.array([len(boxes)])
    while len(node_ids):
        rows, runs = spans(firsts, counts), first_corners(counts)
        members = boxes[order[rows]]
        low, high = np.minimum.reduceat(members[:, 0], runs), np.maximum.reduceat(members[:, 1], runs)
        nodes["box"][node_ids] = np.stack([low, high], axis=1)
        nodes["index"][node_ids] = np.where(counts == 1, order[firsts], 1 - 2 * counts)

        node_of = np.repeat(np.arange(len(counts)), counts)
        middles = members.sum(axis=1)[np.arange(len(rows)), (high - low).argmax(axis=1)[node_of]]
        order[rows] = order[rows][np.lexsort((middles, node_of))]
        node_ids, firsts, counts = (each[counts > 1] for each in (node_ids, firsts, counts))
        halves = counts // 2
        node_ids = np.concatenate([node_ids + 1, node_ids + 2 * halves])
        firsts, counts = np.concatenate([firsts, firsts + halves]), np.concatenate([halves, counts - halves])
    return nodes


def ground_of(world: World, slots: Ints, pose: Pose = IDENTITY) -> TileData:
    """Returns these live triangles as one TileData, where they stand in the world and then moved by `pose`.

    The detail is that of their whole polygons, and is not yet clipped to what obstacles have left.
    """
    mesh = world.mesh
    edges = (3 * slots[:, None] + np.arange(3)).ravel()
    renumbered = np.full(len(mesh.twin) + 1, WALL, np.int32)
    renumbered[edges] = np.arange(len(edges))
    points, twins = pose.apply(world_corners(mesh, slots).reshape(-1, 3)), renumbered[mesh.twin[edges]]
    # Under a tilt, a step's two sides would part as seen from above.
    sizes, shared = np.full(len(slots), 3), np.flatnonzero(twins != WALL)
    points[:, :2] = points[lowest_connected(len(points), shared, next_corners(sizes)[twins[shared]]), :2]
    faces_up = doubled_areas(points.reshape(-1, 3, 3)) > 0
    faces, slots = Faces(points, sizes, twins, mesh.area[slots]).only(faces_up), slots[faces_up]

    _, firsts, polygons = np.unique(mesh.polygon[mesh.parent[slots]], return_index=True, return_inverse=True)
    details, owners = detail_of(mesh, slots[firsts])
    xy = mesh.detail_xy[details]
    detail_corners = in_world(
        mesh, slots[firsts[owners]], np.dstack([xy.real, xy.imag, mesh.detail_height[details]])
    )
    detail_corners = pose.apply(detail_corners)
    is_solid = doubled_areas(detail_corners) > 0
    detail = Detail(detail_corners[is_solid], owners[is_solid])
    return TileData(faces.points.reshape(-1, 3, 3), faces.twins, faces.areas, polygons, detail)

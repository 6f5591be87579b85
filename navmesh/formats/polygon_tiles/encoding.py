"""One tile's polygons and links as Detour's arrays."""

from typing import Any, NamedTuple

import numpy as np

from navmesh.formats.polygon_tiles.decoding import MOST_CORNERS, PORTAL
from navmesh.formats.polygon_tiles.merging import Polygons
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.mesh.faces import Faces, cross, doubled_areas, first_corners, next_corners, places_in_runs
from navmesh.mesh.tile_data import Detail, TileData
from navmesh.mesh.views import detail_of, in_world, world_corners
from navmesh.mesh.welding import distinct_rows, lowest_connected
from navmesh.support.arrays import Bools, Floats, Ints, spans
from navmesh.world.world import World

TREE_NODE = np.dtype([("box", "<u2", (2, 3)), ("index", "<i4")])


class Rings(NamedTuple):
    """The edges round each polygon, as files list them. A ring of under six edges repeats from its start."""

    sizes: Ints
    areas: Ints
    starts: Floats
    ends: Floats
    across: Ints  # 0 for a wall, a polygon's number from 1, or PORTAL and a side


def polygon_rings(tile: TileData, polygons: Polygons, borders: dict[int, tuple[int, float]]) -> Rings:
    """`borders` gives the axis and the coordinate of each side that has another tile behind it."""
    sizes = (polygons.rings != WALL).sum(axis=1)
    # Detour's polygons run the other way round, so each of its edges starts at the head of ours.
    edges = polygons.rings[np.arange(len(sizes))[:, None], (-1 - np.arange(MOST_CORNERS)) % sizes[:, None]]
    starts = np.roll(tile.corners, -1, axis=1).reshape(-1, 3)[edges]
    ends = tile.corners.reshape(-1, 3)[edges]
    across = np.where(tile.twins[edges] == WALL, 0, polygons.of_triangle[tile.twins[edges] // 3] + 1)
    for side, (axis, value) in borders.items():
        across[(across == 0) & (starts[..., axis] == value) & (ends[..., axis] == value)] = PORTAL + side
    return Rings(sizes, tile.areas[edges[:, 0] // 3], starts, ends, across)


def detail_arrays(
    fine: Floats, owners: Ints, starts: Floats, ends: Floats, sizes: Ints, patch: Any
) -> tuple[Any, Floats, Ints]:
    """The patches, the vertices that are no polygon's corner, and the triangles."""
    is_corner = (fine[:, :, None] == starts[owners, None]).all(axis=3)
    local, is_extra = is_corner.argmax(axis=2), ~is_corner.any(axis=2)
    homes = np.broadcast_to(owners[:, None], is_extra.shape)[is_extra]
    extra, _, which = distinct_rows(np.column_stack([homes, fine[is_extra]]))
    extra_counts = np.bincount(extra[:, 0].astype(np.int64), minlength=len(sizes))
    local[is_extra] = sizes[homes] + places_in_runs(extra_counts)[which]

    patches, counts = np.zeros(len(sizes), patch), np.bincount(owners)
    patches["first_vertex"], patches["vertices"] = first_corners(extra_counts), extra_counts
    patches["first_triangle"], patches["triangles"] = first_corners(counts), counts
    on_outline = _on_outline(fine, starts[owners], ends[owners])
    # Detour crashes on a polygon that has no such edge.
    on_outline |= (np.bincount(owners, on_outline.any(axis=1)) == 0)[owners, None]
    return patches, extra[:, 1:], np.column_stack([local, on_outline @ (1, 4, 16)])


def _on_outline(fine: Floats, starts: Floats, ends: Floats) -> Bools:
    """Which edges of (n, 3, 3) triangles lie along one of their polygons' (n, 6) sides."""
    sides = (ends - starts)[:, None, :, :2].astype(float)
    slack = 4 * np.spacing(np.abs(fine[..., :2]).max()) * np.hypot(sides[..., 0], sides[..., 1])
    on_side = np.abs(cross(sides, (fine[:, :, None] - starts[:, None]).astype(float))) <= slack
    return (on_side & np.roll(on_side, -1, axis=1)).any(axis=2)


def box_tree(boxes: Floats) -> Any:
    """Detour's tree over (n, 2, 3) boxes, depth first. A branch holds minus the number of nodes that it heads."""
    boxes = np.stack([np.floor(boxes[:, 0]), np.ceil(boxes[:, 1])], axis=1)
    nodes, order = np.zeros(2 * len(boxes) - 1, TREE_NODE), np.arange(len(boxes))
    places, firsts, counts = np.zeros(1, int), np.zeros(1, int), np.array([len(boxes)])
    while len(places):
        rows, runs = spans(firsts, counts), first_corners(counts)
        members = boxes[order[rows]]
        low, high = np.minimum.reduceat(members[:, 0], runs), np.maximum.reduceat(members[:, 1], runs)
        nodes["box"][places] = np.stack([low, high], axis=1)
        nodes["index"][places] = np.where(counts == 1, order[firsts], 1 - 2 * counts)

        node_of = np.repeat(np.arange(len(counts)), counts)
        middles = members.sum(axis=1)[np.arange(len(rows)), (high - low).argmax(axis=1)[node_of]]
        order[rows] = order[rows][np.lexsort((middles, node_of))]
        places, firsts, counts = (each[counts > 1] for each in (places, firsts, counts))
        halves = counts // 2
        places = np.concatenate([places + 1, places + 2 * halves])
        firsts, counts = np.concatenate([firsts, firsts + halves]), np.concatenate([halves, counts - halves])
    return nodes


def ground_of(world: World, slots: Ints, pose: Pose = IDENTITY) -> TileData:
    """These live triangles where they stand in the world, carried by `pose`. Detail is left uncut."""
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
    fine = in_world(mesh, slots[firsts[owners]], np.dstack([xy.real, xy.imag, mesh.detail_height[details]]))
    fine = pose.apply(fine)
    is_solid = doubled_areas(fine) > 0
    detail = Detail(fine[is_solid], owners[is_solid])
    return TileData(faces.points.reshape(-1, 3, 3), faces.twins, faces.areas, polygons, detail)

"""One tile's polygons and links as Detour's arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from navmesh.formats.detour import layout
from navmesh.formats.detour.areas import Label
from navmesh.formats.detour.detail import detail_over
from navmesh.formats.detour.layout import StoredTile
from navmesh.formats.detour.polygons import Polygons
from navmesh.formats.polygon_tiles import MOST_CORNERS, PORTAL, Y_UP
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.faces import cross, first_corners, places_in_runs
from navmesh.mesh.tile_data import TileData
from navmesh.mesh.welding import distinct_rows
from navmesh.support.arrays import Bools, Floats, Ints, spans

_TREE_STEPS = 65_000  # across a tile's box; the tree's coordinates have 16 bits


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


def ground_arrays(
    tile: TileData, polygons: Polygons, borders: dict[int, tuple[int, float]], labels: Sequence[Label]
) -> tuple[StoredTile, int]:
    """A tile without its links, and how many of its polygons lost their detail."""
    sizes, areas, starts, ends, across = polygon_rings(tile, polygons, borders)
    is_corner = np.arange(MOST_CORNERS) < sizes[:, None]
    starts = starts.astype(np.float32)
    vertices, _, ids = distinct_rows(starts.reshape(-1, 3))
    records = np.zeros(len(sizes), layout.POLYGON)
    records["corners"], records["neighbours"] = ids.reshape(across.shape) * is_corner, across * is_corner
    records["area_and_type"], records["flags"] = np.array(labels)[areas].T
    records["size"] = sizes

    fine, owners, coarsened = detail_over(tile, polygons)
    fine = fine[:, ::-1].astype(np.float32)
    patches, extra, triangles = detail_arrays(
        fine, owners, starts, ends.astype(np.float32), sizes, layout.PATCH
    )
    firsts = patches["first_triangle"].astype(np.int64)
    lows = np.minimum(starts.min(axis=1), np.minimum.reduceat(fine.min(axis=1), firsts))
    highs = np.maximum(starts.max(axis=1), np.maximum.reduceat(fine.max(axis=1), firsts))
    boxes = Y_UP.outward(np.stack([lows, highs], axis=1))

    header = np.zeros((), layout.TILE_HEADER)
    header["box"] = box = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
    header["tree_scale"] = _TREE_STEPS / max(np.ptp(box, axis=0).max(), 1e-20)
    header["slots"] = sizes.sum() + 4 * (records["neighbours"] >= PORTAL).sum()
    tree = box_tree((boxes - box[0]) * header["tree_scale"])
    stored = StoredTile(
        header, Y_UP.outward(vertices), records, (), patches, Y_UP.outward(extra), triangles, tree, ()
    )
    return stored, coarsened


def tile_bytes(tile: StoredTile, links: Any, labels: Ints, arrivals: int) -> bytes:
    """The tile with the `links` that start in it, each with a row of `labels`. So many others end in it."""
    header, records = tile.header, np.zeros(len(links), layout.POLYGON)
    links["polygon"] = len(tile.polygons) + np.arange(len(links))
    records["corners"][:, :2] = len(tile.vertices) + np.arange(2 * len(links)).reshape(-1, 2)
    records["area_and_type"] = labels[:, 0] | layout.LINK_TYPE << layout.AREA_BITS
    records["flags"], records["size"] = labels[:, 1], 2
    header["magic"], header["version"] = layout.TILE_MAGIC, layout.TILE_VERSION
    header["first_link"] = len(tile.polygons)
    tile = tile._replace(
        vertices=np.concatenate([tile.vertices, links["ends"].reshape(-1, 3)]),
        polygons=np.concatenate([tile.polygons, records]),
        slots=np.zeros((header["slots"] + 4 * len(links) + 2 * arrivals, 12), np.uint8),
        links=links,
    )
    sections = []
    for name, kind in layout.section_types().items():
        header[name] = len(getattr(tile, name))
        sections.append(np.asarray(getattr(tile, name), kind.base).tobytes())
    return b"".join([header.tobytes(), *sections])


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
    nodes, order = np.zeros(2 * len(boxes) - 1, layout.TREE_NODE), np.arange(len(boxes))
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

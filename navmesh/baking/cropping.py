"""Cuts a finished tile to a box, for the `bounds` argument.

What was joined stays joined, and what was apart stays apart, even when the pieces are put together again as tiles.
`crop` cuts along the box's four sides first, and then at its bottom and top.
"""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from navmesh.baking.triangles import tile_from_triangles
from navmesh.geometry.bounds import Bounds, height_slack
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.faces import Faces, doubled_areas, first_corners, next_corners, tile_from_faces
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.stitching import SeamTolerance, stitch
from navmesh.mesh.tile_data import Detail, LinkSpec, TileData, no_tile
from navmesh.support.arrays import Bools, Floats, Ints

_NOTCH = 1e-3  # the depth of the notch beside a thin wall, as a share of its triangle's
_ANY_RISE = 1e16


def crop_data(data: NavMeshData, bounds: Bounds | None, top: float | None = None) -> NavMeshData:
    """Returns the ground in a box, with the links that start there.

    `top` is the height of the level's highest point, which by default is the mesh's.
    """
    if bounds is None:
        return data
    rise = data.agent.step_height + 2 * data.agent.voxel_size
    bounds = bounds.closed_at(highest_point(data.tile) if top is None else top)
    owned = starts_within(data.links, data.tile, bounds)
    links = tuple(itertools.compress(data.links, owned))
    return dataclasses.replace(data, tile=crop(data.tile, bounds, rise), links=links)


def highest_point(tile: TileData) -> float:
    """Returns the greatest height of a tile, its detail included."""
    return float(tile.detail.corners[..., 2].max(initial=tile.corners[..., 2].max()))


def starts_within(links: Sequence[LinkSpec], tile: TileData, bounds: Bounds) -> Bools:
    """Tells which links start in a box. Each link belongs to just one of the boxes that cover the ground."""
    starts, ends = np.array([(link.start, link.end) for link in links]).reshape(-1, 2, 3).transpose(1, 0, 2)
    # A link often leaves from the very edge of its floor, which lies behind it.
    anchors = starts + 1e-6 * (starts - ends) * (1, 1, 0)
    low, high = tile.corners.min(axis=(0, 1)), tile.corners.max(axis=(0, 1))
    anchors[:, :2] = np.clip(anchors[:, :2], low[:2], high[:2] - 1e-9 * (high - low)[:2])
    anchors[:, 2] = np.minimum(anchors[:, 2], highest_point(tile))
    anchors[:, 2] += [height_slack(height) for height in anchors[:, 2]]
    return bounds.holds(anchors)


def crop(tile: TileData, bounds: Bounds, rise: float = 0.0, slack: float = 0.0) -> TileData:
    """Returns the part of a tile in a box, or raises EmptyMeshError if there is none.

    Edges may join across a step of `rise`. Vertices within `slack` of a side, or within rounding, go onto it.
    """
    extent = np.array([tile.corners.min(axis=(0, 1)), tile.corners.max(axis=(0, 1))])
    slack = slack or Tolerances.of(np.clip(extent, bounds.low, bounds.high)[:, :2]).merge
    tile = _cut_sides(tile, bounds, rise, slack)
    return _cut_heights(tile, bounds, rise, slack)


def _cut_sides(tile: TileData, bounds: Bounds, rise: float, slack: float) -> TileData:
    """Returns the part of a tile within the box's four sides."""
    tile = dataclasses.replace(tile, corners=_snapped(tile.corners, bounds, slack))
    for axis in (0, 1):
        for value in (bounds.low[axis], bounds.high[axis]):
            tile = notched(tile, _thin_walls(tile, axis, value, rise))
    faces, sources = _clip(_as_faces(tile.corners, tile.twins, tile.areas), bounds, (0, 1))
    if len(sources) == 0:
        raise bounds.no_ground()
    return _assembled(faces, tile.polygons[sources], _cut_detail(tile.detail, bounds, slack), bounds)


def _cut_detail(detail: Detail, bounds: Bounds, slack: float) -> Detail:
    """Returns the detail within the box's sides.

    A terrain has millions of triangles, so only those at a side are clipped.
    """
    is_inside, is_outside = np.ones(len(detail.corners), bool), np.zeros(len(detail.corners), bool)
    for axis in (0, 1):
        a, b, c = detail.corners[..., axis].T
        least, most = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        is_inside &= (least > bounds.low[axis] + slack) & (most < bounds.high[axis] - slack)
        is_outside |= (most < bounds.low[axis] - slack) | (least > bounds.high[axis] + slack)
    near = np.flatnonzero(~is_inside & ~is_outside)
    fine = _snapped(detail.corners[near], bounds, slack)
    pieces, owners = _clip(_as_faces(fine, np.full(3 * len(near), WALL), near), bounds, (0, 1))
    cut = tile_from_faces(pieces) if len(owners) else no_tile()
    sources = np.sort(np.concatenate([np.flatnonzero(is_inside), near[owners[cut.polygons]]]))
    corners = detail.corners[sources]
    corners[~is_inside[sources]] = cut.corners
    return Detail(corners, detail.polygons[sources])


def _cut_heights(tile: TileData, bounds: Bounds, rise: float, slack: float) -> TileData:
    """Returns the part of a tile between the box's bottom and its top."""
    fine, owners = tile.detail
    if all(
        ((each[..., 2] > bounds.low[2]) & (each[..., 2] < bounds.high[2])).all()
        for each in (tile.corners, fine)
    ):
        return tile
    heights = _snapped_heights(fine, bounds)[..., 2]
    inside = (heights.min(axis=1) >= bounds.low[2]) & (heights.max(axis=1) <= bounds.high[2])
    has_detail = np.isin(tile.polygons, owners)
    if inside.all() and bounds.holds(tile.corners[~has_detail] * (0, 0, 1) + bounds.low * (1, 1, 0)).all():
        return tile
    outside = (heights.max(axis=1) <= bounds.low[2]) | (heights.min(axis=1) >= bounds.high[2])
    if not (inside | outside).all() or np.isin(owners[inside], owners[~inside]).any():
        # The cut must follow the true ground, which the coarse triangles may pass far above or below.
        areas = np.zeros(tile.polygons.max() + 1, np.int32)
        areas[tile.polygons] = tile.areas
        tile = tile_from_triangles(
            np.concatenate((fine, tile.corners[~has_detail])),
            np.concatenate((areas[owners], tile.areas[~has_detail])),
            rise,
        )
        tile = dataclasses.replace(tile, corners=_snapped(tile.corners, bounds, slack))
        has_detail, owners, inside = np.zeros(len(tile.areas), bool), owners[:0], inside[:0]
    kept = ~np.isin(tile.polygons, owners[~inside])
    corners = _snapped_heights(tile.corners, bounds)
    whole = _as_faces(corners, tile.twins, tile.areas).only(kept)
    faces, sources = _clip(whole, bounds, (2,), exempt=has_detail[kept])
    if len(sources) == 0:
        raise bounds.no_ground()
    return _assembled(_rejoined(faces, slack), tile.polygons[kept][sources], tile.detail, bounds)


def _as_faces(corners: Floats, twins: Ints, areas: Ints) -> Faces:
    return Faces(corners.reshape(-1, 3), np.full(len(corners), 3), twins, areas)


def _snapped(corners: Floats, bounds: Bounds, slack: float) -> Floats:
    """Returns the corners, with those within `slack` of a side moved onto it."""
    corners = corners.copy()
    for side in (bounds.low[:2], bounds.high[:2]):
        corners[..., :2] = np.where(np.abs(corners[..., :2] - side) <= slack, side, corners[..., :2])
    return corners


def _snapped_heights(corners: Floats, bounds: Bounds) -> Floats:
    """Returns the corners, with those within rounding of the bottom or the top moved onto it."""
    corners = corners.copy()
    for height in (bounds.low[2], bounds.high[2]):
        corners[np.abs(corners[..., 2] - height) <= height_slack(height), 2] = height
    return corners


def _clip(
    faces: Faces, bounds: Bounds, axes: Sequence[int], exempt: Bools | None = None
) -> tuple[Faces, Ints]:
    """Clips all faces along some axes, by Sutherland and Hodgman's method. Also returns each one's source face."""
    sources = np.arange(len(faces.sizes))
    # Crossings come from an edge's first ends in a fixed order, so every face and every box gets the same.
    ends = np.stack((faces.points, faces.points[next_corners(faces.sizes)]), axis=1)
    for axis in axes:
        for value, inward in ((bounds.low[axis], 1), (bounds.high[axis], -1)):
            sides = np.sign(faces.points[:, axis] - value) * inward
            if exempt is not None:
                sides[exempt[sources][faces.owners()]] = 1
            if (sides > 0).all():
                continue
            firsts = first_corners(faces.sizes)
            kept = np.maximum.reduceat(sides, firsts) > 0
            if inward > 0:  # a floor that lies in the box's bottom
                kept |= np.minimum.reduceat(sides, firsts) == 0
            edges, sources = kept[faces.owners()], sources[kept]
            faces, ends = _clip_at(faces.only(kept), ends[edges], sides[edges], axis, value)
            if axis == 0 and len(sources):  # an edge through a corner of the box must not miss it by rounding
                rounding = 64 * np.spacing(np.abs(faces.points[:, :2]).max())
                faces = faces._replace(points=_snapped(faces.points, bounds, rounding))
    return faces, sources


def _clip_at(faces: Faces, ends: Floats, sides: Floats, axis: int, value: float) -> tuple[Faces, Floats]:
    """Clips the faces at one plane. `sides` is 1, 0 or -1 for each corner that is inside, on it or outside.

    `ends` holds the ends of each edge before any clip. It is returned again for the new edges.
    """
    ahead = sides[next_corners(faces.sizes)]
    # Each edge gives its first point if that is inside, and then its crossing if it has one.
    edges, is_crossing = np.nonzero(np.column_stack((sides >= 0, sides * ahead < 0)))
    points, crossings = faces.points[edges], np.flatnonzero(is_crossing)
    a, b = ends[edges[crossings]].transpose(1, 0, 2)
    a, b = (np.where(a[:, [axis]] < b[:, [axis]], one, other) for one, other in ((a, b), (b, a)))
    points[crossings] = a + (value - a[:, [axis]]) / (b - a)[:, [axis]] * (b - a)
    points[crossings, axis] = value

    on_side = (ahead[edges] < 0) & ((is_crossing == 1) | (sides[edges] == 0))
    moved_to = np.full(len(sides) + 1, WALL)
    moved_to[edges[~on_side]] = np.flatnonzero(~on_side)
    twins = np.where(on_side, WALL, moved_to[faces.twins[edges]])
    sizes = np.bincount(faces.owners()[edges], minlength=len(faces.sizes))
    ends = ends[edges]
    ends[on_side] = np.stack((points, points[next_corners(sizes)]), axis=1)[on_side]
    return Faces(points, sizes, twins, faces.areas), ends


def _rejoined(faces: Faces, slack: float) -> Faces:
    """Joins again what the two edges of a step still share, after a cut at one height has ended them apart."""
    ground, following, twins = faces.points[:, :2], next_corners(faces.sizes), faces.twins
    torn = (twins != WALL) & (ground != ground[following[twins]]).any(axis=1)
    torn[twins[torn]] = True
    if not torn.any():
        return faces
    return stitch(faces._replace(twins=np.where(torn, WALL, twins)), SeamTolerance(slack, _ANY_RISE), torn)[0]


def _assembled(faces: Faces, polygons: Ints, detail: Detail, bounds: Bounds) -> TileData:
    """Returns a tile of faces that belong to `polygons`, which are numbered again without gaps."""
    tile = tile_from_faces(faces)
    if len(tile.corners) == 0:
        raise bounds.no_ground()
    used, numbers = np.unique(polygons[tile.polygons], return_inverse=True)
    kept = np.isin(detail.polygons, used)
    fine = detail.corners if kept.all() else detail.corners[kept]
    detail = Detail(fine, np.searchsorted(used, detail.polygons[kept]).astype(np.int32))
    return dataclasses.replace(tile, polygons=numbers.astype(np.int32), detail=detail)


def walls_on_sides(tile: TileData, bounds: Bounds) -> Ints:
    """Returns the half-edges that lie along a side of the box."""
    tails, heads = tile.corners.reshape(-1, 3), np.roll(tile.corners, -1, axis=1).reshape(-1, 3)
    along = [(tails == side) & (heads == side) for side in (bounds.low, bounds.high)]
    return np.flatnonzero((along[0] | along[1])[:, :2].any(axis=1))


def _thin_walls(tile: TileData, axis: int, value: float, rise: float) -> Ints:
    """Returns the walls on one side of the box that have another wall right behind them."""
    tails, heads = tile.corners.reshape(-1, 3), np.roll(tile.corners, -1, axis=1).reshape(-1, 3)
    walls = np.flatnonzero((tile.twins == WALL) & (tails[:, axis] == value) & (heads[:, axis] == value))
    start, end = tails[walls, 1 - axis], heads[walls, 1 - axis]
    height = (tails[walls, 2] + heads[walls, 2]) / 2
    rising, falling = np.flatnonzero(start < end)[:, None], np.flatnonzero(start > end)
    facing = np.maximum(start[rising], end[falling]) < np.minimum(end[rising], start[falling])
    one, other = np.nonzero(facing & (np.abs(height[rising] - height[falling]) <= rise))
    return walls[np.union1d(rising[one, 0], falling[other])]


def notched(tile: TileData, walls: Ints) -> TileData:
    """Returns the tile with these walls bent slightly into their triangles.

    Left straight, a thin wall on the box's side would join its other face when the pieces are added as tiles.
    """
    walls = walls[doubled_areas(tile.corners[walls // 3]) > 0]
    if len(walls) == 0:
        return tile
    triangles, firsts = np.unique(walls // 3, return_index=True)
    walls, later, count = walls[firsts], np.delete(walls, firsts), len(tile.corners)
    second, third = (3 * triangles + (walls + step) % 3 for step in (1, 2))
    points = tile.corners.reshape(-1, 3).copy()
    a, b, c = points[walls], points[second], points[third]
    # Triangle abc becomes apc, and a new one is pbc.
    points[second] = p = (a + b) / 2 + _NOTCH * (c - (a + b) / 2)
    new = 3 * (count + np.arange(len(walls)))
    moved_to = np.append(np.arange(3 * count), WALL)
    moved_to[second] = new + 1
    twins = np.append(moved_to[tile.twins], np.full(3 * len(walls), WALL))
    twins[new + 1] = twins[second]
    twins[second], twins[new + 2] = new + 2, second
    sources = np.append(np.arange(count), triangles)
    polygons = tile.polygons[sources]
    # A notched polygon is not convex, so without detail each of its triangles stands alone.
    alone = np.isin(polygons, polygons[triangles]) & ~np.isin(polygons, tile.detail.polygons)
    polygons[alone] = polygons.max() + 1 + np.arange(alone.sum())
    corners = np.concatenate((points.reshape(-1, 3, 3), np.stack((p, b, c), axis=1)))
    return notched(TileData(corners, twins, tile.areas[sources], polygons, tile.detail), moved_to[later])

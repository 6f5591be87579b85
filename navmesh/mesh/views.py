"""Reading the live triangles as NumPy arrays."""

import numpy as np
import shapely

from navmesh.geometry.clipping import fan_out
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.tile_data import Detail, TileData
from navmesh.support.arrays import Floats, Ints, spans


def surfaces_of(mesh: Mesh, slots: Ints) -> Ints:
    """Returns the index of each triangle's surface."""
    return mesh.layout.surface_of[mesh.layout.tile_of[mesh.parent[slots]]]


def in_world(mesh: Mesh, slots: Ints, points: Floats) -> Floats:
    """Returns where (n, 3) or (n, k, 3) points are now, given in the coordinates of n triangles' surfaces."""
    if mesh.layout.is_plain:
        return points
    return carried(mesh.layout.poses[surfaces_of(mesh, slots)], points)


def carried(poses: Floats, points: Floats) -> Floats:
    """Applies n pose matrices to (n, 3) or (n, k, 3) points."""
    poses = poses if points.ndim == 2 else poses[:, None]
    return (poses[..., :3] * points[..., None, :]).sum(axis=-1) + poses[..., 3]


def world_corners(mesh: Mesh, slots: Ints) -> Floats:
    """Returns the (n, 3, 3) corners of triangles in the world's coordinates."""
    return in_world(mesh, slots, corners_of(mesh, slots))


def as_one_tile(base: Mesh, slots: Ints) -> TileData:
    """Makes a tile of these triangles in this order, with walls where others were."""
    edges = (3 * slots[:, None] + np.arange(3)).ravel()
    renumbered = np.zeros(
        len(base.twin) + 1, np.int32
    )  # counted from WALL, since untouched zeros cost nothing
    renumbered[edges] = np.arange(len(edges)) - WALL
    used, polygons = np.unique(base.polygon[base.parent[slots]], return_inverse=True)
    counts = base.detail_stop[used] - base.detail_start[used]
    details = spans(base.detail_start[used], counts)
    detail = Detail(
        _with_heights(base.detail_xy[details], base.detail_height[details]),
        np.repeat(np.arange(len(used), dtype=np.int32), counts),
    )
    areas = base.area[slots].astype(np.int32)
    return TileData(
        corners_of(base, slots), renumbered[base.twin[edges]] + WALL, areas, polygons.astype(np.int32), detail
    )


def corner_heights(mesh: Mesh) -> Floats:
    """Returns the height of every corner, also where a 2D mesh keeps none."""
    return np.broadcast_to(0.0, len(mesh.xy)) if mesh.is_flat else mesh.height


def corners_of(mesh: Mesh, slots: Ints) -> Floats:
    """Returns the (n, 3, 3) corners of triangles, each as (x, y, height) in its surface's coordinates."""
    return _with_heights(mesh.xy.reshape(-1, 3)[slots], corner_heights(mesh).reshape(-1, 3)[slots])


def indexed_triangles(mesh: Mesh, slots: Ints) -> tuple[Floats, Ints]:
    """Returns world vertices, and counter-clockwise rows of indices. Regions that only touch share no vertex."""
    corners = (3 * slots[:, None] + np.arange(3)).ravel()
    vertex, heights = mesh.vertex[corners], corner_heights(mesh)
    own, shared = heights[corners], heights[vertex]
    # Across a seam one vertex can have two heights; but not for rounding alone.
    height = np.where(np.abs(own - shared) <= mesh.touch, shared, own)
    _, first, index = np.unique(vertex + 1j * height, return_index=True, return_inverse=True)
    order = np.argsort(first)
    kept = corners[first[order]]
    vertices = in_world(mesh, kept // 3, _with_heights(mesh.xy[kept], height[first[order]]))
    return vertices, np.argsort(order)[index].reshape(-1, 3)


def detail_triangles(mesh: Mesh, slots: Ints) -> tuple[Floats, Ints]:
    """Returns the height surface over the live triangles, in the world, and the slot that each part is over."""
    base, polygon = mesh.base or mesh, mesh.polygon[mesh.parent[slots]]
    counts = mesh.detail_stop - mesh.detail_start
    is_cut = np.zeros(len(counts), bool)
    is_cut[mesh.polygon[np.flatnonzero(base.alive & ~mesh.alive[: len(base.alive)])]] = True
    plain = slots[counts[polygon] == 0]
    uncut = slots[~is_cut[polygon]][np.unique(polygon[~is_cut[polygon]], return_index=True)[1]]
    whole, place = detail_of(mesh, uncut)
    cut_corners, cut_slots = clipped_detail(mesh, slots[is_cut[polygon]])
    corners = [
        corners_of(mesh, plain),
        _with_heights(mesh.detail_xy[whole], mesh.detail_height[whole]),
        cut_corners,
    ]
    owners = np.concatenate([plain, uncut[place], cut_slots])
    return in_world(mesh, owners, np.concatenate(corners)), owners


def detail_of(mesh: Mesh, slots: Ints) -> tuple[Ints, Ints]:
    """Returns every detail triangle of the slots' polygons, and the place in `slots` that each is listed for."""
    polygon = mesh.polygon[mesh.parent[slots]]
    first, counts = mesh.detail_start[polygon], mesh.detail_stop[polygon] - mesh.detail_start[polygon]
    place = np.repeat(np.arange(len(slots)), counts)
    return first[place] + np.arange(len(place)) - (np.cumsum(counts) - counts)[place], place


def heights_on_planes(xy: Floats, heights: Floats, points: Floats) -> Floats:
    """Returns the heights of (n, k) complex points on the planes of n triangles."""
    side, other, offset = xy[:, 1:2] - xy[:, :1], xy[:, 2:] - xy[:, :1], points - xy[:, :1]
    whole = (side.conj() * other).imag
    whole = np.where(whole > 0, whole, np.inf)
    second, third = (offset.conj() * other).imag / whole, (side.conj() * offset).imag / whole
    return (
        heights[:, :1]
        + second * (heights[:, 1:2] - heights[:, :1])
        + third * (heights[:, 2:] - heights[:, :1])
    )


def clipped_detail(mesh: Mesh, slots: Ints) -> tuple[Floats, Ints]:
    """Returns the detail over just these triangles, and the slot that each part is over."""
    details, place = detail_of(mesh, slots)
    if len(details) == 0:
        return np.zeros((0, 3, 3)), slots[:0]
    pieces = np.asarray(shapely.polygons(as_rows(mesh.xy.reshape(-1, 3)[slots])))
    triangles, pair = fan_out(
        shapely.intersection(pieces[place], shapely.polygons(as_rows(mesh.detail_xy[details])))
    )
    xy = as_complex(triangles)
    sides = xy - np.roll(xy, 1, axis=1)
    is_solid = (sides[:, 0].conj() * sides[:, 1]).imag > mesh.touch * np.abs(sides).max(axis=1)
    xy, pair = xy[is_solid], pair[is_solid]  # clipping along a shared edge leaves slivers
    details = details[pair]
    heights = heights_on_planes(mesh.detail_xy[details], mesh.detail_height[details], xy)
    return _with_heights(xy, heights), slots[place[pair]]


def _with_heights(xy: Floats, heights: Floats) -> Floats:
    return np.stack([xy.real, xy.imag, heights], axis=-1)

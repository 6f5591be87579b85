"""The live triangles as plain arrays, in the numbering that users see."""

from functools import cached_property

import numpy as np
import shapely

from navmesh.geometry.clipping import fan_out
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.mesh.pool import Mesh
from navmesh.support.arrays import Floats, Ints


class Numbering:
    """Live triangles counted from 0: whole base triangles first, then children in the order of their parents.

    It depends on the edits in place, not on the order in which slots were handed out, and outlives later edits.
    """

    def __init__(self, mesh: Mesh) -> None:
        self._alive = mesh.alive.copy()
        self._base_count = mesh.base_count
        self._parents = mesh.parent[mesh.base_count :].copy()

    @cached_property
    def slots(self) -> Ints:
        """The slot of each triangle."""
        base = self._base_count
        children = np.flatnonzero(self._alive[base:])
        children = children[np.argsort(self._parents[children], kind="stable")]
        return np.concatenate([np.flatnonzero(self._alive[:base]), base + children])

    @cached_property
    def ids(self) -> Ints:
        """The number of the triangle in each slot, or NONE."""
        ids = np.full(len(self._alive), NONE, np.int32)
        ids[self.slots] = np.arange(len(self.slots))
        return ids


def corners_of(mesh: Mesh, slots: Ints) -> Floats:
    """(n, 3, 3) corners, each (x, y, height)."""
    return _with_heights(mesh.xy.reshape(-1, 3)[slots], mesh.height.reshape(-1, 3)[slots])


def indexed_triangles(mesh: Mesh, slots: Ints) -> tuple[Floats, Ints]:
    """Vertices, and counter-clockwise rows of indices. Regions that only touch share no vertex."""
    corners = (3 * slots[:, None] + np.arange(3)).ravel()
    vertex, height = mesh.vertex[corners], mesh.height[corners]
    # Across a seam one vertex can have two heights; but not for rounding alone.
    height = np.where(np.abs(height - mesh.height[vertex]) <= mesh.touch, mesh.height[vertex], height)
    _, first, index = np.unique(vertex + 1j * height, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return _with_heights(mesh.xy[corners[first[order]]], height[first[order]]), np.argsort(order)[
        index
    ].reshape(-1, 3)


def detail_triangles(mesh: Mesh, slots: Ints) -> tuple[Floats, Ints]:
    """The corners of the height surface over the live triangles, and the area of each."""
    polygon = mesh.polygon[mesh.parent[slots]]
    counts = np.diff(mesh.detail_start)
    is_cut = np.zeros(len(counts), bool)
    is_cut[mesh.polygon[~mesh.alive[: mesh.base_count]]] = True
    owner = np.repeat(np.arange(len(counts)), counts)
    polygon_area = np.zeros(len(counts), np.uint8)
    polygon_area[polygon] = mesh.area[slots]

    plain, whole = slots[counts[polygon] == 0], ~is_cut[owner]
    cut_corners, cut_areas = _clipped_detail(mesh, slots[is_cut[polygon]])
    corners = [
        corners_of(mesh, plain),
        _with_heights(mesh.detail_xy[whole], mesh.detail_height[whole]),
        cut_corners,
    ]
    return np.concatenate(corners), np.concatenate([mesh.area[plain], polygon_area[owner[whole]], cut_areas])


def detail_of(mesh: Mesh, slots: Ints) -> tuple[Ints, Ints]:
    """Every detail triangle of the slots' polygons, and the place in `slots` that each is listed for."""
    polygon = mesh.polygon[mesh.parent[slots]]
    first, counts = mesh.detail_start[polygon], mesh.detail_start[polygon + 1] - mesh.detail_start[polygon]
    place = np.repeat(np.arange(len(slots)), counts)
    return first[place] + np.arange(len(place)) - (np.cumsum(counts) - counts)[place], place


def heights_on_planes(xy: Floats, heights: Floats, points: Floats) -> Floats:
    """The heights of (n, k) complex points on the planes of n triangles."""
    side, other, offset = xy[:, 1:2] - xy[:, :1], xy[:, 2:] - xy[:, :1], points - xy[:, :1]
    whole = (side.conj() * other).imag
    whole = np.where(whole > 0, whole, np.inf)
    second, third = (offset.conj() * other).imag / whole, (side.conj() * offset).imag / whole
    return (
        heights[:, :1]
        + second * (heights[:, 1:2] - heights[:, :1])
        + third * (heights[:, 2:] - heights[:, :1])
    )


def _clipped_detail(mesh: Mesh, slots: Ints) -> tuple[Floats, Ints]:
    details, place = detail_of(mesh, slots)
    if len(details) == 0:
        return np.zeros((0, 3, 3)), np.zeros(0, np.uint8)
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
    return _with_heights(xy, heights), mesh.area[slots[place[pair]]]


def _with_heights(xy: Floats, heights: Floats) -> Floats:
    return np.stack([xy.real, xy.imag, heights], axis=-1)

"""Deriving the arrays that kernels read from a tile's triangles: vertices, islands, dead ends and the index."""

from functools import cached_property
from typing import Any

import numpy as np

from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.geometry.tolerances import Tolerances
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.index import build_tree, leaf_order
from navmesh.mesh.layout import TILE, Layout
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.tile_data import TileData
from navmesh.mesh.topology import label_fan
from navmesh.mesh.views import as_one_tile
from navmesh.support.arrays import Floats, Int32s, Ints


def build_mesh(tile: TileData, is_flat: bool) -> Mesh:
    """Builds a mesh that holds just this tile, on the fixed surface."""
    count = len(tile.corners)
    indexed = leaf_order(tile.corners[..., :2])
    tree = build_tree(tile.corners[indexed, :, :2])
    tolerances = Tolerances.of(as_rows(np.array([tree.low, tree.high])))
    # A polygon's number doubles as a slot, so there must be no more of them.
    used, polygons = np.unique(tile.polygons, return_inverse=True)
    # Edits write only to copies, so columns that start equal can be one array.
    slots, nothing = np.arange(count, dtype=np.int32), np.full(count, NONE, np.int32)
    zeros, has_detail = np.zeros(count, np.int32), len(tile.detail.corners) > 0
    layout = Layout(
        is_plain=True,
        tile_of=zeros,
        tiles=np.array([(tolerances.weld, 0, count, 0, *tree[1:])], TILE),
        surface_of=[0],
        poses=np.eye(3, 4)[None],
        only_tile=[0],
        seniority=[0],
    )
    mesh = Mesh(
        base_count=count,
        layout=layout,
        is_flat=is_flat,
        has_slopes=not is_flat and _has_slopes(tile),
        touch=tolerances.touch,
        xy=as_complex(tile.corners).ravel(),
        height=np.zeros(0) if is_flat else tile.corners[..., 2].flatten(),
        twin=np.array(tile.twins, np.int32),
        vertex=np.full(3 * count, NONE, np.int32),
        on_wall=np.zeros(3 * count, bool),
        alive=np.ones(count, bool),
        area=np.array(tile.areas, np.uint8),
        island=nothing.copy(),
        outlet=nothing.copy(),
        polygon=slots if np.array_equal(polygons, slots) else polygons,
        boxes=tree.nodes,
        indexed=indexed,
        detail_start=np.searchsorted(tile.detail.polygons, used) if has_detail else zeros[: len(used)],
        detail_stop=np.searchsorted(tile.detail.polygons, used, "right")
        if has_detail
        else zeros[: len(used)],
        detail_xy=as_complex(tile.detail.corners),
        detail_height=tile.detail.corners[..., 2],
        **dict.fromkeys(("parent", "first_piece", "source"), slots),
        **dict.fromkeys(("next_piece", "next_split", "first_connection"), nothing),
        **dict.fromkeys(("generation", "pins"), zeros),
    )
    _derive_topology(mesh, np.empty(count, np.int32), np.zeros(count, np.int32))
    return mesh


def _has_slopes(tile: TileData) -> bool:
    """Returns whether a walk on a tile can rise or fall, by a slope, a step or the detail."""
    heights, detail = tile.corners[..., 2], tile.detail.corners[..., 2]
    if (heights != heights[:, :1]).any():
        return True
    inner, by_polygon = np.flatnonzero(tile.twins != WALL), np.zeros(tile.polygons.max(initial=0) + 1)
    by_polygon[tile.polygons] = heights[:, 0]
    has_steps = (heights[inner // 3, 0] != heights[tile.twins[inner] // 3, 0]).any()
    return bool(
        has_steps or (detail != np.take(by_polygon, tile.detail.polygons, mode="clip")[:, None]).any()
    )


class BuiltTile:
    """A tile's triangles in its own coordinates, with all that is derived from them. It never changes."""

    landmarks: Any = None  # a large one is given its `TileLandmarks` as it is built

    def __init__(self, data: TileData, is_flat: bool) -> None:
        self.mesh = build_mesh(data, is_flat)
        low, high = self.mesh.layout.tiles[["low", "high"]][0].tolist()
        heights, detail = data.corners[..., 2], self.mesh.detail_height
        lowest, highest = detail.min(initial=heights.min()), detail.max(initial=heights.max())
        self.bounds = np.array([(low.real, low.imag, lowest), (high.real, high.imag, highest)])

    @property
    def data(self) -> TileData:
        """Its triangles as they were given. They are put together anew each time, to save memory."""
        return as_one_tile(self.mesh, self.mesh.parent)

    @cached_property
    def sizes_by_area(self) -> Floats:
        """How much ground it has of each area, seen from above."""
        a, b, c = self.mesh.xy.reshape(-1, 3).T
        return np.bincount(self.mesh.area, ((b - a).conj() * (c - a)).imag / 2, AREA_COUNT)

    @cached_property
    def island_seeds(self) -> Ints:
        """One triangle of each island."""
        return np.unique(self.mesh.island, return_index=True)[1]


@kernel
def _derive_topology(mesh: Mesh, stack: Int32s, degree: Int32s) -> None:
    for corner in range(len(mesh.twin)):
        if mesh.vertex[corner] == NONE:
            label_fan(mesh, corner)
        if mesh.twin[corner] != WALL:
            degree[triangle_of(corner)] += 1
    _label_islands(mesh, stack)
    _peel_dead_ends(mesh, degree)


@subkernel
def _label_islands(mesh: Mesh, stack: Ints) -> None:
    """Numbers the islands of the live triangles, which start as NONE."""
    islands = 0
    for seed in range(len(mesh.alive)):
        if mesh.island[seed] != NONE or not mesh.alive[seed]:
            continue
        mesh.island[seed], stack[0], size = islands, seed, 1
        while size:
            size -= 1
            for edge in range(3 * stack[size], 3 * stack[size] + 3):
                if mesh.twin[edge] != WALL and mesh.island[triangle_of(mesh.twin[edge])] == NONE:
                    stack[size] = triangle_of(mesh.twin[edge])
                    mesh.island[stack[size]] = islands
                    size += 1
        islands += 1


@subkernel
def _peel_dead_ends(mesh: Mesh, degree: Ints) -> None:
    """Sets the outlets: a triangle with one neighbour left leads nowhere but back to it."""
    for tip in range(len(mesh.alive)):
        triangle = tip
        while degree[triangle] == 1:
            degree[triangle] = 0
            for edge in range(3 * triangle, 3 * triangle + 3):
                if mesh.twin[edge] != WALL and degree[triangle_of(mesh.twin[edge])] > 0:
                    mesh.outlet[triangle] = triangle_of(mesh.twin[edge])
            triangle = mesh.outlet[triangle]
            degree[triangle] -= 1

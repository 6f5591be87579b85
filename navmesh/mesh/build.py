"""From a tile's triangles to the arrays that kernels read."""

from functools import cached_property

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.geometry.plane import as_complex
from navmesh.geometry.tolerances import Tolerances
from navmesh.kernels import kernel
from navmesh.mesh.connectivity import label_islands, peel_dead_ends
from navmesh.mesh.index import build_index
from navmesh.mesh.layout import TILE, Layout
from navmesh.mesh.pool import Mesh
from navmesh.mesh.tile_data import TileData
from navmesh.mesh.topology import label_fan
from navmesh.support.arrays import (
    Int32s,
    Ints,
)


def build_mesh(tile: TileData, is_flat: bool) -> Mesh:
    """A pool that holds just this tile, on the fixed surface."""
    count = len(tile.corners)
    boxes, indexed = build_index(tile.corners[..., :2])
    bounds = boxes[1].reshape(2, 2) * [[-1], [1]]
    tolerances = Tolerances.of(bounds)
    # A polygon's number doubles as a slot, so there must be no more of them.
    used, polygons = np.unique(tile.polygons, return_inverse=True)
    layout = Layout(
        is_plain=True,
        tile_of=np.zeros(count, np.int32),
        tiles=np.array([(tolerances.weld, 0, count, 0, len(boxes) // 2)], TILE),
        surface_of=[0],
        poses=np.eye(3, 4)[None],
        only_tile=[0],
        seniority=[0],
    )
    slots, nothing = np.arange(count, dtype=np.int32), np.full(count, NONE, np.int32)
    mesh = Mesh(
        base_count=count,
        layout=layout,
        is_flat=is_flat,
        touch=tolerances.touch,
        xy=as_complex(tile.corners).ravel(),
        height=tile.corners[..., 2].flatten(),
        twin=np.array(tile.twins, np.int32),
        vertex=np.full(3 * count, NONE, np.int32),
        on_wall=np.zeros(3 * count, bool),
        landmark_row=np.zeros(3 * count, np.int32),
        alive=np.ones(count, bool),
        area=np.array(tile.areas, np.uint8),
        island=nothing.copy(),
        outlet=nothing.copy(),
        polygon=polygons,
        boxes=boxes,
        indexed=indexed,
        detail_start=np.searchsorted(tile.detail.polygons, used),
        detail_stop=np.searchsorted(tile.detail.polygons, used, "right"),
        detail_xy=as_complex(tile.detail.corners),
        detail_height=tile.detail.corners[..., 2],
        # Edits write only to copies, so columns that start equal can be one array.
        **dict.fromkeys(("parent", "first_piece", "source"), slots),
        **dict.fromkeys(("next_piece", "next_split", "first_connection"), nothing),
        **dict.fromkeys(("generation", "pins"), np.zeros(count, np.int32)),
    )
    _derive_topology(mesh, np.empty(count, np.int32), np.zeros(count, np.int32))
    mesh.base_island = mesh.island
    return mesh


class BuiltTile:
    """A tile's triangles in its own coordinates, with all that is derived from them. It never changes."""

    def __init__(self, data: TileData, is_flat: bool) -> None:
        self.data, self.mesh = data, build_mesh(data, is_flat)
        left, bottom, right, top = self.mesh.boxes[1].tolist()
        self.bounds = np.array(
            [(-left, -bottom, self.mesh.height.min()), (right, top, self.mesh.height.max())]
        )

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
    label_islands(mesh, stack)
    peel_dead_ends(mesh, degree)

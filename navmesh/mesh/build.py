"""From a surface to the arrays that kernels read."""

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.geometry.plane import as_complex
from navmesh.geometry.tolerances import Tolerances
from navmesh.kernels import kernel
from navmesh.mesh.connectivity import label_islands, peel_dead_ends
from navmesh.mesh.index import build_index
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import label_fan
from navmesh.support.arrays import (
    Floats,
    Int32s,
)


def build_mesh(data: NavMeshData) -> Mesh:
    surface, count = data.tile, len(data.tile.corners)
    boxes, indexed = build_index(surface.corners[..., :2])
    mesh = Mesh(
        base_count=count,
        is_flat=data.frame.up is None,
        step_reach=max(data.agent.step_height, data.agent.voxel_size),
        xy=as_complex(surface.corners).ravel(),
        height=surface.corners[..., 2].flatten(),
        twin=np.array(surface.twins, np.int32),
        vertex=np.full(3 * count, NONE, np.int32),
        on_wall=np.zeros(3 * count, bool),
        landmark_row=np.zeros(3 * count, np.int32),
        alive=np.ones(count, bool),
        area=np.array(surface.areas, np.uint8),
        island=np.full(count, NONE, np.int32),
        parent=np.arange(count),
        first_piece=np.arange(count),
        next_piece=np.full(count, NONE),
        generation=np.zeros(count, np.int32),
        first_connection=np.full(count, NONE),
        outlet=np.full(count, NONE),
        pins=np.zeros(count, np.int32),
        polygon=surface.polygons,
        boxes=boxes,
        indexed=indexed,
        detail_start=np.searchsorted(surface.detail.polygons, np.arange(int(surface.polygons.max()) + 2)),
        detail_xy=as_complex(surface.detail.corners),
        detail_height=surface.detail.corners[..., 2],
    )
    mesh.touch = Tolerances.of(ground_bounds(mesh)).touch
    _derive_topology(mesh, np.empty(count, np.int32), np.zeros(count, np.int32))
    mesh.base_island = mesh.island.copy()
    return mesh


def ground_bounds(mesh: Mesh) -> Floats:
    """The lowest and the highest ground coordinates of the base triangles, as two rows."""
    return mesh.boxes[1].reshape(2, 2) * [[-1], [1]]


@kernel
def _derive_topology(mesh: Mesh, stack: Int32s, degree: Int32s) -> None:
    for corner in range(len(mesh.twin)):
        if mesh.vertex[corner] == NONE:
            label_fan(mesh, corner)
        if mesh.twin[corner] != WALL:
            degree[triangle_of(corner)] += 1
    label_islands(mesh, stack)
    peel_dead_ends(mesh, degree)

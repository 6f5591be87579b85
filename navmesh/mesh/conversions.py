"""Converting the live triangles to other libraries' objects. Vertices here are in the caller's axes."""

import math
from typing import Any

import numpy as np
import shapely

from navmesh.errors import InvalidInputError
from navmesh.geometry.frame import Frame
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.numbering import Numbering
from navmesh.mesh.views import corners_of, detail_triangles, in_world, indexed_triangles
from navmesh.mesh.welding import distinct_rows
from navmesh.support.arrays import Bools, Floats, Ints

MAX_GRID_CELLS = 2**28
_OVERLAP = 1e-4  # of the whole area; imported meshes overlap by less through rounding alone


def triangulation(mesh: Mesh, numbering: Numbering, frame: Frame, detail: bool) -> tuple[Floats, Ints, Ints]:
    """Returns the vertices, the triangles (which face up) and their areas."""
    if detail and len(mesh.detail_xy):
        corners, slots = detail_triangles(mesh, numbering.slots)
        areas = mesh.area[slots]
        vertices, _, index = distinct_rows(corners.reshape(-1, 3))
        triangles = index.reshape(-1, 3)
    else:
        vertices, triangles = indexed_triangles(mesh, numbering.slots)
        areas = mesh.area[numbering.slots]
    # Seen from above, the inner frame is the mirror image of either 3D frame.
    facing_up = triangles if frame.up is None else triangles[:, [0, 2, 1]]
    return frame.outward(vertices), np.ascontiguousarray(facing_up, np.int32), areas.astype(np.int32)


def outline(corners: Floats) -> Any:
    """Returns the union of (n, 3, 2) triangles, as a Polygon or MultiPolygon."""
    triangles = np.asarray(shapely.polygons(corners))
    triangles = triangles[shapely.area(triangles) > 0]  # a wall covers nothing from above
    if len(triangles) == 0:
        return shapely.Polygon()
    try:
        union = shapely.coverage_union_all(triangles)  # far quicker, but only right for one clean floor
        if union.is_valid and math.isclose(union.area, shapely.area(triangles).sum(), rel_tol=1e-9):
            return union
    except shapely.errors.GEOSException:
        pass
    return shapely.union_all(triangles[shapely.is_valid(triangles)])


def grid(corners: Floats, cell_size: float, floor: Floats | None = None) -> tuple[Bools, Floats]:
    """Returns which cells of a grid have their centre on (n, 3, 2) triangles, and the low corner of cell (0, 0).

    With `floor`, a part of those triangles, only that is passable.
    """
    if len(corners) == 0:
        raise InvalidInputError("the mesh has no ground left, so there is nothing to put on a grid")
    region = outline(corners if floor is None else floor)
    if floor is None and region.area < shapely.area(shapely.polygons(corners)).sum() * (1 - _OVERLAP):
        raise InvalidInputError(
            "this mesh has stacked floors, which one grid cannot hold; choose one by its height"
        )
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    width, height = np.maximum(np.ceil((high - low) / cell_size - 1e-9), 1)
    if width > MAX_GRID_CELLS / height:
        fitting = math.sqrt((high - low).prod() / MAX_GRID_CELLS) * 1.1
        raise InvalidInputError(
            f"cell_size {cell_size:g} gives over {MAX_GRID_CELLS:,} cells; try {fitting:.2g}"
        )
    x, y = (low[axis] + (np.arange(count) + 0.5) * cell_size for axis, count in enumerate((width, height)))
    shapely.prepare(region)
    return shapely.intersects_xy(region, x[None, :], y[:, None]), low


def adjacency_graph(mesh: Mesh, numbering: Numbering, frame: Frame) -> Any:
    """Returns a networkx graph with a node for each triangle, and an edge between each two neighbours."""
    import networkx

    slots = numbering.slots
    local = corners_of(mesh, slots).mean(axis=1)
    centers = in_world(mesh, slots, local)
    twins = mesh.twin.reshape(-1, 3)[slots]
    here, side = np.nonzero(twins != WALL)
    there = numbering.ids[twins[here, side] // 3]
    distances = np.linalg.norm(local[here, :2] - local[there, :2], axis=1)
    nodes = zip(
        frame.outward(centers).tolist(), mesh.area[slots].tolist(), mesh.island[slots].tolist(), strict=True
    )
    graph: Any = networkx.Graph()
    graph.add_nodes_from(
        (index, {"center": tuple(center), "area": area, "island": island})
        for index, (center, area, island) in enumerate(nodes)
    )
    graph.add_weighted_edges_from(zip(here.tolist(), there.tolist(), distances.tolist(), strict=True))
    return graph

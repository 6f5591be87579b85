"""A NavMesh from triangles that are already walkable."""

from typing import Any

import numpy as np

from navmesh.api.arguments import area_table, check_extent
from navmesh.api.navmesh import NavMesh
from navmesh.baking.cropping import crop_data
from navmesh.baking.triangles import tile_from_triangles
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry.bounds import as_bounds
from navmesh.geometry.frame import FLAT, Frame
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import AgentSize
from navmesh.support import checks


def from_triangles(
    vertices: Any,
    triangles: Any,
    *,
    triangle_areas: Any = None,
    up: str = "y",
    agent_radius: float = 0,
    agent_height: float = 2,
    step_height: float = 0,
    weld_distance: float | None = None,
    bounds: Any = None,
) -> NavMesh:
    """Take a ready navmesh, such as the result of Unity's `NavMesh.CalculateTriangulation`.

    Vertices are welded, T-junctions and winding are mended, and flat or repeated triangles are dropped.
    Triangles join along edges only: ones that overlap are separate floors.

    Args:
        vertices: Rows of (x, y) for a 2D mesh, or of (x, y, z) for a 3D one, in world units.
        triangles: Rows of three vertex indices, or one flat list of them.
        triangle_areas: The area of each triangle. `NOT_WALKABLE` ones are left out.
        up: The up axis of a 3D mesh, "y" or "z".
        agent_radius: The radius that the mesh was made for. Nothing is eroded.
        agent_height: The height that the mesh was made for.
        step_height: Edges that coincide from above join if their heights differ by no more than this.
        weld_distance: Vertices this near are one. The default is a millionth of the level's width.
        bounds: `(low, high)`, two corners of a box. Only the ground inside is kept.
    """
    frame = Frame.with_up(up)
    points = checks.coordinates(vertices, "vertices")
    if points.size == 0:
        raise EmptyMeshError("vertices is empty")
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise InvalidInputError(f"vertices must be rows of (x, y) or (x, y, z), but has shape {points.shape}")
    agent = AgentSize(
        checks.distance(agent_radius, "agent_radius"),
        checks.distance(agent_height, "agent_height"),
        checks.distance(step_height, "step_height"),
    )
    if points.shape[1] == 2:
        frame, agent = FLAT, AgentSize(agent.radius)
    if weld_distance is not None:
        weld_distance = checks.distance(weld_distance, "weld_distance")
    corners = frame.inward(points)[checks.indices(triangles, "triangles", len(points))]
    check_extent(corners.reshape(-1, 3)[:, :2], "the ground under the triangles")
    areas = np.zeros(len(corners), np.int32)
    if triangle_areas is not None:
        areas[:] = area_table(triangle_areas, "triangle_areas", areas.shape)
    box = as_bounds(bounds, frame)
    tile = tile_from_triangles(corners, areas, agent.step_height, weld_distance)
    return NavMesh._from_data(crop_data(NavMeshData(tile, frame, agent), box))

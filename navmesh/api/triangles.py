"""A NavMesh from triangles that are already walkable."""

from typing import Any

import numpy as np

from navmesh.api.arguments import check_extent
from navmesh.api.navmesh import NavMesh
from navmesh.baking.triangles import surface_from_triangles
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.frame import FLAT, Frame
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import AgentSize
from navmesh.support import checks
from navmesh.support.arrays import Ints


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
    surface = surface_from_triangles(
        corners, _areas(triangle_areas, len(corners)), agent.step_height, weld_distance
    )
    return NavMesh._from_data(NavMeshData(surface, frame, agent))


def _areas(triangle_areas: Any, count: int) -> Ints:
    if triangle_areas is None:
        return np.zeros(count, np.int32)
    areas = checks.coordinates(triangle_areas, "triangle_areas")
    if areas.shape != (count,):
        raise InvalidInputError(
            f"triangle_areas must hold {count} areas, one a triangle, but has shape {areas.shape}"
        )
    for wrong in areas[~np.isin(areas, np.arange(AREA_COUNT))][:1]:
        raise InvalidInputError(
            f"triangle_areas must be whole numbers from 0 to {AREA_COUNT - 1}, not {wrong:g}"
        )
    return areas.astype(np.int32)

"""`from_polygons`, `from_grid` and `from_triangles`, which check their arguments and call the builders in `baking/`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely

from navmesh.api.arguments import area_pairs, area_table, check_extent, check_flat_shapes, passable_cells
from navmesh.api.navmesh import NavMesh
from navmesh.baking.cropping import crop_data
from navmesh.baking.grids import GridPlacement, tile_from_grid
from navmesh.baking.polygons import Painted, tile_from_polygons
from navmesh.baking.triangles import tile_from_triangles
from navmesh.errors import EmptyMeshError, InvalidInputError
from navmesh.geometry.areas import NOT_WALKABLE, WALKABLE
from navmesh.geometry.bounds import as_bounds
from navmesh.geometry.frame import FLAT, Frame
from navmesh.geometry.polygons import as_geometries, as_region
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import AgentSize
from navmesh.support import checks
from navmesh.support.arrays import PointLike


def from_polygons(
    walkable: Any,
    obstacles: Any = (),
    *,
    agent_radius: float = 0,
    areas: Iterable[tuple[Any, int]] = (),
    bounds: Any = None,
) -> NavMesh:
    """Builds an exact 2D mesh from polygons.

    Args:
        walkable: Shapely geometries, `__geo_interface__` objects or rings of (x, y), one or many. They may
            overlap and have holes. Outlines that cross themselves are repaired.
        obstacles: The same, cut out of the walkable ground. A line is a thin wall.
        agent_radius: How far the mesh keeps from every wall, in world units.
        areas: `(shape, area)` pairs. Where they overlap, `NOT_WALKABLE` wins, then the highest index.
        bounds: `(low, high)`, two corners of a box. Only the ground inside is kept, cut with no margin, so that
            pieces built with touching boxes join when they are added as tiles.

    Raises:
        EmptyMeshError: Nothing is walkable.

    Examples:
        >>> mesh = nm.from_polygons(shapely.box(0, 0, 10, 6), agent_radius=0.5)
        >>> mesh.bounds.tolist()
        [[0.5, 0.5], [9.5, 5.5]]
    """
    return mesh_of_polygons(walkable, obstacles, agent_radius, areas, bounds, FLAT)


def mesh_of_polygons(
    walkable: Any, obstacles: Any, agent_radius: float, areas: Any, bounds: Any, frame: Frame
) -> NavMesh:
    """Does what `from_polygons` does, in a frame that may know its place on the globe."""
    radius = checks.distance(agent_radius, "agent_radius")
    check_flat_shapes(walkable)
    with np.errstate(all="ignore"):  # GEOS copes with vanishing sides, but leaves the processor's flags set
        floors, blocks = as_geometries(walkable, "walkable"), as_geometries(obstacles, "obstacles")
        solid = [floor for floor in floors if isinstance(floor, shapely.Polygon)]
        check_extent(shapely.get_coordinates(solid), "walkable")
        tile = tile_from_polygons(floors, blocks, radius, _painted(areas), as_bounds(bounds, FLAT))
    return NavMesh._from_data(NavMeshData(tile, frame, AgentSize(radius)))


def from_grid(
    passable: Any,
    *,
    cell_size: float = 1,
    origin: PointLike = (0, 0),
    agent_radius: float = 0,
    areas: Iterable[tuple[Any, int]] = (),
    cell_areas: Any = None,
    bounds: Any = None,
) -> NavMesh:
    """Builds a 2D mesh from a grid. Cells that touch only at a corner are not connected.

    Args:
        passable: Booleans, indexed `[y, x]`. Cell (x, y) covers [x, x+1] × [y, y+1], before scaling.
        cell_size: The side of a cell, in world units.
        origin: Where the low corner of cell (0, 0) lies, in world units.
        agent_radius: How far the mesh keeps from every wall, in world units.
        areas: `(shape, area)` pairs, in world units.
        cell_areas: An area for each cell, indexed like `passable`. Where `areas` paints over one, the higher
            index wins.
        bounds: As for `from_polygons`, in world units.

    Examples:
        >>> mesh = nm.from_grid([[1, 0, 1], [1, 1, 1]], cell_size=2)
        >>> mesh.calculate_path((1, 1), (5, 1)).corners.tolist()
        [[1.0, 1.0], [2.0, 2.0], [4.0, 2.0], [5.0, 1.0]]
    """
    cells, size = passable_cells(passable), checks.distance(cell_size, "cell_size", positive=True)
    corner, radius = checks.point(origin, "origin", 2), checks.distance(agent_radius, "agent_radius")
    placement, box = GridPlacement((len(cells), cells.shape[1]), size, corner), as_bounds(bounds, FLAT)
    extent = checks.coordinates(placement.extent(), "the grid's extent")
    check_extent(extent, "the grid")
    if size < 100 * Tolerances.of(extent).grid:
        raise InvalidInputError(f"cell_size {size:g} is too small to tell cells apart so far from (0, 0)")
    window = placement.window(box, radius)
    given = (
        np.uint8(WALKABLE)
        if cell_areas is None
        else area_table(cell_areas, "cell_areas", cells.shape)[window]
    )
    with np.errstate(all="ignore"):
        tile = tile_from_grid(
            np.where(cells[window], given, NOT_WALKABLE), placement, radius, _painted(areas), box
        )
    return NavMesh._from_data(NavMeshData(tile, FLAT, AgentSize(radius)))


def _painted(areas: Any) -> Painted:
    """Checks `(shape, area)` pairs, and returns them with valid shapely geometries."""
    return [
        (as_region(shape, name, allow_thin=area == NOT_WALKABLE), area)
        for shape, area, name in area_pairs(areas)
    ]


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
    """Makes a mesh of triangles that are a navmesh already, such as Unity's `NavMesh.CalculateTriangulation` gives.

    Vertices are welded, T-junctions and winding are mended, and flat or repeated triangles are dropped. Triangles
    join along edges only, so ones that overlap are separate floors.

    Args:
        vertices: Rows of (x, y) for a 2D mesh, or of (x, y, z) for a 3D one, in world units.
        triangles: Rows of three vertex indices, or one flat list of them.
        triangle_areas: The area type of each triangle, from 0 to 31. `NOT_WALKABLE` ones are left out.
        up: The up axis of a 3D mesh, "y" or "z".
        agent_radius: The radius that the mesh was made for. Nothing is eroded.
        agent_height: The height that the mesh was made for.
        step_height: Edges that coincide from above join if their heights differ by no more than this.
        weld_distance: Vertices this near are one. The default is a millionth of the level's width.
        bounds: `(low, high)`, two corners of a box. Only the ground inside is kept.

    Examples:
        >>> nm.from_triangles([(0, 0), (4, 0), (4, 4), (0, 4)], [(0, 1, 2), (0, 2, 3)])
        <NavMesh 2D, 2 triangles, agent radius 0>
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

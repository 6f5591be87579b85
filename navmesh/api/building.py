"""Meshes from 2D polygons and grids."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely

from navmesh.api.arguments import area_pairs, area_table, check_extent, check_flat_shapes, passable_cells
from navmesh.api.navmesh import NavMesh
from navmesh.baking.grids import GridPlacement, tile_from_grid
from navmesh.baking.polygons import Painted, tile_from_polygons
from navmesh.errors import InvalidInputError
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
    """Build an exact 2D mesh.

    Args:
        walkable: Shapely geometries, `__geo_interface__` objects or rings of (x, y), one or many. They may
            overlap and have holes. Outlines that cross themselves are repaired.
        obstacles: The same, cut out of the walkable ground. A line is a thin wall.
        agent_radius: How far the mesh keeps from every wall, in world units.
        areas: `(shape, area)` pairs. Where they overlap, `NOT_WALKABLE` wins, then the highest index.
        bounds: `(low, high)`, two corners of a box. Only the ground inside is kept, cut with no margin, so that
            pieces built with touching boxes join when they are added as tiles.
    """
    return mesh_of_polygons(walkable, obstacles, agent_radius, areas, bounds, FLAT)


def mesh_of_polygons(
    walkable: Any, obstacles: Any, agent_radius: float, areas: Any, bounds: Any, frame: Frame
) -> NavMesh:
    """`from_polygons`, in a frame that may know its place on the globe."""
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
    """Build a 2D mesh from a grid. Cells that touch only at a corner are not connected.

    Args:
        passable: Booleans, indexed `[y, x]`. Cell (x, y) covers [x, x+1] × [y, y+1], before scaling.
        cell_size: The side of a cell, in world units.
        origin: Where the low corner of cell (0, 0) lies, in world units.
        agent_radius: How far the mesh keeps from every wall, in world units.
        areas: `(shape, area)` pairs, in world units.
        cell_areas: An area for each cell, indexed like `passable`. Where `areas` paints over one, the higher
            index wins.
        bounds: As for `from_polygons`, in world units.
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
    return [
        (as_region(shape, name, allow_thin=area == NOT_WALKABLE), area)
        for shape, area, name in area_pairs(areas)
    ]

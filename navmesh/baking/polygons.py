"""Exact 2D: walkable polygons less obstacles, pulled back by the agent's radius."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from navmesh.baking.regions import Regions, divide, flat_surface
from navmesh.errors import EmptyMeshError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.polygons import grown, segments_of, single_parts
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Floats, Ints

Painted = Sequence[tuple[shapely.Geometry, int]]


def surface_from_polygons(
    walkable: Sequence[Any], obstacles: Sequence[Any], radius: float, areas: Painted
) -> TileData:
    """All geometries are valid. An obstacle that is a line is a thin wall."""
    floors = _polygons(walkable)
    if len(floors) == 0:
        raise EmptyMeshError("walkable is empty: it holds no polygon with any area")
    grid = Tolerances.of(shapely.total_bounds(floors).reshape(2, 2)).grid
    floor = _union(floors, grid)
    blocks = single_parts([*obstacles, *(shape for shape, area in areas if area == NOT_WALKABLE)])
    # Rounding to the grid needs bounded coordinates, so what lies far outside goes first.
    blocks = _within(blocks, floor, 2 * radius)
    solid = _polygons(blocks)
    is_thin = shapely.area(blocks) <= 2 * grid * shapely.length(blocks)  # rounding could lose these

    free = _unrounded(shapely.difference(floor, _union(solid, grid), grid_size=grid))
    if free.area == 0:
        raise EmptyMeshError("nothing is walkable: the obstacles cover all of the walkable polygons")
    thin = blocks[is_thin]
    if radius > 0:
        free = _eroded(free, thin, radius, grid)
        thin = thin[:0]

    painted = [
        (_union(_polygons(_within(single_parts(shape), floor, 0)), grid), area) for shape, area in areas
    ]
    painted = sorted((pair for pair in painted if pair[1] != NOT_WALKABLE), key=lambda pair: pair[1])
    walls = segments_of(thin)
    outlines = np.concatenate([segments_of([free, *(shape for shape, _ in painted)]), walls])
    # Even a valid polygon needs noding: one ring may touch another in the middle of an edge.
    regions = divide(
        segments_of(shapely.union_all(np.array([shapely.multilinestrings(outlines)]), grid_size=grid))
    )
    if len(walls):
        regions.twins[_edges_on(regions, walls, 2 * grid)] = WALL
    region_areas = np.zeros(len(regions.inner_points), np.uint8)
    for shape, area in painted:
        region_areas[shapely.contains_xy(shape, regions.inner_points)] = area
    is_walkable = shapely.contains_xy(free, regions.inner_points)
    if not is_walkable.any():
        raise EmptyMeshError("nothing is walkable: the polygons are too thin to hold any ground")
    return flat_surface(regions, is_walkable, region_areas)


def _eroded(free: Any, thin: Any, radius: float, grid: float) -> Any:
    left, bottom, right, top = free.bounds
    fits = 2 * radius < min(right - left, top - bottom)
    eroded = _union(_polygons(grown(single_parts(free), -radius)), grid) if fits else shapely.Polygon()
    if len(thin) and fits:
        eroded = _unrounded(shapely.difference(eroded, _union(grown(thin, radius), grid), grid_size=grid))
    if eroded.area == 0:
        raise EmptyMeshError(
            f"nothing is walkable: agent_radius {radius:g} erodes the whole level, "
            f"which is {right - left:g} by {top - bottom:g}; use a smaller radius"
        )
    return eroded


def _polygons(geometries: Any) -> Any:
    parts = single_parts(np.array(geometries, dtype=object))
    return parts[shapely.get_type_id(parts) == shapely.GeometryType.POLYGON]


def _within(parts: Any, floor: Any, margin: float) -> Any:
    if len(parts) == 0 or floor.is_empty:
        return parts[:0]
    left, bottom, right, top = floor.bounds
    margin += max(right - left, top - bottom)
    window = shapely.box(left - margin, bottom - margin, right + margin, top + margin)
    inside = shapely.contains(window, parts)
    return single_parts(np.concatenate([parts[inside], shapely.intersection(parts[~inside], window)]))


def _union(polygons: Any, grid: float) -> Any:
    return _unrounded(shapely.union_all(polygons, grid_size=grid))


def _unrounded(geometry: Any) -> Any:
    """The polygons of an overlay's result, without the precision that would stick to later results."""
    return shapely.from_wkb(shapely.to_wkb(shapely.MultiPolygon(list(_polygons([geometry])))))


def _edges_on(regions: Regions, walls: Floats, slack: float) -> Ints:
    """The half-edges that lie along one of the segments `walls`."""
    edges = np.flatnonzero(regions.on_outline)
    starts = regions.corners.reshape(-1, 2)[edges]
    ends = np.roll(regions.corners, -1, axis=1).reshape(-1, 2)[edges]
    lines = np.asarray(shapely.linestrings(walls))
    edge, wall = shapely.STRtree(lines).query(shapely.points(starts), "dwithin", slack)
    return edges[edge[shapely.dwithin(lines[wall], shapely.points(ends[edge]), slack)]]

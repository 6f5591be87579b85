"""Builds an exact 2D tile: the walkable polygons less the obstacles, pulled back by the agent's radius.

shapely works out the free ground and the outlines of its areas, and `arrangement.py` triangulates those.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from navmesh.baking.arrangement import flat_tile, triangulate_outlines_within
from navmesh.baking.cropping import notched, walls_on_sides
from navmesh.errors import EmptyMeshError
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.bounds import Bounds
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.polygons import grown, segments_of, single_parts
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Floats, Ints

Painted = Sequence[tuple[shapely.Geometry, int]]  # (shape, area) pairs


def tile_from_polygons(
    walkable: Sequence[Any],
    obstacles: Sequence[Any],
    radius: float,
    areas: Painted,
    bounds: Bounds | None = None,
    grid: float | None = None,
) -> TileData:
    """Returns the tile of some valid geometries. An obstacle that is a line is a thin wall.

    Corners are rounded to multiples of `grid`, which by default follows from the size of `walkable`.
    """
    floors = _polygons(walkable)
    if len(floors) == 0:
        raise EmptyMeshError("walkable is empty: it holds no polygon with any area")
    grid = grid or Tolerances.of(shapely.total_bounds(floors).reshape(2, 2)).grid
    blocks = single_parts([*obstacles, *(shape for shape, area in areas if area == NOT_WALKABLE)])
    if bounds is None:
        return _build_tile(floors, blocks, radius, areas, None, grid)
    # Shapes are chosen, not clipped, so that the pieces of one level round every corner alike.
    margin = erosion_margin(radius) + 8 * grid
    window = shapely.box(*(bounds.low[:2] - margin), *(bounds.high[:2] + margin))
    floors = np.array([_with_holes_in(floor, window) for floor in _touching(floors, window)], object)
    try:
        return _build_tile(floors, _touching(blocks, window), radius, areas, bounds, grid)
    except EmptyMeshError:
        raise bounds.no_ground() from None


def erosion_margin(radius: float) -> float:
    """Returns a distance beyond which a wall surely takes no ground away."""
    return 2 * radius


def _touching(parts: Any, window: Any) -> Any:
    """Returns the parts whose boxes meet the window."""
    return parts[shapely.intersects(shapely.envelope(parts), window)]


def _with_holes_in(polygon: Any, window: Any) -> Any:
    """Returns the polygon with only those holes that are near the window."""
    rings = shapely.get_rings(polygon)
    return shapely.Polygon(rings[0], list(_touching(rings[1:], window)))


def _build_tile(
    floors: Any, blocks: Any, radius: float, areas: Painted, bounds: Bounds | None, grid: float
) -> TileData:
    """Works out the free ground, triangulates all outlines at once, and gives each region its area."""
    floor = _union(floors, grid)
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
    noded = segments_of(shapely.union_all(np.array([shapely.multilinestrings(outlines)]), grid_size=grid))
    regions, is_inside = triangulate_outlines_within(noded, bounds, 2 * grid)
    if len(walls):
        regions.twins[edges_on(regions.corners, np.flatnonzero(regions.on_outline), walls, 2 * grid)] = WALL
    region_areas = np.zeros(len(regions.inner_points), np.uint8)
    for shape, area in painted:
        region_areas[shapely.contains_xy(shape, regions.inner_points)] = area
    is_walkable = is_inside & shapely.contains_xy(free, regions.inner_points)
    if not is_walkable.any():
        raise EmptyMeshError("nothing is walkable: the polygons are too thin to hold any ground")
    tile = flat_tile(regions, is_walkable, region_areas)
    if bounds is None or len(walls) == 0:
        return tile
    return notched(tile, edges_on(tile.corners[..., :2], walls_on_sides(tile, bounds), walls, 4 * grid))


def _eroded(free: Any, thin: Any, radius: float, grid: float) -> Any:
    """Returns the free ground that is at least `radius` from its own border and from the `thin` walls."""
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
    """Returns an array of the polygons among some geometries, without their lines and points."""
    parts = single_parts(np.array(geometries, dtype=object))
    return parts[shapely.get_type_id(parts) == shapely.GeometryType.POLYGON]


def _within(parts: Any, floor: Any, margin: float) -> Any:
    """Returns the parts, cut to a box that reaches well over `margin` past the floor."""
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
    """Returns the polygons of an overlay's result, without the precision that would stick to later results."""
    return shapely.from_wkb(shapely.to_wkb(shapely.MultiPolygon(list(_polygons([geometry])))))


def edges_on(corners: Floats, edges: Ints, walls: Floats, slack: float) -> Ints:
    """Returns those of some half-edges that lie along one of the segments `walls`."""
    starts = corners.reshape(-1, 2)[edges]
    ends = np.roll(corners, -1, axis=1).reshape(-1, 2)[edges]
    lines = np.asarray(shapely.linestrings(walls))
    edge, wall = shapely.STRtree(lines).query(shapely.points(starts), "dwithin", slack)
    return np.unique(edges[edge[shapely.dwithin(lines[wall], shapely.points(ends[edge]), slack)]])

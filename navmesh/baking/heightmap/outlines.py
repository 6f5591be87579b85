"""Draws the outlines of a heightmap's ground: its walls, and the borders between its areas."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.baking.arrangement import Arrangement, flat_tile
from navmesh.baking.grids import area_at, cell_borders, cell_patches
from navmesh.baking.polygons import edges_on
from navmesh.geometry.areas import NOT_WALKABLE, WALKABLE
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.polygons import grown, segments_of, single_parts
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Floats, Ints

_WINDOW = 60  # cells along a side


class AreaGrid(NamedTuple):
    """The area of each cell, or of each quarter of a cell, with NOT_WALKABLE for a blocked one."""

    areas: Ints
    parts: int  # along a cell's side: 1, or 2 for quarters


class Outlines(NamedTuple):
    """The outlines, and what is needed to tell which of the regions between them are walkable."""

    segments: Floats  # (n, 2, 2), which meet only at their ends
    cells: AreaGrid
    blocks: Any  # polygons that are not walkable, whatever their cells say
    thin_walls: Floats  # (n, 2, 2)
    grid: float  # the ends of the segments were rounded to multiples of this

    def walkable_part(self, regions: Arrangement) -> TileData:
        """Returns the walkable triangles of a triangulation of the segments, with no heights."""
        areas = area_at(self.cells.areas, regions.inner_points * self.cells.parts)
        spots = shapely.STRtree(np.asarray(shapely.points(regions.inner_points)))
        areas[spots.query(self.blocks, "intersects")[1]] = NOT_WALKABLE
        if len(self.thin_walls):
            outline = np.flatnonzero(regions.on_outline)
            regions.twins[edges_on(regions.corners, outline, self.thin_walls, 2 * self.grid)] = WALL
        return flat_tile(regions, areas != NOT_WALKABLE, areas)


def draw_outlines(
    cells: AreaGrid, obstacles: Sequence[Any], radius: float, cell_size: Floats, grid: float
) -> Outlines:
    """Returns the outlines of the cells and the obstacles, with the walls moved inward by `radius`.

    `obstacles` and `radius` are in world units, measured from the first sample.
    """
    borders = cell_borders(cells.areas)
    corner = np.array(cells.areas.shape[::-1]) / cells.parts * cell_size
    margin = 2 * radius + cell_size.max()
    shapes = single_parts(np.array(obstacles, object))
    shapes = single_parts(shapely.intersection(shapes, shapely.box(-margin, -margin, *corner + margin)))
    if radius == 0 and len(shapes) == 0:
        return Outlines(borders / cells.parts, cells, shapes, borders[:0], grid)
    margins = shapes[:0]
    if radius > 0:
        # Rounding would flatten the triangles of a thinner margin.
        radius = max(radius, 100 * grid * cell_size.max())
        shapes, margins = grown(shapes, radius), _grown_cells(cells, radius, cell_size)
        borders = borders[_is_between_areas(cells.areas, borders)]
    shapes = shapely.transform(shapes, lambda points: points / cell_size)
    is_thin = shapely.area(shapes) <= 2 * grid * shapely.length(shapes)  # rounding could lose these
    solid = shapely.disjoint_subset_union_all(shapely.make_valid(shapes[~is_thin]))
    blocks, thin_walls = single_parts([solid, *margins]), segments_of(shapes[is_thin])
    loose = shapely.linestrings(np.concatenate([borders / cells.parts, thin_walls]))
    lines = np.concatenate([np.asarray(loose), shapely.get_rings(blocks)])  # whole rings are noded far faster
    noded = shapely.union_all(np.array([shapely.multilinestrings(lines)]), grid_size=grid)
    return Outlines(segments_of(noded), cells, blocks, thin_walls, grid)


def _grown_cells(cells: AreaGrid, radius: float, cell_size: Floats) -> Any:
    """Returns the blocked cells and all round the grid, grown by `radius`, as polygons that do not overlap.

    Corners are bevelled, as arcs round every cell would give many times the triangles. It is done a window at a time,
    because the time for one polygon grows with the square of its holes.
    """
    size = cell_size / cells.parts
    reach = math.ceil(1.1 * radius / size.min())
    side = max(_WINDOW, 4 * reach)
    blocked = np.pad(cells.areas, 1, constant_values=NOT_WALKABLE) == NOT_WALKABLE
    windows = []
    for y, x in itertools.product(*(range(0, count, side) for count in blocked.shape)):
        left, bottom = first = np.maximum((x - reach, y - reach), 0)
        part = blocked[bottom : y + side + reach, left : x + side + reach]
        if part.any():
            patches, _ = cell_patches(np.where(part, WALKABLE, NOT_WALKABLE))
            placed = _placed(shapely.multipolygons(patches), first - 1, size)
            wide = _placed(
                shapely.buffer(placed, radius, join_style="mitre", mitre_limit=1), 0, 1 / cell_size
            )
            window = shapely.box(*(np.array([x, y, x + side, y + side]) - 1) / cells.parts)
            windows.append(shapely.intersection(shapely.make_valid(wide), window))
    parts = single_parts(windows)
    return parts[shapely.area(parts) > 0]


def _placed(shape: Any, shift: Any, scale: Floats) -> Any:
    return shapely.transform(shape, lambda points: (points + shift) * scale)


def _is_between_areas(areas: Ints, borders: Floats) -> Any:
    """Tells which borders have walkable cells on both sides."""
    middles, aside = borders.mean(axis=1), np.sign(borders[:, 1] - borders[:, 0])[:, ::-1] / 2
    return (area_at(areas, middles + aside) != NOT_WALKABLE) & (
        area_at(areas, middles - aside) != NOT_WALKABLE
    )

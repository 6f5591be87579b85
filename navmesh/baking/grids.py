"""Builds a 2D tile from a grid of cells, by finding the borders between unlike cells."""

from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.baking.arrangement import flat_tile, triangulate_outlines, triangulate_outlines_within
from navmesh.baking.polygons import Painted, erosion_margin, tile_from_polygons
from navmesh.errors import EmptyMeshError
from navmesh.geometry.areas import NOT_WALKABLE, WALKABLE
from navmesh.geometry.bounds import Bounds
from navmesh.geometry.tolerances import Tolerances
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Floats, Ints


class GridPlacement(NamedTuple):
    """Where a whole grid lies."""

    shape: tuple[int, int]  # rows and columns
    cell_size: float
    origin: Floats

    def extent(self) -> Floats:
        """Returns the grid's lowest and highest corner."""
        return np.array([self.origin, self.origin + self.cell_size * np.array(self.shape[::-1])])

    def window(self, bounds: Bounds | None, radius: float) -> tuple[slice, slice]:
        """Returns the rows and the columns that decide the ground within `bounds`."""
        if bounds is None:
            return slice(0, None), slice(0, None)
        margin = erosion_margin(radius)
        box = np.clip([bounds.low[:2] - margin, bounds.high[:2] + margin], *self.extent())
        low, high = (box - self.origin) / self.cell_size
        (left, bottom), (right, top) = np.floor(low + 1e-9).astype(int), np.ceil(high - 1e-9).astype(int)
        return slice(bottom, top), slice(left, right)


def tile_from_grid(
    cells: Ints, placement: GridPlacement, radius: float, areas: Painted, bounds: Bounds | None = None
) -> TileData:
    """Returns the tile of a grid, pulled back from its walls by `radius`.

    `cells` holds the area of each cell in the placement's window, with NOT_WALKABLE for a blocked one.
    """
    if (cells == NOT_WALKABLE).all():
        if bounds:
            raise bounds.no_ground()
        raise EmptyMeshError("nothing is walkable: no cell of the grid is passable")
    rows, columns = placement.window(bounds, radius)

    def to_world(points: Floats) -> Floats:
        return (points + (columns.start, rows.start)) * placement.cell_size + placement.origin

    rounding = None if bounds is None else Tolerances.of(placement.extent()).grid
    if radius == 0 and not areas:  # the borders are the outlines already, so no polygons are needed
        if bounds and rounding:
            regions, is_inside = triangulate_outlines_within(to_world(cell_borders(cells)), bounds, rounding)
            points = (regions.inner_points - to_world(np.zeros(2))) / placement.cell_size
            found = np.where(is_inside, area_at(cells, points), NOT_WALKABLE)
            if (found == NOT_WALKABLE).all():
                raise bounds.no_ground()
        else:
            regions = triangulate_outlines(cell_borders(cells))
            found = area_at(cells, regions.inner_points)
            regions = regions._replace(corners=to_world(regions.corners))
        return flat_tile(regions, found != NOT_WALKABLE, found)
    floors, _ = cell_patches(np.where(cells == NOT_WALKABLE, cells, WALKABLE))
    painted = list(areas)
    if (cells > NOT_WALKABLE).any():
        patches, found = cell_patches(np.where(cells == WALKABLE, NOT_WALKABLE, cells))
        patches = shapely.transform(patches, to_world)
        painted += [(patches[found == area], area) for area in np.unique(found).tolist()]
    return tile_from_polygons(
        list(shapely.transform(floors, to_world)), (), radius, painted, bounds, rounding
    )


def cell_patches(cells: Ints) -> tuple[Any, Ints]:
    """Returns a polygon for each connected patch of one area, and that area. Blocked cells give none."""
    faces = shapely.get_parts(shapely.polygonize(np.asarray(shapely.linestrings(cell_borders(cells)))))
    found = area_at(cells, shapely.get_coordinates(shapely.point_on_surface(faces)))
    return faces[found != NOT_WALKABLE], found[found != NOT_WALKABLE]


def cell_borders(cells: Ints) -> Floats:
    """Returns the (n, 2, 2) segments between unlike cells, which meet only at their ends."""
    return np.concatenate([_runs(cells), _runs(cells.T)[..., ::-1]]).astype(np.float64)


def _runs(cells: Ints) -> Ints:
    """Returns the horizontal borders between unlike cells. A run ends where the cells on either side change."""
    padded = np.pad(cells, 1, constant_values=NOT_WALKABLE)
    below, above = padded[:-1], padded[1:]
    is_border = below != above
    changes = (below[:, 1:] != below[:, :-1]) | (above[:, 1:] != above[:, :-1])
    y, x = np.nonzero(changes & (is_border[:, 1:] | is_border[:, :-1]))
    begins = np.flatnonzero(is_border[y, x + 1])
    return np.stack(
        [np.column_stack([x[begins], y[begins]]), np.column_stack([x[begins + 1], y[begins]])], axis=1
    )


def area_at(cells: Ints, points: Floats) -> Ints:
    """Returns the area of the cell that each point is in, and NOT_WALKABLE outside the grid."""
    x, y = np.floor(points).astype(np.int64).T
    inside = (x >= 0) & (y >= 0) & (x < cells.shape[1]) & (y < cells.shape[0])
    return np.where(inside, cells[y * inside, x * inside], NOT_WALKABLE)

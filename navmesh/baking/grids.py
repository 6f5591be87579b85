"""Grids of passable cells."""

import numpy as np
import shapely

from navmesh.baking.polygons import Painted, surface_from_polygons
from navmesh.baking.regions import divide, flat_surface
from navmesh.errors import EmptyMeshError
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Bools, Floats


def surface_from_grid(
    passable: Bools, cell_size: float, origin: Floats, radius: float, areas: Painted
) -> TileData:
    if not passable.any():
        raise EmptyMeshError("nothing is walkable: no cell of the grid is passable")
    segments = np.concatenate([_runs(passable), _runs(passable.T)[..., ::-1]]).astype(np.float64)
    if radius == 0 and not areas:
        regions = divide(segments)
        is_walkable = _is_passable(passable, regions.inner_points)
        regions = regions._replace(corners=regions.corners * cell_size + origin)
        return flat_surface(regions, is_walkable, np.zeros(len(is_walkable), np.uint8))
    faces = shapely.get_parts(shapely.polygonize(np.asarray(shapely.linestrings(segments))))
    faces = faces[_is_passable(passable, shapely.get_coordinates(shapely.point_on_surface(faces)))]
    return surface_from_polygons(
        list(shapely.transform(faces, lambda xy: xy * cell_size + origin)), (), radius, areas
    )


def _runs(passable: Bools) -> Floats:
    """The horizontal borders between free and solid cells. A run ends where the solid side changes."""
    side = np.diff(np.pad(passable, 1).astype(np.int8), axis=0)
    y, x = np.nonzero(np.diff(side, axis=1))
    begins = np.flatnonzero(side[y, x + 1])
    return np.stack(
        [np.column_stack([x[begins], y[begins]]), np.column_stack([x[begins + 1], y[begins]])], axis=1
    )


def _is_passable(passable: Bools, points: Floats) -> Bools:
    x, y = np.floor(points).astype(np.int64).T
    inside = (x >= 0) & (y >= 0) & (x < passable.shape[1]) & (y < passable.shape[0])
    return inside & passable[y * inside, x * inside]

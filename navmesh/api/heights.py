"""Giving heights to points that have only their two level coordinates."""

import numpy as np
import shapely

from navmesh.errors import EmptyMeshError
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex
from navmesh.mesh.views import world_corners
from navmesh.query.plumb import highest_ground
from navmesh.support.arrays import Floats
from navmesh.world.world import World


def on_ground(world: World, points: Floats) -> Floats:
    """The caller's (..., 2) points of a 3D mesh, at the height of the highest ground there, or else the nearest."""
    flat = world.frame.flip_ground(points.reshape(-1, 2))
    with world.reading() as workspace:
        slots, heights = highest_ground(world.mesh, workspace.scratch, as_complex(flat))
        if (is_off := slots == NONE).any():
            corners = world_corners(world.mesh, world.snapshot.numbering.slots)
            nearest = _nearest_on_edges(corners, flat[is_off])
            slots, found = highest_ground(world.mesh, workspace.scratch, as_complex(nearest))
            heights[is_off] = np.where(slots == NONE, nearest[:, 2], found)
    return world.frame.outward(np.column_stack([flat, heights])).reshape(*points.shape[:-1], 3)


def _nearest_on_edges(corners: Floats, points: Floats) -> Floats:
    """The 3D point on the edges of (n, 3, 3) triangles that is nearest to each 2D point, seen from above."""
    if len(corners) == 0:
        raise EmptyMeshError("the mesh has no ground left, so no point has a height")
    rims, spots = np.asarray(shapely.linestrings(corners[:, [0, 1, 2, 0]])), shapely.points(points)
    nearest = rims[shapely.STRtree(rims).nearest(spots)]
    found = shapely.line_interpolate_point(nearest, shapely.line_locate_point(nearest, spots))
    return shapely.get_coordinates(found, include_z=True)

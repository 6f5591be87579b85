"""Finds the height of the ground under points that are seen from above: the caller's, or a picture's pixels."""

from typing import TYPE_CHECKING

import numpy as np
import shapely

from navmesh.errors import EmptyMeshError
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex
from navmesh.mesh.faces import doubled_areas
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.views import world_corners
from navmesh.query.containment import highest_ground
from navmesh.support.arrays import Bools, Floats
from navmesh.world.world import World

if TYPE_CHECKING:
    from navmesh.plot.relief import Relief

_PIXELS = 900  # along a relief's longer side
_LEVEL = 0.01  # a slope below this is none
_MANY_FACES = 64


def on_ground(world: World, points: Floats) -> Floats:
    """Returns the caller's (..., 2) points at the height of the highest ground there, or else of the nearest."""
    flat = world.frame.flip_ground(points.reshape(-1, 2))
    with world.reading() as workspace:
        slots, heights = highest_ground(world.mesh, workspace.scratch, as_complex(flat))
        if (is_off := slots == NONE).any():
            corners = world_corners(world.mesh, world.snapshot.numbering.slots)
            nearest = _nearest_on_edges(corners, flat[is_off])
            slots, found = highest_ground(world.mesh, workspace.scratch, as_complex(nearest))
            heights[is_off] = np.where(slots == NONE, nearest[:, 2], found)
    return world.frame.outward(np.column_stack([flat, heights])).reshape(*points.shape[:-1], 3)


def relief_of(world: World) -> "Relief | None":
    """Returns the ground under a grid of pixels, for a relief map, or None if the ground is not hilly."""
    from navmesh.plot.relief import Relief

    with world.reading() as workspace:
        mesh, live = world.mesh, world.snapshot.numbering.slots
        if world.frame.up is None or len(live) == 0 or not _is_hilly(mesh, world_corners(mesh, live)):
            return None
        low, high = np.sort(world.frame.flip_ground(world.snapshot.bounds()[:, :2]), axis=0)
        counts = np.maximum(np.rint(_PIXELS * (high - low) / (high - low).max()), 2).astype(int)
        xs, ys = (np.linspace(low[axis], high[axis], 2 * counts[axis] + 1)[1::2] for axis in (0, 1))
        pixels = world.frame.flip_ground(np.dstack(np.meshgrid(xs, ys)))
        slots, heights = highest_ground(mesh, workspace.scratch, as_complex(pixels).ravel())
        areas = np.where(slots == NONE, 0, mesh.area[slots])
    if (slots == NONE).all() or np.nanmin(heights) == np.nanmax(heights):
        return None
    return Relief(xs, ys, heights.reshape(len(ys), -1), areas.reshape(len(ys), -1))


def _is_hilly(mesh: Mesh, corners: Floats) -> bool:
    """Tells whether a third of the ground slopes, or a quarter of many detail triangles. A few ramps make no hills."""
    sizes = np.abs(doubled_areas(corners))
    some = slice(None, None, len(mesh.detail_xy) // 10_000 + 1)
    is_sloping = _are_sloping(mesh.detail_xy[some], mesh.detail_height[some])
    return bool(
        sizes[_are_sloping(as_complex(corners), corners[..., 2])].sum() > sizes.sum() / 3
        or is_sloping.sum() > max(_MANY_FACES, len(is_sloping) / 4)
    )


def _are_sloping(xy: Floats, heights: Floats) -> Bools:
    """Tells which triangles rise along an edge."""
    return np.any(np.abs(np.diff(heights)) > _LEVEL * np.abs(np.diff(xy)), axis=1)


def _nearest_on_edges(corners: Floats, points: Floats) -> Floats:
    """Returns the 3D point on the edges of (n, 3, 3) triangles that is nearest to each 2D point, seen from above."""
    if len(corners) == 0:
        raise EmptyMeshError("the mesh has no ground left, so no point has a height")
    rims, spots = np.asarray(shapely.linestrings(corners[:, [0, 1, 2, 0]])), shapely.points(points)
    nearest = rims[shapely.STRtree(rims).nearest(spots)]
    found = shapely.line_interpolate_point(nearest, shapely.line_locate_point(nearest, spots))
    return shapely.get_coordinates(found, include_z=True)

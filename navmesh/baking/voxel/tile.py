"""One tile, from triangles to a piece of mesh. Jobs and results pickle, so any executor can run this."""

from typing import NamedTuple

import numpy as np

from navmesh.baking.voxel.contours import trace
from navmesh.baking.voxel.detail import add_detail
from navmesh.baking.voxel.erode import erode
from navmesh.baking.voxel.height_mesh import true_heights
from navmesh.baking.voxel.heightfield import Heightfield, is_floor
from navmesh.baking.voxel.links import find_links
from navmesh.baking.voxel.rasterize import rasterize
from navmesh.baking.voxel.regions import Regions, split_into_regions
from navmesh.baking.voxel.simplify import simplify
from navmesh.baking.voxel.tiling import TileJob
from navmesh.baking.voxel.triangles import fill_contours
from navmesh.baking.voxel.walkable import find_walkable, mark_volumes
from navmesh.mesh.tile_data import Detail
from navmesh.support.arrays import Floats, Ints


class TileMesh(NamedTuple):
    """Ground coordinates are in voxels, on the level's grid."""

    corners: Floats
    twins: Ints
    areas: Ints
    seam_edges: Ints
    passages: Floats
    detail: Detail
    links: Floats  # (n, 7): start, end, and 1 for a jump or 0 for a drop


def find_cells(job: TileJob) -> tuple[Heightfield, Regions]:
    """The stages that decide where an agent can stand."""
    field = rasterize(job.corners, job.ranks, job.tile, job.grid, job.grid.headroom)
    find_walkable(field, job.grid)
    if job.volumes:
        mark_volumes(field, job.grid, job.volumes)
    erode(field, job.grid)
    return field, split_into_regions(field, job.grid)


def bake_tile(job: TileJob) -> TileMesh | None:
    """The tile's mesh, or None if nothing in it is walkable."""
    grid = job.grid
    field, regions = find_cells(job)
    if regions.count == 0:
        return None
    contours = trace(field, regions)
    simplify(field, contours, grid)
    triangles = fill_contours(field, contours)
    fine = add_detail(field, regions, contours, triangles, grid)

    offset = (field.first_x, field.first_y, 0.0)
    if grid.height_mesh:
        fine = true_heights(triangles.corners, fine, job.corners[is_floor(job.ranks)] - offset, grid)
    corners, detail = triangles.corners + offset, Detail(fine.corners + offset, fine.polygons)
    links = find_links(field, contours, grid) if grid.drop_reach or grid.jump_reach else np.zeros((0, 7))
    return TileMesh(
        corners, triangles.twins, triangles.areas, triangles.seam_edges, triangles.passages, detail, links
    )

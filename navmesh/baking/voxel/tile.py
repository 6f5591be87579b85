"""Bakes tiles, each from its faces to a piece of mesh: in turn, on threads, or on the caller's executor.

Jobs and their results pickle, so an executor may run them in other processes.
"""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from typing import NamedTuple

import numpy as np

from navmesh.baking.voxel.contours import Contours, trace
from navmesh.baking.voxel.detail import Sampling, add_detail
from navmesh.baking.voxel.height_mesh import true_heights
from navmesh.baking.voxel.heightfield import Heightfield, is_floor
from navmesh.baking.voxel.links import LINK_COLUMNS, find_links
from navmesh.baking.voxel.rasterize import Rasterizer, rasterize
from navmesh.baking.voxel.regions import Regions, split_into_regions
from navmesh.baking.voxel.simplify import Limits, simplify
from navmesh.baking.voxel.tiling import TileJob
from navmesh.baking.voxel.triangles import Filling, fill_contours
from navmesh.baking.voxel.walkable import erode, find_walkable, mark_volumes
from navmesh.mesh.tile_data import Detail
from navmesh.support.arrays import Floats, Ints, Progress

_MOST_SPANS_KEPT = 300_000  # about 40 MB
_thread = threading.local()


# Pickled meshes name this class and its fields.
class TileMesh(NamedTuple):
    """The mesh of one tile. Ground coordinates are in voxels, on the level's grid. See also `Triangles`."""

    corners: Floats
    twins: Ints
    areas: Ints
    seam_edges: Ints
    passages: Floats
    detail: Detail
    links: Floats  # the rows that `find_links` gives


class TileMemory:
    """The working memory of all stages. Fresh memory costs more than baking a small tile, so a thread keeps its own."""

    def __init__(self) -> None:
        self.field, self.raster, self.regions = Heightfield(), Rasterizer(), Regions()
        self.contours, self.limits, self.filling, self.sampling = Contours(), Limits(), Filling(), Sampling()


def find_cells(job: TileJob, memory: TileMemory) -> TileMemory:
    """Runs the stages that decide where an agent can stand, and returns the memory that holds their results."""
    field, grid = memory.field, job.grid
    rasterize(field, memory.raster, job, grid.headroom)
    find_walkable(field, grid)
    if job.volumes:
        mark_volumes(field, grid, job.volumes)
    erode(field, grid)
    split_into_regions(field, memory.regions, grid)
    return memory


def bake_tile(job: TileJob) -> TileMesh | None:
    """Returns the tile's mesh, or None if nothing in it is walkable."""
    memory = vars(_thread).pop("memory", None) or TileMemory()
    mesh = _mesh_of(job, find_cells(job, memory))
    if memory.field.count <= _MOST_SPANS_KEPT:
        _thread.memory = memory
    return mesh


def _mesh_of(job: TileJob, memory: TileMemory) -> TileMesh | None:
    """Runs the stages from the regions to the finished mesh."""
    grid, field, regions, contours = job.grid, memory.field, memory.regions, memory.contours
    if regions.count == 0:
        return None
    trace(field, regions, contours)
    simplify(field, contours, memory.limits, grid)
    triangles = fill_contours(field, contours, memory.filling)
    fine = add_detail(field, regions, contours, triangles, memory.sampling, grid)

    offset = np.array((field.first_x, field.first_y, 0.0))
    if grid.height_mesh:
        fine = true_heights(triangles.corners, fine, job.corners[is_floor(job.ranks)] - offset, grid)
    return TileMesh(
        triangles.corners + offset,
        triangles.twins.copy(),
        triangles.areas.copy(),
        triangles.seam_edges.copy(),
        triangles.passages.copy(),
        Detail(fine.corners + offset, fine.polygons),
        find_links(field, contours, grid)
        if grid.drop_reach or grid.jump_reach
        else np.zeros((0, LINK_COLUMNS)),
    )


def bake_tiles(
    jobs: Sequence[TileJob], workers: int | None, executor: Executor | None, progress: Progress | None
) -> list[TileMesh | None]:
    """Returns the mesh of each job. `progress` is called on this thread, and an error from it ends the bake."""
    report = progress or (lambda done, total: None)
    report(0, len(jobs))
    if executor is not None:
        return _on_executor(jobs, executor, report)
    threads = min(workers or _usable_cores(), len(jobs))
    if threads > 1:
        with ThreadPoolExecutor(threads, "navmesh-bake") as pool:
            return _on_executor(jobs, pool, report)
    results = []
    for job in jobs:
        results.append(bake_tile(job))
        report(len(results), len(jobs))
    return results


def _on_executor(jobs: Sequence[TileJob], executor: Executor, report: Progress) -> list[TileMesh | None]:
    """Submits every job and waits for the results. On an error, the jobs that have not begun are cancelled."""
    futures = []
    try:
        for job in jobs:
            futures.append(executor.submit(bake_tile, job))
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            report(done, len(jobs))
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

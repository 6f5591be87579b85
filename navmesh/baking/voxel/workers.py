"""Tiles are baked in turn, on threads, or on the caller's executor."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed

from navmesh.baking.voxel.tile import TileMesh, bake_tile
from navmesh.baking.voxel.tiling import TileJob
from navmesh.support.arrays import Progress


def bake_tiles(
    jobs: Sequence[TileJob], workers: int | None, executor: Executor | None, progress: Progress | None
) -> list[TileMesh | None]:
    """The result of each job. `progress` is called on this thread, and an error from it ends the bake."""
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

"""What "shortest" costs to set up, and what a second worker gains.

    python -m benchmarks.prepare --data FOLDER   # Aurora and Iron Harvest
    python -m benchmarks.prepare                 # with no data: a generated level

Method. Each level is measured in a new process, after a small level has loaded the compiled code. Set-up times
are CPU time. The first query has no landmarks to steer by.
Peak memory is the whole process's resident peak, Python and the mesh included; it needs Linux
or macOS. The gain of two workers is a ratio of wall times, each the best of five batches, so it needs two idle
cores. benchmarks.paths times the queries beside Detour.
"""

import argparse
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import navmesh
from benchmarks.harness import (
    add_data_option,
    peak_megabytes,
    print_figure,
    print_skipped,
    timed,
    timed_in_turn,
)
from benchmarks.paths import PUBLIC_LEVELS
from navmesh import levels
from navmesh.formats.maps.movingai import read_map, read_scenarios
from navmesh.support.arrays import Floats

_BATCH_SECONDS = 0.4


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_data_option(parser)
    data = parser.parse_args(arguments).data
    files = [data / name for name in PUBLIC_LEVELS.values()] if data else [None]
    # The first process only fills the cache of compiled code, since compiling has a peak of its own.
    for job in [(_warm_up,), *((measure, file) for file in files)]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(*job).result()


def measure(file: Path | None) -> None:
    _warm_up()
    mesh, starts, goals = _level(file)
    name = file.stem if file else "clutter"
    has_targets = name == "Aurora"
    print(f"\n{name}: {mesh.triangle_count:,} triangles, {len(starts):,} scenarios\n", flush=True)
    seconds, _ = timed(lambda: mesh.calculate_path(starts[0], goals[0], method="shortest"))
    print_figure("first query without prepare()", seconds, "s")
    before = mesh.calculate_paths(starts, goals, method="shortest").costs
    _print_gain("astar", mesh, starts, goals, "astar")
    _print_gain("shortest", mesh, starts, goals, "shortest")

    seconds, _ = timed(lambda: mesh.prepare(progress=False))
    print_figure("prepare()", seconds, "s", at_most=30 if has_targets else None)
    if sys.platform == "win32":
        print_skipped("peak memory", "Windows has no getrusage")
    else:
        print_figure(
            "peak memory of the process", peak_megabytes(), "MB", at_most=500 if has_targets else None
        )
    after = mesh.calculate_paths(starts, goals, method="shortest").costs
    change = np.abs(after - before)[before > 0] / before[before > 0]
    print_figure("largest relative change of a cost", change.max(), at_most=1e-6)
    _print_gain("prepared", mesh, starts, goals, "shortest")


def _warm_up() -> None:
    mesh = navmesh.from_polygons(levels.clutter(96))
    start, goal = mesh.random_points(2, seed=0)
    mesh.calculate_path(start, goal)
    mesh.calculate_path(start, goal, method="shortest")
    mesh.prepare(progress=False)
    mesh.calculate_path(start, goal, method="shortest")


def _level(file: Path | None) -> tuple[Any, Floats, Floats]:
    if file is None:
        mesh = navmesh.from_polygons(levels.clutter(128))
        return mesh, mesh.random_points(2000, seed=1), mesh.random_points(2000, seed=2)
    starts, goals, _ = read_scenarios(f"{file}.scen")
    if file.suffix == ".map":
        return navmesh.from_grid(read_map(file)), starts + 0.5, goals + 0.5
    return navmesh.load(file), starts, goals


def _print_gain(name: str, mesh: Any, starts: Floats, goals: Floats, method: str) -> None:
    seconds, _ = timed(lambda: mesh.calculate_paths(starts, goals, method=method), clock=time.perf_counter)
    copies = max(1, round(_BATCH_SECONDS / seconds))
    starts, goals = np.tile(starts, (copies, 1)), np.tile(goals, (copies, 1))

    def run(workers: int) -> Floats:
        return mesh.calculate_paths(starts, goals, method=method, workers=workers).costs

    one, two = timed_in_turn(lambda: run(1), lambda: run(2), repeats=5, clock=time.perf_counter)
    note = "the same answers" if np.array_equal(run(1), run(2)) else "THE ANSWERS DIFFER"
    print_figure(f"{name}: two workers ÷ one", one / two, "×", at_least=1.7, note=note)


if __name__ == "__main__":
    main()

"""The 3D bake beside Unity's own bakes, and beside Recast.

    python -m benchmarks.bake --data FOLDER [--only unity,speed,paths,scaling,rebake,dask]

unity    Bakes each level in unity/ with its own settings. Overlap is intersection over union, from 20,000
         points on each surface: a point is shared if the other surface is within 0.5 straight above or below.
         A link of Unity's is joined if a path from its start to its end is complete here, and matched if one
         of ours starts and ends within an agent's width of it. Peak memory is that of a new process that loads
         the library and bakes the largest level.
speed    Bakes every level in levels/ at Unity's default settings, every one in unity/ that Recast can hold with
         its own, less the links and the height mesh that Recast does not make, and a generated town.
         We go from arrays to a mesh that is ready for queries, on one thread.
         Recast gets the same faces and voxels, monotone regions and our tolerance for heights, and stops at its
         detail mesh. The two take turns, and times are the least CPU time of seven runs.
paths    Joins 2,000 random pairs of points on Recast's watershed mesh of each OBJ level. Recast starts
         its grid at the level's corner and Unity at the origin, which can decide a tight gap: both are run.
scaling  A generated town on rolling ground: wall time on one thread over that on two, as the median of 21
         pairs of runs; and CPU time at ten times the area, as the least of nine.
rebake   CPU time of `rebake` after one crate moves in a town of 64 tiles, against a full bake.
dask     Bakes a town on a local Dask cluster of two processes, kills one midway, and compares the meshes.
"""

import argparse
import logging
import os
import signal
import subprocess
import sys
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import navmesh as nm
from benchmarks.harness import (
    ROOT,
    PeerUnavailable,
    add_data_option,
    print_figure,
    print_skipped,
    print_table,
    timed_in_turn,
)
from benchmarks.recast import RecastMesh
from benchmarks.unity_levels import UnityLevel, overlap, read_level, sample, surface_of
from navmesh import levels
from navmesh.formats.models.level import as_sources
from navmesh.support.arrays import Floats, Ints

TILE = 256 / 6  # world units, at the default settings
PAIRS = 2000
MOST_RECAST_COLUMNS = 2e7  # an untiled bake of more takes gigabytes
_PEAK_MEMORY = """
import resource, sys, pathlib, navmesh
from benchmarks.unity_levels import read_level
level = read_level(pathlib.Path(sys.argv[1]))
navmesh.bake(level.sources, level.settings)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def town(tiles_x: int, tiles_z: int) -> list[tuple[Floats, Ints]]:
    """Rolling ground in squares of about 4, with twelve buildings to a tile."""
    size = np.array([tiles_x, tiles_z]) * TILE * 0.98
    x, z = np.meshgrid(*(np.linspace(1, 1 + side, round(side / 4)) for side in size), indexing="ij")
    vertices = np.column_stack((x.ravel(), (np.sin(x / 9) * np.cos(z / 7)).ravel(), z.ravel()))
    row = x.shape[1]
    corners = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate((corners + (0, 1, row + 1), corners + (0, row + 1, row)))
    random, count = np.random.default_rng(0), 12 * tiles_x * tiles_z
    low = np.insert(1 + random.random((count, 2)) * (size - 7), 1, -1.5, axis=1)
    high = low + random.uniform((1, 3, 1), (7, 8, 7), (count, 3))
    return [(vertices, faces), levels.boxes(np.stack((low, high), axis=1))]


def against_unity(data: Path) -> None:
    print("Overlap with Unity's own bakes")
    rows, largest = [], (0.0, data)
    for folder in sorted(path.parent for path in (data / "unity").glob("*/settings.json")):
        level = read_level(folder)
        mesh = nm.bake(level.sources, level.settings)
        largest = max(largest, (_columns(level), folder))
        peer = _recast_overlap(level) if _columns(level) < MOST_RECAST_COLUMNS else None
        links = _link_counts(mesh, level) if len(level.links) else (None,) * 4
        rows.append((folder.name, overlap(surface_of(mesh), level.triangles), peer, *links))
    print_table(("level", "navmesh", "Recast", "Unity's links", "joined", "matched", "our links"), rows)
    print_figure("least overlap", min(row[1] for row in rows), at_least=0.95)
    print_figure("mean overlap", np.mean([row[1] for row in rows]), at_least=0.975)
    wanted, joined = (sum(row[column] or 0 for row in rows) for column in (3, 4))
    print_figure("Unity's links that are joined", 100 * joined / max(wanted, 1), "%", at_least=100)
    if os.name == "posix":
        command = [sys.executable, "-W", "ignore", "-c", _PEAK_MEMORY, str(largest[1].resolve())]
        peak = int(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)
        print_figure(f"peak memory, {largest[1].name}", peak / 1e6, "MB", at_most=1000)


def _link_counts(mesh: nm.NavMesh, level: UnityLevel) -> tuple[int, int, int, int]:
    joined = sum(mesh.is_reachable(start, end) for start, end in level.links)
    ours = np.array([(link.start, link.end) for link in mesh.links]).reshape(-1, 1, 2, 3)
    misses = np.linalg.norm(ours - level.links, axis=3).max(axis=2).min(axis=0, initial=np.inf)
    return len(level.links), joined, int((misses <= 2 * level.settings.agent_radius).sum()), len(ours)


def _recast_overlap(level: UnityLevel) -> float | None:
    try:
        return overlap(RecastMesh(level.sources, level.settings).triangles(), level.triangles)
    except PeerUnavailable:
        return None


def speed(data: Path) -> None:
    print("CPU time beside Recast's")
    files = sorted(file for file in (data / "levels").iterdir() if file.suffix in (".obj", ".glb"))
    cases = {file.name: (as_sources(file), nm.BakeSettings()) for file in files}
    for folder in sorted(path.parent for path in (data / "unity").glob("*/settings.json")):
        level = read_level(folder)
        if _columns(level) < MOST_RECAST_COLUMNS:
            plain = replace(level.settings, drop_height=0, jump_distance=0, height_mesh=False)
            cases[folder.name] = level.sources, plain
    cases["generated town"] = as_sources(town(4, 2)), nm.BakeSettings()
    rows = []
    for name, case in cases.items():
        try:
            bakes = partial(nm.bake, *case, workers=1), partial(RecastMesh, *case, watershed=False)
            ours, theirs = timed_in_turn(*bakes, repeats=7)
        except PeerUnavailable as reason:
            print_skipped(name, reason)
        else:
            rows.append((name, 1e3 * ours, 1e3 * theirs, ours / theirs))
    if rows:
        print_table(("level", "ms", "Recast's", "ratio"), rows)
        ratios = [row[3] for row in rows]
        note = f"geometric mean {np.exp(np.log(ratios).mean()):.2f}"
        print_figure("worst time over Recast's", max(ratios), "×", at_most=0.8, note=note)


def _columns(level: UnityLevel) -> float:
    extent = np.ptp(level.triangles.reshape(-1, 3), axis=0) / level.settings.effective_voxel_size
    return extent[0] * extent[2]


def against_recast(data: Path) -> None:
    for file in sorted((data / "levels").glob("*.obj")):
        print(f"{file.name} beside Recast and Detour")
        _compare(as_sources(file))


def _compare(sources: list[nm.Source]) -> None:
    try:
        mesh, peer = nm.bake(sources), RecastMesh(sources, nm.BakeSettings())
    except PeerUnavailable as reason:
        print_skipped("Recast", reason)
        return
    starts, goals = sample(peer.triangles(), 2 * PAIRS).reshape(2, PAIRS, 3)
    expected = peer.path_lengths(starts, goals)
    joined = np.isfinite(expected)
    paths = mesh.calculate_paths(starts[joined], goals[joined])
    complete = paths.status == nm.PathStatus.COMPLETE
    note = f"of {joined.sum():,}"
    print_figure("Detour's pairs that are complete here", 100 * complete.mean(), "%", at_least=98, note=note)
    aligned = nm.bake(sources, grid_origin=np.concatenate([part.geometry[0] for part in sources]).min(axis=0))
    share = (aligned.calculate_paths(starts[joined], goals[joined]).status == nm.PathStatus.COMPLETE).mean()
    print_figure("the same, with the voxel grid placed as Recast's", 100 * share, "%", at_least=98)
    ratio = np.median(paths.lengths[complete] / expected[joined][complete])
    print_figure("median length over Detour's", ratio, "×", at_least=0.98, at_most=1.02)


def scaling() -> None:
    print("Scaling, on a generated town")
    small, large = town(4, 2), town(10, 8)
    bakes = [partial(nm.bake, large, workers=workers) for workers in (1, 2)]
    gains = [np.divide(*timed_in_turn(*bakes, repeats=1, clock=time.perf_counter)) for _ in range(21)]
    note = f"from {min(gains):.2f} to {max(gains):.2f}"
    print_figure("speed-up on two workers, 80 tiles", np.median(gains), "×", at_least=1.6, note=note)
    few, many = timed_in_turn(*(partial(nm.bake, level, workers=1) for level in (small, large)), repeats=9)
    note = f"{few:.3f} s to {many:.2f} s"
    print_figure("CPU time for ten times the area", many / few, "×", at_most=12, note=note)


def rebaking() -> None:
    print("Rebaking one tile of 64")
    level = town(8, 8)
    crates = iter([levels.boxes([((145 + step, -1, 150), (147 + step, 3, 152))]) for step in range(10)])
    first = [*level, next(crates)]
    bake = partial(nm.bake, first, workers=1)
    mesh = bake()
    full, again = timed_in_turn(bake, lambda: mesh.rebake([*level, next(crates)]), repeats=9)
    note = f"{again:.3f} s against {full:.2f} s"
    print_figure("CPU time over a full bake's", again / full, "×", at_most=0.1, note=note)


def on_dask() -> None:
    print("On a local Dask cluster, with a worker killed midway")
    try:
        from dask.distributed import Client, LocalCluster
    except ImportError:
        print_skipped("Dask", 'pip install "dask[distributed]"')
        return
    level, alone = town(12, 12), nm.bake(town(12, 12)).calculate_triangulation(detail=True)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))

        def kill_early(done: int, total: int) -> None:
            if done == total // 4:
                os.kill(victim, signal.SIGKILL)

        mesh = nm.bake(level, executor=client.get_executor(), progress=kill_early)
    same = [
        np.array_equal(*pair) for pair in zip(mesh.calculate_triangulation(detail=True), alone, strict=True)
    ]
    print_figure("arrays that equal those of a bake on threads", 100 * np.mean(same), "%", at_least=100)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_data_option(parser)
    parser.add_argument(
        "--only", default="unity,speed,paths,scaling,rebake,dask", help="the parts to run, with commas"
    )
    arguments = parser.parse_args()
    with_data = {"unity": against_unity, "speed": speed, "paths": against_recast}
    generated = {"scaling": scaling, "rebake": rebaking, "dask": on_dask}
    parts = arguments.only.split(",")
    if unknown := set(parts) - {*with_data, *generated}:
        parser.error(f"there is no part {unknown.pop()!r}")
    warnings.simplefilter("ignore", nm.NavMeshWarning)
    nm.bake(levels.two_floors())  # compiles, or loads the kernels
    for part in parts:
        if part in generated:
            generated[part]()
        elif arguments.data is None:
            print_skipped(part, "give the public data with --data")
        else:
            with_data[part](arguments.data)


if __name__ == "__main__":
    main()

"""Path queries: our methods beside Detour and three grid searches.

    python -m benchmarks.paths --data FOLDER                # every map and level in it
    python -m benchmarks.paths den520d.map dungeon.obj      # scenarios are in NAME.scen, or in the file after it
    python -m benchmarks.paths                              # with no data and no files: generated levels
    python -m benchmarks.paths Aurora.map --only astar,prepared,detour,grid,tcod,pathfinding

Method. One thread, CPU time, after a warm-up. A query is locate + search + straighten, on our side and on
Detour's, in one batch; Detour gets our triangles (see detour.py). Each level is asked long paths (its published
scenarios, or random pairs) and short ones. The fast contenders take turns, and each keeps its best of
`--repeats` rounds. The grid searches run an evenly spread sample, and are compared with "astar" on that sample.

Set-up is the time from triangles (for Detour, from merged polygons) to a mesh that answers at full speed, with
landmarks and `prepare()` counted. Memory is the arrays that the mesh then holds, without a search's working space.
Lengths are a ratio of means, to the published ones: the true shortest on a .mesh, and 8-way grid paths on a .map.
They are measured in the ground plane, because Detour is not given the fine heights of a baked level.
"""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np

import navmesh
from benchmarks import grid_peers
from benchmarks.detour import DetourMesh
from benchmarks.harness import (
    PeerUnavailable,
    add_data_option,
    print_figure,
    print_skipped,
    print_table,
    timed,
)
from benchmarks.path_levels import Level, Queries, generated_levels, public_files, read_levels
from navmesh import levels
from navmesh.mesh.views import as_one_tile
from navmesh.study.measuring import held_bytes
from navmesh.support.arrays import Floats
from navmesh.world.pieces import build_tile

OURS = ("astar", "unity", "shortest", "prepared")
GRID_PEERS = {  # with the size of each one's sample
    "grid": (grid_peers.our_astar, 300),
    "tcod": (grid_peers.tcod_astar, 60),
    "pathfinding": (grid_peers.pathfinding_astar, 6),
}
CONTENDERS = (*OURS, "detour", *GRID_PEERS)
PUBLIC_LEVELS = {"Aurora": "grids/Aurora.map", "scene_mp_2p_01": "meshes/scene_mp_2p_01.mesh"}
SPEED_TARGETS = {"astar": (2, 6), "shortest": (1, 2.5)}  # times Detour's: the worst, and the geometric mean


class Run(NamedTuple):
    seconds: float
    lengths: Floats  # inf where the path is not complete
    expanded: Floats


@dataclass(frozen=True)
class Contender:
    setup_seconds: float
    bytes: int
    run: Callable[[Queries], Run]


class Versus(NamedTuple):
    """One of our methods against Detour, on one set of queries."""

    level: str
    paths: str
    method: str
    speed: float
    excess_length: float  # in percent
    memory: float
    break_even: int | None  # queries; None for never


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, help="maps, meshes, 3D levels and .scen files")
    parser.add_argument("--only", default="astar,shortest,detour", help=f"some of: {','.join(CONTENDERS)}")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth query")
    parser.add_argument("--repeats", type=int, default=7)
    add_data_option(parser)
    options = parser.parse_args(arguments)
    names = options.only.split(",")
    if unknown := set(names) - set(CONTENDERS):
        parser.error(f"--only takes {', '.join(CONTENDERS)}, not {', '.join(unknown)}")
    if min(options.every, options.repeats) < 1:
        parser.error("--every and --repeats must be at least 1")
    files, results = options.files or (public_files(options.data) if options.data else []), []
    try:
        for level in read_levels(files) if files else generated_levels():
            results += compare(level, names, options.every, options.repeats)
    except navmesh.NavMeshError as error:
        parser.error(str(error))
    if results:
        summarise(results)


def compare(level: Level, names: list[str], every: int, repeats: int) -> list[Versus]:
    mesh = level.build()
    print(f"\n{level.name}: {mesh.triangle_count:,} triangles\n", flush=True)
    contenders, rows, results = _enter(level, mesh, names), [], []
    asked = {"long": level.long_paths(mesh).every(every), "short": level.short_paths(mesh).every(every)}
    for paths, queries in asked.items():
        rounds = [{name: each.run(queries) for name, each in contenders.items()} for _ in range(repeats)]
        runs = {
            name: min((each[name] for each in rounds), key=lambda run: run.seconds) for name in contenders
        }
        rows += [_row(name, paths, contenders[name], run, queries) for name, run in runs.items()]
        if "detour" in runs:
            results += [_versus(level.name, paths, name, contenders, runs) for name in OURS if name in runs]
    speeds = {}
    for name in [name for name in names if name in GRID_PEERS and level.passable is not None]:
        try:
            row, speeds[name] = _grid_peer(name, level, mesh, asked["long"])
            rows.append(row)
        except PeerUnavailable as reason:
            print_skipped(name, reason)
    headings = ["contender", "paths", "set-up ms", "MB", "queries", "complete", "µs a query", "nodes"]
    print_table([*headings, "mean length", "÷ published"], rows)
    for name, speed in speeds.items():
        print_figure(f"astar: speed ÷ {name}'s", speed, "×")
    return results


def summarise(results: list[Versus]) -> None:
    print("\nAgainst Detour\n")
    headings = ["level", "paths", "method", "× speed", "% longer", "× memory", "queries to repay the set-up"]
    print_table(headings, [(*each[:-1], "never" if each[-1] is None else each[-1]) for each in results])
    for method in dict.fromkeys(each.method for each in results):
        print()
        own = [each for each in results if each.method == method]
        least_worst, least_mean = SPEED_TARGETS.get(method, (None, None))
        for paths in ("long", "short", "all"):
            speeds = {(each.level, each.paths): each.speed for each in own if paths in (each.paths, "all")}
            worst, name = min(speeds, key=speeds.__getitem__), f"{method}, {paths} paths: speed ÷ Detour's"
            print_figure(f"{name}, worst", speeds[worst], "×", at_least=least_worst, note=worst[0])
            print_figure(f"{name}, geometric mean", geometric_mean(speeds.values()), "×", at_least=least_mean)
        if method == "astar":
            longest = max(own, key=lambda each: each.excess_length)
            print_figure(
                "astar: mean length over Detour's, worst",
                round(longest.excess_length, 3),  # Detour adds in single precision
                "%",
                at_most=0,
                note=longest.level,
            )
            largest = max(own, key=lambda each: each.memory)
            print_figure(
                "astar: memory ÷ Detour's, worst", largest.memory, "×", at_most=2, note=largest.level
            )
            print_figure(
                "astar: memory ÷ Detour's, geometric mean", geometric_mean(each.memory for each in own), "×"
            )


def _enter(level: Level, mesh: Any, names: list[str]) -> dict[str, Contender]:
    contenders = {name: _ours(level, name) for name in OURS if name in names}
    if "detour" in names:
        try:
            peer = DetourMesh.from_navmesh(mesh)
            contenders["detour"] = Contender(
                peer.setup_seconds, peer.bytes, lambda asked: Run(*peer.find_paths(asked.starts, asked.goals))
            )
        except PeerUnavailable as reason:
            print_skipped("detour", reason)
    return contenders


def _ours(level: Level, name: str) -> Contender:
    mesh, method = level.build(), "shortest" if name == "prepared" else name
    world = mesh._world
    tile = as_one_tile(world.base, np.flatnonzero(world.base.alive))
    seconds, _ = timed(lambda: build_tile(tile, world.frame), repeats=2)
    if name != "unity":
        finish = partial(navmesh.NavMesh.prepare, hub_labels=name == "prepared")
        finish(navmesh.from_polygons(levels.rooms(2)))  # so compiling is not timed
        seconds += timed(lambda: finish(mesh))[0]
    mesh.calculate_path(*mesh.random_points(2, seed=0), method=method)
    return Contender(seconds, held_bytes(mesh), lambda queries: _our_run(mesh, method, queries))


def _our_run(mesh: Any, method: str, queries: Queries) -> Run:
    starts, goals = queries.starts, queries.goals
    mesh.calculate_paths(starts, goals, method=method)  # the same warm-up as Detour's
    seconds, paths = timed(lambda: mesh.calculate_paths(starts, goals, method=method))
    lengths = paths.lengths
    if mesh.dimensions == 3:
        level = [axis != mesh.up for axis in "xyz"]
        lengths = np.array(
            [np.linalg.norm(np.diff(path.corners[:, level], axis=0), axis=1).sum() for path in paths]
        )
    lengths = np.where(paths.status == navmesh.PathStatus.COMPLETE, lengths, np.inf)
    return Run(seconds, lengths, paths.expanded)


def _grid_peer(name: str, level: Level, mesh: Any, queries: Queries) -> tuple[list[Any], float]:
    """Its row, and how many times quicker "astar" is."""
    make, sample_size = GRID_PEERS[name]
    sample = queries.every(max(1, len(queries.starts) // sample_size))
    cells = np.stack([sample.starts, sample.goals], axis=1).astype(int).tolist()
    make(level.passable)(*cells[0])
    setup_seconds, find_path = timed(lambda: make(level.passable))
    seconds, answers = timed(lambda: [find_path(start, goal) for start, goal in cells])
    run = Run(seconds, *np.array(answers, float).T)
    row = _row(name, "long", Contender(setup_seconds, held_bytes(find_path), lambda _: run), run, sample)
    mesh.prepare(hub_labels=False)  # the landmarks, as for the rest of the table
    return row, seconds / _our_run(mesh, "astar", sample).seconds


def _row(name: str, paths: str, contender: Contender, run: Run, queries: Queries) -> list[Any]:
    complete, nodes = np.isfinite(run.lengths), float(run.expanded.mean())
    mean = float(run.lengths[complete].mean())
    return [
        name,
        paths,
        1e3 * contender.setup_seconds,
        contender.bytes / 1e6 or None,
        len(complete),
        int(complete.sum()),
        1e6 * run.seconds / len(complete),
        None if math.isnan(nodes) else nodes,
        f"{mean:.3f}",
        None if queries.published is None else f"{mean / queries.published[complete].mean():.5f}",
    ]


def _versus(
    level: str, paths: str, method: str, contenders: dict[str, Contender], runs: dict[str, Run]
) -> Versus:
    ours, theirs, own, peer = runs[method], runs["detour"], contenders[method], contenders["detour"]
    both = np.isfinite(ours.lengths + theirs.lengths)
    saving = (theirs.seconds - ours.seconds) / len(both)
    return Versus(
        level,
        paths,
        method,
        theirs.seconds / ours.seconds,
        round(100 * float(ours.lengths[both].sum() / theirs.lengths[both].sum() - 1), 4),
        own.bytes / peer.bytes,
        max(0, math.ceil((own.setup_seconds - peer.setup_seconds) / saving)) if saving > 0 else None,
    )


if __name__ == "__main__":
    main()

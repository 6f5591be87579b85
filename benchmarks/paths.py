"""Path queries: our methods beside Detour and three grid searches.

    python -m benchmarks.paths --data FOLDER                # Aurora and Iron Harvest
    python -m benchmarks.paths den520d.map arena.mesh       # each with NAME.scen beside it, or after it
    python -m benchmarks.paths --only astar,detour          # with no data and no files: generated levels

Method. One thread, CPU time, after a warm-up. A query is locate + search + straighten, on our side and on
Detour's, in one batch; Detour gets our triangles (see detour.py). The fast contenders take turns, and each
keeps its best of `--repeats` rounds. The slow peers run an evenly spread sample of the scenarios, and are
compared with "astar" on that sample. Memory is the arrays that the built structure holds (none, in the
`pathfinding` package), without our searches' working space. Lengths are a ratio of means, to the published ones:
those are the true shortest on a .mesh, and the shortest 8-way grid paths on a .map.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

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
from navmesh import levels
from navmesh.formats.maps.movingai import read_map, read_scenarios
from navmesh.study.measuring import held_bytes
from navmesh.support.arrays import Bools, Floats

CONTENDERS = ("astar", "unity", "shortest", "prepared", "detour", "grid", "tcod", "pathfinding")
GRID_PEERS = {  # with the size of each one's sample
    "grid": (grid_peers.our_astar, 300),
    "tcod": (grid_peers.tcod_astar, 60),
    "pathfinding": (grid_peers.pathfinding_astar, 6),
}
PUBLIC_LEVELS = {"Aurora": "grids/Aurora.map", "scene_mp_2p_01": "meshes/scene_mp_2p_01.mesh"}
SPEED_TARGETS = {  # as multiples of Detour's speed
    "Aurora": {"astar": 4, "shortest": 1, "prepared": 10},
    "scene_mp_2p_01": {"astar": 2, "shortest": 0.7, "prepared": 3},
}


@dataclass(frozen=True)
class Level:
    name: str
    build: Callable[[], Any]
    passable: Bools | None
    starts: Floats  # on a grid, the centres of cells
    goals: Floats
    published: Floats | None


@dataclass(frozen=True)
class Contender:
    build_seconds: float
    bytes: int
    run: Callable[[], tuple[float, Floats, Floats | None]]  # seconds, lengths, nodes expanded
    sample: slice | None = None


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, help=".map and .mesh files, and their .scen files")
    parser.add_argument("--only", default=",".join(CONTENDERS), help="some of: %(default)s")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth scenario")
    parser.add_argument("--repeats", type=int, default=3)
    add_data_option(parser)
    options = parser.parse_args(arguments)
    names = options.only.split(",")
    if unknown := set(names) - set(CONTENDERS):
        parser.error(f"--only takes {', '.join(CONTENDERS)}, not {', '.join(unknown)}")
    if min(options.every, options.repeats) < 1:
        parser.error("--every and --repeats must be at least 1")
    files = options.files or [options.data / name for name in PUBLIC_LEVELS.values() if options.data]
    try:
        for level in _read_levels(files) if files else _generated_levels():
            compare(_thinned(level, options.every), names, options.repeats)
    except navmesh.NavMeshError as error:
        parser.error(str(error))


def compare(level: Level, names: list[str], repeats: int) -> None:
    mesh = level.build()
    triangles = len(mesh.calculate_triangulation().triangles)
    print(f"\n{level.name}: {triangles:,} triangles, {len(level.starts):,} scenarios\n", flush=True)
    contenders = _enter(level, mesh, names)
    results = {name: contender.run() for name, contender in contenders.items()}
    for _ in range(repeats - 1):
        for name, contender in contenders.items():
            if contender.sample is None:
                results[name] = min(results[name], contender.run(), key=lambda result: result[0])
    headings = ["contender", "build s", "MB", "queries", "complete", "ms a query", "nodes", "mean length"]
    rows = [_row(level, name, contenders[name], *result) for name, result in results.items()]
    print_table([*headings, "÷ published"], rows)
    print()
    _print_against_detour(level, results)
    for name, contender in contenders.items():
        if contender.sample is not None and "astar" in results:
            ours, _, _ = _our_run(mesh, level, "astar", contender.sample, repeats)
            target = 100 if (level.name, name) == ("Aurora", "tcod") else None
            print_figure(f"astar: speed ÷ {name}'s", results[name][0] / ours, "×", at_least=target)


def _enter(level: Level, mesh: Any, names: list[str]) -> dict[str, Contender]:
    contenders = {}
    built = _weigh(lambda: _answer_one(level.build(), level))
    for name in names:
        try:
            if name == "detour":
                contenders[name] = _detour(level, mesh)
            elif name == "prepared":
                contenders[name] = _prepared(level, built[0])
            elif name not in GRID_PEERS:
                contenders[name] = Contender(*built, lambda method=name: _our_run(mesh, level, method))
            elif level.passable is not None:
                contenders[name] = _grid_peer(level, *GRID_PEERS[name])
        except PeerUnavailable as reason:
            print_skipped(name, reason)
    return contenders


def _our_run(mesh: Any, level: Level, method: str, sample: slice = slice(None), repeats: int = 1) -> Any:
    starts, goals = level.starts[sample], level.goals[sample]
    mesh.calculate_paths(starts[-20:], goals[-20:], method=method)
    seconds, paths = timed(lambda: mesh.calculate_paths(starts, goals, method=method), repeats=repeats)
    lengths = np.where(paths.status == navmesh.PathStatus.COMPLETE, paths.lengths, np.inf)
    return seconds, lengths, paths.expanded


def _prepared(level: Level, build_seconds: float) -> Contender:
    navmesh.from_polygons(levels.rooms(2)).prepare()  # so that compiling is not timed
    mesh = level.build()
    seconds, _ = timed(mesh.prepare)
    return Contender(build_seconds + seconds, held_bytes(mesh), lambda: _our_run(mesh, level, "shortest"))


def _detour(level: Level, mesh: Any) -> Contender:
    peer = DetourMesh.from_navmesh(mesh)
    return Contender(np.nan, peer.bytes, lambda: peer.find_paths(level.starts, level.goals))


def _grid_peer(level: Level, make: Callable[[Any], Any], sample_size: int) -> Contender:
    step = max(1, len(level.starts) // sample_size)
    sample = slice(step // 2, None, step)
    cells = np.stack([level.starts[sample], level.goals[sample]], axis=1).astype(int).tolist()
    find_path = make(level.passable)
    find_path(*cells[0])

    def run() -> Any:
        seconds, answers = timed(lambda: [find_path(start, goal) for start, goal in cells])
        return seconds, *np.array(answers, float).T

    return Contender(*_weigh(lambda: make(level.passable)), run, sample)


def _answer_one(mesh: Any, level: Level) -> Any:
    """A mesh counts as built once it has answered, so that work put off until then is included."""
    mesh.calculate_path(level.starts[-1], level.goals[-1])
    return mesh


def _weigh(build: Callable[[], Any]) -> tuple[float, int]:
    seconds, built = timed(build, repeats=2)
    return seconds, held_bytes(built)


def _row(
    level: Level, name: str, contender: Contender, seconds: float, lengths: Any, nodes: Any
) -> list[Any]:
    complete = np.isfinite(lengths)
    mean, published = float(lengths[complete].mean()), None
    if level.published is not None:
        published = f"{mean / level.published[contender.sample or slice(None)][complete].mean():.5f}"
    build, nodes = (
        None if np.isnan(value) else float(value) for value in (contender.build_seconds, nodes.mean())
    )
    counts = len(lengths), int(complete.sum())
    return [
        name,
        build,
        contender.bytes / 1e6 or None,
        *counts,
        1e3 * seconds / len(lengths),
        nodes,
        f"{mean:.3f}",
        published,
    ]


def _print_against_detour(level: Level, results: dict[str, Any]) -> None:
    targets = SPEED_TARGETS.get(level.name, {})
    if "detour" in results:
        seconds, lengths, _ = results["detour"]
        for name in [name for name in CONTENDERS[:4] if name in results]:
            print_figure(
                f"{name}: speed ÷ Detour's", seconds / results[name][0], "×", at_least=targets.get(name)
            )
        if "astar" in results:
            both = np.isfinite(lengths + results["astar"][1])
            excess = 100 * (results["astar"][1][both].mean() / lengths[both].mean() - 1)
            print_figure("astar: mean length over Detour's", excess, "%", at_most=0 if targets else None)
    if "astar" in results and level.passable is None and level.published is not None:
        excess = 100 * (results["astar"][1].mean() / level.published.mean() - 1)
        print_figure("astar: mean length over the shortest", excess, "%", at_most=1.2 if targets else None)


def _read_levels(files: list[Path]) -> list[Level]:
    found = []
    for file, following in zip(files, [*files[1:], None], strict=True):
        if file.suffix == ".scen":
            continue
        scenarios = following if following and following.suffix == ".scen" else f"{file}.scen"
        starts, goals, lengths = read_scenarios(scenarios)
        if file.suffix == ".map":
            found.append(_grid_level(file.stem, read_map(file), starts, goals, lengths))
        else:
            found.append(Level(file.stem, lambda file=file: navmesh.load(file), None, starts, goals, lengths))
    return found


def _generated_levels() -> list[Level]:
    found = []
    grounds = {"rooms": levels.rooms(16), "maze": levels.maze(48), "clutter": levels.clutter(128)}
    for name, ground in grounds.items():
        passable, _ = navmesh.from_polygons(ground).to_grid(1)
        starts, goals = np.random.default_rng(0).choice(np.argwhere(passable.T), (2, 500))
        found.append(_grid_level(name, passable, starts, goals, None))
    return found


def _grid_level(name: str, passable: Bools, starts: Floats, goals: Floats, lengths: Floats | None) -> Level:
    return Level(name, lambda: navmesh.from_grid(passable), passable, starts + 0.5, goals + 0.5, lengths)


def _thinned(level: Level, every: int) -> Level:
    published = None if level.published is None else level.published[::every]
    return replace(level, starts=level.starts[::every], goals=level.goals[::every], published=published)


if __name__ == "__main__":
    main()

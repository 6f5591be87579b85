"""The batch forms of the small queries, beside a Python loop of single calls and beside Detour in a C++ loop.

    python -m benchmarks.queries --data FOLDER    # dungeon.obj, nav_test.obj and undulating.obj
    python -m benchmarks.queries                  # a generated town

Method. One thread, CPU time, the best of `--repeats` runs taken in turn. Each side bakes the level with the same
settings, Recast with watershed regions. Both get the same random points, which lie on both meshes; samples are asked
from 0.5 above them. Rays are 10 long and moves 0.5, in random directions. Detour locates each start with
findNearestPoly in a small box, its fastest, and then calls raycast, findDistanceToWall, moveAlongSurface or findPath,
and getPolyHeight where the answer has no height. It has no islands, so locating stands for those. Our times include
checking the arguments and building the result. The mean distances show that both do the same work.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import navmesh as nm
from benchmarks.harness import PeerUnavailable, add_data_option, print_figure, print_skipped, timed_in_turn
from benchmarks.recast import RecastMesh
from navmesh import levels
from navmesh.baking.source import Source
from navmesh.formats.models.level import as_sources
from navmesh.support.arrays import Floats

ROWS, LOOPED_ROWS = 20_000, 2000
LEVELS = "dungeon.obj", "nav_test.obj", "undulating.obj"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=9)
    add_data_option(parser)
    options = parser.parse_args(arguments)
    files = {name: options.data / "levels" / name for name in LEVELS} if options.data else {}
    for name, level in (files or {"generated town": levels.town(4, 2)}).items():
        print(f"\n{name}")
        _compare(as_sources(level), options.repeats)


def _compare(sources: Sequence[Source], repeats: int) -> None:
    mesh, peer = nm.bake(sources), None
    starts = mesh.random_points(ROWS, seed=0)
    try:
        peer = RecastMesh(sources, nm.BakeSettings())
        starts = starts[np.isfinite(peer.probe("sample", starts, starts))]
    except PeerUnavailable as reason:
        print_skipped("Detour", reason)
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, len(starts))
    headings = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    cases: dict[str, tuple[Any, Any, tuple[Floats, ...]]] = {
        "sample": (mesh.sample_positions, mesh.sample_position, (starts + (0, 0.5, 0),)),
        "ray": (mesh.raycasts, mesh.raycast, (starts, starts + 10 * headings)),
        "edge": (mesh.find_closest_edges, mesh.find_closest_edge, (starts,)),
        "move": (mesh.moves, mesh.move, (starts, headings / 2)),
        "island": (mesh.islands_at, mesh.island_at, (starts,)),
        "reachable": (mesh.are_reachable, mesh.is_reachable, (starts, np.roll(starts, 1, axis=0))),
    }
    for question, (batch, single, columns) in cases.items():
        works = [partial(batch, *columns), partial(_loop, single, columns)]
        if peer:
            goals = starts + columns[1] if question == "move" else columns[-1]
            works.append(
                partial(peer.probe, question, columns[0].astype(np.float32), goals.astype(np.float32))
            )
        ours, looped, *theirs = (1e6 * seconds for seconds in timed_in_turn(*works, repeats=repeats))
        ours, looped, name = ours / len(starts), looped / LOOPED_ROWS, batch.__name__
        note = f"{ours:.2f} µs a row against {looped:.1f}"
        print_figure(f"{name}: speed ÷ a Python loop's", looped / ours, "×", at_least=6, note=note)
        if theirs:
            note = f"Detour {theirs[0] / len(starts):.2f} µs"
            if question != "island":
                note += f"; means {_mean(works[0](), starts):.2f} and {np.nanmean(works[2]()):.2f}"
            print_figure(
                f"{name}: speed ÷ Detour's", theirs[0] / len(starts) / ours, "×", at_least=1, note=note
            )


def _loop(single: Callable[..., object], columns: tuple[Floats, ...]) -> list[object]:
    return [single(*row) for row in zip(*(column[:LOOPED_ROWS] for column in columns), strict=True)]


def _mean(answers: Any, starts: Floats) -> float:
    if isinstance(answers, nm.Hits):
        return float(answers.distances.mean())
    return float((answers if answers.ndim == 1 else np.linalg.norm(answers - starts, axis=1)).mean())


if __name__ == "__main__":
    main()

"""Paths on levels with links, roads, tiles and crates, beside Detour.

    python -m benchmarks.towns [--only speed,tiles,links,growth,edits,waits] [--data FOLDER]

Method. One thread, CPU time. Detour searches our own .bin export, so it has the same polygons, links and area costs,
with room for every node. A query is locate + search + straighten on both sides, in batches of random pairs at street
level. Ours first answers other pairs, untimed, until it has measured what it will: nothing calls `prepare()`. The two
sides then take turns, and each keeps its best of `--repeats` rounds. Excess is cost over that of "shortest".

`waits` asks single paths on a new mesh from its first query on. A query's wait is its time less that of the same
query on a twin that is not allowed to measure landmarks; the first's includes building the clusters that it crosses.
"""

import argparse
import tempfile
import time
import warnings
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import navmesh as nm
from benchmarks.detour_files import DetourFile
from benchmarks.harness import (
    PeerUnavailable,
    add_data_option,
    print_figure,
    print_skipped,
    print_table,
    timed,
    timed_in_turn,
)
from benchmarks.town_levels import FEATURES, street_points, town
from navmesh.formats.maps.movingai import read_map
from navmesh.paths.memory import PathMemory
from navmesh.study.measuring import held_bytes
from navmesh.support.arrays import Floats

PAIRS, WARMING_PAIRS = 1000, 4000
KINDS = {**{feature: (feature,) for feature in FEATURES}, "all four": FEATURES}


@cache
def warm_town(blocks: int, features: tuple[str, ...]) -> nm.NavMesh:
    return warmed(town(blocks, features))


def warmed(mesh: nm.NavMesh, method: str = "astar") -> nm.NavMesh:
    mesh.calculate_paths(
        street_points(mesh, WARMING_PAIRS, 3), street_points(mesh, WARMING_PAIRS, 4), method=method
    )
    return mesh


def pairs(mesh: nm.NavMesh, count: int = PAIRS) -> tuple[Floats, Floats]:
    return street_points(mesh, count, 1), street_points(mesh, count, 2)


def asker(mesh: nm.NavMesh, count: int = PAIRS, **options: str) -> partial[nm.Paths]:
    return partial(mesh.calculate_paths, *pairs(mesh, count), **options)


def speed(options: argparse.Namespace) -> None:
    rows = []
    for blocks in (14, 28):
        for name, features in KINDS.items():
            mesh = warm_town(blocks, features)
            with tempfile.TemporaryDirectory() as folder:
                mesh.save(Path(folder) / "town.bin")
                peer = DetourFile(Path(folder) / "town.bin", [mesh.get_area_cost(area) for area in range(32)])
            ask, ask_peer = asker(mesh), partial(peer.lengths, *pairs(mesh))
            ours, theirs = 1e6 / PAIRS * np.array(timed_in_turn(ask, ask_peer, repeats=options.repeats))
            seconds, best = timed(asker(mesh, method="shortest"))
            excess = 100 * (ask().costs / best.costs - 1)
            complete = 100 * np.isfinite(ask_peer()).mean()
            rows.append(
                (
                    f"{blocks}, {name}",
                    mesh.triangle_count,
                    theirs,
                    complete,
                    ours,
                    theirs / ours,
                    excess.mean(),
                    excess.max(),
                    1e6 / PAIRS * seconds / ours,
                )
            )
    headings = [
        "Town",
        "Triangles",
        "Detour µs",
        "complete %",
        "astar µs",
        "× Detour",
        "mean excess %",
        "worst %",
    ]
    print_table([*headings, "shortest ÷ astar"], rows)
    speeds = [row[5] for row in rows]
    print_figure("astar: speed ÷ Detour's, worst", min(speeds), "×", at_least=2)
    print_figure("astar: speed ÷ Detour's, geometric mean", geometric_mean(speeds), "×", at_least=3)
    print_figure("astar: the worst path's excess", max(row[7] for row in rows), "%", at_most=5)
    slowest = max(row[8] for row in rows if "roads" in row[0] or "all" in row[0])
    print_figure("shortest ÷ astar over unequal costs, worst", slowest, "×", at_most=30)


def tiles(options: argparse.Namespace) -> None:
    grids = {"clutter": nm.from_polygons(nm.levels.clutter(256)).to_grid(1)[0]}
    for name in ("Aurora", "16room_000") if options.data else ():
        grids[name] = read_map(options.data / "grids" / f"{name}.map")
    for name, passable in grids.items():
        whole, mesh = warmed(nm.from_grid(passable)), None
        ys, xs = (np.linspace(0, size, 9).astype(int) for size in passable.shape)
        for row, column in np.ndindex(8, 8):
            if (part := passable[ys[row] : ys[row + 1], xs[column] : xs[column + 1]]).any():
                piece = nm.from_grid(part, origin=(xs[column], ys[row]))
                if mesh is None:
                    mesh = piece
                else:
                    mesh.add_tile(piece)
        assert mesh is not None
        ask = partial(warmed(mesh).calculate_paths, *pairs(whole))
        tiled, one = timed_in_turn(ask, asker(whole), repeats=options.repeats)
        note = f"{1e6 * tiled / PAIRS:.0f} and {1e6 * one / PAIRS:.0f} µs"
        print_figure(f"{name} as 64 tiles ÷ in one piece", tiled / one, "×", at_most=1.5, note=note)


def links(options: argparse.Namespace) -> None:
    meshes = [warmed(warm_town(28, features), "shortest") for features in (("links",), ())]
    among, without = timed_in_turn(
        *(asker(mesh, method="shortest") for mesh in meshes), repeats=options.repeats
    )
    print_figure(
        f"shortest among {len(meshes[0].links):,} links ÷ among none", among / without, "×", at_most=3
    )
    mesh = nm.from_polygons(nm.levels.rooms(30))
    with mesh.editing():
        for start, end in zip(*pairs(mesh, 5000), strict=True):
            mesh.add_link(start, end, cost_modifier=0)
    starts = street_points(mesh, PAIRS, 5)
    ask = partial(mesh.calculate_paths, starts, mesh.moves(starts, (5, 0)))
    quick, exact = timed_in_turn(ask, partial(ask, method="shortest"), repeats=options.repeats)
    note = f"{1e6 * quick / PAIRS:.0f} µs"
    print_figure("A short walk among 5,000 teleporters ÷ shortest", quick / exact, "×", at_most=3, note=note)


def growth(options: argparse.Namespace) -> None:
    for name in ("crates", "roads", "all four"):
        small, large = timed_in_turn(
            *(asker(warm_town(blocks, KINDS[name])) for blocks in (14, 44)), repeats=options.repeats
        )
        print_figure(f"Ten times the area, with {name}", large / small, "×", at_most=5)


def edits(_: argparse.Namespace) -> None:
    for name in ("crates", "all four"):
        mesh, random = warm_town(28, KINDS[name]), np.random.default_rng(0)
        for length, target in (("short", 1.5), ("long", 3)):
            seconds = np.zeros((300, 2))
            for turn, (start, far) in enumerate(zip(*pairs(mesh, len(seconds)), strict=True)):
                goal = far if length == "long" else mesh.move(start, (6, 0, 3))
                corners, crate = mesh.calculate_path(start, goal).corners, mesh.obstacles[turn]
                crate.move_to(
                    (corners[len(corners) // 2 - 1] + corners[len(corners) // 2]) / 2 + (0, 0.5, 0),
                    yaw=random.uniform(0, 90),
                )
                mesh.sample_position(start)  # any first call after an edit finds the processor's caches cold
                seconds[turn] = [_seconds_for(mesh, start, goal) for _ in range(2)]
            after, again = seconds.mean(axis=0)
            note = f"{1e6 * after:.0f} and {1e6 * again:.0f} µs"
            print_figure(
                f"With {name}: a {length} path after a crate moves onto it ÷ again",
                after / again,
                "×",
                at_most=target,
                note=note,
            )
    warm_town.cache_clear()


def waits(_: argparse.Namespace) -> None:
    warm_town(14, FEATURES), warm_town(14, ("tiles",))  # so that nothing is left to compile
    for name in ("tiles", "roads", "all four"):
        mesh, twin = town(28, KINDS[name]), town(28, KINDS[name])
        twin._world.mesh.landmark_store.measure_some = lambda *_: None
        before = held_bytes(mesh)
        seconds = np.array(
            [
                [_seconds_for(each, *ends) for each in (mesh, twin)]
                for ends in zip(*pairs(mesh, 3000), strict=True)
            ]
        )
        longest = max((seconds[:, 0] - seconds[:, 1]).max(), seconds[0, 0])
        note = f"the slowest query took {1e3 * seconds[:, 0].max():.1f} ms"
        print_figure(f"With {name}: the longest wait", 1e3 * longest, "ms", at_most=20, note=note)
        mesh.prepare(hub_labels=False)
        clusters = mesh._world.workspaces.mine().extra(PathMemory).overlay.clusters
        measured = (
            held_bytes(mesh)
            - before
            + clusters.table[: clusters.row_count].nbytes
            + clusters.bounds[: 2 * clusters.exit_count].nbytes
        )
        print_figure(
            f"With {name}: memory measured in advance ÷ the mesh's", measured / before, "×", at_most=1
        )


def _seconds_for(mesh: nm.NavMesh, start: Floats, goal: Floats) -> float:
    began = time.thread_time()
    mesh.calculate_path(start, goal)
    return time.thread_time() - began


PARTS = {part.__name__: part for part in (speed, tiles, links, growth, edits, waits)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default=",".join(PARTS), help=f"some of: {','.join(PARTS)}")
    parser.add_argument("--repeats", type=int, default=5)
    add_data_option(parser)
    options = parser.parse_args()
    if unknown := set(options.only.split(",")) - set(PARTS):
        parser.error(f"--only takes {', '.join(PARTS)}, not {', '.join(unknown)}")
    warnings.simplefilter("ignore", nm.NavMeshWarning)  # Detour's files hold no costs; it is given them
    for name in options.only.split(","):
        try:
            PARTS[name](options)
        except PeerUnavailable as reason:
            print_skipped(name, reason)


if __name__ == "__main__":
    main()

"""Lines of sight, beside shapely in 2D and trimesh's own ray caster in 3D.

    python -m benchmarks.sight --data FOLDER    # the public grids and levels
    python -m benchmarks.sight                  # generated levels

Method. One thread, CPU time, the best of `--repeats` runs taken in turn. Starts are random points of the floor, at
an eye's height in 3D. A far goal is another such point, and a near one is a twentieth of the level away. shapely gets
the prepared floor, and `covers` on lines that it makes in one call. trimesh gets `intersects_any`, with its R-tree
built, and fewer rays. Its rays have no end, so the answers are compared with those of `intersects_location`.
Our times include checking the arguments.
"""

import argparse
import statistics
from functools import partial
from typing import Any

import numpy as np
import shapely
import trimesh

import navmesh as nm
from benchmarks.harness import add_data_option, print_figure, print_table, timed, timed_in_turn
from navmesh.formats.models.level import as_sources
from navmesh.support.arrays import Bools, Floats

ROWS, TRIMESH_ROWS, TARGET = 20_000, 200, 10
GRIDS = "arena.map", "den520d.map", "16room_000.map", "random512-10-0.map", "Aurora.map"
LEVELS = "dungeon.obj", "nav_test.obj", "undulating.obj"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    add_data_option(parser)
    options = parser.parse_args(arguments)
    flat: dict[str, Any] = {"one room": shapely.box(0, 0, 10, 10) - shapely.box(4, 2, 6, 7)}
    solid: dict[str, Any] = {"two floors": nm.levels.two_floors()}
    if options.data:
        flat |= {name: nm.load(options.data / "grids" / name).to_shapely() for name in GRIDS}
        solid |= {name: options.data / "levels" / name for name in LEVELS}
    for peer, levels, compare in (("shapely", flat, _beside_shapely), ("trimesh", solid, _beside_trimesh)):
        rows = [(name, *row) for name, level in levels.items() for row in compare(level, options.repeats)]
        print_table(("Level", "Goals", "Build, ms", "Ours, µs", f"{peer}, µs", "Ratio", "Differ"), rows)
        ratios = [row[-2] for row in rows]
        print_figure(f"worst against {peer}", min(ratios), "×", at_least=TARGET)
        print_figure("geometric mean", statistics.geometric_mean(ratios), "×")


def _pairs(mesh: nm.NavMesh) -> list[tuple[str, Floats, Floats]]:
    eye = (0, 1.6, 0) if mesh.up else (0, 0)
    starts, far = (mesh.random_points(ROWS, seed=seed) + eye for seed in (0, 1))
    toward = (far - starts) / np.linalg.norm(far - starts, axis=1, keepdims=True)
    return [("far", starts, far), ("near", starts, starts + toward * np.ptp(mesh.bounds, axis=0).max() / 20)]


def _beside_shapely(floor: Any, repeats: int) -> list[tuple[Any, ...]]:
    def covered(starts: Floats, goals: Floats) -> Bools:
        return shapely.covers(floor, shapely.linestrings(np.stack([starts, goals], axis=1)))

    (build, sight), rows = timed(partial(nm.Sight, floor), repeats=2), []
    shapely.prepare(floor)
    for name, *ends in _pairs(nm.from_polygons(floor)):
        ours, theirs = timed_in_turn(partial(sight.can_see, *ends), partial(covered, *ends), repeats=repeats)
        differ = int(np.sum(sight.can_see(*ends) != covered(*ends)))
        rows.append((name, build * 1e3, ours / ROWS * 1e6, theirs / ROWS * 1e6, theirs / ours, differ))
    return rows


def _beside_trimesh(level: Any, repeats: int) -> list[tuple[Any, ...]]:
    sources = as_sources(level)
    (build, sight), rows = timed(partial(nm.Sight, sources), repeats=2), []
    whole = trimesh.util.concatenate([trimesh.Trimesh(*each.geometry, process=False) for each in sources])
    peer = trimesh.ray.ray_triangle.RayMeshIntersector(whole)
    for name, starts, goals in _pairs(nm.bake(sources)):
        origins, offsets = starts[:TRIMESH_ROWS], (goals - starts)[:TRIMESH_ROWS]
        points, rays, _ = peer.intersects_location(origins, offsets)
        is_near = np.linalg.norm(points - origins[rays], axis=1) < np.linalg.norm(offsets[rays], axis=1)
        clear = np.bincount(rays[is_near], minlength=TRIMESH_ROWS) == 0
        works = partial(sight.can_see, starts, goals), partial(peer.intersects_any, origins, offsets)
        ours, theirs = np.divide(timed_in_turn(*works, repeats=repeats), (ROWS, TRIMESH_ROWS)).tolist()
        differ = int(np.sum(sight.can_see(origins, origins + offsets) != clear))
        rows.append((name, build * 1e3, ours * 1e6, theirs * 1e6, theirs / ours, differ))
    return rows


if __name__ == "__main__":
    main()

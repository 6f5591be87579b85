"""Radius queries beside plain ones, and distance fields beside exact paths.

    python -m benchmarks.clearance --data FOLDER    # Aurora and Iron Harvest
    python -m benchmarks.clearance                  # generated levels

Method. One thread, CPU time, the best of `--repeats` batches after a warm-up. A radius query and a plain one get
the same published scenarios on the same mesh, those with ends beside walls or behind narrow gaps included. Quality
is judged on pairs of random points of meshes that `from_polygons` builds at 0.99 and 1.01 times the radius: where
those two agree on reachability the radius query must too, and its length is compared with "shortest" on the first.
Clearance is measured by shapely. The first query after an edit pays for the repair of the mesh for its radius,
and the first at another radius begins one. A field has one goal, and is compared with "shortest" from random points.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

import navmesh
from benchmarks.harness import add_data_option, print_figure, timed, timed_in_turn
from navmesh import levels
from navmesh.formats.maps.movingai import read_scenarios
from navmesh.support.arrays import Floats

PUBLIC_LEVELS = {"Aurora": ("grids/Aurora.map", 0.5), "Iron Harvest": ("meshes/scene_mp_2p_01.mesh", 0.0)}
SCENARIOS = 1000
PAIRS = 200
LARGEST_TO_REBUILD = 20_000  # triangles; past this, building meshes at a radius takes minutes


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--radii", type=float, nargs="+", default=[0.4, 1.2], metavar="R")
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--speed-only", action="store_true", help="build no meshes to compare with")
    add_data_option(parser)
    options = parser.parse_args(arguments)
    for name, mesh, starts, goals in _levels(options.data):
        print(f"\n{name}: {mesh.triangle_count:,} triangles, {len(starts):,} scenarios")
        for radius in options.radii:
            print(f"\n radius {radius:g}")
            _speed(mesh, starts, goals, radius, options.repeats)
            if not options.speed_only and mesh.triangle_count < LARGEST_TO_REBUILD:
                _quality(mesh, radius)
        print("\n distance field")
        _field(mesh, mesh.random_points(1, seed=0)[0], options.repeats)


def _speed(mesh: Any, starts: Floats, goals: Floats, radius: float, repeats: int) -> None:
    wide = navmesh.QueryFilter(clearance=radius)
    for method in ("astar", "shortest"):
        ask = partial(mesh.calculate_paths, starts, goals, method=method)
        paths = ask(filter=wide)
        times = timed_in_turn(ask, partial(ask, filter=wide), repeats=repeats)
        plain, sized = (1e6 * seconds / len(starts) for seconds in times)
        note = f"{sized:.0f} µs against {plain:.0f} µs, {np.mean(paths.status == 0):.0%} complete"
        print_figure(f"{method}: time ÷ a plain query's", sized / plain, "×", at_most=3, note=note)

    firsts = []
    for _ in range(repeats):
        mesh.add_obstacle(shapely.Point(starts[1]).buffer(1)).remove()
        firsts.append(timed(lambda: mesh.calculate_path(starts[0], starts[0], filter=wide))[0])
    print_figure("first query after an edit", 1e3 * min(firsts), "ms")
    other = navmesh.QueryFilter(clearance=radius * 0.999)
    seconds, _ = timed(lambda: mesh.calculate_path(starts[0], starts[0], filter=other))
    print_figure("first query at another radius", 1e3 * seconds, "ms")


def _quality(mesh: Any, radius: float) -> None:
    ground = mesh.to_shapely()
    under, over = (navmesh.from_polygons(ground, agent_radius=radius * share) for share in (0.99, 1.01))
    ends = over.random_points(PAIRS, seed=0), over.random_points(PAIRS, seed=1)
    exact = under.calculate_paths(*ends, method="shortest")
    is_sure = exact.status == over.calculate_paths(*ends).status
    walls = shapely.STRtree(
        [
            segment
            for ring in map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(ground)))
            for segment in shapely.linestrings(np.stack([ring[:-1], ring[1:]], axis=1))
        ]
    )
    for method in ("astar", "shortest"):
        paths = mesh.calculate_paths(*ends, method=method, filter=navmesh.QueryFilter(clearance=radius))
        wrong = np.count_nonzero(is_sure & (paths.status != exact.status))
        print_figure(f"{method}: wrong on reachability, of {is_sure.sum()}", wrong, at_most=0)
        steps = np.concatenate([np.stack([path.corners[:-1], path.corners[1:]], axis=1) for path in paths])
        _, gaps = walls.query_nearest(shapely.linestrings(steps), return_distance=True)
        print_figure(f"{method}: least clearance ÷ radius", gaps.min() / radius, at_least=0.99)
        both = is_sure & (exact.status == 0) & (paths.status == 0)
        excess = 100 * (paths.lengths[both] / exact.lengths[both] - 1)
        note = f"worst {excess.max():.1f}%"
        print_figure(f"{method}: mean length over the shortest", excess.mean(), "%", at_most=3, note=note)


def _field(mesh: Any, goal: Floats, repeats: int) -> None:
    seconds, field = timed(lambda: mesh.distance_field(goal), repeats=repeats + 1)
    print_figure("search", 1e3 * seconds, "ms")
    seconds, _ = timed(lambda: mesh.distance_field(goal, max_cost=20), repeats=repeats + 1)
    print_figure("search with a max_cost of 20", 1e3 * seconds, "ms")
    points = mesh.random_points(50_000, seed=0, near=goal)
    seconds, _ = timed(lambda: field.distances(points), repeats=repeats + 1)
    print_figure("a point's distance", 1e6 * seconds / len(points), "µs")
    points = np.concatenate([mesh.random_points(SCENARIOS // 2, seed=1, near=near) for near in (None, goal)])
    exact = mesh.calculate_paths(points, goal, method="shortest")
    distances, complete = field.distances(points), exact.status == 0
    print_figure("wrong on reachability", np.count_nonzero(np.isfinite(distances) != complete), at_most=0)
    error = 100 * np.abs(distances[complete] / exact.costs[complete] - 1).max()
    print_figure("worst error", error, "%", at_most=1)


def _levels(data: Path | None) -> Iterator[tuple[str, Any, Floats, Floats]]:
    if data is None:
        for name, ground in {"rooms": levels.rooms(16), "clutter": levels.clutter(128)}.items():
            mesh = navmesh.from_polygons(ground)
            yield name, mesh, mesh.random_points(SCENARIOS, seed=0), mesh.random_points(SCENARIOS, seed=1)
        return
    for name, (file, to_centre) in PUBLIC_LEVELS.items():
        starts, goals, _ = read_scenarios(data / f"{file}.scen")
        every = max(len(starts) // SCENARIOS, 1)
        yield name, navmesh.load(data / file), starts[::every] + to_centre, goals[::every] + to_centre


if __name__ == "__main__":
    main()

"""Paths over slopes: long routes on a rough heightmap beside Dijkstra's search, and what slopes cost in buildings.

    python -m benchmarks.terrain --data FOLDER

Method. One thread, CPU time. A route crosses `heightmaps.fractal` from side to side, through its middle. It is timed
the first time that it is asked, and again once the faces that it meets are known. The peer is SciPy's Dijkstra over
the samples, each joined to eight by the line in space, without the time to make its graph. Its search stops at the
goal's cost, which it is told.

In a building, 2,000 random pairs are timed as they are, and with the mesh told that it has no slopes, which leaves
the search from above alone. The two take turns, and each keeps its best of five rounds.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph

import navmesh as nm
from benchmarks.harness import add_data_option, print_figure, print_table, timed, timed_in_turn
from benchmarks.heightmaps import fractal
from benchmarks.path_levels import Level, public_files, read_levels
from navmesh import levels
from navmesh.support.arrays import Floats

LEAST_SPEED, MOST_SLOWING, HIKER = 20, 1.3, 8.0
_NEIGHBOURS = (0, 1), (1, 0), (1, 1), (1, -1)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--side", type=int, default=1024, help="samples along each side of the heightmap")
    parser.add_argument("--routes", type=int, default=10)
    parser.add_argument("--only", choices=["routes", "buildings"])
    add_data_option(parser)
    options = parser.parse_args(arguments)
    if options.only != "buildings":
        compare_routes(options.side, options.routes)
    if options.only != "routes":
        compare_buildings(options.data)


def compare_routes(side: int, count: int) -> None:
    few, third = max(count // 5, 1), round(side / 10**0.5)
    cases = [(side, 0.3, 0, count), (side, 0.5, 0, count), (side, 0.6, 0, count), (third, 0.5, 0, count)]
    cases += [(side, 0.5, HIKER, few), (third, 0.5, HIKER, few)]
    _time_routes(48, 0.5, HIKER, 1)  # so that loading the kernels is not timed
    rows, speeds = [], {}
    for case in cases:
        first, again, peer, costs = _time_routes(*case).T
        speeds[case[:3]] = peer.sum() / first.sum(), (peer / first).min()
        times = first.mean(), first.max(), again.mean(), peer.mean()
        rows.append((*case[:3], *(1000 * each for each in times), *speeds[case[:3]], costs.max()))
    headings = (
        "side",
        "slope",
        "climb_cost",
        "ms",
        "worst ms",
        "ms again",
        "peer ms",
        "× speed",
        "worst",
        "cost ÷ peer's",
    )
    print_table(headings, rows)
    for name, speed in zip(("mean", "worst"), speeds[side, 0.5, 0], strict=True):
        print_figure(f"a long route: speed ÷ Dijkstra's, {name}", speed, "×", at_least=LEAST_SPEED)


def _time_routes(side: int, slope: float, climb_cost: float, count: int) -> Floats:
    """For each route: our first and second time, the peer's time, and our cost over the peer's."""
    heights, filter = fractal(side, slope=slope), nm.QueryFilter(climb_cost=climb_cost)
    mesh, graph, rows = nm.from_heightmap(heights, up="z"), _grid_graph(heights, climb_cost), []
    for angle in np.random.default_rng(0).uniform(0, 2 * np.pi, 4 * count):
        heading = np.array([np.cos(angle), np.sin(angle)])
        cells = np.rint(side / 2 + np.outer([0.47, -0.47], heading * side / abs(heading).max())).astype(int)
        route = partial(mesh.calculate_path, *np.c_[cells, heights[cells[:, 1], cells[:, 0]]], filter=filter)
        first, path = timed(route)
        if path.status == nm.PathStatus.COMPLETE:
            start, goal = cells[:, 1] * side + cells[:, 0]
            search = partial(scipy.sparse.csgraph.dijkstra, graph, indices=start, return_predecessors=True)
            cost = search()[0][goal]
            rows.append((first, timed(route)[0], timed(partial(search, limit=cost))[0], path.cost / cost))
        if len(rows) == count:
            break
    return np.array(rows)


def _grid_graph(heights: Floats, climb_cost: float) -> Any:
    numbers, side, arcs = np.arange(heights.size).reshape(heights.shape), len(heights), []
    for down, right in _NEIGHBOURS:
        near = np.s_[: side - down, max(-right, 0) : side - max(right, 0)]
        far = np.s_[down:, max(right, 0) : side - max(-right, 0)]
        for tail, head in ((near, far), (far, near)):
            rise = (heights[head] - heights[tail]).ravel()
            costs = np.hypot(np.hypot(down, right), rise) + climb_cost * rise.clip(0)
            arcs.append((costs, numbers[tail].ravel(), numbers[head].ravel()))
    costs, tails, heads = map(np.concatenate, zip(*arcs, strict=True))
    return scipy.sparse.csr_matrix((costs, (tails, heads)))


def compare_buildings(data: Path | None) -> None:
    rows = []
    for level in _buildings(data):
        mesh = level.build()
        if not mesh._world.mesh.has_slopes:
            continue
        from_above, queries = level.build(), level.long_paths(mesh)
        from_above._world.mesh.has_slopes = False
        for method in ("astar", "unity", "shortest"):
            works = (
                partial(each.calculate_paths, queries.starts, queries.goals, method=method)
                for each in (mesh, from_above)
            )
            along, above = (1e6 * each / len(queries.starts) for each in timed_in_turn(*works, repeats=5))
            rows.append((level.name, method, along, above, along / above))
    print_table(("level", "method", "µs along the ground", "µs from above", "×"), rows)
    for method in ("astar", "unity", "shortest"):
        ratios = [row[-1] for row in rows if row[1] == method]
        print_figure(f"{method}: time ÷ that from above, worst", max(ratios), "×", at_most=MOST_SLOWING)
        print_figure(f"{method}: time ÷ that from above, geometric mean", geometric_mean(ratios), "×")


def _buildings(data: Path | None) -> Iterator[Level]:
    yield Level("two_floors", partial(nm.bake, levels.two_floors()))
    yield from read_levels(
        [file for file in public_files(data) if file.parent.name == "levels"] if data else []
    )


if __name__ == "__main__":
    main()

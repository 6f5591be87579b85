"""Paths over unequal costs, against a Dijkstra oracle: python -m benchmarks.costs

The terrain is a grid of road, grass and swamp, which cost 1, 2 and 5, with some cells blocked. The oracle joins six
points on each side of every cell. Its ways are real, so an excess may be slightly negative. Each level is asked the
ways from five cells to 200 others. Times are CPU time, the best of five batches. "Equal costs" is the same mesh with
a filter that prices every area at 1, and near goals are within 4 cells.
"""

import argparse
from functools import partial

import numpy as np

import navmesh as nm
from benchmarks.harness import print_figure, print_table, timed, timed_in_turn
from tests.query.terrain import AREAS, BLOCKED, GRASS, ROAD, SWAMP, least_costs, mesh_of, random_terrain

METHODS = ("astar", "shortest", "unity")
EQUAL = nm.QueryFilter(area_costs=dict.fromkeys(AREAS.values(), 1))


def road_across(cost: int) -> np.ndarray:
    costs = np.full((20, 40), cost)
    costs[10] = ROAD
    return costs


def measure(costs: np.ndarray) -> dict[str, float]:
    mesh, cells = mesh_of(costs), np.random.default_rng(0).permutation(np.argwhere(costs != BLOCKED)[:, ::-1])
    sources, targets = cells[:5], cells[5:205]
    best = np.concatenate([least_costs(costs, source)[targets[:, 1], targets[:, 0]] for source in sources])
    starts, goals = (
        ends[best < np.inf] + 0.5 for ends in (sources.repeat(200, axis=0), np.tile(targets, (5, 1)))
    )
    ask, found = partial(mesh.calculate_paths, starts, goals), {"triangles": float(mesh.triangle_count)}
    for method in METHODS:
        excess = 100 * (ask(method=method).costs / best[best < np.inf] - 1)
        found |= {f"{method} mean %": excess.mean(), f"{method} worst %": excess.max()}
    nearby = mesh.sample_positions(starts + np.random.default_rng(1).uniform(-4, 4, starts.shape)).positions
    near = partial(mesh.calculate_paths, starts, nearby, method="shortest")
    times = timed_in_turn(ask, partial(ask, filter=EQUAL), partial(ask, method="shortest"), near, repeats=5)
    quick, equal, thorough, close = np.array(times) / len(starts)
    field = timed(lambda: mesh.distance_field(starts[0]), repeats=3)[0]
    return found | {
        "astar µs": 1e6 * quick,
        "÷ equal costs": quick / equal,
        "shortest ÷ a field": thorough / field,
        "near ÷ a field": close / field,
    }


def main() -> None:
    argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    ).parse_args()
    levels = {"a road over grass": road_across(GRASS), "a road over swamp": road_across(SWAMP)}
    levels |= {
        f"terrain {seed} of {size}": random_terrain(seed, size) for seed, size in ((0, 48), (1, 48), (2, 150))
    }
    rows = {name: measure(costs) for name, costs in levels.items()}
    print_table(
        ["level", *rows["a road over grass"]],
        [[name, *map(float, row.values())] for name, row in rows.items()],
    )
    targets = {
        "astar mean %": 1,
        "astar worst %": 5,
        "shortest worst %": 1,
        "÷ equal costs": 3,
        "shortest ÷ a field": 1,
    }
    for column, target in targets.items():
        print_figure(
            f"{column}, on the worst level", max(row[column] for row in rows.values()), at_most=target
        )


if __name__ == "__main__":
    main()

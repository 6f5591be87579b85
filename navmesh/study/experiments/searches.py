"""The classic searches, on a grid and on the triangles of the same level."""

import itertools
import math
from functools import partial
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from navmesh.plot.style import GREY, INK, ORANGE, SKY, new_figure
from navmesh.study.experiments.finding import Finding, Row, column, listed, mean, percent, percent_over, pick
from navmesh.study.experiments.rasters import own_tiles, sample
from navmesh.study.experiments.subjects import Subject, built_in_subjects, on_first_that_suits
from navmesh.study.searches.grid import GridSearch
from navmesh.study.searches.triangles import TriangleSearch
from navmesh.support.arrays import Bools, Ints
from navmesh.support.words import counted

TITLE = "The classic searches"
_QUERIES, _BUDGET = 24, 200_000
_SHORT_QUERIES, _SHORT_STEPS = (
    6,
    5,
)  # few enough steps for iterative deepening to finish, so that it can be checked
_MOST_CELLS_ACROSS, _MANY_TRIANGLES = 96, 10_000
_FEWEST_STEPS, _SHORTEST = "the fewest steps", "the shortest path"
_ON_GRID, _ON_TRIANGLES = "On the grid", "On the triangles"


class _Search(NamedTuple):
    label: str
    algorithm: str
    heuristic: str = "euclidean"
    should_find: str | None = None


def _searches(on_grid: bool) -> list[_Search]:
    best = "octile" if on_grid else "euclidean"
    classic = [
        _Search("depth-first", "dfs"),
        _Search("breadth-first", "bfs", should_find=_FEWEST_STEPS),
        _Search("iterative deepening", "iddfs", should_find=_FEWEST_STEPS),
        _Search("bidirectional", "bidirectional_bfs", should_find=_FEWEST_STEPS),
        _Search("Dijkstra", "dijkstra", should_find=_SHORTEST),
        _Search("greedy", "greedy", best),
        _Search("IDA*", "ida_star", best, _SHORTEST),
        _Search("A* Manhattan", "astar", "manhattan"),
        _Search("A* octile", "astar", "octile", _SHORTEST if on_grid else None),
        _Search("A* Euclidean", "astar", "euclidean", _SHORTEST),
    ]
    for_grids = [
        _Search("Jump Point Search", "jps", "octile", _SHORTEST),
        _Search("JPS+", "jps_plus", "octile", _SHORTEST),
        _Search("Theta*", "theta_star"),
        _Search("Theta* on subgoals", "subgoal_theta_star"),
    ]
    return classic + for_grids * on_grid


def run(subjects: list[Subject], seed: int) -> Finding:
    """Runs every search on one level, and checks what each should find against networkx."""
    return on_first_that_suits(subjects, partial(_compare, seed=seed), built_in_subjects(seed)[0])


def _compare(subject: Subject, seed: int) -> Finding:
    random, mesh = np.random.default_rng(seed), subject.mesh
    raster = own_tiles(subject) if subject.tiling else sample(mesh, subject.one_floor(), subject.cell_size)
    passable = _square_round(raster.passable, raster.cells[raster.random_trips(1, seed)[0][0]])
    search, graph = GridSearch(passable), _grid_graph(passable)
    joined = max(nx.connected_components(graph), key=len)
    cells = random.choice(sorted(joined), (_QUERIES, 2))
    for pair in cells[:_SHORT_QUERIES]:
        pair[1] = search.find_path(*pair).cells[: _SHORT_STEPS + 1][-1]
    count = _QUERIES if mesh.triangle_count < _MANY_TRIANGLES else _QUERIES // 4
    points = list(zip(*subject.queries(count, seed), strict=True))
    tables = {
        _ON_GRID: _measure(search, list(cells), graph, on_grid=True),
        _ON_TRIANGLES: _measure(TriangleSearch(mesh), points, mesh.to_networkx(), on_grid=False),
    }
    method = (
        f"Each search answers {_QUERIES} random queries on an 8-way grid with cells of {raster.cell_size:g}, of "
        f"which {_SHORT_QUERIES} are only {_SHORT_STEPS} steps long. It answers {count} on the graph of triangle "
        f"centres. The two searches that deepen may expand {_BUDGET:,} nodes. What each should find is checked "
        "against networkx. A node is a cell in the first table and a triangle in the second, so compare counts only "
        "within a table. Lengths are set against the shortest on the same graph, for the paths found. The rest are "
        "means of all queries."
    )
    notes = ["The grid is of its largest floor."] * (len(subject.one_floor()) < len(subject.triangles))
    notes += [f"The grid is cut to {_MOST_CELLS_ACROSS} cells a side."] * (
        passable.size < raster.passable.size
    )
    figure = _draw(passable, search, max(cells, key=lambda pair: search.find_path(*pair).length), mesh.y_down)
    return Finding("searches", TITLE, method, " ".join(notes), _verdicts(tables), tables, figure)


def _square_round(passable: Bools, cell: Ints) -> Bools:
    """Returns the part of a large grid round a cell, since networkx would take long over it all."""
    last = np.maximum(np.array(passable.shape[::-1]) - _MOST_CELLS_ACROSS, 0)
    x, y = np.clip(cell - _MOST_CELLS_ACROSS // 2, 0, last)
    return passable[y : y + _MOST_CELLS_ACROSS, x : x + _MOST_CELLS_ACROSS]


def _measure(search: Any, pairs: list[Any], graph: "nx.Graph[Any]", *, on_grid: bool) -> list[Row]:
    """Returns a row for each search. `graph` is the same map for networkx."""
    plain = [search.find_path(*pair) for pair in pairs]
    ends = [
        map(tuple, path.cells[[0, -1]].tolist()) if on_grid else path.triangles[[0, -1]].tolist()
        for path in plain
    ]
    references = [
        (nx.shortest_path_length(graph, a, b), nx.bidirectional_dijkstra(graph, a, b)[0]) for a, b in ends
    ]
    fewest, shortest = np.array(references).T
    rows = []
    for label, algorithm, heuristic, should_find in _searches(on_grid):
        options = {"algorithm": algorithm, "heuristic": heuristic, "node_budget": _budget(algorithm)}
        paths = [search.find_path(*pair, **options) for pair in pairs]
        found = np.array([path.found for path in paths])
        steps = np.array([len(path.cells if on_grid else path.triangles) - 1 for path in paths])
        excess = percent_over([path.length for path in paths], shortest)[found]
        agrees = {_FEWEST_STEPS: (steps == fewest)[found].all(), _SHORTEST: not excess.any()}
        rows.append(
            {
                "search": label,
                "should_find": should_find,
                "networkx_agrees": bool(agrees[should_find]) if should_find and found.any() else None,
                "queries": len(pairs),
                "found": int(found.sum()),
                "out_of_budget": sum(path.out_of_budget for path in paths),
                "paths_too_long": int((excess > 0).sum()),
                "longer_than_shortest_percent": mean(excess),
                "nodes_expanded": mean([path.expanded for path in paths]),
                "peak_memory_kB": mean([path.peak_memory for path in paths]) / 1e3,
                "query_us": 1e6 * mean([path.seconds for path in paths]),
            }
        )
    return rows


def _budget(algorithm: str) -> int | None:
    return _BUDGET if algorithm in ("iddfs", "ida_star") else None


def _grid_graph(passable: Bools) -> "nx.Graph[Any]":
    free = {(x, y) for y, x in np.argwhere(passable).tolist()}
    graph: nx.Graph[Any] = nx.empty_graph(sorted(free))
    graph.add_weighted_edges_from(
        ((x, y), (x + dx, y + dy), math.hypot(dx, dy))
        for (x, y), (dx, dy) in itertools.product(free, ((1, 0), (0, 1), (1, 1), (1, -1)))
        if (x + dx, y + dy) in free and (x + dx, y) in free and (x, y + dy) in free
    )
    return graph


def _verdicts(tables: dict[str, list[Row]]) -> list[str]:
    rows = [row for table in tables.values() for row in table]
    wrong = column(pick(rows, networkx_agrees=False), "search")
    verdicts = [
        f"These searches did not find what they should: {listed(wrong)}."
        if wrong
        else f"All {len(pick(rows, networkx_agrees=True))} checks against networkx agree."
    ]
    grid, triangles = ({row["search"]: row for row in table} for table in tables.values())
    for where, table, astar in (
        (_ON_GRID, grid, grid["A* octile"]),
        (_ON_TRIANGLES, triangles, triangles["A* Euclidean"]),
    ):
        verdicts.append(
            f"{where}, A* expands {counted(astar['nodes_expanded'], 'node')} and Dijkstra "
            f"{table['Dijkstra']['nodes_expanded']:,.0f}. Of {astar['queries']} queries, iterative deepening ran out "
            f"of budget in {table['iterative deepening']['out_of_budget']} and IDA* in "
            f"{table['IDA*']['out_of_budget']}."
        )
    manhattan, jumps, theta = (grid[name] for name in ("A* Manhattan", "Jump Point Search", "Theta*"))
    return [
        *verdicts,
        "Manhattan distance counts a diagonal step as 2, not √2, so it overestimates. With it, A* expands "
        f"{counted(manhattan['nodes_expanded'], 'cell')}, and misses the shortest path in "
        f"{manhattan['paths_too_long']} of {manhattan['queries']} queries.",
        f"Jump Point Search expands {counted(jumps['nodes_expanded'], 'jump point')}, not counting the cells that it "
        f"scans. Theta*'s paths are {percent(-theta['longer_than_shortest_percent'])} shorter than A*'s.",
    ]


def _draw(passable: Bools, search: GridSearch, pair: Ints, y_down: bool) -> Any:
    figure = new_figure(12, 1.8 + 6.6 * min(passable.shape[0] / passable.shape[1], 1.5))
    colours = {"wall": GREY, "not reached": "white", "closed": SKY, "open": ORANGE}
    *axes, corner = figure.subplots(3, 5).flat
    for ax, (label, algorithm, heuristic, _) in zip(axes, _searches(on_grid=True), strict=True):
        path = search.find_path(
            *pair, algorithm=algorithm, heuristic=heuristic, node_budget=_budget(algorithm), record=True
        )
        picture = passable.astype(int)
        for step in path.trace[-1:] if path.trace else ():
            picture[step.closed[:, 1], step.closed[:, 0]] = 2
            picture[step.open[:, 1], step.open[:, 0]] = 3
        ax.imshow(
            picture,
            ListedColormap(list(colours.values())),
            vmin=0,
            vmax=3,
            origin="upper" if y_down else "lower",
            interpolation="nearest",
        )
        ax.plot(*path.cells.T, color=INK, linewidth=1.2)
        for end, marker in zip(pair, "o*", strict=True):
            ax.plot(*end, marker, clip_on=False, color=INK, markersize=9, markeredgecolor="white")
        outcome = f"{path.length:.1f} long" if path.found else "out of budget"
        ax.set_title(f"{label}\n{path.expanded:,} expanded, {outcome}", fontsize=10)
        ax.set(xticks=[], yticks=[])
    handles = [Patch(facecolor=colour, edgecolor=INK, label=name) for name, colour in colours.items()]
    corner.legend(handles=[*handles, Patch(color=INK, label="path")], loc="center", frameon=False)
    corner.set_axis_off()
    return figure

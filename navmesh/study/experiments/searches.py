"""The classic searches, on a grid and on the triangle graph of the same level."""

import itertools
import math
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from navmesh.plot.style import GREY, INK, ORANGE, SKY, new_figure
from navmesh.study.experiments.finding import Finding, Row, column, listed, mean, percent_over, pick
from navmesh.study.experiments.subjects import Raster, Subject
from navmesh.study.searches.grid import GridSearch
from navmesh.study.searches.triangles import TriangleSearch
from navmesh.support.arrays import Bools
from navmesh.support.words import counted, rough

TITLE = "The classic searches"
_QUERIES, _BUDGET = 24, 200_000
_SHORT_STEPS = 5  # few enough for iterative deepening to finish, so that its promise can be checked
_FEWEST_STEPS, _SHORTEST = "fewest steps", "shortest"


class _Search(NamedTuple):
    label: str
    algorithm: str
    heuristic: str = "euclidean"
    promise: str | None = None


def _searches(on_grid: bool) -> list[_Search]:
    best = "octile" if on_grid else "euclidean"
    classic = [
        _Search("depth-first", "dfs"),
        _Search("breadth-first", "bfs", promise=_FEWEST_STEPS),
        _Search("iterative deepening", "iddfs", promise=_FEWEST_STEPS),
        _Search("bidirectional", "bidirectional_bfs", promise=_FEWEST_STEPS),
        _Search("Dijkstra", "dijkstra", promise=_SHORTEST),
        _Search("greedy", "greedy", best),
        _Search("IDA*", "ida_star", best, _SHORTEST),
        _Search("A* Manhattan", "astar", "manhattan"),
        _Search("A* octile", "astar", "octile", _SHORTEST if on_grid else None),
        _Search("A* Euclidean", "astar", "euclidean", _SHORTEST),
    ]
    for_grids = [_Search("Jump Point Search", "jps", "octile", _SHORTEST), _Search("Theta*", "theta_star")]
    return classic + for_grids * on_grid


def run(subjects: list[Subject], seed: int) -> Finding:
    subject = next((one for one in subjects if one.raster(one.cell_size)), subjects[0])
    starts, goals = subject.queries(_QUERIES if len(subject.shapes) < 10_000 else _QUERIES // 6, seed)
    tables, figure, overestimates = {}, None, 0
    if raster := subject.raster(subject.cell_size):
        search = GridSearch(raster.passable)
        cells = zip(*(raster.nearest_cells(subject.ground(ends)) for ends in (starts, goals)), strict=True)
        if joined := [pair for pair in cells if search.find_path(*pair).found]:
            short = [(pair[0], search.find_path(*pair).cells[: _SHORT_STEPS + 1][-1]) for pair in joined[::4]]
            tables["On the grid"] = _measure(
                search, joined + short, _grid_graph(raster.passable), on_grid=True
            )
            overestimates = sum(abs(a - b).sum() > search.find_path(a, b).length for a, b in joined + short)
            figure = _draw(raster, search, max(joined, key=lambda pair: search.find_path(*pair).length))
            figure.axes[0].yaxis.set_inverted(subject.y_down)  # the others share it
    pairs = list(zip(starts, goals, strict=True))
    tables["On the triangles"] = _measure(
        TriangleSearch(subject.mesh), pairs, subject.mesh.to_networkx(), on_grid=False
    )
    method = (
        f"{len(starts)} random queries, on an 8-way grid with cells of {subject.cell_size:g} and on the graph of "
        f"triangle centres; the grid also gets a few of {_SHORT_STEPS} steps. The two searches that deepen may "
        f"expand {_BUDGET:,} nodes. Each promise is checked against networkx. "
        "A node is a cell in the first table and a triangle in the second, so compare counts only within a table. "
        "Lengths are over the shortest on the same graph, for the paths found; the rest are means over all queries."
    )
    return Finding(
        "searches",
        TITLE,
        method,
        f"Measured on {subject.name}.",
        _verdicts(tables, overestimates, subject.cell_size),
        tables,
        figure,
    )


def _measure(search: Any, pairs: list[Any], graph: "nx.Graph[Any]", *, on_grid: bool) -> list[Row]:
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
    for label, algorithm, heuristic, promise in _searches(on_grid):
        options = {"algorithm": algorithm, "heuristic": heuristic, "node_budget": _budget(algorithm)}
        paths = [search.find_path(*pair, **options) for pair in pairs]
        found = np.array([path.found for path in paths])
        steps = np.array([len(path.cells if on_grid else path.triangles) - 1 for path in paths])
        excess = percent_over([path.length for path in paths], shortest)[found]
        kept = {_FEWEST_STEPS: (steps == fewest)[found].all(), _SHORTEST: not excess.any()}
        rows.append(
            {
                "search": label,
                "promise": promise,
                "promise_kept": bool(kept[promise]) if promise and found.any() else None,
                "found": int(found.sum()),
                "out_of_budget": sum(path.out_of_budget for path in paths),
                "longer_than_shortest": int((excess > 0).sum()),
                "percent_over_shortest": mean(excess),
                "expanded": mean([path.expanded for path in paths]),
                "peak_kB": mean([path.peak_memory for path in paths]) / 1e3,
                "ms": 1e3 * mean([path.seconds for path in paths]),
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


def _verdicts(tables: dict[str, list[Row]], overestimates: int, cell_size: float) -> list[str]:
    rows = [row for table in tables.values() for row in table]
    broken = column(pick(rows, promise_kept=False), "search")
    verdicts = [
        f"These searches broke their promise: {listed(broken)}."
        if broken
        else f"All {len(pick(rows, promise_kept=True))} promises that could be checked agree with networkx."
    ]
    for caption, table in tables.items():
        by_name = {row["search"]: row for row in table}
        dijkstra, astar = by_name["Dijkstra"], by_name["A* octile" if "Theta*" in by_name else "A* Euclidean"]
        where = f"{caption} with cells of {cell_size:g}" if "Theta*" in by_name else caption
        verdicts.append(
            f"{where}, A* expands {counted(astar['expanded'], 'node')} and Dijkstra {dijkstra['expanded']:,.0f}. "
            f"Of {astar['found']} queries, iterative deepening ran out of budget on "
            f"{by_name['iterative deepening']['out_of_budget']} and IDA* on {by_name['IDA*']['out_of_budget']}."
        )
        if "Theta*" in by_name:
            manhattan, jumps, theta = (
                by_name[name] for name in ("A* Manhattan", "Jump Point Search", "Theta*")
            )
            verdicts += [
                f"Manhattan counts a diagonal step as 2, not √2, and overestimated the whole way in {overestimates} "
                f"of {manhattan['found']} queries on the grid. With it, A* missed the shortest path in "
                f"{manhattan['longer_than_shortest']}, and expanded "
                f"{counted(manhattan['expanded'], 'node')}.",
                f"Jump Point Search expands {counted(jumps['expanded'], 'jump point')}, "
                "not counting the cells that it scans, in "
                f"{rough(jumps['ms'] / astar['ms'])}× A*'s time. "
                f"Theta*'s paths are {0.0 - theta['percent_over_shortest']:.1f}% shorter than A*'s, in "
                f"{rough(theta['ms'] / astar['ms'])}× the time.",
            ]
    return verdicts


def _draw(raster: Raster, search: GridSearch, pair: Any) -> Any:
    figure = new_figure(11, 9.6)
    colours = {"wall": GREY, "not reached": "white", "closed": SKY, "open": ORANGE}
    axes = figure.subplots(3, 4, sharex=True, sharey=True)
    for ax, (label, algorithm, heuristic, _) in zip(axes.flat, _searches(on_grid=True), strict=True):
        path = search.find_path(
            *pair, algorithm=algorithm, heuristic=heuristic, node_budget=_budget(algorithm), record=True
        )
        picture = raster.passable.astype(int)
        for step in path.trace[-1:] if path.trace else ():
            picture[step.closed[:, 1], step.closed[:, 0]] = 2
            picture[step.open[:, 1], step.open[:, 0]] = 3
        ax.imshow(
            picture,
            ListedColormap(list(colours.values())),
            vmin=0,
            vmax=3,
            origin="lower",
            interpolation="nearest",
        )
        ax.plot(*path.cells.T, color=INK, linewidth=1.2)
        for end, marker in zip(pair, "o*", strict=True):
            ax.plot(*end, marker, color=INK, markersize=9, markeredgecolor="white")
        outcome = f"{path.length:.1f} long" if path.found else "out of budget"
        ax.set_title(f"{label}\n{path.expanded:,} expanded, {outcome}", fontsize=10)
        ax.set(xlabel="x (cells)", ylabel="y (cells)")
        ax.label_outer()
    handles = [Patch(facecolor=colour, edgecolor=INK, label=name) for name, colour in colours.items()]
    figure.legend(
        handles=[*handles, Patch(color=INK, label="path")],
        loc="outside lower center",
        ncols=5,
        frameon=False,
    )
    return figure

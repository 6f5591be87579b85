"""Roads and swamps: what each search pays, beside the cheapest way."""

import itertools
import math
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

from navmesh.api.building import from_grid
from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import SERIES_COLOURS, bars, figure_legend
from navmesh.study.experiments.finding import OUR_MODEL, Finding, Row, column, mean, percent_over
from navmesh.study.experiments.subjects import Subject
from navmesh.study.measuring import least_seconds
from navmesh.study.searches.classic import build_graph
from navmesh.study.searches.runner import CLASSIC_SEARCHES, Runner
from navmesh.support.arrays import Floats, Ints

TITLE = "Unequal costs"
_SIDE, _QUERIES, _SWAMPS = 48, 100, 7
_GRASS, _ROAD, _SWAMP = 0, 3, 4
_COSTS = {_GRASS: 2.0, _ROAD: 1.0, _SWAMP: 5.0}
_GRID = "weighted grid A*"
_METHOD = (
    f"{_QUERIES} random queries between the cells of a map of {_SIDE} × {_SIDE}, where road costs 1, grass 2 and swamp "
    '5. Each cost is set against that of "shortest". Unity\'s search prices a polygon by the line between two of its '
    'edges, and then pulls the path taut whatever the ground. Our "astar" lets it bend at borders. The grid search '
    "takes eight directions, and pays the mean of two cells for a step."
)


def run(subjects: list[Subject], seed: int) -> Finding:
    random = np.random.default_rng(seed)
    areas, cells = _terrain(random), random.integers(_SIDE, size=(2, _QUERIES, 2))
    mesh, rates = from_grid(np.ones(areas.shape, bool), cell_areas=areas), np.vectorize(_COSTS.get)(areas)
    for area, cost in _COSTS.items():
        mesh.set_area_cost(area, cost)
    answers = {}
    for method in ("unity", "astar", "shortest"):
        paths = mesh.calculate_paths(*(cells + 0.5), method=method)
        seconds = least_seconds(lambda method=method: mesh.calculate_paths(*(cells + 0.5), method=method))  # type: ignore[misc]
        answers[method] = paths.costs, [path.corners for path in paths], seconds
    answers[_GRID] = _on_grid(rates, *cells)
    excess = {name: percent_over(costs, answers["shortest"][0]) for name, (costs, _, _) in answers.items()}
    rows = [
        {
            "search": name,
            "mean_percent_over": mean(over),
            "worst_percent_over": over.max(),
            "query_ms": 1e3 * answers[name][2] / _QUERIES,
        }
        for name, over in excess.items()
    ]
    verdicts = [
        f"{label} pays {mean(excess[name]):.1f}% too much on average, and {excess[name].max():.0f}% at worst."
        for name, label in (
            ("unity", "The model of Unity"),
            (_GRID, "Weighted grid A*"),
            ("astar", 'Our "astar"'),
        )
    ]
    lines = {name: found[1][excess["unity"].argmax()] for name, found in answers.items()}
    return Finding("costs", TITLE, _METHOD, OUR_MODEL, verdicts, {"Costs": rows}, _draw(rates, lines, rows))


def _terrain(random: np.random.Generator) -> Ints:
    areas, (y, x) = np.full((_SIDE, _SIDE), _GRASS), np.mgrid[:_SIDE, :_SIDE]
    for middle_x, middle_y, radius in random.uniform((0, 0, 3), (_SIDE, _SIDE, 8), (_SWAMPS, 3)):
        areas[np.hypot(x - middle_x, y - middle_y) < radius] = _SWAMP
    areas[_SIDE // 6 :: _SIDE // 3] = areas[:, _SIDE // 6 :: _SIDE // 3] = _ROAD
    return areas


def _on_grid(rates: Floats, starts: Ints, goals: Ints) -> tuple[Floats, list[Floats], float]:
    places, rates = np.argwhere(np.ones(rates.shape))[:, ::-1].astype(float), rates.ravel()
    steps = np.array([step for step in itertools.product((-1, 0, 1), repeat=2) if any(step)])
    ahead = places[:, None] + steps
    sources, ways = np.nonzero(((ahead >= 0) & (ahead < _SIDE)).all(axis=2))
    targets = (ahead[sources, ways] @ (1, _SIDE)).astype(int)
    costs = np.linalg.norm(steps[ways], axis=1) * (rates[sources] + rates[targets]) / 2
    graph, runner = build_graph(places, sources, targets, costs), Runner(len(places), len(costs))
    options, paid, lines, seconds = runner.check_options("octile", None, False), [], [], 0.0
    for ends in zip((starts @ (1, _SIDE)).tolist(), (goals @ (1, _SIDE)).tolist(), strict=True):
        nodes, outcome = runner.run(CLASSIC_SEARCHES["astar"], graph, ends, options, np.asarray)
        lengths = np.linalg.norm(np.diff(places[nodes], axis=0), axis=1)
        paid.append(math.fsum(lengths * (rates[nodes[:-1]] + rates[nodes[1:]]) / 2))
        lines.append(places[nodes] + 0.5)
        seconds += outcome["seconds"]
    return np.array(paid), lines, seconds


def _draw(rates: Floats, lines: dict[str, Floats], rows: list[Row]) -> Any:
    figure = new_figure(11, 5)
    ground, excess = figure.subplots(1, 2)
    shades = ListedColormap(["white", "#dfeacf", "#dfeacf", "#dfeacf", "#9aa79a"])
    ground.imshow(rates, shades, origin="lower", extent=(0, _SIDE, 0, _SIDE))
    for place, (name, line) in enumerate(lines.items()):
        ground.plot(*line.T, color=SERIES_COLOURS[place], linewidth=(2, 5, 2, 1.5)[place], label=name)
    ground.set(title="The model's worst: roads are white, swamps dark", xlabel="x", ylabel="y")
    series = {name: column(rows, f"{name}_percent_over") for name in ("mean", "worst")}
    bars(excess, column(rows, "search"), series, "cost over the cheapest (%)")
    excess.legend(frameon=False)
    figure_legend(ground)
    return figure

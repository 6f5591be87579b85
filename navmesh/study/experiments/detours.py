"""How much longer than the shortest the paths of Unity's search are, and those of ours."""

from typing import Any, NamedTuple

import numpy as np

from navmesh.paths.methods import Method
from navmesh.plot.mesh import ground_view, plot_path
from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import METHOD_COLOURS, METHOD_NAMES, draw_mesh, figure_legend
from navmesh.study.experiments.finding import Finding, Row, mean, percent, percent_over
from navmesh.study.experiments.subjects import Subject, source_of
from navmesh.support.arrays import Floats

TITLE = "Detours"
_QUERIES = 1000
_NOTICEABLE = 5  # percent
_SHARE = f"paths_over_{_NOTICEABLE}%_too_long_percent"
_METHODS: tuple[Method, ...] = ("unity", "astar")
_METHOD = (
    "Unity's A* gives each polygon one point, and finds the shortest chain of those points. Straightening cannot "
    "leave the corridor, so a path on the wrong side of an obstacle stays there. Our model of it, method "
    '"unity", has a node in the middle of each polygon edge; Unity does not publish its exact rule. Up to '
    f'{_QUERIES:,} random queries a level compare its cost, and that of our default "astar", with that of our exact '
    'search, "shortest".'
)


class _Trial(NamedTuple):
    """The queries on one level, and each method's excess cost in percent."""

    subject: Subject
    starts: Floats
    goals: Floats
    excess: dict[Method, Floats]


def run(subjects: list[Subject], seed: int) -> Finding:
    """Measures the detours on each level."""
    trials = [_trial(subject, seed) for subject in subjects]
    pooled = {method: np.concatenate([trial.excess[method] for trial in trials]) for method in _METHODS}
    by_level = {trial.subject.name: trial.excess for trial in trials}
    rows = [
        _row(level, method, excess[method])
        for level, excess in [*by_level.items(), *[("all", pooled)] * (len(trials) > 1)]
        for method in _METHODS
    ]
    unity, ours = rows[-2:]
    verdicts = [
        f"With {METHOD_NAMES[row['method']]}, paths are {percent(row['mean_percent'])} longer than the shortest on "
        f"average. {percent(row[_SHARE])} of them are over {_NOTICEABLE}% too long, and the worst is "
        f"{percent(row['worst_percent'])} too long."
        for row in (unity, ours)
    ]
    summary = (
        f"A search like Unity's makes {percent(unity[_SHARE])} of paths over {_NOTICEABLE}% too long, and the worst "
        f"{percent(unity['worst_percent'])}. Our default's worst is {percent(ours['worst_percent'])}."
    )
    tables = {"Cost over the shortest": rows}
    return Finding(
        "detours", TITLE, _METHOD, source_of(subjects), verdicts, tables, _draw(trials, pooled), summary
    )


def _trial(subject: Subject, seed: int) -> _Trial:
    mesh = subject.mesh
    costs = {mesh.get_area_cost(area) for area in np.unique(mesh.calculate_triangulation().areas).tolist()}
    starts, goals = subject.queries(subject.affordable(_QUERIES, unequal_costs=len(costs) > 1), seed)
    least = mesh.calculate_paths(starts, goals, method="shortest").costs
    excess = {
        method: percent_over(mesh.calculate_paths(starts, goals, method=method).costs, least).clip(0)
        for method in _METHODS
    }
    return _Trial(subject, starts, goals, excess)


def _row(level: str, method: str, excess: Floats) -> Row:
    return {
        "level": level,
        "method": method,
        "queries": len(excess),
        "mean_percent": mean(excess),
        "median_percent": float(np.median(excess)),
        "99th_percentile_percent": float(np.percentile(excess, 99)),
        "worst_percent": float(excess.max()),
        _SHARE: 100 * mean(excess > _NOTICEABLE),
    }


def _draw(trials: list[_Trial], pooled: dict[Method, Floats]) -> Any:
    figure = new_figure(12, 4.6)
    spread, *maps = figure.subplots(1, 1 + len(_METHODS))
    for method, excess in pooled.items():
        shares = 100 * np.arange(len(excess), 0, -1) / len(excess)
        spread.step(np.sort(excess), shares, linewidth=2, color=METHOD_COLOURS[method])
    spread.set(yscale="log", xlabel="detour (%)", ylabel="paths with at least this detour (%)")
    spread.set_title("Every query", fontsize=10)
    spread.yaxis.set_major_formatter("{x:g}")
    spread.grid(color="#e4e8eb")
    for ax, method in zip(maps, _METHODS, strict=True):
        _draw_worst(ax, max(trials, key=lambda trial: trial.excess[method].max()), method)
    figure_legend(figure, *maps)
    return figure


def _draw_worst(ax: Any, trial: _Trial, method: Method) -> None:
    mesh, worst = trial.subject.mesh, trial.excess[method].argmax()
    shown: tuple[Method, ...] = (method, "shortest")
    paths = [mesh.calculate_path(trial.starts[worst], trial.goals[worst], method=each) for each in shown]
    lines = [ground_view(path.corners, mesh.up) for path in paths]
    title = f"The worst of {METHOD_NAMES[method]}:\n{percent(trial.excess[method][worst])} too long, on "
    draw_mesh(ax, mesh, title + trial.subject.name, np.concatenate(lines))
    for each, line, width in zip(shown, lines, (3, 1.3), strict=True):
        plot_path(ax, line, label=METHOD_NAMES[each], linewidth=width, color=METHOD_COLOURS[each])

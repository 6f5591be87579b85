"""What nodes at the midpoints of edges cost in path length."""

from typing import Any

import numpy as np

from navmesh.paths.find import Method
from navmesh.plot.mesh import plot_mesh, plot_path, zoom_to
from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import figure_legend, series_style
from navmesh.study.experiments.finding import Finding, Row, mean, percent_over
from navmesh.study.experiments.subjects import Subject, unity_source
from navmesh.support.arrays import Floats

TITLE = "Detours from nodes at edge midpoints"
_QUERIES = 1000
_NOTICEABLE = 5  # percent
_METHODS: dict[Method, str] = {"unity": 'our model of Unity ("unity")', "astar": 'our default ("astar")'}
_METHOD = (
    "Unity's A* gives each polygon one point, and minimises the chain of those points. Straightening cannot leave "
    'the corridor, so a wrong side of an obstacle stays wrong. Method "unity" models that with a node in the middle '
    f"of each polygon edge; Unity does not publish its exact rule. {_QUERIES:,} random queries a level compare its "
    'cost with the exact answer. The remedies are "astar", which places nodes better, and "shortest", which is exact.'
)


def run(subjects: list[Subject], seed: int) -> Finding:
    queries = [subject.queries(_QUERIES, seed) for subject in subjects]
    excess = [_excess(subject, *ends) for subject, ends in zip(subjects, queries, strict=True)]
    pooled: dict[str, Floats] = {
        method: np.concatenate([level[method] for level in excess]) for method in _METHODS
    }
    rows = [
        _summary(name, method, level[method])
        for name, level in [
            *zip((subject.name for subject in subjects), excess, strict=True),
            ("all", pooled),
        ]
        for method in _METHODS
    ]
    level, query = divmod(int(pooled["unity"].argmax()), _QUERIES)
    verdicts = [
        f"With {label}, paths are {row['mean_percent']:.2f}% over the shortest on average. "
        f"{row[f'percent_of_paths_{_NOTICEABLE}_over']:.1f}% of them are more than {_NOTICEABLE}% over, and the worst "
        f"is {row['worst_percent']:.0f}% over."
        for label, row in zip(_METHODS.values(), rows[-2:], strict=True)
    ]
    figure = _draw(pooled, subjects[level], *(ends[query] for ends in queries[level]))
    tables = {"Cost over the shortest": rows}
    return Finding("detours", TITLE, _METHOD, unity_source(subjects), verdicts, tables, figure)


def _excess(subject: Subject, starts: Floats, goals: Floats) -> dict[str, Floats]:
    def costs(method: Method) -> list[float]:
        return [path.cost for path in subject.mesh.calculate_paths(starts, goals, method=method)]

    least = costs("shortest")
    return {method: percent_over(costs(method), least) for method in _METHODS}


def _summary(level: str, method: str, excess: Floats) -> Row:
    return {
        "level": level,
        "method": method,
        "mean_percent": mean(excess),
        "median_percent": float(np.median(excess)),
        "99th_percentile": float(np.percentile(excess, 99)),
        "worst_percent": float(excess.max()),
        f"percent_of_paths_{_NOTICEABLE}_over": 100 * mean(excess > _NOTICEABLE),
    }


def _draw(excess: dict[str, Floats], subject: Subject, start: Floats, goal: Floats) -> Any:
    figure = new_figure(11, 5.2)
    spread, worst = figure.subplots(1, 2)
    for place, values in enumerate(excess.values()):
        shares = 100 * np.arange(len(values), 0, -1) / len(values)
        spread.step(np.sort(values), shares, linewidth=2, **series_style(place))
    spread.set(
        yscale="log", xlabel="detour (% over the shortest)", ylabel="paths with at least this detour (%)"
    )
    spread.set_title("Every query")
    spread.yaxis.set_major_formatter("{x:g}")
    spread.grid(color="#e4e8eb")

    plot_mesh(subject.triangulation, up=subject.mesh.up, ax=worst)
    lines = []
    labels: dict[Method, str] = {**_METHODS, "shortest": 'exact ("shortest")'}
    for place, (method, label) in enumerate(labels.items()):
        lines.append(subject.ground(subject.mesh.calculate_path(start, goal, method=method).corners))
        plot_path(worst, lines[-1], label=label, linewidth=3.4 - 0.8 * place, **series_style(place))
    zoom_to(worst, np.concatenate(lines))
    worst.yaxis.set_inverted(subject.y_down)
    worst.set_title(
        f"The model's worst: {excess['unity'].max():.0f}% over, on {subject.name}", parse_math=False
    )
    figure_legend(worst)
    return figure

"""What straightening a corridor saves."""

from typing import Any

import numpy as np

from navmesh.api.results import Path
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.plot.mesh import plot_mesh, plot_path
from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import bars, figure_legend, series_style
from navmesh.study.experiments.finding import Finding, Row, column, mean, percent_over
from navmesh.study.experiments.subjects import Subject, unity_source
from navmesh.study.funnel import portals_of
from navmesh.study.measuring import count_turns
from navmesh.study.searches.results import polyline_length
from navmesh.support.arrays import Floats

TITLE = "What the funnel saves"
_QUERIES = 100
_LABELS = ("through edge midpoints", "after the funnel")
_METHOD = (
    f'For {_QUERIES} random queries a level, the corridor that method "unity" finds is walked twice: through the '
    "midpoint of every triangle edge that it crosses, and along the taut line that the funnel gives. "
    "Paths that take a link are left out."
)


def run(subjects: list[Subject], seed: int) -> Finding:
    walks = [_both_ways(subject, seed) for subject in subjects]
    rows = [_summary(subject.name, pairs) for subject, pairs in zip(subjects, walks, strict=True)]
    whole = _summary("all", [pair for pairs in walks for pair in pairs])
    most = max(rows, key=lambda row: row["percent_saved"])
    verdicts = [
        f"The funnel takes {whole['percent_saved']:.1f}% off a path on average, and cuts the turns from "
        f"{whole['turns_before']:.1f} to {whole['turns_after']:.1f}.",
    ]
    if len(rows) > 1:
        verdicts.append(f"It saves most on {most['level']}: {most['percent_saved']:.1f}%.")
    figure = _draw(subjects[0], max(walks[0], key=lambda pair: polyline_length(pair[1]), default=()), rows)
    return Finding(
        "funnel", TITLE, _METHOD, unity_source(subjects), verdicts, {"Means": [*rows, whole]}, figure
    )


def _both_ways(subject: Subject, seed: int) -> list[tuple[Floats, Floats]]:
    paths = subject.mesh.calculate_paths(*subject.queries(_QUERIES, seed), method="unity")
    return [(_by_midpoints(subject, path), subject.ground(path.corners)) for path in paths if not path.links]


def _by_midpoints(subject: Subject, path: Path) -> Floats:
    portals = np.array(portals_of(as_complex(subject.shapes[path.corridor])), complex).reshape(-1, 2)
    start, goal = subject.ground(path.corners[[0, -1]])
    return np.vstack([start, as_rows(portals.mean(axis=1)), goal])


def _summary(level: str, pairs: list[tuple[Floats, Floats]]) -> Row:
    before, after = ([polyline_length(pair[side]) for pair in pairs] for side in (0, 1))
    turns = [mean([count_turns(pair[side]) for pair in pairs]) for side in (0, 1)]
    return {
        "level": level,
        "length_before": mean(before),
        "length_after": mean(after),
        "percent_saved": 0.0 - mean(percent_over(after, before)),  # never -0.0
        "turns_before": turns[0],
        "turns_after": turns[1],
    }


def _draw(subject: Subject, example: tuple[Floats, ...], rows: list[Row]) -> Any:
    figure = new_figure(11, 5.4)
    axes = figure.subplot_mosaic("AB;AC")
    plot_mesh(subject.triangulation, up=subject.mesh.up, ax=axes["A"]).set_title(
        f"One corridor on {subject.name}",
        parse_math=False,
    )
    axes["A"].yaxis.set_inverted(subject.y_down)
    for place, (line, label) in enumerate(zip(example, _LABELS, strict=False)):
        plot_path(axes["A"], line, label=label, **series_style(place))
    names, turns = column(rows, "level"), [column(rows, "turns_before"), column(rows, "turns_after")]
    lengths = [[100] * len(rows), [100 - saved for saved in column(rows, "percent_saved")]]
    bars(axes["B"], names, dict(zip(_LABELS, lengths, strict=True)), "length (%)")
    bars(axes["C"], names, dict(zip(_LABELS, turns, strict=True)), "turns")
    figure_legend(axes["B"])
    return figure

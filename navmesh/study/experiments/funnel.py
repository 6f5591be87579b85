"""What straightening a corridor saves."""

from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.plane import as_complex, as_rows
from navmesh.plot.mesh import ground_view, plot_path
from navmesh.plot.style import GREEN, PURPLE, new_figure
from navmesh.study.experiments.charts import bars, draw_mesh, figure_legend
from navmesh.study.experiments.finding import Finding, Row, column, mean, percent, percent_over
from navmesh.study.experiments.subjects import Subject, corners_of, source_of
from navmesh.study.funnel import portals_of
from navmesh.study.measuring import count_turns
from navmesh.study.searches.results import polyline_length
from navmesh.support.arrays import Floats

TITLE = "What the funnel saves"
_QUERIES = 100
_BEFORE, _AFTER = "through the middle of each portal", "after the funnel"
_METHOD = (
    "A search finds a corridor, which is a chain of triangles. The edges between them are portals, and the funnel "
    f"pulls a line taut through those. For {_QUERIES} random queries a level, with links off, the corridor that our "
    "model of Unity finds is walked twice: through the middle of every portal, and along the taut line. Lengths are "
    "seen from above, and a rounded corner is one turn."
)


class _Walks(NamedTuple):
    """Two walks along one corridor, seen from above."""

    by_midpoints: Floats
    taut: Floats


def run(subjects: list[Subject], seed: int) -> Finding:
    """Walks corridors on each level, before and after the funnel."""
    walks = [_walks(subject, seed) for subject in subjects]
    rows = [_row(subject, own) for subject, own in zip(subjects, walks, strict=True)]
    whole = {key: "all" if key == "level" else mean(column(rows, key)) for key in rows[0]}
    saved, before, after = (
        mean(column(rows, key)) for key in ("saved_percent", "turns_before", "turns_after")
    )
    verdicts = [
        f"The funnel takes {percent(saved)} off a path on average, and its turns go from {before:.1f} to {after:.1f}."
    ]
    if len(rows) > 1:
        most = max(rows, key=lambda row: row["saved_percent"])
        verdicts.append(f"It saves most on {most['level']}: {percent(most['saved_percent'])}.")
    figure = _draw(subjects[0], max(walks[0], key=lambda each: polyline_length(each.taut)), rows)
    tables = {"Means": rows + [whole] * (len(rows) > 1)}
    return Finding("funnel", TITLE, _METHOD, source_of(subjects), verdicts, tables, figure)


def _walks(subject: Subject, seed: int) -> list[_Walks]:
    mesh, walks = subject.plain_copy(), []
    triangles = as_complex(ground_view(corners_of(mesh), mesh.up))
    for path in mesh.calculate_paths(*subject.queries(_QUERIES, seed), method="unity"):
        portals = np.array(portals_of(triangles[path.corridor]), complex).reshape(-1, 2)
        taut = ground_view(path.corners, mesh.up)
        walks.append(_Walks(np.vstack([taut[0], as_rows(portals.mean(axis=1)), taut[-1]]), taut))
    return walks


def _row(subject: Subject, walks: list[_Walks]) -> Row:
    before, after = zip(*walks, strict=True)
    lengths_before, lengths_after = ([polyline_length(line) for line in lines] for lines in (before, after))
    radius = subject.mesh.agent_radius
    return {
        "level": subject.name,
        "length_before": mean(lengths_before),
        "length_after": mean(lengths_after),
        "saved_percent": 0.0 - mean(percent_over(lengths_after, lengths_before)),  # never -0.0
        "turns_before": mean([count_turns(line, radius) for line in before]),
        "turns_after": mean([count_turns(line, radius) for line in after]),
    }


def _draw(subject: Subject, example: _Walks, rows: list[Row]) -> Any:
    figure = new_figure(11, max(4.5, 1 + 0.55 * len(rows)))
    axes = figure.subplot_mosaic("ABC", width_ratios=(3, 1, 1))
    draw_mesh(axes["A"], subject.mesh, f"One corridor on {subject.name}", example.by_midpoints)
    plot_path(axes["A"], example.by_midpoints, label=_BEFORE, color=PURPLE)
    plot_path(axes["A"], example.taut, label=_AFTER, color=GREEN)
    labels = [text for row in rows for text in (f"{row['level']}: before", "after")]
    for place, measure in (("B", "length"), ("C", "turns")):
        values = [row[f"{measure}_{when}"] for row in rows for when in ("before", "after")]
        bars(axes[place], labels if place == "B" else [""] * len(labels), values, measure, [PURPLE, GREEN])
        axes[place].set_ylim(bottom=max(len(labels), 10) - 0.5)
        axes[place].spines["left"].set_bounds(-0.5, len(labels) - 0.5)
    figure_legend(figure, axes["A"])
    return figure

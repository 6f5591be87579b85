"""Jams where two crowds meet in a doorway."""

from typing import Any

import numpy as np
import shapely

from navmesh.api.building import from_polygons
from navmesh.crowd import Crowd
from navmesh.geometry.areas import ALL_AREAS
from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import draw_ground, figure_legend, lines
from navmesh.study.experiments.crowds import SAMPLES_A_SECOND, Journey, block_of_agents, draw_tracks, simulate
from navmesh.study.experiments.finding import OUR_MODEL, Finding, Row, column, pick
from navmesh.study.experiments.subjects import Subject

TITLE = "Jams at doors"
_RADIUS, _SECONDS = 0.5, 60
_WIDTHS = (1.5, 2.0, 3.0, 4.0)
_DOOR_MIDDLES, _DOOR_AREAS = (7, 13), (3, 4)
_COLUMNS, _ROWS = 4, 10
_RULES = ("either door", "one-way doors")
_METHOD = (
    f"Two crowds of {_COLUMNS * _ROWS} swap rooms through two doors. Avoidance is local and paths ignore other "
    "agents, so each takes the nearest door and meets the other crowd in it. The remedy paints each door with an "
    f"area, and gives each crowd an area mask that leaves it one door. The agents are {2 * _RADIUS:g} wide and get "
    f"{_SECONDS} s. Our avoidance is not Unity's, so the jam's size is our own."
)


def run(subjects: list[Subject], seed: int) -> Finding:
    journeys = {(width, rule): _journey(width, rule, seed) for width in _WIDTHS for rule in _RULES}
    rows = [
        {
            "door_width": width,
            "rule": rule,
            "agents": len(arrivals),
            "arrived": int(np.isfinite(arrivals).sum()),
            "median_seconds": float(np.median(arrivals)),
            "last_seconds": float(arrivals.max()),
        }
        for (width, rule), (_, arrivals) in journeys.items()
    ]
    verdicts = [
        f"With doors {width:g} wide, {' With one-way doors, '.join(map(_in_words, pick(rows, door_width=width)))}"
        for width in (_WIDTHS[0], _WIDTHS[-1])
    ]
    return Finding("doors", TITLE, _METHOD, OUR_MODEL, verdicts, {"Arrivals": rows}, _draw(journeys, rows))


def _in_words(row: Row) -> str:
    if row["arrived"] < row["agents"]:
        return f"{row['arrived']} of {row['agents']} agents arrive within {_SECONDS} s."
    return f"half the agents arrive in {row['median_seconds']:.0f} s and all in {row['last_seconds']:.0f} s."


def _doors(width: float) -> list[shapely.Polygon]:
    return [shapely.box(14, middle - width / 2, 16, middle + width / 2) for middle in _DOOR_MIDDLES]


def _ground(width: float) -> shapely.Geometry:
    return shapely.union_all([shapely.box(0, 0, 14, 20), shapely.box(16, 0, 30, 20), *_doors(width)])


def _journey(width: float, rule: str, seed: int) -> Journey:
    areas = list(zip(_doors(width), _DOOR_AREAS, strict=True))
    crowd = Crowd(from_polygons(_ground(width), agent_radius=_RADIUS, areas=areas))
    blocks = [block_of_agents((left, 4.15), _COLUMNS, _ROWS, seed) for left in (3, 23.1)]
    for block, barred in zip(blocks, _DOOR_AREAS, strict=True):
        mask = ALL_AREAS if rule == _RULES[0] else ALL_AREAS & ~(1 << barred)
        crowd.add_agents(block, area_mask=mask, stopping_distance=2 * _RADIUS)
    return simulate(crowd, np.concatenate(blocks[::-1]), _SECONDS)


def _draw(journeys: dict[tuple[float, str], Journey], rows: list[Row]) -> Any:
    figure = new_figure(12, 3.6)
    *maps, chart = figure.subplots(1, 3, width_ratios=(4, 4, 3))
    for ax, rule in zip(maps, _RULES, strict=True):
        draw_ground(ax, _ground(_WIDTHS[0]))
        sides = np.split(journeys[_WIDTHS[0], rule].tracks[: 10 * SAMPLES_A_SECOND + 1], 2, axis=1)
        for side, (tracks, label) in enumerate(zip(sides, ("heading right", "heading left"), strict=True)):
            draw_tracks(ax, tracks, side, label)
        ax.set_title(f"{rule.capitalize()}, {_WIDTHS[0]:g} wide: after 10 s")
    series = {rule: np.minimum(column(pick(rows, rule=rule), "last_seconds"), _SECONDS) for rule in _RULES}
    lines(chart, _WIDTHS, series, ("door width", f"seconds until all arrive ({_SECONDS}: jammed)"))
    chart.legend(frameon=False)
    figure_legend(maps[0], "lower left")
    return figure

"""Jams where two crowds meet in a doorway."""

from functools import partial
from typing import Any

import numpy as np

from navmesh.crowd import Crowd
from navmesh.geometry.areas import ALL_AREAS
from navmesh.plot.mesh import ground_view
from navmesh.plot.style import GREEN, GREY, PURPLE, new_figure
from navmesh.study.experiments import crowds
from navmesh.study.experiments.charts import bars, draw_mesh, figure_legend
from navmesh.study.experiments.crowds import SECONDS, Crossing, Journey
from navmesh.study.experiments.doorways import WIDEST_DOORWAY, two_rooms
from navmesh.study.experiments.finding import Finding, Row, column
from navmesh.study.experiments.subjects import Subject, Unsuitable, built_in_plan, on_first_that_suits

TITLE = "Jams at doors"
_MOST_AGENTS = 40  # in each crowd
_PICTURED_SECONDS = 8
_ALONE, _BOTH, _ONE_WAY = "one crowd alone", "both crowds", "a one-way door"
_METHOD = (
    "The doorway is the one that the most random paths pass through for its width. Two crowds of up to "
    f"{_MOST_AGENTS} swap places through it. Avoidance is local and paths ignore other agents, so the crowds meet in "
    "it. Where there is a way round, the remedy paints the doorway with an area that one crowd's mask forbids. The "
    f"agents get {SECONDS} s, and leave as they arrive. Our avoidance is not Unity's, so the jam's size is our own."
)


def run(subjects: list[Subject], seed: int) -> Finding:
    """Times two crowds through a level's busiest doorway."""
    stand_in = built_in_plan("two rooms", two_rooms(), agent_radius=0.5)
    return on_first_that_suits(subjects, partial(_measure, seed=seed), stand_in)


def _measure(subject: Subject, seed: int) -> Finding:
    crossing = next(crowds.crossings(subject, _MOST_AGENTS, seed), None)
    if crossing is None:
        raise Unsuitable(
            f"has no doorway in use that is under {WIDEST_DOORWAY // 2} agents wide, with room for a crowd on "
            "both sides"
        )
    most = crossing.places.shape[1]
    rules = [_ALONE, _BOTH] + [_ONE_WAY] * crossing.has_way_round
    journeys = {
        (count, rule): _journey(crossing, count, rule) for count in (most // 4, most) for rule in rules
    }
    rows = [
        {
            "agents_in_a_crowd": count,
            "case": rule,
            "agents": len(arrivals),
            "arrived": int(np.isfinite(arrivals).sum()),
            "half_arrived_after_seconds": float(np.median(arrivals)),
            "all_arrived_after_seconds": float(arrivals.max()),
        }
        for (count, rule), (_, arrivals) in journeys.items()
    ]
    alone, both, *one_way = rows[-len(rules) :]
    verdicts = [
        crossing.describe(),
        f"With one crowd of {most} alone, {_outcome(alone)}. When two such crowds meet, {_outcome(both)}.",
        f"When the doorway is one-way and the other crowd goes round, {_outcome(one_way[0])}."
        if one_way
        else "There is no short way round, so the doorway cannot be made one-way.",
    ]
    summary = (
        f"When two crowds of {most} meet in the busiest doorway, {_outcome(both)}. "
        f"With one alone, {_outcome(alone)}."
    )
    figure = _draw(crossing, {rule: journeys[most, rule] for rule in rules[1:]}, rows)
    return Finding(
        "doors", TITLE, _METHOD, subject.agent_note(), verdicts, {"Arrivals": rows}, figure, summary
    )


def _outcome(row: Row) -> str:
    if row["arrived"] < row["agents"]:
        return f"{row['arrived']} of {row['agents']} agents arrive within {SECONDS} s"
    return f"all arrive in {row['all_arrived_after_seconds']:.0f} s"


def _journey(crossing: Crossing, count: int, rule: str) -> Journey:
    crowd, (first, second) = Crowd(crossing.mesh), crossing.places[:, :count]
    crossing.add_agents(crowd, first)
    if rule == _ALONE:
        return crowds.simulate(crowd, second)
    crossing.add_agents(crowd, second, crowds.WITHOUT_DOORWAY if rule == _ONE_WAY else ALL_AREAS)
    return crowds.simulate(crowd, np.concatenate([second, first]))


def _draw(crossing: Crossing, journeys: dict[str, Journey], rows: list[Row]) -> Any:
    figure = new_figure(4 + 4 * len(journeys), 4.2)
    *maps, chart = figure.subplots(1, len(journeys) + 1, width_ratios=[3] * len(journeys) + [2])
    for ax, (rule, journey) in zip(maps, journeys.items(), strict=True):
        tracks = journey.tracks[: _PICTURED_SECONDS * crowds.SAMPLES_A_SECOND + 1]
        around = np.concatenate([ground_view(crossing.places, crossing.mesh.up).reshape(-1, 2), tracks[-1]])
        draw_mesh(ax, crossing.mesh, f"{rule.capitalize()}, after {_PICTURED_SECONDS} s", around)
        first, second = np.split(tracks, 2, axis=1)
        crowds.draw_tracks(ax, first, GREEN, "o", "one crowd")
        crowds.draw_tracks(ax, second, PURPLE, "s", "the other crowd")
    labels = [f"{row['case']}\n({row['agents']} agents)" for row in rows]
    bars(chart, labels, column(rows, "all_arrived_after_seconds"), "seconds until all arrive", GREY, SECONDS)
    figure_legend(figure, maps[0])
    return figure

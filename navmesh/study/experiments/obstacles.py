"""Obstacles that do not carve, and the price of carving."""

import copy
from functools import partial
from typing import Any

import numpy as np

from navmesh.crowd import Crowd
from navmesh.plot.style import GREEN, GREY, INK, new_figure
from navmesh.study.experiments import crowds
from navmesh.study.experiments.charts import bars, draw_mesh, figure_legend
from navmesh.study.experiments.crowds import SECONDS, Crossing, Journey
from navmesh.study.experiments.doorways import shape_over, two_rooms
from navmesh.study.experiments.finding import Finding, Row, mean
from navmesh.study.experiments.subjects import (
    Subject,
    Unsuitable,
    built_in_plan,
    heights_of,
    on_first_that_suits,
    random_trips,
)
from navmesh.study.measuring import least_seconds
from navmesh.support.words import counted, rough

TITLE = "Obstacles that do not carve, and the price of carving"
_MOST_AGENTS, _MOVES = 12, 20
_METHOD = (
    "A crate blocks the busiest doorway that has a way round. Paths ignore an obstacle that does not carve, so agents "
    "walk up to it. Unity documents that they may then stay stuck; ours look for a way round. A crate that carves is "
    f"known from the start. The agents get {SECONDS} s. The price is the median time to move a carving crate to "
    f"{_MOVES} random places, beside the time to build the mesh again."
)


def run(subjects: list[Subject], seed: int) -> Finding:
    """Blocks one of a level's doorways, with and without carving."""
    stand_in = built_in_plan("two rooms", two_rooms(), agent_radius=0.5)
    return on_first_that_suits(subjects, partial(_measure, seed=seed), stand_in)


def _measure(subject: Subject, seed: int) -> Finding:
    crossing = next(
        (each for each in crowds.crossings(subject, _MOST_AGENTS, seed) if each.has_way_round), None
    )
    if crossing is None:
        raise Unsuitable("has no busy doorway with a short way round it")
    journeys = {"does not carve": _journey(crossing, False), "carves": _journey(crossing, True)}
    plain, carved = outcomes = [
        {
            "obstacle": name,
            "agents": len(arrivals),
            "arrived": int(np.isfinite(arrivals).sum()),
            "mean_trip_seconds": mean(arrivals[np.isfinite(arrivals)]),
        }
        for name, (_, arrivals) in journeys.items()
    ]
    price = _price(subject, crossing, seed)
    verdicts = [
        crossing.describe(),
        f"When the crate does not carve, {_outcome(plain)}. When it carves, {_outcome(carved)}.",
        f"Moving a carving crate takes {rough(price['carving_ms'])} ms on {counted(price['triangles'], 'triangle')}. "
        f"Building the mesh again takes {rough(price['building_again_ms'])} ms.",
    ]
    tables = {"Agents": outcomes, "The price of carving": [price]}
    figure = _draw(crossing, journeys, price)
    return Finding("obstacles", TITLE, _METHOD, subject.agent_note(), verdicts, tables, figure)


def _outcome(row: Row) -> str:
    words = f"{row['arrived']} of {row['agents']} agents arrive"
    return f"{words}, in {row['mean_trip_seconds']:.1f} s on average" if row["arrived"] else words


def _crate(crossing: Crossing) -> Any:
    return shape_over(crossing.mesh, crossing.footprint, heights_of(crossing.mesh, crossing.doorway.jambs))


def _journey(crossing: Crossing, carving: bool) -> Journey:
    crowd = Crowd(copy.deepcopy(crossing.mesh))
    crossing.add_agents(crowd, crossing.places[0])
    crowd.add_obstacle(_crate(crossing), carving=carving)
    return crowds.simulate(crowd, crossing.places[1])


def _price(subject: Subject, crossing: Crossing, seed: int) -> Row:
    mesh = copy.deepcopy(subject.mesh)
    crate, (places, _) = mesh.add_obstacle(_crate(crossing)), random_trips(subject.mesh, _MOVES, seed)
    return {
        "triangles": subject.mesh.triangle_count,
        "carving_ms": 1e3
        * float(np.median([least_seconds(partial(crate.move_to, place), 1) for place in places])),
        "building_again_ms": 1e3 * subject.build_seconds,
    }


def _draw(crossing: Crossing, journeys: dict[str, Journey], price: Row) -> Any:
    figure = new_figure(12, 4.2)
    axes = figure.subplot_mosaic("ABC;AB.", width_ratios=(3, 3, 2), height_ratios=(1, 2))
    around = np.concatenate([journey.tracks.reshape(-1, 2) for journey in journeys.values()])
    for ax, (name, (tracks, arrivals)) in zip((axes["A"], axes["B"]), journeys.items(), strict=True):
        title = f"The crate {name}: {np.isfinite(arrivals).sum()} of {len(arrivals)} arrive"
        draw_mesh(ax, crossing.mesh, title, around)
        ax.fill(*crossing.footprint.exterior.xy, color=INK, label="crate")
        crowds.draw_tracks(ax, tracks, GREEN, "o", "where an agent ended")
    times = [price["carving_ms"], price["building_again_ms"]]
    bars(axes["C"], ["move a carving crate", "build the mesh again"], times, "time (ms)", GREY)
    figure_legend(figure, axes["A"])
    return figure

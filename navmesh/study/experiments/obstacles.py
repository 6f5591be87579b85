"""Obstacles that do not carve, and the price of carving."""

import functools
from typing import Any

import numpy as np
import shapely

from navmesh import levels
from navmesh.api.building import from_polygons
from navmesh.crowd import Crowd
from navmesh.plot.style import GREY, new_figure
from navmesh.study.experiments.charts import bars, draw_ground, figure_legend
from navmesh.study.experiments.crowds import Journey, block_of_agents, draw_tracks, simulate
from navmesh.study.experiments.finding import OUR_MODEL, Finding, Row, column, mean
from navmesh.study.experiments.subjects import Subject
from navmesh.study.measuring import least_seconds

TITLE = "Obstacles that do not carve, and the price of carving"
_RADIUS, _SECONDS = 0.5, 40
_GROUND = shapely.box(0, 0, 30, 20) - shapely.MultiPolygon(
    [shapely.box(14, 0, 16, 4), shapely.box(14, 7, 16, 16)]
)
_CRATE = shapely.box(13, 3.8, 15, 7.2)
_ROOM_COUNTS = (2, 5, 10)
_METHOD = (
    "A crate blocks the nearer of two doorways. Paths ignore an obstacle that does not carve, so agents walk up to it. "
    "Unity documents that they may then stay stuck; ours look for a way round. A crate that carves is known from the "
    f"start. The agents get {_SECONDS} s. The price is the time "
    "to move a carving crate, on levels of more and more rooms, beside the time to build the mesh again."
)


def run(subjects: list[Subject], seed: int) -> Finding:
    journeys = {"does not carve": _journey(False, seed), "carves": _journey(True, seed)}
    outcomes = [
        {
            "obstacle": name,
            "agents": len(arrivals),
            "arrived": int(np.isfinite(arrivals).sum()),
            "mean_seconds": mean(arrivals[np.isfinite(arrivals)]),
        }
        for name, (_, arrivals) in journeys.items()
    ]
    prices = [_price(count) for count in _ROOM_COUNTS]
    plain, carved, small, large = *outcomes, prices[0], prices[-1]
    verdicts = [
        f"When the crate does not carve, {plain['arrived']} of {plain['agents']} agents arrive, in "
        f"{plain['mean_seconds']:.0f} s on average. "
        f"When it carves, {carved['arrived']} do, in {carved['mean_seconds']:.0f} s.",
        f"Moving a carving crate takes {small['carve_ms']:.2g} ms on {small['triangles']:,} triangles and "
        f"{large['carve_ms']:.2g} ms on {large['triangles']:,}, where a new mesh takes "
        f"{large['rebuild_ms'] / large['carve_ms']:,.0f}× as long.",
    ]
    tables = {"Agents": outcomes, "The price of carving": prices}
    return Finding("obstacles", TITLE, _METHOD, OUR_MODEL, verdicts, tables, _draw(journeys, prices))


def _journey(carving: bool, seed: int) -> Journey:
    crowd = Crowd(from_polygons(_GROUND, agent_radius=_RADIUS))
    starts = block_of_agents((2, 3), 3, 4, seed)
    crowd.add_agents(starts, stopping_distance=_RADIUS)
    crowd.add_obstacle(_CRATE, carving=carving)
    return simulate(crowd, starts + (23, 0), _SECONDS)


def _price(room_count: int) -> Row:
    build = functools.partial(from_polygons, levels.rooms(room_count), agent_radius=_RADIUS)
    mesh = build()
    triangles = len(mesh.calculate_triangulation().triangles)
    crate, places = mesh.add_obstacle(shapely.box(7, 7, 9, 9)), mesh.random_points(20, seed=0)
    times = [least_seconds(functools.partial(crate.move_to, place), 1) for place in places]
    return {
        "triangles": triangles,
        "carve_ms": 1e3 * float(np.median(times)),
        "rebuild_ms": 1e3 * least_seconds(build, 1),
    }


def _draw(journeys: dict[str, Journey], prices: list[Row]) -> Any:
    figure = new_figure(12, 3.6)
    *maps, chart = figure.subplots(1, 3, width_ratios=(4, 4, 3))
    for ax, (name, journey) in zip(maps, journeys.items(), strict=True):
        draw_ground(ax, _GROUND)
        ax.fill(*_CRATE.exterior.xy, color=GREY, label="crate")
        draw_tracks(ax, journey.tracks, 1, "where an agent ended")
        ax.set_title(
            f"The crate {name}: {np.isfinite(journey.arrivals).sum()} of {len(journey.arrivals)} arrive"
        )
    series = {"build again": column(prices, "rebuild_ms"), "carve": column(prices, "carve_ms")}
    bars(chart, [f"{count:,}" for count in column(prices, "triangles")], series, "time (ms)", log=True)
    chart.set_xlabel("triangles")
    chart.legend(frameon=False)
    figure_legend(maps[0], "lower left")
    return figure

"""One bake for each agent size, against one mesh that serves them all."""

import functools
from typing import Any

from navmesh.api.baking import bake
from navmesh.api.results import PathStatus
from navmesh.plot.style import new_figure
from navmesh.query.filters import QueryFilter
from navmesh.study.experiments.charts import bars, figure_legend
from navmesh.study.experiments.doorways import Doorways, lifted
from navmesh.study.experiments.finding import OUR_MODEL, Finding, Row, column, mean, percent_over
from navmesh.study.experiments.subjects import Subject
from navmesh.study.measuring import held_bytes, least_seconds
from navmesh.support.words import counted

TITLE = "One bake for each agent size"
_RADII = (0.25, 0.5, 0.75, 1.0, 1.5)
_WIDTHS = (0.9, 1.3, 1.4, 1.8, 1.9, 2.4, 2.8, 3.6, 4.4)
_WAYS = ("a bake for each radius", "one mesh, with QueryFilter(clearance)")
_METHOD = (
    f"Unity needs a mesh for each radius. A hall with {len(_WIDTHS)} doorways, from {_WIDTHS[0]} to {_WIDTHS[-1]} "
    f"wide, is baked for {len(_RADII)} radii at the default voxel size. The remedy bakes for the smallest only, "
    "and passes the radius with each query. Each agent tries every doorway; lengths are compared where both pass."
)


def run(subjects: list[Subject], seed: int) -> Finding:
    level = Doorways(_WIDTHS, seed)
    ends = lifted(level.hall), lifted(level.closets)
    shared = bake(level.solids, agent_radius=_RADII[0], max_slope=30)
    # On another mesh, so that compiling is not timed below.
    bake(level.solids, max_slope=30).calculate_paths(*ends, filter=QueryFilter(clearance=_RADII[-1]))
    rows = []
    for radius in _RADII:
        build = functools.partial(bake, level.solids, agent_radius=radius, max_slope=30, workers=1)
        own = build()
        queries = [
            functools.partial(own.calculate_paths, *ends),
            functools.partial(shared.calculate_paths, *ends, filter=QueryFilter(clearance=radius)),
        ]
        bytes_before, first_use = held_bytes(shared), least_seconds(queries[1], 1)
        baked, filtered = (query() for query in queries)
        passed = [paths.status == PathStatus.COMPLETE for paths in (baked, filtered)]
        both = passed[0] & passed[1]
        rows.append(
            {
                "radius": radius,
                "doorways_that_fit": int((level.widths > 2 * radius).sum()),
                "passed_with_own_bake": int(passed[0].sum()),
                "passed_with_filter": int(passed[1].sum()),
                "passed_wrongly_with_filter": int((passed[1] & (level.widths < 2 * radius)).sum()),
                "filter_percent_longer": mean(percent_over(filtered.lengths[both], baked.lengths[both])),
                "filter_time_ratio": least_seconds(queries[1]) / least_seconds(queries[0]),
                "bake_ms": 1e3 * least_seconds(build, 2),
                "memory_kB": held_bytes(own) / 1e3,
                "filter_first_use_ms": 1e3 * first_use,
                "filter_extra_kB": (held_bytes(shared) - bytes_before) / 1e3,
            }
        )
    return Finding("radii", TITLE, _METHOD, OUR_MODEL, _verdicts(rows), {"By radius": rows}, _draw(rows))


def _costs(rows: list[Row]) -> dict[str, tuple[float, float]]:
    """What all the radii cost together, in each of the two ways."""
    keys = {
        "time to set up (ms)": ("bake_ms", "filter_first_use_ms"),
        "memory (kB)": ("memory_kB", "filter_extra_kB"),
    }
    return {
        label: (sum(column(rows, baked)), rows[0][baked] + sum(column(rows, extra)))
        for label, (baked, extra) in keys.items()
    }


def _verdicts(rows: list[Row]) -> list[str]:
    total = {key: sum(column(rows, key)) for key in rows[0]}
    wrongly = total["passed_wrongly_with_filter"]
    time, memory = (own / shared for own, shared in _costs(rows).values())
    return [
        f"{len(rows)} bakes take {time:.1f}× the time and {memory:.1f}× the memory of one shared mesh, counting "
        "what that prepares on the first query for each radius.",
        f"Of the {total['doorways_that_fit']} cases where an agent fits a doorway, its own bake lets it through in "
        f"{total['passed_with_own_bake']} and the shared mesh in "
        f"{total['passed_with_filter'] - wrongly}. The shared mesh "
        + (
            f"also lets an agent through a doorway that is too narrow in {counted(wrongly, 'case')}."
            if wrongly
            else "never lets an agent through a doorway that is too narrow."
        ),
        f"A query with a larger radius takes {mean(column(rows[1:], 'filter_time_ratio')):.1f}× the time of one on "
        f"its own bake, and its length differs by {mean(column(rows[1:], 'filter_percent_longer')):+.1f}%.",
    ]


def _draw(rows: list[Row]) -> Any:
    figure = new_figure(11, 3.8)
    doors, *costs = figure.subplots(1, 3, width_ratios=(3, 1, 1))
    keys = ("passed_with_own_bake", "passed_with_filter", "doorways_that_fit")
    series = {name: column(rows, key) for name, key in zip((*_WAYS, "truly wide enough"), keys, strict=True)}
    bars(doors, [f"{radius:g}" for radius in _RADII], series, f"doorways passed, of {len(_WIDTHS)}")
    doors.set_xlabel("agent radius")
    for ax, (label, totals) in zip(costs, _costs(rows).items(), strict=True):
        bars(ax, ["all radii"], {way: [total] for way, total in zip(_WAYS, totals, strict=True)}, label)
    figure_legend(doors)
    return figure

"""A mesh for each agent size, against one mesh that serves them all."""

import copy
from functools import partial
from typing import Any

from navmesh.api.results import PathStatus
from navmesh.errors import EmptyMeshError
from navmesh.plot.style import GREEN, PURPLE, new_figure
from navmesh.query.filters import QueryFilter
from navmesh.study.experiments.charts import bars
from navmesh.study.experiments.doorways import hall_of_doorways
from navmesh.study.experiments.finding import Finding, Row, column, mean, percent, percent_over
from navmesh.study.experiments.subjects import (
    Kind,
    Subject,
    Unsuitable,
    built_in_plan,
    on_first_that_suits,
    random_trips,
    unsuitable_if_it_fails,
)
from navmesh.study.measuring import clearance_bytes, held_bytes, least_seconds, timed
from navmesh.support.words import rough

TITLE = "One mesh for each agent size"
_RADIUS_SCALES = (1.5, 2, 3)
_TRIPS = 200
_METHOD = (
    "Unity needs a mesh for each agent radius. Here the level gets one for agents 1.5, 2 and 3 times as wide as its "
    "own. The remedy keeps the first mesh only, and passes the radius with each query, as QueryFilter(clearance). "
    f"Both try up to {_TRIPS} random trips between places where the wider agent has room. The shared mesh's set-up "
    "and memory are what its first queries for that radius add. Lengths are compared "
    "where both make the trip."
)
_CHARTS = {
    "trips_made": "trips made",
    "set_up_ms": "set-up (ms)",
    "memory_kB": "memory (kB)",
    "query_us": "query (µs)",
}
_OWN, _SHARED = "its own", "shared"


def run(subjects: list[Subject], seed: int) -> Finding:
    """Sends wider agents over a level, each on a mesh of its own and on a shared one."""
    stand_in = built_in_plan("a hall of doorways", hall_of_doorways(seed), agent_radius=0.5)
    return on_first_that_suits(subjects, partial(_measure, seed=seed), stand_in)


def _measure(subject: Subject, seed: int) -> Finding:
    rows: list[Row] = []
    with unsuitable_if_it_fails("built for a wider agent"):
        for scale in _RADIUS_SCALES:
            try:
                rows += _both_ways(subject, scale * subject.agent_radius, seed)
            except EmptyMeshError:
                if not rows:
                    raise
    if not rows:
        raise Unsuitable(
            f"has no room for an agent of radius {rough(_RADIUS_SCALES[0] * subject.agent_radius)}"
        )
    own, shared = (
        {key: sum(column(side, key)) for key in (*_CHARTS, "trips", "trips_only_it_made")}
        for side in (rows[::2], rows[1::2])
    )
    reaches = [
        f"An agent of radius {row['radius']:.3g} has room on {percent(row['ground_with_room_percent'])} of the ground, "
        f"and can make {percent(100 * row['trips_made'] / row['trips'])} of the trips between such places."
        for row in rows[1::2]
    ]
    verdicts = [
        *reaches,
        f"Meshes of their own take {rough(own['set_up_ms'])} ms to build and {rough(own['memory_kB'])} kB in all. "
        f"Sharing one adds {rough(shared['set_up_ms'])} ms and {rough(shared['memory_kB'])} kB, and a query takes "
        f"{rough(shared['query_us'] / own['query_us'])} times as long.",
        f"Of {own['trips']} trips, {own['trips_only_it_made']} are made only on an agent's own mesh, and "
        f"{shared['trips_only_it_made']} only on the shared one.",
    ]
    source = subject.agent_note()
    if subject.kind is Kind.FINISHED:
        source += (
            " It is a finished mesh with no walls to bake, so the wider meshes are its own ground, shrunk."
        )
    return Finding(
        "radii", TITLE, _METHOD, source.strip(), verdicts, {"By radius": rows}, _draw(rows), reaches[-1]
    )


def _both_ways(subject: Subject, radius: float, seed: int) -> list[Row]:
    """Returns a row for the agent's own mesh and one for the shared mesh, or none if the agent has no room."""
    narrow, wide = subject.agent_mesh, QueryFilter(clearance=radius)
    own, build_seconds = timed(partial(subject.mesh_for, radius))
    count, areas = subject.affordable(_TRIPS), narrow.island_areas()
    points = own.random_points(20 * count, seed=seed)
    points = points[narrow.islands_at(points) == max(areas, key=areas.__getitem__)]
    if len(points) < 2:
        return []
    count = min(count, len(points) // 2)
    starts, goals = points[:count], points[count : 2 * count]

    copy.deepcopy(narrow).calculate_paths(starts, goals, filter=wide)  # loads the kernels
    shared = copy.deepcopy(narrow)
    shared.calculate_paths(starts, goals)
    searches = {
        _OWN: partial(own.calculate_paths, starts, goals),
        _SHARED: partial(shared.calculate_paths, starts, goals, filter=wide),
    }
    first_rounds = {name: timed(search) for name, search in searches.items()}
    made = {name: paths.status == PathStatus.COMPLETE for name, (paths, _) in first_rounds.items()}
    ground, _ = random_trips(narrow, 1000, seed)
    both, rows = made[_OWN] & made[_SHARED], []
    for name, (paths, first_seconds) in first_rounds.items():
        seconds, is_own = least_seconds(searches[name], 2), name == _OWN
        rows.append(
            {
                "radius": radius,
                "mesh": name,
                "ground_with_room_percent": 100
                * mean(own.contains(ground) if is_own else shared.contains(ground, filter=wide)),
                "trips": len(starts),
                "trips_made": int(made[name].sum()),
                "trips_only_it_made": int((made[name] & ~both).sum()),
                "longer_than_on_its_own_percent": mean(
                    percent_over(paths.lengths[both], first_rounds[_OWN][0].lengths[both])
                ),
                "set_up_ms": 1e3 * (build_seconds * is_own + max(0, first_seconds - seconds)),
                "memory_kB": (held_bytes(own) if is_own else clearance_bytes(shared)) / 1e3,
                "query_us": 1e6 * seconds / len(starts),
            }
        )
    return rows


def _draw(rows: list[Row]) -> Any:
    figure = new_figure(12, 0.9 + 0.32 * len(rows))
    labels = [f"radius {row['radius']:.3g}, {row['mesh']} mesh" for row in rows]
    for ax, (key, title) in zip(figure.subplots(1, len(_CHARTS), sharey=True), _CHARTS.items(), strict=True):
        bars(ax, labels, column(rows, key), title, [PURPLE, GREEN])
    return figure

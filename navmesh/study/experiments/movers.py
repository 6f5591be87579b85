"""Moving against planning, among rolling carts."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely import affinity

from navmesh import levels
from navmesh.api.building import from_polygons
from navmesh.plot.mesh import ground_view
from navmesh.plot.style import INK, new_figure
from navmesh.study.experiments.charts import draw_ground, figure_legend, lines, series_style
from navmesh.study.experiments.doorways import busy_place
from navmesh.study.experiments.finding import Finding, Row, column, listed, mean, pick
from navmesh.study.experiments.subjects import (
    Subject,
    built_in_plan,
    on_first_that_suits,
    random_trips,
    unsuitable_if_it_fails,
)
from navmesh.study.moving.movers import MOVERS
from navmesh.study.moving.walking import Walk, walk
from navmesh.support.arrays import Floats
from navmesh.support.words import counted, rough

TITLE = "Moving against planning"
_RATES = (0, 0.5, 2)
_TRIALS = 8
_SIDE, _AREA_A_CART = 40, 150  # in the movers' units
_RADIUS = 0.4  # the level's agent, in those units. A planner keeps a little less from the walls
_NAMES = {
    "wall_follower": "the wall follower",
    "convex_hulls": "the hull follower",
    "plan_once": "the one that plans once",
    "replan": "the replanner",
    "hybrid": "the hybrid",
}
_METHOD = (
    "Five movers make one trip. The wall follower sees four steps ahead, heads for the goal and follows walls. The "
    "hull follower does too, but sees obstacles as their convex hulls. One mover plans once and walks blind. The "
    "replanner carves and plans again whenever a cart moves. The hybrid plans round the walls and steers round "
    f"carts. They walk first with no carts, and then {_TRIALS} times among carts at each rate of change. A change "
    "rolls one cart by two steps. A walk fails by collision, or after 400 steps. Steering runs in Python and "
    "planning in compiled code, so compare how their times grow rather than their sizes."
)


class _Course(NamedTuple):
    """The ground and the trip, in the movers' units."""

    ground: Any
    start: Floats
    goal: Floats
    unit: float  # in the level's own units


def run(subjects: list[Subject], seed: int) -> Finding:
    """Sends the five movers across a part of a level."""
    return on_first_that_suits(
        subjects, partial(_measure, seed=seed), built_in_plan("a U-shaped trap", levels.u_trap())
    )


def _measure(subject: Subject, seed: int) -> Finding:
    with unsuitable_if_it_fails("crossed among carts"):
        course = _Course(levels.u_trap(), np.array([4, 20]), np.array([36, 20]), 1)
        course = _course_on(subject, seed) if subject.is_given else course
        carts = max(1, int(course.ground.area // _AREA_A_CART))
        cross = partial(walk, course.ground, course.start, course.goal)
        cross(mover="replan", carts=carts, changes_per_step=1, max_steps=9)  # loads the kernels that carve
        alone = {mover: cross(mover=mover) for mover in MOVERS}
        rows = []
        for mover in MOVERS:
            for rate in _RATES:
                seeds = range(_TRIALS * seed, _TRIALS * (seed + 1))
                walks = [cross(mover=mover, carts=carts, changes_per_step=rate, seed=each) for each in seeds]
                rows.append({"mover": _NAMES[mover], "changes_per_step": rate, **_means(walks, course.unit)})
    without_carts = [{"mover": _NAMES[mover], **_means([one], course.unit)} for mover, one in alone.items()]
    source = (
        f"They cross a square {rough(_SIDE * course.unit)} wide of its largest floor, by the most roundabout of some "
        f"random trips. {subject.agent_note()}"
    ).strip() * subject.is_given
    figure = _draw(course, alone, rows, carts, subject.mesh.y_down)
    tables = {"With no carts": without_carts, "Among carts": rows}
    return Finding("movers", TITLE, _METHOD, source, _verdicts(without_carts, rows, carts), tables, figure)


def _course_on(subject: Subject, seed: int) -> _Course:
    """Cuts a square out of a level, scales it to the movers' size, and picks a trip that is far from straight."""
    unit, mesh = subject.agent_radius / _RADIUS, subject.mesh
    triangles = np.asarray(shapely.polygons(ground_view(subject.one_floor(), mesh.up) / unit))
    triangles = triangles[shapely.area(triangles) > 0]
    place = shapely.Point(busy_place(subject, seed) / unit)
    middle = shapely.get_coordinates(triangles[shapely.distance(triangles, place).argmin()].centroid)[0]
    low, high = shapely.total_bounds(triangles).reshape(2, 2) + [[-_RADIUS], [_RADIUS]]
    corner = np.maximum(np.minimum(middle - _SIDE / 2, high - _SIDE), low)
    square = shapely.box(*corner, *(corner + _SIDE))
    floor = shapely.union_all(triangles[shapely.intersects(triangles, square)])
    floor = floor.buffer(0.95 * mesh.agent_radius / unit, join_style="mitre")  # a mover is a point
    ground = max(shapely.get_parts(floor.simplify(0.02) & square), key=lambda part: part.area)
    roomy = from_polygons(ground, agent_radius=0.9 * _RADIUS)
    starts, goals = random_trips(roomy, 50, seed)
    lengths = roomy.calculate_paths(starts, goals).lengths
    best = ((lengths - np.linalg.norm(goals - starts, axis=1) / 1.1) * (lengths < 1.5 * _SIDE)).argmax()
    return _Course(ground, starts[best], goals[best], unit)


def _means(walks: list[Walk], unit: float) -> Row:
    return {
        "walks": len(walks),
        "failures": sum(not one.arrived for one in walks),
        "distance": unit * mean([one.distance for one in walks if one.arrived]),
        "plans": mean([one.plans for one in walks]),
        "computing_ms": 1e3 * mean([one.seconds for one in walks]),
    }


def _verdicts(without_carts: list[Row], rows: list[Row], carts: int) -> list[str]:
    still, busy = (pick(rows, changes_per_step=rate) for rate in (_RATES[0], _RATES[-1]))
    distances = [
        f"{row['mover']} " + (f"walks {row['distance']:.1f}" if math.isfinite(row["distance"]) else "fails")
        for row in without_carts[:3]
    ]
    growth = [
        f"{after['mover']} makes {counted(after['plans'], 'plan', 1)} and takes "
        f"{rough(after['computing_ms'] / before['computing_ms'])} times its computing on a still map"
        for before, after in zip(still[3:], busy[3:], strict=True)
    ]
    failures = [f"{row['failures']} for {row['mover']}" for row in busy]
    return [
        f"With no carts, {listed(distances)}.",
        f"Among {counted(carts, 'cart')}, at {_RATES[-1]} changes a step, the failures in {_TRIALS} walks are "
        f"{listed(failures)}.",
        f"At that rate, {'; '.join(growth)}.",
    ]


def _draw(course: _Course, alone: dict[str, Walk], rows: list[Row], carts: int, y_down: bool) -> Any:
    figure = new_figure(11, 6.4)
    axes = figure.subplot_mosaic("AB;AC;AD", width_ratios=(5, 4))
    draw_ground(axes["A"], affinity.scale(course.ground, course.unit, course.unit, origin=(0, 0)))
    axes["A"].yaxis.set_inverted(y_down)
    axes["A"].set_title("With no carts, from the dot to the star", fontsize=10)
    for place, one in enumerate(alone.values()):
        axes["A"].plot(*(course.unit * one.points.T), linewidth=3.4 - 0.55 * place, **series_style(place))
    for end, marker, size in ((course.start, "o", 9), (course.goal, "*", 15)):
        axes["A"].plot(*(course.unit * end), marker, color=INK, markersize=size, markeredgecolor="white")
    charts = {
        "distance": "distance walked",
        "failures": f"failures in {_TRIALS}",
        "computing_ms": "computing (ms)",
    }
    for panel, (key, label) in zip("BCD", charts.items(), strict=True):
        series = {name: column(pick(rows, mover=name), key) for name in _NAMES.values()}
        lines(axes[panel], _RATES, series, "changes a step" * (panel == "D"), label)
    axes["B"].set_title(f"Among {counted(carts, 'cart')}", fontsize=10)
    figure_legend(figure, axes["B"])
    return figure

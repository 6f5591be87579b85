"""Moving against planning, on a U-shaped trap among rolling carts."""

from typing import Any

from navmesh import levels
from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import draw_ground, figure_legend, lines, series_style
from navmesh.study.experiments.finding import Finding, Row, column, mean, pick
from navmesh.study.experiments.subjects import Subject
from navmesh.study.moving.movers import MOVERS
from navmesh.study.moving.walking import Walk, walk
from navmesh.support.words import counted

TITLE = "Moving against planning"
_START, _GOAL = (4, 20), (36, 20)
_RATES = (0, 0.1, 0.5, 2)
_CARTS, _TRIALS = 10, 8
_METHOD = (
    "Five movers cross a field with a U in their way. The wall follower sees 2 units ahead, heads for the goal "
    "and follows walls. The next sees obstacles as their convex hulls. One plans once and walks blind; one "
    "carves and plans again whenever a cart moves; the hybrid plans round the U and steers round carts. "
    f"They walk first with no carts, then {_TRIALS} times at each rate among {_CARTS} carts. A change rolls one "
    "cart by one unit. A walk fails by collision, or after 400 steps. Steering runs in Python and planning in "
    "compiled code, so compare how their times grow rather than their sizes."
)


def run(subjects: list[Subject], seed: int) -> Finding:
    ground = levels.u_trap()
    alone = {mover: walk(ground, _START, _GOAL, mover=mover) for mover in MOVERS}
    walk(ground, _START, _GOAL, mover="replan", carts=1, changes_per_step=1, max_steps=9)  # compiles carving
    rows = []
    for mover in MOVERS:
        for rate in _RATES:
            options: dict[str, Any] = {"mover": mover, "carts": _CARTS, "changes_per_step": rate}
            walks = [
                walk(ground, _START, _GOAL, seed=_TRIALS * seed + trial, **options)
                for trial in range(_TRIALS)
            ]
            rows.append({"mover": _label(mover), "changes_per_step": rate, **_summary(walks)})
    tables = {
        "The U alone": [{"mover": _label(mover), **_summary([one])} for mover, one in alone.items()],
        "Among carts": rows,
    }
    source = "Measured on a generated level."
    return Finding(
        "movers", TITLE, _METHOD, source, _verdicts(alone, rows), tables, _draw(ground, alone, rows)
    )


def _label(mover: str) -> str:
    return mover.replace("_", " ")


def _summary(walks: list[Walk]) -> Row:
    return {
        "walks": len(walks),
        "failures": sum(not one.arrived for one in walks),
        "distance": mean([one.distance for one in walks if one.arrived]),
        "plans": mean([one.plans for one in walks]),
        "ms_computing": 1e3 * mean([one.seconds for one in walks]),
    }


def _verdicts(alone: dict[str, Walk], rows: list[Row]) -> list[str]:
    slow, fast = (
        {row["mover"]: row for row in pick(rows, changes_per_step=rate)} for rate in (_RATES[0], _RATES[-1])
    )
    failures = ", ".join(f"{mover} {row['failures']}" for mover, row in fast.items())
    growth = {
        mover: fast[mover]["ms_computing"] / slow[mover]["ms_computing"] for mover in ("replan", "hybrid")
    }
    return [
        f"With the U alone, the wall follower walks {alone['wall_follower'].distance:.1f}. With convex hulls it walks "
        f"{alone['convex_hulls'].distance:.1f}, and a planned path is {alone['plan_once'].distance:.1f} long.",
        f"At {_RATES[-1]} changes a step, the failures in {_TRIALS} walks are: {failures}.",
        f"From a still map to that rate, replanning goes from {counted(slow['replan']['plans'], 'plan')} to "
        f"{fast['replan']['plans']:.0f} and takes {growth['replan']:.1f}× the computing. The hybrid makes "
        f"{fast['hybrid']['plans']:.1f} plans, takes {growth['hybrid']:.1f}× its own, and walks "
        f"{fast['hybrid']['distance']:.1f} against {fast['replan']['distance']:.1f}.",
    ]


def _draw(ground: Any, alone: dict[str, Walk], rows: list[Row]) -> Any:
    figure = new_figure(11, 6.4)
    axes = figure.subplot_mosaic("AB;AC;AD", width_ratios=(5, 4))
    draw_ground(axes["A"], ground)
    axes["A"].set_title("The U alone (the three planners coincide)" if _coincide(alone) else "The U alone")
    for place, one in enumerate(alone.values()):
        axes["A"].plot(*one.points.T, linewidth=3.4 - 0.55 * place, **series_style(place))
    for name, (x, y) in {"start": _START, "goal": _GOAL}.items():
        axes["A"].annotate(name, (x, y), (18 if x > 20 else -18, -3), textcoords="offset points", ha="center")
    charts = {
        "distance": "distance walked",
        "failures": f"failures in {_TRIALS}",
        "ms_computing": "computing (ms)",
    }
    for name, (key, label) in zip("BCD", charts.items(), strict=True):
        series = {mover: column(pick(rows, mover=mover), key) for mover in map(_label, MOVERS)}
        lines(axes[name], _RATES, series, ("changes a step" * (name == "D"), label), log=name == "D")
    axes["B"].set_title(f"Among {_CARTS} carts")
    figure_legend(axes["B"])
    return figure


def _coincide(alone: dict[str, Walk]) -> bool:
    return abs(alone["hybrid"].distance / alone["plan_once"].distance - 1) < 0.01

"""The few kinds of chart that experiments draw. Series differ in marker or hatching as well as in colour."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from navmesh.plot.style import BLUE, GREEN, INK, ORANGE, PURPLE, VERMILION

SERIES_COLOURS = (VERMILION, BLUE, GREEN, ORANGE, PURPLE)
_MARKERS, _HATCHES, _DASHES = "os^Dv", ("", "/", ".", "-", "x"), ("-", "--", "-.", ":", "-")


def series_style(place: int) -> dict[str, Any]:
    return {"color": SERIES_COLOURS[place % 5], "linestyle": _DASHES[place % 5]}


def bars(ax: Any, groups: Sequence[str], series: Mapping[str, Any], label: str, *, log: bool = False) -> None:
    """A group of bars for each name, with one bar for each series. The names may be a user's, so stay text."""
    width = 0.8 / len(series)
    for place, (name, values) in enumerate(series.items()):
        middles = np.arange(len(groups)) - 0.4 + (place + 0.5) * width
        ax.bar(
            middles,
            values,
            width,
            label=name,
            color=SERIES_COLOURS[place],
            hatch=_HATCHES[place],
            edgecolor="white",
        )
    crowded = len(groups) * max(map(len, groups)) > 40
    ax.set_xticks(
        range(len(groups)), groups, parse_math=False, **({"rotation": 30, "ha": "right"} if crowded else {})
    )
    _finish(ax, label, log)


def lines(
    ax: Any, steps: Sequence[float], series: Mapping[str, Any], axes: tuple[str, str], *, log: bool = False
) -> None:
    """A line for each series, over evenly spaced steps. `axes` holds the two labels."""
    for place, (name, values) in enumerate(series.items()):
        ax.plot(values, marker=_MARKERS[place], markersize=5, label=name, **series_style(place))
    ax.set_xticks(range(len(steps)), [f"{step:.3g}" for step in steps])
    ax.set_xlabel(axes[0])
    _finish(ax, axes[1], log)
    if not log:
        ax.set_ylim(bottom=-0.05 * ax.get_ylim()[1])  # so that a line at 0 shows


def figure_legend(ax: Any, place: str = "lower center") -> None:
    """The legend of `ax`, for its whole figure."""
    handles, labels = ax.get_legend_handles_labels()
    ax.figure.legend(handles, labels, loc=f"outside {place}", ncols=min(len(labels), 5), frameon=False)


def draw_ground(ax: Any, ground: Any) -> None:
    """The walls of a shapely geometry, with what is not ground filled in."""
    from shapely.plotting import plot_polygon

    if not (solid := ground.envelope - ground).is_empty:
        plot_polygon(solid, ax, add_points=False, facecolor=INK, linewidth=0)
    left, bottom, right, top = ground.bounds
    ax.set(xlim=(left, right), ylim=(bottom, top), xlabel="x", ylabel="y", aspect="equal")
    ax.grid(False)


def _finish(ax: Any, label: str, log: bool) -> None:
    ax.set_ylabel(label)
    if log:
        ax.set_yscale("log")
        low, high = np.log10(ax.get_ylim())
        ax.set_ylim(10 ** np.floor(low), 10 ** max(high, np.floor(low) + 1))
        ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        if high - low < 2:
            ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.yaxis.set_minor_formatter(NullFormatter())
    else:
        ax.set_ylim(bottom=min(0, ax.dataLim.y0))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#e4e8eb")
    ax.set_axisbelow(True)

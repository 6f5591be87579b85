"""The few kinds of chart that experiments draw.

Within a figure, a colour has one meaning. Bars always start from zero on an even scale, and carry their values.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from shapely.plotting import plot_polygon

from navmesh.api.navmesh import NavMesh
from navmesh.plot.mesh import floors_stack, ground_view, zoom_to
from navmesh.plot.style import BLUE, GREEN, INK, ORANGE, PLAIN_GROUND, PURPLE, VERMILION
from navmesh.study.experiments.doorways import wall_edges
from navmesh.study.experiments.subjects import corners_of
from navmesh.support.arrays import Floats
from navmesh.support.words import rough

MESH_COLOUR, GRID_COLOUR = BLUE, GREEN
METHOD_COLOURS = {"unity": VERMILION, "astar": MESH_COLOUR, "shortest": INK}
METHOD_NAMES = {"unity": "our model of Unity", "astar": "our default search", "shortest": "our exact search"}

_SERIES_COLOURS = (VERMILION, BLUE, GREEN, ORANGE, PURPLE)
_MARKERS, _DASHES = "os^Dv", ("-", "--", "-.", ":", "-")
_RULE, _TRIANGLE_EDGE, _WALL = "#e4e8eb", "#cdcdcd", "#6a747b"
_MOST_OUTLINED = 5000  # triangles


def series_style(place: int) -> dict[str, Any]:
    """Returns the colour and the dashes of the line that `lines` draws for the series at this place."""
    return {"color": _SERIES_COLOURS[place], "linestyle": _DASHES[place]}


def bars(
    ax: Any, labels: Sequence[str], values: Sequence[float], title: str, colours: Any, limit: float = np.inf
) -> None:
    """Draws a horizontal bar for each label, from the top down.

    A value that is NaN has a dash for a bar. One that is over `limit` stops there, and says so.
    """
    lengths = np.nan_to_num(np.minimum(values, limit))
    drawn = ax.barh(range(len(labels)), lengths, 0.72, color=colours)
    texts = [
        "–" if np.isnan(value) else f"over {limit:g}" if value > limit else rough(round(value, 3))
        for value in values
    ]
    ax.bar_label(drawn, texts, padding=3, fontsize=9)
    ax.set_yticks(range(len(labels)), labels, parse_math=False, fontsize=9)  # a label may be a user's
    ax.set(xlim=(0, 1.3 * lengths.max() or 1), ylim=(len(labels) - 0.5, -0.5), xticks=[])
    ax.set_title(title, loc="left", fontsize=10, parse_math=False)
    ax.tick_params(length=0)
    ax.spines[["top", "right", "bottom"]].set_visible(False)


def lines(ax: Any, steps: Sequence[float], series: Mapping[str, Any], x_label: str, y_label: str) -> None:
    """Draws a line for each series, over evenly spaced steps and from zero."""
    for place, (name, values) in enumerate(series.items()):
        ax.plot(
            values, marker=_MARKERS[place], markersize=5, label=name, clip_on=False, **series_style(place)
        )
    ax.set_xticks(range(len(steps)), [f"{step:.3g}" for step in steps])
    ax.set(xlabel=x_label, ylabel=y_label, ylim=(0, 1.08 * ax.get_ylim()[1]))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=_RULE)
    ax.set_axisbelow(True)


def figure_legend(figure: Any, *axes: Any) -> None:
    """Puts one legend for these axes under the figure."""
    handles = {
        label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=5, frameon=False)


def draw_mesh(ax: Any, mesh: NavMesh, title: str, around: Floats, brightness: Floats | None = None) -> None:
    """Draws a mesh in grey from above, which leaves the colours to what is drawn over it.

    The view narrows to the points `around`, which are in the ground plane. `brightness` has a shade for each triangle.
    """
    triangles, walls = (list(ground_view(shapes, mesh.up)) for shapes in (corners_of(mesh), wall_edges(mesh)))
    faces: Any = PLAIN_GROUND if brightness is None else np.repeat(brightness[:, None], 3, axis=1)
    edges = _TRIANGLE_EDGE if brightness is None and len(triangles) < _MOST_OUTLINED else faces
    ax.add_collection(PolyCollection(triangles, facecolors=faces, edgecolors=edges, linewidths=0.4))
    ax.add_collection(LineCollection(walls, colors=_WALL, linewidths=0.7))
    ax.autoscale_view()
    zoom_to(ax, around)
    ax.set(aspect="equal", xlabel="x", ylabel="z" if mesh.up == "y" else "y")
    if floors_stack(mesh.calculate_triangulation(), mesh.up):
        ax.set_xlabel("x (some floors lie over others)")
    ax.yaxis.set_inverted(mesh.y_down)
    ax.set_title(title, fontsize=10, parse_math=False)


def draw_ground(ax: Any, ground: Any) -> None:
    """Draws a shapely geometry, with what is not ground filled in."""
    if not (solid := ground.envelope - ground).is_empty:
        plot_polygon(solid, ax, add_points=False, facecolor=INK, linewidth=0)
    left, bottom, right, top = ground.bounds
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.grid(False)

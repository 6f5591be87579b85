"""Marked and labelled points on a picture of a mesh."""

from collections.abc import Sequence
from typing import Any

from matplotlib.patheffects import withStroke

from navmesh.plot.style import INK
from navmesh.support.arrays import Floats


def mark_points(
    ax: Any, points: Floats, labels: Sequence[str] = (), *, color: str = INK, marker: str = "o"
) -> None:
    """`points` are as the axes take them. Labels are shown as they are, never as mathematics."""
    ax.plot(*points.T, marker, color=color, markersize=8, markeredgecolor="white", zorder=6)
    style = {"color": color, "fontsize": 9, "parse_math": False, "zorder": 7, "verticalalignment": "bottom"}
    for point, label in zip(points, labels, strict=False):
        ax.text(*point, f"  {label}", path_effects=[withStroke(linewidth=3, foreground="white")], **style)

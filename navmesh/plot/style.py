"""Colours and figures that every picture shares. The strong colours are Okabe and Ito's colour-blind set."""

import io
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
SKY, PURPLE, YELLOW = "#56b4e9", "#cc79a7", "#f0e442"
INK, GREY, EDGE = "#22303a", "#8a949b", "#8fb4cc"

LINK = PURPLE
PLAIN_GROUND = "#ececec"
PATH_COLOURS = (VERMILION, BLUE, GREEN, INK, ORANGE)
HEIGHT_COLOURS = ("#7fa87c", "#b5c48c", "#ded3a0", "#cfa983", "#ad8b7a")  # from low to high
AREA_COLOURS = ("#d9ecf8", "#f5d28a", "#8fd3bf", "#e6bcd6", "#f6f0a0", "#7fb0d6", "#e8a67a", "#bcbcbc")


def new_figure(width: float, height: float) -> Figure:
    """Returns a figure of this size in inches, which pyplot knows nothing about."""
    figure = Figure((width, height), dpi=100, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def figure_bytes(figure: Figure) -> bytes:
    """Returns the figure as the bytes of a PNG file."""
    file = io.BytesIO()
    FigureCanvasAgg(figure).print_png(file)  # savefig would draw it twice
    return file.getvalue()


def legend_below(ax: Any, handles: Any = None, columns: int = 4) -> None:
    """Puts a legend under the axes and their labels, where it hides nothing."""
    ax.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=3.6,
        ncols=columns,
        frameon=False,
        fontsize=9,
    )

"""Draws the stages of a bake from above."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from navmesh.baking.voxel.stages import CellState
from navmesh.plot.style import (
    AREA_COLOURS,
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    VERMILION,
    YELLOW,
    legend_below,
)
from navmesh.support.arrays import Floats

_MOST_PIXELS = 4096  # along a side; a larger level shares each pixel among several columns
CELL_STYLES = {
    CellState.WALKABLE: (AREA_COLOURS[0], "walkable"),
    CellState.NEAR_EDGE: (ORANGE, "within the radius of an edge"),
    CellState.TOO_STEEP: (GREY, "too steep"),
    CellState.NOT_WALKABLE: (PURPLE, "marked Not Walkable"),
    CellState.LEDGE: (INK, "ledge or wall"),
    CellState.SMALL_ISLAND: (YELLOW, "small island"),
    CellState.LOW_CEILING: (VERMILION, "low ceiling"),
}


def plot_stages(stages: Any, names: Sequence[str], ax: Any, height: float | None) -> list[Any]:
    """Draws the named stages of a `BakeStages` side by side, or the only one on `ax`, and returns the axes."""
    axes = [ax]
    if ax is None:
        import matplotlib.pyplot as plt

        figure = plt.figure(figsize=(5.4 * len(names), 5.6), layout="constrained")
        axes = list(figure.subplots(1, len(names), sharex=True, sharey=True, squeeze=False)[0])
    order = (0, 2, 1) if stages.settings.up == "y" else (0, 1, 2)
    voxel = stages.settings.effective_voxel_size
    for name, panel in zip(names, axes, strict=True):
        if name == "voxels":
            _draw_voxels(panel, stages.voxels[:, 1][:, order], voxel)
        else:
            _draw_cells(panel, stages.cells[:, order], stages.cell_states, voxel, height, name == "cells")
        if name == "outlines":
            _draw_outlines(panel, stages, order[:2])
        panel.set(title=name.capitalize(), xlabel="x", ylabel="xyz"[order[1]], aspect="equal")
    return axes


def _draw_voxels(ax: Any, tops: Floats, voxel: float) -> None:
    if len(tops):
        image = _show_columns(ax, tops, tops[:, 2], -tops[:, 2], voxel, cmap="cividis")
        ax.figure.colorbar(image, cax=ax.inset_axes((1.02, 0, 0.03, 1)), label="height of the top voxel")


def _draw_cells(
    ax: Any, cells: Floats, states: Any, voxel: float, height: float | None, all_states: bool
) -> None:
    """Draws one cell of each column in its state's colour. Without `all_states`, only walkable ones are coloured."""
    if len(cells) == 0:
        return
    colours = [colour if all_states or not state else "#eeeeee" for state, (colour, _) in CELL_STYLES.items()]
    distances = cells[:, 2]
    if height is not None:  # the highest at or below it, and failing that the lowest above
        over = cells[:, 2] - height - voxel / 2
        distances = np.where(over <= 0, -over, over + np.ptp(over))
    palette = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(colours) - 0.5}
    _show_columns(ax, cells, states, distances, voxel, **palette)
    if all_states:
        present = [CELL_STYLES[state] for state in np.unique(states).tolist()]
        legend_below(ax, [Patch(color=colour, label=label) for colour, label in present], columns=2)


def _draw_outlines(ax: Any, stages: Any, ground: Sequence[int]) -> None:
    styles = ((stages.traced_outlines, GREEN, 0.6, "traced"), (stages.outlines, BLUE, 1.2, "simplified"))
    for rings, colour, width, _ in styles:
        lines = LineCollection([ring[:, ground] for ring in rings], colors=colour, linewidths=width)
        ax.add_collection(lines, autolim=False)
    legend_below(ax, [Line2D([], [], color=colour, label=label) for _, colour, _, label in styles])


def _show_columns(ax: Any, points: Floats, values: Any, distances: Floats, voxel: float, **style: Any) -> Any:
    """Draws an image in which each column has the value of its point of least distance, and returns it."""
    low = points[:, :2].min(axis=0) - voxel / 2
    pixel = voxel * np.ceil((np.ptp(points[:, :2], axis=0).max() / voxel + 1) / _MOST_PIXELS)
    x, y = ((points[:, :2] - low) / pixel).astype(np.intp).T
    image = np.full((y.max() + 1, x.max() + 1), np.nan, np.float32)
    order = np.argsort(distances, kind="stable")
    chosen = order[np.unique((y * image.shape[1] + x)[order], return_index=True)[1]]
    image[y[chosen], x[chosen]] = values[chosen]
    extent = (low[0], low[0] + image.shape[1] * pixel, low[1], low[1] + image.shape[0] * pixel)
    return ax.imshow(image, origin="lower", extent=extent, interpolation="nearest", **style)

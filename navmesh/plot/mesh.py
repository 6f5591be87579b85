"""Draws a mesh with its links, paths and marked points: from above, or in 3D where floors stack."""

import reprlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import AREA_COUNT, DEFAULT_AREA_NAMES
from navmesh.plot.relief import Relief, draw_relief
from navmesh.plot.style import (
    AREA_COLOURS,
    EDGE,
    GREY,
    INK,
    LINK,
    PATH_COLOURS,
    PLAIN_GROUND,
    VERMILION,
    figure_bytes,
    legend_below,
    new_figure,
)
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints

_Triangulation = tuple[Floats, Ints, Ints]
_GROUND_AXES = {None: (0, 1), "y": (0, 2), "z": (0, 1)}
_STACKED_SHARE = 0.01  # of the ground, that must be covered twice before a top view would mislead
_STACKING_SAMPLES = 2000
_ZOOM_REACH = 0.65


def plot_mesh(
    triangulation: _Triangulation,
    *,
    up: str | None,
    ax: Any = None,
    links: Iterable[tuple[Floats, Floats]] = (),
    paths: Iterable[Floats] = (),
    points: Any = (),
    labels: Any = (),
    invalid_ends: Iterable[Floats] = (),
    plain: bool = False,
    y_down: bool = False,
    relief: Relief | None = None,
) -> Any:
    """Draws a triangulation and returns the axes. All points are in the caller's axes.

    Args:
        triangulation: (vertices, triangles, areas).
        up: None in 2D, and otherwise "y" or "z".
        ax: The axes to draw on. By default a new pyplot figure is made, in 3D if floors stack.
        links: (start, end) pairs.
        paths: Arrays of corners.
        points: Points to mark.
        labels: Text for each of those points.
        invalid_ends: The start and the goal of each invalid path.
        plain: Draw all the ground grey, which leaves the colours to what is drawn over it.
        y_down: Let y run down the picture.
        relief: Heights that a view from above shows in place of the triangles.
    """
    dimensions = 3 if up else 2
    paths = [_corners(path, f"paths[{index}]", dimensions) for index, path in enumerate(paths)]
    points = checks.points(points, "points", dimensions) if np.size(points) else np.zeros((0, dimensions))
    labels = [labels] if isinstance(labels, str) or not np.iterable(labels) else list(labels)
    if labels and len(labels) != len(points):
        raise InvalidInputError(
            f"labels must have one for each of the {len(points)} points, not {len(labels)}"
        )
    if not isinstance(ax, Axes | None):
        raise InvalidInputError(f"ax must be matplotlib axes, not {type(ax).__name__}: give paths as paths=")
    if ax is None:
        import matplotlib.pyplot as plt

        ax = add_axes(plt.figure(layout="constrained"), triangulation, up)
    vertices, triangles, areas = (np.asarray(part) for part in triangulation)
    shown = _to_view(vertices, up, ax)
    faces = to_rgba_array(PLAIN_GROUND).repeat(len(areas), axis=0) if plain else _area_colours(areas)
    is_terrain = relief is not None and shown.shape[1] == 2 and not floors_stack(triangulation, up)
    if relief and up and is_terrain:
        draw_relief(ax, relief, _area_colours(np.arange(AREA_COUNT)), up)
        _draw_border(ax, shown, triangles)
    else:
        (_draw_in_3d if shown.shape[1] == 3 else _draw_from_above)(ax, shown, triangles, faces)
    _label_axes(ax, up)
    if y_down:
        ax.yaxis.set_inverted(True)
    for index, link in enumerate(links):
        ends = _to_view(np.asarray(link, float), up, ax).T
        ax.plot(*ends, "--o", color=LINK, linewidth=1.2, markersize=3, label=None if index else "link")
    for index, corners in enumerate(paths):
        plot_path(ax, corners, up=up, color=PATH_COLOURS[index % len(PATH_COLOURS)])
    for ends in invalid_ends:
        ax.plot(*_to_view(ends, up, ax).T, ":", color=GREY, zorder=4)
        mark_points(ax, _to_view(ends, up, ax), ("start", "goal"), color=VERMILION, marker="X")
    if len(points):
        mark_points(ax, _to_view(points, up, ax), list(map(str, labels)))
    if areas.any() and not plain:
        handles = [
            Patch(color=_area_colours(area)[0], label=DEFAULT_AREA_NAMES.get(area, f"area {area}"))
            for area in np.unique(areas[areas > 0] if is_terrain else areas).tolist()
        ]
        legend_below(ax, handles)
    return ax


def png_bytes(
    triangulation: _Triangulation,
    *,
    up: str | None,
    links: Iterable[tuple[Floats, Floats]] = (),
    paths: Iterable[Floats] = (),
    y_down: bool = False,
    relief: Relief | None = None,
) -> bytes:
    """Returns the picture of `plot_mesh` as the bytes of a PNG file. It leaves pyplot's state alone."""
    figure = new_figure(6.4, 4.8)
    ax = add_axes(figure, triangulation, up)
    plot_mesh(triangulation, up=up, ax=ax, links=links, paths=paths, y_down=y_down, relief=relief)
    return figure_bytes(figure)


def add_axes(figure: Any, triangulation: _Triangulation, up: str | None) -> Any:
    """Adds the axes that suit a mesh to a figure, and returns them. They are 3D if its floors stack."""
    return figure.add_subplot(projection="3d" if floors_stack(triangulation, up) else None)


def plot_path(ax: Any, corners: Floats, *, up: str | None = None, **style: Any) -> None:
    """Draws a path with a dot at its start and a star at its end. `style` is for matplotlib's `plot`."""
    if len(corners) == 0:
        return
    points = _to_view(np.asarray(corners, float), up, ax)
    (line,) = ax.plot(*points.T, **{"linewidth": 2, "zorder": 4, **style})
    for end, marker, size in ((points[:1], "o", 6), (points[-1:], "*", 11)):
        ax.plot(*end.T, marker, color=line.get_color(), markersize=size, markeredgecolor="white", zorder=5)


def zoom_to(ax: Any, points: Floats) -> None:
    """Narrows a top view to a square round (..., 2) points, without showing more than before."""
    low, high = points.reshape(-1, 2).min(axis=0), points.reshape(-1, 2).max(axis=0)
    (x, y), reach = (low + high) / 2, _ZOOM_REACH * (high - low).max()
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    if reach > 0:
        ax.set_xlim(max(left, x - reach), min(right, x + reach))
        ax.set_ylim(max(bottom, y - reach), min(top, y + reach))


def ground_view(points: Floats, up: str | None) -> Floats:
    """Returns the caller's points seen from above: (x, z) with y up, and otherwise (x, y)."""
    return points[..., _GROUND_AXES[up]]


def _corners(path: Any, name: str, dimensions: int) -> Floats:
    """Checks the points of a path that a caller wants drawn. For a result of the study, the error says what to give."""
    if hasattr(path, "cells"):
        advice = "a GridPath, which is in cells: give `origin + (path.cells + 0.5) * cell_size`"
    elif hasattr(path, "centers"):
        advice = "a TrianglePath: give `path.centers`"
    elif not np.iterable(path) or checks.coordinates(path, name).shape == (dimensions,):
        advice = f"{reprlib.repr(path)}: paths is a list, like [path] or [points]"
    else:
        return checks.points(path, name, dimensions)
    raise InvalidInputError(f"{name} must be a Path or rows of points, not {advice}")


def _to_view(points: Floats, up: str | None, ax: Any) -> Floats:
    """Returns the caller's points as the axes take them: the ground plane, and in 3D the height."""
    ground = ground_view(points, up)
    if ax.name != "3d":
        return ground
    heights = np.zeros(points.shape[:-1]) if up is None else points[..., "xyz".index(up)]
    return np.concatenate([ground, heights[..., None]], axis=-1)


def floors_stack(triangulation: _Triangulation, up: str | None) -> bool:
    """Tells whether a noticeable part of the mesh lies over another part."""
    if up is None or len(triangulation[1]) == 0:
        return False
    corners = ground_view(np.asarray(triangulation[0]), up)[np.asarray(triangulation[1])]
    polygons = shapely.polygons(corners)
    filled = np.cumsum(shapely.area(polygons))
    chosen = np.searchsorted(filled, np.linspace(0, filled[-1], _STACKING_SAMPLES, endpoint=False))
    probes = shapely.points(corners[chosen].mean(axis=1))
    found, _ = shapely.STRtree(polygons).query(probes, predicate="within")
    return bool((np.bincount(found, minlength=1) > 1).mean() > _STACKED_SHARE)


def _draw_from_above(ax: Any, points: Any, triangles: Ints, faces: Floats) -> None:
    width = _line_width(triangles)
    ax.add_collection(PolyCollection(points[triangles], facecolors=faces, edgecolors=EDGE, linewidths=width))
    _draw_border(ax, points, triangles)


def _draw_border(ax: Any, points: Any, triangles: Ints) -> None:
    ax.add_collection(
        LineCollection(points[_border(triangles)], colors=INK, linewidths=2 * _line_width(triangles))
    )
    ax.autoscale_view()
    ax.set_aspect("equal")


def _draw_in_3d(ax: Any, points: Floats, triangles: Ints, faces: Floats) -> None:
    """Draws the triangles half transparent, and darker the higher they are, so that the floors can be told apart."""
    from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection

    if len(triangles) == 0:
        return
    corners, width = points[triangles], _line_width(triangles)
    heights = corners[:, :, 2].mean(axis=1)
    faces[:, :3] *= 1 - 0.25 * (heights[:, None] - heights.min()) / (np.ptp(heights) or 1)
    faces[:, 3] = 0.75
    ax.computed_zorder = False  # paths stay in sight under an upper floor
    ax.add_collection3d(Poly3DCollection(corners, facecolors=faces, edgecolors=EDGE, linewidths=width))
    if len(border := _border(triangles)):
        ax.add_collection3d(Line3DCollection(points[border], colors=INK, linewidths=1.5 * width))
    low, high = points.min(axis=0), points.max(axis=0)
    size = np.maximum(high - low, 0.15 * (high - low).max())
    ax.set(xlim=(low[0], low[0] + size[0]), ylim=(low[1], low[1] + size[1]), zlim=(low[2], low[2] + size[2]))
    ax.set_box_aspect(size * (1, 1, max(1, 0.4 * size.max() / size[2])))  # pull low floors apart
    ax.locator_params(nbins=4)


def _label_axes(ax: Any, up: str | None) -> None:
    first, second = _GROUND_AXES[up]
    ax.set(xlabel="xyz"[first], ylabel="xyz"[second])
    if ax.name == "3d":
        ax.set_zlabel(f"{up} (up)" if up else "")


def _area_colours(areas: Any) -> Floats:
    palette = to_rgba_array(AREA_COLOURS)
    areas = np.atleast_1d(areas)
    return palette[np.where(areas == 0, 0, 1 + (areas - 2) % (len(palette) - 1))]


def _border(triangles: Ints) -> Ints:
    """Returns the edges that belong to one triangle only, as pairs of vertices."""
    edges = np.sort(np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1).reshape(-1, 2), axis=1)
    keys = edges[:, 0].astype(np.int64) << 32 | edges[:, 1]
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return edges[first[counts == 1]]


def _line_width(triangles: Ints) -> float:
    return float(np.clip(12 / np.sqrt(len(triangles) + 1), 0.1, 0.5))


def mark_points(
    ax: Any, points: Floats, labels: Sequence[str] = (), *, color: str = INK, marker: str = "o"
) -> None:
    """Marks points, which are as the axes take them. Labels are shown as they are, never as mathematics."""
    ax.plot(*points.T, marker, color=color, markersize=8, markeredgecolor="white", zorder=6)
    style = {"color": color, "fontsize": 9, "parse_math": False, "zorder": 7, "verticalalignment": "bottom"}
    for point, label in zip(points, labels, strict=False):
        ax.text(*point, f"  {label}", path_effects=[withStroke(linewidth=3, foreground="white")], **style)

"""The demo: one trip up the stairs, on a baked mesh and on a grid."""

import functools
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh import levels
from navmesh.api.baking import bake
from navmesh.plot.mesh import ground_view, plot_mesh, plot_path
from navmesh.plot.style import BLUE, VERMILION, new_figure
from navmesh.study.measuring import count_turns, least_seconds
from navmesh.study.searches.grid import GridSearch
from navmesh.study.searches.results import polyline_length
from navmesh.support.arrays import Bools, Floats

START, GOAL = (2, 0, 2), (2, 3, 2)
AGENT_RADIUS, CELL_SIZE = 0.3, 0.25
_HALFWAY_UP = (START[1] + GOAL[1]) / 2


class Trip(NamedTuple):
    nodes: int  # triangles, or free cells
    expanded: int
    turns: int
    length: float  # in the ground plane
    seconds: float


def run_demo() -> tuple[dict[str, Trip], Any]:
    """The trip on the mesh and on the grid, and a figure of both."""
    mesh = bake(levels.two_floors(), agent_radius=AGENT_RADIUS, step_height=0.4)
    path = mesh.calculate_path(START, GOAL)
    vertices, triangles, areas = mesh.calculate_triangulation()
    seconds = least_seconds(lambda: mesh.calculate_path(START, GOAL))
    on_mesh = Trip(len(triangles), path.expanded, len(path.corners) - 2, path.cost, seconds)

    # A grid is flat, so it gets one layer for each floor. They meet where the mesh's path is halfway up.
    heights, walked = vertices[triangles, 1], path.surface_points()
    floors = [heights.min(axis=1) <= _HALFWAY_UP, heights.max(axis=1) >= _HALFWAY_UP]
    legs = _split_halfway_up(walked)
    grids = [_free_cells(ground_view(vertices, "y")[triangles[floor]]) for floor in floors]
    on_grid, grid_legs = _walk_on_grids(grids, legs)

    figure = new_figure(11.5, 6)
    axes = figure.subplot_mosaic("AU;AD", width_ratios=(3, 2), per_subplot_kw={"A": {"projection": "3d"}})
    plot_mesh((vertices, triangles, areas), up="y", ax=axes["A"], paths=[walked])
    axes["A"].set_title(f"One mesh holds both floors: {len(triangles)} triangles")
    for name, floor, leg, grid_leg in zip(("Downstairs", "Upstairs"), floors, legs, grid_legs, strict=True):
        ax = plot_mesh((vertices, triangles[floor], areas[floor]), up="y", ax=axes[name[0]])
        plot_path(
            ax, grid_leg, color=BLUE, linestyle=(0, (2, 1)), label=f"grid A*: {on_grid.length:.2f} long"
        )
        plot_path(ax, leg, color=VERMILION, label=f"navmesh: {on_mesh.length:.2f} long")
        ax.set(title=name, xlim=(-0.5, 24.5), ylim=(-0.5, 16.5))
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower right", ncols=2, frameon=False)
    return {"navmesh": on_mesh, "grid": on_grid}, figure


def _split_halfway_up(points: Floats) -> tuple[Floats, Floats]:
    above = int(np.argmax(points[:, 1] > _HALFWAY_UP))
    low, high = points[above - 1], points[above]
    joint = low + (high - low) * (_HALFWAY_UP - low[1]) / (high[1] - low[1])
    ground = ground_view(np.insert(points, above, joint, axis=0), "y")
    return ground[: above + 1], ground[above:]


def _free_cells(triangles: Floats) -> Bools:
    """The cells, from (0, 0) on, whose centres are on these triangles."""
    x, y = ((np.arange(size / CELL_SIZE) + 0.5) * CELL_SIZE for size in triangles.max(axis=(0, 1)))
    return shapely.intersects_xy(shapely.union_all(shapely.polygons(triangles)), x[None, :], y[:, None])


def _walk_on_grids(grids: list[Bools], legs: tuple[Floats, Floats]) -> tuple[Trip, list[Floats]]:
    paths, seconds = [], 0.0
    for grid, leg in zip(grids, legs, strict=True):
        search, cells = GridSearch(grid), np.argwhere(grid.T)
        ends = [
            cells[np.linalg.norm((cells + 0.5) * CELL_SIZE - end, axis=1).argmin()] for end in leg[[0, -1]]
        ]
        paths.append(search.find_path(*ends))
        seconds += least_seconds(functools.partial(search.find_path, *ends))
    lines = [(path.cells + 0.5) * CELL_SIZE for path in paths]
    whole = np.concatenate(lines)
    nodes, expanded = int(sum(grid.sum() for grid in grids)), sum(path.expanded for path in paths)
    return Trip(nodes, expanded, count_turns(whole), polyline_length(whole), seconds), lines

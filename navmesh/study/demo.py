"""The demo: one trip up the stairs, on a baked mesh and on a grid."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from navmesh import levels
from navmesh.api.baking import bake
from navmesh.api.navmesh import NavMesh
from navmesh.plot.mesh import ground_view, plot_mesh, plot_path
from navmesh.plot.style import BLUE, VERMILION, new_figure
from navmesh.study.experiments.rasters import sample
from navmesh.study.experiments.subjects import corners_of
from navmesh.study.measuring import batch_seconds, count_turns, search_seconds
from navmesh.study.searches.results import polyline_length
from navmesh.support.arrays import Floats

START, GOAL = (2, 0, 2), (2, 3, 2)
AGENT_RADIUS, CELL_SIZE = 0.3, 0.25
_HALFWAY_UP = (START[1] + GOAL[1]) / 2
_REPEATS = 20
_GRID_SEARCHES = {"grid": "astar", "jps_plus": "jps_plus", "straightened_jps_plus": "straightened_jps_plus"}


class Trip(NamedTuple):
    """What one search made of the trip."""

    nodes: int  # triangles, or free cells
    expanded: int
    turns: int
    length: float  # along the ground
    seconds: float


def run_demo() -> tuple[dict[str, Trip], Any]:
    """Returns the trip by each search, and a figure of the mesh's path beside that of grid A*."""
    mesh = bake(levels.two_floors(), agent_radius=AGENT_RADIUS, step_height=0.4)
    path = mesh.calculate_path(START, GOAL)
    turns = count_turns(ground_view(path.corners, "y"), AGENT_RADIUS)
    seconds = batch_seconds(mesh, np.tile(START, (_REPEATS, 1)), np.tile(GOAL, (_REPEATS, 1)))
    trips = {"navmesh": Trip(mesh.triangle_count, path.expanded, turns, path.length, seconds)}

    raster, lines = sample(mesh, corners_of(mesh, detail=True), CELL_SIZE), {}
    search = raster.layered_search()
    ends = [np.linalg.norm(raster.points - end, axis=1).argmin() for end in (START, GOAL)]
    for name, algorithm in _GRID_SEARCHES.items():
        (found, *_), seconds = search_seconds(partial(search.find_path, algorithm=algorithm), [ends] * 3)
        lines[name] = np.vstack([START, raster.on_ground(np.array(ends[:1]), [found.cells])[0, 1:-1], GOAL])
        turns = count_turns(raster.centers(found.cells), AGENT_RADIUS)
        trips[name] = Trip(len(raster.cells), found.expanded, turns, polyline_length(lines[name]), seconds)
    return trips, _draw(mesh, path.surface_points(), lines["grid"], trips)


def _draw(mesh: NavMesh, on_mesh: Floats, on_grid: Floats, trips: dict[str, Trip]) -> Any:
    vertices, triangles, areas = mesh.calculate_triangulation()
    figure = new_figure(11.5, 6)
    axes = figure.subplot_mosaic("AU;AD", width_ratios=(3, 2), per_subplot_kw={"A": {"projection": "3d"}})
    plot_mesh((vertices, triangles, areas), up="y", ax=axes["A"], paths=[on_mesh])
    axes["A"].set_title(f"One mesh holds both floors: {len(triangles)} triangles")
    heights = vertices[triangles, 1]
    floors = {
        "Downstairs": heights.min(axis=1) <= _HALFWAY_UP,
        "Upstairs": heights.max(axis=1) >= _HALFWAY_UP,
    }
    legs = zip(_split_halfway_up(on_mesh), _split_halfway_up(on_grid), strict=True)
    for (name, floor), (mesh_leg, grid_leg) in zip(floors.items(), legs, strict=True):
        ax = plot_mesh((vertices, triangles[floor], areas[floor]), up="y", ax=axes[name[0]])
        plot_path(
            ax, grid_leg, color=BLUE, linestyle=(0, (2, 1)), label=f"grid A*: {trips['grid'].length:.2f} long"
        )
        plot_path(ax, mesh_leg, color=VERMILION, label=f"navmesh: {trips['navmesh'].length:.2f} long")
        ax.set(title=name, xlim=(-0.5, 24.5), ylim=(-0.5, 16.5))
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower right", ncols=2, frameon=False)
    return figure


def _split_halfway_up(points: Floats) -> tuple[Floats, Floats]:
    """Returns the parts of a path below and above the middle of the stairs, seen from above."""
    above = int(np.argmax(points[:, 1] > _HALFWAY_UP))
    low, high = points[above - 1], points[above]
    joint = low + (high - low) * (_HALFWAY_UP - low[1]) / (high[1] - low[1])
    ground = ground_view(np.insert(points, above, joint, axis=0), "y")
    return ground[: above + 1], ground[above:]

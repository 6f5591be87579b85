"""Timing a mesh's searches and a grid's on the same queries. `grids.py` makes a finding of the rows."""

import contextlib
from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Paths
from navmesh.geometry.areas import AREA_COUNT, NOT_WALKABLE
from navmesh.geometry.shapes import Box
from navmesh.paths.methods import Method
from navmesh.plot.mesh import ground_view
from navmesh.study.experiments.finding import Row, mean, percent_over
from navmesh.study.experiments.rasters import Raster, best_raster, sample
from navmesh.study.experiments.subjects import Subject, Unsuitable
from navmesh.study.measuring import (
    batch_seconds,
    count_turns,
    held_bytes,
    least_seconds,
    search_seconds,
    timed,
)
from navmesh.study.searches.grid import GridSearch
from navmesh.support.arrays import Floats, Ints

MOST_QUERIES, _FEWEST_QUERIES = 200, 50
_QUERY_WORK = 8_000_000  # the most queries × cells
_CELL_SCALES = (2, 1, 0.5, 0.25)
_TOO_SHORT = -1  # percent; on slopes the shortest path is known only this closely


class _GridMethod(NamedTuple):
    """One of the searches that the mesh is set against."""

    name: str
    algorithm: str
    measures: str = "nothing"  # beforehand
    is_layered: bool = False

    @property
    def heuristic(self) -> str:
        return "euclidean" if "theta" in self.algorithm else "octile"


_WITH_HEIGHTS = _GridMethod("A* with heights", "astar", is_layered=True)
_ON_FLAT_GRIDS = (
    _GridMethod("A*", "astar"),
    _GridMethod("JPS", "jps", "where walls end"),
    _GridMethod("JPS+", "jps_plus", "jump distances"),
    _GridMethod("straightened JPS+", "straightened_jps_plus", "jump distances"),
    _GridMethod("Theta*", "theta_star"),
    _GridMethod("Theta* on subgoals", "subgoal_theta_star", "a graph of corners"),
)
_ON_LAYERED_GRIDS = (
    _WITH_HEIGHTS,
    _GridMethod("JPS+", "jps_plus", "jump distances", is_layered=True),
    _GridMethod("straightened JPS+", "straightened_jps_plus", "jump distances", is_layered=True),
    _GridMethod("Theta*", "theta_star", is_layered=True),
)
AT_ANY_ANGLE = ("Theta*", "Theta* on subgoals", "straightened JPS+")
_ON_MESHES: dict[str, Method] = {"default": "astar", "exact": "shortest"}


class _Course(NamedTuple):
    """A grid, and the queries that are put to it."""

    raster: Raster
    sampling_seconds: float
    starts: Ints  # nodes
    goals: Ints
    reference: NavMesh  # the level's mesh with no links, and all ground at one cost
    shortest: Paths  # on that mesh


def race(subject: Subject, seed: int) -> tuple[list[Row], list[Row]]:
    """Returns a row for each search on a level, and one for JPS+ at each cell size."""
    reference = _at_one_cost(subject.plain_copy())
    course = _course(subject, reference, best_raster(subject, seed), seed)
    rows = [_on_mesh(subject, course, name) for name in _ON_MESHES]
    rows += [_on_grid(subject, course, method) for method in _methods(subject, course)]
    by_cell_size = []
    for scale in () if subject.tiling else _CELL_SCALES:
        with contextlib.suppress(Unsuitable):
            raster = sample(subject.mesh, subject.triangles, scale * subject.cell_size)
            other = _course(subject, reference, raster, seed)
            jps_plus = next(method for method in _methods(subject, other) if method.algorithm == "jps_plus")
            by_cell_size.append(_on_grid(subject, other, jps_plus))
    return rows, by_cell_size


def _methods(subject: Subject, course: _Course) -> tuple[_GridMethod, ...]:
    if course.raster.is_layered:
        return _ON_LAYERED_GRIDS
    return _ON_FLAT_GRIDS if subject.is_level else (_WITH_HEIGHTS, *_ON_FLAT_GRIDS)


def _at_one_cost(mesh: NavMesh) -> NavMesh:
    for area in range(AREA_COUNT):
        if area != NOT_WALKABLE and mesh.get_area_cost(area) != 1:
            mesh.set_area_cost(area, 1)
    return mesh


def _course(subject: Subject, reference: NavMesh, raster: Raster, seed: int) -> _Course:
    """Picks the queries for a grid, and finds their shortest paths on the mesh."""
    count = min(subject.affordable(MOST_QUERIES), max(_FEWEST_QUERIES, _QUERY_WORK // len(raster.cells)))
    starts, goals = raster.random_trips(count, seed)
    paths = reference.calculate_paths(raster.points[starts], raster.points[goals], method="shortest")
    lay_grid = partial(sample, subject.mesh, subject.triangles, raster.cell_size)
    seconds = 0 if subject.tiling else least_seconds(lay_grid, 1)
    return _Course(raster, seconds, starts, goals, reference, paths)


def _on_mesh(subject: Subject, course: _Course, name: str) -> Row:
    """Returns the row of one of the mesh's searches, on a copy that has measured nothing yet."""
    reference = course.reference
    starts, goals = course.raster.points[course.starts], course.raster.points[course.goals]
    size, method = course.raster.cell_size, _ON_MESHES[name]
    spot = (
        shapely.box(*starts[0], *(starts[0] + size)) if reference.up is None else Box(starts[0], (size,) * 3)
    )

    mesh = _at_one_cost(subject.plain_copy())
    ask = partial(mesh.calculate_path, goals[0], goals[0], method=method)

    def edit() -> None:
        obstacle = mesh.add_obstacle(spot)
        ask()
        obstacle.remove()
        ask()

    reference.prepare(hub_labels=False)  # so that no kernel is loaded while the clock runs
    reference.calculate_paths(starts, goals, method=method)
    search = partial(mesh.calculate_paths, starts, goals, method=method)
    landmarks = least_seconds(partial(mesh.prepare, hub_labels=False), 1)
    paths, first_round = timed(search)
    seconds = batch_seconds(mesh, starts, goals, method)
    beforehand = landmarks + max(0, first_round - seconds * len(starts))  # the first queries fill caches
    return {
        "level": subject.name,
        "map": "navmesh",
        "search": name,
        "cell_size": None,
        "queries": len(starts),
        "nodes": mesh.triangle_count,
        "nodes_expanded": mean(paths.expanded),
        "query_us": 1e6 * seconds,
        **_quality(
            subject,
            paths.lengths,
            course.shortest.lengths,
            [ground_view(path.corners, mesh.up) for path in paths],
        ),
        "no_path": sum(not path for path in paths),
        "paths_too_near_a_wall": None,
        "measured_beforehand": "landmarks",
        "time_beforehand_ms": 1e3 * beforehand,
        "set_up_ms": 1e3 * (subject.build_seconds + beforehand),
        "memory_kB": held_bytes(mesh) / 1e3,
        "edit_ms": _edit_ms(edit, ask),
    }


def _on_grid(subject: Subject, course: _Course, method: _GridMethod) -> Row:
    """Returns the row of one of the grid's searches."""
    raster, options = course.raster, {"algorithm": method.algorithm, "heuristic": method.heuristic}
    build: Callable[[], Any] = (
        raster.layered_search if method.is_layered else partial(GridSearch, raster.passable)
    )
    nodes = np.column_stack([course.starts, course.goals])
    trips = (nodes if method.is_layered else raster.cells[nodes]).tolist()
    start, search = trips[0][0], build()
    find_path = partial(search.find_path, **options)
    ask = partial(find_path, start, start)

    def edit() -> None:
        for is_passable in (False, True):
            search.set_passable(trips[0][1], is_passable)
            ask()

    build().find_path(start, start, **options)  # so that no kernel is loaded while the clock runs
    first_query = least_seconds(ask, 1)
    beforehand = max(0, first_query - least_seconds(ask))
    paths, seconds = search_seconds(find_path, trips)
    found = np.array([path.found for path in paths])
    routes = [path.cells for path in paths if path.found]
    lengths = np.array([path.length for path in paths])[found] * raster.cell_size
    shortest = course.shortest.lengths[found]
    if routes and not subject.is_level:
        lengths = raster.costs_on(
            course.reference, course.starts[found], routes, list(compress(course.shortest, found))
        )
    return {
        "level": subject.name,
        "map": "layered grid" if raster.is_layered else "grid",
        "search": method.name,
        "cell_size": raster.cell_size,
        "queries": len(trips),
        "nodes": len(raster.cells),
        "nodes_expanded": mean([path.expanded for path in paths]),
        "query_us": 1e6 * seconds,
        **_quality(subject, lengths, shortest, [raster.centers(cells) for cells in routes]),
        "no_path": int((~found).sum()),
        "paths_too_near_a_wall": int((percent_over(lengths, shortest) < _TOO_SHORT).sum()),
        "measured_beforehand": method.measures,
        "time_beforehand_ms": 0.0 if method.measures == "nothing" else 1e3 * beforehand,
        "set_up_ms": 1e3 * (course.sampling_seconds + least_seconds(build, 2) + beforehand),
        "memory_kB": held_bytes(search) / 1e3,
        "edit_ms": None if method.is_layered else _edit_ms(edit, ask),
    }


def _edit_ms(edit: Callable[[], None], ask: Callable[[], object]) -> float:
    """Times an edit that asks twice for a path of no length, which makes the map catch up. The asking is taken off."""
    seconds = least_seconds(edit)
    return 1e3 * max(seconds - 2 * least_seconds(ask), seconds / 10)


def _quality(subject: Subject, lengths: Floats, shortest: Floats, lines: list[Floats]) -> Row:
    """Returns the columns that say how good some paths are. `lines` are the paths, seen from above."""
    excess = percent_over(lengths, shortest)
    return {
        "longer_than_shortest_percent": mean(excess.clip(0)),
        "worst_percent": float(excess.max(initial=0)),
        "turns": mean([count_turns(line, subject.mesh.agent_radius) for line in lines]),
    }

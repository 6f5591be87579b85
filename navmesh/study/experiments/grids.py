"""A navmesh against the best searches on a grid."""

import contextlib
import math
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
from navmesh.paths.find import Method
from navmesh.plot.mesh import ground_view
from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import GRID_COLOUR, MESH_COLOUR, bars
from navmesh.study.experiments.finding import Finding, Row, column, listed, mean, percent, percent_over, pick
from navmesh.study.experiments.rasters import Raster, best_raster, sample
from navmesh.study.experiments.subjects import Subject, Unsuitable, source_of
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
from navmesh.support.words import counted, rough

TITLE = "Navmesh against grid"
_QUERIES, _FEWEST_QUERIES = 200, 20
_QUERY_WORK = 8_000_000  # the most queries × cells
_CELL_SCALES = (2, 1, 0.5, 0.25)
_TOO_SHORT = -1  # percent; on slopes the shortest path is known only this closely
_NOTICEABLY_LONGER = 0.5  # percent
_ABOUT_LEVEL = 1.25  # times within this ratio of each other count as equal
_METHOD = (
    f"Every search answers the same random queries, up to {_QUERIES} a level, between the centres of cells on the "
    "largest island. A tile map is searched on its own tiles. Any other level gets a grid laid over its mesh, at "
    "the coarsest of three cell sizes that does as well as the finer ones, with a layer for each floor where floors "
    "stack. Links are off and all ground costs the same. A*, Jump Point Search (JPS) and JPS+ step in eight "
    "directions. Theta* and "
    'straightened paths go at any angle. Only "A* with heights" and the mesh take account of slopes, but every '
    "length is measured along the ground. A grid's path that beats the shortest has come nearer a wall than the "
    "agent may, and counts as 0% longer. A rounded corner is one turn. All searches are compiled, and query times "
    "leave out the cost of a call from Python. Set-up is building the map plus all that is measured beforehand. The "
    "mesh's includes reading the file, and that of a grid laid over a mesh leaves out making the mesh. An edit "
    "blocks one cell and frees it, and includes measuring again after each. Landmarks are a few far places whose "
    "distances to all the ground guide the mesh's search."
)
_CHARTS = {
    "query_us": "query (µs)",
    "longer_than_shortest_percent": "over the shortest (%)",
    "turns": "turns",
    "set_up_ms": "set-up (ms)",
    "memory_kB": "memory (kB)",
}
_HEADLINE = (
    *(
        "level",
        "map",
        "search",
        "cell_size",
        "query_us",
        "longer_than_shortest_percent",
        "worst_percent",
        "turns",
    ),
    *("no_path", "measured_beforehand", "time_beforehand_ms", "set_up_ms"),
)
_DETAILS = (
    *("level", "map", "search", "queries", "nodes", "nodes_expanded", "paths_too_near_a_wall", "memory_kB"),
    "edit_ms",
)
_BY_CELL_SIZE = (
    "level",
    "cell_size",
    "nodes",
    "query_us",
    "longer_than_shortest_percent",
    "no_path",
    "memory_kB",
)


class _GridMethod(NamedTuple):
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
_AT_ANY_ANGLE = ("Theta*", "Theta* on subgoals", "straightened JPS+")
_ON_MESHES: dict[str, Method] = {"default": "astar", "exact": "shortest"}


class _Course(NamedTuple):
    """A grid, and the queries that are put to it."""

    raster: Raster
    sampling_seconds: float
    starts: Ints  # nodes
    goals: Ints
    reference: NavMesh  # the level's mesh with no links, and all ground at one cost
    shortest: Paths  # on that mesh


def run(subjects: list[Subject], seed: int) -> Finding:
    """Races the mesh and the grid on each level."""
    rows, by_cell_size, verdicts, summaries = list[Row](), list[Row](), [], {}
    for subject in subjects:
        try:
            own_rows, sizes = _race(subject, seed)
        except Unsuitable as reason:
            verdicts.append(f"No grid could stand for {subject.name}, which {reason}.")
            continue
        rows, by_cell_size = rows + own_rows, by_cell_size + sizes
        summaries[subject.name] = _summary(subject, own_rows)
        verdicts += _verdicts(subject, own_rows) if len(subjects) == 1 else [summaries[subject.name]]
    tables = {
        caption: [{key: row[key] for key in keys} for row in table]
        for caption, table, keys in (
            ("Means", rows, _HEADLINE),
            ("Sizes and edits", rows, _DETAILS),
            ("JPS+ at each cell size", by_cell_size, _BY_CELL_SIZE),
        )
        if table
    }
    summary = _summary_of_several(rows) if len(summaries) > 1 else "".join(summaries.values()) or verdicts[0]
    figure = _draw(rows) if rows else None
    return Finding("grids", TITLE, _METHOD, source_of(subjects), verdicts, tables, figure, summary)


def _race(subject: Subject, seed: int) -> tuple[list[Row], list[Row]]:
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
    count = min(subject.affordable(_QUERIES), max(_FEWEST_QUERIES, _QUERY_WORK // len(raster.cells)))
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
        "paths_too_near_a_wall": 0,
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
        **_quality(
            subject, lengths, course.shortest.lengths[found], [raster.centers(cells) for cells in routes]
        ),
        "no_path": int((~found).sum()),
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
    excess = percent_over(lengths, shortest)
    return {
        "no_path": 0,
        "paths_too_near_a_wall": int((excess < _TOO_SHORT).sum()),
        "longer_than_shortest_percent": mean(excess.clip(0)),
        "worst_percent": float(excess.max(initial=0)),
        "turns": mean([count_turns(line, subject.mesh.agent_radius) for line in lines]),
    }


class Podium(NamedTuple):
    """The rows of one level that the verdicts compare."""

    mesh: Row  # its default search
    plain: Row  # grid A*
    quickest: Row  # of the grid's searches in eight directions
    any_angle: Row  # the quickest of those at any angle

    @classmethod
    def of(cls, rows: list[Row]) -> "Podium":
        """Picks from one level's rows. JPS+ takes more memory and slower edits than JPS, so it must win clearly."""
        on_grid = sorted(
            rows[len(_ON_MESHES) :], key=lambda row: row["query_us"] * (1.1 if row["search"] == "JPS+" else 1)
        )
        return cls(
            rows[0],
            rows[len(_ON_MESHES)],
            next(row for row in on_grid if row["search"] not in _AT_ANY_ANGLE),
            next(row for row in on_grid if row["search"] in _AT_ANY_ANGLE),
        )

    @property
    def quicker_side(self) -> str:
        ratio = min(self.quickest["query_us"], self.any_angle["query_us"]) / self.mesh["query_us"]
        return "navmesh" if ratio > _ABOUT_LEVEL else "grid" if ratio < 1 / _ABOUT_LEVEL else "neither"


def _summary(subject: Subject, rows: list[Row]) -> str:
    mesh, _, grid, any_angle = podium = Podium.of(rows)
    opening = {
        "navmesh": "the navmesh answers more quickly than any grid search",
        "grid": "a grid answers more quickly than the navmesh",
        "neither": "the navmesh and a grid answer about as quickly",
    }[podium.quicker_side]
    if any_angle["longer_than_shortest_percent"] > mesh["longer_than_shortest_percent"] + _NOTICEABLY_LONGER:
        opening += f", {'but' if podium.quicker_side == 'grid' else 'and'} the navmesh's paths are shorter"
    summary = (
        f"On {subject.name}, {opening}. The navmesh takes {rough(mesh['query_us'])} µs, and its paths are "
        f"{_excess(mesh)} longer than the shortest. "
    )
    for how, row in (("In eight directions", grid), ("At any angle", any_angle)):
        length = f" and is {_excess(row)} over" if row["no_path"] < row["queries"] else ""
        summary += f"{how}, {row['search']} takes {rough(row['query_us'])} µs{length}. "
    if grid["no_path"]:
        summary += f"The grid loses the way in {grid['no_path']} of {grid['queries']} queries. "
    return summary + (
        f"The navmesh is set up in {rough(mesh['set_up_ms'])} ms, and the grid in {rough(grid['set_up_ms'])} ms."
    )


def _summary_of_several(rows: list[Row]) -> str:
    podiums = {level: Podium.of(pick(rows, level=level)) for level in column(rows, "level")}
    outcomes = {
        "navmesh": "The navmesh answers more quickly than any grid search on",
        "grid": "A grid is quicker on",
        "neither": "They are about level on",
    }
    sentences = [
        f"{words} {counted(len(names), 'level')} ({'; '.join(names)})."
        for side, words in outcomes.items()
        if (names := [level for level, podium in podiums.items() if podium.quicker_side == side])
    ]
    mesh, _, grid, any_angle = (
        percent(
            mean(
                [row["longer_than_shortest_percent"] for row in side if row["no_path"] < row["queries"]]
                or [0]
            )
        )
        for side in zip(*podiums.values(), strict=True)
    )
    sooner = sum(podium.quickest["set_up_ms"] < podium.mesh["set_up_ms"] for podium in podiums.values())
    return (
        f"{' '.join(sentences)} On average the navmesh's paths are {mesh} longer than the shortest, and a grid's "
        f"{grid}, or {any_angle} at any angle. A grid is set up sooner on {sooner} of the {len(podiums)}."
    )


def _verdicts(subject: Subject, rows: list[Row]) -> list[str]:
    mesh, plain, grid, any_angle = Podium.of(rows)
    cells = "the map's own tiles" if subject.tiling else "laid over the mesh"
    compared = {"the navmesh": mesh} | {row["search"]: row for row in (plain, grid, any_angle)}
    verdicts = [
        f"The {grid['map']} has {counted(grid['nodes'], 'cell')} of {grid['cell_size']:g}, {cells}, and loses the way "
        f"in {grid['no_path']} of {grid['queries']} queries. The navmesh has {counted(mesh['nodes'], 'triangle')}."
    ]
    for opening, key, unit in (
        ("A query takes", "query_us", " µs"),
        ("A path's length over the shortest is", "longer_than_shortest_percent", "%"),
        ("The turns in a path come to", "turns", ""),
        ("Set-up takes", "set_up_ms", " ms"),
        ("The map takes", "memory_kB", " kB"),
        ("An edit takes", "edit_ms", " ms"),
    ):
        values = [
            f"{rough(round(row[key], 3))}{unit} for {name}"
            for name, row in compared.items()
            if row[key] is not None and math.isfinite(row[key])
        ]
        verdicts.append(f"{opening} {listed(values)}.")
    saving, outlay = grid["query_us"] - mesh["query_us"], mesh["set_up_ms"] - grid["set_up_ms"]
    if saving > 0 and outlay > 0:
        repaid = float(f"{1e3 * outlay / saving:.2g}")
        verdicts.append(
            f"Against {grid['search']}, the navmesh repays its set-up after about {repaid:,.0f} queries."
        )
    if subject.tiling and not subject.mesh.agent_radius:
        verdicts.append(
            "The navmesh has no agent radius, so its paths graze the corners that a grid's keep half a tile from. "
            "That is part of the gap in length. Give --radius to compare at an equal distance from the walls."
        )
    return verdicts


def _excess(row: Row) -> str:
    return percent(row["longer_than_shortest_percent"])


def _draw(rows: list[Row]) -> Any:
    by_level = {level: pick(rows, level=level) for level in column(rows, "level")}
    heights = [len(own_rows) + 2 for own_rows in by_level.values()]
    figure = new_figure(12, 0.2 + 0.2 * sum(heights) + 0.8 * (len(by_level) == 1))
    axes = figure.subplots(len(by_level), len(_CHARTS), squeeze=False, sharey="row", height_ratios=heights)
    for line, (level, own_rows) in zip(axes, by_level.items(), strict=True):
        labels = [f"{row['map']}: {row['search']}" for row in own_rows]
        colours = [MESH_COLOUR if row["map"] == "navmesh" else GRID_COLOUR for row in own_rows]
        for ax, (key, title) in zip(line, _CHARTS.items(), strict=True):
            bars(ax, labels, column(own_rows, key), title, colours)
        line[0].set_ylabel(level, fontweight="bold", parse_math=False)
    figure.align_ylabels(axes[:, 0])
    return figure

"""A navmesh against grid A*, over levels and cell sizes."""

from typing import Any

import numpy as np
import shapely

from navmesh.geometry.shapes import Box
from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import bars, figure_legend
from navmesh.study.experiments.finding import Finding, Row, column, listed, mean, percent_over, pick
from navmesh.study.experiments.subjects import Raster, Subject
from navmesh.study.measuring import count_turns, held_bytes, least_seconds
from navmesh.study.searches.grid import GridSearch
from navmesh.study.searches.results import polyline_length
from navmesh.study.searches.triangles import TriangleSearch
from navmesh.support.arrays import Floats, Ints
from navmesh.support.words import rough

TITLE = "Navmesh against grid A*"
_QUERIES = 60
_CELL_SCALES = (2, 1, 0.5, 0.25)
_CHARTED = {1: "grid", 0.5: "grid, cells half as wide", 0.25: "grid, cells a quarter as wide"}
_FAULTS = {"no_path": "lost the way", "too_short": "beat the shortest path by cutting through walls"}
_MEASURES = {  # less is better in each
    "build_ms": "build time (ms)",
    "memory_kB": "memory (kB)",
    "expanded": "nodes that plain A* expands",
    "query_ms": "query time (ms)",
    "percent_over_shortest": "length over the shortest (%)",
    "turns": "turns",
    "edit_ms": "time to block and free a spot (ms)",
}
_METHOD = (
    f"{_QUERIES} random queries a level, with our tuned A* on the mesh and on 8-way grids. A grid's build is "
    "rasterising the mesh and setting up the search. Memory is the structure without a search's working space. "
    "Query times leave out the cost of a call from Python. A grid path runs from the true start, through the "
    "centres of cells, to the true goal. A coarse grid can lose doorways or thin walls; a path that comes out too "
    "short is counted, and left out of the mean length. An edit blocks a square of one cell and frees it again. "
    "Nodes are compared for the same plain A*, with no preprocessing: it expands triangles on the mesh and cells on "
    "a grid. Our tuned A* expands portals, and far fewer, because it skips dead ends and has measured distances to "
    "landmarks beforehand; that work is in the mesh's build time and memory. "
    "The verdicts use each level's second cell size."
)


def run(subjects: list[Subject], seed: int) -> Finding:
    rows, duels = [], {}
    for subject in subjects:
        starts, goals = subject.queries(_QUERIES, seed)
        exact = subject.mesh.calculate_paths(starts, goals, method="shortest")
        shortest = np.array([polyline_length(subject.ground(path.corners)) for path in exact])
        rows.append(on_mesh := _on_mesh(subject, starts, goals, shortest))
        for scale in _CELL_SCALES:
            if raster := subject.raster(scale * subject.cell_size):
                rows.append(
                    _on_grid(subject, raster, subject.ground(starts), subject.ground(goals), shortest)
                )
                if scale == 1:
                    duels[subject.name] = on_mesh, rows[-1]
    verdicts = _verdicts(duels, rows) if duels else []
    if left_out := [subject.name for subject in subjects if subject.name not in duels]:
        verdicts.append(
            f"No grid could stand for {listed(left_out)}: floors stack, or it would be too large."
        )
    source = f"Measured on {listed(subject.name for subject in subjects)}."
    return Finding(
        "grids", TITLE, _METHOD, source, verdicts, {"Means": rows}, _draw(duels, rows) if duels else None
    )


def _on_mesh(subject: Subject, starts: Floats, goals: Floats, shortest: Floats) -> Row:
    mesh = subject.build()
    paths = mesh.calculate_paths(starts, goals)
    size, plain = subject.cell_size, TriangleSearch(mesh)
    spot = shapely.box(*starts[0], *(starts[0] + size)) if mesh.up is None else Box(starts[0], (size,) * 3)
    return {
        "level": subject.name,
        "map": "navmesh",
        "cell_size": None,
        "nodes": len(subject.shapes),
        "build_ms": 1e3 * least_seconds(lambda: subject.build().calculate_path(starts[0], goals[0]), 2),
        "memory_kB": held_bytes(mesh) / 1e3,
        "query_ms": 1e3 * least_seconds(lambda: mesh.calculate_paths(starts, goals)) / len(starts),
        "a_node_is": "a triangle",
        "expanded": mean([plain.find_path(*ends).expanded for ends in zip(starts, goals, strict=True)]),
        "portals_when_tuned": mean(paths.expanded),
        **_quality([subject.ground(path.corners) for path in paths], shortest),
        "edit_ms": 1e3 * least_seconds(lambda: mesh.add_obstacle(spot).remove()),
    }


def _on_grid(subject: Subject, raster: Raster, starts: Floats, goals: Floats, shortest: Floats) -> Row:
    search = GridSearch(raster.passable)
    pairs = list(zip(raster.nearest_cells(starts), raster.nearest_cells(goals), strict=True))
    paths = [
        min((search.find_path(*pair) for _ in range(2)), key=lambda path: path.seconds) for pair in pairs
    ]
    found = [place for place, path in enumerate(paths) if path.found]
    lines = [
        np.vstack([starts[place], raster.centers(paths[place].cells[1:-1]), goals[place]]) for place in found
    ]
    return {
        "level": subject.name,
        "map": "grid",
        "cell_size": raster.cell_size,
        "nodes": int(raster.passable.sum()),
        "build_ms": 1e3 * least_seconds(lambda: GridSearch(subject.mesh.to_grid(raster.cell_size)[0]), 2),
        "memory_kB": held_bytes(search) / 1e3,
        "query_ms": 1e3 * mean([path.seconds for path in paths]),
        "a_node_is": "a cell",
        "expanded": mean([path.expanded for path in paths]),
        "portals_when_tuned": None,
        **_quality(lines, shortest[found]),
        "turns": mean([count_turns(paths[place].cells) for place in found]),
        "edit_ms": 1e3 * least_seconds(lambda: _block_and_free(search, pairs[0][0])),
    }


def _block_and_free(search: GridSearch, cell: Ints) -> None:
    search.set_passable(cell, False)
    search.set_passable(cell, True)


def _quality(lines: list[Floats], shortest: Floats) -> Row:
    excess = percent_over([polyline_length(line) for line in lines], shortest)
    return {
        "no_path": _QUERIES - len(lines),
        "too_short": int((excess < 0).sum()),
        "percent_over_shortest": mean(excess[excess >= 0]),
        "turns": mean([count_turns(line) for line in lines]),
    }


def _verdicts(duels: dict[str, tuple[Row, Row]], rows: list[Row]) -> list[str]:
    verdicts = []
    for key, label in _MEASURES.items():
        sides = []
        for winner, side in (("the mesh", 0), ("the grid", 1)):
            scores = [
                f"{level} ({rough(own)} against {rough(other)}, with cells of {pair[1]['cell_size']:g})"
                for level, pair in duels.items()
                if (own := pair[side][key]) < (other := pair[1 - side][key]) and rough(own) != rough(other)
            ]
            sides += [f"{winner} wins on {listed(scores)}"] * bool(scores)
        verdicts.append(f"{label[0].upper()}{label[1:]}: {'; '.join(sides) or 'neither wins'}.")
    for key, fault in _FAULTS.items():
        grids = [
            f"{row[key]} on {row['level']} with cells of {row['cell_size']:g}"
            for row in pick(rows, map="grid")
            if row[key]
        ]
        verdicts += [f"Queries, out of {_QUERIES}, in which a grid {fault}: {listed(grids)}."] * bool(grids)
    return verdicts


def _draw(duels: dict[str, tuple[Row, Row]], rows: list[Row]) -> Any:
    figure = new_figure(12, 6)
    *axes, spare = figure.subplots(2, 4).flat
    spare.remove()
    sides = {"navmesh": [[mesh] for mesh, _ in duels.values()]}
    for scale, name in _CHARTED.items():
        sides[name] = [
            pick(rows, level=level, cell_size=scale * grid["cell_size"]) for level, (_, grid) in duels.items()
        ]
    for ax, (key, label) in zip(axes, _MEASURES.items(), strict=True):
        series = {name: [mean(column(found, key)) for found in side] for name, side in sides.items()}
        bars(ax, list(duels), series, label, log=key not in ("turns", "percent_over_shortest"))
        ax.tick_params(axis="x", labelsize=8.5)
    figure_legend(axes[0])
    return figure

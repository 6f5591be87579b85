"""What each search pays where some ground costs more, beside the cheapest way."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.api.navmesh import NavMesh
from navmesh.geometry.areas import AREA_COUNT, NOT_WALKABLE
from navmesh.paths.methods import Method
from navmesh.plot.mesh import ground_view, plot_path
from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import (
    GRID_COLOUR,
    METHOD_COLOURS,
    METHOD_NAMES,
    bars,
    draw_mesh,
    figure_legend,
)
from navmesh.study.experiments.doorways import shape_over
from navmesh.study.experiments.finding import Finding, Row, column, mean, percent, percent_over
from navmesh.study.experiments.rasters import Raster, best_raster
from navmesh.study.experiments.subjects import (
    Subject,
    Tiling,
    Unsuitable,
    built_in_plan,
    heights_of,
    on_first_that_suits,
)
from navmesh.study.measuring import batch_seconds, search_seconds
from navmesh.support.arrays import Floats
from navmesh.support.words import rough

TITLE = "Unequal costs"
_QUERIES, _SWAMPS = 100, 7
_SWAMP, _ROAD = 30, 31  # where both are painted, the higher wins
_GROUND_COST, _SWAMP_COST, _ROAD_COST = 2, 5, 1
_METHODS: tuple[Method, ...] = ("unity", "astar", "shortest")
_NAMES, _COLOURS = METHOD_NAMES | {"grid": "weighted grid A*"}, METHOD_COLOURS | {"grid": GRID_COLOUR}
_METHOD = (
    f"Up to {_QUERIES} random queries between the centres of cells, with links off. Each cost is set against that of "
    "our exact search, which is within 1% of the cheapest here. Unity's search prices a polygon by the line "
    "between two of its edges, and then pulls the path taut whatever the ground. Our default lets it bend at "
    "borders. The grid's search takes eight directions, and pays the mean of two cells for a step. Jump Point "
    "Search and Theta* need ground of one cost, so they do not run."
)


class _Answers(NamedTuple):
    """One search's answers to all the queries."""

    costs: Floats
    lines: list[Floats]  # seen from above
    seconds: float  # for one query


def run(subjects: list[Subject], seed: int) -> Finding:
    """Prices the paths on a level's own areas or, if they all cost the same, on roads and swamps painted over it."""
    field = built_in_plan("an empty field", shapely.box(0, 0, 48, 48), Tiling(1))
    return on_first_that_suits(subjects, partial(_measure, seed=seed), field)


def _measure(subject: Subject, seed: int) -> Finding:
    mesh, raster = subject.plain_copy(), best_raster(subject, seed)
    source = "Its own areas and their costs were used."
    if np.ptp(_costs_at(mesh, subject.triangles.mean(axis=1))) == 0:
        _paint_roads_and_swamps(mesh, raster, seed)
        source = (
            f"All its ground costs the same, so roads that cost {_ROAD_COST} and swamps that cost {_SWAMP_COST} were "
            f"painted on it, and the rest made to cost {_GROUND_COST}."
        )
    trips = np.column_stack(raster.random_trips(subject.affordable(_QUERIES, unequal_costs=True), seed))
    paths, seconds = search_seconds(
        raster.layered_search(_costs_at(mesh, raster.points)).find_path, trips.tolist()
    )
    trips, routes = trips[[path.found for path in paths]], [path.cells for path in paths if path.found]
    if not routes:
        raise Unsuitable(f"falls apart on a grid with cells of {raster.cell_size:g}")
    starts, goals = raster.points[trips.T]
    answers: dict[str, _Answers] = {method: _on_mesh(mesh, starts, goals, method) for method in _METHODS}
    costs = raster.costs_on(
        mesh, trips[:, 0], routes, list(mesh.calculate_paths(starts, goals, method="shortest"))
    )
    answers["grid"] = _Answers(costs, [raster.centers(cells) for cells in routes], seconds)

    excess = {
        name: percent_over(each.costs, answers["shortest"].costs).clip(0) for name, each in answers.items()
    }
    rows: dict[str, Row] = {
        name: {
            "search": _NAMES[name],
            "queries": len(trips),
            "mean_overpaid_percent": mean(over),
            "worst_overpaid_percent": float(over.max()),
            "query_us": 1e6 * answers[name].seconds,
        }
        for name, over in excess.items()
    }
    verdicts = [
        f"{_NAMES[name][0].upper()}{_NAMES[name][1:]} pays {percent(mean(excess[name]))} too much on average, and "
        f"{percent(excess[name].max())} at worst, in {rough(rows[name]['query_us'])} µs a query."
        for name in ("unity", "grid", "astar")
    ]
    summary = (
        f"Over unequal costs, a search like Unity's pays {percent(mean(excess['unity']))} too much on average, a "
        f"weighted grid {percent(mean(excess['grid']))}, and our default {percent(mean(excess['astar']))}."
    )
    dearest = (answers["unity"].costs - answers["shortest"].costs).argmax()
    figure = _draw(mesh, {name: each.lines[dearest] for name, each in answers.items()}, rows)
    return Finding("costs", TITLE, _METHOD, source, verdicts, {"Costs": list(rows.values())}, figure, summary)


def _on_mesh(mesh: NavMesh, starts: Floats, goals: Floats, method: Method) -> _Answers:
    paths = mesh.calculate_paths(starts, goals, method=method)
    lines = [ground_view(path.corners, mesh.up) for path in paths]
    return _Answers(paths.costs, lines, batch_seconds(mesh, starts, goals, method))


def _paint_roads_and_swamps(mesh: NavMesh, raster: Raster, seed: int) -> None:
    """Paints roads and swamps. They follow the borders of cells, so that a grid holds them exactly."""
    random, size = np.random.default_rng(seed), np.array(raster.passable.shape[::-1])
    middles = raster.cells[random.integers(len(raster.cells), size=_SWAMPS)]
    reaches = np.ceil(random.uniform(0.05, 0.14, (_SWAMPS, 2)) * np.sqrt(size.prod()))
    patches = [
        (_SWAMP, middle - reach, middle + reach) for middle, reach in zip(middles, reaches, strict=True)
    ]
    width = max(1, size.max() // 48)
    for x, y in size * np.array([[1], [3], [5]]) // 6:
        patches += [(_ROAD, (x, 0), (x + width, size[1])), (_ROAD, (0, y), (size[0], y + width))]
    costs = dict.fromkeys(set(range(AREA_COUNT)) - {NOT_WALKABLE}, _GROUND_COST)
    with mesh.editing():
        for area, cost in (costs | {_SWAMP: _SWAMP_COST, _ROAD: _ROAD_COST}).items():
            mesh.set_area_cost(area, cost)
        for area, *corners in patches:
            footprint = shapely.box(*(raster.origin + np.array(corners) * raster.cell_size).ravel())
            mesh.add_area(shape_over(mesh, footprint, heights_of(mesh, mesh.bounds)), area)


def _area_costs(mesh: NavMesh) -> Floats:
    return np.array([mesh.get_area_cost(area) for area in range(AREA_COUNT)])


def _costs_at(mesh: NavMesh, points: Floats) -> Floats:
    """Returns what a unit of distance costs at each point."""
    masks = mesh.sample_positions(points).masks
    return _area_costs(mesh)[np.log2(masks.astype(np.uint32)).astype(int)]


def _draw(mesh: NavMesh, lines: dict[str, Floats], rows: dict[str, Row]) -> Any:
    figure = new_figure(11, 5.4)
    axes = figure.subplot_mosaic("AB;AC;AD", width_ratios=(3, 2))
    title = "Where our model of Unity overpays most.\nDarker ground costs more"
    costs = np.log(_area_costs(mesh)[mesh.calculate_triangulation().areas])
    brightness = 0.93 - 0.35 * (costs - costs.min()) / (np.ptp(costs) or 1)
    draw_mesh(axes["A"], mesh, title, np.concatenate(list(lines.values())), brightness)
    for name, width in (("unity", 2.5), ("astar", 5), ("grid", 2.5), ("shortest", 1.2)):
        plot_path(axes["A"], lines[name], color=_COLOURS[name], linewidth=width, label=_NAMES[name])
    charts = {
        "mean_overpaid_percent": "cost over the cheapest, on average (%)",
        "worst_overpaid_percent": "cost over the cheapest, at worst (%)",
        "query_us": "query (µs)",
    }
    labels, colours = column(rows.values(), "search"), [_COLOURS[name] for name in rows]
    for place, (key, title) in zip("BCD", charts.items(), strict=True):
        bars(axes[place], labels, column(rows.values(), key), title, colours)
    figure_legend(figure, axes["A"])
    return figure

"""A navmesh against the best searches on a grid."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from navmesh.plot.style import new_figure
from navmesh.study.experiments.charts import GRID_COLOUR, MESH_COLOUR, bars
from navmesh.study.experiments.finding import Finding, Row, column, listed, mean, percent, pick
from navmesh.study.experiments.racing import AT_ANY_ANGLE, MOST_QUERIES, race
from navmesh.study.experiments.subjects import Subject, Unsuitable, source_of
from navmesh.support.words import counted, rough

TITLE = "Navmesh against grid"
_NOTICEABLY_LONGER = 0.5  # percent
_ABOUT_LEVEL = 1.25  # times within this ratio of each other count as equal
_METHOD = (
    f"Every search answers the same random queries, up to {MOST_QUERIES} a level, between the centres of cells on the "
    "largest island. A tile map is searched on its own tiles. Any other level gets a grid laid over its mesh, at "
    "the coarsest of three cell sizes that does as well as the finer ones, with a layer for each floor where floors "
    "stack. Links are off and all ground costs the same. A*, Jump Point Search (JPS) and JPS+ step in eight "
    'directions. Theta* and straightened paths go at any angle. Only "A* with heights" and the mesh take account of '
    "slopes, but every length is measured along the ground. A grid's path that beats the shortest has come nearer a "
    "wall than the agent may, and counts as 0% longer. A rounded corner is one turn. All searches are compiled, and "
    "query times leave out the cost of a call from Python. Set-up is building the map plus all that is measured "
    "beforehand. The mesh's includes reading the file, and that of a grid laid over a mesh leaves out making the "
    "mesh. An edit blocks one cell and frees it, and includes measuring again after each. Landmarks are a few far "
    "places whose distances to all the ground guide the mesh's search."
)
_CHARTS = {
    "query_us": "query (µs)",
    "longer_than_shortest_percent": "over the shortest (%)",
    "turns": "turns",
    "set_up_ms": "set-up (ms)",
    "memory_kB": "memory (kB)",
}
# The columns of the three tables.
_HEADLINE = """level map search cell_size query_us longer_than_shortest_percent worst_percent turns no_path
    measured_beforehand time_beforehand_ms set_up_ms"""
_DETAILS = "level map search queries nodes nodes_expanded paths_too_near_a_wall memory_kB edit_ms"
_BY_CELL_SIZE = "level cell_size nodes query_us longer_than_shortest_percent no_path memory_kB"


def run(subjects: list[Subject], seed: int) -> Finding:
    """Races the mesh and the grid on each level."""
    rows, by_cell_size, verdicts, summaries = list[Row](), list[Row](), [], {}
    for subject in subjects:
        try:
            own_rows, sizes = race(subject, seed)
        except Unsuitable as reason:
            verdicts.append(f"No grid could stand for {subject.name}, which {reason}.")
            continue
        rows, by_cell_size = rows + own_rows, by_cell_size + sizes
        summaries[subject.name] = _summary(subject, own_rows)
        verdicts += _verdicts(subject, own_rows) if len(subjects) == 1 else [summaries[subject.name]]
    tables = {
        caption: [{key: row[key] for key in keys.split()} for row in table]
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


class Podium(NamedTuple):
    """The rows of one level that the verdicts compare."""

    mesh: Row  # its default search
    plain: Row  # grid A*
    quickest: Row  # of the grid's searches in eight directions
    any_angle: Row  # the quickest of those at any angle

    @classmethod
    def of(cls, rows: list[Row]) -> "Podium":
        """Picks from one level's rows. JPS+ takes more memory and slower edits than JPS, so it must win clearly."""
        on_grid = [row for row in rows if row["map"] != "navmesh"]
        plain = on_grid[0]
        on_grid.sort(key=lambda row: row["query_us"] * (1.1 if row["search"] == "JPS+" else 1))
        return cls(
            rows[0],
            plain,
            next(row for row in on_grid if row["search"] not in AT_ANY_ANGLE),
            next(row for row in on_grid if row["search"] in AT_ANY_ANGLE),
        )

    @property
    def quicker_side(self) -> str:
        """Which answers a query sooner: "navmesh", "grid" or "neither"."""
        ratio = min(self.quickest["query_us"], self.any_angle["query_us"]) / self.mesh["query_us"]
        return "navmesh" if ratio > _ABOUT_LEVEL else "grid" if ratio < 1 / _ABOUT_LEVEL else "neither"


def _summary(subject: Subject, rows: list[Row]) -> str:
    """Returns the verdict for one level, as a paragraph."""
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
    """Returns one verdict for all the levels, as a paragraph."""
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
    mesh, _, grid, any_angle = (_mean_excess(side) for side in zip(*podiums.values(), strict=True))
    sooner = sum(podium.quickest["set_up_ms"] < podium.mesh["set_up_ms"] for podium in podiums.values())
    return (
        f"{' '.join(sentences)} On average the navmesh's paths are {mesh} longer than the shortest, and a grid's "
        f"{grid}, or {any_angle} at any angle. A grid is set up sooner on {sooner} of the {len(podiums)}."
    )


def _verdicts(subject: Subject, rows: list[Row]) -> list[str]:
    """Returns a sentence for each measure on one level."""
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


def _mean_excess(rows: Iterable[Row]) -> str:
    """Returns the mean excess length on the levels where any path was found."""
    return percent(
        mean(
            column((row for row in rows if row["no_path"] < row["queries"]), "longer_than_shortest_percent")
            or [0]
        )
    )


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

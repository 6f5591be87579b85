"""`navmesh path`, which finds one path or a table of them, and prints, saves or draws the result."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from navmesh.cli.options import (
    JsonOption,
    LevelArgument,
    locate,
    open_level,
    parse_pairs,
    parse_place,
    with_level_options,
)
from navmesh.cli.output import (
    PICTURE_SUFFIXES,
    format_bounds,
    format_number,
    format_point,
    notice,
    print_fields,
    print_json,
    printable,
    save_picture,
)
from navmesh.errors import InvalidInputError
from navmesh.support.words import counted

if TYPE_CHECKING:
    from navmesh.api.navmesh import NavMesh
    from navmesh.formats.queries import Queries

_QUERIES_BETWEEN_UPDATES = 256


@with_level_options
def path(
    level: LevelArgument,
    start: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="X,Y[,Z]", help="The start. In a Unity scene, an object's name will do."
        ),
    ] = None,
    goal: Annotated[str | None, typer.Option("--to", metavar="X,Y[,Z]", help="The goal, likewise.")] = None,
    queries: Annotated[Path | None, typer.Option(help="A CSV or .scen file of starts and goals.")] = None,
    method: Annotated[str, typer.Option(metavar="astar|unity|shortest", help="The search.")] = "astar",
    snap_distance: Annotated[float | None, typer.Option(help="How far off the mesh an end may be.")] = None,
    clearance: Annotated[
        float | None,
        typer.Option(help="Keep this far from walls, the mesh's own radius included. Works on a ready mesh."),
    ] = None,
    climb_cost: Annotated[
        float, typer.Option(help="Extra cost for each unit of height gained. Hikers reckon about 8.")
    ] = 0,
    cost: Annotated[
        list[str] | None, typer.Option(metavar="AREA=COST", help="An area's cost. Repeatable.")
    ] = None,
    avoid: Annotated[
        list[str] | None, typer.Option(metavar="AREA", help="An area to keep out of. Repeatable.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="Threads for --queries.")] = 1,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save as .json, .csv or .geojson.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the paths as .png, .svg or .pdf.")] = None,
    as_json: JsonOption = False,
    *,
    options: dict[str, Any],
) -> None:
    """Find a path between two points, or between each pair in a table."""
    from navmesh.api.results import path_record
    from navmesh.formats.routes import PATH_SUFFIXES, plain_record, save_paths
    from navmesh.formats.writing import check_target
    from navmesh.support import checks

    ends = {
        flag: parse_place(text, flag, level)
        for flag, text in (("--from", start), ("--to", goal))
        if text is not None
    }
    if len(ends) != (0 if queries else 2):
        raise typer.BadParameter("give both --from and --to, or else --queries")
    checks.choice(method, "--method", ("astar", "unity", "shortest"))
    if clearance is not None:
        checks.distance(clearance, "--clearance")
    checks.distance(climb_cost, "--climb-cost")
    for target, suffixes in ((output, PATH_SUFFIXES), (plot, PICTURE_SUFFIXES)):
        if target:
            check_target(target, suffixes, inputs=[level, queries or level])

    mesh = open_level(level, options)
    search = {
        "method": method,
        "snap_distance": snap_distance,
        "filter": _filter(mesh, cost or [], avoid or [], clearance, climb_cost),
    }
    if queries:
        table = _read_table(queries, level, 2 if mesh.lonlat_origin else mesh.dimensions, options)
        if mesh.lonlat_origin:
            table = table._replace(starts=mesh.from_lonlat(table.starts), goals=mesh.from_lonlat(table.goals))
        paths, names = _find_all(mesh, table, workers, search), table.names
    else:
        places = zip(ends, locate(ends.values(), level, mesh), strict=True)
        points = [checks.point(point, flag, mesh.dimensions) for flag, point in places]
        paths, names = [mesh.calculate_path(points[0], points[1], **search)], None
    records = [plain_record(path_record(found)) for found in paths]
    if names:
        records = [{"name": name, **record} for name, record in zip(names, records, strict=True)]

    if output:
        save_paths(records, output, mesh.up, mesh.lonlat_origin)
    if plot:
        _draw(mesh, paths, plot)
    if as_json:
        print_json(records if queries else records[0])
    elif queries:
        _print_batch(records, in_full=output is None)
    else:
        _print_path(records[0])
    if any("off the mesh" in (record["reason"] or "") for record in records):
        # Mistaken units or axes are the usual cause, and the bounds show them.
        (notice if as_json else print)(f"The mesh's bounds are {format_bounds(mesh.bounds)}")
    for written in filter(None, (output, plot)):
        notice(f"wrote {written}")


def _filter(
    mesh: "NavMesh", costs: list[str], avoided: list[str], clearance: float | None, climb_cost: float
) -> Any:
    """Returns the QueryFilter that the flags ask for, or None if they ask for nothing."""
    from navmesh import ALL_AREAS, QueryFilter
    from navmesh.geometry.areas import AREA_COUNT

    known = {name.casefold(): area for area, name in mesh.area_names.items()}
    known |= {str(area): area for area in range(AREA_COUNT)}

    def area(name: str) -> int:
        if name.casefold() not in known:
            raise InvalidInputError(
                f"there is no area {name!r}: give a number from 0 to 31, or a name from `info`"
            )
        return known[name.casefold()]

    if not costs and not avoided and clearance is None and not climb_cost:
        return None
    return QueryFilter(
        area_mask=ALL_AREAS & ~sum({1 << area(name) for name in avoided}),
        area_costs={area(name): cost for name, cost in parse_pairs(costs, "--cost", float).items()},
        clearance=clearance,
        climb_cost=climb_cost,
    )


def _read_table(file: Path, level: Path, dimensions: int, options: dict[str, Any]) -> "Queries":
    """Reads the starts and goals of --queries. A scenario for a grid gives cells, which become their centres."""
    from navmesh.formats.maps.movingai import read_scenarios
    from navmesh.formats.queries import Queries, read_queries

    if file.suffix.lower() != ".scen":
        return read_queries(file, dimensions)
    starts, goals, _ = read_scenarios(file)
    if file.name.lower().endswith(".map.scen") or level.suffix.lower() == ".map":
        size, origin = options.get("cell_size", 1), options.get("origin", (0, 0))
        starts, goals = (starts + 0.5) * size + origin, (goals + 0.5) * size + origin
    return Queries(starts, goals)


def _find_all(mesh: "NavMesh", table: "Queries", workers: int, search: dict[str, Any]) -> list[Any]:
    """Finds the path of each row, a few hundred at a time so that the progress bar moves."""
    from navmesh.support.progress import progress_bar

    paths: list[Any] = []
    with progress_bar("Finding paths") as progress:
        while len(paths) < len(table.starts):
            progress(len(paths), len(table.starts))
            rows = slice(len(paths), len(paths) + _QUERIES_BETWEEN_UPDATES * workers)
            paths += mesh.calculate_paths(table.starts[rows], table.goals[rows], workers=workers, **search)
    return paths


def _draw(mesh: "NavMesh", paths: list[Any], file: Path) -> None:
    from navmesh.plot.mesh import add_axes

    triangulation = mesh.calculate_triangulation()
    save_picture(file, lambda figure: mesh.plot(add_axes(figure, triangulation, mesh.up), paths=paths))


def _print_path(record: dict[str, Any]) -> None:
    fields = {"status": record["status"]} | ({"reason": record["reason"]} if record["reason"] else {})
    if record["corners"]:
        fields |= {key: format_number(record[key]) for key in ("length", "cost")} | {
            "corners": len(record["corners"])
        }
    print_fields(fields)
    for index, corner in enumerate(record["corners"]):
        print(f"  {format_point(corner)}{'  (a link starts here)' * (index in record['links'])}")


def _print_batch(records: list[dict[str, Any]], in_full: bool) -> None:
    for number, record in enumerate(records if in_full else ()):
        length = "" if record["length"] is None else format_number(record["length"])
        row = (
            f"{record.get('name') or number:<8} {record['status']:<8} {length:>10}  {record['reason'] or ''}"
        )
        print(printable(row).rstrip())
    counts = Counter(record["status"] for record in records)
    print(
        f"{counted(len(records), 'path')}: "
        + ", ".join(f"{counts[key]:,} {key}" for key in ("complete", "partial", "invalid"))
    )

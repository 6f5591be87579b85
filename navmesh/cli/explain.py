"""`navmesh explain`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from navmesh.cli.options import JsonOption, LevelArgument, locate, open_level, parse_place, with_level_options
from navmesh.cli.output import format_number, print_fields, print_json

_ALGORITHMS = "astar, dijkstra, greedy, bfs, dfs, bidirectional_bfs, iddfs or ida_star."


@with_level_options
def explain(
    level: LevelArgument,
    start: Annotated[
        str,
        typer.Option("--from", metavar="POINT", help="The start, like 1,2 or 1,2,3, or an object's name."),
    ],
    goal: Annotated[str, typer.Option("--to", metavar="POINT", help="The goal.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The .gif, or the .html page to step through.")
    ] = Path("explain.gif"),
    algorithm: Annotated[str, typer.Option(help=_ALGORITHMS)] = "astar",
    heuristic: Annotated[str, typer.Option(help="euclidean, octile or manhattan.")] = "euclidean",
    as_json: JsonOption = False,
    *,
    options: dict[str, Any],
) -> None:
    """Animate a search: its open and closed lists, then the corridor, then the funnel."""
    from navmesh import study
    from navmesh.formats.writing import check_target
    from navmesh.study.animation import SUFFIXES

    ends = parse_place(start, "--from", level), parse_place(goal, "--to", level)
    check_target(output, SUFFIXES, inputs=[level])
    mesh = open_level(level, options)
    first, last = locate(ends, level, mesh)
    shown = study.explain(mesh, first, last, output, algorithm=algorithm, heuristic=heuristic)
    search = shown.search
    counts = {"expanded": search.expanded, "corridor": len(search.triangles), "frames": shown.frames}
    if as_json:
        print_json(
            {"output": output, "found": search.found, "reason": search.reason, "length": shown.length}
            | counts
        )
    else:
        outcome = {"length": format_number(shown.length)} if search.found else {"no path": search.reason}
        print_fields({**outcome, **counts, "output": output})

"""`navmesh check`, which prints the findings of `Scene.check` and turns them into an exit status."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from navmesh.cli.options import JsonOption, parse_place
from navmesh.cli.output import PICTURE_SUFFIXES, notice, print_json, printable, save_picture
from navmesh.errors import NavMeshError, NavMeshWarning

if TYPE_CHECKING:
    from navmesh.checking.findings import SceneCheck

_VERDICTS = ("All is well.", "The check failed.", "The check cannot tell.")
_CANNOT_TELL = 2


def check(
    scenes: Annotated[
        list[Path], typer.Argument(metavar="SCENE...", help="A Unity scene, or several that load as one.")
    ],
    start: Annotated[
        str | None, typer.Option("--from", metavar="NAME", help="The object, or the point, to walk from.")
    ] = None,
    goals: Annotated[
        list[str] | None,
        typer.Option("--to", metavar="PATTERN", help="Objects to reach; * is a wildcard. Repeatable."),
    ] = None,
    agent_type: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|ID", help="Check only this type. Default: all bakes, and the start's type for ways."
        ),
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the findings as .png, .svg or .pdf.")] = None,
    as_json: JsonOption = False,
) -> int:
    """Check that a Unity scene's saved bakes still fit it, and that its objects can be reached.

    It exits with 0 if all is well, 1 if a bake is stale or an object is out of reach, and 2 if it cannot tell.
    """
    from navmesh.formats.writing import check_target
    from navmesh.scene import load_scene

    # `_print` gives each of these problems a line of its own.
    warnings.filterwarnings("ignore", ".*not all of it could be used", NavMeshWarning)
    try:
        if plot:
            check_target(plot, PICTURE_SUFFIXES, inputs=scenes)
        scene = load_scene(scenes)
        places = [parse_place(goal, "--to", scenes[0]) for goal in goals or ()]
        report = scene.check(
            None if start is None else parse_place(start, "--from", scenes[0]), places, agent_type=agent_type
        )
        if plot and report._mesh is not None:
            save_picture(plot, lambda figure: report.plot(figure.add_subplot()))
    except (NavMeshError, OSError, MemoryError) as error:
        notice(f"error: {str(error) or 'there is not enough memory for this'}")
        return _CANNOT_TELL
    _print(report, scene.problems, as_json)
    if plot:
        notice(f"there is no mesh to draw in {plot}" if report._mesh is None else f"wrote {plot}")
    return report.status


def _print(report: "SceneCheck", problems: tuple[str, ...], as_json: bool) -> None:
    if as_json:
        names = ("kind", "name", "message", "position", "area")
        findings = [{name: getattr(finding, name) for name in names} for finding in report.findings]
        print_json({"status": report.status, "findings": findings, "problems": problems})
    else:
        for problem in problems:
            notice(f"warning: {problem}")
        print(*map(printable, report.findings), _VERDICTS[report.status], sep="\n")

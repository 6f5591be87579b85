"""`navmesh study`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from navmesh.cli.options import JsonOption, with_level_options
from navmesh.cli.output import notice, print_json, printable

_ONLY = "Run only this: grids, detours, costs, voxels, radii, doors, obstacles, funnel, searches or movers. Repeatable."


@with_level_options
def study(
    levels: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[LEVEL]...", help="Levels or ready meshes. Default: the built-in ones."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The page to write. Its numbers go beside it, as .json.")
    ] = Path("report.html"),
    only: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_ONLY)] = None,
    seed: Annotated[int, typer.Option(help="Picks the built-in levels and the queries.")] = 0,
    as_json: JsonOption = False,
    *,
    options: dict[str, Any],
) -> None:
    """Compare a navmesh with a grid, measure Unity's weak points, and write a page of findings."""
    from navmesh.study.report import check_report_targets, run_study

    def announce(done: int, total: int, title: str) -> None:
        notice(f"[{done + 1}/{total}] {title}")

    page, numbers = check_report_targets(output, levels or [])
    report = run_study(levels or [], only=only or None, seed=seed, announce=announce, **options)
    report.save(page)
    if as_json:
        print_json(report.to_dict())
        return
    for finding in report.findings:
        print(f"{finding.title}\n  {printable(finding.source)}\n{_bullets(finding.verdicts)}")
    print(f"Verdict\n{_bullets(report.verdict)}")
    print(f"Wrote {printable(page)} and {printable(numbers)}")


def _bullets(sentences: list[str]) -> str:
    return "".join(f"  - {printable(sentence)}\n" for sentence in sentences)

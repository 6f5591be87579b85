"""Running the experiments, and saving what they found."""

import json
import math
import os
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from navmesh import __version__
from navmesh.errors import InvalidInputError
from navmesh.formats.writing import check_target, write_atomically
from navmesh.study.experiments.finding import Finding, listed
from navmesh.study.experiments.opening import given_subjects, without_warnings
from navmesh.study.experiments.subjects import built_in_subjects
from navmesh.study.page import render_page
from navmesh.support import checks

EXPERIMENTS = (
    "grids",
    "detours",
    "costs",
    "voxels",
    "radii",
    "doors",
    "obstacles",
    "funnel",
    "searches",
    "movers",
)


@dataclass(frozen=True)
class Report:
    """The findings of one run of the study.

    Attributes:
        findings: One for each experiment that was run.
        about: The levels, the seed, the machine and the seconds that the run took.
    """

    findings: list[Finding]
    about: dict[str, Any]

    @property
    def verdict(self) -> list[str]:
        """What the study found on these levels, in a few plain paragraphs. The page opens with them."""
        own = [finding for finding in self.findings if not finding.used_stand_in]
        paragraphs = [finding.summary for finding in own if finding.summary]
        paragraphs = paragraphs or [" ".join(finding.verdicts[:2]) for finding in own]
        if others := [f'"{finding.title}"' for finding in self.findings if finding.used_stand_in]:
            paragraphs.append(
                f"A built-in level had to stand in for yours in {listed(others)}, which is left out of this verdict."
            )
        return paragraphs

    def to_dict(self) -> dict[str, Any]:
        """Returns every word and number, ready for JSON. A number that could not be measured is None."""
        findings = {
            finding.name: {
                "title": finding.title,
                "method": finding.method,
                "source": finding.source,
                "used_stand_in": finding.used_stand_in,
                "verdicts": finding.verdicts,
                "tables": {
                    caption: [{key: _finite(value) for key, value in row.items()} for row in rows]
                    for caption, rows in finding.tables.items()
                },
            }
            for finding in self.findings
        }
        return {**self.about, "verdict": self.verdict, "findings": findings}

    def to_html(self) -> str:
        """Returns one self-contained page, pictures included."""
        return render_page(self.verdict, self.findings, self.about)

    def save(self, path: Any) -> None:
        """Writes the page to `path`, which ends in .html, and the numbers beside it as .json."""
        page, numbers = check_report_targets(path)
        write_atomically(page, [self.to_html().encode(errors="replace")])
        write_atomically(numbers, [json.dumps(self.to_dict(), indent=1, allow_nan=False).encode()])


def run_study(
    levels: Sequence[Any] = (),
    *,
    only: Iterable[str] | None = None,
    seed: int = 0,
    announce: Callable[[int, int, str], object] | None = None,
    **options: Any,
) -> Report:
    """Runs the study's experiments, and returns what they found.

    Every experiment uses the given levels if it can. One that cannot uses a built-in level, and says why.

    Args:
        levels: Files, which are opened as by `load` with `options`. By default the built-in levels are studied.
        only: The experiments to run: "grids", "detours", "costs", "voxels", "radii", "doors", "obstacles", "funnel",
            "searches" or "movers". By default all of them run.
        seed: Picks the built-in levels and the queries.
        announce: Called with (done, total, title) before each experiment.
    """
    began, seed = time.perf_counter(), checks.integer(seed, "seed", minimum=0)
    only = EXPERIMENTS if only is None else _several(only, "only")
    chosen = {checks.choice(name, "only", EXPERIMENTS) for name in only}
    levels = _several(levels, "levels")
    if options and not levels:
        raise InvalidInputError(f"{', '.join(options)} would apply to level files, but none is given")
    subjects = given_subjects(levels, options) if levels else built_in_subjects(seed)
    findings: list[Finding] = []
    for name in sorted(chosen, key=EXPERIMENTS.index):
        experiment = import_module(f"navmesh.study.experiments.{name}")
        if announce:
            announce(len(findings), len(chosen), experiment.TITLE)
        with without_warnings():
            findings.append(experiment.run(subjects, seed))
    about = {
        "version": __version__,
        "levels": [subject.name for subject in subjects],
        "seed": seed,
        "machine": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "seconds": round(time.perf_counter() - began, 1),
    }
    return Report(findings, about)


def check_report_targets(path: Any, inputs: Sequence[Path] = ()) -> tuple[Path, Path]:
    """Checks that the page and the numbers can be written without losing one of `inputs`, and returns their files."""
    page = check_target(path, (".html", ".htm"), inputs=inputs)
    return page, check_target(page.with_suffix(".json"), inputs=inputs)


def _several(value: Any, name: str) -> list[Any]:
    if isinstance(value, str | os.PathLike):
        return [value]
    if not isinstance(value, Iterable):
        raise InvalidInputError(f"{name} must be a list of names, not {type(value).__name__}")
    return list(value)


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value

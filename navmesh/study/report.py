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
from navmesh.study.experiments.finding import Finding
from navmesh.study.experiments.subjects import generated_subjects, given_subjects
from navmesh.study.page import render_page
from navmesh.support import checks

EXPERIMENTS = (
    "searches",
    "movers",
    "grids",
    "detours",
    "costs",
    "funnel",
    "voxels",
    "radii",
    "obstacles",
    "doors",
)


@dataclass(frozen=True)
class Report:
    """The findings of one run of the study."""

    findings: list[Finding]
    about: dict[str, Any]  # the levels, the seed, the machine and the seconds that the run took

    def to_dict(self) -> dict[str, Any]:
        """Every word and number, ready for JSON. A number that could not be measured is None."""
        findings = {
            finding.name: {
                "title": finding.title,
                "method": finding.method,
                "source": finding.source,
                "verdicts": finding.verdicts,
                "tables": {
                    caption: [{key: _finite(value) for key, value in row.items()} for row in rows]
                    for caption, rows in finding.tables.items()
                },
            }
            for finding in self.findings
        }
        return {**self.about, "findings": findings}

    def to_html(self) -> str:
        """One self-contained page, pictures included."""
        return render_page(self.findings, self.about)

    def save(self, path: Any) -> None:
        """Write the page to `path`, which ends in .html, and the numbers beside it as .json."""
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
    """Run the experiments, or `only` those named.

    `levels` are files, opened as by `load` with `options`; by default, levels are generated. They serve
    "searches", "grids", "detours" and "funnel". The rest build what they need: "movers", "costs", "voxels", "radii",
    "obstacles" and "doors".
    `announce(done, total, title)` is called before each experiment.
    """
    began, seed = time.perf_counter(), checks.integer(seed, "seed", minimum=0)
    only = EXPERIMENTS if only is None else _several(only, "only")
    chosen = {checks.choice(name, "only", EXPERIMENTS) for name in only}
    levels = _several(levels, "levels")
    if options and not levels:
        raise InvalidInputError(f"{', '.join(options)} would apply to level files, but none is given")
    subjects = given_subjects(levels, options) if levels else generated_subjects(seed)
    findings: list[Finding] = []
    for name in sorted(chosen, key=EXPERIMENTS.index):
        experiment = import_module(f"navmesh.study.experiments.{name}")
        if announce:
            announce(len(findings), len(chosen), experiment.TITLE)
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
    """The page's file and the numbers' file, if both can be written without losing one of `inputs`."""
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

"""What the benchmarks share: the public data, C++ drivers for peers, clocks, and printing."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

_Result = TypeVar("_Result")

ROOT = Path(__file__).parents[1]
_BUILD_FOLDER = ROOT / "build" / "drivers"
_GET_RECAST = "install a C++ compiler and Recast (on Debian: apt install g++ librecast-dev)"


class PeerUnavailable(Exception):
    """A peer cannot run here. The message says why, and how to get it."""


def add_data_option(parser: argparse.ArgumentParser) -> None:
    """Add `--data FOLDER`, which defaults to NAVMESH_DATA. Its value is a Path, or None."""
    parser.add_argument(
        "--data",
        type=_folder,
        default=os.environ.get("NAVMESH_DATA") or None,
        metavar="FOLDER",
        help="the public data, with grids/, meshes/, levels/ and unity/ in it (default: NAVMESH_DATA)",
    )


def build_driver(source: Path, libraries: Sequence[str], *, shared: bool = False) -> Path:
    """Compile a C++ file at -O2 against Recast's `libraries`, unless that was done before.

    Returns the program, or with `shared` a library for ctypes. Raises PeerUnavailable.
    """
    flags = ["-O2", "-DNDEBUG", "-std=c++17", *(["-shared", "-fPIC"] if shared else [])]
    digest = hashlib.sha256(source.read_bytes() + repr((flags, libraries)).encode()).hexdigest()[:12]
    built = _BUILD_FOLDER / f"{source.stem}-{digest}{'.so' if shared else ''}"
    if built.exists():
        return built
    compiler = shutil.which(os.environ.get("CXX", "c++"))
    if compiler is None:
        raise PeerUnavailable(_GET_RECAST)
    _BUILD_FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_BUILD_FOLDER) as folder:
        draft = Path(folder) / built.name
        links = [f"-l{library}" for library in libraries]
        command = [compiler, *flags, "-I/usr/include/recastnavigation", str(source), "-o", str(draft), *links]
        outcome = subprocess.run(command, capture_output=True, text=True)
        if outcome.returncode:
            raise PeerUnavailable(f"{_GET_RECAST}. The compiler said: {outcome.stderr.strip()[:600]}")
        draft.replace(built)
    return built


def timed(
    work: Callable[[], _Result], *, repeats: int = 1, clock: Callable[[], float] = time.process_time
) -> tuple[float, _Result]:
    """The least seconds that `work` takes in `repeats` runs (CPU time by default), and its last result."""
    times = []
    for _ in range(repeats):
        began = clock()
        result = work()
        times.append(clock() - began)
    return min(times), result


def timed_in_turn(
    *works: Callable[[], object], repeats: int, clock: Callable[[], float] = time.process_time
) -> list[float]:
    """The least seconds of each. They take turns, so a slow spell of the machine meets them all."""
    rounds = [[timed(work, clock=clock)[0] for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    import resource  # which Windows lacks

    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def print_figure(
    name: str,
    value: float,
    unit: str = "",
    *,
    at_least: float | None = None,
    at_most: float | None = None,
    note: str = "",
) -> bool:
    """Print one figure beside its target, if it has one. Returns whether the target is met."""
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    bounds = [
        f"{words} {_with_unit(bound, unit)}"
        for words, bound in (("at least", at_least), ("at most", at_most))
        if bound is not None
    ]
    target = f"target {' and '.join(bounds)}: {'met' if met else 'MISSED'}" if bounds else ""
    print(f"  {name:<58} {_with_unit(value, unit):>12}   {target}{'   ' + note if note else ''}", flush=True)
    return met


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a Markdown table. Floats get four significant digits, and None is left blank."""
    lines = [list(headings), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = (text.ljust(width) for text, width in zip(line, widths, strict=True))
        print(f"| {' | '.join(cells)} |", flush=True)


def print_skipped(name: str, reason: object) -> None:
    print(f"  {name} is skipped: {reason}", flush=True)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def _with_unit(value: float, unit: str) -> str:
    return _cell(float(value)) + (unit if unit in ("", "×", "%") else f" {unit}")


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text)

"""Prints and saves what the subcommands produce. Results go to stdout, and all else to stderr."""

import io
import json
import math
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def printable(text: object) -> str:
    """Returns text on one line, with its control characters escaped so that a terminal does not obey them."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(text))


def notice(message: str) -> None:
    """Prints a message on stderr. It takes one line, and one more for each item of a list in it."""
    lines = map(printable, message.split("\n- "))
    print("navmesh: " + "\n  - ".join(lines), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    """Prints strict JSON on stdout. Arrays become lists, and inf and NaN become null."""
    print(json.dumps(_plain(value), allow_nan=False))


def print_fields(fields: Mapping[str, object]) -> None:
    """Prints labels and values in two columns."""
    width = max(map(len, fields))
    for label, value in fields.items():
        print(f"{label:<{width}}  {printable(value)}")


def save_picture(file: Path, draw: Callable[[Any], object]) -> None:
    """Saves what `draw(figure)` draws, in the format that the file's extension names."""
    from navmesh.formats.writing import write_atomically
    from navmesh.plot.style import new_figure

    figure, picture = new_figure(10, 7.5), io.BytesIO()
    draw(figure)
    figure.savefig(picture, format=file.suffix[1:].lower())
    write_atomically(file, [picture.getvalue()])


def format_number(value: float) -> str:
    """Formats a length or a coordinate to three decimals, or to four digits if it is small."""
    return f"{value + 0.0:.4g}" if 1e-9 < abs(value) < 1 else f"{round(value, 3) + 0.0:.15g}"


def format_point(point: Iterable[float]) -> str:
    """Formats a point as --from takes it."""
    return ",".join(format_number(float(value)) for value in point)


def format_bounds(bounds: Iterable[Iterable[float]]) -> str:
    """Formats the lowest and the highest corner of a mesh."""
    return " to ".join(map(format_point, bounds))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)

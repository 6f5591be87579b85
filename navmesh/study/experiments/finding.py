"""What an experiment hands to the report, and the small sums that go into its tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

# Keys become a table's headings, with spaces for underscores. The last word may be a unit, such as "ms" or "percent".
Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Finding:
    """The outcome of one experiment.

    Attributes:
        name: What `only` calls the experiment.
        title: Its heading on the page.
        method: What was done.
        source: Which levels it was done on. If one is built in though levels were given, this says why.
        verdicts: Sentences made from this run's numbers.
        tables: Lists of rows, by caption.
        figure: A matplotlib Figure, or None if nothing could be measured.
        summary: What it adds to the verdict at the top of the page, if anything.
        used_stand_in: Whether a built-in level took the place of the levels that were given.
    """

    name: str
    title: str
    method: str
    source: str
    verdicts: list[str]
    tables: dict[str, list[Row]]
    figure: Any = field(default=None, repr=False)
    summary: str = ""
    used_stand_in: bool = False


def pick(rows: Iterable[Row], **wanted: Any) -> list[Row]:
    """Returns the rows that hold all these values."""
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


def column(rows: Iterable[Row], key: str) -> list[Any]:
    """Returns each row's value for a key."""
    return [row[key] for row in rows]


def mean(values: Any) -> float:
    """Returns the mean, or NaN if there are no values."""
    return float(np.mean(values)) if len(values) else np.nan


def percent_over(lengths: Any, least: Any) -> Any:
    """Returns how much longer each length is, in percent, without rounding errors. Two lengths of 0 are equal."""
    lengths, least = np.asarray(lengths, float), np.asarray(least, float)
    return (
        np.round(100 * np.divide(lengths - least, least, out=np.zeros_like(least), where=least > 0), 6) + 0.0
    )


def percent(value: float) -> str:
    """Writes a percentage for a sentence, as in "0.04%", "4.6%" or "60%"."""
    return f"{round(value, 0 if abs(value) >= 10 else 1 if abs(value) >= 1 else 2) + 0.0:g}%"


def listed(names: Iterable[object]) -> str:
    """Joins names for the middle of a sentence, as in "a, b and c"."""
    *first, last = [str(name) for name in names] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last

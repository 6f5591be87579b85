"""What an experiment hands to the report."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

Row: TypeAlias = dict[str, Any]  # keys become a table's headings, with spaces for underscores

OUR_MODEL = "Measured with our model of Unity, on generated levels."


@dataclass(frozen=True)
class Finding:
    """The outcome of one experiment."""

    name: str
    title: str
    method: str  # what was done
    source: str  # what it was done on: our model of Unity, or Unity's own meshes
    verdicts: list[str]  # sentences made from this run's numbers
    tables: dict[str, list[Row]]  # by caption
    figure: Any = field(default=None, repr=False)  # a matplotlib Figure, or None if nothing was measured


def pick(rows: Iterable[Row], **wanted: Any) -> list[Row]:
    """The rows that hold all these values."""
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


def column(rows: Iterable[Row], key: str) -> list[Any]:
    return [row[key] for row in rows]


def mean(values: Any) -> float:
    """NaN if there are no values."""
    return float(np.mean(values)) if len(values) else np.nan


def percent_over(lengths: Any, least: Any) -> Any:
    """How much longer, in percent. Rounding errors are dropped, and two lengths of 0 are equal."""
    lengths, least = np.asarray(lengths, float), np.asarray(least, float)
    return (
        np.round(100 * np.divide(lengths - least, least, out=np.zeros_like(least), where=least > 0), 6) + 0.0
    )


def listed(names: Iterable[object]) -> str:
    """Names for the middle of a sentence."""
    *first, last = [str(name) for name in names] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last

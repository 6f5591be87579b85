"""Checks for values that come from users. Kernels trust whatever passes here.

Each function takes a value and the `name` that the user knows it by. It returns the value in a standard form, or
raises an InvalidInputError that names it.
"""

import math
import numbers
import reprlib
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.support.arrays import Bools, Floats, Ints

_Choice = TypeVar("_Choice")

# Squared distances between such coordinates still fit a float32.
MAX_COORDINATE = 1e15


def number(
    value: Any,
    name: str,
    *,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    positive: bool = False,
    allow_inf: bool = False,
) -> float:
    """Returns `value` as a float within the limits, which are inclusive."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InvalidInputError(f"{name} must be a number, not {reprlib.repr(value)}")
    try:
        result = float(value)
    except OverflowError:
        result = math.inf if value > 0 else -math.inf  # type: ignore[operator]
    if math.isnan(result) or (math.isinf(result) and not allow_inf):
        raise InvalidInputError(f"{name} must be a finite number, not {result}")
    if positive and result <= 0:
        raise InvalidInputError(f"{name} must be above 0, not {result:g}")
    if result < minimum:
        raise InvalidInputError(f"{name} must be at least {minimum:g}, not {result:g}")
    if result > maximum:
        raise InvalidInputError(f"{name} must be at most {maximum:g}, not {result:g}")
    return result


def distance(value: Any, name: str, *, positive: bool = False) -> float:
    """Returns `value` as a finite length that is not negative."""
    return number(value, name, minimum=0, maximum=MAX_COORDINATE, positive=positive)


def integer(value: Any, name: str, *, minimum: float = -math.inf, maximum: float = math.inf) -> int:
    """Returns `value` as an int within the limits, which are inclusive."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InvalidInputError(f"{name} must be a whole number, not {reprlib.repr(value)}")
    result = int(value)
    if result < minimum:
        raise InvalidInputError(f"{name} must be at least {int(minimum)}, not {result}")
    if result > maximum:
        raise InvalidInputError(f"{name} must be at most {int(maximum)}, not {result}")
    return result


def flag(value: Any, name: str) -> bool:
    """Returns `value` as a bool. Text is refused, since "false" would count as true."""
    if isinstance(value, bool | np.bool_ | numbers.Integral) and value in (0, 1):
        return bool(value)
    raise InvalidInputError(f"{name} must be True or False, not {reprlib.repr(value)}")


def text(value: Any, name: str) -> str:
    """Returns `value` if it is a string."""
    if not isinstance(value, str):
        raise InvalidInputError(f"{name} must be text, not {reprlib.repr(value)}")
    return value


def choice(value: Any, name: str, choices: Collection[_Choice]) -> _Choice:
    """Returns the one of `choices` that equals `value`."""
    if isinstance(value, str | numbers.Number):
        for candidate in choices:
            if value == candidate:
                return candidate
    listed = ", ".join(repr(candidate) for candidate in choices)
    raise InvalidInputError(f"{name} must be one of {listed}, not {reprlib.repr(value)}")


def coordinates(value: Any, name: str) -> Floats:
    """Returns `value` as a new C-ordered float64 array of finite numbers, in any shape."""
    try:
        raw = np.asarray(_unwrap_points(value))
        if raw.dtype.kind not in "iufO" or (raw.dtype.kind == "O" and None in raw):
            raise TypeError
        result = np.array(raw, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InvalidInputError(
            f"{name} must hold numbers in rows of equal length, not {reprlib.repr(value)}"
        ) from None
    in_range = np.abs(result) <= MAX_COORDINATE
    if not in_range.all():
        where = np.argwhere(np.atleast_1d(~in_range))[0]
        place = f" in row {where[0]}" if result.ndim > 1 else ""
        raise InvalidInputError(
            f"{name} must be finite and within ±{MAX_COORDINATE:g}, "
            f"but holds {np.atleast_1d(result)[tuple(where)]}{place}"
        )
    return result


def point(value: Any, name: str, dimensions: int) -> Floats:
    """Returns `value` as one point, of shape (dimensions,)."""
    result = coordinates(value, name)
    if result.shape != (dimensions,):
        raise InvalidInputError(f"{name} must be {_axes(dimensions)}, not {reprlib.repr(value)}")
    return result


def points(value: Any, name: str, dimensions: int) -> Floats:
    """Returns `value` as points of shape (n, dimensions). A single point becomes one row."""
    return as_rows(coordinates(value, name), name, dimensions)


def as_rows(result: Floats, name: str, dimensions: int) -> Floats:
    """Does what `points` does, for an array that `coordinates` has checked already."""
    if result.shape in ((0,), (dimensions,)):
        return result.reshape(-1, dimensions)
    if result.ndim != 2 or result.shape[1] != dimensions:
        raise InvalidInputError(f"{name} must be rows of {_axes(dimensions)}, but has shape {result.shape}")
    return result


def indices(value: Any, name: str, count: int, *, columns: int = 3) -> Ints:
    """Returns `value` as int32 rows of `columns` indices below `count`. A flat list is cut into rows."""
    result = coordinates(value, name)
    if result.ndim == 1 and len(result) % columns == 0:
        result = result.reshape(-1, columns)
    if result.ndim != 2 or result.shape[1] != columns:
        raise InvalidInputError(f"{name} must be rows of {columns} indices, but has shape {result.shape}")
    wrong = (result < 0) | (result >= count) | (result != np.floor(result))
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise InvalidInputError(
            f"{name} row {row} holds the index {result[row, column]:g}, which is out of range: "
            f"there are {count} vertices, counted from 0"
        )
    return result.astype(np.int32)


def grid(value: Any, name: str) -> Bools:
    """Returns `value` as a new 2D array of booleans."""
    try:
        cells = np.asarray(value)
    except ValueError:
        raise InvalidInputError(f"{name} must have rows of equal length") from None
    if cells.ndim != 2:
        raise InvalidInputError(f"{name} must be a 2D array, indexed [y, x], but has shape {cells.shape}")
    if cells.dtype != bool and (cells.dtype.kind not in "iuf" or not ((cells == 0) | (cells == 1)).all()):
        raise InvalidInputError(
            f"{name} must hold only True and False, or 1 and 0; say which values are free, as in `grid > 127`"
        )
    return cells.astype(bool)


def _axes(dimensions: int) -> str:
    return "(x, y)" if dimensions == 2 else "(x, y, z)"


def _unwrap_points(value: Any) -> Any:
    """Returns `value` with any shapely Points in it replaced by their coordinates."""
    kind = getattr(value, "geom_type", None)
    if kind == "Point":
        return value.coords[0] if not value.is_empty else ()
    if kind == "MultiPoint":
        value = list(value.geoms)
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        return [_unwrap_points(item) if hasattr(item, "geom_type") else item for item in value]
    return value

"""Decides whether a file's property "area" holds area numbers, or something else: square metres, a zone, or "yes"."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from navmesh.formats.reading import quoted, warn
from navmesh.geometry.areas import AREA_COUNT, DEFAULT_AREA_NAMES
from navmesh.support.arrays import Bools, Floats

AREAS_BY_TEXT = {text: area for area in range(AREA_COUNT) for text in (f"{area}", f"{area}.0")}
AREAS_BY_TEXT |= {name.lower(): area for area, name in DEFAULT_AREA_NAMES.items()}
_FLAGS = ("", "yes", "no", "true", "false")  # OpenStreetMap says area=yes of any closed way that is filled
_SMALL_PATCH = 4  # patches of 1 × 1 and 2 × 2 are so common that their size equals their area by chance
_TO_USE_IT = 'If it holds area numbers, give area_property="area"'
_TO_IGNORE_IT = 'To ignore it without a warning, give area_property=""'


class AreaValue(NamedTuple):
    """The property "area" of one feature, layer, tile or object."""

    text: str  # empty if the thing has no such property
    what: str  # names the thing in messages
    size: float  # of its shape; NaN if it has none
    is_on_floor: bool


def holds_area_numbers(values: list[AreaValue], path: Path) -> bool:
    """Returns whether a file's values are area numbers, and warns where there is doubt.

    docs/2d-files.md lists the rules, under "A property named area".
    """
    given = [value for value in values if value.text.lower() not in _FLAGS]
    numeric = [value for value in given if not math.isnan(_number(value.text))]
    for word in [value for value in given if math.isnan(_number(value.text))][:1]:
        warn(
            path,
            f"{word.what} has the area {quoted(word.text)}, which is no area number and is ignored: map it to "
            f"one with area_by_name. {_TO_IGNORE_IT}",
        )
    if not numeric:
        return True
    numbers = np.array([_number(value.text) for value in numeric])
    sizes = np.array([value.size for value in numeric])
    equals_size = _could_be_sizes(numbers, sizes)

    if out_of_range := [value for value in numeric if value.text.lower() not in AREAS_BY_TEXT]:
        if not (equals_size | (numbers != np.floor(numbers))).all():
            warn(
                path,
                f"the property 'area' is ignored throughout, since {out_of_range[0].what} has the area "
                f"{quoted(out_of_range[0].text)} and area numbers run from 0 to {AREA_COUNT - 1}. {_TO_IGNORE_IT}",
            )
        return False

    on_every_shape = len(numeric) == sum(value.size > 0 for value in values)
    stands_alone = not all(value.is_on_floor for value in numeric)
    if equals_size.all() and on_every_shape and stands_alone:
        if len(set(numbers)) == 1:
            warn(path, f"the property 'area' equals the shape's size, so it is ignored. {_TO_USE_IT}")
        return False
    if _follow_sizes(numbers, sizes):
        warn(path, f"the property 'area' grows with the shapes' sizes, so it is ignored. {_TO_USE_IT}")
        return False
    if equals_size.mean() > 0.5 and (stands_alone or numbers[equals_size].max() > _SMALL_PATCH):
        warn(
            path,
            f"the property 'area' of {numeric[int(equals_size.argmax())].what} is read as an area number, though "
            f"it equals the shape's size. {_TO_USE_IT}. {_TO_IGNORE_IT}",
        )
    return True


def _number(text: str) -> float:
    """Returns the number that a text or a built-in area's name stands for, or NaN."""
    try:
        return float(AREAS_BY_TEXT.get(text.lower(), text.replace(",", ".")))
    except ValueError:
        return math.nan


def _could_be_sizes(numbers: Floats, sizes: Floats) -> Bools:
    """Returns where a number could be a size that was rounded, or measured inside the walls."""
    return (numbers > 0) & (np.abs(numbers - sizes) <= np.maximum(0.5, 0.1 * sizes))


def _follow_sizes(numbers: Floats, sizes: Floats) -> bool:
    """Returns whether most numbers, of three values or more, are the shapes' sizes in some unit."""
    has_size = sizes > 0
    if not has_size.any():
        return False
    agree = _could_be_sizes(numbers, sizes * np.median(numbers[has_size] / sizes[has_size]))
    return bool(agree.mean() >= 0.75 and len(set(numbers[agree])) >= 3 and np.ptp(numbers[agree]) > 2)

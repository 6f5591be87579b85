"""Checks that several ways of building a mesh share."""

import reprlib
from typing import Any

import numpy as np

from navmesh import checks
from navmesh.arrays import Floats
from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import area_index

# Far below this, the triangulator's products of four lengths underflow, and it crashes.
SMALLEST_LEVEL = 1 / checks.MAX_COORDINATE


def area_pairs(areas: Any) -> list[tuple[Any, int, str]]:
    """Each `(shape, area)` pair with its area checked, and the name that errors give its shape."""
    try:
        pairs = [(shape, area) for shape, area in areas]
    except (TypeError, ValueError):
        raise InvalidInputError(f"areas must be (shape, area) pairs, not {reprlib.repr(areas)}") from None
    return [
        (shape, area_index(area, f"the area of areas[{place}]"), f"the shape of areas[{place}]")
        for place, (shape, area) in enumerate(pairs)
    ]


def check_extent(points: Floats, name: str) -> None:
    """Refuse a level that is too small to compute with. One of no size at all is left to fail as empty."""
    extent = float(np.ptp(points, axis=0).max()) if len(points) else 0.0
    if 0 < extent < SMALLEST_LEVEL:
        raise InvalidInputError(
            f"{name} is only {extent:g} across, and the least is {SMALLEST_LEVEL:g}: scale it up"
        )

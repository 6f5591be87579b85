"""The distances within which two things count as being in the same place. They scale with the level."""

import math
from typing import NamedTuple

import numpy as np

from navmesh.support.arrays import Floats

ARC_SEGMENTS = 8  # chords in a quarter circle
RELATIVE = 1e-9  # lengths and costs this close count as equal


class Tolerances(NamedTuple):
    """The four distances, in world units, from the smallest to the largest."""

    touch: float  # a point this near a line is on it
    grid: float  # outlines are rounded to multiples of this; a power of ten, so decimals stay exact
    merge: float  # a cut this near a vertex or an edge goes through it
    weld: float  # imported vertices this near are one: what float32 files lose

    @staticmethod
    def of(points: Floats) -> "Tolerances":
        """Returns the tolerances for a level whose ground coordinates are `points`, or their bounds."""
        size = float(np.ptp(points, axis=0).max())
        reach = float(np.abs(points).max())
        grid = 10.0 ** math.ceil(math.log10(max(size * 1e-10, reach * 2e-14, 1e-100)))
        return Tolerances.with_grid(grid, size * 1e-6)

    @staticmethod
    def with_grid(grid: float, weld: float = 0.0) -> "Tolerances":
        """Returns the tolerances that go with a rounding grid."""
        return Tolerances(touch=grid / 8, grid=grid, merge=grid * 4, weld=max(weld, grid * 4))

"""Names for the array types in signatures, and index arithmetic that several layers share."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]  # float64 unless it says otherwise
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Records: TypeAlias = Any  # a structured array; kernels read its fields as attributes
PointLike: TypeAlias = Any  # any array-like, or a shapely Point
Progress: TypeAlias = Callable[[int, int], object]  # called with (done, total)


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The ranges with these starts and sizes, one after another."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())

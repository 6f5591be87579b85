"""Names for the array types in signatures."""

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

"""Names for the types in signatures, and one piece of index arithmetic that several layers share.

`Floats`, `Ints` and `Bools` are for ordinary functions. A kernel's arguments need an exact dtype and rank, so they
use `Int32s` and the names after it.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]  # float64 unless it says otherwise
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Records: TypeAlias = Any  # a structured array; kernels read its fields as attributes
PointLike: TypeAlias = Any  # any array-like, or a shapely Point
Progress: TypeAlias = Callable[[int, int], object]  # called with (done, total)


class ArrayOf(NamedTuple):
    """The dtype and rank of a kernel's C-ordered array argument, as in `Annotated[Records, ArrayOf(GAP)]`."""

    dtype: Any
    rank: int = 1


Int32s: TypeAlias = Annotated[Ints, ArrayOf(np.int32)]
Int64s: TypeAlias = Annotated[Ints, ArrayOf(np.int64)]
Float64s: TypeAlias = Annotated[Floats, ArrayOf(np.float64)]
Float64Rows: TypeAlias = Annotated[Floats, ArrayOf(np.float64, 2)]
Complexes: TypeAlias = Annotated[Floats, ArrayOf(np.complex128)]
Flags: TypeAlias = Annotated[Bools, ArrayOf(np.bool_)]


def spans(starts: Ints, sizes: Ints) -> Ints:
    """Returns the ranges with these starts and sizes as one array: [0, 5] and [2, 3] give [0, 1, 5, 6, 7]."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())

"""Names for the array types in signatures, and index arithmetic that several layers share."""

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
    """What a kernel needs to know of a C-ordered array argument: `Annotated[Records, ArrayOf(GAP)]`."""

    dtype: Any
    rank: int = 1


Int32s: TypeAlias = Annotated[Ints, ArrayOf(np.int32)]
Int64s: TypeAlias = Annotated[Ints, ArrayOf(np.int64)]
Float64s: TypeAlias = Annotated[Floats, ArrayOf(np.float64)]
Float64Rows: TypeAlias = Annotated[Floats, ArrayOf(np.float64, 2)]
Complexes: TypeAlias = Annotated[Floats, ArrayOf(np.complex128)]
Flags: TypeAlias = Annotated[Bools, ArrayOf(np.bool_)]


def spans(starts: Ints, sizes: Ints) -> Ints:
    """The ranges with these starts and sizes, one after another."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())

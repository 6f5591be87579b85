"""Subkernels that compile to vector instructions which LLVM does not find by itself.

The Python here runs only when kernels are not compiled; their LLVM code is in `build/intrinsics.py`. Unless a function
says otherwise, a table is a C-ordered (n, LANES) array of int16 that holds nothing negative. A lane is one column.
"""

import numpy as np

from navmesh.kernels.subkernels import subkernel
from navmesh.support.arrays import Ints

LANES = 16


@subkernel
def widest_gap(table: Ints, row: int, other_table: Ints, other_row: int) -> int:
    """Returns the largest absolute difference between two rows, over their lanes."""
    return int(abs(table[row, :LANES] - other_table[other_row, :LANES]).max())


@subkernel
def widest_lead(table: Ints, row: int, other_table: Ints, other_row: int) -> int:
    """Returns the most by which a lane of the first row exceeds that of the other."""
    return int((table[row] - other_table[other_row]).max())


@subkernel
def lanes_at_least(table: Ints, row: int, a: int, b: int, c: int, d: int) -> int:
    """Returns a bit for each lane whose four values are at least a, b, c and d, in a row of an (n, 4, LANES) table."""
    return int(((a, b, c, d) <= table[row].T).all(axis=1) @ (1 << np.arange(LANES)))


@subkernel
def lowest_bit(bits: int) -> int:
    """Returns the place of the lowest bit that is set. There must be one."""
    return int(bits & -bits).bit_length() - 1


@subkernel
def lower_row(table: Ints, row: int, other_table: Ints, other_row: int, extra: int) -> bool:
    """Lowers a row to the other row plus `extra`, where that is less, and returns whether any lane fell."""
    old = table[row].copy()
    table[row] = np.minimum(old, other_table[other_row].astype(np.int32) + int(extra))
    return bool((table[row] < old).any())


@subkernel
def raise_row(table: Ints, row: int, other_table: Ints, other_row: int, less: int) -> None:
    """Raises a row to the other row minus `less`, where that is more."""
    table[row] = np.maximum(table[row], other_table[other_row].astype(np.int32) - less)

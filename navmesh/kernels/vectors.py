"""Vector instructions that LLVM does not find by itself. Their compiled forms are in `build/intrinsics.py`."""

import numpy as np

from navmesh.kernels.subkernels import subkernel
from navmesh.support.arrays import Ints

LANES = 16


@subkernel
def widest_gap(table: Ints, row: int, other_table: Ints, other_row: int) -> int:
    """The largest difference between two rows of C-ordered (n, LANES) int16 tables, which hold nothing negative."""
    return int(abs(table[row, :LANES] - other_table[other_row, :LANES]).max())


@subkernel
def widest_lead(table: Ints, row: int, other_table: Ints, other_row: int) -> int:
    """The most by which a lane of one row exceeds that of the other. The tables are as for `widest_gap`."""
    return int((table[row] - other_table[other_row]).max())


@subkernel
def lanes_at_least(table: Ints, row: int, a: int, b: int, c: int, d: int) -> int:
    """In a C-ordered (n, 4, LANES) int16 table, a bit for each lane of a row that reaches all four."""
    return int(((a, b, c, d) <= table[row].T).all(axis=1) @ (1 << np.arange(LANES)))


@subkernel
def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set. There must be one."""
    return int(bits & -bits).bit_length() - 1


@subkernel
def lower_row(table: Ints, row: int, other_table: Ints, other_row: int, extra: int) -> bool:
    """Lower a row to the other row plus `extra`, and say whether any lane fell. The tables are as for `widest_gap`."""
    old = table[row].copy()
    table[row] = np.minimum(old, other_table[other_row].astype(np.int32) + int(extra))
    return bool((table[row] < old).any())


@subkernel
def raise_row(table: Ints, row: int, other_table: Ints, other_row: int, less: int) -> None:
    """Raise a row to the other row minus `less`, where that is more. The tables are as for `widest_gap`."""
    table[row] = np.maximum(table[row], other_table[other_row].astype(np.int32) - less)

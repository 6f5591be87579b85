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
def first_at_least(table: Ints, row: int, lane: int, a: int, b: int, c: int, d: int) -> int:
    """In a C-ordered (n, 4, LANES) int16 table, the first lane from `lane` on that reaches all four; else LANES."""
    reaches = ((a, b, c, d) <= table[row, :, lane:].T).all(axis=1)
    return lane + int(reaches.argmax()) if reaches.any() else LANES


@subkernel
def lower_row(table: Ints, row: int, other_table: Ints, other_row: int, extra: int) -> None:
    """Lower a row to the other row plus `extra`, where that is less. The tables are as for `widest_gap`."""
    table[row] = np.minimum(table[row], other_table[other_row].astype(np.int32) + extra)

"""A vector instruction that LLVM does not find by itself. Its compiled form is in `build/intrinsics.py`."""

from navmesh.kernels.subkernels import subkernel
from navmesh.support.arrays import Ints

LANES = 16


@subkernel
def widest_gap(table: Ints, row: int, other_table: Ints, other_row: int) -> int:
    """The largest difference between two rows of C-ordered (n, LANES) int16 tables, which hold nothing negative."""
    return int(abs(table[row, :LANES] - other_table[other_row, :LANES]).max())

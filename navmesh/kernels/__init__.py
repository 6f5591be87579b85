"""The tools for writing hot loops in Python and running them as machine code.

A kernel (`entries`) is a compiled function that Python calls (`calling`). It calls `subkernels`, and takes its data in
a `bundle`. Its machine code comes from the wheel's `library`, or else from the compiler in `build/`, which alone
imports numba. The environment can choose between these (`modes`).
"""

from navmesh.kernels.bundle import Bundle, column, part, scalar
from navmesh.kernels.entries import compile_now, kernel, on_first_compile
from navmesh.kernels.subkernels import hot_subkernel, subkernel

__all__ = [
    "Bundle",
    "column",
    "compile_now",
    "hot_subkernel",
    "kernel",
    "on_first_compile",
    "part",
    "scalar",
    "subkernel",
]

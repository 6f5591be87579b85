"""How hot loops are compiled, and how they receive their data. Only `build/` imports numba."""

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

"""How hot loops are compiled, and how they receive their data."""

from navmesh.kernels.bundle import Bundle, column, part, scalar
from navmesh.kernels.decorators import compile_now, hot_subkernel, kernel, on_first_compile, subkernel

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

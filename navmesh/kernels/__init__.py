"""How hot loops are compiled, and how they receive their data."""

from navmesh.kernels.bundle import Bundle, column, scalar
from navmesh.kernels.decorators import entry_point, hot_subkernel, kernel, on_first_compile, subkernel

__all__ = [
    "Bundle",
    "column",
    "entry_point",
    "hot_subkernel",
    "kernel",
    "on_first_compile",
    "scalar",
    "subkernel",
]

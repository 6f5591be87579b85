"""The numbering of half-edges.

Half-edge `3 * t + i` runs from corner i of triangle t to the next corner. The same number names that corner.
"""

import numpy as np

from navmesh.kernels import subkernel
from navmesh.support.arrays import Ints

NONE = -1
WALL = -1  # the twin of an edge with nothing across it


@subkernel
def triangle_of(edge: int) -> int:
    """Returns the triangle that a half-edge belongs to."""
    # Unsigned division needs no rounding fix-up, and tells LLVM that the result is not negative.
    return np.int64(np.uint32(edge) // np.uint32(3))  # type: ignore[return-value]


@subkernel
def next_edge(edge: int) -> int:
    """Returns the next half-edge counter-clockwise in the same triangle."""
    return edge - 2 if edge == 3 * triangle_of(edge) + 2 else edge + 1


@subkernel
def previous_edge(edge: int) -> int:
    """Returns the next half-edge clockwise in the same triangle."""
    return edge + 2 if edge == 3 * triangle_of(edge) else edge - 1


@subkernel
def first_of_fan(twins: Ints, corner: int) -> int:
    """Returns the most clockwise corner at the same vertex, or any of them if every edge there has a twin."""
    first = corner
    while twins[corner] >= 0 and next_edge(twins[corner]) != first:
        corner = next_edge(twins[corner])
    return corner

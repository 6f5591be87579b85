"""Estimates of the distance that is left: the h of f = g + h."""

import math

from navmesh.kernels import subkernel

HEURISTICS = ("manhattan", "octile", "euclidean")
MANHATTAN, OCTILE, EUCLIDEAN = range(3)

# √2, rounded up to 30 binary places. Sums of steps are then exact, so ways of equal length really tie.
DIAGONAL = math.ceil(math.sqrt(2) * 2**30) / 2**30


@subkernel
def estimate(heuristic: int, dx: float, dy: float) -> float:
    """Returns a heuristic's estimate of the distance across an offset."""
    dx, dy = abs(dx), abs(dy)
    if heuristic == OCTILE:
        return dx + dy - (2 - DIAGONAL) * (dx if dx < dy else dy)
    if heuristic == MANHATTAN:
        return dx + dy
    return math.sqrt(dx * dx + dy * dy)

"""Finding the shapes that are near each other, on a level whose floors may be stacked."""

from typing import Any

import numpy as np
import shapely

from navmesh.support.arrays import Floats, Ints, spans

_SHAPES_IN_A_SLAB = 512


def pairs_near(
    shapes: Any, heights: Floats, others: Any, other_heights: Floats, sideways: float, upward: float
) -> Ints:
    """Finds the pairs of a shape and another that are within `sideways` from above and `upward` in height.

    Returns two rows of indices. The shapes are shapely's, and each has a row with the heights of its corners. They are
    compared in horizontal slabs, since from above alone the pairs would grow with the square of the number of floors.
    """
    lows, highs = heights.min(axis=1), heights.max(axis=1)
    slack = upward + 4 * np.finfo(float).eps * (np.abs(heights).max(initial=0) + upward)
    lows, highs = lows - slack, highs + slack
    other_lows, other_highs = other_heights.min(axis=1), other_heights.max(axis=1)
    cuts = _cuts_between_slabs(np.append(lows, other_lows), np.append(highs, other_highs))
    slabs = zip(_by_slab(cuts, lows, highs), _by_slab(cuts, other_lows, other_highs), strict=True)
    pairs = []
    for bottom, (own, other) in zip([-np.inf, *cuts], slabs, strict=True):
        tree = shapely.STRtree(others[other])
        a, b = (
            tree.query(shapes[own], "dwithin", sideways)
            if sideways
            else tree.query(shapes[own], "intersects")
        )
        a, b = own[a], other[b]
        # A pair that meets in several slabs counts in the lowest.
        low = np.maximum(lows[a], other_lows[b])
        pairs.append(np.array([a, b])[:, (bottom <= low) & (low <= np.minimum(highs[a], other_highs[b]))])
    return np.hstack(pairs)


def _cuts_between_slabs(lows: Floats, highs: Floats) -> Floats:
    """Returns the heights between the slabs. They are at least a mean shape apart, so few shapes are in many slabs."""
    if len(lows) <= _SHAPES_IN_A_SLAB or not 0 < (tall := (highs - lows).mean()) < np.inf:
        return lows[:0]
    cuts = np.sort(lows)[::_SHAPES_IN_A_SLAB]
    return cuts[np.unique((cuts - cuts[0]) // tall, return_index=True)[1][1:]]


def _by_slab(cuts: Floats, lows: Floats, highs: Floats) -> list[Ints]:
    """Returns the shapes that reach into each slab."""
    if len(cuts) == 0:
        return [np.arange(len(lows))]
    first = np.searchsorted(cuts, lows, "right")
    counts = np.searchsorted(cuts, highs, "right") + 1 - first
    slabs = spans(first, counts)
    shapes = np.repeat(np.arange(len(lows)), counts)[np.argsort(slabs, kind="stable")]
    return np.split(shapes, np.cumsum(np.bincount(slabs, minlength=len(cuts) + 1))[:-1])

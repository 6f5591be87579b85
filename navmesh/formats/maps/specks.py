"""Clearing the specks that noise leaves in an occupancy grid."""

from typing import Any

import numpy as np

from navmesh.mesh.welding import lowest_connected
from navmesh.support import checks
from navmesh.support.arrays import Bools, Ints, spans

_ROUNDING = 1e-9  # so that a patch of just the given area stays


def without_specks(passable: Bools, cell_size: Any, min_obstacle_area: Any) -> Bools:
    """`passable[y, x]`, with each blocked patch of less than this area, in world units squared, made free.

    Cells that touch at a corner are one patch, since nothing passes between them: a thin slanting wall stays.
    """
    area = checks.number(min_obstacle_area, "min_obstacle_area", minimum=0)
    size = checks.distance(cell_size, "cell_size", positive=True)
    if area == 0:
        return passable
    # With a free cell after each row, no run of blocked cells goes on into the next.
    blocked = np.pad(~passable, ((0, 0), (0, 1)))
    starts, ends = np.flatnonzero(np.diff(blocked.ravel(), prepend=False)).reshape(-1, 2).T
    patches = _patches(starts, ends, blocked.shape[1])
    cells = np.bincount(patches, ends - starts)[patches]
    cleared = passable.copy()
    cleared[~passable] = np.repeat(cells * size**2 < area * (1 - _ROUNDING), ends - starts)
    return cleared


def _patches(starts: Ints, ends: Ints, width: int) -> Ints:
    """A label for each run of cells, which it shares with the runs that it touches in the rows beside it."""
    firsts = np.searchsorted(ends, starts + width)
    counts = np.searchsorted(starts, ends + width, side="right") - firsts
    return lowest_connected(len(starts), np.repeat(np.arange(len(starts)), counts), spans(firsts, counts))

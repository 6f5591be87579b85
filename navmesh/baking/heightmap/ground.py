"""The surface through a heightmap's samples. Each cell is two flat halves, which meet along its shorter diagonal."""

import math

import numpy as np

from navmesh.geometry.plane import as_complex, clamp
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.support.arrays import Bools, Complexes, Float64s, Floats


class Ground(Bundle):
    """A heightmap's samples, as kernels read them."""

    rows: int = scalar(int)  # of cells
    columns: int = scalar(int)
    heights: Floats = column(np.float64)  # by sample, row after row; 0 where one is missing
    is_open: Bools = column(np.bool_)  # by cell: some of it is walkable
    touch: float = scalar(float)  # a point this near a line is on it
    flatness: float = scalar(float)  # a point this near a plane, in height, is on it


def gentle_cells(heights: Floats, cell_size: Floats, max_slope: float) -> Bools:
    """Tells which cells have all four samples, and no half that is steeper than `max_slope` degrees."""
    across, along = (
        (np.diff(heights, axis=1) / cell_size[0]) ** 2,
        (np.diff(heights, axis=0) / cell_size[1]) ** 2,
    )
    bottom, top, left, right = across[:-1], across[1:], along[:, :-1], along[:, 1:]
    steepest = np.where(
        np.abs(heights[1:, 1:] - heights[:-1, :-1]) <= np.abs(heights[1:, :-1] - heights[:-1, 1:]),
        np.maximum(bottom + right, top + left),
        np.maximum(bottom + left, top + right),
    )
    # A ramp of just the limit stays walkable, though its samples were rounded.
    return steepest <= math.tan(math.radians(min(max_slope + 1e-3, 90))) ** 2


def bent_cells(ground: Ground) -> Bools:
    """Tells which open cells are not flat, or not in one plane with an open neighbour."""
    heights, is_open = ground.heights.reshape(ground.rows + 1, -1), ground.is_open.reshape(ground.rows, -1)
    is_bent = np.abs(np.diff(np.diff(heights, axis=0), axis=1)) > ground.flatness
    for samples, opens, bends in ((heights, is_open, is_bent), (heights.T, is_open.T, is_bent.T)):
        is_crease = (np.abs(np.diff(samples[1:], 2)) > ground.flatness) & opens[:, 1:] & opens[:, :-1]
        bends[:, 1:] |= is_crease
        bends[:, :-1] |= is_crease
    return is_bent & is_open


def on_ground(ground: Ground, points: Floats) -> Floats:
    """Returns (..., 2) points with their heights, as (..., 3)."""
    heights = np.empty(points.shape[:-1])
    _read_heights(ground, as_complex(points).ravel(), heights.ravel())
    return np.concatenate([points, heights[..., None]], axis=-1)


@kernel
def _read_heights(ground: Ground, points: Complexes, heights: Float64s) -> None:
    for index in range(len(points)):
        heights[index] = ground_height(ground, points[index])


@subkernel
def _cell_heights(ground: Ground, x: int, y: int) -> tuple[float, float, float, float]:
    """Returns the heights at (x, y), (x + 1, y), (x, y + 1) and (x + 1, y + 1)."""
    heights, first = ground.heights, y * (ground.columns + 1) + x
    above = first + ground.columns + 1
    return heights[first], heights[first + 1], heights[above], heights[above + 1]


@subkernel
def has_rising_diagonal(ground: Ground, x: int, y: int) -> bool:
    """Tells whether a cell is halved from (x, y) to (x + 1, y + 1), and not the other way."""
    first, beside, above, last = _cell_heights(ground, x, y)
    return abs(last - first) <= abs(above - beside)


@subkernel
def ground_height(ground: Ground, point: complex) -> float:
    """Returns the height at a point. At a sample it is exact."""
    x, y = int(clamp(point.real, 0.0, ground.columns - 1.0)), int(clamp(point.imag, 0.0, ground.rows - 1.0))
    u, v = point.real - x, point.imag - y
    first, beside, above, last = _cell_heights(ground, x, y)
    if has_rising_diagonal(ground, x, y):
        if u >= v:
            return _between(first, beside, last, u - v, v)
        return _between(first, above, last, v - u, u)
    if u + v <= 1:
        return _between(first, beside, above, u, v)
    return _between(last, beside, above, 1 - v, 1 - u)


@subkernel
def _between(a: float, b: float, c: float, weight_b: float, weight_c: float) -> float:
    """Returns a mix of three heights that is exact at each of them, and where they are equal."""
    if weight_b > 0.5:
        return b + (1 - weight_b - weight_c) * (a - b) + weight_c * (c - b)
    if weight_c > 0.5:
        return c + (1 - weight_b - weight_c) * (a - c) + weight_b * (b - c)
    return a + weight_b * (b - a) + weight_c * (c - a)

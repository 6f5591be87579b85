"""Steiner points that keep search triangles small where the ground bends: the corners of square blocks of cells."""

import numpy as np
import shapely

from navmesh.support.arrays import Bools, Floats, Ints

BLOCK = 8  # cells along a block's side
_CLEAR = 2.0  # the cells between a Steiner point and an outline, or a vertex of it


def blocks_with(cells: Bools) -> Bools:
    """Which blocks hold any of some cells."""
    rows, columns = (np.arange(0, count, BLOCK) for count in cells.shape)
    return np.logical_or.reduceat(np.logical_or.reduceat(cells, rows, axis=0), columns, axis=1)


def block_corners(blocks: Bools) -> Floats:
    """The (n, 2) corners of some blocks."""
    padded = np.pad(blocks, 1)
    is_corner = padded[1:, 1:] | padded[1:, :-1] | padded[:-1, 1:] | padded[:-1, :-1]
    return np.argwhere(is_corner)[:, ::-1] * float(BLOCK)


def clear_of(points: Floats, segments: Floats) -> Floats:
    """Those of some points that are not close to a segment, where they would make slivers."""
    near, _ = _pairs_within(_CLEAR, points, segments)
    return np.delete(points, near, axis=0)


def split_beside(points: Floats, segments: Floats) -> Floats:
    """The segments, with the long ones split where they pass any of the points."""
    is_long = np.abs(segments[:, 1] - segments[:, 0]).max(axis=1) > BLOCK
    long = segments[is_long]
    starts, steps = long[:, 0], long[:, 1] - long[:, 0]
    axes, lengths = np.abs(steps).argmax(axis=1), np.abs(steps).max(axis=1)
    headings = steps / lengths[:, None]

    # A split is level with its point on the segment's longer axis, so the points of one row give the same split.
    point, owner = _pairs_within(BLOCK, points, long)
    owner, level = np.unique([owner, points[point, axes[owner]].astype(np.int64)], axis=1)
    along = (level - starts[owner, axes[owner]]) * headings[owner, axes[owner]]
    splits = starts[owner] + along[:, None] * headings[owner]
    splits[np.arange(len(splits)), axes[owner]] = level
    is_inner = (along >= _CLEAR) & (along <= lengths[owner] - _CLEAR)

    each = np.arange(len(long))
    owner = np.concatenate([each, owner[is_inner], each])
    order = np.lexsort((np.concatenate([np.zeros(len(long)), along[is_inner], lengths]), owner))
    chain = np.concatenate([starts, splits[is_inner], long[:, 1]])[order]
    parts = np.stack([chain[:-1], chain[1:]], axis=1)[np.diff(owner[order]) == 0]
    return np.concatenate([segments[~is_long], parts])


def _pairs_within(distance: float, points: Floats, segments: Floats) -> Ints:
    lines = shapely.STRtree(np.asarray(shapely.linestrings(segments)))
    return lines.query(shapely.points(points), "dwithin", distance)

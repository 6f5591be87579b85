"""Rasterizes a tile's triangles into the solid spans of its heightfield.

A column holds its low edges and not its high ones, as in Unity: a wall on a grid line fills the column on
its +x or +y side. Spans keep their true heights. Each column comes out the same in every tile that sees it.
"""

import math
from typing import NamedTuple

import numpy as np

from navmesh.baking.voxel.heightfield import NONE, NOT_WALKABLE_RANK, Heightfield
from navmesh.baking.voxel.tiling import TileJob
from navmesh.geometry.plane import greater, lesser
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, scalar
from navmesh.support.arrays import Floats, Ints


class Rasterizer(Bundle):
    """The triangles that are being drawn, and the rules for merging their spans."""

    corners: Floats = column(np.float64, 3, 3)
    ranks: Ints = column(np.uint8)
    least_gap: float = scalar(float)  # spans nearer than this are one
    same_height: float = scalar(float)  # faces this near compete for the area
    barrier_depth: float = scalar(float)  # a Not Walkable face this far under a floor still wins
    # The heights that the current triangle takes in each column of the current row.
    low: Floats = column(np.float64)
    high: Floats = column(np.float64)


class _Corner(NamedTuple):
    x: float
    y: float
    height: float


_SPAN_COLUMNS = ("bottom", "top", "floor", "rank", "above")


def rasterize(field: Heightfield, raster: Rasterizer, job: TileJob, least_gap: float) -> None:
    """Fills `field` with the solid spans of a tile and its padding. Gaps under `least_gap` are filled too."""
    raster.corners, raster.ranks = job.corners, job.ranks
    raster.same_height, as_unity = job.grid.voxel / 2, job.grid.rounds_as_unity
    # In Unity, only faces of spans that touch compete for the area. So there the gaps are filled afterwards.
    raster.least_gap = raster.same_height if as_unity else least_gap
    raster.barrier_depth = job.grid.climb if as_unity else raster.same_height
    _lay_out_columns(field, raster, job)
    raster.at_least(field.width, "low", "high")
    done = 0
    while (done := _draw_triangles(field, raster, done)) < len(job.corners):
        field.resize(2 * len(field.top), *_SPAN_COLUMNS)
    if as_unity:
        _fill_gaps(field, least_gap, job.grid.climb)


def _lay_out_columns(field: Heightfield, raster: Rasterizer, job: TileJob) -> None:
    """Gives the field empty columns for as much of the padded tile as the triangles reach, and one more all round."""
    field.first_x, field.width, field.west, field.east = _range_along(raster, job, 0)
    field.first_y, field.depth, field.south, field.north = _range_along(raster, job, 1)
    columns, field.count = field.width * field.depth, 0
    field.at_least(columns, "lowest")
    field.at_least(2 * columns, *_SPAN_COLUMNS)
    field.lowest[:columns] = NONE


def _range_along(raster: Rasterizer, job: TileJob, axis: int) -> tuple[int, int, int, int]:
    """Returns the field's first column and their number, and where the tile itself starts and stops among them."""
    size, padding = job.grid.tile_size, job.grid.padding
    start, (least, most) = job.tile[axis] * size, _extent(raster, axis)
    first = max(start - padding, least - 1)
    count = min(start + size + padding, most + 2) - first
    return first, count, max(start - first, 0), min(start + size - first, count)


@kernel
def _extent(raster: Rasterizer, axis: int) -> tuple[int, int]:
    """Returns the first and the last column that the triangles reach along an axis."""
    least, most = math.inf, -math.inf
    for face in range(len(raster.corners)):
        for corner in range(3):
            least, most = (
                min(least, raster.corners[face, corner, axis]),
                max(most, raster.corners[face, corner, axis]),
            )
    return math.floor(least), math.floor(most)


@kernel
def _draw_triangles(field: Heightfield, raster: Rasterizer, start: int) -> int:
    """Draws the triangles from `start` on. Returns the one at which the spans ran out, which may be drawn again."""
    for face in range(start, len(raster.corners)):
        a, b, c = _corner(raster, face, 0), _corner(raster, face, 1), _corner(raster, face, 2)
        if b.y < a.y:
            a, b = b, a
        if c.y < b.y:
            b, c = c, b
        if b.y < a.y:
            a, b = b, a
        if not _draw(field, raster, a, b, c, raster.ranks[face] + 0):
            return face
    return len(raster.corners)


@kernel
def _fill_gaps(field: Heightfield, least_gap: float, climb: float) -> None:
    """Merges the spans that are nearer than `least_gap`, as Unity does.

    What hangs less than a step over a floor takes the floor's area, if it is steep or Not Walkable itself.
    """
    for column_index in range(field.width * field.depth):
        span = field.lowest[column_index]
        while span != NONE and field.above[span] != NONE:
            upper = field.above[span]
            if field.bottom[upper] > field.top[span] + least_gap:
                span = upper
                continue
            is_low_barrier = (
                field.rank[upper] == NOT_WALKABLE_RANK and field.top[upper] - field.floor[span] <= climb
            )
            if field.rank[upper] and not is_low_barrier:
                field.rank[span], field.floor[span] = field.rank[upper], field.floor[upper]
            field.top[span], field.above[span] = field.top[upper], field.above[upper]


@hot_subkernel
def _corner(raster: Rasterizer, face: int, corner: int) -> _Corner:
    return _Corner(
        raster.corners[face, corner, 0], raster.corners[face, corner, 1], raster.corners[face, corner, 2]
    )


@hot_subkernel
def _last_touched(least: float, most: float) -> int:
    """Returns the last column or row of a face. One that it only touches at its end does not count."""
    return max(math.ceil(most) - 1, math.floor(least))


@hot_subkernel
def _draw(field: Heightfield, raster: Rasterizer, a: _Corner, b: _Corner, c: _Corner, rank: int) -> bool:
    """Draws a triangle whose corners rise in y, row by row. Returns False if the spans ran out.

    The part in a row is a convex polygon, so its lowest and highest points in each column are on its outline.
    """
    offset, low, high = field.first_x, raster.low, raster.high
    last_x = _last_touched(lesser(a.x, lesser(b.x, c.x)), greater(a.x, greater(b.x, c.x))) - offset
    first_row = max(math.floor(a.y), field.first_y)
    is_level = a.height == b.height and b.height == c.height
    # Where the row's low side cuts the long edge ac, and the two short edges. Then the same for its high side.
    p, q = (a, a) if first_row <= a.y else _section(a, b, c, first_row + 0.0)
    for row in range(first_row, min(_last_touched(a.y, c.y) + 1, field.first_y + field.depth)):
        if field.count + field.width > len(field.top):
            return False
        r, s = (c, c) if row + 1 >= c.y else _section(a, b, c, row + 1.0)
        bend = b if row <= b.y <= row + 1 else q
        first = math.floor(lesser(lesser(lesser(p.x, q.x), lesser(r.x, s.x)), bend.x)) - offset
        last = math.floor(greater(greater(greater(p.x, q.x), greater(r.x, s.x)), bend.x)) - offset
        is_even = is_level or first == last
        bottom = lesser(lesser(lesser(p.height, q.height), lesser(r.height, s.height)), bend.height)
        top = greater(greater(greater(p.height, q.height), greater(r.height, s.height)), bend.height)
        first, last = max(first, 0), min(last, last_x, field.width - 1)
        if not is_even:
            for x in range(first, last + 1):
                low[x], high[x] = math.inf, -math.inf
            for start, end in ((p, q), (q, bend), (bend, s), (s, r), (r, p)):
                _measure_line(raster, start, end, offset, first, last)
        for x in range(first, last + 1):
            if not is_even:
                bottom, top = low[x], high[x]
            _add_span(field, raster, (row - field.first_y) * field.width + x, bottom, top, rank)
        p, q = r, s
    return True


@hot_subkernel
def _section(a: _Corner, b: _Corner, c: _Corner, y: float) -> tuple[_Corner, _Corner]:
    """Returns the points at which a line of constant y cuts the long edge ac, and one of the short edges."""
    return _on_edge(a, c, y), _on_edge(a, b, y) if y < b.y else _on_edge(b, c, y)


@hot_subkernel
def _on_edge(start: _Corner, end: _Corner, y: float) -> _Corner:
    fraction = (y - start.y) / (end.y - start.y)
    return _Corner(
        start.x + fraction * (end.x - start.x), y, start.height + fraction * (end.height - start.height)
    )


@hot_subkernel
def _measure_line(raster: Rasterizer, a: _Corner, b: _Corner, offset: int, first: int, last: int) -> None:
    """Widens `low` and `high` in each column from `first` to `last` to take in the line ab."""
    low, high = raster.low, raster.high
    if b.x < a.x:
        a, b = b, a
    start, end = math.floor(a.x) - offset, math.floor(b.x) - offset
    slope = (b.height - a.height) / (b.x - a.x) if start < end else 0.0
    enters = a.height if start >= first else a.height + slope * (first + offset - a.x)
    for x in range(max(start, first), min(end, last) + 1):
        leaves = b.height if x + offset + 1 >= b.x else a.height + slope * (x + offset + 1 - a.x)
        low[x], high[x] = lesser(low[x], lesser(enters, leaves)), greater(high[x], greater(enters, leaves))
        enters = leaves


@hot_subkernel
def _reach(raster: Rasterizer, rank: int) -> float:
    """Returns how far above itself a face competes for the area."""
    return raster.barrier_depth if rank == NOT_WALKABLE_RANK else raster.same_height


@hot_subkernel
def _add_span(
    field: Heightfield, raster: Rasterizer, column_index: int, bottom: float, top: float, rank: int
) -> None:
    """Puts a span in its column, and merges it with every span that it comes near."""
    floor, least_gap = top if rank else -math.inf, raster.least_gap
    below, span, slot = NONE, field.lowest[column_index], field.count
    while span != NONE and field.top[span] + least_gap < bottom:
        below, span = span, field.above[span]
    while span != NONE and field.bottom[span] <= top + least_gap:
        other = field.floor[span]
        if other > floor + _reach(raster, rank):
            rank = field.rank[span]
        elif other >= floor - _reach(raster, field.rank[span] + 0):
            rank = max(rank, field.rank[span] + 0)
        bottom, top, floor = (
            lesser(bottom, field.bottom[span]),
            greater(top, field.top[span]),
            greater(floor, other),
        )
        slot, span = span, field.above[span]
    field.count += slot == field.count
    field.bottom[slot], field.top[slot], field.floor[slot] = bottom, top, floor
    field.rank[slot], field.above[slot] = rank, span
    if below == NONE:
        field.lowest[column_index] = slot
    else:
        field.above[below] = slot

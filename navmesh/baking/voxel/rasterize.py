"""Triangles become solid spans.

A column holds its low edges and not its high ones, as in Unity: a wall on a grid line fills the column on
its +x or +y side. Spans keep their true heights. Each column comes out the same in every tile that sees it.
"""

import math

import numpy as np

from navmesh.baking.voxel.heightfield import NONE, Heightfield
from navmesh.baking.voxel.tiling import TileJob
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.support.arrays import Floats, Ints


class Rasterizer(Bundle):
    corners: Floats = column(np.float64, 3, 3)
    ranks: Ints = column(np.uint8)
    least_gap: float = scalar(float)  # spans nearer than this are one
    same_height: float = scalar(float)  # faces this near compete for the area
    # The heights that the current triangle takes in each column of the current row.
    low: Floats = column(np.float64)
    high: Floats = column(np.float64)
    first: int = scalar(int)
    last: int = scalar(int)


_SPAN_COLUMNS = ("bottom", "top", "floor", "rank", "above")


def rasterize(field: Heightfield, raster: Rasterizer, job: TileJob, least_gap: float) -> None:
    """Fill `field` with the solid spans of a tile and its padding. Gaps under `least_gap` are filled."""
    raster.corners, raster.ranks = job.corners, job.ranks
    raster.least_gap, raster.same_height = least_gap, job.grid.voxel / 2
    _lay_out_columns(field, raster, job)
    raster.at_least(field.width, "low", "high")
    raster.low.fill(np.inf)
    raster.high.fill(-np.inf)
    done = 0
    while (done := _draw_triangles(field, raster, done)) < len(job.corners):
        field.resize(2 * len(field.top), *_SPAN_COLUMNS)


def _lay_out_columns(field: Heightfield, raster: Rasterizer, job: TileJob) -> None:
    """Empty columns for as much of the padded tile as the triangles reach, with one to spare all round."""
    size, padding, bounds = job.grid.tile_size, job.grid.padding, []
    for axis in (0, 1):
        start, (least, most) = job.tile[axis] * size, _extent(raster, axis)
        first = max(start - padding, least - 1)
        count = min(start + size + padding, most + 2) - first
        bounds.append((first, count, max(start - first, 0), min(start + size - first, count)))
    (
        (field.first_x, field.width, field.west, field.east),
        (field.first_y, field.depth, field.south, field.north),
    ) = bounds
    columns, field.count = field.width * field.depth, 0
    field.at_least(columns, "lowest")
    field.at_least(2 * columns, *_SPAN_COLUMNS)
    field.lowest[:columns] = NONE


@kernel
def _extent(raster: Rasterizer, axis: int) -> tuple[int, int]:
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
    """Return the triangle at which the spans ran out, if they did. Drawing one again does no harm."""
    corners = raster.corners
    for face in range(start, len(corners)):
        _, last_x = _reach(raster, face, 0)
        first_row, last_row = _reach(raster, face, 1)
        for row in range(max(first_row, field.first_y), min(last_row + 1, field.first_y + field.depth)):
            if field.count + field.width > len(field.top):
                return face
            _measure_row(field, raster, face, row)
            for x in range(raster.first, raster.last + 1):
                if raster.low[x] <= raster.high[x] and field.first_x + x <= last_x:
                    place = (row - field.first_y) * field.width + x
                    _add_span(field, raster, place, raster.low[x], raster.high[x], raster.ranks[face])
                raster.low[x], raster.high[x] = math.inf, -math.inf
    return len(corners)


@subkernel
def _reach(raster: Rasterizer, face: int, axis: int) -> tuple[int, int]:
    """The first and the last column or row of a face. One that it only touches at its end does not count."""
    a, b, c = raster.corners[face, 0, axis], raster.corners[face, 1, axis], raster.corners[face, 2, axis]
    first = math.floor(min(min(a, b), c))
    return first, max(math.ceil(max(max(a, b), c)) - 1, first)


@subkernel
def _measure_row(field: Heightfield, raster: Rasterizer, face: int, row: int) -> None:
    """Go round the part of a triangle that lies in a row: its extremes in each column are on that contour."""
    corners = raster.corners
    raster.first, raster.last = field.width, -1
    started = False
    first_x = first_h = last_x = last_h = 0.0
    for corner in range(3):
        following = (corner + 1) % 3
        ax, ay, ah = corners[face, corner, 0], corners[face, corner, 1], corners[face, corner, 2]
        bx, by, bh = corners[face, following, 0], corners[face, following, 1], corners[face, following, 2]
        if max(ay, by) < row or min(ay, by) > row + 1:
            continue
        for end in range(2):
            x, y, h = (bx, by, bh) if end else (ax, ay, ah)
            inside = min(max(y, row + 0.0), row + 1.0)
            if inside != y:
                share = (inside - ay) / (by - ay)
                x, h = ax + share * (bx - ax), ah + share * (bh - ah)
            if not started:
                started, first_x, first_h = True, x, h
            elif end or inside != y:
                _measure_line(field, raster, last_x, last_h, x, h)
            last_x, last_h = x, h
    _measure_line(field, raster, last_x, last_h, first_x, first_h)


@subkernel
def _measure_line(field: Heightfield, raster: Rasterizer, ax: float, ah: float, bx: float, bh: float) -> None:
    if bx < ax:
        ax, ah, bx, bh = bx, bh, ax, ah
    first = max(math.floor(ax) - field.first_x, 0)
    last = min(math.floor(bx) - field.first_x, field.width - 1)
    if first > last:
        return
    raster.first, raster.last = min(raster.first, first), max(raster.last, last)
    slope = (bh - ah) / (bx - ax) if bx > ax else 0.0
    offset = field.first_x
    for x in range(first, last + 1):
        enters = ah if x + offset <= ax else ah + slope * (x + offset - ax)
        leaves = bh if x + offset + 1 >= bx else ah + slope * (x + offset + 1 - ax)
        raster.low[x] = min(raster.low[x], min(enters, leaves))
        raster.high[x] = max(raster.high[x], max(enters, leaves))


@subkernel
def _add_span(
    field: Heightfield, raster: Rasterizer, place: int, bottom: float, top: float, rank: int
) -> None:
    """Put a span in its column, taking in every span that it comes near."""
    floor = top if rank else -math.inf
    below, span, slot = NONE, field.lowest[place], field.count
    while span != NONE and field.top[span] + raster.least_gap < bottom:
        below, span = span, field.above[span]
    while span != NONE and field.bottom[span] <= top + raster.least_gap:
        other = field.floor[span]
        if other > floor + raster.same_height:
            rank = field.rank[span]
        elif other >= floor - raster.same_height:
            rank = max(rank, field.rank[span] + 0)
        bottom, top, floor = min(bottom, field.bottom[span]), max(top, field.top[span]), max(floor, other)
        slot, span = span, field.above[span]
    if slot == field.count:
        field.count += 1
    field.bottom[slot], field.top[slot], field.floor[slot] = bottom, top, floor
    field.rank[slot], field.above[slot] = rank, span
    if below == NONE:
        field.lowest[place] = slot
    else:
        field.above[below] = slot

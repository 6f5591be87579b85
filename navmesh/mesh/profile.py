"""The profile of the ground under a segment: the flat pieces that it passes over, in order."""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, cross, dot, greater, lerp, lesser, norm, scaled
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.heights import detail_at, plane_height, surface_height
from navmesh.mesh.mesh import Mesh
from navmesh.support.arrays import Records

PIECE = np.dtype(
    [
        ("low", np.float64),  # distances along the segment
        ("high", np.float64),
        ("low_height", np.float64),
        ("high_height", np.float64),
        ("detail", np.int64),  # NONE on a polygon that has none
    ]
)
LEFT, RIGHT = 1.0, -1.0
_WIDEST_GAP = 16  # in welds. A narrower one is closed by the piece that follows


class Profile(Bundle):
    """Its pieces follow each other with no gap, from one end to the other. Their heights differ at a step."""

    pieces: Records = column(PIECE)
    count: int = scalar(int)

    def fit(self, mesh: Mesh) -> None:
        self.at_least(2 * len(mesh.detail_xy) + 4, "pieces")


@subkernel
def weld_of(mesh: Mesh, triangle: int) -> float:
    """Returns how near to a line a corner of a triangle's detail counts as on it. A sliver must keep its inside."""
    side, other = (
        mesh.xy[3 * triangle + 1] - mesh.xy[3 * triangle],
        mesh.xy[3 * triangle + 2] - mesh.xy[3 * triangle],
    )
    width = cross(side, other) / (abs(side.real) + abs(side.imag) + abs(other.real) + abs(other.imag))
    return clamp(
        width / 1024, mesh.touch / 64, mesh.layout.tiles[mesh.layout.tile_of[mesh.parent[triangle]]].weld
    )


@subkernel
def read_profile(
    mesh: Mesh, profile: Profile, triangle: int, start: complex, end: complex, side: float
) -> None:
    """Reads the ground under a segment within a triangle. Along an edge of the detail, the ground on `side` counts."""
    base, pieces, length = mesh.parent[triangle], profile.pieces, norm(end - start)
    first, stop = mesh.detail_start[mesh.polygon[base]], mesh.detail_stop[mesh.polygon[base]]
    profile.count = 1
    if first == stop:
        set_piece(
            pieces[0], 0.0, length, plane_height(mesh, base, start), plane_height(mesh, base, end), NONE
        )
        return
    count, weld, xy = 0, weld_of(mesh, triangle), mesh.detail_xy
    heading = scaled(end - start, 1 / length) if length else 1 + 0j
    normal = scaled(1j * heading, side)
    limit = dot(normal, start) + weld
    for detail in range(first, stop if length > weld else first):
        beside = (
            int(dot(normal, xy[detail, 0]) > limit)
            + int(dot(normal, xy[detail, 1]) > limit)
            + int(dot(normal, xy[detail, 2]) > limit)
        )
        if 0 < beside < 3 and _cross(mesh, detail, start, heading, length, weld, pieces[count]):
            count += 1
            _sort_in(pieces, count)
    count = _fill_gaps(mesh, base, pieces, count, start, heading, length, weld)
    profile.count = _close_gaps(pieces, count, length, weld)


@subkernel
def _fill_gaps(
    mesh: Mesh,
    base: int,
    pieces: Records,
    count: int,
    start: complex,
    heading: complex,
    length: float,
    weld: float,
) -> int:
    """Where a segment has just missed the detail, adds the pieces of what is nearest. Returns how many there are."""
    index, reach = 0, 0.0
    while count + 1 < len(pieces):
        ahead = pieces[index].low if index < count else length
        if count == 0 or ahead - reach > _WIDEST_GAP * weld:
            middle = (reach + ahead) / 2
            detail, low, high = detail_at(mesh, base, start + scaled(heading, middle)), middle, middle
            for corner in range(3):
                at = dot(heading, mesh.detail_xy[detail, corner] - start)
                low, high = lesser(at, low), greater(at, high)
            is_beside = low < middle < high and high - low > _WIDEST_GAP * weld
            low, high = (greater(low, reach), lesser(high, ahead)) if is_beside else (reach, ahead)
            first, last = start + scaled(heading, low), start + scaled(heading, high)
            set_piece(
                pieces[count],
                low,
                high,
                surface_height(mesh, detail, first),
                surface_height(mesh, detail, last),
                detail,
            )
            count += 1
            _sort_in(pieces, count)
        elif index < count:
            index, reach = index + 1, greater(pieces[index].high, reach)
        else:
            break
    return count


@subkernel
def _cross(
    mesh: Mesh, detail: int, start: complex, heading: complex, length: float, weld: float, piece: Records
) -> bool:
    """Writes the piece of the segment that lies over a detail triangle. False if there is none."""
    low, high, low_height, high_height = math.inf, -math.inf, 0.0, 0.0
    for corner in range(3):
        following = corner + 1 if corner < 2 else 0
        a, b = mesh.detail_xy[detail, corner] - start, mesh.detail_xy[detail, following] - start
        a_side, b_side, share = cross(heading, a), cross(heading, b), 0.0
        if abs(a_side) > weld:
            if abs(b_side) <= weld or a_side * b_side > 0:
                continue
            share = a_side / (a_side - b_side)
        at, height = dot(heading, lerp(a, b, share)), mesh.detail_height[detail, corner]
        height += share * (mesh.detail_height[detail, following] - height)
        if at < low:
            low, low_height = at, height
        if at > high:
            high, high_height = at, height
    first, last = greater(low, 0.0), lesser(high, length)
    if not first < last:
        return False
    slope = (high_height - low_height) / (high - low)
    set_piece(
        piece, first, last, low_height + slope * (first - low), high_height - slope * (high - last), detail
    )
    return True


@hot_subkernel
def _sort_in(pieces: Records, count: int) -> None:
    """Moves the last piece to its place among the others."""
    place = count - 1
    while place > 0 and pieces[place - 1].low > pieces[place].low:
        pieces[count] = pieces[place]
        pieces[place] = pieces[place - 1]
        pieces[place - 1] = pieces[count]
        place -= 1


@subkernel
def _close_gaps(pieces: Records, count: int, length: float, weld: float) -> int:
    """Makes the pieces meet, since imported detail has gaps and overlaps. Returns how many are left."""
    kept, reach = 0, 0.0
    for index in range(count):
        piece = pieces[index]
        if piece.high > reach + weld:
            if piece.low < reach:
                piece.low_height = height_along(piece, reach)
            piece.low, reach = reach, piece.high
            pieces[kept] = piece
            kept += 1
    pieces[max(kept, 1) - 1].high = length
    pieces[0].low = 0.0
    return max(kept, 1)


@subkernel
def simplify(profile: Profile, error: float) -> None:
    """Merges pieces for as long as one line passes within `error` of their ends. The new ones name no detail."""
    pieces, kept, low, high = profile.pieces, 0, -math.inf, math.inf  # the slopes that pass all so far
    for index in range(profile.count):
        at, height = pieces[index].high, pieces[index].high_height
        if index and not low <= (height - pieces[kept].low_height) / (at - pieces[kept].low) <= high:
            kept, low, high = kept + 1, -math.inf, math.inf
            pieces[kept].low, pieces[kept].low_height = pieces[kept - 1].high, pieces[kept - 1].high_height
        line = pieces[kept]
        line.high, line.high_height, line.detail = at, height, NONE
        if at > line.low:
            low = greater((height - error - line.low_height) / (at - line.low), low)
            high = lesser((height + error - line.low_height) / (at - line.low), high)
    profile.count = kept + 1


@hot_subkernel
def height_along(piece: Records, at: float) -> float:
    rise = piece.high_height - piece.low_height
    return piece.low_height + rise * (at - piece.low) / (piece.high - piece.low) if rise else piece.low_height


@hot_subkernel
def set_piece(
    piece: Records, low: float, high: float, low_height: float, high_height: float, detail: int
) -> None:
    piece.low, piece.high, piece.detail = low, high, detail
    piece.low_height, piece.high_height = low_height, high_height

"""A copy of the mesh in which every gap is made of edges. Split triangles go in overlay slots."""

import numpy as np

from navmesh.arrays import Floats, Ints, Records
from navmesh.geometry.plane import clamp, cross, dot, lerp, norm, scaled
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.arrays import CORNER_COLUMNS, NONE, SLOT_COLUMNS, SLOT_LINK_COLUMNS, Mesh
from navmesh.mesh.heights import plane_height
from navmesh.mesh.surface import WALL
from navmesh.mesh.topology import clamped_into, label_fan, next_edge, previous_edge, triangle_of
from navmesh.query.clearance.gaps import PLAIN, find_gaps
from navmesh.query.landmarks import estimate_row
from navmesh.query.rules import Rules

_SLOTS_A_SPLIT = 4  # two triangles move to the overlay, and each gains a half


class Cuts(Bundle):
    """What the cut mesh knows beyond a mesh."""

    origin: Ints = column(np.int32)  # by triangle: the one of the real mesh that it is part of
    limit: Floats = column(np.float64)  # by half-edge: the radius from which it is closed
    kind: Ints = column(np.uint8)  # by corner: its kind of vertex
    slot_count: int = scalar(int)
    row_count: int = scalar(int)  # of the landmark table


def cut_gaps(mesh: Mesh, rules: Rules, largest: float) -> tuple[Mesh, Cuts]:
    """The cut mesh for radii up to `largest`. Its islands, dead ends and links are left to `sized_mesh`."""
    gaps = find_gaps(mesh, rules, largest)
    spare = 6 * gaps.count + 16
    while True:
        cut, slots = Mesh(**mesh.__getstate__()), len(mesh.alive) + spare
        _resize(cut, slots, len(mesh.landmarks) + spare)
        cuts = Cuts(
            origin=np.arange(slots, dtype=np.int32),
            limit=np.full(3 * slots, np.inf),
            kind=gaps.kind[cut.vertex],
            slot_count=len(mesh.alive),
            row_count=len(mesh.landmarks),
        )
        if _cut_all(cut, cuts, gaps.found):
            break
        spare *= 3
    _resize(cut, cuts.slot_count, cuts.row_count)
    cuts.resize(3 * cuts.slot_count, "limit", "kind")
    return cut, cuts


def _resize(cut: Mesh, slots: int, rows: int) -> None:
    cut.resize(3 * slots, *CORNER_COLUMNS)
    cut.resize(slots, *SLOT_COLUMNS, *SLOT_LINK_COLUMNS)
    cut.resize(rows if len(cut.landmarks) else 0, "landmarks")


@subkernel
def piece_at(mesh: Mesh, cut: Mesh, cuts: Cuts, triangle: int, point: complex) -> int:
    """The triangle of the cut mesh that holds a point of the real mesh's `triangle`."""
    best, best_distance, piece = NONE, np.inf, cut.first_piece[mesh.parent[triangle]]
    while piece != NONE and best_distance > 0:
        if cuts.origin[piece] == triangle:
            distance = norm(clamped_into(cut, piece, point) - point)
            if distance < best_distance:
                best, best_distance = piece, distance
        piece = cut.next_piece[piece]
    return best


@kernel
def _cut_all(cut: Mesh, cuts: Cuts, gaps: Records) -> bool:
    """False if the slots ran out."""
    for index in range(len(gaps)):
        gap = gaps[index]
        corner = _corner_toward(cut, gap)
        while corner != NONE:
            if cuts.slot_count + _SLOTS_A_SPLIT > len(cut.alive):
                return False
            corner = _advance(cut, cuts, gap, corner)
    for corner in range(3 * cuts.slot_count):
        cut.vertex[corner] = NONE
    for corner in range(3 * cuts.slot_count):
        if cut.vertex[corner] == NONE and cut.alive[triangle_of(corner)]:
            label_fan(cut, corner)
    return True


@subkernel
def _corner_toward(cut: Mesh, gap: Records) -> int:
    """The corner by which a gap leaves its start, or NONE."""
    piece = cut.first_piece[gap.base]
    while piece != NONE:
        for corner in range(3 * piece, 3 * piece + 3):
            if cut.xy[corner] == gap.start:
                found = _turn_along(cut, gap, corner)
                if found != NONE:
                    return found
        piece = cut.next_piece[piece]
    return NONE


@subkernel
def _turn_along(cut: Mesh, gap: Records, corner: int) -> int:
    """The corner at the same vertex that the gap goes on through, or NONE."""
    first = corner
    while cut.twin[corner] != WALL and next_edge(cut.twin[corner]) != first:
        corner = next_edge(cut.twin[corner])
    first = corner
    while True:
        right, left = _side(cut, gap, next_edge(corner)), _side(cut, gap, previous_edge(corner))
        if right < 0 < left or _is_ahead(cut, gap, corner, next_edge(corner)):
            return corner
        corner = cut.twin[previous_edge(corner)]
        if corner == WALL or corner == first:
            return NONE


@subkernel
def _advance(cut: Mesh, cuts: Cuts, gap: Records, corner: int) -> int:
    """Mark the gap as far as the next vertex on it, made if need be. Returns the corner to go on from, or NONE."""
    if _side(cut, gap, next_edge(corner)) != 0:
        corner = _movable(cut, cuts, corner)
        across = next_edge(corner)
        a, b = cut.xy[across], cut.xy[next_edge(across)]
        right, left = cross(gap.end - gap.start, a - gap.start), cross(gap.end - gap.start, b - gap.start)
        _split_edge(cut, cuts, across, lerp(a, b, right / (right - left)))
    twin, reached = cut.twin[corner], next_edge(corner)
    if twin != WALL:
        cuts.limit[corner] = cuts.limit[twin] = clamp(gap.limit, 0.0, cuts.limit[twin])
    width = norm(gap.end - gap.start)
    if dot(cut.xy[reached] - gap.end, gap.end - gap.start) >= -4 * cut.touch * width:
        return NONE
    return _turn_along(cut, gap, reached)


@subkernel
def _side(cut: Mesh, gap: Records, corner: int) -> int:
    """1 if the corner is left of the gap's line, -1 if right, and 0 if too near to cut between."""
    offset = cross(scaled(gap.end - gap.start, 1 / norm(gap.end - gap.start)), cut.xy[corner] - gap.start)
    return 0 if abs(offset) <= 64 * cut.touch else 1 if offset > 0 else -1


@subkernel
def _is_ahead(cut: Mesh, gap: Records, corner: int, other: int) -> bool:
    return _side(cut, gap, other) == 0 and dot(cut.xy[other] - cut.xy[corner], gap.end - gap.start) > 0


@subkernel
def _split_edge(cut: Mesh, cuts: Cuts, edge: int, point: complex) -> None:
    """Put a vertex on an edge of an overlay triangle, which keeps the half at the edge's end."""
    row = 0
    if len(cut.landmarks):
        row = cuts.row_count
        cuts.row_count += 1
        estimate_row(cut, triangle_of(edge), point, cut.landmarks, row)
    twin = WALL if cut.twin[edge] == WALL else _movable(cut, cuts, cut.twin[edge])
    half = _split_triangle(cut, cuts, edge, point, row)
    if twin != WALL:
        _join(cut, edge, _split_triangle(cut, cuts, twin, point, row))
        _join(cut, twin, half)


@subkernel
def _split_triangle(cut: Mesh, cuts: Cuts, edge: int, point: complex, row: int) -> int:
    """Give the first half of `edge` to a new triangle, and return that half-edge."""
    half = 3 * _copy(cut, cuts, triangle_of(edge)) + edge % 3
    _join(cut, previous_edge(half), cut.twin[previous_edge(edge)])
    _join(cut, previous_edge(edge), next_edge(half))
    cuts.limit[previous_edge(edge)] = cuts.limit[next_edge(half)] = np.inf
    cut.xy[edge] = cut.xy[next_edge(half)] = point
    cut.height[edge] = cut.height[next_edge(half)] = plane_height(cut, cut.parent[triangle_of(edge)], point)
    cut.landmark_row[edge] = cut.landmark_row[next_edge(half)] = row
    cuts.kind[edge] = cuts.kind[next_edge(half)] = PLAIN
    return half


@subkernel
def _movable(cut: Mesh, cuts: Cuts, edge: int) -> int:
    """The same half-edge in an overlay slot. Base triangles keep their shape, as heights come from them."""
    triangle = triangle_of(edge)
    if triangle >= cut.base_count:
        return edge
    cut.first_piece[triangle], cut.alive[triangle] = NONE, False
    first = 3 * _copy(cut, cuts, triangle)
    for side in range(3):
        _join(cut, first + side, cut.twin[3 * triangle + side])
        cut.twin[3 * triangle + side] = WALL
    return first + edge % 3


@subkernel
def _copy(cut: Mesh, cuts: Cuts, triangle: int) -> int:
    """A new triangle like this one, joined to nothing."""
    slot, base = cuts.slot_count, cut.parent[triangle]
    cuts.slot_count += 1
    cut.alive[slot], cut.area[slot], cut.parent[slot] = True, cut.area[triangle], base
    cut.next_piece[slot], cut.first_piece[base] = cut.first_piece[base], slot
    cuts.origin[slot] = cuts.origin[triangle]
    for side in range(3):
        old, new = 3 * triangle + side, 3 * slot + side
        cut.xy[new], cut.height[new], cut.twin[new] = cut.xy[old], cut.height[old], WALL
        cut.landmark_row[new] = cut.landmark_row[old]
        cuts.limit[new], cuts.kind[new] = cuts.limit[old], cuts.kind[old]
    return slot


@subkernel
def _join(cut: Mesh, edge: int, twin: int) -> None:
    cut.twin[edge] = twin
    if twin != WALL:
        cut.twin[twin] = edge

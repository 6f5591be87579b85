"""A copy of the mesh in which every gap is made of edges. Split triangles go in overlay slots."""

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, first_of_fan, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import (
    clamp,
    cross,
    crossing_fraction,
    dot,
    greater,
    lerp,
    lesser,
    norm,
    scaled,
    unit,
)
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.cells import Cells
from navmesh.mesh.heights import plane_height
from navmesh.mesh.pool import CORNER_COLUMNS, SLOT_COLUMNS, SLOT_LINK_COLUMNS, Mesh
from navmesh.mesh.topology import clamped_into, is_base, label_fan
from navmesh.paths.clearance.gaps import PLAIN, Gaps, find_gaps, is_border
from navmesh.query.filters import Filter
from navmesh.support.arrays import (
    Floats,
    Ints,
    Records,
)

_SLOTS_A_SPLIT = 4  # two triangles move to the overlay, and each gains a half


class Cuts(Bundle):
    """What the cut mesh knows beyond a mesh."""

    origin: Ints = column(np.int32)  # by triangle: the one of the real mesh that it is part of
    limit: Floats = column(np.float64)  # by half-edge: the radius from which it is closed
    kind: Ints = column(np.uint8)  # by corner: its kind of vertex
    slot_count: int = scalar(int)

    def make_room(self, slots: int) -> None:
        self.renew(slots, "origin")
        self.renew(3 * slots, "limit", "kind")


def cut_gaps(mesh: Mesh, filter: Filter, largest: float) -> tuple[Mesh, Cuts]:
    """The cut mesh for radii up to `largest`. Its islands, dead ends and links are left to `sized_mesh`."""
    gaps = find_gaps(mesh, filter, largest)
    spare = 6 * gaps.count + 16
    while True:
        cut, slots = mesh.shallow_copy(), len(mesh.alive) + spare
        cut.cells = Cells()
        _resize(cut, slots)
        cuts = Cuts(slot_count=len(mesh.alive))
        cuts.make_room(slots)
        if cut_all(cut, cuts, filter, gaps):
            break
        spare *= 3
    _resize(cut, cuts.slot_count)
    cuts.resize(3 * cuts.slot_count, "limit", "kind")
    return cut, cuts


def _resize(cut: Mesh, slots: int) -> None:
    cut.resize(3 * slots, *CORNER_COLUMNS)
    cut.resize(slots, *SLOT_COLUMNS, *SLOT_LINK_COLUMNS)


@subkernel
def piece_at(mesh: Mesh, cut: Mesh, cuts: Cuts, triangle: int, point: complex) -> int:
    """The triangle of the cut mesh that holds a point of the real mesh's `triangle`."""
    best, best_distance, piece = NONE, np.inf, cut.first_piece[mesh.parent[triangle]]
    while piece != NONE and best_distance > 0:
        if cuts.origin[piece] == triangle:
            distance = norm(nearest_in_piece(cut, piece, point) - point)
            if distance < best_distance:
                best, best_distance = piece, distance
        piece = cut.next_piece[piece]
    return best


@subkernel
def nearest_in_piece(cut: Mesh, piece: int, point: complex) -> complex:
    """The point of a piece that is nearest to `point`.

    A cut beside a sharp tip can leave a piece with no area. That seems to hold every point in line with it,
    so the answer is kept within the piece's box.
    """
    a, b, c = cut.xy[3 * piece], cut.xy[3 * piece + 1], cut.xy[3 * piece + 2]
    near = clamped_into(cut, piece, point)
    return complex(_among(near.real, a.real, b.real, c.real), _among(near.imag, a.imag, b.imag, c.imag))


@subkernel
def _among(value: float, a: float, b: float, c: float) -> float:
    return clamp(value, lesser(a, lesser(b, c)), greater(a, greater(b, c)))


@kernel
def cut_all(cut: Mesh, cuts: Cuts, filter: Filter, gaps: Gaps) -> bool:
    """Cut the gaps into the first `cuts.slot_count` triangles. False if the slots ran out."""
    for corner in range(3 * cuts.slot_count):
        cuts.origin[triangle_of(corner)], cuts.limit[corner] = triangle_of(corner), np.inf
        cuts.kind[corner] = gaps.kind[cut.vertex[corner]] if cut.alive[triangle_of(corner)] else PLAIN
    for index in range(gaps.count):
        gap = gaps.found[index]
        corner = _corner_toward(cut, gap)
        while corner != NONE:
            if cuts.slot_count + _SLOTS_A_SPLIT > len(cut.alive):
                return False
            corner = _advance(cut, cuts, filter, gap, corner)
    for corner in range(3 * cuts.slot_count):
        cut.vertex[corner] = NONE
    for corner in range(3 * cuts.slot_count):
        if cut.vertex[corner] == NONE and cut.alive[triangle_of(corner)]:
            label_fan(cut, corner)
    return True


@subkernel
def _corner_toward(cut: Mesh, gap: Records) -> int:
    """The corner by which a gap leaves its start, or NONE."""
    piece = cut.first_piece[gap.triangle]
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
    first = corner = first_of_fan(cut.twin, corner)
    here, heading = cut.xy[corner], _heading(cut, gap, corner)
    while True:
        # No tolerance here: the sides of a corner may be shorter than any.
        right, left = cut.xy[next_edge(corner)] - here, cut.xy[previous_edge(corner)] - here
        is_forward = dot(heading, right) > 0 or dot(right, left) <= 0  # rounding can turn a sliver over
        if is_forward and cross(heading, right) <= 0 < cross(heading, left):
            return corner
        corner = cut.twin[previous_edge(corner)]
        if corner == WALL or corner == first:
            return NONE


@subkernel
def _advance(cut: Mesh, cuts: Cuts, filter: Filter, gap: Records, corner: int) -> int:
    """Mark the gap as far as its next vertex, made if need be. Returns the corner to go on from, or NONE."""
    if _is_on_the_way(cut, gap, corner, next_edge(corner)):
        edge, reached = corner, next_edge(corner)
    elif _is_on_the_way(cut, gap, corner, previous_edge(corner)):
        edge = reached = previous_edge(corner)
    else:
        a, b = cut.xy[next_edge(corner)], cut.xy[previous_edge(corner)]
        point = lerp(
            a, b, clamp(crossing_fraction(a, b, cut.xy[corner], _heading(cut, gap, corner)), 0.0, 1.0)
        )
        here, least = cut.xy[corner], cut.touch / 8
        if _left_to_go(gap, point) > _left_to_go(gap, here) - least and norm(point - here) < 8 * cut.touch:
            # The triangle is too thin to advance in. To stop here would leave the gap open.
            point = here + scaled(_heading(cut, gap, corner), least)
        if not _is_ahead(cut, gap, cut.xy[corner], point):
            return NONE
        edge = _movable(cut, cuts, corner)
        reached = next_edge(edge)
        _split_edge(cut, cuts, reached, point)
    twin = cut.twin[edge]
    if twin != WALL:
        cuts.limit[edge] = cuts.limit[twin] = clamp(gap.limit, 0.0, cuts.limit[twin])
    # To be near the far side is not enough: a path would slip through the sliver that is left.
    if _left_to_go(gap, cut.xy[reached]) <= _leeway(cut, gap) and _is_on_rim(cut, filter, reached):
        return NONE
    return _turn_along(cut, gap, reached)


@subkernel
def _leeway(cut: Mesh, gap: Records) -> float:
    """How far a gap bends to pass through a vertex, rather than cut a sliver beside it.

    It is wide enough that the gaps from corners that nearly coincide share their edges.
    """
    width = norm(gap.end - gap.start)
    return lesser(1e-4 * width + 64 * cut.touch, width / 4)


@subkernel
def _left_to_go(gap: Records, point: complex) -> float:
    return dot(gap.end - point, unit(gap.end - gap.start))


@subkernel
def _heading(cut: Mesh, gap: Records, corner: int) -> complex:
    """The way on from a corner. It aims past the gap's end, so that it is still sure close to the end."""
    return unit(gap.end - cut.xy[corner] + scaled(unit(gap.end - gap.start), 2 * _leeway(cut, gap)))


@subkernel
def _is_on_the_way(cut: Mesh, gap: Records, corner: int, other: int) -> bool:
    """Whether the gap can go on from `corner` through `other`."""
    here, there = cut.xy[corner], cut.xy[other]
    offset = cross(_heading(cut, gap, corner), there - here)
    return abs(offset) <= _leeway(cut, gap) and _is_ahead(cut, gap, here, there)


@subkernel
def _is_ahead(cut: Mesh, gap: Records, here: complex, there: complex) -> bool:
    """Whether a step is an advance, and stays within the gap. Every step is, so the walk ends."""
    return -_leeway(cut, gap) <= _left_to_go(gap, there) < _left_to_go(gap, here)


@subkernel
def _is_on_rim(cut: Mesh, filter: Filter, corner: int) -> bool:
    """Whether a corner's vertex is on a wall, or on the border of forbidden ground."""
    first = corner
    while cut.twin[corner] != WALL and not is_border(cut, filter, corner):
        corner = next_edge(cut.twin[corner])
        if corner == first:
            return False
    return True


@subkernel
def _split_edge(cut: Mesh, cuts: Cuts, edge: int, point: complex) -> None:
    """Put a vertex on an edge of an overlay triangle, which keeps the half at the edge's end."""
    twin = WALL if cut.twin[edge] == WALL else _movable(cut, cuts, cut.twin[edge])
    half = _split_triangle(cut, cuts, edge, point)
    if twin != WALL:
        _join(cut, edge, _split_triangle(cut, cuts, twin, point))
        _join(cut, twin, half)


@subkernel
def _split_triangle(cut: Mesh, cuts: Cuts, edge: int, point: complex) -> int:
    """Give the first half of `edge` to a new triangle, and return that half-edge."""
    half = 3 * _copy(cut, cuts, triangle_of(edge)) + edge % 3
    _join(cut, previous_edge(half), cut.twin[previous_edge(edge)])
    _join(cut, previous_edge(edge), next_edge(half))
    cuts.limit[previous_edge(edge)] = cuts.limit[next_edge(half)] = np.inf
    cut.xy[edge] = cut.xy[next_edge(half)] = point
    cut.height[edge] = cut.height[next_edge(half)] = plane_height(cut, cut.parent[triangle_of(edge)], point)
    cuts.kind[edge] = cuts.kind[next_edge(half)] = PLAIN
    return half


@subkernel
def _movable(cut: Mesh, cuts: Cuts, edge: int) -> int:
    """The same half-edge in an overlay slot. Base triangles keep their shape, as heights come from them."""
    triangle = triangle_of(edge)
    if not is_base(cut, triangle):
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
        cuts.limit[new], cuts.kind[new] = cuts.limit[old], cuts.kind[old]
    return slot


@subkernel
def _join(cut: Mesh, edge: int, twin: int) -> None:
    cut.twin[edge] = twin
    if twin != WALL:
        cut.twin[twin] = edge

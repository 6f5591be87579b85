"""The pieces into which gaps cut the real mesh's triangles.

A real triangle that the cut mesh holds has the same slot there. What gaps split off it takes slots past the real
mesh's. Its pieces follow each other in the list of their base triangle.
"""

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, greater, lesser, norm
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.mesh.heights import plane_height
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into, is_base
from navmesh.paths.clearance.gaps import PLAIN
from navmesh.support.arrays import Bools, Ints

SLOTS_A_SPLIT = 4  # two triangles leave their base slots, and each gains a half


class Cuts(Bundle):
    """How the cut mesh's pieces belong to the real triangles, and which of their edges lie in gaps."""

    # By real triangle.
    is_held: Bools = column(np.bool_)
    first_piece: Ints = column(np.int32)
    # Those that share a gap or a split edge are cut together. They have one leader, and form a ring.
    leader: Ints = column(np.int32)
    next_in_ring: Ints = column(np.int32)
    held_count: int = scalar(int)

    origin: Ints = column(np.int32)  # by piece: the real triangle that it is part of
    previous_piece: Ints = column(np.int32)
    is_closed: Bools = column(np.bool_)  # by half-edge: a gap runs along it
    kind: Ints = column(np.uint8)  # by corner: its kind of vertex

    slot_count: int = scalar(int)  # none from here on has been used
    free: Ints = column(np.int32)
    free_count: int = scalar(int)


@subkernel
def piece_at(cut: Mesh, cuts: Cuts, triangle: int, point: complex) -> int:
    """Returns the piece that holds a point of a real triangle."""
    best, best_distance, piece = NONE, np.inf, cuts.first_piece[triangle]
    while piece != NONE and best_distance > 0:
        distance = norm(nearest_in_piece(cut, piece, point) - point)
        if distance < best_distance:
            best, best_distance = piece, distance
        piece = next_of_origin(cut, cuts, piece)
    return best


@hot_subkernel
def next_of_origin(cut: Mesh, cuts: Cuts, piece: int) -> int:
    """Returns the next piece of the same real triangle, or NONE."""
    following = cut.next_piece[piece]
    return following if following != NONE and cuts.origin[following] == cuts.origin[piece] else NONE


@subkernel
def nearest_in_piece(cut: Mesh, piece: int, point: complex) -> complex:
    """Returns the point of a piece that is nearest to `point`.

    A cut beside a sharp tip can leave a piece with no area. That seems to hold every point in line with it, so the
    answer is kept within the piece's box.
    """
    a, b, c = cut.xy[3 * piece], cut.xy[3 * piece + 1], cut.xy[3 * piece + 2]
    near = clamped_into(cut, piece, point)
    return complex(_among(near.real, a.real, b.real, c.real), _among(near.imag, a.imag, b.imag, c.imag))


@subkernel
def _among(value: float, a: float, b: float, c: float) -> float:
    return clamp(value, lesser(a, lesser(b, c)), greater(a, greater(b, c)))


@subkernel
def hold(mesh: Mesh, cut: Mesh, cuts: Cuts, triangle: int) -> None:
    """Copies a real triangle whole, joined to nothing."""
    base = mesh.parent[triangle]
    for slot in (base + 0, triangle + 0):  # heights come from the base
        cut.parent[slot], cut.area[slot], cut.outlet[slot] = base, mesh.area[slot], mesh.outlet[slot]
        for corner in range(3 * slot, 3 * slot + 3):
            cut.xy[corner] = mesh.xy[corner]
            if not mesh.is_flat:
                cut.height[corner] = mesh.height[corner]
    cuts.is_held[triangle], cuts.held_count = True, cuts.held_count + 1
    cuts.origin[triangle] = cuts.first_piece[triangle] = triangle
    cuts.leader[triangle] = cuts.next_in_ring[triangle] = triangle
    for edge in range(3 * triangle, 3 * triangle + 3):
        cuts.is_closed[edge] = False
    _revive(cut, cuts, triangle, NONE)


@subkernel
def kill(cut: Mesh, cuts: Cuts, piece: int) -> None:
    """Removes a piece from the cut mesh, and frees its slot."""
    before, after = cuts.previous_piece[piece], cut.next_piece[piece]
    if before == NONE:
        cut.first_piece[cut.parent[piece]] = after
    else:
        cut.next_piece[before] = after
    if after != NONE:
        cuts.previous_piece[after] = before
    for edge in range(3 * piece, 3 * piece + 3):
        part(cut, edge)
    cut.alive[piece] = False
    cut.generation[piece] += 1
    if piece >= len(cuts.is_held):
        cuts.free[cuts.free_count] = piece
        cuts.free_count += 1


@subkernel
def _revive(cut: Mesh, cuts: Cuts, piece: int, before: int) -> None:
    """Puts a piece after another in its base's list, or (NONE) first. It is joined to nothing."""
    base = cut.parent[piece]
    after = cut.first_piece[base] if before == NONE else cut.next_piece[before]
    cuts.previous_piece[piece], cut.next_piece[piece] = before, after
    if before == NONE:
        cut.first_piece[base] = piece
    else:
        cut.next_piece[before] = piece
    if after != NONE:
        cuts.previous_piece[after] = piece
    cut.alive[piece] = True
    cut.generation[piece] += 1
    for edge in range(3 * piece, 3 * piece + 3):
        cut.twin[edge] = WALL


@subkernel
def unite(cuts: Cuts, triangle: int, other: int) -> None:
    """Puts two real triangles in one group, whose members are always cut together."""
    a, b = _leader(cuts, triangle), _leader(cuts, other)
    if a != b:
        cuts.leader[b] = a
        cuts.next_in_ring[a], cuts.next_in_ring[b] = cuts.next_in_ring[b], cuts.next_in_ring[a]


@subkernel
def _leader(cuts: Cuts, triangle: int) -> int:
    """Returns the leader of a real triangle's group."""
    while cuts.leader[triangle] != triangle:
        cuts.leader[triangle] = cuts.leader[cuts.leader[triangle]]
        triangle = cuts.leader[triangle]
    return triangle


@subkernel
def split_edge(cut: Mesh, cuts: Cuts, edge: int, point: complex) -> int:
    """Puts a vertex on an edge. Returns the half-edge that leads on from it, to the old edge's end."""
    edge = _movable(cut, cuts, edge)
    twin = WALL if cut.twin[edge] == WALL else _movable(cut, cuts, cut.twin[edge])
    half = _split_triangle(cut, cuts, edge, point)
    if twin != WALL:
        join(cut, edge, _split_triangle(cut, cuts, twin, point))
        join(cut, twin, half)
        unite(cuts, cuts.origin[triangle_of(edge)], cuts.origin[triangle_of(twin)])
    return edge


@subkernel
def _split_triangle(cut: Mesh, cuts: Cuts, edge: int, point: complex) -> int:
    """Gives the first half of `edge` to a new triangle, and returns that half-edge."""
    half = 3 * _copy(cut, cuts, triangle_of(edge)) + edge % 3
    join(cut, previous_edge(half), cut.twin[previous_edge(edge)])
    join(cut, previous_edge(edge), next_edge(half))
    cuts.is_closed[previous_edge(edge)] = cuts.is_closed[next_edge(half)] = False
    cut.xy[edge] = cut.xy[next_edge(half)] = point
    if not cut.is_flat:
        cut.height[edge] = cut.height[next_edge(half)] = plane_height(
            cut, cut.parent[triangle_of(edge)], point
        )
    cuts.kind[edge] = cuts.kind[next_edge(half)] = PLAIN
    return half


@subkernel
def _movable(cut: Mesh, cuts: Cuts, edge: int) -> int:
    """Returns the same half-edge in a slot that may change.

    Base triangles keep their shape, as heights come from them.
    """
    triangle = triangle_of(edge)
    if not is_base(cut, triangle):
        return edge
    piece = cuts.first_piece[triangle] = _copy(cut, cuts, triangle)
    for side in range(3):
        join(cut, 3 * piece + side, cut.twin[3 * triangle + side])
        cut.twin[3 * triangle + side] = WALL
    kill(cut, cuts, triangle)
    return 3 * piece + edge % 3


@subkernel
def _copy(cut: Mesh, cuts: Cuts, triangle: int) -> int:
    """Adds a piece like this one, joined to nothing, and returns it."""
    if cuts.free_count:
        cuts.free_count -= 1
        slot = cuts.free[cuts.free_count] + 0
    else:
        slot, cuts.slot_count = cuts.slot_count, cuts.slot_count + 1
    cut.area[slot], cut.parent[slot] = cut.area[triangle], cut.parent[triangle]
    # A goal here opens the dead ends that hold its base.
    cuts.origin[slot], cut.outlet[slot] = cuts.origin[triangle], cut.parent[triangle]
    for side in range(3):
        old, new = 3 * triangle + side, 3 * slot + side
        cut.xy[new], cuts.is_closed[new], cuts.kind[new] = cut.xy[old], cuts.is_closed[old], cuts.kind[old]
        if not cut.is_flat:
            cut.height[new] = cut.height[old]
    _revive(cut, cuts, slot, triangle)
    return slot


@subkernel
def join(mesh: Mesh, edge: int, twin: int) -> None:
    """Makes two half-edges twins. If `twin` is WALL, the edge becomes a wall."""
    mesh.twin[edge] = twin
    if twin != WALL:
        mesh.twin[twin] = edge


@subkernel
def part(mesh: Mesh, edge: int) -> None:
    """Makes a half-edge and its twin walls."""
    if mesh.twin[edge] != WALL:
        mesh.twin[mesh.twin[edge]] = WALL
        mesh.twin[edge] = WALL

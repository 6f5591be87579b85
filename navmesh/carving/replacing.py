"""Replacing the pieces of stale cells in the mesh with the triangles that they are cut into now.

A piece that comes out as it was stays alive in its slot, so what is derived from the mesh has less to repair. Cells
that adjoin are replaced together, as a group. Islands are mended after each group, so that floods from edits far
apart need not meet.
"""

import numpy as np

from navmesh.carving.carver import Carver, cut_cell
from navmesh.carving.subdivision import (
    DEEPEST,
    STALE,
    Subdivision,
    balance,
    free_cell,
    next_across,
    pop_stale,
)
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.boxes import NO_BOX, with_point
from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.patch import start_of
from navmesh.geometry.plane import dot
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, part, scalar, subkernel
from navmesh.mesh.heights import plane_height
from navmesh.mesh.islands import add_seed, mend_round_seeds
from navmesh.mesh.mesh import Cells, Mesh
from navmesh.mesh.slots import SlotPool, kill, reorder, revive
from navmesh.mesh.topology import is_base
from navmesh.support.arrays import Floats, Ints

FINISHED, NEEDS_CELLS, NEEDS_MEMORY, NEEDS_SLOTS = range(4)
_HASH_DIRECTION = complex(0.7548776662, 0.5698402910)  # no level's rows of corners are square to it


class Replacement(Bundle):
    """The work of replacing the stale cells, and a record of where it has changed the mesh."""

    tree: Subdivision = part(Subdivision)
    carver: Carver = part(Carver)
    slots: SlotPool = part(SlotPool)

    leaves: Ints = column(np.int32)  # those of the group at hand that are still to be replaced
    leaf_count: int = scalar(int)

    boxes: Floats = column(np.complex128, 2)  # by group: round the triangles that died or were born
    group_count: int = scalar(int)
    base_triangles: Ints = column(np.int32)  # of all the groups' leaves, with repeats
    base_count: int = scalar(int)


@kernel
def replace_stale_cells(mesh: Mesh, base: Mesh, work: Replacement) -> int:
    """Brings the pieces and the islands up to date with the cuts.

    Returns FINISHED, or the kind of room that it needs. Make that and call it again: it goes on where it was.
    """
    if not balance(base, work.tree):
        return NEEDS_CELLS
    while work.leaf_count > 0 or _begin_group(mesh, base, work):
        leaf = work.leaves[work.leaf_count - 1]
        if not cut_cell(base, work.tree, work.carver, leaf):
            return NEEDS_MEMORY
        if work.slots.free_count < work.carver.patch.triangle_count:
            return NEEDS_SLOTS
        _replace_leaf(mesh, work, leaf)
        work.leaf_count -= 1
        if work.leaf_count == 0:
            mend_round_seeds(mesh, work.slots.islands, True)
            work.group_count += 1
    return FINISHED


@subkernel
def _begin_group(mesh: Mesh, base: Mesh, work: Replacement) -> bool:
    """Lists a stale leaf and all the stale ones that adjoin it. Returns False if there is none."""
    tree, cells, done = work.tree, work.tree.cells, 0
    _join_group(work, pop_stale(tree))
    work.boxes[work.group_count, 0], work.boxes[work.group_count, 1] = NO_BOX
    while done < work.leaf_count:
        leaf = work.leaves[done]
        done += 1
        for side in range(3):
            along = 0.0
            while along < 1:
                _, other, _, along = next_across(base, tree, leaf, side, along)
                _join_group(work, other)
        work.base_triangles[work.base_count] = tree.states[leaf].base_triangle
        work.base_count += 1
        # The first half of a cell that was just halved holds the other half's pieces too.
        piece = NONE if cells.parent[leaf] == NONE else cells.first_piece[leaf]
        if piece != NONE and (is_base(mesh, piece) or cells.cell_of[piece] != leaf):
            _clear_leaf(mesh, work, leaf)
    return done > 0


@subkernel
def _join_group(work: Replacement, leaf: int) -> None:
    if leaf != NONE and work.tree.states[leaf].marks & STALE:
        work.tree.states[leaf].marks &= ~STALE
        work.leaves[work.leaf_count] = leaf
        work.leaf_count += 1


@subkernel
def _replace_leaf(mesh: Mesh, work: Replacement, leaf: int) -> None:
    """Makes the carver's triangles a leaf's pieces."""
    cells, carver, state = work.tree.cells, work.carver, work.tree.states[leaf]
    whole = state.base_triangle
    is_uncut = (
        cells.parent[leaf] == NONE and carver.patch.triangle_count == 1 and carver.area[0] == mesh.area[whole]
    )
    if is_uncut:
        if not mesh.alive[whole]:
            _clear_leaf(mesh, work, leaf)
            revive(mesh, work.slots, whole, whole)
            _widen_box(mesh, work, whole)
        carver.slot[0] = cells.first_piece[leaf] = cells.last_piece[leaf] = whole
    else:
        _exchange_pieces(mesh, work, leaf)
    _join_pieces(mesh, work)
    if is_uncut and state.entry_count == 0:
        cells.root[whole] = NONE
        free_cell(work.tree, leaf)


@subkernel
def _clear_leaf(mesh: Mesh, work: Replacement, leaf: int) -> None:
    """Kills all of a leaf's pieces, and takes them out of their base triangle's list."""
    cells = work.tree.cells
    piece = cells.first_piece[leaf]
    if piece != NONE:
        after, cells.first_piece[leaf] = mesh.next_piece[cells.last_piece[leaf]], NONE
        while piece != after:
            _widen_box(mesh, work, piece)
            kill(mesh, work.slots, piece)
            piece = mesh.next_piece[piece]
        _lead_to(mesh, work.tree.states[leaf].base_triangle, _piece_before(cells, leaf), after)


@subkernel
def _exchange_pieces(mesh: Mesh, work: Replacement, leaf: int) -> None:
    """Gives each of the carver's walkable triangles a slot, and lists those as the leaf's pieces."""
    cells, carver, state = work.tree.cells, work.carver, work.tree.states[leaf]
    before = _piece_before(cells, leaf)
    piece = after = mesh.first_piece[state.base_triangle] if before == NONE else mesh.next_piece[before]
    if cells.first_piece[leaf] != NONE:
        after = mesh.next_piece[cells.last_piece[leaf]]
    mask = _index_triangles(carver)
    while piece != after:
        triangle = _same_triangle(mesh, carver, mask, piece)
        if triangle == NONE:
            _widen_box(mesh, work, piece)
            kill(mesh, work.slots, piece)
        else:
            carver.slot[triangle] = piece
        piece = mesh.next_piece[piece]

    cells.first_piece[leaf] = NONE
    for triangle in range(carver.patch.triangle_count):
        if carver.area[triangle] == NOT_WALKABLE:
            continue
        if carver.slot[triangle] == NONE:
            carver.slot[triangle] = _add_piece(mesh, work, state.base_triangle, triangle)
        piece = carver.slot[triangle]
        reorder(work.slots, piece, (state.path << (63 - DEEPEST)) + triangle)
        _lead_to(mesh, state.base_triangle, before, piece)
        before = cells.last_piece[leaf] = piece
        cells.cell_of[piece] = leaf
        if cells.first_piece[leaf] == NONE:
            cells.first_piece[leaf] = piece
    _lead_to(mesh, state.base_triangle, before, after)


@subkernel
def _index_triangles(carver: Carver) -> int:
    """Puts the carver's triangles in its hash table, with no slots yet. Returns the table's size less one."""
    patch, table, mask = carver.patch, carver.hashed, 1
    while mask + 1 < 2 * patch.triangle_count:
        mask += mask + 1
    for place in range(mask + 1):
        table[place] = NONE
    for triangle in range(patch.triangle_count):
        place = _hash(carver, start_of(patch, 3 * triangle), start_of(patch, 3 * triangle + 1)) & mask
        while table[place] != NONE:
            place = (place + 1) & mask
        table[place], carver.slot[triangle] = triangle, NONE
    return mask


@hot_subkernel
def _same_triangle(mesh: Mesh, carver: Carver, mask: int, piece: int) -> int:
    """Returns the carver's triangle that has a piece's area and its corners in the same order, or NONE."""
    patch, a, b, c = carver.patch, mesh.xy[3 * piece], mesh.xy[3 * piece + 1], mesh.xy[3 * piece + 2]
    place = _hash(carver, a, b) & mask
    while carver.hashed[place] != NONE:
        triangle = carver.hashed[place] + 0
        if start_of(patch, 3 * triangle) == a and start_of(patch, 3 * triangle + 1) == b:
            is_same = start_of(patch, 3 * triangle + 2) == c and carver.area[triangle] == mesh.area[piece]
            return triangle if is_same else NONE
        place = (place + 1) & mask
    return NONE


@hot_subkernel
def _hash(carver: Carver, a: complex, b: complex) -> int:
    return int(dot(a + a + b, _HASH_DIRECTION) / carver.patch.merge)


@subkernel
def _add_piece(mesh: Mesh, work: Replacement, base_triangle: int, triangle: int) -> int:
    """Brings one of the carver's triangles to life in a free slot, and returns that."""
    slots, carver = work.slots, work.carver
    slots.free_count -= 1
    slot = slots.free[slots.free_count]
    mesh.area[slot] = carver.area[triangle]
    revive(mesh, slots, slot, base_triangle)
    for side in range(3):
        corner, point = 3 * slot + side, start_of(carver.patch, 3 * triangle + side)
        mesh.xy[corner], mesh.twin[corner] = point, WALL
        mesh.height[corner] = plane_height(mesh, base_triangle, point)
    _widen_box(mesh, work, slot)
    return slot


@hot_subkernel
def _widen_box(mesh: Mesh, work: Replacement, triangle: int) -> None:
    box = work.boxes[work.group_count, 0], work.boxes[work.group_count, 1]
    for corner in range(3 * triangle, 3 * triangle + 3):
        box = with_point(box, mesh.xy[corner])
    work.boxes[work.group_count, 0], work.boxes[work.group_count, 1] = box


@subkernel
def _piece_before(cells: Cells, cell: int) -> int:
    """Returns the last piece of the leaves that come before a cell, or NONE."""
    while cells.parent[cell] != NONE:
        if cell == cells.children[cells.parent[cell], 0]:
            cell = cells.parent[cell]
            continue
        cell = cells.children[cells.parent[cell], 0]
        while cells.halved_side[cell] != NONE:
            cell = cells.children[cell, 1]
        if cells.first_piece[cell] != NONE:
            return cells.last_piece[cell]
    return NONE


@subkernel
def _lead_to(mesh: Mesh, base_triangle: int, before: int, piece: int) -> None:
    """Makes `piece` follow `before` in a base triangle's list, or come first if that is NONE."""
    if before == NONE:
        mesh.first_piece[base_triangle] = piece
    else:
        mesh.next_piece[before] = piece


@subkernel
def _join_pieces(mesh: Mesh, work: Replacement) -> None:
    """Gives the slots of the carver's triangles their twins, within the leaf and across its rim."""
    carver, patch = work.carver, work.carver.patch
    for triangle in range(patch.triangle_count):
        slot = carver.slot[triangle]
        for side in range(0 if slot == NONE else 3):
            edge, twin = 3 * slot + side, patch.twin[3 * triangle + side]
            if mesh.twin[edge] != WALL:
                continue
            if twin < 0:
                start = patch.origin[3 * triangle + side]
                _stitch(mesh, work.slots, edge, carver.across[start, 0], carver.across[start, 1])
            elif carver.slot[triangle_of(twin)] != NONE:
                mesh.twin[edge] = twin + 3 * (carver.slot[triangle_of(twin)] - triangle_of(twin))


@subkernel
def _stitch(mesh: Mesh, slots: SlotPool, edge: int, base_triangle: int, leaf: int) -> None:
    """Joins an edge on a cell's rim to the piece across it, if that is alive."""
    piece = base_triangle if leaf == NONE else mesh.cells.first_piece[leaf]
    while piece != NONE:
        for other in range(3 * piece, 3 * piece + 3):
            if mesh.xy[other] == mesh.xy[next_edge(edge)] and mesh.xy[next_edge(other)] == mesh.xy[edge]:
                mesh.twin[edge], mesh.twin[other] = other, edge
                add_seed(slots.islands, triangle_of(edge))  # at a new seam, neither piece may be new
                return
        piece = NONE if leaf == NONE or piece == mesh.cells.last_piece[leaf] else mesh.next_piece[piece]

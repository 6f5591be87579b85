"""Replacing the pieces of stale cells in the mesh.

Cells that adjoin are replaced together, as a group. Islands are mended after each group, so that floods from edits
far apart need not meet.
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
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.cells import Cells
from navmesh.mesh.heights import plane_height
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.slots import SlotPool, kill, revive
from navmesh.support.arrays import Ints

REPLACED, FINISHED, NEEDS_CELLS, NEEDS_MEMORY, NEEDS_SLOTS = range(5)


class Group(Bundle):
    leaves: Ints = column(np.int32)
    bases: Ints = column(np.int32)  # of each leaf
    size: int = scalar(int)
    count: int = scalar(int)  # of the leaves whose pieces are gone, and not yet replaced
    low: complex = scalar(complex)  # the box round them all
    high: complex = scalar(complex)


@kernel
def replace_group(
    mesh: Mesh, base: Mesh, slots: SlotPool, tree: Subdivision, carver: Carver, group: Group
) -> int:
    """Replace the next group's pieces. If it needs room, make that and call it again: it goes on where it was."""
    if not balance(base, tree):
        return NEEDS_CELLS
    if group.count == 0:
        _clear_group(mesh, base, slots, tree, group)
    if group.count == 0:
        return FINISHED
    while group.count > 0:
        leaf = group.leaves[group.count - 1]
        if not cut_cell(base, tree, carver, leaf):
            return NEEDS_MEMORY
        if slots.free_count < carver.patch.triangle_count:
            return NEEDS_SLOTS
        _fill(mesh, slots, tree, carver, leaf)
        group.count -= 1
    return REPLACED


@subkernel
def _clear_group(mesh: Mesh, base: Mesh, slots: SlotPool, tree: Subdivision, group: Group) -> None:
    cells, done, box = tree.cells, 0, NO_BOX
    _join_group(tree, group, pop_stale(tree))
    while done < group.count:
        leaf = group.leaves[done]
        done += 1
        for side in range(3):
            box, along = with_point(box, cells.corners[leaf, side]), 0.0
            while along < 1:
                _, other, _, along = next_across(base, tree, leaf, side, along)
                _join_group(tree, group, other)
        base_triangle = group.bases[done - 1] = tree.states[leaf].base_triangle
        if (
            cells.parent[leaf] != NONE or not mesh.alive[base_triangle]
        ):  # a whole triangle may yet stay as it is
            _clear(mesh, slots, cells, leaf, base_triangle)
    group.low, group.high, group.size = box[0], box[1], done


@subkernel
def _join_group(tree: Subdivision, group: Group, leaf: int) -> None:
    if leaf != NONE and tree.states[leaf].marks & STALE:
        tree.states[leaf].marks &= ~STALE
        group.leaves[group.count] = leaf
        group.count += 1


@subkernel
def _clear(mesh: Mesh, slots: SlotPool, cells: Cells, leaf: int, base_triangle: int) -> None:
    piece = cells.first_piece[leaf]
    if piece != NONE:
        after, cells.first_piece[leaf] = mesh.next_piece[cells.last_piece[leaf]], NONE
        while piece != after:
            kill(mesh, slots, piece)
            piece = mesh.next_piece[piece]
        _lead_to(mesh, base_triangle, _piece_before(cells, leaf), after)


@subkernel
def _piece_before(cells: Cells, cell: int) -> int:
    """The last piece of the leaves that come before a cell, or NONE."""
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
    if before == NONE:
        mesh.first_piece[base_triangle] = piece
    else:
        mesh.next_piece[before] = piece


@subkernel
def _fill(mesh: Mesh, slots: SlotPool, tree: Subdivision, carver: Carver, leaf: int) -> None:
    """Bring the carver's triangles to life, and join them to their neighbours."""
    cells, patch, state = tree.cells, carver.patch, tree.states[leaf]
    base_triangle = state.base_triangle
    is_whole = (
        cells.parent[leaf] == NONE
        and patch.triangle_count == 1
        and carver.area[0] == mesh.area[base_triangle]
    )
    if is_whole:
        if not mesh.alive[base_triangle]:
            revive(mesh, slots, base_triangle, base_triangle)
        carver.slot[0] = cells.first_piece[leaf] = cells.last_piece[leaf] = base_triangle
    else:
        _clear(mesh, slots, cells, leaf, base_triangle)
        _add_pieces(mesh, slots, tree, carver, leaf)
    for edge in range(3 * patch.triangle_count):
        slot, twin = carver.slot[triangle_of(edge)], patch.twin[edge]
        if slot == NONE:
            continue
        own = edge + 3 * (slot - triangle_of(edge))
        if twin < 0:
            _stitch(mesh, own, carver.across[patch.origin[edge], 0], carver.across[patch.origin[edge], 1])
        elif carver.slot[triangle_of(twin)] != NONE:
            mesh.twin[own] = twin + 3 * (carver.slot[triangle_of(twin)] - triangle_of(twin))
    if is_whole and state.entry_count == 0:
        cells.root[base_triangle] = NONE
        free_cell(tree, leaf)


@subkernel
def _add_pieces(mesh: Mesh, slots: SlotPool, tree: Subdivision, carver: Carver, leaf: int) -> None:
    cells, patch, base_triangle = tree.cells, carver.patch, tree.states[leaf].base_triangle
    before = _piece_before(cells, leaf)
    after = mesh.first_piece[base_triangle] if before == NONE else mesh.next_piece[before]
    for point in range(patch.point_count):
        carver.first_corner[point] = NONE
    for triangle in range(patch.triangle_count):
        carver.slot[triangle] = NONE
        if carver.area[triangle] == NOT_WALKABLE:
            continue
        slots.free_count -= 1
        slot = carver.slot[triangle] = slots.free[slots.free_count]
        mesh.area[slot], cells.cell_of[slot] = carver.area[triangle], leaf
        slots.order[slot] = (tree.states[leaf].path << (63 - DEEPEST)) + triangle
        revive(mesh, slots, slot, base_triangle)
        _lead_to(mesh, base_triangle, before, slot)
        before = cells.last_piece[leaf] = slot
        if cells.first_piece[leaf] == NONE:
            cells.first_piece[leaf] = slot
        for side in range(3):
            _set_corner(mesh, carver, base_triangle, 3 * triangle + side, 3 * slot + side)
    _lead_to(mesh, base_triangle, before, after)


@subkernel
def _set_corner(mesh: Mesh, carver: Carver, base_triangle: int, edge: int, corner: int) -> None:
    point, like = start_of(carver.patch, edge), carver.first_corner[carver.patch.origin[edge]]
    mesh.xy[corner], mesh.twin[corner] = point, WALL
    if like == NONE:
        carver.first_corner[carver.patch.origin[edge]] = corner
        mesh.height[corner] = plane_height(mesh, base_triangle, point)
    else:
        mesh.height[corner] = mesh.height[like]


@subkernel
def _stitch(mesh: Mesh, edge: int, base_triangle: int, leaf: int) -> None:
    """Join an edge on a cell's rim to the piece across it, if that is alive."""
    if base_triangle == NONE or mesh.twin[edge] != WALL:
        return
    piece = base_triangle if leaf == NONE else mesh.cells.first_piece[leaf]
    while piece != NONE:
        for other in range(3 * piece, 3 * piece + 3):
            if mesh.xy[other] == mesh.xy[next_edge(edge)] and mesh.xy[next_edge(other)] == mesh.xy[edge]:
                mesh.twin[edge], mesh.twin[other] = other, edge
                return
        piece = NONE if leaf == NONE or piece == mesh.cells.last_piece[leaf] else mesh.next_piece[piece]

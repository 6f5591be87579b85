"""Killing and reviving the pool's triangles, with the bookkeeping that goes with it."""

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.kernels import Bundle, column, kernel, part, scalar, subkernel
from navmesh.mesh.islands import Islands, add_seed, leave_island
from navmesh.mesh.mesh import Mesh
from navmesh.support.arrays import Bools, Ints


class SlotPool(Bundle):
    """The free slots of a pool, and what the commit at hand has done to the others."""

    free: Ints = column(np.int32)  # single slots, for seam splits and carved pieces
    free_count: int = scalar(int)
    area_size: Ints = column(np.int64)  # in triangles
    order: Ints = column(np.int64)  # by piece: it rises along its base triangle's list
    changed: Ints = column(np.int32)  # the slots that have died or been born in the commit at hand
    changed_count: int = scalar(int)
    is_changed: Bools = column(np.bool_)
    reordered: Ints = column(np.int32)  # the pieces that have outlived this commit, but with another `order`
    reordered_count: int = scalar(int)
    islands: Islands = part(Islands)

    def fit(self, slots: int) -> None:
        self.resize(slots, "free", "order", "changed", "is_changed", "reordered")
        self.islands.fit(slots)


@subkernel
def note_change(slots: SlotPool, slot: int) -> None:
    if not slots.is_changed[slot]:
        slots.is_changed[slot], slots.changed[slots.changed_count] = True, slot
        slots.changed_count += 1


@kernel
def note_changes(slots: SlotPool, first: int, stop: int) -> None:
    for slot in range(first, stop):
        note_change(slots, slot)


@subkernel
def reorder(slots: SlotPool, piece: int, order: int) -> None:
    """Gives a piece its place among those of its base triangle. A commit may do so once for each piece."""
    if slots.order[piece] != order and not slots.is_changed[piece]:
        slots.reordered[slots.reordered_count] = piece
        slots.reordered_count += 1
    slots.order[piece] = order


@subkernel
def release(slots: SlotPool, slot: int) -> None:
    slots.free[slots.free_count] = slot
    slots.free_count += 1


@subkernel
def kill(mesh: Mesh, slots: SlotPool, slot: int) -> None:
    """Kills a triangle, and walls off its neighbours. The caller takes it out of its base triangle's list.

    A dead base triangle holds a pin, so that searches enter the dead end with its pieces.
    """
    for edge in range(3 * slot, 3 * slot + 3):
        if mesh.twin[edge] != WALL:
            add_seed(slots.islands, triangle_of(mesh.twin[edge]))
            mesh.twin[mesh.twin[edge]] = WALL
            mesh.twin[edge] = WALL
    leave_island(mesh, slots.islands, slot)
    slots.area_size[mesh.area[slot]] -= 1
    mesh.alive[slot] = False
    mesh.generation[slot] += 1
    note_change(slots, slot)
    if mesh.parent[slot] == slot:
        pin(mesh, slot, 1)
    else:
        release(slots, slot)


@subkernel
def kill_pieces(mesh: Mesh, slots: SlotPool, base: int) -> None:
    """Kills whatever stands for a base triangle now, and parts it from the cuts that lay on it."""
    cells = mesh.cells
    if cells.root[base] != NONE:
        cells.orphans[cells.orphan_count], cells.root[base] = cells.root[base], NONE
        cells.orphan_count += 1
    piece, mesh.first_piece[base] = mesh.first_piece[base], NONE
    while piece != NONE:
        kill(mesh, slots, piece)
        piece = mesh.next_piece[piece]


@subkernel
def revive(mesh: Mesh, slots: SlotPool, slot: int, base: int) -> None:
    """Brings a slot to life as a piece of `base`, or as `base` itself. It has no twins and no island yet.

    The caller puts a piece in its list.
    """
    if slot == base:
        mesh.first_piece[base], mesh.next_piece[base] = base, NONE
        pin(mesh, base, -1)
    mesh.alive[slot], mesh.island[slot], mesh.parent[slot] = True, NONE, base
    mesh.generation[slot] += 1
    slots.area_size[mesh.area[slot]] += 1
    note_change(slots, slot)
    add_seed(slots.islands, slot)


@subkernel
def pin(mesh: Mesh, base: int, change: int) -> None:
    """Counts one reason more, or less, for the search to enter the dead ends that hold `base`."""
    while base != NONE:
        mesh.pins[base] += change
        base = mesh.outlet[base]

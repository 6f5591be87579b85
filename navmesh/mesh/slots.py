"""Killing and reviving the pool's triangles, with the bookkeeping that goes with it."""

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.kernels import Bundle, column, part, scalar, subkernel
from navmesh.mesh.islands import Islands, add_seed, leave_island
from navmesh.mesh.pool import Mesh
from navmesh.support.arrays import Bools, Ints

PAGE_BITS = 12  # snapshots copy the slots in pages, and share the pages that an edit leaves alone


class SlotPool(Bundle):
    free: Ints = column(np.int32)  # single slots, for seam splits and carved pieces
    free_count: int = scalar(int)
    area_size: Ints = column(np.int64)  # in triangles
    is_page_changed: Bools = column(np.bool_)
    islands: Islands = part(Islands)


@subkernel
def release(slots: SlotPool, slot: int) -> None:
    slots.free[slots.free_count] = slot
    slots.free_count += 1


@subkernel
def kill(mesh: Mesh, slots: SlotPool, slot: int) -> None:
    for edge in range(3 * slot, 3 * slot + 3):
        if mesh.twin[edge] != WALL:
            add_seed(slots.islands, triangle_of(mesh.twin[edge]))
            mesh.twin[mesh.twin[edge]] = WALL
            mesh.twin[edge] = WALL
    leave_island(mesh, slots.islands, slot)
    slots.area_size[mesh.area[slot]] -= 1
    mesh.alive[slot], slots.is_page_changed[slot >> PAGE_BITS] = False, True
    mesh.generation[slot] += 1
    if mesh.parent[slot] != slot:
        release(slots, slot)


@subkernel
def kill_pieces(mesh: Mesh, slots: SlotPool, base: int) -> None:
    """Kill whatever stands for a base triangle now. One that is not alive itself holds a pin."""
    if mesh.alive[base]:
        pin(mesh, base, 1)
    piece, mesh.first_piece[base] = mesh.first_piece[base], NONE
    while piece != NONE:
        kill(mesh, slots, piece)
        piece = mesh.next_piece[piece]


@subkernel
def revive(mesh: Mesh, slots: SlotPool, slot: int, base: int) -> None:
    """Bring a slot to life as a piece of `base`, or as `base` itself. It has no twins and no island yet."""
    if slot == base:
        pin(mesh, base, -1)
    mesh.alive[slot], mesh.island[slot], mesh.parent[slot] = True, NONE, base
    mesh.next_piece[slot], mesh.first_piece[base] = mesh.first_piece[base], slot
    mesh.generation[slot] += 1
    slots.area_size[mesh.area[slot]] += 1
    slots.is_page_changed[slot >> PAGE_BITS] = True
    add_seed(slots.islands, slot)


@subkernel
def pin(mesh: Mesh, base: int, change: int) -> None:
    """Count one reason more, or less, for the search to enter the dead ends that hold `base`."""
    while base != NONE:
        mesh.pins[base] += change
        base = mesh.outlet[base]

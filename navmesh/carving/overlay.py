"""Putting cut pieces into the mesh, in place of what was there."""

import numpy as np

from navmesh.carving.carver import INNER_WALL, WHOLE, Job
from navmesh.carving.islands import merge_islands, split_islands
from navmesh.carving.slots import Ledger, add_seed
from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import plane_height
from navmesh.mesh.pool import CORNER_COLUMNS, SLOT_COLUMNS, SLOT_LINK_COLUMNS, Mesh
from navmesh.mesh.topology import label_fan
from navmesh.search.landmarks import interpolate_row
from navmesh.support.arrays import Int32s


def new_ledger(ground: Mesh) -> Ledger:
    ledger = Ledger(
        island_size=np.bincount(ground.island), area_size=np.bincount(ground.area, minlength=AREA_COUNT)
    )
    ledger.fit(ground.base_count)
    return ledger


def with_more_slots(mesh: Mesh, ledger: Ledger, extra: int) -> tuple[Mesh, Ledger]:
    """Copies of both with `extra` more overlay slots. What edits never touch is shared."""
    old, slots = len(mesh.alive), len(mesh.alive) + extra
    mesh, ledger = Mesh(**mesh.__getstate__()), Ledger(**ledger.__getstate__())
    mesh.resize(3 * slots, *CORNER_COLUMNS)
    mesh.resize(slots, *SLOT_COLUMNS)
    mesh.resize(slots, *SLOT_LINK_COLUMNS, fill=NONE)
    if rows := len(mesh.landmarks):
        mesh.landmark_row[3 * old :] = rows + np.arange(3 * extra)
        mesh.resize(rows + 3 * extra, "landmarks")
    ledger.fit(slots)
    ledger.free_slots[ledger.free_count : ledger.free_count + extra] = np.arange(slots - 1, old - 1, -1)
    ledger.free_count += extra
    return mesh, ledger


@kernel
def clear_triangles(mesh: Mesh, ledger: Ledger, job: Job) -> None:
    """Kill what stands for the job's base triangles now, unless that is the triangle itself and is to stay."""
    ledger.stamp += 1
    ledger.seed_count = 0
    for place in range(len(job.triangles)):
        base = job.triangles[place]
        is_whole = job.piece_count[place] == WHOLE
        if mesh.alive[base] and is_whole:
            continue
        if mesh.alive[base] or is_whole:
            pin(mesh, base, -1 if is_whole else 1)
        piece, mesh.first_piece[base] = mesh.first_piece[base], NONE
        while piece != NONE:
            _kill(mesh, ledger, piece)
            piece = mesh.next_piece[piece]


@kernel
def fill_triangles(mesh: Mesh, ground: Mesh, ledger: Ledger, job: Job) -> None:
    """Bring the job's pieces to life in `ledger.slot_of_piece`, and join them to their neighbours."""
    first = 0
    for place in range(len(job.triangles)):
        base, count = job.triangles[place], job.piece_count[place]
        if count == WHOLE and not mesh.alive[base]:
            _revive(mesh, ledger, base, base)
        for piece in range(first + count - 1, first - 1, -1):
            _fill(mesh, ledger, job, piece, base)
        first += 0 if count == WHOLE else count

    for piece_edge in range(3 * job.piece_total):
        slot, twin = ledger.slot_of_piece[triangle_of(piece_edge)], job.piece_twin[piece_edge]
        if twin >= 0:
            mesh.twin[3 * slot + piece_edge % 3] = 3 * ledger.slot_of_piece[triangle_of(twin)] + twin % 3
        elif twin != INNER_WALL:
            _stitch(mesh, 3 * slot + piece_edge % 3, ground.twin[3 * mesh.parent[slot] - 1 - twin])
    for place in range(len(job.triangles)):
        if job.piece_count[place] == WHOLE:
            for edge in range(3 * job.triangles[place], 3 * job.triangles[place] + 3):
                _stitch(mesh, edge, ground.twin[edge])

    living = 0
    for index in range(ledger.seed_count):
        seed = ledger.seeds[index]
        if mesh.alive[seed]:
            ledger.seeds[living] = seed
            living += 1
            for corner in range(3 * seed, 3 * seed + 3):
                label_fan(mesh, corner)
    ledger.seed_count = living
    merge_islands(mesh, ledger)
    split_islands(mesh, ledger)


@kernel
def pin_all(mesh: Mesh, bases: Int32s, change: int) -> None:
    for index in range(len(bases)):
        pin(mesh, bases[index], change)


@subkernel
def pin(mesh: Mesh, base: int, change: int) -> None:
    """Count one reason more, or less, for the search to enter the dead ends that hold `base`."""
    while base != NONE:
        mesh.pins[base] += change
        base = mesh.outlet[base]


@subkernel
def _kill(mesh: Mesh, ledger: Ledger, slot: int) -> None:
    for edge in range(3 * slot, 3 * slot + 3):
        if mesh.twin[edge] != WALL:
            add_seed(ledger, triangle_of(mesh.twin[edge]))
            mesh.twin[mesh.twin[edge]] = WALL
            mesh.twin[edge] = WALL
    ledger.island_size[mesh.island[slot]] -= 1
    ledger.area_size[mesh.area[slot]] -= 1
    mesh.alive[slot], mesh.island[slot] = False, NONE
    mesh.generation[slot] += 1
    if slot >= mesh.base_count:
        ledger.free_slots[ledger.free_count] = slot
        ledger.free_count += 1


@subkernel
def _revive(mesh: Mesh, ledger: Ledger, slot: int, base: int) -> None:
    mesh.alive[slot], mesh.island[slot], mesh.parent[slot] = True, NONE, base
    mesh.next_piece[slot], mesh.first_piece[base] = mesh.first_piece[base], slot
    mesh.generation[slot] += 1
    ledger.area_size[mesh.area[slot]] += 1
    add_seed(ledger, slot)


@subkernel
def _fill(mesh: Mesh, ledger: Ledger, job: Job, piece: int, base: int) -> None:
    slot = ledger.slot_of_piece[piece]
    mesh.area[slot] = job.piece_area[piece]
    _revive(mesh, ledger, slot, base)
    for side in range(3):
        corner, point = 3 * slot + side, job.piece_xy[3 * piece + side]
        mesh.xy[corner], mesh.height[corner], mesh.twin[corner] = point, plane_height(mesh, base, point), WALL
        if len(mesh.landmarks):
            interpolate_row(mesh, base, point, mesh.landmarks, mesh.landmark_row[corner])


@subkernel
def _stitch(mesh: Mesh, edge: int, base_twin: int) -> None:
    """Join an edge on the rim of its base triangle to the piece across, if that is alive."""
    if base_twin == WALL or mesh.twin[edge] != WALL:
        return
    piece = mesh.first_piece[triangle_of(base_twin)]
    while piece != NONE:
        for other in range(3 * piece, 3 * piece + 3):
            if mesh.xy[other] == mesh.xy[next_edge(edge)] and mesh.xy[next_edge(other)] == mesh.xy[edge]:
                mesh.twin[edge], mesh.twin[other] = other, edge
                return
        piece = mesh.next_piece[piece]

"""Keeping island ids right after an edit, without flooding the whole mesh."""

from navmesh.carving.slots import Ledger
from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.kernels import subkernel
from navmesh.mesh.pool import Mesh


@subkernel
def merge_islands(mesh: Mesh, ledger: Ledger) -> None:
    """Give new triangles their neighbours' id. Where two islands now touch, the smaller takes the other's."""
    is_changing = True
    while is_changing:
        is_changing = False
        for index in range(ledger.seed_count):
            here = ledger.seeds[index]
            for edge in range(3 * here, 3 * here + 3):
                there = here if mesh.twin[edge] == WALL else triangle_of(mesh.twin[edge])
                if mesh.island[here] != mesh.island[there]:
                    wins = _size(mesh, ledger, here) >= _size(mesh, ledger, there)
                    _relabel(mesh, ledger, there if wins else here, mesh.island[here if wins else there])
                    is_changing = True
    for index in range(ledger.seed_count):
        if mesh.island[ledger.seeds[index]] == NONE:
            _relabel(mesh, ledger, ledger.seeds[index], _free_id(ledger))


@subkernel
def split_islands(mesh: Mesh, ledger: Ledger) -> None:
    """Flood from all the seeds in step. Floods that meet unite, and one that runs dry is a new island.

    An island's last flood need not finish, so the work follows the smaller part.
    """
    ledger.stamp += 1
    size = ledger.seed_count
    for seed in range(size):
        ledger.floods[mesh.island[ledger.seeds[seed]]] = 0
    for seed in range(size):
        triangle = ledger.seeds[seed]
        ledger.queue[seed] = triangle
        ledger.seen[triangle], ledger.group[triangle] = ledger.stamp, seed
        ledger.leader[seed], ledger.waiting[seed] = seed, 1
        ledger.floods[mesh.island[triangle]] += 1
    done = 0
    while done < size:
        here = ledger.queue[done]
        done += 1
        island, leader = mesh.island[here], _leader(ledger, ledger.group[here])
        if ledger.floods[island] <= 1:
            continue
        for edge in range(3 * here, 3 * here + 3):
            there = here if mesh.twin[edge] == WALL else triangle_of(mesh.twin[edge])
            if ledger.seen[there] != ledger.stamp:
                ledger.seen[there], ledger.group[there], ledger.queue[size] = ledger.stamp, leader, there
                ledger.waiting[leader] += 1
                size += 1
            other = _leader(ledger, ledger.group[there])
            if other != leader:
                ledger.leader[other] = leader
                ledger.waiting[leader] += ledger.waiting[other]
                ledger.floods[island] -= 1
        ledger.waiting[leader] -= 1
        if ledger.waiting[leader] == 0 and ledger.floods[island] > 1:
            ledger.floods[island] -= 1
            _relabel(mesh, ledger, here, _free_id(ledger))


@subkernel
def _leader(ledger: Ledger, seed: int) -> int:
    leader = ledger.leader
    while leader[seed] != seed:
        above = leader[leader[seed]]
        leader[seed] = above
        seed = above
    return seed


@subkernel
def _size(mesh: Mesh, ledger: Ledger, triangle: int) -> int:
    return 0 if mesh.island[triangle] == NONE else ledger.island_size[mesh.island[triangle]]


@subkernel
def _free_id(ledger: Ledger) -> int:
    island = 0
    while ledger.island_size[island] > 0:
        island += 1
    return island


@subkernel
def _relabel(mesh: Mesh, ledger: Ledger, seed: int, new: int) -> None:
    """Give the id `new` to all that joins `seed` and shares its id."""
    old, count = mesh.island[seed], 0
    mesh.island[seed], ledger.stack[0], size = new, seed, 1
    while size:
        size, count = size - 1, count + 1
        for edge in range(3 * ledger.stack[size], 3 * ledger.stack[size] + 3):
            if mesh.twin[edge] != WALL and mesh.island[triangle_of(mesh.twin[edge])] == old:
                ledger.stack[size] = triangle_of(mesh.twin[edge])
                mesh.island[ledger.stack[size]] = new
                size += 1
    ledger.island_size[new] += count
    if old != NONE:
        ledger.island_size[old] -= count

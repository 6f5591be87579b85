"""Keeping island ids right after an edit, without flooding the whole mesh."""

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import label_fan
from navmesh.support.arrays import Ints


class Islands(Bundle):
    """The sizes of the islands, and the working memory for mending their ids."""

    size: Ints = column(np.int32)  # by id, in triangles; 0 for an id that is free
    lowest_free: int = scalar(int)  # no id below it is free
    has_new_ids: bool = scalar(bool)  # one has been handed out since this was last cleared

    # Since the last mending: new triangles, and the neighbours of those that died.
    seeds: Ints = column(np.int32)
    seed_count: int = scalar(int)
    stamp: int = scalar(int)
    seen: Ints = column(np.int64)

    # Working memory.
    stack: Ints = column(np.int32)
    queue: Ints = column(np.int32)
    group: Ints = column(np.int32)  # by triangle: the seed whose flood came first
    leader: Ints = column(np.int32)  # by seed
    waiting: Ints = column(np.int32)  # by leader: its triangles still in the queue
    floods: Ints = column(np.int32)  # by island: its floods still running

    def fit(self, slots: int) -> None:
        self.resize(slots + 1, "size", "seeds", "seen")
        self.renew(slots + 1, "stack", "queue", "group", "leader", "waiting", "floods")


class Rims(Bundle):
    """For each patch of joined triangles that has died, the live triangles that it was joined to."""

    triangles: Ints = column(np.int32)
    size: int = scalar(int)
    stops: Ints = column(np.int32)  # by patch
    count: int = scalar(int)


@subkernel
def add_seed(islands: Islands, triangle: int) -> None:
    if islands.seen[triangle] != islands.stamp:
        islands.seen[triangle] = islands.stamp
        islands.seeds[islands.seed_count] = triangle
        islands.seed_count += 1


@subkernel
def leave_island(mesh: Mesh, islands: Islands, triangle: int) -> None:
    _shrink(islands, mesh.island[triangle], 1)
    mesh.island[triangle] = NONE


@kernel
def mend_islands(mesh: Mesh, islands: Islands, may_split: bool) -> None:
    mend_round_seeds(mesh, islands, may_split)


@subkernel
def mend_round_seeds(mesh: Mesh, islands: Islands, may_split: bool) -> None:
    """Brings the vertices and the islands round the seeds up to date. Only lost ground can split an island."""
    _label_seeds(mesh, islands)
    if may_split:
        _split(mesh, islands, True)
    _drop_seeds(islands)


@subkernel
def mend_islands_by_rims(mesh: Mesh, islands: Islands, rims: Rims) -> None:
    """Mends the islands after several changes that may lie far apart. The new triangles are the seeds.

    A patch whose rim still holds together has split nothing, so floods from there need not meet those from the others.
    """
    for place in range(rims.size):
        add_seed(islands, rims.triangles[place])
    _label_seeds(mesh, islands)
    first = kept = 0
    for patch in range(rims.count):
        _drop_seeds(islands)
        is_split = False
        for place in range(first, rims.stops[patch]):
            add_seed(islands, rims.triangles[place])
            is_split |= mesh.island[rims.triangles[place]] != mesh.island[rims.triangles[first]]
        if is_split or _split(mesh, islands, False):
            for place in range(first, rims.stops[patch]):
                rims.triangles[kept], kept = rims.triangles[place], kept + 1
        first = rims.stops[patch]
    _drop_seeds(islands)
    for place in range(kept):
        add_seed(islands, rims.triangles[place])
    _split(mesh, islands, True)
    _drop_seeds(islands)


@subkernel
def _drop_seeds(islands: Islands) -> None:
    islands.stamp += 1
    islands.seed_count = 0


@subkernel
def _label_seeds(mesh: Mesh, islands: Islands) -> None:
    """Keeps the live seeds, numbers the vertices round them, and gives each the id of all that it joins."""
    living = 0
    for index in range(islands.seed_count):
        seed = islands.seeds[index]
        if mesh.alive[seed]:
            islands.seeds[living] = seed
            living += 1
            for corner in range(3 * seed, 3 * seed + 3):
                mesh.vertex[corner] = NONE
    islands.seed_count = living
    for index in range(living):
        for corner in range(3 * islands.seeds[index], 3 * islands.seeds[index] + 3):
            if mesh.vertex[corner] == NONE:
                label_fan(mesh, corner)
    _merge(mesh, islands)


@subkernel
def _merge(mesh: Mesh, islands: Islands) -> None:
    """Gives new triangles their neighbours' id. Where two islands now touch, the smaller takes the other's."""
    is_changing = True
    while is_changing:
        is_changing = False
        for index in range(islands.seed_count):
            here = islands.seeds[index]
            for edge in range(3 * here, 3 * here + 3):
                there = here if mesh.twin[edge] == WALL else triangle_of(mesh.twin[edge])
                if mesh.island[here] != mesh.island[there]:
                    wins = _size(mesh, islands, here) >= _size(mesh, islands, there)
                    _relabel(mesh, islands, there if wins else here, mesh.island[here if wins else there])
                    is_changing = True
    for index in range(islands.seed_count):
        if mesh.island[islands.seeds[index]] == NONE:
            _relabel(mesh, islands, islands.seeds[index], _free_id(islands))


@subkernel
def _split(mesh: Mesh, islands: Islands, relabels: bool) -> bool:
    """Floods from all the seeds in step. Floods that meet unite, and one that runs dry is a new island.

    An island's last flood need not finish, so the work follows the smaller part. Without `relabels` it changes nothing,
    and says whether a flood runs dry.
    """
    islands.stamp += 1
    size = islands.seed_count
    for seed in range(size):
        islands.floods[mesh.island[islands.seeds[seed]]] = 0
    for seed in range(size):
        triangle = islands.seeds[seed]
        islands.queue[seed] = triangle
        islands.seen[triangle], islands.group[triangle] = islands.stamp, seed
        islands.leader[seed], islands.waiting[seed] = seed, 1
        islands.floods[mesh.island[triangle]] += 1
    done = 0
    while done < size:
        here = islands.queue[done]
        done += 1
        island, leader = mesh.island[here], _leader(islands, islands.group[here])
        if islands.floods[island] <= 1:
            continue
        for edge in range(3 * here, 3 * here + 3):
            there = here if mesh.twin[edge] == WALL else triangle_of(mesh.twin[edge])
            if islands.seen[there] != islands.stamp:
                islands.seen[there], islands.group[there], islands.queue[size] = islands.stamp, leader, there
                islands.waiting[leader] += 1
                size += 1
            other = _leader(islands, islands.group[there])
            if other != leader:
                islands.leader[other] = leader
                islands.waiting[leader] += islands.waiting[other]
                islands.floods[island] -= 1
        islands.waiting[leader] -= 1
        if islands.waiting[leader] == 0 and islands.floods[island] > 1:
            if not relabels:
                return True
            islands.floods[island] -= 1
            _relabel(mesh, islands, here, _free_id(islands))
    return False


@subkernel
def _leader(islands: Islands, seed: int) -> int:
    leader = islands.leader
    while leader[seed] != seed:
        above = leader[leader[seed]]
        leader[seed] = above
        seed = above
    return seed


@subkernel
def _size(mesh: Mesh, islands: Islands, triangle: int) -> int:
    return 0 if mesh.island[triangle] == NONE else islands.size[mesh.island[triangle]]


@subkernel
def _free_id(islands: Islands) -> int:
    islands.has_new_ids = True
    while islands.size[islands.lowest_free] > 0:
        islands.lowest_free += 1
    return islands.lowest_free


@subkernel
def _relabel(mesh: Mesh, islands: Islands, seed: int, new: int) -> None:
    """Gives the id `new` to all that joins `seed` and shares its id."""
    old, count = mesh.island[seed], 0
    mesh.island[seed], islands.stack[0], size = new, seed, 1
    while size:
        size, count = size - 1, count + 1
        for edge in range(3 * islands.stack[size], 3 * islands.stack[size] + 3):
            if mesh.twin[edge] != WALL and mesh.island[triangle_of(mesh.twin[edge])] == old:
                islands.stack[size] = triangle_of(mesh.twin[edge])
                mesh.island[islands.stack[size]] = new
                size += 1
    islands.size[new] += count
    _shrink(islands, old, count)


@subkernel
def _shrink(islands: Islands, island: int, count: int) -> None:
    if island != NONE:
        islands.size[island] -= count
        if islands.size[island] == 0 and island < islands.lowest_free:
            islands.lowest_free = island

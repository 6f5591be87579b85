"""The bookkeeping of edits: free slots, the sizes of islands, and what the last edit disturbed."""

import numpy as np

from navmesh.kernels import Bundle, column, scalar, subkernel
from navmesh.support.arrays import Ints


class Ledger(Bundle):
    free_slots: Ints = column(np.int32)
    free_count: int = scalar(int)
    island_size: Ints = column(np.int32)  # in triangles; 0 for an id that is free
    area_size: Ints = column(np.int64)

    seeds: Ints = column(np.int32)  # the new triangles, and the neighbours of those that died
    seed_count: int = scalar(int)
    stamp: int = scalar(int)
    seen: Ints = column(np.int64)

    # Working memory.
    slot_of_piece: Ints = column(np.int32)
    stack: Ints = column(np.int32)
    queue: Ints = column(np.int32)
    group: Ints = column(np.int32)  # by triangle: the seed whose flood came first
    leader: Ints = column(np.int32)  # by seed
    waiting: Ints = column(np.int32)  # by leader: its triangles still in the queue
    floods: Ints = column(np.int32)  # by island: its floods still running

    def fit(self, slots: int) -> None:
        self.resize(slots, *(name for name in self._fields if name not in _NOT_BY_SLOT))


_NOT_BY_SLOT = ("free_count", "area_size", "seed_count", "stamp")


@subkernel
def add_seed(ledger: Ledger, triangle: int) -> None:
    if ledger.seen[triangle] != ledger.stamp:
        ledger.seen[triangle] = ledger.stamp
        ledger.seeds[ledger.seed_count] = triangle
        ledger.seed_count += 1

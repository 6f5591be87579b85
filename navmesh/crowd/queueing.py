"""Who is to search next. Kernels list them, as NumPy is slow to read one field of many long records."""

import numpy as np

from navmesh.crowd.memory import State
from navmesh.kernels import kernel
from navmesh.paths.batch import COMPLETE
from navmesh.support.arrays import Float64s, Floats, Int64s, Ints


def waiting_rows(state: State) -> Ints:
    """Those who have asked for a search, with the longest wait first."""
    rows, tickets = np.empty(state.count, np.int64), np.empty(state.count)
    count = _list_waiting(state, rows, tickets)
    return rows[tickets[:count].argsort(kind="stable")]


def stale_rows(state: State) -> tuple[Ints, Floats]:
    """Those who should search again and have not asked to, and the time by which each needs to.

    One on a detour waits until it is round, as a search would lead it back to the blockers.
    """
    rows, dues = np.empty(state.count, np.int64), np.empty(state.count)
    count = _list_stale(state, rows, dues)
    return rows[:count], dues[:count]


def soonest(rows: Ints, dues: Floats, most: int) -> Ints:
    """At most `most` of the rows, in the order that they are due."""
    if 0 < most < len(rows):
        is_soon = dues <= np.partition(dues, most - 1)[most - 1]
        rows, dues = rows[is_soon], dues[is_soon]
    return rows[dues.argsort(kind="stable")[:most]] if most else rows[:0]


@kernel
def _list_waiting(state: State, rows: Int64s, tickets: Float64s) -> int:
    count = 0
    for row in range(state.count):
        if state.agents[row].corridor.ticket != 0:
            rows[count], tickets[count] = row, state.agents[row].corridor.ticket
            count += 1
    return count


@kernel
def _list_stale(state: State, rows: Int64s, dues: Float64s) -> int:
    count = 0
    for row in range(state.count):
        agent = state.agents[row]
        corridor = agent.corridor
        rows[count], dues[count] = row, corridor.due
        count += (
            corridor.is_stale
            & agent.settings.auto_repath
            & agent.goal.is_set
            & (corridor.ticket == 0)
            & ((agent.detour.until == 0) | (corridor.outcome != COMPLETE))
        )
    return count

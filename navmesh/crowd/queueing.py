"""Who is to search next. Kernels list them, as NumPy is slow to read one field of many long records."""

import numpy as np

from navmesh.crowd.memory import State
from navmesh.kernels import kernel
from navmesh.support.arrays import Float64s, Floats, Int64s, Ints


def waiting_rows(state: State) -> Ints:
    """Those who have asked for a search, with the longest wait first."""
    rows, tickets = np.empty(state.count, np.int64), np.empty(state.count)
    count = _list_waiting(state, rows, tickets)
    return rows[tickets[:count].argsort(kind="stable")]


def stale_rows(state: State) -> tuple[Ints, Floats]:
    """Those who should search again and have not asked to, and the time by which each needs to."""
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
        if state.agents[row].ticket != 0:
            rows[count], tickets[count] = row, state.agents[row].ticket
            count += 1
    return count


@kernel
def _list_stale(state: State, rows: Int64s, dues: Float64s) -> int:
    count = 0
    for row in range(state.count):
        agent = state.agents[row]
        rows[count], dues[count] = row, agent.due
        count += agent.is_path_stale & agent.auto_repath & agent.has_goal & (agent.ticket == 0)
    return count

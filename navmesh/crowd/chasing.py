"""Checking the corridors that many agents have dragged after goals that creep. It runs while reading.

The check is a search for a point, which is far quicker than one with a clearance. Nearly always it shows a corridor to
be as good as any, and nothing more is done. A path twice as long is checked half as often, so each step has about the
same work.
"""

import numpy as np

from navmesh.crowd import planning
from navmesh.crowd.memory import State
from navmesh.crowd.roster import Roster
from navmesh.kernels import kernel
from navmesh.paths.batch import COMPLETE, COST, OUTCOME, PathBatch
from navmesh.support.arrays import Flags, Int64s, Ints

_AS_GOOD = 1.01  # times the cost of the way that is found


def overdue_rows(state: State) -> Ints:
    rows = np.empty(state.count, np.int64)
    return rows[: _list_overdue(state, rows)]


def outdated_chasers(roster: Roster) -> Ints:
    """Check all who are due, and return those of them who need a new path."""
    rows = overdue_rows(roster.state)
    is_outdated = np.ones(len(rows), bool)
    for _, places, batch in planning.search(roster, rows, as_points=True):
        _compare(roster.state, batch, rows, places, is_outdated)
    return rows[is_outdated]


@kernel
def _list_overdue(state: State, rows: Int64s) -> int:
    count = 0
    for row in range(state.count):
        agent, rows[count] = state.agents[row], row
        count += agent.goal.is_overdue & (agent.corridor.count > 0) & (agent.corridor.ticket == 0)
    return count


@kernel
def _compare(state: State, batch: PathBatch, rows: Int64s, places: Int64s, is_outdated: Flags) -> None:
    for query in range(len(places)):
        agent = state.agents[rows[places[query]]]
        most = _AS_GOOD * batch.summary[query, COST] + state.margins[agent.filter]
        is_complete = agent.corridor.outcome == COMPLETE and batch.summary[query, OUTCOME] == COMPLETE
        if is_complete and agent.steering.remaining + agent.corridor.surcharge <= most:
            agent.goal.drift, agent.goal.is_overdue, is_outdated[places[query]] = 0.0, False, False

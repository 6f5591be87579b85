"""Checking the paths of agents that chase a moving goal, with searches that they share.

A goal that creeps drags each corridor's end along, and `goal.drift` bounds how much worse than the best way the
corridor may have become. Once that is too much, the agent is overdue, and a search must check its corridor. The check
is a search for a point, which is far quicker than one with a clearance. Nearly always it shows the corridor to be as
good as any, and nothing more is done.

One search checks many chasers. If the best way from A costs 100, and A can walk to B for 10, then no way from B costs
less than 90. So the search starts from a chaser farther back, and serves all whom its path soon passes.
"""

import math

import numpy as np

from navmesh.crowd import planning
from navmesh.crowd.corridor.entries import top
from navmesh.crowd.corridor.goals import DRIFT_SHARE
from navmesh.crowd.memory import Chasers, Context, State, have_same_costs, load_filter
from navmesh.crowd.table import AgentTable
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater, lesser, norm, unit
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.paths.batch import COMPLETE, CORNER_STOP, COST, LINK, OUTCOME, STEP, PathBatch, stops_before
from navmesh.paths.find import ASTAR_STRETCH, SHORTEST_STRETCH
from navmesh.paths.methods import METHODS
from navmesh.paths.slopes.lengths import added_by_slopes
from navmesh.query.filters import ANY_COST, cost_of
from navmesh.query.ray import can_see, leaving_distance
from navmesh.support.arrays import Flags, Int64s, Ints, Records

_AS_GOOD = 1.01  # a corridor is kept if it costs no more than this times the path that the search finds
_FARTHEST_BACK = 1.5  # times a chaser's own distance from the goal, at which a search for it may start
_FEWEST_ENTRIES = 64  # a shorter corridor is quick to search, and too sensitive to where its agent stands
_SHORTEST = METHODS.index("shortest")


def overdue_rows(state: State) -> Ints:
    """Returns the rows of the agents whose corridors are due for a check."""
    rows = np.empty(state.count, np.int64)
    return rows[: _list_overdue(state, rows)]


def outdated_chasers(table: AgentTable) -> Ints:
    """Checks the corridors that are due, and returns the rows of the agents that need a new path."""
    is_outdated = np.zeros(table.state.count, bool)
    starts = np.empty(table.state.count, np.int64)
    for agent_type in table.types:
        chasers = agent_type.context.chasers
        chasers.at_least(table.state.count, "rows", "next_in_triangle", "served_by", "is_start")
        chasers.at_least(len(agent_type.world.mesh.alive), "first_in_triangle")
        _list_chasers(agent_type.context)
        for shares in (True, False):  # those whom no shared search has cleared search for themselves
            rows = starts[: _choose_starts(agent_type.context, shares, is_outdated, starts)]
            for _, places, batch in planning.search(table, rows, as_points=True) if len(rows) else ():
                _check_corridors(agent_type.context, batch, rows[places], is_outdated)
    return is_outdated.nonzero()[0]


@hot_subkernel
def _follows_corridor(agent: Records) -> bool:
    return (agent.corridor.count > 0) & (agent.corridor.ticket == 0)


@kernel
def _list_overdue(state: State, rows: Int64s) -> int:
    count = 0
    for row in range(state.count):
        agent = state.agents[row]
        rows[count] = row
        count += agent.goal.is_overdue & _follows_corridor(agent)
    return count


@kernel
def _list_chasers(context: Context) -> None:
    """Lists the agents of the context's type whose goals have drifted, by the triangle that they stand in."""
    state, chasers = context.state, context.chasers
    chasers.count = 0
    for row in range(state.count):
        agent = state.agents[row]
        has_drifted = agent.goal.is_overdue or (agent.goal.drift > 0 and agent.detour.until == 0)
        if agent.type == context.type and has_drifted and _follows_corridor(agent):
            chasers.rows[chasers.count] = row
            chasers.first_in_triangle[agent.triangle] = NONE
            chasers.count += 1
    for chaser in range(chasers.count):
        triangle = state.agents[chasers.rows[chaser]].triangle
        chasers.next_in_triangle[chaser] = chasers.first_in_triangle[triangle]
        chasers.first_in_triangle[triangle] = chaser


@hot_subkernel
def _first_chaser_in(state: State, chasers: Chasers, triangle: int) -> int:
    """Returns the first chaser in a triangle, or NONE. The table is never cleared, so its entry is verified."""
    chaser = chasers.first_in_triangle[triangle]
    is_there = 0 <= chaser < chasers.count and state.agents[chasers.rows[chaser]].triangle == triangle
    return chaser if is_there else NONE


@subkernel
def _has_same_query(state: State, agent: Records, other: Records) -> bool:
    """Returns whether two agents have the same goal, method and costs. Their clearances may differ."""
    goal, others = agent.goal, other.goal
    is_same = goal.xy == others.xy and goal.height == others.height and goal.surface == others.surface
    is_same &= agent.settings.method == other.settings.method
    return is_same and have_same_costs(state, agent.filter, other.filter)


@kernel
def _choose_starts(context: Context, shares: bool, is_outdated: Flags, rows: Int64s) -> int:
    """Fills `rows` with the agents to search from, and returns their number.

    If searches are shared, each overdue chaser is served by the farthest one whose corridor soon passes it.
    """
    state, chasers = context.state, context.chasers
    farthest = 0.0
    for chaser in range(chasers.count):
        chasers.served_by[chaser], chasers.is_start[chaser] = chaser, False
        agent = state.agents[chasers.rows[chaser]]
        if shares and _needs_shared_search(agent):
            farthest = greater(farthest, _FARTHEST_BACK * agent.steering.remaining)
    for chaser in range(chasers.count):
        if state.agents[chasers.rows[chaser]].steering.remaining < farthest:
            _offer_search(state, chasers, chaser)
    count = 0
    for chaser in range(chasers.count):
        row, start = chasers.rows[chaser], chasers.served_by[chaser]
        if state.agents[row].goal.is_overdue and not (is_outdated[row] or chasers.is_start[start]):
            rows[count], chasers.is_start[start] = chasers.rows[start], True
            count += 1
    return count


@hot_subkernel
def _needs_shared_search(agent: Records) -> bool:
    return agent.goal.is_overdue and agent.corridor.count >= _FEWEST_ENTRIES


@hot_subkernel
def _offer_search(state: State, chasers: Chasers, chaser: int) -> None:
    """Lets a chaser serve the overdue ones on the first part of its corridor, unless a farther one does."""
    agent = state.agents[chasers.rows[chaser]]
    remaining = agent.steering.remaining
    nearest = int(agent.corridor.count / _FARTHEST_BACK)
    for place in range(agent.corridor.start + nearest, top(agent) + 1):
        ahead = _first_chaser_in(state, chasers, state.entries[place].triangle)
        while ahead != NONE:
            other = state.agents[chasers.rows[ahead]]
            if _needs_shared_search(other) and remaining <= _FARTHEST_BACK * other.steering.remaining:
                rival = state.agents[chasers.rows[chasers.served_by[ahead]]]
                if remaining > rival.steering.remaining and _has_same_query(state, agent, other):
                    chasers.served_by[ahead] = chaser
            ahead = chasers.next_in_triangle[ahead]


@kernel
def _check_corridors(context: Context, batch: PathBatch, rows: Int64s, is_outdated: Flags) -> None:
    """Compares each path of the batch with the corridor of its agent, and with those of the chasers that it passes."""
    for query in range(len(rows)):
        agent = context.state.agents[rows[query]]
        is_complete = batch.summary[query, OUTCOME] == COMPLETE
        if is_complete and _excess(context.state, agent, batch.summary[query, COST], 0.0) <= 0:
            agent.goal.drift, agent.goal.is_overdue = 0.0, False
        else:
            is_outdated[rows[query]] = True
        if is_complete:
            _check_along_path(context, batch, query, agent)


@subkernel
def _excess(state: State, agent: Records, found: float, walk: float) -> float:
    """Returns how much more an agent's corridor may cost than a checked one is allowed to.

    `found` is the cost of a path that was searched from some point, and `walk` that of a way from there to the agent.
    """
    if agent.corridor.outcome != COMPLETE:
        return math.inf
    stretch = SHORTEST_STRETCH if agent.settings.method == _SHORTEST else ASTAR_STRETCH
    allowed = _AS_GOOD * (found - stretch * walk) + state.margins[agent.filter]
    return agent.steering.remaining + agent.corridor.surcharge - allowed


@subkernel
def _check_along_path(context: Context, batch: PathBatch, query: int, start: Records) -> None:
    """Lowers the drift of the chasers who stand on the first half of a path, up to its first link."""
    state, chasers = context.state, context.chasers
    load_filter(context, start)
    first_corner, first_step = stops_before(batch, query)
    found, walked = batch.summary[query, COST], 0.0
    for corner in range(first_corner, int(batch.summary[query, CORNER_STOP]) - 1):
        if batch.tags[corner, LINK] != NONE or 2 * walked > found:
            return
        first = first_step + batch.tags[corner, STEP]
        last = first_step + batch.tags[corner + 1, STEP]
        point = complex(batch.corners[corner, 0], batch.corners[corner, 1])
        for step in range(first, last + 1):
            chaser = _first_chaser_in(state, chasers, batch.corridor[step])
            while chaser != NONE:
                other = state.agents[chasers.rows[chaser]]
                if other.goal.drift > 0 and _has_same_query(state, start, other):
                    walk = walked + _cost_to_agent(context, batch.corridor[first], point, other)
                    _limit_drift(other, _excess(state, other, found, walk))
                chaser = chasers.next_in_triangle[chaser]
        end = complex(batch.corners[corner + 1, 0], batch.corners[corner + 1, 1])
        walked += _straight_cost(context, batch.corridor, first, last, point, end)


@subkernel
def _limit_drift(agent: Records, excess: float) -> None:
    """Notes a bound on a corridor's excess. A drift of one unit can add two: see `DRIFT_SHARE`."""
    agent.goal.drift = lesser(agent.goal.drift, greater(excess, 0.0) / 2)
    if agent.goal.drift <= DRIFT_SHARE * agent.steering.remaining / 2:
        agent.goal.is_overdue = False


@subkernel
def _cost_to_agent(context: Context, triangle: int, point: complex, agent: Records) -> float:
    """Returns the cost of the straight walk from a point to an agent, or inf if a wall is in the way."""
    scratch = context.scratch
    if not can_see(
        context.mesh, context.filter, scratch, triangle, point, agent.triangle, agent.xy, ANY_COST
    ):
        return math.inf
    return _straight_cost(context, scratch.trail.triangles, 0, scratch.trail.size - 1, point, agent.xy)


@subkernel
def _straight_cost(
    context: Context, triangles: Ints, first: int, last: int, start: complex, end: complex
) -> float:
    """Returns the cost of a straight walk through `triangles[first]` to `triangles[last]`."""
    mesh, filter = context.mesh, context.filter
    length = norm(end - start)
    heading = unit(end - start)
    walked, cost = 0.0, 0.0
    rate = cost_of(mesh, filter, triangles[first])
    for step in range(first + 1, last + 1):
        if cost_of(mesh, filter, triangles[step]) != rate:
            reach = leaving_distance(mesh, triangles[step - 1], start, heading, walked, length)
            cost += rate * (reach - walked)
            rate, walked = cost_of(mesh, filter, triangles[step]), reach
    cost += rate * (length - walked)
    if mesh.has_slopes:
        low = start, height_at(mesh, triangles[first], start)
        high = end, height_at(mesh, triangles[last], end)
        cost += added_by_slopes(mesh, filter, context.scratch.profile, triangles, first, last, low, high)[1]
    return cost

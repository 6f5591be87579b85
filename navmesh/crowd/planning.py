"""Searches for agents' paths: who is next, the searches themselves, and the paths that corridors stand for.

Call these functions while the meshes are held still.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.corridor.adoption import adopt_paths
from navmesh.crowd.corridor.bridging import count_beyond_gaps, splice_bridges, write_bridges
from navmesh.crowd.corridor.goals import find_goal
from navmesh.crowd.corridor.report import write_path
from navmesh.crowd.memory import Context, State, load_filter
from navmesh.crowd.records import field_of
from navmesh.crowd.table import AgentTable
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.views import surfaces_of
from navmesh.paths import batch as answers
from navmesh.paths.batch import COMPLETE, PathBatch
from navmesh.paths.find import POINT_SOLVERS
from navmesh.paths.methods import METHODS, Method, solver_for
from navmesh.query.filters import QueryFilter
from navmesh.query.probes import cast_ray
from navmesh.query.random_points import snap_to_island
from navmesh.query.runner import run_batch
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Float64Rows, Float64s, Floats, Int32s, Int64s, Ints

_LARGEST_BATCH = 256
_FEWEST_A_THREAD = 8
_MOST_SEARCHING_FOLLOWERS = 64


class _Query(NamedTuple):
    """What the agents of one batch of searches have in common."""

    type: int
    filter: QueryFilter
    field: int
    method: Method


def search(
    table: AgentTable, rows: Ints, stays: bool = False, as_points: bool = False
) -> Iterator[tuple[AgentType, Ints, PathBatch]]:
    """Finds paths from where agents stand to their goals or, with `stays`, to where they stand.

    With `as_points`, clearances are ignored. Yields a type, places in `rows`, and the batch that answers them,
    which the next search may overwrite.
    """
    agents, by_numbers = table.state.agents, dict[tuple[int, int, int], list[int]]()
    columns = (field_of(agents, path)[rows].tolist() for path in ("filter", "goal.field", "settings.method"))
    for place, key in enumerate(zip(*columns, strict=True)):
        by_numbers.setdefault(key, []).append(place)
    groups = dict[_Query, list[int]]()
    for (filter_number, field, method), alike in sorted(by_numbers.items()):
        type_number, filter = table.filters[filter_number]
        filter = _without_clearance(filter) if as_points else filter
        query = _Query(type_number, filter, NONE if stays else field, METHODS[method])
        groups.setdefault(query, []).extend(alike)
    size = _LARGEST_BATCH * table.workers
    for query, alike in groups.items():
        for first in range(0, len(alike), size):
            yield from _search_alike(table, rows, np.array(alike[first : first + size]), query, stays)


@lru_cache
def _without_clearance(filter: QueryFilter) -> QueryFilter:
    return replace(filter, clearance=None)


def _search_alike(
    table: AgentTable, rows: Ints, places: Ints, query: _Query, stays: bool
) -> list[tuple[AgentType, Ints, PathBatch]]:
    """Searches for the agents at these places in `rows`, who have `query` in common."""
    agent_type = table.types[query.type]
    solve: Callable[[Workspace, PathBatch], None]
    if query.field == NONE:
        filter = agent_type.world.filter_for(query.filter)
        solve = partial(solver_for(query.method, filter, None), agent_type.world.mesh, filter)
    else:
        followed = table.fields[query.field]
        # A few who have asked for new paths search for themselves. Those who set out read the field.
        is_few = (
            len(rows) <= _MOST_SEARCHING_FOLLOWERS and table.agents["corridor"]["ticket"][rows[places]].all()
        )
        joined = _field_filter(followed._filter, query.filter, agent_type)
        solve = followed._solver(joined, agent_type.workspace, query.method if is_few else None)

    world, count = agent_type.world, len(places)
    write_queries = partial(
        _write_queries, agent_type.context, world.base, rows[places], stays, world.snap_distance
    )
    if count <= _FEWEST_A_THREAD and query.field == NONE:
        batch = agent_type.empty_batch(count, "goal_surfaces")
        write_queries(batch.ends, batch.start_triangles, batch.goal_surfaces)
        with world.reading() as workspace:
            solve(workspace, batch)
        return [(agent_type, places, batch)]
    ends, triangles, surfaces = np.empty((count, 6)), *np.empty((2, count), np.int32)
    write_queries(ends, triangles, surfaces)

    def answer(workspace: Workspace, first: int, stop: int) -> tuple[AgentType, Ints, PathBatch]:
        # A goal stands even if an obstacle has covered it since.
        batch = PathBatch.of(ends[first:stop], np.inf)
        batch.start_triangles, batch.goal_surfaces = triangles[first:stop], surfaces[first:stop]
        solve(workspace, batch)
        return agent_type, places[first:stop], batch

    sizes = _FEWEST_A_THREAD, _LARGEST_BATCH
    with world.reading() as workspace:  # the thread's own, so that its clusters serve the user's queries too
        return run_batch(answer, count, world.mesh, workspace, table.workers, sizes)


@kernel
def _write_queries(
    context: Context,
    base: Mesh,
    rows: Int64s,
    stays: bool,
    reach: float,
    ends: Float64Rows,
    triangles: Int32s,
    surfaces: Int32s,
) -> None:
    """Writes each agent's start and goal, its triangle and its goal's surface, as a `PathBatch` takes them."""
    for query in range(len(rows)):
        agent = context.state.agents[rows[query]]
        goal, height = agent.xy, agent.ground
        surfaces[query] = agent.surface
        if not stays and agent.goal.field == NONE:
            load_filter(context, agent)
            goal, height = find_goal(context, base, agent, reach)
            surfaces[query] = agent.goal.surface
        ends[query, 0], ends[query, 1], ends[query, 2] = agent.xy.real, agent.xy.imag, agent.ground
        ends[query, 3], ends[query, 4], ends[query, 5] = goal.real, goal.imag, height
        triangles[query] = agent.triangle


def _field_filter(
    of_field: QueryFilter | None, own: QueryFilter, agent_type: AgentType
) -> QueryFilter | None:
    """Returns a field's filter, narrowed to the ground that an agent may walk on."""
    given = of_field or QueryFilter()
    is_wider = (own.clearance or 0) > max(given.clearance or 0, agent_type.world.agent.radius)
    if not is_wider and given.area_mask & ~own.area_mask & 0xFFFFFFFF == 0:
        return of_field
    clearance = own.clearance if is_wider else given.clearance
    return replace(given, area_mask=given.area_mask & own.area_mask, clearance=clearance)


def plan(table: AgentTable, rows: Ints) -> None:
    """Gives these agents new corridors to their goals."""
    for agent_type, places, batch in search(table, rows):
        adopt(table, agent_type, rows[places], batch)


def bridge(table: AgentTable, rows: Ints, may_bridge: bool) -> Ints:
    """Searches across the gaps just ahead of these agents, and returns those who tried. The rest ask for a new path."""
    agents, counts = table.agents, np.zeros(len(rows), np.int64)
    numbers = agents["filter"][rows]
    for number in sorted(set(numbers.tolist())):
        agent_type = table.types[table.filters[number][0]]
        query_filter = table.filters[number][1]
        places = (numbers == number).nonzero()[0]
        own, kept = rows[places], counts[places]
        count_beyond_gaps(agent_type.context, own, may_bridge, kept)
        counts[places], own, kept = kept, own[kept > 0], kept[kept > 0]
        if len(own):
            batch = agent_type.empty_batch(len(own), "goal_triangles")
            filter = agent_type.world.filter_for(query_filter)
            batch.max_cost = write_bridges(agent_type.context, own, kept, batch)
            # A bridge is short and soon replaced, so the plainest search will do, unless there are hills.
            solve = POINT_SOLVERS["astar" if agent_type.world.mesh.has_slopes else "unity"]
            with agent_type.world.reading() as workspace:
                solve(agent_type.world.mesh, filter, workspace, batch)
            table.make_room_for_waypoints(int(batch.summary[-1, answers.CORNER_STOP]))
            table.run(splice_bridges, agent_type.context, 0, len(own), batch, own, kept)
    return rows[counts > 0]


def adopt(
    table: AgentTable, agent_type: AgentType, rows: Ints, batch: PathBatch, is_detour: bool = False
) -> None:
    """Turns each path of a batch into the corridor of the agent in that row."""
    table.make_room_for_waypoints(int(batch.summary[-1, answers.CORNER_STOP]))
    table.run(adopt_paths, agent_type.context, 0, len(rows), batch, rows, is_detour)


def needs_search(table: AgentTable, rows: Ints) -> Ints:
    """Returns the places in `rows` of the agents whose corridor does not tell their path.

    Either their search is pending, or they have a clearance, whose arcs a corridor does not hold.
    """
    agents = table.agents
    is_unknown = agents["corridor"]["ticket"][rows] > 0
    if table.state.margins.any():
        has_margin = table.state.margins[agents["filter"][rows]] > 0
        is_unknown |= (
            has_margin & (agents["corridor"]["count"][rows] > 0) & ~agents["rest"]["is_resting"][rows]
        )
    return np.flatnonzero(is_unknown)


def way_ahead(table: AgentTable, row: int) -> PathBatch | None:
    """Returns an agent's path from where it stands, or None if it has no goal.

    A path that is read from the corridor, with no search, leaves out the lengths and costs of its links.
    """
    agent, rows = table.agents[row], np.array([row])
    if len(needs_search(table, rows)) == 0:
        if agent["corridor"]["count"] == 0:
            return None
        batch = PathBatch.of(np.zeros((1, 6)), 0.0)
        batch.resize(3 * agent["corridor"]["count"] + 3, "corners", "tags", "corridor")
        batch.summary[0, answers.OUTCOME] = agent["corridor"]["outcome"]
        if write_path(table.types[agent["type"]].context, row, batch):
            return batch
    return deepcopy(next(search(table, rows))[2])


def retrace(
    table: AgentTable, row: int, corners: Floats, links: Mapping[int, int], outcome: int
) -> PathBatch | None:
    """Walks from an agent along corners of the world, over the mesh as it stands. Returns that path, or None.

    `links` has the key of the link that leaves each corner, if one does.
    """
    agent = table.agents[row]
    agent_type = table.types[agent["type"]]
    world, mesh, scratch = agent_type.world, agent_type.world.mesh, agent_type.workspace.scratch
    filter = world.filter_for(table.filter_of(row))
    same_floor = mesh.step_reach + 4 * mesh.touch
    triangle = int(agent["triangle"])
    point = complex(agent["xy"])
    height = agent["ground"]
    surface = agent["surface"]
    corridor = [triangle]
    local = [(point.real, point.imag, height)]
    tags = [[0, 0, NONE]]
    for index, corner in enumerate(corners):
        if index - 1 in links:
            link = world.links.get(links[index - 1])
            if not (link and link.is_open and filter.cost[link.area] < np.inf):
                return None
            triangle, point, height = snap_to_island(
                mesh, filter, scratch, complex(*corner[:2]), corner[2], same_floor, NONE
            )
            if triangle == NONE:
                return None
            surface, tags[-1][answers.LINK] = surfaces_of(mesh, np.array(triangle)), link._key
            corridor.append(triangle)
        else:
            x, y, level = agent_type.on_surface(surface, corner)
            triangle, point, height, wall = cast_ray(mesh, filter, scratch, triangle, point, complex(x, y))
            is_cut_off = wall != NONE and abs(point - complex(x, y)) > 4 * mesh.touch
            if is_cut_off or abs(height - level) > same_floor:
                return None
            corridor += scratch.trail.triangles[1 : scratch.trail.size].tolist()
            # It need not go back to the very start.
            if index == 0 and index not in links and len(corners) > 1:
                continue
        local.append((point.real, point.imag, height))
        tags.append([0, len(corridor) - 1, NONE])
    summary = [(outcome, 0, 0, 0, len(local), len(corridor))]
    return PathBatch(summary=summary, corners=local, tags=tags, corridor=corridor)


def waiting_rows(state: State) -> Ints:
    """Returns the agents that have asked for a search, with the longest wait first."""
    rows, tickets = np.empty(state.count, np.int64), np.empty(state.count)
    count = _list_waiting(state, rows, tickets)
    return rows[tickets[:count].argsort(kind="stable")]


def stale_rows(state: State) -> tuple[Ints, Floats]:
    """Returns the agents that should search again and have not asked to, and the time by which each needs to.

    One on a detour waits until it is round, as a search would lead it back to the blockers.
    """
    rows, dues = np.empty(state.count, np.int64), np.empty(state.count)
    count = _list_stale(state, rows, dues)
    return rows[:count], dues[:count]


def soonest(rows: Ints, dues: Floats, most: int) -> Ints:
    """Returns at most `most` of the rows, in the order that they are due."""
    if 0 < most < len(rows):
        is_soon = dues <= np.partition(dues, most - 1)[most - 1]
        rows, dues = rows[is_soon], dues[is_soon]
    return rows[dues.argsort(kind="stable")[:most]] if most else rows[:0]


# Kernels list the agents, as NumPy is slow to read one field of many long records.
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

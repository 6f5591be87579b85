"""Path searches for agents, and the paths that their corridors stand for. All of it runs while reading."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.corridor.adoption import adopt_paths
from navmesh.crowd.corridor.bridging import count_beyond_gaps, splice_bridges, write_bridges
from navmesh.crowd.corridor.goals import find_goal
from navmesh.crowd.corridor.report import write_path
from navmesh.crowd.memory import Context, load_filter
from navmesh.crowd.records import field_of
from navmesh.crowd.roster import Roster
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.views import surfaces_of
from navmesh.paths import batch as answers
from navmesh.paths.batch import PathBatch
from navmesh.paths.find import METHODS, POINT_SOLVERS, Method, solver_for
from navmesh.query.filters import QueryFilter
from navmesh.query.probes import cast_ray
from navmesh.query.random_points import snap_to_island
from navmesh.query.runner import run_batch
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Float64Rows, Floats, Int32s, Int64s, Ints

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
    roster: Roster, rows: Ints, stays: bool = False, as_points: bool = False
) -> Iterator[tuple[AgentType, Ints, PathBatch]]:
    """Find paths from where agents stand to their goals, or if they stay, to where they stand.

    With `as_points`, clearances are ignored. Yields places in `rows`, and the batch that answers them.
    """
    agents, by_numbers = roster.state.agents, dict[tuple[int, int, int], list[int]]()
    columns = (field_of(agents, path)[rows].tolist() for path in ("filter", "goal.field", "settings.method"))
    for place, key in enumerate(zip(*columns, strict=True)):
        by_numbers.setdefault(key, []).append(place)
    groups = dict[_Query, list[int]]()
    for (filter_number, field, method), alike in sorted(by_numbers.items()):
        type_number, filter = roster.filters[filter_number]
        filter = _without_clearance(filter) if as_points else filter
        query = _Query(type_number, filter, NONE if stays else field, METHODS[method])
        groups.setdefault(query, []).extend(alike)
    size = _LARGEST_BATCH * roster.workers
    for query, alike in groups.items():
        for first in range(0, len(alike), size):
            yield from _search_alike(roster, rows, np.array(alike[first : first + size]), query, stays)


@lru_cache
def _without_clearance(filter: QueryFilter) -> QueryFilter:
    return replace(filter, clearance=None)


def _search_alike(
    roster: Roster, rows: Ints, places: Ints, query: _Query, stays: bool
) -> list[tuple[AgentType, Ints, PathBatch]]:
    kind = roster.types[query.type]
    solve: Callable[[Workspace, PathBatch], None]
    if query.field == NONE:
        filter = kind.world.filter_for(query.filter)
        solve = partial(solver_for(query.method, filter, None), kind.world.mesh, filter)
    else:
        followed = roster.fields[query.field]
        # A few who have asked for new paths search for themselves. Those who set out read the field.
        is_few = (
            len(rows) <= _MOST_SEARCHING_FOLLOWERS and roster.agents["corridor"]["ticket"][rows[places]].all()
        )
        joined = _joined(followed._filter, query.filter, kind)
        solve = followed._solver(joined, kind.workspace, query.method if is_few else None)

    ends, triangles, surfaces = np.empty((len(places), 6)), *np.empty((2, len(places)), np.int32)
    world = kind.world
    _write_queries(
        kind.context, world.base, rows[places], stays, world.snap_distance, ends, triangles, surfaces
    )

    def answer(workspace: Workspace, first: int, stop: int) -> tuple[AgentType, Ints, PathBatch]:
        # A goal stands even if an obstacle has covered it since.
        batch = PathBatch.of(ends[first:stop], np.inf)
        batch.start_triangles, batch.goal_surfaces = triangles[first:stop], surfaces[first:stop]
        solve(workspace, batch)
        return kind, places[first:stop], batch

    sizes = _FEWEST_A_THREAD, _LARGEST_BATCH
    with world.reading() as workspace:  # the thread's own, so that its clusters serve the user's queries too
        return run_batch(answer, len(places), world.mesh, workspace, roster.workers, sizes)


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
    for query in range(len(rows)):
        agent = context.state.agents[rows[query]]
        goal, height, surfaces[query] = agent.xy, agent.ground, agent.surface
        if not stays and agent.goal.field == NONE:
            load_filter(context, agent)
            goal, height = find_goal(context, base, agent, reach)
            surfaces[query] = agent.goal.surface
        ends[query, 0], ends[query, 1], ends[query, 2] = agent.xy.real, agent.xy.imag, agent.ground
        ends[query, 3], ends[query, 4], ends[query, 5] = goal.real, goal.imag, height
        triangles[query] = agent.triangle


def _joined(of_field: QueryFilter | None, own: QueryFilter, kind: AgentType) -> QueryFilter | None:
    """A field's filter, held to the ground that an agent may walk on."""
    given = of_field or QueryFilter()
    is_wider = (own.clearance or 0) > max(given.clearance or 0, kind.world.agent.radius)
    if not is_wider and given.area_mask & ~own.area_mask & 0xFFFFFFFF == 0:
        return of_field
    clearance = own.clearance if is_wider else given.clearance
    return replace(given, area_mask=given.area_mask & own.area_mask, clearance=clearance)


def plan(roster: Roster, rows: Ints) -> None:
    """Give these agents new corridors to their goals."""
    for kind, places, batch in search(roster, rows):
        adopt(roster, kind, rows[places], batch)


def bridge(roster: Roster, rows: Ints, may_bridge: bool) -> Ints:
    """Mend the gaps just ahead of these agents, or have them ask for a search. Gives those who tried a bridge."""
    agents, counts = roster.agents, np.zeros(len(rows), np.int64)
    numbers = agents["filter"][rows]
    for number in sorted(set(numbers.tolist())):
        kind, query_filter = roster.types[roster.filters[number][0]], roster.filters[number][1]
        places = (numbers == number).nonzero()[0]
        own, kept = rows[places], counts[places]
        count_beyond_gaps(kind.context, own, may_bridge, kept)
        counts[places], own, kept = kept, own[kept > 0], kept[kept > 0]
        if len(own):
            batch, filter = PathBatch.of(np.empty((len(own), 6)), np.inf), kind.world.filter_for(query_filter)
            batch.renew(len(own), "start_triangles", "goal_triangles")
            batch.max_cost = write_bridges(kind.context, own, kept, batch)
            # A bridge is short and soon replaced, so the plainest search will do, unless there are hills.
            solve = POINT_SOLVERS["astar" if kind.world.mesh.has_slopes else "unity"]
            with kind.world.reading() as workspace:
                solve(kind.world.mesh, filter, workspace, batch)
            roster.make_room_for_waypoints(int(batch.summary[-1, answers.CORNER_STOP]))
            roster.run(splice_bridges, kind.context, 0, len(own), batch, own, kept)
    return rows[counts > 0]


def adopt(roster: Roster, kind: AgentType, rows: Ints, batch: PathBatch, is_detour: bool = False) -> None:
    roster.make_room_for_waypoints(int(batch.summary[-1, answers.CORNER_STOP]))
    roster.run(adopt_paths, kind.context, 0, len(rows), batch, rows, is_detour)


def needs_search(roster: Roster, rows: Ints) -> Ints:
    """The places of those whose corridor does not tell their path: it holds no arcs, or their search is pending."""
    agents = roster.agents
    is_unknown = agents["corridor"]["ticket"][rows] > 0
    if roster.state.margins.any():
        has_margin = roster.state.margins[agents["filter"][rows]] > 0
        is_unknown |= (
            has_margin & (agents["corridor"]["count"][rows] > 0) & ~agents["rest"]["is_resting"][rows]
        )
    return np.flatnonzero(is_unknown)


def way_ahead(roster: Roster, row: int) -> PathBatch | None:
    """An agent's path from where it stands, or None if it has no goal. If it is not searched, links are unpaid."""
    agent, rows = roster.agents[row], np.array([row])
    if len(needs_search(roster, rows)) == 0:
        if agent["corridor"]["count"] == 0:
            return None
        batch = PathBatch.of(np.zeros((1, 6)), 0.0)
        batch.resize(3 * agent["corridor"]["count"] + 3, "corners", "tags", "corridor")
        batch.summary[0, answers.OUTCOME] = agent["corridor"]["outcome"]
        if write_path(roster.types[agent["type"]].context, row, batch):
            return batch
    return next(search(roster, rows))[2]


def retrace(
    roster: Roster, row: int, corners: Floats, links: Mapping[int, int], outcome: int
) -> PathBatch | None:
    """Walk from an agent along corners of the world, over the mesh as it stands. None if it cannot.

    `links` has the key of the link that leaves each corner, if one does.
    """
    agent = roster.agents[row]
    kind = roster.types[agent["type"]]
    world, mesh, scratch = kind.world, kind.world.mesh, kind.workspace.scratch
    filter, same_floor = world.filter_for(roster.filter_of(row)), mesh.step_reach + 4 * mesh.touch
    triangle, point, height, surface = (
        int(agent["triangle"]),
        complex(agent["xy"]),
        agent["ground"],
        agent["surface"],
    )
    corridor, local, tags = [triangle], [(point.real, point.imag, height)], [[0, 0, NONE]]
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
            x, y, level = kind.on_surface(surface, corner)
            triangle, point, height, wall = cast_ray(mesh, filter, scratch, triangle, point, complex(x, y))
            if (wall != NONE and abs(point - complex(x, y)) > 4 * mesh.touch) or abs(
                height - level
            ) > same_floor:
                return None
            corridor += scratch.trail.triangles[1 : scratch.trail.size].tolist()
            # It need not go back to the very start.
            if index == 0 and index not in links and len(corners) > 1:
                continue
        local.append((point.real, point.imag, height))
        tags.append([0, len(corridor) - 1, NONE])
    summary = [(outcome, 0, 0, 0, len(local), len(corridor))]
    return PathBatch(summary=summary, corners=local, tags=tags, corridor=corridor)

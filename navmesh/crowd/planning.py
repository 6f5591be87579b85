"""Path searches for agents, and the paths that their corridors stand for. All of it runs while reading."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.corridor.adoption import adopt_paths
from navmesh.crowd.corridor.report import write_path
from navmesh.crowd.memory import State
from navmesh.crowd.roster import Roster
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel
from navmesh.mesh.views import surfaces_of
from navmesh.paths import batch as answers
from navmesh.paths.batch import PathBatch
from navmesh.paths.find import METHODS, solver_for
from navmesh.query.filters import QueryFilter
from navmesh.query.probes import cast_ray
from navmesh.query.runner import run_batch
from navmesh.query.scatter import snap_to_island
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, Int64s, Ints

_LARGEST_BATCH = 256
_FEWEST_A_THREAD = 8


def search(roster: Roster, rows: Ints, stays: bool = False) -> Iterator[tuple[AgentType, Ints, PathBatch]]:
    """Find paths from where agents stand to their goals, or if they stay, to where they stand.

    Yields places in `rows`, and the batch that answers them.
    """
    agents, groups = roster.state.agents, dict[tuple[int, int, int], list[int]]()
    columns = (agents[name][rows].tolist() for name in ("filter", "field", "method"))
    for place, key in enumerate(zip(*columns, strict=True)):
        groups.setdefault(key, []).append(place)
    size = _LARGEST_BATCH * roster.workers
    for (filter_number, field, method), alike in sorted(groups.items()):
        for first in range(0, len(alike), size):
            places = np.array(alike[first : first + size])
            yield from _search_alike(
                roster, rows, places, filter_number, NONE if stays else field, METHODS[method], stays
            )


def _search_alike(
    roster: Roster, rows: Ints, places: Ints, filter_number: int, field: int, method: str, stays: bool
) -> list[tuple[AgentType, Ints, PathBatch]]:
    number, query_filter = roster.filters[filter_number]
    kind = roster.types[number]
    solve: Callable[[Workspace, PathBatch], None]
    if field == NONE:
        filter = kind.world.filter_for(query_filter)
        solve = partial(solver_for(method, filter, None), kind.world.mesh, filter)
    else:
        followed = roster.fields[field]
        solve = followed._current(_joined(followed._filter, query_filter, kind), kind.workspace).solve

    def answer(workspace: Workspace, first: int, stop: int) -> tuple[AgentType, Ints, PathBatch]:
        # A goal stands even if an obstacle has covered it since.
        batch = PathBatch.of(np.empty((stop - first, 6)), np.inf)
        batch.renew(stop - first, "start_triangles", "goal_surfaces")
        _write_queries(roster.state, rows[places[first:stop]], stays, batch)
        solve(workspace, batch)
        return kind, places[first:stop], batch

    sizes = _FEWEST_A_THREAD, _LARGEST_BATCH
    return run_batch(answer, len(places), kind.world.mesh, kind.workspace, roster.workers, sizes)


@kernel
def _write_queries(state: State, rows: Int64s, stays: bool, batch: PathBatch) -> None:
    ends = batch.ends
    for query in range(len(rows)):
        agent = state.agents[rows[query]]
        goal, height = (agent.xy, agent.ground) if stays else (agent.goal, agent.goal_height)
        ends[query, 0], ends[query, 1], ends[query, 2] = agent.xy.real, agent.xy.imag, agent.ground
        ends[query, 3], ends[query, 4], ends[query, 5] = goal.real, goal.imag, height
        batch.start_triangles[query] = agent.triangle
        batch.goal_surfaces[query] = agent.surface if stays else agent.goal_surface


def _joined(of_field: QueryFilter | None, own: QueryFilter, kind: AgentType) -> QueryFilter | None:
    """A field's filter, held to the ground that an agent may walk on."""
    given = of_field or QueryFilter()
    is_wider = (own.clearance or 0) > max(given.clearance or 0, kind.world.agent.radius)
    if not is_wider and given.area_mask & ~own.area_mask & 0xFFFFFFFF == 0:
        return of_field
    clearance = own.clearance if is_wider else given.clearance
    return QueryFilter(given.area_mask & own.area_mask, given.area_costs, clearance=clearance)


def plan(roster: Roster, rows: Ints) -> None:
    """Give these agents new corridors to their goals."""
    for kind, places, batch in search(roster, rows):
        adopt(roster, kind, rows[places], batch)


def adopt(roster: Roster, kind: AgentType, rows: Ints, batch: PathBatch, is_detour: bool = False) -> None:
    roster.make_room_for_waypoints(int(batch.summary[-1, answers.CORNER_STOP]))
    roster.run(adopt_paths, kind.context, 0, len(rows), kind.world.base, batch, rows, is_detour)


def needs_search(roster: Roster, rows: Ints) -> Ints:
    """The places of those whose corridor does not tell their path: it holds no arcs, or their search is pending."""
    agents = roster.agents
    is_unknown = agents["ticket"][rows] > 0
    if roster.state.margins.any():
        has_margin = roster.state.margins[agents["filter"][rows]] > 0
        is_unknown |= has_margin & (agents["corridor_size"][rows] > 0) & ~agents["is_resting"][rows]
    return np.flatnonzero(is_unknown)


def way_ahead(roster: Roster, row: int) -> PathBatch | None:
    """An agent's path from where it stands, or None if it has no goal. If it is not searched, its length is 0."""
    agent, rows = roster.agents[row], np.array([row])
    if len(needs_search(roster, rows)) == 0:
        if agent["corridor_size"] == 0:
            return None
        batch = PathBatch.of(np.zeros((1, 6)), 0.0)
        batch.resize(3 * agent["corridor_size"] + 3, "corners", "tags", "corridor")
        batch.summary[0, answers.OUTCOME] = agent["outcome"]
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
            if (
                index == 0 and index not in links and len(corners) > 1
            ):  # it need not go back to the very start
                continue
        local.append((point.real, point.imag, height))
        tags.append([0, len(corridor) - 1, NONE])
    summary = [(outcome, 0, 0, 0, len(local), len(corridor))]
    return PathBatch(summary=summary, corners=local, tags=tags, corridor=corridor)

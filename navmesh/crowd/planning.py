"""Path searches for agents, and the paths that their routes stand for. All of it runs while reading."""

from collections.abc import Iterator

import numpy as np

from navmesh.api.results import Path
from navmesh.crowd.corridor import SPARE_STAGES
from navmesh.crowd.report import write_routes
from navmesh.crowd.roster import Roster
from navmesh.crowd.routes import adopt_paths
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.query import path_batch as answers
from navmesh.query.path_batch import PathBatch
from navmesh.query.probes import cast_ray
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, Ints, Records
from navmesh.world.links import snap_end
from navmesh.world.routing import solver_for

_LARGEST_BATCH = 1024


def places_of(agents: Records, point: str = "xy", height: str = "ground") -> Floats:
    """Two fields as (n, 3) inner points."""
    return np.column_stack([as_rows(agents[point]), agents[height]])


def search(
    roster: Roster, workspace: Workspace, rows: Ints, goals: Floats
) -> Iterator[tuple[Ints, PathBatch]]:
    """Find paths from where agents stand, a batch for each filter. Yields places in `rows`, and their batch."""
    world, agents = roster.world, roster.state.agents
    numbers = agents["filter"][rows]
    for number in sorted(set(numbers.tolist())):
        filter, alike = world.filter_for(roster.filters[number]), np.flatnonzero(numbers == number)
        for first in range(0, len(alike), _LARGEST_BATCH):
            places = alike[first : first + _LARGEST_BATCH]
            ends, chosen = np.empty((len(places), 6)), rows[places]
            ends[:, :2], ends[:, 2], ends[:, 3:] = (
                as_rows(agents["xy"][chosen]),
                agents["ground"][chosen],
                goals[places],
            )
            batch = PathBatch.of(ends, np.inf)  # a goal stands even if an obstacle has covered it since
            batch.start_triangles = agents["triangle"][chosen]
            solver_for("astar", filter, None)(world.mesh, filter, workspace, batch)
            yield places, batch


def goals_of(roster: Roster, rows: Ints) -> Floats:
    agents = roster.agents
    return np.column_stack([as_rows(agents["goal"][rows]), agents["goal_height"][rows]])


def plan(roster: Roster, workspace: Workspace, rows: Ints) -> None:
    """Give these agents new routes to their goals."""
    for places, batch in search(roster, workspace, rows, goals_of(roster, rows)):
        adopt(roster, workspace, rows[places], batch)


def adopt(roster: Roster, workspace: Workspace, rows: Ints, batch: PathBatch) -> None:
    corners, steps = batch.summary[-1, answers.CORNER_STOP :].astype(int).tolist()
    roster.make_room(2 * (steps + 2 * corners + SPARE_STAGES * len(rows)))
    adopt_paths(roster.world.mesh, roster.filter, workspace.scratch, roster.state, batch, rows)


def ways_ahead(roster: Roster, workspace: Workspace, rows: Ints) -> Iterator[tuple[Ints, PathBatch]]:
    """The paths of agents from where they stand, as for `search`. Those with no goal are left out."""
    agents = roster.agents
    has_route = agents["route_size"][rows] > 0
    # A route holds no arcs, and none leads to a goal that is waiting for its search.
    has_margin = roster.state.margins[agents["filter"][rows]] > 0
    is_unknown = (agents["ticket"][rows] > 0) | (has_route & has_margin & ~agents["is_resting"][rows])
    if len(unknown := np.flatnonzero(is_unknown)):
        for places, batch in search(roster, workspace, rows[unknown], goals_of(roster, rows[unknown])):
            yield unknown[places], batch
    if len(known := np.flatnonzero(has_route & ~is_unknown)):
        batch = PathBatch.of(np.zeros((len(known), 6)), 0.0)
        batch.run(
            write_routes, roster.world.mesh, roster.filter, workspace.scratch, roster.state, rows[known]
        )
        yield known, batch


def retrace(roster: Roster, workspace: Workspace, row: int, path: Path) -> PathBatch | None:
    """Walk a path's corners over the mesh as it stands, under the agent's filter. None if that cannot be done."""
    world, agent = roster.world, roster.agents[row]
    mesh, filter, scratch = world.mesh, world.filter_for(roster.filters[agent["filter"]]), workspace.scratch
    corners, tags = path._corners, path._tags.copy()
    triangle, point = int(agent["triangle"]), complex(agent["xy"])
    near = max(world.terrain.snap_distance, 2 * agent["radius"])
    if len(corners) == 0 or np.linalg.norm(corners[0] - (point.real, point.imag, agent["ground"])) > near:
        return None
    corridor, same_floor = [triangle], mesh.step_reach + 4 * mesh.touch
    for index, corner in enumerate(as_complex(corners).tolist()):
        if index and (key := tags[index - 1, answers.LINK]) != NONE:
            if (
                key not in world.links
                or not world.links[key].active
                or filter.cost[world.links[key].area] == np.inf
            ):
                return None
            triangle = snap_end(mesh, tuple(corners[index]), same_floor)[0]
            if triangle == NONE or filter.cost[mesh.area[triangle]] == np.inf:
                return None
            corridor.append(triangle)
            point = corner
        triangle, point, height, wall = cast_ray(mesh, filter, scratch, triangle, point, corner)
        if wall != NONE or abs(height - corners[index, 2]) > same_floor:
            return None
        corridor += scratch.trail.triangles[1 : scratch.trail.size].tolist()
        tags[index, answers.STEP] = len(corridor) - 1
    # The agent's own place comes first, so that the corridor starts under it.
    corners, tags = (
        np.vstack([places_of(roster.agents[row : row + 1]), corners]),
        np.vstack([(0, 0, NONE), tags]),
    )
    if tags[1, answers.LINK] == NONE and len(corners) > 2:
        corners, tags = np.delete(corners, 1, axis=0), np.delete(tags, 1, axis=0)
    outcome = answers.OTHER_ISLAND if path.status else answers.COMPLETE
    summary = [(outcome, path.length, path.cost, 0, len(corners), len(corridor))]
    return PathBatch(summary=summary, corners=corners, tags=tags, corridor=corridor)

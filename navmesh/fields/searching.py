"""Finding the way to the nearest of a few goals by ordinary searches, where a field's own answer will not do."""

import numpy as np

from navmesh.mesh.mesh import Mesh
from navmesh.mesh.views import in_world
from navmesh.paths.batch import COMPLETE, CORNER_STOP, COST, LENGTH, NO_WAY, OUTCOME, STEP_STOP, PathBatch
from navmesh.paths.methods import solver_for
from navmesh.query.filters import Filter
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Bools, Floats, Ints, spans


def search_goals(
    method: str,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    goals: Floats,
    reach: float,
    batch: PathBatch,
    rows: Ints,
) -> Ints:
    """Improves some of a batch's paths by searches to each goal that could be nearer. Returns the new goals, or -1.

    The goals are points of the world, which snap within `reach`. A row with no path must have an infinite cost.
    """
    starts, triangles = (
        batch.ends[rows, :3],
        batch.start_triangles[rows if len(batch.start_triangles) else []],
    )
    places = in_world(mesh, triangles, starts) if len(triangles) else starts
    modifiers = mesh.connections["cost_modifier"]
    rate = modifiers[modifiers >= 0].min(initial=filter.cheapest)
    distances = np.linalg.norm(places[:, None] - goals, axis=2)
    # Snapping moves both ends, and a clearance moves them again.
    bounds = rate * (distances - 4 * reach - 2 * filter.clearance)
    nearest, least = np.full(len(rows), -1), batch.summary[rows, COST]
    answers, chosen = [batch], np.arange(len(batch.ends))
    for goal in np.argsort(distances, axis=1, kind="stable").T:
        own = np.flatnonzero(bounds[np.arange(len(rows)), goal] < least)
        if len(own) == 0:
            break
        found = PathBatch.of(np.hstack([starts[own], goals[goal[own]]]), reach)
        found.start_triangles = triangles[own if len(triangles) else []]
        solver_for(method, filter, None)(mesh, filter, workspace, found)
        better = np.flatnonzero(
            (found.summary[:, OUTCOME] == COMPLETE) & (found.summary[:, COST] < least[own])
        )
        own = own[better]
        chosen[rows[own]] = sum(len(each.ends) for each in answers) + better
        least[own], nearest[own] = found.summary[better, COST], goal[own]
        answers.append(found)
    _gather(batch, answers, chosen)
    return nearest


def drop_paths(batch: PathBatch, is_dropped: Bools) -> None:
    """Makes these rows of a batch say that there is no way."""
    none = PathBatch.of(np.zeros((1, 6)), 0.0)
    none.summary[0, [OUTCOME, LENGTH, COST]] = NO_WAY, np.inf, np.inf
    _gather(batch, [batch, none], np.where(is_dropped, len(batch.ends), np.arange(len(batch.ends))))


def solve_by_searches(
    method: str,
    mesh: Mesh,
    filter: Filter,
    goals: Floats,
    reach: float,
    workspace: Workspace,
    batch: PathBatch,
) -> None:
    """Gives each start of a batch its path to the nearest goal."""
    batch.summary[:] = 0
    batch.summary[:, [OUTCOME, LENGTH, COST]] = NO_WAY, np.inf, np.inf
    search_goals(method, mesh, filter, workspace, goals, reach, batch, np.arange(len(batch.ends)))


def _gather(batch: PathBatch, answers: list[PathBatch], chosen: Ints) -> None:
    """Gives a batch the `chosen` paths, which are counted through all the answers in turn."""
    summaries = np.concatenate([each.summary for each in answers])
    summary = summaries[chosen]
    for column, names in ((CORNER_STOP, ("corners", "tags", "tolls")), (STEP_STOP, ("corridor",))):
        offsets = np.cumsum([0] + [len(getattr(each, names[0])) for each in answers])
        stops = [each.summary[:, column].astype(int) for each in answers]
        firsts = np.concatenate(
            [np.append(0, own[:-1]) + offset for own, offset in zip(stops, offsets, strict=False)]
        )
        counts = np.concatenate([np.diff(own, prepend=0) for own in stops])[chosen]
        kept = spans(firsts[chosen], counts)
        for name in names:
            setattr(batch, name, np.concatenate([getattr(each, name) for each in answers])[kept])
        summary[:, column] = np.cumsum(counts)
    batch.summary = summary

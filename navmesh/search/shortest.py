"""Answering a batch by the method "shortest". Each case has a kernel of its own, so only what is used compiles."""

import math
from collections.abc import Callable
from typing import Any

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import norm
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import ANY_COST, Filter, cost_of
from navmesh.query.path_batch import (
    COMPLETE,
    CORNER_STOP,
    COST,
    EXPANDED,
    MASKED_OFF,
    OUTCOME,
    STEP_STOP,
    PathBatch,
    add_leg,
    finish_query,
    next_query,
    settle_for_nearest,
)
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace
from navmesh.search.approximate import solve_astar
from navmesh.search.hub_labels.preparation import Preparation
from navmesh.search.polyanya.heuristic import aim
from navmesh.search.polyanya.intervals import add_source, run
from navmesh.search.polyanya.landmarks import landmarks_of
from navmesh.search.polyanya.legs import next_leg, rewind
from navmesh.search.polyanya.links import mark_link_vertices
from navmesh.search.polyanya.memory import Search, begin
from navmesh.search.polyanya.visibility import Visibility, mark_goal
from navmesh.search.weighted.refraction import Stretches, leg_cost, refract


def shortest_solver(prepared: Preparation | None) -> Callable[[Mesh, Filter, Workspace, PathBatch], None]:
    """The solver for a mesh. `prepared` is what `prepare()` made for it as it stands, or None."""
    if prepared is None:
        return _solve

    def solve(mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
        if not prepared.answer(mesh, filter, workspace, batch):
            _solve(mesh, filter, workspace, batch)

    return solve


def _solve(mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
    ground = mesh.base or mesh
    scratch, visibility, search = workspace.scratch, workspace.extra(Visibility), workspace.extra(Search)
    visibility.fit(mesh)
    table, unit = landmarks_of(ground)
    if search.landmarks is not table:
        search.landmarks, search.landmark_unit = table, unit
    if filter.is_uniform:
        extras: tuple[Any, ...] = ()
        solve: Callable[..., None] = _on_even_ground
    else:
        rival, parts = PathBatch.of(batch.ends, batch.snap_distance), workspace.extra(Stretches)
        rival.start_triangles = batch.start_triangles
        solve_astar(mesh, filter, workspace, rival)
        parts.fit(scratch)
        extras = parts, rival
        solve = _across_costs

    def solve_with_room(_: PathBatch) -> None:
        search.fit(mesh, scratch)
        solve(mesh, ground, filter, scratch, visibility, search, *extras, batch)
        if search.is_full:
            batch.is_full = True

    batch.run(solve_with_room)


@kernel
def _on_even_ground(
    mesh: Mesh,
    ground: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: Search,
    batch: PathBatch,
) -> None:
    while next_query(mesh, filter, scratch, batch):
        if not _search_or_settle(mesh, ground, filter, scratch, visibility, search, batch):
            return
        while next_leg(mesh, filter, scratch, search):
            length = 0.0
            for bend in range(1, scratch.corridor.corner_count):
                length += norm(scratch.corridor.corners[bend] - scratch.corridor.corners[bend - 1])
            add_leg(mesh, filter, scratch, batch, filter.cheapest * length)
        finish_query(scratch, batch)


@kernel
def _across_costs(
    mesh: Mesh,
    ground: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: Search,
    parts: Stretches,
    rival: PathBatch,
    batch: PathBatch,
) -> None:
    """Take the cheapest of three: "astar"'s path, the shortest, and the shortest that avoids dear ground."""
    while next_query(mesh, filter, scratch, batch):
        corners, steps = batch.corner_count, batch.step_count
        if not _search_or_settle(mesh, ground, filter, scratch, visibility, search, batch):
            return
        least = search.best * filter.cheapest  # no path costs less
        _add_refracted(mesh, filter, scratch, search, parts, batch)
        cost, outcome = batch.cost, scratch.ends.outcome
        if not cost < rival.summary[batch.done, COST]:
            cost = _copy_path(rival, scratch, batch, corners, steps)
        limit = cost_of(mesh, filter, scratch.ends.start_triangle)
        if cost_of(mesh, filter, scratch.ends.goal_triangle) > limit:
            limit = cost_of(mesh, filter, scratch.ends.goal_triangle)
        if cost > least + mesh.touch and _search(mesh, filter, scratch, visibility, search, limit, cost):
            # Write it after the best so far, and again in that one's place if it is cheaper.
            kept_corners, kept_steps, leg = batch.corner_count, batch.step_count, search.leg
            _add_refracted(mesh, filter, scratch, search, parts, batch)
            if batch.cost < cost:
                batch.corner_count, batch.step_count, search.leg = corners, steps, leg
                scratch.ends.outcome = outcome  # the rival's may be that of another side of the start
                _add_refracted(mesh, filter, scratch, search, parts, batch)
            else:
                batch.corner_count, batch.step_count, batch.cost = kept_corners, kept_steps, cost
        if search.is_full:
            return
        scratch.pool.expanded += int(rival.summary[batch.done, EXPANDED])
        finish_query(scratch, batch)


@subkernel
def _search_or_settle(
    mesh: Mesh,
    ground: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: Search,
    batch: PathBatch,
) -> bool:
    """Find the way to the goal, or else to the nearest point in reach. False if the memory ran out."""
    for attempt in range(3):
        aim(mesh, ground, filter, scratch, visibility, search)
        if _search(mesh, filter, scratch, visibility, search, ANY_COST, math.inf) or search.is_full:
            break
        if attempt == 0:
            settle_for_nearest(mesh, filter, scratch, batch)
        else:  # the start was given on forbidden ground
            scratch.ends.goal, scratch.ends.goal_triangle = scratch.ends.start, scratch.ends.start_triangle
            scratch.ends.outcome = MASKED_OFF if scratch.ends.outcome == COMPLETE else scratch.ends.outcome
    return not search.is_full


@subkernel
def _search(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: Search,
    limit: float,
    to_beat: float,
) -> bool:
    """Find the shortest way over ground within the cost limit, if it could cost less than `to_beat`."""
    begin(search, scratch, to_beat / filter.cheapest)
    search.cost_limit, search.has_borders = limit, filter.is_masked or limit < ANY_COST
    mark_goal(mesh, filter, scratch, visibility, limit)
    mark_link_vertices(mesh, search)
    add_source(search, scratch, scratch.ends.start_triangle, scratch.ends.start)
    run(mesh, filter, scratch, visibility, search)
    if search.found == NONE or search.is_full:
        return False
    rewind(mesh, search)
    return True


@subkernel
def _add_refracted(
    mesh: Mesh, filter: Filter, scratch: Scratch, search: Search, parts: Stretches, batch: PathBatch
) -> None:
    batch.cost = 0.0
    while next_leg(mesh, filter, scratch, search):
        refract(mesh, filter, scratch, parts)
        add_leg(mesh, filter, scratch, batch, leg_cost(mesh, filter, scratch))


@subkernel
def _copy_path(rival: PathBatch, scratch: Scratch, batch: PathBatch, corners: int, steps: int) -> float:
    """Put the rival's answer to the query at hand after `corners` and `steps`, and return its cost."""
    query, summary = batch.done, rival.summary
    for corner in range(
        int(summary[query - 1, CORNER_STOP]) if query else 0, int(summary[query, CORNER_STOP])
    ):
        if corners < len(batch.corners):
            for axis in range(3):
                batch.corners[corners, axis] = rival.corners[corner, axis]
                batch.tags[corners, axis] = rival.tags[corner, axis]
        corners += 1
    for step in range(int(summary[query - 1, STEP_STOP]) if query else 0, int(summary[query, STEP_STOP])):
        if steps < len(batch.corridor):
            batch.corridor[steps] = rival.corridor[step]
        steps += 1
    batch.corner_count, batch.step_count, batch.cost = corners, steps, summary[query, COST]
    scratch.ends.outcome = int(summary[query, OUTCOME])
    return batch.cost

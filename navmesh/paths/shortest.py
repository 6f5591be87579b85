"""Answering a batch by the method "shortest". Each case has a kernel of its own, so only what is used compiles."""

import math
from collections.abc import Callable

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.batch import COMPLETE, MASKED_OFF, PathBatch, add_leg
from navmesh.paths.corridor import corridor_length
from navmesh.paths.ends import answer_queries, settle_for_nearest
from navmesh.paths.hub_labels.preparation import Preparation
from navmesh.paths.polyanya.heuristic import aim, aim_by_landmarks
from navmesh.paths.polyanya.intervals import add_source, run
from navmesh.paths.polyanya.landmarks import provide_landmarks
from navmesh.paths.polyanya.legs import next_leg, rewind
from navmesh.paths.polyanya.links import mark_link_vertices
from navmesh.paths.polyanya.memory import Search, begin
from navmesh.paths.polyanya.visibility import Visibility, mark_goal
from navmesh.paths.straight import add_straight_path
from navmesh.paths.weighted.solving import solve_weighted
from navmesh.query.filters import ANY_COST, Filter
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace

_PLAIN_STEPS = 60.0


def shortest_solver(prepared: Preparation | None) -> Callable[[Mesh, Filter, Workspace, PathBatch], None]:
    """The solver for a mesh. `prepared` is what `prepare()` made for it as it stands, or None."""
    if prepared is None:
        return _solve

    def solve(mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
        if not prepared.answer(mesh, filter, workspace, batch):
            _solve(mesh, filter, workspace, batch)

    return solve


def _solve(mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
    if not filter.is_uniform:
        solve_weighted(mesh, filter, workspace, batch, is_thorough=True)
        return
    ground = mesh.base or mesh
    scratch, visibility, search = workspace.scratch, workspace.extra(Visibility), workspace.extra(Search)
    visibility.fit(mesh)

    def solve_with_room(_: PathBatch) -> None:
        provide_landmarks(ground, search)
        search.fit(mesh, scratch)
        _on_even_ground(mesh, ground, filter, scratch, visibility, search, batch)
        if search.is_full or (search.allowance < 0 and batch.done < len(batch.ends)):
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
    answer_queries(_find_path, mesh, filter, scratch, (ground, visibility, search), batch)


@subkernel
def _find_path(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: tuple[Mesh, Visibility, Search], batch: PathBatch
) -> bool:
    ground, visibility, search = memory
    if len(mesh.connections) == 0 and add_straight_path(mesh, filter, scratch, batch):
        return True
    if search.allowance < 0 or not _search_or_settle(
        mesh, ground, filter, scratch, visibility, search, batch
    ):
        return False
    while next_leg(mesh, filter, scratch, search):
        add_leg(mesh, filter, scratch, batch, filter.cheapest * corridor_length(scratch))
    return True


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
        if _search(mesh, ground, filter, scratch, visibility, search) or search.is_full:
            break
        if attempt == 0:
            settle_for_nearest(mesh, filter, scratch, batch)
        else:  # the start was given on forbidden ground
            scratch.ends.goal, scratch.ends.goal_triangle = scratch.ends.start, scratch.ends.start_triangle
            scratch.ends.outcome = MASKED_OFF if scratch.ends.outcome == COMPLETE else scratch.ends.outcome
    return not search.is_full


@subkernel
def _search(
    mesh: Mesh, ground: Mesh, filter: Filter, scratch: Scratch, visibility: Visibility, search: Search
) -> bool:
    aim(mesh, filter, scratch, search)
    begin(search, scratch, math.inf)
    search.cost_limit, search.has_borders = ANY_COST, filter.is_masked
    mark_goal(mesh, filter, scratch, visibility, ANY_COST)
    mark_link_vertices(mesh, search)
    add_source(search, scratch, scratch.ends.start_triangle, scratch.ends.start)
    # Placing the goal among the landmarks takes longer than many a search, so it waits until one proves long.
    for most_steps in (_PLAIN_STEPS if len(search.landmarks) else math.inf, math.inf):
        if run(mesh, filter, scratch, visibility, search, most_steps):
            break
        aim_by_landmarks(mesh, ground, filter, scratch, visibility, search)
    search.allowance -= search.step_count
    if search.found == NONE or search.is_full:
        return False
    rewind(mesh, search)
    return True

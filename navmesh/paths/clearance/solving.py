"""Answers a batch of path queries for a disc: places the ends, searches as for a point, then widens and proves."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from navmesh.geometry.plane import as_complex
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import COMPLETE, NO_WAY, OUTCOME, START_OFF_MESH, TOO_FAR, PathBatch
from navmesh.paths.clearance.clearance_mesh import ClearanceMesh, clearance_mesh_for, whole_clearance_mesh
from navmesh.paths.clearance.ends import place_ends, place_starts
from navmesh.paths.clearance.memory import DiscSearch
from navmesh.paths.clearance.proving import widen_and_prove
from navmesh.paths.clearance.reach import list_missing, list_round_ends
from navmesh.paths.clearance.widening import widen_paths
from navmesh.paths.find import EVEN_OR_UNEQUAL, POINT_SOLVERS, Solver, solve_with
from navmesh.paths.memory import PathMemory
from navmesh.query.filters import Filter
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, Ints

# How many times the cheapest a path may cost, on level ground and on slopes. The promises are 6% and 2%, and the rest
# is room for what the proofs miss.
_PROVED_STRETCH = {"astar": (1.055, 1.045), "shortest": (1.01, 1.01), "unity": (math.inf, math.inf)}
_NEAREST_GUESSED = 64  # radii. A nearer goal gets no quick search over unequal costs
_TRIANGLES_A_QUERY = (
    500  # a batch has the whole clearance mesh made if that leaves fewer than this to each query
)
_FRONTIER_A_TRIANGLE = 32  # to cut one triangle takes about as long as to look at so many of the frontier


def solve_for_disc(method: str, mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
    """Answers a batch whose filter has a clearance. The clearance mesh grows as far as the answers need."""
    if len(batch.ends) == 0 or mesh.base_count == 0:
        _solve_for_point(method, mesh, filter, workspace, batch)
        return
    search, stretch = workspace.extra(DiscSearch), _PROVED_STRETCH[method][mesh.has_slopes]

    def solve(clearance_mesh: ClearanceMesh) -> None:
        search.fit(mesh, clearance_mesh, filter, len(batch.ends))
        _solve(place_ends, partial(_solve_for_point, method), search, batch, stretch)

    while not (clearance_mesh := clearance_mesh_for(mesh, filter)).is_whole:
        with clearance_mesh.lock():
            is_partial = clearance_mesh.version == mesh.version and not clearance_mesh.is_whole
            if is_partial and _solve_on_part(solve, clearance_mesh, mesh, filter, workspace, batch):
                return
    solve(clearance_mesh)


def solve_wide(
    place: Callable[[DiscSearch, PathBatch], None],
    solve_for_point: Solver,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    batch: PathBatch,
) -> None:
    """Answers a batch by widening the paths that `solve_for_point` finds on the whole walled mesh, with no proof.

    `place` is `place_ends` or `place_starts`.
    """
    search = workspace.extra(DiscSearch)
    search.fit(mesh, whole_clearance_mesh(mesh, filter), filter, len(batch.ends))
    _solve(place, solve_for_point, search, batch, math.inf)


def free_places(
    mesh: Mesh, filter: Filter, workspace: Workspace, points: Floats, reach: float
) -> tuple[Mesh, Ints, Floats]:
    """Moves points to where the disc has room.

    Returns the walled mesh, each point's triangle there (negative if it has no room), and each point's place.
    """
    search = workspace.extra(DiscSearch)
    search.fit(mesh, whole_clearance_mesh(mesh, filter), filter, len(points))
    place_starts(search, PathBatch.of(np.tile(points, 2), reach))
    return search.walled, search.point_batch.start_triangles.copy(), as_complex(search.point_batch.ends)


def _solve_for_point(method: str, mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
    """Finds the point's paths that the disc's are made from.

    Over ground of one cost it finds the shortest, which is both a guess and a bound. Elsewhere a guess is enough.
    """
    if method == "astar" and not filter.is_uniform:
        workspace.extra(PathMemory).nearest_guessed = _NEAREST_GUESSED * filter.clearance
        solve_with(EVEN_OR_UNEQUAL, math.inf, mesh, filter, workspace, batch)
    else:
        POINT_SOLVERS["unity" if method == "unity" else "shortest"](mesh, filter, workspace, batch)


def _solve_on_part(
    solve: Callable[[ClearanceMesh], None],
    clearance_mesh: ClearanceMesh,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    batch: PathBatch,
) -> bool:
    """Grows the clearance mesh and solves again, until more ground could not change the answers.

    Returns False if it has made the mesh whole instead, and has answered nothing.
    """
    search, count = workspace.extra(DiscSearch), len(batch.ends)
    cuts, repair, reach = clearance_mesh.cuts, clearance_mesh.repair, search.reach
    if count * _TRIANGLES_A_QUERY < mesh.base_count + len(mesh.alive) // 8 - cuts.held_count:
        clearance_mesh.grow_by(mesh, filter, count * repair.frontier_size // _FRONTIER_A_TRIANGLE)
        reach.at_least(count, "ellipses")
        list_round_ends(mesh, cuts, filter, workspace.scratch, repair, reach, batch)
        # A guess over unequal costs depends on ground far from its way.
        is_guessed = not filter.is_uniform and reach.farthest >= _NEAREST_GUESSED * filter.clearance / 2
        while not is_guessed:
            if repair.count:
                clearance_mesh.cut_listed(mesh, filter)
            solve(clearance_mesh)
            list_missing(mesh, cuts, filter, repair, reach, search.point_batch, batch)
            if repair.count == 0:
                return True
    clearance_mesh.hold_all(mesh, filter)
    return False


def _solve(
    place: Callable[[DiscSearch, PathBatch], None],
    solve_for_point: Solver,
    search: DiscSearch,
    batch: PathBatch,
    stretch: float,
) -> None:
    """Answers a batch on the clearance mesh as it stands. With a finite `stretch`, the paths are proved."""
    point_batch = search.point_batch
    point_batch.max_cost, point_batch.is_from_above = batch.max_cost, stretch < math.inf
    place(search, batch)
    solve_for_point(search.walled, search.filter, search.workspace, point_batch)
    outcomes, point_outcomes = batch.summary[:, OUTCOME], point_batch.summary[:, OUTCOME]
    outcomes[(point_outcomes == TOO_FAR) & (outcomes == COMPLETE)] = TOO_FAR
    outcomes[(point_outcomes == NO_WAY) & (outcomes < START_OFF_MESH)] = NO_WAY
    batch.run(_widen, search, stretch)
    if search.memory.has_grown:
        search.memory.shrink(search.walled)


def _widen(search: DiscSearch, stretch: float, batch: PathBatch) -> None:
    """Widens the point's paths from `batch.done` on, until all are done or the kernel needs more room."""
    search.tangents.fit(search.cut)
    if stretch == math.inf:
        widen_paths(search, batch)
        return
    search.memory.stretch = stretch
    search.memory.fit(search.walled, search.filter, search.scratch)
    search.margins.forget(search.cut)
    search.candidate.make_room()
    widen_and_prove(search, batch)
    if batch.is_paused:
        search.memory.resume(search.walled, search.filter, search.scratch, batch)

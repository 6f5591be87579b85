"""Answering a batch for a radius: place the ends, search as for a point, then widen and prove."""

from collections.abc import Callable
from functools import cache

import numpy as np

from navmesh.geometry.plane import as_complex
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import COMPLETE, NO_WAY, OUTCOME, START_OFF_MESH, TOO_FAR, PathBatch
from navmesh.paths.clearance.discs import TangentPath
from navmesh.paths.clearance.ends import place_ends, place_starts
from navmesh.paths.clearance.free_point import FreePoint
from navmesh.paths.clearance.nearby import Nearby
from navmesh.paths.clearance.pieces import Cuts
from navmesh.paths.clearance.proving import widen_and_prove
from navmesh.paths.clearance.reach import Reach, list_missing, list_round_ends
from navmesh.paths.clearance.sizing import Sized, sized_mesh, whole_sized_mesh
from navmesh.paths.clearance.widening import widen_paths
from navmesh.paths.find import EVEN_OR_UNEQUAL, POINT_SOLVERS, Solver, solve_with
from navmesh.paths.memory import PathMemory
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Floats, Ints

_Shared = tuple[Mesh, Mesh, Mesh, Cuts, Filter, Scratch, Nearby]  # what the kernels' arguments begin with
# How many times the cheapest a path may cost, with room for what the proof misses: the promises are 6% and 2%.
_PROVED_STRETCH = {"astar": 1.045, "shortest": 1.01, "unity": np.inf}
_NEAREST_GUESSED = 64  # radii
_TRIANGLES_A_QUERY = 500  # a batch sizes the whole mesh if that leaves fewer than this to each query
_FRONTIER_A_TRIANGLE = 32  # to size one takes about as long as to look at so many of the frontier


class _Memory:
    """One thread's working memory for radius queries."""

    def __init__(self) -> None:
        self.workspace = Workspace()  # apart from the thread's own, as sized meshes have more slots
        self.nearby, self.free, self.tangents = Nearby(), FreePoint(), TangentPath()
        self.thin, self.better = (PathBatch.of(np.zeros((1, 6)), 0.0) for _ in range(2))
        self.reach = Reach()

    def thin_batch(self, count: int) -> PathBatch:
        if len(self.thin.start_triangles) != count:
            self.thin.ends, self.thin.summary = np.zeros((2, count, 6))
            self.thin.start_triangles, self.thin.goal_triangles = np.zeros((2, count), np.int32)
        return self.thin


@cache
def clearance_solver(method: str) -> Callable[[Mesh, Filter, Workspace, PathBatch], None]:
    """The solver for a filter with a radius."""
    stretch = _PROVED_STRETCH[method]

    def search(mesh: Mesh, filter: Filter, workspace: Workspace, thin: PathBatch) -> None:
        """Over ground of one cost, the shortest path is both a guess and a bound. Elsewhere a guess is enough."""
        if method == "astar" and not filter.is_uniform:
            workspace.extra(PathMemory).nearest_guessed = _NEAREST_GUESSED * filter.clearance
            solve_with(EVEN_OR_UNEQUAL, np.inf, mesh, filter, workspace, thin)
        else:
            POINT_SOLVERS["unity" if method == "unity" else "shortest"](mesh, filter, workspace, thin)

    def solve(mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
        if len(batch.ends) == 0 or mesh.base_count == 0:
            search(mesh, filter, workspace, batch)
            return
        while not (sized := sized_mesh(mesh, filter)).is_whole:
            with sized.lock():
                is_partial = sized.version == mesh.version and not sized.is_whole
                if is_partial and _solve_on_part(search, sized, mesh, filter, workspace, batch, stretch):
                    return
        _solve(place_ends, search, sized, mesh, filter, workspace, batch, stretch)

    return solve


def solve_wide(
    place: Callable[..., None],
    search: Solver,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    batch: PathBatch,
) -> None:
    """`place` is `place_ends` or `place_starts`, and `search` answers for a point on the whole sized mesh."""
    _solve(place, search, whole_sized_mesh(mesh, filter), mesh, filter, workspace, batch, np.inf)


def _solve_on_part(
    search: Solver,
    sized: Sized,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    batch: PathBatch,
    stretch: float,
) -> bool:
    """Grow the sized mesh until the answers stand. False if it is made whole instead, and nothing is answered."""
    memory, cuts, repair, count = workspace.extra(_Memory), sized.cuts, sized.repair, len(batch.ends)
    if count * _TRIANGLES_A_QUERY < mesh.base_count + len(mesh.alive) // 8 - cuts.held_count:
        sized.grow_by(mesh, filter, count * repair.frontier_size // _FRONTIER_A_TRIANGLE)
        memory.reach.at_least(count, "ellipses")
        list_round_ends(mesh, cuts, filter, workspace.scratch, repair, memory.reach, batch)
        # A guess over unequal costs depends on ground far from its way.
        is_guessed = (
            not filter.is_uniform and memory.reach.farthest >= _NEAREST_GUESSED * filter.clearance / 2
        )
        while not is_guessed:
            if repair.count:
                sized.cut_listed(mesh, filter)
            _solve(place_ends, search, sized, mesh, filter, workspace, batch, stretch)
            list_missing(mesh, cuts, filter, repair, memory.reach, memory.thin, batch)
            if repair.count == 0:
                return True
    sized.hold_all(mesh, filter)
    return False


def _solve(
    place: Callable[..., None],
    search: Solver,
    sized: Sized,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    batch: PathBatch,
    stretch: float,
) -> None:
    memory, shared = _ready(sized, mesh, filter, workspace)
    thin = memory.thin_batch(len(batch.ends))
    thin.max_cost, thin.is_from_above = batch.max_cost, stretch < np.inf
    place(*shared, memory.free, thin, batch)
    search(sized.mesh, filter, memory.workspace, thin)
    outcomes = batch.summary[:, OUTCOME]
    outcomes[(thin.summary[:, OUTCOME] == TOO_FAR) & (outcomes == COMPLETE)] = TOO_FAR
    outcomes[(thin.summary[:, OUTCOME] == NO_WAY) & (outcomes < START_OFF_MESH)] = NO_WAY
    _widen(sized, memory, shared, batch, stretch)


def _widen(sized: Sized, memory: _Memory, shared: _Shared, batch: PathBatch, stretch: float) -> None:
    filter, scratch, searches = shared[4], memory.workspace.scratch, memory.workspace.extra(PathMemory)

    def widen(_: PathBatch) -> None:
        memory.tangents.fit(sized.cut)
        if stretch == np.inf:
            widen_paths(*shared, memory.tangents, memory.thin, batch)
            return
        searches.stretch = stretch
        searches.fit(sized.mesh, filter, scratch)
        memory.better.make_room()
        widen_and_prove(*shared, memory.tangents, searches, memory.thin, memory.better, batch)
        if batch.is_paused:
            searches.resume(sized.mesh, filter, scratch, batch)

    batch.run(widen)
    if searches.has_grown:
        searches.shrink(sized.mesh)


def free_places(
    mesh: Mesh, filter: Filter, workspace: Workspace, points: Floats, reach: float
) -> tuple[Mesh, Ints, Floats]:
    """The sized mesh, and for each point its triangle there, negative if it has no room, and its place."""
    sized = whole_sized_mesh(mesh, filter)
    memory, shared = _ready(sized, mesh, filter, workspace)
    thin = memory.thin_batch(len(points))
    place_starts(*shared, memory.free, thin, PathBatch.of(np.tile(points, 2), reach))
    return sized.mesh, thin.start_triangles.copy(), as_complex(thin.ends)


def _ready(sized: Sized, mesh: Mesh, filter: Filter, workspace: Workspace) -> tuple[_Memory, _Shared]:
    memory = workspace.extra(_Memory)
    memory.workspace.scratch.fit(sized.mesh)
    memory.nearby.fit(sized.cut)
    return memory, (mesh, sized.cut, sized.mesh, sized.cuts, filter, memory.workspace.scratch, memory.nearby)

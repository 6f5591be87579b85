"""Answering a batch for a radius: place the ends, search as for a point, then widen and prove."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from navmesh.geometry.plane import as_complex
from navmesh.mesh.pool import Mesh
from navmesh.paths.batch import COMPLETE, COST, NO_WAY, OUTCOME, START_OFF_MESH, TOO_FAR, PathBatch
from navmesh.paths.clearance.cutting import Cuts
from navmesh.paths.clearance.discs import TangentPath
from navmesh.paths.clearance.ends import place_ends, place_starts
from navmesh.paths.clearance.excerpt import Excerpt, size_excerpt
from navmesh.paths.clearance.free_point import FreePoint
from navmesh.paths.clearance.nearby import Nearby
from navmesh.paths.clearance.proving import widen_and_prove
from navmesh.paths.clearance.sizing import Sized, is_worth_an_excerpt, sized_mesh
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
_REACHES = (1.5, 4.0, 12.0)  # of the excerpts that are tried, in straight distances


class _Memory:
    """One thread's working memory for radius queries."""

    def __init__(self) -> None:
        self.workspace = Workspace()  # apart from the thread's own, as sized meshes have more slots
        self.nearby, self.free, self.tangents = Nearby(), FreePoint(), TangentPath()
        self.thin, self.better = (PathBatch.of(np.zeros((1, 6)), 0.0) for _ in range(2))
        self.excerpt = Excerpt()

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
        # An excerpt gives the same path as the whole mesh only if its search does not guess. Agents never get one.
        is_lone = len(batch.ends) == 1 and len(batch.start_triangles) == 0 and mesh.base is not None
        if not (
            is_lone
            and (
                filter.is_uniform
                or math.dist(*batch.ends.reshape(2, 3)) < _NEAREST_GUESSED * filter.clearance / 2
            )
            and batch.max_cost == np.inf
            and is_worth_an_excerpt(mesh, filter)
            and _solve_on_excerpt(search, stretch, mesh, filter, workspace, batch)
        ):
            solve_wide(place_ends, search, mesh, filter, workspace, batch, stretch)

    return solve


def solve_wide(
    place: Callable[..., None],
    search: Solver,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    batch: PathBatch,
    stretch: float = np.inf,
) -> None:
    """`place` is `place_ends` or `place_starts`, and `search` answers for a point on the sized mesh."""
    sized, memory, shared = _ready(mesh, filter, workspace)
    thin = memory.thin_batch(len(batch.ends))
    thin.max_cost = batch.max_cost
    place(*shared, memory.free, thin, batch)
    search(sized.mesh, filter, memory.workspace, thin)
    outcomes = batch.summary[:, OUTCOME]
    outcomes[(thin.summary[:, OUTCOME] == TOO_FAR) & (outcomes == COMPLETE)] = TOO_FAR
    outcomes[(thin.summary[:, OUTCOME] == NO_WAY) & (outcomes < START_OFF_MESH)] = NO_WAY
    _widen(sized, memory, shared, batch, stretch)


def _solve_on_excerpt(
    search: Solver, stretch: float, mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch
) -> bool:
    memory = workspace.extra(_Memory)
    scratch, nearby, thin = memory.workspace.scratch, memory.nearby, memory.thin_batch(1)
    thin.max_cost = batch.max_cost
    scratch.fit(mesh)
    nearby.fit(mesh)
    for reach in _REACHES:
        if sized := size_excerpt(mesh, filter, scratch, nearby, memory.excerpt, thin, batch, reach):
            sized.mesh.version += 1  # its memory is used again
            scratch.fit(sized.mesh)
            nearby.fit(sized.cut)
            search(sized.mesh, filter, memory.workspace, thin)
            batch.summary[0, OUTCOME] = thin.summary[0, OUTCOME]
            _widen(
                sized,
                memory,
                (mesh, sized.cut, sized.mesh, sized.cuts, filter, scratch, nearby),
                batch,
                stretch,
            )
            if (
                batch.summary[0, OUTCOME] == COMPLETE
                and batch.summary[0, COST] <= filter.cheapest * memory.excerpt.longest
            ):
                return True
    return False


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


def free_places(
    mesh: Mesh, filter: Filter, workspace: Workspace, points: Floats, reach: float
) -> tuple[Mesh, Ints, Floats]:
    """The sized mesh, and for each point its triangle there, negative if it has no room, and its place."""
    sized, memory, shared = _ready(mesh, filter, workspace)
    thin = memory.thin_batch(len(points))
    place_starts(*shared, memory.free, thin, PathBatch.of(np.tile(points, 2), reach))
    return sized.mesh, thin.start_triangles.copy(), as_complex(thin.ends)


def _ready(mesh: Mesh, filter: Filter, workspace: Workspace) -> tuple[Sized, _Memory, _Shared]:
    sized, memory = sized_mesh(mesh, filter), workspace.extra(_Memory)
    memory.workspace.scratch.fit(sized.mesh)
    memory.nearby.fit(sized.cut)
    return (
        sized,
        memory,
        (mesh, sized.cut, sized.mesh, sized.cuts, filter, memory.workspace.scratch, memory.nearby),
    )

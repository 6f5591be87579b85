"""The methods "astar" and "unity". Each case has a kernel of its own, so that only what is used compiles."""

from navmesh.kernels import kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.astar.heuristic import choose_targets
from navmesh.paths.astar.search import next_leg, search
from navmesh.paths.batch import PathBatch, add_leg
from navmesh.paths.ends import answer_queries, settle_for_nearest
from navmesh.paths.funnel import funnel, pull_taut
from navmesh.paths.straight import add_straight_path
from navmesh.paths.weighted.refraction import leg_cost
from navmesh.paths.weighted.solving import solve_weighted
from navmesh.query.filters import ANY_COST, Filter
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace


def solve_astar(mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
    scratch = workspace.scratch
    if filter.is_uniform:
        batch.run(_astar_on_even_ground, mesh, filter, scratch)
    else:
        solve_weighted(mesh, filter, workspace, batch, is_thorough=False)


def solve_unity(mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch) -> None:
    batch.run(_unity, mesh, filter, workspace.scratch)


@subkernel
def _search_or_settle(
    mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch, midpoints: bool
) -> None:
    """Find a way to the goal, or else to the nearest point that the mask lets one reach."""
    for attempt in range(2):
        if attempt > 0 or midpoints or len(mesh.connections) == 0:
            choose_targets(mesh, filter, scratch, not midpoints)
        if search(mesh, filter, scratch, midpoints):
            break
        settle_for_nearest(mesh, filter, scratch, batch)


@kernel
def _astar_on_even_ground(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> None:
    answer_queries(_find_astar_path, mesh, filter, scratch, None, batch)


@kernel
def _unity(mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> None:
    answer_queries(_find_unity_path, mesh, filter, scratch, None, batch)


@subkernel
def _find_astar_path(mesh: Mesh, filter: Filter, scratch: Scratch, _: None, batch: PathBatch) -> bool:
    if add_straight_path(mesh, filter, scratch, batch):
        return True
    _search_or_settle(mesh, filter, scratch, batch, False)
    while next_leg(mesh, filter, scratch):
        add_leg(mesh, filter, scratch, batch, filter.cheapest * pull_taut(mesh, filter, scratch, ANY_COST))
    return True


@subkernel
def _find_unity_path(mesh: Mesh, filter: Filter, scratch: Scratch, _: None, batch: PathBatch) -> bool:
    _search_or_settle(mesh, filter, scratch, batch, True)
    while next_leg(mesh, filter, scratch):
        length = funnel(mesh, scratch)
        cost = filter.cheapest * length if filter.is_uniform else leg_cost(mesh, filter, scratch)
        add_leg(mesh, filter, scratch, batch, cost)
    return True

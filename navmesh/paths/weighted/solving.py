"""Answering a batch of path queries over unequal costs."""

import math

from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import NONE
from navmesh.kernels import Bundle, kernel, part, scalar, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.paths.astar.heuristic import admit_all_targets, choose_targets
from navmesh.paths.batch import COMPLETE, MASKED_OFF, PathBatch, add_leg
from navmesh.paths.ends import answer_queries, settle_for_nearest
from navmesh.paths.straight import add_straight_path
from navmesh.paths.weighted.fronts import Fronts
from navmesh.paths.weighted.refraction import refract
from navmesh.paths.weighted.search import next_leg, search
from navmesh.paths.weighted.skirting import add_skirting_path, keep_cheapest
from navmesh.paths.weighted.sliding import Leg
from navmesh.query.filters import Filter, connection_cost
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace

# For `Fronts`: the step tolerance, the path tolerance and the heuristic's weight.
_QUICK = 0.15, 0.005, 1.15
_FINE = 0.005, 1e-6, 1.0


class Weighted(Bundle):
    fronts: Fronts = part(Fronts)
    leg: Leg = part(Leg)
    cheap: Filter = part(Filter)  # see skirting.py
    is_thorough: bool = scalar(bool)


def solve_weighted(
    mesh: Mesh, filter: Filter, workspace: Workspace, batch: PathBatch, is_thorough: bool
) -> None:
    """`is_thorough` is for the method "shortest"."""
    scratch, memory = workspace.scratch, workspace.extra(Weighted)
    memory.is_thorough = is_thorough
    memory.cheap.at_least(AREA_COUNT, "cost")

    def solve_with_room(_: PathBatch) -> None:
        memory.fronts.fit(mesh)
        memory.leg.fit(scratch, len(memory.fronts.fronts))
        _solve(mesh, filter, scratch, memory, batch)

    batch.run(solve_with_room)


@kernel
def _solve(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Weighted, batch: PathBatch) -> None:
    keep_cheapest(filter, memory.cheap)
    answer_queries(_find_path, mesh, filter, scratch, memory, batch)


@subkernel
def _find_path(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Weighted, batch: PathBatch) -> bool:
    fronts = memory.fronts
    if add_straight_path(mesh, filter, scratch, batch):
        return True
    choose_targets(mesh, filter, scratch, True)
    # A radius would widen such a path into the very ground that it goes round.
    may_skirt = not memory.is_thorough and filter.clearance == 0
    if may_skirt and add_skirting_path(mesh, memory.cheap, scratch, batch):
        return True
    _search_or_settle(mesh, filter, scratch, memory, batch)
    if memory.is_thorough and not fronts.is_full:
        _search_again(mesh, filter, scratch, memory)
    if fronts.is_full:
        batch.is_full = True
        return False
    while next_leg(mesh, scratch, fronts, memory.leg):
        add_leg(mesh, filter, scratch, batch, refract(mesh, filter, scratch, memory.leg))
    return True


@subkernel
def _search_or_settle(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: Weighted, batch: PathBatch
) -> None:
    """Find a way to the goal, or else to the nearest point that the mask lets one reach."""
    ends = scratch.ends
    for attempt in range(3):
        if _search_quickly(mesh, filter, scratch, memory) or memory.fronts.is_full:
            return
        if attempt == 0:
            settle_for_nearest(mesh, filter, scratch, batch)
        else:  # the start was given on forbidden ground
            ends.goal, ends.goal_triangle = ends.start, ends.start_triangle
            ends.outcome = MASKED_OFF if ends.outcome == COMPLETE else ends.outcome
        choose_targets(mesh, filter, scratch, True)


@subkernel
def _search_quickly(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Weighted) -> bool:
    fronts = memory.fronts
    fronts.step_tolerance, fronts.path_tolerance, fronts.weight = _QUICK
    admit_all_targets(scratch)
    return search(mesh, filter, scratch, fronts, math.inf)


@subkernel
def _search_again(mesh: Mesh, filter: Filter, scratch: Scratch, memory: Weighted) -> None:
    """Look for a cheaper way than the one found, with fine tolerances and a heuristic that is a true bound."""
    fronts, cost = memory.fronts, 0.0
    while next_leg(mesh, scratch, fronts, memory.leg):
        cost += refract(mesh, filter, scratch, memory.leg)
        if scratch.corridor.connection != NONE:
            cost += connection_cost(filter, mesh.connections[scratch.corridor.connection])
    choose_targets(mesh, filter, scratch, False)
    fronts.step_tolerance, fronts.path_tolerance, fronts.weight = _FINE
    if not (search(mesh, filter, scratch, fronts, cost) or fronts.is_full):
        choose_targets(mesh, filter, scratch, True)
        _search_quickly(mesh, filter, scratch, memory)

"""The methods "astar" and "unity". Each case has a kernel of its own, so that only what is used compiles."""

from navmesh.kernels import entry_point, kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filter import ANY_COST, Rules
from navmesh.query.path_batch import Batch, add_leg, finish_query, next_query, settle_for_nearest
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace
from navmesh.search.astar.search import next_leg, search
from navmesh.search.funnel import funnel, pull_taut
from navmesh.search.weighted.refraction import Stretches, leg_cost, refract


def solve_astar(mesh: Mesh, rules: Rules, workspace: Workspace, batch: Batch) -> None:
    scratch = workspace.scratch
    if rules.is_uniform:
        batch.run(entry_point(_astar_on_even_ground, Mesh, Rules, Scratch, Batch), mesh, rules, scratch)
    else:
        parts = workspace.extra(Stretches)
        parts.fit(scratch)
        solve = entry_point(_astar_across_costs, Mesh, Rules, Scratch, Stretches, Batch)
        batch.run(solve, mesh, rules, scratch, parts)


def solve_unity(mesh: Mesh, rules: Rules, workspace: Workspace, batch: Batch) -> None:
    batch.run(entry_point(_unity, Mesh, Rules, Scratch, Batch), mesh, rules, workspace.scratch)


@subkernel
def search_or_settle(mesh: Mesh, rules: Rules, scratch: Scratch, batch: Batch, midpoints: bool) -> None:
    """Find a way to the goal, or else to the nearest point that the mask lets one reach."""
    for _ in range(2):
        if search(mesh, rules, scratch, midpoints):
            break
        settle_for_nearest(mesh, rules, scratch, batch)


@kernel
def _astar_on_even_ground(mesh: Mesh, rules: Rules, scratch: Scratch, batch: Batch) -> None:
    while next_query(mesh, rules, scratch, batch):
        search_or_settle(mesh, rules, scratch, batch, False)
        while next_leg(mesh, rules, scratch):
            add_leg(mesh, rules, scratch, batch, rules.cheapest * pull_taut(mesh, rules, scratch, ANY_COST))
        finish_query(scratch, batch)


@kernel
def _astar_across_costs(mesh: Mesh, rules: Rules, scratch: Scratch, parts: Stretches, batch: Batch) -> None:
    while next_query(mesh, rules, scratch, batch):
        search_or_settle(mesh, rules, scratch, batch, False)
        while next_leg(mesh, rules, scratch):
            refract(mesh, rules, scratch, parts)
            add_leg(mesh, rules, scratch, batch, leg_cost(mesh, rules, scratch))
        finish_query(scratch, batch)


@kernel
def _unity(mesh: Mesh, rules: Rules, scratch: Scratch, batch: Batch) -> None:
    while next_query(mesh, rules, scratch, batch):
        search_or_settle(mesh, rules, scratch, batch, True)
        while next_leg(mesh, rules, scratch):
            length = funnel(mesh, scratch)
            cost = rules.cheapest * length if rules.is_uniform else leg_cost(mesh, rules, scratch)
            add_leg(mesh, rules, scratch, batch, cost)
        finish_query(scratch, batch)

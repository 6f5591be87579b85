"""Finding paths. Every query is snapped to the mesh (ends.py), searched, and straightened.

The default method guesses, and then proves. A quick search finds a way, which is straightened. A search with true
lower bounds then looks only for a way that is over 5% cheaper. Nearly always it ends at once, and if it does find one,
that is the answer. Each kind of ground has a kernel of its own, so that only what is used compiles.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import greater, lesser, norm
from navmesh.geometry.tolerances import RELATIVE
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths import astar, overlay, polyanya, wavefronts
from navmesh.paths.batch import PathBatch, add_leg, erase_path, ground_cost
from navmesh.paths.ends import FOUND, HALTED, NOT_FOUND, answer_queries
from navmesh.paths.funnel import corridor_length, funnel, pull_taut
from navmesh.paths.heuristic import aim, aim_by_landmarks, bound_from, rule_out_links
from navmesh.paths.memory import PathMemory
from navmesh.paths.refraction import refract
from navmesh.paths.slopes.mending import mend_for_slopes, seen_from_above
from navmesh.paths.walking import leg_cost
from navmesh.query.filters import ANY_COST, Filter, connection_cost, cost_of
from navmesh.query.ray import can_see
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace

Solver = Callable[[Mesh, Filter, Workspace, PathBatch], None]

# How many times the cheapest a path may cost. The finest tolerance can add to these, and stays within 5% and 1%.
ASTAR_STRETCH, SHORTEST_STRETCH = 1.0489, 1.0089
TOLERANCES = 0.04, 0.007, 0.001  # of the wavefronts, in the order that they are tried
PROOF_TOLERANCE = 0.2  # a front seldom falls short by much of its tolerance, and a proof needs no path
_DIRECT = 1.1  # over unequal costs, A* looks as far as this many times the straight line, and a little more
_NEAR = 0.15  # of the two ends' triangles' perimeters together
_NEAR_DETOUR = 1.6  # times the straight line, that is tried first for so near a goal
_PLAIN_STEPS = 30.0  # that interval search takes before it places the goal closely among the landmarks


def solve_with(
    kernels: tuple[Any, Any],
    stretch: float,
    mesh: Mesh,
    filter: Filter,
    workspace: Workspace,
    batch: PathBatch,
) -> None:
    """Answers a batch by one of two kernels: the first over ground of one cost, the second over unequal costs.

    `stretch` is how many times the cheapest a path may cost.
    """
    memory = workspace.extra(PathMemory)
    memory.stretch = stretch
    batch.run(_call, kernels[not filter.is_uniform], mesh, filter, workspace.scratch, memory)
    if memory.has_grown:
        memory.shrink(mesh)


def _call(
    answer: Any, mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch
) -> None:
    """Runs a kernel until it ends or pauses, and then does what it has paused for."""
    memory.fit(mesh, filter, scratch)
    answer(mesh, filter, scratch, memory, batch)
    if batch.is_paused:
        memory.resume(mesh, filter, scratch, batch)


@kernel
def _over_even_ground(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch
) -> None:
    answer_queries(_find_along_even_ground, mesh, filter, scratch, memory, batch)


@kernel
def _over_unequal_costs(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch
) -> None:
    answer_queries(_find_along_unequal_costs, mesh, filter, scratch, memory, batch)


@kernel
def _as_unity(mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch) -> None:
    answer_queries(_find_as_unity, mesh, filter, scratch, memory, batch)


EVEN_OR_UNEQUAL = _over_even_ground, _over_unequal_costs
POINT_SOLVERS: dict[str, Solver] = {
    "astar": partial(solve_with, EVEN_OR_UNEQUAL, ASTAR_STRETCH),
    "shortest": partial(solve_with, EVEN_OR_UNEQUAL, SHORTEST_STRETCH),
    "unity": partial(solve_with, (_as_unity, _as_unity), math.inf),
}


@subkernel
def _find_along_even_ground(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch
) -> int:
    """Finds the path at hand over ground of one cost: first as seen from above, then with its slopes."""
    verdict = _find_over_even_ground(mesh, filter, scratch, memory, batch)
    return mend_for_slopes(mesh, filter, scratch, memory, batch, verdict)


@subkernel
def _find_along_unequal_costs(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch
) -> int:
    """Finds the path at hand over unequal costs: first as seen from above, then with its slopes."""
    verdict = _find_over_unequal_costs(mesh, filter, scratch, memory, batch)
    return mend_for_slopes(mesh, filter, scratch, memory, batch, verdict)


@subkernel
def _find_over_even_ground(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch
) -> int:
    """Writes a path over ground of one cost, seen from above, and returns FOUND, NOT_FOUND or HALTED."""
    ends, heuristic = scratch.ends, memory.heuristic
    aim(heuristic, scratch)
    if _add_straight_path(mesh, filter, scratch, memory, batch):
        return FOUND

    # Guess, unless a shortcut is likely to beat any walk: the quick search is blind to them.
    has_guess = memory.stretch >= ASTAR_STRETCH and heuristic.shortcut_floor >= norm(ends.goal - ends.start)
    if has_guess:
        if astar.find_way(mesh, filter, scratch, memory.astar, False, ends.max_cost):
            while astar.next_leg(mesh, filter, scratch, memory.astar.pool):
                add_leg(
                    mesh, filter, scratch, batch, filter.cheapest * pull_taut(mesh, filter, scratch, ANY_COST)
                )
        elif not memory.astar.has_given_up:
            return NOT_FOUND
        has_guess = not memory.astar.has_given_up and batch.cost <= ends.max_cost

    # Prove it, or find the shortest way.
    cutoff = _cutoff(mesh, filter, scratch, memory, batch, has_guess)
    if has_guess and _is_settled_at_start(mesh, filter, scratch, memory, batch, cutoff):
        return _verdict(memory, batch, True)
    if polyanya.find_shortest(
        mesh, filter, scratch, memory.visibility, memory.intervals, cutoff, _PLAIN_STEPS
    ):
        erase_path(batch)
        while polyanya.next_leg(mesh, filter, scratch, memory.intervals):
            add_leg(mesh, filter, scratch, batch, filter.cheapest * corridor_length(scratch))
        memory.bound = batch.cost
        return _verdict(memory, batch, True)
    return _verdict(memory, batch, has_guess)


@subkernel
def _find_over_unequal_costs(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch
) -> int:
    """Writes a path over unequal costs, seen from above, and returns FOUND, NOT_FOUND or HALTED."""
    ends, heuristic, fronts, leg = scratch.ends, memory.heuristic, memory.fronts, memory.leg
    aim(heuristic, scratch)
    if _add_straight_path(mesh, filter, scratch, memory, batch):
        return FOUND

    # A near goal needs no guess, and so no clusters, which an edit there would have to build again.
    has_guess = memory.stretch >= ASTAR_STRETCH and norm(ends.goal - ends.start) >= memory.nearest_guessed
    has_guess = has_guess and not memory.is_small
    near = _cost_of_near_way(mesh, filter, scratch) if has_guess else 0.0
    if has_guess and near >= ends.max_cost:
        has_guess = False
    elif has_guess and near > 0 and _add_cheapest(mesh, filter, scratch, memory, batch, near, True):
        return _verdict(memory, batch, True)

    # Guess, and try to prove it with the landmarks.
    if has_guess and not (memory.is_mostly_cheap and _add_direct_way(mesh, filter, scratch, memory, batch)):
        has_guess = overlay.find_way(mesh, filter, scratch, memory.overlay)
        while has_guess and overlay.next_leg(mesh, filter, scratch, memory.overlay, leg):
            add_leg(mesh, filter, scratch, batch, refract(mesh, filter, scratch, leg))
    if memory.overlay.is_full:
        return _verdict(memory, batch, False)
    has_guess = has_guess and batch.cost <= ends.max_cost
    cutoff = _cutoff(mesh, filter, scratch, memory, batch, has_guess)
    if has_guess and _is_settled_at_start(mesh, filter, scratch, memory, batch, cutoff):
        return _verdict(memory, batch, True)
    if (
        has_guess
        and heuristic.uses_landmarks
        and not wavefronts.find_cheapest(
            wavefronts.offer, None, mesh, filter, scratch, fronts, cutoff, PROOF_TOLERANCE
        )
    ):
        return _verdict(memory, batch, True)

    is_found = _add_cheapest(mesh, filter, scratch, memory, batch, cutoff, has_guess)
    return _verdict(memory, batch, is_found or has_guess)


@subkernel
def _add_cheapest(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    memory: PathMemory,
    batch: PathBatch,
    cutoff: float,
    must_beat: bool,
) -> bool:
    """Makes the wavefronts' way the path at hand, if they find one that seems to cost less than `cutoff`.

    With `must_beat`, it must really cost less. Returns whether it has replaced the path.
    """
    fronts, leg = memory.fronts, memory.leg
    # The way that they find depends on what steers them, so landmarks must not.
    aim(memory.heuristic, scratch)
    for tolerance in TOLERANCES:
        if not wavefronts.find_cheapest(
            wavefronts.offer, None, mesh, filter, scratch, fronts, cutoff, tolerance
        ):
            break
        cost = 0.0
        while wavefronts.next_leg(mesh, filter, scratch, fronts, leg):
            cost += refract(mesh, filter, scratch, leg)
            if scratch.corridor.connection != NONE:
                cost += connection_cost(filter, mesh.connections[scratch.corridor.connection])
        is_last = tolerance == TOLERANCES[2]
        if (cost < cutoff or (is_last and not must_beat)) and (
            cost <= memory.stretch * fronts.best or is_last
        ):
            erase_path(batch)
            while wavefronts.next_leg(mesh, filter, scratch, fronts, leg):
                add_leg(mesh, filter, scratch, batch, refract(mesh, filter, scratch, leg))
            memory.bound = fronts.best
            return True
    return False


@subkernel
def _add_direct_way(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch
) -> bool:
    """Guesses by A* over triangles, which needs no clusters. Returns False if it finds no fairly direct way."""
    ends = scratch.ends
    distance = norm(ends.goal - ends.start)
    limit = lesser(filter.cheapest * (_DIRECT * distance + _perimeters(mesh, scratch) / 2), ends.max_cost)
    if memory.heuristic.shortcut_floor < distance or not astar.find_way(
        mesh, filter, scratch, memory.astar, False, limit
    ):
        return False
    while astar.next_leg_over_costs(mesh, scratch, memory.astar.pool, memory.leg):
        add_leg(mesh, filter, scratch, batch, refract(mesh, filter, scratch, memory.leg))
    return True


@subkernel
def _cost_of_near_way(mesh: Mesh, filter: Filter, scratch: Scratch) -> float:
    """Returns what a fairly direct way may cost if the ends are only a few triangles apart, and else 0."""
    ends, distance = scratch.ends, norm(scratch.ends.goal - scratch.ends.start)
    if distance >= _NEAR * _perimeters(mesh, scratch):
        return 0.0
    rate = greater(cost_of(mesh, filter, ends.goal_triangle), cost_of(mesh, filter, ends.start_triangle))
    return _NEAR_DETOUR * lesser(rate, 4 * filter.cheapest) * distance


@subkernel
def _perimeters(mesh: Mesh, scratch: Scratch) -> float:
    """Returns the sum of the perimeters of the two ends' triangles, which tells how coarse the mesh is there."""
    total = 0.0
    for triangle in (scratch.ends.start_triangle, scratch.ends.goal_triangle):
        for edge in range(3 * triangle, 3 * triangle + 3):
            total += norm(mesh.xy[next_edge(edge)] - mesh.xy[edge])
    return total


@subkernel
def _find_as_unity(mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch) -> int:
    """Writes the path that our model of Unity's search finds, with no proof."""
    if not astar.find_way(mesh, filter, scratch, memory.astar, True, scratch.ends.max_cost):
        return NOT_FOUND
    while astar.next_leg(mesh, filter, scratch, memory.astar.pool):
        length = funnel(mesh, scratch)
        cost = filter.cheapest * length if filter.is_uniform else leg_cost(mesh, filter, scratch)
        add_leg(mesh, filter, scratch, batch, cost)
    return FOUND


@subkernel
def _add_straight_path(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch
) -> bool:
    """Answers with the straight line, if that is all on the cheapest ground and no link can beat it.

    Returns whether it has.
    """
    ends, corridor, rate = scratch.ends, scratch.corridor, filter.cheapest
    length = norm(ends.goal - ends.start)
    if not (
        length <= memory.heuristic.shortcut_floor
        and rate * length <= ends.max_cost
        and cost_of(mesh, filter, ends.start_triangle) == rate == cost_of(mesh, filter, ends.goal_triangle)
        and can_see(
            mesh, filter, scratch, ends.start_triangle, ends.start, ends.goal_triangle, ends.goal, rate
        )
    ):
        return False
    corridor.size, corridor.connection = scratch.trail.size, NONE
    for step in range(corridor.size):
        corridor.triangles[step] = scratch.trail.triangles[step]
    corridor.start, corridor.end, corridor.corner_count = ends.start, ends.goal, 2
    corridor.corners[0], corridor.corners[1] = ends.start, ends.goal
    corridor.corner_steps[0], corridor.corner_steps[1] = 0, corridor.size - 1
    add_leg(mesh, filter, scratch, batch, rate * length)
    memory.bound = batch.cost
    return True


@subkernel
def _cutoff(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch, has_guess: bool
) -> float:
    """Returns the cost, seen from above, that a way must beat to replace the guess or to be within `max_cost`."""
    memory.bound = math.inf
    if not has_guess:
        return scratch.ends.max_cost * (1 + RELATIVE) + mesh.touch
    return seen_from_above(mesh, filter, batch, ground_cost(mesh, filter, scratch, batch) / memory.stretch)


@subkernel
def _is_settled_at_start(
    mesh: Mesh, filter: Filter, scratch: Scratch, memory: PathMemory, batch: PathBatch, cutoff: float
) -> bool:
    """Returns whether no search from above is needed: the lower bound at the start already proves the guess.

    It also returns True where slopes cost so much that no such search could prove it, unless the search is quick and so
    gives the search over slopes a better guess.
    """
    ends, heuristic = scratch.ends, memory.heuristic
    if batch.is_full or (cutoff > batch.cost and (filter.climb > 0 or not filter.is_uniform)):
        memory.bound = 0.0
        return True
    if not heuristic.uses_landmarks:
        if filter.cheapest * bound_from(mesh, heuristic, ends.start_triangle, ends.start, 0.0) >= cutoff:
            return True
        aim_by_landmarks(mesh, heuristic, ends.goal_triangle)
    rule_out_links(mesh, heuristic, scratch, cutoff / filter.cheapest)
    return filter.cheapest * bound_from(mesh, heuristic, ends.start_triangle, ends.start, 0.0) >= cutoff


@subkernel
def _verdict(memory: PathMemory, batch: PathBatch, is_found: bool) -> int:
    """Returns FOUND, NOT_FOUND, or HALTED if a search ran out of memory.

    It pauses the batch if Python has work to do.
    """
    is_full = memory.intervals.is_full or memory.fronts.is_full or memory.overlay.is_full
    batch.is_paused = is_full or memory.heuristic.work >= memory.most_work
    return HALTED if is_full else FOUND if is_found else NOT_FOUND

"""Holding a disc's path to its bound.

The path of a point, pushed off the walls, is only a guess: the point may take a winding way, or a pavement that is
too narrow for the disc. Wavefronts that keep out of the walls' margins prove the guess good, or find a better way.
All that is from above. On slopes, the path is then held to its bound along the ground (slopes.py).
"""

from navmesh.kernels import kernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths import wavefronts
from navmesh.paths.batch import (
    COST,
    OUTCOME,
    TOO_FAR,
    PathBatch,
    add_leg,
    corner_of,
    erase_path,
    ground_cost,
    stops_before,
)
from navmesh.paths.clearance.discs import TangentPath
from navmesh.paths.clearance.following import follow_fronts
from navmesh.paths.clearance.margins import offer_with_room
from navmesh.paths.clearance.nearby import Nearby, forget
from navmesh.paths.clearance.pieces import Cuts
from navmesh.paths.clearance.slopes import mend_disc_for_slopes
from navmesh.paths.clearance.widening import Shared, finish_widened, widen, widen_better
from navmesh.paths.find import PROOF_TOLERANCE
from navmesh.paths.heuristic import aim, look_round_goal, rule_out_links
from navmesh.paths.memory import PathMemory
from navmesh.paths.refraction import pull_between_crossings
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch

_TOLERANCES = 0.03, 0.003
_MOST_LOST = 1.01  # the finest way's cost as a disc walks it, over its bound


@kernel
def widen_and_prove(
    mesh: Mesh,
    cut: Mesh,
    sized: Mesh,
    cuts: Cuts,
    filter: Filter,
    scratch: Scratch,
    nearby: Nearby,
    tangents: TangentPath,
    memory: PathMemory,
    thin: PathBatch,
    better: PathBatch,
    batch: PathBatch,
) -> None:
    """As `widen_paths`, but each path costs at most `memory.stretch` times the cheapest. `better` is for one query."""
    shared = mesh, cut, sized, cuts, filter, scratch, nearby, tangents
    while batch.done < len(batch.ends) and not (batch.is_full or batch.is_paused):
        _widen_and_prove_from_above(shared, memory, thin, better, batch)
        is_full = tangents.is_full or memory.fronts.is_full or better.is_full
        if mesh.has_slopes and not is_full and _has_whole_way(thin, batch):
            cost = ground_cost(mesh, filter, scratch, batch)
            _set_ends(scratch, memory, thin, batch)
            memory.bound = thin.summary[batch.done, COST] if filter.is_uniform else 0.0
            is_full = not mend_disc_for_slopes(shared, memory, better, batch)
            batch.is_paused = batch.is_paused or is_full
            if not (is_full or batch.is_full) and ground_cost(mesh, filter, scratch, batch) > cost:
                _widen_and_prove_from_above(shared, memory, thin, better, batch)
        if is_full or tangents.is_full or better.is_full:
            batch.is_full = True
        else:
            finish_widened(mesh, filter, scratch, batch)


@subkernel
def _widen_and_prove_from_above(
    shared: Shared, memory: PathMemory, thin: PathBatch, better: PathBatch, batch: PathBatch
) -> None:
    filter, tangents = shared[4], shared[7]
    widen(shared, thin, batch.done, batch)
    cutoff = min(batch.cost / memory.stretch, batch.max_cost)
    # Over ground of one cost, the point's path is the shortest, and so no disc's is shorter.
    is_proved = filter.is_uniform and cutoff <= thin.summary[batch.done, COST]
    if not (is_proved or tangents.is_full) and _has_whole_way(thin, batch):
        _prove_or_better(shared, memory, thin, better, batch, cutoff)
        batch.is_paused = memory.fronts.is_full or memory.heuristic.work >= memory.most_work


@subkernel
def _has_whole_way(thin: PathBatch, batch: PathBatch) -> bool:
    return (
        batch.corner_count > stops_before(batch, batch.done)[0]
        and thin.summary[batch.done, OUTCOME] != TOO_FAR
    )


@subkernel
def _set_ends(scratch: Scratch, memory: PathMemory, thin: PathBatch, batch: PathBatch) -> None:
    """Give the scratch the ends of the point's path, and aim the heuristic."""
    ends, (first, first_step), (stop, step_stop) = (
        scratch.ends,
        stops_before(thin, batch.done),
        stops_before(thin, batch.done + 1),
    )
    ends.start, ends.start_triangle = corner_of(thin, first)[0], thin.corridor[first_step]
    ends.goal, ends.goal_triangle = corner_of(thin, stop - 1)[0], thin.corridor[step_stop - 1]
    ends.max_cost = batch.max_cost
    aim(memory.heuristic, scratch)


@subkernel
def _prove_or_better(
    shared: Shared,
    memory: PathMemory,
    thin: PathBatch,
    better: PathBatch,
    batch: PathBatch,
    cutoff: float,
) -> None:
    """Put a path that costs less than `cutoff` in place of the one at hand, if there is one."""
    _, cut, sized, _, filter, scratch, nearby, tangents = shared
    fronts, query = memory.fronts, batch.done
    _set_ends(scratch, memory, thin, batch)
    if _is_proved(shared, memory, cutoff, thin.summary[query, COST]):
        return
    aim(memory.heuristic, scratch)  # the way that wavefronts find must not depend on the landmarks

    has_lost_guess = False
    for tolerance in _TOLERANCES:
        forget(nearby)
        if not wavefronts.find_cheapest(
            offer_with_room, (cut, nearby), sized, filter, scratch, fronts, cutoff, tolerance
        ):
            break
        _widen_found(shared, memory, better, batch)
        has_lost_guess = True
        is_last = tolerance == _TOLERANCES[1]
        if is_last and batch.cost > _MOST_LOST * fronts.best:
            # Pushed off a wall, the path has met dearer ground. The fronts' own steps keep off both.
            loose = batch.cost
            if not follow_fronts(shared, fronts, batch) or loose < batch.cost:
                _widen_found(shared, memory, better, batch)
        is_close = is_last or batch.cost <= memory.stretch * fronts.best
        if tangents.is_full or better.is_full or (batch.cost < cutoff and is_close):
            return
    if has_lost_guess:
        widen(shared, thin, query, batch)


@subkernel
def _is_proved(shared: Shared, memory: PathMemory, cutoff: float, points_cost: float) -> bool:
    """Whether quick searches show that no way costs less than `cutoff`. A point has a way that costs `points_cost`."""
    _, cut, sized, _, filter, scratch, nearby, _ = shared
    fronts, has_landmarks = memory.fronts, len(memory.heuristic.landmarks.distances) > 0
    if has_landmarks:
        look_round_goal(sized, memory.heuristic, scratch.ends.goal_triangle)
        rule_out_links(sized, memory.heuristic, scratch, cutoff / filter.cheapest)
    # A point's fronts are several times as quick as a disc's, and no disc has a cheaper way than a point.
    for tolerance in (PROOF_TOLERANCE, _TOLERANCES[0]):
        if points_cost >= cutoff:
            is_beaten = wavefronts.find_cheapest(
                wavefronts.offer, None, sized, filter, scratch, fronts, cutoff, tolerance
            )
        elif has_landmarks:
            forget(nearby)
            is_beaten = wavefronts.find_cheapest(
                offer_with_room, (cut, nearby), sized, filter, scratch, fronts, cutoff, tolerance
            )
        else:
            return False
        if not is_beaten:
            return True
    return False


@subkernel
def _widen_found(shared: Shared, memory: PathMemory, better: PathBatch, batch: PathBatch) -> None:
    """Make the way that the wavefronts found the path at hand."""
    _, _, sized, _, filter, scratch, _, _ = shared
    erase_path(better)
    while wavefronts.next_leg(sized, filter, scratch, memory.fronts, memory.leg):
        pull_between_crossings(sized, filter, scratch, memory.leg)
        add_leg(sized, filter, scratch, better, 0.0)
    widen_better(shared, better, batch, True)

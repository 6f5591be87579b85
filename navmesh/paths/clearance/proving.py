"""Holds a disc's path to its bound.

The path of a point, pushed off the walls, is only a guess: the point may take a winding way, or a pavement that is
too narrow for the disc. Wavefronts that keep out of the walls' margins prove the guess good, or find a better way.
All that is seen from above. On slopes, the path is then held to its bound along the ground (slopes.py).
"""

from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import nearest_on_segment, norm, scaled, segment_distance
from navmesh.kernels import kernel, subkernel
from navmesh.paths import wavefronts
from navmesh.paths.batch import (
    COST,
    OUTCOME,
    TOO_FAR,
    PathBatch,
    add_corner,
    add_link,
    add_step,
    corner_of,
    erase_path,
    ground_cost,
    stops_before,
)
from navmesh.paths.clearance.guessing import add_found_way, find_way_with_room, write_guess
from navmesh.paths.clearance.memory import DiscSearch
from navmesh.paths.clearance.nearby import forget, include, is_clear, spread
from navmesh.paths.clearance.slopes import mend_disc_for_slopes
from navmesh.paths.clearance.widening import finish_widened, widen_candidate
from navmesh.paths.find import PROOF_TOLERANCE
from navmesh.paths.heuristic import aim, look_round_goal, rule_out_links
from navmesh.paths.walking import add_walk
from navmesh.query.filters import ANY_COST
from navmesh.query.ray import trace

_COARSE_TOLERANCE, _FINE_TOLERANCE = 0.03, 0.003
_MOST_LOST = 1.01  # the finest way's cost as a disc walks it, over its bound

_LEAST_ROOM = 0.991  # of the clearance, that a path must keep
_MOST_BENDS = 32  # that are added to one step


@kernel
def widen_and_prove(search: DiscSearch, batch: PathBatch) -> None:
    """Answers a batch from the point's paths, so that each costs at most `memory.stretch` times the cheapest."""
    real, filter, scratch, memory = search.real, search.filter, search.scratch, search.memory
    while batch.done < len(batch.ends) and not (batch.is_full or batch.is_paused):
        _widen_and_prove_from_above(search, batch)
        is_full = _is_out_of_room(search)
        if real.has_slopes and not is_full and _has_whole_way(search, batch):
            cost = ground_cost(real, filter, scratch, batch)
            _set_ends(search, batch)
            memory.bound = search.point_batch.summary[batch.done, COST] if filter.is_uniform else 0.0
            is_full = not mend_disc_for_slopes(search, batch)
            batch.is_paused = batch.is_paused or is_full
            if not (is_full or batch.is_full) and ground_cost(real, filter, scratch, batch) > cost:
                _widen_and_prove_from_above(search, batch)
        if is_full or _is_out_of_room(search):
            batch.is_full = True
        else:
            finish_widened(search, batch)


@subkernel
def _is_out_of_room(search: DiscSearch) -> bool:
    return search.tangents.is_full or search.memory.fronts.is_full or search.candidate.is_full


@subkernel
def _widen_and_prove_from_above(search: DiscSearch, batch: PathBatch) -> None:
    """Writes a path that keeps its bound if slopes are not counted."""
    memory = search.memory
    write_guess(search, batch)
    cutoff = min(batch.cost / memory.stretch, batch.max_cost)
    # Over ground of one cost, the point's path is the shortest, and so no disc's is shorter.
    is_proved = search.filter.is_uniform and cutoff <= search.point_batch.summary[batch.done, COST]
    if not (is_proved or batch.is_full or _is_out_of_room(search)) and _has_whole_way(search, batch):
        _set_ends(search, batch)
        if not _is_proved(search, cutoff, search.point_batch.summary[batch.done, COST]):
            _replace_if_beaten(search, batch, cutoff)
    batch.is_paused = memory.fronts.is_full or memory.heuristic.work >= memory.most_work


@subkernel
def _has_whole_way(search: DiscSearch, batch: PathBatch) -> bool:
    """Returns whether the query at hand has a path, and `max_cost` has not cut the point's short."""
    return (
        batch.corner_count > stops_before(batch, batch.done)[0]
        and search.point_batch.summary[batch.done, OUTCOME] != TOO_FAR
    )


@subkernel
def _set_ends(search: DiscSearch, batch: PathBatch) -> None:
    """Gives the scratch the ends of the point's path, and aims the heuristic."""
    ends, point_batch = search.scratch.ends, search.point_batch
    first, first_step = stops_before(point_batch, batch.done)
    stop, step_stop = stops_before(point_batch, batch.done + 1)
    ends.start, ends.start_triangle = corner_of(point_batch, first)[0], point_batch.corridor[first_step]
    ends.goal, ends.goal_triangle = corner_of(point_batch, stop - 1)[0], point_batch.corridor[step_stop - 1]
    ends.max_cost = batch.max_cost
    aim(search.memory.heuristic, search.scratch)


@subkernel
def _is_proved(search: DiscSearch, cutoff: float, point_cost: float) -> bool:
    """Returns whether quick searches show that no way costs less than `cutoff`. The point's costs `point_cost`."""
    walled, filter, scratch, heuristic = search.walled, search.filter, search.scratch, search.memory.heuristic
    has_landmarks = len(heuristic.landmarks.distances) > 0
    if has_landmarks:
        look_round_goal(walled, heuristic, scratch.ends.goal_triangle)
        rule_out_links(walled, heuristic, scratch, cutoff / filter.cheapest)
    # A point's fronts are several times as quick as a disc's, and no disc has a cheaper way than a point.
    for tolerance in (PROOF_TOLERANCE, _COARSE_TOLERANCE):
        if point_cost >= cutoff:
            is_beaten = wavefronts.find_cheapest(
                wavefronts.offer, None, walled, filter, scratch, search.memory.fronts, cutoff, tolerance
            )
        else:
            is_beaten = not has_landmarks or find_way_with_room(search, cutoff, tolerance)
        if not is_beaten:
            return True
    return False


@subkernel
def _replace_if_beaten(search: DiscSearch, batch: PathBatch, cutoff: float) -> None:
    """Puts a path that costs less than `cutoff` in place of the guess, if there is one."""
    memory, has_lost_guess = search.memory, False
    aim(memory.heuristic, search.scratch)  # the way that wavefronts find must not depend on the landmarks
    for tolerance in (_COARSE_TOLERANCE, _FINE_TOLERANCE):
        if not find_way_with_room(search, cutoff, tolerance):
            break
        _widen_found_way(search, batch)
        has_lost_guess, is_last = True, tolerance == _FINE_TOLERANCE
        if batch.cost > (_MOST_LOST if is_last else memory.stretch) * memory.fronts.best:
            # Pushed off a wall, the path has met dearer ground. The fronts' own steps keep off both.
            widened_cost = batch.cost
            if not _follow_fronts(search, batch) or widened_cost < batch.cost:
                _widen_found_way(search, batch)
        is_close = is_last or batch.cost <= memory.stretch * memory.fronts.best
        if _is_out_of_room(search) or (batch.cost < cutoff and is_close):
            return
    if has_lost_guess and not _is_out_of_room(search):
        write_guess(search, batch)


@subkernel
def _widen_found_way(search: DiscSearch, batch: PathBatch) -> None:
    """Makes the way that the wavefronts found the path at hand."""
    erase_path(search.candidate)
    add_found_way(search)
    widen_candidate(search, batch, True)


@subkernel
def _follow_fronts(search: DiscSearch, batch: PathBatch) -> bool:
    """Makes the wavefronts' own steps the path at hand. Returns False if they cannot be kept off the walls.

    That path has more corners than a widened one, but meets no dearer ground than the fronts did.
    """
    mesh, walled, cuts, filter = search.real, search.walled, search.cuts, search.filter
    scratch, fronts = search.scratch, search.memory.fronts
    erase_path(batch)
    front, triangle = fronts.fronts[0], NONE + 0
    corner = here = front.crossing  # the last corner, and how far the path runs straight from it
    while True:
        if triangle == NONE:
            triangle, corner, here = cuts.origin[front.triangle] + 0, front.crossing, front.crossing
            add_corner(mesh, batch, corner, triangle, add_step(batch, triangle))
        following = fronts.fronts[max(front.child, 0)]
        link = NONE if front.child == NONE else following.connection + 0
        end = scratch.ends.goal if front.child == NONE else following.crossing
        end -= 0j if link == NONE else walled.connections[link].offset
        piece, bends = front.triangle + 0, 0
        while here != end:
            piece, stop = _clear_step(search, piece, here, end)
            bends += 1
            if piece == NONE or bends > _MOST_BENDS:
                return False
            if segment_distance(corner, stop, here) > mesh.touch and norm(stop - here) > mesh.touch:
                triangle, corner = add_walk(mesh, filter, scratch, batch, triangle, corner, here), here
            here = stop
        if (link != NONE or front.child == NONE) and norm(end - corner) > mesh.touch:
            add_walk(mesh, filter, scratch, batch, triangle, corner, end)
        if front.child == NONE:
            return True
        if link != NONE:
            add_link(walled, filter, batch, link)
            triangle = NONE
        front = following


@subkernel
def _clear_step(search: DiscSearch, piece: int, start: complex, end: complex) -> tuple[int, complex]:
    """Returns the piece and the point to which a step toward `end` leads, bent round the corners that it grazes.

    The piece is NONE if there is no room for that.
    """
    cut, filter, scratch, nearby = search.cut, search.filter, search.scratch, search.nearby
    room = _LEAST_ROOM * filter.clearance
    for _ in range(_MOST_BENDS):
        forget(nearby)
        include(nearby, piece)
        spread(cut, nearby, start, end, room, True)
        least, bend = room, end
        for index in range(nearby.wall_count):
            for corner in (nearby.walls[index] + 0, next_edge(nearby.walls[index])):
                away = nearest_on_segment(start, end, cut.xy[corner]) - cut.xy[corner]
                if 0 < norm(away) < least:
                    least, bend = norm(away), cut.xy[corner] + scaled(away, filter.clearance / norm(away))
        if bend == end:
            last, wall, _ = trace(cut, filter, scratch, piece, start, end, ANY_COST)
            return (last + 0 if wall == NONE and is_clear(cut, nearby, end, room) else NONE), end
        end = bend
    return NONE, end

"""Turns the path of a point on the walled mesh into the path of a disc on the real one.

A bend that is not at a corner, such as one on a cost border, is a pin. The tangent path is tightened from each pin to
the next. A pin without room gives way to the nearest places on the path that have it.
"""

import math

from navmesh.geometry.halfedges import NONE, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, lerp, norm, segment_distance
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import contains
from navmesh.paths.batch import (
    CORNER_STOP,
    EXPANDED,
    LINK,
    OUTCOME,
    START_OFF_MESH,
    STEP,
    STEP_STOP,
    PathBatch,
    add_corner,
    add_link,
    add_step,
    corner_of,
    counts_slopes,
    erase_path,
    finish_query,
    ground_cost,
    has_overflowed,
    stops_before,
)
from navmesh.paths.clearance.gaps import ARC_STEP, PLAIN
from navmesh.paths.clearance.margins import room_for
from navmesh.paths.clearance.memory import DiscSearch
from navmesh.paths.clearance.nearby import Nearby, has_room
from navmesh.paths.clearance.pieces import Cuts
from navmesh.paths.clearance.tangent_path import (
    TangentPath,
    corner_kind,
    list_discs,
    tighten,
    touch_point,
    turn_at,
)
from navmesh.paths.funnel import corner_at, funnel, pull_taut
from navmesh.paths.max_cost import cut_short
from navmesh.paths.walking import add_walk
from navmesh.query.filters import ANY_COST, Filter, cost_of
from navmesh.query.scratch import Scratch


@kernel
def widen_paths(search: DiscSearch, batch: PathBatch) -> None:
    """Answers the queries of `batch`, whose outcomes are already noted, from the point's paths."""
    while batch.done < len(batch.ends) and not batch.is_full:
        widen(search, search.point_batch, batch.done, batch)
        if search.tangents.is_full:
            batch.is_full = True
        else:
            finish_widened(search, batch)


@subkernel
def widen(search: DiscSearch, point_batch: PathBatch, query: int, batch: PathBatch) -> None:
    """Writes the path at hand in `batch` afresh, from one of the point's paths. It stops if `tangents` is full."""
    walled, filter, scratch, tangents = search.walled, search.filter, search.scratch, search.tangents
    erase_path(batch)
    first, steps = stops_before(point_batch, query)
    stop = (
        int(point_batch.summary[query, CORNER_STOP])
        if batch.summary[batch.done, OUTCOME] < START_OFF_MESH
        else first
    )
    scratch.ends.expanded = int(point_batch.summary[query, EXPANDED])
    while first < stop and not tangents.is_full:
        last = first
        while last + 1 < stop and point_batch.tags[last, LINK] == NONE:
            last += 1
        _widen_leg(search, point_batch, batch, first, last, steps)
        if last + 1 < stop and not tangents.is_full:
            add_link(walled, filter, batch, _connection_taken(walled, point_batch, last))
        first = last + 1


@subkernel
def widen_candidate(search: DiscSearch, batch: PathBatch, is_from_above: bool) -> None:
    """Writes the path at hand afresh from the candidate, unless that has overflowed."""
    candidate = search.candidate
    if not has_overflowed(candidate):
        summary, candidate.is_from_above = candidate.summary, is_from_above
        summary[0, CORNER_STOP], summary[0, STEP_STOP] = candidate.corner_count, candidate.step_count
        summary[0, EXPANDED] = search.scratch.ends.expanded
        widen(search, candidate, 0, batch)


@subkernel
def finish_widened(search: DiscSearch, batch: PathBatch) -> None:
    """Cuts the path at hand short if it has passed `max_cost`, and keeps it as the query's answer."""
    real, filter, scratch = search.real, search.filter, search.scratch
    scratch.ends.outcome = int(batch.summary[batch.done, OUTCOME])
    if ground_cost(real, filter, scratch, batch) > batch.max_cost and not has_overflowed(batch):
        cut_short(real, filter, scratch, batch)
    finish_query(real, filter, scratch, batch)


@subkernel
def _widen_leg(
    search: DiscSearch, point_batch: PathBatch, batch: PathBatch, first: int, last: int, steps: int
) -> None:
    """Widens the walk from corner `first` of `point_batch` to `last`. Its query's corridor begins at `steps`."""
    mesh, cut, cuts, filter = search.real, search.cut, search.cuts, search.filter
    scratch, nearby, tangents = search.scratch, search.nearby, search.tangents
    step, start = steps + point_batch.tags[first, STEP], _point(point_batch, first)
    triangle, has_pins = cuts.origin[point_batch.corridor[step]], False
    least_room = room_for(mesh, filter)  # a pin may lie just where a border meets a wall's margin
    add_corner(mesh, batch, start, triangle, add_step(batch, triangle))
    for corner in range(first + 1, last + 1):
        piece, bend = (
            point_batch.corridor[steps + point_batch.tags[corner, STEP]],
            _point(point_batch, corner),
        )
        if corner < last and (
            corner_kind(cut, cuts, piece, bend) != PLAIN
            or (not counts_slopes(mesh, point_batch) and _is_in_the_open(cut, filter, piece, bend))
        ):
            has_pins = has_pins or corner_kind(cut, cuts, piece, bend) == PLAIN
            continue
        has_pins = has_pins or corner < last
        fits = corner == last or has_room(cut, nearby, piece, bend, least_room)
        for way in range(0 if fits else -1, 2, 2):
            end_step, end = _pin_beside(cut, filter, nearby, point_batch, steps, corner, way)
            if end_step < step:
                continue
            scratch.corridor.start, scratch.corridor.end, scratch.corridor.size = (
                start,
                end,
                end_step + 1 - step,
            )
            for place in range(scratch.corridor.size):
                scratch.corridor.triangles[place] = point_batch.corridor[step + place]
            if has_pins or not filter.is_uniform:
                _pull_to_corners(search.walled, cuts, filter, scratch)
            else:
                _copy_corners(scratch, point_batch, first, last)
            list_discs(cut, cuts, filter, scratch, nearby, tangents)
            if tangents.is_full:
                return
            tighten(tangents, filter.clearance, mesh.touch)
            triangle = _add_tangents(mesh, filter, scratch, tangents, batch, triangle)
            step, start = end_step, end


@subkernel
def _is_in_the_open(cut: Mesh, filter: Filter, triangle: int, point: complex) -> bool:
    """Returns whether a bend is at a vertex with ground of one cost all round.

    Only its corridor holds the path there.
    """
    first = corner = corner_at(cut, triangle, point)
    while corner != NONE and cost_of(cut, filter, triangle_of(corner)) == cost_of(cut, filter, triangle):
        corner = cut.twin[previous_edge(corner)]
        if corner == first:
            return True
    return False


@subkernel
def _pin_beside(
    cut: Mesh, filter: Filter, nearby: Nearby, point_batch: PathBatch, steps: int, corner: int, way: int
) -> tuple[int, complex]:
    """Returns a place with room on the path before (-1) or after (1) a corner, or the corner itself (0).

    Returns its step in the corridor, or NONE, and the point.
    """
    step, bend = steps + point_batch.tags[corner, STEP], _point(point_batch, corner)
    if way == 0:
        return step, bend
    far_step, far = steps + point_batch.tags[corner + way, STEP], _point(point_batch, corner + way)
    distance = filter.clearance / 8
    while distance < norm(far - bend) / 2:
        point = lerp(bend, far, distance / norm(far - bend))
        while step != far_step and not contains(cut, point_batch.corridor[step], point):
            step += way
        piece = point_batch.corridor[step]
        if contains(cut, piece, point) and has_room(cut, nearby, piece, point, filter.clearance):
            return step, point
        distance *= 1.3
    return NONE, bend


@subkernel
def _copy_corners(scratch: Scratch, point_batch: PathBatch, first: int, last: int) -> None:
    """Gives the scratch's corridor the point's corners from `first` to `last`."""
    scratch.corridor.corner_count = last + 1 - first
    for corner in range(first, last + 1):
        scratch.corridor.corners[corner - first] = _point(point_batch, corner)
        scratch.corridor.corner_steps[corner - first] = (
            point_batch.tags[corner, STEP] - point_batch.tags[first, STEP]
        )


@subkernel
def _pull_to_corners(walled: Mesh, cuts: Cuts, filter: Filter, scratch: Scratch) -> None:
    """Finds the corridor's bends. Where a pin has been left out, it takes shortcuts past vertices in the open."""
    funnel(walled, scratch)
    for attempt in range(2):
        is_caught = False
        for bend in range(1, scratch.corridor.corner_count - 1):
            triangle = scratch.corridor.triangles[scratch.corridor.corner_steps[bend]]
            is_caught = (
                is_caught or corner_kind(walled, cuts, triangle, scratch.corridor.corners[bend]) == PLAIN
            )
        if not is_caught:
            return
        dearest = 0.0
        for step in range(scratch.corridor.size):
            dearest = clamp(cost_of(walled, filter, scratch.corridor.triangles[step]), dearest, ANY_COST)
        pull_taut(walled, filter, scratch, ANY_COST if attempt else dearest)


@subkernel
def _add_tangents(
    mesh: Mesh, filter: Filter, scratch: Scratch, tangents: TangentPath, batch: PathBatch, triangle: int
) -> int:
    """Adds the tangent path to the path at hand, with each arc as a few tangents to it. Returns the last triangle."""
    here, index = tangents.discs[0].xy, tangents.discs[0].after
    while index != tangents.count - 1:
        disc = tangents.discs[index]
        turn, index = turn_at(tangents, disc), disc.after
        if turn < 1e-9:
            continue
        count = int(turn / ARC_STEP - 1e-6) + 1 if disc.standoff != 0 else 1
        angle = disc.side * turn / count / 2
        half_turn = complex(math.cos(angle), math.sin(angle))
        direction = tangents.discs[disc.before].tangent * complex(1.0, half_turn.imag / half_turn.real)
        for _ in range(count):
            there = touch_point(disc, direction)
            triangle = add_walk(mesh, filter, scratch, batch, triangle, here, there)
            here, direction = there, direction * half_turn * half_turn
    return add_walk(mesh, filter, scratch, batch, triangle, here, tangents.discs[index].xy)


@subkernel
def _connection_taken(walled: Mesh, point_batch: PathBatch, corner: int) -> int:
    """Returns the connection by which a path leaves a corner: the nearest part of the link that it takes."""
    best, best_miss = NONE, math.inf
    start, end = _point(point_batch, corner), _point(point_batch, corner + 1)
    for index in range(len(walled.connections)):
        connection = walled.connections[index]
        if connection.link == point_batch.tags[corner, LINK]:
            # Several may begin at one place, and their order in the table depends on past edits.
            miss = segment_distance(connection.first, connection.last, start)
            miss += norm(start + connection.offset - end)
            if miss < best_miss:
                best, best_miss = index, miss
    return best


@subkernel
def _point(point_batch: PathBatch, corner: int) -> complex:
    return corner_of(point_batch, corner)[0]

"""A disc's guess: the point's path, widened, and then mended wherever that made a stretch of it much dearer.

A point may slip past a crate on the very edge of a road, where the disc is pushed onto the grass for the road's whole
length. Wavefronts between the two ends of that stretch find the way round the crate's other side. That is far less work
than the search from start to goal that the proof would otherwise call for.
"""

from navmesh.geometry.halfedges import NONE
from navmesh.kernels import subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths import wavefronts
from navmesh.paths.batch import (
    COST,
    LINK,
    STEP,
    PathBatch,
    add_corner,
    add_leg,
    add_step,
    corner_of,
    erase_path,
    has_overflowed,
    stops_before,
    triangle_at_corner,
)
from navmesh.paths.clearance.gaps import PLAIN
from navmesh.paths.clearance.margins import offer_with_room
from navmesh.paths.clearance.memory import DiscSearch
from navmesh.paths.clearance.nearby import forget
from navmesh.paths.clearance.tangent_path import corner_kind
from navmesh.paths.clearance.widening import widen, widen_candidate
from navmesh.paths.heuristic import aim
from navmesh.paths.refraction import pull_between_crossings
from navmesh.paths.walking import segment_cost

_WORTHWHILE = 0.01  # a stretch's new way must save this share of the whole path's cost
_TOLERANCE = 0.03


@subkernel
def write_guess(search: DiscSearch, batch: PathBatch) -> None:
    """Makes the guess the path at hand."""
    widen(search, search.point_batch, batch.done, batch)
    cost, point_cost = batch.cost, search.point_batch.summary[batch.done, COST]
    is_dearer = not search.filter.is_uniform and cost > (1 + 2 * _WORTHWHILE) * point_cost
    if not is_dearer or search.tangents.is_full or has_overflowed(batch):
        return
    if _mend_stretches(search, batch, _WORTHWHILE * point_cost):
        widen_candidate(search, batch, True)
        if batch.cost > cost:
            widen(search, search.point_batch, batch.done, batch)


@subkernel
def find_way_with_room(search: DiscSearch, cutoff: float, tolerance: float) -> bool:
    """Runs the disc's wavefronts between the scratch's ends, as `wavefronts.find_cheapest` does a point's."""
    forget(search.nearby)
    margins, fronts = search.margins, search.memory.fronts
    return wavefronts.find_cheapest(
        offer_with_room, margins, search.walled, search.filter, search.scratch, fronts, cutoff, tolerance
    )


@subkernel
def add_found_way(search: DiscSearch) -> None:
    """Adds the way that the wavefronts found to the candidate, without its cost."""
    walled, filter, scratch, memory = search.walled, search.filter, search.scratch, search.memory
    while wavefronts.next_leg(walled, filter, scratch, memory.fronts, memory.leg):
        pull_between_crossings(walled, filter, scratch, memory.leg)
        add_leg(walled, filter, scratch, search.candidate, 0.0)


@subkernel
def _mend_stretches(search: DiscSearch, batch: PathBatch, least_saving: float) -> bool:
    """Makes the candidate the point's path, with a new way for each stretch on which the disc can save so much.

    A stretch runs between two corners that the point's path and the widened one share. Returns whether any is new.
    """
    point_batch, query, has_mended = search.point_batch, batch.done, False
    first, stop = stops_before(point_batch, query)[0], stops_before(point_batch, query + 1)[0]
    widened_first = stops_before(batch, query)[0]
    erase_path(search.candidate)
    _copy_corners(search, query, first, first + 1)
    for last in range(first + 1, stop):
        point = corner_of(point_batch, last)[0]
        is_plain = (
            corner_kind(search.cut, search.cuts, triangle_at_corner(point_batch, query, last), point) == PLAIN
        )
        widened_last = _next_corner_at(batch, widened_first, point) if is_plain or last + 1 == stop else NONE
        if widened_last == NONE:
            continue
        cutoff = _cost_of_walks(search, search.real, batch, query, widened_first, widened_last) - least_saving
        is_dearer = cutoff > _cost_of_walks(search, search.walled, point_batch, query, first, last)
        if is_dearer and _add_other_way(search, query, first, last, cutoff):
            has_mended = True
        else:
            _copy_corners(search, query, first + 1, last + 1)
        first, widened_first = last, widened_last
    _copy_corners(search, query, first + 1, stop)
    return has_mended


@subkernel
def _next_corner_at(batch: PathBatch, after: int, point: complex) -> int:
    """Returns the first corner of the path at hand that follows `after` and lies at `point`, or NONE."""
    for corner in range(after + 1, batch.corner_count):
        if corner_of(batch, corner)[0] == point:
            return corner
    return NONE


@subkernel
def _cost_of_walks(
    search: DiscSearch, mesh: Mesh, batch: PathBatch, query: int, first: int, last: int
) -> float:
    """Returns what a path costs from one corner to another, seen from above."""
    cost = 0.0
    for corner in range(first, last):
        if batch.tags[corner, LINK] != NONE:
            cost += batch.tolls[corner]
        else:
            start, end = corner_of(batch, corner)[0], corner_of(batch, corner + 1)[0]
            triangle = triangle_at_corner(batch, query, corner)
            cost += segment_cost(mesh, search.filter, search.scratch, triangle, start, end)
    return cost


@subkernel
def _add_other_way(search: DiscSearch, query: int, first: int, last: int, cutoff: float) -> bool:
    """Adds a disc's way between two of the point's corners to the candidate. Returns False if none beats `cutoff`."""
    ends, point_batch, candidate = search.scratch.ends, search.point_batch, search.candidate
    ends.start, ends.start_triangle = (
        corner_of(point_batch, first)[0],
        triangle_at_corner(point_batch, query, first),
    )
    ends.goal, ends.goal_triangle = (
        corner_of(point_batch, last)[0],
        triangle_at_corner(point_batch, query, last),
    )
    aim(search.memory.heuristic, search.scratch)
    if not find_way_with_room(search, cutoff, _TOLERANCE):
        return False
    candidate.corner_count -= 1  # the new way begins with the same corner
    add_found_way(search)
    _copy_link(search, last)
    return True


@subkernel
def _copy_corners(search: DiscSearch, query: int, first: int, stop: int) -> None:
    """Adds a run of the point's corners to the candidate, each with the corridor that leads up to it."""
    point_batch, candidate = search.point_batch, search.candidate
    first_corner, steps = stops_before(point_batch, query)
    for corner in range(first, stop):
        step = 0
        for place in range(
            point_batch.tags[max(corner - 1, first_corner), STEP], point_batch.tags[corner, STEP] + 1
        ):
            step = add_step(candidate, point_batch.corridor[steps + place])
        triangle = triangle_at_corner(point_batch, query, corner)
        add_corner(search.walled, candidate, corner_of(point_batch, corner)[0], triangle, step)
        _copy_link(search, corner)


@subkernel
def _copy_link(search: DiscSearch, corner: int) -> None:
    """Has the candidate leave its last corner by the link, if any, that the point takes from this one."""
    candidate = search.candidate
    if candidate.corner_count <= len(candidate.corners):
        candidate.tags[candidate.corner_count - 1, LINK] = search.point_batch.tags[corner, LINK]

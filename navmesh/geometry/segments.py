"""Making a segment part of a patch: it bends to points beside it, and splits only fixed edges."""

from navmesh.geometry.halfedges import NONE, first_of_fan, next_edge, previous_edge
from navmesh.geometry.patch import Patch, can_flip, flip, join, split_edge, start_of
from navmesh.geometry.plane import clamp, cross, crossing_fraction, lerp, norm, segment_distance
from navmesh.kernels import subkernel


@subkernel
def insert_segment(patch: Patch, here: int, end: int) -> None:
    """Make fixed edges run straight between two points."""
    goal = patch.points[end]
    while here != end and not patch.is_full:
        stop, crossed = _next_stop(patch, here, goal)
        if stop == NONE or norm(goal - patch.points[stop]) >= norm(goal - patch.points[here]):
            return
        _clear_way(patch, here, stop, crossed)
        edge = _edge_between(patch, here, stop)
        if edge != NONE:  # otherwise it is on the rim, and fixed already
            join(patch, edge, patch.twin[edge], True)
        here = stop


@subkernel
def _next_stop(patch: Patch, here: int, goal: complex) -> tuple[int, int]:
    """The first point on the way, which may be a new one on a fixed edge; and how many edges come before it."""
    start = patch.points[here]
    stop, edge = _way_out(patch, here, goal)
    if edge == NONE:
        return stop, 0
    for crossed in range(patch.triangle_count):
        twin = patch.twin[edge]
        if twin < 0:
            break
        if patch.is_fixed[edge]:
            a, b = start_of(patch, edge), start_of(patch, twin)
            split_edge(patch, edge, lerp(a, b, clamp(crossing_fraction(a, b, start, goal - start), 0.0, 1.0)))
            return NONE if patch.is_full else patch.point_count - 1, crossed
        patch.crossed[crossed, 0], patch.crossed[crossed, 1] = patch.origin[edge], patch.origin[twin]
        apex = previous_edge(twin)
        if segment_distance(start, goal, start_of(patch, apex)) <= patch.merge:
            return patch.origin[apex], crossed + 1
        edge = next_edge(twin) if cross(goal - start, start_of(patch, apex) - start) > 0 else apex
    return NONE, 0


@subkernel
def _way_out(patch: Patch, here: int, goal: complex) -> tuple[int, int]:
    """(The nearest neighbour of `here` that is on the way, NONE), or (NONE, the first edge in the way)."""
    start, first = patch.points[here], first_of_fan(patch.twin, patch.leaving[here])
    edge, blocking, nearest, most_left = first, NONE, NONE, -1.0
    while True:
        right, left = next_edge(edge), previous_edge(edge)
        for side in range(2):
            corner = right if side == 0 else left
            point = start_of(patch, corner)
            if (
                most_left < norm(goal - point) < norm(goal - start)
                and segment_distance(start, goal, point) <= patch.merge
            ):
                nearest, most_left = patch.origin[corner], norm(goal - point)
        if (
            cross(goal - start, start_of(patch, right) - start)
            < 0
            < cross(goal - start, start_of(patch, left) - start)
        ):
            blocking = right
        edge = patch.twin[left]
        if edge < 0 or edge == first:
            return nearest, blocking if nearest == NONE else NONE


@subkernel
def _clear_way(patch: Patch, here: int, stop: int, count: int) -> None:
    """Flip the crossed edges in turn until none crosses (Sloan, 1993). One always can be, rounding aside."""
    start, ahead = patch.points[here], patch.points[stop] - patch.points[here]
    for _ in range(count * count):
        kept = 0
        for index in range(count):
            one, other = patch.crossed[index, 0], patch.crossed[index, 1]
            edge = _edge_between(patch, one, other)
            if edge != NONE and can_flip(patch, edge):
                one, other = patch.origin[previous_edge(edge)], patch.origin[previous_edge(patch.twin[edge])]
                flip(patch, edge)
            if cross(ahead, patch.points[one] - start) * cross(ahead, patch.points[other] - start) < 0:
                patch.crossed[kept, 0], patch.crossed[kept, 1] = one, other
                kept += 1
        count = kept
        if count == 0:
            return


@subkernel
def _edge_between(patch: Patch, one: int, other: int) -> int:
    edge = first = first_of_fan(patch.twin, patch.leaving[one])
    while patch.origin[next_edge(edge)] != other:
        edge = patch.twin[previous_edge(edge)]
        if edge < 0 or edge == first:
            return NONE
    return edge

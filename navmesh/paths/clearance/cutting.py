"""Cuts gaps into the pieces, so that each gap is made of edges."""

from navmesh.geometry.halfedges import NONE, WALL, first_of_fan, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, crossing_fraction, dot, lerp, lesser, norm, scaled, unit
from navmesh.kernels import Bundle, kernel, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.clearance.gaps import is_border
from navmesh.paths.clearance.pieces import SLOTS_A_SPLIT, Cuts, next_of_origin, split_edge, unite
from navmesh.paths.clearance.repairing import Repair
from navmesh.query.filters import Filter
from navmesh.support.arrays import Int64s, Records


class Progress(Bundle):
    """How far the cutting has come, so that it can go on after more slots have been made."""

    done: int = scalar(int)  # gaps
    corner: int = scalar(int)  # from which the gap at hand goes on
    is_midway: bool = scalar(bool)
    # Rounding may lead a gap into triangles that are not listed. They are noted after the list, for another repair.
    strays: int = scalar(int)


@kernel
def cut_gaps(
    cut: Mesh, cuts: Cuts, filter: Filter, repair: Repair, order: Int64s, progress: Progress
) -> bool:
    """Cuts the gaps that set out through listed triangles.

    Returns False if the slots ran out: make more, and call again.
    """
    while progress.done < len(order):
        gap = repair.gaps.found[order[progress.done]]
        corner = progress.corner if progress.is_midway else _corner_toward(cut, cuts, gap)
        if corner != NONE and repair.listed_at[cuts.origin[triangle_of(corner)]] != repair.stamp:
            corner = NONE  # it has not changed
        while corner != NONE:
            if cuts.slot_count + SLOTS_A_SPLIT > len(cut.alive) + cuts.free_count:
                progress.corner, progress.is_midway = corner, True
                return False
            origin = cuts.origin[triangle_of(corner)]
            corner = _advance(cut, cuts, filter, repair, progress, gap, corner)
            if corner != NONE and _is_stray(cuts, repair, progress, corner):
                corner = NONE
            if corner != NONE:
                unite(cuts, origin, cuts.origin[triangle_of(corner)])
        progress.done, progress.is_midway = progress.done + 1, False
    return True


@subkernel
def _is_stray(cuts: Cuts, repair: Repair, progress: Progress, edge: int) -> bool:
    """Returns whether a half-edge is in a triangle that is not listed. If so, that is noted."""
    origin = cuts.origin[triangle_of(edge)]
    if repair.listed_at[origin] == repair.stamp:
        return False
    if repair.listed_at[origin] != -repair.stamp:
        repair.listed_at[origin], repair.listed[repair.count + progress.strays] = -repair.stamp, origin
        progress.strays += 1
    return True


@subkernel
def _corner_toward(cut: Mesh, cuts: Cuts, gap: Records) -> int:
    """Returns the corner by which a gap leaves its start, or NONE."""
    piece = cuts.first_piece[gap.triangle] + 0
    while piece != NONE:
        for corner in range(3 * piece, 3 * piece + 3):
            if cut.xy[corner] == gap.start:
                found = _turn_along(cut, gap, corner)
                if found != NONE:
                    return found
        piece = next_of_origin(cut, cuts, piece)
    return NONE


@subkernel
def _turn_along(cut: Mesh, gap: Records, corner: int) -> int:
    """Returns the corner at the same vertex that the gap goes on through, or NONE."""
    first = corner = first_of_fan(cut.twin, corner)
    here, heading = cut.xy[corner], _heading(cut, gap, corner)
    while True:
        # No tolerance here: the sides of a corner may be shorter than any.
        right, left = cut.xy[next_edge(corner)] - here, cut.xy[previous_edge(corner)] - here
        is_forward = dot(heading, right) > 0 or dot(right, left) <= 0  # rounding can turn a sliver over
        if is_forward and cross(heading, right) <= 0 < cross(heading, left):
            return corner
        corner = cut.twin[previous_edge(corner)]
        if corner == WALL or corner == first:
            return NONE


@subkernel
def _advance(
    cut: Mesh, cuts: Cuts, filter: Filter, repair: Repair, progress: Progress, gap: Records, corner: int
) -> int:
    """Marks the gap as far as its next vertex, made if need be. Returns the corner to go on from, or NONE."""
    if _is_on_the_way(cut, gap, corner, next_edge(corner)):
        edge, reached = corner, next_edge(corner)
    elif _is_on_the_way(cut, gap, corner, previous_edge(corner)):
        edge = reached = previous_edge(corner)
    else:
        a, b = cut.xy[next_edge(corner)], cut.xy[previous_edge(corner)]
        point = lerp(
            a, b, clamp(crossing_fraction(a, b, cut.xy[corner], _heading(cut, gap, corner)), 0.0, 1.0)
        )
        here, least = cut.xy[corner], cut.touch / 8
        if _left_to_go(gap, point) > _left_to_go(gap, here) - least and norm(point - here) < 8 * cut.touch:
            # The triangle is too thin to advance in. To stop here would leave the gap open.
            point = here + scaled(_heading(cut, gap, corner), least)
        if not _is_ahead(cut, gap, cut.xy[corner], point):
            return NONE
        if cut.twin[next_edge(corner)] != WALL and _is_stray(
            cuts, repair, progress, cut.twin[next_edge(corner)]
        ):
            return NONE
        reached = split_edge(cut, cuts, next_edge(corner), point)
        edge = previous_edge(reached)
    cuts.is_closed[edge] = True
    # To be near the far side is not enough: a path would slip through the sliver that is left.
    if _left_to_go(gap, cut.xy[reached]) <= _leeway(cut, gap) and _is_on_rim(cut, filter, reached):
        return NONE
    return _turn_along(cut, gap, reached)


@subkernel
def _leeway(cut: Mesh, gap: Records) -> float:
    """Returns how far a gap bends to pass through a vertex, rather than cut a sliver beside it.

    It is wide enough that the gaps from corners that nearly coincide share their edges.
    """
    width = norm(gap.end - gap.start)
    return lesser(1e-4 * width + 64 * cut.touch, width / 4)


@subkernel
def _left_to_go(gap: Records, point: complex) -> float:
    """Returns how far short of a gap's end a point is, along the gap."""
    return dot(gap.end - point, unit(gap.end - gap.start))


@subkernel
def _heading(cut: Mesh, gap: Records, corner: int) -> complex:
    """Returns the direction in which a gap goes on from a corner.

    It aims past the gap's end, so that it is stable close to the end.
    """
    return unit(gap.end - cut.xy[corner] + scaled(unit(gap.end - gap.start), 2 * _leeway(cut, gap)))


@subkernel
def _is_on_the_way(cut: Mesh, gap: Records, corner: int, other: int) -> bool:
    """Returns whether the gap can go on from `corner` through `other`."""
    here, there = cut.xy[corner], cut.xy[other]
    offset = cross(_heading(cut, gap, corner), there - here)
    return abs(offset) <= _leeway(cut, gap) and _is_ahead(cut, gap, here, there)


@subkernel
def _is_ahead(cut: Mesh, gap: Records, here: complex, there: complex) -> bool:
    """Returns whether a step is an advance, and stays within the gap. Every step is, so the walk ends."""
    return -_leeway(cut, gap) <= _left_to_go(gap, there) < _left_to_go(gap, here)


@subkernel
def _is_on_rim(cut: Mesh, filter: Filter, corner: int) -> bool:
    """Returns whether a corner's vertex is on a wall, or on the border of forbidden ground."""
    first = corner
    while cut.twin[corner] != WALL and not is_border(cut, filter, corner):
        corner = next_edge(cut.twin[corner])
        if corner == first:
            return False
    return True

"""Changes the clearance mesh where the real one has changed, or where it is to grow.

Both are the same work. The real triangles whose gaps may differ are listed, their pieces are cleared away, and they are
copied and cut afresh. So the pieces depend on the ground near them, and not on what was edited or asked before.
"""

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import norm, segment_distance
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, part, scalar, subkernel
from navmesh.mesh.islands import Islands, Rims, add_seed, leave_island, mend_islands_by_rims
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import label_fan
from navmesh.paths.clearance import pieces
from navmesh.paths.clearance.gaps import Gaps, is_border, survey_vertex
from navmesh.paths.clearance.nearby import Nearby, forget, include, spread
from navmesh.paths.clearance.pieces import Cuts, next_of_origin
from navmesh.query.filters import Filter
from navmesh.support.arrays import Bools, Int32s, Ints

# In radii: how far from a wall that comes or goes a gap may change, and where a link's end has room.
_GAP_REACH, _LINK_REACH = 2.05, 6.0
_HAIR = 1e-3  # radii


class Repair(Bundle):
    """The triangles that one repair cuts afresh, and its working memory. Marks count while they equal `stamp`."""

    stamp: int = scalar(int)
    gaps: Gaps = part(Gaps)
    nearby: Nearby = part(Nearby)
    islands: Islands = part(Islands)
    rims: Rims = part(Rims)

    # By real triangle.
    listed: Ints = column(np.int32)  # those to cut afresh
    count: int = scalar(int)
    listed_at: Ints = column(np.int32)
    changed_at: Ints = column(np.int32)
    stirred_at: Ints = column(np.int32)  # its links must find their room again
    is_whole: bool = scalar(bool)  # every real triangle is to be held

    # The real triangles that are not held, but that an edge or a link leads to. It may list others too.
    frontier: Ints = column(np.int32)
    frontier_size: int = scalar(int)
    is_in_frontier: Bools = column(np.bool_)
    beside: Ints = column(np.int32, 3)  # by side: the held triangle there, or NONE

    touched: Ints = column(np.int32)  # the slots of the pieces that died or were born
    touched_count: int = scalar(int)
    touched_at: Ints = column(np.int32)


@subkernel
def begin(repair: Repair) -> None:
    """Starts a repair with nothing listed."""
    repair.stamp += 1
    repair.count = repair.touched_count = 0


@hot_subkernel
def list_triangle(repair: Repair, triangle: int) -> None:
    """Lists a real triangle to be cut afresh, unless it is listed."""
    if repair.listed_at[triangle] != repair.stamp:
        repair.listed_at[triangle] = repair.stirred_at[triangle] = repair.stamp
        repair.listed[repair.count] = triangle
        repair.count += 1


@subkernel
def add_to_frontier(repair: Repair, triangle: int) -> None:
    if not repair.is_in_frontier[triangle]:
        repair.is_in_frontier[triangle], repair.frontier[repair.frontier_size] = True, triangle
        repair.frontier_size += 1
        for side in range(3):
            repair.beside[triangle, side] = NONE


@kernel
def list_changed(mesh: Mesh, cuts: Cuts, repair: Repair, slots: Int32s) -> None:
    """Begins a repair for these real slots, whose triangles have died or been born."""
    begin(repair)
    for index in range(len(slots)):
        slot = slots[index]
        repair.changed_at[slot] = repair.stamp
        if cuts.is_held[slot] or (repair.is_whole and mesh.alive[slot]):
            list_triangle(repair, slot)
        for side in range(3 if repair.is_in_frontier[slot] else 0):
            held = repair.beside[slot, side]
            if held != NONE and cuts.is_held[held]:  # it may have a new wall
                repair.changed_at[held] = repair.stamp
                list_triangle(repair, held)
        for edge in range(3 * slot, 3 * slot + 3 * mesh.alive[slot]):
            if mesh.twin[edge] != WALL and cuts.is_held[triangle_of(mesh.twin[edge])]:
                list_triangle(repair, slot)


@kernel
def copy_listed(mesh: Mesh, cut: Mesh, walled: Mesh, cuts: Cuts, filter: Filter, repair: Repair) -> None:
    """Lists all that goes with the listed triangles, and puts whole copies in place of their pieces."""
    _list_affected(mesh, cut, cuts, filter, repair)
    repair.rims.count = repair.rims.size = 0
    for place in range(repair.count):
        triangle = repair.listed[place]
        while cuts.is_held[triangle]:
            _clear_patch(cut, walled, cuts, repair, cuts.first_piece[triangle])
    for place in range(repair.count):
        if mesh.alive[repair.listed[place]]:
            pieces.hold(mesh, cut, cuts, repair.listed[place])
    for place in range(repair.count):
        if mesh.alive[repair.listed[place]]:
            _join_to_neighbours(mesh, cut, cuts, repair, repair.listed[place])


@subkernel
def _list_affected(mesh: Mesh, cut: Mesh, cuts: Cuts, filter: Filter, repair: Repair) -> None:
    """Adds to the list every triangle whose gaps may depend on a listed one."""
    done, stamp = 0, repair.stamp
    while done < repair.count:
        triangle, done = repair.listed[done], done + 1
        is_held, has_changed = cuts.is_held[triangle], repair.changed_at[triangle] == stamp
        if is_held:
            list_triangle(repair, cuts.next_in_ring[triangle])
        # Whatever is near the old ground or the new is near an edge by which that meets the rest.
        piece = cuts.first_piece[triangle] + 0 if is_held and has_changed else NONE
        while piece != NONE:
            for edge in range(3 * piece, 3 * piece + 3):
                other = triangle if cut.twin[edge] == WALL else cuts.origin[triangle_of(cut.twin[edge])]
                if repair.changed_at[other] != stamp:
                    _list_near(mesh, cuts, filter, repair, other, cut.xy[edge], cut.xy[next_edge(edge)])
            piece = next_of_origin(cut, cuts, piece)
        for edge in range(3 * triangle, 3 * triangle + 3 * mesh.alive[triangle]):
            if mesh.twin[edge] == WALL:
                continue
            other = triangle_of(mesh.twin[edge])
            if repair.changed_at[other] == stamp:
                list_triangle(repair, other)
            elif cuts.is_held[other] and (has_changed or not is_held):
                _list_near(mesh, cuts, filter, repair, other, mesh.xy[edge], mesh.xy[next_edge(edge)])


@subkernel
def _list_near(
    mesh: Mesh, cuts: Cuts, filter: Filter, repair: Repair, triangle: int, start: complex, end: complex
) -> None:
    """Lists the held triangles whose gaps may depend on what lies across a side of `triangle`."""
    nearby = repair.nearby
    forget(nearby)
    include(nearby, triangle)
    spread(mesh, nearby, start, end, _GAP_REACH * filter.clearance + 1024 * mesh.touch, False)
    for index in range(nearby.count):
        if cuts.is_held[nearby.triangles[index]]:
            list_triangle(repair, nearby.triangles[index])
    if len(mesh.connections):
        nearby.wall_count = 0
        spread(mesh, nearby, start, end, _LINK_REACH * filter.clearance, False)
        for index in range(nearby.count):
            repair.stirred_at[nearby.triangles[index]] = repair.stamp


@subkernel
def _clear_patch(cut: Mesh, walled: Mesh, cuts: Cuts, repair: Repair, seed: int) -> None:
    """Kills the pieces of listed triangles that are joined to one of them, and notes those round them as a rim."""
    rims, done = repair.rims, repair.touched_count
    _touch(repair, seed)
    while done < repair.touched_count:
        piece, done = repair.touched[done], done + 1
        for edge in range(3 * piece, 3 * piece + 3):
            if walled.twin[edge] != WALL:
                other = triangle_of(walled.twin[edge])
                if repair.listed_at[cuts.origin[other]] == repair.stamp:
                    _touch(repair, other)
                else:
                    rims.triangles[rims.size], rims.size = other, rims.size + 1
                pieces.part(walled, edge)
        origin = cuts.origin[piece]
        if cuts.first_piece[origin] == piece:
            cuts.first_piece[origin] = next_of_origin(cut, cuts, piece)
            if cuts.first_piece[origin] == NONE:
                cuts.is_held[origin], cuts.held_count = False, cuts.held_count - 1
        leave_island(walled, repair.islands, piece)
        pieces.kill(cut, cuts, piece)
    rims.stops[rims.count], rims.count = rims.size, rims.count + 1


@hot_subkernel
def _touch(repair: Repair, piece: int) -> None:
    if repair.touched_at[piece] != repair.stamp:
        repair.touched_at[piece], repair.touched[repair.touched_count] = repair.stamp, piece
        repair.touched_count += 1


@subkernel
def _join_to_neighbours(mesh: Mesh, cut: Mesh, cuts: Cuts, repair: Repair, triangle: int) -> None:
    """Joins a fresh copy of a triangle to the pieces beside it. Neighbours that are not held go into the frontier."""
    for edge in range(3 * triangle, 3 * triangle + 3):
        twin = mesh.twin[edge]
        if twin == WALL:
            continue
        other = triangle_of(twin)
        if not cuts.is_held[other]:
            add_to_frontier(repair, other)
            repair.beside[other, twin - 3 * other] = triangle
            continue
        # No gap has split this edge, or both its triangles would be listed. And a piece keeps its sides' numbers.
        piece = cuts.first_piece[other] + 0
        while piece != NONE:
            side = twin + 3 * (piece - other)
            if cut.xy[side] == mesh.xy[twin] and cut.xy[next_edge(side)] == mesh.xy[edge]:
                pieces.join(cut, edge, side)
                break
            piece = next_of_origin(cut, cuts, piece)


@kernel
def survey_listed(mesh: Mesh, cuts: Cuts, filter: Filter, repair: Repair) -> None:
    """Finds the kinds of the listed triangles' vertices, and counts their gaps. Those that fit are listed."""
    gaps = repair.gaps
    gaps.count, gaps.stamp = 0, gaps.stamp + 1
    for place in range(repair.count):
        triangle = repair.listed[place]
        for corner in range(3 * triangle, 3 * triangle + 3 * mesh.alive[triangle]):
            cuts.kind[corner] = survey_vertex(mesh, filter, repair.nearby, gaps, corner)


@kernel
def wall_up(mesh: Mesh, cut: Mesh, walled: Mesh, cuts: Cuts, filter: Filter, repair: Repair) -> None:
    """Joins the new pieces in the walled mesh, except across gaps and the borders of forbidden ground."""
    for place in range(repair.count):
        triangle = repair.listed[place]
        piece = cuts.first_piece[triangle] + 0 if mesh.alive[triangle] else NONE
        while piece != NONE:
            _touch(repair, piece)
            walled.island[piece] = walled.first_connection[piece] = NONE
            for corner in range(3 * piece, 3 * piece + 3):
                cut.vertex[corner], walled.twin[corner] = NONE, WALL
            piece = next_of_origin(cut, cuts, piece)
        if mesh.alive[triangle] and mesh.pins[mesh.parent[triangle]] > 0:
            pin(mesh, walled, repair, triangle)
    for place in range(repair.touched_count):
        piece = repair.touched[place]
        for corner in range(3 * piece, 3 * piece + 3 * cut.alive[piece]):
            if cut.vertex[corner] == NONE:
                label_fan(cut, corner)
    for place in range(repair.touched_count):
        piece = repair.touched[place]
        for edge in range(3 * piece, 3 * piece + 3 * cut.alive[piece]):
            twin = cut.twin[edge]
            is_done = twin < edge and (twin == WALL or repair.touched_at[triangle_of(twin)] == repair.stamp)
            if not (is_done or _is_shut(cut, cuts, filter, edge) or _is_shut(cut, cuts, filter, twin)):
                pieces.join(walled, edge, twin)
        if cut.alive[piece]:
            add_seed(repair.islands, piece)
    mend_islands_by_rims(walled, repair.islands, repair.rims)


@subkernel
def pin(mesh: Mesh, walled: Mesh, repair: Repair, triangle: int) -> None:
    """Opens the dead ends that hold a real triangle to every search.

    They are the real mesh's dead ends, and stay open.
    """
    base = mesh.parent[triangle]
    while base != NONE and walled.pins[base] != repair.stamp:
        walled.pins[base], base = repair.stamp, mesh.outlet[base]


@hot_subkernel
def _is_shut(cut: Mesh, cuts: Cuts, filter: Filter, edge: int) -> bool:
    """Returns whether an edge is a wall to the disc: it lies in a gap or a slit, or leads to forbidden ground."""
    return cuts.is_closed[edge] or is_border(cut, filter, edge) or _is_in_slit(cut, edge, filter.clearance)


@hot_subkernel
def _is_in_slit(cut: Mesh, edge: int, radius: float) -> bool:
    """Returns whether an edge between walls is a hair long, or the side of a hair-thin triangle that lies along a wall.

    Rounding can defeat the search for gaps there. This needs no direction, so it cannot be misled.
    """
    if not (cut.on_wall[edge] and cut.on_wall[next_edge(edge)]):
        return False
    a, b, c, hair = cut.xy[edge], cut.xy[next_edge(edge)], cut.xy[previous_edge(edge)], _HAIR * radius
    if cut.twin[next_edge(edge)] == WALL and segment_distance(b, c, a) <= hair:
        return True
    return norm(b - a) <= hair or (
        cut.twin[previous_edge(edge)] == WALL and segment_distance(c, a, b) <= hair
    )

"""Joining tiles where their borders run along each other.

Twins must have equal ends, so a border edge is split wherever an edge across it ends. A tile's own triangle (the
source) is then replaced by its splits. Each source is split afresh from the tiles that lie beside it now, so the
result does not depend on the order in which tiles came and went.
"""

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, first_of_fan, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import cross, dot, greater, lerp, lesser, norm, scaled
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.box_tree import next_item
from navmesh.mesh.heights import height_at, plane_height
from navmesh.mesh.index import first_base, leaf_triangle, next_source
from navmesh.mesh.islands import add_seed
from navmesh.mesh.layout import FIXED
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.slots import SlotPool, kill_pieces, note_change, pin, release, revive
from navmesh.support.arrays import Bools, Floats, Ints

_INNER = -2  # as a split's twin in its tile: the edge lies inside the source


class Seams(Bundle):
    """What the pool knows of its tiles' borders, and the working memory for joining them."""

    tile_twin: Ints = column(np.int32)  # by half-edge: the twin of the source's edge within its own tile
    is_pinned: Bools = column(np.bool_)  # by source: a seam leads out of the dead end that it is in

    # What the change at hand disturbs.
    stamp: int = scalar(int)
    sources: Ints = column(np.int32)  # to be split and joined afresh
    source_count: int = scalar(int)
    source_stamps: Ints = column(np.int64)
    touched: Ints = column(np.int32)  # base triangles that came, went or moved
    touched_count: int = scalar(int)
    touch_stamp: int = scalar(int)
    touched_stamps: Ints = column(np.int64)

    # Working memory.
    partners: Ints = column(np.int32)
    points: Floats = column(np.complex128)

    def fit(self, slots: int) -> None:
        self.resize(3 * slots, "tile_twin")
        self.resize(slots, "is_pinned", "sources")
        self.renew(slots, "source_stamps", "touched", "touched_stamps")
        self.renew(3 * slots, "partners")


@kernel
def find_seams(base: Mesh, mesh: Mesh, slots: SlotPool, seams: Seams, tile: int, is_leaving: bool) -> int:
    """Lists the sources along a tile's seams, and takes its triangles away if it is leaving.

    Returns how many free slots `join_seams` may need.
    """
    seams.stamp += 1
    seams.touch_stamp += 1
    seams.source_count = seams.touched_count = 0
    own = base.layout.tiles[tile]
    for source in range(own.first, own.first + own.count):
        if not is_leaving and mesh.island[source] != NONE:  # the caller marks one triangle of each island
            mesh.island[source] = NONE
            add_seed(slots.islands, source)
        for edge in range(3 * source, 3 * source + 3 if base.layout.surface_of[tile] == FIXED else 0):
            for place in range(_list_partners(base, seams, edge)):
                _note_source(seams, triangle_of(seams.partners[place]))
                if not is_leaving:
                    _note_source(seams, source)
    if is_leaving:
        for source in range(own.first, own.first + own.count):
            _retire(base, mesh, slots, seams, source)
    needed = 0
    for place in range(seams.source_count):
        for edge in range(3 * seams.sources[place], 3 * seams.sources[place] + 3):
            needed += 2 * _list_partners(base, seams, edge) + 1
    return needed


@kernel
def join_seams(base: Mesh, mesh: Mesh, slots: SlotPool, seams: Seams) -> None:
    """Splits and joins the listed sources afresh. They come back uncut, and not joined to carved ground."""
    seams.touch_stamp += 1
    seams.touched_count = 0
    for place in range(seams.source_count):
        _retire(base, mesh, slots, seams, seams.sources[place])
    for place in range(seams.source_count):
        _split(base, mesh, slots, seams, seams.sources[place])
    for place in range(seams.source_count):
        _join_source(base, seams, seams.sources[place])
    for place in range(seams.touched_count):
        if base.alive[seams.touched[place]]:
            for corner in range(3 * seams.touched[place], 3 * seams.touched[place] + 3):
                _weld_fan(base, mesh, slots, seams, corner)

    for place in range(seams.touched_count):
        if base.alive[seams.touched[place]]:
            revive(mesh, slots, seams.touched[place], seams.touched[place])
    for place in range(seams.touched_count):
        for edge in range(3 * seams.touched[place], 3 * seams.touched[place] + 3):
            if base.twin[edge] != WALL and mesh.alive[triangle_of(base.twin[edge])]:
                _link(mesh, edge, base.twin[edge])


@subkernel
def _note_source(seams: Seams, source: int) -> None:
    if seams.source_stamps[source] != seams.stamp:
        seams.source_stamps[source], seams.sources[seams.source_count] = seams.stamp, source
        seams.source_count += 1


@subkernel
def _touch(mesh: Mesh, slots: SlotPool, seams: Seams, triangle: int) -> None:
    kill_pieces(mesh, slots, triangle)
    if seams.touched_stamps[triangle] != seams.touch_stamp:
        seams.touched[seams.touched_count] = triangle
        seams.touched_count += 1
        seams.touched_stamps[triangle] = seams.touch_stamp


@subkernel
def _list_partners(base: Mesh, seams: Seams, edge: int) -> int:
    """Puts in `partners` the border edges of other tiles that run along a source's edge. Returns how many."""
    if seams.tile_twin[edge] != WALL:
        return 0
    layout, a, b = base.layout, base.xy[edge], base.xy[next_edge(edge)]
    own = layout.tile_of[triangle_of(edge)]
    margin = complex(layout.tiles[own].weld, layout.tiles[own].weld)
    low = complex(lesser(a.real, b.real), lesser(a.imag, b.imag)) - margin
    high = complex(greater(a.real, b.real), greater(a.imag, b.imag)) + margin
    count, tile = 0, next_item(layout.fixed_tiles, NONE, low, high)
    while tile != NONE:
        leaf = NONE if tile == own else next_source(base, tile, NONE, low, high)
        while leaf != NONE:
            for other in range(3 * leaf_triangle(leaf), 3 * leaf_triangle(leaf) + 3):
                if seams.tile_twin[other] == WALL and _run_together(base, edge, other):
                    seams.partners[count] = other
                    count += 1
            leaf = next_source(base, tile, leaf, low, high)
        tile = next_item(layout.fixed_tiles, tile, low, high)
    return count


@subkernel
def _weld_between(base: Mesh, edge: int, other: int) -> float:
    tiles, tile_of = base.layout.tiles, base.layout.tile_of
    return lesser(tiles[tile_of[triangle_of(edge)]].weld, tiles[tile_of[triangle_of(other)]].weld)


@subkernel
def _run_together(base: Mesh, edge: int, other: int) -> bool:
    """Returns whether two edges face each other along some length, within a step in height."""
    a, b, c, d = base.xy[edge], base.xy[next_edge(edge)], base.xy[other], base.xy[next_edge(other)]
    if dot(b - a, d - c) >= 0:
        return False
    if norm(d - c) > norm(b - a):  # both must come to the same answer
        a, b, c, d = c, d, a, b
    weld, length = _weld_between(base, edge, other), norm(b - a)
    heading = scaled(b - a, 1 / length)
    at_c, at_d = dot(c - a, heading), dot(d - a, heading)
    first, last = greater(at_d, 0.0), lesser(at_c, length)
    if last - first <= lesser(weld, length / 2):
        return False
    for half in range(3):
        along = first + (last - first) * half / 2
        point = lerp(d, c, (along - at_d) / (at_c - at_d))
        rise = height_at(base, triangle_of(edge), point) - height_at(base, triangle_of(other), point)
        if abs(cross(heading, point - a)) > weld or abs(rise) > base.step_reach + weld:
            return False
    return True


@subkernel
def _retire(base: Mesh, mesh: Mesh, slots: SlotPool, seams: Seams, source: int) -> None:
    """Takes a source, or its splits, out of both meshes."""
    triangle, base.next_split[source] = first_base(base, source), NONE
    while triangle != NONE:
        _touch(mesh, slots, seams, triangle)
        base.alive[triangle], base.first_piece[triangle] = False, NONE
        for edge in range(3 * triangle, 3 * triangle + 3):
            if base.twin[edge] != WALL:
                base.twin[base.twin[edge]] = WALL
                base.twin[edge] = WALL
        if triangle != source:
            release(slots, triangle)
        following, base.next_split[triangle] = base.next_split[triangle], NONE
        triangle = following


@subkernel
def _split(base: Mesh, mesh: Mesh, slots: SlotPool, seams: Seams, source: int) -> None:
    """Gives a retired source its place in the base mesh again, splits where the edges across it end."""
    first = 3 * source
    counts = (
        _list_points(base, seams, first, 0),
        _list_points(base, seams, first + 1, len(seams.points) // 3),
        _list_points(base, seams, first + 2, 2 * (len(seams.points) // 3)),
    )
    total = counts[0] + counts[1] + counts[2]
    if total == 0:
        base.alive[source], base.first_piece[source] = True, source
        _touch(mesh, slots, seams, source)
        return
    _sort_top(slots, total + 1)
    newest = _new_split(base, mesh, slots, seams, source, source)
    for side in range(3):
        edge = _rim_edge(base, seams, source, side)
        for place in range(counts[side]):
            point = seams.points[side * (len(seams.points) // 3) + place]
            newest = _new_split(base, mesh, slots, seams, triangle_of(edge), newest)
            # The new triangle takes the far part of the edge, and with it the edge that follows.
            half = 3 * newest + side
            base.xy[next_edge(edge)] = base.xy[half] = point
            base.height[next_edge(edge)] = base.height[half] = plane_height(base, source, point)
            if base.twin[next_edge(edge)] != WALL:
                _link(base, next_edge(half), base.twin[next_edge(edge)])
            _link(base, next_edge(edge), previous_edge(half))
            seams.tile_twin[next_edge(edge)] = seams.tile_twin[previous_edge(half)] = _INNER
            edge = half


@subkernel
def _list_points(base: Mesh, seams: Seams, edge: int, first: int) -> int:
    """Puts in `points`, in order from `first` on, the ends of other edges that split this one. Returns how many."""
    a, b, points, stop = base.xy[edge], base.xy[next_edge(edge)], seams.points, first
    for end in range(2 * _list_partners(base, seams, edge)):
        other = seams.partners[end >> 1]
        point, weld = base.xy[next_edge(other) if end & 1 else other], _weld_between(base, edge, other)
        is_new = lesser(dot(point - a, b - a), dot(b - point, b - a)) > weld * norm(b - a)
        for place in range(first, stop):
            is_new = is_new and norm(points[place] - point) > weld
        if is_new:
            place, stop = stop, stop + 1
            while place > first and dot(points[place - 1] - point, b - a) > 0:
                points[place] = points[place - 1]
                place -= 1
            points[place] = point
    return stop - first


@subkernel
def _sort_top(slots: SlotPool, count: int) -> None:
    """Makes the next free slots come in rising order, which the public numbering relies on."""
    free, first = slots.free, slots.free_count - count
    for place in range(first + 1, slots.free_count):
        while place > first and free[place - 1] < free[place]:
            free[place - 1], free[place] = free[place], free[place - 1]
            place -= 1


@subkernel
def _new_split(base: Mesh, mesh: Mesh, slots: SlotPool, seams: Seams, like: int, newest: int) -> int:
    """Makes a copy of a triangle, joined to nothing, that follows `newest` among its source's splits."""
    slots.free_count -= 1
    slot = slots.free[slots.free_count]
    base.next_split[newest], base.next_split[slot] = slot, NONE
    base.alive[slot], base.first_piece[slot], base.parent[slot] = True, slot, slot
    base.source[slot], base.layout.tile_of[slot] = base.source[like], base.layout.tile_of[like]
    base.area[slot], base.polygon[slot] = base.area[like], base.polygon[like]
    mesh.first_piece[slot], mesh.pins[slot] = NONE, 1
    note_change(slots, slot)
    for side in range(3):
        old, new = 3 * like + side, 3 * slot + side
        base.xy[new], base.height[new], seams.tile_twin[new] = (
            base.xy[old],
            base.height[old],
            seams.tile_twin[old],
        )
    _touch(mesh, slots, seams, slot)
    return slot


@subkernel
def _rim_edge(base: Mesh, seams: Seams, source: int, side: int) -> int:
    """Returns the half-edge that stands for a side of the source that is not split."""
    triangle = first_base(base, source)
    while seams.tile_twin[3 * triangle + side] == _INNER:
        triangle = base.next_split[triangle]
    return 3 * triangle + side


@subkernel
def _join_source(base: Mesh, seams: Seams, source: int) -> None:
    has_seam = False
    for side in range(3):
        twin = seams.tile_twin[3 * source + side]
        if twin != WALL:
            _link(
                base,
                _rim_edge(base, seams, source, side),
                _rim_edge(base, seams, triangle_of(twin), twin % 3),
            )
        for place in range(_list_partners(base, seams, 3 * source + side)):
            _join_across(base, seams, 3 * source + side, seams.partners[place])
            has_seam = True
    if has_seam != seams.is_pinned[source]:
        pin(base, source, 1 if has_seam else -1)
        seams.is_pinned[source] = has_seam


@subkernel
def _join_across(base: Mesh, seams: Seams, own: int, other: int) -> None:
    """Makes twins of the parts of two sources' edges that have the same ends, or nearly."""
    slack, here = 2 * _weld_between(base, own, other), first_base(base, triangle_of(own))
    while here != NONE:
        edge, there = 3 * here + own % 3, first_base(base, triangle_of(other))
        while there != NONE and base.twin[edge] == WALL:
            twin = 3 * there + other % 3
            if (
                base.twin[twin] == WALL == seams.tile_twin[twin] == seams.tile_twin[edge]
                and norm(base.xy[edge] - base.xy[next_edge(twin)]) <= slack
                and norm(base.xy[twin] - base.xy[next_edge(edge)]) <= slack
            ):
                _link(base, edge, twin)
            there = base.next_split[there]
        here = base.next_split[here]


@subkernel
def _weld_fan(base: Mesh, mesh: Mesh, slots: SlotPool, seams: Seams, corner: int) -> None:
    """Moves the corners round one vertex to the least of their places, which may differ by rounding."""
    first, least = first_of_fan(base.twin, corner), base.xy[corner]
    for is_moving in (False, True):
        corner = first
        while corner != WALL:
            point = base.xy[corner]
            if is_moving and point != least:
                base.xy[corner] = least
                _touch(mesh, slots, seams, triangle_of(corner))
            elif point.real < least.real or (point.real == least.real and point.imag < least.imag):
                least = point
            corner = base.twin[previous_edge(corner)]
            if corner == first:
                break


@subkernel
def _link(mesh: Mesh, edge: int, twin: int) -> None:
    mesh.twin[edge], mesh.twin[twin] = twin, edge

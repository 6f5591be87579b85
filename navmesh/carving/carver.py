"""Cutting one cell into triangles, afresh from all the cuts that lie on it.

The points on a side depend only on that side and on the cuts of the cells beside it, so neighbours agree on them,
bit for bit, whenever they are cut.
"""

import math

import numpy as np

from navmesh.carving.footprints import covers, margin_of
from navmesh.carving.slopes import Relief, Segments, add_contours, add_segment, bears_on, read_relief
from navmesh.carving.subdivision import Subdivision, corners_of, next_across
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.boxes import Box, box_round, next_near
from navmesh.geometry.constraints import bend_fixed_edges, insert_segment
from navmesh.geometry.halfedges import NONE, next_edge, triangle_of
from navmesh.geometry.patch import (
    Patch,
    begin,
    insert_point,
    remove_flat_triangles,
    split_rim,
    start_of,
)
from navmesh.geometry.plane import cross, dot, greater, lerp, nearest_on_segment, norm, scaled
from navmesh.kernels import Bundle, column, part, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.support.arrays import Bools, Floats, Ints

# Ends this many merge distances from a side go inside. Under 1, so that rounding leaves none to neither rule.
_BAND = 0.95


class Carver(Bundle):
    """The working memory for cutting one cell, which is left holding the cell's triangles."""

    painted_over: int = scalar(int)  # a mask of the base areas that any paint replaces
    patch: Patch = part(Patch)
    relief: Relief = part(Relief)
    segments: Segments = part(Segments)
    listed: Ints = column(np.int32)  # the cell's entries, oldest cut first
    fractions: Floats = column(np.float64)
    point_of_end: Ints = column(np.int32, 2)  # by segment

    # By point on the rim: the base triangle and the leaf across the edge that starts there. See `next_across`.
    across: Ints = column(np.int32, 2)
    hashed: Ints = column(np.int32)  # a hash table of the patch's triangles

    # By triangle of the patch. A region is all that lies between the same fixed edges.
    area: Ints = column(np.int32)
    slot: Ints = column(np.int32)
    by_region: Ints = column(np.int32)
    is_placed: Bools = column(np.bool_)
    region_stop: Ints = column(np.int32)  # by region: where its triangles end in `by_region`
    region_point: Floats = column(np.complex128)  # by region: well inside it

    def make_room(self) -> None:
        """Grows whatever is full."""
        patch, relief, segments = self.patch, self.relief, self.segments
        if patch.is_full or len(patch.points) == 0:
            points = max(4 * len(patch.points), 256)
            patch.make_room(points)
            self.renew(points, "across")
            self.renew(4 * points, "hashed")
            self.renew(2 * points, "area", "slot", "by_region", "is_placed", "region_stop", "region_point")
        if segments.is_full or len(segments.ends) == 0:
            count = max(4 * len(segments.ends), 256)
            segments.renew(count, "ends")
            self.renew(count, "listed", "point_of_end")
            self.renew(2 * count, "fractions")
        if relief.is_full or len(relief.xy) == 0:
            relief.renew(max(4 * len(relief.xy), 3 * 64), "xy", "height")
        relief.is_full = segments.is_full = False


@subkernel
def cut_cell(base: Mesh, tree: Subdivision, carver: Carver, cell: int) -> bool:
    """Triangulates a leaf, and gives each triangle its area. Returns False if there was not enough room."""
    patch, corners = carver.patch, corners_of(tree.cells, cell)
    begin(patch, corners[0], corners[1], corners[2])
    for side in range(3):
        _split_side(base, tree, carver, cell, side)
    count, box = _list_entries(tree, carver, cell), box_round(corners, margin_of(tree.footprints))
    carver.segments.count = 0
    for place in range(count):
        _gather(base, tree, carver, carver.listed[place], box)
    if not patch.is_full:
        _insert_segments(carver)
    if patch.is_full or carver.segments.is_full:
        return False
    _paint(base, tree, carver, tree.states[cell].base_triangle, count)
    return not carver.relief.is_full


@subkernel
def _list_entries(tree: Subdivision, carver: Carver, cell: int) -> int:
    """Lists a cell's entries in `carver.listed`, oldest cut first, and returns their count."""
    entries, cuts, listed = tree.entries, tree.footprints.cuts, carver.listed
    count, entry = 0, tree.states[cell].first_entry
    carver.segments.is_full |= tree.states[cell].entry_count > len(listed)
    while entry != NONE and not carver.segments.is_full:
        place = count
        while place > 0 and cuts[entries[listed[place - 1]].cut].order > cuts[entries[entry].cut].order:
            listed[place], place = listed[place - 1], place - 1
        listed[place], count, entry = entry, count + 1, entries[entry].next_in_cell
    return count


@subkernel
def _gather(base: Mesh, tree: Subdivision, carver: Carver, entry: int, box: Box) -> None:
    """Adds an entry's segments that may meet `box`."""
    footprints, cut = tree.footprints, tree.footprints.cuts[tree.entries[entry].cut]
    index = next_near(footprints.boxes, cut.first, cut.shown, box)
    while index < cut.shown:
        add_segment(carver.segments, footprints.segments[index, 0], footprints.segments[index, 1], box)
        index = next_near(footprints.boxes, index + 1, cut.shown, box)
    if tree.entries[entry].is_partial:
        read_relief(base, footprints, cut, tree.states[tree.entries[entry].cell].base_triangle, carver.relief)
        add_contours(footprints, cut, carver.relief, box, carver.segments)


@subkernel
def _split_side(base: Mesh, tree: Subdivision, carver: Carver, cell: int, side: int) -> None:
    """Puts points where the leaves across a side end, and where either one's cuts touch it."""
    patch, edge, done = carver.patch, 0, 0.0
    while patch.twin[edge] != -1 - side:
        edge += 1
    while done < 1:
        base_triangle, other, other_side, done = next_across(base, tree, cell, side, done)
        a, b = (
            start_of(patch, edge),
            tree.cells.corners[other, other_side] if done < 1 else patch.points[next_edge(side)],
        )
        box = box_round((a, b, b), margin_of(tree.footprints))
        carver.segments.count = 0
        for leaf, near in ((cell, side), (other, other_side)):
            entry = NONE if leaf == NONE else tree.states[leaf].first_entry
            while entry != NONE:
                if tree.entries[entry].sides >> near & 1:
                    _gather(base, tree, carver, entry, box)
                entry = tree.entries[entry].next_in_cell
        # Both neighbours must work in the same direction.
        is_reversed = a.real > b.real or (a.real == b.real and a.imag > b.imag)
        low, high = (b, a) if is_reversed else (a, b)
        count = _list_splits(carver, low, high)
        for index in range(count + 1):
            carver.across[patch.origin[edge], 0], carver.across[patch.origin[edge], 1] = base_triangle, other
            if index < count:
                fraction = carver.fractions[count - 1 - index if is_reversed else index]
                edge = split_rim(patch, edge, lerp(low, high, fraction))
            elif done < 1:
                edge = split_rim(patch, edge, b)


@subkernel
def _list_splits(carver: Carver, a: complex, b: complex) -> int:
    """Lists in order the fractions of a→b at which the segments end beside it or cross it, a merge distance apart."""
    ends, fractions, merge, length = carver.segments.ends, carver.fractions, carver.patch.merge, norm(b - a)
    heading, count = scaled(b - a, 1 / length), 0
    for index in range(carver.segments.count):
        start, end = ends[index, 0] - a, ends[index, 1] - a
        start_side, end_side = cross(heading, start), cross(heading, end)
        if abs(start_side) <= merge:
            count = _insert_sorted(fractions, count, dot(heading, start) / length)
        if abs(end_side) <= merge:
            count = _insert_sorted(fractions, count, dot(heading, end) / length)
        elif abs(start_side) > merge and (start_side > 0) != (end_side > 0):
            crossing = lerp(start, end, start_side / (start_side - end_side))
            count = _insert_sorted(fractions, count, dot(heading, crossing) / length)
    gap, kept = merge / length, 0
    for index in range(count):
        if (fractions[kept - 1] if kept else 0.0) + gap < fractions[index] < 1 - gap:
            fractions[kept] = fractions[index]
            kept += 1
    return kept


@subkernel
def _insert_sorted(values: Floats, count: int, value: float) -> int:
    place = count
    while place > 0 and values[place - 1] > value:
        values[place], place = values[place - 1], place - 1
    values[place] = value
    return count + 1


@subkernel
def _insert_segments(carver: Carver) -> None:
    patch, ends, rim = carver.patch, carver.segments.ends, carver.patch.point_count
    a, b, c = patch.points[0], patch.points[1], patch.points[2]
    band = _BAND * patch.merge
    bands = band * norm(b - a), band * norm(c - b), band * norm(a - c)
    # All the points go in first, so that segments bend through them.
    last, found, near = complex(math.nan), NONE, 0
    for index in range(carver.segments.count):
        for end in range(2):
            point = ends[index, end]
            if point != last:
                last, found = point, NONE
                if (
                    cross(b - a, point - a) > bands[0]
                    and cross(c - b, point - b) > bands[1]
                    and cross(a - c, point - c) > bands[2]
                ):
                    found = insert_point(patch, point, near)
                    near = near if found == NONE else triangle_of(patch.leaving[found])
            carver.point_of_end[index, end] = found
    for index in range(carver.segments.count):
        _insert_clipped(carver, index, rim)
    bend_fixed_edges(patch)
    remove_flat_triangles(patch)


@subkernel
def _insert_clipped(carver: Carver, index: int, rim: int) -> None:
    """Inserts the part of a segment that is inside: between its own ends, or the rim's points on it."""
    patch, start, end = carver.patch, carver.segments.ends[index, 0], carver.segments.ends[index, 1]
    first, last = carver.point_of_end[index, 0], carver.point_of_end[index, 1]
    first_along = math.inf if first == NONE else -math.inf
    last_along = -math.inf if last == NONE else math.inf
    for point in range(rim if first == NONE or last == NONE else 0):
        gap = nearest_on_segment(start, end, patch.points[point]) - patch.points[point]
        if dot(gap, gap) <= 9 * patch.merge * patch.merge:
            along = dot(end - start, patch.points[point] - start)
            if along < first_along:
                first, first_along = point, along
            if along > last_along:
                last, last_along = point, along
    if first != NONE and last != NONE:
        insert_segment(patch, first, last)


@subkernel
def _paint(base: Mesh, tree: Subdivision, carver: Carver, base_triangle: int, listed: int) -> None:
    """Gives each triangle the area that the cuts over it call for.

    One point decides for each region, so a sliver beside a bent edge cannot come out unlike its neighbours.
    """
    regions, area, base_area = _find_regions(carver), carver.area, base.area[base_triangle]
    for place in range(listed):
        entry = tree.entries[carver.listed[place]]
        cut = tree.footprints.cuts[entry.cut]
        if entry.is_partial:
            read_relief(base, tree.footprints, cut, base_triangle, carver.relief)
        for region in range(regions):
            if covers(tree.footprints, cut, carver.region_point[region]):
                for index in range(
                    carver.region_stop[region - 1] if region else 0, carver.region_stop[region]
                ):
                    triangle = carver.by_region[index]
                    # Flaws in the detail may leave a contour open, so heights are tried for each triangle.
                    if entry.is_partial and not bears_on(carver.relief, cut, _middle(carver.patch, triangle)):
                        continue
                    if cut.area == NOT_WALKABLE or (
                        area[triangle] != NOT_WALKABLE and cut.area > area[triangle]
                    ):
                        area[triangle] = cut.area
    for triangle in range(carver.patch.triangle_count):
        paint = area[triangle]
        if paint == NONE or (
            paint != NOT_WALKABLE and paint < base_area and not carver.painted_over >> base_area & 1
        ):
            area[triangle] = base_area


@subkernel
def _find_regions(carver: Carver) -> int:
    """Groups the triangles into regions between fixed edges, and returns the count of those."""
    patch, queue, regions, size = carver.patch, carver.by_region, 0, 0
    for triangle in range(patch.triangle_count):
        carver.is_placed[triangle], carver.area[triangle] = False, NONE
    for seed in range(patch.triangle_count):
        if carver.is_placed[seed]:
            continue
        done, widest, greatest = size, seed, 0.0
        queue[size], carver.is_placed[seed], size = seed, True, size + 1
        while done < size:
            first = 3 * queue[done]
            a, b, c = start_of(patch, first), start_of(patch, first + 1), start_of(patch, first + 2)
            longest = greater(dot(b - a, b - a), greater(dot(c - b, c - b), dot(a - c, a - c)))
            width = cross(b - a, c - a) * cross(b - a, c - a) / longest
            if width > greatest:
                widest, greatest = queue[done], width
            for edge in range(first, first + 3):
                if not patch.is_fixed[edge] and not carver.is_placed[triangle_of(patch.twin[edge])]:
                    queue[size] = triangle_of(patch.twin[edge])
                    carver.is_placed[queue[size]], size = True, size + 1
            done += 1
        carver.region_stop[regions], carver.region_point[regions] = size, _middle(patch, widest)
        regions += 1
    return regions


@subkernel
def _middle(patch: Patch, triangle: int) -> complex:
    first = 3 * triangle
    return scaled(start_of(patch, first) + start_of(patch, first + 1) + start_of(patch, first + 2), 1 / 3)

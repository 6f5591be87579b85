"""Cutting base triangles into pieces, aside from the mesh.

Each triangle is cut afresh from all the shapes that reach it. The points on an edge depend only on that edge
and on the shapes of the two triangles beside it, so neighbours agree on them, bit for bit, whenever they are cut.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from navmesh.carving.cuts import Cut, CutKey
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.geometry.halfedges import NONE, WALL, next_edge, triangle_of
from navmesh.geometry.patch import (
    Patch,
    begin,
    insert_point,
    restore_delaunay,
    split_edge,
    start_of,
)
from navmesh.geometry.plane import cross, dot, lerp, norm, scaled, segment_distance
from navmesh.geometry.rings import RUN, box_round, box_runs, encloses, next_near
from navmesh.geometry.segments import insert_segment
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.support.arrays import Floats, Ints

INNER_WALL = -4  # as a piece's twin; -1 - i means side i of the base triangle
WHOLE = -1  # as a number of pieces: the base triangle stays as it is


class Job(Bundle):
    """The base triangles to cut again, the shapes that bear on them, and the pieces that come out."""

    triangles: Ints = column(np.int32)
    # List 4 * i holds the shapes of triangle i, and the next three those of its neighbours.
    list_start: Ints = column(np.int32)
    listed: Ints = column(np.int32)
    painted_over: int = scalar(int)  # a mask of the base areas that any paint replaces

    segments: Floats = column(np.complex128, 2)
    segment_start: Ints = column(np.int32)  # by shape
    shape_area: Ints = column(np.int32)
    boxes: Floats = column(np.complex128, 2)  # by run of segments
    near: Ints = column(np.int32)  # the segments of the list in hand that may reach the triangle in hand
    fractions: Floats = column(np.float64)
    point_of_segment: Ints = column(np.int32, 2)

    piece_count: Ints = column(np.int32)  # by triangle
    piece_total: int = scalar(int)
    piece_xy: Floats = column(np.complex128)  # by half-edge
    piece_twin: Ints = column(np.int32)
    piece_area: Ints = column(np.int32)
    piece_slot: Ints = column(np.int32)
    piece_of_patch: Ints = column(np.int32)


class Carver:
    """Keeps its working memory between edits."""

    def __init__(self, merge: float, painted_over: int) -> None:
        self._patch, self._job = Patch(merge=merge), Job(painted_over=painted_over)
        self._make_room(64, 256)

    def cut(
        self,
        ground: Mesh,
        triangles: list[int],
        shapes_of: Mapping[int, Sequence[CutKey]],
        cuts: Mapping[CutKey, Cut],
    ) -> Job:
        """The pieces of `triangles`, given the ids of the cuts that reach each base triangle."""
        job, patch = self._job, self._patch
        around = np.column_stack([triangles, ground.twin.reshape(-1, 3)[triangles] // 3]).ravel().tolist()
        lists = [shapes_of.get(triangle, ()) for triangle in around]
        # A cut counts as a shape of its own in each triangle for which it was clipped.
        numbers: dict[tuple[CutKey, int], int] = {}
        job.listed = np.array(
            [
                numbers.setdefault((key, triangle if triangle in cuts[key].clipped else NONE), len(numbers))
                for triangle, keys in zip(around, lists, strict=True)
                for key in keys
            ]
        )
        rings = [cuts[key].clipped.get(triangle, cuts[key].segments) for key, triangle in numbers]
        job.triangles, job.list_start = np.array(triangles), np.cumsum([0, *map(len, lists)])
        job.segments = np.concatenate([job.segments[:0], *rings])
        job.segment_start = np.cumsum([0, *map(len, rings)])
        job.shape_area = np.array([cuts[key].area for key, _ in numbers])
        job.piece_count = np.zeros(len(triangles), np.int32)
        if len(job.point_of_segment) < len(job.segments):
            job.resize(4 * len(job.segments), "near", "point_of_segment")
            job.resize(len(job.point_of_segment) // RUN + 1, "boxes")
            job.resize(4 * len(job.point_of_segment), "fractions")
        while not _cut_all(ground, job, patch):
            points, pieces = len(patch.points), len(job.piece_area)
            self._make_room(4 * points if patch.is_full else points, pieces if patch.is_full else 4 * pieces)
        return job

    def _make_room(self, points: int, pieces: int) -> None:
        self._patch.make_room(points)
        self._job.resize(2 * points, "piece_of_patch")
        self._job.resize(pieces, "piece_area", "piece_slot")
        self._job.resize(3 * pieces, "piece_xy", "piece_twin")


@kernel
def _cut_all(ground: Mesh, job: Job, patch: Patch) -> bool:
    """False if there was not enough room."""
    job.piece_total = 0
    box_runs(job.segments, job.boxes)
    for place in range(len(job.triangles)):
        first = 3 * job.triangles[place]
        a, b, c = ground.xy[first], ground.xy[first + 1], ground.xy[first + 2]
        begin(patch, a, b, c)
        box = box_round((a, b, c), 4 * patch.merge)
        for side in range(3):
            _split_side(ground, job, patch, place, side, box)
        restore_delaunay(patch)
        _insert_shapes(job, patch, _gather(job, 4 * place, box))
        restore_delaunay(patch)
        if patch.is_full or job.piece_total + patch.triangle_count > len(job.piece_area):
            return False
        _keep_pieces(job, patch, place, ground.area[job.triangles[place]])
    return True


@subkernel
def _gather(job: Job, shapes: int, box: tuple[complex, complex]) -> int:
    """Put the segments of a list of shapes that may meet `box` in `near`. Returns how many."""
    count = 0
    for listed in range(job.list_start[shapes], job.list_start[shapes + 1]):
        first, stop = job.segment_start[job.listed[listed]], job.segment_start[job.listed[listed] + 1]
        index = next_near(job.boxes, first, stop, box)
        while index < stop:
            job.near[count] = index
            count += 1
            index = next_near(job.boxes, index + 1, stop, box)
    return count


@subkernel
def _split_side(
    ground: Mesh, job: Job, patch: Patch, place: int, side: int, box: tuple[complex, complex]
) -> None:
    a, b = patch.points[side], patch.points[next_edge(side)]
    # Both neighbours must work in the same direction.
    is_reversed = a.real > b.real or (a.real == b.real and a.imag > b.imag)
    if is_reversed:
        a, b = b, a
    count = _list_splits(job, _gather(job, 4 * place, box), a, b, patch.merge, 0)
    if ground.twin[3 * job.triangles[place] + side] != WALL:
        count = _list_splits(job, _gather(job, 4 * place + 1 + side, box), a, b, patch.merge, count)
    gap, kept = patch.merge / norm(b - a), 0
    for index in range(count):
        if (job.fractions[kept - 1] if kept else 0.0) + gap < job.fractions[index] < 1 - gap:
            job.fractions[kept] = job.fractions[index]
            kept += 1
    edge = 0
    while patch.twin[edge] != -1 - side:
        edge += 1
    for index in range(kept):
        edge = split_edge(patch, edge, lerp(a, b, job.fractions[kept - 1 - index if is_reversed else index]))


@subkernel
def _list_splits(job: Job, gathered: int, a: complex, b: complex, merge: float, count: int) -> int:
    """Add, in order, the fractions of a→b at which the gathered segments touch or cross it."""
    length = norm(b - a)
    heading = scaled(b - a, 1 / length)
    for near in range(gathered):
        start, end = job.segments[job.near[near], 0] - a, job.segments[job.near[near], 1] - a
        start_side, end_side = cross(heading, start), cross(heading, end)
        if abs(start_side) > merge:
            if abs(end_side) <= merge or start_side * end_side > 0:
                continue
            start = lerp(start, end, start_side / (start_side - end_side))
        fraction, place = dot(heading, start) / length, count
        if 0 < fraction < 1:
            while place > 0 and job.fractions[place - 1] > fraction:
                job.fractions[place] = job.fractions[place - 1]
                place -= 1
            job.fractions[place] = fraction
            count += 1
    return count


@subkernel
def _insert_shapes(job: Job, patch: Patch, gathered: int) -> None:
    rim = patch.point_count
    # All the points go in first, since finding a point's triangle needs a Delaunay triangulation.
    for near in range(gathered):
        for end in range(2):
            point = job.segments[job.near[near], end]
            job.point_of_segment[job.near[near], end] = (
                insert_point(patch, point) if _is_inside(patch, point) else NONE
            )
    for near in range(gathered):
        _insert_clipped(job, patch, job.near[near], rim)


@subkernel
def _is_inside(patch: Patch, point: complex) -> bool:
    for side in range(3):
        a, b = patch.points[side], patch.points[next_edge(side)]
        if cross(b - a, point - a) <= patch.merge * norm(b - a):
            return False
    return True


@subkernel
def _insert_clipped(job: Job, patch: Patch, index: int, rim: int) -> None:
    """Insert the part of a segment that is inside: between its own ends, or the rim's points on it."""
    start, end = job.segments[index, 0], job.segments[index, 1]
    first, last = job.point_of_segment[index, 0], job.point_of_segment[index, 1]
    first_along = math.inf if first == NONE else -math.inf
    last_along = -math.inf if last == NONE else math.inf
    if first == NONE or last == NONE:
        for point in range(rim):
            if segment_distance(start, end, patch.points[point]) <= 3 * patch.merge:
                along = dot(end - start, patch.points[point] - start)
                if along < first_along:
                    first, first_along = point, along
                if along > last_along:
                    last, last_along = point, along
    if first != NONE and last != NONE:
        insert_segment(patch, first, last)


@subkernel
def _keep_pieces(job: Job, patch: Patch, place: int, base_area: int) -> None:
    first, is_changed = job.piece_total, False
    for triangle in range(patch.triangle_count):
        corner = 3 * triangle
        middle = scaled(
            start_of(patch, corner) + start_of(patch, corner + 1) + start_of(patch, corner + 2), 1 / 3
        )
        area = _area_at(job, place, middle, base_area)
        is_changed = is_changed or area != base_area or triangle > 0
        job.piece_of_patch[triangle] = NONE if area == NOT_WALKABLE else job.piece_total
        if area != NOT_WALKABLE:
            job.piece_area[job.piece_total] = area
            job.piece_total += 1
    for edge in range(3 * patch.triangle_count):
        piece, twin = job.piece_of_patch[triangle_of(edge)], patch.twin[edge]
        if piece != NONE:
            if twin >= 0:
                other = job.piece_of_patch[triangle_of(twin)]
                twin = INNER_WALL if other == NONE else 3 * other + twin % 3
            job.piece_xy[3 * piece + edge % 3], job.piece_twin[3 * piece + edge % 3] = (
                start_of(patch, edge),
                twin,
            )
    job.piece_count[place] = job.piece_total - first if is_changed else WHOLE
    if not is_changed:
        job.piece_total = first


@subkernel
def _area_at(job: Job, place: int, point: complex, base_area: int) -> int:
    paint = NONE
    for listed in range(job.list_start[4 * place], job.list_start[4 * place + 1]):
        shape = job.listed[listed]
        if encloses(job.segments, job.boxes, job.segment_start[shape], job.segment_start[shape + 1], point):
            if job.shape_area[shape] == NOT_WALKABLE:
                return NOT_WALKABLE
            if job.shape_area[shape] > paint:
                paint = job.shape_area[shape]
    is_painted = paint > base_area or (paint != NONE and job.painted_over >> base_area & 1 == 1)
    return paint if is_painted else base_area

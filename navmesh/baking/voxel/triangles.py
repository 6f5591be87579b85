"""Fills the simplified contours with triangles, and pairs the half-edges within the tile."""

from typing import NamedTuple

import numpy as np

from navmesh.baking.voxel.contours import Contours
from navmesh.baking.voxel.heightfield import NONE, Heightfield
from navmesh.baking.voxel.regions import OTHER_TILE
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.plane import cross
from navmesh.geometry.triangulate import triangulate_distinct
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.support.arrays import Floats, Ints

# The columns of a passage's row, which is the same in the tiles on both sides.
SEAM_AXIS, SEAM_POSITION, PASSAGE_START, PASSAGE_HEIGHT = range(4)


class Triangles(NamedTuple):
    """The coarse triangles of a tile."""

    corners: Floats  # (n, 3, 3) in the field's own columns, region after region
    twins: Ints
    areas: Ints
    regions: Ints
    seam_edges: Ints  # the half-edges that lead into another tile
    passages: Floats  # for each of those, a row that names its passage


class Filling(Bundle):
    """The working memory of `fill_contours`."""

    number: Ints = column(np.int32)  # by contour edge: its place among the kept vertices

    # By kept vertex.
    points: Floats = column(np.complex128)  # with the regions laid side by side, so that all take one call
    chords: Ints = column(np.int32, 2)  # itself and the next
    previous: Ints = column(np.int32)
    contour_edge: Ints = column(np.int32)
    chord_edge: Ints = column(np.int32)  # the half-edge along its chord
    last_out: Ints = column(np.int32)  # the newest half-edge that leaves it
    seam_edges: Ints = column(np.int32)
    passages: Floats = column(np.float64, 4)
    seam_count: int = scalar(int)

    found: Ints = column(np.int32, 3)  # the triangulator's, region after region, which fill the holes too
    corners: Floats = column(np.float64, 3, 3)
    areas: Ints = column(np.uint8)
    regions: Ints = column(np.int32)
    twins: Ints = column(np.int32)
    heads: Ints = column(np.int32)  # by half-edge
    earlier_out: Ints = column(np.int32)  # with `last_out`, a linked list for each vertex


def fill_contours(field: Heightfield, contours: Contours, filling: Filling) -> Triangles:
    """Triangulates every region. The arrays of the result are views of `filling`."""
    filling.at_least(contours.count, "number", "points", "chords", "previous", "contour_edge", "chord_edge")
    filling.at_least(contours.count, "last_out", "seam_edges", "passages")
    kept = _list_vertices(field, contours, filling)
    points = filling.points[:kept].view(np.float64).reshape(-1, 2)
    filling.found = found = triangulate_distinct(points, filling.chords[:kept])
    filling.at_least(len(found), "corners", "areas", "regions")
    filling.at_least(3 * len(found), "twins", "heads", "earlier_out")
    count = _keep_inner_triangles(field, contours, filling)
    _join_chords(field, contours, filling, kept)
    return Triangles(
        filling.corners[:count],
        filling.twins[: 3 * count],
        filling.areas[:count],
        filling.regions[:count],
        filling.seam_edges[: filling.seam_count],
        filling.passages[: filling.seam_count],
    )


@kernel
def _list_vertices(field: Heightfield, contours: Contours, filling: Filling) -> int:
    """Lists the kept vertices and the chords between them, and returns their number."""
    count = 0
    for edge in range(contours.count):
        if contours.kept[edge]:
            x = contours.x[edge] + field.region[contours.cell[edge]] * (field.width + 1.0)
            filling.points[count], filling.last_out[count] = complex(x, contours.y[edge]), NONE
            filling.number[edge], filling.contour_edge[count] = count, edge
            count += 1
    for vertex in range(count):
        following = filling.number[contours.next_kept[filling.contour_edge[vertex]]]
        filling.chords[vertex, 0], filling.chords[vertex, 1] = vertex, following
        filling.previous[following] = vertex
    return count


@kernel
def _keep_inner_triangles(field: Heightfield, contours: Contours, filling: Filling) -> int:
    """Copies the triangles that are inside a region, and not in a hole or between two, and returns their number."""
    count = 0
    for triangle in range(len(filling.found)):
        if not _is_inside(filling, triangle):
            continue
        for corner in range(3):
            tail, head = filling.found[triangle, corner], filling.found[triangle, (corner + 1) % 3]
            source = filling.contour_edge[tail]
            filling.corners[count, corner, 0] = contours.x[source]
            filling.corners[count, corner, 1] = contours.y[source]
            filling.corners[count, corner, 2] = contours.height[source]
            _add_edge(filling, 3 * count + corner, tail, head)
        cell = contours.cell[filling.contour_edge[filling.found[triangle, 0]]]
        filling.areas[count], filling.regions[count] = field.area[cell], field.region[cell]
        count += 1
    return count


@subkernel
def _is_inside(filling: Filling, triangle: int) -> bool:
    """Tells whether a triangle leaves its first corner on the inner side of the ring."""
    points, corner = filling.points, filling.found[triangle, 0]
    here = points[corner]
    onward, back = points[filling.chords[corner, 1]] - here, points[filling.previous[corner]] - here
    middle = (points[filling.found[triangle, 1]] - here) + (points[filling.found[triangle, 2]] - here)
    after_onward, before_back = cross(onward, middle) > 0, cross(middle, back) > 0
    return (after_onward and before_back) if cross(onward, back) > 0 else (after_onward or before_back)


@subkernel
def _add_edge(filling: Filling, edge: int, tail: int, head: int) -> None:
    """Records a half-edge as lying along a chord, or else pairs it with its twin if that has come already."""
    filling.twins[edge], filling.heads[edge] = WALL, head
    if filling.chords[tail, 1] == head:
        filling.chord_edge[tail] = edge
        return
    other = filling.last_out[head]
    while other != NONE and filling.heads[other] != tail:
        other = filling.earlier_out[other]
    if other == NONE:
        filling.earlier_out[edge], filling.last_out[tail] = filling.last_out[tail], edge
    else:
        filling.twins[edge], filling.twins[other] = other, edge


@kernel
def _join_chords(field: Heightfield, contours: Contours, filling: Filling, kept: int) -> None:
    """Joins the regions to each other, and lists the chords that lead out of the tile."""
    filling.seam_count = 0
    for vertex in range(kept):
        edge, own = filling.contour_edge[vertex], filling.chord_edge[vertex]
        side = contours.side[edge]
        if contours.across[edge] >= 0:
            # A chord's first edge faces the last edge of the chord on the other side.
            facing = contours.edge_at[field.neighbours[contours.cell[edge], side], side ^ 2]
            facing_chord = filling.previous[filling.number[contours.following[facing]]]
            filling.twins[filling.chord_edge[facing_chord]] = own
        elif contours.across[edge] == OTHER_TILE:
            passage, axis = filling.passages[filling.seam_count], side & 1
            passage[SEAM_AXIS] = axis
            passage[SEAM_POSITION] = (
                contours.y[edge] + field.first_y if axis else contours.x[edge] + field.first_x
            )
            passage[PASSAGE_START] = contours.passage_start[edge]
            passage[PASSAGE_HEIGHT] = contours.passage_height[edge]
            filling.seam_edges[filling.seam_count] = own
            filling.seam_count += 1

"""Walking distances from a few far-flung landmarks, which bound the distance between any two places.

If a is 90 from a landmark and b is 20 from it, a is at least 70 from b. Unlike the straight line, that
knows about walls. The distances are close to exact but are not true bounds, so only "astar" uses them.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, dot, norm, segment_distance
from navmesh.kernels import kernel, subkernel
from navmesh.kernels.vectors import widest_gap
from navmesh.mesh.heights import weights
from navmesh.mesh.pool import LANDMARKS, Mesh
from navmesh.paths.cone import cone_of, cost_to, keep_cone, open_cone, through_portal
from navmesh.query.heap import pop, push
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import (
    Float64s,
    Floats,
    Int64s,
    Ints,
)

MIN_TRIANGLES = 1000  # below this, a search is quick without them
LARGEST = 32000  # in a table of 16-bit distances
_WORTHWHILE = 1e-3  # a second cone must be this much nearer


def number_vertices(mesh: Mesh) -> Ints:
    """Give each base vertex a row of the landmark table, and return one corner for each row."""
    is_first = mesh.vertex == np.arange(len(mesh.vertex))
    mesh.landmark_row = (np.cumsum(is_first, dtype=np.int32) - 1)[mesh.vertex]
    return np.flatnonzero(is_first)


def add_landmarks(mesh: Mesh) -> None:
    """Fill the table of an unedited mesh. Each island has landmarks of its own, in the same columns."""
    if mesh.base_count < MIN_TRIANGLES:
        return
    corners = number_vertices(mesh)
    scratch = Scratch()
    scratch.fit(mesh)
    distances, nearest = np.full((LANDMARKS, len(corners)), np.inf), None
    for row in distances:
        _measure(mesh, scratch, next_landmarks(mesh, corners, nearest), row, np.full(len(mesh.twin), np.inf))
        nearest = row if nearest is None else np.minimum(nearest, row)
    if np.isfinite(distances).all():
        mesh.landmark_unit = distances.max() / LARGEST
        mesh.landmarks = np.rint(distances.T / mesh.landmark_unit)


def next_landmarks(mesh: Mesh, corners: Ints, nearest: Floats | None, on_walls: bool = False) -> Ints:
    """Of each island's corners, the one farthest from its `nearest` landmark, or at first from the mesh's middle."""
    remoteness = np.abs(mesh.xy[corners] - mesh.xy[corners].mean()) if nearest is None else nearest
    remoteness = np.where(mesh.on_wall[corners], remoteness, -1.0) if on_walls else remoteness
    islands = mesh.island[corners // 3]
    most = np.zeros(islands.max() + 1)
    np.maximum.at(most, islands, remoteness)
    rows = np.flatnonzero(remoteness == most[islands])
    return corners[rows[np.unique(islands[rows], return_index=True)[1]]]


@kernel
def _measure(mesh: Mesh, scratch: Scratch, sources: Int64s, distance: Float64s, passed: Float64s) -> None:
    """Spread cones from the sources, nearest portal first, and note the distance of each vertex.

    One cone seldom serves all of a long portal, so another may follow if it is nearer to either end.
    `passed` holds, by half-edge, how near to its start the best so far has been.
    """
    scratch.heap.size = spare = 0
    for count in range(len(sources)):
        node = scratch.pool.nodes[count]
        open_cone(node, mesh.xy[sources[count]], 0.0)
        node.triangle, node.entry = triangle_of(sources[count]), NONE
        push(scratch.heap, count, 0.0)
    count = len(sources)
    while scratch.heap.size:
        index = pop(scratch.heap)
        node = scratch.pool.nodes[index]
        is_better, first = node.entry == NONE, 3 * node.triangle
        costs = (
            cost_to(node, mesh.xy[first], 1.0),
            cost_to(node, mesh.xy[first + 1], 1.0),
            cost_to(node, mesh.xy[first + 2], 1.0),
        )
        for corner in range(first, first + 3):
            cost, row = costs[corner - first], mesh.landmark_row[corner]
            distance[row] = clamp(cost, 0.0, distance[row])
            if node.entry != NONE and corner != previous_edge(node.entry):
                end = corner if corner == node.entry else mesh.twin[node.entry]
                if _beats(cost, passed[end]):
                    passed[end], is_better = cost, True
        for edge in range(first, first + 3 if is_better else first):
            twin = mesh.twin[edge]
            if twin == WALL or edge == node.entry or (spare == 0 and count == len(scratch.pool.nodes)):
                continue
            if not (
                _beats(costs[edge - first], passed[edge])
                | _beats(costs[next_edge(edge) - first], passed[twin])
            ):
                continue
            slot = scratch.visited.stack[spare - 1] if spare else count
            spare, count = (spare - 1, count) if spare else (0, count + 1)
            child, left, right = scratch.pool.nodes[slot], mesh.xy[twin], mesh.xy[edge]
            child.triangle, child.entry = triangle_of(twin), twin
            keep_cone(child, through_portal(cone_of(node), left, right, 1.0))
            push(scratch.heap, slot, child.cost + segment_distance(left, right, child.root))
        scratch.visited.stack[spare] = index
        spare += 1


@subkernel
def _beats(cost: float, best: float) -> bool:
    return cost < best * (1 - _WORTHWHILE)


@subkernel
def interpolate_row(mesh: Mesh, triangle: int, point: complex, table: Ints, row: int) -> float:
    """Write the landmark distances of a point in `triangle` to a row of `table`.

    Returns about how far they may be out: they are known only at the corners.
    """
    first = 3 * mesh.parent[triangle]
    second, third = weights(mesh.xy[first], mesh.xy[first + 1], mesh.xy[first + 2], point)
    a, b, c = mesh.landmark_row[first], mesh.landmark_row[first + 1], mesh.landmark_row[first + 2]
    # Squared distances from a point blend exactly, but for a term that depends on the triangle alone.
    sag, doubt = 0.0, math.inf
    for corner, share in ((first, 1 - second - third), (first + 1, second), (first + 2, third)):
        sag += share * dot(point - mesh.xy[corner], point - mesh.xy[corner]) / mesh.landmark_unit**2
        doubt = clamp(norm(point - mesh.xy[corner]) / 2, 0.0, doubt)
    for column in range(LANDMARKS):
        at_a, at_b, at_c = mesh.landmarks[a, column], mesh.landmarks[b, column], mesh.landmarks[c, column]
        square = (1 - second - third) * at_a * at_a + second * at_b * at_b + third * at_c * at_c - sag
        table[row, column] = math.floor(clamp(math.sqrt(square), 0.0, 1.0 * LARGEST) + 0.5)
    return doubt


@subkernel
def landmark_bound(mesh: Mesh, table: Ints, row: int, other_table: Ints, other_row: int) -> float:
    """About the least walking distance between two places on one base island."""
    return widest_gap(table, row, other_table, other_row) * mesh.landmark_unit

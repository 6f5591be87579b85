"""A tile's rough landmarks, which steer the quick search. They are measured as the tile is built, and saved with it.

The quick search trusts them too much, so its answers depend on them. That is why they never change, and why the
true bounds of table.py, which come and go, cannot take their place.
"""

import math

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, dot, greater, lesser, norm, segment_distance
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, scalar, subkernel
from navmesh.kernels.vectors import widest_gap
from navmesh.mesh.heights import weights
from navmesh.mesh.mesh import Mesh
from navmesh.paths.cone import NodePool, cone_of, cost_to, keep_cone, open_cone, through_portal
from navmesh.paths.landmarks.table import LANDMARKS, LARGEST, farthest_corners, number_vertices
from navmesh.query.heap import pop, push
from navmesh.support.arrays import Float64s, Int32s, Int64s, Ints

MIN_TRIANGLES = 1000  # below this, a search is quick without them
_WORTHWHILE = 1e-3  # a second cone must be this much nearer


class TileLandmarks(Bundle):
    """One tile's table of distances.

    Corners and triangles are numbered as in the tile, and a small tile has no rows.
    """

    distances: Ints = column(np.int16, LANDMARKS)  # by vertex, in steps of `unit`
    unit: float = scalar(float)
    row: Ints = column(np.int32)  # by corner
    island: Ints = column(np.int32)  # each has landmarks of its own, in the same columns
    first: int = scalar(int)  # the tile's first slot in the pool


def measure_tile_landmarks(tile: Mesh) -> TileLandmarks:
    """Returns a tile's landmarks, which are empty if the tile is small."""
    if tile.base_count < MIN_TRIANGLES:
        return TileLandmarks()
    (row, corners), pool = number_vertices(tile), NodePool()
    pool.fit(tile)
    distances, nearest = np.full((LANDMARKS, len(corners)), np.inf), None
    for measured in distances:
        sources = farthest_corners(tile.xy, corners, tile.island[corners // 3], nearest)
        _measure(tile, pool, row, sources, measured, np.full(len(tile.twin), np.inf))
        nearest = measured if nearest is None else np.minimum(nearest, measured)
    if not np.isfinite(distances).all():
        return TileLandmarks()
    unit = distances.max() / LARGEST
    return TileLandmarks(distances=np.rint(distances.T / unit), unit=unit, row=row, island=tile.island)


def stored_tile_landmarks(tile: Mesh, distances: Ints, unit: float) -> TileLandmarks:
    """Returns a tile's landmarks from the table that a file holds. Raises InvalidInputError if that does not fit."""
    if len(distances) == 0:
        return TileLandmarks()
    row, corners = number_vertices(tile)
    if not (distances.shape == (len(corners), LANDMARKS) and distances.min() >= 0 and 0 < unit < np.inf):
        raise InvalidInputError("the landmarks do not fit the mesh")
    return TileLandmarks(distances=distances, unit=unit, row=row, island=tile.island)


@hot_subkernel
def island_of(mesh: Mesh, landmarks: TileLandmarks, triangle: int) -> int:
    """Returns which of the tile's islands a live triangle is part of, or NONE if it is not on the tile."""
    own = mesh.source[mesh.parent[triangle]] - landmarks.first
    return landmarks.island[own] if 0 <= own < len(landmarks.island) else NONE


@subkernel
def interpolate_row(mesh: Mesh, landmarks: TileLandmarks, triangle: int, point: complex, row: Ints) -> float:
    """Writes a point's distances to the table `row`. Returns how far they may be out: only the corners' are known."""
    first = 3 * mesh.source[mesh.parent[triangle]]
    second, third, sag = _blend(mesh, first, point)
    own, table, sag = first - 3 * landmarks.first, landmarks.distances, sag / landmarks.unit**2
    a, b, c = landmarks.row[own], landmarks.row[own + 1], landmarks.row[own + 2]
    for lane in range(LANDMARKS):
        at_a, at_b, at_c = table[a, lane], table[b, lane], table[c, lane]
        square = (1 - second - third) * at_a * at_a + second * at_b * at_b + third * at_c * at_c - sag
        row[0, lane] = int(clamp(math.sqrt(square), 0.0, 1.0 * LARGEST) + 0.5)
    nearest = lesser(norm(point - mesh.xy[first + 1]), norm(point - mesh.xy[first + 2]))
    return lesser(norm(point - mesh.xy[first]), nearest) / 2


@hot_subkernel
def walk_between(mesh: Mesh, landmarks: TileLandmarks, corner: int, row: Ints) -> float:
    """Returns about the least walk from a live corner to the point whose distances are in the table `row`."""
    first = 3 * mesh.source[mesh.parent[triangle_of(corner)]]
    if first == 3 * triangle_of(corner):
        return _gap(landmarks, corner, row)
    second, third, sag = _blend(mesh, first, mesh.xy[corner])
    a, b, c = _gap(landmarks, first, row), _gap(landmarks, first + 1, row), _gap(landmarks, first + 2, row)
    return math.sqrt(greater((1 - second - third) * a * a + second * b * b + third * c * c - sag, 0.0))


@hot_subkernel
def _gap(landmarks: TileLandmarks, corner: int, row: Ints) -> float:
    """Returns the landmarks' bound between a corner of the tile and the point whose distances are in `row`."""
    return (
        widest_gap(landmarks.distances, landmarks.row[corner - 3 * landmarks.first], row, 0) * landmarks.unit
    )


@subkernel
def _blend(mesh: Mesh, first: int, point: complex) -> tuple[float, float, float]:
    """Returns the weights of a triangle's second and third corners at a point.

    The third value is how much too large a blend of squared distances with those weights is.
    """
    a, b, c = mesh.xy[first] - point, mesh.xy[first + 1] - point, mesh.xy[first + 2] - point
    second, third = weights(a, b, c, 0j)
    return second, third, (1 - second - third) * dot(a, a) + second * dot(b, b) + third * dot(c, c)


@kernel
def _measure(
    mesh: Mesh, pool: NodePool, rows: Int32s, sources: Int64s, distance: Float64s, passed: Float64s
) -> None:
    """Spreads cones from the sources, nearest portal first, and notes the distance of each vertex.

    One cone seldom serves all of a long portal, so another may follow if it is nearer to either end. `passed` holds, by
    half-edge, how near to its start the best so far has been.
    """
    pool.heap.size = spare = 0
    for count in range(len(sources)):
        node = pool.nodes[count]
        open_cone(node, mesh.xy[sources[count]], 0.0)
        node.triangle, node.entry = triangle_of(sources[count]), NONE
        push(pool.heap, count, 0.0)
    count = len(sources)
    while pool.heap.size:
        index = pop(pool.heap)
        node = pool.nodes[index]
        is_better, first = node.entry == NONE, 3 * node.triangle
        costs = (
            cost_to(node, mesh.xy[first], 1.0),
            cost_to(node, mesh.xy[first + 1], 1.0),
            cost_to(node, mesh.xy[first + 2], 1.0),
        )
        for corner in range(first, first + 3):
            cost, row = costs[corner - first], rows[corner]
            distance[row] = clamp(cost, 0.0, distance[row])
            if node.entry != NONE and corner != previous_edge(node.entry):
                end = corner if corner == node.entry else mesh.twin[node.entry]
                if _beats(cost, passed[end]):
                    passed[end], is_better = cost, True
        for edge in range(first, first + 3 if is_better else first):
            twin = mesh.twin[edge]
            if twin == WALL or edge == node.entry or (spare == 0 and count == len(pool.nodes)):
                continue
            if not (
                _beats(costs[edge - first], passed[edge])
                | _beats(costs[next_edge(edge) - first], passed[twin])
            ):
                continue
            slot = pool.way[spare - 1] if spare else count
            spare, count = (spare - 1, count) if spare else (0, count + 1)
            child, left, right = pool.nodes[slot], mesh.xy[twin], mesh.xy[edge]
            child.triangle, child.entry = triangle_of(twin), twin
            keep_cone(child, through_portal(cone_of(node), left, right, 1.0))
            push(pool.heap, slot, child.cost + segment_distance(left, right, child.root))
        pool.way[spare] = index
        spare += 1


@subkernel
def _beats(cost: float, best: float) -> bool:
    return cost < best * (1 - _WORTHWHILE)

"""Putting a point on the mesh. Each answer is (triangle, point, height), with triangle NONE for a miss."""

import math

from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import clamp, dot, lerp, norm
from navmesh.kernels import subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.index import leaf_triangle, next_leaf
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import clamped_into, contains
from navmesh.query.filter import Filter, cost_of
from navmesh.query.scratch import Scratch

# Which triangles count, besides the mask. "Seen" means marked with the scratch's current stamp.
ANYWHERE = 0
SEEN_ISLANDS = 1
SEEN_TRIANGLES = 2


@subkernel
def snap(
    mesh: Mesh, filter: Filter, scratch: Scratch, point: complex, height: float, reach: float, among: int
) -> tuple[int, complex, float]:
    """Within `reach`: the highest surface under the point or a step above it, otherwise the nearest."""
    best, best_height = NONE, -math.inf
    margin = complex(mesh.touch, mesh.touch)
    leaf = next_leaf(mesh, NONE, point - margin, point + margin)
    while leaf != NONE:
        triangle = mesh.first_piece[leaf_triangle(mesh, leaf)]
        while triangle != NONE:
            if contains(mesh, triangle, point) and is_among(mesh, filter, scratch, triangle, among):
                if mesh.is_flat:
                    return triangle, point, 0.0
                ground = height_at(mesh, triangle, point)
                is_under = ground - height <= mesh.step_reach + mesh.touch
                if is_under and abs(ground - height) <= reach + mesh.touch and ground > best_height:
                    best, best_height = triangle, ground
            triangle = mesh.next_piece[triangle]
        leaf = next_leaf(mesh, leaf, point - margin, point + margin)
    if best != NONE:
        return best, point, best_height
    return nearest(mesh, filter, scratch, point, height, reach, among)


@subkernel
def nearest(
    mesh: Mesh, filter: Filter, scratch: Scratch, point: complex, height: float, reach: float, among: int
) -> tuple[int, complex, float]:
    """The nearest point in 3D within `reach`."""
    best, best_point, best_height, best_distance = NONE, point, height, reach + mesh.touch
    low, high = complex(-mesh.boxes[1, 0], -mesh.boxes[1, 1]), complex(mesh.boxes[1, 2], mesh.boxes[1, 3])
    whole_mesh = norm(point - low) + norm(high - low)
    # The index is walked in a fixed order, so look close by first and widen until nothing can be nearer.
    radius = norm(high - low) / mesh.base_count
    while True:
        leaf = NONE
        while True:
            span = clamp(best_distance, 0.0, radius)
            leaf = next_leaf(mesh, leaf, point - complex(span, span), point + complex(span, span))
            if leaf == NONE:
                break
            triangle = mesh.first_piece[leaf_triangle(mesh, leaf)]
            while triangle != NONE:
                if is_among(mesh, filter, scratch, triangle, among):
                    near = clamped_into(mesh, triangle, point)
                    if norm(near - point) < best_distance:
                        near, ground, distance = _nearest_in_space(mesh, triangle, point, height, near)
                        if distance < best_distance:
                            best, best_point, best_height, best_distance = triangle, near, ground, distance
                triangle = mesh.next_piece[triangle]
        if radius >= best_distance or radius >= whole_mesh:
            return best, best_point, best_height
        radius = 3 * radius if best == NONE else best_distance


@subkernel
def is_among(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, among: int) -> bool:
    if among == SEEN_ISLANDS and scratch.visited.islands[mesh.island[triangle]] != scratch.visited.stamp:
        return False
    if among == SEEN_TRIANGLES and scratch.visited.triangles[triangle] != scratch.visited.stamp:
        return False
    return cost_of(mesh, filter, triangle) < math.inf


@subkernel
def _nearest_in_space(
    mesh: Mesh, triangle: int, point: complex, height: float, near: complex
) -> tuple[complex, float, float]:
    """The point, height and distance of the best of `near` and the nearest points of the three edges."""
    best, best_height, best_square = near, 0.0, math.inf
    for edge in range(3 * triangle, 3 * triangle + 4):
        ground = height_at(mesh, triangle, near)
        square = dot(near - point, near - point) + (ground - height) * (ground - height)
        if square < best_square:
            best, best_height, best_square = near, ground, square
        if mesh.is_flat or edge == 3 * triangle + 3:
            break
        a, b = mesh.xy[edge], mesh.xy[next_edge(edge)]
        rise = mesh.height[next_edge(edge)] - mesh.height[edge]
        along = dot(point - a, b - a) + (height - mesh.height[edge]) * rise
        near = lerp(a, b, clamp(along / (dot(b - a, b - a) + rise * rise), 0.0, 1.0))
    return best, best_height, math.sqrt(best_square)

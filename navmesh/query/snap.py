"""Putting a point on the mesh.

Each answer is (triangle, point, height) in the coordinates of the triangle's surface, with triangle NONE for a miss.
`snap` and `nearest` take world coordinates; `snap_on` and `nearest_on` take those of one surface.
"""

import math

from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import clamp, dot, lerp, lesser, norm
from navmesh.kernels import subkernel
from navmesh.mesh.box_tree import next_item
from navmesh.mesh.heights import height_at
from navmesh.mesh.index import leaf_triangle, next_leaf, surface_box
from navmesh.mesh.layout import FIXED, distance_in_space, to_local
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import clamped_into, contains
from navmesh.query.filter import Filter, cost_of
from navmesh.query.scratch import Scratch

# Which triangles count, besides the mask. "Seen" means marked with the scratch's current stamp.
ANYWHERE = 0
SEEN_ISLANDS = 1
SEEN_TRIANGLES = 2


_UPRIGHT = 0.7  # the cosine of the steepest tilt at which a surface can be under a point

Place = tuple[int, complex, float]


@subkernel
def snap(
    mesh: Mesh, filter: Filter, scratch: Scratch, point: complex, height: float, reach: float, among: int
) -> Place:
    """Within `reach`: the highest ground under the point or a step above it, otherwise the nearest."""
    return _on_any_surface(mesh, filter, scratch, point, height, reach, among, True)


@subkernel
def nearest(
    mesh: Mesh, filter: Filter, scratch: Scratch, point: complex, height: float, reach: float, among: int
) -> Place:
    """The nearest point in 3D within `reach`."""
    return _on_any_surface(mesh, filter, scratch, point, height, reach, among, False)


@subkernel
def snap_on(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    surface: int,
    point: complex,
    height: float,
    reach: float,
    among: int,
) -> Place:
    triangle, ground = _under(mesh, filter, scratch, surface, point, height, reach, among)
    if triangle != NONE:
        return triangle, point, ground
    return nearest_on(mesh, filter, scratch, surface, point, height, reach, among)


@subkernel
def _on_any_surface(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    point: complex,
    height: float,
    reach: float,
    among: int,
    is_snap: bool,
) -> Place:
    """Ground within a step comes first, then ground straight under the point, then the rest: each by distance."""
    layout, step = mesh.layout, mesh.step_reach + mesh.touch
    best, best_rank, best_distance, best_seniority = (NONE, point, height), 3, reach, 0
    surface, span = NONE, lesser(reach + mesh.touch, 1e300) * (1 + 1j)
    while True:
        if layout.is_plain:
            surface = FIXED if surface == NONE and mesh.base_count > 0 else NONE
        else:
            surface = next_item(layout.surfaces, surface, point - span, point + span)
        if surface == NONE:
            return best
        local, level = to_local(layout, surface, point, height)
        triangle, ground, near, rank = NONE, level, local, 1
        if is_snap:
            limit = best_distance if best_rank == 0 else reach
            triangle, ground = _under(mesh, filter, scratch, surface, local, level, limit, among)
        if triangle == NONE:
            limit = lesser(step, reach) if best_rank == 1 else best_distance
            triangle, near, ground = nearest_on(mesh, filter, scratch, surface, local, level, limit, among)
            rank = 2
        if layout.is_plain:
            return triangle, near, ground
        if triangle == NONE:
            continue
        distance = distance_in_space((local, level), (near, ground))
        if distance <= step:
            rank = 0
        elif layout.poses[surface, 2, 2] < _UPRIGHT:
            rank = 2
        is_tie = abs(distance - best_distance) <= mesh.touch
        is_better = layout.seniority[surface] > best_seniority if is_tie else distance < best_distance
        if rank < best_rank or (rank == best_rank and is_better):
            best, best_rank, best_distance = (triangle, near, ground), rank, distance
            best_seniority = layout.seniority[surface]
            span = (distance + 2 * mesh.touch) * (1 + 1j)


@subkernel
def _under(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    surface: int,
    point: complex,
    height: float,
    reach: float,
    among: int,
) -> tuple[int, float]:
    """The highest triangle under the point or a step above it, and its height there."""
    best, best_height = NONE, -math.inf
    margin = complex(mesh.touch, mesh.touch)
    leaf = next_leaf(mesh, surface, NONE, point - margin, point + margin)
    while leaf != NONE:
        triangle = mesh.first_piece[leaf_triangle(leaf)]
        while triangle != NONE:
            if contains(mesh, triangle, point) and is_among(mesh, filter, scratch, triangle, among):
                if mesh.is_flat:
                    return triangle, 0.0
                ground = height_at(mesh, triangle, point)
                is_under = ground - height <= mesh.step_reach + mesh.touch
                if is_under and abs(ground - height) <= reach + mesh.touch and ground > best_height:
                    best, best_height = triangle, ground
            triangle = mesh.next_piece[triangle]
        leaf = next_leaf(mesh, surface, leaf, point - margin, point + margin)
    return best, best_height


@subkernel
def nearest_on(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    surface: int,
    point: complex,
    height: float,
    reach: float,
    among: int,
) -> Place:
    best, best_point, best_height, best_distance = NONE, point, height, reach + mesh.touch
    low, high = surface_box(mesh, surface)
    whole_mesh = norm(point - low) + norm(high - low)
    # The index is walked in a fixed order, so look close by first and widen until nothing can be nearer.
    radius = norm(high - low) / mesh.base_count
    while True:
        leaf = NONE
        while True:
            span = clamp(best_distance, 0.0, radius)
            leaf = next_leaf(mesh, surface, leaf, point - complex(span, span), point + complex(span, span))
            if leaf == NONE:
                break
            triangle = mesh.first_piece[leaf_triangle(leaf)]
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

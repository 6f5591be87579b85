"""Puts a point on the mesh.

Each answer is (triangle, point, height) in the coordinates of the triangle's surface, with triangle NONE for a miss.
`snap` and `nearest` take world coordinates; `snap_on` and `nearest_on` take those of one surface.
"""

import math

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, greater, lesser, norm
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.box_tree import next_item
from navmesh.mesh.cells import first_piece_near, next_piece_near
from navmesh.mesh.heights import height_at
from navmesh.mesh.index import first_base, leaf_triangle, list_sources_at, next_leaf, surface_box
from navmesh.mesh.layout import FIXED, distance_in_space, to_local
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into, contains
from navmesh.query.filters import ANY_COST, Filter, cost_of
from navmesh.query.nearest_point import nearest_over
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch

# Which triangles count, besides the mask. "Seen" means marked with the scratch's current stamp.
ANYWHERE = 0
SEEN_ISLANDS = 1
SEEN_TRIANGLES = 2

_NEAREST, _BELOW, _PLUMB = range(3)
_UPRIGHT = 0.7  # the cosine of the steepest tilt at which a surface can be under a point

Place = tuple[int, complex, float]


@subkernel
def snap(
    mesh: Mesh, filter: Filter, scratch: Scratch, point: complex, height: float, reach: float, among: int
) -> Place:
    """Returns the highest ground under the point or a step above it, and otherwise the nearest, within `reach`."""
    return _on_any_surface(mesh, filter, scratch, point, height, reach, among, _PLUMB)


@subkernel
def sample(
    mesh: Mesh, filter: Filter, scratch: Scratch, point: complex, height: float, reach: float, among: int
) -> Place:
    """Does what `snap` does, but from under a slope it gives the nearest point, and not the one straight above."""
    return _on_any_surface(mesh, filter, scratch, point, height, reach, among, _BELOW)


@subkernel
def nearest(
    mesh: Mesh, filter: Filter, scratch: Scratch, point: complex, height: float, reach: float, among: int
) -> Place:
    """Returns the nearest point in 3D within `reach`."""
    return _on_any_surface(mesh, filter, scratch, point, height, reach, among, _NEAREST)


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
    """Does what `snap` does, on one surface."""
    triangle, ground = ground_under(mesh, filter, scratch, surface, point, height, reach, among)
    if triangle != NONE:
        return triangle, point, ground
    found = nearest_on(mesh, filter, scratch, surface, point, height, reach, among)
    return _plumb(mesh, filter, scratch, found, point, height, reach, among)


@hot_subkernel
def next_surface(mesh: Mesh, surface: int, point: complex, span: complex) -> int:
    """Returns the surface after this one that may lie within `span` of a world point, or NONE. Begin with NONE."""
    if mesh.layout.is_plain:
        return FIXED if surface == NONE and mesh.base_count > 0 else NONE
    return next_item(mesh.layout.surfaces, surface, point - span, point + span)


@subkernel
def _on_any_surface(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    point: complex,
    height: float,
    reach: float,
    among: int,
    preference: int,
) -> Place:
    """Returns the best place on any surface.

    Ground within a step comes first, then ground straight under the point, and then the rest, each by distance.
    """
    layout, step = mesh.layout, mesh.step_reach + mesh.touch
    best, best_rank, best_distance, best_seniority = (NONE, point, height), 3, reach, 0
    surface, span = NONE, lesser(reach + mesh.touch, 1e300) * (1 + 1j)
    while True:
        surface = next_surface(mesh, surface, point, span)
        if surface == NONE:
            return best
        local, level = to_local(layout, surface, point, height)
        triangle, ground, near, rank = NONE, level, local, 1
        if preference != _NEAREST:
            limit = best_distance if best_rank == 0 else reach
            triangle, ground = ground_under(mesh, filter, scratch, surface, local, level, limit, among)
        if triangle == NONE:
            limit = lesser(step, reach) if best_rank == 1 else best_distance
            triangle, near, ground = nearest_on(mesh, filter, scratch, surface, local, level, limit, among)
            if preference == _PLUMB:
                found = triangle, near, ground
                triangle, near, ground = _plumb(mesh, filter, scratch, found, local, level, limit, among)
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
def ground_under(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    surface: int,
    point: complex,
    height: float,
    reach: float,
    among: int,
) -> tuple[int, float]:
    """Returns the highest triangle under the point or a step above it, and its height there."""
    best, best_height = NONE, -math.inf
    margin = complex(mesh.touch, mesh.touch)
    for place in range(list_sources_at(mesh, surface, point, scratch.sources)):
        base = first_base(mesh, scratch.sources[place])
        while base != NONE:
            triangle = first_piece_near(mesh, base, point - margin, point + margin)
            while triangle != NONE:
                if contains(mesh, triangle, point) and is_among(mesh, filter, scratch, triangle, among):
                    if mesh.is_flat:
                        return triangle, 0.0
                    ground = height_at(mesh, triangle, point)
                    is_under = ground - height <= mesh.step_reach + mesh.touch
                    if is_under and abs(ground - height) <= reach + mesh.touch and ground > best_height:
                        best, best_height = triangle, ground
                triangle = next_piece_near(mesh, triangle, point - margin, point + margin)
            base = mesh.next_split[base]
    return best, best_height


@subkernel
def _plumb(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    found: Place,
    point: complex,
    height: float,
    reach: float,
    among: int,
) -> Place:
    """Returns the found floor straight above the point if it reaches there, and else the found place.

    So a height that is a little low moves no goal aside.
    """
    if mesh.is_flat or found[0] == NONE or found[1] == point:
        return found
    triangle, wall, _ = trace(mesh, filter, scratch, found[0], found[1], point, ANY_COST)
    if wall != NONE or not is_among(mesh, filter, scratch, triangle, among):
        return found
    ground = height_at(mesh, triangle, point)
    return (triangle, point, ground) if abs(ground - height) <= reach + mesh.touch else found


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
    """Does what `nearest` does, on one surface."""
    best, best_point, best_height, best_distance = NONE, point, height, reach + mesh.touch
    low, high = surface_box(mesh, surface)
    whole_mesh = norm(point - low) + norm(high - low)
    # The index is walked in a fixed order, so look close by first and widen until nothing can be nearer.
    radius, first_step = mesh.touch, norm(high - low) / mesh.base_count
    while True:
        leaf = NONE
        while True:
            span = clamp(best_distance, 0.0, radius) * (1 + 1j)
            leaf = next_leaf(mesh, surface, leaf, point - span, point + span)
            if leaf == NONE:
                break
            triangle = first_piece_near(mesh, leaf_triangle(leaf), point - span, point + span)
            while triangle != NONE:
                near = clamped_into(mesh, triangle, point)
                aside = norm(near - point)
                if (
                    aside < best_distance
                    and aside <= radius
                    and is_among(mesh, filter, scratch, triangle, among)
                ):
                    near, ground, square = nearest_over(mesh, triangle, point, height, near, best_distance)
                    if math.sqrt(square) < best_distance:
                        best, best_point, best_height, best_distance = (
                            triangle,
                            near,
                            ground,
                            math.sqrt(square),
                        )
                        if best_distance <= mesh.touch and aside == 0:
                            return best, best_point, best_height
                triangle = next_piece_near(mesh, triangle, point - span, point + span)
        if radius >= best_distance or radius >= whole_mesh:
            return best, best_point, best_height
        radius = greater(3 * radius, first_step) if best == NONE else best_distance


@subkernel
def is_among(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, among: int) -> bool:
    """Returns whether a triangle is allowed by the mask, and is among those that `among` names."""
    if among == SEEN_ISLANDS and scratch.visited.islands[mesh.island[triangle]] != scratch.visited.stamp:
        return False
    if among == SEEN_TRIANGLES and scratch.visited.triangles[triangle] != scratch.visited.stamp:
        return False
    return cost_of(mesh, filter, triangle) < math.inf

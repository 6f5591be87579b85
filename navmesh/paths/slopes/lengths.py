"""What slopes add to the length and the cost of a walk, beyond those seen from above."""

import math

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import cross, dot, greater, lesser, norm, scaled
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.heights import gradient_of
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.profile import LEFT, RIGHT, Profile, read_profile
from navmesh.mesh.topology import middle_of
from navmesh.query.filters import Filter
from navmesh.query.ray import leaving_distance
from navmesh.query.sectors import rate_between
from navmesh.support.arrays import Ints

Point = tuple[complex, float]  # in the ground plane, and its height
GENTLEST_STAIRS = 0.45  # rise over tread


@subkernel
def added_by_slopes(
    mesh: Mesh,
    filter: Filter,
    profile: Profile,
    triangles: Ints,
    first: int,
    last: int,
    start: Point,
    end: Point,
) -> tuple[float, float]:
    """Returns the added length and cost of a straight walk over `triangles`, from `first` to `last`.

    Level ground adds 0.
    """
    length = norm(end[0] - start[0])
    if length <= mesh.touch:
        return 0.0, filter.climb * greater(end[1] - start[1], 0.0)
    heading, height = scaled(end[0] - start[0], 1 / length), start[1]
    walked = added = cost = climbed = 0.0
    rate, measured = filter.cheapest, first - 1
    for step in range(first, last + 1):
        triangle = triangles[step]
        if _is_level(mesh, triangle, height):
            continue
        if measured < step - 1:  # of the level ones, only where the last ends matters
            walked = leaving_distance(mesh, triangles[step - 1], start[0], heading, walked, length)
        reach = (
            length if step == last else leaving_distance(mesh, triangle, start[0], heading, walked, length)
        )
        near, far, run = start[0] + scaled(heading, walked), start[0] + scaled(heading, reach), reach - walked
        walked, measured = reach, step
        if run > mesh.touch:
            more, gained, height = _cross(mesh, profile, triangle, near, far, run, height)
            rate = rate if filter.is_uniform else rate_between(mesh, filter, triangle, near, far)
            added, cost, climbed = added + more, cost + rate * more, climbed + gained
    if added == 0 and height == end[1] == start[1]:
        return 0.0, 0.0
    # A short walk over a step is still no shorter than the straight line.
    least = norm(complex(length, end[1] - start[1])) - length
    more = greater(_added_by_step(mesh, triangles[last], end[1] - height), least - added)
    return added + more, cost + rate * more + filter.climb * (climbed + greater(end[1] - height, 0.0))


@hot_subkernel
def _cross(
    mesh: Mesh, profile: Profile, triangle: int, near: complex, far: complex, run: float, height: float
) -> tuple[float, float, float]:
    """Walks within a triangle, from a height.

    Returns the added length, the height gained, and the height at the end.
    """
    base = mesh.parent[triangle]
    if not _has_detail(mesh, base):
        gradient, corner = gradient_of(mesh, base, NONE), mesh.xy[3 * base]
        low, rise = mesh.height[3 * base] + dot(gradient, near - corner), dot(gradient, far - near)
        added = norm(complex(run, rise)) - run + _added_by_step(mesh, triangle, low - height)
        return added, greater(low - height, 0.0) + greater(rise, 0.0), low + rise
    read_profile(
        mesh,
        profile,
        triangle,
        near,
        far,
        LEFT if cross(far - near, middle_of(mesh, triangle) - near) > 0 else RIGHT,
    )
    added = gained = 0.0
    for index in range(profile.count):
        piece = profile.pieces[index]
        run, rise, step = (
            piece.high - piece.low,
            piece.high_height - piece.low_height,
            piece.low_height - height,
        )
        added += norm(complex(run, rise)) - run + _added_by_step(mesh, triangle, step)
        gained, height = gained + greater(step, 0.0) + greater(rise, 0.0), piece.high_height
    return added, gained, height


@subkernel
def riser_share(mesh: Mesh, triangle: int) -> float:
    """Returns the share of a step's height that it adds to a walk, so that stairs are as long as their ramp."""
    slope = greater(norm(gradient_of(mesh, mesh.parent[triangle], NONE)), GENTLEST_STAIRS)
    return slope / (1 + math.sqrt(1 + slope * slope))


@hot_subkernel
def _added_by_step(mesh: Mesh, triangle: int, rise: float) -> float:
    """Returns the length that a step up or down adds to a walk."""
    return riser_share(mesh, triangle) * abs(rise) if abs(rise) > 64 * mesh.touch else 0.0


@hot_subkernel
def _is_level(mesh: Mesh, triangle: int, height: float) -> bool:
    """Returns whether a triangle is level, at this height, and has no detail."""
    base, heights = mesh.parent[triangle], mesh.height
    low = lesser(heights[3 * base], lesser(heights[3 * base + 1], heights[3 * base + 2]))
    high = greater(heights[3 * base], greater(heights[3 * base + 1], heights[3 * base + 2]))
    return low == high and abs(low - height) <= mesh.touch and not _has_detail(mesh, base)


@hot_subkernel
def _has_detail(mesh: Mesh, base: int) -> bool:
    return mesh.detail_start[mesh.polygon[base]] < mesh.detail_stop[mesh.polygon[base]]

"""What slopes add to the length and the cost of a walk, beyond those seen from above."""

import math

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import cross, greater, norm, scaled
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.heights import gradient_of
from navmesh.mesh.pool import Mesh
from navmesh.mesh.profile import LEFT, RIGHT, Profile, read_profile
from navmesh.mesh.topology import middle_of
from navmesh.query.filters import Filter
from navmesh.query.ray import leaving_distance
from navmesh.query.sectors import rate_between
from navmesh.support.arrays import Ints

Point = tuple[complex, float]  # in the ground plane, and its height
_GENTLEST_STAIRS = 0.45  # rise over tread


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
    """The added length and cost of a straight walk over `triangles`, from `first` to `last`. Level ground adds 0."""
    length = norm(end[0] - start[0])
    if length <= mesh.touch or (start[1] == end[1] and _is_level(mesh, triangles, first, last, start[1])):
        return 0.0, filter.climb * greater(end[1] - start[1], 0.0)
    heading, height = scaled(end[0] - start[0], 1 / length), start[1]
    walked = added = cost = climbed = 0.0
    rate = filter.cheapest
    for step in range(first, last + 1):
        triangle = triangles[step]
        reach = (
            length if step == last else leaving_distance(mesh, triangle, start[0], heading, walked, length)
        )
        if reach - walked <= mesh.touch:
            continue
        near, far = start[0] + scaled(heading, walked), start[0] + scaled(heading, reach)
        side = LEFT if cross(heading, middle_of(mesh, triangle) - near) > 0 else RIGHT
        read_profile(mesh, profile, triangle, near, far, side)
        more, walked = 0.0, reach
        for index in range(profile.count):
            piece = profile.pieces[index]
            run, rise = piece.high - piece.low, piece.high_height - piece.low_height
            more += (
                math.sqrt(run * run + rise * rise)
                - run
                + _added_by_step(mesh, triangle, piece.low_height - height)
            )
            climbed += greater(piece.low_height - height, 0.0) + greater(rise, 0.0)
            height = piece.high_height
        if not filter.is_uniform:
            rate = rate_between(mesh, filter, triangle, near, far)
        added, cost = added + more, cost + rate * more
    # A short walk over a step is still no shorter than the straight line.
    least = norm(complex(length, end[1] - start[1])) - length
    more = greater(_added_by_step(mesh, triangles[last], end[1] - height), least - added)
    return added + more, cost + rate * more + filter.climb * (climbed + greater(end[1] - height, 0.0))


@subkernel
def riser_share(mesh: Mesh, triangle: int) -> float:
    """The share of a step's height that it adds to a walk, so that stairs are as long as the triangle's ramp."""
    slope = greater(norm(gradient_of(mesh, mesh.parent[triangle], NONE)), _GENTLEST_STAIRS)
    return slope / (1 + math.sqrt(1 + slope * slope))


@hot_subkernel
def _added_by_step(mesh: Mesh, triangle: int, rise: float) -> float:
    return riser_share(mesh, triangle) * abs(rise) if abs(rise) > 64 * mesh.touch else 0.0


@hot_subkernel
def _is_level(mesh: Mesh, triangles: Ints, first: int, last: int, height: float) -> bool:
    for step in range(first, last + 1):
        base = mesh.parent[triangles[step]]
        polygon, heights = mesh.polygon[base], mesh.height
        if mesh.detail_start[polygon] < mesh.detail_stop[polygon] or not (
            heights[3 * base] == heights[3 * base + 1] == heights[3 * base + 2] == height
        ):
            return False
    return True

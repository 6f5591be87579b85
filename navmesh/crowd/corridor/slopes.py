"""Walks and measures along the ground, on a mesh that has slopes.

Steering sees the ground unrolled: the length of a velocity is a speed along the ground, and its direction is that
seen from above. Only the move itself is cut short, where it has used up its *stride*, the length that one step may
walk.
"""

import math

from navmesh.crowd.memory import Context, load_filter
from navmesh.geometry.plane import cross, dot, greater, lesser, norm, scaled, unit
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.heights import detail_at, gradient_of, height_at
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.profile import LEFT, RIGHT, read_profile
from navmesh.mesh.topology import middle_of
from navmesh.paths.slopes.lengths import Point, added_by_slopes, riser_share
from navmesh.query.filters import ANY_COST
from navmesh.query.ray import leaving_distance, trace
from navmesh.support.arrays import Records

_ROUNDING = 1 + 1e-9


@hot_subkernel
def is_level(mesh: Mesh, triangle: int) -> bool:
    """Returns whether a triangle has one height throughout."""
    base = mesh.parent[triangle]
    polygon, heights = mesh.polygon[base], mesh.height
    has_detail = mesh.detail_start[polygon] < mesh.detail_stop[polygon]
    return not has_detail and heights[3 * base] == heights[3 * base + 1] == heights[3 * base + 2]


@subkernel
def added_along_corridor(
    context: Context, first: int, last: int, start: Point, end: Point
) -> tuple[float, float]:
    """Returns what slopes add to the length and the cost of a straight walk between two places of a corridor."""
    trail = context.scratch.trail.triangles
    count = first - last + 1 if first - last < len(trail) else len(trail)
    for step in range(count):
        trail[step] = context.state.entries[first - step].triangle
    return added_by_slopes(
        context.mesh, context.filter, context.scratch.profile, trail, 0, count - 1, start, end
    )


@subkernel
def added_along_trail(context: Context, start: Point, end: Point) -> tuple[float, float]:
    """Returns what slopes add to the length and the cost of the walk that was traced last."""
    mesh, scratch = context.mesh, context.scratch
    last = scratch.trail.size - 1
    return added_by_slopes(
        mesh, context.filter, scratch.profile, scratch.trail.triangles, 0, last, start, end
    )


@subkernel
def begin_stride(context: Context, agent: Records, length: float, dt: float) -> None:
    """Allows a move of this length along the ground.

    A riser is climbed at once, and paid for over the next steps. So stairs are walked at the even pace of their ramp.
    """
    stride, slope = context.stride, agent.slope
    stride.left, stride.added, stride.risers = length, 0.0, 0.0
    if slope.debt > 0 and length < math.inf:
        share = riser_share(context.mesh, agent.triangle)
        longest = agent.settings.speed * dt
        paid = lesser(slope.debt, longest * 2 * share * share / (1 + share * share))
        slope.debt, stride.left = slope.debt - paid, lesser(length, longest - paid)


@subkernel
def spend_stride(context: Context, start: complex, height: float, end: complex) -> complex:
    """Returns the point at which the stride runs out on the walk that was traced last, or else that walk's end."""
    mesh, trail, profile = context.mesh, context.scratch.trail, context.scratch.profile
    stride = context.stride
    length, heading, walked = norm(end - start), unit(end - start), 0.0
    for step in range(trail.size):
        triangle, is_last = trail.triangles[step], step + 1 == trail.size
        reach = length if is_last else leaving_distance(mesh, triangle, start, heading, walked, length)
        if reach - walked <= mesh.touch:
            continue
        near, far = start + scaled(heading, walked), start + scaled(heading, reach)
        side = LEFT if cross(heading, middle_of(mesh, triangle) - near) > 0 else RIGHT
        read_profile(mesh, profile, triangle, near, far, side)
        for index in range(profile.count):
            piece = profile.pieces[index]
            if abs(piece.low_height - height) > 64 * mesh.touch:
                stride.risers += riser_share(mesh, triangle) * abs(piece.low_height - height)
            run, height = piece.high - piece.low, piece.high_height
            size = norm(complex(run, height - piece.low_height))
            share = stride.left / size if size > stride.left * _ROUNDING else 1.0
            stride.left = greater(stride.left - size, 0.0)
            stride.added = stride.added + share * (size - run)
            if share < 1:
                return near + scaled(heading, piece.low + share * run)
        walked = reach
    return end


@subkernel
def end_stride(context: Context, agent: Records, moved: complex) -> None:
    """Notes the risers that a move has climbed, and takes its slopes off the way to the next corner."""
    stride, slope = context.stride, agent.slope
    slope.debt = lesser(slope.debt + stride.risers, agent.settings.radius)
    slope.to_corner -= math.copysign(stride.added + stride.risers, dot(moved, agent.steering.course))


@kernel
def along_ground(context: Context, row: int, velocity: complex) -> tuple[float, float]:
    """Returns the share of a steering velocity that is seen from above, and its upward part."""
    mesh, agent = context.mesh, context.state.agents[row]
    base = mesh.parent[agent.triangle]
    rise = dot(gradient_of(mesh, base, detail_at(mesh, base, agent.xy)), unit(velocity))
    share = 1 / norm(complex(1.0, rise))
    return share, share * rise * norm(velocity)


@kernel
def share_within(
    context: Context, row: int, triangle: int, start: complex, end: complex, length: float
) -> tuple[float, float]:
    """Returns the share of an agent's straight walk that is within `length` along the ground, and its length."""
    mesh, stride = context.mesh, context.stride
    load_filter(context, context.state.agents[row])
    trace(mesh, context.filter, context.scratch, triangle, start, end, ANY_COST)
    stride.left, stride.added, stride.risers = length, 0.0, 0.0
    reach = norm(spend_stride(context, start, height_at(mesh, triangle, start), end) - start)
    return reach / norm(end - start), lesser(reach + stride.added + stride.risers, length)

"""The corners of the scratch's corridor."""

from navmesh.geometry.plane import cross, norm, segment_distance
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import margin
from navmesh.support.arrays import Floats


@subkernel
def first_corner(scratch: Scratch, point: complex, step: int) -> None:
    scratch.corridor.corners[0], scratch.corridor.corner_steps[0] = point, step
    scratch.corridor.corner_count = 1


@subkernel
def next_corner(mesh: Mesh, scratch: Scratch, point: complex, step: int) -> None:
    """Add a corner, in place of those before it that the path only grazes."""
    corridor = scratch.corridor
    count = corners_kept(mesh, corridor.corners, corridor.corner_count, point)
    corridor.corners[count], corridor.corner_steps[count], corridor.corner_count = point, step, count + 1


@hot_subkernel
def corners_kept(mesh: Mesh, corners: Floats, count: int, following: complex) -> int:
    """How many of `count` corners are left without the last ones that lie on the straight way to `following`."""
    while count >= 2:
        before, last = corners[count - 2], corners[count - 1]
        is_aside = abs(cross(following - before, last - before)) > margin(mesh, following - before)
        if is_aside or not segment_distance(before, following, last) <= mesh.touch:
            break
        count -= 1
    return count


@subkernel
def corridor_length(scratch: Scratch) -> float:
    length, corners = 0.0, scratch.corridor.corners
    for corner in range(1, scratch.corridor.corner_count):
        length += norm(corners[corner] - corners[corner - 1])
    return length

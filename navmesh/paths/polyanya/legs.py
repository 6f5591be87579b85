"""Reading the path that an interval search found, one walk between links at a time."""

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import clamp, crossing_fraction, lerp
from navmesh.kernels import subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.funnel import first_corner, next_corner
from navmesh.paths.polyanya.memory import IMAGE, Search
from navmesh.query.filters import ANY_COST, Filter
from navmesh.query.ray import step_over
from navmesh.query.scratch import Scratch


@subkernel
def rewind(mesh: Mesh, search: Search) -> None:
    """Chain the roots from the start to the goal, and move each image to where its link is really left."""
    index, child, ahead = search.found, NONE, search.goal
    while index != NONE:
        root = search.roots[index]
        if root.kind == IMAGE:
            connection = mesh.connections[root.connection]
            first, last = connection.first, connection.last
            fraction = crossing_fraction(first, last, root.xy - connection.offset, ahead - root.xy)
            root.entry = lerp(first, last, clamp(fraction, 0.0, 1.0))
            root.xy = root.entry + connection.offset
        ahead = root.xy if root.connection == NONE else root.entry
        root.child, child, index = child, index, root.parent
    search.leg = child


@subkernel
def next_leg(mesh: Mesh, filter: Filter, scratch: Scratch, search: Search) -> bool:
    """Put the next walk's corridor and bends in the scratch. False after the last."""
    roots, first = search.roots, search.leg
    if first == NONE:
        return False
    last = roots[first].child
    while roots[last].connection == NONE and roots[last].child != NONE:
        last = roots[last].child
    scratch.corridor.start, scratch.corridor.connection = roots[first].xy, roots[last].connection
    _fill_corridor(scratch, search, first, last)
    if scratch.corridor.connection == NONE:
        scratch.corridor.end, search.leg = search.goal, NONE
        _end_in_goal_triangle(mesh, filter, scratch)
    else:
        scratch.corridor.end, search.leg = roots[last].entry, last

    first_corner(scratch, scratch.corridor.start, 0)
    index = roots[first].child
    while index != last:
        next_corner(mesh, scratch, roots[index].xy, roots[index].place)
        index = roots[index].child
    next_corner(mesh, scratch, scratch.corridor.end, scratch.corridor.size - 1)
    return True


@subkernel
def _fill_corridor(scratch: Scratch, search: Search, first: int, last: int) -> None:
    size, step = 0, search.roots[last].step
    while step != NONE:
        size, step = size + 1, search.steps[step].previous
    scratch.corridor.size = size
    index, step = last, search.roots[last].step
    for place in range(size - 1, -1, -1):
        scratch.corridor.triangles[place] = search.steps[step].triangle
        while index != first and search.roots[index].step == step:
            search.roots[index].place = place
            index = search.roots[index].parent
        step = search.steps[step].previous


@subkernel
def _end_in_goal_triangle(mesh: Mesh, filter: Filter, scratch: Scratch) -> None:
    """A goal on an edge or a vertex may be found in a neighbour, whose height there can differ by a step."""
    scratch.trail.triangles[0], scratch.trail.size = scratch.corridor.triangles[scratch.corridor.size - 1], 1
    step_over(
        mesh,
        filter,
        scratch,
        scratch.trail.triangles[0],
        scratch.ends.goal_triangle,
        scratch.ends.goal,
        ANY_COST,
    )
    for place in range(1, scratch.trail.size):
        scratch.corridor.triangles[scratch.corridor.size] = scratch.trail.triangles[place]
        scratch.corridor.size += 1

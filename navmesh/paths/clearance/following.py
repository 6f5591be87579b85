"""A disc's path that takes the wavefronts' own steps.

It has more corners than a widened path, but meets no dearer ground than the fronts did.
"""

from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import nearest_on_segment, norm, scaled, segment_distance
from navmesh.kernels import subkernel
from navmesh.paths.batch import PathBatch, add_corner, add_link, add_step, erase_path
from navmesh.paths.clearance.memory import DiscSearch
from navmesh.paths.clearance.nearby import forget, include, is_clear, spread
from navmesh.paths.walking import add_walk
from navmesh.query.filters import ANY_COST
from navmesh.query.ray import trace

_LEAST_ROOM = 0.991  # of the clearance, that a path must keep
_MOST_BENDS = 32  # that are added to one step


@subkernel
def follow_fronts(search: DiscSearch, batch: PathBatch) -> bool:
    """Make the way that the fronts found the path at hand. False if it cannot be kept off the walls."""
    mesh, walled, cuts, filter = search.real, search.walled, search.cuts, search.filter
    scratch, fronts = search.scratch, search.memory.fronts
    erase_path(batch)
    front, triangle = fronts.fronts[0], NONE + 0
    corner = here = front.crossing  # the last corner, and how far the path runs straight from it
    while True:
        if triangle == NONE:
            triangle, corner, here = cuts.origin[front.triangle] + 0, front.crossing, front.crossing
            add_corner(mesh, batch, corner, triangle, add_step(batch, triangle))
        following = fronts.fronts[max(front.child, 0)]
        link = NONE if front.child == NONE else following.connection + 0
        end = scratch.ends.goal if front.child == NONE else following.crossing
        end -= 0j if link == NONE else walled.connections[link].offset
        piece, bends = front.triangle + 0, 0
        while here != end:
            piece, stop = _clear_step(search, piece, here, end)
            bends += 1
            if piece == NONE or bends > _MOST_BENDS:
                return False
            if segment_distance(corner, stop, here) > mesh.touch and norm(stop - here) > mesh.touch:
                triangle, corner = add_walk(mesh, filter, scratch, batch, triangle, corner, here), here
            here = stop
        if (link != NONE or front.child == NONE) and norm(end - corner) > mesh.touch:
            add_walk(mesh, filter, scratch, batch, triangle, corner, end)
        if front.child == NONE:
            return True
        if link != NONE:
            add_link(walled, filter, batch, link)
            triangle = NONE
        front = following


@subkernel
def _clear_step(search: DiscSearch, piece: int, start: complex, end: complex) -> tuple[int, complex]:
    """The piece and the point to which a step toward `end` leads, once it is bent round the corners that it grazes.

    The piece is NONE if there is no room for that.
    """
    cut, filter, scratch, nearby = search.cut, search.filter, search.scratch, search.nearby
    room = _LEAST_ROOM * filter.clearance
    for _ in range(_MOST_BENDS):
        forget(nearby)
        include(nearby, piece)
        spread(cut, nearby, start, end, room, True)
        least, bend = room, end
        for index in range(nearby.wall_count):
            for corner in (nearby.walls[index] + 0, next_edge(nearby.walls[index])):
                away = nearest_on_segment(start, end, cut.xy[corner]) - cut.xy[corner]
                if 0 < norm(away) < least:
                    least, bend = norm(away), cut.xy[corner] + scaled(away, filter.clearance / norm(away))
        if bend == end:
            last, wall, _ = trace(cut, filter, scratch, piece, start, end, ANY_COST)
            return (last + 0 if wall == NONE and is_clear(cut, nearby, end, room) else NONE), end
        end = bend
    return NONE, end

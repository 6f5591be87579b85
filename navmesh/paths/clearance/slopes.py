"""Finds a disc's way over slopes, by the search over faces through only those parts of portals that have room."""

from navmesh.geometry.halfedges import next_edge
from navmesh.geometry.plane import segment_distance
from navmesh.kernels import subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import PathBatch, erase_path, ground_cost
from navmesh.paths.clearance.margins import list_walls, next_room, room_for
from navmesh.paths.clearance.memory import DiscSearch
from navmesh.paths.clearance.nearby import forget, include, spread
from navmesh.paths.clearance.widening import widen_candidate
from navmesh.paths.slopes.faces import FaceGraph, add_part, add_portals, unlist
from navmesh.paths.slopes.mending import is_proved, mend
from navmesh.paths.slopes.tracing import Way, add_way
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch

_DEEPEST_CUT = 0.02  # into a margin, in radii, by a straight walk that is widened afterward


@subkernel
def mend_disc_for_slopes(search: DiscSearch, batch: PathBatch) -> bool:
    """Holds the path at hand, between the scratch's ends, to its bound along the ground.

    Returns False if the search runs out of room.
    """
    filter, scratch, memory = search.filter, search.scratch, search.memory
    return is_proved(search.real, filter, scratch, memory, batch) or mend(
        _add_portals_with_room, _widen_way, search, search.walled, filter, scratch, memory, batch
    )


@subkernel
def _widen_way(
    search: DiscSearch,
    walled: Mesh,
    filter: Filter,
    scratch: Scratch,
    way: Way,
    batch: PathBatch,
    slack: float,
) -> float:
    """Straightens and widens a way over faces, makes it the path at hand, and returns its cost."""
    erase_path(search.candidate)
    add_way(_fits, search, walled, filter, scratch, way, search.candidate, slack)
    widen_candidate(search, batch, False)
    return ground_cost(search.real, filter, scratch, batch)


@subkernel
def _fits(search: DiscSearch, scratch: Scratch, start: complex, end: complex) -> bool:
    """Returns whether the disc can walk straight between two places that have room: no corner may be too near."""
    cut, nearby, radius = search.cut, search.nearby, (1 - _DEEPEST_CUT) * search.filter.clearance
    forget(nearby)
    for step in range(scratch.trail.size):
        include(nearby, scratch.trail.triangles[step])
    spread(cut, nearby, start, end, radius, True)
    for index in range(2 * nearby.wall_count if start != end else 0):
        wall = nearby.walls[index >> 1]
        if segment_distance(start, end, cut.xy[next_edge(wall) if index & 1 else wall]) < radius:
            return False
    return True


@subkernel
def _add_portals_with_room(mesh: Mesh, graph: FaceGraph, search: DiscSearch, triangle: int) -> None:
    """Makes a triangle's portals as `add_portals` does, but only their parts that have room for the disc."""
    cut, nearby, radius = search.cut, search.nearby, room_for(mesh, search.filter)
    first = graph.portal_count
    add_portals(mesh, graph, None, triangle)
    list_walls(cut, nearby, triangle, radius)
    for index in range(first, graph.portal_count if nearby.wall_count else first):
        portal = graph.portals[index]
        origin, direction, length = portal.origin, portal.direction, portal.length
        start, stop = next_room(cut, nearby, origin, direction, 0.0, length, radius)
        if start > 0 or stop < length:
            while start < length:
                add_part(graph, index, start, stop)
                start, stop = next_room(cut, nearby, origin, direction, stop + mesh.touch, length, radius)
            unlist(graph, index)

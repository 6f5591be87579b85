"""A disc's way over slopes: the search over faces, through only those parts of portals that have room."""

from navmesh.geometry.halfedges import next_edge
from navmesh.geometry.plane import lesser, segment_distance
from navmesh.kernels import subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.batch import PathBatch, erase_path, ground_cost
from navmesh.paths.clearance.margins import list_walls, next_room, room_for
from navmesh.paths.clearance.nearby import forget, include, spread
from navmesh.paths.clearance.widening import Shared, widen_better
from navmesh.paths.memory import PathMemory
from navmesh.paths.slopes.faces import Faces, add_part, add_portals, unlist
from navmesh.paths.slopes.mending import is_proved, mend
from navmesh.paths.slopes.tracing import Way, add_way
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch

_DEEPEST_CUT = 0.02  # into a margin, in radii, by a straight walk that is widened afterward


@subkernel
def mend_disc_for_slopes(shared: Shared, memory: PathMemory, better: PathBatch, batch: PathBatch) -> bool:
    """Hold the path at hand, between the scratch's ends, to its bound along the ground. False if there is no room."""
    mesh, _, sized, _, filter, scratch, _, _ = shared
    return is_proved(mesh, filter, scratch, memory, batch) or mend(
        _add_portals_with_room, _widen_way, (shared, better), sized, filter, scratch, memory, batch
    )


@subkernel
def _widen_way(
    extra: tuple[Shared, PathBatch],
    sized: Mesh,
    filter: Filter,
    scratch: Scratch,
    way: Way,
    batch: PathBatch,
    slack: float,
) -> float:
    shared, better = extra
    erase_path(better)
    add_way(_fits, shared, sized, filter, scratch, way, better, slack)
    widen_better(shared, better, batch, False)
    return ground_cost(shared[0], filter, scratch, batch)


@subkernel
def _fits(shared: Shared, scratch: Scratch, start: complex, end: complex) -> bool:
    """The walk's ends have room, so only a corner can be too near."""
    cut, nearby, radius = shared[1], shared[6], (1 - _DEEPEST_CUT) * shared[4].clearance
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
def _add_portals_with_room(mesh: Mesh, ground: Faces, extra: tuple[Shared, PathBatch], triangle: int) -> None:
    cut, nearby, radius = extra[0][1], extra[0][6], room_for(mesh, extra[0][4])
    first = ground.portal_count
    add_portals(mesh, ground, None, triangle)
    list_walls(cut, nearby, triangle, radius)
    for index in range(first, ground.portal_count if nearby.wall_count else first):
        portal = ground.portals[index]
        start, stop = next_room(cut, nearby, portal.origin, portal.direction, 0.0, radius)
        if start > 0 or stop < portal.length:
            while start < portal.length:
                add_part(ground, index, start, lesser(stop, portal.length))
                start, stop = next_room(
                    cut,
                    nearby,
                    portal.origin,
                    portal.direction,
                    lesser(stop, portal.length) + mesh.touch,
                    radius,
                )
            unlist(ground, index)

"""Taking links during an interval search.

A wide link is a window: whoever walks through it is moved by its offset, and may leave on either side. So the
shortest ways through its inside are straight lines from the root's moved image, or from that image's mirror
twin. Its two ends are plain links.
"""

import math

from navmesh.geometry.halfedges import NONE, WALL, previous_edge, triangle_of
from navmesh.geometry.plane import clamp, cross, dot, lerp, norm, scaled, segment_distance
from navmesh.kernels import subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.heuristic import bound_from
from navmesh.paths.polyanya.memory import IMAGE, POINT, Search, arrive, best_arrival, new_root, queue
from navmesh.paths.polyanya.visibility import is_in_cone
from navmesh.paths.ties import tie_breaker
from navmesh.query.filters import Filter, connection_cost, cost_of
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import margin
from navmesh.support.arrays import Records


@subkernel
def begins_link(mesh: Mesh, corner: int) -> bool:
    """Whether a link begins at a corner's vertex: a path may reach that without entering the link's triangle."""
    first = corner = mesh.vertex[corner]
    while True:
        index = mesh.first_connection[triangle_of(corner)]
        while index != NONE:
            connection = mesh.connections[index]
            if segment_distance(connection.first, connection.last, mesh.xy[corner]) <= 2 * mesh.touch:
                return True
            index = connection.next
        corner = mesh.twin[previous_edge(corner)]
        if corner == WALL or corner == first:
            return False


@subkernel
def sees(mesh: Mesh, root: Records, left: complex, right: complex, point: complex) -> bool:
    """Whether a cone that has entered a triangle reaches a point of it."""
    if root.kind == IMAGE and _past_exit(mesh, root, point) < 0:
        return False
    return is_in_cone(mesh, left, right, point - root.xy)


@subkernel
def take_links(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    search: Search,
    parent: int,
    step: int,
    left: complex,
    right: complex,
) -> None:
    """Queue the exits of the links that a cone reaches in the triangle of `step`."""
    root, index = search.roots[parent], mesh.first_connection[search.steps[step].triangle]
    while index != NONE and not search.is_full:
        connection = mesh.connections[index]
        paid = root.cost + connection_cost(filter, connection) / filter.cheapest
        if paid < math.inf and cost_of(mesh, filter, connection.landing) <= search.cost_limit:
            is_wide = connection.first != connection.last
            for end in range(2 if is_wide else 1):
                point, key = (connection.last if end else connection.first), len(mesh.twin) + 2 * index + end
                cost = paid + norm(point - root.xy) + tie_breaker(mesh, point)
                if sees(mesh, root, left, right, point) and arrive(search, key, cost):
                    _leave_at(mesh, scratch, search, parent, step, index, point, cost, key)
            if is_wide and not _is_return(mesh, search, parent, index):
                _look_through(mesh, scratch, search, parent, step, index, left, right, paid)
        index = connection.next


@subkernel
def _leave_at(
    mesh: Mesh,
    scratch: Scratch,
    search: Search,
    parent: int,
    step: int,
    index: int,
    entry: complex,
    cost: float,
    key: int,
) -> None:
    landing, point = mesh.connections[index].landing, entry + mesh.connections[index].offset
    root = new_root(search, POINT, point, cost, key, parent, step)
    search.roots[root].connection, search.roots[root].entry = index, entry
    queue(search, scratch, root, NONE, NONE, 0j, 0j, bound_from(mesh, search.heuristic, landing, point, cost))


@subkernel
def _look_through(
    mesh: Mesh,
    scratch: Scratch,
    search: Search,
    parent: int,
    step: int,
    index: int,
    left: complex,
    right: complex,
    paid: float,
) -> None:
    root, connection = search.roots[parent], mesh.connections[index]
    eye, first, last = root.xy, connection.first, connection.last
    along = last - first
    if abs(cross(along, eye - first)) <= 2 * margin(mesh, along):
        if root.kind != IMAGE and segment_distance(first, last, eye) <= 4 * mesh.touch:
            _leave_at(mesh, scratch, search, parent, step, index, eye, paid, NONE)
        return
    low, high = _clip(0.0, 1.0, cross(first - eye, left), cross(last - eye, left))
    low, high = _clip(low, high, cross(right, first - eye), cross(right, last - eye))
    if root.kind == IMAGE:
        at_first, at_last = _past_exit(mesh, root, first), _past_exit(mesh, root, last)
        if at_first * at_last < 0 and low <= at_first / (at_first - at_last) <= high:
            # Where one link's exit crosses the next one's entry, a path may turn freely.
            junction = lerp(first, last, at_first / (at_first - at_last))
            _leave_at(mesh, scratch, search, parent, step, index, junction, paid + norm(junction - eye), NONE)
        low, high = _clip(low, high, at_first, at_last)
    if low >= high:
        return
    a, b, key = lerp(first, last, low), lerp(first, last, high), len(mesh.twin) + 2 * index
    if (
        paid + norm(b - eye) - norm(b - first) > best_arrival(search, key) + mesh.touch
        or paid + norm(a - eye) - norm(a - last) > best_arrival(search, key + 1) + mesh.touch
    ):
        return  # it is cheaper to come out at one end and walk along the exit
    cost = paid + segment_distance(a, b, eye) - norm(b - a) / 2
    estimate = bound_from(
        mesh, search.heuristic, connection.landing, lerp(a, b, 0.5) + connection.offset, cost
    )
    for _ in range(2):
        image = new_root(search, IMAGE, eye + connection.offset, paid, NONE, parent, step)
        search.roots[image].connection = index
        if cross(a - eye, b - eye) > 0:
            a, b = b, a
        queue(search, scratch, image, NONE, NONE, a - eye, b - eye, estimate)
        eye -= scaled(1j * along, 2 * cross(along, eye - first) / dot(along, along))


@subkernel
def _is_return(mesh: Mesh, search: Search, root: int, index: int) -> bool:
    """Whether `root` has just come out of this link, or took this connection since its last corner.

    Images of images would never end. A corner breaks the chain, as it is a root again only at a lower cost.
    """
    taken = search.roots[root].connection
    if taken != NONE and mesh.connections[taken].link == mesh.connections[index].link:
        return True
    while root != NONE and search.roots[root].key == NONE:
        if search.roots[root].connection == index:
            return True
        root = search.roots[root].parent
    return False


@subkernel
def _past_exit(mesh: Mesh, image: Records, point: complex) -> float:
    """Negative if the point lies between an image and its link's exit line. It is linear in the point."""
    connection = mesh.connections[image.connection]
    along, origin = connection.last - connection.first, connection.first + connection.offset
    side = cross(along, point - origin)
    return (side if cross(along, image.xy - origin) < 0 else -side) + 2 * margin(mesh, along)


@subkernel
def _clip(low: float, high: float, at_first: float, at_last: float) -> tuple[float, float]:
    """The part of a span of fractions where a linear function is not negative."""
    if at_first < 0:
        return (clamp(at_first / (at_first - at_last), low, 1.0) if at_last > 0 else 1.0), high
    if at_last < 0:
        return low, clamp(at_first / (at_first - at_last), 0.0, high)
    return low, high

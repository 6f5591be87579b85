"""A mesh's links as a disc takes them: the parts of a wide one that have room, or the nearest places that do."""

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater, lerp, lesser, norm, scaled, unit
from navmesh.kernels import Bundle, column, kernel, part, scalar, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import distance_in_space
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import place_in_world
from navmesh.paths.clearance.cutting import Cuts, piece_at
from navmesh.paths.clearance.free_point import FreePoint, find_free_point
from navmesh.paths.clearance.margins import next_room, span_in_triangle
from navmesh.paths.clearance.nearby import Nearby, forget, include, spread
from navmesh.query.filters import Filter, cost_of
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Records

_REACH = 4  # in radii, as far as a link's end snaps on a mesh built at that radius
_SPAN = np.dtype([("low", np.float64), ("high", np.float64), ("triangle", np.int64)])


class _Memory(Bundle):
    scratch: Scratch = part(Scratch)
    nearby: Nearby = part(Nearby)
    free: FreePoint = part(FreePoint)
    # The stretches of a link's two ends that have room, each in one triangle.
    entries: Records = column(_SPAN)
    exits: Records = column(_SPAN)
    count: int = scalar(int)  # of the sized mesh's connections. It may pass their length


def move_links(mesh: Mesh, cut: Mesh, sized: Mesh, cuts: Cuts, filter: Filter) -> None:
    """Give the sized mesh its connections."""
    memory = _Memory(count=2 * len(mesh.connections))
    memory.scratch.fit(cut)
    memory.nearby.fit(cut)
    memory.renew(len(cut.twin), "entries", "exits")
    while memory.count > len(sized.connections):
        sized.renew(memory.count, "connections")
        _list_connections(mesh, cut, sized, cuts, filter, memory)
    sized.resize(memory.count, "connections")
    _attach_connections(sized)


@kernel
def _list_connections(
    mesh: Mesh, cut: Mesh, sized: Mesh, cuts: Cuts, filter: Filter, memory: _Memory
) -> None:
    free, reach, memory.count = memory.free, _REACH * filter.clearance, 0
    for index in range(len(mesh.connections)):
        old = mesh.connections[index]
        if cost_of(mesh, filter, old.triangle) + cost_of(mesh, filter, old.landing) == np.inf:
            continue
        middle, half = lerp(old.first, old.last, 0.5), scaled(old.last - old.first, 0.5)
        first = piece_at(mesh, cut, cuts, old.triangle, middle), middle
        last = piece_at(mesh, cut, cuts, old.landing, middle + old.offset), middle + old.offset
        if half != 0:
            _add_spans(cut, sized, filter, memory, old, first, last, old.length)
        if not find_free_point(
            cut, cuts, filter, memory.scratch, memory.nearby, free, first[0], first[1], reach
        ):
            continue
        entry = free.triangle, free.point
        if not find_free_point(
            cut, cuts, filter, memory.scratch, memory.nearby, free, last[0], last[1], reach
        ):
            continue
        exit = free.triangle, free.point
        if half != 0 and entry[1] == first[1] and exit[1] == last[1]:
            continue
        length = distance_in_space(
            place_in_world(cut, entry[0], entry[1], height_at(cut, entry[0], entry[1])),
            place_in_world(cut, exit[0], exit[1], height_at(cut, exit[0], exit[1])),
        )
        before = memory.count
        if half != 0:
            _add_spans(cut, sized, filter, memory, old, entry, exit, length)
        if memory.count == before:
            _add(sized, memory, old, (entry[0], exit[0]), (entry[1], entry[1], exit[1] - entry[1]), length)


@subkernel
def _add_spans(
    cut: Mesh,
    sized: Mesh,
    filter: Filter,
    memory: _Memory,
    old: Records,
    entry: tuple[int, complex],
    exit: tuple[int, complex],
    length: float,
) -> None:
    """Add the parts of a wide connection that have room at both ends, with its middle at these two places."""
    half = scaled(old.last - old.first, 0.5)
    entries = _list_spans(cut, filter, memory.nearby, entry, half, memory.entries)
    exits = _list_spans(cut, filter, memory.nearby, exit, half, memory.exits)
    for pair in range(entries * exits):
        one, other = memory.entries[pair // exits], memory.exits[pair % exits]
        low, high = greater(one.low, other.low), lesser(one.high, other.high)
        if high - low > 8 * cut.touch:
            first, last = (
                entry[1] - half + scaled(unit(half), low),
                entry[1] - half + scaled(unit(half), high),
            )
            _add(
                sized, memory, old, (one.triangle, other.triangle), (first, last, exit[1] - entry[1]), length
            )


@subkernel
def _list_spans(
    cut: Mesh, filter: Filter, nearby: Nearby, middle: tuple[int, complex], half: complex, spans: Records
) -> int:
    """List the stretches of a segment that have room, as distances along it, and return how many there are."""
    first, heading, count = middle[1] - half, unit(half), 0
    forget(nearby)
    include(nearby, middle[0])
    spread(cut, nearby, first, middle[1] + half, filter.clearance, False)
    for index in range(nearby.count):
        triangle = nearby.triangles[index]
        low, high = span_in_triangle(cut, triangle, first, heading)
        high = lesser(high, 2 * norm(half))
        while low < high and count < len(spans) and cost_of(cut, filter, triangle) < np.inf:
            low, stop = next_room(cut, nearby, first, heading, low, filter.clearance - 4 * cut.touch)
            spans[count].low, spans[count].high, spans[count].triangle = low, lesser(stop, high), triangle
            count, low = count + (low < high), stop + cut.touch
    return count


@subkernel
def _add(
    sized: Mesh,
    memory: _Memory,
    old: Records,
    triangles: tuple[int, int],
    span: tuple[complex, complex, complex],
    length: float,
) -> None:
    if memory.count < len(sized.connections):
        sized.connections[memory.count] = old
        new = sized.connections[memory.count]
        new.triangle, new.landing = triangles
        new.first, new.last, new.offset = span
        new.length = length
    memory.count += 1


@kernel
def _attach_connections(sized: Mesh) -> None:
    """List each in its triangle, and make the dead ends that hold either of its ends worth entering."""
    for index in range(len(sized.connections)):
        connection = sized.connections[index]
        connection.next, sized.first_connection[connection.triangle] = (
            sized.first_connection[connection.triangle],
            index,
        )
        for triangle in (connection.triangle, connection.landing):
            while triangle != NONE and sized.pins[triangle] == 0:
                sized.pins[triangle] = 1
                triangle = sized.outlet[triangle]

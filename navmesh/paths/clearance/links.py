"""Fits a mesh's links to a disc, which takes the parts of a wide link that have room, or the nearest places that do."""

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import greater, lerp, lesser, norm, scaled, unit
from navmesh.kernels import Bundle, column, kernel, part, scalar, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.layout import distance_in_space
from navmesh.mesh.mesh import CONNECTION, Mesh
from navmesh.mesh.topology import place_in_world, surface_of
from navmesh.paths.clearance.free_point import FreePoint, find_free_point
from navmesh.paths.clearance.margins import next_room, span_in_triangle
from navmesh.paths.clearance.nearby import Nearby, forget, include, spread
from navmesh.paths.clearance.pieces import Cuts, piece_at
from navmesh.paths.clearance.repairing import Repair, add_to_frontier, pin
from navmesh.query.filters import Filter, cost_of
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Bools, Ints, Records

_REACH = 4  # in radii, as far as a link's end snaps on a mesh built at that radius
_SPAN = np.dtype([("low", np.float64), ("high", np.float64), ("triangle", np.int64)])


class Links(Bundle):
    """Keeps a walled mesh's connections in step with the real ones, and works out only those that a repair disturbs."""

    real: Records = column(CONNECTION)  # as they were last seen
    stops: Ints = column(np.int32)  # by real connection: where its own end among the walled mesh's
    is_stale: Bools = column(np.bool_)
    new_stops: Ints = column(np.int32)
    new: Records = column(CONNECTION)
    count: int = scalar(int)  # of those. It may pass their length

    scratch: Scratch = part(Scratch)
    nearby: Nearby = part(Nearby)
    free: FreePoint = part(FreePoint)
    # The stretches of a link's two ends that have room, each in one triangle.
    entries: Records = column(_SPAN)
    exits: Records = column(_SPAN)

    def follow(
        self, mesh: Mesh, cut: Mesh, walled: Mesh, cuts: Cuts, filter: Filter, repair: Repair, has_moved: bool
    ) -> bool:
        """Updates the links after a repair, and returns whether any has changed.

        `has_moved` says that surfaces may have moved.
        """
        count = len(mesh.connections)
        if count == len(self.real) == 0:
            return False
        self.at_least(count, "is_stale")
        if not _find_stale(mesh, walled, cuts, repair, self, has_moved):
            return False
        self.scratch.fit(cut)
        self.nearby.fit(cut)
        self.at_least(len(cut.alive), "entries", "exits")
        self.renew(count, "new_stops")
        self.count = len(walled.connections) + 64
        while True:
            self.renew(self.count, "new")
            _list_connections(mesh, cut, walled, cuts, filter, self)
            if self.count <= len(self.new):
                break
        _attach_connections(mesh, walled, cuts, repair, self)
        walled.connections, self.real, self.stops = (
            self.new[: self.count],
            mesh.connections.copy(),
            self.new_stops,
        )
        return True


@kernel
def _find_stale(mesh: Mesh, walled: Mesh, cuts: Cuts, repair: Repair, links: Links, has_moved: bool) -> bool:
    """Marks the real connections that must be worked out anew. Returns False if the walled mesh's stand as they are."""
    has_changed = len(mesh.connections) != len(links.real)
    for index in range(len(mesh.connections)):
        link = mesh.connections[index]
        if cuts.is_held[link.triangle] and not cuts.is_held[link.landing]:
            add_to_frontier(repair, link.landing)
        is_stale = (
            index >= len(links.real)
            or not _is_same(link, links.real[index])
            or repair.stirred_at[link.triangle] == repair.stamp
            or repair.stirred_at[link.landing] == repair.stamp
            or (has_moved and surface_of(mesh, link.triangle) != surface_of(mesh, link.landing))
        )
        if not is_stale:
            for row in range(_first_row(links, index), links.stops[index]):
                own = walled.connections[row]
                is_stale |= (
                    max(repair.touched_at[own.triangle], repair.touched_at[own.landing]) == repair.stamp
                )
        links.is_stale[index] = is_stale
        has_changed |= is_stale
    return has_changed


@subkernel
def _is_same(a: Records, b: Records) -> bool:
    return (
        (a.link == b.link and a.area == b.area and a.triangle == b.triangle and a.landing == b.landing)
        and (a.first == b.first and a.last == b.last and a.offset == b.offset)
        and (a.length == b.length and a.cost_modifier == b.cost_modifier)
    )


@subkernel
def _first_row(links: Links, index: int) -> int:
    return links.stops[index - 1] + 0 if index else 0


@kernel
def _list_connections(mesh: Mesh, cut: Mesh, walled: Mesh, cuts: Cuts, filter: Filter, links: Links) -> None:
    """Lists the walled mesh's connections: anew for the stale real ones, and as they were for the rest."""
    links.count = 0
    for index in range(len(mesh.connections)):
        old = mesh.connections[index]
        if not links.is_stale[index]:
            for row in range(_first_row(links, index), links.stops[index]):
                if links.count < len(links.new):
                    links.new[links.count] = walled.connections[row]
                links.count += 1
        elif (
            cuts.is_held[old.triangle]
            and cuts.is_held[old.landing]
            and cost_of(mesh, filter, old.triangle) + cost_of(mesh, filter, old.landing) < np.inf
        ):
            _add_with_room(cut, cuts, filter, links, old)
        links.new_stops[index] = links.count


@subkernel
def _add_with_room(cut: Mesh, cuts: Cuts, filter: Filter, links: Links, old: Records) -> None:
    """Adds the connections that a disc has in place of a real one."""
    free, reach = links.free, _REACH * filter.clearance
    middle, half = lerp(old.first, old.last, 0.5), scaled(old.last - old.first, 0.5)
    first = piece_at(cut, cuts, old.triangle, middle), middle
    last = piece_at(cut, cuts, old.landing, middle + old.offset), middle + old.offset
    if half != 0:
        _add_spans(cut, filter, links, old, first, last, old.length)
    if not find_free_point(cut, cuts, filter, links.scratch, links.nearby, free, first[0], first[1], reach):
        return
    entry = free.triangle, free.point
    if not find_free_point(cut, cuts, filter, links.scratch, links.nearby, free, last[0], last[1], reach):
        return
    exit = free.triangle, free.point
    if half != 0 and entry[1] == first[1] and exit[1] == last[1]:
        return
    length = distance_in_space(
        place_in_world(cut, entry[0], entry[1], height_at(cut, entry[0], entry[1])),
        place_in_world(cut, exit[0], exit[1], height_at(cut, exit[0], exit[1])),
    )
    before = links.count
    if half != 0:
        _add_spans(cut, filter, links, old, entry, exit, length)
    if links.count == before:
        _add(links, old, (entry[0], exit[0]), (entry[1], entry[1], exit[1] - entry[1]), length)


@subkernel
def _add_spans(
    cut: Mesh,
    filter: Filter,
    links: Links,
    old: Records,
    entry: tuple[int, complex],
    exit: tuple[int, complex],
    length: float,
) -> None:
    """Adds the parts of a wide connection that have room at both ends, with its middle at these two places."""
    half = scaled(old.last - old.first, 0.5)
    entries = _list_spans(cut, filter, links.nearby, entry, half, links.entries)
    exits = _list_spans(cut, filter, links.nearby, exit, half, links.exits)
    for pair in range(entries * exits):
        one, other = links.entries[pair // exits], links.exits[pair % exits]
        low, high = greater(one.low, other.low), lesser(one.high, other.high)
        if high - low > 8 * cut.touch:
            first, last = (
                entry[1] - half + scaled(unit(half), low),
                entry[1] - half + scaled(unit(half), high),
            )
            _add(links, old, (one.triangle, other.triangle), (first, last, exit[1] - entry[1]), length)


@subkernel
def _list_spans(
    cut: Mesh, filter: Filter, nearby: Nearby, middle: tuple[int, complex], half: complex, spans: Records
) -> int:
    """Lists the stretches of a segment that have room, as distances along it, and returns how many there are."""
    first, heading, count = middle[1] - half, unit(half), 0
    forget(nearby)
    include(nearby, middle[0])
    spread(cut, nearby, first, middle[1] + half, filter.clearance, False)
    for index in range(nearby.count):
        triangle = nearby.triangles[index]
        low, high = span_in_triangle(cut, triangle, first, heading)
        high = lesser(high, 2 * norm(half))
        while low < high and count < len(spans) and cost_of(cut, filter, triangle) < np.inf:
            low, stop = next_room(cut, nearby, first, heading, low, high, filter.clearance - 4 * cut.touch)
            spans[count].low, spans[count].high, spans[count].triangle = low, stop, triangle
            count, low = count + (low < high), stop + cut.touch
    return count


@subkernel
def _add(
    links: Links,
    old: Records,
    triangles: tuple[int, int],
    span: tuple[complex, complex, complex],
    length: float,
) -> None:
    """Adds a copy of a connection with other triangles, another span (first, last, offset) and another length."""
    if links.count < len(links.new):
        links.new[links.count] = old
        new = links.new[links.count]
        new.triangle, new.landing = triangles
        new.first, new.last, new.offset = span
        new.length = length
    links.count += 1


@kernel
def _attach_connections(mesh: Mesh, walled: Mesh, cuts: Cuts, repair: Repair, links: Links) -> None:
    """Lists the new connections in their triangles in place of the old, and opens the dead ends that hold them."""
    for index in range(len(walled.connections)):
        walled.first_connection[walled.connections[index].triangle] = NONE
    for index in range(len(mesh.connections)):
        for row in range(links.new_stops[index - 1] if index else 0, links.new_stops[index]):
            connection = links.new[row]
            connection.next = walled.first_connection[connection.triangle]
            walled.first_connection[connection.triangle] = row
            if links.is_stale[index]:
                pin(mesh, walled, repair, cuts.origin[connection.triangle])
                pin(mesh, walled, repair, cuts.origin[connection.landing])

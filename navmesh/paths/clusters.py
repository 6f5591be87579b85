"""Clusters of neighbouring triangles, each with a table of the costs from all over it to its exits.

A cluster is the largest patch of joined triangles, with their middles in one box of a binary grid, that is no larger
than `MOST_TRIANGLES`. That depends on the ground near it alone. So it is built when a search first needs it, is built
again if an edit has touched it, and is the same whatever was asked or edited before.

Its costs are those of a graph with three points on each portal, joined across each triangle. A row of the table holds
the costs from one point to 16 exits, so one vector instruction carries them all across a triangle.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import greater, lerp, lesser, norm, scaled
from navmesh.kernels import Bundle, column, hot_subkernel, kernel, part, scalar, subkernel
from navmesh.kernels.vectors import LANES, lower_row, lowest_bit
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import middle_of
from navmesh.query.filters import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.support.arrays import Floats, Ints, Records

MOST_TRIANGLES = 256
UNREACHED = 32000  # in a table
_STEEPEST = (
    8  # a table has the range for ground this many times dearer than its cheapest; dearer may be unreached
)
_LONG_EDGE = 0.15  # as a share of the cluster's size: it has three exits, and shorter ones have one

CLUSTER = np.dtype(
    [
        ("unit", np.float64),  # the cost of one step in its table
        ("digest", np.int64),  # of all that its table depends on
        ("outer_digest", np.int64),  # of the triangles round it, which showed that it can be no larger
        ("searched", np.int64),  # the stamp of the last search to reach it
        ("placed_for", np.int64),  # the table of landmarks that its exits' `bounds` are for
        ("checked", np.int64),  # the mesh's version when it last held, or NONE once it has not
        ("first", np.int32),  # in `triangles`: its own, then those that showed that it can be no larger
        ("count", np.int32),
        ("listed", np.int32),
        ("first_exit", np.int32),
        ("exit_count", np.int32),
        ("stride", np.int32),  # the rows that each point has
        ("row_count", np.int32),
    ],
    align=True,
)

# A point on a cluster's outer edge, or where a link is entered.
EXIT = np.dtype(
    [
        ("point", np.complex128),
        ("triangle", np.int32),
        ("edge", np.int32),  # or NONE for a link
        ("place", np.int32),  # which point of that edge, or which connection
        # Searches note these as they leave by an edge.
        ("beyond", np.int32),  # the cluster there, or NONE
        ("row", np.int32),  # of the point in that one's table
        ("opposite", np.int32),  # its exit at the same point, or NONE
    ],
    align=True,
)


class Clusters(Bundle):
    """The clusters of one mesh for one filter's costs. They belong to one thread."""

    filter: Filter = part(Filter)  # one that has those costs

    cluster_of: Ints = column(np.int32)  # by triangle. It is never cleared, so what it says is checked
    place_of: Ints = column(np.int32)  # by triangle, in `triangles`
    # By half-edge: its middle's first row, negated if the points run against it.
    row_of: Ints = column(np.int32)
    seen: Ints = column(np.int64)  # by triangle
    stamp: int = scalar(int)

    clusters: Records = column(CLUSTER)
    count: int = scalar(int)
    triangles: Ints = column(np.int32)
    triangle_count: int = scalar(int)
    exits: Records = column(EXIT)
    exit_count: int = scalar(int)
    # Two rows an exit: the least and the most that it is from each landmark.
    bounds: Ints = column(np.int16, LANES)
    table: Ints = column(np.int16, LANES)
    row_count: int = scalar(int)
    is_full: bool = scalar(bool)

    # For the cluster in the making.
    frontier: Ints = column(np.int32)
    middles: Floats = column(np.complex128)
    # By triangle and corner: between the points of the two edges there.
    weights: Ints = column(np.int16, 3, 9)
    due_sides: Ints = column(np.uint8)  # by triangle, as bits: those whose costs have fallen from outside

    def fit(self, mesh: Mesh) -> None:
        """Makes room for this mesh, and for more clusters if the last did not fit."""
        if len(self.cluster_of) < len(mesh.alive):
            self.resize(3 * len(mesh.alive), "row_of")
            self.resize(len(mesh.alive), "place_of", "seen", "cluster_of")
        rows_before = self.row_count
        if self.is_full:
            _drop_stale(mesh, self.filter, self)
        if (self.is_full and 4 * self.row_count >= 3 * rows_before) or len(self.table) == 0:
            self.renew(3 * MOST_TRIANGLES + 8, "frontier", "middles", "weights", "due_sides")
            rows = max(3 * len(self.table) // 2, 16 * MOST_TRIANGLES, min(8 * len(mesh.alive), 2**20))
            self.resize(rows, "table")
            self.resize(rows // 8, "bounds")
            self.resize(rows // 16, "exits")
            self.resize(rows // 4, "triangles", "clusters")
        self.is_full = False


@hot_subkernel
def cluster_at(mesh: Mesh, filter: Filter, clusters: Clusters, triangle: int) -> int:
    """Returns the cluster that holds an allowed triangle, and builds it if need be.

    Returns NONE if there is no room.
    """
    index, place = clusters.cluster_of[triangle], clusters.place_of[triangle]
    cluster = clusters.clusters[index]
    if (
        index < clusters.count
        and 0 <= place - cluster.first < cluster.count
        and clusters.triangles[place] == triangle
    ):
        if cluster.checked == mesh.version:
            return index
        if cluster.checked != NONE:
            if cluster.digest == _digest(mesh, filter, clusters, cluster) and _is_still_largest(
                mesh, filter, clusters, cluster
            ):
                cluster.checked = mesh.version
                return index
            cluster.checked = NONE
    return _build(mesh, filter, clusters, triangle)


@hot_subkernel
def cluster_beyond(mesh: Mesh, filter: Filter, clusters: Clusters, exit: Records) -> int:
    """Returns the cluster that an exit on an edge leads into, as `cluster_at` does, and notes it in the exit."""
    if exit.beyond != NONE and clusters.clusters[exit.beyond].checked == mesh.version:
        return exit.beyond
    twin = mesh.twin[exit.edge]
    index = cluster_at(mesh, filter, clusters, triangle_of(twin))
    if index != NONE and index != exit.beyond:
        cluster = clusters.clusters[index]
        exit.beyond, exit.row, exit.opposite = index, row_at(clusters, cluster, twin, 2 - exit.place), NONE
        for other in range(cluster.first_exit, cluster.first_exit + cluster.exit_count):
            if clusters.exits[other].edge == twin and clusters.exits[other].place == 2 - exit.place:
                exit.opposite = other
    return index


@hot_subkernel
def point_on(mesh: Mesh, edge: int, place: int) -> complex:
    """Returns the first, second or third of the graph's points on a half-edge."""
    return mesh.xy[edge] + scaled(mesh.xy[next_edge(edge)] - mesh.xy[edge], (2 * place + 1) * (1 / 6))


@hot_subkernel
def row_at(clusters: Clusters, cluster: Records, edge: int, place: int) -> int:
    """Returns the first row of the table for a point on a half-edge of one of the cluster's triangles."""
    middle = clusters.row_of[edge]
    return abs(middle) + (place - 1 if middle > 0 else 1 - place) * cluster.stride


@hot_subkernel
def steps_to(clusters: Clusters, row: int, lane: int) -> int:
    """Returns the cost, in the table's unit, from the point with this first row to the cluster's exit number `lane`."""
    return clusters.table[row + (lane >> 4), lane & (LANES - 1)]


@kernel
def _drop_stale(mesh: Mesh, filter: Filter, clusters: Clusters) -> None:
    """Frees the memory of the clusters that edits have touched, by moving the others down."""
    count, old_row = clusters.count, 0
    clusters.count = clusters.triangle_count = clusters.exit_count = clusters.row_count = 0
    for index in range(count):
        old = clusters.clusters[index]
        shift, old_row = old_row - clusters.row_count, old_row + old.row_count
        if (
            old.checked == NONE
            or old.digest != _digest(mesh, filter, clusters, old)
            or old.outer_digest != _outer_digest(mesh, clusters, old)
        ):
            continue
        for own in range(old.listed):
            triangle = clusters.triangles[clusters.triangle_count + own] = clusters.triangles[old.first + own]
            if own < old.count:
                clusters.cluster_of[triangle] = clusters.count
                clusters.place_of[triangle] = clusters.triangle_count + own
                for edge in range(3 * triangle, 3 * triangle + 3):
                    middle = clusters.row_of[edge]
                    clusters.row_of[edge] -= shift if middle > 0 else -shift if middle < 0 else 0
        for lane in range(old.exit_count):
            exit = clusters.exits[old.first_exit + lane]
            _add_exit(clusters, clusters.exit_count + lane, exit.point, exit.triangle, exit.edge, exit.place)
        for row in range(clusters.row_count, clusters.row_count + old.row_count):
            for lane in range(LANES):
                clusters.table[row, lane] = clusters.table[row + shift, lane]
        new = clusters.clusters[clusters.count]
        new.unit, new.count, new.listed, new.stride = old.unit, old.count, old.listed, old.stride
        new.exit_count, new.row_count = old.exit_count, old.row_count
        new.first, new.first_exit = clusters.triangle_count, clusters.exit_count
        _keep(mesh, filter, clusters, new)


@subkernel
def _keep(mesh: Mesh, filter: Filter, clusters: Clusters, cluster: Records) -> None:
    """Adds the cluster that has been written after the last, and notes its digests."""
    cluster.digest, cluster.checked = _digest(mesh, filter, clusters, cluster), mesh.version
    cluster.outer_digest = _outer_digest(mesh, clusters, cluster)
    cluster.searched = cluster.placed_for = NONE
    clusters.triangle_count += cluster.listed
    clusters.exit_count += cluster.exit_count
    clusters.row_count += cluster.row_count
    clusters.count += 1


@subkernel
def _is_still_largest(mesh: Mesh, filter: Filter, clusters: Clusters, cluster: Records) -> bool:
    """Returns whether a cluster whose own triangles stand would be gathered again. Most edits beside it leave it so."""
    if cluster.outer_digest == _outer_digest(mesh, clusters, cluster):
        return True
    if not _has_room_to_gather(clusters):
        return False
    again = clusters.clusters[clusters.count]
    _gather(mesh, filter, clusters, again, clusters.triangles[cluster.first])
    if (
        again.count != cluster.count or again.listed != cluster.listed
    ):  # of two such patches, one holds the other
        return False
    for own in range(cluster.count, cluster.listed):
        clusters.triangles[cluster.first + own] = clusters.triangles[again.first + own]
    cluster.outer_digest = _outer_digest(mesh, clusters, cluster)
    return True


@subkernel
def _outer_digest(mesh: Mesh, clusters: Clusters, cluster: Records) -> int:
    """Returns a hash of the triangles round a cluster, which changes when an edit touches them."""
    digest = 0
    for place in range(cluster.first + cluster.count, cluster.first + cluster.listed):
        digest += int(mesh.generation[clusters.triangles[place]])  # generations only rise
    for index in range(cluster.first_exit, cluster.first_exit + cluster.exit_count):
        if clusters.exits[index].edge != NONE:
            twin = mesh.twin[clusters.exits[index].edge]
            digest = _mixed(digest, twin + (int(mesh.generation[triangle_of(twin)]) << 28))
    return digest


@subkernel
def _digest(mesh: Mesh, filter: Filter, clusters: Clusters, cluster: Records) -> int:
    """Returns a hash of all that a cluster's table depends on: its triangles, their walls and their links."""
    digest = 0
    for place in range(cluster.first, cluster.first + cluster.count):
        triangle = clusters.triangles[place]
        sides = 0
        for side in range(3):
            sides |= (across(mesh, filter, 3 * triangle + side, ANY_COST) == WALL) << side
        digest = _mixed(digest, (int(mesh.generation[triangle]) << 3) + sides)
        link = mesh.first_connection[triangle]
        while link != NONE:
            connection = mesh.connections[link]
            for number in (connection.first, connection.last, connection.offset):
                digest = _mixed(digest, int((number.real + math.pi * number.imag) / mesh.touch % 2.0**31))
            digest = _mixed(_mixed(digest, link), connection.link + (connection.landing << 28))
            digest = _mixed(digest, mesh.generation[connection.landing] + (connection.area << 32))
            link = connection.next
    return digest


@hot_subkernel
def _mixed(digest: int, number: int) -> int:
    """Returns a hash with one more number mixed in. It cannot overflow, so kernels that run as Python give the same."""
    return (((digest & 0x3FFFFFFF) * 0x5BD1E995) ^ (digest >> 30) ^ int(number)) + 1


@hot_subkernel
def _has_room_to_gather(clusters: Clusters) -> bool:
    return clusters.triangle_count + MOST_TRIANGLES + 2 <= len(clusters.triangles)


@subkernel
def _build(mesh: Mesh, filter: Filter, clusters: Clusters, seed: int) -> int:
    """Builds the cluster that holds a triangle, and returns it. Returns NONE if there is no room."""
    if not _has_room_to_gather(clusters):
        clusters.is_full = True
        return NONE
    cluster = clusters.clusters[clusters.count]
    _gather(mesh, filter, clusters, cluster, seed)
    for place in range(cluster.first, cluster.first + cluster.count):
        clusters.cluster_of[clusters.triangles[place]] = clusters.count
        clusters.place_of[clusters.triangles[place]] = place
    if not (_list_exits(mesh, filter, clusters, cluster) and _number_points(mesh, filter, clusters, cluster)):
        clusters.is_full = True
        return NONE
    _weigh(mesh, filter, clusters, cluster)
    _fill_table(mesh, filter, clusters, cluster)
    _keep(mesh, filter, clusters, cluster)
    return clusters.count - 1


@subkernel
def _gather(mesh: Mesh, filter: Filter, clusters: Clusters, cluster: Records, seed: int) -> None:
    """Lists a cluster's triangles, by a flood from `seed` through ever larger boxes until one holds too many."""
    frontier, middles, middle = clusters.frontier, clusters.middles, middle_of(mesh, seed)
    clusters.stamp += 1
    clusters.seen[seed], frontier[0], middles[0], waiting = clusters.stamp, seed, middle, 1
    cluster.first, cluster.count, listed = clusters.triangle_count, 1, 0
    width = depth = 2.0 ** math.floor(math.log2(mesh.touch) + 12)
    while waiting and listed <= MOST_TRIANGLES and width < mesh.touch * 2.0**60:
        west, south = math.floor(middle.real / width) * width, math.floor(middle.imag / depth) * depth
        kept = done = 0
        while done < waiting and listed <= MOST_TRIANGLES:
            triangle, at, done = frontier[done], middles[done], done + 1
            if not (west <= at.real < west + width and south <= at.imag < south + depth):
                frontier[kept], middles[kept], kept = triangle, at, kept + 1
                continue
            clusters.triangles[cluster.first + listed], listed = triangle, listed + 1
            for edge in range(3 * triangle, 3 * triangle + 3):
                twin = across(mesh, filter, edge, ANY_COST)
                if twin != WALL and clusters.seen[triangle_of(twin)] != clusters.stamp:
                    clusters.seen[triangle_of(twin)], frontier[waiting] = clusters.stamp, triangle_of(twin)
                    middles[waiting], waiting = middle_of(mesh, triangle_of(twin)), waiting + 1
        waiting = kept
        if listed <= MOST_TRIANGLES:
            cluster.count = listed
        width, depth = (2 * width, depth) if width == depth else (width, 2 * depth)
    cluster.listed = listed


@hot_subkernel
def holds(clusters: Clusters, cluster: Records, triangle: int) -> bool:
    """Returns whether a triangle is one of the cluster's own."""
    place = clusters.place_of[triangle]
    return 0 <= place - cluster.first < cluster.count and clusters.triangles[place] == triangle


@subkernel
def _list_exits(mesh: Mesh, filter: Filter, clusters: Clusters, cluster: Records) -> bool:
    """Lists the links, and points on the outer edges. Returns False if there is no room for them."""
    count, west, east, south, north = clusters.exit_count, math.inf, -math.inf, math.inf, -math.inf
    for place in range(cluster.first, cluster.first + cluster.count):
        for corner in range(3 * clusters.triangles[place], 3 * clusters.triangles[place] + 3):
            west, east = lesser(mesh.xy[corner].real, west), greater(mesh.xy[corner].real, east)
            south, north = lesser(mesh.xy[corner].imag, south), greater(mesh.xy[corner].imag, north)
    long_edge = _LONG_EDGE * math.sqrt((east - west) * (north - south))
    for place in range(cluster.first, cluster.first + cluster.count):
        triangle = clusters.triangles[place]
        for edge in range(3 * triangle, 3 * triangle + 3):
            twin = across(mesh, filter, edge, ANY_COST)
            if twin != WALL and not holds(clusters, cluster, triangle_of(twin)):
                is_long = norm(mesh.xy[twin] - mesh.xy[edge]) > long_edge
                for which in range(1 - is_long, 2 + is_long):
                    count = _add_exit(clusters, count, point_on(mesh, edge, which), triangle, edge, which)
        link = mesh.first_connection[triangle]
        while link != NONE:
            connection = mesh.connections[link]
            if connection_cost(filter, connection) + cost_of(mesh, filter, connection.landing) < math.inf:
                for half in range(1 if connection.first == connection.last else 3):
                    point = lerp(connection.first, connection.last, half / 2)
                    count = _add_exit(clusters, count, point, triangle, NONE, link)
            link = connection.next
    cluster.first_exit, cluster.exit_count = clusters.exit_count, count - clusters.exit_count
    cluster.stride = (cluster.exit_count + LANES - 1) // LANES
    return count < len(clusters.exits)


@subkernel
def _add_exit(clusters: Clusters, index: int, point: complex, triangle: int, edge: int, place: int) -> int:
    """Writes an exit if there is room, and returns the next index."""
    if index < len(clusters.exits):
        exit = clusters.exits[index]
        exit.point, exit.triangle, exit.edge, exit.place = point, triangle, edge, place
        exit.beyond = exit.opposite = NONE
    return index + 1


@subkernel
def _number_points(mesh: Mesh, filter: Filter, clusters: Clusters, cluster: Records) -> bool:
    """Gives the points of the cluster's portals their rows. Returns False if there is no room for them."""
    row = clusters.row_count + cluster.stride
    for place in range(cluster.first, cluster.first + cluster.count):
        for edge in range(3 * clusters.triangles[place], 3 * clusters.triangles[place] + 3):
            twin = across(mesh, filter, edge, ANY_COST)
            if twin == WALL:
                clusters.row_of[edge] = 0
            elif holds(clusters, cluster, triangle_of(twin)) and clusters.place_of[triangle_of(twin)] < place:
                clusters.row_of[edge] = -clusters.row_of[twin]
            else:
                clusters.row_of[edge], row = row, row + 3 * cluster.stride
    cluster.row_count = row - cluster.stride - clusters.row_count
    return clusters.row_count + cluster.row_count <= len(clusters.table)


@subkernel
def _weigh(mesh: Mesh, filter: Filter, clusters: Clusters, cluster: Records) -> None:
    """Chooses the table's unit, and weighs the steps across each triangle in it."""
    cheapest, longest = math.inf, 0.0
    for place in range(cluster.first, cluster.first + cluster.count):
        cheapest = lesser(cost_of(mesh, filter, clusters.triangles[place]), cheapest)
    for place in range(cluster.first, cluster.first + cluster.count):
        triangle = clusters.triangles[place]
        a, b, c = mesh.xy[3 * triangle], mesh.xy[3 * triangle + 1], mesh.xy[3 * triangle + 2]
        span = greater(greater(norm(b - a), norm(c - b)), norm(a - c))
        longest += span * lesser(cost_of(mesh, filter, triangle), _STEEPEST * cheapest)
    # A power of two, so that the order of that sum does not matter.
    cluster.unit = 2.0 ** math.ceil(math.log2(longest * 1.01 / UNREACHED))
    for own in range(cluster.count if cluster.stride else 0):
        triangle = clusters.triangles[cluster.first + own]
        scale, clusters.due_sides[own] = cost_of(mesh, filter, triangle) / cluster.unit, 0
        for edge in range(3 * triangle, 3 * triangle + 3):
            if clusters.row_of[edge] != 0 and clusters.row_of[next_edge(edge)] != 0:
                # From the corner between the two edges, in sixths of each.
                corner, weights = mesh.xy[next_edge(edge)], clusters.weights[own, edge - 3 * triangle]
                back = scaled(mesh.xy[edge] - corner, scale / 6)
                ahead = scaled(mesh.xy[previous_edge(edge)] - corner, scale / 6)
                for near in range(3):
                    for far in range(3):
                        step = scaled(back, 5.0 - 2 * near) - scaled(ahead, 1.0 + 2 * far)
                        weights[3 * near + far] = _in_steps(norm(step))


@hot_subkernel
def _in_steps(cost: float) -> int:
    """Returns a cost as a whole number for the table. It rounds up, so that no way seems cheaper than it is."""
    return int(lesser(cost, UNREACHED - 1.0)) + 1


@subkernel
def _fill_table(mesh: Mesh, filter: Filter, clusters: Clusters, cluster: Records) -> None:
    """Spreads the costs from all the exits at once, in sweeps back and forth, until none falls."""
    table, stride = clusters.table, cluster.stride
    for row in range(clusters.row_count, clusters.row_count + cluster.row_count):
        for lane in range(LANES):
            table[row, lane] = UNREACHED
    for lane in range(cluster.exit_count):
        exit = clusters.exits[cluster.first_exit + lane]
        scale = cost_of(mesh, filter, exit.triangle) / cluster.unit
        for edge in range(3 * exit.triangle, 3 * exit.triangle + 3):
            for place in range(3 if clusters.row_of[edge] != 0 else 0):
                steps = _in_steps(scale * norm(point_on(mesh, edge, place) - exit.point))
                table[row_at(clusters, cluster, edge, place) + (lane >> 4), lane & (LANES - 1)] = steps
            _wake(mesh, clusters, cluster, edge)

    is_busy, is_forward = stride > 0, True
    while is_busy:
        is_busy, is_forward = False, not is_forward
        for turn in range(cluster.count):
            own = turn if is_forward else cluster.count - 1 - turn
            while clusters.due_sides[own]:
                side, is_busy = lowest_bit(clusters.due_sides[own] + 0), True
                clusters.due_sides[own] &= ~(1 << side)
                _cross_from(mesh, filter, clusters, cluster, own, side)


@hot_subkernel
def _cross_from(
    mesh: Mesh, filter: Filter, clusters: Clusters, cluster: Records, own: int, side: int
) -> None:
    """Carries the costs on one side of a triangle, which have fallen from outside it, to its other sides.

    Two steps across one triangle never beat one, unless they lead back to where dearer ground begins.
    """
    triangle = clusters.triangles[cluster.first + own]
    edge = 3 * triangle + side
    may_return = cost_of(mesh, filter, triangle_of(mesh.twin[edge])) > cost_of(mesh, filter, triangle)
    for other in (next_edge(edge), previous_edge(edge)):
        if clusters.row_of[other] != 0 and _lower_side(clusters, cluster, own, edge, other):
            _wake(mesh, clusters, cluster, other)
            if may_return and _lower_side(clusters, cluster, own, other, edge):
                _wake(mesh, clusters, cluster, edge)


@hot_subkernel
def _lower_side(clusters: Clusters, cluster: Records, own: int, source: int, target: int) -> bool:
    """Lowers the rows of one half-edge by steps from another of its triangle. Returns whether any fell."""
    table, stride, is_onward = clusters.table, cluster.stride + 0, target == next_edge(source)
    weights, has_fallen = clusters.weights[own, (source if is_onward else target) % 3], False
    starts = (
        row_at(clusters, cluster, source, 0),
        row_at(clusters, cluster, source, 1),
        row_at(clusters, cluster, source, 2),
    )
    for place in range(3):
        row, first, step = (
            row_at(clusters, cluster, target, place),
            place if is_onward else 3 * place,
            3 if is_onward else 1,
        )
        a, b, c = weights[first], weights[first + step], weights[first + 2 * step]
        for group in range(stride):
            has_fallen |= lower_row(table, row + group, table, starts[0] + group, a)
            has_fallen |= lower_row(table, row + group, table, starts[1] + group, b)
            has_fallen |= lower_row(table, row + group, table, starts[2] + group, c)
    return has_fallen


@hot_subkernel
def _wake(mesh: Mesh, clusters: Clusters, cluster: Records, edge: int) -> None:
    """Marks the triangle across an edge, so that the next sweep carries costs on from there."""
    twin = mesh.twin[edge]
    if clusters.row_of[edge] != 0 and holds(clusters, cluster, triangle_of(twin)):
        clusters.due_sides[clusters.place_of[triangle_of(twin)] - cluster.first] |= 1 << twin % 3

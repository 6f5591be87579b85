"""A* over triangles: the quick search, whose way is usually close to the cheapest, but has no bound.

It has three ways to step. Over ground of one cost, each node carries a cone (cone.py), and there are nodes only where
there is a choice: the search runs straight on through corridors, and never enters a dead end that does not hold the
goal. Over unequal costs there is a node in every triangle, and the cone starts afresh at each cost border. With
`midpoints` it is the textbook search, with a node in the middle of every polygon edge and straight lines in space
between them, which is our model of Unity's.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import (
    clamp,
    crossing_fraction,
    dot,
    greater,
    lerp,
    norm,
    scaled,
    shortest_way_via,
    unit,
)
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import is_base
from navmesh.paths.cone import (
    Cone,
    NodePool,
    cone_of,
    cost_to,
    keep_cone,
    last_turn,
    open_cone,
    through_portal,
)
from navmesh.paths.landmarks.table import LANDMARKS
from navmesh.paths.landmarks.tile import TileLandmarks, interpolate_row, island_of, walk_between
from navmesh.paths.refraction import Leg
from navmesh.query.filters import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.query.heap import POPPED, lift, pop, push
from navmesh.query.reachability import close_dead_ends, is_dead_end, open_dead_ends
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Ints, Records

# Keys: the start, the goal, then one for each connection, then one for each half-edge.
_START, _GOAL, _FIRST_CONNECTION = 0, 1, 2
_FIRST_RUN = 8  # triangles to follow from a fork before asking the heuristic whether to go on
_MOST_NODES = 4000.0  # without its tile's landmarks. Past that, the exact search is the quicker
_MOST_NODES_OVER_COSTS = 1500.0  # past that, the search over clusters is. A `Leg` has room for so many steps
_BORDER_HALVINGS = 5
_WEIGHT = 1.1  # trusting the heuristic a little too much costs a little length, and saves much search


class AStar(Bundle):
    """One thread's memory for the search."""

    pool: NodePool = part(NodePool)
    landmarks: TileLandmarks = part(TileLandmarks)
    # The tile's island that holds both ends, or NONE if its landmarks are of no use.
    island: int = scalar(int)
    goal_row: Ints = column(np.int16, LANDMARKS)
    error_bound: float = scalar(float)  # of that row
    goal_height: float = scalar(float)  # for the search over midpoints
    has_given_up: bool = scalar(bool)

    def fit(self, mesh: Mesh) -> None:
        self.pool.fit(mesh)
        self.at_least(1, "goal_row")


@subkernel
def find_way(
    mesh: Mesh, filter: Filter, scratch: Scratch, search: AStar, midpoints: bool, limit: float
) -> bool:
    """Finds a way between the scratch's ends, to be read with `next_leg`. Returns False if it finds none.

    It gives up where all ways look dearer than `limit`, and when it has made too many nodes to be a quick search.
    """
    ends, pool, landmarks = scratch.ends, search.pool, search.landmarks
    scratch.corridor.end, scratch.corridor.connection = ends.start, NONE
    close_dead_ends(scratch)
    open_dead_ends(mesh, scratch, ends.goal_triangle)
    search.island = NONE if len(landmarks.island) == 0 else island_of(mesh, landmarks, ends.goal_triangle)
    if search.island != NONE and search.island == island_of(mesh, landmarks, ends.start_triangle):
        search.error_bound = interpolate_row(mesh, landmarks, ends.goal_triangle, ends.goal, search.goal_row)
    else:
        search.island = NONE
    index, pool.way_size = _best_first(mesh, filter, scratch, search, midpoints, limit * _WEIGHT), 0
    search.has_given_up = index == NONE and pool.heap.size > 0
    while index > 0:
        pool.way[pool.way_size] = index
        pool.way_size += 1
        index = pool.nodes[index].parent
    return pool.way_size > 0


@subkernel
def next_leg(mesh: Mesh, filter: Filter, scratch: Scratch, pool: NodePool) -> bool:
    """Puts the next walk of the way that was found in the scratch's corridor. Returns False after the last."""
    if pool.way_size == 0:
        return False
    scratch.corridor.start, scratch.corridor.triangles[0], size = (
        scratch.corridor.end,
        scratch.ends.start_triangle,
        1,
    )
    if scratch.corridor.connection != NONE:
        scratch.corridor.start += mesh.connections[scratch.corridor.connection].offset
        scratch.corridor.triangles[0] = mesh.connections[scratch.corridor.connection].landing
    scratch.corridor.end, scratch.corridor.connection = scratch.ends.goal, NONE
    while pool.way_size > 0 and scratch.corridor.connection == NONE:
        pool.way_size -= 1
        node = pool.nodes[pool.way[pool.way_size]]
        if node.entry != NONE:
            entry = mesh.twin[node.via]
            while True:
                scratch.corridor.triangles[size] = triangle_of(entry)
                size += 1
                if entry == node.entry:
                    break
                entry = mesh.twin[_way_on(mesh, filter, scratch, entry)[0]]
        elif node.key != _GOAL:
            scratch.corridor.connection = node.via
            scratch.corridor.end = _link_entry(scratch, pool.nodes[node.parent], mesh.connections[node.via])
    scratch.corridor.size = size
    return True


@subkernel
def next_leg_over_costs(mesh: Mesh, scratch: Scratch, pool: NodePool, leg: Leg) -> bool:
    """Puts the next walk of a way over unequal costs in `leg`, to be refracted. Returns False after the last."""
    corridor = scratch.corridor
    if pool.way_size == 0:
        return False
    node = pool.nodes[pool.nodes[pool.way[pool.way_size - 1]].parent]
    leg.size, leg.triangles[0], leg.crossings[0] = 1, node.triangle, node.root
    if corridor.connection != NONE:
        leg.crossings[0] = leg.end + mesh.connections[corridor.connection].offset
    leg.end, corridor.connection = scratch.ends.goal, NONE
    while pool.way_size > 0 and corridor.connection == NONE:
        pool.way_size -= 1
        node = pool.nodes[pool.way[pool.way_size]]
        if node.entry != NONE:
            leg.triangles[leg.size], leg.crossings[leg.size] = node.triangle, node.root
            leg.size += 1
        elif node.key != _GOAL:
            corridor.connection = node.via
            leg.end = _link_entry(scratch, pool.nodes[node.parent], mesh.connections[node.via])
    return True


@subkernel
def _best_first(
    mesh: Mesh, filter: Filter, scratch: Scratch, search: AStar, midpoints: bool, limit: float
) -> int:
    """Runs the search, and returns the goal's node or NONE."""
    pool = search.pool
    is_unlimited = midpoints or (filter.is_uniform and search.island != NONE)
    most_nodes = math.inf if is_unlimited else _MOST_NODES if filter.is_uniform else _MOST_NODES_OVER_COSTS
    pool.count = pool.heap.size = 0
    node = _draft(pool, NONE, scratch.ends.start_triangle, NONE)
    open_cone(node, scratch.ends.start, 0.0)
    if midpoints and mesh.has_slopes:
        node.height = height_at(mesh, node.triangle, node.root)
        search.goal_height = height_at(mesh, scratch.ends.goal_triangle, scratch.ends.goal)
    _offer(pool, _START, 0.0)
    while pool.heap.size and not pool.heap.priority[0] > limit and pool.count < most_nodes:
        index = pop(pool.heap)
        node = pool.nodes[index]
        if node.key == _GOAL:
            return index
        scratch.ends.expanded += 1
        triangle = node.triangle
        rate = cost_of(mesh, filter, triangle)
        if triangle == scratch.ends.goal_triangle:
            cost = cost_to(node, scratch.ends.goal, rate)
            if midpoints:
                cost += _added_in_space(mesh, filter, node, scratch.ends.goal, search.goal_height)
            open_cone(_draft(pool, index, triangle, NONE), scratch.ends.goal, cost)
            _offer(pool, _GOAL, cost)
        if mesh.first_connection[triangle] != NONE:
            _take_links(mesh, filter, scratch, search, index, midpoints)
        exits = 0  # a bit for each edge
        for side in range(3):
            edge = 3 * triangle + side
            is_open = (
                across(mesh, filter, edge, ANY_COST) != WALL
                if midpoints
                else _is_worth_taking(mesh, filter, scratch, triangle, edge)
            )
            exits |= (is_open & (edge != node.entry)) << side
        longest = _FIRST_RUN if exits & (exits - 1) else len(mesh.twin)
        while exits:
            edge, exits = 3 * triangle + ((exits & -exits) >> 1), exits & (exits - 1)
            if midpoints:
                _step_to_midpoint(mesh, filter, scratch, search, index, edge)
            elif filter.is_uniform:
                _run_to_next_fork(mesh, filter, scratch, search, index, edge, longest)
            else:
                _step_over_costs(mesh, filter, scratch, search, index, edge)
    return NONE


@hot_subkernel
def _run_to_next_fork(
    mesh: Mesh, filter: Filter, scratch: Scratch, search: AStar, index: int, via: int, longest: int
) -> None:
    """Leaves a node by the half-edge `via`, and offers a new one at the next choice or after `longest` triangles."""
    pool = search.pool
    node, goal, has_links = pool.nodes[index], scratch.ends.goal_triangle, len(mesh.connections) > 0
    cone, edge, origin = cone_of(node), via, node.triangle
    while True:
        entry = mesh.twin[edge]
        triangle = triangle_of(entry)
        cone = through_portal(cone, mesh.xy[entry], mesh.xy[edge], filter.cheapest)
        if (triangle == goal) | (triangle == origin) or (
            has_links and mesh.first_connection[triangle] != NONE
        ):
            break
        edge, exits = _way_on(mesh, filter, scratch, entry)
        longest -= 1
        if (exits != 1) | (longest == 0):
            if exits == 0:
                return
            break
    key = _FIRST_CONNECTION + len(mesh.connections) + entry
    if _holder(pool, key) != NONE and pool.heap.place[pool.by_key[key]] == POPPED:
        return
    child = _draft(pool, index, triangle, via)
    child.entry = entry
    keep_cone(child, cone)
    _offer(pool, key, _estimate(mesh, filter, scratch, search, cone, entry, 0.0))


@subkernel
def _step_over_costs(
    mesh: Mesh, filter: Filter, scratch: Scratch, search: AStar, index: int, edge: int
) -> None:
    """Offers a node in the triangle across an edge. At a cost border its cone starts afresh from one point."""
    pool, entry, ends = search.pool, mesh.twin[edge], scratch.ends
    node, triangle, key = (
        pool.nodes[index],
        triangle_of(entry),
        _FIRST_CONNECTION + len(mesh.connections) + entry,
    )
    if _holder(pool, key) != NONE and pool.heap.place[pool.by_key[key]] == POPPED:
        return
    left, right = mesh.xy[entry], mesh.xy[edge]
    rate, next_rate = cost_of(mesh, filter, node.triangle), cost_of(mesh, filter, triangle)
    child = _draft(pool, index, triangle, edge)
    child.entry = entry
    keep_cone(child, through_portal(cone_of(node), left, right, rate))
    if next_rate != rate:
        # Ground of another cost than the goal's is soon left again.
        onward_rate = next_rate if next_rate == cost_of(mesh, filter, ends.goal_triangle) else filter.cheapest
        point = _refraction_point(child, left, right, ends.goal, rate / onward_rate)
        open_cone(child, point, cost_to(child, point, rate))
        total = child.cost + filter.cheapest * _WEIGHT * norm(ends.goal - point)
    else:
        total = _estimate(mesh, filter, scratch, search, cone_of(child), entry, rate - filter.cheapest)
    _offer(pool, key, total)


@hot_subkernel
def _refraction_point(node: Records, left: complex, right: complex, goal: complex, ratio: float) -> complex:
    """Returns about where a node's way to the goal crosses a border, with ground `ratio` times as dear before it."""
    share = 0.5
    for halving in range(_BORDER_HALVINGS):
        point = lerp(left, right, share)
        slope = scaled(unit(point - last_turn(cone_of(node), point)), ratio) + unit(point - goal)
        share += (0.25 if dot(slope, right - left) < 0 else -0.25) / (1 << halving)
    return lerp(left, right, share)


@hot_subkernel
def _estimate(
    mesh: Mesh, filter: Filter, scratch: Scratch, search: AStar, cone: Cone, entry: int, surcharge: float
) -> float:
    """Returns the likely cost of a whole path through a cone and the half-edge `entry`.

    `surcharge` is how much more than the cheapest the ground under the cone costs.
    """
    left, portal = mesh.xy[entry], mesh.xy[next_edge(entry)] - mesh.xy[entry]
    # Aim at a virtual target ahead of the portal, as far from its two ends as the goal seems to be.
    near, far = scratch.ends.goal - left, scratch.ends.goal - left - portal
    near_square, far_square, scale = dot(near, near), dot(far, far), 1 / dot(portal, portal)
    if search.island != NONE and (
        len(mesh.connections) == 0 or island_of(mesh, search.landmarks, triangle_of(entry)) == search.island
    ):
        near_square = greater(_squared_walk(mesh, search, entry), near_square)
        far_square = greater(_squared_walk(mesh, search, next_edge(entry)), far_square)
    share = ((near_square - far_square) * scale + 1) / 2
    target = left + portal * complex(share, math.sqrt(greater(near_square * scale - share * share, 0.0)))
    turn = last_turn(cone, target)
    point = left + scaled(
        portal, clamp(crossing_fraction(left, left + portal, turn, target - turn), 0.0, 1.0)
    )
    walked = norm(turn - cone.root) + norm(point - turn)
    total = cone.cost + filter.cheapest * (walked + _WEIGHT * norm(target - point))
    return total + surcharge * walked if surcharge else total


@hot_subkernel
def _squared_walk(mesh: Mesh, search: AStar, corner: int) -> float:
    """Returns the square of the tile's landmarks' estimate from a corner to the goal, with its sign kept."""
    walk = walk_between(mesh, search.landmarks, corner, search.goal_row) - search.error_bound
    return walk * abs(walk)


@subkernel
def _step_to_midpoint(
    mesh: Mesh, filter: Filter, scratch: Scratch, search: AStar, index: int, edge: int
) -> None:
    """Offers a node in the middle of an edge, as Unity's search does.

    An edge inside one of its polygons moves nothing.
    """
    pool = search.pool
    node, entry = pool.nodes[index], mesh.twin[edge]
    here, there = node.triangle, triangle_of(entry)
    point, height = node.root, node.height + 0.0
    if not (is_base(mesh, here) and is_base(mesh, there)) or mesh.polygon[here] != mesh.polygon[there]:
        point = lerp(mesh.xy[edge], mesh.xy[entry], 0.5)
        height = (mesh.height[edge] + mesh.height[next_edge(edge)]) / 2 if mesh.has_slopes else 0.0
    child = _draft(pool, index, there, edge)
    child.entry, child.height = entry, height
    cost = cost_to(node, point, cost_of(mesh, filter, here)) + _added_in_space(
        mesh, filter, node, point, height
    )
    open_cone(child, point, cost)
    rest = norm(scratch.ends.goal - point)
    total = cost + filter.cheapest * (
        norm(complex(rest, search.goal_height - height)) if mesh.has_slopes else rest
    )
    _offer(pool, _FIRST_CONNECTION + len(mesh.connections) + entry, total)


@subkernel
def _added_in_space(mesh: Mesh, filter: Filter, node: Records, point: complex, height: float) -> float:
    """Returns what the straight line in space from a node to a point costs, beyond the line seen from above."""
    if not mesh.has_slopes:
        return 0.0
    run, rise = norm(point - node.root), np.float32(height) - node.height
    added = norm(complex(run, rise)) - run
    return cost_of(mesh, filter, node.triangle) * added + filter.climb * greater(rise + 0.0, 0.0)


@subkernel
def _take_links(
    mesh: Mesh, filter: Filter, scratch: Scratch, search: AStar, index: int, midpoints: bool
) -> None:
    """Offers a node at the far end of each link that leaves a node's triangle."""
    pool = search.pool
    node = pool.nodes[index]
    link = mesh.first_connection[node.triangle]
    while link != NONE:
        connection = mesh.connections[link]
        if connection_cost(filter, connection) + cost_of(mesh, filter, connection.landing) < math.inf:
            point = _link_entry(scratch, node, connection)
            cost = cost_to(node, point, cost_of(mesh, filter, node.triangle)) + connection_cost(
                filter, connection
            )
            child = _draft(pool, index, connection.landing, link)
            if midpoints and mesh.has_slopes:
                cost += _added_in_space(mesh, filter, node, point, height_at(mesh, node.triangle, point))
                child.height = height_at(mesh, connection.landing, point + connection.offset)
            open_cone(child, point + connection.offset, cost)
            rest = filter.cheapest * norm(scratch.ends.goal - point - connection.offset)
            _offer(pool, _FIRST_CONNECTION + link, cost + rest)
        link = connection.next


@subkernel
def _link_entry(scratch: Scratch, node: Records, connection: Records) -> complex:
    """Returns where to enter a wide link, for the straightest way from the node's root to the goal."""
    fraction = shortest_way_via(
        connection.first, connection.last, node.root, scratch.ends.goal - connection.offset
    )
    return lerp(connection.first, connection.last, clamp(fraction, 0.0, 1.0))


@hot_subkernel
def _is_worth_taking(mesh: Mesh, filter: Filter, scratch: Scratch, triangle: int, edge: int) -> bool:
    """Returns whether an edge leads to allowed ground that is no dead end.

    It avoids branches, since the processor cannot predict which edges are walls.
    """
    twin = mesh.twin[edge]
    there = triangle_of(max(twin, 0))
    is_open = (twin != WALL) & (not is_dead_end(mesh, scratch, triangle, there))
    return is_open & (cost_of(mesh, filter, there) < math.inf) if filter.is_masked else is_open


@hot_subkernel
def _way_on(mesh: Mesh, filter: Filter, scratch: Scratch, entry: int) -> tuple[int, int]:
    """Returns an edge by which to leave a triangle that was entered by `entry`, and how many such edges there are."""
    triangle, right, left = triangle_of(entry), next_edge(entry), previous_edge(entry)
    goes_right = _is_worth_taking(mesh, filter, scratch, triangle, right)
    goes_left = _is_worth_taking(mesh, filter, scratch, triangle, left)
    return right if goes_right else left, int(goes_right) + int(goes_left)


@hot_subkernel
def _draft(pool: NodePool, parent: int, triangle: int, via: int) -> Records:
    """Returns the next free node, filled in. It is kept only if `_offer` finds that it beats its rival."""
    node = pool.nodes[pool.count]
    node.parent, node.triangle, node.via, node.entry = parent, triangle, via, NONE
    return node


@hot_subkernel
def _holder(pool: NodePool, key: int) -> int:
    """Returns the node that has this key, or NONE. The table is never cleared, so what it says is checked."""
    index = pool.by_key[key]
    return index if index < pool.count and pool.nodes[index].key == key else NONE


@subkernel
def _offer(pool: NodePool, key: int, total: float) -> None:
    """Queues the drafted node under a key, unless a rival with that key is done or has a lower total."""
    index, rival = pool.count, _holder(pool, key)
    pool.nodes[index].key = key
    if rival == NONE:
        pool.by_key[key] = index
        pool.count += 1
        push(pool.heap, index, total)
    elif pool.heap.place[rival] != POPPED and total < pool.heap.priority[pool.heap.place[rival]]:
        pool.nodes[rival] = pool.nodes[index]
        lift(pool.heap, pool.heap.place[rival], rival, total)

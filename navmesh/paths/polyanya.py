"""Interval search, after Polyanya (Cui, Harabor and Grastien, IJCAI 2017), which finds the exact shortest path.

A shortest path runs straight from root to root. Each root spreads cones of sight across the triangles. A wall vertex
that a cone touches becomes a root in turn, and lights the shadow behind it. Cones are bounded by rays through vertices,
never by computed points, so errors do not build up. The search ends because a cone only moves away from its root, and a
vertex becomes a root again only at a lower cost.

The file has the search's memory, then the search, then its links, and last the reading of the path that it found.
"""

import math

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import (
    clamp,
    cross,
    crossing_fraction,
    dot,
    greater,
    lerp,
    norm,
    scaled,
    segment_distance,
    shortest_way_via,
)
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.funnel import first_corner, next_corner
from navmesh.paths.heuristic import (
    Heuristic,
    allowing_shortcuts,
    bound_at_corner,
    bound_from,
    look_round_goal,
    tie_breaker,
)
from navmesh.paths.visibility import LEEWAY, Visibility, gather, is_in_cone, mark_goal
from navmesh.query.filters import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.query.heap import pop, push
from navmesh.query.ray import step_over
from navmesh.query.reachability import is_dead_end
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import lies_on, margin
from navmesh.support.arrays import Records

# Kinds of root.
POINT = 0  # it looks every way: the start, the goal, a link's exit, or a vertex where a link begins
TURN = 1  # a wall vertex, which looks only where its parent cannot
IMAGE = 2  # its parent as seen through a wide link: the rays start from here, but count only past the exit

# A place from which the path runs straight.
ROOT = np.dtype(
    [
        ("xy", np.complex128),
        ("entry", np.complex128),  # where its link was entered
        ("cost", np.float64),  # from the start, in units of length on the cheapest ground
        ("kind", np.int32),
        ("key", np.int32),  # of its arrival, or NONE
        ("parent", np.int32),
        ("step", np.int32),  # in which its parent reached it, or its link
        ("corner", np.int32),  # of a turn
        ("connection", np.int32),  # the link that led to it, or NONE
        ("child", np.int32),  # these two are set only along the path that was found
        ("place", np.int32),  # in its leg's corridor
    ],
    align=True,
)

# The part of an edge that a root sees. With no entry, it stands for a root that has yet to look round.
CONE = np.dtype(
    [
        ("left", np.complex128),
        ("right", np.complex128),
        ("root", np.int32),
        ("entry", np.int32),  # the half-edge of the triangle ahead
        ("step", np.int32),  # of the triangle behind
    ],
    align=True,
)

_STEP = np.dtype([("triangle", np.int32), ("previous", np.int32)])
_ARRIVAL = np.dtype([("cost", np.float64), ("stamp", np.int64)])
_FIRST_ROOM = 256
_FLOOD_ROOM = 16  # a triangle; pages that a flood does not reach cost nothing
_TIE = 1e-14  # a saving of less than this share is rounding

_CLEARLY_MORE = 1 + 1e-9


class IntervalSearch(Bundle):
    """One thread's memory for interval search. It has no worst case worth reserving, so it grows on demand."""

    stamp: int = scalar(int)
    cost_limit: float = scalar(float)  # dearer ground counts as wall
    has_borders: bool = scalar(bool)  # some ground is dearer than that
    is_flood: bool = scalar(bool)  # there is no goal: measure the way to every vertex
    floor: float = scalar(float)  # the estimate of the cone at hand
    best: float = scalar(float)  # the cost to beat
    found: int = scalar(int)  # the goal's root, or NONE
    leg: int = scalar(int)  # the root that begins the next leg to be read

    roots: Records = column(ROOT)
    root_count: int = scalar(int)
    cones: Records = column(CONE)
    cone_count: int = scalar(int)
    steps: Records = column(_STEP)  # the triangles passed, as a tree
    step_count: int = scalar(int)
    is_full: bool = scalar(bool)

    arrivals: Records = column(_ARRIVAL)  # the cheapest yet: by vertex, then two for each connection's exit

    goal: complex = scalar(complex)
    heuristic: Heuristic = part(Heuristic)

    def fit(self, mesh: Mesh, scratch: Scratch) -> None:
        """Makes room for this mesh, and more of whatever the last search ran out of."""
        if len(self.roots) == 0:
            rows = len(mesh.alive) * _FLOOD_ROOM if self.is_flood else 0
            self.renew(rows + _FIRST_ROOM, "cones", "steps", "roots")
        if self.is_full:
            used = {"roots": self.root_count, "cones": self.cone_count, "steps": self.step_count}
            for name, count in used.items():
                self.renew(max(len(getattr(self, name)), 3 * count), name)
            self.is_full = False
        keys = len(mesh.twin) + 2 * len(mesh.connections)
        if len(self.arrivals) < keys:
            self.resize(keys + 2 * len(mesh.connections), "arrivals")
        if len(scratch.heap.place) < len(self.cones):
            scratch.heap.make_room(len(self.cones))


@subkernel
def begin(search: IntervalSearch, scratch: Scratch, best: float) -> None:
    """Starts a search for a way that costs less than `best`."""
    search.stamp += 1
    search.root_count = search.cone_count = search.step_count = scratch.heap.size = 0
    search.floor, search.best, search.found = 0.0, best, NONE


@hot_subkernel
def new_step(search: IntervalSearch, triangle: int, previous: int) -> int:
    """Adds a triangle to the tree of those passed, and returns its step."""
    index = search.step_count
    search.steps[index].triangle, search.steps[index].previous = triangle, previous
    search.step_count = _after(search, index, len(search.steps))
    return index


@subkernel
def new_root(
    search: IntervalSearch, kind: int, xy: complex, cost: float, key: int, parent: int, step: int
) -> int:
    """Adds a root, and returns it."""
    index = search.root_count
    root = search.roots[index]
    root.kind, root.xy, root.cost, root.key, root.parent, root.step = kind, xy, cost, key, parent, step
    root.connection = root.corner = NONE
    search.root_count = _after(search, index, len(search.roots))
    return index


@subkernel
def queue(
    search: IntervalSearch,
    scratch: Scratch,
    root: int,
    entry: int,
    step: int,
    left: complex,
    right: complex,
    estimate: float,
) -> None:
    """Puts a cone on the heap, unless no path through it can be the best."""
    if estimate < search.best and not search.is_full:
        index = search.cone_count
        cone = search.cones[index]
        cone.root, cone.entry, cone.step, cone.left, cone.right = root, entry, step, left, right
        search.cone_count = _after(search, index, len(search.cones))
        push(scratch.heap, index, estimate if estimate > search.floor else search.floor)


@hot_subkernel
def best_arrival(search: IntervalSearch, key: int) -> float:
    """Returns the least cost at which a vertex or a link's exit has been reached, or inf."""
    return search.arrivals[key].cost if search.arrivals[key].stamp == search.stamp else math.inf


@subkernel
def arrive(search: IntervalSearch, key: int, cost: float) -> bool:
    """Notes an arrival. Returns False if it is no cheaper than an earlier one."""
    if not cost < best_arrival(search, key) * (1 - _TIE):
        return False
    search.arrivals[key].cost, search.arrivals[key].stamp = cost, search.stamp
    return True


@subkernel
def _after(search: IntervalSearch, index: int, room: int) -> int:
    """Returns the next free row. A full table reuses its last, and the search stops at its next pop."""
    if index + 1 < room:
        return index + 1
    search.is_full = True
    return index


@subkernel
def find_shortest(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: IntervalSearch,
    cutoff: float,
    plain_steps: float,
) -> bool:
    """Finds the shortest way between the scratch's ends, if it costs less than `cutoff`. `next_leg` then reads it.

    The heuristic must be aimed. Placing the goal closely among the landmarks takes longer than many a search, so that
    waits for `plain_steps`.
    """
    ends, heuristic = scratch.ends, search.heuristic
    begin(search, scratch, cutoff / filter.cheapest)
    search.goal, search.cost_limit, search.has_borders = ends.goal, ANY_COST, filter.is_masked
    mark_goal(mesh, filter, scratch, visibility, ANY_COST)
    add_source(search, scratch, ends.start_triangle, ends.start)
    for most_steps in (plain_steps if len(heuristic.landmarks.distances) else math.inf, math.inf):
        if run(mesh, filter, scratch, visibility, search, most_steps):
            break
        look_round_goal(mesh, heuristic, ends.goal_triangle)
    heuristic.work += search.step_count
    if search.found == NONE or search.is_full:
        return False
    rewind(mesh, search)
    return True


@subkernel
def add_source(search: IntervalSearch, scratch: Scratch, triangle: int, point: complex) -> None:
    """Queues a root with a cost of 0 that looks every way."""
    root = new_root(search, POINT, point, 0.0, NONE, NONE, new_step(search, triangle, NONE))
    queue(search, scratch, root, NONE, NONE, 0j, 0j, 0.0)


@subkernel
def run(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: IntervalSearch,
    most_steps: float,
) -> bool:
    """Expands cones, the most promising first, until none can beat the best way to the goal.

    Returns False if it pauses before that, after `most_steps` steps from one triangle to the next.
    """
    while scratch.heap.size and scratch.heap.priority[0] < search.best and not search.is_full:
        if search.step_count > most_steps:
            return False
        search.floor = scratch.heap.priority[0]
        cone = search.cones[pop(scratch.heap)]
        root = search.roots[cone.root]
        if root.key != NONE and search.arrivals[root.key].cost < root.cost:
            continue
        scratch.ends.expanded += 1
        if cone.entry != NONE:
            _follow(
                mesh,
                filter,
                scratch,
                visibility,
                search,
                cone.root,
                cone.entry,
                cone.step,
                cone.left,
                cone.right,
            )
        elif root.kind == TURN:
            _light_shadow(mesh, filter, scratch, visibility, search, cone.root, cone.left)
        else:
            _look_out(mesh, filter, scratch, visibility, search, cone)
    return True


@subkernel
def _follow(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: IntervalSearch,
    index: int,
    entry: int,
    step: int,
    left: complex,
    right: complex,
) -> None:
    """Carries a cone from triangle to triangle, until it ends or splits."""
    eye = search.roots[index].xy
    while entry != WALL:
        triangle = triangle_of(entry)
        step = new_step(search, triangle, step)
        if visibility.holds_goal[triangle] == visibility.stamp or mesh.first_connection[triangle] != NONE:
            _find_exits(mesh, filter, scratch, visibility, search, index, step, left, right)
        apex = previous_edge(entry)
        ray = mesh.xy[apex] - eye
        past_left, past_right = cross(left, ray), cross(ray, right)
        if past_left <= 0 and past_right <= 0:
            _reach_vertex(mesh, filter, scratch, visibility, search, index, step, apex)
        on_left = _way_on(mesh, filter, scratch, search, apex) if past_left < 0 else WALL
        on_right = _way_on(mesh, filter, scratch, search, next_edge(entry)) if past_right < 0 else WALL
        if on_left == WALL:
            entry, left = on_right, (ray if past_left < 0 else left)
        elif on_right == WALL:
            entry, right = on_left, (ray if past_right < 0 else right)
        else:
            _offer(mesh, filter, scratch, search, index, on_left, step, left, ray)
            _offer(mesh, filter, scratch, search, index, on_right, step, ray, right)
            return


@subkernel
def _look_out(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: IntervalSearch,
    cone: Records,
) -> None:
    """Spreads cones from the triangles that a point touches, or from the one where an image's link lands."""
    index, left, right = cone.root, cone.left, cone.right
    root = search.roots[index]
    step = (
        root.step
        if root.connection == NONE
        else new_step(search, mesh.connections[root.connection].landing, NONE)
    )
    scratch.visited.stack[0], scratch.visited.stack_size = search.steps[step].triangle, 1
    if root.kind == POINT:
        gather(mesh, filter, scratch, scratch.visited.stack[0], root.xy, search.cost_limit)
    for place in range(scratch.visited.stack_size):
        triangle = scratch.visited.stack[place]
        if place > 0:
            step = new_step(search, triangle, scratch.trail.triangles[scratch.trail.triangles[place]])
        if search.is_full:
            return
        scratch.trail.triangles[place] = step
        _find_exits(mesh, filter, scratch, visibility, search, index, step, left, right)
        for edge in range(3 * triangle, 3 * triangle + 3):
            if sees(mesh, root, left, right, mesh.xy[edge]):
                _reach_vertex(mesh, filter, scratch, visibility, search, index, step, edge)
            new_left, new_right = mesh.xy[next_edge(edge)] - root.xy, mesh.xy[edge] - root.xy
            entry = _way_on(mesh, filter, scratch, search, edge)
            if entry == WALL or cross(new_right, new_left) <= 0:
                continue
            if root.kind == IMAGE:
                new_left = _narrower(new_left, new_right, left, right)
                new_right = _narrower(new_right, mesh.xy[next_edge(edge)] - root.xy, right, left)
                if new_left == 0 or new_right == 0 or cross(new_right, new_left) <= 0:
                    continue
            elif lies_on(mesh, edge, root.xy):
                continue
            _offer(mesh, filter, scratch, search, index, entry, step, new_left, new_right)


@subkernel
def _narrower(side: complex, far: complex, other_side: complex, other_far: complex) -> complex:
    """Returns, of the same side of two cones, the one that lies within the other cone.

    Returns 0 if they do not overlap.
    """
    if _is_between(side, other_side, other_far):
        return side
    return other_side if _is_between(other_side, side, far) else 0j


@subkernel
def _is_between(ray: complex, first: complex, second: complex) -> bool:
    turn = cross(first, second)
    return cross(first, ray) * turn >= 0 and cross(ray, second) * turn >= 0


@subkernel
def _light_shadow(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: IntervalSearch,
    index: int,
    heading: complex,
) -> None:
    """Goes round a wall's vertex each way, and spreads cones over what its parent root could not see."""
    root = search.roots[index]
    for sense in range(-1, 2, 2):
        first = _shadow_begins(mesh, filter, scratch, search, root.corner, heading, sense)
        corner, step, is_lit = root.corner, root.step, False
        while first != NONE:
            is_lit = is_lit or corner == first
            if is_lit:
                near, far = _sides(corner, sense)
                near_ray, far_ray = mesh.xy[near] - root.xy, mesh.xy[far] - root.xy
                if corner == first and sense * cross(_straight_on(heading, sense), near_ray) < 0:
                    near_ray = _straight_on(heading, sense)
                elif corner == first:
                    _reach_vertex(mesh, filter, scratch, visibility, search, index, step, near)
                left, right = (far_ray, near_ray) if sense > 0 else (near_ray, far_ray)
                _find_exits(mesh, filter, scratch, visibility, search, index, step, 0j, 0j)
                _reach_vertex(mesh, filter, scratch, visibility, search, index, step, far)
                entry = _way_on(mesh, filter, scratch, search, next_edge(corner))
                _follow(mesh, filter, scratch, visibility, search, index, entry, step, left, right)
            corner = _rotated(mesh, filter, scratch, search, corner, sense)
            if corner == WALL or corner == root.corner:
                break
            step = new_step(search, triangle_of(corner), step)


@hot_subkernel
def _shadow_begins(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    search: IntervalSearch,
    start: int,
    heading: complex,
    sense: int,
) -> int:
    """Returns the first corner round a vertex that reaches past straight ahead, or NONE. Sense 1 is a left turn."""
    ahead, corner = _straight_on(heading, sense), start
    while sense * cross(ahead, mesh.xy[_sides(corner, sense)[1]] - mesh.xy[start]) <= 0:
        corner = _rotated(mesh, filter, scratch, search, corner, sense)
        if corner == WALL or corner == start:
            return NONE
    return corner


@subkernel
def _straight_on(heading: complex, sense: int) -> complex:
    """Returns the heading, turned by a hair against the sense of the turn, so that a straight line counts as taut."""
    return heading * complex(1.0, -sense * LEEWAY)


@hot_subkernel
def _sides(corner: int, sense: int) -> tuple[int, int]:
    """Returns the triangle's other two corners, in the order that going round this one meets them."""
    following, preceding = next_edge(corner), previous_edge(corner)
    return (following, preceding) if sense > 0 else (preceding, following)


@hot_subkernel
def _rotated(
    mesh: Mesh, filter: Filter, scratch: Scratch, search: IntervalSearch, corner: int, sense: int
) -> int:
    """Returns the next corner round the same vertex, or WALL."""
    twin = _way_on(mesh, filter, scratch, search, previous_edge(corner) if sense > 0 else corner)
    return twin if sense > 0 or twin == WALL else next_edge(twin)


@hot_subkernel
def _way_on(mesh: Mesh, filter: Filter, scratch: Scratch, search: IntervalSearch, edge: int) -> int:
    """Returns the twin of `edge`, or WALL if no shortest path crosses it."""
    twin = across(mesh, filter, edge, search.cost_limit) if search.has_borders else mesh.twin[edge]
    if twin == WALL or (
        is_dead_end(mesh, scratch, triangle_of(edge), triangle_of(twin)) and not search.is_flood
    ):
        return WALL
    return twin


@subkernel
def _reach_vertex(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: IntervalSearch,
    parent: int,
    step: int,
    corner: int,
) -> None:
    """Notes the cost of a vertex in sight, and queues it as a root if a path could turn there."""
    point = mesh.xy[corner]
    heading = point - search.roots[parent].xy
    distance = norm(heading)
    cost = search.roots[parent].cost + distance + tie_breaker(mesh, point)
    key, is_on_rim = _key_of(mesh, filter, search, corner)
    if not arrive(search, key, cost):
        return
    if distance <= 2 * mesh.touch:
        if search.roots[parent].kind == POINT:
            return  # the parent looks every way from here
        kind = POINT
    elif len(mesh.connections) > 0 and begins_link(mesh, corner):
        kind = POINT
    elif is_on_rim and (
        _shadow_begins(mesh, filter, scratch, search, corner, heading, 1) != NONE
        or _shadow_begins(mesh, filter, scratch, search, corner, heading, -1) != NONE
    ):
        kind = TURN
    else:
        return
    estimate = cost
    if not search.is_flood:
        estimate = allowing_shortcuts(search.heuristic, cost + norm(search.goal - point), cost)
        estimate = greater(cost + bound_at_corner(mesh, search.heuristic, corner), estimate)
    index = new_root(search, kind, point, cost, key, parent, step)
    search.roots[index].corner = corner
    queue(search, scratch, index, NONE, NONE, heading if kind == TURN else 0j, 0j, estimate)


@hot_subkernel
def _key_of(mesh: Mesh, filter: Filter, search: IntervalSearch, corner: int) -> tuple[int, bool]:
    """Returns a vertex's id, and whether a wall meets it. Forbidden ground can part one vertex into several."""
    if not search.has_borders:
        return mesh.vertex[corner], mesh.on_wall[corner]
    first = corner
    while across(mesh, filter, first, search.cost_limit) != WALL:
        first = next_edge(mesh.twin[first])
        if first == corner:
            return mesh.vertex[corner], False
    return first, True


@subkernel
def _offer(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    search: IntervalSearch,
    index: int,
    entry: int,
    step: int,
    left: complex,
    right: complex,
) -> None:
    """Queues a cone, unless a known way to one end of its edge is cheaper to all that it sees of the edge."""
    root, other = search.roots[index], next_edge(entry)
    eye, a, b = root.xy, mesh.xy[entry], mesh.xy[other]
    low = clamp(crossing_fraction(a, b, eye, left), 0.0, 1.0)
    high = 1.0 - clamp(crossing_fraction(b, a, eye, right), 0.0, 1.0 - low)
    # The cost to a point of the interval, less the walk from it to one end, is least at the far side.
    width = norm(b - a)
    at_a = root.cost + norm(lerp(a, b, high) - eye) - high * width
    at_b = root.cost + norm(lerp(a, b, low) - eye) - (1.0 - low) * width
    if (
        at_a > best_arrival(search, _key_of(mesh, filter, search, entry)[0]) * _CLEARLY_MORE + mesh.touch
        or at_b > best_arrival(search, _key_of(mesh, filter, search, other)[0]) * _CLEARLY_MORE + mesh.touch
    ):
        return
    estimate = at_a + bound_at_corner(mesh, search.heuristic, entry)
    estimate = greater(at_b + bound_at_corner(mesh, search.heuristic, other), estimate)
    if not search.is_flood:
        via = lerp(a, b, clamp(shortest_way_via(a, b, eye, search.goal), low, high))
        on_foot = root.cost + norm(via - eye) + norm(search.goal - via)
        if search.heuristic.shortcut_floor < on_foot:
            paid = root.cost + segment_distance(lerp(a, b, low), lerp(a, b, high), eye)
            on_foot = allowing_shortcuts(search.heuristic, on_foot, paid)
        estimate = greater(on_foot, estimate)
    queue(search, scratch, index, entry, step, left, right, estimate)


@subkernel
def _find_exits(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: IntervalSearch,
    index: int,
    step: int,
    left: complex,
    right: complex,
) -> None:
    """Looks for the goal, and for links, in the triangle of `step`."""
    root, triangle = search.roots[index], search.steps[step].triangle
    if visibility.holds_goal[triangle] == visibility.stamp and sees(mesh, root, left, right, search.goal):
        cost = root.cost + norm(search.goal - root.xy)
        if cost < search.best:
            search.best, search.found = cost, new_root(search, POINT, search.goal, cost, NONE, index, step)
    if mesh.first_connection[triangle] != NONE:
        take_links(mesh, filter, scratch, search, index, step, left, right)


@subkernel
def begins_link(mesh: Mesh, corner: int) -> bool:
    """Returns whether a link begins at a corner's vertex, which a path may reach from outside the link's triangle."""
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
    """Returns whether a cone that has entered a triangle reaches a point of it."""
    if root.kind == IMAGE and _past_exit(mesh, root, point) < 0:
        return False
    return is_in_cone(mesh, left, right, point - root.xy)


@subkernel
def take_links(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    search: IntervalSearch,
    parent: int,
    step: int,
    left: complex,
    right: complex,
) -> None:
    """Queues the exits of the links that a cone reaches in the triangle of `step`.

    A wide link is a window: whoever walks through it is moved by its offset, and may leave on either side. So the
    shortest ways through its inside are straight lines from the root's moved image, or from that image's mirror twin.
    Its two ends are plain links.
    """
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
    search: IntervalSearch,
    parent: int,
    step: int,
    index: int,
    entry: complex,
    cost: float,
    key: int,
) -> None:
    """Queues a root where a connection lands, for a way that enters it at `entry`."""
    landing, point = mesh.connections[index].landing, entry + mesh.connections[index].offset
    root = new_root(search, POINT, point, cost, key, parent, step)
    search.roots[root].connection, search.roots[root].entry = index, entry
    queue(search, scratch, root, NONE, NONE, 0j, 0j, bound_from(mesh, search.heuristic, landing, point, cost))


@subkernel
def _look_through(
    mesh: Mesh,
    scratch: Scratch,
    search: IntervalSearch,
    parent: int,
    step: int,
    index: int,
    left: complex,
    right: complex,
    paid: float,
) -> None:
    """Queues the two images of a root beyond a wide link, for the part of the link that its cone reaches."""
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
def _is_return(mesh: Mesh, search: IntervalSearch, root: int, index: int) -> bool:
    """Returns whether `root` has just come out of this link, or took this connection since its last corner.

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
    """Returns a linear function of the point that is negative between an image and its link's exit line."""
    connection = mesh.connections[image.connection]
    along, origin = connection.last - connection.first, connection.first + connection.offset
    side = cross(along, point - origin)
    return (side if cross(along, image.xy - origin) < 0 else -side) + 2 * margin(mesh, along)


@subkernel
def _clip(low: float, high: float, at_first: float, at_last: float) -> tuple[float, float]:
    """Returns the part of a span of fractions where a linear function is not negative."""
    if at_first < 0:
        return (clamp(at_first / (at_first - at_last), low, 1.0) if at_last > 0 else 1.0), high
    if at_last < 0:
        return low, clamp(at_first / (at_first - at_last), 0.0, high)
    return low, high


@subkernel
def rewind(mesh: Mesh, search: IntervalSearch) -> None:
    """Chains the roots from the start to the goal, and moves each image to where its link is really left."""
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
def next_leg(mesh: Mesh, filter: Filter, scratch: Scratch, search: IntervalSearch) -> bool:
    """Puts the next walk's corridor and bends in the scratch. Returns False after the last."""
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
def _fill_corridor(scratch: Scratch, search: IntervalSearch, first: int, last: int) -> None:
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
    """Returns a goal on an edge or a vertex may be found in a neighbour, whose height there can differ by a step."""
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

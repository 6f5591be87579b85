"""Interval search, after Polyanya (Cui, Harabor and Grastien, IJCAI 2017).

A shortest path runs straight from root to root. Each root spreads cones of sight across the triangles. A wall
vertex that a cone touches becomes a root in turn, and lights the shadow behind it. Cones are bounded by rays
through vertices, never by computed connections, so errors do not build up. The search ends because a cone only
moves away from its root, and a vertex becomes a root again only at a lower cost.
"""

import math

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import (
    clamp,
    cross,
    crossing_fraction,
    greater,
    lerp,
    norm,
    segment_distance,
    shortest_way_via,
)
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.paths.dead_ends import is_dead_end
from navmesh.paths.heuristic import allowing_shortcuts, bound_at_corner, look_round_goal
from navmesh.paths.polyanya.legs import rewind
from navmesh.paths.polyanya.links import begins_link, sees, take_links
from navmesh.paths.polyanya.memory import (
    IMAGE,
    POINT,
    TURN,
    Search,
    arrive,
    begin,
    best_arrival,
    new_root,
    new_step,
    queue,
)
from navmesh.paths.polyanya.visibility import LEEWAY, Visibility, gather, mark_goal
from navmesh.paths.ties import tie_breaker
from navmesh.query.filters import ANY_COST, Filter, across
from navmesh.query.heap import pop
from navmesh.query.scratch import Scratch
from navmesh.query.sectors import lies_on
from navmesh.support.arrays import Records

_CLEARLY_MORE = 1 + 1e-9


@subkernel
def find_shortest(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: Search,
    cutoff: float,
    plain_steps: float,
) -> bool:
    """Find the shortest way between the scratch's ends, if it costs less than `cutoff`. `next_leg` then reads it.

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
def add_source(search: Search, scratch: Scratch, triangle: int, point: complex) -> None:
    root = new_root(search, POINT, point, 0.0, NONE, NONE, new_step(search, triangle, NONE))
    queue(search, scratch, root, NONE, NONE, 0j, 0j, 0.0)


@subkernel
def run(
    mesh: Mesh, filter: Filter, scratch: Scratch, visibility: Visibility, search: Search, most_steps: float
) -> bool:
    """Expand cones, the most promising first, until none can beat the best way to the goal.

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
    search: Search,
    index: int,
    entry: int,
    step: int,
    left: complex,
    right: complex,
) -> None:
    """Carry a cone from triangle to triangle, until it ends or splits."""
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
    mesh: Mesh, filter: Filter, scratch: Scratch, visibility: Visibility, search: Search, cone: Records
) -> None:
    """Spread cones from the triangles that a point touches, or from the one where an image's link lands."""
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
    """Of the same side of two cones, the one that lies within the other cone. Zero if they do not overlap."""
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
    search: Search,
    index: int,
    heading: complex,
) -> None:
    """Go round a vertex each way, and spread cones over what lies past straight ahead."""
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
    search: Search,
    start: int,
    heading: complex,
    sense: int,
) -> int:
    """The first corner round a vertex that reaches past straight ahead, or NONE. Sense 1 is a left turn."""
    ahead, corner = _straight_on(heading, sense), start
    while sense * cross(ahead, mesh.xy[_sides(corner, sense)[1]] - mesh.xy[start]) <= 0:
        corner = _rotated(mesh, filter, scratch, search, corner, sense)
        if corner == WALL or corner == start:
            return NONE
    return corner


@subkernel
def _straight_on(heading: complex, sense: int) -> complex:
    return heading * complex(1.0, -sense * LEEWAY)


@hot_subkernel
def _sides(corner: int, sense: int) -> tuple[int, int]:
    """The triangle's other two corners, in the order that going round this one meets them."""
    following, preceding = next_edge(corner), previous_edge(corner)
    return (following, preceding) if sense > 0 else (preceding, following)


@hot_subkernel
def _rotated(mesh: Mesh, filter: Filter, scratch: Scratch, search: Search, corner: int, sense: int) -> int:
    twin = _way_on(mesh, filter, scratch, search, previous_edge(corner) if sense > 0 else corner)
    return twin if sense > 0 or twin == WALL else next_edge(twin)


@hot_subkernel
def _way_on(mesh: Mesh, filter: Filter, scratch: Scratch, search: Search, edge: int) -> int:
    """The twin of `edge`, or WALL if no shortest path crosses it."""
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
    search: Search,
    parent: int,
    step: int,
    corner: int,
) -> None:
    """Note the cost of a vertex in sight, and queue it as a root if a path could turn there."""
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
def _key_of(mesh: Mesh, filter: Filter, search: Search, corner: int) -> tuple[int, bool]:
    """A vertex's id, and whether a wall meets it. Forbidden ground can part one vertex into several."""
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
    search: Search,
    index: int,
    entry: int,
    step: int,
    left: complex,
    right: complex,
) -> None:
    """Queue a cone, unless a known way to one end of its edge is cheaper to all that it sees of the edge."""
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
    search: Search,
    index: int,
    step: int,
    left: complex,
    right: complex,
) -> None:
    """Look for the goal, and for links, in the triangle of `step`."""
    root, triangle = search.roots[index], search.steps[step].triangle
    if visibility.holds_goal[triangle] == visibility.stamp and sees(mesh, root, left, right, search.goal):
        cost = root.cost + norm(search.goal - root.xy)
        if cost < search.best:
            search.best, search.found = cost, new_root(search, POINT, search.goal, cost, NONE, index, step)
    if mesh.first_connection[triangle] != NONE:
        take_links(mesh, filter, scratch, search, index, step, left, right)

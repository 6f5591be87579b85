"""Making the nodes of a field, which are the places where a way can bend, as the search comes to them.

A border between costs, or the entry of a wide link, is a *span* of Steiner points. They must lie closer together the
nearer they are to the goal, so the steps between them are halved as their costs fall. The point in the middle of a step
takes part only while its own cost calls for it. So those that an edit has made needless have no effect, and a repaired
field gives the answers of a new one.

A way through far dearer ground meets its border almost squarely, and any miss costs much. So there the steps are halved
further, but only those that hold the *foot* of the perpendicular from a node on the dear side. Such ground can also
make a short way cost much, so on these *steep* borders the steps follow the way's length too.
"""

import math

from navmesh.fields.memory import (
    BORDER,
    ENTRY,
    GOAL,
    LANDING,
    NOTHING,
    VERTEX,
    Field,
    has_room,
    make_pending,
    queue,
    take,
)
from navmesh.fields.places import Places
from navmesh.geometry.halfedges import WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import cross, dot, greater, lesser, norm, scaled, unit
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import ANY_COST, Filter, across, connection_cost, cost_of
from navmesh.query.sectors import lies_on
from navmesh.support.arrays import Int32s, Records

# Steiner points are about this share of the cost to the goal apart, walked on the cheaper side and on the dearer.
# The shares are not round, so that on a level of round numbers no rounding error decides whether a point takes part.
_CHEAP_STEP = 0.0249137
_DEAR_STEP = 0.0373711
_STEEPEST = 20  # past this ratio of costs, a border is steep, and the ratio no longer sets its steps
_STEPS_A_WALK = 150.137  # on a steep border, at least so many steps make up the length of the way to the goal
_FINEST = 1.5 / 1024  # of a span's length: a shorter step is not halved, unless it holds a foot
_FINEST_AT_FOOT = 1e-3  # of that
_FORESIGHT = 1.02  # the ends of a step may cost this many times what its middle does
FOOT_SLACK = 1.002  # the same along the cheaper side of a steep border


@kernel
def add_goals(mesh: Mesh, filter: Filter, field: Field, goals: Places, made: Int32s) -> bool:
    """Gives each goal a node, unless it has one in `made`. Returns False if the field needs room to go on."""
    for place in range(len(made)):
        if made[place] == NOTHING:
            if not has_room(field):
                return False
            index = made[place] = _add_node(
                mesh, filter, field, GOAL, goals.triangle[place], goals.xy[place], True
            )
            field.nodes[index].cost, field.nodes[index].goal = 0.0, goals.owner[place]
            queue(field, field.nodes[index], 2 * index, 0.0)
    return True


@kernel
def add_links(mesh: Mesh, filter: Filter, field: Field, made: Int32s) -> bool:
    """Gives each usable connection its nodes, as `add_goals` does for goals. Those that stay learn their new rows."""
    for row in range(len(made)):
        link = mesh.connections[row]
        here, there = cost_of(mesh, filter, link.triangle), cost_of(mesh, filter, link.landing)
        if made[row] == NOTHING and here + there + connection_cost(filter, link) < math.inf:
            if not has_room(field):
                return False
            made[row] = _add_entry(mesh, filter, field, row, link.first)
            if link.last != link.first:
                last = _add_entry(mesh, filter, field, row, link.last)
                strictness = greater(_strictness(here, there), greater(here, there) / _DEAR_STEP)
                _begin_span(field, made[row], last, strictness, 0.0)
        index = made[row] + 0
        while index != NOTHING:
            field.nodes[index].connection, index = row, field.nodes[index].after + 0
    return True


@subkernel
def add_nodes_of(mesh: Mesh, filter: Filter, field: Field, triangle: int) -> None:
    """Makes the nodes that a triangle lacks: one at each vertex, and one at each end of a border between costs."""
    rate, field.has_nodes[triangle] = cost_of(mesh, filter, triangle), True
    for edge in range(3 * triangle, 3 * triangle + 3):
        a, b, twin = mesh.xy[edge], mesh.xy[next_edge(edge)], across(mesh, filter, edge, ANY_COST)
        other = rate if twin == WALL else cost_of(mesh, filter, triangle_of(twin))
        has_vertex, has_border, touch = False, other == rate, field.first_touch[triangle]
        while touch != NOTHING and not (has_vertex and has_border):
            node, touch = field.nodes[field.touches[touch].node], field.touches[touch].next_in_triangle
            has_vertex |= node.kind == VERTEX and node.xy == a
            has_border |= node.kind == BORDER and node.connection == (edge if rate < other else twin)
        if not has_vertex:
            _add_node(mesh, filter, field, VERTEX, triangle, a, _may_turn(mesh, filter, edge))
        if not has_border:
            # Its ends are vertices, which spread the windows from there. But only the span's own ends lead a
            # reading to the steps beside them, which matters on a steep border.
            is_steep_border = greater(rate, other) > _STEEPEST * lesser(rate, other)
            first = _add_node(mesh, filter, field, BORDER, triangle, a, is_steep_border)
            last = _add_node(mesh, filter, field, BORDER, triangle, b, is_steep_border)
            field.nodes[first].connection = field.nodes[last].connection = edge if rate < other else twin
            _begin_span(field, first, last, _strictness(rate, other), _STEPS_A_WALK * is_steep_border)


@subkernel
def halve_step(mesh: Mesh, filter: Filter, field: Field, index: int) -> bool:
    """Puts a Steiner point between one and the next, if they are too far apart for their costs to the goal."""
    if index == NOTHING or field.nodes[index].after == NOTHING:
        return False
    first, last = field.nodes[index], field.nodes[field.nodes[index].after]
    length, point = norm(last.xy - first.xy), scaled(first.xy + last.xy, 0.5)
    is_long = length >= first.least_step and (
        length * first.strictness * _FORESIGHT > lesser(first.cost, last.cost)
        or length * first.steps_a_walk * _FORESIGHT > lesser(first.walked, last.walked)
    )
    if not (is_long or (first.holds_foot and length >= _FINEST_AT_FOOT * first.least_step)):
        return False
    if first.kind == ENTRY:
        new = _add_entry(mesh, filter, field, first.connection, point)
    else:
        new = _add_node(mesh, filter, field, BORDER, first.triangle, point, True)
    middle = field.nodes[new]
    middle.connection, middle.least_step = first.connection, first.least_step
    middle.strictness, middle.steps_a_walk = first.strictness, first.steps_a_walk
    middle.step, middle.cost_limit = length, 0.0
    middle.before, middle.after = index, first.after
    first.after = last.before = new
    if first.holds_foot:  # the offers will tell which half does
        first.holds_foot, first.needs_offers = False, True
        make_pending(field, index)
    return True


@hot_subkernel
def is_steep(node: Records, rate: float) -> bool:
    """Returns whether ground of this rate beside a Steiner point is the dear side of a steep border."""
    return rate > _DEAR_STEP * node.strictness * (1 + 1e-9)


@hot_subkernel
def look_for_foot(mesh: Mesh, field: Field, index: int, source: int, rate: float) -> None:
    """Notes whether the step after a Steiner point holds the foot of a node that is seen over ground of this rate."""
    node, seen = field.nodes[index], field.nodes[source]
    if node.after == NOTHING or not is_steep(node, rate) or node.holds_foot:
        return
    along = field.nodes[node.after].xy - node.xy
    length, offset = norm(along), seen.xy - node.xy
    cost = seen.cost + rate * abs(cross(along, offset)) / length
    is_between = mesh.touch < dot(along, offset) / length < length - mesh.touch
    if is_between and cost < lesser(length * rate / _DEAR_STEP, FOOT_SLACK * node.cost):
        node.holds_foot = True
        make_pending(field, index)


@hot_subkernel
def cost_limit_of(mesh: Mesh, field: Field, index: int, rate: float) -> float:
    """Returns the cost under which a node takes part, now that its way sets out over ground of this rate."""
    node = field.nodes[index]
    is_near_goal = node.step >= node.least_step and node.walked < node.step * node.steps_a_walk
    if node.step == math.inf or is_near_goal:
        return math.inf
    if is_steep(node, rate):
        aside = dot(unit(field.nodes[node.after].xy - node.xy), node.via - node.xy)
        if abs(aside) < node.step / 2 - mesh.touch:
            return node.step * rate / _DEAR_STEP
    return node.step * node.strictness if node.step >= node.least_step else 0.0


@subkernel
def _strictness(rate: float, other_rate: float) -> float:
    """Returns the cost to the goal that allows a step of length 1 between ground of these rates."""
    cheap, dear = lesser(rate, other_rate), greater(rate, other_rate)
    return greater(cheap / _CHEAP_STEP, lesser(dear, _STEEPEST * cheap) / _DEAR_STEP)


@subkernel
def _begin_span(field: Field, first: int, last: int, strictness: float, steps_a_walk: float) -> None:
    a, b = field.nodes[first], field.nodes[last]
    a.after, b.before, a.least_step, a.strictness = last, first, _FINEST * norm(b.xy - a.xy), strictness
    a.steps_a_walk = steps_a_walk


@subkernel
def _add_entry(mesh: Mesh, filter: Filter, field: Field, row: int, point: complex) -> int:
    """Makes a node where a connection is entered, and one where that lands."""
    link = mesh.connections[row]
    entry = _add_node(mesh, filter, field, ENTRY, link.triangle, point, True)
    landing = _add_node(mesh, filter, field, LANDING, link.landing, point + link.offset, False)
    field.nodes[entry].partner, field.nodes[entry].connection, field.nodes[landing].partner = (
        landing,
        row,
        entry,
    )
    return entry


@subkernel
def _add_node(
    mesh: Mesh, filter: Filter, field: Field, kind: int, triangle: int, point: complex, is_turning: bool
) -> int:
    """Makes a node that has no way yet, and enters it in each triangle that it touches."""
    index = take(field.node_stock)
    node = field.nodes[index]
    node.xy, node.triangle, node.kind, node.is_turning = point, triangle, kind, is_turning
    node.cost, node.heading, node.has_spread, node.has_fallen = math.inf, 0j, False, False
    node.onward = node.window = node.first_window = node.partner = node.before = node.after = NOTHING
    node.needs_offers, node.holds_foot, node.step, node.cost_limit = kind != GOAL, False, math.inf, math.inf
    node.walked = 0.0 if kind == GOAL else math.inf
    make_pending(field, index)
    field.stamp += 1
    touch = last = node.first_touch = _add_touch(field, index, triangle)
    while touch != NOTHING:
        for edge in range(3 * field.touches[touch].triangle, 3 * field.touches[touch].triangle + 3):
            twin = across(mesh, filter, edge, ANY_COST)
            if (
                twin != WALL
                and field.visited_at[triangle_of(twin)] != field.stamp
                and touches(mesh, edge, point)
            ):
                added = field.touches[last].next_of_node = _add_touch(field, index, triangle_of(twin))
                last = added
        touch = field.touches[touch].next_of_node + 0
    return index


@subkernel
def _add_touch(field: Field, node: int, triangle: int) -> int:
    index, field.visited_at[triangle] = take(field.touch_stock), field.stamp
    touch = field.touches[index]
    touch.node, touch.triangle, touch.next_of_node = node, triangle, NOTHING
    touch.next_in_triangle, field.first_touch[triangle] = field.first_touch[triangle], index
    return index


@subkernel
def touches(mesh: Mesh, edge: int, point: complex) -> bool:
    """Returns whether a point lies on an edge."""
    return point == mesh.xy[edge] or point == mesh.xy[next_edge(edge)] or lies_on(mesh, edge, point)


@subkernel
def _may_turn(mesh: Mesh, filter: Filter, corner: int) -> bool:
    """Returns whether a way may bend at a vertex: costs differ round it, or its ground spans over half a turn."""
    first, rate, point = corner, cost_of(mesh, filter, triangle_of(corner)), mesh.xy[corner]
    while across(mesh, filter, corner, ANY_COST) != WALL:
        corner = next_edge(mesh.twin[corner])
        if cost_of(mesh, filter, triangle_of(corner)) != rate:
            return True
        if corner == first:
            return False
    ahead = mesh.xy[next_edge(corner)] - point
    while corner != WALL:
        back = mesh.xy[previous_edge(corner)] - point
        if cost_of(mesh, filter, triangle_of(corner)) != rate or cross(ahead, back) < -1e-9 * norm(
            ahead
        ) * norm(back):
            return True
        corner = across(mesh, filter, previous_edge(corner), ANY_COST) + 0
    return False

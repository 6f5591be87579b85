"""Reads the corners in an agent's corridor, and keeps the corridor joined to the agent as it moves.

A *place* is an index into the pool of entries. The way ahead leads to lower places. Waypoints divide a corridor into
*legs*. Edits leave corridors alone: an entry whose triangle has died is found when it is read.
"""

from typing import Annotated

from navmesh.crowd.corridor.slopes import is_level, spend_stride
from navmesh.crowd.memory import GOAL, OPEN, WAYPOINT, Context, State, load_filter, request_search
from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import dot, greater, norm, scaled, segment_distance
from navmesh.kernels import hot_subkernel, kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into, contains_exactly, edge_toward, surface_of
from navmesh.paths.funnel import narrow
from navmesh.query.filters import ANY_COST
from navmesh.query.ray import trace
from navmesh.support.arrays import ArrayOf, Int64s, Records

SPARE_ENTRIES = 8
# What `next_corner` found, if not a corner of the mesh.
LEG_END = -1
BROKEN = -2


@hot_subkernel
def top(agent: Records) -> int:
    """Returns the place of the entry that an agent stands in."""
    return agent.corridor.start + agent.corridor.count - 1


@hot_subkernel
def is_live(mesh: Mesh, entry: Records) -> bool:
    """Returns whether an entry's triangle is still the one that it was made for."""
    return mesh.generation[entry.triangle] == entry.generation


@hot_subkernel
def portal(mesh: Mesh, state: State, place: int) -> int:
    """Returns the half-edge by which the corridor leaves an entry, from the walker's right to left; NONE if broken."""
    following = state.entries[place - 1]
    if not is_live(mesh, following):
        return NONE
    return edge_toward(mesh, state.entries[place].triangle, following.triangle)


@subkernel
def next_corner(context: Context, agent: Records, place: int, apex: complex) -> tuple[complex, int, int]:
    """Finds the first corner of the taut way from `apex`, which is in the entry at `place`.

    Returns the corner, the place of the entry that it leaves, and its vertex: a corner of the mesh, LEG_END or
    BROKEN.
    """
    mesh, state = context.mesh, context.state
    if not is_live(mesh, state.entries[place]):
        return apex, place, BROKEN
    while state.entries[place].waypoint == OPEN:
        edge = portal(mesh, state, place)
        if edge == NONE or segment_distance(mesh.xy[edge], mesh.xy[next_edge(edge)], apex) > 2 * mesh.touch:
            break
        place -= 1
    left = right = 0j
    left_place = right_place = place
    left_corner = right_corner = NONE
    while True:
        waypoint, edge, end = state.entries[place].waypoint, NONE, apex
        if waypoint == OPEN:
            edge = portal(mesh, state, place)
            if edge == NONE:
                return apex, place, BROKEN
            new_left, new_right = mesh.xy[next_edge(edge)] - apex, mesh.xy[edge] - apex
        else:
            end = agent.corridor.end if waypoint == GOAL else state.waypoints[waypoint].point
            new_left = new_right = end - apex
        turn, narrows_left, narrows_right = narrow(left, right, new_left, new_right)
        if turn > 0:
            return mesh.xy[left_corner], left_place, left_corner
        if turn < 0:
            return mesh.xy[right_corner], right_place, right_corner
        if waypoint != OPEN:
            return end, place, LEG_END
        if narrows_left:
            left, left_place, left_corner = new_left, place, next_edge(edge)
        if narrows_right:
            right, right_place, right_corner = new_right, place, edge
        place -= 1


@subkernel
def link_at(state: State, place: int, vertex: int) -> int:
    """Returns the link that starts at a corner which `next_corner` found. It is negative if none does."""
    waypoint = state.entries[place].waypoint
    return state.waypoints[waypoint].link if vertex == LEG_END and waypoint >= 0 else NONE


@hot_subkernel
def has_room(context: Context, agent: Records) -> bool:
    """Returns whether the thread's share of the pool will last through any move. If not, its kernel stops for more."""
    needed = 16 * (agent.corridor.room + SPARE_ENTRIES) + 2 * len(context.mesh.alive)
    return context.free_stop - context.free >= needed


@subkernel
def reserve(context: Context, agent: Records, size: int, spare: int) -> bool:
    """Moves the corridor, if it must, to where it has room for so many entries. Returns False if the pool is full."""
    corridor = agent.corridor
    if size <= corridor.room:
        return True
    entries, start = context.state.entries, context.free
    room = size + spare + SPARE_ENTRIES
    if start + room > context.free_stop:
        return False
    for step in range(corridor.count):
        entries[start + step] = entries[corridor.start + step]
    corridor.start, corridor.room, context.free = start, room, start + room
    corridor.room_below = 0
    return True


@kernel
def pack_corridors(state: State, rows: Int64s, old_waypoints: Annotated[Records, ArrayOf(WAYPOINT)]) -> None:
    """Moves the corridors and their waypoints to the start of their pools.

    `rows` must list the agents in the order of their corridors' places, so that none is overwritten.
    """
    used = waypoints = 0
    for index in range(len(rows)):
        agent = state.agents[rows[index]]
        corridor = agent.corridor
        for step in range(corridor.count):
            old, new = state.entries[corridor.start + step], state.entries[used + step]
            new.triangle, new.generation, new.waypoint = old.triangle, old.generation, old.waypoint
            if new.waypoint >= 0:
                state.waypoints[waypoints], new.waypoint = old_waypoints[new.waypoint], waypoints
                waypoints += 1
        room = corridor.count + SPARE_ENTRIES if corridor.count > 0 else 0
        corridor.start = used
        corridor.room = room if room < corridor.room else corridor.room
        corridor.room_below = 0
        used += corridor.room
    state.entries_used, state.waypoints_used = used, waypoints


@hot_subkernel
def push_entry(context: Context, agent: Records, triangle: int) -> None:
    """Puts a triangle on top of a corridor, which must have room for it."""
    agent.corridor.count += 1
    entry = context.state.entries[top(agent)]
    entry.triangle, entry.generation, entry.waypoint = triangle, context.mesh.generation[triangle], OPEN


@subkernel
def step_into(context: Context, agent: Records, triangle: int) -> None:
    """Makes a neighbour of the top triangle the new top. A step along the corridor uses an entry up."""
    corridor = agent.corridor
    entries, place = context.state.entries, top(agent)
    if corridor.count == 0 or (entries[place].triangle == triangle and is_live(context.mesh, entries[place])):
        return
    is_next = entries[place].waypoint == OPEN and entries[place - 1].triangle == triangle
    if is_next and is_live(context.mesh, entries[place - 1]):
        corridor.count -= 1
        return
    if reserve(context, agent, corridor.count + 1, corridor.count // 2):
        push_entry(context, agent, triangle)
        corridor.has_strayed, agent.steering.course = True, 0j
    else:
        give_up_corridor(context, agent)


@subkernel
def give_up_corridor(context: Context, agent: Records) -> None:
    """Empties an agent's corridor, and asks for a search."""
    agent.corridor.count = 0
    request_search(context, agent)


@subkernel
def pass_bend(context: Context, agent: Records, place: int) -> None:
    """Drops the bend at `place`, which ends the first leg, and joins the agent to the leg after it."""
    entries = context.state.entries
    last = top(agent)
    agent.corridor.seeks_room = False
    load_filter(context, agent)
    if not is_live(context.mesh, entries[place - 1]):
        give_up_corridor(context, agent)
        return
    agent.corridor.count = place - agent.corridor.start
    for passed in range(place, last + 1):
        step_into(context, agent, entries[passed].triangle)
    agent.steering.course = 0j


@subkernel
def set_position(mesh: Mesh, agent: Records, triangle: int, point: complex) -> None:
    """Puts an agent at a point of a triangle, and leaves its corridor as it is."""
    agent.xy = point
    agent.ground = height_at(mesh, triangle, point)
    agent.steering.dt = -1.0
    agent.triangle, agent.generation = triangle, mesh.generation[triangle]
    agent.surface = surface_of(mesh, triangle)
    agent.tile = mesh.layout.tile_of[mesh.parent[triangle]]


@subkernel
def move_along_surface(context: Context, agent: Records, goal: complex) -> None:
    """Moves an agent toward `goal`, sliding along walls, and keeps the corridor joined to it.

    On a mesh with slopes, it goes no farther than the context's stride.
    """
    mesh, trail = context.mesh, context.scratch.trail
    # Most steps stay in one triangle.
    if contains_exactly(mesh, agent.triangle, goal) and (
        not mesh.has_slopes or _takes_level_stride(context, agent, goal)
    ):
        set_position(mesh, agent, agent.triangle, goal)
        return
    triangle, point = agent.triangle, agent.xy
    offset = goal - agent.xy
    stalls = 0
    while stalls < 3 and dot(goal - point, offset) > 0:
        triangle, wall, reached = trace(
            mesh, context.filter, context.scratch, triangle, point, goal, ANY_COST
        )
        if mesh.has_slopes:
            first = trail.triangles[0]
            last = spend_stride(context, point, height_at(mesh, first, point), reached)
            if last != reached:
                triangle, _, reached = trace(
                    mesh, context.filter, context.scratch, first, point, last, ANY_COST
                )
                wall = NONE
        for step in range(1, trail.size):
            step_into(context, agent, trail.triangles[step])
        stalls = stalls + 1 if norm(reached - point) <= mesh.touch else 0
        point = clamped_into(mesh, triangle, reached)
        if wall == NONE:
            break
        along = mesh.xy[next_edge(wall)] - mesh.xy[wall]
        goal = point + scaled(along, dot(goal - reached, along) / dot(along, along))
        agent.steering.course = 0j
    set_position(mesh, agent, triangle, point)


@hot_subkernel
def _takes_level_stride(context: Context, agent: Records, goal: complex) -> bool:
    """Pays for a move out of the stride, if the agent's triangle is level. Returns whether it has."""
    length = norm(goal - agent.xy)
    if not (is_level(context.mesh, agent.triangle) and length <= context.stride.left + context.mesh.touch):
        return False
    context.stride.left = greater(context.stride.left - length, 0.0)
    return True

"""An agent's route: the triangles still to pass, mended as it moves, and the corners within them.

A place is an index into the pool of stages. The way ahead leads to lower places.
"""

from navmesh.crowd.state import OPEN, PINNED, State, request_search
from navmesh.geometry.halfedges import NONE, next_edge
from navmesh.geometry.plane import cross, dot, norm, scaled, segment_distance
from navmesh.kernels import hot_subkernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import clamped_into, edge_toward
from navmesh.query.filter import ANY_COST, Filter
from navmesh.query.ray import trace
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Records

SPARE_STAGES = 8
# What `next_corner` found, if not a corner of the mesh.
LEG_END = -1
PIN = -2


@hot_subkernel
def top(agent: Records) -> int:
    return agent.route_start + agent.route_size - 1


@hot_subkernel
def leads_on(stage: Records) -> bool:
    """Whether one walks from this stage into the next."""
    return stage.kind == OPEN or stage.kind == PINNED


@hot_subkernel
def portal(mesh: Mesh, state: State, place: int) -> int:
    """The half-edge by which the route leaves a stage. It runs from the walker's right to the left."""
    return edge_toward(mesh, state.stages[place].triangle, state.stages[place - 1].triangle)


@subkernel
def touches(mesh: Mesh, edge: int, point: complex) -> bool:
    return segment_distance(mesh.xy[edge], mesh.xy[next_edge(edge)], point) <= 2 * mesh.touch


@subkernel
def next_corner(mesh: Mesh, state: State, place: int, apex: complex) -> tuple[complex, int, int]:
    """The first bend of the taut way from `apex`, which is in the stage at `place`.

    Returns the bend, the place of the stage that it leaves, and its corner of the mesh, LEG_END or PIN.
    """
    while leads_on(state.stages[place]) and touches(mesh, portal(mesh, state, place), apex):
        place -= 1
    left = right = 0j
    left_place = right_place = place
    left_corner = right_corner = NONE
    while True:
        stage, edge = state.stages[place], NONE
        new_left = new_right = stage.point - apex
        if stage.kind == OPEN:
            edge = portal(mesh, state, place)
            new_left, new_right = mesh.xy[next_edge(edge)] - apex, mesh.xy[edge] - apex
        if cross(left, new_right) > 0 and cross(right, new_right) >= 0:
            return mesh.xy[left_corner], left_place, left_corner
        if cross(right, new_left) < 0 and cross(left, new_left) <= 0:
            return mesh.xy[right_corner], right_place, right_corner
        if stage.kind != OPEN:
            return stage.point, place, PIN if stage.kind == PINNED else LEG_END
        if cross(left, new_left) <= 0:
            left, left_place, left_corner = new_left, place, next_edge(edge)
        if cross(right, new_right) >= 0:
            right, right_place, right_corner = new_right, place, edge
        place -= 1


@subkernel
def reserve(state: State, agent: Records, room: int) -> bool:
    """Move the route to where it has room for so many stages. False if the pool is full."""
    if room <= agent.route_room:
        return True
    start, room = state.stages_used, room + room // 2 + SPARE_STAGES
    if start + room > len(state.stages):
        return False
    for step in range(agent.route_size):
        state.stages[start + step] = state.stages[agent.route_start + step]
    agent.route_start, agent.route_room = start, room
    state.stages_used = start + room
    return True


@subkernel
def push_stage(mesh: Mesh, state: State, agent: Records, triangle: int) -> None:
    """There must be room."""
    agent.route_size += 1
    stage = state.stages[top(agent)]
    stage.triangle, stage.generation, stage.kind = triangle, mesh.generation[triangle], OPEN


@subkernel
def step_into(mesh: Mesh, state: State, agent: Records, triangle: int) -> None:
    """Make a neighbour of the top triangle the new top. A step along the route uses a stage up."""
    place = top(agent)
    if agent.route_size == 0 or state.stages[place].triangle == triangle:
        return
    if (
        agent.route_size > 1
        and leads_on(state.stages[place])
        and state.stages[place - 1].triangle == triangle
    ):
        agent.route_size -= 1
    elif reserve(state, agent, agent.route_size + 1):
        push_stage(mesh, state, agent, triangle)
        agent.has_strayed = True
    else:
        agent.route_size = 0
        request_search(state, agent)


@subkernel
def put(mesh: Mesh, agent: Records, triangle: int, point: complex) -> None:
    agent.xy, agent.ground, agent.surveyed_for = point, height_at(mesh, triangle, point), -1.0
    agent.triangle, agent.generation, agent.base = triangle, mesh.generation[triangle], mesh.parent[triangle]


@subkernel
def glide(mesh: Mesh, filter: Filter, scratch: Scratch, state: State, agent: Records, goal: complex) -> None:
    """Move toward `goal`, sliding along walls, and keep the route joined to the agent."""
    triangle, point, offset, stalls = agent.triangle, agent.xy, goal - agent.xy, 0
    while stalls < 3 and dot(goal - point, offset) > 0:
        triangle, wall, reached = trace(mesh, filter, scratch, triangle, point, goal, ANY_COST)
        for step in range(1, scratch.trail.size):
            step_into(mesh, state, agent, scratch.trail.triangles[step])
        stalls = stalls + 1 if norm(reached - point) <= mesh.touch else 0
        point = clamped_into(mesh, triangle, reached)
        if wall == NONE:
            break
        along = mesh.xy[next_edge(wall)] - mesh.xy[wall]
        goal = point + scaled(along, dot(goal - reached, along) / dot(along, along))
    put(mesh, agent, triangle, point)

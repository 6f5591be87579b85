"""Joins a corridor up again where an edit has replaced some of its triangles.

Most such gaps are only ground that was cut up anew, and rays cross them. Failing that, the ordinary search leads from
the agent to the entry after the gap. Either keeps the agent walking until its turn comes for a whole search.
"""

from navmesh.crowd.avoidance.halfplanes import add_walls_round
from navmesh.crowd.corridor.adoption import append, append_path, begin_corridor, reverse_entries, room_for
from navmesh.crowd.corridor.edits import mark_stale
from navmesh.crowd.corridor.entries import give_up_corridor, is_live, portal, push_entry, step_into, top
from navmesh.crowd.corridor.slopes import added_along_trail
from navmesh.crowd.memory import COST_BEND, OPEN, Context, foresight, load_filter
from navmesh.geometry.halfedges import NONE, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import cross, greater, norm, scaled
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import clamped_into, place_in_world
from navmesh.paths.batch import COMPLETE, OUTCOME, STEP_STOP, PathBatch
from navmesh.query.filters import ANY_COST, cost_of
from navmesh.query.ray import can_see, trace
from navmesh.support.arrays import Int64s, Records

_APART = 24  # live entries between two gaps that get a bridge each
_INWARD = 0.01  # the share of the way to a triangle's middle by which a point on its edge is moved
_LONGEST = 3.0  # times the straight way across, or times the agent's braking distance if that is more


@subkernel
def cross_gap(context: Context, agent: Records) -> bool:
    """Joins an agent to the entry after its first gap by rays. Returns False if something is in the way.

    The rays follow its old way, by the two corners that it knows, until that entry is met or is in view. If the agent
    is too wide for the way that they find, it gives up its corridor.
    """
    entries, corridor, steering = context.state.entries, agent.corridor, agent.steering
    count = _count_beyond_gap(context, agent, 1) if _may_bridge(agent) else 0
    if count == 0:
        return False
    has_bends = False
    for place in range(corridor.start + count, top(agent) + 1):
        if entries[place].waypoint != OPEN:
            has_bends = True
            if context.state.waypoints[entries[place].waypoint].link != COST_BEND:
                return False
    last = entries[corridor.start + count - 1].triangle
    points = (agent.xy, steering.corner, steering.second)
    triangle, legs = agent.triangle, 0
    after_first, known_legs = triangle, 2 if steering.beyond >= 0 else 0
    while True:
        reached, wall = triangle, NONE
        if legs < known_legs:
            reached, wall, _ = _trace(context, triangle, points[legs], points[legs + 1])
            if _cut_trail_at(context, last):
                break
        if _can_see_into(context, triangle, points[legs], last, steering.corner, has_bends):
            break
        if legs == known_legs or wall != NONE:
            return False
        after_first = reached if legs == 0 else after_first
        triangle = reached
        legs = legs + 1
    corridor.count, corridor.has_strayed = count, True
    for leg in range(legs, -1, -1):
        if leg < legs:
            _trace(context, after_first if leg > 0 else agent.triangle, points[leg], points[leg + 1])
        for step in range(context.scratch.trail.size - 1, -1, -1):
            step_into(context, agent, context.scratch.trail.triangles[step])
    mark_stale(context, agent, 0.0)
    if context.margin > 0 and _is_too_narrow(context, agent, corridor.start + count - 1):
        give_up_corridor(context, agent)
    return True


@subkernel
def _is_too_narrow(context: Context, agent: Records, last: int) -> bool:
    """Returns whether an agent's margin keeps it from passing its entries as far as the place `last`."""
    mesh, state, width = context.mesh, context.state, 2 * context.margin
    entrance = NONE
    for place in range(top(agent), last - 1, -1):
        if state.entries[place].waypoint != OPEN:
            return place > last
        edge = portal(mesh, state, place)
        if edge == NONE:
            return place > last
        right, left = edge, next_edge(edge)
        if mesh.on_wall[right] and mesh.on_wall[left] and norm(mesh.xy[left] - mesh.xy[right]) < width:
            return True
        # The way through a triangle turns round the corner that its entrance and its exit share.
        pivot = left if entrance == left else right
        if entrance != NONE and mesh.on_wall[pivot] and _faces_wall(context, pivot, width):
            return True
        entrance = mesh.twin[edge]
    return False


@subkernel
def _faces_wall(context: Context, corner: int, reach: float) -> bool:
    """Returns whether a wall is within `reach` of a triangle's corner, in a direction between its two edges."""
    mesh, limits, point = context.mesh, context.limits, context.mesh.xy[corner]
    right = mesh.xy[next_edge(corner)] - point
    left = mesh.xy[previous_edge(corner)] - point
    limits.count = 0
    add_walls_round(context, triangle_of(corner), point, reach, 0.0, 1.0, 1 + 0j)
    for index in range(limits.count):
        toward = -limits.normal[index]
        if cross(right, toward) > 0 and cross(toward, left) > 0:
            return True
    return False


@subkernel
def _trace(context: Context, triangle: int, start: complex, end: complex) -> tuple[int, int, complex]:
    return trace(context.mesh, context.filter, context.scratch, triangle, start, end, ANY_COST)


@subkernel
def _cut_trail_at(context: Context, triangle: int) -> bool:
    """Makes the trail end at a triangle. Returns False if it does not pass that one."""
    trail = context.scratch.trail
    for step in range(trail.size):
        if trail.triangles[step] == triangle:
            trail.size = step + 1
            return True
    return False


@subkernel
def _can_see_into(
    context: Context, triangle: int, start: complex, last: int, corner: complex, has_bends: bool
) -> bool:
    """Returns whether a straight way leads into the triangle `last`, over no dearer ground. If so, it is the trail."""
    mesh = context.mesh
    rate = greater(cost_of(mesh, context.filter, triangle), cost_of(mesh, context.filter, last))
    # The corner that the agent was making for is likelier to be in view than the middle is.
    ahead = clamped_into(mesh, last, corner)
    for goal in (ahead + scaled(_middle(mesh, last) - ahead, _INWARD), _middle(mesh, last)):
        if can_see(mesh, context.filter, context.scratch, triangle, start, last, goal, rate):
            if not (has_bends and mesh.has_slopes):
                return True
            # Those may lead round a hill.
            ends = (start, height_at(mesh, triangle, start)), (goal, height_at(mesh, last, goal))
            return added_along_trail(context, ends[0], ends[1])[1] <= mesh.touch
    return False


@subkernel
def note_gap(context: Context, agent: Records) -> None:
    """Asks for a search across an agent's gap or, if it may not have one, for a whole new path."""
    if _may_bridge(agent) and context.state.margins[agent.filter] == 0:  # that search knows no clearance
        agent.corridor.has_gap = context.has_gaps = True
    else:
        give_up_corridor(context, agent)


@subkernel
def _may_bridge(agent: Records) -> bool:
    """Returns whether a gap may be bridged. A bridge knows nothing of what a detour leads round."""
    is_plain = agent.detour.until == 0 and not agent.corridor.seeks_room
    return is_plain and agent.corridor.count > 0 and agent.settings.auto_repath


@subkernel
def _middle(mesh: Mesh, triangle: int) -> complex:
    return scaled(mesh.xy[3 * triangle] + mesh.xy[3 * triangle + 1] + mesh.xy[3 * triangle + 2], 1 / 3)


@kernel
def count_beyond_gaps(context: Context, rows: Int64s, may_bridge: bool, counts: Int64s) -> None:
    """Counts each agent's entries after its first gap. One that has none, or may not bridge, gives its corridor up."""
    for index in range(len(rows)):
        agent = context.state.agents[rows[index]]
        counts[index] = _count_beyond_gap(context, agent, _APART) if may_bridge else 0
        agent.corridor.has_gap = False
        if counts[index] == 0 and agent.corridor.count > 0:
            give_up_corridor(context, agent)


@subkernel
def _count_beyond_gap(context: Context, agent: Records, apart: int) -> int:
    """Counts the entries after the first gap. Gaps with fewer than `apart` live entries between them count as one."""
    count, live_run, has_met_gap = 0, 0, False
    for place in range(top(agent), agent.corridor.start - 1, -1):
        if not is_live(context.mesh, context.state.entries[place]):
            live_run, has_met_gap = 0, True
        elif has_met_gap:
            count = place - agent.corridor.start + 1 if live_run == 0 else count
            live_run += 1
            if live_run == apart:
                break
    return count


@kernel
def write_bridges(context: Context, rows: Int64s, counts: Int64s, batch: PathBatch) -> float:
    """Writes the query for each agent's bridge into the batch. Returns the most that any of their paths may cost."""
    mesh, ends, most = context.mesh, batch.ends, 0.0
    for query in range(len(rows)):
        agent = context.state.agents[rows[query]]
        load_filter(context, agent)
        last = context.state.entries[agent.corridor.start + counts[query] - 1].triangle
        goal = _middle(mesh, last)
        ends[query, 0], ends[query, 1], ends[query, 2] = agent.xy.real, agent.xy.imag, agent.ground
        ends[query, 3] = goal.real
        ends[query, 4] = goal.imag
        ends[query, 5] = height_at(mesh, last, goal)
        batch.start_triangles[query], batch.goal_triangles[query] = agent.triangle, last
        here = place_in_world(mesh, agent.triangle, agent.xy, agent.ground)[0]
        length = greater(
            norm(place_in_world(mesh, last, goal, ends[query, 5])[0] - here), foresight(agent, 0.0)
        )
        rate = greater(cost_of(mesh, context.filter, agent.triangle), cost_of(mesh, context.filter, last))
        most = greater(most, _LONGEST * length * (rate + context.filter.climb))
    return most


@kernel
def splice_bridges(
    context: Context, first: int, stop: int, batch: PathBatch, rows: Int64s, counts: Int64s
) -> int:
    """Replaces all but the last `counts` entries of each corridor by its path of the batch.

    The pool of waypoints must have room for all the corners.
    """
    entries = context.state.entries
    for query in range(first, stop):
        agent = context.state.agents[rows[query]]
        corridor = agent.corridor
        size, bottom = room_for(batch, query) + counts[query], corridor.start
        if context.free_stop - context.free < size + 2 * len(context.mesh.alive):
            return query
        load_filter(context, agent)
        corridor.count = corridor.room = 0  # so it moves, and the old entries can still be read
        last = entries[bottom + counts[query] - 1].triangle
        stop_step = int(batch.summary[query, STEP_STOP])
        is_across = batch.summary[query, OUTCOME] == COMPLETE and batch.corridor[stop_step - 1] == last
        if not (is_across and begin_corridor(context, agent, batch, query, size)):
            give_up_corridor(context, agent)
            continue
        append_path(context, agent, batch, query, False)
        for place in range(bottom + counts[query] - 1, bottom - 1, -1):
            _append_entry(context, agent, entries[place])
        reverse_entries(context.state, corridor.start, top(agent))
        corridor.has_strayed, agent.steering.course, agent.steering.dt = True, 0j, -1.0
        mark_stale(context, agent, 0.0)
    return stop


@subkernel
def _append_entry(context: Context, agent: Records, old: Records) -> None:
    """Adds an old entry, live or dead, to a reversed corridor."""
    last = context.state.entries[top(agent)]
    if last.waypoint == OPEN and is_live(context.mesh, last) and is_live(context.mesh, old):
        append(context, agent, old.triangle)
    else:
        push_entry(context, agent, old.triangle)
    last = context.state.entries[top(agent)]
    last.generation, last.waypoint = old.generation, old.waypoint

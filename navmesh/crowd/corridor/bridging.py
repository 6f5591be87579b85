"""Joining a corridor up again where an edit has replaced some of its triangles.

The ordinary search leads from the agent to the entry after the gap, and looks no further than that can be worth. It
keeps the agent walking until its turn comes for a whole search.
"""

from navmesh.crowd.corridor.adoption import append, append_path, begin_corridor, room_for, turn_over
from navmesh.crowd.corridor.edits import mark_stale
from navmesh.crowd.corridor.entries import give_up_corridor, is_live, push_entry, top
from navmesh.crowd.memory import OPEN, Context, foresight, load_filter
from navmesh.geometry.plane import greater, norm, scaled
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.heights import height_at
from navmesh.mesh.topology import place_in_world
from navmesh.paths.batch import COMPLETE, OUTCOME, STEP_STOP, PathBatch
from navmesh.query.filters import cost_of
from navmesh.support.arrays import Int64s, Records

_LONGEST = 3.0  # times the straight way across, or times the agent's braking distance if that is more


@subkernel
def note_gap(context: Context, agent: Records) -> None:
    """Ask for a bridge, or for a whole search where the agent's way is not the ordinary search's to mend."""
    if (
        agent.corridor.count == 0
        or context.state.margins[agent.filter] > 0
        or agent.detour.until > 0
        or not agent.settings.auto_repath
    ):
        give_up_corridor(context, agent)
    else:
        agent.corridor.has_gap = context.has_gaps = True


@kernel
def count_beyond_gaps(context: Context, rows: Int64s, may_bridge: bool, counts: Int64s) -> None:
    """Count each agent's entries after its first gap. One that has none, or may not bridge, gives its corridor up."""
    for index in range(len(rows)):
        agent = context.state.agents[rows[index]]
        start, place = agent.corridor.start, top(agent)
        while place >= start and is_live(context.mesh, context.state.entries[place]):
            place -= 1
        while place >= start and not is_live(context.mesh, context.state.entries[place]):
            place -= 1
        counts[index], agent.corridor.has_gap = place - start + 1 if may_bridge else 0, False
        if counts[index] == 0 and agent.corridor.count > 0:
            give_up_corridor(context, agent)


@kernel
def write_bridges(context: Context, rows: Int64s, counts: Int64s, batch: PathBatch) -> float:
    """Put the queries in the batch. Returns the most that any of their paths may cost."""
    mesh, ends, most = context.mesh, batch.ends, 0.0
    for query in range(len(rows)):
        agent = context.state.agents[rows[query]]
        load_filter(context, agent)
        last = context.state.entries[agent.corridor.start + counts[query] - 1].triangle
        goal = scaled(mesh.xy[3 * last] + mesh.xy[3 * last + 1] + mesh.xy[3 * last + 2], 1 / 3)
        ends[query, 0], ends[query, 1], ends[query, 2] = agent.xy.real, agent.xy.imag, agent.ground
        ends[query, 3], ends[query, 4], ends[query, 5] = goal.real, goal.imag, height_at(mesh, last, goal)
        batch.start_triangles[query], batch.goal_triangles[query] = agent.triangle, last
        here = place_in_world(mesh, agent.triangle, agent.xy, agent.ground)[0]
        length = greater(
            norm(place_in_world(mesh, last, goal, ends[query, 5])[0] - here), foresight(agent, 0.0)
        )
        rate = greater(cost_of(mesh, context.filter, agent.triangle), cost_of(mesh, context.filter, last))
        most = greater(most, _LONGEST * length * rate)
    return most


@kernel
def splice_bridges(
    context: Context, first: int, stop: int, batch: PathBatch, rows: Int64s, counts: Int64s
) -> int:
    """Put each path in place of all but so many entries. The pool of waypoints must have room for all the corners."""
    entries = context.state.entries
    for query in range(first, stop):
        agent = context.state.agents[rows[query]]
        corridor = agent.corridor
        size, bottom = room_for(batch, query) + counts[query], corridor.start
        if context.free_stop - context.free < size + 2 * len(context.mesh.alive):
            return query
        load_filter(context, agent)
        corridor.count = corridor.room = 0  # so it moves, and the old entries can still be read
        last, stop_step = entries[bottom + counts[query] - 1].triangle, int(batch.summary[query, STEP_STOP])
        is_across = batch.summary[query, OUTCOME] == COMPLETE and batch.corridor[stop_step - 1] == last
        if not (is_across and begin_corridor(context, agent, batch, query, size)):
            give_up_corridor(context, agent)
            continue
        append_path(context, agent, batch, query, False)
        for place in range(bottom + counts[query] - 1, bottom - 1, -1):
            _append_entry(context, agent, entries[place])
        turn_over(context.state, corridor.start, top(agent))
        corridor.has_strayed, agent.steering.course, agent.steering.dt = True, 0j, -1.0
        mark_stale(context, agent, 0.0)
    return stop


@subkernel
def _append_entry(context: Context, agent: Records, old: Records) -> None:
    last = context.state.entries[top(agent)]
    if last.waypoint == OPEN and is_live(context.mesh, last) and is_live(context.mesh, old):
        append(context, agent, old.triangle)
    else:
        push_entry(context, agent, old.triangle)
    last = context.state.entries[top(agent)]
    last.generation, last.waypoint = old.generation, old.waypoint

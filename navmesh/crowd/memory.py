"""The records and bundles through which kernels see a crowd, and the small questions that all of them ask.

`State` is the crowd itself, and `Context` adds one thread's working memory for one mesh. Agents meet in a *plane*:
the coordinates that all surfaces with the same up share. For upright surfaces, those are the world's.

Within a step, a kernel writes only the rows that it is given, and reads of other agents only their discs. So any
number of threads give the same result.
"""

from typing import Any

import numpy as np

from navmesh.crowd.records import AGENT
from navmesh.geometry.areas import AREA_COUNT
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.mesh import Mesh
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Bools, Floats, Ints, Records

# One triangle of a corridor. It leads on over the edge to the next one, or its leg ends at the goal or a waypoint.
ENTRY = np.dtype([("triangle", np.int32), ("generation", np.int32), ("waypoint", np.int32)])
OPEN, GOAL = -1, -2

# The start of a link, or a bend that costs, slopes or blockers have made.
# After a bend, the next entry has the same triangle.
WAYPOINT = np.dtype(
    [
        ("point", np.complex128),
        ("onward", np.complex128),  # where a link lands; at a bend, the normal of the line that passes it
        ("link", np.int64),
    ]
)
COST_BEND, DETOUR_BEND = -1, -2

# From a surface's coordinates to those of its plane.
FRAME = np.dtype(
    [
        ("turn", np.complex128),
        ("origin", np.complex128),
        ("lift", np.float64),
        ("plane", np.int64),
        # The surface's velocity over the last step, at a point of the plane: for each of x, y and height, and at 0.
        ("per_x", np.complex128),
        ("per_y", np.complex128),
        ("per_height", np.complex128),
        ("velocity", np.complex128),
    ]
)

# An agent as the others see it, in its plane, at the start of the step.
DISC = np.dtype(
    [
        ("xy", np.complex128),
        ("momentum", np.complex128),
        ("radius", np.float64),
        ("remaining", np.float64),
        ("layer", np.uint32),  # one bit; none if it takes no part
        ("mask", np.uint32),
        ("priority", np.int8),
        ("is_walking", np.bool_),
        ("is_avoiding", np.bool_),
        ("is_fixed", np.bool_),  # nothing pushes it
        ("is_passing", np.bool_),  # it walks, and not just back to the goal that it was nudged off
        ("is_shoving", np.bool_),
        ("is_forcing", np.bool_),
        ("is_in_file", np.bool_),
        ("is_resting", np.bool_),
        ("has_rested", np.bool_),
        ("is_resigned", np.bool_),
        ("has_corridor", np.bool_),
        ("is_blocked", np.bool_),
        ("is_waiting", np.bool_),  # for the link at its target
        ("is_jammed", np.bool_),  # it has long been held up
        ("asks_way", np.bool_),
        ("preferred", np.complex128),  # its velocity if it were alone
        ("displacement", np.complex128),  # what it means to move by; written once it has steered
        ("end", np.complex128),
        ("claim", np.float64),
        ("urgency", np.float64),
        ("thrust", np.complex128),
        ("margin", np.float64),  # that it keeps from walls
        ("speed", np.float64),
        ("top_speed", np.float64),  # in this step, unless it is deflected
        ("bottom", np.float64),
        ("top", np.float64),
        ("plane", np.int64),
        ("target", np.complex128),  # while it is waiting
    ],
    align=True,
)

# Everything within `rounding` of the convex, counter-clockwise polygon `hull[first:stop]`.
BODY = np.dtype(
    [
        ("center", np.complex128),
        ("velocity", np.complex128),
        ("extent", np.float64),  # from the centre to the farthest point
        ("rounding", np.float64),
        ("bottom", np.float64),
        ("top", np.float64),
        ("first", np.int64),
        ("stop", np.int64),
        ("plane", np.int64),
    ],
    align=True,
)

MOST_NEIGHBOURS, MOST_CANDIDATES = 10, 24

# The heights that the discs of one storey take up.
STOREY = np.dtype([("bottom", np.float64), ("top", np.float64)])
STOREYS = 1024  # those that are so many apart share a record

# What the search for neighbours reads of a disc, packed in the order of the cells.
OCCUPANT = np.dtype([("xy", np.complex128), ("radius", np.float64), ("row", np.int64)])


class Grid(Bundle):
    """The spatial hash in which neighbours are found.

    It wraps round, so its size depends on the number of agents and not on how far apart they are.
    """

    side: int = scalar(int)  # a power of two
    cells_a_unit: float = scalar(float)
    widest: float = scalar(float)  # radius
    fastest: float = scalar(float)
    has_urgency: bool = scalar(bool)  # someone forces a way, or gives it
    is_mixed: bool = scalar(bool)  # floors, planes or layers keep some agents from meeting
    # Where floors lie over each other, heights are cut into storeys, and each has its cells at another offset.
    storeys_a_unit: float = scalar(float)  # 0 if all are in one
    storeys: Records = column(STOREY)
    cell_start: Ints = column(np.int32)
    occupants: Records = column(OCCUPANT)


class Neighbours(Bundle):
    """Each agent's neighbours, nearest first, and the gaps between their rims."""

    rows: Ints = column(np.int32, MOST_NEIGHBOURS)
    gaps: Floats = column(np.float64, MOST_NEIGHBOURS)
    count: Ints = column(np.int32)
    close_count: Ints = column(np.int32)  # those that it may touch in this step


class Candidates(Bundle):
    """One agent's possible neighbours, as they are found."""

    rows: Ints = column(np.int32)
    gaps: Floats = column(np.float64)
    order: Ints = column(np.int32)


class Groups(Bundle):
    """A hash table that counts the agents who have rested at each goal."""

    key: Floats = column(np.complex128)
    size: Ints = column(np.int32)


class State(Bundle):
    """All of a crowd that kernels read, shared by every thread and every type of agent."""

    agents: Records = column(AGENT)
    count: int = scalar(int)
    time: float = scalar(float)
    steps: int = scalar(int)
    ticket: int = scalar(int)  # for those who ask for a search now
    horizon: float = scalar(float)  # seconds that avoidance looks ahead
    heading_of_x: float = scalar(float)  # the caller's yaw of the inner x axis
    heading_sign: float = scalar(float)

    # Each corridor is a stack, with the goal at the bottom and the agent's own triangle on top.
    entries: Records = column(ENTRY)
    entries_used: int = scalar(int)
    waypoints: Records = column(WAYPOINT)
    waypoints_used: int = scalar(int)

    # By filter.
    costs: Floats = column(np.float64, AREA_COUNT)
    climb_costs: Floats = column(np.float64)
    margins: Floats = column(np.float64)  # clearance beyond the mesh's own radius

    # Obstacles that do not carve just now, in order of x.
    bodies: Records = column(BODY)
    widest_body: float = scalar(float)  # extent
    fastest_body: float = scalar(float)
    hull: Floats = column(np.complex128)

    # Made anew in every step.
    discs: Records = column(DISC)
    grid: Grid = part(Grid)
    near: Neighbours = part(Neighbours)
    groups: Groups = part(Groups)
    has_events: bool = scalar(bool)  # any thread may set it


class HalfPlanes(Bundle):
    """Limits on a vector v, most important first. Each allows those with dot(v, normal) >= bound."""

    normal: Floats = column(np.complex128)
    bound: Floats = column(np.float64)
    count: int = scalar(int)


# What the move of a corridor's end did to its length, which is the same for all corridors with the same last entries.
DRAG = np.dtype(
    [
        ("old_end", np.complex128),
        ("end", np.complex128),
        ("digest", np.int64),
        ("gain", np.float64),  # NaN if those entries were too few to tell
    ]
)
DRAGS = 64

# Where the end of a wide agent's corridor went when its goal moved, which is the same for all with its filter.
ROOMY_END = np.dtype(
    [
        ("old_end", np.complex128),
        ("goal", np.complex128),
        ("end", np.complex128),
        ("filter", np.int64),
        ("first", np.int64),  # the triangle of the old end
        ("goal_triangle", np.int64),
        ("triangle", np.int64),  # that of the new end
    ]
)


class Stride(Bundle):
    """How much is used and left of the move that an agent is making, on a mesh that has slopes."""

    left: float = scalar(float)  # the length that it may still go along the ground
    added: float = scalar(float)  # by slopes so far, to its length from above
    risers: float = scalar(float)  # the same by steps, which do not count against it


class Chasers(Bundle):
    """The agents of one type whose goals have drifted. A chaser's number is its place in `rows`."""

    count: int = scalar(int)
    rows: Ints = column(np.int32)
    first_in_triangle: Ints = column(np.int32)  # by triangle: a chaser that stands in it
    next_in_triangle: Ints = column(np.int32)  # by chaser: another in its triangle, or NONE
    served_by: Ints = column(np.int32)  # by chaser: the one whose search is to check its corridor
    is_start: Bools = column(np.bool_)  # by chaser: a search starts from it


class Context(Bundle):
    """All that one thread needs to move the agents of one type."""

    state: State = part(State)
    type: int = scalar(int)
    mesh: Mesh = part(Mesh)
    frames: Records = column(FRAME)  # by surface
    scratch: Scratch = part(Scratch)
    limits: HalfPlanes = part(HalfPlanes)
    candidates: Candidates = part(Candidates)
    stride: Stride = part(Stride)
    chasers: Chasers = part(Chasers)
    drags: Records = column(DRAG)  # the latest of one command, in a ring
    drag_count: int = scalar(int)
    roomy_ends: Records = column(ROOMY_END)  # only the latest

    # These stand for one agent's filter at a time.
    filter: Filter = part(Filter)
    margin: float = scalar(float)
    loaded_filter: int = scalar(int)

    # Its share of the unused entries.
    free: int = scalar(int)
    free_stop: int = scalar(int)

    # Work that kernels leave for when all threads are done.
    has_requests: bool = scalar(bool)
    has_gaps: bool = scalar(bool)
    has_stale_paths: bool = scalar(bool)
    has_overdue_goals: bool = scalar(bool)
    has_boarders: bool = scalar(bool)
    has_detours: bool = scalar(bool)


@hot_subkernel
def load_filter(context: Context, agent: Records) -> None:
    """Makes the context's filter and margin those of this agent."""
    if agent.filter != context.loaded_filter:
        _copy_filter(context, agent.filter)
    context.margin = 0.0 if agent.corridor.seeks_room else context.state.margins[agent.filter]


@subkernel
def _copy_filter(context: Context, number: int) -> None:
    context.loaded_filter = number
    context.filter.climb = context.state.climb_costs[number]
    for area in range(AREA_COUNT):
        context.filter.cost[area] = context.state.costs[number, area]


@subkernel
def have_same_costs(state: State, filter: int, other: int) -> bool:
    """Returns whether the filters with these numbers differ at most in their clearances."""
    if filter == other:
        return True
    is_same = state.climb_costs[filter] == state.climb_costs[other]
    for area in range(AREA_COUNT):
        is_same &= state.costs[filter, area] == state.costs[other, area]
    return is_same


@subkernel
def request_search(context: Context, agent: Records) -> None:
    """Puts an agent in the queue for a search. Asking again keeps its place, or a moving goal would starve it."""
    if agent.corridor.ticket == 0:
        agent.corridor.ticket, context.has_requests = context.state.ticket, True


@hot_subkernel
def surface_velocity(frame: Records, point: Any, height: float) -> Any:
    """Returns how fast the ground moves at a point of its plane. It also takes arrays of points."""
    return (
        frame["per_x"] * point.real
        + frame["per_y"] * point.imag
        + frame["per_height"] * height
        + frame["velocity"]
    )


@hot_subkernel
def is_on_foot(agent: Records) -> bool:
    """Returns whether an agent is enabled and stands on the mesh, and not on a link."""
    return agent.triangle >= 0 and agent.link.key < 0 and agent.settings.enabled


@hot_subkernel
def is_walking(agent: Records) -> bool:
    """Returns whether an agent on foot has somewhere to go, and nothing tells it to wait."""
    return agent.corridor.count > 0 and not (
        agent.rest.is_resting
        or agent.settings.is_stopped
        or agent.link.is_waiting
        or agent.detour.blocked_by > 0
        or agent.jam.pause > 0
    )


@subkernel
def arrival_slack(mesh: Mesh, agent: Records) -> float:
    """Returns the distance within which an agent counts as being at a point."""
    return 4 * mesh.touch + 1e-9 * agent.settings.radius


@hot_subkernel
def foresight(agent: Records, dt: float) -> float:
    """Returns how far ahead a corner or the end can bear on an agent's present speed."""
    settings = agent.settings
    braking = settings.speed * (settings.speed / (2 * settings.acceleration) + 2 * dt)
    return settings.stopping_distance + braking + settings.radius

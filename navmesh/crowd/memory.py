"""A crowd as kernels see it.

An agent's record is in the coordinates of the surface that it stands on, so riding costs nothing. Agents meet in a
*plane*: the coordinates that all surfaces with the same up share, which for upright ones are the world's.

Within a step, a kernel writes only the rows that it is given, and reads of other agents only their discs. So any
number of threads give the same result.
"""

import numpy as np

from navmesh.geometry.areas import AREA_COUNT
from navmesh.kernels import Bundle, column, hot_subkernel, part, scalar, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints, Records

AGENT = np.dtype(
    [
        # Where it is. On a link, this is the far end.
        ("xy", np.complex128),
        ("ground", np.float64),  # the height
        ("id", np.int64),  # rises from row to row
        ("triangle", np.int32),  # NONE while it is off the mesh
        ("generation", np.int32),
        ("surface", np.int32),  # here and below, NONE stands for the world's coordinates
        ("tile", np.int32),  # NONE once its tile has gone
        ("type", np.int32),  # which of the crowd's meshes
        ("filter", np.int32),  # its row in `costs`
        ("link", np.int32),  # the one that it is on
        ("field", np.int32),  # the distance field that it follows
        # Settings, under their public names. An unset `time_gap` or `link_speed` is 0.
        ("speed", np.float64),
        ("acceleration", np.float64),
        ("angular_speed", np.float64),
        ("radius", np.float64),
        ("height", np.float64),
        ("stopping_distance", np.float64),
        ("heading", np.float64),
        ("time_gap", np.float64),
        ("avoidance_mask", np.uint32),
        ("avoidance_layer", np.int8),
        ("method", np.int8),  # its place in METHODS
        ("obstacle_avoidance_type", np.int8),
        ("avoidance_priority", np.int8),
        ("enabled", np.bool_),
        ("auto_braking", np.bool_),
        ("auto_repath", np.bool_),
        ("auto_traverse_off_mesh_link", np.bool_),
        ("update_rotation", np.bool_),
        ("is_stopped", np.bool_),
        # What it is doing.
        ("outcome", np.int8),  # of the search
        ("has_goal", np.bool_),
        ("is_path_stale", np.bool_),
        ("has_strayed", np.bool_),  # from the triangles that the search gave
        ("takes_links", np.bool_),
        ("is_at_link", np.bool_),  # and waits for its turn
        ("is_driven", np.bool_),  # the user wrote `momentum`
        ("is_deflected", np.bool_),  # something kept it from its preferred velocity in this step
        ("is_shoving", np.bool_),
        ("is_forcing", np.bool_),
        ("is_resting", np.bool_),  # at the corridor's end, or settled against those who are
        ("has_rested", np.bool_),  # at some time since its corridor has had this end
        ("is_queueing", np.bool_),  # next to one who has rested at the same goal
        ("is_resigned", np.bool_),  # it could get no nearer
        ("needs_detour", np.bool_),
        ("asks_way", np.bool_),  # its goal is among agents at rest who outrank it, and they let it by
        ("blocked_by", np.int8),  # what leaves it no way on, or 0
        ("detours", np.int8),  # that it has taken on the way to this goal
        # How it moves.
        ("velocity", np.complex128),  # over the last step
        ("climb", np.float64),  # the upward part of that
        ("momentum", np.complex128),  # the same, less the nudges that a standing agent gets
        ("desired", np.complex128),  # after avoidance
        ("frustration", np.float64),  # seconds of being held up, less seconds of getting on
        ("claim", np.float64),  # seconds in the present jam
        (
            "urgency",
            np.float64,
        ),  # the claim that it forces a way with, its own or one that it yields to; or 0
        ("thrust", np.complex128),  # the unit vector along which it does, in its plane
        ("stalled", np.float64),  # seconds of frustration spent near `stall_xy`
        ("stall_xy", np.complex128),
        ("outlook", np.float64),  # the gap within which it expects enough neighbours; 0 if unknown
        # Its corridor.
        ("corridor_start", np.int64),
        ("corridor_size", np.int32),
        ("corridor_room", np.int32),
        ("ticket", np.int64),  # its place in the queue for a search, or 0
        ("end", np.complex128),
        # The way ahead. Lengths are in space, from corner to corner.
        ("steered_for", np.float64),  # the longest step that these serve; negative when out of date
        ("target", np.complex128),
        ("remaining", np.float64),
        ("cornering_speed", np.float64),
        ("corner", np.complex128),
        ("corner_height", np.float64),
        ("beyond", np.float64),  # from the corner to the end; negative if the corners are unknown
        ("course", np.complex128),  # the unit vector to the corner when the corridor was last read, or 0
        ("second", np.complex128),  # the corner after it, or the same if its leg ends there
        ("second_height", np.float64),
        # What steps seldom read.
        ("base_offset", np.float64),
        ("link_speed", np.float64),
        ("goal", np.complex128),
        ("goal_height", np.float64),
        ("goal_drift", np.float64),  # how far the goal has moved since the last search
        ("anchor", np.complex128),  # where the goal was when it last moved enough to matter
        ("surcharge", np.float64),  # the path's cost beyond its length
        ("due", np.float64),  # the time by which it may reach the edit that made its path stale
        ("detour_time", np.float64),  # before which it seeks no other detour
        ("blockers", np.int64),  # a digest of what blocked it
        ("queued_at", np.int64),  # the step since which it has waited for a link, or 0
        ("link_xy", np.complex128),  # where users see it while it is on a link
        ("link_height", np.float64),
        ("link_start", np.complex128),
        ("link_start_height", np.float64),
        ("goal_surface", np.int32),
        ("end_surface", np.int32),
        ("link_surface", np.int32),
        ("link_start_surface", np.int32),
    ],
    align=True,
)

# Values of `blocked_by`.
OBSTACLE, STANDING_AGENT = 1, 2

# One triangle of a corridor. It leads on over the edge to the next one, or its leg ends at the goal or a waypoint.
ENTRY = np.dtype([("triangle", np.int32), ("generation", np.int32), ("waypoint", np.int32)])
OPEN, GOAL = -1, -2

# The start of a link, or a bend that the walls do not explain. After a bend, the next entry has the same triangle.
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
    [("turn", np.complex128), ("origin", np.complex128), ("lift", np.float64), ("plane", np.int64)]
)

# An agent as the others see it, in its plane, at the start of the step.
DISC = np.dtype(
    [
        ("xy", np.complex128),
        ("momentum", np.complex128),
        ("radius", np.float64),
        ("layer", np.uint32),  # one bit; none if it takes no part
        ("mask", np.uint32),
        ("priority", np.int8),
        ("is_walking", np.bool_),
        ("is_avoiding", np.bool_),
        ("is_fixed", np.bool_),  # nothing pushes it
        ("is_passing", np.bool_),  # it walks, and not just back to the goal that it was nudged off
        ("is_shoving", np.bool_),
        ("is_forcing", np.bool_),
        ("is_resting", np.bool_),
        ("has_rested", np.bool_),
        ("is_resigned", np.bool_),
        ("has_corridor", np.bool_),
        ("is_blocked", np.bool_),
        ("asks_way", np.bool_),
        ("preferred", np.complex128),  # its velocity if it were alone
        ("displacement", np.complex128),  # what it means to move by; written once it has steered
        ("end", np.complex128),
        ("remaining", np.float64),
        ("claim", np.float64),
        ("urgency", np.float64),
        ("thrust", np.complex128),
        ("speed", np.float64),
        ("top_speed", np.float64),  # in this step, unless it is deflected
        ("bottom", np.float64),
        ("top", np.float64),
        ("plane", np.int64),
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

# Of the search that bridges a gap in a corridor.
BRIDGE_NODE = np.dtype(
    [("xy", np.complex128), ("cost", np.float64), ("triangle", np.int32), ("parent", np.int32)]
)
BRIDGE_NODES = 512

# What the search for neighbours reads of a disc, packed in the order of the cells.
OCCUPANT = np.dtype([("xy", np.complex128), ("radius", np.float64), ("row", np.int64)])


class Grid(Bundle):
    """It wraps round, so its size depends on the number of agents and not on how far apart they are."""

    side: int = scalar(int)  # a power of two
    cells_a_unit: float = scalar(float)
    widest: float = scalar(float)  # radius
    fastest: float = scalar(float)
    is_mixed: bool = scalar(bool)  # floors, planes or layers keep some agents from meeting
    cell_start: Ints = column(np.int32)
    occupants: Records = column(OCCUPANT)


class Neighbours(Bundle):
    """By agent: its neighbours, nearest first, and the gaps between their rims."""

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
    """How many have rested at each goal, in a hash table."""

    key: Floats = column(np.complex128)
    size: Ints = column(np.int32)


class State(Bundle):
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
    waypoints: Records = column(WAYPOINT)
    waypoints_used: int = scalar(int)

    # By filter.
    costs: Floats = column(np.float64, AREA_COUNT)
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


class HalfPlanes(Bundle):
    """Each allows the vectors v with dot(v, normal) >= bound. The most important come first."""

    normal: Floats = column(np.complex128)
    bound: Floats = column(np.float64)
    count: int = scalar(int)


class Context(Bundle):
    """All that one thread needs to move the agents of one type."""

    state: State = part(State)
    type: int = scalar(int)
    mesh: Mesh = part(Mesh)
    frames: Records = column(FRAME)  # by surface
    scratch: Scratch = part(Scratch)
    limits: HalfPlanes = part(HalfPlanes)
    candidates: Candidates = part(Candidates)
    bridge: Records = column(BRIDGE_NODE)

    # These stand for one agent's filter at a time.
    filter: Filter = part(Filter)
    margin: float = scalar(float)
    loaded_filter: int = scalar(int)

    # Its share of the unused entries.
    free: int = scalar(int)
    free_stop: int = scalar(int)

    # Work that kernels leave for when all threads are done.
    has_requests: bool = scalar(bool)
    has_stale_paths: bool = scalar(bool)
    has_boarders: bool = scalar(bool)
    has_detours: bool = scalar(bool)


@hot_subkernel
def load_filter(context: Context, agent: Records) -> None:
    if agent.filter != context.loaded_filter:
        _copy_filter(context, agent.filter)


@subkernel
def _copy_filter(context: Context, number: int) -> None:
    context.loaded_filter, context.margin = number, context.state.margins[number]
    for area in range(AREA_COUNT):
        context.filter.cost[area] = context.state.costs[number, area]


@subkernel
def request_search(context: Context, agent: Records) -> None:
    """Join the queue. Asking again keeps one's place, or a moving goal would never be served."""
    if agent.ticket == 0:
        agent.ticket, context.has_requests = context.state.ticket, True


@hot_subkernel
def is_on_foot(agent: Records) -> bool:
    return agent.triangle >= 0 and agent.link < 0 and agent.enabled


@hot_subkernel
def is_walking(agent: Records) -> bool:
    """Whether an agent on foot has somewhere to go."""
    return agent.corridor_size > 0 and not (
        agent.is_resting or agent.is_stopped or agent.is_at_link or agent.blocked_by > 0
    )


@subkernel
def arrival_slack(mesh: Mesh, agent: Records) -> float:
    """This near counts as there."""
    return 4 * mesh.touch + 1e-9 * agent.radius


@hot_subkernel
def foresight(agent: Records, dt: float) -> float:
    """How far ahead a corner or the end can bear on the present speed."""
    braking = agent.speed * (agent.speed / (2 * agent.acceleration) + 2 * dt)
    return agent.stopping_distance + braking + agent.radius

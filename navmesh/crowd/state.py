"""A crowd as kernels see it: one record for each agent, and one pool for all their routes."""

import numpy as np

from navmesh.geometry.areas import AREA_COUNT
from navmesh.kernels import Bundle, column, hot_subkernel, scalar, subkernel
from navmesh.query.filter import Filter
from navmesh.support.arrays import Floats, Records

AGENT = np.dtype(
    [
        # Where it is. On a link, this is the far end and `link_xy` is what users see.
        ("xy", np.complex128),
        ("ground", np.float64),  # the height
        ("triangle", np.int32),  # NONE while there is no ground at all for it
        ("generation", np.int32),
        ("base", np.int32),
        ("filter", np.int32),  # its row in `costs`
        ("id", np.int64),  # rises from row to row
        # Settings, under their public names.
        ("speed", np.float64),
        ("acceleration", np.float64),
        ("angular_speed", np.float64),
        ("radius", np.float64),
        ("height", np.float64),
        ("base_offset", np.float64),
        ("stopping_distance", np.float64),
        ("heading", np.float64),
        ("obstacle_avoidance_type", np.int8),
        ("avoidance_priority", np.int8),
        ("auto_braking", np.bool_),
        ("auto_repath", np.bool_),
        ("auto_traverse_off_mesh_link", np.bool_),
        ("update_rotation", np.bool_),
        ("is_stopped", np.bool_),
        # How it moves.
        ("is_driven", np.bool_),  # the user wrote `momentum`
        ("is_deflected", np.bool_),  # something kept it from its preferred velocity in this step
        ("velocity", np.complex128),  # over the last step
        ("climb", np.float64),  # the upward part of that
        ("momentum", np.complex128),  # the same, less the nudges that a standing agent gets
        ("preferred", np.complex128),  # if it were alone
        ("desired", np.complex128),  # after avoidance
        ("stride", np.complex128),  # the move of this step
        ("frustration", np.float64),  # seconds of being held up, less seconds of getting on
        ("stalled", np.float64),  # seconds of frustration spent near `stall_xy`
        ("stall_xy", np.complex128),
        ("outlook", np.float64),  # the gap within which it expects enough neighbours; 0 if unknown
        ("wall_normal", np.complex128),  # of the nearest wall, for contacts
        ("wall_gap", np.float64),
        # What it was asked, and the route that answers.
        ("goal", np.complex128),
        ("goal_height", np.float64),
        ("goal_drift", np.float64),  # how far the goal has moved since the last search
        ("ticket", np.int64),  # its place in the queue for a search, or 0
        ("end", np.complex128),
        ("surcharge", np.float64),  # the route's cost beyond its length
        ("route_start", np.int64),
        ("route_size", np.int64),
        ("route_room", np.int64),
        ("outcome", np.int8),  # of the search
        ("has_goal", np.bool_),
        ("is_path_stale", np.bool_),
        ("has_strayed", np.bool_),  # from the triangles that the search gave
        # The survey of the way ahead.
        ("surveyed_for", np.float64),  # the longest step that it serves; negative when out of date
        ("target", np.complex128),
        ("remaining", np.float64),  # in the ground plane; a lower bound while the end is far off
        ("cornering_speed", np.float64),
        # Arrival.
        ("is_resting", np.bool_),  # at the route's end, or settled against those who are
        ("has_rested", np.bool_),  # at some time since its route has had this end
        ("is_queueing", np.bool_),  # next to one who has rested at the same goal
        ("is_resigned", np.bool_),  # it could get no nearer
        # The link that it is on.
        ("link", np.int32),
        ("link_xy", np.complex128),
        ("link_height", np.float64),
        ("link_start", np.complex128),
        ("link_start_height", np.float64),
    ],
    align=True,
)

JAMMED = 10.0  # seconds of being stalled, after which an agent squeezes past others until it is free

# How a route goes on from one of its triangles. Zero or more is the id of a link that starts at `point`.
OPEN = -1  # anywhere over the edge to the next triangle
PINNED = -2  # over that edge, aiming for `point`: a bend that costs made
GOAL = -3  # it ends at `point`
LANDING = -4  # a link comes down at `point`; the next stage has the same triangle

STAGE = np.dtype(
    [("point", np.complex128), ("triangle", np.int32), ("generation", np.int32), ("kind", np.int32)],
    align=True,
)

# Everything within `rounding` of the convex, counter-clockwise polygon `hull[first:stop]`.
BODY = np.dtype(
    [
        ("center", np.complex128),
        ("velocity", np.complex128),
        ("reach", np.float64),  # from the centre to the farthest point
        ("rounding", np.float64),
        ("bottom", np.float64),
        ("top", np.float64),
        ("first", np.int64),
        ("stop", np.int64),
    ],
    align=True,
)


class State(Bundle):
    agents: Records = column(AGENT)
    count: int = scalar(int)
    steps: int = scalar(int)
    tickets: int = scalar(int)
    horizon: float = scalar(float)  # seconds that avoidance looks ahead
    heading_of_x: float = scalar(float)  # the caller's yaw of the inner x axis
    heading_sign: float = scalar(float)

    # Each route is a stack, with the goal at the bottom and the agent's own triangle on top.
    stages: Records = column(STAGE)
    stages_used: int = scalar(int)

    # By filter.
    costs: Floats = column(np.float64, AREA_COUNT)
    margins: Floats = column(np.float64)  # clearance beyond the mesh's own radius
    loaded_filter: int = scalar(int)

    # Obstacles that do not carve just now.
    bodies: Records = column(BODY)
    hull: Floats = column(np.complex128)


@hot_subkernel
def load_filter(state: State, filter: Filter, agent: Records) -> None:
    """Make the crowd's one `Filter` stand for this agent's."""
    if agent.filter != state.loaded_filter:
        state.loaded_filter = agent.filter
        filter.radius = state.margins[agent.filter]
        for area in range(AREA_COUNT):
            filter.cost[area] = state.costs[agent.filter, area]


@subkernel
def request_search(state: State, agent: Records) -> None:
    """Join the queue. Asking again keeps one's place, or a moving goal would never be served."""
    if agent.ticket == 0:
        state.tickets += 1
        agent.ticket = state.tickets


@hot_subkernel
def is_on_foot(agent: Records) -> bool:
    return agent.triangle >= 0 and agent.link < 0


@hot_subkernel
def is_walking(agent: Records) -> bool:
    """Whether an agent on foot has somewhere to go."""
    return agent.route_size > 0 and not (agent.is_resting or agent.is_stopped)

"""The record that holds one agent, with its fields nested by subject.

An agent's points are in the coordinates of the surface that they lie on, so riding a moving surface costs nothing. As
a surface, NONE stands for the world's coordinates. Lengths are measured along the ground, and times in seconds.
"""

from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.plane import as_rows
from navmesh.support.arrays import Floats, Records


def _record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


# The settings, under their public names. An unset `time_gap` or `link_speed` is 0.
SETTINGS = _record(
    speed=np.float64,
    acceleration=np.float64,
    angular_speed=np.float64,
    radius=np.float64,
    height=np.float64,
    stopping_distance=np.float64,
    heading=np.float64,
    time_gap=np.float64,
    avoidance_mask=np.uint32,
    avoidance_layer=np.int8,
    obstacle_avoidance_type=np.int8,
    avoidance_priority=np.int8,
    method=np.int8,  # its place in METHODS
    enabled=np.bool_,
    auto_braking=np.bool_,
    auto_repath=np.bool_,
    auto_traverse_off_mesh_link=np.bool_,
    update_rotation=np.bool_,
    is_stopped=np.bool_,
    has_own_acceleration=np.bool_,  # or else that follows its speed
    base_offset=np.float64,
    link_speed=np.float64,
)

# How it moves.
MOTION = _record(
    velocity=np.complex128,  # over the last step
    climb=np.float64,  # the upward part of that
    momentum=np.complex128,  # the same along the ground, less the nudges that a standing agent gets
    desired=np.complex128,  # after avoidance
    outlook=np.float64,  # the gap within which it expects enough neighbours; 0 if unknown
    is_driven=np.bool_,  # the user wrote `momentum`
    is_deflected=np.bool_,  # something kept it from its preferred velocity in this step
)

# The triangles that lead to the goal, or as near to it as can be.
CORRIDOR = _record(
    start=np.int64,  # in the pool of entries
    count=np.int32,
    room=np.int32,  # entries that it may fill from `start` on
    room_below=np.int32,  # and before `start`
    ticket=np.int64,  # its place in the queue for a search, or 0
    end=np.complex128,
    end_surface=np.int32,
    outcome=np.int8,  # of the search
    is_stale=np.bool_,  # an edit may have cut it, or opened a better way
    has_strayed=np.bool_,  # from the triangles that the search gave
    has_gap=np.bool_,  # just ahead, and waits for a bridge
    takes_links=np.bool_,
    seeks_room=np.bool_,  # it is too near to a wall, and its first leg ends where it fits
    end_height=np.float64,
    surcharge=np.float64,  # the path's cost beyond its length
    due=np.float64,  # the time by which it may reach the edit that made its path stale
)

# The way ahead, as it was last read from the corridor.
STEERING = _record(
    dt=np.float64,  # the longest step that this serves; negative when it is out of date
    target=np.complex128,  # the point that it heads for
    remaining=np.float64,  # the length to the end
    stop_at=np.float64,  # the length that may remain when it stops
    cornering_speed=np.float64,
    corner=np.complex128,  # the next one
    corner_height=np.float64,
    beyond=np.float64,  # from the corner to the end; negative if the corners are unknown
    course=np.complex128,  # the unit vector to the corner when the corridor was last read, or 0
    second=np.complex128,  # the corner after it, or the same if its leg ends there
    second_height=np.float64,
)

# What slopes add to the lengths that are seen from above.
SLOPE = _record(
    to_corner=np.float64,
    to_second=np.float64,  # from the corner
    debt=np.float64,  # for the risers that it has climbed, and not yet slowed down for
)

# How others hold it up, and how it gets past them.
JAM = _record(
    frustration=np.float64,  # time of being held up, less time of getting on
    claim=np.float64,  # time in the present jam
    urgency=np.float64,  # the claim that it forces a way with, its own or one that it yields to; or 0
    thrust=np.complex128,  # the unit vector along which it does, in its plane
    stalled=np.float64,  # time of frustration spent near `stall_xy`
    stall_xy=np.complex128,
    clearing=np.float64,  # time for which it goes on clearing a passage
    pause=np.float64,  # time for which it waits outside a passage that it was pushed out of
    is_shoving=np.bool_,  # it presses on against those in its way
    is_forcing=np.bool_,  # it has won a deadlock, and they back off
    is_in_file=np.bool_,  # its urgency comes from a passage for one
)

# Whether it gets nearer to its end.
PROGRESS = _record(
    idle=np.float64,  # time since it last made any
    lag=np.float64,  # how much more remains than did then
    last_remaining=np.float64,  # after the last step; negative if that was to another goal
    setbacks=np.float64,  # how often its path has lately grown longer
    stuck_by=np.int8,  # the reason why it makes none, or 0
)

# Whether it has come to rest at its goal.
REST = _record(
    is_resting=np.bool_,  # at the corridor's end, or settled against those who are
    has_rested=np.bool_,  # at some time since its corridor has had this end
    is_queueing=np.bool_,  # next to one who has rested at the same goal
    is_resigned=np.bool_,  # it could get no nearer
)

# What the crowd's events have told of it.
REPORTED = _record(
    link=np.int32,
    arrived=np.bool_,  # at this goal
    blocked=np.bool_,
    has_events=np.bool_,
)

# Ways round what the mesh does not know.
DETOUR = _record(
    blocked_by=np.int8,  # the reason that leaves it no way on, or 0
    count=np.int8,  # of those that it has taken on the way to this goal
    is_needed=np.bool_,
    asks_way=np.bool_,  # its goal is among agents at rest who outrank it, and they let it by
    until=np.float64,  # the length that remains once it is round; 0 if it is on no detour
    next_try=np.float64,  # the time before which it looks for no other
    blockers=np.int64,  # a digest of what blocked it
)

# Where it was told to go.
GOAL_PLACE = _record(
    is_set=np.bool_,
    is_lost=np.bool_,  # the last search found no ground there
    is_overdue=np.bool_,  # it has drifted so far that the next step checks the corridor
    field=np.int32,  # the distance field that it follows, or NONE
    surface=np.int32,
    xy=np.complex128,
    height=np.float64,
    offset=np.complex128,  # from there to the goal as it was given
    rise=np.float64,  # the upward part of that
    drift=np.float64,  # how far it has moved since the corridor was last searched or checked
    anchor=np.complex128,  # where it was when it last moved enough to matter
)

# The link that it is on, or waits for.
CROSSING = _record(
    key=np.int32,  # of the link that it is on, or NONE
    is_new=np.bool_,  # it got on since the last events
    is_waiting=np.bool_,  # for its turn, at the start of one
    queued_at=np.int64,  # the step since which it has, or 0
    surface=np.int32,
    start_surface=np.int32,
    xy=np.complex128,  # where users see it
    height=np.float64,
    start=np.complex128,
    start_height=np.float64,
)

# The whole agent. What steps seldom read comes last.
AGENT = _record(
    xy=np.complex128,  # where it stands. On a link, this is the far end
    ground=np.float64,  # the height
    id=np.int64,  # rises from row to row
    triangle=np.int32,  # NONE while it is off the mesh
    generation=np.int32,
    surface=np.int32,
    tile=np.int32,  # NONE once its tile has gone
    type=np.int32,  # which of the crowd's meshes
    filter=np.int32,  # its row in the crowd's costs
    rest=REST,
    reported=REPORTED,
    settings=SETTINGS,
    motion=MOTION,
    steering=STEERING,
    jam=JAM,
    progress=PROGRESS,
    corridor=CORRIDOR,
    detour=DETOUR,
    link=CROSSING,
    goal=GOAL_PLACE,
    slope=SLOPE,
)


def field_of(agents: Records, path: str) -> Records:
    """Returns a field of one record or many, given a path such as "goal.xy"."""
    subject, _, name = path.partition(".")
    return agents[subject][name] if name else agents[subject]


def paths_of(dtype: np.dtype[Any]) -> list[str]:
    """Returns the paths of all the fields of a record, as `field_of` takes them."""
    return [
        f"{name}.{inner}" if inner else name
        for name in dtype.names or ()
        for inner in dtype[name].names or [""]
    ]


class PointFields(NamedTuple):
    """The paths of the three fields that make up one point of an agent's record."""

    point: str
    height: str
    surface: str

    def fields(self, agents: Records) -> tuple[Records, Records, Records]:
        """Returns the point's place in the plane, its height and its surface."""
        return field_of(agents, self.point), field_of(agents, self.height), field_of(agents, self.surface)

    def of(self, agents: Records, rows: Any = slice(None)) -> Floats:
        """Returns the points of these rows as an (n, 3) array, each in the coordinates of its surface."""
        return np.column_stack(
            [as_rows(field_of(agents, self.point)[rows]), field_of(agents, self.height)[rows]]
        )


STANDING = PointFields("xy", "ground", "surface")
DESTINATION = PointFields("goal.xy", "goal.height", "goal.surface")
END = PointFields("corridor.end", "corridor.end_height", "corridor.end_surface")
ALONG_LINK = PointFields("link.xy", "link.height", "link.surface")
LINK_START = PointFields("link.start", "link.start_height", "link.start_surface")
VELOCITY = PointFields("motion.velocity", "motion.climb", "surface")

"""The names under which a file holds the fields of an agent's record. They do not change when the record does."""

from navmesh.crowd.records import AGENT, paths_of

_DERIVED = (
    "generation",
    "corridor.start",
    "corridor.room",
    "corridor.room_below",
    "corridor.has_gap",
    "reported.has_news",
)
# Any other field is stored under the last part of its path.
_RENAMED = {
    "corridor.count": "corridor_size",
    "corridor.is_stale": "is_path_stale",
    "steering.dt": "steered_for",
    "detour.count": "detours",
    "detour.is_needed": "needs_detour",
    "detour.next_try": "detour_time",
    "detour.until": "detour_until",
    "goal.xy": "goal",
    "goal.is_set": "has_goal",
    "link.key": "link",
    "link.is_waiting": "is_at_link",
    **{
        f"goal.{name}": f"goal_{name}" for name in ("height", "surface", "drift", "offset", "rise", "is_lost")
    },
    **{f"link.{name}": f"link_{name}" for name in ("xy", "height", "surface", "is_new")},
    **{f"link.{name}": f"link_{name}" for name in ("start", "start_height", "start_surface")},
    **{f"reported.{name}": f"reported_{name}" for name in ("arrived", "blocked", "link")},
}

AGENT_FIELDS = {
    _RENAMED.get(path, path.rpartition(".")[2]): path for path in paths_of(AGENT) if path not in _DERIVED
}
ENTRY_FIELDS = {name: name for name in ("triangle", "waypoint")}
WAYPOINT_FIELDS = {name: name for name in ("point", "onward", "link")}

# By crowd version: those that earlier files lack.
ADDED_IN = {
    2: (
        *("method", "has_own_acceleration", "seeks_room", "end_height", "stop_at", "clearing", "is_in_file"),
        *("idle", "lag", "last_remaining", "setbacks", "stuck_by", "detour_until", "link_is_new"),
        *(
            "goal_offset",
            "goal_rise",
            "goal_is_lost",
            "reported_arrived",
            "reported_blocked",
            "reported_link",
        ),
    ),
    3: ("pause", "to_corner", "to_second", "debt", "is_overdue"),
}

"""Agent: a view of one row of a crowd."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from navmesh.api.results import Hit, Path, PathStatus
from navmesh.crowd import readings, settings
from navmesh.crowd.engine import Engine
from navmesh.errors import InvalidInputError, RemovedError
from navmesh.geometry.halfedges import NONE
from navmesh.query import path_batch as answers
from navmesh.query.filter import QueryFilter, area_cost, area_mask
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike, Records
from navmesh.world.handles import Link

if TYPE_CHECKING:
    from navmesh.crowd.crowd import Crowd

_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class OffMeshLinkData:
    """A link as one agent crosses it. It is true when `valid` is.

    Attributes:
        valid: There is such a link. If not, the rest is None or False.
        activated: The link is active.
        link_type: "manual", "drop" or "jump".
        start_pos: Where this agent gets on, in world units.
        end_pos: Where it gets off.
        owner: The `Link`; None if that has been removed since the agent got on.
    """

    valid: bool = False
    activated: bool = False
    link_type: str | None = None
    start_pos: Floats | None = None
    end_pos: Floats | None = None
    owner: Link | None = None

    def __bool__(self) -> bool:
        return self.valid


class _Setting(Generic[_Value]):
    """A checked field of the agent's row."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, agent: Any, owner: type) -> _Value:
        return self if agent is None else agent._record[self._name].item()  # type: ignore[return-value]

    def __set__(self, agent: "Agent", value: _Value) -> None:
        record = agent._record
        record[self._name], record["surveyed_for"] = settings.CHECKS[self._name](value, self._name), -1


class Agent:
    """Unity's NavMeshAgent. `Crowd.add_agent` makes one, and `Crowd.step` moves it."""

    __slots__ = ("__weakref__", "_crowd", "_id", "_last_row")

    speed = _Setting[float]("The top speed in the ground plane, in world units a second.")
    acceleration = _Setting[float](
        "The most that steering changes the velocity, in world units a second squared."
    )
    angular_speed = _Setting[float](
        "How fast `heading` turns, in degrees a second. It does not slow the walk."
    )
    radius = _Setting[float]("Its size among other agents, in world units. For walls, see `clearance`.")
    height = _Setting[float]("Agents and obstacles farther than this above its feet are on another floor.")
    base_offset = _Setting[float]("How far `position` lies above the ground, in world units.")
    stopping_distance = _Setting[float]("It stops this many world units short of the path's end.")
    heading = _Setting[float]("Its yaw in degrees, up to ±180. 0 faces +z where y is up, and +x otherwise.")
    obstacle_avoidance_type = _Setting[int](
        "From 0 (it only collides) to 4: it heeds 0, 3, 5, 7 or 10 neighbours."
    )
    avoidance_priority = _Setting[int](
        "From 0 to 99. It ignores, and pushes aside, agents with a higher number."
    )
    auto_braking = _Setting[bool]("Whether it slows down to stop at the end. If not, it gets there at speed.")
    auto_repath = _Setting[bool](
        "Whether it searches again when its way changes. If not, it stops when that is cut."
    )
    auto_traverse_off_mesh_link = _Setting[bool](
        "Whether it crosses links itself, at twice its speed, or waits."
    )
    update_rotation = _Setting[bool]("Whether steps turn `heading` toward the velocity.")
    is_stopped = _Setting[bool]("While true, it brakes to a halt and keeps its path.")

    def __init__(self, crowd: "Crowd", key: int, row: int) -> None:
        self._crowd: Crowd | None = crowd
        self._id, self._last_row = key, row

    # Where it is

    @property
    def position(self) -> Floats:
        """In world units, `base_offset` above the ground. To change it, see `warp`, `move` and `next_position`."""
        record, (point, height) = self._record, self._feet
        return self._engine.world.frame.position(point, height + record["base_offset"])

    @property
    def next_position(self) -> Floats:
        """The same as `position`. Setting it moves as `move` does; on a link, it puts the agent right there."""
        return self.position

    @next_position.setter
    def next_position(self, value: PointLike) -> None:
        (x, y, height), record = self._engine.world.frame.place(value, "next_position"), self._record
        if record["link"] != NONE:
            record["link_xy"] = complex(x, y)
            record["link_height"] = height - record["base_offset"] if self._engine.world.frame.up else 0
        else:
            self._shift(complex(x, y) - record["xy"])

    @property
    def velocity(self) -> Floats:
        """How it moved over the last step, in world units a second. Setting it replaces steering for one step."""
        record = self._record
        return self._engine.world.frame.position(record["velocity"], record["climb"])

    @velocity.setter
    def velocity(self, value: PointLike) -> None:
        (x, y, _), record = self._engine.world.frame.place(value, "velocity"), self._record
        record["velocity"] = record["momentum"] = complex(x, y)
        record["climb"], record["is_driven"] = 0, True

    @property
    def desired_velocity(self) -> Floats:
        """What it steered for in the last step, avoidance included, in world units a second."""
        return self._engine.world.frame.position(self._record["desired"], 0.0)

    @property
    def is_on_nav_mesh(self) -> bool:
        """False only while obstacles, or its mask, leave it no ground at all."""
        return bool(self._record["triangle"] != NONE)

    def warp(self, position: PointLike) -> bool:
        """Jump to the mesh at or near `position`, at rest and with no path. False, and no change, if there is none."""
        engine, rows = self._engine, np.array([self._row])
        point = engine.world.frame.point(position, "position")
        with engine.working() as workspace:
            if not engine.place(workspace, rows, point[None])[0]:
                return False
        self.reset_path()
        for name in ("velocity", "climb", "momentum", "desired", "is_driven"):
            self._record[name] = 0
        return True

    def move(self, offset: PointLike) -> None:
        """Move by `offset` world units at once, sliding along walls, and keep the path. On a link it does nothing."""
        x, y, _ = self._engine.world.frame.place(offset, "offset")
        self._shift(complex(x, y))

    def remove(self) -> None:
        """Leave the crowd. Any other use of this handle then raises `RemovedError`."""
        if self._crowd is not None:
            self._crowd.remove_agent(self)

    # Where it is going

    def set_destination(self, goal: PointLike) -> bool:
        """Head for the mesh at or near `goal`. False, and no change, if there is none; True does not mean reachable."""
        engine = self._engine
        goals = np.array([engine.world.frame.place(goal, "goal")], float)
        with engine.working() as workspace:
            return bool(engine.set_destinations(workspace, np.array([self._row]), goals)[0])

    @property
    def destination(self) -> Floats:
        """The goal, snapped to the mesh, or its own place if it has none. Setting it calls `set_destination`."""
        record, frame = self._record, self._engine.world.frame
        if record["triangle"] == NONE:
            return np.full(frame.dimensions, math.inf)
        return frame.position(
            *((record["goal"], record["goal_height"]) if record["has_goal"] else self._feet)
        )

    @destination.setter
    def destination(self, goal: PointLike) -> None:
        self.set_destination(goal)

    @property
    def arrived(self) -> bool:
        """Within `stopping_distance` of a complete path's end, or settled against arrived agents with the same goal."""
        return bool(readings.have_arrived(self._record))

    @property
    def has_path(self) -> bool:
        """Whether it has a path and has not arrived."""
        return bool(self._record["route_size"] > 0) and not self.arrived

    @property
    def path_pending(self) -> bool:
        """Whether it waits for a search under the crowd's `path_budget`. Meanwhile it follows the old path."""
        return bool(self._record["ticket"] > 0)

    @property
    def path_status(self) -> PathStatus:
        """Of the path that it follows; invalid if it has none."""
        record = self._record
        if record["route_size"] == 0:
            return PathStatus.INVALID
        return PathStatus.COMPLETE if record["outcome"] == answers.COMPLETE else PathStatus.PARTIAL

    @property
    def is_path_stale(self) -> bool:
        """Whether the mesh, or its own mask or costs, changed in a way that may matter and no search has followed."""
        return bool(self._record["is_path_stale"])

    @property
    def remaining_distance(self) -> float:
        """The length of `path` in world units, also while a search is pending; 0 if it has nowhere to go."""
        return float(readings.remaining_distances(self._engine, np.array([self._row]))[0])

    @property
    def path(self) -> Path:
        """The way from here to the goal; invalid if it has nowhere to go. Setting it calls `set_path`."""
        return readings.path_of(self._engine, self._row)

    @path.setter
    def path(self, path: Path) -> None:
        self.set_path(path)

    @property
    def path_end_position(self) -> Floats:
        """Where `path` ends, in world units: short of `destination` if it is partial."""
        return self._corner(-1)

    @property
    def steering_target(self) -> Floats:
        """The next corner of `path`, in world units: a link's start when nearing one, and its end when on it."""
        return self._corner(1)

    def set_path(self, path: Path) -> bool:
        """Follow a path that starts nearby. False, and no path, if it does not or this agent cannot walk it now."""
        engine = self._engine
        if not isinstance(path, Path):
            raise InvalidInputError(
                f"path must be a Path, as calculate_path returns, not {type(path).__name__}"
            )
        with engine.working() as workspace:
            return engine.set_path(workspace, self._row, path)

    def reset_path(self) -> None:
        """Drop the path and brake to a halt. On a link, it goes to the far end at once."""
        self.complete_off_mesh_link()
        self._engine.drop_goals(np.array([self._row]))

    def sample_path_position(self, area_mask: int, max_distance: float) -> Hit:
        """Look `max_distance` world units along the path. The hit is true if it ends, or leaves the mask, sooner.

        The hit's `distance` is along the path.
        """
        mask = checks.integer(area_mask, "area_mask", minimum=-(2**32), maximum=2**32 - 1)
        reach = checks.number(max_distance, "max_distance", minimum=0, allow_inf=True)
        return readings.sample_path(self._engine, self._row, mask, reach)

    # What it may walk on

    @property
    def area_mask(self) -> int:
        """Bit `1 << area` allows that area. An agent on ground that it forbids is put out, as if buried."""
        return self._filter.area_mask

    @area_mask.setter
    def area_mask(self, value: int) -> None:
        self._change_filter(area_mask=area_mask(value))

    @property
    def clearance(self) -> float | None:
        """How far it keeps from the level's walls, in world units, the mesh's own radius included; or None."""
        return self._filter.radius

    @clearance.setter
    def clearance(self, value: float | None) -> None:
        self._change_filter(radius=settings.clearance(value))

    def get_area_cost(self, area: int | str) -> float:
        """What a unit of distance in an area costs this agent."""
        world = self._engine.world
        index = world.area_names.index_of(area)
        return (self._filter.area_costs or {}).get(index, float(world.costs[index]))

    def set_area_cost(self, area: int | str, cost: float) -> None:
        """Give this agent its own cost for an area, at least 1. It changes the route, never the speed."""
        index = self._engine.world.area_names.index_of(area)
        self._change_filter(area_costs={**(self._filter.area_costs or {}), index: area_cost(cost)})

    def calculate_path(self, goal: PointLike, *, method: str = "astar") -> Path:
        """`NavMesh.calculate_path` from here, with this agent's mask, costs and clearance. It does not set off."""
        return self._owner.mesh.calculate_path(self._on_mesh, goal, method=method, filter=self._filter)

    def raycast(self, goal: PointLike) -> Hit | None:
        """`NavMesh.raycast` from here, with this agent's mask."""
        return self._owner.mesh.raycast(self._on_mesh, goal, filter=QueryFilter(self.area_mask))

    def find_closest_edge(self) -> Hit | None:
        """`NavMesh.find_closest_edge` from here, with this agent's mask."""
        return self._owner.mesh.find_closest_edge(self._on_mesh, filter=QueryFilter(self.area_mask))

    # Links

    @property
    def is_on_off_mesh_link(self) -> bool:
        """Whether it is crossing a link, or waiting at its start for `complete_off_mesh_link`."""
        return bool(self._record["link"] != NONE)

    @property
    def current_off_mesh_link_data(self) -> OffMeshLinkData:
        """The link that it is on."""
        record, world = self._record, self._engine.world
        if record["link"] == NONE:
            return OffMeshLinkData()
        start = world.frame.position(record["link_start"], record["link_start_height"])
        return _link_data(world.links.get(int(record["link"])), start, self._on_mesh)

    @property
    def next_off_mesh_link_data(self) -> OffMeshLinkData:
        """The next link on its path, after the one that it is on."""
        path = self.path
        for segment, link in path.links:
            if segment > 0 or not self.is_on_off_mesh_link:
                return _link_data(link, path.corners[segment], path.corners[segment + 1])
        return OffMeshLinkData()

    def complete_off_mesh_link(self) -> None:
        """Go to the far end of the link at once. Off a link it does nothing."""
        engine, row = self._engine, self._row
        with engine.working() as workspace:
            engine.agents["link"][row], engine.agents["surveyed_for"][row] = NONE, -1
            engine.refresh(workspace, row, row + 1)

    def activate_current_off_mesh_link(self, activated: bool) -> None:
        """Switch the link that it is on, for everyone. It still finishes its own crossing."""
        activated, link = checks.flag(activated, "activated"), self.current_off_mesh_link_data.owner
        if link is not None:
            link.active = activated

    @property
    def _owner(self) -> "Crowd":
        if self._crowd is None:
            raise RemovedError("this agent was removed from its crowd; add a new one with add_agent")
        return self._crowd

    @property
    def _engine(self) -> Engine:
        return self._owner._engine

    @property
    def _row(self) -> int:
        handles = self._owner._agents
        if self._last_row >= len(handles) or handles[self._last_row] is not self:
            self._last_row = int(np.searchsorted(self._engine.agents["id"], self._id))
        return self._last_row

    @property
    def _record(self) -> Records:
        engine = self._engine
        engine.catch_up()
        return engine.state.agents[self._row]

    @property
    def _filter(self) -> QueryFilter:
        return self._engine.filters[self._record["filter"]]

    @property
    def _feet(self) -> tuple[complex, float]:
        record = self._record
        if record["link"] != NONE:
            return record["link_xy"], record["link_height"]
        return record["xy"], record["ground"]

    @property
    def _on_mesh(self) -> Floats:
        record = self._record
        return self._engine.world.frame.position(record["xy"], record["ground"])

    def _corner(self, index: int) -> Floats:
        corners = self.path.corners
        return corners[index] if len(corners) > 1 else self._on_mesh

    def _shift(self, offset: complex) -> None:
        with self._engine.working() as workspace:
            if self.is_on_nav_mesh and not self.is_on_off_mesh_link:
                self._engine.shift(workspace, self._row, complex(offset))

    def _change_filter(self, **changes: Any) -> None:
        with self._engine.working() as workspace:
            self._engine.set_filter(workspace, self._row, replace(self._filter, **changes))

    def __repr__(self) -> str:
        return "<Agent, removed>" if self._crowd is None else f"<Agent at {tuple(self.position.tolist())}>"


def _link_data(link: Link | None, start: Floats, end: Floats) -> OffMeshLinkData:
    if link is None:
        return OffMeshLinkData(True, False, "manual", start, end, None)
    return OffMeshLinkData(True, link.active, link.kind, start, end, link)

"""`Agent`, which is a view of one row of a crowd, and the values that describe its links and events."""

import math
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from navmesh.api.field import DistanceField
from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Hit, Path, PathStatus
from navmesh.crowd import settings
from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.corridor.goals import drop_goals
from navmesh.crowd.handles import readings
from navmesh.crowd.reasons import WORDS, arrived_at, reason_at
from navmesh.crowd.records import ALONG_LINK, DESTINATION, LINK_START, STANDING, VELOCITY, PointFields
from navmesh.crowd.simulation import Simulation
from navmesh.errors import InvalidInputError, RemovedError
from navmesh.geometry.halfedges import NONE
from navmesh.paths import batch as answers
from navmesh.paths.methods import METHODS, Method
from navmesh.pickling import Pickled
from navmesh.query.filters import QueryFilter, area_cost, area_mask, climb_cost
from navmesh.support import checks
from navmesh.support.arrays import Floats, PointLike, Records
from navmesh.world.handles import Link

_Value = TypeVar("_Value")


class _Owner(Protocol):
    """What an agent needs of its `Crowd`."""

    _simulation: Simulation
    _agents: list["Agent"]

    def set(self, agents: Any = None, *, heading: float) -> None: ...

    def remove_agent(self, agent: "Agent") -> None: ...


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


@dataclass(frozen=True)
class CrowdEvent:
    """Something that happened to an agent. `Crowd.events` lists those of the last step.

    Attributes:
        kind: "arrived", once for each destination; "blocked", when it gets a `stop_reason` that is neither your doing
            nor a wait for its turn; "link_entered" or "link_left".
        agent: The `Agent`.
        link: The `Link` that it entered or left. It is None for the other kinds, and if the link has been removed.
    """

    kind: str
    agent: "Agent"
    link: Link | None = None


class _Setting(Generic[_Value]):
    """An attribute of an agent that is a checked field of its record."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, agent: Any, owner: type) -> _Value:
        return self if agent is None else agent._record["settings"][self._name].item()  # type: ignore[return-value]

    def __set__(self, agent: "Agent", value: _Value) -> None:
        checked = settings.CHECKS[self._name](value, self._name)
        record = agent._record
        own, record["steering"]["dt"] = record["settings"], -1
        if self._name == "acceleration":
            acceleration = checked or settings.default_acceleration(own["speed"])
            own["acceleration"], own["has_own_acceleration"] = acceleration, checked > 0
        elif self._name == "speed" and not own["has_own_acceleration"]:
            own["speed"], own["acceleration"] = checked, settings.default_acceleration(checked)
        else:
            own[self._name] = checked


class _OptionalSetting(_Setting[float | None]):
    def __get__(self, agent: Any, owner: type) -> float | None:
        return super().__get__(agent, owner) or None


class _MethodSetting(_Setting[Any]):
    def __get__(self, agent: Any, owner: type) -> Any:
        return self if agent is None else METHODS[super().__get__(agent, owner)]


class Agent(Pickled):
    """Unity's NavMeshAgent. `Crowd.add_agent` makes one, and `Crowd.step` moves it."""

    __slots__ = ("__weakref__", "_crowd", "_id", "_last_row")

    speed = _Setting[float]("The top speed along the ground, in world units a second.")
    acceleration = _Setting[Any](
        """The most that steering changes the velocity, in world units a second squared.

        Until it is set, and after it is set to None, it is 8, or what reaches `speed` in 1.5 s if that is more.
        """
    )
    angular_speed = _Setting[float](
        "How fast `heading` turns, in degrees a second. It does not slow the walk."
    )
    radius = _Setting[float]("Its size among other agents, in world units. For walls, see `clearance`.")
    height = _Setting[float]("Agents and obstacles farther than this above its feet are on another floor.")
    base_offset = _Setting[float]("How far `position` lies above the ground, in world units.")
    stopping_distance = _Setting[float](
        "It stops just within this many world units of the goal, along the path and in a straight line."
    )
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
        "Whether it crosses links itself, at its `link_speed`, or waits."
    )
    update_rotation = _Setting[bool]("Whether steps turn `heading` toward the velocity.")
    is_stopped = _Setting[bool]("While true, it brakes to a halt and keeps its path.")
    enabled = _Setting[bool]("While false, it stands still and others walk through it. It keeps its goal.")
    avoidance_layer = _Setting[int]("From 0 to 31: the layer in which other agents see it.")
    avoidance_mask = _Setting[int](
        "Bit `1 << layer` makes it avoid, and collide with, the agents of that layer."
    )
    link_speed = _OptionalSetting("Its speed on a link, in world units a second. None is twice its `speed`.")
    method = _MethodSetting('The search that finds its next path: "astar", "shortest" or "unity".')
    time_gap = _OptionalSetting("The seconds that it keeps to the one ahead, as people do: about 1. Or None.")

    def __init__(self, crowd: _Owner | None, key: int, row: int) -> None:
        self._crowd = crowd
        self._id, self._last_row = key, row

    @property
    def id(self) -> int:
        """A number that no other agent of its crowd has had, or will have."""
        return self._id

    @property
    def name(self) -> str | None:
        """Any text, for you to know it by."""
        return self._simulation.names.get(self._id)

    @name.setter
    def name(self, value: str | None) -> None:
        if value is None:
            self._simulation.names.pop(self._id, None)
        else:
            self._simulation.names[self._id] = checks.text(value, "name")

    @property
    def mesh(self) -> NavMesh:
        """The mesh that it walks on."""
        return self._type.mesh

    # Where it is

    @property
    def position(self) -> Floats:
        """In world units, `base_offset` above the ground. To change it, see `warp`, `move` and `next_position`."""
        record = self._record
        return self._point(
            STANDING if record["link"]["key"] == NONE else ALONG_LINK, record["settings"]["base_offset"]
        )

    @property
    def next_position(self) -> Floats:
        """The same as `position`. Setting it moves as `move` does; on a link, it puts the agent right there."""
        return self.position

    @next_position.setter
    def next_position(self, value: PointLike) -> None:
        frame, record = self._simulation.frame, self._record
        surface = record["surface"] if record["link"]["key"] == NONE else record["link"]["surface"]
        x, y, height = self._type.on_surface(surface, frame.point(value, "next_position"))
        if record["link"]["key"] != NONE:
            feet = height - record["settings"]["base_offset"] if frame.up else 0
            record["link"]["xy"], record["link"]["height"] = complex(x, y), feet
        else:
            self._shift(complex(x, y) - record["xy"])

    @property
    def heading(self) -> float:
        """Its yaw in degrees, up to ±180. 0 faces +z where y is up, and +x otherwise."""
        self._simulation.catch_up()
        return float(readings.headings_of(self._simulation, [self._row])[0])

    @heading.setter
    def heading(self, value: float) -> None:
        self._owner.set([self], heading=settings.CHECKS["heading"](value, "heading"))

    @property
    def velocity(self) -> Floats:
        """How it walked over the last step, in world units a second. Setting it replaces steering for one step.

        The movement of a surface that carries it does not count.
        """
        return self._vector(*VELOCITY.fields(self._record)[:2])

    @velocity.setter
    def velocity(self, value: PointLike) -> None:
        record = self._record
        record["motion"]["velocity"] = record["motion"]["momentum"] = self._on_surface(value, "velocity")
        record["motion"]["climb"], record["motion"]["is_driven"] = 0, True

    @property
    def desired_velocity(self) -> Floats:
        """What it steers for, avoidance included, in world units a second, even while `velocity` is written."""
        if not self._type.world.mesh.has_slopes:
            return self._vector(self._record["motion"]["desired"], 0.0)
        return self._vector(*readings.desired_velocity(self._simulation, self._row))

    @property
    def is_on_nav_mesh(self) -> bool:
        """False while its tile or surface is gone, and while obstacles or its mask leave it no ground at all."""
        return bool(self._record["triangle"] != NONE)

    def warp(self, position: PointLike) -> bool:
        """Jump to the mesh at or near `position`, at rest and with no path. False, and no change, if there is none."""
        simulation = self._simulation
        point = simulation.frame.point(position, "position")
        with simulation.working():
            return simulation.warp(self._row, point)

    def move(self, offset: PointLike) -> None:
        """Move by `offset` world units at once, sliding along walls, and keep the path. On a link it does nothing."""
        self._shift(self._on_surface(offset, "offset"))

    def remove(self) -> None:
        """Leave the crowd. Any other use of this handle then raises `RemovedError`."""
        if self._crowd is not None:
            self._crowd.remove_agent(self)

    # Where it is going

    def set_destination(self, goal: PointLike | DistanceField) -> bool:
        """Head for the mesh at or near `goal`. False, and no change, if there is none; True does not mean reachable.

        A goal on a moving surface rides with it. Given a `DistanceField`, the agent follows it to its nearest goal.
        """
        simulation, rows = self._simulation, np.array([self._row])
        if isinstance(goal, DistanceField):
            with simulation.working():
                return bool(simulation.follow_field(rows, goal)[0])
        goals = np.array([simulation.frame.point_as_tuple(goal, "goal")], float)
        with simulation.working():
            return bool(simulation.set_destinations(rows, goals)[0])

    @property
    def destination(self) -> Floats:
        """The goal, snapped to the mesh, or its own place if it has none. Setting it calls `set_destination`."""
        record = self._record
        if record["triangle"] == NONE:
            return np.full(self._simulation.frame.dimensions, math.inf)
        if record["goal"]["is_set"]:
            return self._point(DESTINATION)
        return self._point(STANDING if record["link"]["key"] == NONE else ALONG_LINK)

    @destination.setter
    def destination(self, goal: PointLike) -> None:
        self.set_destination(goal)

    @property
    def arrived(self) -> bool:
        """Within `stopping_distance` of a complete path's end, or settled against arrived agents with the same goal."""
        return arrived_at(self._simulation.catch_up().state, self._row)

    @property
    def stop_reason(self) -> str:
        """Why it is not on its way, in words. It is empty if it gets on, has arrived, or has no goal.

        An agent that has come no nearer to the end of its path for three seconds always has one.
        """
        return WORDS[reason_at(self._simulation.catch_up().state, self._row)]

    @property
    def has_path(self) -> bool:
        """Whether it has a path and has not arrived."""
        return bool(self._record["corridor"]["count"] > 0) and not self.arrived

    @property
    def path_pending(self) -> bool:
        """Whether it waits for a search under the crowd's `path_budget`. Meanwhile it follows the old path."""
        return bool(self._record["corridor"]["ticket"] > 0)

    @property
    def path_status(self) -> PathStatus:
        """Of the path that it follows; invalid if it has none."""
        record = self._record
        if record["corridor"]["count"] == 0:
            return PathStatus.INVALID
        return (
            PathStatus.COMPLETE if record["corridor"]["outcome"] == answers.COMPLETE else PathStatus.PARTIAL
        )

    @property
    def is_path_stale(self) -> bool:
        """Whether the mesh, its goal, or its mask or costs changed enough to matter, and no search has followed."""
        return bool(self._record["corridor"]["is_stale"] or self._record["goal"]["is_overdue"])

    @property
    def remaining_distance(self) -> float:
        """The length of `path` in world units, also while a search is pending; 0 if it has nowhere to go."""
        return float(readings.remaining_distances(self._simulation, np.array([self._row]))[0])

    @property
    def path(self) -> Path:
        """The way from here to the goal; invalid if it has nowhere to go. Setting it calls `set_path`."""
        return readings.path_of(self._simulation, self._row)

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
        simulation = self._simulation
        if not isinstance(path, Path):
            raise InvalidInputError(
                f"path must be a Path, as calculate_path returns, not {type(path).__name__}"
            )
        corners = simulation.frame.points(path.corners, "path") if len(path.corners) else np.zeros((0, 3))
        links = {segment: link._key for segment, link in path.links}
        with simulation.working():
            outcome = answers.OTHER_ISLAND if path.status else answers.COMPLETE
            return simulation.set_path(self._row, corners, links, outcome)

    def reset_path(self) -> None:
        """Drop the path and brake to a halt. On a link, it goes to the far end at once."""
        self.complete_off_mesh_link()
        drop_goals(self._simulation.state, np.array([self._row]))

    def sample_path_position(self, area_mask: int, max_distance: float) -> Hit:
        """Look `max_distance` world units along the path. The hit is true if it ends, or leaves the mask, sooner.

        The hit's `distance` is along the path.
        """
        mask = checks.integer(area_mask, "area_mask", minimum=-(2**32), maximum=2**32 - 1)
        reach = checks.number(max_distance, "max_distance", minimum=0, allow_inf=True)
        return readings.sample_path(self._simulation, self._row, mask, reach)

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
        return self._filter.clearance

    @clearance.setter
    def clearance(self, value: float | None) -> None:
        self._change_filter(clearance=settings.clearance(value))

    @property
    def climb_cost(self) -> float:
        """What each unit of height gained on foot adds to a way's cost. It changes the route, never the speed."""
        return self._filter.climb_cost

    @climb_cost.setter
    def climb_cost(self, value: float) -> None:
        self._change_filter(climb_cost=climb_cost(value))

    def get_area_cost(self, area: int | str) -> float:
        """What a unit of distance in an area costs this agent."""
        world = self._type.world
        index = world.area_names.index_of(area)
        return (self._filter.area_costs or {}).get(index, float(world.costs[index]))

    def set_area_cost(self, area: int | str, cost: float) -> None:
        """Give this agent its own cost for an area, at least 1. It changes the route, never the speed."""
        index = self._type.world.area_names.index_of(area)
        self._change_filter(area_costs={**(self._filter.area_costs or {}), index: area_cost(cost)})

    def calculate_path(self, goal: PointLike, *, method: Method = "astar") -> Path:
        """`NavMesh.calculate_path` from here, with this agent's mask, costs and clearance. It does not set off."""
        return self.mesh.calculate_path(self._on_mesh, goal, method=method, filter=self._filter)

    def raycast(self, goal: PointLike) -> Hit | None:
        """`NavMesh.raycast` from here, with this agent's mask."""
        return self.mesh.raycast(self._on_mesh, goal, filter=QueryFilter(self.area_mask))

    def find_closest_edge(self) -> Hit | None:
        """`NavMesh.find_closest_edge` from here, with this agent's mask."""
        return self.mesh.find_closest_edge(self._on_mesh, filter=QueryFilter(self.area_mask))

    # Links

    @property
    def is_on_off_mesh_link(self) -> bool:
        """Whether it is crossing a link, or waiting at its start for `complete_off_mesh_link`."""
        return bool(self._record["link"]["key"] != NONE)

    @property
    def current_off_mesh_link_data(self) -> OffMeshLinkData:
        """The link that it is on."""
        record, world = self._record, self._type.world
        if record["link"]["key"] == NONE:
            return OffMeshLinkData()
        start = self._point(LINK_START)
        return _link_data(world.links.get(int(record["link"]["key"])), start, self._on_mesh)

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
        simulation, row = self._simulation, self._row
        with simulation.working():
            simulation.agents["link"]["key"][row], simulation.agents["steering"]["dt"][row] = NONE, -1
            simulation.refresh(np.array([row]))

    def activate_current_off_mesh_link(self, activated: bool) -> None:
        """Switch the link that it is on, for everyone. It still finishes its own crossing."""
        activated = checks.flag(activated, "activated")
        link = self.current_off_mesh_link_data.owner
        if link is not None:
            link.active = activated

    @property
    def _owner(self) -> _Owner:
        if self._crowd is None:
            raise RemovedError("this agent was removed from its crowd; add a new one with add_agent")
        return self._crowd

    @property
    def _simulation(self) -> Simulation:
        return self._owner._simulation

    @property
    def _row(self) -> int:
        """The agent's row, which falls when older agents are removed."""
        handles = self._owner._agents
        if self._last_row >= len(handles) or handles[self._last_row] is not self:
            self._last_row = int(np.searchsorted(self._simulation.agents["id"], self._id))
        return self._last_row

    @property
    def _record(self) -> Records:
        """The agent's record, up to date with the edits of its mesh."""
        simulation = self._simulation
        simulation.catch_up()
        return simulation.state.agents[self._row]

    @property
    def _filter(self) -> QueryFilter:
        return self._simulation.filter_of(self._row)

    @property
    def _type(self) -> AgentType:
        return self._simulation.types[self._record["type"]]

    @property
    def _on_mesh(self) -> Floats:
        return self._point(STANDING)

    def _point(self, place: PointFields, lift: float = 0.0) -> Floats:
        """Returns a point of the record in the user's coordinates, raised by `lift`."""
        record, frame = self._record, self._simulation.frame
        (point, height, surface) = place.fields(record)
        agent_type = self._simulation.types[record["type"]]
        height += lift
        if agent_type.snapshot.poses is None:
            return frame.outward_point(point, height)
        local = np.array([(point.real, point.imag, height)])
        return frame.outward(agent_type.in_world(np.array([surface]), local)[0])

    def _vector(self, level: complex, rise: float) -> Floats:
        """Returns a vector of the agent's surface in the user's coordinates."""
        local = np.array([(level.real, level.imag, rise)])
        return self._simulation.frame.outward(
            self._type.turned(np.array([self._record["surface"]]), local)[0]
        )

    def _on_surface(self, vector: PointLike, name: str) -> complex:
        """Returns a user's vector in the plane of the agent's surface."""
        given = self._simulation.frame.point(vector, name)
        return complex(*self._type.on_surface(self._record["surface"], given, is_vector=True)[:2])

    def _corner(self, index: int) -> Floats:
        corners = self.path.corners
        return corners[index] if len(corners) > 1 else self._on_mesh

    def _shift(self, offset: complex) -> None:
        with self._simulation.working():
            if self.is_on_nav_mesh and not self.is_on_off_mesh_link:
                self._simulation.shift(self._row, complex(offset))

    def _change_filter(self, **changes: Any) -> None:
        with self._simulation.working():
            self._simulation.set_filters(np.array([self._row]), [replace(self._filter, **changes)])

    def __repr__(self) -> str:
        if self._crowd is None:
            return "<Agent, removed>"
        return f"<Agent{'' if self.name is None else f' {self.name!r}'} at {tuple(self.position.tolist())}>"


def _link_data(link: Link | None, start: Floats, end: Floats) -> OffMeshLinkData:
    if link is None:
        return OffMeshLinkData(True, False, "manual", start, end, None)
    return OffMeshLinkData(True, link.active, link.kind, start, end, link)

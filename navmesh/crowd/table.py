"""Keeps the memory behind a crowd: its agents' rows, its types and filters, and its pool of corridors."""

import threading
from collections.abc import Callable, Mapping
from operator import setitem
from typing import Any

import numpy as np

from navmesh.api.field import DistanceField
from navmesh.api.navmesh import NavMesh
from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.corridor.entries import pack_corridors
from navmesh.crowd.memory import ENTRY, STOREYS, Context, State
from navmesh.crowd.records import AGENT, PointFields, field_of
from navmesh.geometry.halfedges import NONE
from navmesh.paths.batch import START_OFF_MESH
from navmesh.query.filters import QueryFilter
from navmesh.query.runner import share
from navmesh.support.arrays import Bools, Floats, Ints, Records
from navmesh.support.interrupts import Call, atomically
from navmesh.world.world import World

_SPARE_FILTERS = 32
_LEAST_SHARE = 32768  # entries
_ROWS_A_TURN = 128  # fewer are not worth a thread
_TURNS_A_WORKER = 8
_HEADINGS = {None: (0, 1), "y": (90, -1), "z": (0, -1)}  # the yaw of the inner x axis, and its sense


class AgentTable:
    """The agents of a crowd, with the tables that their records refer to, and the means to run kernels on them."""

    def __init__(self, mesh: NavMesh) -> None:
        self.frame = mesh._world.frame
        of_x, sign = _HEADINGS[self.frame.up]
        self.state = State(heading_of_x=of_x, heading_sign=sign, ticket=1)
        self.workers, self.lock = 1, threading.RLock()  # against a thread that only watches
        self.types: list[AgentType] = []
        self.worlds: list[World] = []  # theirs, in the one order in which all crowds lock them
        self.filters: list[tuple[int, QueryFilter]] = []  # each with its type
        self.fields: list[DistanceField] = []
        self.names: dict[int, str] = {}  # by id
        self.ids_used = 0
        self.was_interrupted = False
        self.type_of(mesh)

    @property
    def agents(self) -> Records:
        """A view of the rows that are in use."""
        return self.state.agents[: self.state.count]

    def type_of(self, mesh: NavMesh) -> AgentType:
        """Returns the type of the agents on a mesh. A mesh that is new to the crowd gets a new type."""
        for agent_type in self.types:
            if agent_type.world is mesh._world:
                return agent_type
        with self.lock, mesh._world.reading():
            agent_type = AgentType(mesh, len(self.types), self.state)
            worlds = sorted([*self.worlds, mesh._world], key=id)
            atomically([(self.types.append, agent_type), (setattr, self, "worlds", worlds)])
        return self.types[-1]

    def by_type(self, rows: Ints) -> list[tuple[AgentType, Any]]:
        """Returns each type among these agents, with their places in `rows`."""
        if len(self.types) == 1:
            return [(self.types[0], slice(None))]
        numbers = self.agents["type"][rows]
        return [(self.types[number], np.flatnonzero(numbers == number)) for number in np.unique(numbers)]

    def in_world(self, place: PointFields, rows: Any, is_vector: bool = False) -> Floats:
        """Returns one point, or vector, of each of these agents in the world's inner coordinates."""
        agents = self.agents
        points = place.of(agents, rows)
        for agent_type, own in self.by_type(rows):
            if agent_type.snapshot.poses is not None:
                carry = agent_type.turned if is_vector else agent_type.in_world
                points[own] = carry(field_of(agents, place.surface)[rows][own], points[own])
        return points

    # Rows

    def append(
        self, count: int, settings: Mapping[str, Any], agent_type: AgentType, filters: list[QueryFilter]
    ) -> Ints:
        """Fills rows past the last for new agents, and returns their numbers. They count only after `admit`."""
        fresh = self.spare_rows(count)
        fresh.view(np.uint8)[:] = 0
        fresh["id"], fresh["type"] = self.ids_used + np.arange(count), agent_type.number
        fresh["filter"] = self.filter_numbers(agent_type, filters)
        fresh["corridor"]["outcome"] = START_OFF_MESH
        fresh["triangle"] = fresh["link"]["key"] = fresh["goal"]["field"] = fresh["reported"]["link"] = NONE
        for name, value in settings.items():
            fresh["settings"][name] = value
        return self.state.count + np.arange(count)

    def spare_rows(self, count: int) -> Records:
        """Returns so many rows past the last agent, growing the table if it must."""
        state = self.state
        if state.count + count > len(state.agents):
            state.resize(2 * state.count + count, "agents")
        return state.agents[state.count : state.count + count]

    def admit(self, count: int, *also: Call) -> None:
        """Counts in the agents that were appended, atomically with any other calls."""
        counted = self.state.assignments(count=self.state.count + count)
        atomically([*counted, (setattr, self, "ids_used", self.ids_used + count), *also])
        self.fit_tables()

    def remove(self, is_leaving: Bools, *also: Call) -> None:
        """Takes agents out, atomically with any other calls."""
        keys = self.agents["id"][is_leaving].tolist() if self.names else []
        whole_rows = self.agents.view(f"V{AGENT.itemsize}")  # copied as bytes, not field by field
        first = int(is_leaving.argmax())
        kept = whole_rows[first:][~is_leaving[first:]]
        moved = setitem, whole_rows, slice(first, first + len(kept)), kept
        unnamed = [(self.names.pop, key, None) for key in keys]
        atomically([moved, *self.state.assignments(count=first + len(kept)), *unnamed, *also])
        self.fit_tables()

    def fit_tables(self) -> None:
        """Sizes the working tables for the number of agents.

        The grid's size follows from that alone, so a loaded crowd meets its neighbours in the same order.
        """
        state = self.state
        state.at_least(state.count, "discs")
        state.near.at_least(state.count, "rows", "gaps", "count", "close_count")
        state.grid.at_least(state.count, "occupants")
        state.grid.at_least(STOREYS, "storeys")
        side = 2 ** max((state.count.bit_length() + 2) // 2, 2)
        if side != state.grid.side:
            state.grid.side = 0
            state.grid.renew(side * side + 2, "cell_start")
            state.groups.renew(side * side, "key", "size")
            state.grid.side = side

    # Filters and fields

    def filter_numbers(self, agent_type: AgentType, filters: list[QueryFilter]) -> list[int]:
        """Returns the numbers of these filters, and adds the new ones.

        It may renumber the others, so call it while reading.
        """
        if len(self.filters) > self.state.count + _SPARE_FILTERS:
            kept, renumbered = np.unique(self.agents["filter"], return_inverse=True)
            in_use = [self.filters[number] for number in kept]
            atomically([(setitem, self.agents, "filter", renumbered), (setattr, self, "filters", in_use)])
            self.update_costs()
        known = {entry: number for number, entry in enumerate(self.filters)}
        numbers = [known.setdefault((agent_type.number, each), len(known)) for each in filters]
        first_new, self.filters = len(self.filters), list(known)
        self.update_costs(first_new)
        return numbers

    def filter_of(self, row: int) -> QueryFilter:
        """Returns the filter of the agent in a row."""
        return self.filters[self.state.agents["filter"][row]][1]

    def update_costs(self, first: int = 0) -> None:
        """Works out the costs and margins of the filters from `first` on, for the meshes as they stand."""
        state = self.state
        if not len(state.costs) == len(state.climb_costs) == len(state.margins) == len(self.filters):
            state.resize(len(self.filters), "costs", "climb_costs", "margins")
        for number, (type_number, query_filter) in enumerate(self.filters[first:], first):
            filter = self.types[type_number].world.filter_for(query_filter)
            state.costs[number], state.margins[number] = filter.cost, filter.clearance
            state.climb_costs[number] = filter.climb
        for each in self.types:
            for worker in each.workers:
                worker.context.loaded_filter = NONE

    def number_of_field(self, field: DistanceField) -> int:
        """Returns a field's number. If the field is new, it is added, and those that nobody follows are dropped."""
        if field not in self.fields:
            followed = self.agents["goal"]["field"]
            kept = np.unique(followed[followed != NONE])
            renumbered = np.where(followed == NONE, NONE, np.searchsorted(kept, followed))
            in_use = [*(self.fields[number] for number in kept), field]
            atomically(
                [(setitem, self.agents["goal"], "field", renumbered), (setattr, self, "fields", in_use)]
            )
        return self.fields.index(field)

    # Kernels, and the pool that they write corridors in

    def run(
        self, kernel: Callable[..., int], context: Context, first: int, stop: int, *arguments: Any
    ) -> None:
        """Calls a kernel for a range of rows, with a new share of the pool whenever it stops for one."""
        needed = 0
        while (first := kernel(context, first, stop, *arguments)) < stop:
            needed = 2 * needed + 4 * len(context.mesh.alive) + _LEAST_SHARE
            self._give_pool_share(context, needed)

    def run_on_all(self, kernel: Callable[..., int], dt: float) -> None:
        """Calls a kernel of the step for every agent, on several threads if there are enough agents."""
        count = self.state.count
        turns = min(count // _ROWS_A_TURN, self.workers * _TURNS_A_WORKER) if self.workers > 1 else 1
        for agent_type in self.types:
            if turns < 2:
                self.run(kernel, agent_type.context, 0, count, dt)
            else:
                self._run_on_threads(
                    kernel, agent_type, [count * turn // turns for turn in range(turns + 1)], dt
                )

    def make_room_for_waypoints(self, count: int) -> None:
        """Packs and grows the pool of waypoints, if it has no room for so many more."""
        state = self.state
        if state.waypoints_used + count > len(state.waypoints):
            if state.waypoints_used:
                self.pack(0)
            state.resize(2 * (state.waypoints_used + count) + state.count, "waypoints")

    def pack(self, spare: int) -> None:
        """Closes the gaps between corridors, and leaves room for `spare` entries after them.

        Every thread loses its share of the pool.
        """
        state = self.state
        rows = self.agents["corridor"]["start"].argsort().astype(np.int64)
        for agent_type in self.types:
            for worker in agent_type.workers:
                worker.context.free = worker.context.free_stop = 0
        pack_corridors(state, rows, np.array(state.waypoints[: state.waypoints_used]))
        # Fresh memory takes longer to get than the packing, so the pool keeps its size while that is about right.
        used = state.entries_used
        if not used + used // 2 + spare <= len(state.entries) <= 2 * (2 * used + spare):
            entries = np.zeros(2 * used + spare, ENTRY)
            entries[:used] = state.entries[:used]
            state.entries = entries

    def _give_pool_share(self, context: Context, size: int) -> None:
        """Gives a thread so many unused entries of the pool to write corridors in."""
        state = self.state
        if context.free_stop == state.entries_used:  # its share is the last, so what is left still serves
            state.entries_used = context.free
        if state.entries_used + size > len(state.entries):
            self.pack(size * (1 + sum(len(agent_type.workers) for agent_type in self.types)))
        context.free, context.free_stop = state.entries_used, state.entries_used + size
        state.entries_used += size

    def _run_on_threads(
        self, kernel: Callable[..., int], agent_type: AgentType, bounds: list[int], dt: float
    ) -> None:
        """Shares the ranges of rows between `bounds` among threads."""
        workers, left = min(self.workers, len(bounds) - 1), list[tuple[int, int, int]]()
        if len(agent_type.workers) < workers:
            agent_type.prepare_workers(workers)

        def take_turn(worker: int, turn: int) -> None:
            row = kernel(agent_type.workers[worker].context, bounds[turn], bounds[turn + 1], dt)
            if row < bounds[turn + 1]:
                left.append((worker, row, bounds[turn + 1]))

        share(take_turn, len(bounds) - 1, workers)
        for worker, row, stop in left:  # the pool may move only while no other thread is at work
            self.run(kernel, agent_type.workers[worker].context, row, stop, dt)

"""The memory behind a crowd: its rows, its filters and its pool of routes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from navmesh.crowd.state import State
from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import NONE
from navmesh.query.filter import Filter, QueryFilter
from navmesh.query.path_batch import START_OFF_MESH
from navmesh.support.arrays import Ints, Records, spans
from navmesh.world.world import World

_SPARE_FILTERS = 32
_SPARE_POOL = 1024
_HEADINGS = {None: (0, 1), "y": (90, -1), "z": (0, -1)}  # the yaw of the inner x axis, and its sense


class Roster:
    def __init__(self, world: World) -> None:
        self.world = world
        of_x, sign = _HEADINGS[world.frame.up]
        self.state = State(heading_of_x=of_x, heading_sign=sign, loaded_filter=NONE)
        self.filter = Filter(cost=np.ones(AREA_COUNT))  # kernels load each agent's costs into it
        self.filters: list[QueryFilter] = []
        self._ids_used = 0

    @property
    def agents(self) -> Records:
        """The rows in use, as a view."""
        return self.state.agents[: self.state.count]

    def append(self, count: int, fields: Mapping[str, Any], filters: list[QueryFilter]) -> Ints:
        """Fill rows past the last for new agents, who count only after `admit`."""
        state = self.state
        rows = np.arange(state.count, state.count + count)
        if state.count + count > len(state.agents):
            state.resize(2 * state.count + count, "agents")
        fresh = state.agents[state.count : state.count + count]
        fresh[:] = np.zeros((), fresh.dtype)
        fresh["id"] = self._ids_used + np.arange(count)
        fresh["filter"] = self.numbers_of(filters)
        fresh["triangle"], fresh["link"], fresh["outcome"] = NONE, NONE, START_OFF_MESH
        for name, value in fields.items():
            fresh[name] = value
        return rows

    def admit(self, count: int) -> None:
        self.state.count += count
        self._ids_used += count

    def remove(self, row: int) -> None:
        whole_rows = self.agents.view(f"V{self.agents.itemsize}")  # copied as bytes, not field by field
        whole_rows[row:-1] = whole_rows[row + 1 :]
        self.state.count -= 1

    def numbers_of(self, filters: list[QueryFilter]) -> list[int]:
        """Where these filters are in the table. Call it while reading: it may renumber the others."""
        if len(self.filters) > self.state.count + _SPARE_FILTERS:
            kept, self.agents["filter"] = np.unique(self.agents["filter"], return_inverse=True)
            self.filters = [self.filters[number] for number in kept]
            self.price_filters()
        known = {query_filter: number for number, query_filter in enumerate(self.filters)}
        numbers = [known.setdefault(query_filter, len(known)) for query_filter in filters]
        first_new, self.filters = len(self.filters), list(known)
        self.price_filters(first_new)
        return numbers

    def price_filters(self, first: int = 0) -> None:
        """Work out the costs and margins of the filters from `first` on, for the mesh as it stands."""
        state = self.state
        if len(state.margins) != len(self.filters):
            state.resize(len(self.filters), "costs", "margins")
        for number in range(first, len(self.filters)):
            filter = self.world.filter_for(self.filters[number])
            state.costs[number], state.margins[number] = filter.cost, filter.radius
        state.loaded_filter = NONE

    def make_room(self, stages: int = 0) -> None:
        """See that so many stages fit in the pool, and some more for routes that grow."""
        state, agents = self.state, self.agents
        if state.stages_used + stages + len(state.stages) // 8 + _SPARE_POOL <= len(state.stages):
            return
        room = np.where(agents["route_size"] > 0, agents["route_room"], 0)
        starts, used = np.cumsum(room) - room, int(room.sum())
        state.stages = state.stages[spans(agents["route_start"], room)]
        state.resize(2 * (used + stages + _SPARE_POOL), "stages")
        agents["route_start"], agents["route_room"], state.stages_used = starts, room, used

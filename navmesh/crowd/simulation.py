"""Runs a crowd: the order of the kernels in a step, what each command does, and when searches are made."""

from collections.abc import Callable, Mapping
from operator import setitem
from typing import Any, Self

import numpy as np

from navmesh.api.field import DistanceField
from navmesh.api.navmesh import NavMesh
from navmesh.crowd import planning
from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.chasing import outdated_chasers, overdue_rows
from navmesh.crowd.congestion import route_round_jams
from navmesh.crowd.corridor.edits import Edits, follow_edits
from navmesh.crowd.corridor.goals import drop_goals, set_goals
from navmesh.crowd.corridor.relocation import place_agents
from navmesh.crowd.detours import seek_detours
from navmesh.crowd.link_queues import board_links
from navmesh.crowd.mesh_edits import edits_since_last_look
from navmesh.crowd.steering.corners import steer_agents
from navmesh.crowd.steering.motion import shift
from navmesh.crowd.stepping import choose_displacements, move_agents, show_discs, show_some_discs, sort_discs
from navmesh.crowd.table import AgentTable
from navmesh.errors import InvalidInputError, NavMeshError
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.tolerances import RELATIVE
from navmesh.mesh.views import surfaces_of
from navmesh.paths import batch as answers
from navmesh.query.filters import QueryFilter
from navmesh.support.arrays import Bools, Floats, Ints
from navmesh.support.interrupts import WatchedExit, atomically
from navmesh.support.locks import Held

# After an edit, up to so many agents search again at once. More than that take turns: some, or a share, in each step.
_STALE_AT_ONCE, _STALE_IN_A_STEP, _STALE_SHARE = 16, 4, 1 / 256
_MOST_BRIDGES = 4  # at a time; more gaps than that are worth a whole search
_SECONDS_BETWEEN_REROUTING = 1.0
_NO_ROWS = np.zeros(0, np.int64)


class Simulation(AgentTable):
    """A crowd's steps and commands, in inner coordinates. Call them inside `working`.

    Any of them may be interrupted at any call. So the agents' rows and corridors change only in kernels, or
    `atomically`, and all else is made anew from them afterwards.
    """

    def __init__(self, mesh: NavMesh) -> None:
        super().__init__(mesh)
        self.path_budget: int | None = None
        self.congestion_routing = False

    def working(self) -> "_Hold":
        """Returns a context that holds the meshes still, and brings the agents up to date with their edits."""
        return _Hold(self, self._follow_edits)

    def watching(self) -> "_Hold":
        """Returns a context that holds the crowd still, from any thread. It yields whether all edits are followed."""
        return _Hold(self, self._is_current)

    def catch_up(self) -> Self:
        """Brings the agents up to date with the edits of their meshes."""
        if not self._is_current():
            with self.working():
                pass
        return self

    def step(self, dt: float) -> None:
        """Moves every agent on by `dt` seconds."""
        state = self.state
        self._queue_stale_paths(max(_STALE_IN_A_STEP, int(_STALE_SHARE * state.count)))
        if self._take_flag("has_overdue_goals"):
            # Under a budget, the check would be a search beyond it.
            is_free = self.path_budget is None
            self._request(outdated_chasers(self) if is_free else overdue_rows(state))
        self.run_on_all(show_discs, dt)
        # The searches are made in one batch, with those of the agents who have just found their corridors cut.
        if self._has_work():
            bridged = self._bridge_gaps()
            self._show_again(np.concatenate([bridged, self._search_for_waiting(self.path_budget)]), dt)
        sort_discs(state)
        self.run_on_all(choose_displacements, dt)
        self.run_on_all(move_agents, dt)
        if self._take_flag("has_boarders"):
            self._steer(board_links(self))
        if self._take_flag("has_detours"):
            self.refresh(seek_detours(self))
        if self.congestion_routing and state.time % _SECONDS_BETWEEN_REROUTING < dt:
            self.refresh(route_round_jams(self))
        self._finish_command()
        state.steps += 1

    def place(self, agent_type: AgentType, rows: Ints, points: Floats) -> Bools:
        """Puts agents at the nearest points with room for them. Returns for whom there was one."""
        agents = self.state.agents
        found = np.zeros(len(rows), bool)
        reach = agent_type.world.snap_distance
        has_margin = self.state.margins[agents["filter"][rows]] > 0
        before = agents[rows] if has_margin.any() else None
        place_agents(agent_type.context, rows, points, reach, found)
        if before is None:
            return found
        # For a wide agent, the nearest point with room is where a path from that place would start.
        wide = np.flatnonzero(found & has_margin)
        for _, places, batch in planning.search(self, rows[wide], stays=True):
            chosen = wide[places]
            has_room = batch.summary[:, answers.OUTCOME] < answers.START_OFF_MESH
            roomy = batch.corners[np.append(0, batch.summary[:-1, answers.CORNER_STOP]).astype(int)]
            has_room &= np.linalg.norm(roomy - batch.ends[:, :3], axis=1) <= reach + self.state.margins.max()
            roomy = agent_type.in_world(agents["surface"][rows[chosen]], roomy)
            place_agents(agent_type.context, rows[chosen], roomy, reach, np.zeros(len(chosen), bool))
            found[chosen] = has_room
        agents[rows[~found]] = before[~found]
        return found

    def warp(self, row: int, point: Floats) -> bool:
        """Puts an agent at rest, with no goal, at the nearest point with room for it. False if there is none."""
        spare, rows = self.spare_rows(1), np.array([self.state.count])
        spare[0] = self.agents[row]
        agent_type = self.types[spare["type"][0]]
        yaw = agent_type.yaws(spare["surface"])
        if not self.place(agent_type, rows, point[None])[0]:
            return False
        drop_goals(self.state, rows)
        spare["settings"]["heading"] += self.state.heading_sign * (yaw - agent_type.yaws(spare["surface"]))
        spare["motion"], spare["link"]["key"] = 0, NONE
        self.agents[row] = spare[0]
        return True

    def set_destinations(self, rows: Ints, goals: Floats) -> Bools:
        """Gives each agent a goal, and returns whose goals were taken."""
        taken = np.zeros(len(rows), bool)
        for agent_type, own in self.by_type(rows):
            chosen, flags = rows[own], taken[own]
            self.run(
                set_goals,
                agent_type.context,
                0,
                len(chosen),
                chosen,
                goals[own],
                agent_type.world.snap_distance,
                flags,
            )
            taken[own] = flags
        self._finish_command()
        self.refresh(rows)
        return taken

    def follow_field(self, rows: Ints, field: DistanceField) -> Bools:
        """Makes agents follow a field, and returns who does. That needs no search, so nobody waits under a budget."""
        if len(rows) == 0:
            return np.zeros(0, bool)
        if any(agent_type.world is not field._world for agent_type, _ in self.by_type(rows)):
            raise InvalidInputError("an agent can follow only a field of the mesh that it walks on")
        agents, number = self.agents, self.number_of_field(field)
        taken = agents["triangle"][rows] != NONE
        rows = rows[taken & (agents["goal"]["field"][rows] != number)]
        drop_goals(self.state, rows)
        agents["goal"]["xy"][rows] = agents["xy"][rows]
        agents["goal"]["height"][rows] = agents["ground"][rows]
        agents["goal"]["surface"][rows] = agents["surface"][rows]
        atomically(
            [
                (setitem, agents["goal"]["field"], rows, number),
                (setitem, agents["goal"]["is_set"], rows, True),
            ]
        )
        self._plan(rows)
        return taken

    def set_path(self, row: int, corners: Floats, links: Mapping[int, int], outcome: int) -> bool:
        """Makes an agent follow corners of the world, and returns whether it can. See `planning.retrace`."""
        rows, agent = np.array([row]), self.agents[row]
        agent_type = self.types[agent["type"]]
        drop_goals(self.state, rows)
        if agent["triangle"] == NONE or len(corners) == 0:
            return False
        start = agent_type.on_surface(agent["surface"], corners[0])
        away = abs(complex(abs(complex(*start[:2]) - agent["xy"]), start[2] - agent["ground"]))
        is_near = away <= max(agent_type.world.snap_distance, 2 * agent["settings"]["radius"])
        if batch := is_near and planning.retrace(self, row, corners, links, outcome):
            goal, (x, y, height) = agent["goal"], batch.corners[-1]
            surface = surfaces_of(agent_type.world.mesh, batch.corridor[-1:])[0]
            goal["xy"], goal["height"], goal["surface"], goal["is_set"] = complex(x, y), height, surface, True
            planning.adopt(self, agent_type, rows, batch)
            agent["goal"]["is_set"] = agent["corridor"]["count"] > 0
            self.refresh(rows)
        return bool(agent["goal"]["is_set"])

    def set_filters(self, rows: Ints, filters: list[QueryFilter]) -> None:
        """Gives each agent a filter, and has those whose filter has changed search again."""
        agents = self.agents
        for agent_type, own in self.by_type(rows):
            places = [
                each for each in np.arange(len(rows))[own] if filters[each] != self.filter_of(rows[each])
            ]
            numbers = self.filter_numbers(agent_type, [filters[each] for each in places])
            chosen = rows[places]
            is_stale = setitem, agents["corridor"]["is_stale"], chosen, agents["goal"]["is_set"][chosen]
            atomically([(setitem, agents["filter"], chosen, numbers), is_stale])
            edits = Edits(base=agent_type.world.base, has_new_filter=True, is_everywhere=True)
            self._replan_or_stop(self._apply_edits(agent_type, edits, chosen))
        self._search_stale_paths()

    def shift(self, row: int, offset: complex) -> None:
        """Moves an agent on foot by an offset, sliding along walls."""
        self.run(shift, self.types[self.agents["type"][row]].context, row, row + 1, offset)
        self.agents["rest"]["is_resting"][row] = False
        self.refresh(np.array([row]))

    def refresh(self, rows: Ints) -> None:
        """Steers these agents after a command, so that what users read is right before the next step."""
        self._steer(rows)
        self._finish_command()

    def _steer(self, rows: Ints) -> None:
        for agent_type, own in self.by_type(rows):
            self.run(steer_agents, agent_type.context, 0, len(rows[own]), rows[own])

    def _plan(self, rows: Ints) -> None:
        planning.plan(self, rows)
        self._steer(rows)

    def _is_current(self) -> bool:
        """Returns whether the agents have followed every edit, and no call was interrupted since."""
        for agent_type in self.types:
            if agent_type.stamp != agent_type.world.mesh.version:
                return False
        return not self.was_interrupted

    def _follow_edits(self) -> None:
        """Applies the meshes' edits to the agents. After an interruption, it first makes all working memory anew."""
        if self._is_current():
            return
        if self.was_interrupted:
            for agent_type in self.types:
                agent_type.reset_memory()
            self.update_costs()
            self.fit_tables()
        # Every type looks before any agent searches.
        stale = [agent_type for agent_type in self.types if agent_type.stamp != agent_type.world.mesh.version]
        cut = [
            self._apply_edits(agent_type, edits_since_last_look(self, agent_type), None)
            for agent_type in stale
        ]
        if self.was_interrupted:
            cut += [
                self._apply_edits(agent_type, Edits(base=agent_type.world.base, has_new_filter=True), None)
                for agent_type in self.types
            ]
            context = self.types[0].context
            context.has_requests = context.has_stale_paths = context.has_gaps = context.has_detours = True
            context.has_overdue_goals = True
        self._replan_or_stop(np.unique(np.concatenate(cut)) if len(cut) > 1 else cut[0])
        for agent_type in stale:
            agent_type.stamp, agent_type.live = agent_type.world.mesh.version, agent_type.world.live
        if self.was_interrupted:
            self._steer(np.arange(self.state.count))
            self.was_interrupted = False
        self._search_stale_paths()

    def _apply_edits(self, agent_type: AgentType, edits: Edits, rows: Ints | None) -> Ints:
        """Applies edits to these agents, or with None to all of a type. Returns those whose way is cut."""
        edits.is_cut = np.zeros(self.state.count, bool)
        for first, stop in [(0, self.state.count)] if rows is None else zip(rows, rows + 1, strict=True):
            follow_edits(agent_type.context, edits, first, stop)
        return edits.is_cut.nonzero()[0]

    def _replan_or_stop(self, rows: Ints) -> None:
        """Lets agents without `auto_repath` go on if their way survives in the new triangles, and stops the rest."""
        if len(rows) == 0:
            return
        agents = self.agents
        touch = max(agent_type.world.mesh.touch for agent_type in self.types)
        old = agents[rows]
        self._plan(rows)
        slack = old["steering"]["remaining"] * 1000 * RELATIVE + 4 * touch
        is_cut = agents["steering"]["remaining"][rows] > old["steering"]["remaining"] + slack
        is_cut |= (abs(agents["corridor"]["end"][rows] - old["corridor"]["end"]) > slack) | (
            agents["corridor"]["count"][rows] == 0
        )
        drop_goals(self.state, rows[is_cut])
        agents["corridor"]["is_stale"][rows] = True

    def _search_stale_paths(self) -> None:
        self._queue_stale_paths(0)
        self._finish_command()

    def _has_work(self) -> bool:
        """Returns whether any thread has left a gap to bridge, or a request for a search."""
        for agent_type in self.types:
            for _, context in agent_type.workers:
                if context.has_gaps or context.has_requests:
                    return True
        return False

    def _take_flag(self, name: str) -> bool:
        """Returns whether any thread has set this flag of its context, and clears it in all."""
        is_set = False
        for agent_type in self.types:
            for worker in agent_type.workers:
                if getattr(worker.context, name):
                    is_set = True
                    setattr(worker.context, name, False)
        return is_set

    def _queue_stale_paths(self, most: int) -> None:
        """Requests searches for stale paths. If there are many, only the `most` that are due soonest get one."""
        if not self._take_flag("has_stale_paths"):
            return
        context = self.types[0].context
        (rows, dues) = planning.stale_rows(self.state)
        if self.path_budget is None and len(rows) > _STALE_AT_ONCE:
            rows = planning.soonest(rows, dues, most)
            context.has_stale_paths = True
        self._request(rows)

    def _request(self, rows: Ints) -> None:
        """Puts these agents in the queue for a search."""
        if len(rows):
            self.types[0].context.has_requests = True
            self.agents["corridor"]["ticket"][rows] = self.state.ticket

    def _finish_command(self) -> None:
        """Bridges the gaps that a command or step has found and, unless there is a budget, makes its searches."""
        self.state.ticket += 1
        if self._has_work():
            self._bridge_gaps()
            if self.path_budget is None:
                self._search_for_waiting(None)

    def _show_again(self, rows: Ints, dt: float) -> None:
        for agent_type, own in self.by_type(rows):
            self.run(show_some_discs, agent_type.context, 0, len(rows[own]), rows[own], dt)

    def _bridge_gaps(self) -> Ints:
        """Mends the corridors of the agents that have come to a gap, and returns their rows."""
        served = [_NO_ROWS]
        while self._take_flag("has_gaps"):
            rows = np.flatnonzero(self.agents["corridor"]["has_gap"])
            self._steer(planning.bridge(self, rows, len(served) <= _MOST_BRIDGES))
            served.append(rows)
        return np.concatenate(served)

    def _search_for_waiting(self, budget: int | None) -> Ints:
        """Searches for the agents that have waited longest, and returns their rows."""
        if not self._take_flag("has_requests"):
            return _NO_ROWS
        context, waiting = self.types[0].context, planning.waiting_rows(self.state)
        rows = waiting[:budget]
        context.has_requests = len(rows) < len(waiting)
        self._plan(rows)
        # Their new paths know of no blockers.
        if len(diverted := rows[self.agents["detour"]["until"][rows] > 0]):
            self.agents["detour"]["is_needed"][diverted], context.has_detours = True, True
        return rows


class _Hold:
    """Holds a crowd and its meshes still for a `with` block.

    However the block ends, the locks are free afterwards, and the table knows whether it was interrupted.
    """

    __slots__ = ("_begin", "_error", "_held", "_table", "watch")

    def __init__(self, table: AgentTable, begin: Callable[[], Any]) -> None:
        self._table, self._begin, self._held = table, begin, Held()
        self._error: type[BaseException] | None = BaseException
        self.watch: Any = None

    def __enter__(self) -> Any:
        self._held.take([self._table.lock])
        for world in self._table.worlds:
            world.begin_reading(world.workspaces.mine(), self._held)
        return self._begin()

    __exit__: Any = WatchedExit()

    def finish(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            self._error = error
        finally:
            self.close()

    def close(self, _: object = None) -> None:
        if self._error and not issubclass(self._error, NavMeshError):
            self._table.was_interrupted = True
        self._held.release()
        self.watch = None

"""Running a crowd: the order of the kernels in a step, and what each command does."""

from collections.abc import Mapping
from operator import setitem

import numpy as np

from navmesh.api.field import DistanceField
from navmesh.api.navmesh import NavMesh
from navmesh.crowd import planning
from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.chasing import outdated_chasers, overdue_rows
from navmesh.crowd.congestion import route_round_jams
from navmesh.crowd.corridor.edits import Edits, follow_edits
from navmesh.crowd.corridor.goals import drop_goals, set_goals
from navmesh.crowd.corridor.relocation import place
from navmesh.crowd.detours import seek_detours
from navmesh.crowd.following import edits_since_last_look
from navmesh.crowd.holding import Holding
from navmesh.crowd.link_queues import board_links
from navmesh.crowd.queueing import soonest, stale_rows, waiting_rows
from navmesh.crowd.roster import Roster
from navmesh.crowd.steering.corners import refresh
from navmesh.crowd.steering.motion import shift
from navmesh.crowd.stepping import choose_displacements, move_agents, show_discs, show_some_discs, sort_discs
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.tolerances import RELATIVE
from navmesh.mesh.views import surfaces_of
from navmesh.paths import batch as answers
from navmesh.query.filters import QueryFilter
from navmesh.support.arrays import Bools, Floats, Ints
from navmesh.support.interrupts import atomically

# After an edit, up to so many agents search again at once. More than that take turns: some, or a share, in each step.
_STALE_AT_ONCE, _STALE_IN_A_STEP, _STALE_SHARE = 16, 4, 1 / 256
_MOST_BRIDGES = 4  # at a time; more gaps than that are worth a whole search
_SECONDS_BETWEEN_REROUTING = 1.0
_NO_ROWS = np.zeros(0, np.int64)


class Simulation(Roster):
    """Commands run inside `working`.

    Any of them may be interrupted at any call. So the agents' rows and corridors change only in kernels, or
    `atomically`, and all else is made anew from them afterwards.
    """

    def __init__(self, mesh: NavMesh) -> None:
        super().__init__(mesh)
        self.path_budget: int | None = None
        self.congestion_routing = False

    def working(self) -> Holding:
        """Hold the meshes still, with every agent on them as they stand now."""
        return Holding(self, self._follow_edits)

    def watching(self) -> Holding:
        """Hold the crowd and its meshes still, from any thread. Says whether the agents have seen every edit."""
        return Holding(self, self._is_current)

    def catch_up(self) -> None:
        if not self._is_current():
            with self.working():
                pass

    def step(self, dt: float) -> None:
        state = self.state
        self._queue_stale_paths(max(_STALE_IN_A_STEP, int(_STALE_SHARE * state.count)))
        if self._take_flag("has_overdue_goals"):
            # Under a budget, the check would be a search beyond it.
            is_free = self.path_budget is None
            self._request(outdated_chasers(self) if is_free else overdue_rows(state))
        self.run_on_all(show_discs, dt)
        if (
            self._has_work()
        ):  # all in one batch, with those who have just found that an edit has cut their corridor
            self._show_again(np.concatenate([self._bridge_gaps(), self._serve(self.path_budget)]), dt)
        sort_discs(state)
        self.run_on_all(choose_displacements, dt)
        self.run_on_all(move_agents, dt)
        if self._take_flag("has_boarders"):
            self._steer(board_links(self))
        if self._take_flag("has_detours"):
            self.refresh(seek_detours(self))
        if self.congestion_routing and state.time % _SECONDS_BETWEEN_REROUTING < dt:
            self.refresh(route_round_jams(self))
        self._serve_at_once()
        state.steps += 1

    def place(self, kind: AgentType, rows: Ints, points: Floats) -> Bools:
        """Put agents at the nearest points with room for them. Says for whom there was one."""
        agents, found, reach = self.state.agents, np.zeros(len(rows), bool), kind.world.snap_distance
        has_margin = self.state.margins[agents["filter"][rows]] > 0
        before = agents[rows] if has_margin.any() else None
        place(kind.context, rows, points, reach, found)
        if before is None:
            return found
        wide = np.flatnonzero(found & has_margin)
        for _, places, batch in planning.search(self, rows[wide], stays=True):
            chosen, has_room = wide[places], batch.summary[:, answers.OUTCOME] < answers.START_OFF_MESH
            roomy = batch.corners[np.append(0, batch.summary[:-1, answers.CORNER_STOP]).astype(int)]
            has_room &= np.linalg.norm(roomy - batch.ends[:, :3], axis=1) <= reach + self.state.margins.max()
            roomy = kind.in_world(agents["surface"][rows[chosen]], roomy)
            place(kind.context, rows[chosen], roomy, reach, np.zeros(len(chosen), bool))
            found[chosen] = has_room
        agents[rows[~found]] = before[~found]
        return found

    def warp(self, row: int, point: Floats) -> bool:
        """Put an agent at rest, with no goal, at the nearest point with room for it. False if there is none."""
        spare, rows = self.spare_rows(1), np.array([self.state.count])
        spare[0] = self.agents[row]
        kind = self.types[spare["type"][0]]
        yaw = kind.yaws(spare["surface"])
        if not self.place(kind, rows, point[None])[0]:
            return False
        drop_goals(self.state, rows)
        spare["settings"]["heading"] += self.state.heading_sign * (yaw - kind.yaws(spare["surface"]))
        spare["motion"], spare["link"]["key"] = 0, NONE
        self.agents[row] = spare[0]
        return True

    def set_destinations(self, rows: Ints, goals: Floats) -> Bools:
        taken = np.zeros(len(rows), bool)
        for kind, own in self.by_type(rows):
            chosen, flags = rows[own], taken[own]
            self.run(
                set_goals, kind.context, 0, len(chosen), chosen, goals[own], kind.world.snap_distance, flags
            )
            taken[own] = flags
        self._serve_at_once()
        self.refresh(rows)
        return taken

    def follow_field(self, rows: Ints, field: DistanceField) -> Bools:
        """Following needs no search, so nobody waits under a budget."""
        if len(rows) == 0:
            return np.zeros(0, bool)
        agents, number = self.agents, self.number_of_field(field)
        taken = agents["triangle"][rows] != NONE
        rows = rows[taken & (agents["goal"]["field"][rows] != number)]
        drop_goals(self.state, rows)
        agents["goal"]["xy"][rows], agents["goal"]["height"][rows] = (
            agents["xy"][rows],
            agents["ground"][rows],
        )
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
        rows, agent = np.array([row]), self.agents[row]
        kind = self.types[agent["type"]]
        drop_goals(self.state, rows)
        if agent["triangle"] == NONE or len(corners) == 0:
            return False
        start = kind.on_surface(agent["surface"], corners[0])
        away = abs(complex(abs(complex(*start[:2]) - agent["xy"]), start[2] - agent["ground"]))
        is_near = away <= max(kind.world.snap_distance, 2 * agent["settings"]["radius"])
        if batch := is_near and planning.retrace(self, row, corners, links, outcome):
            agent["goal"]["xy"], agent["goal"]["height"] = (
                complex(*batch.corners[-1, :2]),
                batch.corners[-1, 2],
            )
            agent["goal"]["surface"], agent["goal"]["is_set"] = (
                surfaces_of(kind.world.mesh, batch.corridor[-1:])[0],
                True,
            )
            planning.adopt(self, kind, rows, batch)
            agent["goal"]["is_set"] = agent["corridor"]["count"] > 0
            self.refresh(rows)
        return bool(agent["goal"]["is_set"])

    def set_filters(self, rows: Ints, filters: list[QueryFilter]) -> None:
        agents = self.agents
        for kind, own in self.by_type(rows):
            places = [
                each for each in np.arange(len(rows))[own] if filters[each] != self.filter_of(rows[each])
            ]
            numbers = self.numbers_of(kind, [filters[each] for each in places])
            chosen = rows[places]
            is_stale = setitem, agents["corridor"]["is_stale"], chosen, agents["goal"]["is_set"][chosen]
            atomically([(setitem, agents["filter"], chosen, numbers), is_stale])
            edits = Edits(base=kind.world.base, has_new_filter=True, is_everywhere=True)
            self._mend_or_stop(self._mend(kind, edits, chosen))
        self._serve_stale_paths()

    def shift(self, row: int, offset: complex) -> None:
        self.run(shift, self.types[self.agents["type"][row]].context, row, row + 1, offset)
        self.agents["rest"]["is_resting"][row] = False
        self.refresh(np.array([row]))

    def refresh(self, rows: Ints) -> None:
        """Steer these agents after a command, so that what users read is right before the next step."""
        self._steer(rows)
        self._serve_at_once()

    def _steer(self, rows: Ints) -> None:
        for kind, own in self.by_type(rows):
            self.run(refresh, kind.context, 0, len(rows[own]), rows[own])

    def _plan(self, rows: Ints) -> None:
        planning.plan(self, rows)
        self._steer(rows)

    def _is_current(self) -> bool:
        for kind in self.types:
            if kind.stamp != kind.world.mesh.version:
                return False
        return not self.was_interrupted

    def _follow_edits(self) -> None:
        if self._is_current():
            return
        if self.was_interrupted:
            for kind in self.types:
                kind.start_afresh()
            self.price_filters()
            self.fit_tables()
        # Every type looks before any agent searches.
        stale = [kind for kind in self.types if kind.stamp != kind.world.mesh.version]
        cut = [self._mend(kind, edits_since_last_look(self, kind), None) for kind in stale]
        if self.was_interrupted:
            cut += [
                self._mend(kind, Edits(base=kind.world.base, has_new_filter=True), None)
                for kind in self.types
            ]
            context = self.types[0].context
            context.has_requests = context.has_stale_paths = context.has_gaps = context.has_detours = True
            context.has_overdue_goals = True
        self._mend_or_stop(np.unique(np.concatenate(cut)) if len(cut) > 1 else cut[0])
        for kind in stale:
            kind.stamp, kind.live = kind.world.mesh.version, kind.world.live
        if self.was_interrupted:
            self._steer(np.arange(self.state.count))
            self.was_interrupted = False
        self._serve_stale_paths()

    def _mend(self, kind: AgentType, edits: Edits, rows: Ints | None) -> Ints:
        """Mend what edits have done to these agents, or (None) to all of a type. Gives those whose way is cut."""
        edits.is_cut = np.zeros(self.state.count, bool)
        for first, stop in [(0, self.state.count)] if rows is None else zip(rows, rows + 1, strict=True):
            follow_edits(kind.context, edits, first, stop)
        return edits.is_cut.nonzero()[0]

    def _mend_or_stop(self, rows: Ints) -> None:
        """Without `auto_repath`, an agent goes on only if its way survives in the new triangles."""
        if len(rows) == 0:
            return
        agents, touch = self.agents, max(kind.world.mesh.touch for kind in self.types)
        old = agents[rows]
        self._plan(rows)
        slack = old["steering"]["remaining"] * 1000 * RELATIVE + 4 * touch
        is_cut = agents["steering"]["remaining"][rows] > old["steering"]["remaining"] + slack
        is_cut |= (abs(agents["corridor"]["end"][rows] - old["corridor"]["end"]) > slack) | (
            agents["corridor"]["count"][rows] == 0
        )
        drop_goals(self.state, rows[is_cut])
        agents["corridor"]["is_stale"][rows] = True

    def _serve_stale_paths(self) -> None:
        self._queue_stale_paths(0)
        self._serve_at_once()

    def _has_work(self) -> bool:
        """Whether any thread has left a gap or a request."""
        for kind in self.types:
            for _, context in kind.workers:
                if context.has_gaps or context.has_requests:
                    return True
        return False

    def _take_flag(self, name: str) -> bool:
        """Whether any thread has left work of this kind."""
        is_set = False
        for kind in self.types:
            for worker in kind.workers:
                if getattr(worker.context, name):
                    is_set = True
                    setattr(worker.context, name, False)
        return is_set

    def _queue_stale_paths(self, most: int) -> None:
        """Those who would soon walk into an edit go first. So many of them ask for a search."""
        if not self._take_flag("has_stale_paths"):
            return
        context, (rows, dues) = self.types[0].context, stale_rows(self.state)
        if self.path_budget is None and len(rows) > _STALE_AT_ONCE:
            rows = soonest(rows, dues, most)
            context.has_stale_paths = True
        self._request(rows)

    def _request(self, rows: Ints) -> None:
        """Put these agents in the queue for a search."""
        if len(rows):
            self.agents["corridor"]["ticket"][rows], self.types[0].context.has_requests = (
                self.state.ticket,
                True,
            )

    def _serve_at_once(self) -> None:
        self.state.ticket += 1
        if self._has_work():
            self._bridge_gaps()
            if self.path_budget is None:
                self._serve(None)

    def _show_again(self, rows: Ints, dt: float) -> None:
        for kind, own in self.by_type(rows):
            self.run(show_some_discs, kind.context, 0, len(rows[own]), rows[own], dt)

    def _bridge_gaps(self) -> Ints:
        """Mends the corridors of the agents that have come to a gap, and returns their rows."""
        served = [_NO_ROWS]
        while self._take_flag("has_gaps"):
            rows = np.flatnonzero(self.agents["corridor"]["has_gap"])
            self._steer(planning.bridge(self, rows, len(served) <= _MOST_BRIDGES))
            served.append(rows)
        return np.concatenate(served)

    def _serve(self, budget: int | None) -> Ints:
        """Searches for the agents that have waited longest, and returns their rows."""
        if not self._take_flag("has_requests"):
            return _NO_ROWS
        context, waiting = self.types[0].context, waiting_rows(self.state)
        rows = waiting[:budget]
        context.has_requests = len(rows) < len(waiting)
        self._plan(rows)
        # Their new paths know of no blockers.
        if len(diverted := rows[self.agents["detour"]["until"][rows] > 0]):
            self.agents["detour"]["is_needed"][diverted], context.has_detours = True, True
        return rows

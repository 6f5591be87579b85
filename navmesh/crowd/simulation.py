"""Running a crowd: the order of the kernels in a step, and what each command does."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

import numpy as np

from navmesh.api.field import DistanceField
from navmesh.api.navmesh import NavMesh
from navmesh.crowd import planning
from navmesh.crowd.agent_types import AgentType
from navmesh.crowd.congestion import route_round_jams
from navmesh.crowd.corridor.adoption import set_goals
from navmesh.crowd.corridor.edits import Edits, follow_edits
from navmesh.crowd.corridor.relocation import place
from navmesh.crowd.detours import seek_detours
from navmesh.crowd.following import edits_since_last_look
from navmesh.crowd.queueing import soonest, stale_rows, waiting_rows
from navmesh.crowd.roster import Roster
from navmesh.crowd.steering.corners import refresh
from navmesh.crowd.steering.links import board, link_ahead
from navmesh.crowd.steering.motion import shift
from navmesh.crowd.stepping import choose_displacements, move_agents, show_discs, sort_discs
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.tolerances import RELATIVE
from navmesh.paths import batch as answers
from navmesh.query.filters import QueryFilter
from navmesh.support.arrays import Bools, Floats, Ints

_PROGRESS = (
    *("is_resting", "has_rested", "is_resigned", "is_queueing", "is_at_link", "queued_at", "frustration"),
    *("stalled", "claim", "urgency", "needs_detour", "asks_way", "blocked_by", "detours"),
)
# After an edit, up to so many agents search again at once. More than that take turns: some, or a share, in each step.
_STALE_AT_ONCE, _STALE_IN_A_STEP, _STALE_SHARE = 16, 4, 1 / 256
_SECONDS_BETWEEN_REROUTING = 1.0


class Simulation(Roster):
    """Commands run inside `working`."""

    def __init__(self, mesh: NavMesh) -> None:
        super().__init__(mesh)
        self.path_budget: int | None = None
        self.congestion_routing = False

    @contextmanager
    def working(self) -> Iterator[None]:
        """Hold the meshes still, with every agent on them as they stand now."""
        if len(self.types) == 1:
            with self.lock, self.types[0].world.reading():
                self._follow_edits()
                yield
            return
        with self.watching():
            self._follow_edits()
            yield

    @contextmanager
    def watching(self) -> Iterator[bool]:
        """Hold the crowd and its meshes still, from any thread. Says whether the agents have seen every edit."""
        with self.lock, ExitStack() as stack:
            for world in sorted((kind.world for kind in self.types), key=id):  # one order, so no deadlock
                stack.enter_context(world.reading())
            yield all(kind.stamp == kind.world.mesh.version for kind in self.types)

    def catch_up(self) -> None:
        for kind in self.types:
            if kind.stamp != kind.world.mesh.version:
                with self.working():
                    return

    def step(self, dt: float) -> None:
        state = self.state
        self._queue_stale_paths(max(_STALE_IN_A_STEP, int(_STALE_SHARE * state.count)))
        self._serve(self.path_budget)
        self.run_on_all(show_discs, dt)
        sort_discs(state)
        self.run_on_all(choose_displacements, dt)
        self.run_on_all(move_agents, dt)
        if self._take_flag("has_boarders"):
            self._board_links()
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
        rows = rows[taken & (agents["field"][rows] != number)]
        self.drop_goals(rows)
        agents["field"][rows], agents["has_goal"][rows] = number, True
        agents["goal"][rows], agents["goal_height"][rows] = agents["xy"][rows], agents["ground"][rows]
        agents["goal_surface"][rows] = agents["surface"][rows]
        self._plan(rows)
        return taken

    def set_path(self, row: int, corners: Floats, links: Mapping[int, int], outcome: int) -> bool:
        rows, agent = np.array([row]), self.agents[row]
        kind = self.types[agent["type"]]
        self.drop_goals(rows)
        if agent["triangle"] == NONE or len(corners) == 0:
            return False
        start = kind.on_surface(agent["surface"], corners[0])
        away = abs(complex(abs(complex(*start[:2]) - agent["xy"]), start[2] - agent["ground"]))
        is_near = away <= max(kind.world.snap_distance, 2 * agent["radius"])
        if batch := is_near and planning.retrace(self, row, corners, links, outcome):
            agent["goal"], agent["goal_height"] = complex(*batch.corners[-1, :2]), batch.corners[-1, 2]
            agent["goal_surface"] = agent["surface"]
            planning.adopt(self, kind, rows, batch)
            agent["goal_surface"], agent["has_goal"] = agent["end_surface"], agent["corridor_size"] > 0
            self.refresh(rows)
        return bool(agent["has_goal"])

    def set_filters(self, rows: Ints, filters: list[QueryFilter]) -> None:
        agents = self.agents
        for kind, own in self.by_type(rows):
            places = [
                each for each in np.arange(len(rows))[own] if filters[each] != self.filter_of(rows[each])
            ]
            numbers = self.numbers_of(kind, [filters[each] for each in places])
            agents["filter"][rows[places]] = numbers
            self._mend(
                kind, Edits(base=kind.world.base, has_new_filter=True, is_everywhere=True), rows[places]
            )

    def shift(self, row: int, offset: complex) -> None:
        self.run(shift, self.types[self.agents["type"][row]].context, row, row + 1, offset)
        self.agents["is_resting"][row] = False
        self.refresh(np.array([row]))

    def drop_goals(self, rows: Ints) -> None:
        agents = self.agents
        for name in ("corridor_size", "ticket", "has_goal", "is_path_stale", *_PROGRESS):
            agents[name][rows] = 0
        agents["outcome"][rows], agents["field"][rows] = answers.START_OFF_MESH, NONE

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

    def _follow_edits(self) -> None:
        # Every type looks before any agent searches.
        stale = [kind for kind in self.types if kind.stamp != kind.world.mesh.version]
        for kind, edits in [(kind, edits_since_last_look(self, kind)) for kind in stale]:
            self._mend(kind, edits, None)

    def _mend(self, kind: AgentType, edits: Edits, rows: Ints | None) -> None:
        """Mend what edits have done to these agents, or (None) to all of a type."""
        edits.is_cut = np.zeros(self.state.count, bool)
        for first, stop in [(0, self.state.count)] if rows is None else zip(rows, rows + 1, strict=True):
            follow_edits(kind.context, edits, first, stop)
        if edits.is_cut.any():
            self._mend_or_stop(kind, np.flatnonzero(edits.is_cut))
        self._queue_stale_paths(0)
        self._serve_at_once()

    def _mend_or_stop(self, kind: AgentType, rows: Ints) -> None:
        """Without `auto_repath`, an agent goes on only if its way survives in the new triangles."""
        agents = self.agents
        old = agents[rows]
        self._plan(rows)
        slack = old["remaining"] * 1000 * RELATIVE + 4 * kind.world.mesh.touch
        is_cut = agents["remaining"][rows] > old["remaining"] + slack
        is_cut |= (abs(agents["end"][rows] - old["end"]) > slack) | (agents["corridor_size"][rows] == 0)
        self.drop_goals(rows[is_cut])
        agents["is_path_stale"][rows] = True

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
        self.agents["ticket"][rows] = self.state.ticket
        context.has_requests |= len(rows) > 0

    def _serve_at_once(self) -> None:
        self.state.ticket += 1
        if self.path_budget is None:
            self._serve(None)

    def _serve(self, budget: int | None) -> None:
        """Search for those who have waited longest."""
        if self._take_flag("has_requests"):
            waiting = waiting_rows(self.state)
            rows = waiting[:budget]
            self.types[0].context.has_requests = len(rows) < len(waiting)
            self._plan(rows)

    def _board_links(self) -> None:
        """Those who have waited longest get the free places."""
        agents = self.agents
        rows = np.flatnonzero(agents["is_at_link"])
        agents["queued_at"][rows[agents["queued_at"][rows] == 0]] = self.state.steps + 1
        loads: dict[tuple[int, int], int] = {}
        for row in rows[np.argsort(agents["queued_at"][rows], kind="stable")].tolist():
            kind = self.types[agents["type"][row]]
            key = link_ahead(kind.context, row)
            if key not in kind.world.links:
                continue
            if capacity := kind.world.states[key].spec.capacity:
                if (kind.number, key) not in loads:
                    loads[kind.number, key] = int(
                        ((agents["link"] == key) & (agents["type"] == kind.number)).sum()
                    )
                if loads[kind.number, key] >= capacity:
                    continue
                loads[kind.number, key] += 1
            board(kind.context, row)
            agents["queued_at"][row] = 0
        self._steer(rows)

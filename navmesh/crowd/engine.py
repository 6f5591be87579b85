"""Running a crowd: the order of the kernels in a step, and what each command does."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from navmesh.api.results import Path
from navmesh.crowd import planning
from navmesh.crowd.avoidance import choose_strides
from navmesh.crowd.changes import Seen, may_be_affected
from navmesh.crowd.contacts import separate
from navmesh.crowd.footing import find_footing, place
from navmesh.crowd.halfplanes import HalfPlanes
from navmesh.crowd.motion import shift, take_strides
from navmesh.crowd.neighbours import MOST_NEIGHBOURS, Neighbours, find_neighbours
from navmesh.crowd.roster import Roster
from navmesh.crowd.routes import set_goals
from navmesh.crowd.settling import Groups, settle
from navmesh.crowd.state import State
from navmesh.crowd.survey import survey
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.tolerances import RELATIVE
from navmesh.mesh.pool import Mesh
from navmesh.query import path_batch as answers
from navmesh.query.filter import Filter, QueryFilter
from navmesh.query.scratch import Scratch
from navmesh.query.workspace import Workspace
from navmesh.support.arrays import Bools, Floats, Ints, Records, spans
from navmesh.world.world import World

_NO_PROGRESS = ("is_resting", "has_rested", "is_resigned", "is_queueing", "frustration", "stalled")


class Engine(Roster):
    """Methods that take a workspace run inside `working`."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.path_budget: int | None = None
        self._tickets_served = 0
        with world.reading():
            self._seen = Seen.of(world)

    @contextmanager
    def working(self) -> Iterator[Workspace]:
        """Hold the mesh still, with every agent on it as it stands now."""
        with self.world.reading() as workspace:
            if self._seen.version != self.world.version:
                self._catch_up(workspace)
            yield workspace

    def catch_up(self) -> None:
        if self._seen.version != self.world.version:
            with self.working():
                pass

    def step(self, workspace: Workspace, dt: float) -> None:
        state, context = self.state, self._context(workspace)
        near, groups, planes = workspace.extra(Neighbours), workspace.extra(Groups), self._planes(workspace)
        near.fit(state.count)
        groups.fit(state.count)
        self._serve(workspace, self.path_budget)
        self.make_room()
        self._survey(workspace, dt)
        find_neighbours(state, near, dt)
        choose_strides(*context, near, planes, dt)
        separate(state, near, dt)
        take_strides(*context, planes, dt)
        self._survey(workspace, dt)
        self._serve_at_once(workspace)
        settle(self.world.mesh, state, near, groups)

    def place(self, workspace: Workspace, rows: Ints, points: Floats) -> Bools:
        """Put agents at the nearest points with room for them. Says for whom there was one."""
        agents, found = self.state.agents, np.zeros(len(rows), bool)
        before, reach = agents[rows], self.world.terrain.snap_distance
        points = points - np.outer(before["base_offset"] * (self.world.frame.up is not None), (0, 0, 1))
        place(*self._context(workspace), rows, points, reach, found)
        wide = np.flatnonzero(found & (self.state.margins[before["filter"]] > 0))
        for places, batch in planning.search(
            self, workspace, rows[wide], planning.places_of(agents[rows[wide]])
        ):
            chosen, has_room = wide[places], batch.summary[:, answers.OUTCOME] < answers.START_OFF_MESH
            first_corners = np.append(0, batch.summary[:-1, answers.CORNER_STOP]).astype(int)
            roomy = batch.corners[first_corners]
            has_room &= np.linalg.norm(roomy - batch.ends[:, :3], axis=1) <= reach + self.state.margins.max()
            place(*self._context(workspace), rows[chosen], roomy, reach, np.zeros(len(chosen), bool))
            found[chosen] = has_room
        agents[rows[~found]] = before[~found]
        return found

    def set_destinations(self, workspace: Workspace, rows: Ints, goals: Floats) -> Bools:
        taken = np.zeros(len(rows), bool)
        set_goals(*self._context(workspace), rows, goals, self.world.terrain.snap_distance, taken)
        self._serve_at_once(workspace)
        self.refresh(workspace, *((rows[0], rows[0] + 1) if len(rows) == 1 else (0, self.state.count)))
        return taken

    def set_path(self, workspace: Workspace, row: int, path: Path) -> bool:
        self.drop_goals(np.array([row]))
        agent = self.agents[row]
        batch = None if agent["triangle"] == NONE else planning.retrace(self, workspace, row, path)
        if batch is not None:
            planning.adopt(self, workspace, np.array([row]), batch)
            agent["goal"], agent["goal_height"] = agent["end"], batch.corners[-1, 2]
            agent["has_goal"] = agent["route_size"] > 0
            self.refresh(workspace, row, row + 1)
        return bool(agent["has_goal"])

    def set_filter(self, workspace: Workspace, row: int, query_filter: QueryFilter) -> None:
        if query_filter != self.filters[self.agents["filter"][row]]:
            self.agents["filter"][row] = self.numbers_of([query_filter])[0]
            self._reconsider(workspace, np.array([row]), None)

    def shift(self, workspace: Workspace, row: int, offset: complex) -> None:
        self.make_room()
        shift(*self._context(workspace), self._planes(workspace), row, offset)
        self.agents["is_resting"][row] = False
        self._serve_at_once(workspace)
        self.refresh(workspace, row, row + 1)

    def drop_goals(self, rows: Ints) -> None:
        for name in ("route_size", "ticket", "has_goal", "is_path_stale", *_NO_PROGRESS):
            self.agents[name][rows] = 0
        self.agents["outcome"][rows] = answers.START_OFF_MESH

    def refresh(self, workspace: Workspace, first: int, stop: int) -> None:
        """Survey these rows after a command, so that `arrived` is right before the next step."""
        survey(*self._context(workspace), first, stop, 0.0)

    def _catch_up(self, workspace: Workspace) -> None:
        before, self._seen = self._seen, Seen.of(self.world)
        self.price_filters()
        if before.base is not self._seen.base:
            self.agents["base"] = NONE
        if self.state.count:
            self._reconsider(workspace, np.arange(self.state.count), before)

    def _reconsider(self, workspace: Workspace, rows: Ints, before: Seen | None) -> None:
        """Mend what an edit of the mesh, or (None) a new filter, has done to these agents."""
        agents, mesh, is_broken = self.agents, self.world.mesh, np.zeros(len(rows), bool)
        old = agents[rows]
        find_footing(mesh, self.world.terrain.base, *self._context(workspace)[1:], rows, is_broken)
        if before is None or before.prices != self._seen.prices or len(mesh.connections):
            is_broken |= self._takes_links(old)
        agents["route_size"][rows[is_broken]] = 0
        stranded = rows[agents["triangle"][rows] == NONE]
        agents["ticket"][stranded], agents["outcome"][stranded] = 0, answers.START_OFF_MESH

        is_stale = np.ones(len(rows), bool)
        if before is not None:
            self._survey(workspace, math.inf)
            margins = self.state.margins[old["filter"]]
            is_stale = may_be_affected(before, self._seen, agents, margins, len(mesh.connections) > 0)
        is_stale = (is_stale | is_broken) & old["has_goal"] & (agents["triangle"][rows] != NONE)
        agents["is_path_stale"][rows[is_stale]] = True
        waits = old["auto_repath"] | (old["ticket"] > 0)
        asking = rows[is_stale & waits & (old["ticket"] == 0)]
        agents["ticket"][asking] = self.state.tickets + 1 + np.arange(len(asking))
        self.state.tickets += len(asking)
        if len(mending := rows[is_stale & is_broken & ~waits]):
            self._mend_or_stop(workspace, mending)
        agents["is_resting"][rows[agents["xy"][rows] != old["xy"]]] = False
        self._serve_at_once(workspace)
        self.refresh(workspace, rows[0], rows[-1] + 1)

    def _mend_or_stop(self, workspace: Workspace, rows: Ints) -> None:
        """Without `auto_repath`, an agent goes on only if its way survives in the new triangles."""
        agents = self.agents
        old = agents[rows]
        planning.plan(self, workspace, rows)
        self._survey(workspace, math.inf)
        slack = old["remaining"] * 1000 * RELATIVE + 4 * self.world.mesh.touch
        is_cut = (agents["remaining"][rows] > old["remaining"] + slack) | (
            abs(agents["end"][rows] - old["end"]) > slack
        )
        self.drop_goals(rows[is_cut | (agents["route_size"][rows] == 0)])
        agents["is_path_stale"][rows] = True

    def _takes_links(self, agents: Records) -> Bools:
        is_link = self.state.stages["kind"][spans(agents["route_start"], agents["route_size"])] >= 0
        return (
            np.bincount(
                np.repeat(np.arange(len(agents)), agents["route_size"])[is_link], minlength=len(agents)
            )
            > 0
        )

    def _serve_at_once(self, workspace: Workspace) -> None:
        if self.path_budget is None:
            self._serve(workspace, None)

    def _serve(self, workspace: Workspace, budget: int | None) -> None:
        """Search for those who have waited longest."""
        if self._tickets_served < self.state.tickets:
            tickets = self.agents["ticket"]
            waiting = np.flatnonzero(tickets)
            rows = waiting[np.argsort(tickets[waiting])][:budget]
            planning.plan(self, workspace, rows)
            if len(rows) == len(waiting):
                self._tickets_served = self.state.tickets

    def _survey(self, workspace: Workspace, dt: float) -> None:
        survey(*self._context(workspace), 0, self.state.count, dt)

    def _context(self, workspace: Workspace) -> tuple[Mesh, Filter, Scratch, State]:
        return self.world.mesh, self.filter, workspace.scratch, self.state

    def _planes(self, workspace: Workspace) -> HalfPlanes:
        planes = workspace.extra(HalfPlanes)
        planes.fit(len(self.world.mesh.twin) + len(self.state.bodies) + MOST_NEIGHBOURS)
        return planes

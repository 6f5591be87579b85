"""The crowds, agents and crowd obstacles of version 0.1.0."""

from typing import Any

import numpy as np

from navmesh.carving.cuts import Placement
from navmesh.crowd import Agent, Crowd, CrowdObstacle, OffMeshLinkData, planning
from navmesh.crowd.corridor.edits import Edits, follow_edits
from navmesh.crowd.events import skip_events
from navmesh.crowd.records import field_of
from navmesh.crowd.saved import AGENT_FIELDS
from navmesh.crowd.settings import default_acceleration
from navmesh.crowd.simulation import Simulation
from navmesh.geometry.halfedges import NONE
from navmesh.migration.records import Record, attributes
from navmesh.support.arrays import Floats, Records

_RENUMBERED = ("triangle", "generation", "filter", "remaining")
_PINNED, _LANDING = -2, -4  # kinds of stage; one at which a link starts has the link's key


class _OldCrowd(Crowd):
    def __setstate__(self, old: Any) -> None:
        self.__class__ = Crowd  # type: ignore[assignment]
        engine, mesh = old.pop("_engine"), old.pop("_mesh")
        Crowd.__init__(
            self, mesh, path_budget=engine.path_budget, avoidance_prediction_time=engine.state.horizon
        )
        self._simulation.state.time = old.pop("_time")
        vars(self).update(old)
        with self._simulation.working():
            _fill(self._simulation, engine)


def _fill(simulation: Simulation, engine: Any) -> None:
    agent_type, old = simulation.types[0], engine.state.agents[: engine.state.count]
    settings = {"enabled": True, "avoidance_mask": 0xFFFFFFFF}
    settings["has_own_acceleration"] = old["acceleration"] != default_acceleration(old["speed"])
    rows = simulation.append(
        len(old), settings, agent_type, [engine.filters[number] for number in old["filter"]]
    )
    fresh = simulation.spare_rows(len(old))
    for name in (AGENT_FIELDS.keys() & old.dtype.names) - {*_RENUMBERED}:
        field_of(fresh, AGENT_FIELDS[name])[:] = old[name]
    fresh["goal"]["anchor"], fresh["steering"]["beyond"] = old["goal"], -1
    simulation.admit(len(old))
    simulation.ids_used, state = engine._ids_used, simulation.state
    state.steps, state.ticket, agents = engine.state.steps, engine.state.tickets + 1, simulation.agents
    follow_edits(
        agent_type.context,
        Edits(base=agent_type.world.base, has_new_slots=True, is_cut=np.zeros(len(old), bool)),
        0,
        len(old),
    )
    is_current = engine._seen.values[0] == engine.world.old["version"]
    for row in rows[(old["route_size"] > 0) & (agents["triangle"] != NONE)].tolist():
        # On slopes an agent keeps to every corner that it is given.
        batch = (
            is_current
            and not agent_type.world.mesh.has_slopes
            and planning.retrace(simulation, row, *_route(engine, old[row]), old["outcome"][row])
        )
        if batch:
            planning.adopt(simulation, agent_type, rows[row : row + 1], batch)
        else:
            planning.plan(simulation, rows[row : row + 1])
    if is_current:
        agents["corridor"]["ticket"], agents["corridor"]["is_stale"] = old["ticket"], old["is_path_stale"]
    agent_type.context.has_requests = True
    simulation.refresh(rows)
    skip_events(state)


def _route(engine: Any, agent: Records) -> tuple[Floats, dict[int, int]]:
    """A line through the middles of the old corridor's portals, which is pulled taut again as it is walked."""
    mesh = engine.world.old["terrain"].mesh
    corners = [(agent["xy"], agent["ground"])]
    links = dict[int, int]()
    stages = engine.state.stages[agent["route_start"] : agent["route_start"] + agent["route_size"]][::-1]
    for index, (point, triangle, _, kind) in enumerate(stages.tolist()):
        edges = 3 * triangle + np.arange(3)
        if kind >= 0 or kind == _LANDING or index == len(stages) - 1:
            a, b, c = mesh.xy[edges] - point
            weights = np.array([(b.conjugate() * c).imag, (c.conjugate() * a).imag, (a.conjugate() * b).imag])
            links |= {len(corners): kind} if kind >= 0 else {}
            corners.append((point, weights @ mesh.height[edges] / weights.sum()))
            continue
        for edge in edges[mesh.twin[edges] // 3 == stages["triangle"][index + 1]][:1]:
            ends = [edge, mesh.twin[edge]]
            corners.append((point if kind == _PINNED else mesh.xy[ends].mean(), mesh.height[ends].mean()))
    return np.array([(point.real, point.imag, height) for point, height in corners]), links


class _OldCrowdObstacle(CrowdObstacle):
    __slots__ = ()

    def __setstate__(self, state: Any) -> None:
        self.__class__, old = CrowdObstacle, attributes(state)  # type: ignore[assignment]
        placement = Placement(*old["_placement"].values)._replace(is_faceted=False)
        self._begin(old["_world"].migrated, placement, old["_options"])
        self._stepped, self._anchor = Placement(*old["_stepped"].values), Placement(*old["_anchor"].values)
        self._holes = {} if old["_hole"] is None else {self._world: old["_hole"]}
        for name in ("_rest", "_measured_velocity", "_given_velocity"):
            setattr(self, name, old[name])
        self._was_removed = old["_is_removed"]


CLASSES = {
    **dict.fromkeys(("Engine", "Seen", "State"), Record),
    "Agent": Agent,
    "Crowd": _OldCrowd,
    "CrowdObstacle": _OldCrowdObstacle,
    "OffMeshLinkData": OffMeshLinkData,
}

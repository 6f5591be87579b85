"""What the page shows of a crowd, read in one piece while another thread may be stepping it."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from navmesh.crowd import Crowd
from navmesh.crowd.handles import readings
from navmesh.crowd.reasons import has_arrived
from navmesh.paths.batch import COMPLETE
from navmesh.support.arrays import Floats, Ints

_MOST_ASKED = 100  # agents that stand, for their reasons


class Chosen(NamedTuple):
    """The agent that was clicked."""

    row: int
    name: str
    state: str
    path: Floats
    figures: dict[str, float]


class Agents(NamedTuple):
    ids: Ints
    positions: Floats  # of their feet
    sizes: Floats  # a radius and a height for each
    arrived: int = 0
    cut_off: int = 0  # whose goal cannot be reached
    reasons: tuple[tuple[str, int], ...] = ()  # why some stand, and how many
    chosen: Chosen | None = None

    @staticmethod
    def none(dimensions: int) -> "Agents":
        return Agents(np.zeros(0, int), np.zeros((0, dimensions)), np.zeros((0, 2)))


def read_agents(crowd: Crowd, chosen: int | None) -> Agents | None:
    """None while the crowd has yet to follow an edit: to do that here would change its run."""
    simulation = crowd._simulation
    with simulation.watching() as is_current:
        if not is_current:
            return None
        agents = simulation.agents
        is_there, rows = has_arrived(agents), np.flatnonzero(agents["id"] == chosen)
        standing = np.flatnonzero(~is_there & (agents["motion"]["momentum"] == 0))[:_MOST_ASKED]
        return Agents(
            ids=np.array(agents["id"]),
            positions=simulation.frame.outward(readings.feet_of(simulation, slice(None))),
            sizes=np.column_stack([agents["settings"]["radius"], agents["settings"]["height"]]),
            arrived=int(is_there.sum()),
            cut_off=int(
                (
                    agents["goal"]["is_set"]
                    & (agents["corridor"]["outcome"] != COMPLETE)
                    & (agents["corridor"]["ticket"] == 0)
                ).sum()
            ),
            reasons=tuple(Counter(filter(None, map(readings.stop_reason, agents[standing]))).most_common()),
            chosen=_chosen(crowd, int(rows[0])) if len(rows) else None,
        )


def _chosen(crowd: Crowd, row: int) -> Chosen:
    simulation = crowd._simulation
    agent, path = simulation.agents[row], readings.path_of(simulation, row)
    walking = (
        "it has no goal"
        if not agent["goal"]["is_set"]
        else "it crosses a link"
        if agent["link"]["key"] >= 0
        else "it walks"
    )
    return Chosen(
        row,
        simulation.names.get(agent["id"]) or f"Agent {agent['id']}",
        readings.stop_reason(agent) or ("it has arrived" if has_arrived(agent) else walking),
        path.surface_points(),
        {
            "speed": abs(agent["motion"]["velocity"]),
            "to go": path.length if len(path.corners) else 0,
            "radius": agent["settings"]["radius"],
        },
    )

"""Working out whose way an edit of the mesh may have cut or opened."""

from typing import Any, NamedTuple

import numpy as np

from navmesh.carving.cuts import Cut
from navmesh.mesh.pool import Mesh
from navmesh.query.path_batch import COMPLETE
from navmesh.support.arrays import Bools, Floats, Records
from navmesh.world.world import World


class Seen(NamedTuple):
    """The mesh as a crowd last saw it."""

    version: int
    base: Mesh
    cuts: dict[int, Cut]
    prices: Any  # area costs and links: a change of these can matter anywhere

    @staticmethod
    def of(world: World) -> "Seen":
        prices = world.costs.tolist(), sorted(set(world.mesh.connections["link"].tolist()))
        return Seen(world.version, world.terrain.base, dict(world.terrain.cuts), prices)


def may_be_affected(before: Seen, after: Seen, agents: Records, margins: Floats, has_links: bool) -> Bools:
    """Whether a way through a changed place could cost less than each agent's own, or be its own.

    The agents' surveys must reach their goals.
    """
    if has_links or before.prices != after.prices:
        return np.ones(len(agents), bool)
    affected = (agents["outcome"] != COMPLETE) | (agents["end"] != agents["goal"])
    bound = agents["remaining"] + agents["surcharge"] + 2 * margins
    for key in before.cuts.keys() | after.cuts.keys():
        old, new = before.cuts.get(key), after.cuts.get(key)
        for cut in () if old is new else (old, new):
            if cut is not None and len(cut.segments):
                center = cut.segments.mean()
                radius = np.abs(cut.segments - center).max()
                affected |= (
                    np.abs(agents["xy"] - center) + np.abs(agents["end"] - center) - 2 * radius <= bound
                )
    return affected

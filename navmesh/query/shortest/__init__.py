"""The method "shortest": interval search, and the hub labels that `prepare()` builds."""

from navmesh.query.shortest.preparation import Preparation, prepare
from navmesh.query.shortest.solving import shortest_solver

__all__ = ["Preparation", "prepare", "shortest_solver"]

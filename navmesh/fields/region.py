"""The triangles that a field's search is set up on, so that one with a `max_cost` costs only what it covers."""

import math

import numpy as np

from navmesh.geometry.halfedges import WALL, triangle_of
from navmesh.kernels import kernel, subkernel
from navmesh.mesh.pool import Mesh
from navmesh.query.filters import ANY_COST, Filter, across, cost_of
from navmesh.support.arrays import Flags, Int32s, Ints

_LEAST_GROWTH = 256  # triangles


class Region:
    """Some of the triangles that a filter allows. It starts empty."""

    def __init__(self, mesh: Mesh, filter: Filter) -> None:
        self._mesh, self._filter = mesh, filter
        self.triangles = np.zeros(0, np.int32)  # in order
        self.holds = np.zeros(len(mesh.alive), bool)  # by slot

    def cover_mesh(self) -> None:
        self.holds = self._mesh.alive.astype(bool) & (self._filter.cost[self._mesh.area] < math.inf)
        self.triangles = np.flatnonzero(self.holds).astype(np.int32)

    def grow_from(self, seeds: Ints) -> None:
        """Add these triangles, and then the ground that leads to them, until the region is three times as large."""
        links = np.sort(np.asarray(self._mesh.connections)[["landing", "triangle"]], order="landing")
        added = np.empty(len(seeds) + max(2 * len(self.triangles), _LEAST_GROWTH), np.int32)
        ends = links["landing"].copy(), links["triangle"].copy()
        count = _flood(self._mesh, self._filter, *ends, seeds.astype(np.int32), self.holds, added)
        self.triangles = np.sort(np.concatenate([self.triangles, added[:count]]))


@kernel
def _flood(
    mesh: Mesh, filter: Filter, landings: Int32s, entries: Int32s, seeds: Int32s, holds: Flags, added: Int32s
) -> int:
    """Fill `added` breadth first, going backward along the links, which are sorted by landing. Gives its count."""
    count = done = 0
    for seed in seeds:
        count = _add(mesh, filter, seed, holds, added, count)
    while done < count < len(added):
        triangle, done = added[done], done + 1
        for edge in range(3 * triangle, 3 * triangle + 3):
            twin = across(mesh, filter, edge, ANY_COST)
            if twin != WALL:
                count = _add(mesh, filter, triangle_of(twin), holds, added, count)
        link = np.searchsorted(landings, triangle)
        while link < len(landings) and landings[link] == triangle:
            count, link = _add(mesh, filter, entries[link], holds, added, count), link + 1
    return count


@subkernel
def _add(mesh: Mesh, filter: Filter, triangle: int, holds: Flags, added: Ints, count: int) -> int:
    if holds[triangle] or count == len(added) or cost_of(mesh, filter, triangle) == math.inf:
        return count
    holds[triangle], added[count] = True, triangle
    return count + 1

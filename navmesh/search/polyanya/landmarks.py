"""Exact walking distances from a few far-flung wall vertices, measured when a mesh is first asked."""

import math
import weakref
from typing import NamedTuple

import numpy as np

from navmesh.geometry.halfedges import triangle_of
from navmesh.kernels import kernel
from navmesh.mesh.pool import LANDMARKS, Mesh
from navmesh.query.filter import EVERYWHERE, Filter
from navmesh.query.scratch import Scratch
from navmesh.search.landmarks import most_remote
from navmesh.search.polyanya.heuristic import LARGEST
from navmesh.search.polyanya.intervals import add_source, run
from navmesh.search.polyanya.memory import Search, begin
from navmesh.search.polyanya.visibility import Visibility
from navmesh.support.arrays import Ints
from navmesh.support.locks import ProcessLock


class Landmarks(NamedTuple):
    table: Ints  # by the mesh's `landmark_row`; empty for a small mesh
    unit: float


NO_LANDMARKS = Landmarks(np.zeros((0, LANDMARKS), np.int32), 1.0)
_known: "weakref.WeakKeyDictionary[Mesh, Landmarks]" = weakref.WeakKeyDictionary()
_lock = ProcessLock()


def landmarks_of(ground: Mesh) -> Landmarks:
    """The table of an unedited mesh. Obstacles and masks only lengthen walks, so it bounds those too."""
    if len(ground.landmarks) == 0 or not ground.is_as_built:
        return NO_LANDMARKS
    if ground not in _known:
        with _lock():
            if ground not in _known:
                _known[ground] = measure_all(ground)
    return _known[ground]


def measure_all(ground: Mesh) -> Landmarks:
    vertices = np.flatnonzero(ground.vertex == np.arange(len(ground.vertex)))
    islands = ground.island[vertices // 3]
    scratch, visibility, search = Scratch(), Visibility(), Search(is_flood=True, cost_limit=math.inf)
    scratch.fit(ground)
    visibility.fit(ground)
    visibility.stamp = 1  # no triangle holds a goal
    distances = np.empty((LANDMARKS, len(vertices)))
    remoteness = np.abs(ground.xy[vertices] - ground.xy[vertices].mean())
    for column, row in enumerate(distances):
        sources = vertices[most_remote(np.where(ground.on_wall[vertices], remoteness, -1), islands)]
        while True:
            search.fit(ground, scratch)
            scratch.visited.stack[: len(sources)] = sources
            _flood(ground, EVERYWHERE, scratch, visibility, search, len(sources))
            if not search.is_full:
                break
        arrivals = search.arrivals[vertices]
        if (arrivals["stamp"] != search.stamp).any():
            return NO_LANDMARKS  # a vertex of slivers too thin to see through; straight lines still hold
        row[:] = arrivals["cost"]
        remoteness = np.minimum(remoteness, row) if column else row
    unit = distances.max() / LARGEST
    return Landmarks(np.ascontiguousarray(np.rint(distances.T / unit), np.int32), unit)


@kernel
def _flood(
    mesh: Mesh, filter: Filter, scratch: Scratch, visibility: Visibility, search: Search, sources: int
) -> None:
    begin(search, scratch, math.inf)
    for place in range(sources):
        add_source(
            search, scratch, triangle_of(scratch.visited.stack[place]), mesh.xy[scratch.visited.stack[place]]
        )
    run(mesh, filter, scratch, visibility, search)

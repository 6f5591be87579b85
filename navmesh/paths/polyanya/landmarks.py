"""Exact walking distances from a few far-flung wall vertices, measured as the searches come to need them.

Obstacles and masks only lengthen walks, so the distances on an unedited mesh bound those too. They speed a
search up, and never change the cost that it finds.
"""

import math
import weakref
from typing import NamedTuple

import numpy as np

from navmesh.geometry.halfedges import triangle_of
from navmesh.kernels import kernel
from navmesh.mesh.pool import LANDMARKS, Mesh
from navmesh.paths.landmarks import LARGEST, next_landmarks
from navmesh.paths.polyanya.intervals import add_source, run
from navmesh.paths.polyanya.memory import Search, begin
from navmesh.paths.polyanya.visibility import Visibility
from navmesh.query.filters import EVERYWHERE, Filter
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Floats, Ints
from navmesh.support.locks import ProcessLock

# Work is counted in steps from one triangle to the next.
_FIRST_TRIANGLES = 150_000  # the first query measures as many landmarks as flood this many triangles in all,
_FIRST_STEPS = 3_000_000  # unless that takes more steps than this
_SEARCH_SHARE = 0.1  # of a flood's steps, that searches take before the next landmark is worth measuring
_SPARE_RANGE = 1.25  # later landmarks may be farther from some vertex than the first is from any


class Landmarks(NamedTuple):
    table: Ints  # by the mesh's `landmark_row`. Columns still to be measured repeat the first
    unit: float
    measured: int
    allowance: float  # the steps that searches may take before they ask for another


_NONE = Landmarks(np.zeros((0, LANDMARKS), np.int16), 1.0, 0, math.inf)
_known: "weakref.WeakKeyDictionary[Mesh, Landmarks]" = weakref.WeakKeyDictionary()
_lock = ProcessLock()


def provide_landmarks(ground: Mesh, search: Search) -> None:
    """Give a search the best table for an unedited mesh, with one more landmark if it has used up its allowance."""
    landmarks = _NONE
    if len(ground.landmarks) > 0 and ground.is_as_built:
        if ground not in _known:
            measure(ground, _FIRST_TRIANGLES // ground.base_count, _FIRST_STEPS)
        elif search.allowance < 0 and search.landmarks is _known[ground].table:
            measure(ground, _known[ground].measured + 1)
        landmarks = _known[ground]
    if search.landmarks is not landmarks.table:
        search.landmarks, search.landmark_unit = landmarks.table, landmarks.unit
        search.allowance = landmarks.allowance


def measure(ground: Mesh, count: int = LANDMARKS, most_steps: float = math.inf) -> None:
    """Measure landmarks until there are `count`, or the next would take the work past `most_steps`."""
    with _lock():
        known = _known.get(ground) or Landmarks(_NONE.table.copy(), 1.0, 0, ground.base_count)
        corners = np.flatnonzero(ground.vertex == np.arange(len(ground.vertex)))
        scratch, visibility, search = Scratch(), Visibility(), Search(is_flood=True, cost_limit=math.inf)
        scratch.fit(ground)
        visibility.fit(ground)
        visibility.stamp = 1  # no triangle holds a goal
        while known.measured < count and known.allowance < math.inf and search.step_count <= most_steps:
            nearest = known.table[:, : known.measured].min(axis=1).astype(float) if known.measured else None
            sources = next_landmarks(ground, corners, nearest, on_walls=True)
            while True:
                search.fit(ground, scratch)
                scratch.visited.stack[: len(sources)] = sources
                _flood(ground, EVERYWHERE, scratch, visibility, search, len(sources))
                if not search.is_full:
                    break
            arrivals, most_steps = search.arrivals[corners], most_steps - search.step_count
            if (arrivals["stamp"] == search.stamp).all():
                known = _with_column(known, arrivals["cost"], search.step_count)
            else:  # a vertex of slivers too thin to see through; straight lines still hold
                known = _NONE
        _known[ground] = known


def _with_column(known: Landmarks, distances: Floats, steps: int) -> Landmarks:
    """Capping distances keeps their differences true bounds."""
    unit = known.unit if known.measured else distances.max() * _SPARE_RANGE / LARGEST
    column = np.rint(np.minimum(distances / unit, LARGEST)).astype(np.int16)
    table = known.table.copy() if known.measured else np.repeat(column[:, None], LANDMARKS, axis=1)
    table[:, known.measured] = column
    is_last = known.measured + 1 == LANDMARKS
    return Landmarks(table, unit, known.measured + 1, math.inf if is_last else _SEARCH_SHARE * steps)


@kernel
def _flood(
    mesh: Mesh, filter: Filter, scratch: Scratch, visibility: Visibility, search: Search, sources: int
) -> None:
    begin(search, scratch, math.inf)
    for place in range(sources):
        add_source(
            search, scratch, triangle_of(scratch.visited.stack[place]), mesh.xy[scratch.visited.stack[place]]
        )
    run(mesh, filter, scratch, visibility, search, math.inf)

"""One thread's working memory for path queries."""

import math
import weakref
from typing import Any

import numpy as np

from navmesh.kernels import Bundle, part, scalar
from navmesh.mesh.mesh import Mesh
from navmesh.paths.astar import AStar
from navmesh.paths.batch import PathBatch
from navmesh.paths.clusters import MOST_TRIANGLES
from navmesh.paths.heuristic import Heuristic, LinkSurvey
from navmesh.paths.landmarks.measuring import SLICE
from navmesh.paths.landmarks.store import NO_LANDMARKS, NO_TILE_LANDMARKS
from navmesh.paths.landmarks.table import LARGEST
from navmesh.paths.overlay import Overlay
from navmesh.paths.polyanya import IntervalSearch
from navmesh.paths.refraction import Leg
from navmesh.paths.slopes.search import SlopeSearch
from navmesh.paths.visibility import Visibility
from navmesh.paths.wavefronts import Fronts
from navmesh.query.filters import Filter
from navmesh.query.scratch import Scratch

_REPORTED_WORK = SLICE / 2  # searches tell the store of landmarks of their work once they have done this much
_NOTABLE_SAVING = 0.005 * LARGEST  # by links that the landmarks do not know, in the steps of their table


class SingleQuery:
    """A batch of one row, which spares a single call the cost of making one."""

    def __init__(self) -> None:
        self.batch = PathBatch.of(np.zeros((1, 6)), 0.0)


class PathMemory(Bundle):
    """The memory of every search, and what they need to know of the mesh and the filter at hand."""

    stretch: float = scalar(float)  # how many times the cheapest a path may cost
    bound: float = scalar(float)  # no path costs less, seen from above; inf if the one at hand is proved
    nearest_guessed: float = scalar(float)  # a goal nearer than this gets no quick search over unequal costs
    is_small: bool = scalar(bool)  # nor does a mesh that would fit in one cluster
    is_mostly_cheap: bool = scalar(bool)  # most of the ground costs the least, so many ways are direct
    most_work: float = scalar(float)  # a batch pauses once the heuristic has counted this much
    heuristic: Heuristic = part(Heuristic)
    astar: AStar = part(AStar)
    overlay: Overlay = part(Overlay)
    intervals: IntervalSearch = part(IntervalSearch)
    visibility: Visibility = part(Visibility)
    fronts: Fronts = part(Fronts)
    leg: Leg = part(Leg)
    coarse: SlopeSearch = part(SlopeSearch)
    fine: SlopeSearch = part(SlopeSearch)

    def __init__(self) -> None:
        super().__init__()
        self.intervals.heuristic = self.fronts.heuristic = self.overlay.heuristic = self.heuristic
        self.coarse.costs.graph.is_coarse = True
        self.has_grown = False
        self._state: tuple[Any, ...] = ()
        self._slots = self._connections = -1
        self._surveys: weakref.WeakKeyDictionary[Filter, tuple[Any, Any, LinkSurvey]] = (
            weakref.WeakKeyDictionary()
        )

    def fit(self, mesh: Mesh, filter: Filter, scratch: Scratch) -> None:
        """Gets ready for queries on this mesh as it stands, with this filter."""
        landmark_store = mesh.landmark_store
        state = mesh, filter, mesh.version, landmark_store and landmark_store.version
        if state == self._state:
            return
        if len(mesh.alive) > self._slots or len(mesh.connections) > self._connections:
            self._slots, self._connections = len(mesh.alive), len(mesh.connections)
            self.grow(mesh, scratch)
        if mesh.has_slopes and (state[0], state[2]) != self._state[:3:2]:
            self.coarse.forget(mesh)
            self.fine.forget(mesh)
        # It has gone on counting while no store listened.
        self.heuristic.work = min(self.heuristic.work, _REPORTED_WORK)
        self.is_small = (
            mesh.base_count <= MOST_TRIANGLES and int(np.count_nonzero(mesh.alive)) <= MOST_TRIANGLES
        )
        self.is_mostly_cheap = bool(
            landmark_store and not filter.is_uniform and landmark_store.is_mostly_cheap(filter)
        )
        self.astar.landmarks = landmark_store.tile_landmarks if landmark_store else NO_TILE_LANDMARKS
        self.overlay.follow(mesh, filter)
        landmarks = landmark_store.landmarks_for(filter) if landmark_store else NO_LANDMARKS
        # The table of connections is a new array after each change.
        connections, surveyed, links = self._surveys.get(filter, (None, None, None))
        holds = connections is mesh.connections and surveyed is landmarks
        if not (holds and links is self.heuristic.links):
            self.heuristic.follow(mesh, filter, landmarks, links if holds else None)
            self._surveys[filter] = mesh.connections, landmarks, self.heuristic.links
        self._has_new_links = (
            self.heuristic.links.saving > _NOTABLE_SAVING * landmarks.unit and not filter.clearance
        )
        is_worth_reporting = landmark_store and (
            self._has_new_links or not landmark_store.is_measured(filter)
        )
        self.most_work, self._state = _REPORTED_WORK if is_worth_reporting else math.inf, state

    def grow(self, mesh: Mesh, scratch: Scratch) -> None:
        """Makes room for this mesh, and more of whatever the last search ran out of."""
        self.astar.fit(mesh)
        self.visibility.fit(mesh)
        self.intervals.fit(mesh, scratch)
        self.fronts.fit(mesh)
        steps = max(len(self.fronts.fronts), len(self.leg.triangles))
        if self.overlay.is_full:
            has_room_for_clusters = (
                len(self.overlay.clusters.cluster_of) >= len(mesh.alive) and not self.overlay.clusters.is_full
            )
            steps *= 2 if has_room_for_clusters else 1
            self.overlay.grow(mesh)
        self.leg.fit(scratch, steps)

    def shrink(self, mesh: Mesh) -> None:
        """Frees the memory that a large search over slopes took."""
        self.has_grown = False
        self.coarse.shrink(mesh)
        self.fine.shrink(mesh)

    def resume(self, mesh: Mesh, filter: Filter, scratch: Scratch, batch: PathBatch) -> None:
        """Does what a batch has paused for, which is to make room or to measure landmarks, and lets it go on."""
        batch.is_paused, batch.is_full = False, batch.is_full or batch.done < len(batch.ends)
        if self.intervals.is_full or self.fronts.is_full or self.overlay.is_full:
            self.grow(mesh, scratch)
        elif self.coarse.is_full or self.fine.is_full:
            self.coarse.grow()
            self.fine.grow()
            self.has_grown = True
        else:
            work, self.heuristic.work = self.heuristic.work, 0
            mesh.landmark_store.measure_some(filter, work, self._has_new_links)

"""Measures the landmarks' distances, by floods that can be paused."""

import itertools
import math
from collections.abc import Callable, Generator
from typing import TypeAlias, TypeVar

import numpy as np

from navmesh.geometry.areas import AREA_COUNT
from navmesh.geometry.halfedges import NONE, WALL, triangle_of
from navmesh.geometry.plane import lerp
from navmesh.kernels import kernel
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import contains, label_fan
from navmesh.paths import polyanya, wavefronts
from navmesh.paths.landmarks.table import (
    LANDMARKS,
    LARGEST,
    Landmarks,
    UncarvedMesh,
    farthest_corners,
    locate,
    number_vertices,
)
from navmesh.paths.polyanya import IntervalSearch, begin
from navmesh.paths.visibility import Visibility
from navmesh.paths.wavefronts import STEPS_A_FRONT, Fronts
from navmesh.query.filters import Filter, cost_of
from navmesh.query.reachability import mark_triangles
from navmesh.query.scratch import Scratch
from navmesh.support.arrays import Flags, Floats, Int32s, Int64s, Ints, Records

_Result = TypeVar("_Result")
# Work that yields after about each SLICE: a table if it has a new one, or else None.
Steps: TypeAlias = Generator[Landmarks | None, None, _Result]

SLICE = 20_000  # steps from one triangle to the next
_TOLERANCE = 0.004  # of a flood over unequal costs
_SPARE_RANGE = 1.25  # later landmarks may be farther from some vertex than the first is from any
_numbers = itertools.count(1)


def measure_landmarks(
    mesh: Mesh, links: Records, filter: Filter, paint: Callable[[], Steps[UncarvedMesh]] | None
) -> Steps[None]:
    """Returns a generator that measures a filter's landmarks, and yields a better table after each landmark.

    Over ground of one cost they know no mask, and so serve every filter. `links` are the connections that they are to
    know, and `paint` builds the ground if the mesh's base will not do. The steps hold nothing that obstacles or links
    change, so such edits may come between them.
    """
    rate = np.ones(AREA_COUNT) if filter.is_uniform else filter.cost / filter.cheapest
    is_open = np.isfinite(rate[mesh.area[links["triangle"]]] + rate[mesh.area[links["landing"]]])
    links = links[is_open & np.isfinite(filter.cost[links["area"]])]
    modifier = np.where(links["cost_modifier"] < 0, filter.cost[links["area"]], links["cost_modifier"])
    links["length"] = links["length"] * modifier / filter.cheapest
    links["cost_modifier"], links["area"] = 1, rate.argmin()
    links["triangle"], links["landing"] = mesh.parent[links["triangle"]], mesh.parent[links["landing"]]
    base = (mesh.base or mesh).shallow_copy()
    base.landmark_store, base.is_as_built = None, (mesh.base or mesh).is_as_built
    return _measure(base, Filter(cost=rate, cheapest=1, is_uniform=filter.is_uniform), links, paint)


def _measure(
    base: Mesh, rates: Filter, links: Records, paint: Callable[[], Steps[UncarvedMesh]] | None
) -> Steps[None]:
    """Prepares the mesh, and then floods it from each landmark in turn."""
    whole, sources = (yield from paint()) if paint else (base, None)
    uncarved, scratch, is_base = _bare_copy(whole), Scratch(), sources is None
    if is_base and not base.is_as_built:  # tiles may come and go, and take the base's slots
        uncarved.xy, uncarved.area, sources = uncarved.xy.copy(), uncarved.area.copy(), base.source
    scratch.fit(uncarved)
    _wall_off_forbidden(uncarved, rates)
    rows, corners = number_vertices(uncarved)
    tolerance = 0 if rates.is_uniform else _TOLERANCE
    kept = Mesh(xy=uncarved.xy, twin=uncarved.twin, area=uncarved.area, vertex=rows, touch=base.touch)
    landmarks = Landmarks(uncarved=kept, rate=rates.cost, tolerance=tolerance, is_base=is_base)
    if sources is not None:
        _index_sources(landmarks, uncarved, sources, len(base.alive))
    yield None
    _lay_links(base, landmarks, uncarved, links)
    components = np.full(len(uncarved.alive), NONE, np.int32)
    _label_components(uncarved, rates, scratch, components)
    yield None

    flood = _PolyanyaFlood() if rates.is_uniform else _WavefrontFlood()
    nearest = None
    for lane in range(LANDMARKS if len(corners) else 0):
        seeds = farthest_corners(uncarved.xy, corners, components[corners // 3], nearest)
        costs = yield from flood.costs(uncarved, rates, scratch, seeds, corners)
        if (
            not 0 < costs.max() < math.inf
        ):  # a vertex of slivers too thin to see through; straight lines still hold
            return
        nearest = costs if nearest is None else np.minimum(nearest, costs)
        landmarks = landmarks.shallow_copy()
        landmarks.unit = landmarks.unit or costs.max() * _SPARE_RANGE / LARGEST
        distances = np.empty((len(corners), LANDMARKS), np.int16) if lane == 0 else landmarks.distances.copy()
        distances[:, lane:] = np.rint(np.minimum(costs / landmarks.unit, LARGEST))[:, None]
        landmarks.distances, landmarks.number = distances, next(_numbers)
        yield landmarks


def _bare_copy(mesh: Mesh) -> Mesh:
    """Returns a mesh with the same triangles and its own topology, and with no links or dead ends."""
    slots = len(mesh.alive)
    copy = mesh.shallow_copy()
    copy.twin, copy.alive = mesh.twin.copy(), mesh.alive.copy()
    copy.renew(3 * slots, "vertex", "on_wall")
    copy.renew(slots, "pins")
    copy.outlet, copy.first_connection = np.full((2, slots), NONE, np.int32)
    return copy


def _index_sources(landmarks: Landmarks, uncarved: Mesh, sources: Ints, source_count: int) -> None:
    """Gives the landmarks what `locate` needs where their mesh is not the pool's base."""
    live = np.flatnonzero(uncarved.alive)
    landmarks.sources = np.where(uncarved.alive, sources, NONE)
    landmarks.piece_of = np.full(source_count, NONE, np.int32)
    landmarks.piece_of[sources[live]] = live
    landmarks.renew(1 << len(live).bit_length(), "hints")


def _lay_links(base: Mesh, landmarks: Landmarks, uncarved: Mesh, links: Records) -> None:
    """Gives the ground each link that fits its triangles, both ways, and tells the landmarks which they know."""
    uncarved.connections, fits = links.copy(), np.zeros(len(links), bool)
    _locate_links(base, landmarks, uncarved, fits)
    onward, known = np.array(uncarved.connections[fits]), links[fits]
    back = onward.copy()
    back["first"], back["last"] = onward["first"] + onward["offset"], onward["last"] + onward["offset"]
    back["offset"], back["triangle"], back["landing"] = (
        -onward["offset"],
        onward["landing"],
        onward["triangle"],
    )
    uncarved.connections = np.concatenate([onward, back], dtype=links.dtype)
    _chain_connections(uncarved)
    known["triangle"], known["landing"] = base.source[known["triangle"]], base.source[known["landing"]]
    landmarks.links = known[np.argsort(known["link"], kind="stable")]


class _PolyanyaFlood:
    """Measures exact distances over ground of one cost."""

    def __init__(self) -> None:
        self._visibility, self._search = Visibility(), IntervalSearch(is_flood=True, cost_limit=math.inf)

    def costs(
        self, uncarved: Mesh, rates: Filter, scratch: Scratch, seeds: Ints, corners: Ints
    ) -> Steps[Floats]:
        """Yields after each slice of work, and returns the cost from the nearest seed to each corner."""
        visibility, search = self._visibility, self._search
        visibility.fit(uncarved)
        visibility.stamp = 1  # no triangle holds a goal
        while True:
            search.fit(uncarved, scratch)
            is_first = True
            while not _spread_cones(uncarved, rates, scratch, visibility, search, seeds, is_first):
                is_first = False
                yield None
            if not search.is_full:
                arrivals = search.arrivals[corners]
                return np.where(arrivals["stamp"] == search.stamp, arrivals["cost"], math.inf)


class _WavefrontFlood:
    """Measures lower bounds over unequal costs."""

    def __init__(self) -> None:
        self._fronts = Fronts()

    def costs(
        self, uncarved: Mesh, rates: Filter, scratch: Scratch, seeds: Ints, corners: Ints
    ) -> Steps[Floats]:
        fronts = self._fronts
        while True:
            fronts.fit(uncarved, 4 * len(uncarved.alive))
            fronts.vertex_costs, is_first = np.full(len(uncarved.twin), math.inf), True
            while not _spread_fronts(uncarved, rates, scratch, fronts, seeds, is_first):
                is_first = False
                yield None
            if not fronts.is_full:
                return fronts.vertex_costs[corners]


@kernel
def _spread_cones(
    mesh: Mesh,
    filter: Filter,
    scratch: Scratch,
    visibility: Visibility,
    search: IntervalSearch,
    seeds: Int64s,
    is_first: bool,
) -> bool:
    """Runs the interval search for one slice of work. Returns True once the flood is over."""
    if is_first:
        begin(search, scratch, math.inf)
        for index in range(len(seeds)):
            polyanya.add_source(search, scratch, triangle_of(seeds[index]), mesh.xy[seeds[index]])
    return polyanya.run(mesh, filter, scratch, visibility, search, float(search.step_count + SLICE // 2))


@kernel
def _spread_fronts(
    mesh: Mesh, filter: Filter, scratch: Scratch, fronts: Fronts, seeds: Int64s, is_first: bool
) -> bool:
    """Runs the wavefronts for one slice of work. Returns True once the flood is over."""
    if is_first:
        wavefronts.begin(fronts, math.inf, _TOLERANCE)
        for index in range(len(seeds)):
            wavefronts.add_source(fronts, triangle_of(seeds[index]), mesh.xy[seeds[index]])
    return wavefronts.run(
        wavefronts.offer, None, mesh, filter, scratch, fronts, fronts.expanded + SLICE / STEPS_A_FRONT / 2
    )


@kernel
def _wall_off_forbidden(uncarved: Mesh, rates: Filter) -> None:
    """Kills the triangles that the mask forbids, and numbers the vertices that are left."""
    for edge in range(len(uncarved.twin)):
        uncarved.vertex[edge] = NONE
        if uncarved.alive[triangle_of(edge)] and cost_of(uncarved, rates, triangle_of(edge)) == math.inf:
            if uncarved.twin[edge] != WALL:
                uncarved.twin[uncarved.twin[edge]] = WALL
            uncarved.twin[edge] = WALL
    for triangle in range(len(uncarved.alive)):
        uncarved.alive[triangle] = uncarved.alive[triangle] and cost_of(uncarved, rates, triangle) < math.inf
    for corner in range(len(uncarved.twin)):
        if uncarved.vertex[corner] == NONE and uncarved.alive[triangle_of(corner)]:
            label_fan(uncarved, corner)


@kernel
def _locate_links(base: Mesh, landmarks: Landmarks, uncarved: Mesh, fits: Flags) -> None:
    """Moves the ground's connections from the base's triangles to its own. A wide one may not fit in just one."""
    for index in range(len(uncarved.connections)):
        link = uncarved.connections[index]
        middle = lerp(link.first, link.last, 0.5)
        link.triangle = locate(base, landmarks, link.triangle, middle)
        link.landing = locate(base, landmarks, link.landing, middle + link.offset)
        fits[index] = link.triangle != NONE and link.landing != NONE
        for end in (link.first, link.last):
            fits[index] = (
                fits[index]
                and contains(uncarved, link.triangle, end)
                and contains(uncarved, link.landing, end + link.offset)
            )


@kernel
def _chain_connections(uncarved: Mesh) -> None:
    """Lists each connection in its triangle."""
    for index in range(len(uncarved.connections)):
        connection = uncarved.connections[index]
        connection.next, uncarved.first_connection[connection.triangle] = (
            uncarved.first_connection[connection.triangle],
            index,
        )


@kernel
def _label_components(uncarved: Mesh, rates: Filter, scratch: Scratch, components: Int32s) -> None:
    """Numbers the parts of the ground that neither walks nor links join."""
    count = 0
    for seed in range(len(uncarved.alive)):
        if uncarved.alive[seed] and components[seed] == NONE:
            mark_triangles(uncarved, rates, scratch, seed, NONE)
            for place in range(scratch.visited.stack_size):
                components[scratch.visited.stack[place]] = count
            count += 1

"""The mesh for one radius: the cut mesh with its narrow gaps walled up. Threads share a store of them."""

import math
import weakref
from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.halfedges import NONE, WALL, next_edge, previous_edge, triangle_of
from navmesh.geometry.plane import norm, segment_distance
from navmesh.kernels import hot_subkernel, kernel
from navmesh.mesh.connectivity import label_islands, peel_dead_ends
from navmesh.mesh.pool import Mesh
from navmesh.mesh.topology import label_fan
from navmesh.paths.clearance.cutting import Cuts, cut_gaps
from navmesh.paths.clearance.gaps import is_border
from navmesh.paths.clearance.links import move_links
from navmesh.query.filters import Filter
from navmesh.support.arrays import (
    Int32s,
)
from navmesh.support.locks import ProcessLock

MOST_BYTES = 160_000_000  # that the sized meshes of one mesh hold; the newest is kept whatever its size
_TRIANGLES_A_QUERY = 1000  # sizing so many takes about as long as a query on an excerpt
_HAIR = 1e-3  # radii


class Sized(NamedTuple):
    """Three views of the same triangles."""

    mesh: Mesh  # narrow gaps and forbidden ground are walled off
    cut: Mesh  # only real walls are
    cuts: Cuts


class _Store:
    """What has been derived from one mesh. The oldest entries make way."""

    def __init__(self, mesh: Mesh) -> None:
        self.stand_in = mesh.shallow_copy()  # to hold the mesh itself would keep it alive for ever
        self.version = self.excerpt_version = NONE
        self.excerpts = 0  # made since the last edit
        self.generation = np.zeros(0, np.int32)
        self.cut: dict[Any, tuple[Mesh, Cuts]] = {}
        self.sized: dict[Any, Sized] = {}

    def trim(self, newest: Sized) -> None:
        while self._bytes() > MOST_BYTES:
            used = {id(each.cut) for each in self.sized.values()}
            if idle := [octave for octave, (cut, _) in self.cut.items() if id(cut) not in used]:
                del self.cut[idle[0]]
            elif (oldest := next(iter(self.sized.items())))[1] is newest:
                return
            else:
                del self.sized[oldest[0]]

    def _bytes(self) -> int:
        bundles = [
            *(each for pair in self.cut.values() for each in pair),
            *(each.mesh for each in self.sized.values()),
        ]
        arrays = {
            id(each): each
            for bundle in bundles
            for each in vars(bundle).values()
            if isinstance(each, np.ndarray)
        }
        return sum(each.nbytes for each in arrays.values())


_stores: "weakref.WeakKeyDictionary[Mesh, _Store]" = weakref.WeakKeyDictionary()
_lock = ProcessLock()


def octave_of(radius: float) -> float:
    """Radii share a cut by octave, so that an answer does not depend on which others were asked for."""
    return 2.0 ** math.ceil(math.log2(radius))


def is_worth_an_excerpt(mesh: Mesh, filter: Filter) -> bool:
    """Whether the whole mesh is not sized, and too few have asked since its last edit to pay for that."""
    with _lock():
        store = _stores.get(mesh) or _stores.setdefault(mesh, _Store(mesh))
        if store.version == mesh.version and _key_of(filter) in store.sized:
            return False
        if store.excerpt_version != mesh.version:
            store.excerpt_version, store.excerpts = mesh.version, 0
        store.excerpts += 1
        return store.excerpts < len(mesh.alive) // _TRIANGLES_A_QUERY


def _key_of(filter: Filter) -> tuple[float, bytes]:
    return filter.clearance, np.isinf(filter.cost).tobytes() if filter.is_masked else b""


def sized_mesh(mesh: Mesh, filter: Filter) -> Sized:
    """The mesh for the filter's radius and mask, made on first use after each edit."""
    key, store = _key_of(filter), _stores.get(mesh)
    if store and store.version == mesh.version and (sized := store.sized.get(key)):
        return sized
    with _lock():
        store = _stores.get(mesh) or _stores.setdefault(mesh, _Store(mesh))
        if store.version != mesh.version:
            # Costs, links and poses move no wall.
            if not np.array_equal(store.generation, mesh.generation):
                store.cut, store.generation = {}, mesh.generation.copy()
            store.sized, store.version = {}, mesh.version
        if key not in store.sized:
            octave = octave_of(filter.clearance), key[1]
            if octave not in store.cut:
                store.cut[octave] = cut_gaps(mesh, filter, octave[0])
            store.sized[key] = _close_gaps(mesh, mesh.base or store.stand_in, filter, *store.cut[octave])
            store.trim(store.sized[key])
        return store.sized[key]


def room_to_size(cut: Mesh) -> Mesh:
    """A view of the cut mesh with its own arrays for all that sizing writes, and no links."""
    sized = cut.shallow_copy()
    sized.renew(len(cut.twin), "twin", "vertex", "on_wall")
    sized.renew(len(cut.alive), "island", "outlet", "first_connection", "pins")
    sized.renew(0, "connections")
    return sized


def _close_gaps(mesh: Mesh, ground: Mesh, filter: Filter, cut: Mesh, cuts: Cuts) -> Sized:
    sized = room_to_size(cut)
    sized.version, sized.base = mesh.version, ground
    wall_up(cut, cuts, filter, sized, *np.empty((2, len(cut.alive)), np.int32))
    if len(mesh.connections):
        move_links(mesh, cut, sized, cuts, filter)
    return Sized(sized, cut, cuts)


@kernel
def wall_up(cut: Mesh, cuts: Cuts, filter: Filter, sized: Mesh, stack: Int32s, degree: Int32s) -> None:
    for slot in range(len(cut.alive)):
        sized.island[slot] = sized.outlet[slot] = sized.first_connection[slot] = NONE
        degree[slot] = 0
    for edge in range(len(cut.twin)):
        sized.twin[edge], sized.vertex[edge] = cut.twin[edge], cut.vertex[edge]
        sized.on_wall[edge] = cut.on_wall[edge]
    for edge in range(len(cut.twin)):
        if cut.twin[edge] == WALL or not cut.alive[triangle_of(edge)]:
            continue
        if (
            cuts.limit[edge] <= filter.clearance
            or is_border(cut, filter, edge)
            or _is_in_slit(cut, edge, filter.clearance)
        ):
            sized.twin[edge] = sized.twin[cut.twin[edge]] = WALL
    for edge in range(len(cut.twin)):
        if sized.twin[edge] != WALL:
            degree[triangle_of(edge)] += 1
        elif cut.alive[triangle_of(edge)]:
            label_fan(sized, edge)
    label_islands(sized, stack)
    peel_dead_ends(sized, degree)


@hot_subkernel
def _is_in_slit(cut: Mesh, edge: int, radius: float) -> bool:
    """Whether an edge between walls is a hair long, or the side of a hair-thin triangle that lies along a wall.

    Rounding can defeat the search for gaps there. This needs no direction, so it cannot be misled.
    """
    if not (cut.on_wall[edge] and cut.on_wall[next_edge(edge)]):
        return False
    a, b, c, hair = cut.xy[edge], cut.xy[next_edge(edge)], cut.xy[previous_edge(edge)], _HAIR * radius
    if cut.twin[next_edge(edge)] == WALL and segment_distance(b, c, a) <= hair:
        return True
    return norm(b - a) <= hair or (
        cut.twin[previous_edge(edge)] == WALL and segment_distance(c, a, b) <= hair
    )

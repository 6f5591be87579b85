"""Detour (C++) as a peer, on the triangles of one of our meshes.

The triangles are merged into convex polygons of up to six corners, longest shared edge first, which is what
Detour gets from Recast. The tile has its bounding-volume tree, and the search has a node for every polygon.
A 3D level has y up, and gets no detail mesh, which spares Detour time and memory.

    peer = DetourMesh.from_navmesh(mesh)
    seconds, lengths, expanded = peer.find_paths(starts, goals)
"""

import ctypes
import itertools
import weakref
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import PeerUnavailable, build_driver, timed
from navmesh.support.arrays import Floats, Ints

MOST_CORNERS = 6
_MOST_POLYGONS, _MOST_VERTICES = 0x7FFF, 0xFFFE
_NOTHING = 0xFFFF
_HEIGHT_REACH = 1.0  # the ground may be this far from a polygon that has no detail

# A polygon is a counter-clockwise list of half-edges. Half-edge 3 * t + i leaves corner i of triangle t.
_Ring = list[int]


class DetourPaths(NamedTuple):
    seconds: float  # CPU time to locate, search and straighten the whole batch
    lengths: Floats  # in the ground plane; inf where the path is not complete
    expanded: Ints


class DetourMesh:
    """One Detour tile. Raises PeerUnavailable if Detour is absent or the level is too large for a tile.

    `vertices` are (n, 2), or (n, 3) with y up. Triangles that share two vertex numbers are neighbours, unless
    `joined` lists the pairs that really are: a thin wall lies between the others.
    """

    def __init__(
        self, vertices: Floats, triangles: Ints, joined: Iterable[tuple[int, int]] | None = None
    ) -> None:
        driver = _driver()
        ground = vertices[:, [0, -1]]
        tails = _counter_clockwise(ground, triangles).ravel()
        twins = _twins(tails, joined, ground)
        rings = merge_triangles(ground[tails], twins)
        if len(rings) > _MOST_POLYGONS or len(vertices) > _MOST_VERTICES:
            raise PeerUnavailable(
                f"{len(rings):,} polygons with {len(vertices):,} vertices do not fit a tile"
            )
        self._origin = vertices.min(axis=0)
        self._extent = float(np.ptp(vertices, axis=0).max())
        points, table = self._lifted(vertices), _polygon_table(rings, tails, twins)
        self.setup_seconds, self._peer = timed(
            lambda: driver.create_peer(
                points.ctypes.data, len(points), table.ctypes.data, len(table), self._extent
            )
        )
        if not self._peer:
            raise PeerUnavailable("Detour refused the tile")
        weakref.finalize(self, driver.destroy_peer, self._peer)
        self.polygon_count = len(rings)
        self.bytes: int = driver.tile_bytes(self._peer)

    @classmethod
    def from_navmesh(cls, mesh: Any) -> "DetourMesh":
        vertices, triangles, _ = mesh.calculate_triangulation()
        return cls(vertices, triangles, mesh.to_networkx().edges())

    def find_paths(self, starts: Floats, goals: Floats, *, repeats: int = 1) -> DetourPaths:
        """Run the batch once to warm up and count nodes, then `repeats` times against the clock."""
        starts, goals = self._lifted(starts), self._lifted(goals)
        lengths, expanded = np.zeros(len(starts)), np.zeros(len(starts), np.int32)
        reach = self._extent / 10_000  # the ends lie on the mesh, and a small box is Detour's fastest
        ends = (starts.ctypes.data, goals.ctypes.data, len(starts))
        batch = (
            self._peer,
            *ends,
            reach,
            reach if len(self._origin) == 2 else _HEIGHT_REACH,
            lengths.ctypes.data,
        )
        _driver().find_paths(*batch, expanded.ctypes.data)
        seconds, _ = timed(lambda: _driver().find_paths(*batch, None), repeats=repeats)
        return DetourPaths(seconds, lengths, expanded)

    def _lifted(self, points: Floats) -> Floats:
        points = points - self._origin
        return np.ascontiguousarray(
            points if points.shape[1] == 3 else np.insert(points, 1, 0, axis=1), np.float32
        )


def merge_triangles(tail_points: Floats, twins: list[int]) -> list[_Ring]:
    """Merge across edges, longest first, while polygons stay strictly convex and small enough."""
    points = (tail_points[:, 0] + 1j * tail_points[:, 1]).tolist()
    rings = {owner: [3 * owner, 3 * owner + 1, 3 * owner + 2] for owner in range(len(twins) // 3)}
    owners = [edge // 3 for edge in range(len(twins))]
    shared = [edge for edge, twin in enumerate(twins) if twin > edge]
    for edge in sorted(shared, key=lambda edge: -abs(points[edge] - points[twins[edge]])):
        kept, lost = owners[edge], owners[twins[edge]]
        merged = _without(rings[kept], edge) + _without(rings[lost], twins[edge])
        if kept != lost and len(merged) <= MOST_CORNERS and _is_convex([points[side] for side in merged]):
            rings[kept] = merged
            for side in rings.pop(lost):
                owners[side] = kept
    return list(rings.values())


def _without(ring: _Ring, edge: int) -> _Ring:
    place = ring.index(edge)
    return ring[place + 1 :] + ring[:place]


def _is_convex(corners: list[complex]) -> bool:
    sides = [corner - corners[place - 1] for place, corner in enumerate(corners)]
    return all((sides[place - 1].conjugate() * side).imag > 0 for place, side in enumerate(sides))


def _counter_clockwise(vertices: Floats, triangles: Ints) -> Ints:
    (x1, y1), (x2, y2) = ((vertices[triangles[:, i]] - vertices[triangles[:, 0]]).T for i in (1, 2))
    return np.where((x1 * y2 < x2 * y1)[:, None], triangles[:, ::-1], triangles)


def _twins(tails: Ints, joined: Iterable[tuple[int, int]] | None, ground: Floats) -> list[int]:
    """At a step, joined triangles share places in the ground plane but not vertices."""
    if joined is not None:
        tails = np.unique(ground, axis=0, return_inverse=True)[1].ravel()[tails]
    ends = list(zip(tails.tolist(), np.roll(tails.reshape(-1, 3), -1, axis=1).ravel().tolist(), strict=True))
    if joined is None:
        edge_between = {pair: edge for edge, pair in enumerate(ends)}
        return [edge_between.get((head, tail), -1) for tail, head in ends]
    twins = [-1] * len(ends)
    for first, second in joined:
        for edge, twin in itertools.product(
            range(3 * first, 3 * first + 3), range(3 * second, 3 * second + 3)
        ):
            if ends[edge] == ends[twin][::-1]:
                twins[edge], twins[twin] = twin, edge
    return twins


def _polygon_table(rings: list[_Ring], tails: Ints, twins: list[int]) -> Ints:
    """Detour's rows of corners and neighbours. Its polygons run clockwise in (x, z)."""
    polygon_of = {edge: polygon for polygon, ring in enumerate(rings) for edge in ring}
    table = np.full((len(rings), 2, MOST_CORNERS), _NOTHING, np.uint16)
    for row, ring in zip(table, rings, strict=True):
        backward = ring[::-1]
        row[0, : len(ring)] = tails[backward]
        row[1, : len(ring)] = [polygon_of.get(twins[edge], _NOTHING) for edge in backward[1:] + backward[:1]]
    return table


@cache
def _driver() -> ctypes.CDLL:
    source = Path(__file__).with_name("detour_paths.cpp")
    driver = ctypes.CDLL(str(build_driver(source, ["Detour"], shared=True)))
    pointer, count, real = ctypes.c_void_p, ctypes.c_int, ctypes.c_float
    driver.create_peer.argtypes = [pointer, count, pointer, count, real]
    driver.create_peer.restype = pointer
    driver.destroy_peer.argtypes = driver.tile_bytes.argtypes = [pointer]
    driver.find_paths.argtypes = [pointer, pointer, pointer, count, real, real, pointer, pointer]
    return driver

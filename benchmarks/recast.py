"""Recast and Detour (C++) as a peer for the 3D bake: one tile, with a detail mesh as accurate as ours."""

import ctypes
import weakref
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.harness import PeerUnavailable, build_driver
from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.baking.voxel.grid import Grid
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.support.arrays import Floats

PROBES = "sample", "ray", "edge", "move", "island", "reachable"


class RecastMesh:
    """Recast's bake of sources from `as_sources`, with y up. Raises PeerUnavailable.

    Monotone regions are its quickest. Watershed regions give Detour the best polygons.
    """

    def __init__(self, sources: Sequence[Source], settings: BakeSettings, watershed: bool = True) -> None:
        parts = [source.geometry for source in sources]
        firsts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
        vertices = np.concatenate([vertices for vertices, _ in parts], dtype=np.float32)
        faces = np.concatenate([part[1] + firsts[place] for place, part in enumerate(parts)], dtype=np.int32)
        blocking = np.repeat([source.area == NOT_WALKABLE for source in sources], [len(f) for _, f in parts])
        agent = (settings.agent_radius, settings.agent_height, settings.max_slope, settings.step_height)
        sizes = (settings.effective_voxel_size, settings.min_region_area, Grid.of(settings).height_error)
        numbers = np.array([*agent, *sizes, watershed], np.float32)
        level = (vertices.ctypes.data, len(vertices), faces.ctypes.data, blocking.ctypes.data, len(faces))
        self._bake = _driver().bake(*level, numbers.ctypes.data)
        if not self._bake:
            raise PeerUnavailable("Recast could not bake the level")
        weakref.finalize(self, _driver().destroy, self._bake)

    def triangles(self) -> Floats:
        """The detail mesh, (n, 3, 3)."""
        corners = np.zeros((_driver().triangle_count(self._bake), 3, 3), np.float32)
        _driver().copy_triangles(self._bake, corners.ctypes.data)
        return corners.astype(np.float64)

    def path_lengths(self, starts: Floats, goals: Floats) -> Floats:
        """Detour's lengths, with inf where a path is not complete."""
        starts, goals = (np.ascontiguousarray(points, np.float32) for points in (starts, goals))
        lengths = np.zeros(len(starts))
        pairs = (starts.ctypes.data, goals.ctypes.data, len(starts))
        if not _driver().find_paths(self._bake, *pairs, lengths.ctypes.data):
            raise PeerUnavailable("Detour refused the mesh")
        return lengths

    def probe(self, question: str, starts: Floats, goals: Floats) -> Floats:
        """The distance in Detour's answer to one of `PROBES`, for each row; NaN off the mesh."""
        starts, goals = (np.ascontiguousarray(points, np.float32) for points in (starts, goals))
        results = np.empty((len(starts), 4), np.float32)
        rows = (starts.ctypes.data, goals.ctypes.data, len(starts))
        if not _driver().probe(self._bake, PROBES.index(question), *rows, results.ctypes.data):
            raise PeerUnavailable("Detour refused the mesh")
        return results[:, 3]


@cache
def _driver() -> ctypes.CDLL:
    source = Path(__file__).with_name("recast_bake.cpp")
    driver = ctypes.CDLL(str(build_driver(source, ["Recast", "Detour"], shared=True)))
    pointer, count = ctypes.c_void_p, ctypes.c_int
    driver.bake.argtypes, driver.bake.restype = [pointer, count, pointer, pointer, count, pointer], pointer
    driver.destroy.argtypes = driver.triangle_count.argtypes = [pointer]
    driver.copy_triangles.argtypes = [pointer, pointer]
    driver.find_paths.argtypes = [pointer, pointer, pointer, count, pointer]
    driver.probe.argtypes = [pointer, count, pointer, pointer, count, pointer]
    driver.find_paths.restype = driver.probe.restype = ctypes.c_bool
    return driver

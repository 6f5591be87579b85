"""Detour (C++) with its tile cache and its crowd as a peer, on a square of flat ground.

Its cells are half the agent's radius, the coarsest that Recast advises, and its layers are not compressed.
"""

import ctypes
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import PeerUnavailable, build_driver
from navmesh.support.arrays import Floats

_POINTER, _REAL, _WHOLE = ctypes.c_void_p, ctypes.c_float, ctypes.c_int
_SIGNATURES = {
    "create_world": (_POINTER, _POINTER, _WHOLE, _REAL, _WHOLE, _WHOLE),
    "destroy_world": (None, _POINTER),
    "commit": (None, _POINTER),
    "put_obstacle": (None, _POINTER, _WHOLE, _REAL, _REAL, _REAL),
    "toggle_tile": (None, _POINTER, _WHOLE, _WHOLE),
    "find_path": (_REAL, _POINTER, _REAL, _REAL, _REAL, _REAL),
    "create_crowd": (_POINTER, _POINTER, _POINTER, _POINTER, _WHOLE, _REAL, _REAL, _REAL),
    "price_crowd": (None, _POINTER, _POINTER),
    "send_agent": (None, _POINTER, _POINTER, _WHOLE, _REAL, _REAL),
    "step_crowd": (None, _POINTER, _REAL),
    "read_positions": (None, _POINTER, _POINTER),
}


class DetourWorld:
    """The ground and the whole-number costs of a 2D mesh, from 0 to `side`. Raises PeerUnavailable."""

    def __init__(self, mesh: Any, side: float, tile_cells: int) -> None:
        source, libraries = Path(__file__).with_suffix(".cpp"), ["DetourTileCache", "DetourCrowd", "Detour"]
        self._driver = driver = ctypes.CDLL(str(build_driver(source, libraries, shared=True)))
        for name, (result, *arguments) in _SIGNATURES.items():
            getattr(driver, name).restype, getattr(driver, name).argtypes = result, arguments
        self._radius, cell = mesh.agent_radius, mesh.agent_radius / 2
        cells, self._tile = round(side / cell), tile_cells * cell
        centers = (np.mgrid[:cells, :cells].reshape(2, -1).T[:, ::-1] + 0.5) * cell
        masks = mesh.sample_positions(centers, max_distance=0).masks
        costs = np.zeros(len(masks), np.uint8)
        for mask in np.unique(masks[masks > 0]).tolist():
            costs[masks == mask] = mesh.get_area_cost(mask.bit_length() - 1)
        self._world = driver.create_world(costs.ctypes.data, cells, cell, tile_cells, 4096)
        if not self._world:
            raise PeerUnavailable("the tile cache refused the level")
        weakref.finalize(self, driver.destroy_world, self._world)

    def put_obstacle(self, key: int, center: Floats, size: float) -> None:
        self._driver.put_obstacle(self._world, key, center[0], center[1], size / 2 + self._radius)

    def commit(self) -> None:
        self._driver.commit(self._world)

    def toggle_block(self, corner: tuple[float, float], size: float) -> None:
        for x, y in np.ndindex(round(size / self._tile), round(size / self._tile)):
            self._driver.toggle_tile(
                self._world, round(corner[0] / self._tile) + x, round(corner[1] / self._tile) + y
            )

    def path_length(self, start: Any, goal: Any) -> float:
        """Negative if the path is not complete."""
        return self._driver.find_path(self._world, *start, *goal)

    def add_agents(self, starts: Floats, goals: Floats, speed: float, acceleration: float) -> None:
        self._points, ends = (
            np.insert(each, 1, 0, axis=1).astype(np.float32, order="C") for each in (starts, goals)
        )
        # A world's first member is its dtNavMesh.
        self._crowd = self._driver.create_crowd(
            self._world,
            self._points.ctypes.data,
            ends.ctypes.data,
            len(starts),
            self._radius,
            speed,
            acceleration,
        )
        if not self._crowd:
            raise PeerUnavailable("DetourCrowd refused the agents")
        self._driver.price_crowd(self._world, self._crowd)

    def send(self, agent: int, goal: Floats) -> None:
        self._driver.send_agent(self._world, self._crowd, agent, *goal)

    def step(self, dt: float) -> Floats:
        self._driver.step_crowd(self._crowd, dt)
        self._driver.read_positions(self._crowd, self._points.ctypes.data)
        return self._points[:, ::2]

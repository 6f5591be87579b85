"""Measures that the demo, the experiments and the benchmarks share."""

import gc
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.geometry.plane import as_complex
from navmesh.paths.clearance.clearance_mesh import kept_meshes
from navmesh.paths.methods import Method
from navmesh.study.searches.memory import Memory
from navmesh.study.searches.results import GridPath
from navmesh.support.arrays import Floats
from navmesh.world.readers import Workspaces

_NOT_COUNTED = (Workspaces, Memory, type, ModuleType)
_STRAIGHT, _LEAST_TURN = 1e-6, np.radians(1)
_ROUNDING_REACH = 1.5  # agent radii
_MOST_ROUNDS = 5
_Result = TypeVar("_Result")

# This thread's CPU time ignores other work on the machine, but on Windows it ticks only 64 times a second.
cpu_seconds = time.perf_counter if sys.platform == "win32" else time.thread_time
_process_seconds = time.perf_counter if sys.platform == "win32" else time.process_time


def timed(work: Callable[[], _Result]) -> tuple[_Result, float]:
    """Does some work, and returns its result and the CPU time that all threads spent on it."""
    was_collecting = gc.isenabled()
    gc.disable()  # a collection can take longer than the work
    try:
        began = _process_seconds()
        result = work()
        return result, _process_seconds() - began
    finally:
        if was_collecting:
            gc.enable()


def least_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Returns the least CPU time of a few runs, which leaves out compiling and most noise."""
    return min(timed(work)[1] for _ in range(repeats))


def batch_seconds(mesh: NavMesh, starts: Floats, goals: Floats, method: Method = "astar") -> float:
    """Returns the mean time of a mesh's search in the quickest of a few batches, without the cost of the call."""
    search = partial(mesh.calculate_paths, starts, goals, method=method)
    first = least_seconds(search, 1)
    batch = min(first, least_seconds(search, _more_rounds(first)))
    call = least_seconds(partial(mesh.calculate_paths, starts[0], starts[0], method=method), _MOST_ROUNDS)
    return max(batch - call, batch / 10) / len(starts)


def search_seconds(find_path: Callable[..., GridPath], trips: Sequence[Any]) -> tuple[list[GridPath], float]:
    """Returns a grid's path for each (start, goal), and the mean of the searches' least times in a few rounds.

    The time of a search that ends where it starts is taken off, since that is the cost of the call and of the clock.
    """
    paths = [find_path(*trip) for trip in trips]
    searches, calls = [[path.seconds for path in paths]], []
    for _ in range(_more_rounds(sum(searches[0]))):
        searches.append([find_path(*trip).seconds for trip in trips])
        calls.append([find_path(start, start).seconds for start, _ in trips[:10]])
    search, call = (float(np.min(rounds, axis=0).mean()) for rounds in (searches, calls))
    return paths, max(search - call, search / 10)


def _more_rounds(first_seconds: float) -> int:
    """Returns how often to repeat a round of queries. Quick rounds are the noisiest, and the cheapest to repeat."""
    return _MOST_ROUNDS if first_seconds < 0.02 else 1


def held_bytes(structure: object) -> int:
    """Returns the size of the arrays that a mesh or a grid holds, without the working space of its searches."""
    seen, waiting, total = set(), [structure], 0
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, _NOT_COUNTED):
            continue
        seen.add(id(item))
        if isinstance(item, FunctionType):
            waiting += item.__closure__ or ()
        elif not isinstance(item, np.ndarray):
            waiting += gc.get_referents(item)
        elif isinstance(item.base, np.ndarray):
            waiting.append(item.base)
        else:
            total += item.nbytes
    return total


def clearance_bytes(mesh: NavMesh) -> int:
    """Returns the size of the arrays that a mesh keeps for queries with a clearance."""
    return held_bytes([mesh, *kept_meshes(mesh._world.mesh)]) - held_bytes(mesh)


def count_turns(points: Floats, agent_radius: float = 0) -> int:
    """Counts how often a line in the ground plane changes direction.

    A mesh rounds each corner with several short sides. So bends the same way, within a little more than the agent's
    radius of each other, are one turn.
    """
    line = as_complex(points)
    line = line[np.diff(line, prepend=np.inf) != 0]
    steps = np.diff(line)
    angles = np.angle(steps[1:] / steps[:-1])
    bends, angles = line[1:-1][abs(angles) > _STRAIGHT], angles[abs(angles) > _STRAIGHT]
    goes_on = (abs(np.diff(bends)) <= _ROUNDING_REACH * agent_radius) & (angles[1:] * angles[:-1] > 0)
    turns = np.bincount(np.cumsum(np.append(False, ~goes_on))[: len(angles)], angles)
    return int((abs(turns) > _LEAST_TURN).sum())

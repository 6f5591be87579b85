"""Measures that the demo, the experiments and the benchmarks share."""

import gc
import sys
import time
from collections.abc import Callable
from types import FunctionType, ModuleType

import numpy as np

from navmesh.geometry.plane import as_complex
from navmesh.study.searches.memory import Memory
from navmesh.support.arrays import Floats
from navmesh.world.readers import Workspaces

_NOT_COUNTED = (Workspaces, Memory, type, ModuleType)
_LEAST_TURN = 1e-6  # radians

# This thread's CPU time ignores other work on the machine, but on Windows it ticks only 64 times a second.
cpu_seconds = time.perf_counter if sys.platform == "win32" else time.thread_time


def least_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of a few runs, which leaves out compiling and most noise."""
    times = []
    for _ in range(repeats):
        began = cpu_seconds()
        work()
        times.append(cpu_seconds() - began)
    return min(times)


def held_bytes(structure: object) -> int:
    """The size of the arrays that a mesh or a grid holds, without the working space of its searches."""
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


def count_turns(points: Floats) -> int:
    """How often a line in the ground plane changes direction."""
    steps = np.diff(as_complex(points))
    steps = steps[steps != 0]
    return int((np.abs(np.angle(steps[1:] / steps[:-1])) > _LEAST_TURN).sum())

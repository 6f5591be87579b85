"""The environment variables that choose how kernels run. Two keep numba's names, which people know."""

import os


def _is_set(name: str) -> bool:
    return os.environ.get(name, "").strip() not in ("", "0")


RUNS_AS_PYTHON = _is_set("NUMBA_DISABLE_JIT")
CHECKS_BOUNDS = _is_set("NUMBA_BOUNDSCHECK")
PREFERS_JIT = _is_set("NAVMESH_JIT")

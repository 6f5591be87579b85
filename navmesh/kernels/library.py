"""The library of compiled kernels that a wheel holds, and the test that it suits this process.

A manifest beside it has a digest of each source that went into it. Sources are compared by content, because
installers change their dates.
"""

import ctypes
import hashlib
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

from navmesh.kernels.modes import CHECKS_BOUNDS, PREFERS_JIT

LIBRARY = "compiled.so"
MANIFEST = "compiled.json"
PACKAGE = Path(__file__).parents[1]

# x86-64-v2, as NumPy names its parts. Code for the plain x86-64 is slower, and for v3 no faster.
CPU = "x86-64-v2"
_CPU_FEATURES = ("SSSE3", "SSE41", "SSE42", "POPCNT")


class Unusable(Exception):
    """The library cannot give a kernel. The message says why."""


def address(function: Any) -> int:
    """Where the kernel's machine code is. Raises Unusable."""
    found = _find()
    if isinstance(found, str):
        raise Unusable(found)
    if not hasattr(found, symbol(function)):
        raise Unusable(f"{function.__name__} was not compiled when navmesh was built")
    return ctypes.cast(found[symbol(function)], ctypes.c_void_p).value or 0


def symbol(function: Any) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


@cache
def _find() -> ctypes.CDLL | str:
    """The library, or why there is none."""
    if CHECKS_BOUNDS or PREFERS_JIT:
        return f"{'NUMBA_BOUNDSCHECK' if CHECKS_BOUNDS else 'NAVMESH_JIT'} is set"
    reasons = []
    # Python started in a clone imports the clone, even after `pip install .`. The installed library may serve it.
    for package in (PACKAGE, *(Path(entry, "navmesh") for entry in sys.path if isinstance(entry, str))):
        try:
            return _open(package / "kernels")
        except (FileNotFoundError, NotADirectoryError):
            continue
        except Unusable as reason:
            reasons.append(str(reason))
        except (OSError, ValueError) as error:
            reasons.append(f"the compiled kernels in {package} cannot be loaded ({error})")
    return reasons[0] if reasons else f"{PACKAGE} has no compiled kernels"


def _open(folder: Path) -> ctypes.CDLL:
    from numpy._core._multiarray_umath import __cpu_features__

    digests = json.loads((folder / MANIFEST).read_bytes())
    # Loading a library that was cut short would kill the process.
    if digests.pop(LIBRARY, None) != file_digest(folder / LIBRARY):
        raise Unusable(f"{folder / LIBRARY} is damaged")
    if (PACKAGE / "__init__.py").is_file():  # a frozen program has no sources that could have changed
        for name, digest in digests.items():
            if not (PACKAGE / name).is_file() or file_digest(PACKAGE / name) != digest:
                raise Unusable(f"{PACKAGE / name} has changed since navmesh was built")
    if not all(__cpu_features__.get(feature) for feature in _CPU_FEATURES):
        raise Unusable(f"this processor is older than {CPU}")
    return ctypes.CDLL(str(folder / LIBRARY))

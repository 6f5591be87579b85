"""Finds the library of compiled kernels that a wheel holds, checks that it suits this process, and loads it.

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

MANIFEST = "compiled.json"
PACKAGE = Path(__file__).parents[1]

_X86_FEATURES = ("SSSE3", "SSE41", "SSE42", "POPCNT")  # x86-64-v2, as NumPy names its parts


class Unusable(Exception):
    """The library cannot give a kernel. The message says why."""


def address(function: Any) -> int:
    """Returns the address of the kernel's machine code. Raises Unusable."""
    found = _find()
    if isinstance(found, str):
        raise Unusable(found)
    return address_in(found, function)


def address_in(library: ctypes.CDLL, function: Any) -> int:
    if not hasattr(library, symbol(function)):
        raise Unusable(f"{function.__name__} was not compiled when navmesh was built")
    return ctypes.cast(library[symbol(function)], ctypes.c_void_p).value or 0


def symbol(function: Any) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def library_name(system: str = sys.platform) -> str:
    return {"win32": "compiled.dll", "darwin": "compiled.dylib"}.get(system, "compiled.so")


def file_digest(path: Path) -> str:
    content = path.read_bytes()
    if path.suffix == ".py":  # git gives a clone on Windows other line endings
        content = content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _find() -> ctypes.CDLL | str:
    """Returns the loaded library, or the reason why there is none."""
    if CHECKS_BOUNDS or PREFERS_JIT:
        return f"{'NUMBA_BOUNDSCHECK' if CHECKS_BOUNDS else 'NAVMESH_JIT'} is set"
    reasons = []
    # Python started in a clone imports the clone, even after `pip install .`. The installed library may serve it.
    for package in (PACKAGE, *(Path(entry, "navmesh") for entry in sys.path if isinstance(entry, str))):
        try:
            return open_in(package / "kernels")
        except (FileNotFoundError, NotADirectoryError):
            continue
        except Unusable as reason:
            reasons.append(str(reason))
        except (OSError, ValueError) as error:
            reasons.append(f"the compiled kernels in {package} cannot be loaded ({error})")
    return reasons[0] if reasons else f"{PACKAGE} has no compiled kernels"


def open_in(folder: Path) -> ctypes.CDLL:
    """Loads the library in a folder, if it suits this process and these sources. Raises Unusable or OSError."""
    from numpy._core._multiarray_umath import __cpu_features__

    digests, file = json.loads((folder / MANIFEST).read_bytes()), folder / library_name()
    if file.name not in digests:
        raise Unusable(f"the compiled kernels in {folder} are for another system")
    # Loading a library that was cut short would kill the process.
    if digests.pop(file.name) != file_digest(file):
        raise Unusable(f"{file} is damaged")
    if (PACKAGE / "__init__.py").is_file():  # a frozen program has no sources that could have changed
        for name, digest in digests.items():
            if not (PACKAGE / name).is_file() or file_digest(PACKAGE / name) != digest:
                raise Unusable(f"{PACKAGE / name} has changed since navmesh was built")
    if __cpu_features__.get("SSE2") and not all(map(__cpu_features__.get, _X86_FEATURES)):
        raise Unusable("this processor is older than x86-64-v2")
    if sys.platform == "win32" and "free-threading" in sys.version:  # python3.dll leads to the other build
        raise Unusable("the compiled kernels for Windows do not serve a free-threaded Python")
    return ctypes.CDLL(str(file.absolute()))

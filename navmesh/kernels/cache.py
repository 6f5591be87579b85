"""Where compiled kernels are kept between runs.

numba notices a change only in a kernel's own file, and keeps stale code when a callee or a constant in
another file changes. So each module gets a cache folder named by a digest of every source it can reach.
"""

import hashlib
import os
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (navmesh[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)


def open_cache(function: Any) -> Any:
    """numba's cache for a kernel; one that keeps nothing if there is nowhere to write."""
    try:
        return _Cache(function)
    except RuntimeError:
        return caching.NullCache()


class _Locator(caching.InTreeCacheLocator):
    """The digest alone names the folder, so copies of the package share it."""

    def __init__(self, function: Any, file: str) -> None:
        super().__init__(function, file)
        module = function.__module__
        self._cache_path = str(_cache_root() / f"{module}-{_digest(module)}")

    def get_source_stamp(self) -> Any:
        return hashlib.sha256(Path(self._py_file).read_bytes()).digest()


class _Cache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = (_Locator,)


def _cache_root() -> Path:
    if chosen := os.environ.get("NAVMESH_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen)
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home()) / "navmesh" / "cache"
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches" / "navmesh"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "navmesh"


@cache
def _digest(module: str) -> str:
    reached, waiting = {module}, [module]
    while waiting:
        fresh = _imports(waiting.pop()) - reached
        reached |= fresh
        waiting += fresh
    digest = hashlib.sha256(f"{numba.__version__} {bool(numba.config.BOUNDSCHECK)}".encode())
    for name in sorted(reached):
        digest.update(_source(name))
    return digest.hexdigest()[:16]


@cache
def _imports(module: str) -> frozenset[str]:
    found = set()
    for package, bracketed, plain in _IMPORT.findall(_source(module)):
        found.add(package.decode())
        if _path(package.decode()).is_dir():  # the names may be modules too
            found |= {
                f"{package.decode()}.{name}" for name in re.findall(r"\w+", (bracketed + plain).decode())
            }
    return frozenset(found - {"navmesh"})


@cache
def _source(module: str) -> bytes:
    path = _path(module)
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return file.read_bytes() if file.is_file() else b""


def _path(module: str) -> Path:
    return _SOURCE_ROOT.joinpath(*module.split("."))

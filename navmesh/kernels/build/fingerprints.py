"""Digests of all that decides a function's compiled code: its bytecode, its constants and its callees.

They come from the live objects rather than from files. So an edit renews only the functions that it
affects, and a file that changes under a running process cannot mislabel that process's code.
"""

import hashlib
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from navmesh.kernels.bundle import Bundle, layout
from navmesh.kernels.calling import Item, parameters
from navmesh.kernels.subkernels import is_hot, is_subkernel


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@cache
def fingerprint(function: Any) -> str:
    """Returns a digest that changes whenever the function's compiled code could."""
    places = {reached: place for place, reached in enumerate(reachable(function))}
    graph = [(own, [places[callee] for callee in callees]) for own, callees in map(_examine, places)]
    return digest(sys.implementation.cache_tag, graph)


def kernel_fingerprint(function: Any) -> str:
    """Returns a kernel's fingerprint, extended by all that its wrapper depends on."""
    return digest(fingerprint(function), describe([*Item, *parameters(function).values()]))


def reachable(function: Any) -> list[Any]:
    """Returns the function, then each subkernel that it may come to call."""
    found, seen = [function], {function}
    for caller in found:
        for callee in _examine(caller)[1]:
            if callee not in seen:
                seen.add(callee)
                found.append(callee)
    return found


def describe(value: Any) -> object:
    """Returns plain data that differs whenever compiled code could tell two values apart."""
    if value is None or isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | Enum):
        return repr(value)
    if isinstance(value, tuple | list):
        return describe(type(value)), [describe(item) for item in value]
    if isinstance(value, np.ndarray):
        return repr(value.dtype), value.shape, value.strides, digest(value.tobytes())
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_varnames, describe(value.co_consts)
    if isinstance(value, type):
        return _describe_class(value)
    return type(value).__name__, getattr(value, "__module__", None), getattr(value, "__name__", None)


@cache
def _describe_class(kind: Any) -> str:
    if issubclass(kind, Bundle):
        return digest(kind.__name__, describe(layout(kind)))
    content = [getattr(kind, "_fields", None), [*getattr(kind, "_field_defaults", {}).items()]]
    members = [*kind] if issubclass(kind, Enum) else []
    return digest(kind.__module__, kind.__qualname__, repr(content), repr(members))


@cache
def _examine(function: Any) -> tuple[str, list[Any]]:
    """Returns the digest of the function without its callees' bodies, and those callees."""
    code = function.__code__
    used = [
        *_named(function.__globals__, code.co_names, set()),
        *zip(code.co_freevars, (cell.cell_contents for cell in function.__closure__ or ()), strict=True),
        *enumerate(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).items(),
    ]
    constants = tuple(None if constant is function.__doc__ else constant for constant in code.co_consts)
    own = digest(function.__name__, is_hot(function), describe([code.replace(co_consts=constants), used]))
    return own, [value for _, value in used if is_subkernel(value)]


def _named(scope: dict[str, Any], names: tuple[str, ...], seen: set[Any]) -> Iterator[tuple[str, Any]]:
    """Yields what the names may stand for, as globals or as attributes of modules. Finding too much is harmless."""
    for name in names:
        if name in scope:
            value = scope[name]
            yield name, value
            # A package gains attributes as its modules are imported, and NumPy's constants do not change.
            if isinstance(value, ModuleType) and value is not np and value not in seen:
                seen.add(value)
                yield from _named(vars(value), names, seen)

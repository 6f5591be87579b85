"""Python's side of a call into compiled code. `build/wrapper.py` writes the other side.

A kernel's machine code is a C function of the kind that extension modules hold. It checks and unboxes its
arguments by itself, and comes back here only to raise an error.
"""

import ctypes
import pickle
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Any, NoReturn

import numpy as np

from navmesh.kernels.bundle import Bundle
from navmesh.support.arrays import ArrayOf

NUMBERS = (int, float, bool, complex)
_METH_FASTCALL = 0x80


class Item(IntEnum):
    """Places in the tuple that the C function gets as `self`."""

    HEADER_SIZE = 0  # of any Python object; it differs between builds of Python
    ARRAY_CLASS = 1
    NONE = 2
    REFUSE = 3
    RERAISE = 4
    FIRST_KIND = 5  # then each parameter's class or dtype


def parameters(function: Any) -> dict[str, Any]:
    """Returns the kind of each of a kernel's parameters: a class of number or bundle, or an `ArrayOf`."""
    kinds = {}
    for name in function.__code__.co_varnames[: function.__code__.co_argcount]:
        kind = function.__annotations__.get(name)
        kind = getattr(kind, "__metadata__", [kind])[0]
        if isinstance(kind, ArrayOf):
            kind = ArrayOf(np.dtype(kind.dtype), kind.rank)
        elif kind not in NUMBERS and not (isinstance(kind, type) and issubclass(kind, Bundle)):
            raise TypeError(f"{function.__name__}: annotate {name} as a number, a bundle or an ArrayOf")
        kinds[name] = kind
    return kinds


def as_builtin(function: Any, address: int) -> Callable[..., Any]:
    """Returns a built-in function whose code, compiled from `function`, is at `address`."""
    kinds = [kind.dtype if isinstance(kind, ArrayOf) else kind for kind in parameters(function).values()]
    items = (object.__basicsize__, np.ndarray, None, partial(_refuse, function), _reraise, *kinds)
    definition = _MethodDef(function.__name__.encode(), address, _METH_FASTCALL, None)
    builtin = _new_builtin(ctypes.addressof(definition), items, None)
    keep_for_good(definition, builtin)
    return builtin


def keep_for_good(*objects: object) -> None:
    """Keeps the objects from being freed, even at exit, when another thread may be in a kernel that needs them."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(objects))


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_new_builtin = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


def _refuse(function: Any, *arguments: Any) -> NoReturn:
    """Raises a TypeError that says which argument the compiled code would not take."""
    kinds = parameters(function)
    if len(arguments) != len(kinds):
        raise TypeError(f"{function.__name__} takes {len(kinds)} arguments, not {len(arguments)}")
    for (name, kind), value in zip(kinds.items(), arguments, strict=True):
        if requirement := _unmet_requirement(kind, value):
            raise TypeError(f"{function.__name__}: {name} must {requirement}")
    raise TypeError(f"{function.__name__} got a bundle that was never initialised")


def _unmet_requirement(kind: Any, value: Any) -> str | None:
    """Returns what the value must be or have to suit a parameter of this kind, or None if it suits."""
    if kind in NUMBERS:
        return None
    if not isinstance(kind, ArrayOf):
        return None if type(value) is kind else f"be a {kind.__name__}, not a {type(value).__name__}"
    if not isinstance(value, np.ndarray):
        return f"be an array, not a {type(value).__name__}"
    if value.dtype != kind.dtype:
        return f"have dtype {kind.dtype}, not {value.dtype}"
    if value.ndim != kind.rank:
        return f"have rank {kind.rank}, not {value.ndim}"
    return None if value.flags.carray else "be C-ordered, aligned and writeable"


def _reraise(pickled: bytes) -> NoReturn:
    """Raises what compiled code raised. numba keeps that in the code as a pickled constant."""
    kind, arguments, _ = pickle.loads(pickled)
    raise kind(*arguments)

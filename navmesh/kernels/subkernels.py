"""The decorators for functions that kernels call. Called from Python, these run as plain Python."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def subkernel(function: _Function) -> _Function:
    """Lets kernels call a function. It may not allocate, index from the end, return an array or call itself."""
    vars(function)["is_hot"] = False
    return function


def hot_subkernel(function: _Function) -> _Function:
    """Declares a subkernel that is always inlined, for the innermost loops."""
    vars(function)["is_hot"] = True
    return function


def is_subkernel(value: object) -> bool:
    return isinstance(value, FunctionType) and "is_hot" in vars(value)


def is_hot(function: object) -> bool:
    return getattr(function, "is_hot", False)

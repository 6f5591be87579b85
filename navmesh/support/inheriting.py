"""Keeping internal base classes out of Python's own error messages."""

import inspect
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)


def owns_inherited_methods(cls: _Class) -> _Class:
    """Name the public methods of a class's first base after the class, as a wrong keyword's TypeError then does."""
    for name, method in vars(cls.__bases__[0]).items():
        if inspect.isfunction(method) and not name.startswith("_") and name not in vars(cls):
            method.__module__, method.__qualname__ = cls.__module__, f"{cls.__name__}.{name}"
    return cls

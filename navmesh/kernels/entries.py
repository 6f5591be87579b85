"""Kernels: the compiled functions that Python calls.

A kernel's machine code comes from the library in the wheel. Where that cannot serve, numba compiles it on
first use. Neither way uses `parallel` (it breaks under fork or threads) or `fastmath` (results must be
repeatable). Division by zero gives inf or NaN, as in NumPy. Nothing checks bounds unless NUMBA_BOUNDSCHECK=1.
"""

from collections.abc import Callable
from functools import partial, update_wrapper
from importlib.util import find_spec
from types import BuiltinFunctionType
from typing import Any, Self, TypeVar, cast

from navmesh.errors import MissingDependencyError
from navmesh.kernels import library
from navmesh.kernels.build import INSTALL_NUMBA
from navmesh.kernels.calling import as_builtin
from navmesh.kernels.modes import RUNS_AS_PYTHON

_Function = TypeVar("_Function", bound=Callable[..., Any])
_waiting_for_compile: list[Callable[[], object]] = []


def kernel(function: _Function) -> _Function:
    """Compiles a function that Python calls. It releases the GIL, allocates nothing and returns numbers.

    Its annotations are its one signature: bundles, numbers, and arrays that name their dtype with `ArrayOf`.
    """
    return function if RUNS_AS_PYTHON else cast(_Function, Kernel.of(function))


def compile_now(function: Any) -> None:
    """Makes sure that the next call of a kernel does not wait for the compiler."""
    if isinstance(function, Kernel):
        function.load()


def on_first_compile(callback: Callable[[], object]) -> None:
    """Calls `callback` once, if and when a kernel has to be compiled rather than loaded."""
    _waiting_for_compile.append(callback)


class Kernel(partial[Any]):
    """A function whose machine code is loaded on its first call.

    It is a partial, because a partial can change its target once the code is loaded, and runs no Python on the way.
    """

    __wrapped__: Any

    @classmethod
    def of(cls, function: Any) -> Self:
        entry: Self = cls(lambda *arguments: entry.load()(*arguments))
        update_wrapper(entry, function)
        return entry

    def load(self) -> Callable[..., Any]:
        """Returns the built-in function that runs the machine code, loading that if need be."""
        if not isinstance(self.func, BuiltinFunctionType):
            self.bind(_address(self.__wrapped__))
        return self.func

    def bind(self, address: int) -> None:
        """From now on, runs the machine code at `address`."""
        builtin = as_builtin(self.__wrapped__, address)
        self.__setstate__((builtin, (), None, vars(self)))  # type: ignore[attr-defined]

    def __reduce__(self) -> str:
        return self.__wrapped__.__qualname__


def _address(function: Any) -> int:
    """Returns the address of the kernel's machine code, from the library or else from the JIT."""
    try:
        return library.address(function)
    except library.Unusable as reason:
        if not (find_spec("numba") and find_spec("llvmlite")):
            raise MissingDependencyError(
                f"{reason}, so numba has to compile navmesh's kernels: {INSTALL_NUMBA}"
            ) from None
    from navmesh.kernels.build import jit

    return jit.address(function, _announce_compile)


def _announce_compile() -> None:
    while _waiting_for_compile:
        _waiting_for_compile.pop()()

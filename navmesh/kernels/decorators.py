"""The decorators that compile a function with numba.

None uses `parallel` (it breaks under fork or threads) or `fastmath` (results must be repeatable).
Division by zero gives inf or NaN, as in NumPy. Nothing checks bounds unless NUMBA_BOUNDSCHECK=1.
"""

import contextlib
import gc
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event, types
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral

from navmesh.kernels.cache import cache_folder
from navmesh.kernels.pipeline import HotCompiler, KernelCompiler, SubkernelCompiler

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_config_lock = threading.Lock()


def kernel(function: _Function) -> _Function:
    """Compile, on first use, a function that Python calls. It releases the GIL and is cached on disk."""
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = _Kernel(function, targetoptions={**_OPTIONS, "nogil": True}, pipeline_class=KernelCompiler)
    _enable_caching(dispatcher, function.__module__)
    return cast(_Function, dispatcher)


def subkernel(function: _Function) -> _Function:
    """Compile a function that kernels call. Called from Python, it runs as plain Python.

    It counts no references, which makes it quicker to compile and to call. So it cannot allocate arrays
    and must not return one.
    """
    return _compiled_for_kernels(function, SubkernelCompiler)


def hot_subkernel(function: _Function) -> _Function:
    """A subkernel for the innermost loops. It is always inlined, and may not index an array from the end."""
    return _compiled_for_kernels(function, HotCompiler, forceinline=True)


@cache
def entry_point(function: Any, *kinds: Any) -> Callable[..., Any]:
    """A kernel for these classes of bundle or number, without the 2 µs a bundle that dispatch costs.

    Nothing checks that the bundles passed to the result are of the right class.
    """
    if numba.config.DISABLE_JIT:
        return function
    return function.compile(
        tuple(getattr(kind, "_numba_type_", None) or numba.typeof(kind()) for kind in kinds)
    )


def on_first_compile(callback: Callable[[], object]) -> None:
    """Call `callback` once, if and when a kernel has to be compiled rather than read from the cache."""
    event.register("numba:compile", _FirstCompile(callback))


class _Kernel(CPUDispatcher):
    def compile(self, signature: Any) -> Any:
        # Compiling makes many short-lived objects, and collecting them as it goes wastes a tenth of the time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if was_collecting:
                gc.enable()

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # numba would compile a callee again for each literal and each integer width.
        return super().get_call_template(tuple(_widened(argument) for argument in args), kws)


class _Subkernel(_Kernel):
    def add_overload(self, result: Any) -> None:
        # There is no machine code to dispatch to: the function's description stands in as its key.
        self.targetctx.insert_user_function(result.fndesc, result.fndesc, [result.library])
        self.overloads[tuple(result.signature.args)] = result._replace(entry_point=result.fndesc)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.py_func(*args, **kwargs)


class _FirstCompile(event.Listener):
    def __init__(self, callback: Callable[[], object]) -> None:
        self._waiting = [callback]

    def on_start(self, compile_event: Any) -> None:
        # numba compiles a few helpers of its own in every process.
        if self._waiting and isinstance(compile_event.data["dispatcher"], _Kernel):
            self._waiting.pop()()

    def on_end(self, compile_event: Any) -> None:
        pass


def _compiled_for_kernels(function: _Function, compiler: type, **extra: bool) -> _Function:
    if numba.config.DISABLE_JIT:
        return function
    options = {**_OPTIONS, "no_cpython_wrapper": True, "_nrt": False, **extra}
    return cast(_Function, _Subkernel(function, targetoptions=options, pipeline_class=compiler))


def _widened(argument: Any) -> Any:
    plain = unliteral(argument)
    return types.int64 if isinstance(plain, types.Integer) and plain != types.uint64 else plain


def _enable_caching(dispatcher: CPUDispatcher, module: str) -> None:
    with _config_lock:
        previous = numba.config.CACHE_DIR
        try:
            with contextlib.suppress(OSError, RuntimeError):  # nowhere to write: compile in every process
                folder = cache_folder(module)
                folder.mkdir(parents=True, exist_ok=True)
                numba.config.CACHE_DIR = str(folder)
                dispatcher.enable_caching()
        finally:
            numba.config.CACHE_DIR = previous

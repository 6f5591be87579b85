"""The decorators that compile a function with numba.

None uses `parallel` (it breaks under fork or threads) or `fastmath` (results must be repeatable).
Division by zero gives inf or NaN, as in NumPy. Nothing checks bounds unless NUMBA_BOUNDSCHECK=1.
"""

import gc
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba.core import event, types
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral

from navmesh.kernels.cache import open_cache
from navmesh.kernels.pipeline import HotCompiler, KernelCompiler, SubkernelCompiler

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Compile, on first use, a function that Python calls. It releases the GIL and is cached on disk.

    Its annotations are its one signature: bundles, numbers, and arrays that name their dtype with `ArrayOf`.
    """
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = _Kernel(function, targetoptions={**_OPTIONS, "nogil": True}, pipeline_class=KernelCompiler)
    dispatcher._cache = open_cache(function)
    kinds = [kind for name, kind in function.__annotations__.items() if name != "return"]
    signature = tuple(map(_numba_type, kinds))

    entry: Callable[..., Any]

    def compile_it() -> Callable[..., Any]:
        nonlocal entry
        compiled = dispatcher.overloads.get(signature) and dispatcher.get_overload(signature)
        compiled = compiled or dispatcher.compile(signature)
        dispatcher.disable_compile()
        # The dispatcher checks arrays, but costs 2 µs a bundle.
        entry = dispatcher if any(isinstance(kind, types.Array) for kind in signature) else compiled
        return entry

    def first_call(*arguments: Any) -> Any:
        return compile_it()(*arguments)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return entry(*arguments)

    entry = first_call
    call.compile = lambda: entry is first_call and compile_it()  # type: ignore[attr-defined]
    return cast(_Function, call)


def compile_now(function: Any) -> None:
    """Make sure that the next call of a kernel does not wait for the compiler."""
    if hasattr(function, "compile"):
        function.compile()


def subkernel(function: _Function) -> _Function:
    """Compile a function that kernels call. Called from Python, it runs as plain Python.

    It counts no references, which makes it quicker to compile and to call. So it cannot allocate arrays
    and must not return one.
    """
    return _compiled_for_kernels(function, SubkernelCompiler)


def hot_subkernel(function: _Function) -> _Function:
    """A subkernel for the innermost loops. It is always inlined, and may not index an array from the end."""
    return _compiled_for_kernels(function, HotCompiler, forceinline=True)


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


def _numba_type(kind: Any) -> Any:
    if hasattr(kind, "__metadata__"):
        dtype, rank = kind.__metadata__[0]
        return types.Array(numba.from_dtype(dtype), rank, "C")
    return getattr(kind, "_numba_type_", None) or numba.typeof(kind())

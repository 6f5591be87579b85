"""Compiles kernels on first use, for this processor. Loading one from the cache needs llvmlite but not numba."""

import sys
from collections.abc import Callable
from functools import cache as memoised
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from navmesh.errors import MissingDependencyError
from navmesh.kernels.build import INSTALL_NUMBA, NUMBA_SERIES, cache
from navmesh.kernels.build.fingerprints import digest, kernel_fingerprint
from navmesh.kernels.calling import keep_for_good
from navmesh.support.locks import ProcessLock

_lock = ProcessLock()
_addresses: dict[str, int] = {}


def address(function: Any, before_compiling: Callable[[], object]) -> int:
    """Loads the kernel's machine code from the cache, or else compiles it, and returns its address."""
    with _lock():
        versions = cache.OBJECT_VERSION, llvmlite.__version__, llvm.get_process_triple(), _processor()
        symbol = f"{function.__name__}.{digest(versions, kernel_fingerprint(function))}"
        if symbol not in _addresses:
            code = cache.read(f"{symbol}.object")
            if code is None:
                before_compiling()
                code = _compile(function, symbol)
                cache.write(f"{symbol}.object", code)
            _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
            _engine().finalize_object()
            _addresses[symbol] = _engine().get_function_address(symbol)
        return _addresses[symbol]


def _compile(function: Any, symbol: str) -> bytes:
    import numba

    if not numba.__version__.startswith(f"{NUMBA_SERIES}."):
        raise MissingDependencyError(
            f"numba {numba.__version__} cannot compile navmesh's kernels: {INSTALL_NUMBA}"
        )
    from navmesh.kernels.build.objects import emit, optimised_module

    machine = _machine()
    return emit(optimised_module({symbol: function}, machine), machine)


@memoised
def _processor() -> tuple[str, str]:
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list the features on every system
        return llvm.get_host_cpu_name(), ""


def _machine() -> Any:
    """Returns a target machine with the settings that numba gives its own JIT."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = {"x86": "static", "ppc": "pic"}.get(target.name[:3], "default")
    return target.create_target_machine(*_processor(), opt=3, reloc=relocation, jit=True)


@memoised
def _engine() -> Any:
    if sys.platform != "linux":  # numba shows LLVM where the system's mathematical functions are
        from numba.core.registry import cpu_target

        cpu_target.target_context.refresh()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    keep_for_good(engine)
    return engine

"""Compile all kernels into the library that goes in a wheel. The build hook runs this.

python -m navmesh.kernels.build.wheel FOLDER TARGET [--native]
"""

import gc
import json
import multiprocessing
import os
import re
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba

from navmesh.kernels import library
from navmesh.kernels.build import cache, pipeline
from navmesh.kernels.build.fingerprints import digest, kernel_fingerprint, reachable
from navmesh.kernels.build.linking import link
from navmesh.kernels.build.objects import emit, optimised_module
from navmesh.kernels.build.targets import TARGETS, Architecture, Target, system_linker
from navmesh.kernels.calling import as_builtin
from navmesh.kernels.entries import Kernel
from navmesh.kernels.library import MANIFEST, PACKAGE, file_digest, library_name, symbol

_DECORATOR = re.compile(rb"^\s*@kernel\b", re.MULTILINE)
_MOST_WORKERS = 8


def find_kernels() -> list[Kernel]:
    """Every kernel in the package."""
    found = []
    for file in sorted(PACKAGE.rglob("*.py")):
        if _DECORATOR.search(file.read_bytes()):
            name = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
            values = vars(import_module(name.removesuffix(".__init__"))).values()
            found += [value for value in values if isinstance(value, Kernel)]
    return list(dict.fromkeys(found))


def build_library(kernels: list[Kernel], folder: Path, target: Target, *, is_native: bool) -> None:
    """Write the library and its manifest in `folder`. If the target is this machine, try the library too."""
    output = folder / library_name(target.system)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:  # a virus scanner may linger
        files, python_functions = [], set[str]()
        for number, (code, called) in enumerate(_compile_in_parallel(_groups(kernels), target)):
            files.append(Path(work, f"{number}.{'obj' if target.system == 'win32' else 'o'}"))
            files[-1].write_bytes(code)
            python_functions |= called
        link(
            target,
            files,
            output,
            exports=[*map(symbol, kernels)],
            python_functions=python_functions,
            system_linker=system_linker(target) if is_native else None,
        )
    digests = {file.relative_to(PACKAGE).as_posix(): file_digest(file) for file in _imported_sources()}
    (folder / MANIFEST).write_text(json.dumps({output.name: file_digest(output), **digests}, indent=0))
    if is_native:
        _try(kernels, folder)


def _groups(kernels: list[Kernel]) -> list[list[Kernel]]:
    """A folder's kernels share most of their subkernels, so they make one object. The largest come first."""
    by_folder = defaultdict(list)
    for kernel in kernels:
        by_folder[kernel.__module__.rpartition(".")[0]].append(kernel)

    def size(group: list[Kernel]) -> int:
        functions = {reached for kernel in group for reached in reachable(kernel.__wrapped__)}
        return sum(len(function.__code__.co_code) for function in functions)

    return sorted(by_folder.values(), key=size, reverse=True)


def _compile_in_parallel(groups: list[list[Kernel]], target: Target) -> list[tuple[bytes, set[str]]]:
    """The workers share subkernels through the cache. Where it is safe, they are forked once numba is ready."""
    if sys.platform == "linux":
        pipeline.context()
        gc.freeze()
        cores, start_method = len(os.sched_getaffinity(0)), "fork"
    else:
        cores, start_method = os.cpu_count() or 1, "spawn"
    workers = min(cores, len(groups), _MOST_WORKERS)
    with ProcessPoolExecutor(workers, multiprocessing.get_context(start_method)) as pool:
        return list(pool.map(partial(_compile, target), groups))


def _compile(target: Target, kernels: list[Kernel]) -> tuple[bytes, set[str]]:
    """An object file, and the functions of Python's that it calls."""
    module = llvm.parse_bitcode(_optimised_bitcode(kernels, target.architecture))
    called = {function.name for function in module.functions if function.name.startswith("Py")}
    return emit(module, _machine(target.triple, target.architecture)), called


def _optimised_bitcode(kernels: list[Kernel], architecture: Architecture) -> bytes:
    """Optimising takes three times as long as emitting, so the systems of one architecture share it."""
    functions = {symbol(kernel): kernel.__wrapped__ for kernel in kernels}
    versions = cache.OBJECT_VERSION, numba.__version__, pipeline.TRIPLE, architecture
    name = f"{digest(versions, [*functions], [*map(kernel_fingerprint, functions.values())])}.optimised"
    bitcode = cache.read(name)
    if bitcode is None:
        bitcode = optimised_module(functions, _machine(architecture.triple, architecture)).as_bitcode()
        cache.write(name, bitcode)
    return bitcode


def _machine(triple: str, architecture: Architecture) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(architecture.processor, opt=3, reloc="pic", codemodel="small")


def _imported_sources() -> list[Path]:
    """A kernel may have taken a constant from any module that has been imported."""
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    return sorted({Path(file) for file in files if file and Path(file).is_relative_to(PACKAGE)})


def _try(kernels: list[Kernel], folder: Path) -> None:
    """Load the library and enter each kernel, so that a system which refuses it does so during the install."""
    loaded = library.open_in(folder)
    for kernel in kernels:
        with suppress(TypeError):  # the compiled code refuses the arguments
            as_builtin(kernel.__wrapped__, library.address_in(loaded, kernel))(*[None] * 100)


if __name__ == "__main__":
    build_library(find_kernels(), Path(sys.argv[1]), TARGETS[sys.argv[2]], is_native="--native" in sys.argv)

"""Compiles all kernels into the library that goes in a wheel. The build backend runs this.

    python -m navmesh.kernels.build.wheel FOLDER TARGET [--native]

The kernels are sorted into groups that share subkernels. Worker processes compile each group to an object file,
and a linker joins those.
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
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numba

from navmesh.kernels import library
from navmesh.kernels.build import cache, pipeline
from navmesh.kernels.build.fingerprints import digest, kernel_fingerprint, reachable
from navmesh.kernels.build.linking import link
from navmesh.kernels.build.objects import emit, lower_kernels, optimised_module
from navmesh.kernels.build.targets import TARGETS, Architecture, Target, system_linker
from navmesh.kernels.calling import as_builtin
from navmesh.kernels.entries import Kernel
from navmesh.kernels.library import MANIFEST, PACKAGE, file_digest, library_name, symbol

_DECORATOR = re.compile(rb"^\s*@kernel\b", re.MULTILINE)
_MOST_WORKERS = 8


class _ObjectFile(NamedTuple):
    code: bytes
    python_functions: set[str]  # those of CPython that the code calls


def find_kernels() -> list[Kernel]:
    """Imports each module that defines a kernel, and returns all of the kernels."""
    found = []
    for file in sorted(PACKAGE.rglob("*.py")):
        if _DECORATOR.search(file.read_bytes()):
            name = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
            values = vars(import_module(name.removesuffix(".__init__"))).values()
            found += [value for value in values if isinstance(value, Kernel)]
    return list(dict.fromkeys(found))


def build_library(kernels: list[Kernel], folder: Path, target: Target, *, is_native: bool) -> None:
    """Writes the library and its manifest in `folder`. If the target is this machine, try the library too."""
    output = folder / library_name(target.system)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:  # a virus scanner may linger
        objects = _compile_in_parallel(kernels, target)
        suffix = "obj" if target.system == "win32" else "o"
        files = [Path(work, f"{number}.{suffix}") for number in range(len(objects))]
        for file, compiled in zip(files, objects, strict=True):
            file.write_bytes(compiled.code)
        link(
            target,
            files,
            output,
            exports=[*map(symbol, kernels)],
            python_functions={name for compiled in objects for name in compiled.python_functions},
            system_linker=system_linker(target) if is_native else None,
        )
    digests = {file.relative_to(PACKAGE).as_posix(): file_digest(file) for file in _imported_sources()}
    (folder / MANIFEST).write_text(json.dumps({output.name: file_digest(output), **digests}, indent=0))
    if is_native:
        _check_that_it_loads(kernels, folder)


def _compile_in_parallel(kernels: list[Kernel], target: Target) -> list[_ObjectFile]:
    """Compiles each group of kernels in a worker. The workers share lowered subkernels through the cache."""
    if sys.platform == "linux":  # forking is safe here, so numba is set up only once
        pipeline.context()
        cores, start_method = len(os.sched_getaffinity(0)), "fork"
    else:
        cores, start_method = os.cpu_count() or 1, "spawn"
    folders = _by_folder(kernels)
    groups = _merge_overlapping(folders)
    workers = min(cores, len(folders), _MOST_WORKERS)
    # A worker's life is short, so its garbage is not worth collecting.
    with ProcessPoolExecutor(workers, multiprocessing.get_context(start_method), gc.disable) as pool:
        objects = [pool.submit(_compile, group, target) for group in groups]
        # Workers that have run out of groups lower the kernels that the others have yet to reach.
        for folder in reversed(folders[1:]):
            pool.submit(_lower, folder)
        return [future.result() for future in objects]


def _by_folder(kernels: list[Kernel]) -> list[list[Kernel]]:
    """Returns the kernels of each folder, beginning with those that reach the most code."""
    folders = defaultdict(list)
    for kernel in kernels:
        folders[kernel.__module__.rpartition(".")[0]].append(kernel)
    return sorted(folders.values(), key=lambda folder: _size(_reached_by(folder)), reverse=True)


def _merge_overlapping(folders: list[list[Kernel]]) -> list[list[Kernel]]:
    """Adds each folder to the first group that has most of its code, so that such code is optimised only once."""
    groups: list[list[Kernel]] = []
    for folder in folders:
        functions = _reached_by(folder)
        for group in groups:
            if _size(functions & _reached_by(group)) > _size(functions) / 2:
                group += folder
                break
        else:
            groups.append([*folder])
    return groups


def _reached_by(kernels: list[Kernel]) -> set[Any]:
    return {function for kernel in kernels for function in reachable(kernel.__wrapped__)}


def _size(functions: set[Any]) -> int:
    return sum(len(function.__code__.co_code) for function in functions)


def _lower(kernels: list[Kernel]) -> None:
    lower_kernels([kernel.__wrapped__ for kernel in kernels])


def _compile(kernels: list[Kernel], target: Target) -> _ObjectFile:
    module = llvm.parse_bitcode(_optimised_bitcode(kernels, target.architecture))
    called = {function.name for function in module.functions if function.name.startswith("Py")}
    return _ObjectFile(emit(module, _machine(target.triple, target.architecture)), called)


def _optimised_bitcode(kernels: list[Kernel], architecture: Architecture) -> bytes:
    """Returns the kernels as one optimised module. It is cached, so that the systems of one architecture share it."""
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
    """Returns the file of each imported module of navmesh, since a kernel may have taken a constant from any."""
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    return sorted({Path(file) for file in files if file and Path(file).is_relative_to(PACKAGE)})


def _check_that_it_loads(kernels: list[Kernel], folder: Path) -> None:
    """Loads the library and enters each kernel, so that a system which refuses it does so during the install."""
    loaded = library.open_in(folder)
    for kernel in kernels:
        with suppress(TypeError):  # the compiled code refuses the arguments
            as_builtin(kernel.__wrapped__, library.address_in(loaded, kernel))(*[None] * 100)


if __name__ == "__main__":
    build_library(find_kernels(), Path(sys.argv[1]), TARGETS[sys.argv[2]], is_native="--native" in sys.argv)

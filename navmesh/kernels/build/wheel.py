"""Compile all kernels into the library that goes in a wheel. The build hook runs this.

python -m navmesh.kernels.build.wheel FOLDER LINKER...
"""

import ctypes
import gc
import json
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

import llvmlite.binding as llvm

from navmesh.kernels.build import pipeline
from navmesh.kernels.build.fingerprints import reachable
from navmesh.kernels.build.objects import compile_kernels
from navmesh.kernels.entries import Kernel
from navmesh.kernels.library import CPU, LIBRARY, MANIFEST, PACKAGE, file_digest, symbol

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


def build_library(kernels: list[Kernel], folder: Path, linker: list[str]) -> None:
    """Write the library and its manifest in `folder`. `linker` is a command that takes GNU ld's options."""
    with tempfile.TemporaryDirectory() as work:
        files = []
        for number, code in enumerate(_compile_in_parallel(_groups(kernels))):
            files.append(Path(work, f"{number}.o"))
            files[-1].write_bytes(code)
        # It names no other library, and so no version of one: Python's process has all that it needs.
        subprocess.run([*linker, "-shared", "-s", "-o", folder / LIBRARY, *files], check=True)
    ctypes.CDLL(str(folder / LIBRARY))  # fails if a symbol is missing
    digests = {file.relative_to(PACKAGE).as_posix(): file_digest(file) for file in _imported_sources()}
    (folder / MANIFEST).write_text(json.dumps({LIBRARY: file_digest(folder / LIBRARY), **digests}, indent=0))


def _groups(kernels: list[Kernel]) -> list[list[Kernel]]:
    """A folder's kernels share most of their subkernels, so they make one object. The largest come first."""
    by_folder = defaultdict(list)
    for kernel in kernels:
        by_folder[kernel.__module__.rpartition(".")[0]].append(kernel)

    def size(group: list[Kernel]) -> int:
        functions = {reached for kernel in group for reached in reachable(kernel.__wrapped__)}
        return sum(len(function.__code__.co_code) for function in functions)

    return sorted(by_folder.values(), key=size, reverse=True)


def _compile_in_parallel(groups: list[list[Kernel]]) -> list[bytes]:
    """The workers are forked once numba is ready, and share subkernels through the cache."""
    pipeline.context()
    gc.freeze()
    workers = min(len(os.sched_getaffinity(0)), len(groups), _MOST_WORKERS)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(_compile, groups))


def _compile(kernels: list[Kernel]) -> bytes:
    target = llvm.Target.from_triple(pipeline.TRIPLE)
    machine = target.create_target_machine(CPU, opt=3, reloc="pic", codemodel="small")
    return compile_kernels({symbol(kernel): kernel.__wrapped__ for kernel in kernels}, machine)


def _imported_sources() -> list[Path]:
    """A kernel may have taken a constant from any module that has been imported."""
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    return sorted({Path(file) for file in files if file and Path(file).is_relative_to(PACKAGE)})


if __name__ == "__main__":
    build_library(find_kernels(), Path(sys.argv[1]), sys.argv[2:])

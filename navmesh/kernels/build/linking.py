"""Links object files into a shared library. The `ziglang` package has a linker for every system, and needs no SDK."""

import os
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from navmesh.kernels.build.targets import ARM, Target

_ZIG = (sys.executable, "-m", "ziglang")

# What numba and LLVM may call. A library for Windows has to say where each function comes from.
_MATHEMATICS = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt", "fmod", "round"),
)
_C_FUNCTIONS = (
    *(name + width for name in _MATHEMATICS for width in ("", "f")),
    *("hypot", "_hypot", "_hypotf", "ldexp", "nextafter", "memcmp", "memcpy", "memmove", "memset"),
)


def link(
    target: Target,
    objects: list[Path],
    library: Path,
    *,
    exports: Collection[str],
    python_functions: Collection[str],
    system_linker: str | None = None,
) -> None:
    """Links the objects into the file `library`. The linker's other files are left in the objects' folder."""
    work = objects[0].parent

    def run(*command: str | Path) -> None:
        caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(work))
        subprocess.run(command, cwd=work, env=os.environ | caches, stdin=subprocess.DEVNULL, check=True)

    inputs, output = [file.name for file in objects], library.name
    if target.system == "linux":
        # It names no other library, and so no version of one: Python's process has all that it needs.
        run(
            *([system_linker] if system_linker else [*_ZIG, "ld.lld"]), "-shared", "-s", "-o", output, *inputs
        )
    elif target.system == "darwin":
        # Python's functions are found as it loads. The linker signs code for Arm, which macOS demands.
        processor = "aarch64" if target.architecture == ARM else "x86_64"
        version = target.triple.rpartition("macosx")[2]
        options = (
            "-dynamic",
            "-fallow-shlib-undefined",
            "-fno-compiler-rt",
            "-fstrip",
            f"-femit-bin={output}",
        )
        run(*_ZIG, "build-lib", "-target", f"{processor}-macos.{version}", *options, *inputs)
    else:
        # python3.dll passes calls on to whichever Python is running.
        imports = {"python3": python_functions, "ucrtbase": _C_FUNCTIONS, "ntdll": ["__chkstk"]}
        for name, functions in imports.items():
            _write_definition(work / f"{name}.def", f"{name}.dll", functions)
            run(*_ZIG, "dlltool", "-m", "i386:x86-64", "-d", f"{name}.def", "-l", f"{name}.lib")
        _write_definition(work / "exports.def", output, exports)
        options = ("/dll", "/noentry", "/brepro", "/def:exports.def", f"/out:{output}")
        # Code that uses floats refers to `_fltused`, but never reads it, so any symbol can stand for it.
        stand_in = f"/alternatename:_fltused={min(exports)}"
        run(*_ZIG, "lld-link", *options, stand_in, *inputs, *(f"{name}.lib" for name in imports))
    library.write_bytes((work / output).read_bytes())


def _write_definition(file: Path, library: str, functions: Collection[str]) -> None:
    file.write_text("\n".join([f"LIBRARY {library}", "EXPORTS", *sorted(functions), ""]), "utf-8")

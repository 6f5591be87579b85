"""The build backend: hatchling, and a hook that compiles the kernels into the wheel.

Editable installs, platforms where the compiled library has not been run, and builds with NAVMESH_JIT=1 get no
library. They depend on numba instead, which compiles each kernel on first use.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling import build
from hatchling.build import (  # noqa: F401
    build_editable,
    build_sdist,
    build_wheel,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
)
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The compiler, and all that the modules with kernels import.
COMPILER = ["numba==0.68.1", "llvmlite==0.50.0", "numpy>=2.0", "shapely>=2.1", "lazy-loader>=0.4"]
SPARE_LINKER = "ziglang==0.17.1"  # it holds LLVM's linker


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    required = build.get_requires_for_build_wheel(config_settings)
    if not _compiles():
        return required
    return [*required, *COMPILER, *([] if _system_linker() else [SPARE_LINKER])]


class KernelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._work = tempfile.TemporaryDirectory()
        if version == "editable" or not _compiles():
            build_data["dependencies"] += self.metadata.core.optional_dependencies["jit"]
            return
        output = Path(self._work.name, "output")
        output.mkdir()
        self._compile(output)
        build_data["force_include"] |= {
            str(file): f"navmesh/kernels/{file.name}" for file in output.iterdir()
        }
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-linux_x86_64"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._work.cleanup()

    def _compile(self, output: Path) -> None:
        # numba's settings, such as bounds checks or the host's processor, must not leak into the library.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        environment = inherited | {
            "NUMBA_CPU_NAME": "generic",
            "NAVMESH_CACHE_DIR": os.environ.get("NAVMESH_CACHE_DIR") or str(Path(self._work.name, "cache")),
            "PYTHONPATH": os.pathsep.join(filter(None, [self.root, os.environ.get("PYTHONPATH")])),
            "OPENBLAS_NUM_THREADS": "1",  # the compiler forks
        }
        linker = _system_linker() or [sys.executable, "-m", "ziglang", "ld.lld"]
        command = [sys.executable, "-m", "navmesh.kernels.build.wheel", str(output), *linker]
        if subprocess.run(command, cwd=self.root, env=environment).returncode:
            raise SystemExit(
                "navmesh's kernels could not be compiled; the cause is above. To install navmesh without them, "
                "so that numba compiles each on first use, set NAVMESH_JIT=1 and install again."
            )


def _compiles() -> bool:
    """The platform is the one for which pyproject.toml does not require numba."""
    is_declined = os.environ.get("NAVMESH_JIT", "").strip() not in ("", "0")
    return sys.platform == "linux" and platform.machine() == "x86_64" and not is_declined


def _system_linker() -> list[str] | None:
    """A linker that is installed and runs."""
    for path in filter(None, map(shutil.which, ("ld", "ld.lld", "ld.gold"))):
        if subprocess.run([path, "--version"], capture_output=True).returncode == 0:
            return [path]
    return None

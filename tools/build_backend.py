"""The build backend: hatchling, and a hook that compiles the kernels into the wheel.

NAVMESH_TARGET names the platform to compile for, which is otherwise this one. Editable installs, builds with
NAVMESH_JIT=1 and builds whose library fails here get no library. They depend on numba instead, which compiles each
kernel on first use.
"""

import os
import runpy
import subprocess
import sys
import sysconfig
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
from packaging.tags import platform_tags

# The compiler, and all that the modules with kernels import.
COMPILER = [
    "numba==0.68.1",
    "llvmlite==0.50.0",
    "numpy>=2.0",
    "shapely>=2.1",
    "lazy-loader>=0.4",
    "platformdirs>=4",
]
LINKER = "ziglang==0.17.1"

_targets = runpy.run_path(str(Path(__file__).parents[1] / "navmesh" / "kernels" / "build" / "targets.py"))
TARGETS, _system_linker = _targets["TARGETS"], _targets["system_linker"]


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    _refuse_platform_without_wheels()
    required = build.get_requires_for_build_wheel(config_settings)
    if _prefers_jit():
        return required
    has_linker = _target() == _host() and _system_linker(TARGETS[_target()])
    return [*required, *COMPILER, *([] if has_linker else [LINKER])]


class KernelHook(BuildHookInterface):
    """Adds the library of compiled kernels to the wheel, or else numba to its dependencies."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        _refuse_platform_without_wheels()
        self._work = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)  # a virus scanner may linger
        output = Path(self._work.name, "output")
        if version == "editable" or _prefers_jit() or not self._compile(output):
            build_data["dependencies"] += self.metadata.core.optional_dependencies["jit"]
            return
        build_data["force_include"] |= {
            str(file): f"navmesh/kernels/{file.name}" for file in output.iterdir()
        }
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{TARGETS[_target()].wheel_tag}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._work.cleanup()

    def _compile(self, output: Path) -> bool:
        """Write the library in `output`. If that fails, say so where the JIT can take over, and stop elsewhere."""
        # numba's settings, such as bounds checks or the host's processor, must not leak into the library.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        environment = inherited | {
            "NUMBA_CPU_NAME": "generic",
            "NAVMESH_CACHE_DIR": os.environ.get("NAVMESH_CACHE_DIR") or str(Path(self._work.name, "cache")),
            "PYTHONPATH": os.pathsep.join(filter(None, [self.root, os.environ.get("PYTHONPATH")])),
            "OPENBLAS_NUM_THREADS": "1",  # the compiler forks
        }
        output.mkdir()
        command = [sys.executable, "-m", "navmesh.kernels.build.wheel", str(output), _target()]
        command += ["--native"] if _target() == _host() else []
        if subprocess.run(command, cwd=self.root, env=environment, stdin=subprocess.DEVNULL).returncode == 0:
            return True
        failure = f"navmesh's kernels could not be compiled for {_target()}; the cause is above."
        if os.environ.get("NAVMESH_TARGET"):
            raise SystemExit(failure)
        if "UV" in os.environ:  # uv has chosen the dependencies already, and would not add numba
            raise SystemExit(
                f'{failure} To compile them on first use, set NAVMESH_JIT=1 and install ".[jit]".'
            )
        print(f"{failure} numba will compile each on first use instead.", file=sys.stderr)
        return False


def _prefers_jit() -> bool:
    return os.environ.get("NAVMESH_JIT", "").strip() not in ("", "0")


def _host() -> str | None:
    """Return the target whose wheel this Python would install. It may be emulated on another processor."""
    tags = set(platform_tags())
    return next((name for name, target in TARGETS.items() if target.wheel_tag in tags), None)


def _target() -> str:
    name = os.environ.get("NAVMESH_TARGET") or _host()
    if name not in TARGETS:
        raise SystemExit(f"NAVMESH_TARGET is {name!r}, but must be one of {', '.join(TARGETS)}.")
    return name


def _refuse_platform_without_wheels() -> None:
    """Stop, and say why, where a dependency has no wheel. pip would try to compile it, and fail obscurely."""
    if _prefers_jit() or _host() not in (None, "macos-x86_64"):
        return
    if _host() == "macos-x86_64":
        reason = (
            "numba, which compiles its kernels, has no wheel for Intel Macs. Install navmesh's own wheel for "
            "them, which needs no numba. `tools/release` builds it on Linux"
        )
    elif sysconfig.get_platform() == "win-arm64":
        reason = (
            "pythoncdt, its triangulator, has no wheel for Windows on Arm. Use Python for x86-64, which Windows "
            "runs by emulation"
        )
    else:
        reason = (
            f"numba, which compiles its kernels, has no wheel for this Python ({sysconfig.get_platform()}). Use a "
            "64-bit Python on Windows, on macOS 12 or later, or on Linux with glibc"
        )
    raise SystemExit(
        f"navmesh cannot be built here, because {reason}. If you can get that package some other way, set "
        "NAVMESH_JIT=1 and install again."
    )

"""The platforms for which the library is compiled. The build backend reads this file without importing navmesh."""

import shutil
import subprocess
from typing import NamedTuple


class Architecture(NamedTuple):
    """A family of processors. Code is optimised once for each, whatever the system."""

    triple: str
    processor: str


class Target(NamedTuple):
    """A platform that gets a wheel."""

    architecture: Architecture
    triple: str
    system: str  # as `sys.platform` names it
    wheel_tag: str


# Code for the plain x86-64 is slower, and for v3 no faster. `library.py` tests the processor.
X86 = Architecture("x86_64-unknown-linux-gnu", "x86-64-v2")
ARM = Architecture("aarch64-unknown-linux-gnu", "generic")

TARGETS = {
    "linux-x86_64": Target(X86, X86.triple, "linux", "manylinux_2_17_x86_64"),
    "linux-arm64": Target(ARM, ARM.triple, "linux", "manylinux_2_17_aarch64"),
    "windows-x86_64": Target(X86, "x86_64-pc-windows-msvc", "win32", "win_amd64"),
    "macos-arm64": Target(ARM, "arm64-apple-macosx12.0.0", "darwin", "macosx_12_0_arm64"),  # as numba asks
    "macos-x86_64": Target(X86, "x86_64-apple-macosx11.0.0", "darwin", "macosx_11_0_x86_64"),
}


def system_linker(target: Target) -> str | None:
    """Returns the path of a working linker, when run on the target itself. Only Linux is likely to have one."""
    if target.system == "linux":
        for path in filter(None, map(shutil.which, ("ld", "ld.lld", "ld.gold"))):
            if subprocess.run([path, "--version"], capture_output=True).returncode == 0:
                return path
    return None

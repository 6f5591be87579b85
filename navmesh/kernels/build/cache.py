"""Keeps compiled code on disk, each entry named by a digest of all that went into it. Copies of navmesh share it.

The cache only saves time. An entry that cannot be written is dropped, and a damaged one counts as absent.
"""

import hashlib
import os
import uuid
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from navmesh.kernels.build.fingerprints import digest
from navmesh.kernels.modes import CHECKS_BOUNDS

_CHECKSUM_SIZE = 32


def _digest_of_modules(*names: str) -> str:
    return digest(*(Path(__file__).with_name(f"{name}.py").read_bytes() for name in names))


# The parts of the compiler that shape each kind of entry.
BITCODE_VERSION = digest(_digest_of_modules("datatypes", "intrinsics", "lowering", "pipeline"), CHECKS_BOUNDS)
OBJECT_VERSION = digest(BITCODE_VERSION, _digest_of_modules("objects", "wrapper"))


def read(name: str) -> bytes | None:
    """Returns an entry's content, or None if it is absent or damaged."""
    try:
        stored = (_folder() / name).read_bytes()
    except (OSError, RuntimeError):  # the latter if there is no home folder
        return None
    checksum, content = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
    return content if checksum == hashlib.sha256(content).digest() else None


def write(name: str, content: bytes) -> None:
    """Stores an entry in one step, so that other processes never read half of it."""
    with suppress(OSError, RuntimeError):
        _folder().mkdir(parents=True, exist_ok=True)
        draft = _folder() / f"{uuid.uuid4().hex}.tmp"
        try:
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(_folder() / name)
        finally:
            draft.unlink(missing_ok=True)


def _folder() -> Path:
    if chosen := os.environ.get("NAVMESH_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen)
    return user_cache_path("navmesh", appauthor=False).expanduser()

"""Writes files so that a kill or a full disk never harms the old file. All of the library's writers end here.

The bytes go into a hidden draft beside the file, which then replaces it. A draft is locked while it is written, so
one that is not locked was left by a killed save, and the next save in that folder removes it.
"""

import contextlib
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from navmesh.errors import FileAccessError, InvalidInputError
from navmesh.formats.reading import as_path

_DRAFT_SUFFIX = ".navmesh.part"
# Windows will not replace or delete a file that is open, or that is read-only.
_IS_WINDOWS = sys.platform == "win32"
_PATIENCE = 5.0  # seconds to wait there for a reader, such as a virus scanner


def check_target(path: Any, suffixes: Collection[str] | None = None, *, inputs: Iterable[Path] = ()) -> Path:
    """Returns `path` as a Path, but refuses a name that cannot be saved to or that is one of `inputs`.

    Callers use it before any long work, so that a slip in the name costs no time.
    """
    path = as_path(path)
    if suffixes is not None and path.suffix.lower() not in suffixes:
        raise InvalidInputError(f"cannot save as {path}: the name must end in one of {' '.join(suffixes)}")
    try:
        if not path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {path.parent}")
        if path.exists() and not path.is_file():
            raise IsADirectoryError("it is a folder or a device")
        if path.exists() and any(source.exists() and source.samefile(path) for source in inputs):
            raise InvalidInputError(f"{path} is also the input, which would be lost: choose another name")
        if _IS_WINDOWS and path.exists() and not os.access(path, os.W_OK):
            raise PermissionError("it is read-only")
    except OSError as error:
        raise _cannot_write(path, error) from None
    return path


def write_atomically(path: Any, chunks: Sequence[bytes | memoryview]) -> None:
    """Writes a draft beside `path`, flushes it to the disk, and only then puts it in place."""
    path = check_target(path)
    target = Path(os.path.realpath(path))  # a symbolic link stays one
    _remove_abandoned_drafts(target.parent)
    try:
        while not _write_through_draft(target, chunks):
            pass
    except OSError as error:
        raise _cannot_write(path, error) from None


def _write_through_draft(target: Path, chunks: Sequence[bytes | memoryview]) -> bool:
    """Tries the save once. Returns False if another save removed the draft while it was unlocked."""
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}{_DRAFT_SUFFIX}")
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(OSError):
                _lock(file)
            with contextlib.suppress(OSError):
                shutil.copymode(target, draft)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        try:
            _retry_while_in_use(lambda: draft.replace(target))
        except FileNotFoundError:
            if draft.exists():
                raise
            return False
        return True
    finally:
        with contextlib.suppress(OSError):
            _retry_while_in_use(draft.unlink)


def _remove_abandoned_drafts(folder: Path) -> None:
    """Removes the drafts that killed saves have left, which are those that nobody has locked."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):  # noqa: PTH208, as a Path for each of many files would take long
            if name.endswith(_DRAFT_SUFFIX) and name.startswith(".") and (folder / name).is_file():
                with contextlib.suppress(OSError):
                    with (folder / name).open("rb") as file:
                        _lock(file)
                    (folder / name).unlink()


def _lock(file: BinaryIO) -> None:
    """Locks an open draft, or raises OSError if it is locked already. On Windows, being open is the lock."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _retry_while_in_use(action: Callable[[], object]) -> None:
    """Runs an action. On Windows it tries again for a while, since a reader may have the file open."""
    deadline, pause = time.monotonic() + _PATIENCE, 0.001
    while True:
        try:
            action()
            return
        except PermissionError as error:
            if not _IS_WINDOWS:
                raise
            if time.monotonic() > deadline:
                raise PermissionError(f"{error.strerror}; another program may have it open") from None
        time.sleep(pause)
        pause = min(2 * pause, 0.05)


def _cannot_write(path: Path, error: OSError) -> FileAccessError:
    return FileAccessError(f"cannot write {path}: {error.strerror or error}")

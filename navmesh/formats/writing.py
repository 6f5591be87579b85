"""The one place where files are written, so that a kill or a full disk never harms the old file."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from navmesh.errors import FileAccessError, InvalidInputError
from navmesh.formats.reading import as_path


def check_target(path: Any, suffixes: Collection[str] | None = None, *, inputs: Iterable[Path] = ()) -> Path:
    """Refuse, before any long work, a name that cannot be saved to or that is one of `inputs`."""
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
    except OSError as error:
        raise _cannot_write(path, error) from None
    return path


def write_atomically(path: Any, chunks: Iterable[bytes | memoryview]) -> None:
    """Write a file beside `path`, flush it to the disk, and only then put it in place."""
    path = check_target(path)
    target = Path(os.path.realpath(path))  # a symbolic link stays one
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(OSError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise _cannot_write(path, error) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _cannot_write(path: Path, error: OSError) -> FileAccessError:
    return FileAccessError(f"cannot write {path}: {error.strerror or error}")

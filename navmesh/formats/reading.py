"""What all readers share: getting a file's bytes, text and numbers, the limits on its size, and errors that name it."""

import contextlib
import os
import re
import reprlib
import stat
import struct
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
from shapely.errors import ShapelyError

from navmesh.errors import FileAccessError, FileFormatError, InvalidInputError, NavMeshError, NavMeshWarning
from navmesh.support.arrays import Bools, Floats, Ints
from navmesh.support.checks import MAX_COORDINATE

_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_NUMBER = re.compile(r"[-+]?(nan|inf|infinity|(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?)", re.IGNORECASE)


class Limit(Enum):
    """How much a file may hold. Each limit is far above real use, and is checked before the work that it bounds."""

    FILE_BYTES = 2 * 2**30, "bytes"
    UNPACKED_BYTES = 2**30, "unpacked bytes"
    NESTING = 100, "levels of nesting"
    TRIANGLES = 20_000_000, "triangles"
    FACE_CORNERS = 4096, "corners in one face"
    GRID_CELLS = 2**26, "grid cells"
    HEIGHTMAP_SAMPLES = 5000**2, "samples"
    OBJECTS = 1_000_000, "objects"

    def __init__(self, maximum: int, unit: str) -> None:
        self.maximum, self.unit = maximum, unit

    def check(self, path: Path, count: int, unit: str | None = None) -> None:
        """Raises FileFormatError if `count` is past this limit. `unit` replaces its own in the message."""
        check_limit(path, count, self.maximum, unit or self.unit)


def check_limit(path: Path, count: int, maximum: int, unit: str) -> None:
    """Raises FileFormatError if a file holds more than `maximum` of something."""
    if count > maximum:
        shown = f"{count:,}" if count < 10**30 else "too many"
        raise fault(path, f"{shown} {unit} is past the limit of {maximum:,}")


def fault(path: Path, cause: str, line: int | None = None) -> FileFormatError:
    """Returns the error to raise for a bad file. Lines count from 1."""
    return FileFormatError(f"{path}{f', line {line}' if line else ''}: {cause}")


def warn(path: Path, message: str) -> None:
    """Warns that a file was read, though perhaps not as its author meant."""
    warnings.warn(f"{path}: {message}", NavMeshWarning, stacklevel=3)


def quoted(value: Any) -> str:
    """Returns a value from a file, shortened and escaped for a message."""
    return repr(value[:60] + "..." * (len(value) > 60)) if isinstance(value, str) else reprlib.repr(value)


@contextlib.contextmanager
def expecting(path: Path, kind: str) -> Iterator[None]:
    """Turns the errors that a missing, mistyped or cut-off field causes into a FileFormatError.

    A reader can then walk a file's structure without testing each field. `kind` names the format in the message.
    """
    try:
        with np.errstate(all="ignore"):
            yield
    except InvalidInputError as error:
        raise fault(path, str(error)) from None
    except NavMeshError:
        raise
    except ShapelyError as error:
        raise fault(path, f"its geometry cannot be repaired: {error}") from error
    except KeyError as error:
        raise fault(path, f"not valid {kind}: {quoted(error.args[0])} is missing") from error
    except (
        IndexError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        struct.error,
        zlib.error,
    ) as error:
        raise fault(path, f"not valid {kind}: {str(error)[:200]}") from error


def as_path(value: Any) -> Path:
    """Returns `value` as a Path, or raises InvalidInputError if it is no file name."""
    if not isinstance(value, str | bytes | os.PathLike) or "\0" in os.fsdecode(value):
        raise InvalidInputError(f"path must be a file name, not {reprlib.repr(value)}")
    return Path(os.fsdecode(value))


def read_bytes(path: Path) -> bytes:
    """Returns the whole of a regular file that is neither empty nor too large."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FileAccessError(
                f"cannot read {path}: it is {'a folder' if path.is_dir() else 'not a file'}"
            )
        Limit.FILE_BYTES.check(path, status.st_size)
        content = path.read_bytes()
    except NavMeshError:
        raise
    except (OSError, ValueError) as error:
        raise FileAccessError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if not content:
        raise fault(path, "the file is empty")
    if content.startswith(b"version https://git-lfs"):
        raise fault(path, "this is a Git LFS pointer, not the file itself: run `git lfs pull`")
    return content


def first_bytes(path: Path, count: int) -> bytes:
    """Returns the start of a file. If it cannot be read the result is empty, and `read_bytes` will say why."""
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(count)
    return b""


def read_text(path: Path) -> str:
    """Returns the text of a file in any usual encoding, with every line end turned into a newline."""
    return decode(read_bytes(path), path)


def read_lines(path: Path) -> list[tuple[int, str]]:
    """Returns the number and the stripped text of each line that is not blank."""
    numbered = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    return [(number, line) for number, line in numbered if line]


def decode(content: bytes, path: Path) -> str:
    """Returns the text in `content`, with every line end turned into a newline. `path` is for messages."""
    import chardet

    text = content.decode(chardet.detect(content, max_bytes=len(content))["encoding"] or "utf-8", "replace")
    if "\0" in text:
        raise fault(path, "expected text, but the file holds binary data")
    # Files joined end to end keep their byte order marks, and DOS tools end a file with Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def to_floats(words: Sequence[str], path: Path, line_of: Callable[[int], int]) -> Floats:
    """Returns the words as finite numbers, or raises FileFormatError. A comma in a word is a decimal comma.

    `line_of` gives the line of the word at an index, and is called only to report an error.
    """
    values = floats_or_nan(words, path, line_of)
    for index in np.flatnonzero(~is_coordinate(values))[:1].tolist():
        cause = f"{quoted(words[index])} is not a finite number within ±{MAX_COORDINATE:g}"
        if not _NUMBER.fullmatch(words[index]):
            cause = f"expected a number, not {quoted(words[index])}"
        raise fault(path, cause, line_of(index))
    return values


def is_coordinate(values: Floats) -> Bools:
    """Returns which values are finite, and small enough to compute with."""
    return np.abs(values) <= MAX_COORDINATE


def floats_or_nan(words: Sequence[str], path: Path, line_of: Callable[[int], int]) -> Floats:
    """Converts words as `to_floats` does, but gives NaN for one that is no number, as it may go unused."""
    with contextlib.suppress(ValueError):
        return np.array(words, dtype=np.float64)
    values = np.full(len(words), np.nan)
    has_points = any("." in word for word in words)
    for index, word in enumerate(words):
        if "," in word and _DECIMAL_COMMA.fullmatch(word):
            if has_points:
                cause = f"{quoted(word)} has a comma where other numbers have a decimal point; use one style"
                raise fault(path, cause, line_of(index))
            word = word.replace(",", ".")
        with contextlib.suppress(ValueError):
            values[index] = float(word)
    return values


def to_integers(words: Sequence[str], path: Path, line_of: Callable[[int], int]) -> Ints:
    """Converts words as `to_floats` does, and requires whole numbers."""
    values = to_floats(words, path, line_of)
    for index in np.flatnonzero(values != np.floor(values))[:1].tolist():
        raise fault(path, f"expected a whole number, not {quoted(words[index])}", line_of(index))
    return values.astype(np.int64)


def line_of_word(text: str, index: int, first_line: int = 1) -> int:
    """Returns the number of the line that holds `text.split()[index]`."""
    counts = np.cumsum([len(line.split()) for line in text.rstrip().split("\n")])
    return first_line + min(int(np.searchsorted(counts, index, side="right")), len(counts) - 1)


def beside(path: Path, name: str, *, may_leave_folder: bool = False) -> Path:
    """Returns the local file that the file at `path` refers to as `name`."""
    if re.match(r"[A-Za-z][\w+.-]+:", name) or name.startswith(("//", "\\\\")) or "\0" in name:
        raise fault(path, f"{quoted(name)} is not a local file, and nothing is downloaded")
    target = path.parent / name.replace("\\", "/")
    if not (may_leave_folder or Path(os.path.realpath(target)).is_relative_to(os.path.realpath(path.parent))):
        raise fault(path, f"{quoted(name)} is outside the file's folder: move it there")
    return target

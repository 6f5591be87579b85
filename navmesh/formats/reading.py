"""The one place where bytes come from disk and become text, lines and numbers."""

import codecs
import contextlib
import os
import re
import reprlib
import stat
import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from shapely.errors import ShapelyError

from navmesh.errors import FileAccessError, FileFormatError, InvalidInputError, NavMeshError
from navmesh.formats import limits
from navmesh.support.arrays import Floats, Ints
from navmesh.support.checks import MAX_COORDINATE

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ACCENT_IN_WORD = re.compile(
    rb"[A-Za-z][\x80-\xff]{1,2}(?![\x80-\xff])|(?<![\x80-\xff])[\x80-\xff]{1,2}[A-Za-z]"
)
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")


def fault(path: Path, cause: str, line: int | None = None) -> FileFormatError:
    """The error for a bad file. Lines count from 1."""
    return FileFormatError(f"{path}{f', line {line}' if line else ''}: {cause}")


def quoted(value: Any) -> str:
    """A value from a file, short and escaped, for a message."""
    return repr(value[:60] + "..." * (len(value) > 60)) if isinstance(value, str) else reprlib.repr(value)


@contextlib.contextmanager
def expecting(path: Path, kind: str) -> Iterator[None]:
    """Report a missing, mistyped or cut-off field, met while walking a file's structure, as a bad file."""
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
    """Check that `value` names a file."""
    if not isinstance(value, str | bytes | os.PathLike) or "\0" in os.fsdecode(value):
        raise InvalidInputError(f"path must be a file name, not {reprlib.repr(value)}")
    return Path(os.fsdecode(value))


def read_bytes(path: Path) -> bytes:
    """The whole of a regular file that is neither empty nor too large."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FileAccessError(
                f"cannot read {path}: it is {'a folder' if path.is_dir() else 'not a file'}"
            )
        limits.check(path, status.st_size, limits.FILE_BYTES, "bytes")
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


def read_text(path: Path) -> str:
    """A text file in any usual encoding, with every line end turned into a newline."""
    return decode(read_bytes(path), path)


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, each after its number."""
    numbered = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    return [(number, line) for number, line in numbered if line]


def decode(content: bytes, path: Path) -> str:
    """The text in `content`, as `read_text` gives it."""
    encoding = wide_encoding(content)
    try:
        text = content.decode(encoding) if encoding else _decode_narrow(content)
    except UnicodeDecodeError:
        raise fault(path, f"the {encoding} text is damaged or cut short") from None
    # Files joined end to end keep their byte order marks, and DOS tools end a file with Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\x1a")
    if "\0" in text:
        raise fault(path, "expected text, but the file holds binary data")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def wide_encoding(content: bytes) -> str | None:
    """The encoding of UTF-16 or UTF-32 text, and None for anything else."""
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    even, odd = content[0:8:2], content[1:8:2]
    if len(odd) == 4 and all(even) and not any(odd):
        return "utf-16-le"
    return "utf-16-be" if len(odd) == 4 and all(odd) and not any(even) else None


def _decode_narrow(content: bytes) -> str:
    with contextlib.suppress(UnicodeDecodeError):
        return content.decode("utf-8")
    # Western accents sit inside ASCII words, where Chinese characters come in runs of their own.
    runs = len(re.findall(rb"[\x80-\xff]+", content))
    looks_western = len(_ACCENT_IN_WORD.findall(content)) * 2 > runs
    for encoding in ("cp1252",) if looks_western else ("gbk", "cp1252"):
        with contextlib.suppress(UnicodeDecodeError):
            return content.decode(encoding)
    return content.decode("latin-1")


def to_floats(words: Sequence[str], path: Path, line_of: Callable[[int], int]) -> Floats:
    """Finite numbers from words that white space kept apart, so a comma in one is a decimal comma.

    `line_of` gives the line of the word at an index, and is called only to report a fault.
    """
    try:
        values = np.array(words, dtype=np.float64)
    except ValueError:
        values = np.empty(len(words))
        has_points = any("." in word for word in words)
        for index, word in enumerate(words):
            if has_points and _DECIMAL_COMMA.fullmatch(word):
                cause = f"{quoted(word)} has a comma where other numbers have a decimal point; use one style"
                raise fault(path, cause, line_of(index)) from None
            try:
                values[index] = float(word.replace(",", ".") if _DECIMAL_COMMA.fullmatch(word) else word)
            except ValueError:
                raise fault(path, f"expected a number, not {quoted(word)}", line_of(index)) from None
    for index in np.flatnonzero(~(np.abs(values) <= MAX_COORDINATE))[:1].tolist():
        cause = f"{quoted(words[index])} is not a finite number within ±{MAX_COORDINATE:g}"
        raise fault(path, cause, line_of(index))
    return values


def to_integers(words: Sequence[str], path: Path, line_of: Callable[[int], int]) -> Ints:
    """Whole numbers from words, as `to_floats`."""
    values = to_floats(words, path, line_of)
    for index in np.flatnonzero(values != np.floor(values))[:1].tolist():
        raise fault(path, f"expected a whole number, not {quoted(words[index])}", line_of(index))
    return values.astype(np.int64)


def line_of_word(text: str, index: int, first_line: int = 1) -> int:
    """The line that holds `text.split()[index]`."""
    counts = np.cumsum([len(line.split()) for line in text.rstrip().split("\n")])
    return first_line + min(int(np.searchsorted(counts, index, side="right")), len(counts) - 1)


def beside(path: Path, name: str, *, may_leave_folder: bool = False) -> Path:
    """The file that `path` refers to as `name`."""
    if re.match(r"[A-Za-z][\w+.-]+:", name) or name.startswith(("//", "\\\\")) or "\0" in name:
        raise fault(path, f"{quoted(name)} is not a local file, and nothing is downloaded")
    target = path.parent / name.replace("\\", "/")
    if not (may_leave_folder or Path(os.path.realpath(target)).is_relative_to(os.path.realpath(path.parent))):
        raise fault(path, f"{quoted(name)} is outside the file's folder: move it there")
    return target

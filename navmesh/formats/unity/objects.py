"""An object of a scene, with checked access to its fields."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.errors import FileFormatError
from navmesh.formats.reading import fault, quoted
from navmesh.formats.unity.records import Kind
from navmesh.support.arrays import Floats, Ints
from navmesh.support.checks import MAX_COORDINATE


class AssetReference(NamedTuple):
    """An object in another file."""

    guid: str
    identity: int


class _Missing:
    """What a reference gives when its object does not exist."""


MISSING = _Missing()


class UnityObject:
    """In the fields, a reference is a UnityObject, an AssetReference, MISSING or, if it is null, None."""

    kind: Kind
    class_name: str
    path: Path
    line: int | None
    identity: int  # its id in the file that holds it in full

    def get(self, name: str) -> Any:
        """A field, or None if the object lacks it."""
        raise NotImplementedError

    def field_names(self) -> list[str]:
        raise NotImplementedError

    @property
    def prefabs(self) -> tuple[Path, ...]:
        """For a Transform, the prefabs and models that it is the root of an instance of, outermost first."""
        return ()

    @property
    def transform(self) -> "UnityObject | None":
        """That of a GameObject."""
        raise NotImplementedError

    @property
    def is_removed(self) -> bool:
        """Whether a prefab instance has deleted it."""
        return False

    @property
    def is_enabled(self) -> bool:
        return self.flag("m_Enabled", True)

    def number(self, name: str, default: float = 0.0) -> float:
        """Infinity and other huge values, which Unity allows for speeds, are cut down to what can be computed with."""
        value = self._converted(name, self.get(name), default, float)
        if value != value:
            raise self.fault(f"{name} is not a number")
        return min(max(value, -MAX_COORDINATE), MAX_COORDINATE)

    def integer(self, name: str, default: int = 0) -> int:
        value = self.get(name)
        return self._converted(name, value.get("m_Bits") if isinstance(value, dict) else value, default, int)

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.integer(name, default))

    def vector(self, name: str, default: Sequence[float] = (0, 0, 0)) -> Floats:
        """Three numbers, or four if the default has four."""
        fields = self.get(name) or {}
        if not isinstance(fields, dict):
            raise self.fault(f"{name} must be like {{x: 0, y: 0, z: 0}}, not {quoted(fields)}")
        values = [
            self._converted(name, fields.get(axis), each, float)
            for axis, each in zip("xyzw", default, strict=False)
        ]
        if not all(abs(value) <= MAX_COORDINATE for value in values):
            raise self.fault(f"{name} is not finite, or not within ±{MAX_COORDINATE:g}")
        return np.array(values, float)

    def fault(self, cause: str) -> FileFormatError:
        return fault(self.path, cause, self.line)

    def _converted(self, name: str, value: Any, default: Any, convert: type) -> Any:
        try:
            return default if value is None or value == "" else convert(value)
        except (TypeError, ValueError, OverflowError):
            raise self.fault(f"{name} must be a number, not {quoted(value)}") from None


def blob(value: Any) -> bytes:
    """Text files hold bytes as hexadecimal digits."""
    return bytes.fromhex(value) if isinstance(value, str) else value or b""


def integers(value: Any) -> Ints:
    """A list of int32, which is a blob until an override changes it."""
    if isinstance(value, list):
        return np.array([int(item or 0) for item in value], np.int64)
    return np.frombuffer(blob(value), "<i4").astype(np.int64)

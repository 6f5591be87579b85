"""The interface of an object in a scene, with checked access to its fields. `prefabs` implements it."""

import math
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
    file_id: int


class _Missing:
    """What a reference gives when its object does not exist."""


MISSING = _Missing()


class UnityObject:
    """A GameObject, a component or an asset.

    In its fields, a reference is a UnityObject, an AssetReference, MISSING or, if it is null, None.
    """

    kind: Kind
    class_name: str
    path: Path
    line: int | None
    file_id: int  # its id in the file that holds it in full

    def get(self, name: str) -> Any:
        """Returns a field, or None if the object lacks it."""
        raise NotImplementedError

    def field_names(self) -> list[str]:
        """Returns the names of its saved fields."""
        raise NotImplementedError

    @property
    def prefabs(self) -> tuple[Path, ...]:
        """For a Transform, the prefabs and models that it is the root of an instance of, outermost first."""
        return ()

    @property
    def transform(self) -> "UnityObject | None":
        """For a GameObject, its Transform."""
        raise NotImplementedError

    @property
    def is_removed(self) -> bool:
        """Whether a prefab instance has deleted it."""
        return False

    @property
    def is_enabled(self) -> bool:
        return self.flag("m_Enabled", True)

    def number(self, name: str, default: float = 0.0) -> float:
        """Returns a field as a float. Huge values, such as a speed of infinity, are cut down to our range."""
        value = self._converted(name, self.get(name), default, float)
        if math.isnan(value):
            raise self.fault(f"{name} is not a number")
        return min(max(value, -MAX_COORDINATE), MAX_COORDINATE)

    def integer(self, name: str, default: int = 0) -> int:
        """Returns a field as an int. A layer mask is stored as {m_Bits: n}."""
        value = self.get(name)
        return self._converted(name, value.get("m_Bits") if isinstance(value, dict) else value, default, int)

    def flag(self, name: str, default: bool = False) -> bool:
        """Returns a field as a bool."""
        return bool(self.integer(name, default))

    def vector(self, name: str, default: Sequence[float] = (0, 0, 0)) -> Floats:
        """Returns the x, y, z and w of a field, or as many of those as the default has."""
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
        """Returns an error that names this object's file and line."""
        return fault(self.path, cause, self.line)

    def _converted(self, name: str, value: Any, default: Any, convert: type) -> Any:
        try:
            return default if value is None or value == "" else convert(value)
        except (TypeError, ValueError, OverflowError):
            raise self.fault(f"{name} must be a number, not {quoted(value)}") from None


def blob(value: Any) -> bytes:
    """Returns the bytes of a field. Text files hold them as hexadecimal digits."""
    return bytes.fromhex(value) if isinstance(value, str) else value or b""


def integers(value: Any) -> Ints:
    """Returns a field that is a list of int32. It is stored as packed bytes until an override changes it."""
    if isinstance(value, list):
        return np.array([int(item or 0) for item in value], np.int64)
    return np.frombuffer(blob(value), "<i4").astype(np.int64)

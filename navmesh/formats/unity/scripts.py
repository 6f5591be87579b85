"""Gives the names of components, and their fields as Python values."""

import contextlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.errors import NavMeshError
from navmesh.formats.reading import read_text
from navmesh.formats.unity.objects import MISSING, AssetReference, UnityObject, blob
from navmesh.formats.unity.project import Project
from navmesh.formats.unity.records import Kind

# The scripts of packages, whose files are seldom in a project's folder.
_PACKAGE_SCRIPTS = {
    Kind.SURFACE: "NavMeshSurface",
    Kind.LINK: "NavMeshLink",
    Kind.MODIFIER: "NavMeshModifier",
    Kind.VOLUME: "NavMeshModifierVolume",
    Kind.PROBUILDER_MESH: "ProBuilderMesh",
}
_BOOKKEEPING = re.compile(
    r"m_(ObjectHideFlags|CorrespondingSourceObject|Prefab\w+|GameObject|Editor\w+|Script|Name)"
)
_DECLARATION = re.compile(r"\b(?:List<\s*([\w.]+)\s*>|([\w.]+)(\s*\[\])?)\s+(\w+)\s*(?=[=;]|\{\s*get)")
_INTEGER = re.compile(r"-?(0|[1-9]\d{0,19})")
_NUMBER = re.compile(r"-?((0|[1-9]\d*)(\.\d+)?(e[-+]\d+)?|Infinity)|NaN")
_PACKED = re.compile(r"([0-9a-f]{2})*")
_PACKED_TYPES = {"bool": "?", "byte": "u1", "short": "<i2", "long": "<i8"}  # any other takes 32 bits


class Scripts:
    """Reads the components of one project.

    A text file does not say which fields are text or lists of integers, so that is looked up in the script's source.
    """

    def __init__(self, project: Project) -> None:
        self._project, self._declared = project, cache(_declarations)
        self._path_of = cache(project.listed_path_of)

    def name_of(self, component: UnityObject) -> str:
        """Returns the name of a component's class or script. A script that is missing goes by its GUID."""
        if component.class_name != "MonoBehaviour":
            return component.class_name
        if component.kind in _PACKAGE_SCRIPTS:
            return _PACKAGE_SCRIPTS[component.kind]
        if source := self._source_of(component):
            return source.stem
        stored = re.split(r"[:.]", str(component.get("m_EditorClassIdentifier") or ""))[-1]
        return stored or getattr(component.get("m_Script"), "guid", component.class_name)

    def fields_of(self, component: UnityObject, follow: Callable[[UnityObject], Any]) -> dict[str, Any]:
        """Returns a component's saved fields. `follow` converts each reference to an object of the scene."""
        source = self._source_of(component)
        declared = self._declared(source) if source else {}

        def converted_field(value: Any, name: str) -> Any:
            kind, is_list = declared.get(name.removeprefix("<").removesuffix(">k__BackingField"), ("", False))
            is_packed = isinstance(value, bytes) or (isinstance(value, str) and _PACKED.fullmatch(value))
            if is_list and is_packed:
                return np.frombuffer(blob(value), _PACKED_TYPES.get(kind, "<i4")).tolist()
            return converted(value, kind)

        def converted(value: Any, kind: str) -> Any:
            if isinstance(value, list):
                return [converted(item, kind) for item in value]
            if isinstance(value, dict):
                fields = {name: converted_field(item, name) for name, item in value.items()}
                return _vector_if_one(fields)
            if isinstance(value, AssetReference):
                return self._project.path_of(value.guid)
            if isinstance(value, UnityObject):
                return follow(value)
            return None if value is MISSING else _scalar(value, kind)

        names = [name for name in component.field_names() if not _BOOKKEEPING.fullmatch(name)]
        return {name: converted_field(component.get(name), name) for name in names}

    def _source_of(self, component: UnityObject) -> Path | None:
        """Returns the .cs file of a script, or None."""
        script = component.get("m_Script")
        path = self._path_of(script.guid) if isinstance(script, AssetReference) else None
        return path if path and path.suffix.lower() == ".cs" else None


def _declarations(source: Path) -> dict[str, tuple[str, bool]]:
    """Returns the type of each variable in a script, and whether it is a list of that type.

    If several variables have one name, the first counts.
    """
    with contextlib.suppress(NavMeshError):
        found = reversed(_DECLARATION.findall(read_text(source)) if source.is_file() else [])
        return {
            name: (item or kind, bool(item or brackets))
            for item, kind, brackets, name in found
            if kind != "return"
        }
    return {}


def _vector_if_one(fields: dict[str, Any]) -> Any:
    """Returns an array for numbers that are named x, y and perhaps z and w, and any other fields as they are."""
    axes = "xyzw"[: max(len(fields), 2)]
    if set(fields) == set(axes) and all(isinstance(each, int | float) for each in fields.values()):
        return np.array([fields[axis] for axis in axes], float)
    return fields


def _scalar(value: Any, kind: str) -> Any:
    """Returns a value as the type that its script declares. With none, it is a number if it looks like one."""
    if kind == "string":
        return value or ""
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = int(value) if _INTEGER.fullmatch(value) else float(value)
    convert = {"bool": bool, "float": float, "double": float}.get(kind)
    return convert(value) if convert and isinstance(value, int) else value

"""The names of components, and their fields as Python values."""

import contextlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.errors import NavMeshError
from navmesh.formats.reading import read_text
from navmesh.formats.unity.objects import MISSING, AssetReference, UnityObject, integers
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
    """A text file does not say which fields are text or lists of integers, so the script's source is asked."""

    def __init__(self, project: Project) -> None:
        self._project, self._declared = project, cache(_declarations)
        self._path_of = cache(project.listed_path_of)

    def name_of(self, component: UnityObject) -> str:
        """That of its class, or of its script. A script that is not in the project goes by its GUID."""
        if component.class_name != "MonoBehaviour":
            return component.class_name
        if component.kind in _PACKAGE_SCRIPTS:
            return _PACKAGE_SCRIPTS[component.kind]
        if source := self._source_of(component):
            return source.stem
        stored = re.split(r"[:.]", str(component.get("m_EditorClassIdentifier") or ""))[-1]
        return stored or getattr(component.get("m_Script"), "guid", component.class_name)

    def fields_of(self, component: UnityObject, follow: Callable[[UnityObject], Any]) -> dict[str, Any]:
        """`follow` gives what a reference to an object of the scene becomes."""
        source = self._source_of(component)
        declared = self._declared(source) if source else {}

        def plain(value: Any, name: str) -> Any:
            kind, is_list = declared.get(name.removeprefix("<").removesuffix(">k__BackingField"), ("", False))
            if is_list and (
                isinstance(value, bytes) or (isinstance(value, str) and _PACKED.fullmatch(value))
            ):
                if kind in _PACKED_TYPES:
                    content = value if isinstance(value, bytes) else bytes.fromhex(value)
                    return np.frombuffer(content, _PACKED_TYPES[kind]).tolist()
                return integers(value).tolist()
            return converted(value, kind)

        def converted(value: Any, kind: str) -> Any:
            if isinstance(value, list):
                return [converted(item, kind) for item in value]
            if isinstance(value, dict):
                fields = {name: plain(item, name) for name, item in value.items()}
                if set(fields) in ({*"xy"}, {*"xyz"}, {*"xyzw"}) and all(
                    isinstance(each, int | float) for each in fields.values()
                ):
                    return np.array([fields[axis] for axis in "xyzw"[: len(fields)]], float)
                return fields
            if isinstance(value, AssetReference):
                return self._project.path_of(value.guid)
            if isinstance(value, UnityObject):
                return follow(value)
            return None if value is MISSING else _scalar(value, kind)

        names = [name for name in component.field_names() if not _BOOKKEEPING.fullmatch(name)]
        return {name: plain(component.get(name), name) for name in names}

    def _source_of(self, component: UnityObject) -> Path | None:
        script = component.get("m_Script")
        path = self._path_of(script.guid) if isinstance(script, AssetReference) else None
        return path if path and path.suffix.lower() == ".cs" else None


def _declarations(source: Path) -> dict[str, tuple[str, bool]]:
    """The type of each variable in a script, and whether it is a list of that. The first of a name counts."""
    with contextlib.suppress(NavMeshError):
        found = reversed(_DECLARATION.findall(read_text(source)) if source.is_file() else [])
        return {
            name: (item or kind, bool(item or brackets))
            for item, kind, brackets, name in found
            if kind != "return"
        }
    return {}


def _scalar(value: Any, kind: str) -> Any:
    if kind == "string":
        return value or ""
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = int(value) if _INTEGER.fullmatch(value) else float(value)
    convert = {"bool": bool, "float": float, "double": float}.get(kind)
    return convert(value) if convert and isinstance(value, int) else value

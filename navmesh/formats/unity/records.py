"""The objects of one scene, prefab or asset that bear on navigation, as the file has them."""

import re
from collections.abc import Container as Names
from collections.abc import Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.formats.reading import decode, expecting, fault
from navmesh.formats.unity.container import Container, is_binary
from navmesh.formats.unity.documents import Fields, split_documents
from navmesh.formats.unity.type_tree import field_names, read_fields


class Kind(Enum):
    GAME_OBJECT = auto()
    TRANSFORM = auto()
    INSTANCE = auto()
    MESH = auto()
    MESH_FILTER = auto()
    MESH_RENDERER = auto()
    BOX_COLLIDER = auto()
    SPHERE_COLLIDER = auto()
    CAPSULE_COLLIDER = auto()
    MESH_COLLIDER = auto()
    TERRAIN = auto()
    TERRAIN_COLLIDER = auto()
    TERRAIN_DATA = auto()
    PROBUILDER_MESH = auto()
    PROJECT_SETTINGS = auto()
    SCENE_SETTINGS = auto()
    BAKE = auto()
    SURFACE = auto()
    MODIFIER = auto()
    VOLUME = auto()
    LINK = auto()
    OFF_MESH_LINK = auto()
    AGENT = auto()
    OBSTACLE = auto()


_SCRIPT = 114
_BY_CLASS_ID = {
    1: Kind.GAME_OBJECT,
    4: Kind.TRANSFORM,
    224: Kind.TRANSFORM,
    1001: Kind.INSTANCE,
    43: Kind.MESH,
    33: Kind.MESH_FILTER,
    23: Kind.MESH_RENDERER,
    65: Kind.BOX_COLLIDER,
    135: Kind.SPHERE_COLLIDER,
    136: Kind.CAPSULE_COLLIDER,
    64: Kind.MESH_COLLIDER,
    218: Kind.TERRAIN,
    154: Kind.TERRAIN_COLLIDER,
    156: Kind.TERRAIN_DATA,
    126: Kind.PROJECT_SETTINGS,
    196: Kind.SCENE_SETTINGS,
    238: Kind.BAKE,
    191: Kind.OFF_MESH_LINK,
    195: Kind.AGENT,
    208: Kind.OBSTACLE,
}
# Those of AI Navigation, then of NavMeshPlus.
_BY_SCRIPT = {
    "7a5ac11cc976e418e8d13136b07e1f52": Kind.SURFACE,
    "6eeb5dc026fdf4b488bc7ae0138ab719": Kind.LINK,
    "1e3fdca004f2d45fe8abbed571a8abd5": Kind.MODIFIER,
    "35e95dc5ff2b64380880dd7ac5922847": Kind.VOLUME,
    "e04976799df50f54ba128eff723155a7": Kind.SURFACE,
    "148387606d0ccd84fa326ca211f274ba": Kind.SURFACE,
    "9b9acdb93a5f98644a2e18d4884f04e2": Kind.LINK,
    "9809bf1345abc5648af68b3a82653f08": Kind.MODIFIER,
    "7fa0352a4d56abd42ad2fc69deb72448": Kind.VOLUME,
    "8233d90336aea43098adf6dbabd606a2": Kind.PROBUILDER_MESH,
}
# A copy of a script gets a new GUID, but keeps its fields.
_BY_FIELDS = {
    Kind.SURFACE: ("m_CollectObjects", "m_AgentTypeID"),
    Kind.LINK: ("m_StartPoint", "m_EndPoint", "m_AgentTypeID"),
    Kind.MODIFIER: ("m_IgnoreFromBuild",),
    Kind.VOLUME: ("m_AffectedAgents", "m_Size"),
    Kind.PROBUILDER_MESH: ("m_Positions", "m_Faces"),
}
_SCRIPT_GUID = re.compile(r"m_Script:[^}]*guid: *(\w+)")


class Record(NamedTuple):
    kind: Kind
    fields: Mapping[str, Any]
    is_stripped: bool = False  # it only stands for an object inside a prefab instance
    line: int | None = None


def read_records(content: bytes, path: Path) -> dict[int, Record]:
    """By file id."""
    with expecting(path, "Unity data"):
        return _from_binary(content, path) if is_binary(content) else _from_text(decode(content, path), path)


def _from_text(text: str, path: Path) -> dict[int, Record]:
    records, is_empty = {}, True
    for class_id, identity, is_stripped, body, line in split_documents(text, path):
        kind, fields, is_empty = _BY_CLASS_ID.get(class_id), Fields(body, path, line), False
        if class_id == _SCRIPT:
            script = _SCRIPT_GUID.search(body)
            kind = _BY_SCRIPT.get(script[1] if script else "") or _kind_with(fields)
        if kind:
            records[identity] = Record(kind, fields, is_stripped, line)
    if is_empty:
        raise fault(path, "this is not a Unity file: it has no line like '--- !u!1 &100'")
    return records


def _from_binary(content: bytes, path: Path) -> dict[int, Record]:
    container, records = Container(content, path), {}
    guids = container.external_guids()
    for identity, (stored, body) in container.objects.items():
        is_script = stored.class_id == _SCRIPT or stored.class_id < 0
        if kind := _kind_with(field_names(stored)) if is_script else _BY_CLASS_ID.get(stored.class_id):
            records[identity] = Record(kind, read_fields(stored, body, guids, path), stored.is_stripped)
    return records


def _kind_with(fields: Names[str]) -> Kind | None:
    return next((kind for kind, names in _BY_FIELDS.items() if all(name in fields for name in names)), None)

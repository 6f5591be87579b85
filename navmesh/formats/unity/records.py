"""Reads the objects of one scene, prefab or asset as the file has them, binary or text, and tells their kinds."""

import re
from collections.abc import Callable, Iterator, Mapping
from collections.abc import Container as Names
from enum import Enum, auto
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.formats.reading import decode, expecting, fault
from navmesh.formats.unity.container import Container, is_binary
from navmesh.formats.unity.documents import Fields, split_documents
from navmesh.formats.unity.type_tree import field_names, read_fields


class Kind(Enum):
    """What an object is to navigation. Several of Unity's classes, or a script, may have one kind."""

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
    LOD_GROUP = auto()
    GRID = auto()
    TILEMAP = auto()
    SPRITE_RENDERER = auto()
    COLLIDER_2D = auto()
    SOURCES_2D = auto()
    ROOTS_2D = auto()
    TILE_MODIFIER = auto()
    SCENE_ROOTS = auto()
    OTHER = auto()


_SCRIPT = 114
# The name and the kind of each class, by Unity's class id.
CLASSES = {
    1: ("GameObject", Kind.GAME_OBJECT),
    4: ("Transform", Kind.TRANSFORM),
    20: ("Camera", Kind.OTHER),
    23: ("MeshRenderer", Kind.MESH_RENDERER),
    33: ("MeshFilter", Kind.MESH_FILTER),
    43: ("Mesh", Kind.MESH),
    58: ("CircleCollider2D", Kind.COLLIDER_2D),
    60: ("PolygonCollider2D", Kind.COLLIDER_2D),
    61: ("BoxCollider2D", Kind.COLLIDER_2D),
    64: ("MeshCollider", Kind.MESH_COLLIDER),
    65: ("BoxCollider", Kind.BOX_COLLIDER),
    66: ("CompositeCollider2D", Kind.COLLIDER_2D),
    68: ("EdgeCollider2D", Kind.COLLIDER_2D),
    70: ("CapsuleCollider2D", Kind.COLLIDER_2D),
    95: ("Animator", Kind.OTHER),
    108: ("Light", Kind.OTHER),
    111: ("Animation", Kind.OTHER),
    _SCRIPT: ("MonoBehaviour", Kind.OTHER),
    126: ("NavMeshProjectSettings", Kind.PROJECT_SETTINGS),
    135: ("SphereCollider", Kind.SPHERE_COLLIDER),
    136: ("CapsuleCollider", Kind.CAPSULE_COLLIDER),
    137: ("SkinnedMeshRenderer", Kind.OTHER),
    154: ("TerrainCollider", Kind.TERRAIN_COLLIDER),
    156: ("TerrainData", Kind.TERRAIN_DATA),
    191: ("OffMeshLink", Kind.OFF_MESH_LINK),
    195: ("NavMeshAgent", Kind.AGENT),
    196: ("NavMeshSettings", Kind.SCENE_SETTINGS),
    205: ("LODGroup", Kind.LOD_GROUP),
    208: ("NavMeshObstacle", Kind.OBSTACLE),
    212: ("SpriteRenderer", Kind.SPRITE_RENDERER),
    218: ("Terrain", Kind.TERRAIN),
    224: ("RectTransform", Kind.TRANSFORM),
    238: ("NavMeshData", Kind.BAKE),
    1001: ("PrefabInstance", Kind.INSTANCE),
    19719996: ("TilemapCollider2D", Kind.COLLIDER_2D),
    156049354: ("Grid", Kind.GRID),
    1660057539: ("SceneRoots", Kind.SCENE_ROOTS),
    1839735485: ("Tilemap", Kind.TILEMAP),
}
_UNKNOWN = "", Kind.OTHER
# The GUIDs of the scripts of AI Navigation, NavMeshPlus and ProBuilder.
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
    Kind.SOURCES_2D: ("m_OverrideByGrid", "m_CompressBounds"),
    Kind.ROOTS_2D: ("_rootSources",),
    Kind.TILE_MODIFIER: ("m_TileModifiers",),
}
_SCRIPT_GUID = re.compile(r"m_Script:[^}]*guid: *(\w+)")


class Record(NamedTuple):
    """One stored object. Its references are not followed yet."""

    kind: Kind
    fields: Mapping[str, Any]
    class_name: str
    is_stripped: bool = False  # it only stands for an object inside a prefab instance
    line: int | None = None


def read_records(content: bytes, path: Path) -> dict[int, Record]:
    """Returns the records of a file, by their file ids."""
    with expecting(path, "Unity data"):
        return _from_binary(content, path) if is_binary(content) else _from_text(decode(content, path), path)


def _from_text(text: str, path: Path) -> dict[int, Record]:
    records = {}
    for class_id, class_name, file_id, is_stripped, body, line in split_documents(text, path):
        kind, fields = CLASSES.get(class_id, _UNKNOWN)[1], Fields(body, path, line)
        if class_id == _SCRIPT:
            script = _SCRIPT_GUID.search(body)
            kind = _BY_SCRIPT.get(script[1] if script else "") or _kind_with(fields)
        records[file_id] = Record(kind, fields, class_name, is_stripped, line)
    if not records:
        raise fault(path, "this is not a Unity file: it has no line like '--- !u!1 &100'")
    return records


def _from_binary(content: bytes, path: Path) -> dict[int, Record]:
    container, records = Container(content, path), {}
    guids = container.external_guids()
    for file_id, (stored, body) in container.objects.items():
        class_name, kind = CLASSES.get(_SCRIPT if stored.class_id < 0 else stored.class_id, _UNKNOWN)
        if class_name == "MonoBehaviour":
            kind = _kind_with(field_names(stored))
        fields = _BinaryFields(partial(read_fields, stored, body, guids, path), path)
        records[file_id] = Record(kind, fields, class_name, stored.is_stripped)
    return records


class _BinaryFields(Mapping[str, Any]):
    """The fields of a binary object. Most objects are never looked at, so its bytes are read on demand."""

    def __init__(self, read: Callable[[], dict[str, Any]], path: Path) -> None:
        self._read = cache(expecting(path, "Unity data")(read))

    def __getitem__(self, name: str) -> Any:
        return self._read()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._read())

    def __len__(self) -> int:
        return len(self._read())


def _kind_with(fields: Names[str]) -> Kind:
    """Returns the kind of a script that has these fields."""
    found = (kind for kind, names in _BY_FIELDS.items() if all(name in fields for name in names))
    return next(found, Kind.OTHER)

"""Writing small Unity projects as text, for the benchmark and the tests of scenes."""

import hashlib
from pathlib import Path
from typing import Any

from navmesh.formats.unity.records import CLASSES

BUILT_IN = "0000000000000000e000000000000000"
CUBE, CYLINDER, SPHERE, CAPSULE, PLANE, QUAD = 10202, 10206, 10207, 10208, 10209, 10210
_CLASS_IDS = {name: class_id for class_id, (name, _) in CLASSES.items()} | {"Prefab": 1001}
_SCRIPTS = {
    "NavMeshSurface": "7a5ac11cc976e418e8d13136b07e1f52",
    "NavMeshLink": "6eeb5dc026fdf4b488bc7ae0138ab719",
    "NavMeshModifier": "1e3fdca004f2d45fe8abbed571a8abd5",
    "NavMeshModifierVolume": "35e95dc5ff2b64380880dd7ac5922847",
    "ProBuilderMesh": "8233d90336aea43098adf6dbabd606a2",
}


def ref(identity: int, guid: str | None = None) -> str:
    return f"{{fileID: {identity}}}" if guid is None else f"{{fileID: {identity}, guid: {guid}, type: 3}}"


def guid_of(name: str) -> str:
    return hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()


class Document:
    """A scene or a prefab. An object's Transform has the id that follows its GameObject's."""

    def __init__(self, first_id: int = 100) -> None:
        self._chunks = ["%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"]
        self._last_id = first_id - 1

    def __str__(self) -> str:
        return "".join(self._chunks)

    def add(self, kind: str, *, identity: int | None = None, stripped: bool = False, **fields: Any) -> int:
        """`kind` is a class or a script. A tuple is a vector, and text is written as it is."""
        if kind in _SCRIPTS:
            kind, fields = "MonoBehaviour", {"m_Script": ref(11500000, _SCRIPTS[kind]), **fields}
        self._last_id += 1
        identity = self._last_id if identity is None else identity
        heading = f"--- !u!{_CLASS_IDS[kind]} &{identity}{' stripped' * stripped}\n{kind}:\n"
        self._chunks.append(heading + _block(fields, "  "))
        return identity

    def game_object(
        self,
        name: str,
        position: Any = (0, 0, 0),
        *,
        rotation: Any = (0, 0, 0, 1),
        scale: Any = (1, 1, 1),
        father: int = 0,
        **fields: Any,
    ) -> int:
        owner = self.add("GameObject", **{"m_Layer": 0, "m_Name": name, "m_IsActive": 1, **fields})
        pose = {"m_LocalRotation": rotation, "m_LocalPosition": position, "m_LocalScale": scale}
        self.add("Transform", m_GameObject=ref(owner), **pose, m_Father=ref(father))
        return owner

    def attach(self, owner: int, kind: str, **fields: Any) -> int:
        return self.add(kind, **{"m_GameObject": ref(owner), "m_Enabled": 1, **fields})

    def shape(self, name: str, position: Any = (0, 0, 0), *, mesh: int | str = CUBE, **options: Any) -> int:
        """An object that renders a built-in mesh, or the one that a reference names."""
        owner = self.game_object(name, position, **options)
        self.attach(owner, "MeshFilter", m_Mesh=ref(mesh, BUILT_IN) if isinstance(mesh, int) else mesh)
        self.attach(owner, "MeshRenderer")
        return owner

    def instance(
        self, guid: str, changes: Any = (), *, father: int = 0, identity: int | None = None, **removed: Any
    ) -> int:
        """`changes` are rows of a target's id, a property's path and a value or a reference."""
        modifications = [
            {
                "target": ref(target, guid),
                "propertyPath": path,
                "value": "" if str(value).startswith("{") else value,
                "objectReference": value if str(value).startswith("{") else ref(0),
            }
            for target, path, value in changes
        ]
        modification = {"m_TransformParent": ref(father), "m_Modifications": modifications, **removed}
        source = ref(100100000, guid)
        return self.add(
            "PrefabInstance", identity=identity, m_Modification=modification, m_SourcePrefab=source
        )

    def stand_in(self, kind: str, instance: int, original: int, guid: str) -> int:
        fields = {"m_CorrespondingSourceObject": ref(original, guid), "m_PrefabInstance": ref(instance)}
        return self.add(kind, stripped=True, **fields)  # type: ignore[arg-type]


class Project:
    """A folder with Assets and ProjectSettings. It has the agent types Humanoid (0) and Ogre (-7)."""

    def __init__(self, root: Path) -> None:
        self.root = root
        names = ["Walkable", "Not Walkable", "Jump", "Mud", *[""] * 28]
        areas = [{"name": name, "cost": {"Jump": 2, "Mud": 5}.get(name, 1)} for name in names]
        common = {"agentSlope": 45, "agentClimb": 0.75, "ledgeDropHeight": 0, "maxJumpAcrossDistance": 0}
        types = [
            {"agentTypeID": identity, "agentRadius": radius, "agentHeight": height, **common}
            for identity, radius, height in ((0, 0.5, 2), (-7, 1, 3))
        ]
        settings = Document()
        settings.add(
            "NavMeshProjectSettings", areas=areas, m_Settings=types, m_SettingNames=["Humanoid", "Ogre"]
        )
        (root / "ProjectSettings").mkdir(parents=True)
        (root / "ProjectSettings" / "NavMeshAreas.asset").write_text(str(settings))

    def write(self, name: str, content: Any, meta: str = "") -> Path:
        """Put an asset under Assets, with the GUID that `guid_of(name)` gives."""
        path = self.root / "Assets" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else str(content).encode())
        Path(f"{path}.meta").write_text(f"fileFormatVersion: 2\nguid: {guid_of(name)}\n{meta}")
        return path


def _block(fields: dict[str, Any], indent: str) -> str:
    lines = []
    for name, value in fields.items():
        if isinstance(value, dict):
            lines.append(f"{indent}{name}:\n{_block(value, indent + '  ')}")
        elif isinstance(value, list) and value:
            lines.append(f"{indent}{name}:\n")
            for item in value:
                text = (
                    _block(item, indent + "  ").lstrip() if isinstance(item, dict) else f"{_inline(item)}\n"
                )
                lines.append(f"{indent}- {text}")
        else:
            lines.append(f"{indent}{name}: {_inline(value)}\n")
    return "".join(lines)


def _inline(value: Any) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join(f"{axis}: {each}" for axis, each in zip("xyzw", value, strict=False)) + "}"
    return str(value)

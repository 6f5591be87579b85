"""An FBX or OBJ file as Unity imports it: a prefab of its nodes, and their meshes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.errors import FileAccessError, FileFormatError, MissingDependencyError
from navmesh.formats.reading import expecting, read_text
from navmesh.formats.scenes.fbx import FbxModel, FbxNode, read_model
from navmesh.formats.scenes.obj import read_groups
from navmesh.formats.scenes.parts import placed
from navmesh.formats.unity.documents import Fields, entries, section
from navmesh.formats.unity.objects import MISSING, UnityObject
from navmesh.formats.unity.prefabs import UnityFile
from navmesh.formats.unity.primitives import joined
from navmesh.formats.unity.records import Kind, Record
from navmesh.support.arrays import Floats

MODEL_SUFFIXES = (".fbx", ".obj")
_ROOT = "//RootNode"
_CLASSES = {
    Kind.GAME_OBJECT: (1, "GameObject"),
    Kind.TRANSFORM: (4, "Transform"),
    Kind.MESH_RENDERER: (23, "MeshRenderer"),
    Kind.MESH_FILTER: (33, "MeshFilter"),
    Kind.MESH: (43, "Mesh"),
    Kind.MESH_COLLIDER: (64, "MeshCollider"),
}
_SKINNED_RENDERER = 137
_IDS_PER_CLASS = 100_000


class ModelFile(UnityFile):
    """The model is read only when one of its objects is needed, and most are not needed until a bake.

    If it cannot be read, it is a bare root whose mesh holds the reason.
    """

    size = depth = 1

    def __init__(self, path: Path, meta: Path | None, note: Callable[[str], None]) -> None:
        self.path, self._meta, self._note = path, meta, note
        self._instances, self._by_kind = {}, {}

    def objects_of(self, kind: Kind) -> list[UnityObject]:
        return super().objects_of(kind) if kind in _CLASSES else []

    def find(self, identity: int) -> Any:
        return self._own.get(self._import.aliases.get(identity, identity), MISSING)

    @property
    def failure(self) -> Exception | None:
        """Why the model could not be read."""
        return self._import.failure

    @property
    def _records(self) -> Mapping[int, Record]:  # type: ignore[override]
        return self._import.records

    @cached_property
    def _by_unsigned_id(self) -> dict[int, UnityObject]:
        return {identity % 2**63: self.find(identity) for identity in (*self._records, *self._import.aliases)}

    @cached_property
    def _import(self) -> "_Import":
        with expecting(self._meta or self.path, "import settings"):
            text = read_text(self._meta) if self._meta and self._meta.is_file() else ""
            imported = _Import(section(Fields("\n" + text, self._meta or self.path, 1), "ModelImporter"))
            try:
                imported.add_model(self.path)
            except (FileFormatError, FileAccessError, MissingDependencyError) as error:
                self._note(f"a model is left out: {error}")
                imported.add_failure(self.path, error)
        return imported


class _Import:
    """An object's id is a hash of its path. The table that older projects keep gives it other ids too."""

    def __init__(self, importer: Mapping[str, Any]) -> None:
        self.records: dict[int, Record] = {}
        self.aliases: dict[int, int] = {}
        self.failure: Exception | None = None
        self._options = _options_of(importer)
        self._table = _id_table(importer)
        self._hashed: Counter[str] = Counter()
        self._has_skin = False

    def add_model(self, path: Path) -> None:
        is_fbx = path.suffix.lower() == ".fbx"
        model = read_model(path) if is_fbx else _obj_model(path)
        scale = self._options["globalScale"] * (model.unit if self._options["useFileScale"] else 1)
        self._to_unity = np.diag([-scale, scale, scale, 1])
        self._has_skin = model.has_skin and self._options["animationType"] != 0
        if is_fbx and len(model.nodes) == 1 and not self._options["preserveHierarchy"]:
            root = model.nodes[0]
        else:
            root = FbxNode("", np.eye(4), [], model.nodes)
        self._add_node(root, path.stem, _ROOT, f"{_ROOT}/root", 0)

    def add_failure(self, path: Path, error: Exception) -> None:
        self.failure, mesh = error, self._add(Kind.MESH, "", "", {"error": error})
        owner, _ = self._add_game_object(path.stem, _ROOT, f"{_ROOT}/root", {})
        self._add_components(owner, mesh, _ROOT, f"{_ROOT}/root")

    def _add_node(self, node: FbxNode, name: str, key: str, path: str, father: int) -> None:
        matrix = self._to_unity @ node.matrix @ np.linalg.inv(self._to_unity)
        owner, transform = self._add_game_object(
            name, key, path, {**_transform_fields(matrix), "m_Father": {"fileID": father}}
        )
        if node.parts:
            fields = {"part": placed(joined(node.parts), self._to_unity)}
            mesh = self._add(Kind.MESH, node.name, node.name, fields)
            if not self._is_skinned(key):
                self._add_components(owner, mesh, key, path)
        siblings: Counter[str] = Counter()
        for child in node.children:
            # Unity numbers the siblings that share a name.
            name = f"{child.name} {siblings[child.name]}" if siblings[child.name] else child.name
            siblings[child.name] += 1
            self._add_node(child, name, name, f"{path}/{name}", transform)

    def _is_skinned(self, key: str) -> bool:
        """Such a node gets a SkinnedMeshRenderer, which no bake collects."""
        return self._has_skin and not (
            self._table.get((_CLASSES[Kind.MESH_FILTER][0], key))
            and (_SKINNED_RENDERER, key) not in self._table
        )

    def _add_game_object(self, name: str, key: str, path: str, transform: dict[str, Any]) -> tuple[int, int]:
        owner = self._add(Kind.GAME_OBJECT, key, path, {"m_Name": name})
        return owner, self._add_component(Kind.TRANSFORM, owner, key, path, transform)

    def _add_components(self, owner: int, mesh: int, key: str, path: str) -> None:
        colliders = [Kind.MESH_COLLIDER] if self._options["addColliders"] else []
        for kind in (Kind.MESH_FILTER, Kind.MESH_RENDERER, *colliders):
            self._add_component(kind, owner, key, path, {"m_Mesh": {"fileID": mesh}})

    def _add_component(self, kind: Kind, owner: int, key: str, path: str, fields: dict[str, Any]) -> int:
        return self._add(
            kind, key, f"{path}/{_CLASSES[kind][1]}", {**fields, "m_GameObject": {"fileID": owner}}
        )

    def _add(self, kind: Kind, key: str, path: str, fields: dict[str, Any]) -> int:
        """`key` is the object's name in the table."""
        class_id, class_name = _CLASSES[kind]
        text = f"Type:{class_name}->{path}"
        identity = hashed_id(f"{text}{self._hashed[text]}")
        self._hashed[text] += 1
        self.records[identity] = Record(kind, fields)
        if listed := self._table.get((class_id, key)):
            self.aliases[listed.pop(0)] = identity
        return identity


def hashed_id(text: str) -> int:
    import xxhash

    return int.from_bytes(xxhash.xxh64_digest(text.encode()), signed=True)


def _options_of(importer: Mapping[str, Any]) -> dict[str, float]:
    defaults = {"globalScale": 1, "useFileScale": 1, "addColliders": 0, "preserveHierarchy": 0}
    options = {name: float(section(importer, "meshes").get(name, value)) for name, value in defaults.items()}
    return options | {"animationType": float(importer.get("animationType", 2))}


def _id_table(importer: Mapping[str, Any]) -> dict[tuple[int, str], list[int]]:
    """File ids, by class id and name."""
    table = defaultdict(list)
    for identity, name in (importer.get("fileIDToRecycleName") or {}).items():
        table[int(identity) // _IDS_PER_CLASS, name].append(int(identity))
    for entry in entries(importer, "internalIDToNameTable"):
        for class_id, identity in entry["first"].items():
            table[int(class_id), entry["second"]].append(int(identity))
    return dict(table)


def _obj_model(path: Path) -> FbxModel:
    groups = read_groups(path)
    return FbxModel(
        [FbxNode(name or "default", np.eye(4), parts, []) for name, parts in groups.items()], 1.0, False
    )


def _transform_fields(matrix: Floats) -> dict[str, Any]:
    scale = np.linalg.norm(matrix[:3, :3], axis=0) * (-1 if np.linalg.det(matrix[:3, :3]) < 0 else 1)
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix[:3, :3] / np.where(scale == 0, 1, scale)
    # The quaternion that is nearest to a matrix is the leading eigenvector of this one (Bar-Itzhack, 2000).
    lower = [
        (xx - yy - zz, 0, 0, 0),
        (yx + xy, yy - xx - zz, 0, 0),
        (zx + xz, zy + yz, zz - xx - yy, 0),
        (zy - yz, xz - zx, yx - xy, xx + yy + zz),
    ]
    values = {
        "m_LocalPosition": matrix[:3, 3],
        "m_LocalRotation": np.linalg.eigh(lower)[1][:, -1],
        "m_LocalScale": scale,
    }
    return {name: dict(zip("xyzw", value.tolist(), strict=False)) for name, value in values.items()}

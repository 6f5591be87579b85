"""Imports a model file as Unity does: as a prefab with an object for each of its nodes, and their meshes.

Scenes refer to those objects by file ids that no file stores in full, so the ids are worked out here as Unity does.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.errors import FileAccessError, FileFormatError, MissingDependencyError
from navmesh.formats.models.fbx import read_fbx_model
from navmesh.formats.models.obj import read_groups
from navmesh.formats.models.parts import Model, ModelNode, Part, joined, placed
from navmesh.formats.reading import expecting, read_text
from navmesh.formats.unity.blender import read_blend
from navmesh.formats.unity.collada import read_collada
from navmesh.formats.unity.documents import Fields, entries, section
from navmesh.formats.unity.objects import MISSING, UnityObject
from navmesh.formats.unity.prefabs import UnityFile
from navmesh.formats.unity.records import CLASSES, Kind, Record
from navmesh.formats.unity.speedtree import read_speedtree
from navmesh.support.arrays import Floats


def _read_obj(path: Path) -> Model:
    groups = read_groups(path).items()
    return Model([ModelNode(name or "default", np.eye(4), [], parts.copy) for name, parts in groups])


MODEL_READERS: dict[str, Callable[[Path], Model]] = {
    ".fbx": read_fbx_model,
    ".obj": _read_obj,
    ".dae": read_collada,
    ".blend": read_blend,
    ".spm": read_speedtree,
}
_ROOT = "//RootNode"
_CLASS_IDS = {name: class_id for class_id, (name, _) in reversed(CLASSES.items())}
# The kinds of object that a model has.
_KINDS = {
    Kind.GAME_OBJECT,
    Kind.TRANSFORM,
    Kind.MESH_RENDERER,
    Kind.MESH_FILTER,
    Kind.MESH_COLLIDER,
    Kind.LOD_GROUP,
}
_LEVEL_OF_DETAIL = re.compile(r"_LOD(\d+)$", re.IGNORECASE)
_FILE_SCALE_VERSION = 18  # importers before it have no useFileScale, and their globalScale says it all
_FOOT = 0.3048
_IDS_PER_CLASS = 100_000


class ModelFile(UnityFile):
    """A model that stands where a prefab could. It is read only when one of its objects is needed.

    Most are not needed until a bake. A model that cannot be read is a bare root, whose mesh holds the error.
    """

    size = depth = 1

    def __init__(self, path: Path, meta: Path | None, note: Callable[[str], None]) -> None:
        self.path, self._meta, self._note = path, meta, note
        self._instances, self._by_kind = {}, {}

    def objects_of(self, kind: Kind) -> list[UnityObject]:
        return super().objects_of(kind) if kind in _KINDS else []

    def find(self, file_id: int) -> Any:
        return self._own.get(self._import.aliases.get(file_id, file_id), MISSING)

    @property
    def is_whole(self) -> bool:
        return self.failure is None

    @property
    def failure(self) -> Exception | None:
        """The error that kept the model from being read, or None."""
        return self._import.failure

    @property
    def _records(self) -> Mapping[int, Record]:  # type: ignore[override]
        return self._import.records

    @cached_property
    def _by_unsigned_id(self) -> dict[int, UnityObject]:
        return {file_id % 2**63: self.find(file_id) for file_id in (*self._records, *self._import.aliases)}

    @cached_property
    def _import(self) -> "_Import":
        with expecting(self._meta or self.path, "import settings"):
            text = read_text(self._meta) if self._meta and self._meta.is_file() else ""
            imported = _Import(self.path, Fields("\n" + text, self._meta or self.path, 1))
            try:
                imported.add_model(MODEL_READERS[self.path.suffix.lower()](self.path))
            except (FileFormatError, FileAccessError, MissingDependencyError) as error:
                self._note(f"a model is left out: {error}")
                imported.add_failure(error)
        return imported


class _Address(NamedTuple):
    """The two names of an imported object, from which different versions of Unity get its file id."""

    key: str  # its own name, as in the table of the .meta file
    path: str  # from the root


_ROOT_ADDRESS = _Address(_ROOT, f"{_ROOT}/root")


class _Import:
    """Makes the records of a model's objects, by the import settings in its .meta file.

    An object's file id is a hash of its path. Unity 2019 hashed its name instead, and before that a table in the
    .meta file gave the ids. `records` has the first kind, and `aliases` maps the others to it.
    """

    def __init__(self, path: Path, meta: Mapping[str, Any]) -> None:
        importer = section(meta, "ModelImporter")
        self.records: dict[int, Record] = {}
        self.aliases: dict[int, int] = {}
        self.failure: Exception | None = None
        self._path, self._options, self._table = path, _options_of(importer), _id_table(importer)
        if tree := section(meta, "SpeedTreeImporter"):
            self._options |= {"globalScale": float(tree.get("scaleFactor", _FOOT)), "preserveHierarchy": 1}
        self._listed_names = {name for _, name in self._table}
        self._hashed: Counter[str] = Counter()
        self._levels: defaultdict[int, list[int]] = defaultdict(list)  # the renderers of each level of detail

    def add_model(self, model: Model) -> None:
        """Adds the objects of a model, converted to Unity's unit and its left-handed axes."""
        scale = self._options["globalScale"] * (model.unit if self._options["useFileScale"] else 1)
        if self._options["bakeAxisConversion"]:
            # The turn goes into the vertices, and z is mirrored in place of x.
            self._to_unity, nodes = np.diag([scale, scale, -scale, 1]) @ model.to_y_up, model.nodes
        else:
            self._to_unity = np.diag([-scale, scale, scale, 1])
            nodes = [node._replace(matrix=model.to_y_up @ node.matrix) for node in model.nodes]
        self._from_unity = np.linalg.inv(self._to_unity)
        has_root = (
            len(nodes) == 1 and self._path.suffix.lower() != ".obj" and not self._options["preserveHierarchy"]
        )
        root = nodes[0] if has_root else ModelNode("", np.eye(4), nodes)
        owner = self._add_node(root, self._path.stem, _ROOT_ADDRESS, 0)
        if self._levels:
            levels = [
                {"renderers": [{"renderer": {"fileID": each}} for each in self._levels[level]]}
                for level in sorted(self._levels)
            ]
            self._add_component("LODGroup", owner, _ROOT_ADDRESS, {"m_LODs": levels})

    def add_failure(self, error: Exception) -> None:
        """Adds a bare root, whose mesh raises `error` when it is read."""
        self.failure, mesh = error, self._add("Mesh", _Address("", ""), {"error": error})
        owner, _ = self._add_game_object(self._path.stem, _ROOT_ADDRESS, {})
        self._add_mesh_components(owner, mesh, _ROOT_ADDRESS, is_shown=True)

    def _add_node(self, node: ModelNode, name: str, address: _Address, father: int) -> int:
        """Adds the objects of a node and of all under it, and returns the id of its GameObject."""
        fields = _transform_fields(self._to_unity @ node.matrix @ self._from_unity)
        owner, transform = self._add_game_object(name, address, {**fields, "m_Father": {"fileID": father}})
        if node.read_parts:
            mesh_name = self._listed(node.name)
            mesh = self._add("Mesh", _Address(mesh_name, mesh_name), {"read": partial(self._read_mesh, node)})
            if not self._is_skinned(node, address.key):
                is_shown = node.is_visible or not self._options["importVisibility"]
                self._add_mesh_components(owner, mesh, address, is_shown=is_shown)

        # Nothing is read of these, but an instance may override them.
        others = ["SkinnedMeshRenderer"] if node.read_parts else ["Camera", "Light"]
        if address.key == _ROOT:
            others += ["Animator", "Animation"]
        for class_name in others:
            self._add_component(class_name, owner, address, {})

        siblings: Counter[str] = Counter()
        for child in node.children:
            # Unity numbers the siblings that share a name.
            number = siblings[child.name]
            siblings[child.name] += 1
            name = self._listed(f"{child.name} {number}" if number else child.name)
            self._add_node(child, name, _Address(name, f"{address.path}/{name}"), transform)
        return owner

    def _listed(self, name: str) -> str:
        """Returns a name as the table has it. Blender before 2.8 gave Unity "Cube_001" for "Cube.001"."""
        plain = re.sub(r"[^A-Za-z0-9-]", "_", name)
        return plain if name not in self._listed_names and plain in self._listed_names else name

    def _read_mesh(self, node: ModelNode) -> Part:
        parts = node.read_parts() if node.read_parts else []
        return placed(joined(parts), self._to_unity)

    def _is_skinned(self, node: ModelNode, key: str) -> bool:
        """Returns whether a node gets a SkinnedMeshRenderer, which no bake collects."""
        has_filter, has_skin = (
            (_CLASS_IDS[name], key) in self._table for name in ("MeshFilter", "SkinnedMeshRenderer")
        )
        if has_filter != has_skin:
            return has_skin
        return bool(
            ("Skin" in node.deformers and self._options["animationType"])
            or ("BlendShape" in node.deformers and self._options["importBlendShapes"])
        )

    def _add_game_object(self, name: str, address: _Address, transform: dict[str, Any]) -> tuple[int, int]:
        """Adds a GameObject and a Transform with the given fields, and returns their ids."""
        owner = self._add("GameObject", address, {"m_Name": name})
        return owner, self._add_component("Transform", owner, address, transform)

    def _add_mesh_components(self, owner: int, mesh: int, address: _Address, *, is_shown: bool) -> None:
        for name in ("MeshFilter", "MeshCollider") if self._options["addColliders"] else ("MeshFilter",):
            self._add_component(name, owner, address, {"m_Mesh": {"fileID": mesh}})
        renderer = self._add_component("MeshRenderer", owner, address, {"m_Enabled": int(is_shown)})
        if level := _LEVEL_OF_DETAIL.search(address.key):
            self._levels[int(level[1])].append(renderer)

    def _add_component(self, class_name: str, owner: int, address: _Address, fields: dict[str, Any]) -> int:
        address = address._replace(path=f"{address.path}/{class_name}")
        return self._add(class_name, address, {**fields, "m_GameObject": {"fileID": owner}})

    def _add(self, class_name: str, address: _Address, fields: dict[str, Any]) -> int:
        """Adds one record with its older ids as aliases, and returns its file id."""
        class_id, file_id = _CLASS_IDS[class_name], self._next_id(class_name, address.path)
        _, kind = CLASSES[class_id]
        self.records[file_id] = Record(kind, fields, class_name)
        if address.key != address.path:
            self.aliases[self._next_id(class_name, address.key)] = file_id
        if listed := self._table.get((class_id, address.key)):
            self.aliases[listed.pop(0)] = file_id
        return file_id

    def _next_id(self, class_name: str, path: str) -> int:
        """Returns the hash of a class, a path, and the number of earlier objects with both."""
        text = f"Type:{class_name}->{path}"
        self._hashed[text] += 1
        return hashed_id(f"{text}{self._hashed[text] - 1}")


def hashed_id(text: str) -> int:
    """Returns the file id that Unity makes of a text."""
    import xxhash

    return int.from_bytes(xxhash.xxh64_digest(text.encode()), signed=True)


def _options_of(importer: Mapping[str, Any]) -> dict[str, float]:
    """Returns the import settings that affect geometry, with Unity's defaults for those that are absent."""
    defaults = {
        "globalScale": 1,
        "useFileScale": int(importer.get("serializedVersion", _FILE_SCALE_VERSION)) >= _FILE_SCALE_VERSION,
        "addColliders": 0,
        "preserveHierarchy": 0,
        "bakeAxisConversion": 0,
        "importBlendShapes": 1,
        "importVisibility": 0,
    }
    options = {name: float(section(importer, "meshes").get(name, value)) for name, value in defaults.items()}
    return options | {"animationType": float(importer.get("animationType", 2))}


def _id_table(importer: Mapping[str, Any]) -> dict[tuple[int, str], list[int]]:
    """Returns the file ids that a .meta file lists, by class id and name."""
    table = defaultdict(list)
    for file_id, name in (importer.get("fileIDToRecycleName") or {}).items():
        table[int(file_id) // _IDS_PER_CLASS, name].append(int(file_id))
    for entry in entries(importer, "internalIDToNameTable"):
        for class_id, file_id in entry["first"].items():
            table[int(class_id), entry["second"]].append(int(file_id))
    return dict(table)


def _transform_fields(matrix: Floats) -> dict[str, Any]:
    """Splits a 4×4 matrix into a Transform's position, rotation and scale."""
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

"""Reads glTF 2 and GLB: the triangles of the default scene, placed by their nodes. `gltf_data` decodes the arrays.

trimesh silently drops fans, sparse accessors and GPU instances, so the few fields that geometry needs are read here.
"""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.formats.documents import parse_json
from navmesh.formats.models.gltf_data import DRACO, MESHOPT, GltfData
from navmesh.formats.models.parts import Part, compact, placed, pose_matrix, strip_triangles
from navmesh.formats.reading import Limit, check_limit, decode, expecting, fault, quoted, read_bytes
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints

GLB_HEADER = struct.Struct(
    "<4sIII4s"
)  # magic, version, the file's size, and the size and type of the JSON chunk
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_INSTANCING = "EXT_mesh_gpu_instancing"
_READ_EXTENSIONS = (_INSTANCING, DRACO, *MESHOPT, "KHR_mesh_quantization")
# Words in the names of extensions that cannot move a triangle.
_HARMLESS = re.compile(
    "_(texture|material|light|technique|image|animation|audio|xmp|interactivity|physics|implicit_shapes|"
    "node_(visib|select|hover)|lod|structural_metadata|(mesh|instance)_features|gaussian_splatting)"
)
_POSE_DEFAULTS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def read_gltf(path: Path) -> list[Part]:
    """Returns one part for each primitive of each instance of a mesh."""
    content, binary = read_bytes(path), None
    with expecting(path, "glTF"):
        if content.startswith(b"glTF"):
            content, binary = split_glb(content, path)
        elif path.suffix.lower() == ".glb":
            raise fault(path, "not a GLB file: it does not start with 'glTF'")
        document = parse_json(decode(content, path), path, _whole_if_possible)
        _check_supported(document, path)
        return _Reader(GltfData(document, binary, path)).parts()


def _whole_if_possible(word: str) -> float:
    """Parses a JSON number as an int if it is whole, since glTF allows an index to be written 1.0."""
    value = float(word)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def split_glb(content: bytes, path: Path) -> tuple[bytes, bytes | None]:
    """Returns the JSON of a GLB file, and its binary chunk if it has one."""
    _, version, length, json_length, _ = GLB_HEADER.unpack_from(content)
    if version != 2:
        raise fault(path, f"GLB version {version} cannot be read: export as glTF 2.0")
    json_end = GLB_HEADER.size + json_length
    if max(length, json_end) > len(content):
        raise fault(path, f"the file is cut short: it has {len(content):,} of {length:,} bytes")
    text, rest = content[GLB_HEADER.size : json_end].rstrip(b"\0"), content[json_end:]
    return text, rest[8:] if rest[4:8] == b"BIN\0" else None


def _check_supported(document: Any, path: Path) -> None:
    if not str(version := document["asset"]["version"]).startswith("2"):
        raise fault(path, f"glTF version {quoted(version)} cannot be read: export as glTF 2.0")
    for extension in document.get("extensionsRequired", ()):
        if extension not in _READ_EXTENSIONS and not _HARMLESS.search(extension):
            raise fault(path, f"the extension {quoted(extension)} cannot be read: export without it")


class _Reader:
    """Walks the nodes of a document, and places their meshes."""

    def __init__(self, data: GltfData) -> None:
        self.data, self.document, self.path = data, data.document, data.path
        self.meshes: dict[Any, list[Part]] = {}  # by what shapes them: mesh, morph weights and skin
        self.matrices: dict[int, Floats] = {}  # each node's place in the world

    def parts(self) -> list[Part]:
        """Returns the placed parts. All are counted against the limits before any is placed."""
        uses, triangles, objects = [], 0, 0
        # The walk must be over first, since a skin needs the matrices of its joints.
        for node, matrix, names in list(self._walk()):
            if "mesh" not in node:
                continue
            mesh, poses = self._mesh(node), self._instances(node)
            triangles += len(poses[0]) * sum(len(part.triangles) for part in mesh)
            objects += len(poses[0]) * max(len(mesh), 1)
            Limit.TRIANGLES.check(self.path, triangles)
            Limit.OBJECTS.check(self.path, objects)
            uses.append((mesh, np.eye(4) if self._joints(node) else matrix, poses, names))
        return [
            placed(part._replace(names=names + part.names), matrix @ pose_matrix(*pose))
            for mesh, matrix, poses, names in uses
            for pose in zip(*poses, strict=True)
            for part in mesh
        ]

    def _roots(self) -> list[int]:
        """Returns the top nodes of the default scene or, in a file with no scene, all that have no parent."""
        if self.document.get("scenes"):
            return self.data.item("scenes", self.document.get("scene", 0)).get("nodes", [])
        nodes = self.document.get("nodes", ())
        children = {child for node in nodes for child in node.get("children", ())}
        return [index for index in range(len(nodes)) if index not in children]

    def _walk(self) -> Iterator[tuple[Any, Floats, tuple[str, ...]]]:
        """Yields each node, with its matrix in the world and the names of the nodes down to it."""
        stack: list[tuple[int, Floats, tuple[str, ...], int]] = [
            (root, np.eye(4), (), 1) for root in self._roots()[::-1]
        ]
        visits = 0
        while stack:
            index, parent, names, depth = stack.pop()
            visits += 1
            Limit.NESTING.check(self.path, depth, "levels of nested nodes")
            # Some exporters share nodes. A few shared ones can stand for billions of uses.
            max_visits = min(100 * len(self.document["nodes"]) + 1000, Limit.OBJECTS.maximum)
            check_limit(self.path, visits, max_visits, "node uses")
            node = self.data.item("nodes", index)
            if "matrix" in node:
                matrix = parent @ checks.coordinates(node["matrix"], "a node's matrix").reshape(4, 4).T
            else:
                matrix = parent @ pose_matrix(
                    *(node.get(key, value) for key, value in _POSE_DEFAULTS.items())
                )
            names += _name_of(node)
            self.matrices[index] = matrix
            yield node, matrix, names
            stack += [(child, matrix, names, depth + 1) for child in node.get("children", [])[::-1]]

    def _instances(self, node: Any) -> list[Floats]:
        """Returns the translations, the rotations and the scales of a node's copies of its mesh."""
        attributes = node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})
        given = {
            key: self.data.accessor(attributes[key.upper()])
            for key in _POSE_DEFAULTS
            if key.upper() in attributes
        }
        count = max(map(len, given.values()), default=1)
        return [
            np.broadcast_to(given.get(key, value), (count, len(value)))
            for key, value in _POSE_DEFAULTS.items()
        ]

    def _mesh(self, node: Any) -> list[Part]:
        """Returns the parts of a node's mesh, morphed and skinned as it stands before any animation."""
        mesh = self.data.item("meshes", node["mesh"])
        weights = tuple(node.get("weights") or mesh.get("weights") or ())
        key = (node["mesh"], weights, node.get("skin"))
        if key not in self.meshes:
            self.meshes[key] = [
                self._primitive(primitive, weights, node, _name_of(mesh))
                for primitive in mesh.get("primitives", ())
                if primitive.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in primitive["attributes"]
            ]
        return self.meshes[key]

    def _primitive(
        self, primitive: Any, weights: tuple[float, ...], node: Any, names: tuple[str, ...]
    ) -> Part:
        """Returns the triangles of one primitive, named after its mesh and its material."""
        is_skinned = bool(self._joints(node))
        wanted = ("POSITION", "JOINTS_", "WEIGHTS_") if is_skinned else ("POSITION",)
        attributes, indices, is_list = self.data.primitive(primitive, wanted)
        vertices = attributes["POSITION"].astype(np.float64)
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                vertices += weight * self.data.accessor(target["POSITION"], may_be_zeros=True)
        if is_skinned:
            vertices = self._skinned(vertices, attributes, node)
        triangles = _assemble(indices, _TRIANGLES if is_list else primitive.get("mode", _TRIANGLES))
        material = self.data.item("materials", primitive["material"]) if "material" in primitive else {}
        part = compact(
            vertices, checks.indices(triangles, "indices", len(vertices)), names + _name_of(material)
        )
        return part._replace(vertices=checks.points(part.vertices, "POSITION", 3))

    def _joints(self, node: Any) -> list[int]:
        """Returns the nodes that place a skinned mesh instead of its own. It is empty unless all are in use."""
        joints = self.data.item("skins", node["skin"])["joints"] if "skin" in node else []
        return joints if all(joint in self.matrices for joint in joints) else []

    def _skinned(self, vertices: Floats, attributes: dict[str, Any], node: Any) -> Floats:
        """Returns the vertices in the world, each at the weighted mean of where its joints put it."""
        skin = self.data.item("skins", node["skin"])
        matrices = np.array([self.matrices[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            binds = self.data.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
            matrices = matrices @ binds[: len(matrices)]
        moved, total = np.zeros_like(vertices), np.zeros((len(vertices), 1))
        for name in (name for name in attributes if name.startswith("JOINTS_")):
            shares = attributes[name.replace("JOINTS", "WEIGHTS")]
            for joints, share in zip(attributes[name].T.astype(np.int64), shares.T[..., None], strict=True):
                moved += share * (
                    np.einsum("nij,nj->ni", matrices[joints, :3, :3], vertices) + matrices[joints, :3, 3]
                )
                total += share
        return np.divide(moved, total, out=vertices, where=total > 0)


def _name_of(item: Any) -> tuple[str, ...]:
    return (str(item["name"]),) if item.get("name") else ()


def _assemble(indices: Ints, mode: int) -> Ints:
    """Returns rows of three indices from a list, a strip or a fan."""
    if mode == _TRIANGLES:
        return indices[: len(indices) - len(indices) % 3]
    if mode == _FAN:
        steps = np.arange(max(len(indices) - 2, 0))
        return indices[np.column_stack([steps + 1, steps + 2, steps * 0])]
    if mode == _STRIP:
        return strip_triangles(indices)
    raise ValueError(f"there is no primitive mode {mode}")

"""glTF 2 and GLB: the triangles of the default scene, placed by their nodes.

trimesh silently drops fans, sparse accessors and GPU instances, and reads Draco as zeros, so this reads
the few fields that geometry needs for itself.
"""

import base64
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from navmesh.formats import limits
from navmesh.formats.documents import parse_json
from navmesh.formats.reading import beside, decode, expecting, fault, quoted, read_bytes
from navmesh.formats.scenes.parts import Part, compact, placed, pose_matrix
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_INSTANCING = "EXT_mesh_gpu_instancing"
_COMPRESSIONS = {"draco": "Draco", "meshopt": "meshopt"}
# Required extensions that are read here, or that cannot move a triangle.
_HARMLESS = (_INSTANCING, "KHR_mesh_quantization", "_texture", "_material", "_light", "_technique", "_image")
_POSE_DEFAULTS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def read_gltf(path: Path) -> list[Part]:
    """One part for each primitive of each instance of a mesh."""
    content, binary = read_bytes(path), None
    with expecting(path, "glTF"):
        if content.startswith(b"glTF"):
            content, binary = _split_glb(content, path)
        elif path.suffix.lower() == ".glb":
            raise fault(path, "not a GLB file: it does not start with 'glTF'")
        document = parse_json(decode(content, path), path, _whole_if_possible)
        _check_supported(document, path)
        return _Reader(document, binary, path).parts()


def _whole_if_possible(word: str) -> float:
    """glTF allows an index or a count to be written 1.0."""
    value = float(word)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _split_glb(content: bytes, path: Path) -> tuple[bytes, bytes | None]:
    version, length, json_length = struct.unpack_from("<III", content, 4)
    if version != 2:
        raise fault(path, f"GLB version {version} cannot be read: export as glTF 2.0")
    if max(length, 20 + json_length) > len(content):
        raise fault(path, f"the file is cut short: it has {len(content):,} of {length:,} bytes")
    rest = content[20 + json_length :]
    return content[20 : 20 + json_length].rstrip(b"\0"), rest[8:] if rest[4:8] == b"BIN\0" else None


def _check_supported(document: Any, path: Path) -> None:
    if not str(version := document["asset"]["version"]).startswith("2"):
        raise fault(path, f"glTF version {quoted(version)} cannot be read: export as glTF 2.0")
    for extension in document.get("extensionsRequired", ()):
        _refuse_compressed(extension, path)
        if not any(word in extension for word in _HARMLESS):
            raise fault(path, f"the extension {quoted(extension)} cannot be read: export without it")


def _refuse_compressed(extensions: Any, path: Path) -> None:
    for word, name in _COMPRESSIONS.items():
        if word in str(extensions):
            raise fault(path, f"the geometry is compressed with {name}: export it again with compression off")


class _Reader:
    def __init__(self, document: Any, binary: bytes | None, path: Path) -> None:
        self.document, self.binary, self.path = document, binary, path
        self.buffers: dict[int, bytes] = {}
        self.meshes: dict[int, list[Part]] = {}
        self.unpacked = 0

    def parts(self) -> list[Part]:
        uses, triangles, objects = [], 0, 0
        for node, matrix, names in self._walk():
            if "mesh" in node:
                mesh, poses = self._mesh(node["mesh"]), self._instances(node)
                triangles += len(poses[0]) * sum(len(part.triangles) for part in mesh)
                objects += len(poses[0]) * max(len(mesh), 1)
                limits.check(self.path, triangles, limits.TRIANGLES, "triangles")
                limits.check(self.path, objects, limits.OBJECTS, "objects")
                uses.append((mesh, matrix, poses, names))
        return [
            placed(part._replace(names=names + part.names), matrix @ pose_matrix(*pose))
            for mesh, matrix, poses, names in uses
            for pose in zip(*poses, strict=True)
            for part in mesh
        ]

    def _item(self, table: str, index: Any) -> Any:
        items = self.document.get(table, ())
        if type(index) is not int or not 0 <= index < len(items):
            raise fault(self.path, f"there is no item {quoted(index)} in {table!r}")
        return items[index]

    def _roots(self) -> list[int]:
        if self.document.get("scenes"):
            return self._item("scenes", self.document.get("scene", 0)).get("nodes", [])
        nodes = self.document.get("nodes", ())
        children = {child for node in nodes for child in node.get("children", ())}
        return [index for index in range(len(nodes)) if index not in children]

    def _walk(self) -> Iterator[tuple[Any, Floats, tuple[str, ...]]]:
        """Each node, with its place in the world and the names of the nodes down to it."""
        stack: list[tuple[int, Floats, tuple[str, ...], int]] = [
            (root, np.eye(4), (), 1) for root in self._roots()[::-1]
        ]
        visits = 0
        while stack:
            index, parent, names, depth = stack.pop()
            visits += 1
            limits.check(self.path, depth, limits.NESTING, "levels of nested nodes")
            # Some exporters share nodes. A few shared ones can stand for billions of uses.
            limits.check(
                self.path, visits, min(100 * len(self.document["nodes"]) + 1000, limits.OBJECTS), "node uses"
            )
            node = self._item("nodes", index)
            if "matrix" in node:
                matrix = parent @ checks.coordinates(node["matrix"], "a node's matrix").reshape(4, 4).T
            else:
                matrix = parent @ pose_matrix(
                    *(node.get(key, value) for key, value in _POSE_DEFAULTS.items())
                )
            names += _name_of(node)
            yield node, matrix, names
            stack += [(child, matrix, names, depth + 1) for child in node.get("children", [])[::-1]]

    def _instances(self, node: Any) -> list[Floats]:
        """The translations, rotations and scales of a node's copies of its mesh."""
        attributes = node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})
        given = {
            key: self._accessor(attributes[key.upper()])
            for key in _POSE_DEFAULTS
            if key.upper() in attributes
        }
        count = max(map(len, given.values()), default=1)
        return [
            np.broadcast_to(given.get(key, value), (count, len(value)))
            for key, value in _POSE_DEFAULTS.items()
        ]

    def _mesh(self, index: int) -> list[Part]:
        mesh = self._item("meshes", index)
        if index not in self.meshes:
            solid = [
                primitive
                for primitive in mesh["primitives"]
                if primitive.get("mode", _TRIANGLES) >= _TRIANGLES
            ]
            self.meshes[index] = [self._primitive(primitive, mesh) for primitive in solid]
        return self.meshes[index]

    def _primitive(self, primitive: Any, mesh: Any) -> Part:
        position = primitive["attributes"]["POSITION"]
        if "bufferView" not in self._item("accessors", position):
            _refuse_compressed(list(primitive.get("extensions", ())), self.path)
        vertices = checks.points(self._accessor(position), "POSITION", 3)
        for weight, target in zip(mesh.get("weights", ()), primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                vertices += weight * self._accessor(target["POSITION"])
        order = self._accessor(primitive["indices"]) if "indices" in primitive else np.arange(len(vertices))
        triangles = _assemble(order.ravel(), primitive.get("mode", _TRIANGLES))
        material = self._item("materials", primitive["material"]) if "material" in primitive else {}
        return compact(
            vertices, checks.indices(triangles, "indices", len(vertices)), _name_of(mesh) + _name_of(material)
        )

    def _accessor(self, index: int) -> Any:
        accessor = self._item("accessors", index)
        kind, width = np.dtype(_COMPONENTS[accessor["componentType"]]), _WIDTHS[accessor["type"]]
        count = checks.integer(accessor["count"], "an accessor's count", minimum=0)
        self.unpacked += count * width * kind.itemsize
        limits.check(self.path, self.unpacked, limits.UNPACKED_BYTES, "unpacked bytes")
        if "bufferView" in accessor:
            values = self._rows(accessor, count, width, kind)
        elif "sparse" in accessor:
            limits.check(self.path, count, limits.TRIANGLES, "values in a sparse accessor")
            values = np.zeros((count, width), kind)
        else:
            raise fault(self.path, f"accessor {index} has no data")
        if sparse := accessor.get("sparse"):
            index_kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            changed = self._rows(sparse["indices"], sparse["count"], 1, index_kind).ravel()
            values = values.copy()
            values[changed] = self._rows(sparse["values"], sparse["count"], width, kind)
        return np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") else values

    def _rows(self, source: Any, count: int, width: int, kind: np.dtype[Any]) -> Any:
        view = self._item("bufferViews", source["bufferView"])
        start, length, offset, stride = (
            checks.integer(owner.get(key, 0), key, minimum=0)
            for owner, key in (
                (view, "byteOffset"),
                (view, "byteLength"),
                (source, "byteOffset"),
                (view, "byteStride"),
            )
        )
        content = memoryview(self._buffer(view["buffer"]))[start : start + length]
        stride = stride or width * kind.itemsize
        if offset + (count - 1) * stride + width * kind.itemsize > len(content):
            raise fault(self.path, "an accessor reaches past the end of its buffer: is a file cut short?")
        return np.ndarray((count, width), kind, content, offset, (stride, kind.itemsize))

    def _buffer(self, index: int) -> bytes:
        buffer = self._item("buffers", index)
        if index not in self.buffers:
            uri = buffer.get("uri")
            if uri is None:
                _refuse_compressed(list(buffer.get("extensions", ())), self.path)
                if self.binary is None or index != 0:
                    raise fault(self.path, f"buffer {index} has no data")
                self.buffers[index] = self.binary
            elif uri.startswith("data:"):
                self.buffers[index] = base64.b64decode(uri.partition(",")[2])
            else:
                literal = beside(self.path, uri)
                self.buffers[index] = read_bytes(
                    literal if literal.exists() else beside(self.path, unquote(uri))
                )
            limits.check(
                self.path, sum(map(len, self.buffers.values())), limits.FILE_BYTES, "bytes in buffers"
            )
        return self.buffers[index]


def _name_of(item: Any) -> tuple[str, ...]:
    return (str(item["name"]),) if item.get("name") else ()


def _assemble(order: Ints, mode: int) -> Ints:
    """Rows of three indices from a list, a strip or a fan."""
    if mode == _TRIANGLES:
        return order
    steps = np.arange(max(len(order) - 2, 0))
    if mode == _FAN:
        return order[np.column_stack([steps + 1, steps + 2, steps * 0])]
    if mode == _STRIP:
        return order[np.column_stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2])]
    raise ValueError(f"there is no primitive mode {mode}")

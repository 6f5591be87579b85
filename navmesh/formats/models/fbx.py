"""Reads Autodesk FBX, versions 6 and 7: its tree of nodes, and their meshes. `fbx_records` parses the file."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.formats.models.fbx_records import Record, read_records
from navmesh.formats.models.parts import Model, ModelNode, Part, compact, placed, triangulate_faces
from navmesh.formats.reading import Limit, expecting, fault, read_bytes
from navmesh.support import checks
from navmesh.support.arrays import Floats

_ROOTS = (0, "Model::Scene")  # in version 7, and in version 6
_EULER_ORDERS = ("xyz", "xzy", "yzx", "yxz", "zxy", "zyx", "xyz")  # the first axis turns first
_Properties = dict[str, list[Any]]


def read_fbx(path: Path) -> list[Part]:
    """Returns every placed mesh, in metres and with y up."""
    model, parts, total = read_fbx_model(path), [], 0
    for part in _placed_parts(model.nodes, np.diag([model.unit] * 3 + [1.0]) @ model.to_y_up, ()):
        Limit.TRIANGLES.check(path, total := total + len(part.triangles))
        parts.append(part)
    return parts


def read_fbx_model(path: Path, content: bytes | None = None) -> Model:
    """Returns the file's tree of nodes. If `content` is given, `path` is only for messages."""
    with expecting(path, "FBX"):
        file = read_records(read_bytes(path) if content is None else content, path)
        if not file.all("Objects"):
            raise fault(path, "the FBX file has no objects, or is older than FBX 6: export it again")
        settings = _properties(*file.all("GlobalSettings"), *file.all("Objects", "GlobalSettings"))
        centimetres = checks.distance(
            settings.get("UnitScaleFactor", [1])[0], "UnitScaleFactor", positive=True
        )
        tree = _Tree(file, path)
        nodes = [node for root in _ROOTS for node in tree.nodes_under(root, np.zeros(3), 0)]
        return Model(nodes, centimetres / 100, _to_y_up(settings))


class _Tree:
    """Builds the nodes from a file's objects and the connections between them.

    An object's key is a number in version 7, and its name in version 6.
    """

    def __init__(self, file: Record, path: Path) -> None:
        self._path, self._placed = path, set[Any]()
        kinds = ("Model", "Geometry", "Material", "Deformer")
        self._objects = {record.values[0]: record for kind in kinds for record in file.all("Objects", kind)}
        self._children = defaultdict(list)
        for connection in (*file.all("Connections", "C"), *file.all("Connections", "Connect")):
            kind, child, parent, *_ = connection.values
            if kind == "OO" and child in self._objects:  # from an object to an object
                # A binary file of version 6 spells the root's name in its own way.
                self._children["Model::Scene" if parent == "Scene\0\1Model" else parent].append(child)
        self._parts_of = cache(self._read_parts)

    def nodes_under(self, parent: Any, parents_pivot: Floats, depth: int) -> Iterator[ModelNode]:
        """Yields the child nodes of an object, each with all that is under it."""
        Limit.NESTING.check(self._path, depth)
        for key in self._children_of(parent, "Model"):
            if key not in self._placed:  # a bone of version 6 is also connected to what it bends
                self._placed.add(key)
                yield self._node(key, parents_pivot, depth)

    def _children_of(self, parent: Any, kind: str) -> list[Any]:
        return [key for key in self._children.get(parent, ()) if self._objects[key].name == kind]

    def _node(self, key: Any, parents_pivot: Floats, depth: int) -> ModelNode:
        """Returns an object as a node whose origin is its rotation pivot, as in Unity."""
        properties = _properties(self._objects[key])
        pivot = _vector(properties, "RotationPivot")
        node = ModelNode(
            _name_of(self._objects[key]),
            _translation(-parents_pivot) @ _local_matrix(properties) @ _translation(pivot),
            list(self.nodes_under(key, pivot, depth + 1)),
            is_visible=bool(properties.get("Visibility", [1])[0]),
        )
        # Version 6 keeps the vertices in the node itself.
        for shape in (*self._children_of(key, "Geometry"), key):
            if self._objects[shape].all("PolygonVertexIndex"):
                matrix = _translation(-pivot) @ _geometric_matrix(properties)
                materials = tuple(
                    _name_of(self._objects[each]) for each in self._children_of(key, "Material")
                )
                return node._replace(
                    read_parts=partial(self._moved_parts, shape, materials, matrix),
                    deformers=frozenset(
                        self._objects[each].values[-1] for each in self._children_of(shape, "Deformer")
                    ),
                )
        return node

    def _moved_parts(self, shape: Any, materials: tuple[str, ...], matrix: Floats) -> list[Part]:
        with expecting(self._path, "FBX"):
            return [placed(part, matrix) for part in self._parts_of(shape, materials)]

    def _read_parts(self, shape: Any, materials: tuple[str, ...]) -> list[Part]:
        """Returns a part for each material of a mesh."""
        record = self._objects[shape]
        vertices = record.all("Vertices")[0].array().astype(float).reshape(-1, 3)
        corners = record.all("PolygonVertexIndex")[0].array().astype(np.int64)
        Limit.TRIANGLES.check(self._path, len(corners) // 3)
        # The last corner of each face is stored inverted.
        sizes = np.diff(np.flatnonzero(corners < 0), prepend=-1)
        Limit.FACE_CORNERS.check(self._path, sizes.max(initial=0))
        corners = np.where(corners < 0, ~corners, corners)
        if corners.max(initial=-1) >= len(vertices):
            raise ValueError("a face names a vertex that the mesh does not have")
        checks.coordinates(vertices[corners], "a vertex")
        triangles, faces = triangulate_faces(vertices, corners, sizes)
        listed = [each.array() for each in record.all("LayerElementMaterial", "Materials")]
        slots = np.resize(listed[0] if listed else 0, len(sizes)).astype(np.int64)[faces]
        names = dict(enumerate(materials))
        return [
            compact(vertices, triangles[slots == slot], (_name_of(record), names.get(slot, "")))
            for slot in np.unique(slots).tolist()
        ]


def _name_of(record: Record) -> str:
    """Returns an object's name, without the class that binary files put after it and text files before it."""
    name = next((value for value in record.values if isinstance(value, str)), "")
    return name.partition("\0")[0] if "\0" in name else name.split("::", 1)[-1]


def _properties(*records: Record) -> _Properties:
    """Returns the values of the records' properties, by name."""
    return {
        entry.values[0]: entry.values[first:]
        for record in records
        for names, first in ((("Properties70", "P"), 4), (("Properties60", "Property"), 3))
        for entry in record.all(*names)
    }


def _vector(properties: _Properties, name: str, default: float = 0.0) -> Floats:
    return checks.point(properties[name][:3], name, 3) if name in properties else np.full(3, default)


def _local_matrix(properties: _Properties) -> Floats:
    """Returns a node's transform in its parent, by FBX's chain of offsets, pivots and rotations."""
    vector = partial(_vector, properties)
    turn = _rotation(vector("Lcl Rotation"))
    if properties.get("RotationActive", [1])[0]:
        turn = _rotation(vector("Lcl Rotation"), _EULER_ORDERS[int(properties.get("RotationOrder", [0])[0])])
        turn = _rotation(vector("PreRotation")) @ turn @ _rotation(vector("PostRotation")).T
    return (
        _translation(vector("Lcl Translation") + vector("RotationOffset") + vector("RotationPivot"))
        @ turn
        @ _translation(vector("ScalingOffset") + vector("ScalingPivot") - vector("RotationPivot"))
        @ np.diag([*vector("Lcl Scaling", 1), 1])
        @ _translation(-vector("ScalingPivot"))
    )


def _geometric_matrix(properties: _Properties) -> Floats:
    """Returns the transform that moves a node's vertices, but not its children."""
    return (
        _translation(_vector(properties, "GeometricTranslation"))
        @ _rotation(_vector(properties, "GeometricRotation"))
        @ np.diag([*_vector(properties, "GeometricScaling", 1), 1])
    )


def _translation(offset: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def _rotation(degrees: Floats, order: str = "xyz") -> Floats:
    """Returns the 4×4 matrix of Euler angles."""
    matrix = np.eye(4)
    for axis in map("xyz".index, order):
        if angle := math.radians(degrees[axis]):
            u, v, step = (axis + 1) % 3, (axis + 2) % 3, np.eye(4)
            step[u, u] = step[v, v] = math.cos(angle)
            step[u, v], step[v, u] = -math.sin(angle), math.sin(angle)
            matrix = step @ matrix
    return matrix


def _to_y_up(settings: _Properties) -> Floats:
    """Returns the matrix from the axes that the file declares to those with y up."""
    matrix = np.diag([0.0, 0, 0, 1])
    for row, name in enumerate(("CoordAxis", "UpAxis", "FrontAxis")):
        matrix[row, int(settings.get(name, [row])[0])] = -1 if settings.get(f"{name}Sign", [1])[0] < 0 else 1
    if not np.linalg.det(matrix):
        raise ValueError("two of its axes are the same")
    return matrix


def _placed_parts(nodes: list[ModelNode], matrix: Floats, ancestors: tuple[str, ...]) -> Iterator[Part]:
    """Yields the parts of these nodes and of all under them, in the world, with their ancestors' names."""
    for node in nodes:
        here, names = matrix @ node.matrix, (node.name, *ancestors)
        for part in node.read_parts() if node.read_parts else ():
            yield placed(part._replace(names=tuple(dict.fromkeys(filter(None, names + part.names)))), here)
        yield from _placed_parts(node.children, here, names)

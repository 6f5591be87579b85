"""Autodesk FBX, binary and text, through assimp."""

import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.errors import MissingDependencyError
from navmesh.formats import limits
from navmesh.formats.reading import expecting, fault, read_bytes
from navmesh.formats.scenes.parts import Part, placed
from navmesh.support import checks
from navmesh.support.arrays import Floats

_SIGNATURE = re.compile(rb"\AKaydara FBX Binary|FBXHeaderExtension:")
_BINARY_UNIT = re.compile(rb"\x0f\0\0\0UnitScaleFactorS.{,40}?S\0\0\0\0D(.{8})", re.DOTALL)
_TEXT_UNIT = re.compile(rb'"UnitScaleFactor",[^\n]*,\s*([-+.\deE]+)')
_SKIN = re.compile(rb'Deformer.{,8}\x04\0\0\0Skin|Deformer:[^\n]*"Skin"', re.DOTALL)
# assimp gives each step of a node's transform a node of its own, with this in its name.
_STEP = "_$AssimpFbx$_"


class FbxNode(NamedTuple):
    name: str
    matrix: Floats  # from its own coordinates to its parent's
    parts: list[Part]  # one for each material, in its own coordinates; named by the geometry and the material
    children: list["FbxNode"]


class FbxModel(NamedTuple):
    """With y up, in the file's own unit."""

    nodes: list[FbxNode]
    unit: float  # in metres
    has_skin: bool


def read_fbx(path: Path) -> list[Part]:
    """Every placed mesh, in metres and with y up."""
    model = read_model(path)
    return list(_placed_parts(model.nodes, np.diag([model.unit] * 3 + [1.0]), ()))


def read_model(path: Path) -> FbxModel:
    """The tree of nodes."""
    content = read_bytes(path)
    # assimp would take any format that it knows, and some of those draw in other files.
    if not _SIGNATURE.search(content[:4096]):
        raise fault(path, "this is not an FBX file")
    try:
        import assimp_py
    except ImportError:
        raise MissingDependencyError(f"{path} is an FBX file: pip install 'navmesh[models]'") from None
    try:
        scene: Any = assimp_py.import_file(os.fspath(path), assimp_py.Process_Triangulate)
    except (RuntimeError, ValueError, OSError, MemoryError) as error:
        cause = "it has curves or loose edges" if "triangulated" in str(error) else str(error)[:200]
        raise fault(
            path, f"the FBX file cannot be read ({cause}): export its meshes again, as FBX 7 or GLB"
        ) from None
    with expecting(path, "FBX"):
        nodes = _Tree(scene, path).nodes_under(scene.root_node, _matrix(scene.root_node), 0)
        return FbxModel(nodes, _unit(content), bool(_SKIN.search(content)))


class _Tree:
    def __init__(self, scene: Any, path: Path) -> None:
        self._path, self._triangles = path, 0
        self._parts = [_part(mesh, scene.materials) for mesh in scene.meshes]

    def nodes_under(self, parent: Any, before: Floats, depth: int) -> list[FbxNode]:
        limits.check(self._path, depth, limits.NESTING, "levels of nesting")
        return [self._node(child, before, depth) for child in _skipping_inverses(parent)]

    def _node(self, node: Any, matrix: Floats, depth: int) -> FbxNode:
        geometric = np.eye(4)  # this moves the node's vertices, but not its children
        while _STEP in node.name and node.children:
            if _STEP + "Geometric" in node.name:
                geometric = geometric @ _matrix(node)
            else:
                matrix = matrix @ _matrix(node)
            node = node.children[0]
        parts = [placed(self._parts[index], geometric) for index in node.mesh_indices or ()]
        self._triangles += sum(len(part.triangles) for part in parts)
        limits.check(self._path, self._triangles, limits.TRIANGLES, "triangles")
        return FbxNode(node.name, matrix @ _matrix(node), parts, self.nodes_under(node, np.eye(4), depth + 1))


def _skipping_inverses(parent: Any) -> Iterator[Any]:
    """A node's children, past the steps that undo its geometric transform."""
    for child in parent.children or ():
        if _STEP + "Geometric" in child.name and child.name.endswith("Inverse"):
            yield from _skipping_inverses(child)
        else:
            yield child


def _matrix(node: Any) -> Floats:
    return checks.coordinates(node.transformation, "a node's transform")


def _part(mesh: Any, materials: list[dict[str, Any]]) -> Part:
    vertices = checks.coordinates(np.asarray(mesh.vertices), "a vertex").reshape(-1, 3)
    triangles = np.asarray(mesh.indices, np.int64).reshape(-1, 3)
    return Part(vertices, triangles, (mesh.name, str(materials[mesh.material_index].get("NAME", ""))))


def _unit(content: bytes) -> float:
    """The file gives it in centimetres, and assimp does not pass it on."""
    if found := _BINARY_UNIT.search(content):
        (centimetres,) = struct.unpack("<d", found[1])
    else:
        centimetres = float(found[1]) if (found := _TEXT_UNIT.search(content)) else 1.0
    return checks.distance(centimetres, "UnitScaleFactor", positive=True) / 100


def _placed_parts(nodes: list[FbxNode], matrix: Floats, holders: tuple[str, ...]) -> Iterator[Part]:
    for node in nodes:
        here, names = matrix @ node.matrix, (node.name, *holders)
        for part in node.parts:
            yield placed(part._replace(names=tuple(dict.fromkeys(filter(None, names + part.names)))), here)
        yield from _placed_parts(node.children, here, names)

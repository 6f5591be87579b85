"""Reads the triangles of Mesh objects, ProBuilder shapes and terrains, in their own coordinates."""

import math
from typing import Any, NamedTuple

import numpy as np

from navmesh.formats.models.parts import Part
from navmesh.formats.reading import Limit, expecting
from navmesh.formats.unity.objects import UnityObject, blob, integers
from navmesh.formats.unity.primitives import sheet
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints

# The bytes of one value, by a channel's format. Unity 2019 renumbered the formats, and its meshes have more channels.
_VALUE_SIZES = (4, 2, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4)
_OLD_VALUE_SIZES = (4, 2, 1, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4)
_NEW_FORMATS = 10  # the mesh's serializedVersion
_TRIANGLES, _QUADS = 0, 2
_TOP_OF_TERRAIN = 32766  # the sample that stands for a terrain's full height


def read_mesh(mesh: UnityObject) -> Part:
    """Returns the triangles of a Mesh object. One that `models` made holds a function to read it, or an error."""
    if error := mesh.get("error"):
        raise error
    if read := mesh.get("read"):
        return read()
    if mesh.flag("m_MeshCompression"):
        raise mesh.fault("the mesh is compressed: turn its Mesh Compression off")
    with expecting(mesh.path, "mesh data"):
        vertices = _positions(mesh)
        return Part(vertices, checks.indices(_triangles(mesh), "a mesh's triangles", len(vertices)))


def read_probuilder_mesh(script: UnityObject) -> Part:
    """Returns the triangles of a ProBuilderMesh script."""
    with expecting(script.path, "ProBuilder data"):
        rows = [
            [float((point or {}).get(axis, 0)) for axis in "xyz"] for point in script.get("m_Positions") or ()
        ]
        vertices = checks.coordinates(rows, "a vertex").reshape(-1, 3)
        faces = [integers(face.get("m_Indexes")) for face in script.get("m_Faces") or () if face]
        triangles = np.concatenate([np.zeros(0, np.int64), *faces]).reshape(-1, 3)
        return Part(vertices, checks.indices(triangles, "a ProBuilder face", len(vertices)))


def read_terrain(data: UnityObject) -> Part:
    """Returns the ground of a TerrainData object, without its holes."""
    with expecting(data.path, "terrain data"):
        heightmap = data.get("m_Heightmap")
        heights = _samples(heightmap["m_Heights"], "<i2")
        side = math.isqrt(len(heights))
        Limit.TRIANGLES.check(data.path, 2 * (side - 1) ** 2)
        scale = _xyz(heightmap["m_Scale"], "a terrain's scale")
        rows, columns = np.indices((side, side))
        ground = sheet(
            np.stack([columns, heights.reshape(side, side) / _TOP_OF_TERRAIN, rows], axis=-1) * scale
        )
        is_solid = _samples(heightmap.get("m_Holes"), "u1") != 0
        return ground._replace(triangles=ground.triangles[is_solid.repeat(2)]) if len(is_solid) else ground


class Tree(NamedTuple):
    """One tree of a terrain."""

    prototype: int
    position: Floats  # from the terrain's corner
    scale: Floats
    turn: float  # radians about y


def read_trees(data: UnityObject) -> tuple[list[dict[str, Any]], list[Tree]]:
    """Returns a terrain's tree prototypes, and its trees."""
    with expecting(data.path, "terrain data"):
        details, heightmap = data.get("m_DetailDatabase") or {}, data.get("m_Heightmap")
        cells = math.isqrt(len(_samples(heightmap["m_Heights"], "<i2"))) - 1
        size = _xyz(heightmap["m_Scale"], "a terrain's scale") * (cells, 1, cells)
        trees = [
            Tree(
                int(tree["index"]),
                _xyz(tree["position"], "a tree's position") * size,
                checks.point(
                    [float(tree[f"{name}Scale"]) for name in ("width", "height", "width")], "a scale", 3
                ),
                checks.number(float(tree.get("rotation", 0)), "a tree's rotation"),
            )
            for tree in details.get("m_TreeInstances") or ()
        ]
        return details.get("m_TreePrototypes") or [], trees


def _xyz(fields: Any, name: str) -> Floats:
    return checks.point([float(fields[axis]) for axis in "xyz"], name, 3)


def _samples(value: Any, kind: str) -> Ints:
    """Returns the integers of a field, which is a list or packed bytes of this type."""
    return integers(value) if isinstance(value, list) else np.frombuffer(blob(value), kind)


def _positions(mesh: UnityObject) -> Floats:
    """Returns a mesh's vertices, which are the first channel of its interleaved vertex data."""
    data = mesh.get("m_VertexData")
    count, content = int(data["m_VertexCount"]), blob(data.get("_typelessdata", data.get("m_DataSize")))
    if count == 0:
        return np.zeros((0, 3))
    sizes = (
        _VALUE_SIZES if mesh.integer("serializedVersion", _NEW_FORMATS) >= _NEW_FORMATS else _OLD_VALUE_SIZES
    )
    channels = [{name: int(value) for name, value in channel.items()} for channel in data["m_Channels"]]
    stride = max(
        channel["offset"] + (channel["dimension"] & 15) * sizes[channel["format"]]
        for channel in channels
        if channel["stream"] == 0 and channel["dimension"] & 15
    )
    kind = np.dtype(("<f4", "<f2")[channels[0]["format"]])
    stride += -stride % 4
    if count * stride > len(content):
        raise ValueError("its vertices are cut short, or kept in another file")
    values = np.ndarray((count, 3), kind, content, channels[0]["offset"], (stride, kind.itemsize))
    return checks.coordinates(values, "a vertex")


def _triangles(mesh: UnityObject) -> Ints:
    """Returns the triangles of all a mesh's submeshes. Lines and points are skipped."""
    content, kind = blob(mesh.get("m_IndexBuffer")), "<u4" if mesh.integer("m_IndexFormat") == 1 else "<u2"
    triangles, total = [np.zeros((0, 3), np.int64)], 0
    for piece in mesh.get("m_SubMeshes") or ():
        indices = np.frombuffer(content, kind, int(piece["indexCount"]), int(piece["firstByte"]))
        Limit.TRIANGLES.check(mesh.path, total := total + len(indices) // 3)
        indices = indices.astype(np.int64) + int(piece.get("baseVertex", 0))
        if int(piece.get("topology", _TRIANGLES)) == _TRIANGLES:
            triangles.append(indices.reshape(-1, 3))
        elif int(piece["topology"]) == _QUADS:
            triangles.append(indices.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
    return np.concatenate(triangles)

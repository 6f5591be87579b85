"""The NavMeshData objects of a text asset."""

from pathlib import Path
from typing import Any

import numpy as np

from navmesh.formats.documents import parse_yaml
from navmesh.formats.reading import fault
from navmesh.formats.unity.data import CLASS_ID, OTHER_ASSET, AssetData, HeightMesh, Link
from navmesh.formats.unity.documents import split_documents


def read_objects(text: str, path: Path) -> dict[int, AssetData]:
    """Each NavMeshData, by its id."""
    # Blank lines in front keep the line numbers in messages true.
    objects = {
        document.identity: _read_data(parse_yaml("\n" * document.line + document.body, path))
        for document in split_documents(text, path)
        if document.class_id == CLASS_ID
    }
    if not objects:
        raise fault(path, OTHER_ASSET)
    return objects


def _read_data(fields: Any) -> AssetData:
    tiles = [bytes.fromhex(tile["m_MeshData"]) for tile in fields["m_NavMeshTiles"]]
    written = fields.get("m_NavMeshParams") or fields["m_NavMeshBuildSettings"]
    settings = {name: float(value) for name, value in written.items() if name != "debug"}
    if fields["m_OffMeshLinks"] == "":
        raise ValueError("the file is cut short")
    links = [
        Link(
            _vector(link["m_Start"]),
            _vector(link["m_End"]),
            *(int(link[name]) for name in ("m_LinkType", "m_Area", "m_LinkDirection")),
        )
        for link in fields["m_OffMeshLinks"]
    ]
    height_meshes = [
        HeightMesh(
            [_vector(vertex) for vertex in mesh["m_Vertices"]],
            np.frombuffer(bytes.fromhex(mesh["m_Indices"]), "<i4"),
        )
        for mesh in fields.get("m_HeightMeshes", ())
    ]
    data = AssetData(tiles, settings, links, height_meshes, bool(fields.get("m_Heightmaps")))
    if "m_SourceBounds" not in fields and "m_Position" not in fields:
        return data
    return data._replace(
        rotation=_vector(fields["m_Rotation"], "xyzw"), position=_vector(fields["m_Position"])
    )


def _vector(fields: Any, axes: str = "xyz") -> tuple[float, ...]:
    return tuple(float(fields[axis]) for axis in axes)

"""Unity's text container: YAML documents, one for each object."""

import re
from pathlib import Path
from typing import Any

from navmesh.formats.documents import parse_yaml
from navmesh.formats.reading import fault
from navmesh.formats.unity.data import CLASS_ID, OTHER_ASSET, AssetData, Link

_OBJECT = re.compile(r"^--- !u!(\d+) &(-?\d+).*$", re.MULTILINE)


def read_objects(text: str, path: Path) -> dict[int, AssetData]:
    """Each NavMeshData, by its id."""
    head, *pieces = _OBJECT.split(text)
    objects, line = {}, head.count("\n")
    for class_id, identity, body in zip(pieces[0::3], pieces[1::3], pieces[2::3], strict=True):
        if int(class_id) == CLASS_ID:
            # Blank lines in front keep the line numbers in messages true.
            objects[int(identity)] = _read_data(parse_yaml("\n" * line + body, path)["NavMeshData"])
        line += body.count("\n")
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
    if "m_SourceBounds" not in fields and "m_Position" not in fields:
        return AssetData(tiles, settings, links)
    return AssetData(
        tiles, settings, links, _vector(fields["m_Rotation"], "xyzw"), _vector(fields["m_Position"])
    )


def _vector(fields: Any, axes: str = "xyz") -> tuple[float, ...]:
    return tuple(float(fields[axis]) for axis in axes)

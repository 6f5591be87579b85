"""What both of Unity's containers hold."""

from typing import Any, NamedTuple

CLASS_ID = 238
OTHER_ASSET = "this Unity asset holds no NavMeshData: open the one that a bake writes, such as NavMesh.asset"


class Link(NamedTuple):
    start: Any
    end: Any
    kind: int  # 1 is a drop, 2 a jump
    area: int
    direction: int  # 0 is one way


class HeightMesh(NamedTuple):
    """The level's own floor faces, which give true heights."""

    coordinates: Any  # three for each vertex
    indices: Any  # three for each triangle


class AssetData(NamedTuple):
    """One bake, in its local space."""

    tiles: list[bytes]
    settings: dict[str, float]  # under Unity's own names
    links: list[Link]
    height_meshes: list[HeightMesh]
    has_heightmaps: bool  # it takes true heights from terrains, which are other files
    rotation: Any = (0, 0, 0, 1)
    position: Any = (0, 0, 0)

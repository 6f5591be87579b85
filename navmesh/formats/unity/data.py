"""What both of Unity's containers hold."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from navmesh.geometry.areas import DEFAULT_AREA_COSTS
from navmesh.geometry.poses import Pose

CLASS_ID = 238
LINK_KINDS = ("manual", "drop", "jump")
OTHER_ASSET = "this Unity asset holds no NavMeshData: open the one that a bake writes, such as NavMesh.asset"


class Origin(NamedTuple):
    """What a mesh keeps of the asset or the scene that it came from, for going back there."""

    agent_type: int
    pose: Pose  # of the surface that its tiles belong to
    scene_parts: list[Any]  # the links and obstacles that are the scene's, and so have no place in an asset
    area_costs: Mapping[int, float] = dict(enumerate(DEFAULT_AREA_COSTS))  # the project's


class Link(NamedTuple):
    start: Any
    end: Any
    kind: int  # its place in LINK_KINDS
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

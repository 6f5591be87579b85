"""Everything that a NavMesh is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from navmesh.geometry.areas import ALL_AREAS
from navmesh.geometry.frame import Frame
from navmesh.mesh.tile_data import AgentSize, LinkSpec, TileData


@dataclass(frozen=True)
class NavMeshData:
    """What a builder or a reader hands over: one tile, its links, and how it was made."""

    tile: TileData
    frame: Frame
    agent: AgentSize = field(default_factory=AgentSize)
    links: tuple[LinkSpec, ...] = ()  # generated ones; any whose end finds no mesh is left out
    area_names: Mapping[int, str] = field(default_factory=dict)  # over Unity's three built-in names
    settings: Any = None  # the BakeSettings, for a mesh baked here or by Unity
    recipe: Any = None  # for a mesh baked here: `recipe.bake(sources)` gives the next NavMeshData

    @property
    def volume_areas(self) -> int:
        """A mask of the areas that shapes gave. Among shapes the highest index wins, also at run time."""
        if self.frame.up is None:
            return ALL_AREAS
        return sum({1 << area for _, area in self.recipe.volumes}) if self.recipe else 0

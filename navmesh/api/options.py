"""The keyword options of `bake`, `load` and `Sight`, typed so that editors complete them."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any, Literal, TypedDict

from navmesh.baking.settings import BakeSettings
from navmesh.support.arrays import PointLike

Patterns = str | Iterable[str]


class BakeOverrides(TypedDict, total=False):
    """The fields of `BakeSettings`."""

    agent_radius: float
    agent_height: float
    max_slope: float
    step_height: float
    voxel_size: float | None
    tile_size: int
    min_region_area: float
    drop_height: float
    jump_distance: float
    height_mesh: bool
    grid_origin: PointLike
    up: Literal["y", "z"]


class LoadOptions(BakeOverrides, total=False):
    """The options of every kind of file. `load` says which kind takes which."""

    settings: BakeSettings | None
    areas: Iterable[tuple[Any, int]]
    bounds: Any
    reachable_from: PointLike
    workers: int | None
    executor: Executor | None

    area_by_name: Mapping[str, int] | None
    exclude: Patterns
    scale: float
    weld_distance: float | None

    walkable: Any  # patterns, or for GeoJSON a shape
    obstacles: Any  # patterns, or for a heightmap or a `Sight` of polygons, shapes
    area_property: str | None
    line_width: float | Mapping[str, float] | None
    margin: float | None
    degrees: bool | None
    lonlat_origin: PointLike

    cell_size: float | tuple[float, float]
    origin: PointLike
    threshold: float
    invert: bool
    min_obstacle_area: float

    height_scale: float
    flip_rows: bool
    byte_order: Literal["little", "big"] | None
    cell_areas: Any

    agent_type: int | str | None
    from_geometry: bool
    dimensions: Literal[2, 3] | None
    position: PointLike
    rotation: Any
    object_id: int | None

    include_flags: int
    exclude_flags: int

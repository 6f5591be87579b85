"""Runs a whole bake, and remembers its tiles so that the next bake redoes only those that change."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, cast

import numpy as np
import shapely
import shapely.geometry

from navmesh.baking.cropping import crop_data
from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.baking.voxel.grid import Grid
from navmesh.baking.voxel.pruning import Snapper, keep_polygons, land_links, reached_polygons
from navmesh.baking.voxel.soup import Soup
from navmesh.baking.voxel.stages import nothing_walkable
from navmesh.baking.voxel.stitch import stitch
from navmesh.baking.voxel.tile import TileMesh, bake_tiles
from navmesh.baking.voxel.tiling import (
    MOST_COLUMNS,
    MOST_COLUMNS_ON_A_CLUSTER,
    AreaVolumes,
    Tile,
    Tiling,
    check_budget,
)
from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import area_index
from navmesh.geometry.bounds import Bounds, as_bounds
from navmesh.geometry.frame import Frame
from navmesh.geometry.polygons import as_region
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.geometry.shapes import Volume
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import AgentSize, LinkSpec, TileData
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints, Progress


# Pickled meshes name this class and its fields.
@dataclasses.dataclass(frozen=True, eq=False)
class Recipe:
    """Everything that decides a bake, except the level. It never changes: each bake's result carries a new one."""

    settings: BakeSettings
    volumes: AreaVolumes = ()
    reachable_from: Floats | None = None  # (n, 3), in the inner frame
    workers: int | None = None
    most_columns: float = MOST_COLUMNS
    file_options: Mapping[str, Any] | None = None  # how `load` read the level's file
    # By tile: the digest of its faces, and what was baked from them.
    tiles: Mapping[Tile, tuple[bytes, TileMesh | None]] = dataclasses.field(default_factory=dict, repr=False)
    bounds: Bounds | None = None
    pose: Pose = IDENTITY  # where the mesh's own coordinates stand in the level, in the level's axes
    rounds_as_unity: bool = False  # whether to match Unity's mesh rather than the settings' exact values

    def bake(
        self, sources: Sequence[Source], *, executor: Executor | None = None, progress: Progress | None = None
    ) -> NavMeshData:
        """Bakes a level, reusing the tiles whose faces are as they were. `sources` are as `as_sources` gives them."""
        settings = self.settings
        most_columns = self.most_columns if executor is None else MOST_COLUMNS_ON_A_CLUSTER
        tiling = dataclasses.replace(self, most_columns=most_columns).cut_into_tiles(sources)
        grid, digests = tiling.grid, tiling.digests()
        known = {tile: mesh for tile, (digest, mesh) in self.tiles.items() if digests.get(tile) == digest}
        jobs = [job for tile in digests if tile not in known and (job := tiling.job(tile))]
        baked = bake_tiles(jobs, self.workers, executor, progress)
        known.update(zip((job.tile for job in jobs), baked, strict=True))
        tiles = {tile: (digest, known.get(tile)) for tile, digest in digests.items()}

        meshes = [mesh for _, mesh in tiles.values() if mesh is not None]
        if not meshes:
            raise self.bounds.no_ground() if self.bounds else nothing_walkable(tiling, settings)
        surface, links = self._land_links_and_prune(
            stitch(meshes, grid), np.concatenate([m.links for m in meshes]), grid
        )
        step_height = min(settings.step_height, settings.agent_height)
        data = NavMeshData(
            surface,
            Frame(settings.up),
            AgentSize(settings.agent_radius, settings.agent_height, step_height, grid.voxel),
            tuple(links),
            settings=settings,
            recipe=dataclasses.replace(self, tiles=tiles, most_columns=most_columns),
        )
        return crop_data(data, self.bounds, tiling.soup.top)

    def cut_into_tiles(self, sources: Sequence[Source]) -> Tiling:
        """Deals the level's faces out to tiles, or raises an error if the bake would be too large."""
        # What can be reached inside the box may depend on all the ground outside it.
        soup = Soup(
            self._in_own_coordinates(sources),
            self.settings,
            self.bounds if self.reachable_from is None else None,
        )
        check_budget(soup, self.settings, self.most_columns)
        # Unity counts heights from the bottom of what it bakes.
        bottom = float(self.bounds.low[2]) if self.bounds else soup.bottom
        return Tiling(soup, Grid.of(self.settings, bottom if self.rounds_as_unity else None), self.volumes)

    def to_data(self) -> dict[str, Any]:
        """Returns the recipe as plain data for JSON, without the baked tiles."""
        return {
            "settings": dataclasses.asdict(self.settings),
            "volumes": [_volume_to_data(volume, area) for volume, area in self.volumes],
            "reachable_from": None if self.reachable_from is None else self.reachable_from.tolist(),
            **({"bounds": self.bounds.outward()} if self.bounds else {}),
            **({} if self.pose.is_identity else {"pose": [self.pose.position, self.pose.rotation]}),
            **({"rounds_as_unity": True} if self.rounds_as_unity else {}),
        }

    @staticmethod
    def from_data(data: Any) -> "Recipe":
        """Undoes `to_data`. Any other data raises InvalidInputError."""
        try:
            points, settings = data["reachable_from"], BakeSettings(**data["settings"])
            return Recipe(
                settings,
                tuple(_volume_from_data(*row) for row in data["volumes"]),
                None if points is None else checks.points(points, "reachable_from", 3),
                bounds=as_bounds(data.get("bounds"), Frame(settings.up)),
                pose=_pose_from_data(*data["pose"]) if "pose" in data else IDENTITY,
                rounds_as_unity=checks.flag(data.get("rounds_as_unity", False), "rounds_as_unity"),
            )
        except (LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
            raise InvalidInputError(f"the bake's recipe is damaged: {error}") from None

    def _in_own_coordinates(self, sources: Sequence[Source]) -> Sequence[Source]:
        """Returns the sources in the coordinates of the mesh, which stands at `pose` in the level."""
        if self.pose.is_identity:
            return sources
        inverse = self.pose.inverse()
        return [
            dataclasses.replace(source, geometry=(inverse.apply(source.geometry[0]), source.geometry[1]))
            for source in sources
        ]

    def _land_links_and_prune(
        self, surface: TileData, link_rows: Floats, grid: Grid
    ) -> tuple[TileData, list[LinkSpec]]:
        """Returns the surface and its links, less what cannot be reached from `reachable_from`."""
        if len(link_rows) == 0 and self.reachable_from is None:
            return surface, []
        snapper = Snapper(surface)
        links, link_polygons = land_links(link_rows, snapper, grid)
        if self.reachable_from is None:
            return surface, links
        wanted = reached_polygons(
            surface, self._seed_polygons(self.reachable_from, snapper, grid), link_polygons
        )
        kept_links = [links[link] for link in np.flatnonzero(wanted[link_polygons[:, 0]])]
        return keep_polygons(surface, wanted), kept_links

    def _seed_polygons(self, points: Floats, snapper: Snapper, grid: Grid) -> Ints:
        reach = max(4 * self.settings.agent_radius, self.settings.agent_height)
        _, polygons = snapper.snap(points, reach, reach, max(grid.climb, grid.voxel))
        if (polygons < 0).any():
            lost = tuple(Frame(self.settings.up).outward(points[polygons < 0][0]).tolist())
            raise InvalidInputError(
                f"reachable_from has the point {lost}, with no mesh within {reach:g} of it: put it on a floor"
            )
        return polygons


def _pose_from_data(position: Any, rotation: Any) -> Pose:
    x, y, z = checks.point(position, "a position", 3).tolist()
    i, j, k, w = checks.coordinates(rotation, "a rotation").tolist()
    checks.distance(math.hypot(i, j, k, w), "a rotation's length", positive=True)
    return Pose((x, y, z), (i, j, k, w))


def _volume_to_data(volume: Volume, area: int) -> list[Any]:
    return [
        shapely.geometry.mapping(cast(Any, volume.core)),
        volume.bottom,
        volume.top,
        volume.rounding,
        area,
    ]


def _volume_from_data(core: Any, bottom: Any, top: Any, rounding: Any, area: Any) -> tuple[Volume, int]:
    outline = as_region(core, "a volume", allow_thin=True)
    heights = checks.number(bottom, "bottom"), checks.number(top, "top")
    return Volume(outline, *heights, checks.distance(rounding, "rounding")), area_index(area)

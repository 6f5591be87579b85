"""A whole mesh as plain data, for files. Edits are stored as their shapes, and cut again on loading."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from navmesh.carving.cuts import Placement
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import LinkSpec, TileData
from navmesh.support.arrays import Floats, Ints
from navmesh.world.states import SurfaceState


class SavedPiece(NamedTuple):
    """Triangles that any number of tiles share."""

    tile: TileData
    landmarks: Ints  # (vertices, LANDMARKS) int16, or no rows
    landmark_unit: float


class SavedSurface(NamedTuple):
    state: SurfaceState
    owner: int | None  # like every owner here: a place in `grounds`, of the tile or surface that it goes with


class SavedTile(NamedTuple):
    piece: int
    pose: Pose
    owner: int  # its surface


@dataclass(frozen=True)
class SavedLayout:
    """A mesh's tiles and surfaces, and which of them its shapes and links belong to."""

    pieces: tuple[SavedPiece, ...]
    grounds: tuple[SavedSurface | SavedTile, ...]  # oldest first, so each owner comes before what it owns
    first_tile: int | None
    shape_owners: tuple[int | None, ...]  # one that has an owner rides on it, or on that tile's surface
    link_owners: tuple[tuple[int | None, bool], ...]  # each with whether the link is internal
    volume_areas: int
    fixed_bounds: Floats | None
    grid: float  # see Tolerances
    snap_distance: float

    @staticmethod
    def of_one_tile(
        piece: SavedPiece, volume_areas: int, shape_count: int, links: Iterable[LinkSpec]
    ) -> "SavedLayout":
        """Returns the layout of an older file that has none, since it holds one tile that never moved."""
        return SavedLayout(
            pieces=(piece,),
            grounds=(SavedSurface(SurfaceState(is_fixed=True), None), SavedTile(0, IDENTITY, 0)),
            first_tile=1,
            shape_owners=(None,) * shape_count,
            link_owners=tuple((None, False) if link.kind == "manual" else (1, True) for link in links),
            volume_areas=volume_areas,
            fixed_bounds=None,
            grid=0.0,
            snap_distance=0.0,
        )


@dataclass(frozen=True)
class SavedWorld:
    """All that a file holds of a mesh."""

    data: NavMeshData  # its `tile`, `links` and `area_names` are not used
    layout: SavedLayout
    area_costs: Floats  # (32,), each from 1 to MAX_COST
    area_names: Mapping[int, str]
    placements: tuple[Placement, ...]  # obstacles and painted areas, oldest first
    links: tuple[tuple[LinkSpec, bool], ...]  # each with whether it is active, oldest first
    # These two, and the pieces' landmarks, are checked against the mesh when it is built.
    islands: Ints  # the id of each live triangle; empty if the mesh is as it was built
    prepared: Mapping[str, Floats] | None = None
    is_mirrored: bool = False

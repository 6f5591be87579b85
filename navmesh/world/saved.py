"""A whole mesh as plain data, for files. Edits are stored as their shapes, and cut again on loading."""

from collections.abc import Mapping
from dataclasses import dataclass

from navmesh.carving.cuts import Placement
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.tile_data import LinkSpec
from navmesh.support.arrays import Floats, Ints


@dataclass(frozen=True)
class SavedWorld:
    data: NavMeshData  # its own `links` and `area_names` are not used: those below replace them
    area_costs: Floats  # (32,), each from 1 to MAX_COST
    area_names: Mapping[int, str]
    placements: tuple[Placement, ...]  # obstacles and painted areas, oldest first
    links: tuple[tuple[LinkSpec, bool], ...]  # each with whether it is active, oldest first
    # These three are checked against the mesh when it is built.
    landmarks: Ints  # (vertices, LANDMARKS) int16, or no rows
    landmark_unit: float
    islands: Ints  # the id of each live triangle; empty if there are no placements
    prepared: Mapping[str, Floats] | None = None

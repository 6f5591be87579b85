"""The places where one mesh has ground and another has none. Both have y up."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.api.navmesh import NavMesh
from navmesh.geometry.halfedges import WALL
from navmesh.mesh.faces import doubled_areas
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.welding import distinct_rows, lowest_connected
from navmesh.support.arrays import Bools, Floats, Ints

_SIDEWAYS = 1.5  # voxels by which two outlines of the same cells may differ
_SAMPLE_SPACING = 1.5  # voxels
_MAX_SAMPLES = 200_000


class Tolerance(NamedTuple):
    """How far two bakes of the same level may differ, in world units."""

    voxel: float
    level_rise: float  # in height, where both are level
    rough_rise: float  # in height elsewhere, since Unity's mesh follows hills and stairs loosely
    least_area: float  # of a place that counts


class Place(NamedTuple):
    points: Floats
    area: float  # square units
    is_repainted: bool  # the other mesh has ground there, but of another area

    @property
    def middle(self) -> Floats:
        """That of its points which is nearest to their mean."""
        return self.points[np.linalg.norm(self.points - self.points.mean(axis=0), axis=1).argmin()]


class Ground:
    def __init__(self, data: NavMeshData) -> None:
        self.mesh, self._tile = NavMesh._from_data(data), data.tile
        vertices, triangles, self._areas = self.mesh.calculate_triangulation(detail=True)
        self._corners = vertices[triangles]
        self._tree = shapely.STRtree(shapely.polygons(self._corners[..., ::2]))  # type: ignore[arg-type]

    def places_beyond(self, other: "Ground | None", tolerance: Tolerance) -> list[Place]:
        """Where the other has no ground of the same area nearby, the largest first."""
        voxel = tolerance.voxel
        size = float(doubled_areas(self._tile.corners).sum() / 2)
        count = min(math.ceil(size / (_SAMPLE_SPACING * voxel) ** 2), _MAX_SAMPLES)
        points, is_repainted = self.mesh.random_points(count, seed=0), np.zeros(count, bool)
        weights = np.full(count, size / count)
        if other:
            # On a large level the samples lie far apart, and would miss the hole round one crate.
            probes = other._beside_walls(1.2 * _SIDEWAYS * voxel)
            hits = self.mesh.sample_positions(probes, tolerance.level_rise)
            is_above = hits.valid & (np.abs(hits.positions - probes)[:, ::2].max(axis=1) < voxel / 4)
            points = np.concatenate([points, hits.positions[is_above]])
            weights = np.append(weights, np.zeros(is_above.sum()))
            masks = self.mesh.sample_positions(points).masks
            is_there, is_alike = other._cover(points, masks, self._is_level(points, voxel), tolerance)
            points, weights, is_repainted = points[~is_alike], weights[~is_alike], is_there[~is_alike]
        groups = _groups(points / max(2 * math.sqrt(size / count), 4 * voxel), is_repainted)
        order = np.argsort(groups, kind="stable")
        places = [
            Place(
                points[rows],
                max(float(weights[rows].sum()), _spread(points[rows], weights[rows] == 0, voxel)),
                bool(is_repainted[rows[0]]),
            )
            for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
            if len(rows)
        ]
        return sorted(
            (each for each in places if each.area >= tolerance.least_area), key=lambda place: -place.area
        )

    def _is_level(self, points: Floats, voxel: float) -> Bools:
        """Whether the ground is level round each of these points of it."""
        beside = (points + np.multiply(offset, voxel) for offset in ((2, 0, 0), (0, 0, 2)))
        rises = [self.mesh.sample_positions(each).positions[:, 1] - points[:, 1] for each in beside]
        return np.abs(rises).max(axis=0) < voxel / 50

    def _beside_walls(self, distance: float) -> Floats:
        """A point outside the middle of each wall."""
        corners, is_wall = self._tile.corners, self._tile.twins == WALL
        starts, ends = (each.reshape(-1, 3)[is_wall] for each in (corners, np.roll(corners, -1, axis=1)))
        outward = np.cross(ends - starts, (0, 0, 1))
        lengths = np.linalg.norm(outward, axis=1, keepdims=True)
        return ((starts + ends) / 2 + distance * outward / np.maximum(lengths, distance * 1e-9))[:, (0, 2, 1)]

    def _cover(
        self, points: Floats, masks: Ints, is_on_level: Bools, tolerance: Tolerance
    ) -> tuple[Bools, Bools]:
        """Which points have ground near them, and which have some of their own area."""
        sideways = _SIDEWAYS * tolerance.voxel
        hits = self.mesh.sample_positions(points, sideways)
        is_there, is_alike = hits.valid.copy(), hits.valid & (hits.masks == masks)
        rest = np.flatnonzero(~is_alike)
        spots: Any = shapely.points(points[rest][:, ::2])
        rows, triangles = self._tree.query(spots, "dwithin", sideways)
        rows, corners = rest[rows], self._corners[triangles]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        over = ((points[rows] - corners[:, 0]) * normals).sum(axis=1) / np.maximum(normals[:, 1], 1e-300)
        heights = np.clip(points[rows, 1] - over, corners[..., 1].min(axis=1), corners[..., 1].max(axis=1))
        is_level = (np.ptp(corners[..., 1], axis=1) <= tolerance.voxel) & is_on_level[rows]
        is_near = np.abs(heights - points[rows, 1]) <= np.where(
            is_level, tolerance.level_rise, tolerance.rough_rise
        )
        is_there[rows[is_near]] = True
        is_alike[rows[is_near & (masks[rows].astype(np.int64) >> self._areas[triangles] & 1 > 0)]] = True
        return is_there, is_alike


def _spread(points: Floats, is_probe: Bools, voxel: float) -> float:
    """The least area that the probes among some points stand for: that of the cells they are in."""
    side = 2 * _SIDEWAYS * voxel
    return len(np.unique(np.floor(points[is_probe] / side), axis=0)) * side**2 / 2


def _groups(points: Floats, kinds: Bools) -> Ints:
    """A number for each point. Points of one kind share it if a chain of touching unit cells joins them."""
    if len(points) == 0:
        return np.zeros(0, np.int64)
    cells, _, cell_of = distinct_rows(np.column_stack([np.floor(points), kinds]))
    # Cells that touch share a corner.
    corners = (cells[:, None] + [(*corner, 0) for corner in np.ndindex(2, 2, 2)]).reshape(-1, 4)
    corner_of = distinct_rows(corners)[2]
    pairs = np.arange(len(cells)).repeat(8), len(cells) + corner_of
    return lowest_connected(len(cells) + int(corner_of.max()) + 1, *pairs)[cell_of]

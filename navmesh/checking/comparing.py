"""Finds the regions where one mesh has ground and another has none, by sampling points. Both meshes have y up."""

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
    least_area: float  # of a region that counts


class Region(NamedTuple):
    """Sample points that lie together, on ground that the other mesh lacks."""

    points: Floats
    area: float  # square units
    is_repainted: bool  # the other mesh has ground there, but of another area

    @property
    def middle(self) -> Floats:
        """The one of its points that is nearest to their mean."""
        return self.points[np.linalg.norm(self.points - self.points.mean(axis=0), axis=1).argmin()]


class ComparedMesh:
    """A mesh, with what is needed to compare its ground with another's."""

    def __init__(self, data: NavMeshData) -> None:
        self.mesh, self._tile = NavMesh._from_data(data), data.tile
        vertices, triangles, self._areas = self.mesh.calculate_triangulation(detail=True)
        self._corners = vertices[triangles]
        self._tree = shapely.STRtree(shapely.polygons(self._corners[..., ::2]))  # type: ignore[arg-type]

    def regions_missing_from(self, other: "ComparedMesh | None", tolerance: Tolerance) -> list[Region]:
        """Returns the regions where the other mesh has no ground of the same area nearby, the largest first."""
        voxel = tolerance.voxel
        size = float(doubled_areas(self._tile.corners).sum() / 2)
        count = min(math.ceil(size / (_SAMPLE_SPACING * voxel) ** 2), _MAX_SAMPLES)
        points, is_repainted = self.mesh.random_points(count, seed=0), np.zeros(count, bool)
        weights = np.full(count, size / count)  # the square units that each point stands for
        if other:
            # On a large level the samples lie far apart, and would miss the hole round one crate.
            probes = self._probes(other, tolerance)
            points, weights = np.concatenate([points, probes]), np.append(weights, np.zeros(len(probes)))
            masks = self.mesh.sample_positions(points).masks
            is_there, is_alike = other._cover(points, masks, self._is_level(points, voxel), tolerance)
            points, weights, is_repainted = points[~is_alike], weights[~is_alike], is_there[~is_alike]

        clusters = _clusters(points / max(2 * math.sqrt(size / count), 4 * voxel), is_repainted)
        order = np.argsort(clusters, kind="stable")
        regions = []
        for rows in filter(len, np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1)):
            area = max(float(weights[rows].sum()), _probed_area(points[rows][weights[rows] == 0], voxel))
            if area >= tolerance.least_area:
                regions.append(Region(points[rows], area, bool(is_repainted[rows[0]])))
        return sorted(regions, key=lambda region: -region.area)

    def _probes(self, other: "ComparedMesh", tolerance: Tolerance) -> Floats:
        """Returns points of this ground that lie just outside the other mesh's walls."""
        outside = other._beside_walls(1.2 * _SIDEWAYS * tolerance.voxel)
        hits = self.mesh.sample_positions(outside, tolerance.level_rise)
        moved_sideways = np.abs(hits.positions - outside)[:, ::2].max(axis=1)
        return hits.positions[hits.valid & (moved_sideways < tolerance.voxel / 4)]

    def _is_level(self, points: Floats, voxel: float) -> Bools:
        """Returns whether the ground is level round each of these points of it."""
        beside = (points + np.multiply(offset, voxel) for offset in ((2, 0, 0), (0, 0, 2)))
        rises = [self.mesh.sample_positions(each).positions[:, 1] - points[:, 1] for each in beside]
        return np.abs(rises).max(axis=0) < voxel / 50

    def _beside_walls(self, distance: float) -> Floats:
        """Returns a point at `distance` outside the middle of each wall."""
        corners, is_wall = self._tile.corners, self._tile.twins == WALL
        starts, ends = (each.reshape(-1, 3)[is_wall] for each in (corners, np.roll(corners, -1, axis=1)))
        outward = np.cross(ends - starts, (0, 0, 1))
        lengths = np.linalg.norm(outward, axis=1, keepdims=True)
        return ((starts + ends) / 2 + distance * outward / np.maximum(lengths, distance * 1e-9))[:, (0, 2, 1)]

    def _cover(
        self, points: Floats, masks: Ints, is_on_level: Bools, tolerance: Tolerance
    ) -> tuple[Bools, Bools]:
        """Returns which points have any ground near them, and which have ground of the area in their mask."""
        sideways = _SIDEWAYS * tolerance.voxel
        hits = self.mesh.sample_positions(points, sideways)
        is_there, is_alike = hits.valid.copy(), hits.valid & (hits.masks == masks)

        # For the rest, look at every triangle that is near from above, and allow more in height.
        rest = np.flatnonzero(~is_alike)
        spots: Any = shapely.points(points[rest][:, ::2])
        rows, triangles = self._tree.query(spots, "dwithin", sideways)
        rows, corners = rest[rows], self._corners[triangles]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        over = ((points[rows] - corners[:, 0]) * normals).sum(axis=1) / np.maximum(normals[:, 1], 1e-300)
        heights = np.clip(points[rows, 1] - over, corners[..., 1].min(axis=1), corners[..., 1].max(axis=1))
        is_level = (np.ptp(corners[..., 1], axis=1) <= tolerance.voxel) & is_on_level[rows]
        allowed = np.where(is_level, tolerance.level_rise, tolerance.rough_rise)
        is_near = np.abs(heights - points[rows, 1]) <= allowed
        is_there[rows[is_near]] = True
        is_alike[rows[is_near & (masks[rows].astype(np.int64) >> self._areas[triangles] & 1 > 0)]] = True
        return is_there, is_alike


def _probed_area(probes: Floats, voxel: float) -> float:
    """Returns the least area that some probes stand for, which is half that of the grid cells they are in."""
    side = 2 * _SIDEWAYS * voxel
    return len(np.unique(np.floor(probes / side), axis=0)) * side**2 / 2


def _clusters(points: Floats, kinds: Bools) -> Ints:
    """Returns a label for each point. Points of one kind share it if a chain of touching unit cells joins them."""
    if len(points) == 0:
        return np.zeros(0, np.int64)
    cells, _, cell_of = distinct_rows(np.column_stack([np.floor(points), kinds]))
    # Cells that touch share a corner.
    corners = (cells[:, None] + [(*corner, 0) for corner in np.ndindex(2, 2, 2)]).reshape(-1, 4)
    corner_of = distinct_rows(corners)[2]
    pairs = np.arange(len(cells)).repeat(8), len(cells) + corner_of
    return lowest_connected(len(cells) + int(corner_of.max()) + 1, *pairs)[cell_of]

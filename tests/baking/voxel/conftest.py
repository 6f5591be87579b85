import numpy as np
import pytest

from benchmarks.unity_levels import heights_over
from navmesh.baking.settings import BakeSettings
from navmesh.baking.voxel.pruning import Snapper, reached_polygons
from navmesh.baking.voxel.recipe import Recipe
from navmesh.formats.models.level import as_sources
from navmesh.geometry.frame import Frame
from navmesh.geometry.shapes import as_volume


def plan_areas(corners):
    (x1, y1), (x2, y2) = ((corners[:, i, :2] - corners[:, 0, :2]).T for i in (1, 2))
    return (x1 * y2 - x2 * y1) / 2


class Baked:
    """A bake that has been checked against the contract of TileData. Points are in the level's axes."""

    def __init__(self, level, *, areas=(), reachable_from=None, workers=1, **settings):
        settings = BakeSettings(**settings)
        self.frame = Frame(settings.up)
        volumes = [(as_volume(shape, self.frame), area) for shape, area in areas]
        seeds = None if reachable_from is None else self.frame.points(reachable_from, "seeds")
        self.data = Recipe(settings, volumes, seeds, workers).bake(as_sources(level))
        self.surface = surface = self.data.tile
        self.area = plan_areas(surface.corners).sum()
        plain = surface.corners[~np.isin(surface.polygons, surface.detail.polygons)]
        self.triangles = self.frame.outward(np.concatenate((surface.detail.corners, plain)))
        self._check()

    def _check(self):
        surface, detail = self.surface, self.surface.detail
        assert (plan_areas(surface.corners) > 0).all()
        edges = np.flatnonzero(surface.twins >= 0)
        twins, points = surface.twins[edges], surface.corners.reshape(-1, 3)
        assert (surface.twins[twins] == edges).all()
        assert (points[edges, :2] == points[twins - twins % 3 + (twins + 1) % 3, :2]).all()
        assert (np.diff(detail.polygons) >= 0).all()
        assert (plan_areas(detail.corners) > 0).all()
        whole = np.bincount(surface.polygons, plan_areas(surface.corners))
        fine = np.bincount(detail.polygons, plan_areas(detail.corners), len(whole))
        assert np.allclose(fine[fine > 0], whole[fine > 0], rtol=1e-5)

    def polygon_at(self, point):
        """The polygon within 0.3 straight above or below a point, or None."""
        (polygon,) = Snapper(self.surface).snap(self.frame.points(point, "point"), 1e-9, 0.3, 0.3)[1]
        return None if polygon < 0 else polygon

    def area_at(self, point):
        polygon = self.polygon_at(point)
        return None if polygon is None else self.surface.areas[polygon]

    def connects(self, start, goal):
        """Whether one can walk, without links, between two points that must be on the mesh."""
        first, last = self.polygon_at(start), self.polygon_at(goal)
        assert first is not None and last is not None
        return reached_polygons(self.surface, np.array([first]), np.zeros((0, 2), int))[last]

    def heights_at(self, x, z):
        return np.unique(heights_over(np.array([(x, 0, z)], float), self.triangles)[1].round(6)).tolist()

    def links(self, kind):
        ends = [(link.start, link.end) for link in self.data.links if link.kind == kind]
        return self.frame.outward(np.array(ends).reshape(-1, 2, 3))


@pytest.fixture
def bake():
    return Baked

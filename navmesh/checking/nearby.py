"""Finds which of a scene's objects lies near a point, so that a finding can name it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from navmesh.baking.source import Source
from navmesh.geometry.areas import NOT_WALKABLE
from navmesh.support.arrays import Floats


class SceneGeometry:
    """The sources of a bake, searchable by distance."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources

    def nearest(self, point: Floats, reach: float) -> Source | None:
        """Returns the source whose faces come nearest to a point, or None if none is within `reach`."""
        from trimesh.triangles import closest_point

        found = None
        is_near = ((self._boxes[:, 0] - reach <= point) & (point <= self._boxes[:, 1] + reach)).all(axis=1)
        for index in np.flatnonzero(is_near).tolist():
            vertices, faces = self.sources[index].geometry
            # A face can be near only if its corners are not all beyond one side of the box round the point.
            sides = np.packbits(np.hstack([vertices < point - reach, vertices > point + reach]), axis=1)[:, 0]
            corners = vertices[faces[np.bitwise_and.reduce(sides[faces], axis=1) == 0]]
            if len(corners):
                with np.errstate(all="ignore"):  # a face may have no area
                    closest = closest_point(corners, np.tile(point, (len(corners), 1)))
                    gaps = np.linalg.norm(closest - point, axis=1)
                if (gap := np.fmin.reduce(gaps)) < reach:
                    found, reach = self.sources[index], gap
        return found

    @cached_property
    def barriers(self) -> "SceneGeometry":
        """The sources that are Not Walkable."""
        return SceneGeometry([source for source in self.sources if source.area == NOT_WALKABLE])

    @cached_property
    def _boxes(self) -> Floats:
        points = (source.geometry[0] for source in self.sources)
        return np.array([(each.min(axis=0), each.max(axis=0)) for each in points]).reshape(-1, 2, 3)

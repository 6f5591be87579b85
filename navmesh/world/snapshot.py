"""What a path needs to know of the mesh as it was when the path was found."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from navmesh.geometry.frame import Frame
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.numbering import Numbering
from navmesh.mesh.views import carried
from navmesh.support.arrays import Floats, Ints


class Snapshot(NamedTuple):
    """The numbering, poses and links of a mesh at one version. It never changes, and does not hold the pool."""

    frame: Frame
    numbering: Numbering
    poses: Floats | None  # by surface; None where local coordinates are the world's
    links: Mapping[int, Any]  # handles by key; it may hold later ones too
    prepared_mesh: Mesh | None  # the triangles that `prepare()` worked on, in the public numbering

    def in_world(self, slots: Ints, points: Floats) -> Floats:
        """Returns where points were in the world, given in the coordinates of these triangles' surfaces."""
        if self.poses is None or len(points) == 0:
            return points
        return carried(
            self.poses[[self.numbering.origin_of(slot)[0].surface for slot in slots.tolist()]], points
        )

    def bounds(self) -> Floats:
        """Returns the lowest and the highest world coordinates, or zeros if there is no ground."""
        points = []
        for tile in self.numbering.tiles:
            matrix = None if self.poses is None else self.poses[tile.surface]
            if all(
                turn is None or np.isin(turn[:, :3], (-1, 0, 1)).all() for turn in (matrix, tile.pose.matrix)
            ):
                corners = tile.bounds
            else:
                corners = tile.pose.apply(tile.built.data.corners.reshape(-1, 3))
            corners = corners if matrix is None else corners @ matrix[:, :3].T + matrix[:, 3]
            points += [corners.min(axis=0), corners.max(axis=0)]
        return np.array([np.min(points, axis=0), np.max(points, axis=0)]) if points else np.zeros((2, 3))

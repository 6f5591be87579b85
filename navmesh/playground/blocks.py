"""The obstacles and painted areas of any mesh, as things that can be drawn and dragged."""

from dataclasses import dataclass

import numpy as np
import shapely
import shapely.affinity

from navmesh.geometry.frame import Frame
from navmesh.geometry.polygons import segments_of, single_parts
from navmesh.geometry.shapes import inner_angle
from navmesh.support.arrays import Floats
from navmesh.world.handles import Obstacle


@dataclass(eq=False)
class Block:
    """`solid` has its triangles about its foot, in the level's units with z up, for a height of 1."""

    obstacle: Obstacle
    yaw: float
    solid: Floats

    @staticmethod
    def of(obstacle: Obstacle, frame: Frame, least_width: float) -> "Block":
        volume = obstacle._placement.volume
        outline = volume.footprint(least_width / 2 if volume.core.area + volume.rounding == 0 else 0)
        outline = shapely.affinity.translate(outline, *-np.reshape(volume.core.bounds, (2, 2)).mean(axis=0))
        outline = shapely.affinity.rotate(outline, inner_angle(obstacle.yaw, frame), (0, 0))
        top = shapely.get_coordinates(shapely.constrained_delaunay_triangles(outline)).reshape(-1, 4, 2)[
            :, :3
        ]
        sides = segments_of(single_parts(outline))
        walls = np.concatenate([sides[:, [0, 1, 1]], sides[:, [0, 1, 0]]])
        heights = np.repeat([(1, 1, 1), (0, 0, 1), (0, 1, 1)], (len(top), len(sides), len(sides)), axis=0)
        return Block(obstacle, obstacle.yaw, np.dstack([np.concatenate([top, walls]), heights]))

    @property
    def height(self) -> float:
        """0 in 2D."""
        volume = self.obstacle._placement.volume
        return volume.top - volume.bottom if np.isfinite(volume.top) else 0.0

    @property
    def foot(self) -> Floats:
        return self.obstacle.position - self.obstacle._world.frame.outward(np.array((0, 0, self.height / 2)))

    def move(self, foot: Floats) -> None:
        self.obstacle.move_to(self.obstacle.position + foot - self.foot)

"""A hall with doorways of many widths, each into a closet of its own."""

from collections.abc import Sequence

import numpy as np
import shapely

from navmesh import levels
from navmesh.support.arrays import Floats, Ints

_CLOSET, _HALL_DEPTH, _WALL, _HEIGHT = 7.0, 7.0, 0.4, 3.0


class Doorways:
    """The same level as solids to bake, with y up, and as 2D ground. Doorways sit off the voxel grid."""

    def __init__(self, widths: Sequence[float], seed: int) -> None:
        self.widths = np.array(widths)
        length, depth = _CLOSET * len(widths), _HALL_DEPTH + _CLOSET
        lefts = _CLOSET * np.arange(len(widths))
        middles = lefts + _CLOSET / 2 + np.random.default_rng(seed).uniform(-0.5, 0.5, len(widths))
        jambs = np.concatenate(
            [[0], np.ravel([middles - self.widths / 2, middles + self.widths / 2], "F"), [length]]
        )
        walls = [(low, _HALL_DEPTH, high, _HALL_DEPTH + _WALL) for low, high in jambs.reshape(-1, 2)]
        walls += [(left - _WALL / 2, _HALL_DEPTH, left + _WALL / 2, depth) for left in lefts[1:]]

        self.ground = shapely.box(0, 0, length, depth) - shapely.union_all(
            [shapely.box(*wall) for wall in walls]
        )
        self.solids: tuple[Floats, Ints] = levels.boxes(
            [((0, -0.2, 0), (length, 0, depth))]
            + [((x0, 0, z0), (x1, _HEIGHT, z1)) for x0, z0, x1, z1 in walls]
        )
        self.closets = np.stack(
            [lefts + _CLOSET / 2, np.full(len(widths), _HALL_DEPTH + _CLOSET / 2)], axis=1
        )
        self.hall = np.tile((_CLOSET / 2, _HALL_DEPTH / 2), (len(widths), 1))


def lifted(points: Floats) -> Floats:
    """Points of the 2D ground, on the floor of the solid level."""
    return np.insert(points, 1, 0, axis=1)

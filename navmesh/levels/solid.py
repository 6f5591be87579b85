"""3D levels, with y up: (vertices, faces) for `bake`, and heights for `from_heightmap`."""

import itertools

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints, PointLike

_IS_HIGH = np.array(list(itertools.product((False, True), repeat=3)))
_SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_FACES = np.concatenate([_SIDES[:, [0, 1, 2]], _SIDES[:, [0, 2, 3]]])


def boxes(corners: PointLike) -> tuple[Floats, Ints]:
    """Returns a level of solid boxes, each given as two opposite corners: ((x, y, z), (x, y, z))."""
    pairs = checks.coordinates(corners, "corners")
    if pairs.shape[1:] != (2, 3):
        raise InvalidInputError(f"corners must be rows of two (x, y, z) points, but has shape {pairs.shape}")
    vertices = np.where(_IS_HIGH, pairs.max(axis=1, keepdims=True), pairs.min(axis=1, keepdims=True))
    faces = _FACES + len(_IS_HIGH) * np.arange(len(pairs))[:, None, None]
    return vertices.reshape(-1, 3), faces.reshape(-1, 3)


def hills(samples: int = 33, *, height: float = 14, count: int = 20, seed: int = 0) -> Floats:
    """Returns a heightmap of `samples` × `samples` with `count` round hills, for `from_heightmap`.

    Its heights run from 0 to `height`. With a `cell_size` of 2, the default level is 64 wide, and a few
    flanks are too steep to walk.
    """
    samples, height = checks.integer(samples, "samples", minimum=2), checks.distance(height, "height")
    random = np.random.default_rng(checks.integer(seed, "seed", minimum=0))
    shapes = random.uniform((0, 0, 0.05, 0.5), (1, 1, 0.1, 1), (checks.integer(count, "count", minimum=1), 4))
    z, x = np.mgrid[:samples, :samples] / (samples - 1)
    heights = np.zeros((samples, samples))
    for middle_x, middle_z, spread, top in shapes:
        heights += top * np.exp(-((x - middle_x) ** 2 + (z - middle_z) ** 2) / (2 * spread**2))
    return height * (heights - heights.min()) / np.ptp(heights)


def two_floors() -> tuple[Floats, Ints]:
    """Returns a building of 24 × 16 with walls, pillars and stairs. Its upper floor, at y = 3, covers x < 14.

    The steps rise 0.2, and the doorways are 2 wide. (2, 0, 2) is downstairs and (2, 3, 2) is upstairs.
    """
    floors = [((0, -0.2, 0), (24, 0, 16)), ((0, 2.8, 0), (14, 3, 16))]
    stairs = [((14, 0, 13), (20 - 0.4 * step, 0.2 * (step + 1), 16)) for step in range(15)]
    downstairs = [(6, 0, 6.3, 7), (6, 9, 6.3, 16), (13.7, 0, 14, 2), (13.7, 4, 14, 13)]
    pillars = [(9.5, 4.5, 10.5, 5.5), (9.5, 11, 10.5, 12), (17, 6, 18, 7), (20.5, 4, 21.5, 5)]
    upstairs = [(0, 6, 9, 6.3), (11, 6, 14, 6.3), (5, 2.5, 5.3, 6), (7, 10, 14, 10.3)]
    return boxes(
        floors
        + stairs
        + [((x0, 0, z0), (x1, 2.8, z1)) for x0, z0, x1, z1 in downstairs + pillars]
        + [((x0, 3, z0), (x1, 5.5, z1)) for x0, z0, x1, z1 in upstairs]
    )

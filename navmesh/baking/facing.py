"""Finding floors that a bake would take for ceilings, because they are wound the wrong way."""

import math
from collections.abc import Sequence

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.support.arrays import Floats

_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def find_reversed_floor(sources: Sequence[Source], settings: BakeSettings) -> Floats | None:
    """A point where a floor that faces up runs on into one that faces down.

    The two faces must be alone at their edge. Where a solid's underside meets a floor, its side is there too.
    """
    corners = np.concatenate([source.geometry[0][source.geometry[1]] for source in sources])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    rises = normals[:, "xyz".index(settings.up)]
    is_level = np.abs(rises) > np.linalg.norm(normals, axis=1) * math.cos(math.radians(settings.max_slope))
    facing = np.repeat(np.sign(rises) * is_level, 3)
    if not (facing < 0).any():
        return None

    # Hashes of the corners, rounded well below a voxel, stand for their places.
    mixed = np.rint(corners * (64 / settings.effective_voxel_size)).astype(np.int64).view(np.uint64) * _MIXERS
    tails = np.bitwise_xor.reduce((mixed ^ mixed >> np.uint64(29)) * _MIXERS[::-1], axis=2)
    tails, heads = tails.ravel(), np.roll(tails, -1, axis=1).ravel()
    order = np.argsort(tails + heads)
    repeats = np.pad(np.diff((tails + heads)[order]) == 0, 1)
    pairs = np.flatnonzero(repeats[1:-1] & ~repeats[:-2] & ~repeats[2:])
    one, other = order[pairs], order[pairs + 1]
    found = one[(facing[one] * facing[other] < 0) & (tails[one] == tails[other])]
    if len(found) == 0:
        return None
    triangle, corner = divmod(int(found[0]), 3)
    return (corners[triangle, corner] + corners[triangle, (corner + 1) % 3]) / 2

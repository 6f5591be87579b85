"""Unity's built-in meshes and the shapes of its colliders, each centred on the origin."""

from functools import cache

import numpy as np

from navmesh.formats.models.parts import Part
from navmesh.support.arrays import Floats, Ints

BUILT_IN_GUID = "0000000000000000e000000000000000"
_CYLINDER_SIDES = 20
_ROUND_SIDES = 24
_CAP_RINGS = 6


@cache
def built_in_mesh(identity: int) -> Part | None:
    match identity:
        case 10202:
            return box(np.ones(3))
        case 10206:
            return _turned_profile(np.array([(0, -1), (0.5, -1), (0.5, 1), (0, 1)]), _CYLINDER_SIDES)
        case 10207:
            return capsule(0.5, 1)
        case 10208:
            return capsule(0.5, 2)
        case 10209:
            return sheet(np.array([[(-5, 0, -5), (5, 0, -5)], [(-5, 0, 5), (5, 0, 5)]], float))
        case 10210:
            return sheet(np.array([[(-1, -1, 0), (1, -1, 0)], [(-1, 1, 0), (1, 1, 0)]]) / 2)
    return None


def box(size: Floats) -> Part:
    corners = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * np.abs(size) / 2
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return Part(corners, _halved(np.array(sides)))


def capsule(radius: float, height: float) -> Part:
    """Along y. The height includes the caps, so one of two radii or less gives a sphere."""
    angles = np.linspace(0, np.pi / 2, _CAP_RINGS + 1)
    cap = radius * np.column_stack([np.cos(angles), np.sin(angles)]) + (0, max(height / 2 - radius, 0))
    return _turned_profile(np.concatenate([cap[::-1] * (1, -1), cap]), _ROUND_SIDES)


def sheet(points: Floats) -> Part:
    """A grid of points, (rows, columns, 3). It faces +y when columns run along x and rows along z."""
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1)
    return Part(points.reshape(-1, 3), _halved(quads.reshape(-1, 4)))


def _turned_profile(profile: Floats, sides: int) -> Part:
    """The solid that rows of (radius, y), from the bottom up, sweep round the y axis."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    radii, heights = profile[:, :1], profile[:, 1:]
    return sheet(
        np.stack(np.broadcast_arrays(radii * np.cos(angles), heights, radii * np.sin(angles)), axis=-1)
    )


def _halved(quads: Ints) -> Ints:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)

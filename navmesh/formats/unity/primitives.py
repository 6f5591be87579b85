"""Unity's built-in meshes and the shapes of its colliders, each centred on the origin."""

from functools import cache

import numpy as np

from navmesh.formats.models.parts import Part
from navmesh.support.arrays import Floats, Ints

BUILT_IN_GUID = "0000000000000000e000000000000000"
_CUBE, _CYLINDER, _SPHERE, _CAPSULE, _PLANE, _QUAD = 10202, 10206, 10207, 10208, 10209, 10210  # file ids
_CYLINDER_SIDES = 20
_ROUND_SIDES = 24
_CAP_RINGS = 6


@cache
def built_in_mesh(file_id: int) -> Part | None:
    """Returns Unity's Cube, Cylinder, Sphere, Capsule, Plane or Quad by its file id, or None for another."""
    return {
        _CUBE: box(np.ones(3)),
        _CYLINDER: _solid_of_revolution(np.array([(0, -1), (0.5, -1), (0.5, 1), (0, 1)]), _CYLINDER_SIDES),
        _SPHERE: capsule(0.5, 1),
        _CAPSULE: capsule(0.5, 2),
        _PLANE: sheet(np.array([[(-5, 0, -5), (5, 0, -5)], [(-5, 0, 5), (5, 0, 5)]], float)),
        _QUAD: sheet(np.array([[(-1, -1, 0), (1, -1, 0)], [(-1, 1, 0), (1, 1, 0)]]) / 2),
    }.get(file_id)


def box(size: Floats) -> Part:
    """Returns a box with these three sides."""
    corners = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * np.abs(size) / 2
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return Part(corners, _triangles_of(np.array(sides)))


def capsule(radius: float, height: float) -> Part:
    """Returns a capsule along y. The height includes the caps, so one of two radii or less gives a sphere."""
    angles = np.linspace(0, np.pi / 2, _CAP_RINGS + 1)
    cap = radius * np.column_stack([np.cos(angles), np.sin(angles)]) + (0, max(height / 2 - radius, 0))
    return _solid_of_revolution(np.concatenate([cap[::-1] * (1, -1), cap]), _ROUND_SIDES)


def sheet(points: Floats) -> Part:
    """Triangulates a (rows, columns, 3) grid of points. It faces +y when columns run along x and rows along z."""
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1)
    return Part(points.reshape(-1, 3), _triangles_of(quads.reshape(-1, 4)))


def _solid_of_revolution(profile: Floats, sides: int) -> Part:
    """Returns the solid that rows of (radius, y), from the bottom up, sweep round the y axis."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    radii, heights = profile[:, :1], profile[:, 1:]
    return sheet(
        np.stack(np.broadcast_arrays(radii * np.cos(angles), heights, radii * np.sin(angles)), axis=-1)
    )


def _triangles_of(quads: Ints) -> Ints:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)

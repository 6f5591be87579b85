"""Which tile a triangle belongs to, which surface a tile belongs to, and where each surface stands.

The pool holds every triangle in the local coordinates of its surface, so moving a surface changes only its pose.
"""

import math

import numpy as np

from navmesh.geometry.plane import dot
from navmesh.kernels import Bundle, column, part, scalar, subkernel
from navmesh.mesh.box_tree import BoxTree
from navmesh.support.arrays import Floats, Ints, Records

FIXED = 0  # the surface that holds the fixed tiles

TILE = np.dtype(
    [
        ("weld", np.float64),  # a border this near to its own is the same border
        ("first", np.int32),  # its range of slots
        ("count", np.int32),
        ("first_node", np.int32),  # its tree, in the mesh's `boxes`; the rest are those of index.TileTree
        ("low", np.complex128),
        ("high", np.complex128),
        ("scale", np.float64),
        ("node_count", np.int32),
        ("top_level", np.int32),
    ],
    align=True,
)


class Layout(Bundle):
    """The tiles and surfaces of a pool, as kernels read them."""

    is_plain: bool = scalar(bool)  # there is only the fixed surface, and its coordinates are the world's
    tile_of: Ints = column(np.int32)  # by base triangle
    tiles: Records = column(TILE)
    surface_of: Ints = column(np.int32)  # by tile
    fixed_tiles: BoxTree = part(BoxTree)

    # By surface.
    poses: Floats = column(np.float64, 3, 4)
    only_tile: Ints = column(np.int32)  # NONE if it has several, or none
    seniority: Ints = column(np.int64)  # where surfaces coincide, the highest is on top
    surfaces: BoxTree = part(BoxTree)  # in world coordinates


@subkernel
def surface_of_base(layout: Layout, base: int) -> int:
    return FIXED if layout.is_plain else layout.surface_of[layout.tile_of[base]]


@subkernel
def vector_to_world(layout: Layout, surface: int, vector: complex, rise: float) -> tuple[complex, float]:
    if layout.is_plain:
        return vector, rise
    m, s, x, y = layout.poses, surface, vector.real, vector.imag
    return (
        complex(
            m[s, 0, 0] * x + m[s, 0, 1] * y + m[s, 0, 2] * rise,
            m[s, 1, 0] * x + m[s, 1, 1] * y + m[s, 1, 2] * rise,
        ),
        m[s, 2, 0] * x + m[s, 2, 1] * y + m[s, 2, 2] * rise,
    )


@subkernel
def vector_to_local(layout: Layout, surface: int, vector: complex, rise: float) -> tuple[complex, float]:
    if layout.is_plain:
        return vector, rise
    m, s, x, y = layout.poses, surface, vector.real, vector.imag
    return (
        complex(
            m[s, 0, 0] * x + m[s, 1, 0] * y + m[s, 2, 0] * rise,
            m[s, 0, 1] * x + m[s, 1, 1] * y + m[s, 2, 1] * rise,
        ),
        m[s, 0, 2] * x + m[s, 1, 2] * y + m[s, 2, 2] * rise,
    )


@subkernel
def to_world(layout: Layout, surface: int, point: complex, height: float) -> tuple[complex, float]:
    if layout.is_plain:
        return point, height
    point, height = vector_to_world(layout, surface, point, height)
    poses = layout.poses
    return point + complex(poses[surface, 0, 3], poses[surface, 1, 3]), height + poses[surface, 2, 3]


@subkernel
def to_local(layout: Layout, surface: int, point: complex, height: float) -> tuple[complex, float]:
    if layout.is_plain:
        return point, height
    poses = layout.poses
    origin = complex(poses[surface, 0, 3], poses[surface, 1, 3])
    return vector_to_local(layout, surface, point - origin, height - poses[surface, 2, 3])


@subkernel
def distance_in_space(a: tuple[complex, float], b: tuple[complex, float]) -> float:
    """Returns the distance between two (point, height) in the same coordinates."""
    return math.sqrt(dot(b[0] - a[0], b[0] - a[0]) + (b[1] - a[1]) * (b[1] - a[1]))

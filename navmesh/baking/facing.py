"""Finds floors that a bake would miss, so that it can warn: those wound the wrong way, and a level on its side."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.kernels import hot_subkernel, kernel
from navmesh.support.arrays import ArrayOf, Float64Rows, Floats, Int64s, Ints

_MIXER = 0x2545F4914F6CDD1D
# The columns of the hash table, which has a row for each edge of a face that points down: the hashes of the edge
# and of its first corner, how many faces have it, and 1 + the same edge of a face that points up.
_HASH, _TAIL, _FACES, _MATE = range(4)


def looks_z_up(sources: Sequence[Source]) -> bool:
    """Tells whether a level seems to have z up, so that a bake with y up would stand agents on its walls.

    Such a level is taller along y than along z. Either most of its faces point along z, or those that do lie at
    the bottom, as the floor of a room with no ceiling does.
    """
    points = np.concatenate([source.geometry[0] for source in sources])
    if np.ptp(points[:, 1]) <= np.ptp(points[:, 2]):
        return False
    corners = np.concatenate([source.geometry[0][source.geometry[1]] for source in sources])
    (y_area, y_low), (z_area, z_low) = (_floor_along(corners, axis) for axis in (1, 2))
    is_open_room = z_low > 2 / 3 * z_area and y_low < 0.6 * y_area
    return z_area > (0.5 if is_open_room else 1.25) * y_area


def _floor_along(corners: Floats, axis: int) -> tuple[float, float]:
    """Returns twice the area of the faces that would be floor if an axis were up, and of those in the lowest fifth."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas, heights = np.linalg.norm(normals, axis=1), corners[..., axis].mean(axis=1)
    is_floor = normals[:, axis] > areas * math.cos(math.radians(30))
    is_low = heights <= corners[..., axis].min() + np.ptp(corners[..., axis]) / 5
    return float(areas[is_floor].sum()), float(areas[is_floor & is_low].sum())


def find_reversed_floor(sources: Sequence[Source], settings: BakeSettings) -> Floats | None:
    """Returns a point where a floor that faces up runs on into one that faces down, or None.

    The two faces must be alone at their edge. Where a solid's underside meets a floor, its side is there too.
    """
    corners = np.concatenate(
        [source.geometry[0].take(source.geometry[1].ravel(), axis=0) for source in sources]
    )
    facing, hashes = np.empty(len(corners) // 3, np.int64), np.empty(len(corners), np.int64)
    least_rise, scale = math.cos(math.radians(settings.max_slope)), 64 / settings.effective_voxel_size
    down = _survey_faces(corners, "xyz".index(settings.up), least_rise, scale, facing, hashes)
    if down == 0:
        return None
    edge = _find_reversed_edge(facing, hashes, np.zeros((2 << (3 * int(down)).bit_length(), 4), np.int64))
    return None if edge < 0 else (corners[edge] + corners[edge - edge % 3 + (edge + 1) % 3]) / 2


@kernel
def _survey_faces(
    corners: Float64Rows, up: int, least_rise: float, scale: float, facing: Int64s, hashes: Int64s
) -> int:
    """Notes which level faces point up (1) or down (-1), hashes each corner, and returns how many point down."""
    down = 0
    for face in range(len(facing)):
        a, b, c = corners[3 * face], corners[3 * face + 1], corners[3 * face + 2]
        square = rise = 0.0
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            normal = (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u])
            square, rise = square + normal * normal, normal if axis == up else rise
        facing[face] = 0 if rise * rise <= square * least_rise * least_rise else 1 if rise > 0 else -1
        down += facing[face] < 0
    for corner in range(len(hashes) if down else 0):
        hashes[corner] = 0
        for axis in range(3):  # rounded well below a voxel
            mixed = (hashes[corner] + math.floor(corners[corner, axis] * scale + 0.5) + 1) * _MIXER
            hashes[corner] = mixed ^ (mixed >> 29)
    return down


@kernel
def _find_reversed_edge(facing: Int64s, hashes: Int64s, table: Annotated[Ints, ArrayOf(np.int64, 2)]) -> int:
    """Returns an edge that just two faces share, one pointing up and one down, or -1 if there is none.

    `table` is an empty hash table, whose size is a power of two.
    """
    for is_down in (True, False):
        for edge in range(len(hashes)):
            if (facing[edge // 3] < 0) != is_down:
                continue
            key = (hashes[edge] + hashes[edge - edge % 3 + (edge + 1) % 3]) | 1
            row = _row_of(table, key)
            if is_down:
                table[row, _HASH], table[row, _TAIL] = key, hashes[edge]
            if table[row, _HASH] == key:
                table[row, _FACES] += 1
                if facing[edge // 3] > 0 and hashes[edge] == table[row, _TAIL]:
                    table[row, _MATE] = edge + 1
    for row in range(len(table)):
        if table[row, _FACES] == 2 and table[row, _MATE]:
            return table[row, _MATE] - 1
    return -1


@hot_subkernel
def _row_of(table: Ints, key: int) -> int:
    """Returns the row of the table that holds a key, or the empty row where it belongs."""
    row = (key >> 20) & (len(table) - 1)
    while table[row, _HASH] != 0 and table[row, _HASH] != key:
        row = (row + 1) & (len(table) - 1)
    return row

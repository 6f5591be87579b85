"""Drawing random points, uniform by area, whose cost in a field lies in a range."""

import math
from collections.abc import Callable

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.fields.level import LevelField
from navmesh.fields.slopes import SlopeField
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.views import corners_of, surfaces_of
from navmesh.query.random_points import draw, surface_areas
from navmesh.support.arrays import Bools, Floats, Int32s, Ints

_MOST_PIECES = 2**18
_LARGEST_DRAW = 2**18
_FRUITLESS_DRAWS = 2**19  # in a row, before giving up


def sample_field(
    field: LevelField | SlopeField,
    count: int,
    random: np.random.Generator,
    least: float,
    accepts: Callable[[Floats], Bools],
) -> Floats:
    """Draws `count` points of the world that `accepts` passes. It must pass none under `least` or over the limit.

    Points are drawn from pieces of triangles. While most draws fail, the pieces are halved, and those that lie wholly
    outside the range are dropped. So a short walk on a huge triangle takes few draws.
    """
    slots = _in_order_of_place(field.mesh, field.triangles)
    corners = corners_of(field.mesh, slots)
    pieces, areas = as_complex(corners), surface_areas(corners)
    found, missing, fruitless, size = [np.zeros((0, 3))], count, 0, 64
    while missing > 0:
        is_kept = _may_hold(field, slots, pieces, least)
        slots, pieces, areas = slots[is_kept], pieces[is_kept], areas[is_kept]
        if not areas.sum() > 0 or fruitless > _FRUITLESS_DRAWS:
            raise InvalidInputError("no ground lies between min_cost and max_cost of the field's goals")
        points = draw(field.mesh, slots, as_rows(pieces), areas, size, random)
        found.append(points[accepts(points)][:missing])
        missing, fruitless = missing - len(found[-1]), 0 if len(found[-1]) else fruitless + size
        if 4 * len(found[-1]) < size and len(slots) < _MOST_PIECES:
            slots, pieces, areas = slots.repeat(2), _halved(pieces), areas.repeat(2) / 2
            size = min(max(size, len(slots)), _LARGEST_DRAW)
        else:
            size = min(max(2 * missing, size), _LARGEST_DRAW)
    return np.concatenate(found)


def _in_order_of_place(mesh: Mesh, slots: Ints) -> Ints:
    """Sorts triangles by where they lie. The order of their slots depends on past edits, and the draws must not."""
    centers = corners_of(mesh, slots).sum(axis=1)
    return slots[np.lexsort((*centers.T, mesh.layout.seniority[surfaces_of(mesh, slots)]))]


def _may_hold(field: LevelField | SlopeField, slots: Int32s, pieces: Floats, least: float) -> Bools:
    centers = pieces.mean(axis=1)
    lowest, highest = field.cost_ranges(slots, centers, np.abs(pieces - centers[:, None]).max(axis=1))
    return (lowest < math.inf) & (lowest <= field.max_cost) & (highest >= least)


def _halved(pieces: Floats) -> Floats:
    """Cuts each triangle in two at the middle of its longest side. The halves follow each other."""
    longest = np.abs(np.roll(pieces, -1, axis=1) - pieces).argmax(axis=1)
    a, b, c = np.take_along_axis(pieces, (longest[:, None] + np.arange(3)) % 3, axis=1).T
    return np.column_stack([a, (a + b) / 2, c, (a + b) / 2, b, c]).reshape(-1, 3)

"""Growing a shape with few corners, since every corner of a hole costs triangles, and time in each later search.

Each arc of the grown outline is replaced by tangents to it, so the outline never comes nearer than the margin.
"""

import math
from typing import Any

import numpy as np
import shapely

from navmesh.geometry.plane import as_complex, as_rows
from navmesh.geometry.polygons import single_parts
from navmesh.geometry.shapes import Volume
from navmesh.geometry.tolerances import ARC_SEGMENTS
from navmesh.support.arrays import Floats

OVERSHOOT = 1 / math.cos(math.pi / 8) - 1  # in margins, at most: that of an octagon's corners
_STRAIGHT = 1e-9  # radians


def faceted_footprint(volume: Volume, margin: float) -> shapely.Geometry:
    """The outline from above, grown by at least `margin`. A box gets eight corners."""
    if margin == 0:
        return volume.footprint()
    distance = volume.rounding + margin
    widest_turn = max(2 * math.acos(distance / (distance + OVERSHOOT * margin)), math.pi / 2 / ARC_SEGMENTS)
    parts = single_parts(volume.core)
    is_polygon = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
    polygons = shapely.orient_polygons(parts[is_polygon])
    rings = [as_complex(shapely.get_coordinates(ring)) for ring in shapely.get_rings(polygons)]
    for line in map(as_complex, map(shapely.get_coordinates, parts[~is_polygon])):
        rings.append(np.concatenate([line, line[-2::-1]]))  # there and back
    is_solid = len(rings) == len(parts)
    pieces = [piece for ring in rings for piece in _grown_ring(ring, distance, widest_turn, is_solid)]
    return shapely.union_all([*polygons, *pieces])


def _grown_ring(ring: Floats, distance: float, widest_turn: float, is_solid: bool) -> list[shapely.Geometry]:
    """Convex polygons that cover all within `distance` to the right of a closed ring of complex points.

    With `is_solid`, they may cover its inside too.
    """
    is_new = np.diff(ring) != 0
    corners, sides = ring[:-1][is_new], np.diff(ring)[is_new]
    if len(corners) == 0:
        return [shapely.Polygon(as_rows(ring[0] + _facets(distance, math.tau, widest_turn)))]
    normals = -1j * distance * sides / np.abs(sides)
    turns = np.angle(normals / np.roll(normals, 1))
    turns[np.abs(turns) > math.pi - _STRAIGHT] = math.pi
    fans = [
        corner + _facets(normal, turn, widest_turn)
        for corner, normal, turn in zip(corners, np.roll(normals, 1), turns.tolist(), strict=True)
    ]
    if is_solid and turns.min() > -_STRAIGHT and turns.sum() < 3 * math.pi:  # it is convex
        return [_hull(*fans)]
    ends = np.column_stack([corners, np.roll(corners, -1)])
    is_bare = np.column_stack([turns, np.roll(turns, -1)]) <= _STRAIGHT
    return [
        _hull(
            ends[side], (ends[side] + normals[side])[is_bare[side]], fans[side], fans[(side + 1) % len(fans)]
        )
        for side in range(len(sides))
    ]


def _facets(normal: complex, turn: float, widest_turn: float) -> Floats:
    """The corners of the tangents to the arc about 0 that begins at `normal`. A turn to the right has none."""
    count = math.ceil((turn - _STRAIGHT) / widest_turn)
    if count <= 0:
        return np.zeros(0, complex)
    half = turn / count / 2
    return normal * np.exp(2j * half * np.arange(count)) * complex(1, math.tan(half))


def _hull(*points: Floats) -> Any:
    return shapely.convex_hull(shapely.linestrings(as_rows(np.concatenate(points))))

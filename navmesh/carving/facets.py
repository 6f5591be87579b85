"""Growing a shape with few corners, since every corner of a hole costs triangles, and time in each later search.

Each arc of the grown outline is replaced by tangents to it, so the outline never comes nearer than the margin.
"""

import cmath
import itertools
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
    """Returns a volume's outline from above, grown by at least `margin`. A box gets eight corners."""
    if margin == 0:
        return volume.footprint()
    distance = volume.rounding + margin
    widest_turn = max(2 * math.acos(distance / (distance + OVERSHOOT * margin)), math.pi / 2 / ARC_SEGMENTS)
    if isinstance(core := volume.core, shapely.Polygon) and shapely.get_num_interior_rings(core) == 0:
        ring = as_complex(shapely.get_coordinates(shapely.orient_polygons(core)))
        pieces = _grown_ring(ring, distance, widest_turn, True)
        return pieces[0] if len(pieces) == 1 else shapely.union_all([core, *pieces])
    parts = single_parts(core)
    is_polygon = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
    polygons = shapely.orient_polygons(parts[is_polygon])
    rings = [as_complex(shapely.get_coordinates(ring)) for ring in shapely.get_rings(polygons)]
    for line in map(as_complex, map(shapely.get_coordinates, parts[~is_polygon])):
        rings.append(np.concatenate([line, line[-2::-1]]))  # there and back
    is_solid = len(rings) == len(parts)
    pieces = [piece for ring in rings for piece in _grown_ring(ring, distance, widest_turn, is_solid)]
    return shapely.union_all([*polygons, *pieces])


def _grown_ring(ring: Floats, distance: float, widest_turn: float, is_solid: bool) -> list[shapely.Geometry]:
    """Returns convex polygons that cover all within `distance` to the right of a closed ring of complex points.

    With `is_solid`, they may cover its inside too.
    """
    points = ring.tolist()
    sides = [(a, b) for a, b in itertools.pairwise(points) if a != b]
    if not sides:
        return [_hull(_facets(points[0], distance, math.tau, widest_turn))]
    normals = [-1j * distance * (b - a) / abs(b - a) for a, b in sides]
    turns = [cmath.phase(normal / normals[side - 1]) for side, normal in enumerate(normals)]
    turns = [math.pi if abs(turn) > math.pi - _STRAIGHT else turn for turn in turns]
    fans = [_facets(a, normals[side - 1], turns[side], widest_turn) for side, (a, _) in enumerate(sides)]
    if is_solid and min(turns) > -_STRAIGHT and sum(turns) < 3 * math.pi:  # it is convex
        return [_hull([point for fan in fans for point in fan])]
    return [
        _hull([a, b, *(first or [a + normal]), *(last or [b + normal])])
        for (a, b), normal, first, last in zip(sides, normals, fans, [*fans[1:], fans[0]], strict=True)
    ]


def _facets(center: complex, normal: complex, turn: float, widest_turn: float) -> list[complex]:
    """Returns the corners of the tangents to the arc that begins at `center + normal`. A right turn has none."""
    count = math.ceil((turn - _STRAIGHT) / widest_turn)
    half = turn / max(count, 1) / 2
    return [
        center + normal * cmath.exp(2j * half * index) * complex(1, math.tan(half)) for index in range(count)
    ]


def _hull(points: list[complex]) -> Any:
    return shapely.convex_hull(shapely.linestrings(as_rows(np.array(points))))

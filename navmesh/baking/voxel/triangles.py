"""The simplified contours are filled with triangles."""

from typing import NamedTuple

import numpy as np

from navmesh.baking.voxel.contours import Contours
from navmesh.baking.voxel.heightfield import Heightfield
from navmesh.baking.voxel.regions import OTHER_TILE
from navmesh.geometry.halfedges import WALL
from navmesh.geometry.triangulate import triangulate
from navmesh.support.arrays import Floats, Ints


class Triangles(NamedTuple):
    corners: Floats  # (n, 3, 3) in the field's own columns, region after region
    twins: Ints
    areas: Ints
    regions: Ints
    seam_edges: Ints  # the half-edges that lead into another tile
    passages: Floats  # for each of those: the seam's axis and position, and its passage's start and height


def fill_contours(field: Heightfield, contours: Contours) -> Triangles:
    vertices = np.flatnonzero(contours.kept[: contours.count])
    following = np.searchsorted(vertices, contours.next_kept[vertices])
    cells, sides, across = contours.cell[vertices], contours.side[vertices], contours.across[vertices]
    points = np.column_stack((contours.x[vertices], contours.y[vertices], contours.height[vertices]))
    regions = field.region[cells]

    # Laid side by side, all the regions take one call.
    apart = points[:, 0] + regions * (field.width + 1.0) + 1j * points[:, 1]
    rings = np.column_stack((np.arange(len(vertices)), following))
    triangles = triangulate(apart.view(np.float64).reshape(-1, 2), rings)
    triangles = triangles[_is_inside(apart, following, triangles)]
    triangles = triangles[np.argsort(regions[triangles[:, 0]], kind="stable")]

    tails, heads = triangles.ravel(), triangles[:, (1, 2, 0)].ravel()
    on_contour = following[tails] == heads
    twins = _inner_twins(tails, heads, on_contour)
    chord_edge = np.empty(len(vertices), np.int32)
    chord_edge[tails[on_contour]] = np.flatnonzero(on_contour)
    cuts = np.flatnonzero(across >= 0)
    if len(cuts):
        # A cut's first edge faces the last edge of the chord on the other side.
        facing = contours.edge_at[field.neighbours[cells[cuts], sides[cuts]], sides[cuts] ^ 2]
        twins[chord_edge[np.argsort(following)[np.searchsorted(vertices, contours.following[facing])]]] = (
            chord_edge[cuts]
        )

    seams = np.flatnonzero(across == OTHER_TILE)
    axes = sides[seams] & 1
    positions = points[seams, axes] + np.where(axes, field.first_y, field.first_x)
    passages = np.column_stack(
        (axes, positions, contours.passage_start[vertices[seams]], contours.passage_height[vertices[seams]])
    )
    first = triangles[:, 0]
    return Triangles(
        points[triangles], twins, field.area[cells[first]], regions[first], chord_edge[seams], passages
    )


def _is_inside(points: Floats, following: Ints, triangles: Ints) -> Ints:
    """Whether each triangle leaves its first corner on the inner side of the ring. Points are complex."""
    previous = np.empty_like(following)
    previous[following] = np.arange(len(following))
    corner = triangles[:, 0]
    here = points[corner]
    onward, back = points[following[corner]] - here, points[previous[corner]] - here
    middle = points[triangles[:, 1]] + points[triangles[:, 2]] - 2 * here
    after_onward, before_back = (onward.conj() * middle).imag > 0, (middle.conj() * back).imag > 0
    return np.where((onward.conj() * back).imag > 0, after_onward & before_back, after_onward | before_back)


def _inner_twins(tails: Ints, heads: Ints, on_contour: Ints) -> Ints:
    inner = np.flatnonzero(~on_contour)
    keys = np.minimum(tails, heads).astype(np.int64) * len(tails) + np.maximum(tails, heads)
    inner = inner[np.argsort(keys[inner])]
    twins = np.full(len(tails), WALL, np.int32)
    twins[inner[::2]], twins[inner[1::2]] = inner[1::2], inner[::2]
    return twins

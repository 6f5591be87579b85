"""Draws random points on the mesh, uniform by area."""

import numpy as np
import shapely

from navmesh.errors import InvalidInputError
from navmesh.geometry.boxes import box_round, is_apart
from navmesh.geometry.clipping import fan_out
from navmesh.geometry.halfedges import NONE
from navmesh.geometry.plane import as_complex, as_rows
from navmesh.kernels import kernel
from navmesh.mesh.cells import first_piece_near, next_piece_near
from navmesh.mesh.index import leaf_triangle, next_leaf
from navmesh.mesh.mesh import Mesh
from navmesh.mesh.topology import surface_of
from navmesh.mesh.views import corners_of, in_world
from navmesh.query.filters import Filter
from navmesh.query.probes import heights_at, mark_island
from navmesh.query.scratch import Scratch
from navmesh.query.snap import Place, snap
from navmesh.support.arrays import Floats, Int32s, Ints

_DRAWS_BEFORE_GIVING_UP = 1_000_000


@kernel
def snap_to_island(
    mesh: Mesh, filter: Filter, scratch: Scratch, point: complex, height: float, reach: float, island: int
) -> Place:
    """Snaps a point to one island, or to any if `island` is NONE."""
    return snap(mesh, filter, scratch, point, height, reach, mark_island(scratch, island))


def scatter(mesh: Mesh, slots: Ints, count: int, random: np.random.Generator) -> Floats:
    """Returns `count` random points on the given triangles, in world coordinates."""
    corners = corners_of(mesh, slots)
    return draw(mesh, slots, corners[..., :2], surface_areas(corners), count, random)


def triangles_near(mesh: Mesh, triangle: int, point: complex, radius: float) -> Ints:
    """Returns the triangles of a triangle's island that may lie within `radius` of a point, sorted by place."""
    found, reach = np.empty(256, np.int32), complex(radius, radius)
    while (count := _list_in_box(mesh, triangle, point - reach, point + reach, found)) > len(found):
        found = np.empty(count, np.int32)
    # Slots depend on past edits, and the points that are drawn must not.
    middles = corners_of(mesh, found[:count]).sum(axis=1)
    return found[np.lexsort(middles.T)]


@kernel
def _list_in_box(mesh: Mesh, triangle: int, low: complex, high: complex, found: Int32s) -> int:
    """Lists as many as fit of the island's triangles that meet a box, and returns how many there are."""
    count, surface = 0, surface_of(mesh, triangle)
    leaf = next_leaf(mesh, surface, NONE, low, high)
    while leaf != NONE:
        piece = first_piece_near(mesh, leaf_triangle(leaf), low, high)
        while piece != NONE:
            box = box_round((mesh.xy[3 * piece], mesh.xy[3 * piece + 1], mesh.xy[3 * piece + 2]), 0.0)
            if mesh.island[piece] == mesh.island[triangle] and not is_apart(box, (low, high)):
                if count < len(found):
                    found[count] = piece
                count += 1
            piece = next_piece_near(mesh, piece, low, high)
        leaf = next_leaf(mesh, surface, leaf, low, high)
    return count


def scatter_near(
    mesh: Mesh,
    slots: Ints,
    count: int,
    random: np.random.Generator,
    center: Floats,
    local: complex,
    radius: float,
) -> Floats:
    """Returns `count` random points within `radius` of `center`, which is at `local` on the triangles' surface."""
    corners = corners_of(mesh, slots)
    low, high = np.array([local.real, local.imag]) + [[-radius], [radius]]
    # Drawing from just the square round the circle keeps most draws, however large the triangles are.
    outlines = shapely.polygons(corners[..., :2])
    pieces, owners = fan_out(shapely.intersection(outlines, shapely.box(*low, *high)))
    tilt = surface_areas(corners) / np.maximum(shapely.area(outlines), 1e-300)
    areas = shapely.area(shapely.polygons(pieces)) * tilt[owners]
    kept, drawn = np.zeros((0, 3)), 0
    while len(kept) < count:
        if not areas.sum() > 0 or (drawn > _DRAWS_BEFORE_GIVING_UP and len(kept) < drawn * 1e-5):
            raise InvalidInputError(f"there is no walkable ground within radius {radius:g} of near")
        points = draw(mesh, slots[owners], pieces, areas, min(2 * count + 16 + drawn, 2**20), random)
        kept = np.vstack([kept, points[np.linalg.norm(points - center, axis=1) <= radius]])
        drawn += len(points)
    return kept[:count]


def surface_areas(corners: Floats) -> Floats:
    """Returns the area in space of each of (n, 3, 3) triangles."""
    return np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2


def draw(
    mesh: Mesh, slots: Ints, corners: Floats, areas: Floats, count: int, random: np.random.Generator
) -> Floats:
    """Returns `count` random world points on (n, 3, 2) triangles, which lie in `slots` and have these `areas`."""
    chosen = random.choice(len(slots), count, p=areas / areas.sum())
    u, v = random.random((2, count))
    u, v = np.where(u + v > 1, (1 - u, 1 - v), (u, v))
    a, b, c = as_complex(corners[chosen]).T
    points, heights = a + u * (b - a) + v * (c - a), np.zeros(count)
    if not mesh.is_flat:
        heights_at(mesh, slots[chosen].astype(np.int64), points, heights)
    return in_world(mesh, slots[chosen], np.column_stack([as_rows(points), heights]))

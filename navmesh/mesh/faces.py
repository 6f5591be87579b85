"""Convex faces that know their neighbours, and how they become a TileData."""

from typing import NamedTuple

import numpy as np

from navmesh.geometry.halfedges import WALL
from navmesh.mesh.tile_data import TileData
from navmesh.support.arrays import Bools, Floats, Ints


class Faces(NamedTuple):
    """Convex counter-clockwise faces, laid end to end. Edge k runs from point k to its face's next point."""

    points: Floats  # (k, 3) in the inner frame
    sizes: Ints  # (n,) corners in each face
    twins: Ints  # (k,) the opposite edge, or WALL
    areas: Ints  # (n,)

    def owners(self) -> Ints:
        """Returns the face of each edge."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def only(self, keep: Bools) -> "Faces":
        """Returns the faces marked in `keep`, with walls where the others were."""
        edges = keep[self.owners()]
        renumbered = np.append(np.where(edges, np.cumsum(edges) - 1, WALL), WALL)
        return Faces(self.points[edges], self.sizes[keep], renumbered[self.twins[edges]], self.areas[keep])


def first_corners(sizes: Ints) -> Ints:
    """Returns where each of some runs starts, when they are laid end to end."""
    return np.cumsum(sizes) - sizes


def places_in_runs(sizes: Ints) -> Ints:
    """Counts 0, 1, ... within each of some runs that are laid end to end."""
    return np.arange(sizes.sum()) - np.repeat(first_corners(sizes), sizes)


def next_corners(sizes: Ints) -> Ints:
    """Returns the corner that follows each corner, rounds its own face."""
    following = np.arange(1, sizes.sum() + 1)
    following[np.cumsum(sizes) - 1] = first_corners(sizes)
    return following


def cross(u: Floats, v: Floats) -> Floats:
    """Returns the cross products of vectors in the ground plane."""
    return u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]


def doubled_areas(corners: Floats) -> Floats:
    """Returns twice the area from above of (n, 3, d) triangles. It is negative for clockwise ones."""
    return cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def find_keys(keys: Ints, wanted: Ints) -> Ints:
    """Returns where each of `wanted` is in `keys`, or WALL."""
    if len(keys) == 0:
        return np.full(len(wanted), WALL)
    order = np.argsort(keys, kind="stable")
    found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where(keys[found] == wanted, found, WALL)


def twins_from_neighbours(vertex_ids: Ints, sizes: Ints, neighbours: Ints) -> Ints:
    """Finds the twin edges, given the face across each edge (or WALL). Both faces must name each other."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    heads = vertex_ids[next_corners(sizes)]
    stride = int(vertex_ids.max(initial=0)) + 1
    twins = find_keys(owners * stride + vertex_ids, neighbours.astype(np.int64) * stride + heads)
    mutual = (twins != WALL) & (twins[twins] == np.arange(len(twins))) & (neighbours != owners)
    return np.where(mutual, twins, WALL)


def tile_from_faces(faces: Faces) -> TileData:
    """Cuts faces into triangles, whose `polygons` are the faces' numbers. Flat triangles are left out."""
    starts = first_corners(faces.sizes)
    by_size = [np.zeros((0, 3), np.int64)]
    for size in np.unique(faces.sizes).tolist():
        by_size.append(_clip_ears(faces.points[:, :2], starts[faces.sizes == size, None] + np.arange(size)))
    triangles = np.concatenate(by_size)
    triangles = triangles[doubled_areas(faces.points[triangles]) > 0]
    polygons = faces.owners()[triangles[:, 0]]
    order = np.argsort(polygons, kind="stable")
    triangles, polygons = triangles[order], polygons[order]

    # A half-edge is a face's own edge, whose twin is known, or a diagonal, whose twin is its reverse.
    following, count = next_corners(faces.sizes), len(faces.points)
    tails, heads = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    across = faces.twins[tails].astype(np.int64)
    outer = np.where(across == WALL, WALL, across * count + following[across])
    twins = find_keys(
        tails * count + heads, np.where(following[tails] == heads, outer, heads * count + tails)
    )
    return TileData(
        corners=faces.points[triangles],
        twins=twins.astype(np.int32),
        areas=faces.areas[polygons].astype(np.int32),
        polygons=polygons.astype(np.int32),
    )


def _clip_ears(points: Floats, rings: Ints) -> Ints:
    """Triangulates convex rings of one size, all at once. Corners on a straight side are used too."""
    rows = np.arange(len(rings))
    triangles = []
    while (size := rings.shape[1]) > 3:
        here = points[rings] - points[rings[:, :1]]
        before, after = np.roll(here, 1, axis=1), np.roll(here, -1, axis=1)
        ears = cross(here - before, after - before)
        rest = cross(here, after).sum(axis=1, keepdims=True) - ears
        # The best diagonal is short, and leaves some area on both of its sides.
        diagonals = np.maximum(((after - before) ** 2).sum(axis=2), np.finfo(float).tiny)
        tips = (np.minimum(ears, rest) / diagonals).argmax(axis=1)
        triangles.append(np.column_stack([rings[rows, (tips + step) % size] for step in (-1, 0, 1)]))
        rings = rings[np.arange(size) != tips[:, None]].reshape(-1, size - 1)
    return np.concatenate([*triangles, rings])

"""True heights: the level's own floor faces, cut to fit the mesh, replace the detail from the voxels.

Each triangle of that detail starts as one convex piece. A face that lies near it takes over whatever part of
each piece it is the highest in. Parts that no face covers, such as cracks between boards, stay as they were.
"""

import numpy as np
import shapely

from navmesh.baking.voxel.grid import Grid
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.proximity import pairs_near
from navmesh.mesh.tile_data import Detail
from navmesh.support.arrays import Floats, Ints

_LEAST_AREA = 1e-7  # square voxels
_UNCOVERED, _GONE = -1, -2
_BOUNDS = 6  # a face's three edges, the two sides of the slab, and the present owner's plane


class _Quilt(Bundle):
    bases: Floats = column(np.float64, 3, 3)
    base_planes: Floats = column(np.float64, 3)  # height = a x + b y + c
    faces: Floats = column(np.float64, 3, 3)
    face_planes: Floats = column(np.float64, 3)
    first_pair: Ints = column(np.int64)  # by base, its range in `nearby`
    nearby: Ints = column(np.int64)
    slab: float = scalar(float)
    tolerance: float = scalar(float)
    bounds: Floats = column(np.float64, 3)  # the face wins where a x + b y + c >= 0 for each

    point_count: int = scalar(int)
    points: Floats = column(np.float64, 2)
    piece_count: int = scalar(int)
    pieces: Ints = column(np.int64, 3)  # first point, number of points, owning face

    count: int = scalar(int)
    corners: Floats = column(np.float64, 3, 3)
    base_of: Ints = column(np.int64)


def true_heights(coarse: Floats, detail: Detail, floors: Floats, grid: Grid) -> Detail:
    """Detail for `coarse` triangles from the level's `floors`, all in the same coordinates."""
    plain = np.setdiff1d(np.arange(len(coarse)), detail.polygons)
    polygons = np.concatenate((detail.polygons, plain))
    order = np.argsort(polygons, kind="stable")
    bases, polygons = np.concatenate((detail.corners, coarse[plain]))[order], polygons[order]
    faces = floors[:, ::-1]  # counter-clockwise in the inner frame
    faces = faces[_normals(faces)[:, 2] > _LEAST_AREA]
    slab = min(grid.climb + grid.height_error + grid.voxel, grid.headroom / 2)
    own, others = shapely.polygons(bases[..., :2]), shapely.polygons(faces[..., :2])
    pairs = pairs_near(own, bases[..., 2], others, faces[..., 2], 0, slab + grid.voxel)
    pairs = pairs[:, np.lexsort(pairs[::-1])]
    quilt = _Quilt(
        bases=bases,
        base_planes=_planes(bases),
        faces=faces,
        face_planes=_planes(faces),
        first_pair=np.searchsorted(pairs[0], np.arange(len(bases) + 1)),
        nearby=pairs[1],
        slab=slab,
        tolerance=grid.voxel * 1e-4,
        bounds=np.zeros((_BOUNDS, 3)),
    )
    done = 0
    while done < len(bases):
        quilt.resize(2 * len(quilt.points) + 4096, "points", "pieces", "corners", "base_of")
        done = _cover_all(quilt, done)
    corners, polygons = quilt.corners[: quilt.count], polygons[quilt.base_of[: quilt.count]]

    planes = _planes(coarse)[polygons, None]
    errors = corners[..., 2] - (planes[..., :2] * corners[..., :2]).sum(axis=2) - planes[..., 2]
    needed = np.isin(polygons, polygons[np.abs(errors).max(axis=1) > quilt.tolerance])
    return Detail(corners[needed], polygons[needed].astype(np.int32))


def _normals(corners: Floats) -> Floats:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _planes(corners: Floats) -> Floats:
    normals = _normals(corners)
    slopes = -normals[:, :2] / normals[:, 2:]
    return np.column_stack((slopes, corners[:, 0, 2] - (slopes * corners[:, 0, :2]).sum(axis=1)))


@kernel
def _cover_all(quilt: _Quilt, start: int) -> int:
    """Return the base triangle at which the room ran out, if it did."""
    for base in range(start, len(quilt.bases)):
        quilt.point_count = quilt.piece_count = 0
        for corner in range(3):
            _add_point(quilt, quilt.bases[base, corner, 0], quilt.bases[base, corner, 1])
        _add_piece(quilt, 0, 3, _UNCOVERED)
        for pair in range(quilt.first_pair[base], quilt.first_pair[base + 1]):
            for piece in range(quilt.piece_count):
                # Each cut makes two pieces, and adds at most a point to either.
                if quilt.point_count + 4 * _BOUNDS * (quilt.pieces[piece, 1] + _BOUNDS) > len(quilt.points):
                    return base
                if quilt.pieces[piece, 2] != _GONE:
                    _set_bounds(quilt, base, quilt.nearby[pair], quilt.pieces[piece, 2])
                    _take_over(quilt, piece, quilt.nearby[pair])
        if quilt.count + quilt.point_count > len(quilt.corners):
            return base
        for piece in range(quilt.piece_count):
            if quilt.pieces[piece, 2] != _GONE:
                _emit(quilt, base, piece)
    return len(quilt.bases)


@subkernel
def _add_point(quilt: _Quilt, x: float, y: float) -> None:
    quilt.points[quilt.point_count, 0], quilt.points[quilt.point_count, 1] = x, y
    quilt.point_count += 1


@subkernel
def _add_piece(quilt: _Quilt, first: int, size: int, owner: int) -> None:
    piece = quilt.piece_count
    quilt.pieces[piece, 0], quilt.pieces[piece, 1], quilt.pieces[piece, 2] = first, size, owner
    quilt.piece_count += 1


@subkernel
def _set_bounds(quilt: _Quilt, base: int, face: int, owner: int) -> None:
    bounds, faces = quilt.bounds, quilt.faces
    for corner in range(3):
        x, y = faces[face, corner, 0], faces[face, corner, 1]
        dx, dy = faces[face, (corner + 1) % 3, 0] - x, faces[face, (corner + 1) % 3, 1] - y
        bounds[corner, 0], bounds[corner, 1], bounds[corner, 2] = -dy, dx, dy * x - dx * y
    for term in range(3):
        over_base = quilt.face_planes[face, term] - quilt.base_planes[base, term]
        bounds[3, term], bounds[4, term] = over_base, -over_base
        bounds[5, term] = 0.0 if owner < 0 else quilt.face_planes[face, term] - quilt.face_planes[owner, term]
    bounds[3, 2] += quilt.slab
    bounds[4, 2] += quilt.slab
    bounds[5, 2] += 1.0 if owner < 0 else -quilt.tolerance


@subkernel
def _take_over(quilt: _Quilt, piece: int, face: int) -> None:
    """Give the face its part of a piece, and make pieces of the rest. If it has no part, undo the cuts."""
    points, pieces = quilt.point_count, quilt.piece_count
    first, size = quilt.pieces[piece, 0], quilt.pieces[piece, 1]
    for bound in range(_BOUNDS):
        outer = quilt.point_count
        outer_size = _clip(quilt, first, size, bound, -1.0)
        if outer_size:
            _add_piece(quilt, outer, outer_size, quilt.pieces[piece, 2])
            inner = quilt.point_count
            first, size = inner, _clip(quilt, first, size, bound, 1.0)
            if size == 0:
                quilt.point_count, quilt.piece_count = points, pieces
                return
    quilt.pieces[piece, 2] = _GONE
    _add_piece(quilt, first, size, face)


@subkernel
def _clip(quilt: _Quilt, first: int, size: int, bound: int, sign: float) -> int:
    """Append the part of a polygon on one side of a bound. Return its size, or 0 if it has no area."""
    points, start = quilt.points, quilt.point_count
    a, b, c = sign * quilt.bounds[bound, 0], sign * quilt.bounds[bound, 1], sign * quilt.bounds[bound, 2]
    for place in range(size):
        here, there = first + place, first + (place + 1) % size
        x, y, dx, dy = points[here, 0], points[here, 1], points[there, 0], points[there, 1]
        near, far = a * x + b * y + c, a * dx + b * dy + c
        if near >= 0:
            _add_point(quilt, x, y)
        if near * far < 0:
            _add_point(quilt, x + (dx - x) * near / (near - far), y + (dy - y) * near / (near - far))
    area = 0.0
    for point in range(start + 2, quilt.point_count):
        area += _fan_area(quilt, start, point)
    if area <= _LEAST_AREA:
        quilt.point_count = start
    return quilt.point_count - start


@subkernel
def _fan_area(quilt: _Quilt, hub: int, point: int) -> float:
    points = quilt.points
    x, y = points[hub, 0], points[hub, 1]
    return (
        (points[point - 1, 0] - x) * (points[point, 1] - y)
        - (points[point - 1, 1] - y) * (points[point, 0] - x)
    ) / 2


@subkernel
def _emit(quilt: _Quilt, base: int, piece: int) -> None:
    hub, owner = quilt.pieces[piece, 0], quilt.pieces[piece, 2]
    planes, row = (quilt.base_planes, base) if owner < 0 else (quilt.face_planes, owner)
    for last in range(hub + 2, hub + quilt.pieces[piece, 1]):
        if _fan_area(quilt, hub, last) > _LEAST_AREA:
            for corner in range(3):
                point = hub if corner == 0 else last + corner - 2
                x, y = quilt.points[point, 0], quilt.points[point, 1]
                quilt.corners[quilt.count, corner, 0], quilt.corners[quilt.count, corner, 1] = x, y
                quilt.corners[quilt.count, corner, 2] = (
                    planes[row, 0] * x + planes[row, 1] * y + planes[row, 2]
                )
            quilt.base_of[quilt.count] = base
            quilt.count += 1

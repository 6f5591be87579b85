"""Replaces the detail from the voxels with the level's own floor faces, cut to fit the mesh, for `height_mesh=True`.

Each triangle of the old detail is a *base*, and starts as one convex *piece*. A face that lies within a *slab* above
and below the base takes over whatever part of each piece it is the highest in, and becomes its *owner*. Parts that no
face covers, such as cracks between boards, stay as they were.
"""

import numpy as np
import shapely

from navmesh.baking.voxel.grid import Grid
from navmesh.kernels import Bundle, column, kernel, scalar, subkernel
from navmesh.mesh.proximity import pairs_near
from navmesh.mesh.tile_data import Detail
from navmesh.support.arrays import Floats, Ints

_LEAST_AREA = 1e-7  # square voxels
_UNCOVERED, _REPLACED = -1, -2
# A face wins within six half-planes: those of its own three edges, and then these.
_OVER_SLAB_BOTTOM, _UNDER_SLAB_TOP, _OVER_OWNER, _HALF_PLANES = 3, 4, 5, 6
_GROWING_COLUMNS = ("points", "piece_first", "piece_size", "piece_owner", "corners", "base_of")


class _Overlay(Bundle):
    """The input, the working memory and the output of `true_heights`."""

    bases: Floats = column(np.float64, 3, 3)
    base_planes: Floats = column(np.float64, 3)  # (a, b, c), where height = a x + b y + c
    faces: Floats = column(np.float64, 3, 3)
    face_planes: Floats = column(np.float64, 3)
    first_pair: Ints = column(np.int64)  # by base: where its faces start in `nearby`
    nearby: Ints = column(np.int64)
    slab: float = scalar(float)
    tolerance: float = scalar(float)  # heights this near are equal
    half_planes: Floats = column(np.float64, 3)  # the current face wins where a x + b y + c >= 0 for each

    # The pieces of the current base. Each is a range of `points`.
    point_count: int = scalar(int)
    points: Floats = column(np.float64, 2)
    piece_count: int = scalar(int)
    piece_first: Ints = column(np.int64)
    piece_size: Ints = column(np.int64)
    piece_owner: Ints = column(np.int64)  # a face, _UNCOVERED or _REPLACED

    # The result.
    count: int = scalar(int)
    corners: Floats = column(np.float64, 3, 3)
    base_of: Ints = column(np.int64)


def true_heights(coarse: Floats, detail: Detail, floors: Floats, grid: Grid) -> Detail:
    """Returns the detail of `coarse` triangles, taken from the level's `floors`. All are in the same coordinates."""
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
    overlay = _Overlay(
        bases=bases,
        base_planes=_planes(bases),
        faces=faces,
        face_planes=_planes(faces),
        first_pair=np.searchsorted(pairs[0], np.arange(len(bases) + 1)),
        nearby=pairs[1],
        slab=slab,
        tolerance=grid.voxel * 1e-4,
        half_planes=np.zeros((_HALF_PLANES, 3)),
    )
    done = 0
    while done < len(bases):
        overlay.resize(2 * len(overlay.points) + 4096, *_GROWING_COLUMNS)
        done = _cover_all(overlay, done)
    corners, polygons = overlay.corners[: overlay.count], polygons[overlay.base_of[: overlay.count]]

    planes = _planes(coarse)[polygons, None]
    errors = corners[..., 2] - (planes[..., :2] * corners[..., :2]).sum(axis=2) - planes[..., 2]
    needed = np.isin(polygons, polygons[np.abs(errors).max(axis=1) > overlay.tolerance])
    return Detail(corners[needed], polygons[needed].astype(np.int32))


def _normals(corners: Floats) -> Floats:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _planes(corners: Floats) -> Floats:
    """Returns (a, b, c) for each triangle, where height = a x + b y + c."""
    normals = _normals(corners)
    slopes = -normals[:, :2] / normals[:, 2:]
    return np.column_stack((slopes, corners[:, 0, 2] - (slopes * corners[:, 0, :2]).sum(axis=1)))


@kernel
def _cover_all(overlay: _Overlay, start: int) -> int:
    """Lays the nearby faces over each base from `start` on. Returns the base at which the room ran out, if any."""
    for base in range(start, len(overlay.bases)):
        overlay.point_count = overlay.piece_count = 0
        for corner in range(3):
            _add_point(overlay, overlay.bases[base, corner, 0], overlay.bases[base, corner, 1])
        _add_piece(overlay, 0, 3, _UNCOVERED)
        for pair in range(overlay.first_pair[base], overlay.first_pair[base + 1]):
            for piece in range(overlay.piece_count):
                # Each cut makes two pieces, and adds at most a point to either.
                if overlay.point_count + 4 * _HALF_PLANES * (overlay.piece_size[piece] + _HALF_PLANES) > len(
                    overlay.points
                ):
                    return base
                if overlay.piece_owner[piece] != _REPLACED:
                    _set_half_planes(overlay, base, overlay.nearby[pair], overlay.piece_owner[piece])
                    _take_over(overlay, piece, overlay.nearby[pair])
        if overlay.count + overlay.point_count > len(overlay.corners):
            return base
        for piece in range(overlay.piece_count):
            if overlay.piece_owner[piece] != _REPLACED:
                _add_triangles(overlay, base, piece)
    return len(overlay.bases)


@subkernel
def _add_point(overlay: _Overlay, x: float, y: float) -> None:
    overlay.points[overlay.point_count, 0], overlay.points[overlay.point_count, 1] = x, y
    overlay.point_count += 1


@subkernel
def _add_piece(overlay: _Overlay, first: int, size: int, owner: int) -> None:
    piece = overlay.piece_count
    overlay.piece_first[piece], overlay.piece_size[piece], overlay.piece_owner[piece] = first, size, owner
    overlay.piece_count += 1


@subkernel
def _set_half_planes(overlay: _Overlay, base: int, face: int, owner: int) -> None:
    """Sets the half-planes within which a face takes a piece over from its present owner."""
    half_planes, faces = overlay.half_planes, overlay.faces
    for corner in range(3):
        x, y = faces[face, corner, 0], faces[face, corner, 1]
        dx, dy = faces[face, (corner + 1) % 3, 0] - x, faces[face, (corner + 1) % 3, 1] - y
        half_planes[corner, 0], half_planes[corner, 1], half_planes[corner, 2] = -dy, dx, dy * x - dx * y
    for term in range(3):
        over_base = overlay.face_planes[face, term] - overlay.base_planes[base, term]
        half_planes[_OVER_SLAB_BOTTOM, term], half_planes[_UNDER_SLAB_TOP, term] = over_base, -over_base
        half_planes[_OVER_OWNER, term] = (
            0.0 if owner < 0 else overlay.face_planes[face, term] - overlay.face_planes[owner, term]
        )
    half_planes[_OVER_SLAB_BOTTOM, 2] += overlay.slab
    half_planes[_UNDER_SLAB_TOP, 2] += overlay.slab
    half_planes[_OVER_OWNER, 2] += 1.0 if owner < 0 else -overlay.tolerance


@subkernel
def _take_over(overlay: _Overlay, piece: int, face: int) -> None:
    """Gives the face its part of a piece, and makes pieces of the rest. If it has no part, the cuts are undone."""
    points, pieces = overlay.point_count, overlay.piece_count
    first, size = overlay.piece_first[piece], overlay.piece_size[piece]
    for half_plane in range(_HALF_PLANES):
        outer = overlay.point_count
        outer_size = _clip(overlay, first, size, half_plane, -1.0)
        if outer_size:
            _add_piece(overlay, outer, outer_size, overlay.piece_owner[piece])
            inner = overlay.point_count
            first, size = inner, _clip(overlay, first, size, half_plane, 1.0)
            if size == 0:
                overlay.point_count, overlay.piece_count = points, pieces
                return
    overlay.piece_owner[piece] = _REPLACED
    _add_piece(overlay, first, size, face)


@subkernel
def _clip(overlay: _Overlay, first: int, size: int, half_plane: int, sign: float) -> int:
    """Appends the part of a polygon on one side of a half-plane's edge. Returns its size, or 0 if it has no area."""
    points, start = overlay.points, overlay.point_count
    terms = overlay.half_planes[half_plane]
    a, b, c = sign * terms[0], sign * terms[1], sign * terms[2]
    for index in range(size):
        here, there = first + index, first + (index + 1) % size
        x, y, next_x, next_y = points[here, 0], points[here, 1], points[there, 0], points[there, 1]
        near, far = a * x + b * y + c, a * next_x + b * next_y + c
        if near >= 0:
            _add_point(overlay, x, y)
        if near * far < 0:
            _add_point(
                overlay, x + (next_x - x) * near / (near - far), y + (next_y - y) * near / (near - far)
            )
    area = 0.0
    for point in range(start + 2, overlay.point_count):
        area += _fan_area(overlay, start, point)
    if area <= _LEAST_AREA:
        overlay.point_count = start
    return overlay.point_count - start


@subkernel
def _fan_area(overlay: _Overlay, hub: int, point: int) -> float:
    """Returns the area of the triangle of `hub`, the point before `point`, and `point`."""
    points = overlay.points
    x, y = points[hub, 0], points[hub, 1]
    return (
        (points[point - 1, 0] - x) * (points[point, 1] - y)
        - (points[point - 1, 1] - y) * (points[point, 0] - x)
    ) / 2


@subkernel
def _add_triangles(overlay: _Overlay, base: int, piece: int) -> None:
    """Adds a piece to the result as a fan of triangles, at the heights of its owner."""
    hub, owner = overlay.piece_first[piece], overlay.piece_owner[piece]
    planes, row = (overlay.base_planes, base) if owner < 0 else (overlay.face_planes, owner)
    for last in range(hub + 2, hub + overlay.piece_size[piece]):
        if _fan_area(overlay, hub, last) > _LEAST_AREA:
            for corner in range(3):
                point = hub if corner == 0 else last + corner - 2
                x, y = overlay.points[point, 0], overlay.points[point, 1]
                overlay.corners[overlay.count, corner, 0], overlay.corners[overlay.count, corner, 1] = x, y
                overlay.corners[overlay.count, corner, 2] = (
                    planes[row, 0] * x + planes[row, 1] * y + planes[row, 2]
                )
            overlay.base_of[overlay.count] = base
            overlay.count += 1

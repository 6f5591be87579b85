"""What the readers of 3D files return, which is named pieces of triangle geometry, and the geometry that they share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.mesh.faces import cross, doubled_areas, first_corners
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints


class Part(NamedTuple):
    """Triangles that share their names, in the file's own axes."""

    vertices: Floats
    triangles: Ints
    names: tuple[str, ...] = ()  # of the object, what holds it, and its material


def compact(vertices: Floats, triangles: Ints, names: tuple[str, ...] = ()) -> Part:
    """Returns a part with only the vertices that `triangles` use."""
    used, renumbered = np.unique(triangles, return_inverse=True)
    return Part(vertices[used], renumbered.reshape(-1, 3), names)


def placed(part: Part, matrix: Floats) -> Part:
    """Returns a part moved by a 4×4 matrix. A mirror reverses the winding, so that floors still face up."""
    triangles = part.triangles[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else part.triangles
    return Part(part.vertices @ matrix[:3, :3].T + matrix[:3, 3], triangles, part.names)


def pose_matrix(translation: Any, rotation: Any, scale: Any = (1, 1, 1)) -> Floats:
    """Returns the 4×4 matrix that scales, turns by an (x, y, z, w) quaternion, and then moves."""
    x, y, z, w = checks.coordinates(rotation, "a rotation").tolist()
    turn = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (w * turn + turn @ turn) / (x * x + y * y + z * z + w * w or 1)
    matrix[:3, :3] *= checks.point(scale, "a scale", 3)
    matrix[:3, 3] = checks.point(translation, "a position", 3)
    return matrix


def strip_triangles(indices: Ints) -> Ints:
    """Returns the triangles of a strip of indices, all wound as the first. An index of -1 starts anew."""
    indices = np.append(indices, (-1, -1)).astype(np.int64)
    steps = np.arange(len(indices) - 2)
    odd = (steps - np.maximum.accumulate(np.where(indices[:-2] == -1, steps + 1, 0))) % 2
    triangles = indices[np.column_stack([steps, steps + 1 + odd, steps + 2 - odd])]
    return triangles[(triangles != -1).all(axis=1)]


def triangulate_faces(vertices: Floats, corners: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Returns the triangles of faces of any shape, and the face that each came from.

    `corners` has the vertex indices of all faces end to end, and `sizes` says how many each face has.
    """
    starts = first_corners(sizes)
    triangles, owners = [np.zeros((0, 3), np.int64)], [np.zeros(0, np.int64)]
    for size in np.unique(sizes[sizes >= 3]).tolist():
        faces = np.flatnonzero(sizes == size)
        rings = corners[starts[faces, None] + np.arange(size)]
        fan = np.column_stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)])
        fan_fits: Any = np.ones(len(faces), bool)
        if size > 3:
            outlines = _flattened(vertices[rings])
            fan_areas = doubled_areas(outlines[:, fan].reshape(-1, 3, 2)).reshape(len(faces), -1)
            fan_fits = (fan_areas >= 0).all(axis=1)
            for row in np.flatnonzero(~fan_fits):
                triangles.append(rings[row][_cut_concave(outlines[row], fan)])
                owners.append(np.full(len(triangles[-1]), faces[row]))
        triangles.append(rings[fan_fits][:, fan].reshape(-1, 3))
        owners.append(np.repeat(faces[fan_fits], size - 2))
    order = np.argsort(np.concatenate(owners), kind="stable")
    return np.concatenate(triangles)[order], np.concatenate(owners)[order]


def _flattened(rings: Floats) -> Floats:
    """Projects each (size, 3) ring along the axis nearest its normal, so that it runs counter-clockwise."""
    rings = rings - rings[:, :1]
    normals = np.cross(rings, np.roll(rings, -1, axis=1)).sum(axis=1)
    kept_axes = (np.abs(normals).argmax(axis=1)[:, None] + (1, 2)) % 3
    outlines = np.take_along_axis(rings, kept_axes[:, None, :], axis=2)
    outlines[cross(outlines, np.roll(outlines, -1, axis=1)).sum(axis=1) < 0] *= (1, -1)
    return outlines


def _cut_concave(outline: Floats, fan: Ints) -> Ints:
    """Triangulates one outline into rows of corner numbers. One that crosses itself gets the usual fan."""
    corner_at = {tuple(point): corner for corner, point in enumerate(outline.tolist())}
    try:
        # Modellers cut a slit to each hole; making the outline valid turns those back into holes.
        region = shapely.make_valid(shapely.Polygon(outline), method="structure", keep_collapsed=False)
        points = shapely.get_coordinates(shapely.constrained_delaunay_triangles(region))
        rows = np.array([corner_at[x, y] for x, y in points.tolist()], np.int64).reshape(-1, 4)[:, :3]
    except (KeyError, shapely.errors.GEOSException):
        return fan
    return np.where((doubled_areas(outline[rows]) < 0)[:, None], rows[:, ::-1], rows)


class ModelNode(NamedTuple):
    """An object of a model. Its origin is the point that it turns about."""

    name: str
    matrix: Floats  # from its own coordinates to its parent's
    children: list["ModelNode"]
    read_parts: Callable[[], list[Part]] | None = None  # a part for each material, in its own coordinates
    deformers: frozenset[str] = frozenset()  # such as "Skin" and "BlendShape"
    is_visible: bool = True


class Model(NamedTuple):
    """A file's tree of nodes, in its own axes and unit. Unity's importer needs the tree, and not only the parts."""

    nodes: list[ModelNode]
    unit: float = 1.0  # in metres
    to_y_up: Floats = np.eye(4)


def joined(parts: Sequence[Part]) -> Part:
    """Returns one nameless part with the triangles of all these."""
    firsts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    triangles = [part.triangles + first for part, first in zip(parts, firsts, strict=False)]
    vertices = np.concatenate([np.zeros((0, 3)), *(part.vertices for part in parts)])
    return Part(vertices, np.concatenate([np.zeros((0, 3), np.int64), *triangles]))

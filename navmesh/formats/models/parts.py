"""What the readers of 3D files hand over: named pieces of triangle geometry."""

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
    """A part with only the vertices that `triangles` use."""
    used, renumbered = np.unique(triangles, return_inverse=True)
    return Part(vertices[used], renumbered.reshape(-1, 3), names)


def placed(part: Part, matrix: Floats) -> Part:
    """A part moved by a 4×4 matrix. A mirror reverses the winding, so that floors still face up."""
    triangles = part.triangles[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else part.triangles
    return Part(part.vertices @ matrix[:3, :3].T + matrix[:3, 3], triangles, part.names)


def pose_matrix(translation: Any, rotation: Any, scale: Any = (1, 1, 1)) -> Floats:
    """The 4×4 matrix that scales, turns by an (x, y, z, w) quaternion, then moves."""
    x, y, z, w = checks.coordinates(rotation, "a rotation").tolist()
    turn = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (w * turn + turn @ turn) / (x * x + y * y + z * z + w * w or 1)
    matrix[:3, :3] *= checks.point(scale, "a scale", 3)
    matrix[:3, 3] = checks.point(translation, "a position", 3)
    return matrix


def strip_triangles(order: Ints) -> Ints:
    """The triangles of a strip of indices, all wound as the first. An index of -1 starts a new strip."""
    order = np.append(order, (-1, -1)).astype(np.int64)
    steps = np.arange(len(order) - 2)
    odd = (steps - np.maximum.accumulate(np.where(order[:-2] == -1, steps + 1, 0))) % 2
    triangles = order[np.column_stack([steps, steps + 1 + odd, steps + 2 - odd])]
    return triangles[(triangles != -1).all(axis=1)]


def triangulate_faces(vertices: Floats, corners: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Triangles for faces laid end to end in `corners`, concave ones too, and the face of each triangle."""
    starts = first_corners(sizes)
    triangles, owners = [np.zeros((0, 3), np.int64)], [np.zeros(0, np.int64)]
    for size in np.unique(sizes[sizes >= 3]).tolist():
        faces = np.flatnonzero(sizes == size)
        rings = corners[starts[faces, None] + np.arange(size)]
        fan = np.column_stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)])
        fits: Any = np.ones(len(faces), bool)
        if size > 3:
            outlines = _flattened(vertices[rings])
            fits = (
                (doubled_areas(outlines[:, fan].reshape(-1, 3, 2)) >= 0).reshape(len(faces), -1).all(axis=1)
            )
            for row in np.flatnonzero(~fits):
                triangles.append(rings[row][_cut_concave(outlines[row], fan)])
                owners.append(np.full(len(triangles[-1]), faces[row]))
        triangles.append(rings[fits][:, fan].reshape(-1, 3))
        owners.append(np.repeat(faces[fits], size - 2))
    order = np.argsort(np.concatenate(owners), kind="stable")
    return np.concatenate(triangles)[order], np.concatenate(owners)[order]


def _flattened(rings: Floats) -> Floats:
    """Each (size, 3) ring seen along the axis nearest its normal, so that it runs counter-clockwise."""
    rings = rings - rings[:, :1]
    normals = np.cross(rings, np.roll(rings, -1, axis=1)).sum(axis=1)
    kept_axes = (np.abs(normals).argmax(axis=1)[:, None] + (1, 2)) % 3
    outlines = np.take_along_axis(rings, kept_axes[:, None, :], axis=2)
    outlines[cross(outlines, np.roll(outlines, -1, axis=1)).sum(axis=1) < 0] *= (1, -1)
    return outlines


def _cut_concave(outline: Floats, fan: Ints) -> Ints:
    """Rows of corner numbers. A face that crosses itself has no right answer, and gets the usual fan."""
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
    """In the file's own axes and unit."""

    nodes: list[ModelNode]
    unit: float = 1.0  # in metres
    to_y_up: Floats = np.eye(4)


def joined(parts: Sequence[Part]) -> Part:
    firsts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    triangles = [part.triangles + first for part, first in zip(parts, firsts, strict=False)]
    vertices = np.concatenate([np.zeros((0, 3)), *(part.vertices for part in parts)])
    return Part(vertices, np.concatenate([np.zeros((0, 3), np.int64), *triangles]))

"""The one call into a triangulator: `triangle` where it is installed, otherwise `pythoncdt`. Both give the same."""

from functools import cache
from importlib.util import find_spec

import numpy as np

from navmesh.errors import InvalidInputError, MissingDependencyError
from navmesh.geometry.diagonals import in_standard_form
from navmesh.support.arrays import Floats, Ints


def triangulate(points: Floats, segments: Ints) -> Ints:
    """Constrained Delaunay triangles, counter-clockwise, as int32 rows of indices into `points`.

    They cover at least everything that the segments enclose, holes included: the caller drops what it does
    not want. Segments may meet only at their ends. Equal points are merged into the first of them, because
    both libraries crash or hang on those, as they do on NaN.
    """
    if not np.isfinite(points).all():
        raise InvalidInputError("cannot triangulate points that are not finite")
    packed = np.ascontiguousarray(points, np.float64).view(np.complex128).ravel()
    distinct, first, merged = np.unique(packed, return_index=True, return_inverse=True)
    if len(distinct) < 3:
        return np.zeros((0, 3), np.int32)
    ends = np.sort(merged[np.asarray(segments, np.int64).reshape(-1, 2)], axis=1)
    keys = np.unique((ends[:, 0] * len(distinct) + ends[:, 1])[ends[:, 0] != ends[:, 1]])
    edges = np.column_stack(np.divmod(keys, len(distinct)))
    return first[triangulate_distinct(distinct.view(np.float64).reshape(-1, 2), edges)].astype(np.int32)


def triangulate_distinct(points: Floats, segments: Ints) -> Ints:
    """The same, for three or more finite points of which no two are equal, and no segment given twice.

    Each triangle starts at its lowest-numbered corner, and they are in the order of their first two corners.
    """
    found = (_with_triangle if _backend() == "triangle" else _with_pythoncdt)(points, segments)
    return in_standard_form(points, segments, found)


@cache
def _backend() -> str:
    for name in ("triangle", "pythoncdt"):
        if find_spec(name):
            return name
    raise MissingDependencyError("navmesh needs a triangulator: pip install pythoncdt")


def _with_triangle(points: Floats, edges: Ints) -> Ints:
    import triangle

    if len(edges):
        result = triangle.triangulate({"vertices": points, "segments": edges.astype(np.int32)}, "pc")
    else:
        result = triangle.triangulate({"vertices": points})
    if len(result["vertices"]) > len(points):
        raise InvalidInputError("cannot triangulate outlines that cross each other")
    return result.get("triangles", np.zeros((0, 3), np.int32))


def _with_pythoncdt(points: Floats, edges: Ints) -> Ints:
    import pythoncdt

    mesh = pythoncdt.Triangulation(
        pythoncdt.VertexInsertionOrder.AUTO, pythoncdt.IntersectingConstraintEdges.NOT_ALLOWED, 0.0
    )
    mesh.insert_vertices(points)
    try:
        if len(edges):
            mesh.insert_edges(np.ascontiguousarray(edges, np.uintc))
    except RuntimeError as error:
        raise InvalidInputError("cannot triangulate outlines that cross each other") from error
    mesh.erase_super_triangle()
    return np.array(mesh.triangles_array()["vertices"], np.int32).reshape(-1, 3)

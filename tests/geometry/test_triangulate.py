import numpy as np
import pytest
import shapely

from navmesh.errors import InvalidInputError
from navmesh.geometry import triangulate as module

SQUARE = np.array([[0, 0], [4, 0], [4, 4], [0, 4], [0, 0]], float)


@pytest.fixture(params=["triangle", "pythoncdt"])
def triangulate(request, monkeypatch):
    pytest.importorskip(request.param)
    monkeypatch.setattr(module, "_backend", lambda: request.param)
    return module.triangulate


def test_repeated_points_and_segments_are_merged(triangulate):
    triangles = triangulate(SQUARE, [[0, 1], [1, 2], [2, 3], [3, 4], [4, 0], [1, 0]])
    assert shapely.area(shapely.polygons(SQUARE[triangles])).tolist() == [8, 8]
    assert shapely.is_ccw(shapely.linearrings(SQUARE[triangles])).all()


def test_points_in_a_line_give_nothing(triangulate):
    assert len(triangulate(np.array([[0.0, 0], [1, 1], [2, 2]]), [[0, 1]])) == 0


def test_crossing_segments_are_refused(triangulate):
    with pytest.raises(InvalidInputError, match="cross"):
        triangulate(SQUARE, [[0, 2], [1, 3]])

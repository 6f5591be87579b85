import numpy as np
import pytest
from shapely import box

import navmesh as nm


@pytest.mark.parametrize("size", [1e-16, 1e-90, 1e-300])
@pytest.mark.parametrize(
    "build",
    [
        lambda size: nm.from_polygons(box(0, 0, size, size), box(0, 0, size / 2, size / 2)),
        lambda size: nm.from_grid([[1, 0], [1, 1]], cell_size=size),
        lambda size: nm.from_triangles(size * np.array([(0, 0), (1, 0), (0, 1)]), [(0, 1, 2)]),
    ],
)
def test_a_vanishingly_small_level_is_refused(build, size):
    with pytest.raises(nm.InvalidInputError, match=r"scale it up|no polygon with any area"):
        build(size)


@pytest.mark.filterwarnings("error")
def test_a_vanishingly_small_obstacle_gives_no_warning():
    mesh = nm.from_polygons(box(0, 0, 10, 10), box(1e-320, 1e-320, 2e-320, 2e-320))
    assert mesh.to_shapely().area == pytest.approx(100)

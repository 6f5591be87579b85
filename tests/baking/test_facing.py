import numpy as np
import pytest

import navmesh as nm
from navmesh import levels
from navmesh.levels.solid import boxes

SQUARE = np.array([(0, 0, 0), (0, 0, 4), (4, 0, 4), (4, 0, 0)])
UP, DOWN = [(0, 1, 2), (0, 2, 3)], [(2, 1, 0), (3, 2, 0)]


def test_a_floor_that_faces_down_is_named():
    with pytest.warns(nm.NavMeshWarning, match=r"a floor faces down near \(4, 0, 2\)"):
        nm.bake([(SQUARE, UP), (SQUARE + (4, 0, 0), DOWN)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "level",
    [
        [(SQUARE, UP + DOWN), (SQUARE + (4, 0, 0), UP + DOWN)],
        [(SQUARE, UP), (SQUARE + (0, 3, 0), DOWN)],
        [(SQUARE, UP), boxes([[(4, 0, 0), (8, 1, 4)]])],
        levels.two_floors(),
    ],
    ids=["both sides", "ceiling", "box beside a floor", "building"],
)
def test_undersides_are_not_mistaken_for_floors(level):
    assert nm.bake(level).triangle_count > 0

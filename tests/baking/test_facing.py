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


def room(width, depth, ceiling):
    """A room with z up."""
    walls = [
        (0, 0, width, 0.1),
        (0, depth - 0.1, width, depth),
        (0, 0, 0.1, depth),
        (width - 0.1, 0, width, depth),
    ]
    slabs = [((0, 0, z - 0.1), (width, depth, z)) for z in ((0, 2.9) if ceiling else (0,))]
    return boxes(slabs + [((x0, y0, 0), (x1, y1, 2.8)) for x0, y0, x1, y1 in walls])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ceiling", [False, True])
@pytest.mark.parametrize("size", [(12, 9), (4, 4), (5, 30)])
def test_a_room_on_its_side_names_the_up_axis(size, ceiling):
    vertices, faces = room(*size, ceiling)
    with pytest.warns(nm.NavMeshWarning, match="give up='z'"):
        nm.bake((vertices, faces), agent_radius=0.25)
    for up in "yz":
        assert nm.bake((vertices, faces), agent_radius=0.25, up=up).up == up
    assert nm.bake((vertices[:, [1, 2, 0]], faces), agent_radius=0.25).up == "y"


@pytest.mark.filterwarnings("error")
def test_a_tower_is_not_taken_for_a_room_on_its_side():
    floors = [((0, y - 0.2, 0), (8, y, 8)) for y in range(0, 30, 3)]
    walls = [((0, 0, z), (8, 30, z + 0.2)) for z in (0, 7.8)]
    assert nm.bake(boxes(floors + walls)).island_count == 10


def test_ready_triangles_on_their_side_name_the_up_axis(tmp_path):
    (path := tmp_path / "ramp.obj").write_text("v 0 0 0\nv 9 0 0\nv 0 9 1\nf 1 2 3\n")
    with pytest.warns(nm.NavMeshWarning, match="give up='z'"):
        nm.load(path, baked=True)

import numpy as np
import pytest
import shapely
import trimesh

import navmesh as nm
from navmesh import levels


@pytest.mark.parametrize("make", [levels.open_field, levels.rooms, levels.maze, levels.clutter])
def test_a_seed_gives_one_connected_level(make):
    ground = make(seed=3)
    assert isinstance(ground, shapely.Polygon) and ground.is_valid
    assert ground == make(seed=3) and ground != make(seed=4)


def test_a_maze_has_no_loops_and_reaches_every_cell():
    ground = levels.maze(5, corridor=2)
    assert not ground.interiors and ground.area == 25 * 4 + 24 * 2


def test_each_loop_of_a_maze_opens_one_wall():
    ground = levels.maze(5, corridor=2, loops=7)
    assert len(ground.interiors) == 7 and ground.area == 25 * 4 + (24 + 7) * 2
    assert ground.covers(levels.maze(5, corridor=2))


def test_hills_have_the_height_asked_for_and_lengthen_paths():
    heights = levels.hills(seed=2)
    assert heights.shape == (33, 33) and (heights.min(), heights.max()) == pytest.approx((0, 14))
    assert (heights == levels.hills(seed=2)).all() and (heights != levels.hills(seed=3)).any()
    mesh = nm.from_heightmap(heights, 2)
    assert mesh.distance(*mesh.on_ground([(1, 1), (63, 63)])) > 1.01 * 62 * 2**0.5


def test_boxes_face_outward_whichever_corners_are_given():
    solid = trimesh.Trimesh(*levels.boxes([((2, 0, 3), (0, 1, 0))]))
    assert solid.is_watertight and solid.volume == pytest.approx(6)


def test_the_stairs_join_the_two_floors():
    path = nm.bake(levels.two_floors(), agent_radius=0.3).calculate_path((2, 0, 2), (2, 3, 2))
    assert path.status == nm.PathStatus.COMPLETE
    assert np.allclose(path.corners[[0, -1], 1], (0, 3), atol=0.1) and path.corners[:, 0].max() > 18


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (levels.rooms, "door", 14),
        (levels.maze, "count", 0),
        (levels.maze, "loops", 226),
        (levels.hills, "samples", 1),
        (levels.clutter, "seed", -1),
        (levels.boxes, "corners", [1]),
    ],
)
def test_bad_arguments_are_named(make, name, value):
    with pytest.raises(nm.InvalidInputError, match=name):
        make(**{name: value})

import pytest

import navmesh as nm


@pytest.mark.parametrize("up", ["y", "z"])
def test_a_floors_grid_leaves_out_what_stands_at_another_height(up):
    floor, counter = ((0, -1, 0), (10, 0, 10)), ((4, 0, 4), (7, 0.8, 7))
    island, pit = ((12, -1, 0), (15, 0.1, 3)), ((12, -2, 6), (15, -1, 9))
    vertices, faces = nm.levels.boxes([floor, counter, island, pit])
    level = (vertices, faces) if up == "y" else (vertices[:, [0, 2, 1]], faces[:, ::-1])
    mesh = nm.bake(level, up=up, agent_radius=0.2, agent_height=1.5, step_height=0.2)

    def free_at(height):
        free, (left, bottom) = mesh.to_grid(0.1, height=height)
        middles = (1, 1), (5.5, 5.5), (13.5, 1.5), (13.5, 7.5)
        return [free[int((y - bottom) / 0.1), int((x - left) / 0.1)] for x, y in middles]

    assert free_at(0) == [True, False, True, False]
    assert free_at(0.8) == [False, True, False, False]

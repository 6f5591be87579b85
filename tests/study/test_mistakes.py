"""Grids, shapes, solids and meshes, each given where another belongs."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import navmesh as nm
from navmesh import levels
from navmesh.study import GridSearch, TriangleSearch

PASSABLE = np.tile([True, True, False, True], (3, 1))


def on_grid(goal=(1, 2)):
    return GridSearch(PASSABLE).find_path((0, 0), goal)


def on_triangles(mesh, goal=(1, 2)):
    return TriangleSearch(mesh).find_path((0, 0), goal)


@pytest.mark.parametrize(
    ("mistake", "mend"),
    [
        (lambda mesh: mesh.plot(paths=[on_grid()]), r"paths\[0\].*path\.cells \+ 0\.5"),
        (lambda mesh: mesh.plot(paths=on_grid()), r"path\.cells \+ 0\.5"),
        (lambda mesh: mesh.plot(paths=[on_triangles(mesh)]), r"path\.centers"),
        (lambda mesh: mesh.plot(paths=on_grid().cells), "paths is a list"),
        (lambda mesh: mesh.plot(paths=[[(0, 0, 0), (1, 1, 1)]]), r"rows of \(x, y\)"),
        (lambda mesh: mesh.plot(on_grid()), "give paths as paths="),
        (lambda mesh: GridSearch(mesh.to_grid(1)), "unpack it"),
        (lambda mesh: nm.from_grid(mesh.to_grid(1)), "unpack it"),
        (lambda mesh: GridSearch(mesh), r"not a NavMesh.*mesh\.to_grid"),
        (lambda mesh: GridSearch(levels.rooms()), "from_polygons"),
        (lambda mesh: TriangleSearch(PASSABLE), "from_grid"),
        (lambda mesh: nm.bake(levels.rooms()), "use from_polygons"),
        (lambda mesh: nm.bake(PASSABLE), "use from_grid"),
        (lambda mesh: nm.from_polygons(levels.two_floors()), "use bake"),
        (lambda mesh: nm.from_polygons(PASSABLE), "use from_grid"),
    ],
)
def test_the_error_names_the_mend(mistake, mend):
    figures = plt.get_fignums()
    with pytest.raises(nm.InvalidInputError, match=mend):
        mistake(nm.from_grid(PASSABLE))
    assert plt.get_fignums() == figures


@pytest.mark.parametrize(("goal", "found"), [((1, 2), True), ((0, 0), True), ((3, 1), False)])
def test_a_result_is_true_when_a_path_was_found(goal, found):
    assert bool(on_grid(goal)) is bool(on_triangles(nm.from_grid(PASSABLE), goal)) is found

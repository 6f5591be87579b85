"""The kinds of 3D level that a bake takes."""

import numpy as np
import pytest
import trimesh

from navmesh.baking.source import Source
from navmesh.errors import InvalidInputError
from navmesh.formats.models.level import as_sources

FLOOR = [(0, 0, 0), (0, 0, 1), (1, 0, 0)], [(0, 1, 2)]


def corners(level):
    return np.concatenate([source.geometry[0][source.geometry[1]] for source in as_sources(level)])


def test_every_kind_of_level_gives_the_same_faces(tmp_path):
    file = tmp_path / "floor.obj"
    file.write_text("v 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3\n")
    mesh, arrays = trimesh.Trimesh(*FLOOR, process=False), tuple(map(np.array, FLOOR))
    for level in (FLOOR, list(FLOOR), arrays, file, str(file), mesh, trimesh.Scene(mesh), Source(file)):
        assert corners(level).tolist() == [[list(point) for point in FLOOR[0]]]
        for pair in ([level, level], (level, FLOOR), iter([[level], level])):
            assert len(corners(pair)) == 2


def test_sources_nest():
    moved, doubled = np.eye(4), np.diag([2, 2, 2, 1])
    moved[0, 3] = 5
    inner = [Source(FLOOR, area=3, transform=moved), Source(FLOOR, generate_links=False)]
    kept, replaced = as_sources(Source(inner, transform=doubled)), as_sources(Source(inner, area=7))
    assert [(source.area, source.generate_links) for source in kept] == [(3, True), (0, False)]
    assert [source.area for source in replaced] == [7, 7]
    assert corners(kept)[0, :, 0].tolist() == [10, 10, 12]


def test_a_mirrored_floor_still_faces_up():
    ((a, b, c),) = corners(Source(FLOOR, transform=np.diag([-1, 1, 1, 1])))
    assert np.cross(b - a, c - a)[1] > 0


@pytest.mark.parametrize(
    ("level", "words"),
    [
        (None, "must be a file"),
        (np.zeros((3, 3)), "must be a file"),
        ([FLOOR, FLOOR, 3], r"level\[2\]"),
        ((FLOOR[0], [(0, 1, 3)]), "out of range"),
        ((FLOOR[0], [(0, 1, 2, 0)]), "rows of 3"),
        (Source(([(0, 0, np.nan)] * 3, FLOOR[1]), name="roof"), "roof.*finite"),
        (([(0, 0), (0, 1), (1, 0)], FLOOR[1]), r"\(x, y, z\)"),
    ],
)
def test_a_wrong_level_is_named(level, words):
    with pytest.raises(InvalidInputError, match=words):
        as_sources(level)

"""Reading Unity's baked NavMesh.asset files."""

import json

import numpy as np
import pytest

import navmesh as nm
from benchmarks.files import unity_overlap
from navmesh.formats.unity.asset import read_asset
from tests.formats import samples

HALF = 0.5**0.5


@pytest.mark.parametrize("version", [14, 15, 17, 21, 22, "text"])
def test_every_container_gives_the_same_mesh(write, version):
    path = write(
        "NavMesh.asset", samples.unity_text() if version == "text" else samples.unity_binary(version)
    )
    settings = nm.load(path).settings
    assert (settings.agent_radius, settings.agent_height, settings.step_height) == (0.3, 1.8, 0.4)
    assert (settings.voxel_size, settings.tile_size) == (0.1, 256)

    mesh = nm.load(path)
    assert set(mesh.calculate_triangulation().areas) == {0, 3, 4}
    assert mesh.sample_position((2, 1.2, 2)).position == pytest.approx((2, 1, 2))
    for z in (0.5, 3):  # the seam has a T-junction, a rounding error and a step
        assert np.delete(mesh.calculate_path((1, 0.3, z), (7, 0.6, z)).corners, 1, axis=1) == pytest.approx(
            np.array([(1, z), (7, z)])
        )
    over = mesh.calculate_path((5, 0.6, 2), (12, 0, 2))
    assert over.status == nm.PathStatus.COMPLETE and over.links[0][1].area == nm.JUMP
    assert mesh.calculate_path((12, 0, 2), (5, 0.6, 2)).status == nm.PathStatus.PARTIAL


def test_unitys_polygons_are_kept(write):
    surface = read_asset(write("a.asset", samples.unity_binary())).data.tile
    assert np.bincount(surface.polygons).tolist() == [3, 2, 2, 2]
    assert np.bincount(surface.detail.polygons).tolist() == [4, 2, 2, 2]


@pytest.mark.parametrize(
    ("rotation", "start", "goal"),
    [
        ((0, HALF, 0, HALF), (103, 20.3, -1), (103, 20.6, -7)),
        ((-HALF, 0, 0, HALF), (101, 23, -0.3), (107, 23, -0.6)),  # as 2D games turn it
        ((HALF, 0, 0, HALF), (101, 17, 0.3), (107, 17, 0.6)),
        ((0, 0, 0.05, 0.99875), (101, 20.4, 3), (106.9, 21.3, 3)),
    ],
)
def test_the_pose_is_applied_from_the_file_or_the_caller(write, rotation, start, goal):
    stored = nm.load(write("a.asset", samples.unity_binary(22, rotation, (100, 20, 0))))
    given = nm.load(write("b.asset", samples.unity_text()), rotation=rotation, position=(100, 20, 0))
    for mesh in (stored, given):
        path = mesh.calculate_path(start, goal)
        assert path.status == nm.PathStatus.COMPLETE
        assert path.corners == pytest.approx(np.array([start, goal]), abs=0.25)


def test_floors_that_cross_one_seam_stay_apart(write):
    def tile(left, side):
        corners = [(x, y, z) for y in (0, 2) for x, z in ((left, 0), (left, 4), (left + 4, 4), (left + 4, 0))]
        return samples.unity_tile(corners, [((0, 1, 2, 3), side, 0), ((4, 5, 6, 7), side, 0)])

    tiles = [tile(0, (0, 0, 0x8000, 0)), tile(4, (0x8004, 0, 0, 0))]
    mesh = nm.load(write("a.asset", samples.unity_binary(bakes=[tiles])))
    islands = [mesh.island_at((x, y, 2)) for y in (0, 2) for x in (1, 7)]
    assert islands[0] == islands[1] != islands[2] == islands[3]


@pytest.mark.parametrize(("near", "far", "islands"), [(0, 3, 1), (2, 3, 2)])
def test_a_seam_joins_if_one_end_is_level(write, near, far, islands):
    corners = [(4, near, 0), (4, far, 4), (8, far, 4), (8, near, 0)]
    tiles = [samples.unity_tiles()[0], samples.unity_tile(corners, [((0, 1, 2, 3), (0x8004, 0, 0, 0), 0)])]
    assert nm.load(write("a.asset", samples.unity_binary(bakes=[tiles]))).island_count == islands


@pytest.mark.parametrize("version", [15, 17, 22])
def test_a_file_of_several_bakes(write, version):
    tiles = samples.unity_tiles()
    path = write("a.asset", samples.unity_binary(version, bakes=[[], tiles[:1], tiles[3:]]))
    with pytest.warns(nm.NavMeshWarning, match="object_id"):
        assert set(read_asset(path).data.tile.areas) == {4}
    assert set(read_asset(path, object_id=23800001).data.tile.areas) == {0}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (samples.unity_binary()[:-40], "cut short"),
        (samples.unity_binary(9), "before Unity 5"),
        (samples.unity_binary(23), "version 23"),
        (samples.unity_binary(bakes=[[]]), "no polygons"),
        (samples.unity_binary().replace(b"VAND\x10", b"VAND\x11"), "version .17."),
        (samples.unity_text().replace("!u!238", "!u!114"), "no NavMeshData"),
        (samples.unity_text()[:900], "not valid"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=range(8),
)
def test_other_files_are_refused(write, content, message):
    with pytest.raises(nm.FileFormatError, match=message):
        read_asset(write("a.asset", content))


def test_real_bakes_match_unitys_surface_and_links(data):
    folders = sorted((data / "unity").iterdir())
    assert len(folders) >= 10
    for folder in folders:
        # The reference has ramps where a height mesh gives steps.
        least = 0.998 if nm.load(folder / "NavMesh.asset").settings.height_mesh else 0.999
        assert unity_overlap(folder, samples=4000) >= least, folder.name
        links = json.loads((folder / "settings.json").read_text())["links"]
        assert len(read_asset(folder / "NavMesh.asset").data.links) == len(links)


def test_paths_cross_the_seams_of_real_bakes(data):
    for name in ("maze_r050", "trees_r025", "huge_ramps_drop"):
        mesh = nm.load(data / "unity" / name / "NavMesh.asset")
        reference = nm.load(data / "unity" / name / "unity_navmesh.obj", baked=True, step_height=0.75)
        assert mesh.island_count == reference.island_count
        points = mesh.random_points(40, seed=0, island=mesh.island_at(mesh.random_points(1, seed=0)[0]))
        assert np.ptp(np.floor(points[:, ::2] / (256 * mesh.settings.voxel_size)), axis=0).any()
        for method in ("astar", "unity"):
            assert not mesh.calculate_paths(points[:20], points[20:], method=method).status.any()

"""What a mesh remembers through each kind of file."""

import pickle
import warnings

import numpy as np
import pytest
import shapely
import trimesh

import navmesh as nm
from navmesh import levels

MAP = "type octile\nheight 2\nwidth 3\nmap\n..@\n...\n"


@pytest.fixture(scope="module")
def baked():
    mesh = nm.bake(levels.two_floors(), agent_radius=0.3)
    start, end, hole = mesh.random_points(3, seed=0)
    mesh.add_link(start, end, name="ladder")
    mesh.add_obstacle(nm.Box(hole, (0.5, 1, 0.5)))
    mesh.left_handed = True
    return mesh


def assert_same(mesh, other):
    for ours, theirs in zip(mesh.calculate_triangulation(), other.calculate_triangulation(), strict=True):
        assert np.array_equal(ours, theirs)
    for name in ("up", "agent_radius", "settings", "left_handed", "y_down"):
        assert getattr(mesh, name) == getattr(other, name)
    assert (repr(mesh.links), len(mesh.obstacles)) == (repr(other.links), len(other.obstacles))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".obj", ".glb"])
def test_an_export_opens_as_the_same_mesh(baked, tmp_path, suffix):
    flat = nm.from_polygons(shapely.box(0, 0, 10, 10), shapely.LineString([(5, 0), (5, 8)]))
    for mesh in (baked, flat):
        mesh.save(path := tmp_path / f"mesh{suffix}")
        assert_same(nm.load(path), mesh)
        faces = sum(len(part.faces) for part in trimesh.load_scene(path, process=False).geometry.values())
        assert faces == len(mesh.calculate_triangulation(detail=True).triangles)


def test_an_obj_export_survives_other_line_ends_and_encodings(baked, tmp_path, write):
    baked.save(path := tmp_path / "mesh.obj")
    assert_same(nm.load(write("windows.obj", path.read_text().replace("\n", "\r\n").encode("utf-16"))), baked)


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
def test_an_export_is_never_baked_again_in_silence(baked, tmp_path, suffix):
    baked.save(path := tmp_path / f"mesh{suffix}")
    for bake in (nm.load, nm.bake):
        with pytest.warns(nm.NavMeshWarning, match="baking it again shrinks it"):
            assert bake(path, agent_radius=0.4).agent_radius == 0.4


def test_an_edited_export_gives_its_triangles(baked, tmp_path, write):
    baked.save(path := tmp_path / "mesh.obj")
    edited = path.read_text() + "v 90 0 0\nv 90 0 1\nv 91 0 0\nf -3 -2 -1\n"
    with pytest.warns(nm.NavMeshWarning, match="changed after it was saved"):
        mesh = nm.load(write("edited.obj", edited))
    # The export of a left-handed mesh has x mirrored, so the new face is mirrored back with the rest.
    assert (mesh.bounds[0, 0], mesh.agent_radius, mesh.island_count) == (-91, 0.3, baked.island_count + 1)
    with pytest.raises(nm.FileFormatError, match="not valid exported navmesh"):
        nm.load(write("cut.obj", path.read_text()[:-100]))


@pytest.mark.parametrize("suffix", [".navmesh", ".geojson", ".obj", ".glb"])
def test_row_0_stays_at_the_top(write, tmp_path, suffix):
    from matplotlib.figure import Figure

    nm.load(write("level.map", MAP)).save(path := tmp_path / f"mesh{suffix}")
    for mesh in (
        nm.load(path),
        nm.load(path, bounds=((0, 0), (2, 2))),
        pickle.loads(pickle.dumps(nm.load(path))),
    ):
        assert (mesh.y_down, mesh.left_handed) == (True, False)
    ax = Figure().add_subplot()
    assert [mesh.plot(ax).yaxis_inverted() for _ in range(2)] == [True, True]


def test_each_flag_is_for_its_own_dimension(baked):
    flat = nm.from_polygons(shapely.box(0, 0, 1, 1))
    assert not flat.y_down
    with pytest.raises(nm.InvalidInputError, match="left_handed is for 3D"):
        flat.left_handed = True
    baked.y_down = False
    assert baked.left_handed


def test_unitys_assets_are_left_handed(data, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        nm.load(min((data / "unity").rglob("*.asset"))).save(path := tmp_path / "mesh.navmesh")
    assert nm.load(path).left_handed

import pytest
import shapely

import navmesh as nm
from navmesh.formats.models.level import as_sources, read_sources
from tests.formats import samples


@pytest.fixture
def folder(tmp_path):
    for name, text in {"a.obj": samples.OBJ, "a.map": samples.MAP, "a.json": "[]", "a.wkt": ""}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "folder.obj").mkdir()
    return tmp_path


def test_a_3d_level_is_baked_with_the_options_and_can_be_rebaked_after_saving(folder):
    calls = []
    options = {
        "agent_radius": 0.3,
        "area_by_name": {"Hall": 4},
        "progress": lambda *counts: calls.append(counts),
    }
    nm.load(str(folder / "a.obj"), **options).save(folder / "a.navmesh")
    mesh = nm.load(folder / "a.navmesh")
    assert calls[-1][0] == calls[-1][1] and mesh.settings.agent_radius == 0.3
    assert set(mesh.calculate_triangulation().areas) == {3, 4}
    mesh.rebake(read_sources(folder / "a.obj"))
    assert set(mesh.calculate_triangulation().areas) == {0, 3}


def test_a_bake_remembers_how_its_file_was_read(folder):
    rules = {"Stone": 5, "Hall": 4}
    nm.load(folder / "a.obj", scale=2, exclude="Pond", area_by_name=rules).save(folder / "a.navmesh")
    options = nm.load(folder / "a.navmesh")._world.data.recipe.file_options
    (hall,) = as_sources([nm.Source(folder / "a.obj")], options=options)
    assert (hall.area, hall.geometry[0].max()) == (4, 8)


def test_2d_files_take_a_radius_and_areas(folder):
    mesh = nm.load(folder / "a.map", agent_radius=0.25, areas=[(shapely.box(0, 0, 9, 9), 5)])
    assert mesh.bounds.ravel() == pytest.approx([0.25, 0.25, 3.75, 2.75])
    assert set(mesh.calculate_triangulation().areas) == {5}


@pytest.mark.parametrize(
    ("name", "options", "error", "words"),
    [
        ("a.obj", {"radius": 1}, nm.InvalidInputError, "did you mean agent_radius"),
        ("a.obj", {"baked": True, "max_slope": 9}, nm.InvalidInputError, "max_slope does not apply"),
        ("a.asset", {"agent_radius": 1}, nm.InvalidInputError, "already baked"),
        ("a.obj", {"area_by_name": {"Hall": 40}}, nm.InvalidInputError, "at most 31"),
        ("missing.map", {}, nm.FileAccessError, "missing.map"),
        ("folder.obj", {}, nm.FileAccessError, "a folder"),
        ("a.wkt", {}, nm.FileFormatError, "empty"),
        ("a.json", {}, nm.FileFormatError, "neither GeoJSON nor"),
        ("a.txt", {}, nm.FileFormatError, "These can be read"),
    ],
)
def test_faults(folder, name, options, error, words):
    with pytest.raises(error, match=words):
        nm.load(folder / name, **options)


def test_a_path_must_be_a_file_name():
    with pytest.raises(nm.InvalidInputError, match="file name"):
        nm.load(None)

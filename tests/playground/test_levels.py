import pytest
import trimesh

import navmesh as nm
from navmesh import levels
from navmesh.playground import reports
from navmesh.playground.levels import DEMOS, as_level, demo_level
from navmesh.playground.sandbox import Sandbox
from tests.playground.scenes import PILLAR, Scene


@pytest.mark.parametrize("name", DEMOS)
def test_every_demo_builds_with_its_sliders_in_range(name):
    level = demo_level(name, {})
    assert level.build({}).agent_radius == 0.3
    sliders = [setting for setting in level.settings if not isinstance(setting.value, bool)]
    assert all(low <= value <= high for _, value, low, high, _ in sliders)


def test_a_3d_file_is_read_and_baked_with_its_options(tmp_path):
    vertices, faces = levels.two_floors()
    trimesh.Trimesh(vertices * 100, faces).export(tmp_path / "house.stl")
    level = as_level(tmp_path / "house.stl", {"scale": 0.01, "agent_radius": 0.4, "voxel_size": 0.2})
    assert level.bounds[1] == pytest.approx((24, 5.5, 16))
    assert level.build({"max_slope": 30}).settings == nm.BakeSettings(0.4, max_slope=30, voxel_size=0.2)
    assert level.build({"voxel_size": 0}).settings.voxel_size is None


def test_the_page_shows_the_warnings_of_the_last_bake():
    scene = Scene()
    scene.sandbox.rebuild({"step_height": 0.05})
    assert "too low for slopes" in reports.warnings(scene.sandbox)
    scene.sandbox.rebuild({"step_height": 0.75})
    assert reports.warnings(scene.sandbox) == ""


def test_a_2d_file_shows_its_whole_floor_under_the_mesh(tmp_path):
    (tmp_path / "pillar.wkt").write_text(PILLAR.wkt)
    scene = Scene(tmp_path / "pillar.wkt", agent_radius=1)
    assert scene.area(scene.figures("level")["floor"]) == pytest.approx(90)
    assert scene.mesh.bounds[0] == pytest.approx((1, 1), abs=0.02)


def test_a_ready_mesh_has_no_sliders_and_takes_no_settings(tmp_path):
    mesh = nm.from_polygons(PILLAR)
    mesh.save(tmp_path / "pillar.navmesh")
    assert as_level(tmp_path / "pillar.navmesh", {}).settings == ()
    assert as_level(mesh, {}).build({}) is mesh
    for level in (mesh, tmp_path / "pillar.navmesh", PILLAR):
        with pytest.raises(nm.InvalidInputError, match="max_slope does not apply"):
            as_level(level, {"max_slope": 30})


def test_a_unity_asset_draws(data):
    scene = Scene(data / "unity" / "stairs_two_floors" / "NavMesh.asset")
    assert scene.picture.stage_names == ("Triangles", "Navmesh")
    assert scene.figures("level") == {}
    assert scene.area(scene.figures("ground")["edges"]) > scene.mesh.to_shapely().area


def test_a_map_whose_y_runs_down_has_its_first_row_at_the_top(tmp_path):
    (tmp_path / "a.map").write_text("type octile\nheight 3\nwidth 4\nmap\n....\n....\n....\n")
    space = Sandbox(as_level(tmp_path / "a.map", {})).space
    assert space.to_scene((0, 0)) == pytest.approx((-8, 6, 0))
    assert space.to_level(space.to_scene((1, 2))) == pytest.approx((1, 2))

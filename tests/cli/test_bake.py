import json

import trimesh
import typer
from typer.testing import CliRunner

import navmesh as nm
from navmesh.cli.bake import bake
from navmesh.levels import two_floors


def test_bake_writes_a_mesh_with_the_settings_given(tmp_path):
    level, app = tmp_path / "house.obj", typer.Typer()
    trimesh.Trimesh(*two_floors(), process=False).export(level)
    app.command()(bake)
    result = CliRunner().invoke(app, [str(level), "--agent-radius", "0.3", "--drop-height", "4", "--json"])
    summary, saved = json.loads(result.stdout), nm.load(tmp_path / "house.navmesh")
    expected = nm.bake(two_floors(), agent_radius=0.3, drop_height=4)
    assert summary["triangles"] == len(expected.calculate_triangulation().triangles)
    assert summary["links"] == len(saved.links) == len(expected.links) > 0

    result = CliRunner().invoke(app, [str(level), "-o", str(tmp_path / "other.navmesh"), "--workers", "1"])
    assert "other.navmesh" in result.stdout and (tmp_path / "other.navmesh").exists()

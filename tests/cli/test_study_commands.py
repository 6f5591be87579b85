import html
import json
import re

import pytest
import shapely
import trimesh
from PIL import Image

import navmesh as nm
from navmesh import levels
from navmesh.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pillar.wkt").write_text((shapely.box(0, 0, 10, 10) - shapely.box(4, 2, 6, 7)).wkt)
    return tmp_path


def run_json(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_demo_climbs_the_stairs_on_both_maps(capsys):
    result = run_json(capsys, "demo")
    mesh, grid = result["navmesh"], result["grid"]
    assert 45 < mesh["length"] < grid["length"] < 1.1 * mesh["length"]
    assert mesh["length"] < result["straightened_jps_plus"]["length"] < result["jps_plus"]["length"]
    assert mesh["expanded"] < grid["expanded"] and Image.open("demo.png").width > 1000


def test_explain_ends_on_the_taut_path(capsys):
    result = run_json(capsys, "explain", "pillar.wkt", "--from", "1,8", "--to", "9,5", "-o", "a.gif")
    assert result["length"] == pytest.approx(26**0.5 + 13**0.5)
    assert 4 <= Image.open("a.gif").n_frames <= result["frames"]


def test_explain_shows_a_search_that_fails(capsys, folder):
    (folder / "apart.wkt").write_text((shapely.box(0, 0, 10, 10) - shapely.box(4, 0, 6, 10)).wkt)
    result = run_json(capsys, "explain", "apart.wkt", "--from", "1,5", "--to", "9,5")
    assert not result["found"] and result["length"] is None and (folder / "explain.gif").exists()


def test_the_terminal_and_the_page_open_a_verdict_and_say_which_level_was_used(capsys, folder):
    nm.load("pillar.wkt").save("a&b.navmesh")
    assert main(["study", "a&b.navmesh", "--only", "voxels", "--only", "detours", "-o", "out.html"]) == 0
    printed, page = capsys.readouterr(), (folder / "out.html").read_text("utf-8")
    numbers = json.loads((folder / "out.json").read_text())
    why = "Measured on a built-in level (a hall of doorways), because a&b is a finished mesh"
    assert why in printed.out and html.escape(why) in page and "a&b" not in page
    assert "[2/2]" in printed.err and re.findall(r'src="(\w+):', page) == ["data"] * 2
    assert [finding["used_stand_in"] for finding in numbers["findings"].values()] == [False, True]
    first, last = numbers["verdict"]
    assert first in printed.out and page.index(html.escape(first)) < page.index("<h2")
    assert "Voxels close doorways" in last and "closes" not in first


def test_a_loads_warning_is_printed_once(capsys, folder):
    vertices, faces = levels.boxes([((0, -1, 0), (12, 0, 12)), ((4, 0, 4), (6, 3, 8))])
    trimesh.Trimesh(vertices, faces).export("room.obj")
    assert main(["study", "room.obj", "--step-height", "2.5", "--only", "grids", "--only", "radii"]) == 0
    warned = [line for line in capsys.readouterr().err.splitlines() if "warning" in line]
    assert len(warned) == len(set(warned)) > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("demo -o demo.txt", ".png"),
        ("explain pillar.wkt --from 1,5 --to 90,5", "off the mesh, whose bounds are (0, 0) to (10, 10)"),
        ("explain pillar.wkt --from 1,5 --to 9,5 --algorithm jps", "algorithm"),
        ("study --only everything", "only"),
        ("study --radius 1", "level files"),
        ("study -o nowhere/report.html", "no folder"),
        ("study level.json -o level.html", "also the input"),
    ],
)
def test_faults_name_their_cause(capsys, folder, arguments, cause):
    (folder / "level.json").write_text("{}")
    assert main(arguments.split()) == 1
    assert cause in capsys.readouterr().err and (folder / "level.json").read_text() == "{}"

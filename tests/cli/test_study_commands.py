import json
import re

import pytest
import shapely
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
    assert mesh["expanded"] < grid["expanded"] and Image.open("demo.png").width > 1000


def test_explain_ends_on_the_taut_path(capsys):
    result = run_json(capsys, "explain", "pillar.wkt", "--from", "1,8", "--to", "9,5", "-o", "a.gif")
    assert result["length"] == pytest.approx(26**0.5 + 13**0.5)
    assert 4 <= Image.open("a.gif").n_frames <= result["frames"]


def test_explain_shows_a_search_that_fails(capsys, folder):
    (folder / "apart.wkt").write_text((shapely.box(0, 0, 10, 10) - shapely.box(4, 0, 6, 10)).wkt)
    result = run_json(capsys, "explain", "apart.wkt", "--from", "1,5", "--to", "9,5")
    assert not result["found"] and result["length"] is None and (folder / "explain.gif").exists()


def test_the_study_writes_a_whole_page_and_its_numbers(capsys, folder, monkeypatch):
    monkeypatch.setattr("navmesh.study.experiments.movers._TRIALS", 1)
    monkeypatch.setattr("navmesh.study.experiments.doors._WIDTHS", (3.0,))
    monkeypatch.setattr("navmesh.study.experiments.grids._CELL_SCALES", (1,))
    assert main(["study", "-o", "out.html"]) == 0
    assert "[9/9]" in capsys.readouterr().err
    page, findings = (
        (folder / "out.html").read_text("utf-8"),
        json.loads((folder / "out.json").read_text())["findings"],
    )
    assert re.findall(r'src="(\w+):', page) == ["data"] * 9
    assert not re.search(
        r"\b(nan|inf)\b", " ".join(text for one in findings.values() for text in one["verdicts"])
    )

    def rows(name, **wanted):
        every = [row for table in findings[name]["tables"].values() for row in table]
        return [row for row in every if wanted.items() <= row.items()]

    assert rows("searches", promise_kept=True) and not rows("searches", promise_kept=False)
    assert all(row["percent_over_shortest"] >= 0 for row in rows("grids", map="navmesh"))
    assert rows("detours", level="maze", method="unity")[0]["worst_percent"] == 0
    assert rows("funnel", level="all")[0]["percent_saved"] > 0
    assert (
        rows("voxels", build="from_polygons")[0]["doorways_closed"]
        == 0
        < rows("voxels")[0]["doorways_closed"]
    )
    assert all(row["passed_wrongly_with_filter"] == 0 for row in rows("radii"))
    assert [rows("obstacles", obstacle=name)[0]["arrived"] for name in ("does not carve", "carves")] == [
        0,
        12,
    ]
    assert all(row["arrived"] == row["agents"] for row in rows("doors", rule="one-way doors"))


def test_stacked_floors_get_no_grid_and_names_are_escaped(capsys, folder):
    nm.bake(levels.two_floors()).save("a&b.navmesh")
    findings = run_json(capsys, "study", "a&b.navmesh", "--only", "grids", "--only", "searches")["findings"]
    assert "floors stack" in findings["grids"]["verdicts"][0]
    assert list(findings["searches"]["tables"]) == ["On the triangles"]
    assert "a&b" not in (folder / "report.html").read_text("utf-8")


def test_unitys_own_meshes_are_named_as_such(data):
    report = nm.study.run_study([data / "unity" / "maze_r050" / "NavMesh.asset"], only="funnel")
    assert "Unity's own meshes" in report.findings[0].source


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("demo -o demo.txt", ".png"),
        ("explain pillar.wkt --from 1,5 --to 90,5", "goal is off the mesh"),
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

import json
import re

import pytest
import shapely
from PIL import Image

import navmesh as nm
from navmesh import levels
from navmesh.cli import main
from navmesh.study.experiments import grids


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
    assert "[10/10]" in capsys.readouterr().err
    page, findings = (
        (folder / "out.html").read_text("utf-8"),
        json.loads((folder / "out.json").read_text())["findings"],
    )
    assert re.findall(r'src="(\w+):', page) == ["data"] * 10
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
    assert findings["radii"]["verdicts"][1].endswith(
        "never lets an agent through a doorway that is too narrow."
    )
    assert all(rows("obstacles", obstacle=name)[0]["arrived"] == 12 for name in ("does not carve", "carves"))
    assert all(row["arrived"] == row["agents"] for row in rows("doors", rule="one-way doors"))


def test_stacked_floors_get_no_grid_and_names_are_escaped(capsys, folder):
    nm.bake(levels.two_floors()).save("a&b.navmesh")
    findings = run_json(capsys, "study", "a&b.navmesh", "--only", "grids", "--only", "searches")["findings"]
    assert "floors stack" in findings["grids"]["verdicts"][0]
    assert list(findings["searches"]["tables"]) == ["On the triangles"]
    assert "a&b" not in (folder / "report.html").read_text("utf-8")


def test_verdicts_on_one_tiny_level_read_well(capsys, folder):
    (folder / "one.wkt").write_text("POLYGON ((0 0, 9 0, 0 9, 0 0))")
    only = ("--only", "searches", "--only", "grids", "--only", "funnel")
    findings = run_json(capsys, "study", "one.wkt", *only)["findings"]
    searches, duels, funnel = (finding["verdicts"] for finding in findings.values())
    assert searches[1].startswith("On the grid with cells of 0.125, ")
    assert searches[-1].startswith("On the triangles, A* expands 1 node and ")
    assert all("with cells of 0.125)" in verdict for verdict in duels if " wins on " in verdict)
    assert "Turns: the mesh wins on one (0 against 1, with cells of 0.125)." in duels
    assert funnel == ["The funnel takes 0.0% off a path on average, and cuts the turns from 0.0 to 0.0."]


def test_a_grids_faults_name_their_count_and_cell_size():
    row = {"level": "plain", "map": "grid", "cell_size": 2.0, "no_path": 38, "too_short": 0}
    assert grids._verdicts({}, [row])[-1].endswith("lost the way: 38 on plain with cells of 2.")


def test_the_studys_maps_look_like_a_level_whose_y_runs_down(folder):
    (folder / "a.map").write_text("type octile\nheight 3\nwidth 4\nmap\n.@..\n.@..\n....\n")
    searches, detours, funnel = nm.study.run_study("a.map", only=["searches", "detours", "funnel"]).findings
    maps = [*searches.figure.axes, detours.figure.axes[1], funnel.figure.axes[0]]
    assert all(ax.yaxis_inverted() for ax in maps)


def test_unitys_own_meshes_are_named_as_such(data):
    report = nm.study.run_study([data / "unity" / "maze_r050" / "NavMesh.asset"], only="funnel")
    assert "Unity's own meshes (maze_r050)" in report.findings[0].source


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

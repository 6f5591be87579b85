import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from navmesh.cli import main
from tests.formats import samples

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line among the sample files, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    for name, content in {**samples.every_sample(), "pairs.csv": samples.QUERIES}.items():
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    def run(line):
        status, (out, err) = main(line.split()), capsys.readouterr()
        return status, out, "".join(row for row in err.splitlines(True) if "compiling kernels" not in row)

    return run


def test_one_path_as_text_json_and_picture(run):
    status, out, _ = run("path level.geojson --from 1,5 --to 9,5 --plot a.png")
    assert status == 0 and "complete" in out and "9.211" in out and "\n  4,7\n" in out
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    record = json.loads(run("path level.geojson --from 1,5 --to 9,5 --json")[1])
    assert record["corners"] == [[1, 5], [4, 7], [6, 7], [9, 5]]
    record = json.loads(run("path level.geojson --from 1,5 --to=-90,5 --json")[1])
    assert (record["status"], record["length"]) == ("invalid", None) and "off the mesh" in record["reason"]


def test_costs_and_avoided_areas(run):
    assert json.loads(run("path level.geojson --from 1,9 --to 2,9 --cost 3=5 --json")[1])["cost"] == 5
    assert "a link starts here" in run("path new.asset --from 5,0.6,2 --to 12,0,2")[1]
    assert "partial" in run("path new.asset --from 5,0.6,2 --to 12,0,2 --avoid jump")[1]


def test_clearance_widens_paths_on_a_ready_mesh(run):
    Path("a.wkt").write_text("POLYGON ((0 0, 10 0, 10 10, 0 10, 0 0), (4 1, 6 1, 6 9, 4 9, 4 1))")
    assert run("convert a.wkt a.navmesh")[0] == 0
    line = "path a.navmesh --from 2,5 --to 8,5 --json"
    assert "navmesh path --clearance" in run(f"{line} --radius 0.3")[2]
    fits, too_wide = (json.loads(run(f"{line} --clearance {radius}")[1]) for radius in (0.3, 0.6))
    assert (fits["status"], too_wide["status"]) == ("complete", "partial")
    assert max(abs(y - 5) for _, y in fits["corners"]) == pytest.approx(4.3, abs=0.01)


def test_an_end_off_the_mesh_shows_the_bounds(run):
    Path("far.csv").write_text("0.5,0.5,90,90\n0.5,0.5,80,80\n")
    bounds = "bounds are 0,0 to 4,3\n"
    assert run("path level.map --from 0.5,0.5 --to 90,90")[1].endswith(bounds)
    assert run("path level.map --queries far.csv")[1].count(bounds) == 1
    assert run("path level.map --queries far.csv --json")[2].endswith(bounds)
    assert "bounds" not in run("path level.map --from 0.5,0.5 --to 0.5,1")[1]


@pytest.mark.parametrize(
    ("level", "y_down"),
    [
        ("map.pgm", True),
        ("level.map", True),
        ("tiled.json", True),
        ("map.yaml", False),
        ("level.geojson", False),
    ],
)
def test_a_plot_looks_like_its_level(run, monkeypatch, level, y_down):
    Path("tiled.json").write_text(samples.tmj())
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    assert run(f"path {level} --from 0,0 --to 1,1 --plot a.png")[0] == 0
    assert figures[0].axes[0].yaxis_inverted() == y_down


def test_specks_can_be_cleared(run):
    assert json.loads(run("info map.yaml --min-obstacle-area 0.6 --json")[1])["ground"] == 1.5


def test_a_batch(run):
    assert [
        record["name"] for record in json.loads(run("path level.geojson --queries pairs.csv --json")[1])
    ] == ["first", "second"]
    assert (
        run("path level.geojson --queries pairs.csv -o out.csv --workers 2")[1]
        == "2 paths: 2 complete, 0 partial, 0 invalid\n"
    )
    assert Path("out.csv").read_text().startswith("path,name,status")
    Path("a.scen").write_text("version 1\n" + "0 level.map 4 3 0 0 0 2 2\n" * 300)
    records = json.loads(run("path level.map --queries a.scen --cell-size 2 --json")[1])
    assert [record["corners"] for record in records] == [[[1, 1], [1, 5]]] * 300


def test_names_cannot_drive_the_terminal(run):
    Path("pairs.csv").write_text(samples.QUERIES.replace("first", "\x1b[2J[bold]"))
    assert "\\x1b[2J[bold]" in run("path level.geojson --queries pairs.csv")[1]


def test_info_and_convert(run):
    assert run("convert level.obj a.navmesh --baked --area sto*=6 --exclude pond --scale 2")[0] == 0
    facts = json.loads(run("info a.navmesh --json")[1])
    assert (facts["islands"], facts["bounds"]) == (1, [[0, 0, 0], [8, 0, 8]])
    assert facts["areas"] == [{"index": 6, "name": None, "cost": 1, "ground": 48}]
    words = " ".join(run("info new.asset")[1].split())
    assert "islands 2" in words and "links 1 jump" in words and "agent radius 0.3" in words


def test_a_warning_is_one_line(run):
    status, _, err = run("info level.obj --baked --exclude Pnod")
    assert (
        status == 0
        and err.startswith("navmesh: warning: level.obj: nothing is named")
        and err.count("\n") == 1
    )


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("info missing.obj", 1, "cannot read missing.obj"),
        ("info level.fbx", 1, "cannot read level.fbx"),
        ("info level.map --max-slope 3", 1, "does not apply"),
        ("info level.map --radius 9", 1, "level.map"),
        ("info level.map --radius wide", 2, "--radius"),
        ("path level.map --from 1,1", 2, "--to"),
        ("path level.map --from -20 -10 --to 9 6", 2, "write --from=-20,-10 "),
        ("explain level.map --from 1,1 --to=1.5, 2e1, -.5", 2, "write --to=1.5,2e1,-.5 "),
        ("info --origin 1 2 level.map", 2, "write --origin=1,2 "),
        ("path level.map --from 1,1 --to 2,2 --clearance -1", 1, "--clearance must be at least 0"),
        ("path level.map --from 1;1 --to 2,2", 1, "--from must be numbers"),
        ("path level.map --from 1,1 --to 2,2,2", 1, "--to must be (x, y)"),
        ("path level.map --from 1,1 --to 2,2 --avoid lava", 1, "no area 'lava'"),
        ("path level.map --queries pairs.csv -o pairs.csv", 1, "also the input"),
        ("convert level.obj level.obj", 1, "also the input"),
        ("convert level.map a.dwg", 1, "must end in"),
        ("frobnicate", 2, "frobnicate"),
    ],
)
def test_a_fault_is_one_line(run, line, status, words):
    found, out, err = run(line)
    assert (found, out, err.count("\n")) == (status, "", 1)
    assert err.startswith("navmesh: error: ") and words in err


def test_help_needs_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "navmesh", "path", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=120, check=True)
    assert "queries" in done.stdout
    assert not {"numpy", "numba", "shapely"} & {line.split()[-1] for line in done.stderr.splitlines()}


def test_a_route_over_a_heightmap_from_points_without_heights(run):
    y, x = np.indices((41, 41))
    Image.fromarray(np.rint(65535 * np.maximum(0, 1 - np.hypot(x - 20, y - 20) / 10)).astype("u2")).save(
        "hill.png"
    )
    line = "path hill.png --height-scale 6 --cell-size 2,2 --from 4,39 --to 76,39 --json"
    direct, easy = (json.loads(run(line + extra)[1]) for extra in ("", " --climb-cost 8 --plot a.png"))
    assert direct["corners"][0] == [4, 0, 39] and 72 < direct["length"] < easy["length"] <= easy["cost"] < 90
    status, _, err = run("info hill.png")
    assert status == 1 and "height_scale" in err and "threshold" in err

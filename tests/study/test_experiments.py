"""The study's experiments, on levels whose answers are known."""

import json
import re
import sys

import pytest
import shapely
from matplotlib.container import BarContainer

import navmesh as nm
from navmesh import levels
from navmesh.study import run_study
from navmesh.study.experiments.doorways import find_doorways, hall_of_doorways, wall_edges

# Two rooms, and a wall with doorways of one tile and of two.
ROOMS = ["." * 12 + ("." if y in (3, 14, 15) else "@") + "." * 12 for y in range(20)]


def write_map(file, rows):
    file.write_text(f"type octile\nheight {len(rows)}\nwidth {len(rows[0])}\nmap\n" + "\n".join(rows) + "\n")
    return file


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("navmesh.study.experiments.movers._TRIALS", 1)
        patch.setattr("navmesh.study.experiments.racing.MOST_QUERIES", 30)
        patch.setattr("navmesh.study.experiments.doors._MOST_AGENTS", 8)
        patch.setattr("navmesh.study.experiments.searches._BUDGET", 20_000)
        return run_study(write_map(tmp_path_factory.mktemp("study") / "rooms.map", ROOMS), agent_radius=0.45)


def finding(report, name):
    return next(one for one in report.findings if one.name == name)


def rows(report, name, **wanted):
    every = [row for table in finding(report, name).tables.values() for row in table]
    return [row for row in every if wanted.items() <= row.items()]


def test_every_experiment_uses_a_tile_map(report):
    assert len(report.findings) == 10
    assert all(one.source.startswith("Measured on rooms.") for one in report.findings)
    words = " ".join([*report.verdict, *(text for one in report.findings for text in one.verdicts)])
    assert report.verdict[0].startswith("On rooms, ") and not re.search(r"\b(nan|inf)\b", words)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["verdict"] == report.verdict


def test_the_headline_has_the_best_grid_searches_and_counts_their_preparation(report):
    table = {row["search"]: row for row in finding(report, "grids").tables["Means"]}
    excess = {name: row["longer_than_shortest_percent"] for name, row in table.items()}
    assert excess["A*"] == pytest.approx(excess["JPS"]) == pytest.approx(excess["JPS+"])
    assert excess["exact"] == 0 <= excess["Theta* on subgoals"] < excess["A*"]
    assert [table[name]["measured_beforehand"] for name in ("default", "A*")] == ["landmarks", "nothing"]
    assert all(row["set_up_ms"] >= row["time_beforehand_ms"] for row in table.values())


def test_each_experiment_finds_what_the_level_was_built_to_show(report):
    assert [row["doorways"] for row in rows(report, "voxels")] == [2] * 5
    assert rows(report, "voxels")[0]["doorways_closed"] == 1
    narrowest, _, widest = rows(report, "radii", mesh="shared")
    assert narrowest["trips_made"] == narrowest["trips"] > 1.5 * widest["trips_made"]
    assert not any(row["trips_only_it_made"] for row in rows(report, "radii"))
    assert all(row["arrived"] == row["agents"] for row in rows(report, "doors", case="a one-way door"))
    plain, carving = finding(report, "obstacles").tables["Agents"]
    assert carving["arrived"] == 12 and carving["mean_trip_seconds"] < plain["mean_trip_seconds"]
    unity, ours, _, grid = (row["worst_overpaid_percent"] for row in rows(report, "costs"))
    assert ours <= 5 < unity and 0 < grid < unity
    assert rows(report, "searches", networkx_agrees=True) and not rows(
        report, "searches", networkx_agrees=False
    )
    assert {row["queries"] for row in rows(report, "searches")} == {24}
    assert "24 random queries" in finding(report, "searches").method


def test_bars_start_from_zero_and_maps_look_like_the_level(report):
    axes = [ax for one in report.findings for ax in one.figure.axes]
    charts = [ax for ax in axes if any(isinstance(each, BarContainer) for each in ax.containers)]
    assert len(charts) > 10 and all(ax.get_xlim()[0] == 0 and ax.get_xscale() == "linear" for ax in charts)
    maps = [ax for ax in axes if ax.get_aspect() == 1]
    assert len(maps) > 20 and all(ax.yaxis_inverted() for ax in maps)
    titles = [ax.get_title() for ax in finding(report, "detours").figure.axes[1:]]
    assert "model of Unity" in titles[0] and "our default" in titles[1]


@pytest.mark.parametrize(
    "options", [{"agent_radius": 0.3}, {"agent_radius": 0.7, "cell_size": 1.5, "origin": (0.2, 7)}]
)
def test_a_tile_map_is_searched_on_its_own_tiles(tmp_path, options):
    snake = ["." * 20 if y % 2 == 0 else "." + "@" * 19 if y % 4 == 1 else "@" * 19 + "." for y in range(9)]
    found = run_study(write_map(tmp_path / "snake.map", snake), only="grids", **options)
    on_grid = [row for row in finding(found, "grids").tables["Means"] if row["map"] == "grid"]
    assert {(row["cell_size"], row["no_path"]) for row in on_grid} == {(options.get("cell_size", 1), 0)}
    assert rows(found, "grids", search="JPS")[1]["nodes"] == "".join(snake).count(".")
    assert (
        rows(found, "grids", search="default")[0]["turns"] <= rows(found, "grids", search="JPS")[0]["turns"]
    )


def test_a_level_with_several_floors_gets_a_layered_grid(tmp_path, monkeypatch):
    monkeypatch.setattr("navmesh.study.experiments.racing._CELL_SCALES", ())
    monkeypatch.setattr("navmesh.study.experiments.racing.MOST_QUERIES", 30)
    nm.bake(levels.two_floors(), agent_radius=0.3).save(tmp_path / "house.navmesh")
    table = run_study(tmp_path / "house.navmesh", only="grids").findings[0].tables["Means"]
    on_grid = [row for row in table if row["map"] == "layered grid"]
    assert len(on_grid) == 4 and all(
        row["no_path"] == 0 < row["longer_than_shortest_percent"] < 10 for row in on_grid
    )


def test_doorways_are_found_once_each_at_their_true_width():
    mesh = nm.from_polygons(hall_of_doorways(0), agent_radius=0.5)
    widths = [doorway.width for doorway in find_doorways(mesh, 0.5, 2, wall_edges(mesh)[:, 0])]
    assert widths == pytest.approx([1.05, 1.1, 1.15, 1.2, 1.3, 1.4, 1.6, 1.8], abs=0.02)


def test_a_level_with_no_doorway_says_so(tmp_path):
    (tmp_path / "one.wkt").write_text(shapely.Polygon([(0, 0), (9, 0), (0, 9)]).wkt)
    obstacles, funnel = run_study(tmp_path / "one.wkt", only=["obstacles", "funnel"]).findings
    assert obstacles.used_stand_in and "because one has no busy doorway" in obstacles.source
    assert funnel.verdicts == ["The funnel takes 0% off a path on average, and its turns go from 0.0 to 0.0."]


def test_unitys_own_meshes_are_named_as_such(data):
    found = run_study([data / "unity" / "maze_r050" / "NavMesh.asset"], only="funnel")
    assert "Unity's own meshes (maze_r050)" in found.findings[0].source


@pytest.mark.skipif(sys.platform == "win32", reason="a name on Windows cannot hold < or >")
def test_a_levels_name_stays_text(tmp_path):
    file = write_map(tmp_path / "<b>_$5_$10.map", ROOMS[:6])
    page = run_study([file], only=["funnel", "detours", "grids"]).to_html()
    assert "&lt;b&gt;_$5_$10" in page and "<b>_" not in page

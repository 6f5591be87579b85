import numpy as np
import pytest
import shapely

import navmesh as nm
from benchmarks import grid_peers, paths
from benchmarks.detour import DetourMesh
from benchmarks.harness import PeerUnavailable, print_figure
from navmesh import levels


def available(make, *arguments):
    try:
        return make(*arguments)
    except PeerUnavailable as reason:
        pytest.skip(str(reason))


def test_detour_finds_the_only_way_through_a_maze():
    mesh = nm.from_polygons(levels.maze(6))
    starts, goals = mesh.random_points(40, seed=0), mesh.random_points(40, seed=1)
    peer = available(DetourMesh.from_navmesh, mesh)
    assert peer.polygon_count < len(mesh.calculate_triangulation().triangles)
    assert peer.find_paths(starts, goals).lengths == pytest.approx(
        mesh.calculate_paths(starts, goals).lengths, rel=1e-5
    )


def test_detour_does_not_pass_a_thin_wall():
    mesh = nm.from_polygons(shapely.box(0, 0, 10, 10), shapely.LineString([(5, 2), (5, 9)]))
    found = available(DetourMesh.from_navmesh, mesh).find_paths(np.array([[1.0, 5]]), np.array([[9.0, 5]]))
    assert found.lengths[0] > 9.999


@pytest.mark.parametrize("make", [grid_peers.tcod_astar, grid_peers.pathfinding_astar])
def test_grid_peers_solve_the_same_problem(make):
    random = np.random.default_rng(0)
    passable = random.random((12, 17)) > 0.3
    theirs, ours = available(make, passable), grid_peers.our_astar(passable)
    for start, goal in random.choice(np.argwhere(passable.T), (30, 2)).tolist():
        assert theirs(start, goal)[0] == pytest.approx(ours(start, goal)[0])


def test_the_benchmark_reads_a_map_and_its_scenarios(tmp_path, capsys):
    (tmp_path / "a.map").write_text("type octile\nheight 2\nwidth 3\nmap\n...\n.@.\n")
    (tmp_path / "a.map.scen").write_text("version 1\n0 a.map 3 2 0 1 2 1 4\n")
    paths.main([str(tmp_path / "a.map"), "--only", "astar,grid"])
    rows = [line.split("|") for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert {row[1].strip(): float(row[9]) for row in rows if "long" in row[2]} == {"astar": 2.414, "grid": 4}


def test_a_missed_target_is_said(capsys):
    assert not print_figure("speed", 1.5, "×", at_least=2)
    assert "MISSED" in capsys.readouterr().out

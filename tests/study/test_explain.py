import numpy as np
import shapely
from matplotlib.colors import to_rgb
from PIL import Image

import navmesh as nm
from navmesh.cli import main
from navmesh.plot.style import VERMILION
from navmesh.study import explain

ISLANDS = [shapely.box(0, 0, 10, 10), shapely.box(24, 0, 40, 10)]


def last_frame(file):
    with Image.open(file) as film:
        film.seek(film.n_frames - 1)
        return np.asarray(film.convert("RGB"), int)


def test_a_goal_out_of_reach_is_in_the_picture(tmp_path):
    mesh = nm.from_polygons(ISLANDS)
    for y in (2, 8):
        assert not explain(mesh, (1, 5), (38, y), tmp_path / f"{y}.gif")
    moved = np.abs(last_frame(tmp_path / "2.gif") - last_frame(tmp_path / "8.gif")).max(axis=2) > 100
    assert moved.sum() > 50  # the goal's star


def test_areas_leave_the_picture_alone(tmp_path):
    for area in (0, 3):
        mesh = nm.from_polygons(ISLANDS, areas=[(ISLANDS[1], area)])
        assert explain(mesh, (25, 1), (39, 9), tmp_path / f"{area}.gif")
    assert (last_frame(tmp_path / "0.gif") == last_frame(tmp_path / "3.gif")).all()


def test_a_maps_first_row_is_at_the_top(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.map").write_text("type octile\nheight 4\nwidth 4\nmap\n" + "....\n" * 4)
    assert main(["explain", "a.map", "--from", "0.1,0.5", "--to", "3.9,0.5"]) == 0
    frame = last_frame("explain.gif")
    rows, _ = np.nonzero(np.abs(frame - 255 * np.array(to_rgb(VERMILION))).max(axis=2) < 20)
    assert 0 < rows.mean() < len(frame) / 3

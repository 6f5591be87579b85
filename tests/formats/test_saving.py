"""Saving meshes as .navmesh files and as exports, and saving paths."""

import copy
import csv
import errno
import json
import multiprocessing
import os
import pickle
import random
import struct
from pathlib import Path

import numpy as np
import pytest
import shapely
import trimesh
from shapely import box

import navmesh as nm
from navmesh.formats.native.container import read_container, write_container
from navmesh.formats.routes import save_paths
from tests.formats import samples
from tests.formats.test_any_file import FUZZ_ROUNDS

VERSION_1 = Path(__file__).with_name("version_1.navmesh")


def gates():
    walls = [
        box(9, 0, 11, 4.5),
        box(9, 5.5, 11, 14),
        box(9, 18, 11, 20),
        shapely.LineString([(14, 20), (14, 16)]),
    ]
    mesh = nm.from_polygons(box(0, 0, 20, 20), walls, areas=[(box(2, 8, 6, 12), 3)])
    mesh.area_names[3] = '沼 "swamp"\n'
    mesh.set_area_cost(3, 4)
    mesh.add_obstacle(box(1, 1, 2, 2)).remove()
    mesh.add_obstacle(box(0, 0, 2, 2)).move_to((15, 5))
    mesh.add_area(box(12, 8, 18, 10), 5)
    mesh.add_link((8, 1), (12, 1), bidirectional=False, cost_modifier=0.5)
    mesh.add_link((8, 19), (12, 19), width=1).active = False
    return mesh


def maze():
    return nm.from_grid(np.random.default_rng(1).random((48, 48)) > 0.2)


@pytest.fixture
def unity(write):
    mesh = nm.load(write("a.asset", samples.unity_binary()))
    mesh.add_obstacle(nm.Cylinder((6, 1, 3), 0.2, 2))
    mesh.add_area(nm.Box((12, 0, 2), (1, 1, 2), yaw=30), 7)
    return mesh


def answers(mesh, method="astar"):
    points = mesh.random_points(60, seed=1)
    paths = mesh.calculate_paths(points[:30], points[30:], method=method)
    routes = [
        (path.status, path.cost, path.surface_points().tolist(), path.corridor.tolist()) for path in paths
    ]
    links = [(link.start.tolist(), link.end.tolist(), link.active, link.kind) for link in mesh.links]
    return routes, links, [mesh.island_at(point) for point in points], dict(mesh.area_names), mesh.settings


@pytest.mark.parametrize("kind", ["gates", "maze", "unity"])
def test_a_loaded_mesh_answers_as_the_saved_one(tmp_path, unity, kind):
    mesh = {"gates": gates, "maze": maze, "unity": lambda: unity}[kind]()
    mesh.save(tmp_path / "a.NAVMESH")
    loaded = nm.load(tmp_path / "a.NAVMESH")
    assert answers(loaded) == answers(mesh) == answers(pickle.loads(pickle.dumps(mesh)))
    assert answers(loaded, "unity") == answers(mesh, "unity")
    loaded.save(tmp_path / "b.navmesh")
    assert (tmp_path / "a.NAVMESH").read_bytes() == (tmp_path / "b.navmesh").read_bytes()


def prepared():
    mesh = nm.from_grid(np.random.default_rng(1).random((10, 10)) > 0.2)
    mesh.prepare(progress=False)
    return mesh


def test_prepared_data_is_saved(tmp_path):
    mesh = prepared()
    mesh.save(tmp_path / "a.navmesh")
    loaded, steps = nm.load(tmp_path / "a.navmesh"), []
    assert answers(loaded, "shortest") == answers(mesh, "shortest")
    loaded.prepare(progress=lambda *counts: steps.append(counts))
    assert steps == []


def test_a_file_of_version_1_opens_for_good():
    mesh = nm.load(VERSION_1)
    assert mesh.calculate_path((7, 1), (13, 1)).cost == pytest.approx(4)
    assert mesh.calculate_path((2, 5), (13, 5)).length == pytest.approx(11)
    assert (mesh.get_area_cost('沼 "swamp"\n'), [link.active for link in mesh.links]) == (4, [True, False])
    assert mesh.to_shapely().area == pytest.approx(366)
    mesh.obstacles[0].remove()
    assert mesh.to_shapely().area == pytest.approx(370)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "start_method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_meshes_and_files_work_in_other_processes(tmp_path, start_method):
    mesh = gates()
    mesh.save(tmp_path / "a.navmesh")
    expected = mesh.calculate_path((2, 15), (18, 1))
    with multiprocessing.get_context(start_method).Pool(1) as pool:
        loaded = pool.apply_async(nm.load, [tmp_path / "a.navmesh"]).get(300)
        found = pool.apply_async(loaded.calculate_path, [(2, 15), (18, 1)]).get(300)
    assert found.corners.tolist() == expected.corners.tolist() and found.cost == expected.cost


def test_any_changed_or_missing_byte_is_noticed(write):
    content = VERSION_1.read_bytes()
    for place in [*range(30), *range(30, len(content), 97), len(content) - 1]:
        for broken in (content[:place], content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]):
            with pytest.raises(nm.FileFormatError, match=r"empty|truncated|damaged|newer|not a \.navmesh"):
                nm.load(write("a.navmesh", broken))
    with pytest.raises(nm.FileFormatError, match="upgrade navmesh"):
        nm.load(write("a.navmesh", content[:8] + struct.pack("<I", 3) + content[12:]))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("twins", 10**6),
        ("twins", -2),
        ("twins", 0),
        ("areas", 32),
        ("areas", 1),
        ("polygons", 2**31 - 1),
        ("corners", np.nan),
    ],
)
def test_arrays_are_validated_under_a_good_checksum(tmp_path, name, value):
    content, arrays = read_container(VERSION_1)
    arrays[name].flat[0] = value
    write_container(tmp_path / "a.navmesh", content, arrays)
    with pytest.raises(nm.FileFormatError, match=name):
        nm.load(tmp_path / "a.navmesh")


def garble(content, arrays, rng):
    if rng.random() < 0.5:
        name = rng.choice([name for name in arrays if arrays[name].size])
        values = arrays[name]
        if rng.random() < 0.2:
            arrays[name] = rng.choice([values[1:], values.ravel(), values.astype(np.float32), values[::-1]])
        else:
            values.flat[rng.randrange(values.size)] = rng.choice(
                [0, 1, 100, values.max(), rng.choice(values.flat)]
            )
        return
    holder, key = content, rng.choice(list(content))
    while isinstance(inner := holder[key], dict | list) and inner and rng.random() < 0.9:
        holder, key = inner, rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    holder[key] = rng.choice([None, -1, 0, 1, 0.5, 40, 1e14, 1e300, "x", "z", [], {}, True])


def test_a_garbled_file_with_a_good_checksum_gives_a_mesh_or_our_error(tmp_path, unity):
    rng, path, refused = random.Random(0), tmp_path / "a.navmesh", 0
    for mesh, method in ((gates(), "astar"), (unity, "unity"), (maze(), "astar"), (prepared(), "shortest")):
        mesh.save(path)
        saved, ends = read_container(path), mesh.random_points(8, seed=0)
        for _ in range(FUZZ_ROUNDS):
            content, arrays = copy.deepcopy(saved)
            garble(content, arrays, rng)
            write_container(path, content, arrays)
            try:
                assert not np.isnan(
                    nm.load(path).calculate_paths(ends[:4], ends[4:], method=method).costs
                ).any()
            except nm.NavMeshError:
                refused += 1
    assert refused > FUZZ_ROUNDS


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space"), nm.FileAccessError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_save_leaves_the_old_file_whole(tmp_path, write, monkeypatch, failure, raised):
    path = write("a.navmesh", "old")

    def fail(_):
        assert path.read_text() == "old"  # what a kill at this moment would leave
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        gates().save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.skipif(os.name != "posix", reason="this needs symbolic links and POSIX modes")
def test_a_save_keeps_links_and_permissions(tmp_path, write):
    mesh, target, link = gates(), write("real.navmesh", "old"), tmp_path / "link.navmesh"
    target.chmod(0o600)
    link.symlink_to(target)
    mesh.save(link)
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o600 and nm.load(target).links


def test_a_save_names_its_faults(tmp_path):
    mesh = gates()
    with pytest.raises(nm.InvalidInputError, match=r"\.navmesh \.obj"):
        mesh.save(tmp_path / "a.fbx")
    with pytest.raises(nm.FileAccessError, match="no folder"):
        mesh.save(tmp_path / "missing" / "a.obj")


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_3d_exports_face_up_and_open_again(tmp_path, unity, suffix):
    unity.save(path := tmp_path / f"a.{suffix}")
    assert (trimesh.load_mesh(path).face_normals[:, 1] >= 0).all()
    loaded = nm.load(path, baked=True, step_height=0.75)
    assert loaded.to_shapely().area == pytest.approx(unity.to_shapely().area)
    assert set(loaded.calculate_triangulation().areas) == {0, 3, 4, 7} and loaded.island_count == 2
    assert loaded.sample_position((2, 1.1, 2)).position == pytest.approx((2, 1, 2))

    nm.from_polygons(box(5e5, 4e6, 5e5 + 10.1, 4e6 + 10.1)).save(path)
    assert (trimesh.load_mesh(path).face_normals[:, 1] >= 0).all()
    assert nm.load(path, baked=True).bounds[1] == pytest.approx((5e5 + 10.1, 0, 4e6 + 10.1), abs=1e-5)


@pytest.mark.filterwarnings("error")
def test_geojson_keeps_areas_thin_walls_and_links(tmp_path, unity):
    mesh = gates()
    mesh.save(path := tmp_path / "a.geojson")
    loaded = nm.load(path)
    loaded.set_area_cost(mesh.area_names[3], 4)
    for ends in (((7, 1), (13, 1)), ((13, 19), (15, 19)), ((3, 9), (5, 9)), ((13, 5), (17, 5))):
        assert loaded.calculate_path(*ends).cost == pytest.approx(mesh.calculate_path(*ends).cost)
    unity.save(path)
    assert json.loads(path.read_text())["features"][-1]["geometry"]["coordinates"][0] == pytest.approx(
        [7.5, 2, 0.6]
    )


def test_paths_as_json_csv_and_geojson(tmp_path):
    paths = gates().calculate_paths([(7, 1), (99, 99), (3, 3)], [(13, 1), (1, 1), (3, 3)])
    for suffix in ("json", "csv", "geojson"):
        paths.save(tmp_path / f"a.{suffix}")
    linked, lost, _ = json.loads((tmp_path / "a.json").read_text())
    assert (linked["corners"], linked["links"]) == ([[7, 1], [8, 1], [12, 1], [13, 1]], [1])
    assert (lost["status"], lost["length"], lost["corners"]) == ("invalid", None, [])
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [(row["path"], row["x"], row["link"]) for row in rows[1:5]] == [
        ("0", "8.0", "1"),
        ("0", "12.0", "0"),
        ("0", "13.0", "0"),
        ("1", "", ""),
    ]
    lines = [feature["geometry"] for feature in json.loads((tmp_path / "a.geojson").read_text())["features"]]
    assert [line and shapely.geometry.shape(line).length for line in lines] == [6, None, 0]


def test_names_stay_text_in_csv(tmp_path):
    record = {
        "status": "invalid",
        "reason": "",
        "length": np.inf,
        "cost": np.inf,
        "corners": np.zeros((0, 2)),
        "links": [],
    }
    save_paths([{"name": name, **record} for name in ("=1+1", 'a,"b"', "门")], tmp_path / "a.csv")
    rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert [row["name"] for row in rows] == ["'=1+1", 'a,"b"', "门"]

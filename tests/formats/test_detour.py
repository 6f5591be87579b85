"""Reading and writing Detour's tile sets."""

import struct
import warnings

import numpy as np
import pytest
import shapely

import navmesh as nm
from navmesh import levels
from navmesh.formats.detour import splitting
from navmesh.formats.detour.parsing import parse

FIRST_TILE = 48  # the set's header, and one record
RAMP = (
    [(0, 0, 0), (0, 0, 4), (4, 0, 4), (4, 0, 0), (8, 2, 4), (8, 2, 0)],
    [0, 1, 2, 0, 2, 3, 3, 2, 4, 3, 4, 5],
)


def length(mesh, start, goal):
    path = mesh.calculate_path(start, goal)
    return path.length if path.status == nm.PathStatus.COMPLETE else np.inf


def ground_area(mesh):
    vertices, triangles, _ = mesh.calculate_triangulation()
    return shapely.area(shapely.polygons(vertices[triangles][..., ::2])).sum()


def lifted(points):
    return np.insert(points, 1, 0, axis=-1)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mesh.bin"


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(splitting, "MAX_POLYGONS", 50)


@pytest.fixture
def yard():
    """Two floors, a pond in area 3, a thin wall, and a link one way."""
    floors = [shapely.box(0, 0, 10, 10), shapely.box(12, 0, 20, 10)]
    mesh = nm.from_polygons(
        floors, shapely.LineString([(5, 0), (5, 8)]), areas=[(shapely.box(14, 2, 16, 4), 3)]
    )
    mesh.add_link((9, 1), (13, 1), bidirectional=False, area=5, name="77")
    return mesh


@pytest.mark.parametrize(
    ("name", "tiles", "links", "islands", "area", "start", "goal", "walk"),
    [
        ("recast4j/all_tiles_navmesh.bin", 66, 0, 33, 4008.15, None, None, None),
        (
            "recast4j/dungeon_all_tiles_navmesh.bin",
            41,
            0,
            5,
            1579.23,
            (22.6, 10.2, -45.9),
            (6.5, 10.2, -18.3),
            39.629,
        ),
        ("recast4j/dungeon_all_tiles_navmesh_32bit.bin", 41, 0, 5, 1579.23, None, None, None),
        ("recast-navigation-js/solo.bin", 1, 2, 2, 454.92, (2, 0, 18), (28, 0, 4), 31.023),
        ("recast-navigation-js/tiled.bin", 17, 2, 2, 455.80, (2, 0, 18), (28, 0, 4), 31.023),
        ("habitat-layout/yard.navmesh", 1, 0, 2, 454.92, (2, 0, 18), (16, 3, 5), 26.881),
    ],
)
def test_real_files_have_their_known_tiles_links_islands_and_walks(
    data, name, tiles, links, islands, area, start, goal, walk
):
    mesh = nm.load(data / "detour" / name)
    assert len(mesh.tiles) == tiles
    assert sum(link.is_open for link in mesh.links) == links
    assert mesh.island_count == islands
    assert ground_area(mesh) == pytest.approx(area, abs=0.01)
    assert walk is None or length(mesh, start, goal) == pytest.approx(walk, rel=0.02)


def test_areas_thin_walls_and_links_go_there_and_back(yard, file):
    yard.save(file)
    mesh = nm.load(file)
    assert ground_area(mesh) == 180
    assert mesh.sample_position((15, 0, 3), 0.1).mask == 1 << 3
    assert length(mesh, (4, 0, 1), (6, 0, 1)) == pytest.approx(2 * 50**0.5)
    assert length(mesh, (8, 0, 1), (14, 0, 1)) == pytest.approx(6)
    assert length(mesh, (14, 0, 1), (8, 0, 1)) == np.inf
    assert [(link.area, link.name) for link in mesh.links] == [(5, "77")]


def test_files_are_told_by_their_content(yard, file, write):
    yard.save(file)
    content = file.read_bytes()
    habitat = content[:4] + struct.pack("<i", 2) + content[8:40] + bytes(56) + content[40:]
    for name, variant in (("a.navmesh", habitat), ("a.bytes", content), ("tile.bin", content[FIRST_TILE:])):
        assert ground_area(nm.load(write(name, variant))) == 180


def test_each_pair_of_area_and_flags_is_an_area_that_is_written_back(file, tmp_path):
    strips = [(shapely.box(area, 0, area + 1, 1), area) for area in range(2, 8)]
    mesh = nm.from_polygons(shapely.box(2, 0, 8, 1), areas=strips)
    pairs = [(2, 1), (1, 2), (63, 1), (4, 1), (4, 17), (9, 0)]
    mesh.set_area_cost(2, 1)
    mesh.area_names.update({area: f"Detour area {a}, flags {b}" for area, (a, b) in enumerate(pairs, 2)})
    mesh.save(file)
    read = nm.load(file)
    areas = [read.sample_position((x + 0.5, 0, 0.5), 0.1).mask.bit_length() - 1 for x in range(2, 7)]
    assert areas == [2, 31, 0, 4, 30]
    assert [read.area_names[area] for area in areas] == [mesh.area_names[area] for area in range(2, 7)]
    assert read.calculate_path((2, 0, 0.5), (7, 0, 0.5)).cost == pytest.approx(5)
    assert ground_area(nm.load(file, exclude_flags=16)) == 4
    assert ground_area(nm.load(file, include_flags=2)) == 1
    read.save(again := tmp_path / "again.bin")
    (tile,), _ = parse(again.read_bytes(), again)
    assert sorted(tile.polygons[["area_and_type", "flags"]].tolist()) == sorted(pairs[:-1])


@pytest.mark.parametrize("is_split", [False, True])
def test_heights_survive_carving_and_splitting(file, request, is_split):
    if is_split:
        request.getfixturevalue("small_tiles")
    mesh = nm.bake(levels.two_floors(), agent_radius=0.3)
    for point in mesh.random_points(3, seed=0):
        mesh.add_obstacle(nm.Box(point, (0.5, 1, 0.5)))
    mesh.save(file)
    read, points = nm.load(file), mesh.random_points(200, seed=1)
    assert (len(read.tiles) > 1) == is_split
    assert (read.agent_radius, read.agent_height, read.island_count) == (0.3, 2, mesh.island_count)
    assert [read.sample_position(point, 0.5).position for point in points] == pytest.approx(points, abs=1e-3)


@pytest.mark.filterwarnings("error")
def test_a_polygon_with_more_detail_than_detour_holds_is_divided(file):
    x, z = np.mgrid[:31, :31].reshape(2, -1)
    first = np.flatnonzero((x < 30) & (z < 30))[:, None]
    hills = (
        np.column_stack([x, np.sin(x / 3) * np.cos(z / 3), z]),
        (first + (0, 1, 32, 0, 32, 31)).reshape(-1, 3),
    )
    mesh = nm.bake(hills, height_mesh=True)
    assert len(mesh.calculate_triangulation(detail=True).triangles) > 255 * mesh.triangle_count
    mesh.save(file)
    read, points = nm.load(file), mesh.random_points(200, seed=1)
    assert (read.island_count, ground_area(read)) == (1, pytest.approx(ground_area(mesh)))
    assert [read.sample_position(point, 0.5).position for point in points] == pytest.approx(points, abs=1e-3)


def test_split_tiles_join_as_the_whole_did(file, small_tiles):
    mesh = nm.from_polygons(levels.maze(14))
    mesh.save(file)
    read, (starts, goals) = nm.load(file), mesh.random_points(100, seed=0).reshape(2, -1, 2)
    assert len(read.tiles) >= 4
    assert read.calculate_paths(lifted(starts), lifted(goals)).lengths == pytest.approx(
        mesh.calculate_paths(starts, goals).lengths, rel=1e-5
    )


@pytest.mark.parametrize(
    ("rise", "is_portal", "tiles", "islands"), [(0.4, 1, 2, 1), (0.9, 1, 1, 1), (1.1, 1, 2, 2), (0, 0, 1, 2)]
)
def test_seams_join_where_detours_do(file, write, rise, is_portal, tiles, islands):
    records = []
    for column, side in ((0, 0), (1, 4)):
        corners = np.array(RAMP[0][:4]) + (4 * column, rise * column, 0)
        nm.from_triangles(corners, RAMP[1][:6], step_height=0.5).save(file)
        content = bytearray(file.read_bytes())
        (tile,), _ = parse(memoryview(content), file)
        xs = tile.vertices[tile.polygons["corners"][0, :4], 0]
        tile.polygons["neighbours"][0, :4][(xs == 4) & (np.roll(xs, -1) == 4)] = is_portal * (0x8000 + side)
        tile.header["cell"][0] = column
        records.append(content[40:])
    mesh = nm.load(
        write("two.bin", bytes(content[:8] + struct.pack("<i", 2) + content[12:40] + b"".join(records)))
    )
    assert (len(mesh.tiles), mesh.island_count) == (tiles, islands)


def test_tiles_and_surfaces_are_written_where_they_stand(file):
    piece = nm.from_triangles(*RAMP)
    mesh = nm.from_triangles(*RAMP)
    mesh.add_tile(piece, (0, 0, 4))
    mesh.add_surface(piece, (20, 5, 0), yaw=90)
    mesh.add_surface(piece, (40, 0, 0), rotation=(0.5**0.5, 0, 0, 0.5**0.5))
    mesh.add_link((7, 1.5, 2), (22, 5, -2))
    with pytest.warns(
        nm.NavMeshWarning, match=r"does not face up is left out \(1 surface\); surfaces are fixed"
    ):
        mesh.save(file)
    read, ends = nm.load(file), ((1, 0, 7), (22, 6, -6))
    assert ground_area(read) == pytest.approx(96)
    assert length(read, *ends) == pytest.approx(length(mesh, *ends)) != np.inf


def test_what_cannot_be_written_is_named(yard, file):
    yard.add_link((9, 5), (13, 5), width=2, cost_modifier=3)
    yard.add_link((9, 9), (13, 9)).active = False
    yard.set_area_cost(3, 10)
    with pytest.warns(
        nm.NavMeshWarning, match=r"closed links.*wide links.*cost_modifier.*area costs.*\(3: 10\)"
    ):
        yard.save(file)
    assert len(nm.load(file).links) == 2
    with pytest.warns(nm.NavMeshWarning, match="only good to 0.5"):
        nm.from_polygons(shapely.box(5e6, 0, 5e6 + 10, 10)).save(file)
    with pytest.warns(nm.NavMeshWarning, match=r"\(x, z, -y\)"):
        nm.from_triangles([(0, 0, 1), (4, 0, 1), (0, 3, 1)], [0, 1, 2], up="z").save(file)
    assert nm.load(file).bounds.tolist() == [[0, 1, -3], [4, 1, 0]]


def test_a_connection_that_finds_no_ground_is_inactive(yard, file, write):
    yard.save(file)
    content = bytearray(file.read_bytes())
    parse(memoryview(content), file)[0][0].links["ends"][0, 1] = 11, 0, 1
    with pytest.warns(nm.NavMeshWarning, match="1 off-mesh connection found no ground"):
        assert [link.active for link in nm.load(write("dead.bin", bytes(content))).links] == [False]


@pytest.mark.parametrize(
    ("offset", "patch", "message"),
    [
        (0, b"TEST", "tile cache"),
        (0, b"MSET", "big-endian"),
        (0, b"PAMM", "TrinityCore"),
        (0, b"\0\0\0\0", "not a Detour tile set"),
        (4, struct.pack("<i", 0x8802), "recast4j's own layout"),
        (8, struct.pack("<i", 2**31 - 1), "counts 2,147,483,647 tiles"),
        (8, struct.pack("<i", 0), "more follow"),
        (40, struct.pack("<i", 0), "more follow"),
        (44, struct.pack("<i", 2**31 - 1), "cut short or damaged"),
        (FIRST_TILE + 24, struct.pack("<i", 2**31 - 1), "its counts add up to"),
        (FIRST_TILE + 28, struct.pack("<i", -1), "below zero"),
        (FIRST_TILE + 100, struct.pack("<f", np.nan), "vertex"),
        (FIRST_TILE + 100, struct.pack("<f", 1e6), "far outside its box"),
    ],
)
def test_refusals_name_the_cause(yard, file, write, offset, patch, message):
    yard.save(file)
    content = file.read_bytes()
    with pytest.raises(nm.FileFormatError, match=message):
        nm.load(write("bad.bin", content[:offset] + patch + content[offset + len(patch) :]))


def test_damage_gives_a_mesh_or_our_error(yard, file, write, monkeypatch):
    monkeypatch.setattr(splitting, "MAX_POLYGONS", 6)
    warnings.simplefilter("ignore", nm.NavMeshWarning)
    yard.save(file)
    content, random, outcomes = file.read_bytes(), np.random.default_rng(0), set()
    for cut in range(1, len(content), 53):
        with pytest.raises(nm.FileFormatError):
            nm.load(write("cut.bin", content[:cut]))
    for _ in range(150):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(len(content), size=3)] = random.choice([0, 1, 64, 127, 128, 255], 3)
        try:
            mesh = nm.load(write("damaged.bin", damaged.tobytes()))
        except (nm.FileFormatError, nm.EmptyMeshError):
            outcomes.add("refused")
        else:
            assert len(mesh.calculate_paths(*mesh.random_points(10, seed=0).reshape(2, -1, 3))) == 5
            outcomes.add("read")
    assert outcomes == {"read", "refused"}

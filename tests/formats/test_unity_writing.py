"""Meshes saved as Unity's NavMesh.asset. Unity cannot be run, so they are held to what its own files keep."""

import struct
import warnings

import numpy as np
import pytest
import shapely
import trimesh

import navmesh as nm
from benchmarks.unity_projects import PLANE, Document, Project, guid_of, ref
from navmesh.formats.unity.asset import read_bakes
from tests.formats import samples

POLYGON = np.dtype(
    [("at", "<u2", 6), ("next", "<u2", 6), ("mask", "<u4"), ("n", "u1"), ("area", "u1"), ("0", "<u2")]
)
PATCH = np.dtype([("vertex", "<u4"), ("triangle", "<u4"), ("vertices", "<u2"), ("triangles", "<u2")])
NODE = np.dtype([("box", "<u2", (2, 3)), ("index", "<i4")])
KINDS = (np.dtype(("<f4", 3)), POLYGON, PATCH, np.dtype(("<f4", 3)), np.dtype(("<u2", 4)), NODE)
SIDES = {0x8000: (0, 1), 0x8002: (2, 1), 0x8004: (0, 0), 0x8006: (2, 0)}


def assert_keeps_unitys_rules(path, *, on_grid=True):
    (bake,) = read_bakes(path).values()
    voxel, cells = bake.settings["cellSize"], set()
    for tile in bake.tiles:
        magic, version, x, z, agent_type, count, vertex_count, *counts = struct.unpack_from("<4s10i", tile)
        assert (magic, version, agent_type) == (b"VAND", 16, bake.settings["agentTypeID"])
        assert (x, z) not in cells
        cells.add((x, z))
        arrays, place = [], 72
        for kind, size in zip(KINDS, (vertex_count, count, *counts), strict=True):
            arrays.append(np.frombuffer(tile, kind, size, place))
            place += size * kind.itemsize
        assert place == len(tile) and (counts[0], counts[3]) == (count, 2 * count)
        if count:
            square = (np.array([(x, 0, z), (x + 1, 0, z + 1)])) * bake.settings["tileSize"] * voxel
            assert_tile_keeps_rules(*arrays, struct.unpack_from("<7f", tile, 44), square, voxel, on_grid)


def assert_tile_keeps_rules(
    vertices, polygons, patches, extra, triangles, tree, header, square, voxel, on_grid
):
    box, slack, vertices = np.reshape(header[:6], (2, 3)), voxel / 20, vertices.astype(float)
    assert header[6] == pytest.approx(1 / voxel)
    assert (box[0] - slack <= vertices).all() and (vertices <= box[1] + slack).all()
    assert (square[0, ::2] - slack <= box[0, ::2]).all() and (box[1, ::2] <= square[1, ::2] + slack).all()
    steps = (vertices - (0, box[0, 1], 0)) / (voxel, voxel / 2, voxel)
    assert np.abs(steps - np.rint(steps))[:, slice(None) if on_grid else 1].max() < 0.05
    assert (polygons["mask"] == 1 << polygons["area"].astype(int)).all() and not polygons["0"].any()
    assert (polygons["area"] != 1).all() and (polygons["n"] >= 3).all()
    leaves = tree[:-1][tree["index"][:-1] >= 0]
    assert sorted(leaves["index"]) == list(range(len(polygons))) and not any(tree[-1].tobytes())
    assert len(polygons) == 1 or tree["index"][0] == 1 - len(tree)
    boxes = leaves["box"][np.argsort(leaves["index"])] * voxel + box[0]
    for index, (polygon, patch) in enumerate(zip(polygons, patches, strict=True)):
        ids = polygon["at"][: polygon["n"]].tolist()
        ring = vertices[ids]
        sides = np.roll(ring, -1, axis=0) - ring
        assert not polygon["at"][len(ids) :].any()
        assert np.cross(sides, np.roll(sides, -1, axis=0))[:, 1].min() > -slack * np.abs(sides).max()
        assert (boxes[index, 0] - 1.05 * voxel <= ring).all()
        assert (ring <= boxes[index, 1] + 1.05 * voxel).all()
        for corner, across in enumerate(polygon["next"][: len(ids)].tolist()):
            if across >= 0x8000:
                axis, end = SIDES[across]
                assert np.abs(ring[[corner, (corner + 1) % len(ids)], axis] - box[end, axis]).max() < voxel
            elif across:
                assert index + 1 in polygons["next"][across - 1]
                assert {ids[corner], ids[(corner + 1) % len(ids)]} <= set(polygons["at"][across - 1].tolist())
        points = np.concatenate([ring, extra[patch["vertex"] :][: patch["vertices"]]])
        own = triangles[patch["triangle"] :][: patch["triangles"]]
        a, b, c = points[own[:, :3].T]
        outline = shapely.Polygon(ring[:, ::2])
        assert abs(np.cross(b - a, c - a)[:, 1].sum() / 2 - outline.area) <= slack * outline.length
        assert own[:, 3].any() and not (own[:, 3] & ~np.uint16(21)).any()


def assert_same_ground(mesh, back, slack=2e-3):
    """In place and area, in which points are joined, and in the lengths between them."""
    for one, other in ((mesh, back), (back, mesh)):
        points = one.random_points(1000, seed=1)
        own, hits = one.sample_positions(points), other.sample_positions(points)
        assert hits.distances.max() < slack and np.mean(hits.masks == own.masks) > 0.995
    points = mesh.random_points(80, seed=2)
    before, after = (
        each.calculate_paths(points[:40], points[40:], method="shortest") for each in (mesh, back)
    )
    assert (before.status == after.status).all()
    is_complete = before.status == nm.PathStatus.COMPLETE
    np.testing.assert_allclose(after.costs[is_complete], before.costs[is_complete], rtol=0.03, atol=0.2)
    assert back.island_count == mesh.island_count


def links_of(mesh):
    return [
        (*link.start.round(2), *link.end.round(2), link.kind, link.area, link.bidirectional)
        for link in mesh.links
    ]


def real_assets(data):
    return sorted(
        path for folder in ("unity", "unity-scenes") for path in (data / folder).rglob("NavMesh*.asset")
    )


def random_level(seed):
    random = np.random.default_rng(seed)
    lows = random.uniform((-28, 0, -28), (20, 0, 20), (14, 3))
    boxes = [(low, low + random.uniform((1, 0.2, 1), (9, 3, 9))) for low in lows]
    ramp = [(-9, 0, 2), (-9, 0, 7), (6, 5, 7), (6, 5, 2)], [(0, 1, 2), (0, 2, 3)]
    return [nm.levels.boxes([((-30, -1, -30), (30, 0, 30)), *boxes]), nm.Source(ramp, area=4)]


def test_each_real_asset_comes_back_the_same(data, tmp_path):
    # The level of 1,080 tiles would take longer than all the others together.
    paths = [
        path
        for path in real_assets(data)
        if path.name != "NavMeshAreas.asset" and "huge" not in path.parent.name
    ]
    for number, path in enumerate(paths):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # one file holds several bakes
            mesh = nm.load(path)
        mesh.save(saved := tmp_path / f"{number}.asset")
        back = nm.load(saved)
        assert_same_ground(mesh, back, 5e-3)
        np.testing.assert_equal(links_of(back), links_of(mesh))
        assert back.settings == mesh.settings
        assert_keeps_unitys_rules(saved)
    assert len(paths) >= 30


def test_the_rules_are_those_of_unitys_own_tiles(data):
    for name in ("obstacles", "chicken_defense", "agent_types"):
        paths = list((data / "unity-scenes" / name / "Assets").rglob("NavMesh*.asset"))
        assert paths
        for path in paths:
            assert_keeps_unitys_rules(path)


def test_the_description_of_the_type_is_unitys_to_the_byte(data, tmp_path):
    (theirs,) = (path.read_bytes() for path in (data / "unity-scenes" / "obstacles").rglob("NavMesh.asset"))
    nm.bake(random_level(0)).save(tmp_path / "NavMesh.asset")
    ours = bytearray((tmp_path / "NavMesh.asset").read_bytes())
    start = struct.unpack_from(">I", theirs, 12)[0]
    for sizes in (slice(4, 8), slice(5428, 5432)):  # of the file and of the object
        ours[sizes] = theirs[sizes]
    assert ours[: start + 52] == theirs[: start + 52]


@pytest.mark.parametrize("seed", range(3))
def test_a_bake_with_links_and_areas_comes_back(tmp_path, seed):
    mesh = nm.bake(random_level(seed), drop_height=3, jump_distance=2, tile_size=(256, 64, 100)[seed])
    mesh.save(path := tmp_path / "NavMesh.asset")
    back = nm.load(path)
    assert_keeps_unitys_rules(path)
    assert_same_ground(mesh, back)
    assert links_of(back) == links_of(mesh) != []

    mesh.add_obstacle(nm.Cylinder((0, 0, -9), 3, 2))
    mesh.add_area(nm.Box((9, 0, 9), (9, 2, 9), yaw=20), 7)
    mesh.save(path)
    assert_keeps_unitys_rules(path, on_grid=False)
    assert_same_ground(mesh, nm.load(path), 5e-3)


def test_a_terrain_keeps_its_heights_where_tiles_and_obstacles_cut_its_detail(tmp_path):
    rows, columns = np.indices((60, 60))
    mesh = nm.from_heightmap(3 * np.sin(columns / 9) * np.cos(rows / 7), agent_radius=0.5)
    mesh.add_obstacle(nm.Cylinder((30, 0, 30), 4, 20))
    mesh.save(path := tmp_path / "NavMesh.asset")
    assert len(read_bakes(path)[23800000].tiles) == 4
    assert_keeps_unitys_rules(path, on_grid=False)
    assert_same_ground(mesh, nm.load(path), 5e-3)


def test_unitypy_reads_every_field(tmp_path):
    unitypy = pytest.importorskip("UnityPy")
    mesh = nm.bake(random_level(1), agent_radius=0.3, max_slope=30, drop_height=3)
    mesh.save(path := tmp_path / "Yard.asset")
    (stored,) = unitypy.load(path.read_bytes()).objects
    fields = stored.read_typetree()  # it raises unless every byte is accounted for
    assert (stored.type.name, stored.path_id, fields["m_Name"]) == ("NavMeshData", 23800000, "Yard")
    expected = {
        "agentRadius": 0.3,
        "agentSlope": 30,
        "ledgeDropHeight": 3,
        "cellSize": 0.1,
        "manualCellSize": 0,
    }
    assert {name: fields["m_NavMeshBuildSettings"][name] for name in expected} == pytest.approx(expected)
    tiles = [bytes(tile["m_MeshData"]) for tile in fields["m_NavMeshTiles"]]
    assert tiles == read_bakes(path)[23800000].tiles
    starts = [list(link["m_Start"].values()) for link in fields["m_OffMeshLinks"]]
    np.testing.assert_allclose(starts, [link.start for link in mesh.links], atol=0.02)
    assert fields["m_Rotation"]["w"] == 1 and {link["m_LinkType"] for link in fields["m_OffMeshLinks"]} == {1}


@pytest.mark.parametrize("rotation", [(0, 0, 0, 1), (0, 0.6, 0, 0.8), (0.28, 0, 0, 0.96)])
def test_a_scenes_bake_takes_the_place_of_its_asset(tmp_path, rotation):
    project, scene = Project(tmp_path), Document()
    deck = scene.shape("Deck", (5, 2, 7), mesh=PLANE, rotation=rotation)
    scene.attach(
        deck, "NavMeshSurface", m_AgentTypeID=-7, m_NavMeshData=ref(23800000, guid_of("NavMesh.asset"))
    )
    scene.attach(deck, "NavMeshLink", m_AgentTypeID=-7, m_Width=1)
    scene.attach(scene.game_object("Crate", (7, 2, 7)), "NavMeshObstacle", m_Carve=1)
    level, asset = project.write("Level.unity", scene), project.write("NavMesh.asset", b"")
    asset.unlink()
    meta = asset.with_suffix(".asset.meta").read_bytes()
    with pytest.warns(nm.NavMeshWarning, match="NavMesh.asset is missing"):
        mesh = nm.load_scene(level).bake()
    mesh.save(asset)
    opened = nm.load_scene(level, strict=True)
    assert_same_ground(mesh, opened.meshes[-7], 5e-3)
    assert opened.check() and len(opened.links) == 1 and asset.with_suffix(".asset.meta").read_bytes() == meta

    opened.meshes[-7].save(asset)  # the scene's link and obstacle stay in the scene
    bare = nm.load(asset)
    assert bare.links == () and bare.triangle_count < mesh.triangle_count
    assert bare.sample_position((5, 2, 7)).distance < 1e-3
    assert read_bakes(asset)[23800000].settings["agentTypeID"] == -7


def test_a_mesh_from_elsewhere_keeps_the_id_and_the_pose_of_the_bake_it_replaces(write):
    content = samples.unity_binary(22, (0, 0.6, 0, 0.8), (100, 20, 0))
    path = write("NavMesh.asset", content.replace(struct.pack("<q", 23800000), struct.pack("<q", 77)))
    mesh = nm.bake(random_level(2))
    mesh.save(path)
    assert read_bakes(path)[77].position == (100, 20, 0)
    assert_same_ground(mesh, nm.load(path), 5e-3)


def test_2d_and_z_up_meshes_come_back(tmp_path):
    flat = nm.from_polygons(shapely.box(-70, 0, 90, 30), [shapely.Point(0, 15).buffer(9)], agent_radius=0.5)
    flat.save(path := tmp_path / "Flat.asset")
    assert_keeps_unitys_rules(path, on_grid=False)
    assert nm.load(path).to_shapely().symmetric_difference(flat.to_shapely()).area < 0.2
    slope = nm.bake(([(0, 0, 0), (20, 0, 0), (20, 9, 3), (0, 9, 3)], [(0, 1, 2), (0, 2, 3)]), up="z")
    slope.save(path := tmp_path / "Slope.asset")
    assert_same_ground(slope, nm.load(path))


def test_all_that_is_lost_gets_one_warning(tmp_path):
    mesh = nm.bake(random_level(0))
    mesh.add_link((-29, 0, -29), (29, 0, 29), width=1, cost_modifier=3, name="Rope")
    mesh.add_link((-29, 0, 29), (29, 0, 29)).active = False
    mesh.add_surface(nm.bake(random_level(1)), (100, 0, 0))
    mesh.set_area_cost(4, 9)
    with pytest.warns(nm.NavMeshWarning) as caught:
        mesh.save(tmp_path / "NavMesh.asset")
    (message,) = (str(each.message) for each in caught)
    assert all(
        words in message for words in ("wide", "cost_modifier", "name", "switched off", "fixed", "4: 9")
    )
    assert [link.bidirectional for link in nm.load(tmp_path / "NavMesh.asset").links] == [True]


@pytest.mark.parametrize(
    "content",
    [
        b"%YAML 1.1\n--- !u!114 &1\nMonoBehaviour:\n  gold: 5\n",
        samples.unity_binary(bakes=[samples.unity_tiles()] * 2),
    ],
)
def test_another_asset_is_not_overwritten(write, content):
    path = write("Loot.asset", content)
    with pytest.raises(nm.InvalidInputError, match="would be lost"):
        nm.bake(random_level(0)).save(path)
    assert path.read_bytes() == content


@pytest.mark.parametrize("name", ["Export.obj", "Export.glb"])
def test_an_export_arrives_in_place(write, tmp_path, name):
    mesh = nm.load(write("NavMesh.asset", samples.unity_binary(position=(30, 0, 5))))
    mesh.save(path := tmp_path / name)
    np.testing.assert_allclose(nm.load(path).bounds, mesh.bounds)
    np.testing.assert_allclose(nm.load(path, baked=True).bounds[:, ::2], mesh.bounds[:, ::2], atol=1e-4)
    np.testing.assert_allclose(trimesh.load(path).bounds[::-1, 0], -mesh.bounds[:, 0], atol=1e-4)
    if name.endswith(".obj"):
        project, scene = Project(tmp_path / "Game"), Document()
        project.write(name, path.read_bytes())
        scene.instance(guid_of(name))
        scene.attach(scene.game_object("Surface"), "NavMeshSurface")
        with pytest.warns(nm.NavMeshWarning, match="no baked data"):
            (vertices, faces), *_ = (
                each.geometry for each in nm.load_scene(project.write("A.unity", scene)).sources()
            )
        a, b, c = vertices[faces.T]
        assert (
            mesh.sample_positions((a + b + c) / 3).distances.max() < 1e-6 < np.cross(b - a, c - a)[:, 1].min()
        )

        path.write_text(path.read_text() + "v 0 0 0\n")
        with pytest.warns(nm.NavMeshWarning, match="changed"):
            np.testing.assert_allclose(nm.load(path).bounds[:, ::2], mesh.bounds[:, ::2], atol=1e-4)

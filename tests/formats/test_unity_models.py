"""Models, terrains and 2D levels, as Unity imports and collects them."""

import gzip
import io
import os
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image

import navmesh as nm
from benchmarks.unity_projects import BUILT_IN, CUBE, PLANE, Document, Project, guid_of, ref
from navmesh.formats.models.level import read_sources
from navmesh.formats.unity.models import hashed_id

pytestmark = pytest.mark.filterwarnings("ignore::navmesh.NavMeshWarning")
SLAB = [0, 0, 0, 0, 0, 2, 4, 0, 2, 4, 0, 0]  # 4 by 2, facing +y
FACING_CAMERA = (-(0.5**0.5), 0, 0, 0.5**0.5)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "Game")


def opened(project, scene, **surface):
    scene.attach(scene.game_object("Surface"), "NavMeshSurface", **surface)
    return nm.load_scene(project.write("Level.unity", scene))


def box_of(level):
    points = np.concatenate([source.geometry[0] for source in level.sources()])
    return np.array([points.min(axis=0), points.max(axis=0)]).round(5).tolist()


def fbx(version, is_binary, node=None, child=None, settings=None, vertices=SLAB):
    """A node "Slab" with a mesh and an empty child "Mark", each with the properties that are given."""

    def properties(values):
        if version == 6100:
            return (
                "Properties60",
                [],
                [("Property", [name, "", "", *row], []) for name, row in values.items()],
            )
        return "Properties70", [], [("P", [name, "", "", "", *row], []) for name, row in values.items()]

    def named(kind, name):
        return f"{name}\0\1{kind}" if is_binary else f"{kind}::{name}"

    arrays = {"Vertices": np.array(vertices, "<f8"), "PolygonVertexIndex": np.array([0, 1, 2, -4], "<i4")}
    shape = [(name, array.tolist() if version == 6100 else [array], []) for name, array in arrays.items()]
    world = "GlobalSettings", [], [properties({"UnitScaleFactor": [100.0], **(settings or {})})]
    slab = named("Model", "Slab")
    mark = named("Model", "Mark")
    node = properties(node or {})
    child = properties(child or {})
    if version == 6100:
        objects = [("Model", [slab, "Mesh"], [node, *shape]), ("Model", [mark, "Null"], [child]), world]
        joins = [("Connect", ["OO", *pair], []) for pair in ((slab, named("Model", "Scene")), (mark, slab))]
    else:
        objects = [("Model", [1, slab, "Mesh"], [node]), ("Model", [2, mark, "Null"], [child])]
        objects.append(("Geometry", [3, named("Geometry", "Shape"), "Mesh"], shape))
        joins = [("C", ["OO", *pair], []) for pair in ((1, 0), (2, 1), (3, 1))]
    records = [
        ("FBXHeaderExtension", [], []),
        *[world] * (version > 6100),
        ("Objects", [], objects),
        ("Connections", [], joins),
    ]
    if is_binary:
        return (
            b"Kaydara FBX Binary  \0\x1a\0"
            + struct.pack("<I", version)
            + binary_records(records, 27, version)
        )
    return f"; FBX {version}\n{text_records(records)}".encode()


def text_records(records):
    def word(value):
        if isinstance(value, np.ndarray):
            return f"*{len(value)} {{\na: {','.join(map(str, value.tolist()))}\n}}"
        return f'"{value}"' if isinstance(value, str) else str(value)

    return "".join(
        f"{name}: {', '.join(map(word, values))}" + (f" {{\n{text_records(inner)}}}\n" if inner else "\n")
        for name, values, inner in records
    )


def binary_records(records, place, version):
    def stored(value):
        if isinstance(value, np.ndarray):
            packed = zlib.compress(value.tobytes())
            code = {"int32": b"i", "int64": b"l", "float32": b"f", "float64": b"d"}[value.dtype.name]
            return code + struct.pack("<III", len(value), 1, len(packed)) + packed
        if isinstance(value, str):
            return b"S" + struct.pack("<I", len(value)) + value.encode()
        return b"L" + struct.pack("<q", value) if isinstance(value, int) else b"D" + struct.pack("<d", value)

    heading, content = struct.Struct("<QQQB" if version >= 7500 else "<IIIB"), b""
    for name, values, inner in records:
        own = b"".join(map(stored, values))
        start = place + len(content) + heading.size + len(name) + len(own)
        children = binary_records(inner, start, version) if inner else b""
        content += (
            heading.pack(start + len(children), len(values), len(own), len(name))
            + name.encode()
            + own
            + children
        )
    return content + bytes(heading.size)


@pytest.mark.parametrize(("version", "is_binary"), [(6100, 0), (6100, 1), (7400, 0), (7400, 1), (7500, 1)])
def test_an_fbx_node_has_its_origin_at_its_pivot(project, version, is_binary):
    node = {
        "RotationPivot": [4.0, 0.0, 2.0],
        "Lcl Rotation": [0.0, 90.0, 0.0],
        "Lcl Translation": [10.0, 0.0, 0.0],
    }
    path = project.write("Slab.fbx", fbx(version, is_binary, node, {"Lcl Translation": [1.0, 0.0, 0.0]}))
    ((vertices, _),) = (source.geometry for source in read_sources(path))
    assert [vertices.min(axis=0).round(5).tolist(), vertices.max(axis=0).round(5).tolist()] == [
        [12, 0, 2],
        [14, 0, 6],
    ]

    placed, bare = Document(), Document()
    placed.instance(guid_of("Slab.fbx"))
    level = opened(project, placed)
    assert box_of(level) == [[-14, 0, 2], [-12, 0, 6]]
    np.testing.assert_allclose(
        [level.position_of("Slab"), level.position_of("Mark")], [(-14, 0, 2), (-12, 0, 5)], atol=1e-9
    )
    bare.shape("Slab", mesh=ref(hashed_id("Type:Mesh->Slab0"), guid_of("Slab.fbx")))
    assert box_of(opened(project, bare)) == [[0, 0, -2], [4, 0, 0]]


@pytest.mark.parametrize("is_binary", [0, 1])
def test_an_fbx_that_is_cut_short_is_refused(write, is_binary):
    content = fbx(7400, is_binary)
    for size in range(30, content.index(b"Connections"), 37):
        with pytest.raises(nm.FileFormatError, match=r"a\.fbx"):
            read_sources(write("a.fbx", content[:size]))


@pytest.mark.parametrize(("bakes", "box"), [(0, [[-4, 0, 0], [0, 2, 0]]), (1, [[0, 0, 0], [4, 0, 2]])])
def test_bake_axis_conversion_turns_the_vertices(project, bakes, box):
    z_up = {"UpAxis": [2], "FrontAxis": [1], "FrontAxisSign": [-1]}
    content = fbx(7400, True, settings=z_up, vertices=[0, 0, 0, 4, 0, 0, 4, 2, 0, 0, 2, 0])
    project.write("Slab.fbx", content, f"ModelImporter:\n  meshes:\n    bakeAxisConversion: {bakes}\n")
    scene = Document()
    scene.shape("Slab", mesh=ref(hashed_id("Type:Mesh->Slab0"), guid_of("Slab.fbx")))
    assert box_of(opened(project, scene)) == box


@pytest.mark.parametrize(
    "text", ["Type:Transform->//RootNode/root/Transform0", "Type:Transform->//RootNode0"]
)
def test_overrides_find_a_model_by_either_kind_of_id(project, text):
    project.write("Slab.fbx", fbx(7400, True))
    scene = Document()
    scene.instance(guid_of("Slab.fbx"), [(hashed_id(text), "m_LocalPosition.y", 5), (1234, "m_IsActive", 0)])
    level = opened(project, scene)
    assert level.position_of("Slab").tolist() == [0, 5, 0]
    assert (
        f"nothing in Assets{os.sep}Slab.fbx matches 1 override in Level.unity (m_IsActive)" in level.problems
    )


def test_a_collada_model(project):
    pytest.importorskip("collada")
    project.write(
        "Slab.dae",
        """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
        <asset><unit meter="0.5"/><up_axis>Z_UP</up_axis></asset>
        <library_geometries><geometry id="g"><mesh><source id="p">
        <float_array id="a" count="12">0 0 0 4 0 0 4 2 0 0 2 0</float_array><technique_common>
        <accessor source="#a" count="4" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
        </technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
        <polylist count="1"><input semantic="VERTEX" source="#v" offset="0"/><vcount>4</vcount><p>0 1 2 3</p></polylist>
        </mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s">
        <node id="n" name="Slab"><translate>0 0 6</translate><instance_geometry url="#g"/></node>
        </visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>""",
    )
    scene = Document()
    scene.instance(guid_of("Slab.dae"))
    assert box_of(opened(project, scene)) == [[-2, 3, -1], [0, 3, 0]]


@pytest.mark.skipif(not shutil.which("blender"), reason="Blender is not installed")
def test_a_blend_file_is_read_with_its_scripts_off(project, tmp_path):
    path, trace = project.write("Crate.blend", b""), tmp_path / "ran"
    make = (
        "import bpy; cube = bpy.data.objects['Cube']; cube.location = (3, 0, 1); cube.name = 'Crate.001'; "
        f"""text = bpy.data.texts.new('a.py'); text.write("open({str(trace)!r}, 'w')"); text.use_module = True; """
        f"bpy.ops.wm.save_as_mainfile(filepath={str(path)!r})"
    )
    command = [shutil.which("blender"), "-b", "--factory-startup", "--python-expr", make]
    subprocess.run(command, check=True, capture_output=True, env={"PATH": os.defpath}, timeout=60)
    scene = Document()
    scene.instance(guid_of("Crate.blend"))
    level = opened(project, scene)
    assert box_of(level) == [[-4, 0, -1], [-2, 2, 1]] and level.find("Crate.001") and not trace.exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("A.blend", "Blender was not found"),
        ("A.fbx", "not an FBX file"),
        ("A.max", "export it as FBX"),
        ("A.spm", "SpeedTree"),
    ],
)
def test_a_model_that_is_not_read_is_named_as_the_cause(project, monkeypatch, name, cause):
    monkeypatch.setenv("NAVMESH_BLENDER", str(project.root / "absent"))
    project.write(name, b"something else")
    scene = Document()
    scene.shape("Level", mesh=ref(4300000, guid_of(name)))
    level = opened(project, scene)
    with pytest.raises(nm.EmptyMeshError, match=cause):
        level.bake()
    with pytest.raises(nm.FileFormatError, match=cause):
        nm.load_scene(level.path, strict=True)


def test_a_prefab_in_the_package_cache(project):
    wall, scene = Document(), Document()
    wall.shape("Wall")
    folder = project.root / "Library" / "PackageCache" / "com.studio.kit@1.0.0"
    folder.parent.mkdir(parents=True)
    project.write("Kit/Wall.prefab", wall).parent.rename(folder)
    scene.instance(guid_of("Kit/Wall.prefab"))
    assert [source.name for source in opened(project, scene).sources()] == ["Wall"]


def test_only_the_first_level_of_detail_is_collected(project):
    scene = Document()
    renderers = [scene.shape(name) + 3 for name in ("Near", "Far")]
    levels = [{"renderers": [{"renderer": ref(each)}]} for each in renderers]
    scene.attach(scene.game_object("Rock"), "LODGroup", m_LODs=levels)
    assert [source.name for source in opened(project, scene).sources()] == ["Near"]


def speedtree():
    """One leaf card, 2 wide and 3 high, as offsets from its centre."""
    state = bytearray(720)
    state[519], state[527:530], state[700] = 1, (12, 16, 20), 24
    card = np.array([(0, 1.5, 0, x, y, 0) for x, y in ((-1, -1.5), (1, -1.5), (1, 1.5), (-1, 1.5))], "<f4")
    content = b"SRT 07.0.0".ljust(1440 + 32 + 104, b"\0") + struct.pack("<4I", 1, 0, 0, 0) + bytes(state) * 2
    content += struct.pack("<II20x", 1, 1) + struct.pack("<8xII8xI12x", 0, 4, 6)
    return gzip.compress(b"<SpeedTree/>") + content + card.tobytes() + struct.pack("<6H", 0, 1, 2, 0, 2, 3)


@pytest.mark.parametrize(
    ("name", "uses_colliders"), [("Tree.prefab", 0), ("Tree.prefab", 1), ("Tree.spm", 0)]
)
def test_a_terrains_trees_block(project, name, uses_colliders):
    tree, data, scene = Document(), Document(), Document()
    trunk = tree.shape("Tree", (50, 0, 50), mesh=ref(CUBE, BUILT_IN), scale=(0.5, 6, 0.5))
    tree.attach(trunk, "CapsuleCollider", m_Radius=0.5, m_Height=1)
    project.write("Tree.prefab", tree)
    project.write("Tree.spm", speedtree(), "SpeedTreeImporter:\n  scaleFactor: 1\n")
    planted = {"position": (0.25, 0, 0.5), "widthScale": 1, "heightScale": 1, "rotation": 0, "index": 0}
    data.add(
        "TerrainData",
        identity=15600000,
        m_Heightmap={"m_Heights": "0000" * 81, "m_Scale": (2, 4, 2)},
        m_DetailDatabase={
            "m_TreeInstances": [planted],
            "m_TreePrototypes": [{"prefab": ref(100, guid_of(name))}],
        },
    )
    project.write("Hill.asset", data)
    hill = scene.game_object("Hill", (10, 0, 0))
    for kind in ("Terrain", "TerrainCollider"):
        scene.attach(hill, kind, m_TerrainData=ref(15600000, guid_of("Hill.asset")))
    mesh = opened(project, scene, m_UseGeometry=uses_colliders).bake()
    assert mesh.contains([(14, 0, 8), (14, 0, 10), (22, 0, 8)]).tolist() == [False, True, True]


@pytest.mark.parametrize(("height", "is_climbed"), [(0.77, True), (0.85, False)])
def test_a_scenes_bake_rounds_steps_as_unity_does(project, height, is_climbed):
    scene = Document()
    scene.shape("Floor", (0, -0.18, 0), scale=(20, 0.36, 20))
    scene.shape("Table", (0, height / 2, 0), scale=(6, height, 6))
    level = opened(project, scene)
    assert bool(level.bake().calculate_path((-8, 0, 0), (0, height, 0))) == is_climbed
    assert not nm.bake(level.sources()).calculate_path((-8, 0, 0), (0, height, 0))


def test_a_low_bridge_over_ground_that_is_not_walkable(project):
    scene = Document()
    scene.attach(scene.shape("Water", mesh=PLANE), "NavMeshModifier", m_OverrideArea=1, m_Area=1)
    scene.shape("Bridge", (0, 0.4, 0), scale=(10, 0.2, 3))
    assert opened(project, scene).bake().contains([(0, 0.5, 0), (0, 0, 4)]).tolist() == [True, False]


def flat_level(project, add_walls, uses_colliders):
    """A floor of 20 by 10 cells, and whatever `add_walls(scene, owner)` puts on an object at (10, 5)."""
    picture = Image.new("RGBA", (64, 64))
    picture.paste((0, 0, 0, 255), (0, 0, 64, 32))  # the upper half
    picture.save(file := io.BytesIO(), "PNG")
    project.write(
        "Wall.png", file.getvalue(), "TextureImporter:\n  spriteMode: 1\n  spritePixelsToUnits: 16\n"
    )
    scene = Document()
    grid = scene.game_object("Grid")
    scene.attach(grid, "Grid", m_CellSize=(1, 1, 0))
    floor = scene.game_object("Floor", father=grid + 1)
    walls = scene.game_object("Walls", (10, 5, 0), father=grid + 1)
    scene.attach(floor, "Tilemap", m_Origin=(0, 0, 0), m_Size=(20, 10, 1))
    scene.attach(floor, "NavMeshModifier")
    scene.attach(walls, "NavMeshModifier", m_OverrideArea=1, m_Area=1)
    add_walls(scene, walls)
    surface = scene.game_object("Surface", rotation=FACING_CAMERA)
    scene.attach(surface, "NavMeshSurface", m_UseGeometry=uses_colliders)
    scene.attach(surface, "MonoBehaviour", m_OverrideByGrid=0, m_CompressBounds=0)
    return nm.load_scene(project.write("Level.unity", scene), bake_missing=True).meshes[0]


def tiles(collider, cells):
    rows = [{"first": (*cell, 0), "second": {"m_AllTileFlags": collider << 30}} for cell in cells]
    return {"m_Tiles": rows, "m_TileSpriteArray": [{"m_Data": ref(21300000, guid_of("Wall.png"))}]}


SQUARE = "[[{x: -2, y: 0}, {x: 2, y: 0}, {x: 2, y: 2}, {x: -2, y: 2}]]"
CELLS = [(x, y) for x in range(-2, 2) for y in range(2)]


@pytest.mark.parametrize(
    ("uses_colliders", "components"),
    [
        (0, {"SpriteRenderer": {"m_Sprite": ref(21300000, guid_of("Wall.png"))}}),
        (0, {"Tilemap": tiles(2, CELLS)}),
        (0, {"Tilemap": {**tiles(1, [(0, 0)]), "m_TileAnchor": (0, 0, 0)}}),
        (1, {"Tilemap": tiles(2, CELLS), "TilemapCollider2D": {}}),
        (1, {"BoxCollider2D": {"m_Size": (4, 2), "m_Offset": (0, 1)}}),
        (1, {"CapsuleCollider2D": {"m_Size": (4, 2), "m_Offset": (0, 1), "m_Direction": 1}}),
        (1, {"PolygonCollider2D": {"m_Points": {"m_Paths": SQUARE}}}),
        (
            1,
            {
                "BoxCollider2D": {"m_UsedByComposite": 1},
                "CompositeCollider2D": {"m_CompositePaths": {"m_Paths": SQUARE}},
            },
        ),
    ],
)
def test_a_2d_level_is_baked(project, uses_colliders, components):
    def add_walls(scene, owner):
        for kind, fields in components.items():
            scene.attach(owner, kind, **fields)

    mesh = flat_level(project, add_walls, uses_colliders)
    np.testing.assert_allclose(mesh.bounds, [(0.667, 0.667), (19.333, 9.333)], atol=0.01)
    assert not mesh.contains([(10, 6), (7.8, 6), (12.2, 6), (10, 7.2), (10, 4.8)]).any()
    assert mesh.contains([(7, 6), (13, 6), (10, 8), (10, 4)]).all()

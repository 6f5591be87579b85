"""3D models: OBJ, STL, PLY and glTF. FBX is tested with Unity's importer, in test_unity_models.py."""

import json
import sys

import numpy as np
import pytest
import trimesh

import navmesh as nm
from navmesh.formats.models.level import read_parts, read_sources, sources_from_trimesh
from tests.formats import samples


def normals(sources):
    corners = np.concatenate([source.geometry[0][source.geometry[1]] for source in sources])
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def floor_area(sources):
    assert (normals(sources)[:, 1] >= 0).all()
    return normals(sources)[:, 1].sum()


def bounds(source):
    return [*source.geometry[0].min(axis=0), *source.geometry[0].max(axis=0)]


def test_obj_keeps_concave_faces_negative_indices_and_areas(write):
    hall, pond = read_sources(write("a.obj", samples.OBJ))
    assert (floor_area([hall]), hall.area) == (12, 0)
    assert (floor_area([pond]), pond.area) == (5, 3)


def test_a_face_with_a_slit_to_a_hole_keeps_the_hole(write):
    ring = [(0, 0), (0, 6), (6, 6), (6, 0), (2, 2), (4, 2), (4, 4), (2, 4)]
    text = "".join(f"v {x} 0 {z}\n" for x, z in ring) + "f 1 2 3 4 1 5 6 7 8 5\n"
    assert floor_area(read_sources(write("a.obj", text))) == 32


@pytest.mark.parametrize(
    ("old", "new"),
    [("6.5", "6,5"), ("-2 -1", "-2 \\\n -1"), ("-2 -1", "-2 -1 # water"), ("v 0 0 0", "v 0 0 0 0.5 0.5 0.5")],
)
def test_obj_spellings(write, old, new):
    assert floor_area(read_sources(write("a.obj", samples.OBJ.replace(old, new)))) == 17


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("v 0 0 0", "v 0 0", "line 7: a vertex needs three"),
        ("v 0 0 0", "v0 0 0", "line 7: 'v0' is not"),
        ("v 0 0 0", "v 0 nan 0", "line 7: 'nan' is not a finite"),
        ("v 0 0 0", "v 1,234 0 0", "line 7: '1,234' has a comma"),
        ("f -4", "f 0", "line 19: there is no vertex 0"),
        ("f -4", "f 11", "line 19: there is no vertex 11"),
        ("f -4", "f -11", "line 19: there is no vertex -11"),
        ("mtllib missing.mtl", "call floor.obj", "line 2: 'call' draws in another file"),
    ],
)
def test_obj_faults_name_the_line(write, old, new, message):
    with pytest.raises(nm.FileFormatError, match=f"a.obj, {message}"):
        read_sources(write("a.obj", samples.OBJ.replace(old, new)))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("水面", "gbk"),
        ("Größe", "latin-1"),
        ("Café [1]", "latin-1"),
        ("Дверь_главного_входа", "cp1251"),
        ("正面玄関のドア", "cp932"),
        ("건물_정문_입구", "cp949"),
    ],
)
def test_names_in_old_code_pages_can_be_mapped(write, name, encoding):
    path = write("a.obj", f"o {name}\nv 0 0 0\nv 0 0 9\nv 9 0 9\nf 1 2 3\n".encode(encoding))
    assert [source.area for source in read_sources(path, area_by_name={name: 7})] == [7]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_unicode_name_far_into_a_file_can_be_mapped(write, encoding):
    name = "水面"
    path = write("a.obj", ("vn 0 1 0\n" * 30_000 + samples.OBJ.replace("Hall", name)).encode(encoding))
    assert [source.area for source in read_sources(path, area_by_name={name: 7})] == [7, 3]


@pytest.mark.parametrize(
    "more",
    [
        "l 1 2 \\\n 3 4",
        "f 1 2",
        "f",
        "g a \\\n b",
        "mtllib C:\\\nvt 0 0",
        "v nan 1.#IND 0",
        "Kd 1 1 1",
        "\x1a",
    ],
)
def test_what_holds_no_floor_does_not_stop_an_obj(write, more):
    assert floor_area(read_sources(write("a.obj", samples.OBJ + more))) == 17


def test_an_unknown_obj_statement_is_skipped_with_a_warning(write):
    with pytest.warns(nm.NavMeshWarning, match="'units' on line 20"):
        assert floor_area(read_sources(write("a.obj", samples.OBJ + "units metres"))) == 17


@pytest.mark.parametrize(
    "changes",
    [
        {"comment made": "Made"},
        {"uchar red": "float scalar distance", "0 0 0 9": "0 0 0 -nan(ind)", "4 0 2 9": "4 0 2 1e300"},
        {"vertex 7": "vertex 8", "6 0 0 9": "6 0 0 9\nnan inf 0 9"},
        {"face 2": "face 3", "3 1 0 6": "3 1 0 6\n2 0 1"},
    ],
)
def test_what_holds_no_floor_does_not_stop_a_ply(write, changes):
    text = samples.ply().decode()
    for old, new in changes.items():
        text = text.replace(old, new)
    assert floor_area(read_sources(write("a.ply", text))) == 14


def test_a_bad_ply_vertex_that_is_used_names_its_line(write):
    with pytest.raises(nm.FileFormatError, match="line 13: 'nan' is not a finite"):
        read_sources(write("a.ply", samples.ply().replace(b"4 0 0 9", b"4 nan 0 9")))


def test_ply_strips(write):
    head = samples.ply().decode().replace("face 2", "tristrips 1").partition("6 0 1 2")[0]
    assert floor_area(read_sources(write("a.ply", head + "8 1 0 6 -1 2 3 5 4"))) == 8


def test_stl_padding_false_counts_and_empty_facets(write):
    binary = samples.binary_stl()
    for content in (
        binary + bytes(378),
        binary + b"\r\n",
        binary[:80] + bytes(4) + binary[84:],
        samples.STL.replace("endfacet", "end facet\nfacet\nouter loop\nvertex 0 0 0\nend loop\nendfacet"),
        samples.STL + "\0" * 7,
        samples.STL.rstrip() + "\0" * 5000,
        samples.STL.replace("deck", "vertex deck").replace("2.5", "2,5"),
    ):
        assert floor_area(read_sources(write("a.stl", content))) == 5
    with pytest.warns(nm.NavMeshWarning, match="50 bytes after them are ignored"):
        read_sources(write("a.stl", binary + binary[84:]))


def test_accents_match_however_they_are_stored(write):
    path = write("a.obj", samples.OBJ.replace("Hall", "Cafe\u0301"))
    assert read_sources(path, area_by_name={"caf\u00e9": 7})[0].area == 7


def test_names_choose_areas_and_exclusions(write):
    path = write("a.obj", samples.OBJ)
    assert [source.area for source in read_sources(path, area_by_name={"sto*": 5, "POND": 0})] == [5, 0]
    assert floor_area(read_sources(path, exclude="pond", scale=2)) == 48
    with pytest.warns(nm.NavMeshWarning, match="nothing is named 'Pnod'.*'Pond'"):
        read_sources(path, exclude=["Pnod"])
    with pytest.raises(nm.EmptyMeshError, match="every object"):
        read_sources(path, exclude="*")


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_with_faces_of_several_sizes(write, encoding):
    assert floor_area(read_sources(write("a.ply", samples.ply(encoding)))) == 14


@pytest.mark.parametrize("kind", ["obj", "glb", "ply", "stl", "stl_ascii"])
def test_files_that_trimesh_wrote(write, kind):
    ball = trimesh.creation.icosphere(1)
    sources = read_sources(write(f"a.{kind[:3]}", ball.export(file_type=kind)))
    assert normals(sources) == pytest.approx(ball.triangles_cross / 2, abs=1e-6)


@pytest.mark.parametrize("name", ["text.stl", "binary.stl", "text.ply", "binary.ply", "level.glb"])
def test_a_file_cut_short_is_refused(write, name):
    with pytest.raises(nm.FileFormatError, match="cut short"):
        read_sources(write(name, samples.every_sample()[name][:-14]))


def test_gltf_nodes_nest_mirror_and_share_a_mesh(write):
    nodes = [
        {"name": "Wing", "translation": [10, 0, 0], "rotation": [0, 0.5**0.5, 0, 0.5**0.5], "children": [1]},
        {"mesh": 0, "scale": [-2, 1, 3]},
        {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 5, 0, 1]},
        {"mesh": 0, "name": "not in the scene"},
    ]
    path = write("a.glb", samples.glb(*samples.gltf_document(nodes, roots=(0, 2))))
    for sources in (read_sources(path), sources_from_trimesh(trimesh.load_scene(path))):
        assert np.array(sorted(map(bounds, sources))) == pytest.approx(
            np.array([[0, 5, 0, 1, 5, 1], [10, 0, 0, 13, 0, 2]])
        )
        assert floor_area(sources) == pytest.approx(7)
    assert [area for _, area in read_parts(path, area_by_name={"grass": 4, "wing": 6})] == [6, 4]


def test_gltf_fans_strips_sparse_accessors_and_gpu_instances(write):
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}
    document, binary = samples.gltf_document([{"mesh": 0, "extensions": instancing}])
    document["meshes"][0]["primitives"] = [{"attributes": {"POSITION": 0}, "mode": 6}]
    assert floor_area(read_sources(write("a.gltf", samples.gltf(document, binary)))) == 4

    document, binary = samples.gltf_document()
    binary = (
        binary[:48] + np.array([0, 1, 3, 2, 0, 0], "<u2").tobytes() + np.array([3, 0, 1], "<f4").tobytes()
    )
    document["bufferViews"].append({"buffer": 0, "byteOffset": 60, "byteLength": 12})
    document["meshes"][0]["primitives"][0]["mode"], document["accessors"][1]["count"] = 5, 4
    changed = {"bufferView": 1, "byteOffset": 6, "componentType": 5123}
    document["accessors"][0]["sparse"] = {"count": 1, "indices": changed, "values": {"bufferView": 2}}
    assert floor_area(read_sources(write("a.gltf", samples.gltf(document, binary)))) == 2


def test_gltf_morph_weights_and_skins_shape_a_mesh(write):
    document, binary = samples.gltf_document([{"mesh": 0, "weights": [1, 1]}, {"mesh": 0}], roots=(0, 1))
    document["accessors"].append({"componentType": 5126, "count": 4, "type": "VEC3"})
    document["meshes"][0]["weights"] = [2, 0]
    document["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": 0}, {"POSITION": 2}]
    assert [floor_area([each]) for each in read_sources(write("a.glb", samples.glb(document, binary)))] == [
        4,
        9,
    ]

    nodes = [{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {"translation": [0, 5, 0]}]
    document, binary = samples.gltf_document(nodes, roots=(0, 1))
    document["skins"] = [{"joints": [1]}]
    document["meshes"][0]["primitives"][0]["attributes"] |= {"JOINTS_0": 2, "WEIGHTS_0": 3}
    for offset in (60, 76):
        rows = {"componentType": 5121, "count": 4, "type": "VEC4", "normalized": offset == 76}
        document["accessors"].append({"bufferView": len(document["bufferViews"]), **rows})
        document["bufferViews"].append({"buffer": 0, "byteOffset": offset, "byteLength": 16})
    (skinned,) = read_sources(write("a.glb", samples.glb(document, binary + bytes(16) + b"\xff\0\0\0" * 4)))
    assert bounds(skinned) == [0, 5, 0, 1, 5, 1]


def test_what_holds_no_floor_does_not_stop_a_gltf(write):
    document, binary = samples.gltf_document([{"mesh": 0}, {"mesh": 1}], roots=(0, 1))
    document["meshes"][0]["primitives"] += [{"attributes": {"NORMAL": 0}}, {"attributes": {"POSITION": 0}}]
    document["meshes"].append({})
    document["extensionsRequired"] = ["KHR_animation_pointer", "KHR_texture_basisu"]
    assert floor_area(read_sources(write("a.glb", samples.glb(document, binary)))) == 1.5


def test_draco(write, monkeypatch):
    draco = pytest.importorskip("DracoPy")
    ball = trimesh.creation.icosphere(1)
    stream = draco.encode(ball.vertices, ball.faces, quantization_bits=20)
    document, _ = samples.gltf_document()
    extension = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}}
    document["meshes"][0]["primitives"][0]["extensions"] = extension
    document |= {
        "extensionsRequired": list(extension),
        "bufferViews": [{"buffer": 0, "byteLength": len(stream)}],
    }
    for accessor in document["accessors"]:
        del accessor["bufferView"]
    path = write("a.gltf", samples.gltf(document, stream))
    assert trimesh.Trimesh(*read_sources(path)[0].geometry).volume == pytest.approx(ball.volume, rel=1e-4)
    with pytest.raises(nm.FileFormatError, match="Draco data is damaged"):
        read_sources(write("b.gltf", samples.gltf(document, stream[:40])))
    monkeypatch.setitem(sys.modules, "DracoPy", None)
    with pytest.raises(nm.MissingDependencyError, match=r"navmesh\[models\]"):
        read_sources(path)


def test_gltf_whole_numbers_may_have_a_point(write):
    text = samples.gltf(*samples.gltf_document()).replace(": 0", ": 0.0").replace(": 4,", ": 4.0,")
    assert floor_area(read_sources(write("a.gltf", text))) == 1


def test_gltf_buffers_come_only_from_its_own_folder(write):
    document, binary = samples.gltf_document()
    write("my level.bin", binary)

    def read(uri):
        return read_sources(write("a.gltf", json.dumps({**document, "buffers": [{"uri": uri}]})))

    assert floor_area(read("my%20level.bin")) == 1
    for uri, message in (
        ("../b.bin", "outside"),
        ("%2e%2e/b.bin", "outside"),
        ("file:b.bin", "not a local file"),
    ):
        with pytest.raises(nm.FileFormatError, match=message):
            read(uri)


def test_an_unknown_extension_is_refused_by_name(write):
    document, binary = samples.gltf_document()
    with pytest.raises(nm.FileFormatError, match=r"ACME_voxels.*export"):
        read_sources(write("a.glb", samples.glb({**document, "extensionsRequired": ["ACME_voxels"]}, binary)))


def meshopt_glb(extension="EXT_meshopt_compression", **changes):
    """The unit square, with positions that went through the exponential filter."""
    meshopt = pytest.importorskip("meshopt")
    document, plain = samples.gltf_document()
    positions = meshopt.encode_filter_exp(np.frombuffer(plain[:48], "<f4").reshape(4, 3), 12)
    first = meshopt.encode_gltf_buffer(positions, "ATTRIBUTES")
    second = meshopt.encode_gltf_buffer(np.frombuffer(plain[48:], "<u2"), "TRIANGLES")
    streams = [
        {
            "byteLength": len(first),
            "count": 4,
            "byteStride": 12,
            "mode": "ATTRIBUTES",
            "filter": "EXPONENTIAL",
        },
        {
            "byteOffset": len(first),
            "byteLength": len(second),
            "count": 6,
            "byteStride": 2,
            "mode": "TRIANGLES",
        },
    ]
    for view, stream in zip(document["bufferViews"], streams, strict=True):
        view.update(buffer=1, extensions={extension: {"buffer": 0, **stream, **changes}})
    fallback = {"byteLength": 60, "extensions": {extension: {"fallback": True}}}
    document.update(buffers=[{"byteLength": len(first + second)}, fallback], extensionsRequired=[extension])
    return samples.glb(document, first + second)


@pytest.mark.parametrize("extension", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
def test_meshopt_is_decoded(write, extension):
    assert floor_area(read_sources(write("a.glb", meshopt_glb(extension)))) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"byteLength": 9}, "meshopt data is damaged"),
        ({"byteStride": 7}, "meshopt data is damaged"),
        ({"mode": "LINES"}, "meshopt data is damaged"),
        ({"count": 10**12}, "past the limit"),
    ],
)
def test_bad_meshopt_data_is_refused(write, changes, message):
    with pytest.raises(nm.FileFormatError, match=message):
        read_sources(write("a.glb", meshopt_glb(**changes)))


def test_a_damaged_fbx_is_refused_by_name(write):
    with pytest.raises(nm.FileFormatError, match=r"FBX"):
        read_sources(write("a.FBX", b"Kaydara FBX Binary  \0"))

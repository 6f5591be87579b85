"""2D levels: benchmark maps, WKT, GeoJSON, pictures, ROS maps and the basics of Tiled."""

import io
import json

import networkx as nx
import numpy as np
import pytest
import shapely
from PIL import Image

import navmesh as nm
from navmesh.formats.maps.movingai import read_map, read_scenarios
from navmesh.formats.maps.occupancy import without_specks
from navmesh.formats.maps.polymesh import read_mesh
from tests.formats import samples
from tests.formats.samples import areas, box_feature, geojson

pytestmark = pytest.mark.filterwarnings("error::navmesh.errors.NavMeshWarning")


def linked(end=(5, 5), **properties):
    """A floor, and a link with these properties."""
    line = {"type": "LineString", "coordinates": [(1, 1), end]}
    link = {"type": "Feature", "properties": {"link": True, **properties}, "geometry": line}
    return geojson(box_feature(0, 0, 9, 9), link)


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def test_moving_ai(write):
    assert read_map(write("a.map", samples.MAP)).tolist() == [[1, 0, 1, 1], [1, 0, 0, 1], [1, 1, 1, 1]]
    assert nm.load(write("a.map", samples.MAP), cell_size=2, origin=(1, 1)).to_shapely().bounds == (
        1,
        1,
        9,
        7,
    )
    scenarios = read_scenarios(write("a.scen", "version 1\n0\tmy map.map\t4\t3\t0\t1\t3\t2\t7.5\n"))
    assert [part.tolist() for part in scenarios] == [[[0, 1]], [[3, 2]], [7.5]]


def test_moving_ai_stations_and_remarks(write):
    text = "type octile\nname sorting hall\nheight 2\nwidth 3\nmap\nE.S\n..@\n# 5 free cells\n"
    assert read_map(write("a.map", text)).tolist() == [[1, 1, 1], [1, 1, 0]]


def test_a_mesh_file_keeps_its_thin_wall_and_its_faces(write):
    path = write("a.mesh", samples.MESH_3)
    assert np.bincount(read_mesh(path).polygons).tolist() == [2, 3, 2]
    assert nm.load(path).calculate_path((1, 1), (3, 1)).length == pytest.approx(2 * 2**0.5)
    assert nm.load(path, agent_radius=0.25).calculate_path((1, 1), (3, 1)).corners[:, 1].max() >= 2.25
    assert nm.load(write("b.mesh", samples.MESH_2)).calculate_path((2, 0.5), (0.5, 1.5)).status == 0


def test_a_face_with_no_area_still_joins_its_neighbours(write):
    faces = "1 3 1 3 4 0 3 2\n1 3 3 2 4 1 3 0\n1 3 1 2 3 1 4 2\n1 3 2 1 5 0 3 0"
    text = "mesh 3 5 4  0 0  2 0  1 0  1 1  1 -1\n" + faces
    assert nm.load(write("a.mesh", text)).calculate_path((1.2, 0.5), (1.2, -0.5)).length == pytest.approx(1)


def test_wkt_has_holes_and_thin_walls(write):
    mesh = nm.load(write("a.wkt", "SRID=3857;" + samples.WKT))
    assert areas(mesh) == {0: 98.5}
    assert mesh.calculate_path((2, 3), (8, 3)).length == pytest.approx(10)


@pytest.mark.parametrize(
    "properties",
    [{"obstacle": True}, {"Walkable": "No"}, {"type": "Wall"}, {"area": 1}, {"role": "not walkable"}],
)
def test_geojson_obstacles(write, properties):
    path = write("a.json", geojson(box_feature(0, 0, 10, 10), box_feature(4, 2, 6, 7, **properties)))
    assert areas(nm.load(path)) == {0: 90}


def test_geojson_areas_paint_the_floor_or_stand_alone(write):
    features = (
        box_feature(0, 0, 10, 10),
        box_feature(8, -5, 9, 15, area="3"),
        box_feature(10, 0, 12, 2, area=4),
    )
    assert areas(nm.load(write("a.geojson", geojson(*features)))) == {0: 90, 3: 10, 4: 4}


def test_geojson_properties_can_be_chosen(write):
    uses = {"park": (0, 0, 10, 10), "kiosk": (1, 1, 3, 3), "pond": (5, 5, 8, 8), "road": (10, 0, 20, 10)}
    path = write("a.geojson", geojson(*(box_feature(*box, use=use) for use, box in uses.items())))
    assert areas(nm.load(path, walkable="park", obstacles="use=kiosk", area_by_name={"pond": 5})) == {
        0: 87,
        5: 9,
    }
    with pytest.warns(nm.NavMeshWarning, match="2 unmarked polygons"):
        nm.load(path)


def test_geojson_positions_may_differ_in_length(write):
    shell, hole = [[0, 0, 0], [10, 0], [10, 10, None], [0, 10, 0, 7]], [[1, 1, 0], [2, 1, 0], [1, 3, 0]]
    text = json.dumps({"type": "MultiPolygon", "coordinates": [[shell, [], hole], [[]]]})
    assert areas(nm.load(write("a.geojson", text))) == {0: 99}


def test_footprints_alone_serve_as_obstacles(write):
    path = write("a.geojson", geojson(box_feature(0, 0, 8, 10), box_feature(12, 0, 20, 10)))
    around = nm.load(path, obstacles="*", agent_radius=0.5)
    assert around.to_shapely().bounds == pytest.approx((-1.5, -1.5, 21.5, 11.5))
    assert around.calculate_path((-1, 5), (21, 5)).status == nm.PathStatus.COMPLETE
    assert areas(nm.load(path, obstacles="*", margin=0)) == {0: 40}
    assert areas(nm.load(path, walkable=shapely.box(0, 0, 30, 20))) == {0: 440}
    path = write("a.geojson", geojson(*(box_feature(x, 0, x + 8, 10, building="yes") for x in (0, 12))))
    assert areas(nm.load(path, obstacles="building=*", margin=1)) == {0: 104}
    with pytest.warns(nm.NavMeshWarning, match="every feature is a building"):
        nm.load(path)


@pytest.mark.parametrize("kind", ["grey", "colour", "16-bit", "1-bit", "transparent"])
def test_images(write, kind):
    floor = np.array([[1, 0, 0], [1, 1, 1]], np.uint8)
    pixels = {
        "grey": floor * 255,
        "colour": np.dstack([floor * 250] * 3),
        "16-bit": floor.astype(np.uint16) * 60000 + 300,
        "1-bit": floor == 1,
        "transparent": np.dstack([floor * 0] * 3 + [255 - floor * 255]),
    }[kind]
    ground = nm.load(write("a.png", png(pixels))).to_shapely()
    assert ground.equals(shapely.box(0, 0, 1, 1) | shapely.box(0, 1, 3, 2))


def test_image_options(write):
    path = write("a.pgm", samples.PGM)
    assert [areas(nm.load(path, **options))[0] for options in ({}, {"threshold": 0.5}, {"invert": True})] == [
        4,
        5,
        1,
    ]


@pytest.mark.parametrize(("written", "area"), [(None, 0), (0, 0), (3, 3), ("3", 3), (3.0, 3), ("jump", 2)])
def test_a_links_area_is_read_like_any_other(write, written, area):
    assert [link.area for link in nm.load(write("a.geojson", linked(area=written))).links] == [area]


def test_a_ros_map_has_its_scale_and_origin_and_y_points_up(write):
    write("map.pgm", samples.PGM)
    ground = nm.load(write("map.yaml", samples.ROS.replace("map.pgm", "/moved/away/map.pgm"))).to_shapely()
    assert ground.equals(shapely.box(-1, 2, 0.5, 2.5) | shapely.box(-1, 2.5, -0.5, 3))
    turned = nm.load(write("map.yaml", samples.ROS.replace("0.0]", f"{np.pi / 2}]")))
    assert turned.to_shapely().bounds == pytest.approx((-2, 2, -1, 3.5))
    assert areas(nm.load(write("map.yaml", samples.ROS.replace("negate: 0", "negate: true")))) == {0: 0.25}


@pytest.mark.parametrize(
    ("pixels", "fields", "free"),
    [
        ([255, 254], "free_thresh: 0", 1),
        ([204, 203], "free_thresh: 0.2", 1),
        ([0, 1], "free_thresh: 0\nnegate: on", 1),
        ([(255, 255), (255, 254)], "mode: scale", 1),
        ([(255, 255), (255, 200)], "mode: trinary", 1),
        ([(0, 0), (10, 255), (100, 255), (255, 255)], "mode: raw\nnegate: 1", 2),
        ([(255, 255, 0), (255, 255, 0), (255, 0, 255)], "", 2),
    ],
)
def test_ros_cells_are_free_as_in_nav2(write, pixels, fields, free):
    write("a.png", png(np.array([pixels], np.uint8)))
    assert areas(nm.load(write("a.yaml", f"image: a.png\nresolution: 1\norigin: [0, 0, 0]\n{fields}"))) == {
        0: free
    }


@pytest.mark.parametrize("suffix", ["jpg", "gif", "tif", "webp", "tga", "bmp"])
def test_a_ros_map_may_name_any_usual_image(write, tmp_path, suffix):
    Image.fromarray(np.repeat([[255] * 8 + [0] * 8], 8, axis=0).astype(np.uint8)).save(
        tmp_path / f"a.{suffix}"
    )
    assert areas(nm.load(write("a.yaml", samples.ROS.replace("map.pgm", f"a.{suffix}")))) == {0: 16}


def test_an_image_that_a_ros_map_names_warns_unless_it_is_given_a_scale(write):
    image = write("map.pgm", samples.PGM)
    write("broken.yaml", "image: [")
    write("other.yaml", samples.ROS.replace("map.pgm", "other.pgm"))
    nm.load(image)
    write("lab.yml", samples.ROS.replace("map.pgm", "/moved/map.pgm"))
    with pytest.warns(nm.NavMeshWarning, match=r"read in pixels.*lab\.yml"):
        nm.load(image)
    nm.load(image, cell_size=1)


def test_specks_under_an_area_become_floor(write):
    pixels = np.full((12, 12), 254, np.uint8)
    pixels[1, 1] = pixels[1, 4:7] = 205  # specks of one cell and of three
    pixels[4:6, 8:10] = pixels[range(6, 11), range(1, 6)] = 0  # a leg of four, and a slanting wall of five
    image = write("a.png", png(pixels))
    ros = samples.ROS.replace("map.pgm", "a.png").replace("0.5", "0.7")
    for path, scale in ((image, {"cell_size": 0.7}), (write("a.yaml", ros), {})):
        for area, blocked in ((0, 13), (0.49, 13), (0.5, 12), (1.96, 9), (2, 5)):
            ground = nm.load(path, min_obstacle_area=area, **scale).to_shapely()
            assert ground.area == pytest.approx(0.49 * (144 - blocked))
        with pytest.raises(nm.InvalidInputError, match="min_obstacle_area must be at least 0"):
            nm.load(path, min_obstacle_area=-1, **scale)


@pytest.mark.parametrize("share", [0, 0.1, 0.3, 0.5, 1])
def test_specks_are_the_small_groups_of_touching_cells(share):
    passable = np.random.default_rng(0).random((30, 23)) >= share
    expected, blocked = passable.copy(), np.argwhere(~passable)
    touching = nx.from_numpy_array(np.abs(blocked[:, None] - blocked).max(axis=2) <= 1)
    for group in nx.connected_components(touching):
        expected[tuple(blocked[list(group)].T)] = len(group) < 5
    assert (without_specks(passable, 1, 5) == expected).all()


@pytest.mark.parametrize("encoding", ["csv", "xml", "", "zlib", "gzip", "zstd", "json"])
def test_tiled_encodings(write, encoding):
    path = write("a.tmj", samples.tmj()) if encoding == "json" else write("a.tmx", samples.tmx(encoding))
    expected = shapely.box(0, 0, 4, 3) - shapely.box(1, 0, 2, 2) - shapely.box(3, 0, 3.5, 1)
    assert nm.load(path).to_shapely().equals(expected)


def test_tiled_collision_shapes_come_from_the_tileset_and_flip_with_the_tile(write):
    tile = '<tile id="0"><objectgroup><object x="0" y="0" width="4" height="16"/></objectgroup></tile>'
    write("set.tsx", f'<tileset tilewidth="16" tileheight="16">{tile}</tileset>')
    path = write("a.tmx", samples.tmx(tileset='<tileset firstgid="1" source="set.tsx"/>', layer="Trees"))
    blocked = shapely.box(16, 0, 20, 16) | shapely.box(28, 16, 32, 32) | shapely.box(48, 0, 56, 16)
    assert nm.load(path, cell_size=16).to_shapely().equals(shapely.box(0, 0, 64, 48) - blocked)


def test_tiled_chunks_groups_offsets_templates_and_turned_objects(write):
    write("crate.tj", json.dumps({"object": {"width": 16, "height": 8, "type": "solid"}}))
    chunk = {"x": -2, "y": 0, "width": 4, "height": 2, "data": [1, 1, 1, 2, 1, 1, 1, 0]}
    objects = [
        {"template": "crate.tj", "x": 0, "y": 0, "rotation": 90},
        {"gid": 1, "type": "wall", "x": 0, "y": 32, "width": 8, "height": 8},
    ]
    layers = [
        {"type": "tilelayer", "name": "Base", "chunks": [chunk]},
        {"type": "objectgroup", "name": "Things", "objects": objects},
    ]
    tilesets = [{"firstgid": 1, "tiles": [{"id": 1, "properties": [{"name": "area", "value": 6}]}]}]
    text = samples.tmj({"type": "group", "offsetx": 32, "layers": layers}, infinite=True, tilesets=tilesets)
    mesh = nm.load(write("a.tmj", text))
    assert areas(mesh) == {0: 5.25, 6: 1}
    assert not mesh.to_shapely().intersects(shapely.MultiPoint([(1.75, 0.5), (2.25, 1.75)]))


def test_tiled_layers_that_say_nothing_must_be_named(write):
    path = write("a.tmj", samples.tmj().replace("Walls", "Layer 1").replace("Collision", "Layer 2"))
    with pytest.raises(nm.FileFormatError, match="'Layer 1', 'Layer 2'"):
        nm.load(path)
    with pytest.warns(nm.NavMeshWarning, match="'Layer 2' are ignored"):
        assert areas(nm.load(path, walkable="layer 1")) == {0: 2}
    assert areas(nm.load(path, obstacles="Layer *")) == {0: 9.5}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.map", samples.MAP.replace(".@T.", ".@T"), "line 6: the row has 3 cells"),
        ("a.map", samples.MAP.replace("T", "x"), "line 6: 'X' is not a kind of cell"),
        ("a.map", samples.MAP[:-5], "line 6: there are 2 rows"),
        ("a.mesh", samples.MESH_3[:-6], "line 14: the file ends early"),
        ("a.mesh", samples.MESH_3.replace("1 2 5 4", "1 2 9 4"), "line 12: there is no vertex 9"),
        ("a.mesh", samples.MESH_3.replace("1 2 5 4", "4 5 2 1"), "line 12: the face is not convex"),
        ("a.mesh", samples.MESH_3.replace("-3", "3"), "line 12: the face names a neighbour"),
        ("a.wkt", samples.WKT.replace("5 7", "5"), "line 3: not valid WKT"),
        ("a.wkt", "POINT (1 2)", "no polygon"),
        ("a.geojson", '{\n"type": "Polygon",\n}', "line 3: not valid JSON"),
        ("a.geojson", geojson(box_feature(0, 0, 9, 9, walkable="maybe")), "true or false"),
        ("a.geojson", geojson(box_feature(0, 0, 9, 9, area=[3])), "'area' of feature 1 must be a single"),
        ("a.geojson", geojson(box_feature(0, 0, 9, 9, area=3, area_name=7)), "'area_name' of feature 1"),
        ("a.geojson", linked(width="2"), "feature 2: width must be a number"),
        ("a.geojson", linked(width=-1), "feature 2: width must be at least 0"),
        ("a.geojson", linked(cost_modifier=[1]), "feature 2: cost_modifier must be a number"),
        ("a.geojson", linked(bidirectional="both"), "'bidirectional' of feature 2"),
        ("a.geojson", linked(area="1"), "feature 2: a link's area cannot be NOT_WALKABLE"),
        ("a.geojson", linked(area=32), "feature 2 has the area '32'"),
        ("a.geojson", linked(end=(50, 5)), "feature 2: the link's end, .* finds no mesh"),
        ("a.yaml", samples.ROS.replace("0.5", "0,5"), "resolution must hold"),
        ("a.yaml", samples.ROS + "resolution: 1", "line 6: the key 'resolution' is given already, on line 2"),
        ("a.yaml", samples.ROS + "Negate: 1", "line 6: the key 'Negate' is given already, on line 4"),
        ("a.tmx", samples.tmx("lzma"), "'lzma' compression"),
        ("a.tmx", samples.tmx().replace("orthogonal", "oblique"), "oblique"),
        ("a.tmx", samples.tmx().replace("</layer>", ""), "line 11: not valid XML"),
        ("a.tmx", samples.tmx().replace('id="1"', 'id="one"'), "not valid Tiled data"),
        ("a.png", b"not an image", "not a PNG"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_faults_name_the_file_the_line_and_the_cause(write, name, content, message):
    with pytest.raises(nm.FileFormatError, match=f"{name}.*{message}"):
        nm.load(write(name, content))

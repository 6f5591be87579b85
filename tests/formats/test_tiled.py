"""Tiled's rules for templates, pictures, grids and terrains."""

import json

import pytest
import shapely
from PIL import Image

import navmesh as nm
from tests.formats import samples
from tests.formats.samples import areas

pytestmark = pytest.mark.filterwarnings("error::navmesh.errors.NavMeshWarning")

FLIP_X, FLIP_DIAGONAL = 1 << 31, 1 << 29
LOWER_HALF = {"objects": [{"x": 0, "y": 8, "width": 16, "height": 8}]}


def tiles(name, *rows):
    data = [gid for row in rows for gid in row]
    return {"type": "tilelayer", "name": name, "width": len(rows[0]), "height": len(rows), "data": data}


def objects(name, *items):
    return {"type": "objectgroup", "name": name, "objects": items}


def tileset(**fields):
    return [{"firstgid": 1, "tilewidth": 16, "tileheight": 16, **fields}]


@pytest.fixture
def load(write):
    """Opens a map of these layers, in pixels."""

    def load(*layers, options=(), **fields):
        path = write("a.tmj", samples.tmj(*layers, **fields))
        return nm.load(path, **{"cell_size": fields.get("tilewidth", 16), **dict(options)})

    return load


def blocked(mesh):
    return shapely.box(0, 0, 64, 48) - mesh.to_shapely()


def test_an_instance_keeps_what_it_does_not_override(write, load):
    crate = {"width": 16, "height": 16, "ellipse": True, "properties": [{"name": "solid", "value": True}]}
    write("crate.tj", json.dumps({"object": crate}))
    triangle = [{"x": 0, "y": 0}, {"x": 8, "y": 0}, {"x": 0, "y": 8}]
    items = (
        {
            "template": "crate.tj",
            "x": 0,
            "y": 0,
            "width": 0,
            "properties": [{"name": "loot", "value": "key"}],
        },
        {"template": "crate.tj", "x": 16, "y": 0, "properties": [{"name": "solid", "value": False}]},
        {"template": "crate.tj", "x": 32, "y": 0, "polygon": triangle},
    )
    assert blocked(load(objects("Things", *items))).area == pytest.approx(64 * 3.1214 + 32, abs=0.01)


def test_a_templates_tile_counts_in_its_own_tileset(write, load, tmp_path):
    (tmp_path / "props").mkdir()
    write("props/set.tsj", json.dumps(tileset(tiles=[{"id": 1, "objectgroup": LOWER_HALF}])[0]))
    write("props/tree.tx", '<template><tileset firstgid="1" source="set.tsj"/><object gid="2"/></template>')
    tree = {"template": "props/tree.tx", "x": 16, "y": 32}
    tilesets = [*tileset(), {"firstgid": 10, "source": "props/set.tsj"}]
    assert blocked(load(objects("Things", tree), tilesets=tilesets)).equals(shapely.box(16, 24, 32, 32))
    upside_down = objects("Things", {**tree, "gid": 11 | 1 << 30})
    assert blocked(load(upside_down, tilesets=tilesets)).equals(shapely.box(16, 16, 32, 24))


@pytest.mark.parametrize(
    ("tile", "fields", "bounds"),
    [
        ({"imagewidth": 16, "imageheight": 32}, {}, (16, 8, 32, 16)),
        ({"imagewidth": 256, "imageheight": 256, "width": 16, "height": 16}, {}, (16, 24, 32, 32)),
        ({"image": "tall.png"}, {}, (16, 8, 32, 16)),
        ({"image": "missing.png"}, {}, (16, 24, 32, 32)),
        ({}, {"tileoffset": {"x": 2, "y": 3}}, (18, 27, 34, 35)),
        ({}, {"tileheight": 32, "tilerendersize": "grid"}, (16, 20, 32, 24)),
        (
            {},
            {"tileheight": 32, "tilerendersize": "grid", "fillmode": "preserve-aspect-fit"},
            (20, 20, 28, 24),
        ),
    ],
)
def test_collision_shapes_lie_where_the_picture_is_drawn(load, tmp_path, tile, fields, bounds):
    Image.new("L", (16, 32)).save(tmp_path / "tall.png")
    tilesets = tileset(tiles=[{"id": 0, "objectgroup": LOWER_HALF, **tile}], **fields)
    assert blocked(load(tiles("Props", [0, 0], [0, 1]), tilesets=tilesets)).bounds == bounds


@pytest.mark.parametrize(
    ("item", "fields", "bounds"),
    [
        ({}, {}, (16, 16, 32, 32)),
        ({"width": 8}, {}, (16, 16, 24, 32)),
        ({"width": 32, "height": 8}, {"tileoffset": {"x": 2, "y": 4}}, (20, 26, 52, 34)),
        ({"rotation": 90}, {"objectalignment": "top"}, (0, 24, 16, 40)),
    ],
)
def test_a_tile_object_has_its_tiles_size_unless_it_gives_one(load, item, fields, bounds):
    mesh = load(objects("Walls", {"gid": 2, "x": 16, "y": 32, **item}), tilesets=tileset(**fields))
    assert blocked(mesh).bounds == pytest.approx(bounds)


def test_the_json_before_version_1_2(load):
    tilesets = tileset(
        tileproperties={"1": {"collides": True}, "3": {"area": "5"}}, tiles={"2": {"objectgroup": LOWER_HALF}}
    )
    layer = {**tiles("Base", [1, 2, 3, 4]), "properties": {"walkable": "true"}}
    assert areas(load(layer, tilesets=tilesets)) == {0: 384, 5: 256}


def test_isometric_cells_objects_and_collision_shapes(load):
    sizes = {"orientation": "isometric", "width": 3, "height": 2, "tilewidth": 32, "tileheight": 16}
    whole = shapely.Polygon([(32, 0), (80, 24), (48, 40), (0, 16)])
    expected = whole - shapely.Polygon([(48, 8), (64, 16), (48, 24), (32, 16)])
    square = {"x": 0, "y": 0, "width": 16, "height": 16}
    grid = {"orientation": "isometric", "width": 32, "height": 16}
    tilesets = tileset(
        tilewidth=32, tileheight=48, grid=grid, tiles=[{"id": 1, "objectgroup": {"objects": [square]}}]
    )
    for layer in (
        tiles("Walls", [0, 1, 0], [0, 0, 0]),
        tiles("Props", [0, 2, 0], [0, 0, 0]),
        objects("Walls", {**square, "x": 16}),
        objects("Props", {"gid": 2, "x": 32, "y": 16}),
    ):
        assert load(layer, tilesets=tilesets, **sizes).to_shapely().equals(expected)
    from_above = load(layer, tilesets=tilesets, options={"cell_size": (2, 2)}, **sizes)
    assert from_above.to_shapely().bounds == (0, 0, 5, 5)


@pytest.mark.parametrize(
    ("axis", "index", "side", "centre"),
    [
        ("y", "odd", 0, (32, 16)),
        ("y", "even", 0, (16, 16)),
        ("x", "odd", 0, (16, 24)),
        ("x", "even", 0, (16, 32)),
        ("y", "odd", 8, (32, 20)),
        ("x", "even", 16, (16, 32)),
    ],
)
def test_staggered_and_hexagonal_cells(load, axis, index, side, centre):
    fields = {"orientation": "hexagonal" if side else "staggered", "hexsidelength": side or 5}
    fields |= {"staggeraxis": axis, "staggerindex": index, "width": 2, "height": 2, "tilewidth": 32}
    cell = load(tiles("Floor", [0, 0], [1, 0]), **fields).to_shapely()
    assert cell.centroid.coords[0] == pytest.approx(centre)
    assert cell.area == 256 + side * (16 if axis == "y" else 8)
    rest = load(tiles("Walls", [0, 0], [1, 0]), **fields).to_shapely()
    assert (rest.area, (rest & cell).area) == (3 * cell.area, 0)


WATER_LEFT = {
    "1.5": '<wangsets><wangset name="Land" type="corner"><wangcolor name="Grass"/><wangcolor name="Water"/>'
    '<wangtile tileid="0" wangid="0,1,0,1,0,2,0,2"/></wangset></wangsets>',
    "1.4": '<wangsets><wangset name="Land"><wangedgecolor name="Road"/><wangcornercolor name="Grass"/>'
    '<wangcornercolor name="Water"/><wangtile tileid="0" wangid="0x20201010"/></wangset></wangsets>',
    "1.0": '<terraintypes><terrain name="Water"/></terraintypes><tile id="0" terrain="0,,0,"/>',
}


@pytest.mark.parametrize("version", WATER_LEFT)
def test_terrains_cover_their_corners_and_flip_with_the_tile(write, version):
    text = f'<tileset firstgid="1" tilewidth="16" tileheight="16">{WATER_LEFT[version]}</tileset>'
    path = write("a.tmx", samples.tmx(tileset=text, layer="Ground"))
    mesh = nm.load(path, area_by_name={"water": 3}, exclude="Props")
    assert areas(mesh) == {0: 1, 3: 1}
    assert mesh.area_names[3] == "Water"
    dry = nm.load(path, obstacles="water", exclude="Props").to_shapely()
    assert dry.equals(shapely.box(1.5, 0, 2, 1) | shapely.box(1, 1, 1.5, 2))


def test_a_road_runs_through_the_middle_of_its_tiles(load):
    colours = [{"name": "Road", "properties": [{"name": "walkable", "value": True}]}, {"name": "Wall"}]
    wang_tiles = [{"tileid": 0, "wangid": [0, 0, 1, 0, 0, 0, 1, 0]}, {"tileid": 1, "wangid": [1] * 8}]
    tilesets = tileset(wangsets=[{"colors": colours, "wangtiles": wang_tiles}])
    mesh = load(tiles("Base", [1, 1 | FLIP_X, 2], [0, 0, 1 | FLIP_DIAGONAL]), tilesets=tilesets)
    assert (mesh.island_count, mesh.to_shapely().area) == (1, pytest.approx(512, abs=0.01))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Blockers", {"obstacles": "Trees"}),
        ("Collision", {"obstacles": "Trees", "exclude": "C*"}),
        ("Collision", {"walkable": "*"}),
    ],
)
def test_layers_that_look_like_collision_are_not_left_out_in_silence(load, name, options):
    layers = tiles("Trees", [1, 0]), tiles(name, [0, 1])
    with pytest.warns(nm.NavMeshWarning, match=f"'{name}' look like collision"):
        load(*layers, options=options)
    assert blocked(load(*layers, options={"obstacles": "Trees", "exclude": name})).area == 256


def object_map(layer, *objects):
    size = 'width="10" height="10" tilewidth="32" tileheight="32"'
    return f'<map orientation="orthogonal" {size}><objectgroup name="{layer}">{"".join(objects)}</objectgroup></map>'


@pytest.mark.filterwarnings("error")
def test_a_spawn_marker_beside_the_named_walls_does_not_block(write):
    squares = (
        f'<object name="{name}" x="{x}" y="64" width="32" height="32"/>'
        for name, x in (("wall", 64), ("player", 192))
    )
    path = write("a.tmx", object_map("Obstacles", *squares))
    assert areas(nm.load(path, obstacles="wall")) == {0: 99}
    assert areas(nm.load(path, obstacles="Obstacles")) == areas(nm.load(path)) == {0: 98}


def test_collision_shapes_block_only_where_obstacles_names_them(write):
    shape = '<objectgroup><object name="trunk" width="8" height="8"/></objectgroup>'
    text = f'<tileset firstgid="1" tilewidth="16" tileheight="16"><tile id="0">{shape}</tile></tileset>'
    path = write("a.tmx", samples.tmx(tileset=text, layer="Trees"))
    for name in ("Trees", "trunk"):
        assert areas(nm.load(path, obstacles=name, exclude="Props")) == {0: 11.5}
    with pytest.warns(nm.NavMeshWarning) as caught:
        assert areas(nm.load(path, obstacles="Props")) == {0: 11.5}
    assert any("the collision shapes of tiles" in str(each.message) for each in caught)


def test_a_polyline_takes_its_width_in_world_units(write):
    road = '<object name="road" x="0" y="160"><polyline points="0,0 320,0"/></object>'
    path = write("a.tmx", object_map("Roads", road))
    assert areas(nm.load(path, area_by_name={"Roads": 3}, line_width=3, cell_size=2)) == {0: 340, 3: 60}
    with pytest.raises(nm.FileFormatError, match=r"object 'road' is a line.*line_width"):
        nm.load(path, area_by_name={"road": 3})

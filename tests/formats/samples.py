"""Small files in every format, made from the formats' descriptions and not by our writers."""

import base64
import gzip
import json
import struct
import sys
import zlib

import numpy as np
import shapely

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# An L of area 12, facing +y. A fan from its first corner would cover 20.
L_SHAPE = [(4, 0, 2), (4, 0, 0), (0, 0, 0), (0, 0, 4), (2, 0, 4), (2, 0, 2)]

OBJ = """\
# two objects
mtllib missing.mtl
o Hall
usemtl Stone
v 4 0 2
v 4 0 0
v 0 0 0
v 0 0 4
v 2 0 4
v 2 0 2
vn 0 1 0
f 1//1 2//1 3//1 4//1 5//1 6//1
o Pond
usemtl area_3
v 4 0 0
v 4 0 2
v 6.5 0 2
v 6.5 0 0
f -4 -3 -2 -1
"""

STL = """\
solid deck
facet normal 0 1 0
outer loop
vertex 0 0 0
vertex 0 0 4
vertex 2.5 0 0
endloop
endfacet
endsolid deck
"""

MAP = "type octile\nheight 3\nwidth 4\nmap\n.@..\n.@T.\n.GS.\n"

# Three faces in a U, with a wall of no thickness between the first and the last.
MESH_3 = """\
mesh
3
8 3
0 0
2 0
4 0
0 2
2 2
4 2
0 3.5
4 3.5
1 4 1 2 5 4 0 0 -3 2
1 5 4 5 6 8 7 0 1 3 0 0
1 4 2 3 6 5 -1 0 0 2
"""

MESH_2 = "mesh\n2\n4 2\n0 0 2 0 1\n2.5 0 1 0\n2.5 2 2 0 1\n0 2 1 1\n3 0 1 2 1 -1 -1\n3 0 2 3 -1 0 -1\n"

WKT = "POLYGON ((0 0, 10 0, 10 10, 0 10, 0 0),\n  (1 1, 2.5 1, 2.5 2, 1 2, 1 1))\nLINESTRING (5 0, 5 7)\n"

QUERIES = "name,start_x,start_y,goal_x,goal_y\nfirst,1,5,9.5,5\nsecond,0.25,1,2,3\n"

ROS = "image: map.pgm\nresolution: 0.5\norigin: [-1.0, 2.0, 0.0]\nnegate: 0\nfree_thresh: 0.196\n"
PGM = b"P5\n# a comment\n3 2\n255\n" + bytes([254, 0, 205, 254, 254, 254])


def areas(mesh):
    """The ground that each area covers."""
    vertices, triangles, kinds = mesh.calculate_triangulation()
    sizes = shapely.area(shapely.polygons(vertices[triangles]))
    return {int(kind): round(sizes[kinds == kind].sum(), 6) for kind in set(kinds)}


def box_feature(left, bottom, right, top, **properties):
    ring = [[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]]
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }


def geojson(*features):
    return json.dumps({"type": "FeatureCollection", "features": features}, indent=1)


GEOJSON = geojson(
    box_feature(0, 0, 10, 10), box_feature(4, 2, 6, 7, obstacle=True), box_feature(0, 8, 2.5, 10, area=3)
)


def ply(encoding="ascii"):
    """The L and a triangle of area 2 beside it: faces of two sizes, and properties to skip."""
    vertices, faces = [*L_SHAPE, (6, 0, 0)], [(0, 1, 2, 3, 4, 5), (1, 0, 6)]
    header = (
        f"ply\nformat {encoding} 1.0\ncomment made for a test\nelement vertex 7\nproperty float x\n"
        "property float y\nproperty float z\nproperty uchar red\nelement face 2\n"
        "property list uchar int vertex_indices\nend_header\n"
    )
    if encoding == "ascii":
        rows = [(*vertex, 9) for vertex in vertices] + [(len(face), *face) for face in faces]
        return (header + "".join(" ".join(map(str, row)) + "\n" for row in rows)).encode()
    order = "<" if "little" in encoding else ">"
    rows = [struct.pack(order + "3fB", *vertex, 9) for vertex in vertices]
    rows += [struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces]
    return header.encode() + b"".join(rows)


def binary_stl():
    return b"solid but binary".ljust(80) + struct.pack("<I12fH", 1, 0, 1, 0, 0, 0, 0, 0, 0, 4, 2.5, 0, 0, 0)


def gltf_document(nodes=({"mesh": 0, "name": "Tile"},), roots=(0,)):
    """A unit square facing +y, and the bytes of its buffer."""
    binary = np.array([(0, 0, 0), (0, 0, 1), (1, 0, 1), (1, 0, 0)], "<f4").tobytes()
    binary += np.array([0, 1, 2, 0, 2, 3], "<u2").tobytes()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": list(roots)}],
        "nodes": list(nodes),
        "materials": [{"name": "Grass"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 12}],
        "buffers": [{"byteLength": 60}],
    }
    return document, binary


def gltf(document, binary):
    uri = "data:application/octet-stream;base64," + base64.b64encode(binary).decode()
    return json.dumps({**document, "buffers": [{"byteLength": len(binary), "uri": uri}]}, indent=1)


def glb(document, binary):
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    body = (
        struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


# 4 × 3 tiles of 16 pixels: two wall tiles, and a crate of half a tile by one.
WALL_TILES = [0, 1, 0, 0, 0, 1 | 1 << 31, 0, 0, 0, 0, 0, 0]
TERRAIN_TILESET = """<tileset firstgid="1" tilewidth="16" tileheight="16">
<wangsets><wangset><wangcolor name="area_3"/><wangtile tileid="0" wangid="0,1,0,0,0,1,0,1"/></wangset></wangsets>
</tileset>"""


def tmx(encoding="csv", tileset='<tileset firstgid="1" tilewidth="16" tileheight="16"/>', layer="Walls"):
    if encoding == "csv":
        data = f'<data encoding="csv">\n{",".join(map(str, WALL_TILES))}\n</data>'
    elif encoding == "xml":
        data = "<data>" + "".join(f'<tile gid="{gid}"/>' for gid in WALL_TILES) + "</data>"
    else:
        packed = {"zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstd.compress}.get(encoding, bytes)(
            struct.pack("<12I", *WALL_TILES)
        )
        data = (
            f'<data encoding="base64" compression="{encoding}">\n{base64.b64encode(packed).decode()}\n</data>'
        )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<map orientation="orthogonal" width="4" height="3" tilewidth="16" tileheight="16" infinite="0">
 {tileset}
 <layer name="{layer}" width="4" height="3">{data}</layer>
 <objectgroup name="Props">
  <object id="1" class="obstacle" x="48" y="0" width="8" height="16"/>
  <object id="2" name="spawn" x="8" y="8"><point/></object>
 </objectgroup>
</map>
"""


def tmj(*layers, **fields):
    layers = layers or [
        {"type": "tilelayer", "name": "Walls", "width": 4, "height": 3, "data": WALL_TILES},
        {
            "type": "objectgroup",
            "name": "Collision",
            "objects": [{"x": 48, "y": 0, "width": 8, "height": 16}],
        },
    ]
    sizes = {"width": 4, "height": 3, "tilewidth": 16, "tileheight": 16}
    return json.dumps({"orientation": "orthogonal", **sizes, "layers": layers, **fields}, indent=1)


def unity_tile(vertices, polygons, detail=None):
    """`polygons` holds (corners, neighbours, area); `detail` maps one to (extra vertices, triangles)."""
    records, patches, extra, triangles = [], [], [], []
    for index, (corners, neighbours, area) in enumerate(polygons):
        unused = [0] * (6 - len(corners))
        records.append(
            struct.pack("<12HIBBxx", *corners, *unused, *neighbours, *unused, 1 << area, len(corners), area)
        )
        fan = [(0, k, k + 1) for k in range(1, len(corners) - 1)]
        points, faces = (detail or {}).get(index, ([], fan))
        patches.append(struct.pack("<IIHH", len(extra), len(triangles), len(points), len(faces)))
        extra += points
        triangles += [(*face, 0) for face in faces]
    counts = (len(polygons), len(vertices), len(polygons), len(extra), len(triangles), 2 * len(polygons))
    arrays = (
        np.array(vertices, "<f4"),
        *records,
        *patches,
        np.array(extra, "<f4"),
        np.array(triangles, "<u2"),
    )
    return (
        struct.pack("<4s10i7f", b"VAND", 16, 0, 0, 0, *counts, *[0] * 7)
        + b"".join(map(bytes, arrays))
        + bytes(32 * len(polygons))
    )


def unity_tiles():
    """A square with a hill in it; across the seam, two polygons 0.6 higher; and a far island, in area 4."""
    hill = ([(2, 1, 2)], [(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)])
    west = unity_tile(
        [(0, 0, 0), (0, 0, 4), (4, 0, 4), (4, 0, 0)], [((0, 1, 2, 3), (0, 0, 0x8000, 0), 0)], {0: hill}
    )
    east = unity_tile(
        [(4.0000005, 0.6, z) for z in (0, 1, 4)] + [(8, 0.6, z) for z in (0, 1, 4)],
        [((0, 1, 4, 3), (0x8004, 2, 0, 0), 3), ((1, 2, 5, 4), (0x8004, 0, 0, 1), 0)],
    )
    island = unity_tile([(10, 0, 0), (10, 0, 4), (14, 0, 4), (14, 0, 0)], [((0, 1, 2, 3), (0, 0, 0, 0), 4)])
    return [west, unity_tile([], []), east, island]


def unity_binary(version=22, rotation=(0, 0, 0, 1), position=(0, 0, 0), bakes=None):
    names = [b"m_NavMeshParams"] if version < 17 else [b"m_Hash", b"m_SourceBounds"]
    names += [b"debug"] * (version >= 21) + [b"maxJobWorkers"] * (version >= 22)
    fields = [
        (0, -1),
        (1, 4),
        (1, 12),
        (2, 4),
        (2, 8),
        (1, 12),
        *[(1, 12)] * (version >= 21),
        (1, -1),
        (1, 4),
    ]
    nodes = b"".join(
        struct.pack("<2xB9xi", *field).ljust(32 if version >= 21 else 24, b"\0") for field in fields
    )
    table = b"\0".join(names) + b"\0"
    meta = b"2021.3.0f1\0" + struct.pack("<i?ii", -2, True, 1, 238) + bytes(16 + 3 * (version >= 17))
    meta += struct.pack("<ii", len(fields), len(table)) + nodes + table + bytes(4 * (version >= 21))
    objects = [_unity_object(version, tiles, rotation, position) for tiles in bakes or [unity_tiles()]]
    meta += struct.pack("<i", len(objects))
    for index, body in enumerate(objects):
        place = (23800000 + index, sum(map(len, objects[:index])), len(body), 0 if version >= 17 else 238)
        meta += bytes(-len(meta) % 4) + struct.pack("<qqII" if version >= 22 else "<qIII", *place)
        meta += bytes({14: 4, 15: 5}.get(version, 0))
    start, body = 512, b"".join(objects)
    if version >= 22:
        header = struct.pack(">4I4xIqq8x", 0, 0, version, 0, len(meta), start + len(body), start)
    else:
        header = struct.pack(">4I4x", len(meta), start + len(body), version, start)
    return (header + meta).ljust(start, b"\0") + body


def _unity_object(version, tiles, rotation, position):
    body = bytes(40 if version >= 21 else 28) + struct.pack("<i8si", 7, b"NavMesh", len(tiles))
    body += b"".join(struct.pack("<i", len(tile)) + tile + bytes(16 * (version >= 17)) for tile in tiles)
    if version < 17:
        body += struct.pack("<5f", 25.6, 1.8, 0.3, 0.4, 0.1)
    else:
        body += struct.pack("<i7fifiii", 0, 0.3, 1.8, 40, 0.4, 0, 3, 2, 1, 0.1, 0, 256, 0)
        body += bytes(4 * (version >= 21) + 8 * (version >= 22))
    body += struct.pack("<iii9fi3i6fi32x", 0, 1, 3, *[0] * 9, 3, 0, 1, 2, *[0] * 6, 1)  # one height mesh
    body += struct.pack("<i7fHBB", 1, 7.5, 0.6, 2, 10.5, 0, 2, 0.3, 2, 2, 0)
    return body + (struct.pack("<24x7fi", *rotation, *position, 0) if version >= 17 else b"")


def unity_text():
    tiles = "".join(f"  - m_MeshData: {tile.hex()}\n" for tile in unity_tiles())
    return f"""%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!238 &23800000
NavMeshData:
  m_ObjectHideFlags: 0
  m_PrefabParentObject: {{fileID: 0}}
  m_Name: NavMesh
  m_NavMeshTiles:
{tiles}  m_NavMeshParams:
    tileSize: 25.6
    walkableHeight: 1.8
    walkableRadius: 0.3
    walkableClimb: 0.4
    cellSize: 0.1
  m_Heightmaps: []
  m_HeightMeshes: []
  m_OffMeshLinks:
  - m_Start: {{x: 7.5, y: 0.6, z: 2}}
    m_End: {{x: 10.5, y: 0, z: 2}}
    m_Radius: 0.3
    m_LinkType: 2
    m_Area: 2
    m_LinkDirection: 0
"""


def every_sample():
    """File name to content, as text wherever the format is text."""
    return {
        "level.obj": OBJ,
        "text.stl": STL,
        "binary.stl": binary_stl(),
        "text.ply": ply().decode(),
        "binary.ply": ply("binary_little_endian"),
        "level.gltf": gltf(*gltf_document()),
        "level.glb": glb(*gltf_document()),
        "level.map": MAP,
        "two.mesh": MESH_2,
        "three.mesh": MESH_3,
        "level.wkt": WKT,
        "level.geojson": GEOJSON,
        "map.pgm": PGM,
        "map.yaml": ROS,
        "csv.tmx": tmx(),
        "zlib.tmx": tmx("zlib"),
        "zstd.tmx": tmx("zstd"),
        "terrain.tmx": tmx(tileset=TERRAIN_TILESET, layer="Ground").replace("orthogonal", "isometric"),
        "hexagons.tmj": tmj(orientation="hexagonal", hexsidelength=8, staggeraxis="x"),
        "level.tmj": tmj(),
        "old.asset": unity_binary(15),
        "new.asset": unity_binary(),
        "text.asset": unity_text(),
    }

"""What holds for every reader: ordinary spellings, limits, and damage."""

import base64
import os
import random
import re
import zlib

import numpy as np
import pytest

import navmesh as nm
from navmesh.formats.queries import read_queries
from navmesh.formats.reading import Limit
from tests.formats import samples

SAMPLES = samples.every_sample()
FUZZ_ROUNDS = int(os.environ.get("NAVMESH_FUZZ_ROUNDS", 60))
SPELLINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: re.sub(r"(?<=[\w:]) (?=[\w-])", "\t", text),
    "blank lines": lambda text: text.replace("\n", " \n\n"),
    "Ctrl-Z": lambda text: text + "\x1a",
    "no last newline": str.rstrip,
}
ODD_WORDS = [
    b"0",
    b"-1",
    b"1e308",
    b"1e15",
    b"1e-320",
    b"nan",
    b"99999999999999999999",
    b"4294967295",
    b"0.5",
    b"3",
]
ODD_WORDS += [b"", b"null", b"[]", b"{}", b"true", b'"x"']


def load(path):
    return nm.load(path, baked=True)


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 4))):
        start = rng.randrange(len(content) or 1)
        words = list(re.finditer(rb'-?[\d.]+|"[^"\n]*"', bytes(content)))
        how = rng.randrange(8)
        if how < 4 and words and b"\0" not in content:
            word = rng.choice(words)
            content[word.start() : word.end()] = rng.choice([*ODD_WORDS, rng.choice(words)[0]])
        elif how < 5:
            content[start : start + 1] = bytes([rng.choice((0, 1, 127, 255, rng.randrange(256)))])
        elif how == 5:
            content[start : start + 4] = rng.choice((b"\xff\xff\xff\x7f", b"\xff" * 4, rng.randbytes(4)))
        elif how == 6:
            del content[start : start + rng.choice((1, 10, 10_000))]
        else:
            content[start:start] = content[start : start + 20]
    return bytes(content)


@pytest.mark.parametrize("name", [name for name, content in SAMPLES.items() if isinstance(content, str)])
def test_ordinary_files_read_as_clean_ones(write, name):
    write("map.pgm", samples.PGM)
    clean = load(write(name, SAMPLES[name])).calculate_triangulation()
    for spelling, respell in SPELLINGS.items():
        found = load(write(name.upper(), respell(SAMPLES[name]))).calculate_triangulation()
        assert all(map(np.array_equal, found, clean)), spelling


@pytest.mark.filterwarnings("ignore::navmesh.errors.NavMeshWarning")
@pytest.mark.parametrize("name", [*SAMPLES, "queries.csv"])
def test_damage_gives_a_mesh_or_our_error(write, name):
    write("map.pgm", samples.PGM)
    content, rng, refused = SAMPLES.get(name, samples.QUERIES), random.Random(name), 0
    for _ in range(FUZZ_ROUNDS):
        path = write(name, damaged(content.encode() if isinstance(content, str) else content, rng))
        try:
            if name in SAMPLES:
                mesh = load(path)
                vertices = mesh.calculate_triangulation().vertices
                assert np.isfinite(mesh.calculate_path(vertices[0], vertices[-1]).corners).all()
            else:
                assert np.isfinite(read_queries(path, 2).starts).all()
        except nm.NavMeshError:
            refused += 1
    assert refused > 0


def doubling_nodes():
    nodes = [{"children": [index + 1] * 2} for index in range(60)] + [{"mesh": 0}]
    return samples.glb(*samples.gltf_document(nodes))


def packed_zeros():
    data = base64.b64encode(zlib.compress(bytes(10**7))).decode()
    layer = {"type": "tilelayer", "width": 4, "height": 3, "encoding": "base64", "compression": "zlib"}
    return samples.tmj({**layer, "data": data})


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.geojson", lambda: "[" * 100_000, "nesting"),
        ("a.wkt", lambda: "GEOMETRYCOLLECTION (" * 100_000, "nesting"),
        ("a.yaml", lambda: "image: " + "[" * 100_000, "nesting"),
        ("a.yaml", lambda: "a: &a [1, 1]\nb: [*a, *a]", "aliases"),
        ("a.tmx", lambda: "<group>" * 5000 + "</group>" * 5000, "nesting"),
        ("a.tmx", lambda: '<!DOCTYPE map [<!ENTITY a "aaaa">]><map>&a;</map>', "entity"),
        ("a.tmj", packed_zeros, "too long for its size"),
        ("a.map", lambda: "height 99999\nwidth 99999\nmap\n.", "grid cells"),
        ("a.pgm", lambda: "P5 10000 10000 255 ", "grid cells"),
        ("a.pgm", lambda: "P5 99999 99999 255 ", "grid cells"),
        ("a.mesh", lambda: "mesh 3 4 99999999999", "number of faces"),
        ("a.ply", lambda: samples.ply().replace(b"face 2", b"face 99999999999"), "limit"),
        ("a.glb", doubling_nodes, "limit"),
        ("a.glb", lambda: samples.glb(*samples.gltf_document([{"children": [0]}])), "nested"),
    ],
)
def test_past_a_limit_a_file_is_refused(write, name, make, message):
    with pytest.raises(nm.FileFormatError, match=message):
        load(write(name, make()))


@pytest.mark.parametrize("limit", ["FILE_BYTES", "TRIANGLES"])
@pytest.mark.parametrize(
    "name", ["level.obj", "binary.stl", "text.stl", "binary.ply", "level.glb", "new.asset"]
)
def test_size_limits(write, monkeypatch, name, limit):
    monkeypatch.setattr(Limit[limit], "maximum", 0)
    with pytest.raises(nm.FileFormatError, match="past the limit"):
        load(write(name, SAMPLES[name]))

"""Altered files with mended checksums: python -m tests.crowd.altering FILES [FIRST_SEED]

Each must raise FileFormatError, or load and then bear use. Set NUMBA_BOUNDSCHECK=1 to catch every stray index.
"""

import copy
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from shapely import box

import navmesh as nm
from navmesh.formats.native.container import packed, unpacked

VALUES = [
    0,
    1,
    -1,
    -2,
    2,
    3,
    7,
    99,
    2**31 - 1,
    2**40,
    0.5,
    -0.5,
    1e-300,
    1e14,
    1e300,
    -1e300,
    None,
    True,
    "",
    [],
    {},
]


def busy_crowd():
    mesh = nm.from_polygons(box(0, 0, 20, 12) - box(9, 0, 11, 9))
    mesh.add_tile(nm.from_polygons(box(0, 0, 20, 4)), (0, 12))
    ship = mesh.add_surface(nm.from_polygons(box(0, 0, 6, 6)), (21, 0))
    mesh.add_link((22, 3), (19, 3), surface=ship, capacity=1, width=1)
    mesh.add_area(box(4, 3, 7, 11), 3), mesh.set_area_cost(3, 3)
    crowd = nm.Crowd(mesh, path_budget=9, congestion_routing=True)
    crowd.add_agents(
        [(2, 2), (2, 5), (18.9, 3), (18, 2), (24, 2), (3, 14)], clearance=[None, 0.4] * 3, name="a"
    )
    crowd.set_destinations([(25, 2), (17, 6), (25, 5), (23, 1), (2, 8), (3, 14)])
    crowd.agents[1].set_destination(mesh.distance_field([(25, 4), (17, 6)]))
    crowd.add_agent((5, 8), nm.from_polygons(box(0, 0, 20, 12))).set_destination((12, 11))
    crowd.add_obstacle(box(13, 5, 14, 6), carving=True), crowd.add_obstacle(box(24, 0, 25, 1), surface=ship)
    for _ in range(4):
        crowd.step(0.1)
    return crowd


def originals(folder):
    """The bytes of a crowd, of its mesh, of a prepared mesh and of a baked one."""
    crowd, prepared = busy_crowd(), nm.from_polygons(nm.levels.rooms(2))
    prepared.prepare(progress=False)
    for thing, name in zip(
        (crowd, crowd.mesh, prepared, nm.bake(nm.levels.two_floors())),
        ("a.crowd", "b.navmesh", "c.navmesh", "d.navmesh"),
        strict=True,
    ):
        thing.save(folder / name)
        yield (folder / name).suffix, (folder / name).read_bytes()


def altered(file, random):
    content, arrays = unpacked(file, Path("original"))
    for _ in range(random.integers(1, 3)):
        names = [name for name in arrays if arrays[name].size]
        name = names[random.integers(len(names))]
        if random.random() < 0.35:
            _alter_content(content, random)
        elif name.startswith("meshes/"):
            with suppress(nm.FileFormatError):
                arrays[name] = np.frombuffer(altered(arrays[name].tobytes(), random), np.uint8)
        else:
            arrays[name] = _altered_array(arrays[name], random)
    return b"".join(packed(content, arrays))


def _alter_content(content, random):
    parent, key = None, None
    while isinstance(content, dict | list) and content and (parent is None or random.random() < 0.9):
        keys = list(content) if isinstance(content, dict) else range(len(content))
        parent, key = content, keys[random.integers(len(keys))]
        content = parent[key]
    if random.random() < 0.1:
        del parent[key]
    else:
        parent[key] = copy.copy(VALUES[random.integers(len(VALUES))])


def _altered_array(array, random):
    if random.random() < 0.05:
        return array[1:] if random.random() < 0.5 else array.ravel()
    flat = array.flatten()
    choices = [*VALUES[:16], np.inf, np.nan, *random.choice(flat, 8), float(random.choice(flat)) + 1]
    with np.errstate(all="ignore"):
        flat[slice(None) if random.random() < 0.2 else random.integers(len(flat))] = np.array(
            choices[random.integers(len(choices))], float
        ).astype(flat.dtype)
    return flat.reshape(array.shape)


def use_mesh(mesh):
    ends = mesh.random_points(6, seed=1)
    for options in (
        {},
        {"method": "shortest"},
        {"method": "unity"},
        {"filter": nm.QueryFilter(clearance=0.7)},
    ):
        mesh.calculate_paths(ends, ends[::-1], **options)
    mesh.raycasts(ends, ends[::-1]), mesh.distance_field(ends[:1]).distances(ends)
    mesh.add_obstacle(box(3, 6, 9, 7) if mesh.dimensions == 2 else nm.Box(ends[0], (2, 2, 2)))
    mesh.calculate_paths(ends, ends[::-1])


def use_crowd(crowd):
    for step in range(24):
        crowd.step(0.25)
        if step in (2, 12):
            for agent in crowd.agents:
                _ = agent.path, agent.stop_reason, agent.destination, agent.current_off_mesh_link_data
            use_mesh(crowd.mesh)
    assert np.isfinite(crowd.positions).all()


def outcome(folder, files, seed):
    random = np.random.default_rng(seed)
    suffix, file = files[random.choice(len(files), p=(0.7, 0.1, 0.1, 0.1))]
    (path := folder / f"altered{suffix}").write_bytes(altered(file, random))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            loaded = nm.load_crowd(path) if suffix == ".crowd" else nm.load(path)
        except nm.FileFormatError:
            return "refused"
        with suppress(nm.InvalidInputError):  # the ground that the calls ask for may be gone
            (use_crowd if suffix == ".crowd" else use_mesh)(loaded)
    return "loaded"


def main(count, first=0):
    with tempfile.TemporaryDirectory() as name:
        files, counts = list(originals(Path(name))), Counter()
        for seed in range(first, first + count):
            print(seed, end="\r", file=sys.stderr)
            try:
                counts[outcome(Path(name), files, seed)] += 1
            except Exception as error:
                counts["FAILED"] += 1
                print(f"seed {seed}: {error!r}", flush=True)
    print(dict(counts))
    return counts["FAILED"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

"""Write the files and pickles of the latest release, each with its answers.

Run it on that release: `python -m tests.released.write_fixtures`. What it wrote is never written again. Each release
has a folder, named for its version or its commit. A commit's folder may hold only what that commit stored anew.
"""

import dataclasses
import json
import lzma
import pickle
import tempfile
from pathlib import Path

import numpy as np
from shapely import Point, box

import navmesh as nm
from tests.released.answers import MUD, answers, platforms

FOLDER = Path(__file__).parent / nm.__version__
SETTINGS = nm.BakeSettings(
    agent_radius=0.3, step_height=0.4, tile_size=64, drop_height=2, jump_distance=2, height_mesh=True
)


def flat():
    ground = [box(0, 0, 20, 12), box(22, 0, 30, 12)]
    return nm.from_polygons(ground, [box(6, 0, 7, 8)], agent_radius=0.25, areas=[(box(9, 0, 12, 6), MUD)])


def edited():
    mesh = flat()
    mesh.set_area_cost(MUD, 4)
    mesh.add_obstacle(box(14, 3, 15, 10))
    mesh.add_obstacle(Point(3, 5).buffer(1, quad_segs=2)).move_to((3, 6), yaw=20)
    mesh.add_obstacle(box(25, 0, 26, 12)).active = False
    mesh.add_obstacle(box(1, 1, 2, 2)).remove()
    mesh.add_area(box(16, 0, 18, 3), MUD)
    mesh.add_link((19.5, 6), (22.5, 6), area=nm.JUMP)
    mesh.add_link((22.5, 10), (19.5, 10), width=1, bidirectional=False, cost_modifier=3)
    mesh.add_link((5, 1), (8, 1)).active = False
    return mesh


def baked(**overrides):
    return nm.bake(platforms(), SETTINGS, areas=[(nm.Box((6, 0, 9), (2, 1, 2)), MUD)], **overrides)


def baked_edited():
    mesh = baked()
    mesh.add_obstacle(nm.Box((6, 0.5, 6), (2, 1, 1), yaw=30))
    mesh.add_obstacle(nm.Cylinder((10, 0.5, 5), 0.5, 1))
    mesh.add_area(nm.Prism(box(1, 5, 3, 6), -1, 1), MUD)
    mesh.add_link((2, 0, 5), (2, 1.5, 3))
    return mesh


def z_up():
    vertices = [(0, 0, 0), (8, 0, 0), (8, 8, 2), (0, 8, 2)]
    return nm.from_triangles(vertices, [(0, 1, 2), (0, 2, 3)], triangle_areas=[0, MUD], up="z")


def large():
    mesh = nm.from_grid(np.random.default_rng(1).random((44, 44)) > 0.2)
    assert mesh.triangle_count >= 1000  # so that it has landmarks
    return mesh


def prepared():
    mesh = nm.from_polygons(nm.levels.rooms(3))
    mesh.prepare()
    return mesh


def tiled():
    """Four tiles that were prepared together, with a ferry that a named gangway rides on."""
    piece = nm.from_grid(np.random.default_rng(2).random((24, 24)) > 0.2)
    mesh = nm.from_grid(np.random.default_rng(3).random((24, 24)) > 0.2)
    for position in ((24, 0), (0, 24), (24, 24)):
        mesh.add_tile(piece, position)
    mesh.prepare(hub_labels=False)
    ferry = mesh.add_surface(nm.from_polygons(box(0, 0, 6, 4)), (50, 44), yaw=10)
    quay = mesh.sample_position((47, 45)).position
    mesh.add_link(quay, (52, 46), surface=ferry, name="gangway", capacity=2)
    return mesh


def baked_with_deck():
    mesh = baked()
    deck = mesh.add_surface(nm.bake(nm.levels.boxes([((0, -1, 0), (5, 0, 5))]), SETTINGS), (14, 1, 6), yaw=15)
    mesh.add_link((11, 0, 6), deck.to_world((2, 0, 2)), surface=deck, width=1)
    mesh.add_obstacle(nm.Box((6, 0.5, 6), (2, 1, 1), yaw=30))
    return mesh


def terrain():
    z, x = np.mgrid[0:12, 0:16]
    return nm.from_heightmap(
        2 * np.exp(-((x - 8) ** 2 + (z - 6) ** 2) / 12), cell_areas=np.where(x > 12, MUD, 0)
    )


def with_cargo():
    """A ferry with a crate and a patch that ride it."""
    mesh = flat()
    ferry = mesh.add_surface(nm.from_polygons(box(0, 0, 8, 6), agent_radius=0.25), (0, 14))
    mesh.add_obstacle(box(3, 16, 4, 17), surface=ferry)
    mesh.add_area(box(6, 14, 8, 20), MUD, surface=ferry)
    ferry.move_to((1, 14))
    return mesh


def from_unity():
    """Its pickle names the classes that remember where a Unity asset came from."""
    with tempfile.TemporaryDirectory() as folder:
        baked().save(Path(folder) / "NavMesh.asset")
        return nm.load(Path(folder) / "NavMesh.asset")


def queried(mesh):
    starts, goals = mesh.random_points(20, seed=1), mesh.random_points(20, seed=2)
    mesh.calculate_paths(starts, goals, method="shortest")
    mesh.calculate_paths(starts, goals, filter=nm.QueryFilter(clearance=0.45))
    return mesh


def walking(**options):
    crowd = nm.Crowd(edited(), **options)
    crowd.add_agents([(1, 1), (18, 10), (10, 10)], radius=0.25, speed=3)
    crowd.set_destinations([(28, 3), (2, 10), (18, 5)])
    crowd.add_obstacle(box(10, 1, 11, 2), carving=True)
    crowd.add_obstacle(box(27, 9, 28, 10))
    for _ in range(20):
        crowd.step(0.05)
    return crowd


def mixed():
    """Agents with a clearance, costs and a mask of their own, and one that follows a field."""
    crowd = nm.Crowd(edited(), congestion_routing=True)
    crowd.add_agent((1, 1), radius=0.4, clearance=0.4).set_destination((18, 10))
    crowd.add_agent((18, 10), radius=0.25, area_costs={MUD: 9}, time_gap=1).set_destination((2, 10))
    crowd.add_agent((10, 10), radius=0.25, area_mask=~(1 << MUD)).set_destination((13, 1))
    field = crowd.mesh.distance_field((28, 3), filter=nm.QueryFilter(clearance=0.3))
    crowd.add_agent((4, 10), radius=0.25).set_destination(field)
    for _ in range(20):
        crowd.step(0.05)
    return crowd


def on_link():
    crowd = nm.Crowd(edited())
    agent = crowd.add_agent((18, 6), radius=0.25)
    agent.set_destination((28, 6))
    while not agent.is_on_off_mesh_link:
        crowd.step(0.05)
    return crowd


def hiking():
    crowd = nm.Crowd(terrain())
    start, goal = crowd.mesh.on_ground([(1, 6), (14, 6)])
    crowd.add_agent(start, climb_cost=8, method="shortest").set_destination(goal)
    for _ in range(20):
        crowd.step(0.05)
    return crowd


def recording():
    crowd = walking()
    frames = crowd.record()
    for _ in range(3):
        crowd.step(0.05)
    frames.stop()
    return frames


def handles():
    crowd = walking()
    return crowd.mesh, crowd.mesh.obstacles[0], crowd.mesh.links[0], crowd, crowd.agents[0]


def study():
    passable = np.ones((6, 6), bool)
    passable[:4, 3] = False
    grid, triangles = nm.study.GridSearch(passable), nm.study.TriangleSearch(flat())
    cells = grid.find_path((0, 0), (5, 0), record=True)
    report = nm.study.run_study(only=["funnel"])
    # A pickled figure opens only in the matplotlib that made it.
    findings = [dataclasses.replace(finding, figure=None) for finding in report.findings]
    with tempfile.TemporaryDirectory() as folder:
        explanation = nm.study.explain(flat(), (1, 1), (18, 2), Path(folder) / "search.gif")
    return {
        "grid_search": grid,
        "grid_path": cells,
        "trace": cells.trace,
        "step": cells.trace[3],
        "triangle_search": triangles,
        "triangle_path": triangles.find_path((1, 1), (18, 2), record=True),
        "search_result": nm.study.SearchResult(length=2.5, expanded=3),
        "walk": nm.study.walk(box(0, 0, 20, 20), (1, 1), (18, 18), carts=2),
        "explanation": explanation,
        "finding": findings[0],
        "report": dataclasses.replace(report, findings=findings),
    }


MESHES = [
    flat,
    edited,
    baked,
    baked_edited,
    z_up,
    large,
    prepared,
    tiled,
    baked_with_deck,
    terrain,
    with_cargo,
]
EXPORTED = [edited, baked_edited, baked_with_deck]
CROWDS = [walking, mixed, on_link, hiking]


def objects():
    public = [getattr(nm, name) for name in nm.__all__]
    errors = [kind for kind in public if isinstance(kind, type) and issubclass(kind, Exception)]
    return {
        **{make.__name__: make() for make in MESHES},
        "edited_queried": queried(edited()),
        "from_unity": from_unity(),
        "handles": handles(),
        "path": edited().calculate_path((1, 1), (28, 3)),
        "path_3d": baked().calculate_path((1, 1.5, 1), (11, 0.6, 11)),
        "paths": flat().calculate_paths((1, 1), [(18, 2), (28, 3), (99, 99)]),
        "hit": flat().raycast((1, 1), (18, 2)),
        "triangulation": flat().calculate_triangulation(),
        "enums": [*nm.PathStatus, *nm.CellState],
        "filters": [
            nm.QueryFilter(),
            nm.QueryFilter(area_mask=9, area_costs={MUD: 2.5}, climb_cost=8),
            nm.QueryFilter(clearance=0.4),
        ],
        "tile": tiled().tiles[1],
        "surface": baked_with_deck().surfaces[1],
        "hits": flat().raycasts((1, 1), [(18, 2), (2, 2)]),
        "wide_field": edited().distance_field((18, 10), filter=nm.QueryFilter(clearance=0.3)),
        "near_field": edited().distance_field((12, 10), max_cost=5),
        "crowd_mixed": mixed(),
        "crowd_hiking": hiking(),
        "event": on_link().events[0],
        "recording": recording(),
        "sight": nm.Sight(box(0, 0, 20, 12).difference(box(6, 0, 7, 8))),
        "scene_finding": nm.SceneFinding("stale", "Yard", "a crate has gone", np.array([1.0, 0, 2]), 4.0),
        "bake_settings": SETTINGS,
        "bake_stages": nm.bake_stages(platforms(), SETTINGS, voxel_size=0.2),
        "source": nm.Source(platforms(), area=MUD, generate_links=False, transform=np.eye(4), name="yard"),
        "shapes": [
            nm.Box((1, 2, 3), (4, 5, 6), 30),
            nm.Cylinder((1, 2, 3), 1, 2),
            nm.Prism(box(0, 0, 1, 2), 0, 3),
        ],
        "obstacle": edited().obstacles[1],
        "link": edited().links[1],
        "distance_field": edited().distance_field([(18, 10), (2, 10)]),
        "crowd": walking(),
        "crowd_with_budget": walking(path_budget=1),
        "crowd_on_link": on_link(),
        "agent": walking().agents[0],
        "crowd_obstacle": walking().obstacles[0],
        "off_mesh_link_data": [nm.OffMeshLinkData(), on_link().agents[0].current_off_mesh_link_data],
        "errors": [kind("what went wrong") for kind in errors],
        "levels": [nm.levels.u_trap(), nm.levels.boxes([((0, 0, 0), (1, 2, 3))])],
        **study(),
    }


def main():
    if FOLDER.exists():
        raise SystemExit(f"the fixtures of {FOLDER.name} are written once, by that release")
    FOLDER.mkdir()
    expected = {}
    for makers, suffix in ((MESHES, "navmesh"), (EXPORTED, "obj"), (EXPORTED, "glb"), (CROWDS, "crowd")):
        for make in makers:
            name = f"{make.__name__}.{suffix}"
            make().save(FOLDER / name)
            expected[name] = answers((nm.load_crowd if makers is CROWDS else nm.load)(FOLDER / name))
    for stem, thing in objects().items():
        name = f"{stem}.pickle.xz"
        (FOLDER / name).write_bytes(lzma.compress(pickle.dumps(thing)))
        expected[name] = answers(thing)
    lines = [f"{json.dumps(name)}: {json.dumps(found, allow_nan=False)}" for name, found in expected.items()]
    (FOLDER / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()

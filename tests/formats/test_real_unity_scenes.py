"""Eight public scenes, against the figures that a separate reader found in them."""

import warnings
from collections import Counter

import numpy as np
import pytest

import navmesh as nm
from benchmarks.unity_scenes import overlap

FILES = {
    "legacy_unity56": "Scene/Main.unity",
    "legacy_fbx": "Scenes/NavMesh04-OffMeshLinks.unity",
    "tilted": "Examples/Scenes/3_free_orientation.unity",
    "agent_types": "Scenes/SampleScene.unity",
    "chicken_defense": "LlamAcademy/ChickenDefense/Scenes/Game.unity",
    "isometric_2d": "Scenes/SampleSceneIsometricLink.unity",
    "islands_moved": "Scenes/Stranded.unity",
    "obstacles": "Examples/Scenes/3_push_stopped_agents_before.unity",
}
pytestmark = pytest.mark.filterwarnings("ignore::navmesh.NavMeshWarning")


@pytest.fixture
def scene(data):
    return lambda name, **options: nm.load_scene(
        data / "unity-scenes" / name / "Assets" / FILES[name], **options
    )


def near(found, expected, slack=0.011):
    np.testing.assert_allclose(found, expected, atol=slack)


def named(things, name):
    (found,) = [thing for thing in things if thing.name == name]
    return found


@pytest.mark.parametrize(
    ("name", "counts", "generated"),
    [
        ("legacy_unity56", (0, 0, 1, 1, 2, 0, 0), {"drop": 19, "jump": 59}),
        ("legacy_fbx", (0, 0, 4, 0, 2, 0, 0), {"jump": 302}),
        ("tilted", (1, 0, 0, 0, 1, 0, 0), {}),
        ("agent_types", (3, 0, 0, 0, 1, 25, 7), {}),
        ("chicken_defense", (4, 39, 0, 0, 0, 3, 1), {}),
        ("isometric_2d", (3, 3, 0, 0, 2, 3, 0), {}),
        ("islands_moved", (9, 0, 0, 1, 0, 0, 0), {}),
        ("obstacles", (0, 0, 0, 18, 2, 0, 0), {}),
    ],
)
def test_the_counts(scene, name, counts, generated):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        opened = scene(name)
    assert len(caught) == bool(opened.problems) and tuple(opened.counts.values()) == counts
    links = len(opened.links) + sum(problem.startswith("the link") for problem in opened.problems)
    assert (links, sum(each.active for each in opened.obstacles), len(opened.agents)) == (
        counts[1] + counts[2],
        *counts[3:5],
    )
    assert Counter(link.kind for link in opened.meshes[0].links if link.kind != "manual") == generated


@pytest.mark.parametrize(
    ("name", "agent_type", "radius", "sources", "low", "high"),
    [
        ("legacy_unity56", 0, None, 16, (-12.1, 0.2, -21.6), (12.2, 3.1, 14.7)),
        ("legacy_fbx", 0, None, 3, (-1615.33, 0.33, -828.67), (-35.33, 0.33, 372.67)),
        ("tilted", 0, None, 1, (-4.61, 5.91, 22.57), (4.06, 12.04, 28.7)),
        ("agent_types", "Player", 0.25, 36, (-10.67, 1.04, -0.67), (12.75, 4.54, 22.67)),
        ("agent_types", "Enemy 1", 0.33, 36, (-10.56, 1.05, -0.66), (12.65, 4.51, 22.66)),
        ("agent_types", "Tall Enemy", 0.25, 36, (-10.67, 1.04, -0.67), (12.75, 4.54, 22.67)),
        ("chicken_defense", "Llama", 0.5, 11, (-22, 0.08, -12.67), (32.5, 0.08, 36.17)),
        ("chicken_defense", "Chicken", 0.25, 11, (-3.92, 0.04, 5.58), (8.92, 0.87, 11.42)),
        ("chicken_defense", "Fox", 0.25, 11, (-26.42, 0.02, -14.33), (36, 0.85, 39.17)),
        ("chicken_defense", "Snake", 0.1, 10, (-26.37, 0.01, -14.3), (36, 0.84, 38.8)),
        ("islands_moved", 0, None, 9, (-89.21, 0.53, -93), (143.91, 21.87, 141.93)),
        ("obstacles", 0, None, 0, (-99.33, 0.08, -99.33), (1099.33, 0.08, 99.33)),
    ],
)
def test_bounds_sources_and_the_overlap_of_a_bake(scene, name, agent_type, radius, sources, low, high):
    opened = scene(name)
    mesh = opened.meshes[agent_type]
    near(mesh.bounds, (low, high))
    assert mesh.agent_radius == pytest.approx(radius or mesh.agent_radius)
    assert len(opened.sources(agent_type)) == sources
    if sources:
        assert overlap(opened.bake(agent_type), mesh) >= 0.97


def test_the_ids_of_agent_types(scene):
    assert dict(scene("agent_types").agent_types).items() >= {
        ("Player", 0),
        ("Enemy 1", -1372625422),
        ("Tall Enemy", 1479372276),
    }
    assert dict(scene("chicken_defense").agent_types) == {
        "Llama": 0,
        "Chicken": -1372625422,
        "Fox": -334000983,
        "Snake": 1479372276,
    }


@pytest.mark.parametrize(
    ("name", "agent", "position"),
    [
        ("legacy_unity56", "Sphere", (-5.34, 0.53, -9.67)),
        ("legacy_unity56", "Player 1", (0, 1, -10)),
        ("legacy_fbx", "Tank 1", (-937.99, 0, -685.73)),
        ("legacy_fbx", "Tank 2", (-1029.01, 0, -212.58)),
        ("tilted", None, (-2.08, 10.91, 26.67)),
        ("agent_types", "Player", (0, 1, 0)),
        ("isometric_2d", "Agent", (1, 5)),
        ("isometric_2d", "Target", (0, -5)),
        ("obstacles", "ThrownAgent", (-4.43, 0.58, -11.13)),
    ],
)
def test_an_agent_starts_in_its_place_and_walks(scene, name, agent, position):
    opened = scene(name)
    agent = named(opened.agents, agent) if agent else opened.agents[0]
    near(opened.position_of(agent.name), position)
    assert np.linalg.norm(agent.position - position) <= agent.height
    points = agent.mesh.random_points(200, seed=0, near=agent.destination)
    goal = points[np.argsort(np.linalg.norm(points - agent.position, axis=1))[3]]
    assert agent.set_destination(goal)
    while not agent.arrived and opened.crowd.time < 120:
        opened.crowd.step(0.05)
    assert agent.arrived


def test_the_legacy_scene(scene):
    opened = scene("legacy_unity56")
    mesh, (link,), (obstacle,) = opened.meshes[0], opened.links, opened.obstacles
    assert set(mesh.calculate_triangulation().areas) == {0, 3}
    assert mesh.get_area_cost("Stair") == 3 == mesh.get_area_cost(3)
    assert Counter(source.area for source in opened.sources())[1] == 1
    near([link.start, link.end], [(0.5, 3.3, 2.5), (-0.5, 0, 2.5)], 0.6)
    near(obstacle.position, (-5.22, 1.3, -5.38))
    assert link.bidirectional and obstacle.is_carved
    near(mesh.raycast((-5.22, 0.3, -8), (-5.22, 0.3, -5.38)).position[2], -6.38 - mesh.agent_radius)
    jumps = [np.linalg.norm(each.end - each.start) for each in mesh.links if each.kind == "jump"]
    assert sum(length > 2.4 for length in jumps) == 58 and max(jumps) < 2.75
    assert 50 <= sum(each.kind == "jump" for each in opened.bake().links) <= 68


def test_the_links_of_the_tanks(scene):
    links = sorted(scene("legacy_fbx").links, key=lambda link: link.start[2])
    for link, z in zip(links, (-697.34, -466.36, -139.52, 168.23), strict=True):
        near(sorted([link.start[::2].tolist(), link.end[::2].tolist()]), [(-682.52, z), (-570.77, z)])
        assert link.bidirectional


def test_an_agent_on_a_tilted_surface_walks_at_its_speed(scene):
    opened = scene("tilted")
    (surface,), (agent,) = opened.meshes[0].surfaces, opened.agents
    near(surface.position, (-0.27, 8.93, 25.68))
    near(np.abs(surface.rotation), (np.sin(np.pi / 8), 0, 0, np.cos(np.pi / 8)))
    agent.set_destination((-2, 6.2, 22.8))
    track = []
    for _ in range(60):
        opened.crowd.step(0.05)
        track.append(agent.position)
    assert np.linalg.norm(np.diff(track, axis=0), axis=1).max() / 0.05 == pytest.approx(agent.speed, rel=0.01)


def test_the_foxs_links(scene):
    opened = scene("chicken_defense")
    links = opened.meshes["Fox"].links
    assert {(round(each.width, 2), each.area, each.cost_modifier, each.bidirectional) for each in links} == {
        (0.73, 2, 1, True)
    }
    jump = named(links, "Jump (19)")
    near(
        sorted([jump.start[::2].tolist(), jump.end[::2].tolist()], key=lambda end: end[1]),
        [(-2.33, 11.37), (-2.33, 12.15)],
        0.15,
    )
    assert len(links) == 39
    assert opened.meshes[0].get_area_cost("Fence") == 4
    assert opened.meshes[0].area_names[3] == "Fence"


def test_a_2d_game_gives_a_2d_mesh(scene):
    opened = scene("isometric_2d")
    mesh, links = opened.meshes[0], sorted(opened.links, key=lambda link: link.start[0])
    bounds = sorted(surface.bounds.tolist() for surface in mesh.surfaces)
    near(bounds, [[(-22.47, -13), (-1.53, -2)], [(-10.47, -6), (10.47, 5)], [(1.47, 1), (22.47, 12)]])
    near([link.start for link in links], [(-10.92, -2.33), (1.09, 4.66)])
    assert "(15.03, 12.5), finds no mesh" in opened.problems[0]  # the third leads off the level
    near([link.end for link in links], [(-8.92, -1.5), (3.09, 5.49)])
    assert mesh.dimensions == 2 and {(link.width, link.bidirectional) for link in links} == {(1, False)}
    assert mesh.calculate_path((-12, -7), (12, 6))
    solid = scene("isometric_2d", dimensions=3)
    near(solid.meshes[0].bounds[:, 2], -0.03)
    assert [agent.base_offset for agent in solid.agents] == [0.5, 0.5]


def test_a_surface_that_was_moved_after_baking(scene):
    opened = scene("islands_moved")
    moved = min(opened.meshes[0].surfaces, key=lambda surface: surface.position[0])
    near(moved.position, (-59.3, 15.15, -10.8))
    near(moved.bounds, [(-89.21, 12.71, -72.47), (-29.37, 17.76, 50.87)])
    near(named(opened.obstacles, "Cat").position, (90.52, 21.88, -35.79))
    assert opened.obstacles[0].is_carved


def test_obstacles_of_both_kinds(scene):
    opened = scene("obstacles")
    crate, thrown = named(opened.obstacles, "Obstacle"), named(opened.agents, "ThrownAgent")
    states = Counter((each.active, each.is_carved) for each in opened.obstacles)
    assert states == {(True, True): 10, (True, False): 8, (False, False): 1}
    near([*crate.position, crate.yaw], (0.12, 0.5, 7.05, 10.87))
    assert thrown.base_offset == 0.5


def test_a_height_mesh_is_read(data):
    mesh = nm.load(data / "unity-scenes" / "height_mesh" / "NavMesh-World 3.asset")
    assert mesh.settings.height_mesh
    coarse, fine = (mesh.calculate_triangulation(detail) for detail in (False, True))
    assert len(fine.triangles) > len(coarse.triangles)

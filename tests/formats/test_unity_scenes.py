"""Scenes that the tests write themselves."""

import contextlib
import warnings
from concurrent.futures import wait

import numpy as np
import pytest

import navmesh as nm
from benchmarks.unity_projects import PLANE, Document, Project, guid_of, ref
from navmesh.cli import main

OGRE = -7
QUARTER_TURN = (0, 0.5**0.5, 0, 0.5**0.5)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "Game")


def yard(*agent_types, **surface):
    """A floor of 20 by 20, with a surface for each agent type."""
    scene = Document()
    scene.shape("Floor", mesh=PLANE, scale=(2, 1, 2))
    for agent_type in agent_types or (0,):
        scene.attach(scene.game_object("Surface"), "NavMeshSurface", m_AgentTypeID=agent_type, **surface)
    return scene


def opened(project, scene, **options):
    return nm.load_scene(project.write("Level.unity", scene), bake_missing=True, **options)


def covers(mesh, x, z, y=0):
    return mesh.sample_position((x, y, z), 0.2) is not None


def test_agents_of_two_types_walk_round_the_scenes_obstacle(project):
    scene = yard(0, OGRE)
    scene.attach(scene.game_object("Guard", (-8, 0, 0)), "NavMeshAgent", m_Speed=5, avoidancePriority=7)
    scene.attach(scene.game_object("Troll", (8, 0, 0), scale=(2, 1, 2)), "NavMeshAgent", m_AgentTypeID=OGRE)
    scene.attach(scene.game_object("Asleep", m_IsActive=0), "NavMeshAgent")
    scene.attach(scene.game_object("Crate", scale=(4, 2, 4)), "NavMeshObstacle", m_Carve=1)
    level = opened(project, scene)
    guard, troll = level.agents
    assert (guard.name, guard.speed, guard.avoidance_priority, troll.radius) == ("Guard", 5, 7, 1)
    assert troll.mesh is level.meshes["Ogre"] and level.meshes[0].get_area_cost("Mud") == 5
    assert covers(guard.mesh, 2.7, 0)
    assert not covers(troll.mesh, 2.7, 0)
    assert level.obstacles[0].name == "Crate"
    level.crowd.set_destinations([level.position_of("Troll"), level.position_of("Guard")])
    for _ in range(400):
        level.crowd.step(0.05)
    assert level.crowd.arrived.all()


def test_links_of_both_kinds_follow_their_objects(project):
    scene = yard()
    bridge = scene.game_object("Bridge", (1, 0, 0), rotation=QUARTER_TURN)
    scene.attach(
        bridge, "NavMeshLink", m_StartPoint=(0, 0, -3), m_EndPoint=(0, 0, 3), m_Width=2, m_Bidirectional=0
    )
    ends = [scene.game_object("End", (x, 0, 5)) + 1 for x in (-4, 4)]
    scene.attach(
        scene.game_object("Rope"), "OffMeshLink", m_Start=ref(ends[0]), m_End=ref(ends[1]), m_CostOverride=3
    )
    links = {link.name: link for link in opened(project, scene).links}
    np.testing.assert_allclose(
        [links["Bridge"].start, links["Bridge"].end], [(-2, 0, 0), (4, 0, 0)], atol=1e-5
    )
    assert links["Bridge"].width == 2
    assert links["Bridge"].bidirectional is False
    assert links["Rope"].cost_modifier == 3


def test_nested_prefabs_variants_and_overrides(project):
    base = Document()
    body = base.game_object("Guard", (0, 0, 1))
    agent = base.attach(body, "NavMeshAgent", m_Speed=2, m_Acceleration=4)
    project.write("Guard.prefab", base)
    variant = Document()
    inner = variant.instance(
        guid_of("Guard.prefab"), [(agent, "m_Speed", 6), (body, "m_Name", "Runner")], identity=4096
    )
    prefab = project.write("Runner.prefab", variant)
    scene = yard()
    squad = scene.game_object("Squad", (5, 0, 0), rotation=QUARTER_TURN)
    scene.instance(guid_of("Runner.prefab"), [(inner ^ agent, "m_Acceleration", 9)], father=squad + 1)
    scene.instance(guid_of("Guard.prefab"), m_RemovedComponents=[ref(agent, guid_of("Guard.prefab"))])
    level = opened(project, scene)
    (runner,) = level.agents
    assert (runner.name, runner.speed, runner.acceleration) == ("Runner", 6, 9)
    np.testing.assert_allclose(level.position_of("Squad/Runner"), (6, 0, 0), atol=1e-6)
    assert level.spawn(prefab, (0, 0, 0), radius=0.3).acceleration == 4


def test_the_bake_obeys_layers_modifiers_volumes_and_the_box(project):
    scene = yard(m_CollectObjects=1, m_Size=(16, 10, 16), m_Center=(0, 0, 0), m_LayerMask={"m_Bits": 1})
    scene.shape("Wall", (-4, 1, -4), scale=(2, 2, 2))
    scene.shape("Ghost", (4, 1, -4), scale=(2, 2, 2), m_Layer=5)
    scene.attach(
        scene.shape("Bush", (4, 1, 4), scale=(2, 2, 2)),
        "NavMeshModifier",
        m_IgnoreFromBuild=1,
        m_AffectedAgents=[-1],
    )
    scene.attach(
        scene.game_object("Bog", (-4, 0, 4)),
        "NavMeshModifierVolume",
        m_Size=(3, 3, 3),
        m_Center=(0, 0, 0),
        m_Area=3,
        m_AffectedAgents=[-1],
    )
    level = opened(project, scene)
    mesh = level.bake(agent_radius=0.3)
    assert [covers(mesh, *at) for at in [(-4, -4), (4, -4), (4, 4), (9, 0)]] == [False, True, True, False]
    assert mesh.sample_position((-4, 0, 4)).mask == 1 << 3 and mesh.agent_radius == 0.3
    assert sorted(source.name for source in level.sources()) == ["Floor", "Wall"]


def test_colliders_and_an_obj_are_collected(project):
    project.write(
        "Ramp.obj",
        "v 10 0 -2\nv 10 0 2\nv 16 2 2\nv 16 2 -2\nf 1 2 3 4\n",
        "ModelImporter:\n  fileIDToRecycleName:\n    4300000: default\n",
    )
    scene = yard(m_UseGeometry=1)
    scene.attach(
        scene.game_object("Slab", (0, -0.5, 0)), "BoxCollider", m_Size=(20, 1, 8), m_Center=(0, 0, 0)
    )
    scene.attach(scene.game_object("Zone", (3, 0, 0)), "SphereCollider", m_Radius=2, m_IsTrigger=1)
    scene.attach(scene.game_object("Ramp"), "MeshCollider", m_Mesh=ref(4300000, guid_of("Ramp.obj")))
    mesh = opened(project, scene).meshes[0]
    assert covers(mesh, 3, 0) and not covers(mesh, 0, 7)
    assert mesh.calculate_path((0, 0, 0), (-13, 1, 0))  # Unity mirrors a model's x


def test_a_terrain_is_collected(project):
    heights = (np.tile(np.arange(9), (9, 1)) * 32766 // 8).astype("<i2")
    data = Document()
    data.add(
        "TerrainData",
        identity=15600000,
        m_Heightmap={"m_Heights": heights.tobytes().hex(), "m_Resolution": 9, "m_Scale": (2, 4, 2)},
    )
    project.write("Hill.asset", data)
    scene = Document()
    scene.attach(
        scene.game_object("Hill", (10, 0, 0)), "Terrain", m_TerrainData=ref(15600000, guid_of("Hill.asset"))
    )
    scene.attach(scene.game_object("Surface"), "NavMeshSurface")
    assert covers(opened(project, scene).meshes[0], 18, 8, y=2)


def test_a_rebake_in_the_background_commits_once_while_agents_walk(project):
    scene = yard()
    scene.attach(scene.game_object("Guard", (-8, 0, 0)), "NavMeshAgent", m_Speed=0.1)
    level = opened(project, scene)
    mesh, (guard,) = level.meshes[0], level.agents
    guard.set_destination((8, 0, 0))
    version = mesh.version
    future = mesh.rebake([*level.sources(), nm.levels.boxes([((-1, 0, -5), (1, 3, 5))])], background=True)
    while not wait([future], 0.02).done:
        level.crowd.step(0.001)
    assert future.result() is None and mesh.version == version + 1
    assert guard.is_on_nav_mesh and guard.remaining_distance > 18


def test_all_that_is_missing_is_named_in_one_warning(project):
    scene = yard()
    scene.instance("ab" * 16)
    scene.attach(scene.game_object("Stray", (90, 0, 0)), "NavMeshLink")
    with pytest.warns(nm.NavMeshWarning) as caught:
        opened(project, scene)
    assert len(caught) == 1 and "abababab" in str(caught[0].message) and "Stray" in str(caught[0].message)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\0\0\0\0\0\0\0\0\0\0\0\x16" + bytes(100), "Force Text"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n", "git lfs pull"),
        (b"", "empty"),
    ],
)
def test_a_file_that_is_no_text_scene_says_what_to_do(project, content, words):
    with pytest.raises(nm.FileFormatError, match=words):
        opened(project, content)


def test_prefab_cycles_and_runaway_nesting_are_refused(project):
    for level in range(30):
        prefab = Document()
        prefab.attach(prefab.game_object("Crate"), "NavMeshObstacle")
        for _ in range(4 * (level < 29)):
            prefab.instance(guid_of(f"{level + 1}.prefab"))
        project.write(f"{level}.prefab", prefab)
    loop = Document()
    loop.instance(guid_of("Loop.prefab"))
    project.write("Loop.prefab", loop)
    for name in ("0.prefab", "Loop.prefab"):
        scene = yard()
        scene.instance(guid_of(name))
        with pytest.raises(nm.FileFormatError, match="prefab"):
            opened(project, scene)


def test_nothing_outside_the_project_is_read(project, tmp_path):
    outside = Document()
    outside.attach(outside.game_object("Intruder"), "NavMeshAgent")
    (tmp_path / "Outside.prefab").write_text(str(outside))
    linked = project.write("Linked.prefab", "")
    linked.unlink()
    with contextlib.suppress(OSError):
        linked.symlink_to(tmp_path / "Outside.prefab")
    if not linked.is_symlink():
        pytest.skip("this user cannot make symbolic links")
    scene = yard()
    scene.instance(guid_of("Linked.prefab"))
    with pytest.warns(nm.NavMeshWarning):
        assert opened(project, scene).agents == ()


@pytest.mark.parametrize("saved", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_a_scene_as_windows_saves_it(project, saved):
    scene = yard()
    scene.attach(scene.game_object("Wächter", (1, 0, 2)), "NavMeshAgent")
    assert opened(project, saved(str(scene))).agents[0].name == "Wächter"


def test_commands_open_a_scene(project, capsys):
    scene = yard(0, OGRE)
    scene.attach(scene.game_object("Crate"), "NavMeshObstacle", m_Carve=1)
    path = str(project.write("Level.unity", scene))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert main(["info", path]) == 0 and "agent type Ogre (-7)" in capsys.readouterr().out
        assert main(["bake", path, "--agent-type", "Ogre", "-o", str(project.root / "ogre.navmesh")]) == 0
    assert nm.load(project.root / "ogre.navmesh").agent_radius == 1

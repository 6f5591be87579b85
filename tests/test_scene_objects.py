"""A Unity scene as scripts use it."""

import pickle

import numpy as np
import pytest

import navmesh as nm
from benchmarks.unity_projects import PLANE, Document, Project, guid_of, ref

SCRIPT = """public class Patrol : MonoBehaviour {
    public Transform[] stops; public string code; [SerializeField] private List<int> waits; public bool loops = true;
}"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "Game")


def yard():
    scene = Document()
    scene.attach(scene.shape("Floor", mesh=PLANE, scale=(2, 1, 2)), "NavMeshSurface")
    return scene


def opened(project, scene, **options):
    return nm.load_scene(project.write("Level.unity", scene), bake_missing=True, **options)


def names(things):
    return [thing.name for thing in things]


@pytest.fixture
def guarded(project):
    project.write("Patrol.cs", SCRIPT)
    (project.root / "ProjectSettings" / "TagManager.asset").write_text(
        "%YAML 1.1\n--- !u!78 &1\nTagManager:\n  layers:\n  - Default\n  - \n  - \n  - Enemies\n"
    )
    guard, scene = Document(), yard()
    body = guard.game_object("Guard", m_Layer=3, m_TagString="Enemy")
    fields = {
        "stops": [],
        "code": "007",
        "waits": "0100000010000000",
        "loops": 1,
        "pause": 1.5,
        "look": (0, 1, 2),
    }
    script = guard.attach(
        body, "MonoBehaviour", m_Script=ref(11500000, guid_of("Patrol.cs")), eye=ref(body), **fields
    )
    project.write("Prefabs/Guard.prefab", guard)
    route = scene.game_object("'[Route]'", (1, 0, 0))
    stops = [scene.game_object(f"Stop ({n})", (n, 0, 0), father=route + 1) + 1 for n in range(3)]
    scene = str(scene).replace(
        f"  m_GameObject: {ref(route)}\n",
        f"  m_GameObject: {ref(route)}\n  m_Children: [{ref(stops[2])}, {ref(stops[0])}, {ref(stops[1])}]\n",
    )
    rest = Document(500)
    changes = [
        (script, "stops.Array.size", 2),
        (body, "m_Name", "Guard A"),
        (body + 1, "m_LocalRotation.y", 1),
    ]
    changes += [(script, f"stops.Array.data[{place}]", ref(stop)) for place, stop in enumerate(stops[1:])]
    rest.instance(guid_of("Prefabs/Guard.prefab"), changes)
    rest.game_object("Guard post", m_IsActive=0)
    return opened(project, scene + str(rest).split("\n", 2)[2], strict=True)


def test_a_scripts_fields_lead_to_objects(guarded):
    (guard,) = guarded.find("Guard*", component="Patrol")
    fields = guard.fields("Patrol")
    assert [stop.position.tolist() for stop in fields["stops"]] == [[2, 0, 0], [3, 0, 0]]
    assert fields["eye"] == guard
    assert [fields[name] for name in ("code", "waits", "loops", "pause")] == ["007", [1, 16], True, 1.5]
    assert fields["look"].tolist() == [0, 1, 2]
    assert (guard.tag, guard.layer, guard.active) == (
        "Enemy",
        3,
        True,
    )
    np.testing.assert_allclose(guard.rotation, (0, 0.5**0.5, 0, 0.5**0.5))
    with pytest.raises(nm.InvalidInputError, match="did you mean 'Patrol'"):
        guard.fields("Patroll")


@pytest.mark.parametrize(
    "query",
    [
        {"tag": "Enemy"},
        {"layer": 3},
        {"layer": "Enemies"},
        {"prefab": "Guard"},
        {"prefab": "Assets/Prefabs/Guard.prefab"},
    ],
)
def test_objects_are_found_by_what_they_are(guarded, query):
    assert names(guarded.find(**query)) == ["Guard A"]


def test_patterns_give_objects_in_the_hierarchys_order(guarded):
    stops = ["Stop (2)", "Stop (0)", "Stop (1)"]
    assert names(guarded.find("[Route]/*")) == names(guarded.find("Stop (?)")) == stops
    assert names(guarded.find("/[Route]")[0].children) == stops and guarded.find("/Stop*") == []
    assert guarded.positions_of("Stop*")[:, 0].tolist() == [3, 1, 2] and guarded.position_of("*(2)")[0] == 3
    assert not guarded.find("Guard p*")[0].active


def test_a_misspelt_name_raises(guarded):
    for name, advice in (
        ("Stpo (1)", "Stop (1)"),
        ("guard*", "Guard A"),
        ("Rout/Stop (1)", "[Route]/Stop (1)"),
    ):
        with pytest.raises(nm.InvalidInputError) as caught:
            guarded.positions_of(name)
        assert advice in str(caught.value).partition("did you mean")[2]
    with pytest.raises(nm.InvalidInputError, match="Enemies"):
        guarded.find(layer="Enemy")


def test_several_scenes_load_as_one(project, tmp_path):
    extra = Document()
    extra.add("NavMeshSettings", m_NavMeshData=ref(0))
    extra.shape("Wall", (0, 1, 0), scale=(1, 2, 8))
    extra.attach(extra.game_object("Guard", (-5, 0, 0)), "NavMeshAgent")
    paths = [project.write("Level.unity", yard()), project.write("Extra.unity", extra)]
    level = nm.load_scene(paths, bake_missing=True, strict=True)
    assert names(level.find()) == ["Floor", "Wall", "Guard"] and names(level.agents) == ["Guard"]
    assert level.meshes[0].distance((-5, 0, 0), (5, 0, 0)) > 13
    with pytest.raises(nm.InvalidInputError, match="not in the project"):
        nm.load_scene([paths[0], Project(tmp_path / "Other").write("A.unity", extra)])


def test_what_starts_off_can_be_switched_on(project):
    scene, orc = yard(), Document()
    scene.attach(scene.game_object("Door", scale=(1, 2, 30)), "NavMeshObstacle", m_Enabled=0, m_Carve=1)
    scene.attach(scene.game_object("Sleeper", (-5, 0, 0)), "NavMeshAgent", m_Enabled=0)
    scene.attach(scene.game_object("Guard", (-5, 0, 3)), "NavMeshAgent")
    scene.attach(
        scene.game_object("Rope"), "NavMeshLink", m_Enabled=0, m_StartPoint=(-3, 0, 0), m_EndPoint=(3, 0, 0)
    )
    wave = scene.game_object("Wave", m_IsActive=0)
    scene.attach(scene.game_object("Raider", (5, 0, 5), father=wave + 1), "NavMeshAgent")
    level = opened(project, scene, strict=True)
    mesh, (door,), (rope,) = level.meshes[0], level.obstacles, level.links
    assert [(each.name, each.enabled) for each in level.agents] == [("Guard", True), ("Sleeper", False)]
    assert not door.active and not rope.active and mesh.calculate_path((-5, 0, 0), (5, 0, 0))
    door.active = True
    level.crowd.step(0.1)
    assert not mesh.calculate_path((-5, 0, 0), (5, 0, 0))
    rope.active = True
    assert mesh.calculate_path((-5, 0, 0), (5, 0, 0))
    level.activate("Wave")
    level.activate("Wave")  # a second time adds nothing
    assert names(level.agents)[2:] == ["Raider"]
    orc.attach(orc.game_object("Orc"), "NavMeshAgent", m_Enabled=0)
    project.write("Orc.prefab", orc)
    assert not level.spawn("Assets/Orc.prefab", (5, 0, 0)).enabled
    chief = level.spawn("Assets/Orc.prefab", (5, 0, 3), mesh=mesh, name="Chief", enabled=True)
    assert (chief.name, chief.enabled, level.crowd.agents[-2].name) == ("Chief", True, "Orc")


@pytest.mark.parametrize(
    "name",
    [
        "formats.unity.data.Origin",
        "formats.unity.sources.SceneSource",
        "checking.findings.SceneCheck",
        "checking.findings.SceneFinding",
    ],
)
def test_the_classes_that_stored_pickles_of_a_scene_name_are_still_there(name):
    module, _, kind = name.rpartition(".")
    assert pickle.loads(f"cnavmesh.{module}\n{kind}\n.".encode()).__name__ == kind


@pytest.mark.parametrize("shape", [0, 1])
@pytest.mark.parametrize(("degrees", "is_open"), [(60, True), (10, False)])
def test_a_raised_barrier_opens_the_road(project, shape, degrees, is_open):
    scene, angle = Document(), np.radians(degrees)
    scene.attach(scene.shape("Road", mesh=PLANE, scale=(0.4, 1, 2)), "NavMeshSurface")
    middle, half = (-2.5 + 5 * np.cos(angle), 1 + 5 * np.sin(angle), 0), (angle - np.pi / 2) / 2
    arm = scene.game_object("Arm", middle, rotation=(0, 0, np.sin(half), np.cos(half)), scale=(0.2, 10, 0.2))
    scene.attach(arm, "NavMeshObstacle", m_Shape=shape, m_Carve=1)
    level = opened(project, scene)
    for mesh in (level.meshes[0], level.bake()):
        assert bool(mesh.calculate_path((1, 0, -8), (1, 0, 8))) == is_open


@pytest.mark.parametrize("seed", range(3))
def test_a_tilted_volume_marks_only_what_is_inside_it(project, seed):
    random, scene = np.random.default_rng(seed), yard()
    turn = random.normal(size=4)
    volume = scene.game_object("Bog", (0, 0.5, 0), rotation=tuple(turn / np.linalg.norm(turn)))
    scene.attach(volume, "NavMeshModifierVolume", m_Size=(12, 3, 8), m_Center=(0, 0, 0), m_Area=3)
    level = opened(project, scene)
    points = level.meshes[0].random_points(2000, seed=0)
    *axis, w = level.find("Bog")[0].rotation
    offsets = points - (0, 0.5, 0)
    beyond = (np.abs(offsets + 2 * np.cross(axis, np.cross(axis, offsets) - w * offsets)) - (6, 1.5, 4)).max(
        axis=1
    )
    is_marked = level.meshes[0].sample_positions(points).masks == 1 << 3
    assert is_marked.any() and (is_marked == (beyond < 0))[np.abs(beyond) > 0.45].all()


@pytest.mark.parametrize(("version", "offset"), [(0, 2.5), (1, 0)])
def test_a_link_of_version_2_0_0_adds_its_points_to_its_ends(project, version, offset):
    scene = yard()
    ends = {
        f"m_{end}Transform": ref(scene.game_object(end, (x, 0, 0)) + 1)
        for end, x in (("Start", -3), ("End", 3))
    }
    scene.attach(scene.game_object("Link"), "NavMeshLink", m_SerializedVersion=version, **ends)
    (link,) = opened(project, scene).links
    np.testing.assert_allclose([link.start, link.end], [(-3, 0, -offset), (3, 0, offset)], atol=1e-6)

"""Checking a Unity scene, from Python and with the command."""

import json

import numpy as np
import pytest

import navmesh as nm
from benchmarks.unity_projects import PLANE, Document, Project, guid_of, ref
from navmesh.cli import main
from navmesh.plot.style import new_figure

pytestmark = pytest.mark.filterwarnings("ignore::navmesh.NavMeshWarning")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "Game")


def yard(size=3):
    scene = Document()
    scene.shape("Floor", mesh=PLANE, scale=(size, 1, size))
    scene.attach(
        scene.game_object("Surface"), "NavMeshSurface", m_NavMeshData=ref(23800000, guid_of("NavMesh.asset"))
    )
    scene.game_object("Spawn", (-12, 1, 0))
    return scene


def baked(project, scene):
    path, asset = project.write("Level.unity", scene), project.write("NavMesh.asset", b"")
    asset.unlink()
    nm.load_scene(path).bake().save(asset)
    return path


def checked(project, scene, *arguments):
    return nm.load_scene(project.write("Level.unity", scene)).check(*arguments)


def cluttered(seed):
    random, scene = np.random.default_rng(seed), yard()
    for number in range(12):
        half, (x, z) = random.uniform(0, 3), random.uniform((-14, -14), (6, 14))
        size = tuple(random.uniform((0.3, 0.5, 0.3), (4, 5, 4)))
        scene.shape(f"Rock {number}", (x, 0, z), rotation=(0, np.sin(half), 0, np.cos(half)), scale=size)
    return scene


@pytest.mark.parametrize("seed", range(3))
def test_a_crate_that_came_or_went_is_found_and_nothing_else(project, seed):
    before, after, z = cluttered(seed), cluttered(seed), 7 * seed - 7
    after.shape("Crate", (12, 0.5, z))
    baked(project, before)
    assert checked(project, before).status == 0
    (came,) = checked(project, after).findings
    baked(project, after)
    (went,) = checked(project, before).findings
    assert "'Crate' now stands" in came.message and "lacks ground" in went.message
    assert all(
        each.kind == "stale" and np.linalg.norm(each.position - (12, 0, z)) < 1 for each in (came, went)
    )


def test_a_new_area_and_a_raised_floor_are_found(project):
    baked(project, yard())
    scene = yard()
    scene.attach(scene.game_object("Bog"), "NavMeshModifierVolume", m_Area=3)
    assert "another area" in str(checked(project, scene))
    raised = str(yard()).replace("m_LocalPosition: {x: 0, y: 0", "m_LocalPosition: {x: 0, y: 1.2", 1)
    assert checked(project, raised).status == 1


def test_the_present_settings_are_baked_with_and_checked(project):
    path, settings = baked(project, yard()), project.root / "ProjectSettings" / "NavMeshAreas.asset"
    settings.write_text(settings.read_text().replace("agentRadius: 0.5", "agentRadius: 0.8"))
    level = nm.load_scene(path)
    assert (level.meshes[0].agent_radius, level.bake().agent_radius) == (0.5, 0.8)
    assert level.check().status == 1 and "agent_radius was 0.5 and is 0.8" in str(level.check())


def test_missing_files_are_told_from_a_stale_bake(project):
    house, scene = Document(), yard()
    house.shape("House", scale=(4, 4, 4))
    prefab = project.write("House.prefab", house)
    scene.instance(guid_of("House.prefab"))
    baked(project, scene)
    prefab.unlink()
    report = checked(project, scene)
    assert report.status == 2 and "House.prefab is missing" in str(report) and not report
    scene.shape("Wall", (9, 1, 0), scale=(1, 2, 9))
    assert [(each.kind, "'Wall'" in each.message) for each in checked(project, scene).findings] == [
        ("stale", True)
    ]
    (project.root / "Assets" / "NavMesh.asset").unlink()
    assert checked(project, yard()).status == 2


def test_each_object_is_told_why_it_is_out_of_reach(project):
    scene = yard()
    scene.shape("Wall", (9, 1.5, 0), scale=(1, 3, 30))
    scene.shape("Tower", (0, 2, -10), scale=(4, 4, 4))
    scene.attach(scene.game_object("Gate", (0, 1, 9), scale=(30, 2, 1)), "NavMeshObstacle", m_Carve=1)
    scene.attach(scene.game_object("Cart", (-6, 1, -6), scale=(4, 2, 4)), "NavMeshObstacle", m_Carve=1)
    scene.attach(
        scene.game_object("Rope"), "NavMeshLink", m_Enabled=0, m_StartPoint=(7, 0, 0), m_EndPoint=(11, 0, 0)
    )
    scene.shape("Goal chest", (3, 0.6, 3), scale=(3, 1.2, 3))
    cases = {
        "open": ((0, 0.5, 0), "reachable", "12.0 from 'Spawn'"),
        "gated": ((0, 0, 13), "unreachable", "the obstacle 'Gate' closes"),
        "roped": ((13, 0, 0), "unreachable", "'Rope' is switched off"),
        "high": ((0, 4, -10), "unreachable", "4 higher"),
        "carved": ((-6, 0, -6), "off_mesh", "'Cart' carves"),
        "flying": ((0, 9, 0), "off_mesh", "above the ground"),
        "outside": ((-22, 0, 0), "off_mesh", "no floor"),
    }
    for name, (position, *_) in cases.items():
        scene.game_object(f"Goal {name}", position)
    report = nm.load_scene(baked(project, scene)).check("Spawn", "Goal*")
    found = {each.name.removeprefix("Goal "): each for each in report.findings}
    for name, (_, kind, words) in cases.items():
        assert found[name].kind == kind and words in found[name].message, found[name]
    assert found["chest"].kind == "reachable" and report.status == 1
    labels = {text.get_text().strip() for text in report.plot(new_figure(5, 5).add_subplot()).texts}
    assert labels == {"Spawn", "Goal chest", *(f"Goal {name}" for name in cases)}


def test_an_agent_walks_as_its_type_and_mask_allow(project):
    scene = yard()
    scene.attach(scene.game_object("Wide"), "NavMeshSurface", m_AgentTypeID=-7)
    for z in (-8, 8):
        scene.shape("Wall", (0, 2, z), scale=(1, 4, 14.2))
    scene.attach(scene.game_object("Bog"), "NavMeshModifierVolume", m_Area=3)
    for name, fields in {"Scout": {}, "Troll": {"m_AgentTypeID": -7}, "Dandy": {"m_WalkableMask": 1}}.items():
        scene.attach(scene.game_object(name, (-9, 0, 0)), "NavMeshAgent", **fields)
    level = nm.load_scene(project.write("Level.unity", scene), bake_missing=True)
    scout, troll, dandy = (level.check(name, (9, 0, 0)).findings[-1] for name in ("Scout", "Troll", "Dandy"))
    assert (scout.kind, troll.kind) == ("reachable", "unreachable") and "mask" in dandy.message


def test_the_command(project, capsys, tmp_path):
    scene = yard()
    scene.shape("Wall", (9, 1.5, 0), scale=(1, 3, 30))
    scene.game_object("Well", (0, 0, 5))
    scene.game_object("Key $x^$", (13, 0, 0))
    path, picture = str(baked(project, scene)), tmp_path / "check.png"
    assert main(["check", path, "--from", "Spawn", "--to", "Well", "--to", "1,0,1"]) == 0
    assert capsys.readouterr().out.endswith("All is well.\n")
    assert main(["check", path, "--from", "Spawn", "--to", "Key*", "--json", "--plot", str(picture)]) == 1
    last = json.loads(capsys.readouterr().out)["findings"][-1]
    assert (last["kind"], last["position"]) == ("unreachable", [13, 0, 0])
    assert "'Wall' is in the way" in last["message"]
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert main(["check", path, "--to", "Wel"]) == 2 and "did you mean 'Well'" in capsys.readouterr().err
    assert main(["check", path + ".unity"]) == 2
    assert (
        main(["bake", path, "-o", str(project.root / "Assets" / "NavMesh.asset")])
        == main(["check", path])
        == 0
    )
    capsys.readouterr()
    assert main(["path", path, "--from", "Spawn", "--to", "Well", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["length"] == pytest.approx(13)


@pytest.mark.parametrize("name", ["agent_types", "legacy_fbx", "legacy_unity56", "tilted", "isometric_2d"])
def test_unitys_own_fresh_bakes_are_not_accused(data, name):
    (path,) = (data / "unity-scenes" / name).rglob("*.unity")
    kinds = {each.kind for each in nm.load_scene(path).check().findings}
    assert kinds and "stale" not in kinds


def test_a_plot_takes_points_and_shows_an_invalid_paths_ends():
    mesh = nm.from_grid(np.ones((5, 5), bool))
    ax = mesh.plot(
        new_figure(5, 5).add_subplot(),
        paths=mesh.calculate_path((1, 1), (40, 2)),
        points=[(3, 3)],
        labels=["Well"],
    )
    assert {text.get_text().strip(): text.get_position() for text in ax.texts} == {
        "start": (1, 1),
        "goal": (40, 2),
        "Well": (3, 3),
    }
    assert ax.get_xlim()[1] > 40
    with pytest.raises(nm.InvalidInputError, match="one for each"):
        mesh.plot(ax, points=[(1, 1), (2, 2)], labels=["Well"])

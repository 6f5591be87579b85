import numpy as np
import pytest

import navmesh as nm
from benchmarks.unity_projects import PLANE, Document, Project


def opened(tmp_path, scene):
    return nm.load_scene(Project(tmp_path / "Game").write("Level.unity", scene), bake_missing=True)


def test_a_scenes_walls_block_by_its_bake_or_by_layer(tmp_path):
    scene = Document()
    scene.shape("Floor", mesh=PLANE, scale=(3, 1, 3))
    scene.attach(scene.game_object("Surface"), "NavMeshSurface", m_LayerMask={"m_Bits": 1})
    scene.shape("Wall", (0, 1, -8), scale=(2, 2, 2))
    scene.shape("Door", (0, 1, -4), scale=(2, 2, 2), m_Layer=8)
    scene.attach(
        scene.shape("Pillar", (0, 1, 0), scale=(2, 2, 2), m_Layer=9), "BoxCollider", m_Size=(0.5, 1, 1)
    )
    scene.attach(scene.game_object("Trap", (0, 1, 4), m_Layer=9), "BoxCollider", m_IsTrigger=1)
    scene.attach(scene.shape("Guard", (0, 1, 8), m_Layer=9), "NavMeshAgent")
    scene.attach(scene.shape("Crate", (0, 1, 12), scale=(2, 2, 2)), "NavMeshObstacle", m_Carve=1)
    level = opened(tmp_path, scene)
    starts = np.array([(-5, 1, z) for z in range(-8, 13, 4)])

    def distances(sight):
        return sight.raycasts(starts, starts + (10, 0, 0)).distances.round(4).tolist()

    assert distances(level.sight()) == [4, 10, 10, 10, 10, 4]
    assert distances(level.sight(8)) == [10, 4, 10, 10, 10, 4]
    assert distances(sight := level.sight(["Default", 9])) == [4, 10, 4.5, 10, 10, 4]
    level.obstacles[0].remove()
    level.crowd.step(0.1)
    assert distances(sight)[-1] == 10
    with pytest.raises(nm.EmptyMeshError, match="those layers have none"):
        level.sight(20)
    with pytest.raises(nm.InvalidInputError, match="there is no layer 'Wals'"):
        level.sight("Wals")


def test_a_2d_scene_is_seen_in_its_plane(tmp_path):
    scene, facing_camera = Document(), (-(0.5**0.5), 0, 0, 0.5**0.5)
    scene.attach(scene.game_object("Surface", rotation=facing_camera), "NavMeshSurface")
    scene.shape("Floor", scale=(20, 20, 0.1))
    scene.shape("Fence", (0, 5, -1), scale=(0.2, 2, 2))
    for name, y, layer in (("Wall", -5, 0), ("Pond", 0, 4)):
        shape = scene.shape(name, (0, y, -0.1), scale=(2, 2, 0.1), m_Layer=layer)
        scene.attach(shape, "NavMeshModifier", m_OverrideArea=1, m_Area=1, m_AffectedAgents=[-1])
    level, starts = opened(tmp_path, scene), np.array([(-5, -5), (-5, 0), (-5, 5), (-5, 8)])
    for layers, expected in ((None, [4, 4, 4.9, 10]), ("Default", [4, 10, 4.9, 10])):
        assert level.sight(layers).raycasts(starts, starts + (10, 0)).distances == pytest.approx(expected)

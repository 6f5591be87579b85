import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import navmesh as nm
from navmesh.api.baking import CellState
from navmesh.levels import boxes, two_floors

YARD = Path(__file__).parents[2] / "examples/unity_project/Assets/Yard.unity"
FLOOR = ((-6, -1, -4), (6, 0, 4))
WALLS = [((0, 0, -4), (0.3, 3, -1)), ((0, 0, 1), (0.3, 3, 4))]


def assert_same(one, other):
    for detail in (False, True):
        assert all(map(np.array_equal, *(mesh.calculate_triangulation(detail) for mesh in (one, other))))


def test_a_path_takes_the_stairs_and_stacked_floors_confuse_nothing():
    mesh = nm.bake(two_floors())
    path = mesh.calculate_path((2, 0, 2), (2, 3, 2))
    assert path.status == nm.PathStatus.COMPLETE and path.corners[:, 0].max() > 19
    assert np.allclose(path.corners[[0, -1]], [(2, 0, 2), (2, 3, 2)], atol=0.17)
    assert mesh.calculate_path((2, 0.5, 2), (3, 0.5, 12)).length == pytest.approx(np.hypot(1, 10))


def test_overrides_replace_settings():
    settings = nm.BakeSettings(agent_radius=0.3, step_height=0.4)
    assert_same(
        nm.bake(two_floors(), settings, agent_radius=0.6),
        nm.bake(two_floors(), agent_radius=0.6, step_height=0.4),
    )


@pytest.mark.parametrize("workers", [1, 2])
def test_progress_counts_tiles_on_the_calling_thread(workers):
    calls = []
    nm.bake(
        boxes([FLOOR]), workers=workers, progress=lambda *done: calls.append((*done, threading.get_ident()))
    )
    assert calls == [(done, 4, threading.get_ident()) for done in range(5)]


@pytest.mark.parametrize(("progress", "shows"), [(True, True), (False, False), (None, False)])
@pytest.mark.parametrize(
    "bake",
    [
        lambda progress: nm.bake(boxes([FLOOR]), progress=progress),
        lambda progress: nm.bake_stages(boxes([FLOOR]), progress=progress).mesh,
        lambda progress: nm.load(YARD, from_geometry=True, progress=progress),
    ],
    ids=["bake", "bake_stages", "load"],
)
def test_a_bar_shows_only_when_asked_for(capsys, bake, progress, shows):
    bake(progress)
    out, err = capsys.readouterr()
    assert not out
    assert ("Baking" in err and "100%" in err) if shows else not err


def test_an_error_in_progress_ends_the_bake_and_leaves_the_executor_open():
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            nm.bake(two_floors(), tile_size=16, executor=pool, progress=stop)
        assert_same(nm.bake(two_floors(), executor=pool), nm.bake(two_floors(), workers=1))


def test_a_dask_cluster_gives_the_same_mesh():
    distributed = pytest.importorskip("distributed")
    options = {"tile_size": 64, "areas": [(nm.Cylinder((3, 0, 12), 1.5, 1), 5)]}
    expected = nm.bake(two_floors(), **options)
    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        assert_same(nm.bake(two_floors(), executor=client.get_executor(), **options), expected)


def test_a_broken_rule_warns_at_the_call():
    with pytest.warns(nm.NavMeshWarning, match="above agent_height") as caught:
        nm.bake(boxes([FLOOR]), step_height=3)
    assert caught[0].filename == __file__
    with pytest.warns(nm.NavMeshWarning, match="voxels tall"):
        nm.bake(boxes([FLOOR, ((0, 6000, 0), (1, 6001, 1))]))


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"radius": 1}, "did you mean agent_radius"),
        ({"settings": {"agent_radius": 1}}, "BakeSettings"),
        ({"areas": [nm.Box((0, 0, 0), (1, 1, 1))]}, "pairs"),
        ({"areas": [(nm.Box((0, 0, 0), (1, 1, 1)), 32)]}, r"areas\[0\]"),
        ({"reachable_from": []}, "no points"),
        ({"reachable_from": (50, 0, 0)}, r"\(50.0, 0.0, 0.0\)"),
        ({"workers": 0}, "workers"),
        ({"executor": 4}, "Executor"),
        ({"progress": "yes"}, "progress"),
    ],
)
def test_a_wrong_argument_is_named(wrong, words):
    with pytest.raises(nm.InvalidInputError, match=words):
        nm.bake(boxes([FLOOR]), **wrong)


def test_stages_say_why_a_doorway_closed():
    door = (0.1, 0, 0.05)
    assert nm.bake_stages(boxes([FLOOR, *WALLS])).state_at(door) == CellState.WALKABLE
    assert nm.bake_stages(boxes([FLOOR, *WALLS]), agent_radius=1.1).state_at(door) == CellState.NEAR_EDGE
    low = nm.bake_stages(boxes([FLOOR, *WALLS, ((0, 1.9, -1), (0.3, 3, 1))]))
    assert low.state_at(door) == CellState.LOW_CEILING and low.state_at((20, 0, 0)) is None
    assert not low.mesh.is_reachable((-4, 0, 0), (4, 0, 0))


def test_the_stages_agree_with_each_other():
    stages = nm.bake_stages(boxes([FLOOR]))
    walkable = np.count_nonzero(stages.cell_states == CellState.WALKABLE) / 36
    assert walkable == pytest.approx((12 - 7 / 6) * (8 - 7 / 6))
    for rings in (stages.traced_outlines, stages.outlines):
        enclosed = sum(np.cross(ring[1:], ring[:-1])[:, 1].sum() / 2 for ring in rings)
        assert enclosed == pytest.approx(walkable)
    assert set(stages.voxels[:, :, 1].ravel()) == {-1, 0}


def test_stages_of_a_part_and_of_nothing_walkable():
    part = nm.bake_stages(boxes([FLOOR]), within=nm.Box((3, 0, 2), (1, 1, 1)))
    assert len(part.cells) == 36 and np.allclose(part.cells.mean(axis=0), (3, 0, 2))
    nothing = nm.bake_stages(boxes([FLOOR]), agent_radius=4.5, step_height=2, max_slope=20)
    assert len(nothing.cells) > 0 and nothing.outlines == []
    with pytest.raises(nm.EmptyMeshError, match="agent_radius"):
        _ = nothing.mesh


def test_stages_are_plotted():
    import matplotlib.pyplot as plt

    stages = nm.bake_stages(two_floors())
    axes = stages.plot()
    assert [ax.get_title() for ax in axes] == ["Voxels", "Cells", "Outlines"]
    upstairs = stages.plot("cells", height=3)
    assert not np.array_equal(upstairs.images[0].get_array(), axes[1].images[0].get_array())
    upstairs.figure.canvas.draw()
    plt.close("all")

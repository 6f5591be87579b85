import pickle

import numpy as np
import pytest
from shapely import box

import navmesh as nm
from navmesh import levels
from navmesh.paths import find
from navmesh.paths.hub_labels.preparation import Preparation
from navmesh.world.preparing import restore_prepared


@pytest.fixture
def mesh():
    return nm.from_polygons(levels.clutter(24))


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setitem(find.POINT_SOLVERS, "shortest", lambda *_: pytest.fail("the labels were not used"))


def costs(mesh):
    ends = mesh.random_points(200, seed=0).reshape(2, -1, 2)
    return mesh.calculate_paths(*ends, method="shortest").costs


@pytest.mark.parametrize("level", [levels.clutter(96), levels.maze(24), levels.rooms(8), box(0, 0, 5, 5)])
def test_no_cost_changes(level, request):
    mesh = nm.from_polygons(level)
    before = costs(mesh)
    mesh.prepare()
    request.getfixturevalue("no_search")
    np.testing.assert_allclose(costs(mesh), before, rtol=1e-10)


def test_it_is_saved_and_pickled_with_the_mesh(mesh, tmp_path, no_search):
    mesh.prepare()
    mesh.save(tmp_path / "level.navmesh")
    for copy in (nm.load(tmp_path / "level.navmesh"), pickle.loads(pickle.dumps(mesh))):
        assert np.array_equal(costs(copy), costs(mesh))


def test_it_serves_again_once_edits_are_undone(mesh, request):
    before, (start, end) = costs(mesh), mesh.random_points(2, seed=3)
    edits = mesh.add_obstacle(box(5, 5, 15, 6)), mesh.add_link(start, end, cost_modifier=0)
    edited = costs(mesh)
    mesh.prepare()
    assert np.array_equal(costs(mesh), edited)
    for edit in edits:
        edit.remove()
    request.getfixturevalue("no_search")
    np.testing.assert_allclose(costs(mesh), before, rtol=1e-10)


def test_progress_rises_to_its_total(mesh):
    calls = []
    mesh.prepare(progress=lambda done, total: calls.append((done, total)))
    done, totals = np.array(calls).T
    assert len(calls) > 10 and (np.diff(done) >= 0).all()
    assert done[0] == 0 and (totals == done[-1]).all()


@pytest.mark.parametrize(("progress", "shows"), [(True, True), (False, False), (None, False)])
def test_the_bar_shows_only_when_asked_or_on_a_terminal(mesh, capsys, progress, shows):
    mesh.prepare(progress=progress)
    out, err = capsys.readouterr()
    assert not out and ("Preparing" in err) == shows


def test_progress_is_checked(mesh):
    with pytest.raises(nm.NavMeshError, match="progress"):
        mesh.prepare(progress="yes")


def test_an_interrupted_preparation_loses_nothing(mesh):
    def give_up(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    before = costs(mesh)
    with pytest.raises(KeyboardInterrupt):
        mesh.prepare(progress=give_up)
    assert np.array_equal(costs(mesh), before)


def saved(mesh):
    mesh.prepare()
    return {
        name: array.copy() for name, array in mesh._world.settings.prepared.preparation.to_arrays().items()
    }


@pytest.mark.parametrize("name", ["first_entry", "hub", "distance", "toward"])
def test_damaged_arrays_are_refused(mesh, name):
    arrays, ground = saved(mesh), mesh._world.base
    good, place = arrays[name], int(np.flatnonzero(arrays["toward"] >= 0)[3])
    damaged = [None, good[:-1], good[:0], good[None], good.astype(np.float32), good[::-1]]
    for value in (-2, 2**31 - 1, np.nan if name == "distance" else place if name == "toward" else 10**6):
        damaged.append(np.where(np.arange(len(good)) == place, value, good).astype(good.dtype))
    for array in damaged:
        with pytest.raises(nm.NavMeshError, match="does not fit the mesh"):
            Preparation.from_arrays(ground, {**arrays, name: array})


def test_another_mesh_is_refused(mesh):
    stretched = nm.from_polygons(box(0, 0, 9, 9), box(2, 2, 4, 5))
    for other in (mesh, nm.from_polygons(box(0, 0, 9, 9), box(2, 2, 4, 4))):
        with pytest.raises(nm.NavMeshError, match="does not fit the mesh"):
            Preparation.from_arrays(stretched._world.base, saved(other))


def test_labels_that_join_nothing_fall_back_on_the_search():
    mesh = nm.from_polygons(box(0, 0, 10, 10), box(4, 2, 6, 7))
    lonely = {"first_entry": np.arange(5, dtype=np.int64), "hub": np.arange(4, dtype=np.int32)}
    lonely |= {"distance": np.zeros(4), "toward": np.full(4, -1, np.int32)}
    restore_prepared(mesh._world, lonely)
    assert mesh.calculate_path((1, 5), (9, 5), method="shortest").length == pytest.approx(9.211, abs=1e-3)

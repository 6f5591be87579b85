"""Pickles hold plain data, and name one function."""

import copy
import io
import pickle

import pytest
from shapely import box

import navmesh as nm


@pytest.fixture
def mesh():
    mesh = nm.from_polygons(box(0, 0, 10, 10))
    mesh.add_tile(mesh, (10, 0))
    ship = mesh.add_surface(nm.from_polygons(box(0, 0, 4, 4)), (22, 0))
    mesh.add_obstacle(box(1, 1, 2, 2)).remove()
    mesh.add_obstacle(box(4, 4, 6, 6))
    mesh.add_link((19, 1), (23, 1), surface=ship, name="gangway")
    return mesh


def copied(thing, names=None):
    class Watching(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("navmesh") and names is not None:
                names.add(f"{module}.{name}")
            return super().find_class(module, name)

    return Watching(io.BytesIO(pickle.dumps(thing))).load()


def test_one_function_is_named(mesh):
    names = set()
    paths = mesh.calculate_paths([(1, 1), (-50, 0)], (24, 2))
    field = mesh.distance_field((1, 1), filter=nm.QueryFilter(area_costs={3: 2}))
    stages = nm.bake_stages(nm.levels.boxes([((0, -1, 0), (5, 0, 5))]))
    copied((mesh, mesh.tiles, mesh.surfaces, mesh.links, mesh.obstacles, paths, field, stages), names)
    assert names == {"navmesh.pickling.restore"}


def test_handles_stay_with_their_mesh(mesh):
    handles = mesh.tiles, mesh.surfaces, mesh.links, mesh.obstacles
    for *theirs, twin in (copied((*handles, mesh)), copy.deepcopy((*handles, mesh))):
        assert theirs == [twin.tiles, twin.surfaces, twin.links, twin.obstacles]
        assert twin.version == mesh.version
        twin.surfaces[1].move_to((40, 0))
        twin.add_obstacle(box(1, 1, 2, 2))
        assert (twin.links[0].is_open, len(twin.obstacles)) == (False, 2)
    assert mesh.links[0].is_open


def test_removed_handles_still_tell_what_they_were(mesh):
    handles = mesh.tiles[1], mesh.surfaces[1], mesh.links[0], mesh.obstacles[0]
    for handle in handles:
        handle.remove()
    tile, ship, link, obstacle = copied(handles)
    assert (tile.bounds.tolist(), ship.position.tolist()) == ([[10, 0], [20, 10]], [22, 0])
    assert (link.name, link.active, obstacle.position.tolist()) == ("gangway", False, [5, 5])
    with pytest.raises(nm.RemovedError):
        obstacle.move_to((1, 1))


def test_a_newer_pickle_asks_for_an_upgrade(mesh):
    restore, (kind, version, *data) = mesh.__reduce__()
    with pytest.raises(nm.FileFormatError, match="upgrade navmesh"):
        restore(kind, version + 1, *data)

import numpy as np
import pytest
import shapely

import navmesh as nm
from benchmarks.detour_files import DetourFile, compare
from benchmarks.harness import PeerUnavailable
from navmesh import levels
from navmesh.formats.detour import splitting

pytestmark = pytest.mark.filterwarnings("ignore::navmesh.NavMeshWarning")


@pytest.fixture
def file(tmp_path):
    nm.from_polygons(shapely.box(0, 0, 1, 1)).save(path := tmp_path / "mesh.bin")
    try:
        DetourFile(path)
    except PeerUnavailable as reason:
        pytest.skip(str(reason))
    return path


@pytest.mark.parametrize("most_polygons", [splitting.MAX_POLYGONS, 20])
def test_detour_walks_what_we_write(file, monkeypatch, most_polygons):
    monkeypatch.setattr(splitting, "MAX_POLYGONS", most_polygons)
    mesh = nm.bake(levels.two_floors(), agent_radius=0.3)
    mesh.add_obstacle(nm.Box(mesh.random_points(1, seed=0)[0], (1, 1, 1)))
    mesh.save(file)
    found = compare(mesh, file, 200)
    assert (found.agreeing, found.median_gap < 3, found.worst_height < 0.001) == (100, True, True)


@pytest.mark.parametrize("most_polygons", [splitting.MAX_POLYGONS, 3])
def test_detour_sees_areas_and_one_way_links(file, monkeypatch, most_polygons):
    monkeypatch.setattr(splitting, "MAX_POLYGONS", most_polygons)
    floors = [shapely.box(x, y, x + 10, y + 10) for x in (0, 12) for y in (0, 12)]
    mesh = nm.from_polygons(floors, areas=[(floors[1], 7)])
    mesh.add_link((9, 1), (13, 1), bidirectional=False)
    mesh.add_link((13, 13), (9, 9))
    mesh.save(file)
    peer, a, b, c = DetourFile(file), (8, 0, 1), (14, 0, 1), (13, 0, 14)
    assert peer.locate(np.array([a, (1, 0, 15)]))[:, 3:].tolist() == [[0, 1], [7, 1]]
    diagonal = 65**0.5 + 32**0.5 + 1
    assert peer.lengths([a, b, a, c], [b, a, c, a]) == pytest.approx([6, np.inf, diagonal, diagonal])


@pytest.mark.parametrize(
    "name", ["recast4j/dungeon_all_tiles_navmesh_32bit.bin", "recast-navigation-js/tiled.bin"]
)
def test_we_walk_what_detour_does(file, data, name):
    found = compare(nm.load(data / "detour" / name), data / "detour" / name, 300)
    assert (found.agreeing >= 99, found.median_gap < 3) == (True, True)

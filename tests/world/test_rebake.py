import copy
import pickle

import numpy as np
import pytest
import shapely

import navmesh as nm
from navmesh.levels import boxes

WEST, EAST = ((0, -1, 0), (8, 0, 8)), ((12, -1, 0), (20, 0, 8))
PILLAR = ((2, 0, 5), (3, 3, 6))


def level(up, *solids):
    vertices, faces = boxes(solids)
    return (vertices if up == "y" else vertices[:, [0, 2, 1]] * (1, -1, 1)), faces


def at(up, x, height, z):
    return (x, height, z) if up == "y" else (x, -z, height)


def furnished(up, *solids):
    mesh = nm.bake(level(up, *solids), agent_radius=0.3, up=up)
    mesh.add_obstacle(nm.Box(at(up, 0, 0.5, 0), (1, 1, 1))).move_to(at(up, 5, 0.5, 2), yaw=30)
    mesh.add_area(nm.Cylinder(at(up, 16, 0, 4), 1.5, 1), 4)
    mesh.set_area_cost(4, 3)
    mesh.add_link(at(up, 7, 0, 2), at(up, 13, 0, 2))
    mesh.add_link(at(up, 7, 0, 6), at(up, 13, 0, 6)).active = False
    return mesh


def reopened(mesh, folder):
    mesh.save(folder / "a.navmesh")
    return nm.load(folder / "a.navmesh")


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize(
    "carry",
    [
        lambda mesh, _: mesh,
        lambda mesh, _: copy.deepcopy(mesh),
        lambda mesh, _: pickle.loads(pickle.dumps(mesh)),
        reopened,
    ],
    ids=["same", "deepcopy", "pickle", "file"],
)
def test_a_rebake_keeps_shapes_costs_and_links(up, carry, tmp_path):
    mesh, fresh = carry(furnished(up, WEST, EAST), tmp_path), furnished(up, WEST, EAST, PILLAR)
    (crate,), (bridge, closed) = mesh.obstacles, mesh.links
    mesh.rebake(level(up, WEST, EAST, PILLAR))
    assert all(map(np.array_equal, mesh.calculate_triangulation(), fresh.calculate_triangulation()))
    ends = at(up, 1, 0, 6.5), at(up, 19, 0, 6)
    path = mesh.calculate_path(*ends)
    assert path.cost == pytest.approx(fresh.calculate_path(*ends).cost)
    assert [link for _, link in path.links] == [bridge]

    closed.active = True
    assert [link for _, link in mesh.calculate_path(*ends).links] == [closed]
    assert mesh.sample_position(at(up, 5, 0, 2), 0.5) is None
    crate.remove()
    assert mesh.sample_position(at(up, 5, 0, 2), 0.5)


def test_a_mesh_pickles_after_a_rebake_in_the_background():
    mesh = nm.bake(boxes([((0, -1, 0), (10, 0, 10))]))
    mesh.rebake(boxes([((0, -1, 0), (20, 0, 10))]), background=True).result()
    assert pickle.loads(pickle.dumps(mesh)).is_reachable((1, 0, 5), (19, 0, 5))


def test_rebakes_in_the_background_keep_their_order_and_can_be_cancelled():
    def floor(length):
        return boxes([((0, -1, 0), (length, 0, 10))])

    mesh = nm.bake(floor(10))
    with mesh._world.edit_lock:  # the first cannot commit, so the others wait for it
        futures = [mesh.rebake(floor(length), background=True) for length in (90, 20, 30)]
        assert futures[2].cancel()
    assert [future.result() for future in futures[:2]] == [None, None]
    assert mesh.bounds[1, 0] == pytest.approx(20, abs=1)
    mesh.rebake(floor(90), background=True)
    mesh.rebake(floor(40))
    assert mesh.bounds[1, 0] == pytest.approx(40, abs=1)


def test_a_link_waits_for_its_ground_to_come_back():
    mesh, ends = furnished("y", WEST, EAST), ((1, 0, 1), (19, 0, 1))
    links = mesh.links
    mesh.rebake(level("y", WEST))
    assert mesh.links == links and not mesh.is_reachable(*ends)
    mesh.rebake(level("y", WEST, EAST))
    assert mesh.is_reachable(*ends) and [link.active for link in links] == [True, False]


def test_a_rebake_that_fails_changes_nothing():
    mesh = furnished("y", WEST, EAST)
    version = mesh.version
    with pytest.raises(nm.EmptyMeshError):
        mesh.rebake(boxes([((0, 0, 0), (0.2, 1, 0.2))]))
    assert mesh.version == version and mesh.is_reachable((1, 0, 1), (19, 0, 1))


@pytest.mark.parametrize("up", ["y", "z"])
def test_the_height_surface_has_the_holes_and_paint_of_the_search_mesh(up):
    steps = [((4 + step / 2, 0, 0), (12, 0.2 * (step + 1), 8)) for step in range(6)]
    mesh = nm.bake(level(up, WEST, *steps), agent_radius=0.3, height_mesh=True, up=up)
    before = mesh.calculate_triangulation(detail=True)
    shapes = [
        mesh.add_obstacle(nm.Cylinder(at(up, 5.5, 1, 2), 0.6, 2)),
        mesh.add_area(nm.Box(at(up, 5, 1, 5.5), (2, 4, 2) if up == "y" else (2, 2, 4), yaw=20), 4),
    ]
    fine, coarse = mesh.calculate_triangulation(detail=True), mesh.calculate_triangulation()
    assert len(fine.triangles) > len(coarse.triangles)
    for area in (0, 4):
        pieces, expected = (
            shapely.polygons(np.delete(vertices, "xyz".index(up), axis=1)[triangles[areas == area]])
            for vertices, triangles, areas in (fine, coarse)
        )
        assert (shapely.union_all(pieces) ^ shapely.union_all(expected)).area < 1e-6
        assert shapely.area(pieces).sum() == pytest.approx(shapely.area(expected).sum())
    assert shapely.area(pieces).sum() == pytest.approx(4)
    for center in fine.vertices[fine.triangles].mean(axis=1)[::3]:
        assert mesh.sample_position(center).distance < 1e-6
    for shape in shapes:
        shape.remove()
    assert all(map(np.array_equal, mesh.calculate_triangulation(detail=True), before))

"""Links, shapes and goals that ride a surface."""

import pickle

import numpy as np
import pytest
from shapely import box

import navmesh as nm


def floor(*bounds):
    return nm.from_polygons(box(*bounds), agent_radius=0.5)


@pytest.mark.parametrize("rides", [True, False])
def test_a_gangway_is_closed_while_its_far_end_finds_only_its_own_floor(rides):
    mesh = floor(0, 0, 10, 10)
    ship = mesh.add_surface(floor(0, 0, 4, 4), (10, 3))
    gangway = mesh.add_link((11, 5), (9, 5), surface=ship if rides else None)
    assert gangway.is_open
    ship.move_to((30, 3), yaw=40)
    assert not gangway.is_open
    ship.move_to((10, 3), yaw=0)
    assert gangway.is_open and mesh.calculate_path((2, 5), (12, 5)).length == pytest.approx(10)


def test_links_within_a_deck_stay_open():
    mesh = floor(0, 0, 10, 10)
    ship = mesh.add_surface(nm.from_polygons([box(0, 0, 4, 4), box(7, 0, 11, 4)], agent_radius=0.5), (20, 0))
    over_the_gap = mesh.add_link((24.5, 2), (26.5, 2), surface=ship)
    to_the_rail = mesh.add_link((21, 2), (23.9, 2), surface=ship, cost_modifier=0)
    into_a_wall = mesh.add_link((2, 2), (10.5, 2), cost_modifier=0)
    assert over_the_gap.is_open and to_the_rail.is_open and into_a_wall.is_open


def test_shapes_ride_a_surface_and_cut_no_other(tmp_path):
    mesh = floor(0, 0, 30, 30)
    ship = mesh.add_surface(floor(0, 0, 12, 6), (50, 0), yaw=90)
    cargo, mud = (
        mesh.add_obstacle(box(44, 5, 48, 7), surface=ship),
        mesh.add_area(box(44, 8, 50, 10), 3, surface=ship),
    )
    mesh.set_area_cost(3, 5)
    twin = floor(0, 0, 12, 6)
    twin.add_obstacle(box(5, 2, 7, 6)), twin.add_area(box(8, 0, 10, 6), 3), twin.set_area_cost(3, 5)
    ends, expected = [(1, 5), (11, 5)], twin.calculate_path((1, 5), (11, 5), method="shortest").cost
    ship.move_to((70, 9), yaw=-25)
    mesh.save(tmp_path / "port.navmesh")
    for each in (mesh, nm.load(tmp_path / "port.navmesh"), pickle.loads(pickle.dumps(mesh))):
        each.surfaces[1].move_to((5, 5), yaw=10)
        path = each.calculate_path(*ship.to_world(ends), method="shortest")
        assert path.cost == pytest.approx(expected, rel=0.01)
        assert each.calculate_path((1, 1), (29, 29)).cost == pytest.approx(28 * 2**0.5)
    assert cargo.surface is ship and cargo.position == pytest.approx(ship.to_world((6, 4)))
    ship.remove()
    assert not (cargo.active or mud.active or mesh.obstacles)
    with pytest.raises(nm.RemovedError):
        mesh.add_obstacle(box(0, 0, 1, 1), surface=ship)
    with pytest.raises(nm.InvalidInputError, match="surface"):
        mesh.add_obstacle(box(0, 0, 1, 1), surface=twin.surfaces[0])


def test_a_box_on_a_rolling_deck_keeps_its_yaw():
    deck = nm.from_triangles([(0, 0, 0), (20, 0, 0), (20, 0, 20), (0, 0, 20)], [(0, 2, 1), (0, 3, 2)])
    holes = []
    for roll in (0, 0.01):
        mesh = nm.from_triangles([(-9, 0, 0), (-5, 0, 0), (-9, 0, 4)], [(0, 2, 1)])
        ship = mesh.add_surface(deck, (50, 0, 0), rotation=(roll, 0.5**0.5, 0, (0.5 - roll**2) ** 0.5))
        mesh.add_obstacle(nm.Box(ship.to_world((10, 0, 10)), (8, 2, 1)), surface=ship)
        holes.append(mesh.calculate_path(*ship.to_world([(5, 0, 10), (15, 0, 10)])).length)
    assert holes == pytest.approx([1 + 2 * np.hypot(4.5, 4)] * 2, rel=0.01)

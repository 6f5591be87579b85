"""Doorways, steps, slopes and ceilings, just under and just over each limit, anywhere on the grid."""

import math

import numpy as np
import pytest

from navmesh.errors import EmptyMeshError
from navmesh.levels import boxes

SHIFTS = [(0, 0, 0), (0.05, 0.03, 0.11), (-3.29, -1.07, 7.41)]
FLOOR = ((-6, -1, -4), (6, 0, 4))
WEST, EAST = (-4, 0, 0), (4, 0, 0)


def plane(west, east, south=-4, north=4):
    """A strip between two (x, y) points."""
    return [(*west, south), (*west, north), (*east, north), (*east, south)], [(0, 1, 2), (0, 2, 3)]


@pytest.mark.parametrize("shift", SHIFTS)
@pytest.mark.parametrize(("width", "is_open"), [(0.99, False), (1.34, True)])
def test_a_doorway_needs_the_diameter_and_at_most_two_voxels_more(bake, shift, width, is_open):
    walls = [((0, 0, -4), (0.3, 3, 0)), ((0, 0, width), (0.3, 3, 4))]
    assert bake(boxes([FLOOR, *walls]), grid_origin=shift).connects(WEST, EAST) == is_open


@pytest.mark.parametrize("shift", SHIFTS)
@pytest.mark.parametrize(("rise", "is_open"), [(0.39, True), (0.4, True), (0.41, False)])
def test_a_step(bake, shift, rise, is_open):
    mesh = bake(boxes([FLOOR, ((0, 0, -4), (6, rise, 4))]), step_height=0.4, grid_origin=shift)
    assert mesh.connects(WEST, (4, rise, 0)) == is_open


@pytest.mark.parametrize("shift", SHIFTS)
@pytest.mark.parametrize(("clearance", "is_open"), [(1.99, False), (2, False), (2.01, True)])
def test_a_lintel(bake, shift, clearance, is_open):
    mesh = bake(boxes([FLOOR, ((0, clearance, -4), (0.5, 3, 4))]), grid_origin=shift)
    assert mesh.connects(WEST, EAST) == is_open


@pytest.mark.parametrize("limit", [20, 45, 60])
@pytest.mark.parametrize(("excess", "is_open"), [(-0.5, True), (0, True), (0.5, False)])
def test_a_slope(bake, limit, excess, is_open):
    top = 4 * math.tan(math.radians(limit + excess))
    level = [plane((-6, 0), (-2, 0)), plane((-2, 0), (2, top)), plane((2, top), (6, top))]
    assert bake(level, max_slope=limit).connects(WEST, (4, top, 0)) == is_open


@pytest.mark.parametrize(("step_height", "is_open"), [(0.3, True), (0.1, False)])
def test_stairs(bake, step_height, is_open):
    steps = [((0.28 * step, 0, 0), (9, 0.18 * (step + 1), 1.2)) for step in range(10)]
    mesh = bake(boxes([((-6, -1, 0), (0, 0, 1.2)), *steps]), agent_radius=0.3, step_height=step_height)
    assert mesh.connects((-1.5, 0, 0.6), (4, 1.8, 0.6)) == is_open


def test_a_wall_of_no_thickness_blocks_even_an_agent_of_no_radius(bake):
    wall = [(0.1, 0, -4), (0.1, 0, 4), (0.1, 3, 4), (0.1, 3, -4)], [(0, 1, 2), (0, 2, 3)]
    assert not bake([boxes([FLOOR]), wall], agent_radius=0, voxel_size=0.25).connects(WEST, EAST)


def test_borders_lie_where_unity_puts_them(bake):
    corners = bake(boxes([FLOOR])).triangles.reshape(-1, 3)
    assert np.allclose(corners.min(axis=0), (-6 + 4 / 6, 0, -4 + 4 / 6))
    assert np.allclose(corners.max(axis=0), (5.5, 0, 3.5))
    assert np.allclose(bake(plane((-6, 0), (6, 0))).triangles.max(axis=(0, 1)), (6 - 4 / 6, 0, 4 - 4 / 6))


def test_a_small_island_goes_unless_it_crosses_a_seam(bake):
    island = boxes([((1, 0, 1), (3.5, 1, 3.5))])  # 64 cells of 1/36
    assert bake(island, min_region_area=1.75).area == pytest.approx(64 / 36)
    assert bake(island, grid_origin=(2, 0, 0)).area == pytest.approx(64 / 36)
    with pytest.raises(EmptyMeshError, match="min_region_area"):
        bake(island)


def test_a_closed_box_keeps_its_island_unless_it_cannot_be_reached(bake):
    level = boxes([FLOOR, ((0, 0, -2), (4, 3, 2))])
    assert bake(level).heights_at(2, 0.1) == [0, 3]
    outside = bake(level, reachable_from=WEST)
    assert outside.heights_at(2, 0.1) == [] and outside.connects(WEST, (-4, 0, 2))
    assert bake(level, reachable_from=[WEST, (2, 3.2, 0)]).heights_at(2, 0.1) == [3]

import numpy as np
import pytest

from navmesh.baking.source import Source
from navmesh.levels import boxes

GROUND, TERRACE = ((-8, -1, -4), (8, 0, 4)), ((0, 0, -4), (8, 1.8, 4))


def banks(gap, rise=0):
    return [((-6, -1, -3), (0, 0, 3)), ((gap, -1, -3), (gap + 6, rise, 3))]


@pytest.mark.parametrize("tile_size", [16, 256])
def test_drops_go_down_only_and_an_agents_width_apart(bake, tile_size):
    mesh = bake(boxes([GROUND, TERRACE]), drop_height=1.85, tile_size=tile_size, grid_origin=(0, 0, -5))
    drops = mesh.links("drop")
    assert len(drops) >= 5 and len(mesh.links("jump")) == 0
    assert np.allclose(drops[:, 1] - drops[:, 0], (-1 - 4 / 6, -1.8, 0))
    spacings = np.diff(np.sort(drops[:, 0, 2]))  # each tile spaces its own part of a wall
    assert np.median(spacings) == pytest.approx(1) and spacings.min() > (0.99 if tile_size == 256 else 0.5)
    assert {(link.area, link.bidirectional) for link in mesh.data.links} == {(2, False)}


@pytest.mark.parametrize(
    ("level", "drop_height"),
    [
        (boxes([GROUND, TERRACE]), 1.75),
        (boxes([GROUND, TERRACE, ((0, 1.8, -4), (0.1, 2.8, 4))]), 3),
        (boxes([GROUND, TERRACE, ((-0.5, 3.2, -4), (-0.3, 3.4, 4))]), 2),
        ([boxes([GROUND]), Source(boxes([TERRACE]), generate_links=False)], 3),
        ([Source(boxes([GROUND]), area=1), boxes([TERRACE])], 3),
    ],
    ids=["too high", "railing", "beam", "not allowed", "no landing"],
)
def test_no_drop(bake, level, drop_height):
    assert bake(level, drop_height=drop_height).data.links == ()


def test_jumps_cross_a_gap_both_ways(bake):
    jumps = bake(boxes(banks(1.5)), jump_distance=3, grid_origin=(0.5, 0, -5)).links("jump")
    assert sorted(np.sign(jumps[:, 1, 0] - jumps[:, 0, 0])) == [-1] * 5 + [1] * 5
    assert np.allclose(np.sort(jumps[:, :, 0]), (-0.5, 1.5 + 4 / 6), atol=1e-6)


def test_the_jump_distance_is_between_ledges_and_not_between_meshes(bake):
    jumps = bake(boxes(banks(2.5)), jump_distance=3).links("jump")
    assert len(jumps) and (np.abs(jumps[:, 1, 0] - jumps[:, 0, 0]) > 3.5).all()


@pytest.mark.parametrize(
    "parts",
    [
        banks(3.1),
        banks(1.5, rise=0.3),
        [*banks(1.5), ((0.7, 0, -3), (0.8, 1, 3))],
        [GROUND, ((0, 0, 0), (0.2, 3, 0.2))],
    ],
    ids=["too far", "not level", "fence", "pillar"],
)
def test_no_jump(bake, parts):
    assert bake(boxes(parts), jump_distance=3).data.links == ()


def test_reachable_from_follows_links_in_their_own_direction(bake):
    level = boxes([GROUND, TERRACE])
    from_above = bake(level, drop_height=2, reachable_from=(4, 1.8, 0))
    from_below = bake(level, drop_height=2, reachable_from=(-4, 0, 0))
    assert from_above.heights_at(-4, 1) == [0] and len(from_above.links("drop")) > 0
    assert from_below.heights_at(4, 1) == [] and from_below.data.links == ()

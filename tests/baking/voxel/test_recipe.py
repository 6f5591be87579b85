import json
import pickle
import re

import numpy as np
import pytest

from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.baking.voxel.recipe import Recipe
from navmesh.baking.voxel.soup import Soup
from navmesh.baking.voxel.tiling import MOST_COLUMNS, check_budget
from navmesh.errors import InvalidInputError
from navmesh.formats.models.level import as_sources
from navmesh.geometry.shapes import Box, Cylinder
from navmesh.levels import boxes, two_floors

OPTIONS = {
    "tile_size": 32,
    "drop_height": 4,
    "areas": [(Cylinder((3, 0, 12), 1.5, 1), 5), (Box((20, 0, 10), (1, 1, 2), 30), 1)],
    "reachable_from": (2, 0, 2),
}
POINT_IN_WKB = "0101000000" + "00" * 16
CRATE = boxes([((18.5, 0, 2), (19, 1, 2.5))])


def assert_same(one, other):
    for name in ("corners", "twins", "areas", "polygons"):
        assert np.array_equal(getattr(one.tile, name), getattr(other.tile, name))
    assert all(map(np.array_equal, one.tile.detail, other.tile.detail))
    assert one.links == other.links


def rebaked(recipe, level):
    """The next data, and the number of tiles that were baked for it."""
    totals = []
    return recipe.bake(as_sources(level), progress=lambda _, total: totals.append(total)), totals[-1]


def test_workers_change_nothing(bake):
    assert_same(bake(two_floors(), **OPTIONS).data, bake(two_floors(), workers=3, **OPTIONS).data)


@pytest.mark.parametrize(
    "change",
    [CRATE, Source(CRATE, area=1), boxes([((24, -0.2, 2), (28, 0, 4))])],
    ids=["crate", "not walkable", "new tiles"],
)
def test_a_rebake_redoes_only_what_changed_and_equals_a_fresh_bake(bake, change):
    before = bake(two_floors(), **OPTIONS).data
    after, count = rebaked(before.recipe, [two_floors(), change])
    assert 0 < count <= 9 < len(before.recipe.tiles) / 2
    assert_same(after, bake([two_floors(), change], **OPTIONS).data)
    assert not np.array_equal(after.tile.corners, before.tile.corners)
    assert_same(rebaked(after.recipe, two_floors())[0], before)
    unchanged, count = rebaked(before.recipe, two_floors())
    assert count == 0
    assert_same(unchanged, before)


def test_a_recipe_survives_pickle_and_json(bake):
    first = bake(two_floors(), **OPTIONS).data
    assert rebaked(pickle.loads(pickle.dumps(first.recipe)), two_floors())[1] == 0
    again, count = rebaked(Recipe.from_data(json.loads(json.dumps(first.recipe.to_data()))), two_floors())
    assert count == len(first.recipe.tiles)
    assert_same(again, first)


@pytest.mark.parametrize(
    "damage",
    [
        {"settings": {"radius": 1}},
        {"settings": None},
        {"volumes": [["zz", 0, 1, 0, 3]]},
        {"volumes": [[POINT_IN_WKB, 0, 1, 0, 3]]},  # whose nesting nothing would limit
        {"reachable_from": [1]},
    ],
)
def test_a_damaged_recipe_is_refused(damage):
    with pytest.raises(InvalidInputError, match="damaged"):
        Recipe.from_data(Recipe(BakeSettings()).to_data() | damage)


@pytest.mark.parametrize(
    ("scale", "settings"),
    [
        (1000, {}),
        (1e12, {}),
        (1, {"voxel_size": 1e-4}),
        (1, {"voxel_size": 1e-300}),
        (1, {"agent_radius": 1e-5}),
        (1, {"jump_distance": 1e6}),
        (100, {"tile_size": 16, "voxel_size": 0.1}),
    ],
)
def test_an_absurd_bake_is_refused_with_a_voxel_size_that_fits(bake, scale, settings):
    vertices, faces = two_floors()
    with pytest.raises(InvalidInputError, match="would fit") as refusal:
        bake((vertices * scale, faces), **settings)
    fitting = BakeSettings(
        **settings | {"voxel_size": float(re.search(r"of (\S+) would", str(refusal.value))[1])}
    )
    check_budget(Soup(as_sources((vertices * scale, faces)), fitting), fitting, MOST_COLUMNS)


def test_far_apart_islands_cost_only_their_own_tiles(bake):
    mesh = bake(boxes([((1, 0, 1), (6, 1, 6)), ((1e6, 0, 1e6), (1e6 + 5, 1, 1e6 + 5))]))
    assert len(mesh.data.recipe.tiles) <= 8 and mesh.heights_at(1e6 + 2, 1e6 + 3) == [1]

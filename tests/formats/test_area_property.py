"""The property "area" may be ours, an area's number, or the user's own."""

import pytest

import navmesh as nm
from tests.formats import samples
from tests.formats.samples import areas, box_feature, geojson

pytestmark = pytest.mark.filterwarnings("error::navmesh.errors.NavMeshWarning")


def rooms(*values, widths=(25, 1, 4), key="area"):
    """Rooms side by side, each one unit deep."""
    lefts = [sum(widths[:place]) for place in range(len(values))]
    rows = zip(lefts, widths, values, strict=False)
    return geojson(*(box_feature(x, 0, x + width, 1, **{key: value}) for x, width, value in rows))


@pytest.mark.parametrize(
    "text",
    [
        rooms(25, 1, 4),
        rooms("25", "1", "4", key="AREA"),
        rooms(24, 1, 5, widths=(24.4, 0.8, 4.8)),
        rooms(24.61, "0,9", 3.87),
        rooms(0.0025, 0.0001, 0.0004),
        rooms("yes", "no", True),
    ],
)
def test_sizes_and_flags_are_not_area_numbers(write, text):
    assert areas(nm.load(write("a.geojson", text))) == {0: 30}


def test_one_size_out_of_range_shows_that_the_small_ones_are_sizes_too(write):
    assert areas(nm.load(write("a.geojson", rooms(100.0, 1, widths=(100, 1))))) == {0: 101}


@pytest.mark.parametrize(
    ("text", "message", "expected"),
    [
        (rooms(25), "equals the shape's size, so it is ignored", {0: 25}),
        (rooms(25, 1, 4, widths=(2500, 100, 400)), "grows with the shapes' sizes", {0: 3000}),
        (rooms(3, 1, 40), "ignored throughout, since feature 3 has the area '40'", {0: 30}),
        (rooms("north", 3, None), "feature 1 has the area 'north'", {0: 29, 3: 1}),
        (rooms(None, 1), "feature 2 is read as an area number, though it equals", {0: 25}),
    ],
)
def test_doubt_is_named(write, text, message, expected):
    with pytest.warns(nm.NavMeshWarning, match=message):
        assert areas(nm.load(write("a.geojson", text))) == expected


def test_small_patches_on_a_floor_keep_their_areas_though_their_sizes_agree(write):
    features = box_feature(0, 0, 10, 10), box_feature(1, 1, 2, 2, area=1), box_feature(4, 4, 6, 6, area=4)
    assert areas(nm.load(write("a.geojson", geojson(*features)))) == {0: 95, 4: 4}
    assert areas(nm.load(write("a.geojson", rooms(0, 5, 3)))) == {0: 25, 5: 1, 3: 4}


def test_the_option_settles_it(write):
    path = write("a.geojson", rooms(25, 1, 4))
    assert areas(nm.load(path, area_property="area")) == {25: 25, 4: 4}
    assert areas(nm.load(write("b.geojson", rooms(0, 5, 3)), area_property="")) == {0: 30}
    assert areas(nm.load(write("c.geojson", rooms(0, 5, 3, key="Nav")), area_property="nav"))[5] == 1
    assert areas(nm.load(write("d.geojson", rooms(0, "pond")), area_by_name={"pond": 3})) == {0: 25, 3: 1}
    with pytest.raises(nm.FileFormatError, match="feature 1 has the area '40'"):
        nm.load(write("e.geojson", rooms(40)), area_property="area")


def test_tiled_objects(write):
    def load(*objects):
        items = [
            {"x": x, "y": 0, "width": width, "height": 48, "properties": {"area": area}}
            for x, width, area in objects
        ]
        return nm.load(
            write("a.tmj", samples.tmj({"type": "objectgroup", "name": "Floor", "objects": items}))
        )

    assert areas(load((0, 16, 5), (16, 48, 3))) == {5: 3, 3: 9}
    assert areas(load((0, 16, True), (16, 48, "yes"))) == {0: 12}
    assert areas(load((0, 16, 3), (16, 48, 9.2))) == {0: 12}
    with pytest.warns(nm.NavMeshWarning, match="grows with"):
        assert areas(load((0, 16, 3), (16, 32, 6), (48, 48, 9))) == {0: 18}
    with pytest.warns(nm.NavMeshWarning, match="equals the shape's size"):
        load((0, 48, 9))

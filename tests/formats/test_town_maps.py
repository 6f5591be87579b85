"""Maps as GIS tools and OpenStreetMap give them: in degrees, with lines, and with no floor under the buildings."""

import json
import pickle

import numpy as np
import pytest
import shapely
from shapely import LineString, box

import navmesh as nm
from navmesh.cli import main
from tests.formats.samples import areas, box_feature, geojson

pyproj = pytest.importorskip("pyproj")
pytestmark = pytest.mark.filterwarnings("error::navmesh.errors.NavMeshWarning")

GLOBE = pyproj.Geod(ellps="WGS84")
HOUSES = box_feature(0, 0, 10, 10, building="yes"), box_feature(30, 20, 40, 30, building="yes")
CAR_PARK = box_feature(15, 0, 20, 5, amenity="parking", building=float("nan"))


def feature(shape, **properties):
    return {"type": "Feature", "geometry": shape.__geo_interface__, "properties": properties}


def collection(*features, **members):
    return {"type": "FeatureCollection", "features": list(features), **members}


def campus(longitude=13.4, latitude=52.5):
    def placed(shape):
        points = shapely.transform(shape, lambda points: points * 1e-4 + (longitude, latitude))
        return shapely.transform(points, lambda points: np.where(points > 180, points - 360, points))

    return collection(
        feature(placed(box(-20, -20, 20, 20)), leisure="park"),
        feature(placed(box(-5, -5, 5, 5)), obstacle=True),
        feature(placed(LineString([(10, -20), (10, 15)])), obstacle=True),
        feature(placed(LineString([(-15, 15), (-15, -15)])), link=True),
    )


@pytest.mark.parametrize("place", [(13.4, 52.5), (-122.3, 37.9), (151.2, -33.9), (180, -16.8), (15.6, 78.2)])
def test_a_map_in_degrees_opens_in_true_metres(place):
    mesh = nm.load(campus(*place), agent_radius=0.3)
    ends = np.array([(-18, 18), (18, 17)]) * 1e-4 + place
    assert mesh.distance(*mesh.from_lonlat(ends)) == pytest.approx(GLOBE.inv(*ends.ravel())[2], rel=1e-6)
    assert mesh.to_lonlat(mesh.from_lonlat(ends[0])) == pytest.approx(ends[0], abs=1e-10)
    assert mesh.from_lonlat(place) == pytest.approx((0, 0), abs=1e-6) and not mesh.contains((0, 0))


@pytest.mark.parametrize("suffix", [".navmesh", ".geojson", ".glb", "pickle"])
def test_a_saved_map_keeps_its_place_on_the_globe(tmp_path, suffix):
    mesh = nm.load(campus(), lonlat_origin=(13.39, 52.5))
    if suffix == "pickle":
        again = pickle.loads(pickle.dumps(mesh))
    else:
        mesh.save(tmp_path / f"a{suffix}")
        again = nm.load(tmp_path / f"a{suffix}")
    starts, goals = mesh.random_points(100, seed=0).reshape(2, -1, 2)
    assert again.lonlat_origin == (13.39, 52.5)
    assert again.distances(starts, goals) == pytest.approx(mesh.distances(starts, goals), abs=1e-4)


def test_geojson_is_written_in_degrees(tmp_path):
    mesh, ends = nm.load(campus()), [(13.399, 52.501), (13.4005, 52.501)]
    mesh.save(tmp_path / "mesh.geojson")
    written = shapely.from_geojson((tmp_path / "mesh.geojson").read_text())
    assert written.bounds == pytest.approx((13.398, 52.498, 13.402, 52.502), abs=1e-9)
    paths = mesh.calculate_paths(mesh.from_lonlat(ends[0]), [mesh.from_lonlat(ends[1]), (1e4, 0)])
    for result in (paths, pickle.loads(pickle.dumps(paths[0]))):
        result.save(tmp_path / "route.geojson")
        line = json.loads((tmp_path / "route.geojson").read_text())["features"][0]["geometry"]["coordinates"]
        assert np.array(line) == pytest.approx(np.array(ends), abs=1e-9)


def test_the_command_takes_points_in_degrees(write, capsys):
    level, ends = write("a.geojson", json.dumps(campus())), ("13.3982,52.5018", "13.4018,52.5017")
    for given in (["--from", ends[0], "--to", ends[1]], ["--queries", str(write("a.csv", ",".join(ends)))]):
        assert main(["path", str(level), *given, "--json"]) == 0
        record = np.ravel(json.loads(capsys.readouterr().out))[0]
        assert record["length"] == pytest.approx(GLOBE.inv(13.3982, 52.5018, 13.4018, 52.5017)[2], rel=1e-6)


def test_shapes_and_bounds_in_options_are_in_the_files_degrees():
    whole = nm.load(campus(), areas=[(box(13.398, 52.498, 13.399, 52.502), 3)])
    assert areas(whole)[3] == pytest.approx(sum(areas(whole).values()) * 400 / 1500, rel=1e-3)
    west, east = (nm.load(campus(), bounds=((x, 52.49), (x + 0.01, 52.51))) for x in (13.39, 13.4))
    west.add_tile(east)
    assert west.island_count == 1 and west.to_shapely().area == pytest.approx(whole.to_shapely().area)
    with pytest.raises(nm.InvalidInputError, match=r"lonlat_origin=\(13.4, 52.5\)"):
        west.add_tile(nm.load(campus(13.41)))
    with pytest.raises(nm.InvalidInputError, match=r"bounds must be \(longitude, latitude\)"):
        nm.load(campus(), bounds=((-50, -50), (50, 50)))


def test_what_counts_as_degrees(write):
    declared = {"crs": {"properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}}
    small, county = box_feature(0, 0, 0.25, 0.25), [box_feature(x, 50, x + 1e-3, 50.001) for x in (8, 9, 10)]
    assert nm.load(collection(small)).lonlat_origin is None
    assert nm.load(collection(small), degrees=True).lonlat_origin == (0.125, 0.125)
    assert nm.load(collection(small, **declared)).lonlat_origin == (0.125, 0.125)
    assert nm.load(collection(*county)).lonlat_origin == (9.0005, 50.0005)
    assert nm.load(write("a.wkt", "SRID=4326;" + box(8, 50, 9, 51).wkt)).lonlat_origin == (8.5, 50.5)
    with pytest.raises(nm.FileFormatError, match="degrees=False"):
        nm.load(collection(box_feature(0, 0, 30, 30), **declared))

    plain, path = nm.load(campus(), degrees=False), write("a.geojson", "")
    plain.save(path)
    assert nm.load(path).bounds == pytest.approx(np.array([(13.398, 52.498), (13.402, 52.502)]))
    with pytest.raises(nm.InvalidInputError, match="no longitude and latitude"):
        plain.to_lonlat((0, 0))


@pytest.mark.parametrize("place", [(13.4, 52.5), (-122.3, 37.9)])
def test_a_swapped_pair_is_refused(place):
    with pytest.raises(nm.InvalidInputError, match=r"points must be \(longitude, latitude\)"):
        nm.load(campus(*place)).from_lonlat(place[::-1])


def test_a_bad_dict_is_named():
    with pytest.raises(nm.FileFormatError, match=r"the GeoJSON dict.*'type' is missing"):
        nm.load({})
    with pytest.raises(nm.InvalidInputError, match="did you mean margin"):
        nm.load(campus(), margn=1)


def test_a_car_park_is_not_the_only_floor():
    town = collection(*HOUSES, CAR_PARK)
    assert areas(nm.load(town, obstacles="building=*", margin=5)) == {0: 1800}
    assert areas(nm.load(town, obstacles="building=*")) == {0: 44 * 34 - 200}
    assert areas(nm.load(town, obstacles="building=*", margin=5, area_by_name={"parking": 3})) == {
        0: 1775,
        3: 25,
    }
    assert areas(nm.load(town, obstacles="building=*", area_by_name={"parking": 3}))[0] == 44 * 34 - 225


def test_a_polygon_under_the_obstacles_is_the_floor():
    assert areas(nm.load(collection(*HOUSES, box_feature(0, 0, 60, 30)), obstacles="building=*")) == {0: 1600}
    with pytest.warns(nm.NavMeshWarning, match="some obstacles stand outside"):
        nm.load(collection(*HOUSES, box_feature(0, 0, 20, 20)), obstacles="building=*")
    with pytest.warns(nm.NavMeshWarning, match="margin is ignored"):
        nm.load(collection(*HOUSES, CAR_PARK), walkable="parking", margin=5)


def test_named_lines_take_a_width():
    footway, fence = LineString([(0, 15), (40, 15)]), LineString([(20, 0), (20, 10)])
    town = collection(*HOUSES, feature(footway, highway="footway"), feature(fence, barrier="fence"))
    options = {"obstacles": ["building=*", "fence"], "area_by_name": {"highway=*": 3}, "margin": 0}
    assert areas(nm.load(town, line_width={"footway": 2, "fence": 0.5}, **options)) == {0: 915, 3: 80}
    assert areas(nm.load(town, line_width=1, **options)) == {0: 950, 3: 40}
    assert areas(nm.load(town, line_width=0, **options)) == {0: 1000}
    assert nm.load(town, walkable="footway", line_width=2).distance((0, 15.5), (40, 15.5)) == 40
    for named in (options, {"walkable": "footway"}):
        with pytest.raises(nm.FileFormatError, match=r"feature 3 is a line.*line_width"):
            nm.load(town, **named)
    with pytest.warns(nm.NavMeshWarning, match="give a line_width"):
        nm.load(collection(box_feature(0, 0, 40, 40), feature(footway, area=3)))
    with pytest.warns(nm.NavMeshWarning, match="only points have the area 3"):
        stop = feature(shapely.Point(1, 1), highway="bus_stop")
        nm.load(collection(box_feature(0, 0, 40, 40), stop), area_by_name={"highway=*": 3})


def test_only_the_named_obstacles_block(write):
    hedge = box_feature(15, 15, 20, 20, obstacle=True)
    path = write("a.geojson", geojson(box_feature(0, 0, 40, 30), *HOUSES, hedge))
    with pytest.warns(nm.NavMeshWarning, match=r"only what obstacles names blocks.*feature 4"):
        assert areas(nm.load(path, obstacles="building=*")) == {0: 1000}
    assert areas(nm.load(path, area_by_name={"building=*": nm.NOT_WALKABLE})) == {0: 975}


def test_floors_above_each_other_are_refused(tmp_path, write):
    nm.bake(nm.levels.two_floors()).save(tmp_path / "a.geojson")
    storeys = "\n".join(shapely.force_3d(box(0, 0, 9, 9), height).wkt for height in (0, 3))
    for path in (tmp_path / "a.geojson", write("a.wkt", storeys)):
        with pytest.raises(nm.FileFormatError, match=r"floors above each other.*\.navmesh"):
            nm.load(path)


@pytest.mark.parametrize("up", ["y", "z"])
def test_a_cliff_stays_a_wall_in_geojson(tmp_path, up):
    low = np.array([(0, 0, 1), (0, 0, 5), (4, 0, 5), (4, 0, 1)])
    vertices = np.vstack([low, low + (4, 2, 0)])[:, [0, 1, 2] if up == "y" else [0, 2, 1]]
    nm.from_triangles(vertices, [0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7], up=up).save(tmp_path / "a.geojson")
    with pytest.warns(nm.NavMeshWarning, match="heights are ignored"):
        assert nm.load(tmp_path / "a.geojson").distances((1, 2), [(3, 2), (7, 2)]).tolist() == [2, np.inf]

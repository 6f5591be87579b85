"""Heightmaps from pictures, Unity's .raw and GeoTIFF."""

import io
import json

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw, ImageFilter

import navmesh as nm

ROWS, COLUMNS = np.indices((33, 41))
SHADES = 0.5 + 0.3 * np.sin(COLUMNS / 7) * np.cos(ROWS / 9) + ROWS / 200
LEVEL = np.column_stack([COLUMNS.ravel(), ROWS.ravel()])


def heights_at(mesh, points):
    return mesh.on_ground(points)[:, "xyz".index(mesh.up)]


@pytest.mark.parametrize(
    ("name", "dtype", "mode"),
    [
        *((f"a.{suffix}", "u1", "L") for suffix in ("png", "pgm", "bmp")),
        *(("a.png", "u1", mode) for mode in ("RGB", "RGBA", "LA", "P")),
        *((name, "u2", None) for name in ("A.PNG", "a.tif")),
        ("a.pgm", "u2", "I"),
    ],
)
def test_white_in_a_picture_is_the_height_scale(tmp_path, name, dtype, mode):
    if name.endswith("tif"):
        pytest.importorskip("rasterio")
    white = np.iinfo(dtype).max
    pixels = np.rint(SHADES * white).astype(dtype)
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(tmp_path / name)
    mesh = nm.load(tmp_path / name, height_scale=20, cell_size=2)
    assert heights_at(mesh, 2 * LEVEL) == pytest.approx(pixels.ravel() / white * 20)
    mesh = nm.load(tmp_path / name, height_scale=20, cell_size=(2, 3), flip_rows=True, up="z", origin=(5, 5))
    assert heights_at(mesh, LEVEL * (2, 3) + 5) == pytest.approx(pixels[::-1].ravel() / white * 20)


def test_a_transparent_pixel_is_a_hole_and_colours_are_refused(tmp_path):
    pixels = np.full((9, 9, 4), 255, np.uint8)
    pixels[4, 5] = 255, 0, 0, 0
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert (
        nm.load(tmp_path / "a.png", height_scale=1)
        .to_shapely()
        .equals(shapely.box(0, 0, 8, 8) - shapely.box(4, 3, 6, 5))
    )
    pixels[..., 0] = 0
    Image.fromarray(pixels).save(tmp_path / "a.png")
    with pytest.raises(nm.FileFormatError, match="has colours"):
        nm.load(tmp_path / "a.png", height_scale=1)


@pytest.mark.parametrize(("dtype", "full"), [("<u2", 65535), (">u2", 65535), ("u1", 256)])
def test_a_raw_file_tells_its_side_depth_and_byte_order(tmp_path, dtype, full):
    samples = np.rint(SHADES[:, :33] * full).astype(dtype)
    samples.tofile(tmp_path / "terrain.raw")
    mesh = nm.load(tmp_path / "terrain.raw", height_scale=10)
    assert heights_at(mesh, LEVEL[LEVEL[:, 0] < 33]) == pytest.approx(samples.ravel() / full * 10)
    assert mesh.left_handed


@pytest.mark.parametrize(
    "samples", [np.rint(SHADES * 255) * 256, np.where(ROWS > 9, 0x8001, 0), SHADES * 200]
)
def test_samples_that_are_smooth_either_way_round_are_little_endian(tmp_path, samples):
    samples = samples[:, :33].astype("<u2")
    samples.tofile(tmp_path / "a.r16")
    for options, expected in (({}, samples), ({"byte_order": "big"}, samples.byteswap())):
        mesh = nm.load(tmp_path / "a.r16", height_scale=0.65535, **options)
        assert heights_at(mesh, LEVEL[LEVEL[:, 0] < 33]) == pytest.approx(expected.ravel() / 1e5, abs=1e-6)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (bytes(2 * 33 * 33), {}, "give height_scale"),
        (bytes(2 * 33 * 33 - 7), {"height_scale": 1}, "not a square"),
        (SHADES[:, :33].astype("f4").tobytes(), {"height_scale": 1}, "32 bits"),
        (bytes(50), {"height_scale": -1}, "height_scale must be"),
        (bytes(50), {"height_scale": 1, "voxel_size": 1}, "voxel_size does not apply"),
    ],
    ids=range(5),
)
def test_a_bad_raw_file_is_named(tmp_path, content, options, message):
    (tmp_path / "a.raw").write_bytes(content)
    with pytest.raises(nm.NavMeshError, match=message):
        nm.load(tmp_path / "a.raw", **options)


@pytest.mark.parametrize(
    ("dtype", "shades"), [("u1", SHADES), ("u2", SHADES), ("u1", np.maximum(SHADES, 0.6))]
)
def test_a_smooth_picture_is_no_floor_plan_unless_asked(tmp_path, dtype, shades):
    Image.fromarray((shades * np.iinfo(dtype).max).astype(dtype)).save(tmp_path / "a.png")
    with pytest.raises(nm.FileFormatError, match=r"heightmap.*height_scale.*floor plan.*threshold"):
        nm.load(tmp_path / "a.png")
    assert nm.load(tmp_path / "a.png", threshold=0.81).dimensions == 2


@pytest.mark.parametrize("kind", ["anti-aliased", "blurred", "scanned", "robot's", "shaded rooms"])
def test_a_floor_plan_with_greys_still_opens(tmp_path, kind):
    image = Image.new("L", (1200, 900), 205 if kind == "robot's" else 255)
    draw = ImageDraw.Draw(image)
    for room in range(20):
        x = 100 + 200 * (room % 5)
        y = 50 + 200 * (room // 5)
        shade = 254 - 12 * room * (kind == "shaded rooms")
        draw.polygon([(x, y), (x + 190, y + 9), (x + 180, y + 190), (x, y + 180)], shade, 0, 16)
    image = image.resize((300, 225), Image.Resampling.LANCZOS)
    if kind in ("blurred", "scanned"):
        image = image.filter(ImageFilter.GaussianBlur(2 if kind == "blurred" else 1))
    if kind == "scanned":
        noise = np.random.default_rng(0).normal(0, 3, (225, 300))
        pixels = np.clip((30 + 0.85 * np.asarray(image)) * np.linspace(0.8, 1, 300) + noise, 0, 255)
        Image.fromarray(pixels.astype("u1")).save(jpeg := io.BytesIO(), "JPEG", quality=40)
        image = Image.open(jpeg)
    image.save(tmp_path / "plan.png")
    assert nm.load(tmp_path / "plan.png").to_shapely().area == (np.asarray(image) >= 207).sum()


def write_geotiff(path, heights, transform, crs, units=None, scale=1, **profile):
    rasterio = pytest.importorskip("rasterio")
    rows, columns = heights.shape
    place = {"crs": crs, "transform": rasterio.Affine(*transform)}
    with rasterio.open(path, "w", "GTiff", columns, rows, 1, dtype=heights.dtype, **place, **profile) as tiff:
        tiff.write(heights, 1)
        tiff.units, tiff.scales = [units or ""], [scale]
    return path


UTM = 30, 0, 500_000, 0, -20, 5_000_000
CENTRES = (LEVEL + 0.5) * (30, -20) + (500_000, 5_000_000)


@pytest.mark.parametrize("up", "yz")
@pytest.mark.parametrize(
    ("dtype", "missing", "nodata"), [("i2", -9999, -9999), ("i2", -32768, None), ("f4", np.nan, None)]
)
def test_a_geotiff_brings_its_scales_place_and_holes(tmp_path, up, dtype, missing, nodata):
    heights = (SHADES * 2000).astype(dtype)
    heights[5, 7] = missing
    file = write_geotiff(
        tmp_path / "a.tif", heights, UTM, "EPSG:32632", scale=0.1, nodata=nodata, compress="lzw"
    )
    mesh, is_there = nm.load(file, up=up), (LEVEL != (7, 5)).any(axis=1)
    assert heights_at(mesh, CENTRES[is_there]) == pytest.approx(heights.ravel()[is_there] / 10)
    assert mesh.to_shapely().area == pytest.approx((32 * 40 - 4) * 600)
    assert not mesh.contains(mesh.on_ground(CENTRES[~is_there][0])) and mesh.lonlat_origin is None
    box = (500_100, 4_999_500), (500_500, 4_999_800)
    part = nm.load(file, up=up, bounds=box, agent_radius=3, height_scale=0.5)
    assert part.to_shapely().symmetric_difference(shapely.box(*box[0], *box[1])).area < 1e-3
    inside = CENTRES[shapely.contains_xy(shapely.box(*box[0], *box[1]), CENTRES)]
    assert heights_at(part, inside) == pytest.approx(heights_at(mesh, inside) / 2)


@pytest.mark.parametrize(
    ("transform", "options"),
    [
        (UTM, {"cell_size": 45}),
        ((-30, 0, 500_000, 0, 20, 5_000_000), {}),
        ((24, 12, 500_000, 18, -16, 5_000_000), {}),
    ],
)
@pytest.mark.parametrize("crs", ["EPSG:32632", None])
def test_a_geotiff_that_is_turned_or_resampled_keeps_its_place(tmp_path, transform, options, crs):
    places = np.column_stack([LEVEL + 0.5, np.ones(len(LEVEL))]) @ np.reshape(transform, (2, 3)).T
    heights = (places - (500_000, 5_000_000)) @ (0.1, 0.2)
    mesh = nm.load(write_geotiff(tmp_path / "a.tif", heights.reshape(33, 41), transform, crs), **options)
    is_inner = ((LEVEL > 5) & (LEVEL < 27)).all(axis=1)
    assert heights_at(mesh, places[is_inner]) == pytest.approx(heights[is_inner], abs=0.3)


def test_heights_in_metres_over_ground_in_feet_are_converted(tmp_path):
    file = write_geotiff(
        tmp_path / "a.tif", np.full((3, 3), 30.48), (9, 0, 6e6, 0, -9, 2e6), "EPSG:2227", "metre"
    )
    assert nm.load(file).bounds[:, 1] == pytest.approx(100, rel=1e-5)


@pytest.mark.parametrize("up", "yz")
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_a_geotiff_in_degrees_or_web_mercator_opens_in_local_metres(tmp_path, up, crs):
    pyproj = pytest.importorskip("pyproj")
    transform = (0.001, 0, 10, 0, -0.001, 60) if crs == "EPSG:4326" else (100, 0, 1.1e6, 0, -100, 8.4e6)
    places = (LEVEL + 0.5) * transform[::4] + transform[2::3]
    degrees = np.column_stack(pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*places.T))
    file = write_geotiff(tmp_path / "a.tif", SHADES * 100, transform, crs)
    nm.load(file, up=up).save(tmp_path / "a.navmesh")
    mesh = nm.load(tmp_path / "a.navmesh")
    points = mesh.from_lonlat(degrees)
    assert points[:, "xyz".index(up)] == pytest.approx(SHADES.ravel() * 100, abs=0.1)
    assert mesh.to_lonlat(points) == pytest.approx(degrees, abs=1e-9)
    across = np.delete(points[-1] - points[0], "xyz".index(up))
    assert np.linalg.norm(across) == pytest.approx(
        pyproj.Geod(ellps="WGS84").inv(*degrees[0], *degrees[-1])[2]
    )
    assert across[0] > 0 > across[1]

    mesh.calculate_path(points[50], points[-50]).save(tmp_path / "route.geojson")
    line = json.loads((tmp_path / "route.geojson").read_text())["features"][0]["geometry"]["coordinates"]
    assert line[0] == pytest.approx([*degrees[50], SHADES.flat[50] * 100], rel=1e-3)
    mesh.save(tmp_path / "ground.geojson")
    ground = shapely.from_geojson((tmp_path / "ground.geojson").read_text())
    assert ground.has_z and shapely.box(*ground.bounds).contains(shapely.Point(degrees[500]))

    lake, box = shapely.Point(degrees[500]).buffer(0.002), (degrees[-41], degrees[20])
    part = nm.load(file, up=up, obstacles=lake, bounds=box)
    assert part.contains(points[[500, 505, 520]]).tolist() == [False, True, False]


@pytest.mark.parametrize("west", [179.98, 250])
def test_a_geotiff_past_180_degrees_is_whole_and_its_void_does_not_spread(tmp_path, west):
    heights = np.where((LEVEL == (3, 4)).all(axis=1), -32768, 100).reshape(33, 41).astype("i2")
    whole, mesh = (
        nm.load(
            write_geotiff(tmp_path / "a.tif", heights, (0.001, 0, x, 0, -0.001, 60), "EPSG:4326"),
            max_slope=90,
        )
        for x in (10, west)
    )
    assert mesh.to_shapely().area == pytest.approx(whole.to_shapely().area)
    assert mesh.bounds[:, 1] == pytest.approx(100)


def test_a_bad_geotiff_is_named(tmp_path):
    file = write_geotiff(tmp_path / "a.tif", SHADES, UTM, "EPSG:32632")
    file.write_bytes(file.read_bytes()[:3000])
    Image.new("RGB", (9, 9)).save(tmp_path / "photo.tif")
    write_geotiff(tmp_path / "world.tif", SHADES, (1, 0, 0, 0, -1, 60), "EPSG:4326")
    for name, message in {"a": "cut short", "photo": "one band", "world": "within 480 km"}.items():
        with pytest.raises(nm.FileFormatError, match=message):
            nm.load(tmp_path / f"{name}.tif")


def test_a_geotiff_past_the_limit_opens_in_part(tmp_path):
    rasterio = pytest.importorskip("rasterio")
    file, place = tmp_path / "a.tif", rasterio.Affine(*UTM)
    rasterio.open(
        file, "w", "GTiff", 50_000, 50_000, 1, None, place, "int16", tiled=True, sparse_ok=True
    ).close()
    with pytest.raises(nm.FileFormatError, match=r"past the limit.*bounds"):
        nm.load(file)
    assert nm.load(file, bounds=((600_000, 4_900_000), (600_300, 4_900_200))).to_shapely().area == 60_000


def test_a_hill_blocks_sight_though_it_is_too_steep_to_walk(tmp_path):
    Image.fromarray(np.where(COLUMNS == 20, 255, 0).astype("u1")).save(tmp_path / "a.png")
    sight = nm.Sight(tmp_path / "a.png", height_scale=10)
    assert sight.can_see([(5, 2, 9), (5, 11, 9)], [(35, 2, 9), (35, 11, 9)]).tolist() == [False, True]

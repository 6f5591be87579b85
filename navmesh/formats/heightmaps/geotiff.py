"""Reads elevation models from GeoTIFF files, through rasterio. The result's columns run east, and its rows north."""

import contextlib
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from navmesh.errors import InvalidInputError, MissingDependencyError
from navmesh.formats.reading import Limit, fault, read_bytes
from navmesh.geometry.lonlat import LonLat, projection, to_metres
from navmesh.support.arrays import Floats
from navmesh.support.checks import MAX_COORDINATE

_MAX_STRETCH = 0.01  # a projection that changes lengths by more, as Web Mercator does, is undone
_VOID = -(2**15)  # how 16-bit models mark a missing sample
_METRES_IN = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
    **dict.fromkeys(("us survey foot", "ftus", "us-ft"), 1200 / 3937),
    "cm": 0.01,
}


class Lattice(NamedTuple):
    """A regular grid of places to sample. All pairs are (east, north)."""

    origin: Floats
    cell_size: Floats
    counts: Floats

    def pixel_box(self) -> Floats:
        """Returns the south-west and north-east corners of the pixels that are centred on the samples."""
        return self.origin + (np.array([(0, 0), self.counts]) - 0.5) * self.cell_size

    def within(self, box: Floats) -> "Lattice":
        """Returns the part that covers a (2, 2) box. It has at least one cell."""
        low, high = (box - self.origin) / self.cell_size
        first = np.clip(np.floor(low), 0, self.counts - 2)
        last = np.clip(np.ceil(high), first + 1, self.counts - 1)
        return Lattice(self.origin + first * self.cell_size, self.cell_size, last - first + 1)


@contextlib.contextmanager
def open_tiff(path: Path) -> Iterator[Any]:
    """Opens a TIFF of one band as a rasterio dataset. It is read from memory, so GDAL looks at no other file."""
    try:
        import rasterio.io
        from rasterio._err import CPLE_BaseError
        from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
    except ImportError:
        raise MissingDependencyError(
            f"{path}: a TIFF needs rasterio: pip install 'navmesh[geotiff]'"
        ) from None
    from pyproj.exceptions import ProjError

    try:
        with warnings.catch_warnings(), rasterio.io.MemoryFile(read_bytes(path)) as file:
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with file.open(driver="GTiff") as tiff:
                bands = [kind.name for kind in tiff.colorinterp if kind.name != "alpha"]
                if len(bands) != 1 or bands == ["palette"] or tiff.dtypes[0].startswith("complex"):
                    raise fault(
                        path, f"an elevation model has one band of heights, not {', '.join(bands[:9])}"
                    )
                if min(tiff.shape) < 2:
                    raise fault(path, "an elevation model needs at least 2 × 2 samples")
                yield tiff
    except (CRSError, ProjError) as error:
        raise fault(path, f"its coordinate system cannot be used: {error}") from None
    except (RasterioError, CPLE_BaseError) as error:
        raise fault(path, f"not a TIFF, or damaged or cut short: {error.__cause__ or error}") from None


def is_placed(tiff: Any) -> bool:
    """Returns whether a TIFF is georeferenced. If not, it is a plain picture."""
    return not tiff.transform.is_identity or tiff.crs is not None


def read_heights(tiff: Any, path: Path, window: Any = None) -> Floats:
    """Returns the heights in the file's own order of rows, with NaN for those that are missing."""
    if window is None:
        Limit.HEIGHTMAP_SAMPLES.check(path, math.prod(tiff.shape))
    return _as_heights(tiff.read(1, window=window, masked=True, out_dtype=np.float64).filled(np.nan), tiff)


class ElevationModel:
    """A georeferenced TIFF. Its ground keeps the file's coordinates if those are true lengths.

    Otherwise, as with degrees or Web Mercator, the ground is in metres from `lonlat_origin`.
    """

    def __init__(self, tiff: Any, path: Path, lonlat_origin: LonLat | None = None) -> None:
        self._tiff, self._path = tiff, path
        self._pixel_transform = np.reshape(tiff.transform[:6], (2, 3))
        self._middle = np.array([tiff.width // 2, tiff.height // 2]) + 0.5
        if not np.isfinite(self._pixel_transform).all() or tiff.transform.is_degenerate:
            raise fault(path, "its pixels have no size")
        is_on_globe = tiff.crs is not None and (tiff.crs.is_geographic or tiff.crs.is_projected)
        if lonlat_origin and not is_on_globe:
            raise InvalidInputError(
                f"lonlat_origin does not apply to {path}, which has no place on the globe"
            )
        self.lonlat_origin = lonlat_origin
        if is_on_globe and not lonlat_origin and self._is_distorted():
            longitude, latitude = self._to_degrees(self._middle[None])[0].tolist()
            self.lonlat_origin = longitude, latitude

    def lattice(self, cell_size: Floats | None = None) -> Lattice:
        """Returns the grid of the file's own samples, or a new grid that covers the file.

        A new one is needed if the file is turned or has to be projected, and for another `cell_size`.
        """
        middle, beside, below = self._to_ground(self._middle + np.array([(0, 0), (1, 0), (0, 1)]))
        if self._is_aligned(cell_size):
            corners = self._to_ground(np.array([(0.5, 0.5), np.array(self._tiff.shape[::-1]) - 0.5]))
            size = np.abs([self._tiff.transform.a, self._tiff.transform.e])
            return Lattice(corners.min(axis=0), size, np.array(self._tiff.shape[::-1], float))
        size = np.linalg.norm([beside - middle, below - middle], axis=1) if cell_size is None else cell_size
        shares = np.stack(np.meshgrid(*[np.linspace(0, 1, 9)] * 2), axis=-1).reshape(-1, 2)
        covered = (self._to_ground(shares * self._tiff.shape[::-1]) - middle) / size
        first, last = np.ceil(covered.min(axis=0)), np.floor(covered.max(axis=0))
        return Lattice(middle + first * size, size, np.maximum(last - first + 1, 2))

    def heights(self, lattice: Lattice) -> Floats:
        """Returns the heights at the samples of `lattice()`, or of a part, in the ground's units."""
        if (count := math.prod(lattice.counts)) > Limit.HEIGHTMAP_SAMPLES.maximum:
            least = math.sqrt(lattice.cell_size.prod() * count / Limit.HEIGHTMAP_SAMPLES.maximum)
            raise fault(
                self._path,
                f"{count:,.0f} samples is past the limit of {Limit.HEIGHTMAP_SAMPLES.maximum:,}: open a part with "
                f"bounds, or give a cell_size above {least:.3g}",
            )
        read = self._read_own_samples if self._is_aligned(lattice.cell_size) else self._resample
        return read(lattice) * self._height_unit()

    def _read_own_samples(self, lattice: Lattice) -> Floats:
        from rasterio.windows import Window

        steps = self._pixel_transform.diagonal()
        left, top = np.rint((lattice.pixel_box() - self._pixel_transform[:, 2]) / steps).min(axis=0).tolist()
        heights = read_heights(self._tiff, self._path, Window(left, top, *lattice.counts.tolist()))
        return heights[:: int(np.sign(steps[1])), :: int(np.sign(steps[0]))]

    def _resample(self, lattice: Lattice) -> Floats:
        """Returns heights that GDAL interpolates at the samples of a new grid."""
        from rasterio.enums import Resampling
        from rasterio.transform import Affine
        from rasterio.vrt import WarpedVRT

        tiff, matrix = self._tiff, self._pixel_transform.copy()
        own = wanted = tiff.crs or "EPSG:3857"  # any plane will do for a file that names none
        if self.lonlat_origin:
            # GDAL finds nothing past 180 degrees, so both sides are turned away from there.
            ends = self._in_own_coordinates(np.array([(0, 0), tiff.shape[::-1]]))[:, 0]
            turn = ends.mean() if tiff.crs.is_geographic and np.abs(ends).max() > 180 else 0.0
            matrix[0, 2] -= turn
            wanted = projection((self.lonlat_origin[0] - turn, self.lonlat_origin[1])).crs.to_wkt()
        (west, _), (_, north), (width, depth) = *lattice.pixel_box(), lattice.cell_size
        with WarpedVRT(
            tiff,
            src_crs=own,
            src_transform=Affine(*matrix.flat),
            src_nodata=_VOID if tiff.nodata is None and tiff.dtypes[0] == "int16" else tiff.nodata,
            crs=wanted,
            transform=Affine(width, 0, west, 0, -depth, north),
            width=int(lattice.counts[0]),
            height=int(lattice.counts[1]),
            resampling=Resampling.bilinear,
            tolerance=1e-3,
            dtype="float64",
            nodata=np.nan,
        ) as warped:
            return _as_heights(warped.read(1, masked=True).filled(np.nan), tiff)[::-1]

    def _is_aligned(self, cell_size: Floats | None) -> bool:
        """Returns whether the file's own samples can be used without resampling."""
        transform = self._tiff.transform
        has_size = cell_size is None or np.allclose(cell_size, np.abs([transform.a, transform.e]), 1e-9, 0)
        return has_size and not self.lonlat_origin and transform.b == transform.d == 0

    def _is_distorted(self) -> bool:
        """Returns whether the file's coordinates are degrees, or stretch lengths too far."""
        import pyproj

        if self._tiff.crs.is_geographic:
            return True
        place = pyproj.Proj(self._tiff.crs.to_wkt())
        x, y = self._in_own_coordinates(self._middle).tolist()
        factors = place.get_factors(*place(x, y, inverse=True))
        return any(
            _MAX_STRETCH < abs(scale - 1) < math.inf
            for scale in (factors.meridional_scale, factors.parallel_scale)
        )

    def _in_own_coordinates(self, pixels: Floats) -> Floats:
        return pixels @ self._pixel_transform[:, :2].T + self._pixel_transform[:, 2]

    def _to_degrees(self, pixels: Floats) -> Floats:
        import pyproj

        to_globe = pyproj.Transformer.from_crs(self._tiff.crs.to_wkt(), "EPSG:4326", always_xy=True)
        return np.column_stack(to_globe.transform(*self._in_own_coordinates(pixels).T.tolist()))

    def _to_ground(self, pixels: Floats) -> Floats:
        """Converts rows of (column, row) in pixels to the coordinates of the mesh."""
        if not self.lonlat_origin:
            return self._in_own_coordinates(pixels)
        # A pixel may reach past a pole.
        degrees = np.clip(self._to_degrees(pixels), (-360, -90), (360, 90))
        try:
            return to_metres(degrees, self.lonlat_origin, "its coordinates")
        except InvalidInputError as error:
            raise fault(self._path, f"{error}. Cut the model down, for example with gdal_translate") from None

    def _height_unit(self) -> float:
        """Returns the factor from the file's heights to the ground's units.

        Unless the file names their unit, heights are taken to have the unit of its own coordinates.
        """
        crs = self._tiff.crs
        own = crs.linear_units_factor[1] if crs is not None and crs.is_projected else 1.0
        return _METRES_IN.get((self._tiff.units[0] or "").lower(), own) / (1.0 if self.lonlat_origin else own)


def _as_heights(values: Floats, tiff: Any) -> Floats:
    """Applies the file's scale and offset, and puts NaN for missing samples."""
    # Many files mark what is missing with the least number of their type, and do not say so.
    is_missing = (np.abs(values) > MAX_COORDINATE) | ((values == _VOID) & (tiff.dtypes[0] == "int16"))
    return np.where(is_missing, np.nan, values) * tiff.scales[0] + tiff.offsets[0]

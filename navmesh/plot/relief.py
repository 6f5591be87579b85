"""Draws terrain from above as a relief map: coloured by height, shaded by slope, and with contour lines."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize

from navmesh.plot.style import HEIGHT_COLOURS, INK
from navmesh.support.arrays import Floats, Ints

_SUN = np.array([-0.5, 0.5, 0.5**0.5])  # from the upper left, as on maps
_SHADED_SLOPE = 0.35  # the slopes are scaled to this on average, so that low hills show too
_CONTOURS = 10


class Relief(NamedTuple):
    """The ground under the middles of a picture's pixels, indexed [row, column] along the caller's level axes."""

    xs: Floats
    ys: Floats
    heights: Floats  # NaN off the mesh
    areas: Ints


def draw_relief(ax: Any, relief: Relief, palette: Floats, up: str) -> None:
    """Draws a relief and its colour bar. Ground in any area but 0 has that area's colour in `palette`."""
    xs, ys, heights, areas = relief
    colours = ScalarMappable(
        Normalize(np.nanmin(heights), np.nanmax(heights)),
        LinearSegmentedColormap.from_list("", HEIGHT_COLOURS),
    )
    image = colours.to_rgba(heights)
    image[areas > 0] = palette[areas[areas > 0]]
    width, depth = xs[1] - xs[0], ys[1] - ys[0]
    image[..., :3] *= _light(heights, width, depth)[..., None]
    extent = xs[0] - width / 2, xs[-1] + width / 2, ys[0] - depth / 2, ys[-1] + depth / 2
    ax.imshow(np.rint(255 * image.clip(0, 1)).astype(np.uint8), extent=extent, origin="lower")
    ax.contour(xs, ys, heights, _CONTOURS, colors=INK, linewidths=0.3, linestyles="solid", alpha=0.35)
    ax.figure.colorbar(colours, cax=ax.inset_axes((1.03, 0, 0.035, 1)), label=f"{up} (up)")


def _light(heights: Floats, width: float, depth: float) -> Floats:
    """Returns how bright each pixel is, with 1 for level ground."""
    along, across = (np.nan_to_num(slopes) for slopes in np.gradient(heights, depth, width))
    slopes = np.hypot(across, along)
    scale = _SHADED_SLOPE / slopes[slopes > slopes.max() / 1000].mean() if slopes.any() else 0
    lit = (_SUN[2] - scale * (_SUN[0] * across + _SUN[1] * along)) / np.hypot(1, scale * slopes)
    return 0.4 + 0.6 * lit.clip(0) / _SUN[2]

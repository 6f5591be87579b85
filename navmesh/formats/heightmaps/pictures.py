"""Heights from a grey picture, and telling such a picture from a floor plan."""

from pathlib import Path
from typing import Any

import numpy as np

from navmesh.formats import limits
from navmesh.formats.maps.images import open_image
from navmesh.formats.reading import fault, first_bytes
from navmesh.support.arrays import Floats

_TINT = 8  # of 255: the most that the channels of a grey pixel differ by
_LEVELS = 16
_GRADUAL_LEVELS = 0.75  # the share of the levels that a heightmap crosses gradually
_LINES = 256  # the rows and the columns that are looked at


def read_shades(path: Path) -> Floats:
    """Each pixel's shade, from 0 for black to 1 for white, and NaN where it is transparent."""
    image = open_image(path)
    limits.check(path, image.width * image.height, limits.HEIGHTMAP_SAMPLES, "samples")
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, np.float64)
        shades = values if image.mode == "F" else values / 65535
        return np.where(values == image.info.get("transparency", np.nan), np.nan, shades)
    if image.format == "PNG" and first_bytes(path, 25)[24:] == b"\x10":  # Pillow would keep 8 of the 16 bits
        raise fault(path, "a 16-bit heightmap must have one channel: save it as greyscale, with no alpha")
    pixels = np.asarray(image.convert("RGBA"))
    if not _is_grey(pixels):
        raise fault(path, "a heightmap is grey, and this picture has colours: save its heights as greyscale")
    return np.where(pixels[..., 3] >= 128, pixels[..., :3].mean(axis=2) / 255, np.nan)


def looks_like_heightmap(pixels: Any, invert: bool = False) -> bool:
    """Whether RGBA pixels are grey, and pass gradually through most of their shades.

    A floor plan jumps from floor to wall. Noise, or uneven light on a scan, is gradual only near those few shades.
    """
    rows, columns = pixels[:: len(pixels) // _LINES + 1], pixels[:, :: pixels.shape[1] // _LINES + 1]
    pairs = [(lines[:, :-1], lines[:, 1:]) for lines in (rows, columns.swapaxes(0, 1))]
    neighbours = np.concatenate([np.stack(pair, axis=2).reshape(-1, 2, 4) for pair in pairs])
    neighbours = neighbours[(neighbours[..., 3] >= 128).all(axis=1)]
    if len(neighbours) == 0 or not _is_grey(neighbours):
        return False
    dark, light = np.sort(neighbours[..., 1].astype(np.float32), axis=1).T
    darkest, span = dark.min(), light.max() - dark.min()
    # Summits are rare. Where the lightest shades are common they may be floor, so blur must not pass for a slope.
    quarters = np.histogram(light, 4, (darkest, darkest + max(span, 1)))[0][:: 1 if invert else -1]
    has_floor = quarters[0] > 2.5 * quarters[1] or quarters[:2].sum() > 4 * quarters[2:].sum()
    side = max(pixels.shape[:2])  # the smaller the picture, the fewer pixels a hill has to rise in
    steepest = np.clip(4 / side, 0.03, 0.1) if has_floor else np.clip(2.2 / np.sqrt(side), 0.06, 0.25)
    is_gradual = light - dark <= span * steepest
    gradual_levels = 0
    for level in darkest + span * (np.arange(_LEVELS) + 0.5) / _LEVELS:
        crossings = is_gradual[(dark < level) & (level <= light)]
        gradual_levels += 2 * crossings.sum() > len(crossings)
    return bool(gradual_levels >= _GRADUAL_LEVELS * _LEVELS)


def _is_grey(pixels: Any) -> bool:
    """A few coloured pixels, such as a marker's, are let pass."""
    is_opaque = pixels[..., 3] >= 128
    return bool(((np.ptp(pixels[..., :3], axis=-1) > _TINT) & is_opaque).sum() <= is_opaque.sum() / 100)

"""Reads heightmaps whose samples are shades from black to white: grey pictures, and Unity's .raw files."""

import contextlib
import math
from pathlib import Path

import numpy as np

from navmesh.formats.images import is_grey, open_image
from navmesh.formats.reading import Limit, fault, first_bytes, read_bytes
from navmesh.support import checks
from navmesh.support.arrays import Floats, Ints

_NOISE = 0.15  # a roughness that no terrain has; that of random numbers is a third
_BY_HAND = "read it with numpy.fromfile, and give the array to from_heightmap"


def read_shades(path: Path) -> Floats:
    """Each pixel's shade, from 0 for black to 1 for white, and NaN where it is transparent."""
    image = open_image(path)
    Limit.HEIGHTMAP_SAMPLES.check(path, image.width * image.height)
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, np.float64)
        shades = values if image.mode == "F" else values / 65535
        return np.where(values == image.info.get("transparency", np.nan), np.nan, shades)
    if image.format == "PNG" and first_bytes(path, 25)[24:] == b"\x10":  # Pillow would keep 8 of the 16 bits
        raise fault(path, "a 16-bit heightmap must have one channel: save it as greyscale, with no alpha")
    pixels = np.asarray(image.convert("RGBA"))
    if not is_grey(pixels):
        raise fault(path, "a heightmap is grey, and this picture has colours: save its heights as greyscale")
    return np.where(pixels[..., 3] >= 128, pixels[..., :3].mean(axis=2) / 255, np.nan)


def read_raw(path: Path, byte_order: str | None = None) -> Floats:
    """Each sample as a share of the terrain's height. The file's size tells the side and the depth."""
    if byte_order is not None:
        checks.choice(byte_order, "byte_order", ("little", "big"))
    with contextlib.suppress(OSError):  # `read_bytes` says why
        Limit.HEIGHTMAP_SAMPLES.check(path, path.stat().st_size // 2)
    content = read_bytes(path)
    # No number is both a square and twice a square.
    if (side := math.isqrt(len(content))) ** 2 == len(content) > 1:
        Limit.HEIGHTMAP_SAMPLES.check(path, len(content))
        samples = np.frombuffer(content, np.uint8).reshape(side, side)
        if side % 2 == 0 and side >= 32 and _roughness(samples) > _NOISE:
            raise fault(path, f"as 8-bit samples this is noise, so they may have 32 bits: {_BY_HAND}")
        return samples / 256  # as in Unity
    if 2 * (side := math.isqrt(len(content) // 2)) ** 2 != len(content) or side < 2:
        raise fault(
            path,
            f"its {len(content):,} bytes are not a square of 8-bit or 16-bit samples, as Unity writes. "
            f"If it is not cut short, {_BY_HAND}",
        )
    little, big = (np.frombuffer(content, order).reshape(side, side) for order in ("<u2", ">u2"))
    # With its bytes the wrong way round, a terrain is noise.
    is_big = byte_order == "big" if byte_order else _roughness(big) < _roughness(little) / 2
    return (big if is_big else little) / 65535


def _roughness(samples: Ints) -> float:
    """The mean step between neighbours, as a share of the whole range."""
    values = samples.astype(np.float32)
    steps = np.abs(np.diff(values, axis=0)).mean() + np.abs(np.diff(values, axis=1)).mean()
    return float(steps / 2 / max(np.ptp(values), 1))

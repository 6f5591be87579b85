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
_NUMPY_ADVICE = "read it with numpy.fromfile, and give the array to from_heightmap"


def read_shades(path: Path) -> Floats:
    """Returns each pixel's shade, from 0 for black to 1 for white, and NaN where it is transparent."""
    image = open_image(path)
    Limit.HEIGHTMAP_SAMPLES.check(path, image.width * image.height)
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, np.float64)
        shades = values if image.mode == "F" else values / 65535
        return np.where(values == image.info.get("transparency", np.nan), np.nan, shades)
    # Byte 24 of a PNG is its bit depth. With several channels, Pillow would keep only 8 of the 16 bits.
    if image.format == "PNG" and first_bytes(path, 25)[24:] == b"\x10":
        raise fault(path, "a 16-bit heightmap must have one channel: save it as greyscale, with no alpha")
    pixels = np.asarray(image.convert("RGBA"))
    if not is_grey(pixels):
        raise fault(path, "a heightmap is grey, and this picture has colours: save its heights as greyscale")
    return np.where(pixels[..., 3] >= 128, pixels[..., :3].mean(axis=2) / 255, np.nan)


def read_raw(path: Path, byte_order: str | None = None) -> Floats:
    """Returns each sample of a .raw file as a share of the terrain's height.

    The file is a square of 8-bit or 16-bit samples, row after row from z = 0. It has no header, so its size tells the
    side and the depth.
    """
    if byte_order is not None:
        checks.choice(byte_order, "byte_order", ("little", "big"))
    with contextlib.suppress(OSError):  # `read_bytes` says why
        Limit.HEIGHTMAP_SAMPLES.check(path, path.stat().st_size // 2)
    content = read_bytes(path)
    # No number is both a square and twice a square.
    side = math.isqrt(len(content))
    if side > 1 and side**2 == len(content):
        Limit.HEIGHTMAP_SAMPLES.check(path, len(content))
        samples = np.frombuffer(content, np.uint8).reshape(side, side)
        if side % 2 == 0 and side >= 32 and _roughness(samples) > _NOISE:
            raise fault(path, f"as 8-bit samples this is noise, so they may have 32 bits: {_NUMPY_ADVICE}")
        return samples / 256  # as in Unity
    side = math.isqrt(len(content) // 2)
    if side < 2 or 2 * side**2 != len(content):
        raise fault(
            path,
            f"its {len(content):,} bytes are not a square of 8-bit or 16-bit samples, as Unity writes. "
            f"If it is not cut short, {_NUMPY_ADVICE}",
        )
    little, big = (np.frombuffer(content, order).reshape(side, side) for order in ("<u2", ">u2"))
    # With its bytes the wrong way round, a terrain is noise.
    is_big = byte_order == "big" if byte_order else _roughness(big) < _roughness(little) / 2
    return (big if is_big else little) / 65535


def _roughness(samples: Ints) -> float:
    """Returns the mean step between neighbouring samples, as a share of their whole range."""
    values = samples.astype(np.float32)
    steps = np.abs(np.diff(values, axis=0)).mean() + np.abs(np.diff(values, axis=1)).mean()
    return float(steps / 2 / max(np.ptp(values), 1))

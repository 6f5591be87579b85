"""Opens image files with Pillow, for floor plans, heightmaps, tilesets and sprites."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.formats.reading import Limit, fault, read_bytes

# Pillow's formats that hold plain pixels. Some others start a program to draw the picture.
_IMAGE_FORMATS = (
    "PNG", "PPM", "BMP", "JPEG", "GIF", "TIFF", "WEBP", "JPEG2000", "PCX", "SGI", "SUN", "XBM", "XPM", "PSD", "TGA",
)  # fmt: skip
_MAX_TINT = 8  # of 255: the most that the channels of a grey pixel differ by


def open_image(path: Path) -> Any:
    """Returns a decoded Pillow image, or raises FileFormatError."""
    from PIL import Image

    content = io.BytesIO(read_bytes(path))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about sizes, which have our own limit, and metadata
            image = Image.open(content, formats=_IMAGE_FORMATS)
            if image.width * image.height <= Limit.GRID_CELLS.maximum:
                image.load()
    except Image.DecompressionBombError:
        raise fault(path, f"the image is past the limit of {Limit.GRID_CELLS.maximum:,} grid cells") from None
    except Image.UnidentifiedImageError:
        raise fault(path, "not a PNG, PGM, BMP, JPEG, TIFF or other usual image") from None
    except (OSError, SyntaxError, ValueError, OverflowError, EOFError, TypeError, LookupError) as error:
        raise fault(path, f"the image is damaged or cut short: {error}") from None
    Limit.GRID_CELLS.check(path, image.width * image.height)
    return image


def read_pixels(path: Path) -> Any:
    """Returns a (rows, columns, 4) array of red, green, blue and alpha, each from 0 to 255."""
    image = open_image(path)
    if image.mode.startswith(("I", "F")):
        grey = np.asarray(image, np.float32) * np.float32(255 if image.mode == "F" else 255 / 65535)
        return np.dstack([grey, grey, grey, np.full_like(grey, 255)])
    return np.asarray(image.convert("RGBA"))


def is_grey(pixels: Any) -> bool:
    """Returns whether RGBA pixels are grey. One in a hundred may be coloured, such as those of a marker."""
    is_opaque = pixels[..., 3] >= 128
    return bool(((np.ptp(pixels[..., :3], axis=-1) > _MAX_TINT) & is_opaque).sum() <= is_opaque.sum() / 100)

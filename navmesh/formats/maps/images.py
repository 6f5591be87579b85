"""The pixels of an image file."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from navmesh.formats import limits
from navmesh.formats.reading import fault, read_bytes

# Pillow's formats that hold plain pixels. Some others start a program to draw the picture.
_IMAGE_FORMATS = (
    "PNG",
    "PPM",
    "BMP",
    "JPEG",
    "GIF",
    "TIFF",
    "WEBP",
    "JPEG2000",
    "PCX",
    "SGI",
    "SUN",
    "XBM",
    "XPM",
    "PSD",
    "TGA",
)


def image_size(path: Path) -> tuple[int, int]:
    """An image's width and height."""
    return open_image(path).size


def open_image(path: Path) -> Any:
    """A Pillow image, already decoded."""
    from PIL import Image

    content = io.BytesIO(read_bytes(path))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about sizes, which have our own limit, and metadata
            image = Image.open(content, formats=_IMAGE_FORMATS)
            if image.width * image.height <= limits.GRID_CELLS:
                image.load()
    except Image.DecompressionBombError:
        raise fault(path, f"the image is past the limit of {limits.GRID_CELLS:,} grid cells") from None
    except Image.UnidentifiedImageError:
        raise fault(path, "not a PNG, PGM, BMP, JPEG, TIFF or other usual image") from None
    except (OSError, SyntaxError, ValueError, OverflowError, EOFError, TypeError, LookupError) as error:
        raise fault(path, f"the image is damaged or cut short: {error}") from None
    limits.check(path, image.width * image.height, limits.GRID_CELLS, "grid cells")
    return image


def read_pixels(path: Path) -> Any:
    """Each pixel's red, green, blue and alpha, from 0 to 255."""
    image = open_image(path)
    if image.mode.startswith(("I", "F")):
        grey = np.asarray(image, np.float32) * np.float32(255 if image.mode == "F" else 255 / 65535)
        return np.dstack([grey, grey, grey, np.full_like(grey, 255)])
    return np.asarray(image.convert("RGBA"))

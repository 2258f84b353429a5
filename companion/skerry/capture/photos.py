"""Reads a photo as the network wants it: upright, 8-bit, BGR."""

import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import simplejpeg

from skerry.capture.files import RAW_SUFFIXES
from skerry.errors import SkerryError
from skerry.values import Image

MAX_MEGAPIXELS = 170
ORIENTATION_TAG = 0x0112
QUARTER_TURNS = (5, 6, 7, 8)
# libjpeg's other complaints are of a camera's habits, and cost no part of the picture.
JPEG_DAMAGE = ("Corrupt JPEG data", "Premature end")


def read_photo(path: Path) -> Image:
    if path.suffix.lower() in RAW_SUFFIXES:
        raise SkerryError(f"{path} is a raw or HEIF photo, which Skerry does not read. Save it as a JPEG.")
    width_px, height_px = photo_size_px(path)
    if width_px * height_px > MAX_MEGAPIXELS * 1e6:
        raise _too_large(path)
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error as error:
        raise SkerryError(
            f"{path} is too long or too large to decode. Cut it into smaller images."
        ) from error
    if image is None:
        raise SkerryError(f"{path} is damaged or cut short. Copy it from the card again.")
    return np.asarray(image, np.uint8)


def check_whole(path: Path) -> None:
    """A JPEG with a hole in it is read with no error, and the rest of its picture made up."""
    try:
        simplejpeg.decode_jpeg(path.read_bytes(), "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as error:
        if str(error).startswith(JPEG_DAMAGE):
            raise SkerryError(
                f"{path} is damaged, so a part of its picture may be missing. Copy it from the card again."
            ) from error


def photo_size_px(path: Path) -> tuple[int, int]:
    """Width and height when upright, from the header alone."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with PIL.Image.open(path) as header:
                # Not getexif() itself, which decodes a whole PNG to look for late metadata.
                is_turned = PIL.Image.Image.getexif(header).get(ORIENTATION_TAG, 1) in QUARTER_TURNS
                width_px, height_px = header.size
                return (height_px, width_px) if is_turned else (width_px, height_px)
    except FileNotFoundError as error:
        raise SkerryError(f"{path} does not exist. Check the path.") from error
    except PIL.Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except PermissionError as error:
        raise SkerryError(f"{path} may not be read. Change its permissions.") from error
    except (
        OSError,
        ImportError,
    ) as error:  # Once imported, Ultralytics makes Pillow look for a HEIF plug-in.
        raise SkerryError(f"{path} is not an image. Give a JPEG, PNG, TIFF, BMP or WebP file.") from error


def _too_large(path: Path) -> SkerryError:
    return SkerryError(
        f"{path} is over the limit of {MAX_MEGAPIXELS} megapixels. Cut it into smaller images."
    )

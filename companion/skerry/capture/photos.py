"""Reads a photo as the network wants it: upright, 8-bit, BGR."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageSequence
import simplejpeg

from skerry.capture.files import why_unread
from skerry.errors import SkerryError
from skerry.values import Image

MAX_MEGAPIXELS = 170
ORIENTATION_TAG = 0x0112
QUARTER_TURNS = (5, 6, 7, 8)
# libjpeg's other complaints are of a camera's habits, and cost no part of the picture.
JPEG_DAMAGE = ("Corrupt JPEG data", "Premature end")
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
SUBFILE_TAG, PREVIEW_OR_MASK = 254, 0b101
LEAST_DEPTH_BITS = 12


def read_photo(path: Path, may_be_cut: bool = False) -> Image:
    """With `may_be_cut`, a JPEG that ends early gives what it has, and grey for the rest."""
    if why := why_unread(path.name):
        raise SkerryError(f"{path} {why}")
    width_px, height_px = photo_size_px(path)
    if width_px * height_px > MAX_MEGAPIXELS * 1e6:
        raise _too_large(path)
    data = path.read_bytes()
    if may_be_cut and data.startswith(JPEG_START):
        data += JPEG_END
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error as error:
        raise SkerryError(
            f"{path} is too long or too large to decode. Cut it into smaller images."
        ) from error
    if image is None:
        raise SkerryError(f"{path} is damaged or cut short. Copy it from the card again.")
    if image.dtype == np.uint16:  # Many cameras fill only 12 or 14 of the bits.
        image = np.right_shift(image, max(int(image.max()).bit_length(), LEAST_DEPTH_BITS) - 8)
    elif image.dtype != np.uint8:
        raise SkerryError(f"{path} holds measurements, not a picture. Save it with 8 or 16 bits a colour.")
    return np.asarray(image, np.uint8)


def has_more_pages(path: Path) -> bool:
    """Only the first is read. A TIFF's previews and masks, and a JPEG's previews, show nothing more."""
    with _header(path) as header:
        if header.format != "TIFF":
            return header.format != "MPO" and getattr(header, "is_animated", False)
        with suppress(Exception):  # A page that Pillow cannot parse is a page all the same.
            pages = PIL.ImageSequence.Iterator(header)
            return any(
                page.tell() and not page.getexif().get(SUBFILE_TAG, 0) & PREVIEW_OR_MASK for page in pages
            )
        return True


def is_damaged(path: Path) -> bool:
    """A JPEG with a hole in it is read with no error, and the rest of its picture made up."""
    try:
        simplejpeg.decode_jpeg(path.read_bytes(), "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as error:
        return str(error).startswith(JPEG_DAMAGE)
    return False


def photo_size_px(path: Path) -> tuple[int, int]:
    """Width and height when upright, from the header alone."""
    with _header(path) as header:
        width_px, height_px = header.size
        with suppress(
            Exception
        ):  # Pillow's parsers raise all kinds, and OpenCV too passes over damaged EXIF.
            # Not getexif() itself, which decodes a whole PNG to look for late metadata.
            if PIL.Image.Image.getexif(header).get(ORIENTATION_TAG, 1) in QUARTER_TURNS:
                return height_px, width_px
        return width_px, height_px


@contextmanager
def _header(path: Path) -> Iterator[PIL.Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with PIL.Image.open(path) as header:
                yield header
    except FileNotFoundError as error:
        raise SkerryError(f"{path} does not exist. Check the path.") from error
    except PIL.Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except PermissionError as error:
        raise SkerryError(f"{path} may not be read. Change its permissions.") from error
    except Exception as error:  # Pillow's parsers raise all kinds.
        raise SkerryError(
            f"{path} is not an image, or is damaged. Copy it again, or give a JPEG, PNG, TIFF, BMP or WebP file."
        ) from error


def _too_large(path: Path) -> SkerryError:
    return SkerryError(
        f"{path} is over the limit of {MAX_MEGAPIXELS} megapixels. Cut it into smaller images."
    )

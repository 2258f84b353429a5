"""Resi-YOLO's glare severity score (GSS), and its counterpart for darkness."""

import cv2
import numpy as np

from skerry.values import Image

SAMPLE_COLUMNS = 96
SAMPLE_ROWS = 54
HsvBounds = tuple[tuple[int, int, int], tuple[int, int, int]]
GLARE_HSV: HsvBounds = (0, 0, 217), (255, 38, 255)
DARK_HSV: HsvBounds = (0, 0, 0), (255, 255, 12)


def glare_score(image_bgr: Image, horizon_rows_px: tuple[float, float] | None = None) -> float:
    """The share of sea pixels that are bright and colourless, 0 to 1. With no horizon, all is sea."""
    return glare_and_darkness(image_bgr, horizon_rows_px)[0]


def darkness_score(image_bgr: Image) -> float:
    """The share of pixels that are all but black."""
    return glare_and_darkness(image_bgr)[1]


def glare_and_darkness(
    image_bgr: Image, horizon_rows_px: tuple[float, float] | None = None
) -> tuple[float, float]:
    """Both scores, from one sample of the sea."""
    # Single pixels, not averages: glitter would average down to grey.
    sample = cv2.resize(image_bgr, (SAMPLE_COLUMNS, SAMPLE_ROWS), interpolation=cv2.INTER_NEAREST_EXACT)
    sample_hsv = cv2.cvtColor(sample, cv2.COLOR_BGR2HSV)
    is_glare, is_dark = cv2.inRange(sample_hsv, *GLARE_HSV), cv2.inRange(sample_hsv, *DARK_HSV)
    if horizon_rows_px is not None and max(horizon_rows_px) > 0:
        rows_px = (np.arange(SAMPLE_ROWS) + 0.5) * (image_bgr.shape[0] / SAMPLE_ROWS)
        is_sea = rows_px[:, None] > np.linspace(*horizon_rows_px, SAMPLE_COLUMNS)
        is_glare, is_dark = is_glare[is_sea], is_dark[is_sea]
    sea_pixels = max(is_glare.size, 1)
    return int(np.count_nonzero(is_glare)) / sea_pixels, int(np.count_nonzero(is_dark)) / sea_pixels

"""The parts of a picture that neither glare nor darkness hides."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from skerry.values import Image
from skerry.vision.glare import glare_and_darkness

COLUMNS, ROWS = 8, 6
MAX_HIDDEN_SHARE = 0.5


def clear_parts(image_bgr: Image) -> Iterator[tuple[float, float, float, float]]:
    """Left, top, right and bottom, as shares of the picture."""
    if _hidden_share(image_bgr) < MAX_HIDDEN_SHARE / (2 * COLUMNS * ROWS):  # far too little to hide a cell
        yield 0, 0, 1, 1
        return
    grid = [
        tuple(_is_clear(cell) for cell in np.array_split(band, COLUMNS, axis=1))
        for band in np.array_split(image_bgr, ROWS)
    ]
    for top, bottom, row in _runs(grid):
        for left, right, is_clear in _runs(row):
            if is_clear:
                yield left / COLUMNS, top / ROWS, right / COLUMNS, bottom / ROWS


def _is_clear(cell_bgr: Image) -> bool:
    return cell_bgr.size > 0 and _hidden_share(cell_bgr) <= MAX_HIDDEN_SHARE


def _hidden_share(image_bgr: Image) -> float:
    return sum(glare_and_darkness(image_bgr))


def _runs(values: Any) -> Iterator[tuple[int, int, Any]]:
    end = 0
    for value, run in groupby(values):
        start, end = end, end + len(list(run))
        yield start, end, value

"""The `mru` look: MRU-YOLO, sections 2.2 to 2.5."""

import math
from functools import lru_cache

import numpy as np

from skerry.values import Detections, Floats, Image, Source
from skerry.vision.boxes import contains
from skerry.vision.fusion import PAPER_RULES, FusionRules, fuse
from skerry.vision.looks.global_pass import GlobalLook
from skerry.vision.network import Network, Region
from skerry.vision.trees import Trees

GRID = 3
EXPANSION = 0.1
MIN_CONFIDENCE = 0.001  # the features count every box above it, whatever the user's threshold
DEFAULT_CELLS = 2
SMALL_PX = 96
TINY_PX = 32
DENSITY_FEATURE = 16


class MruLook(GlobalLook):
    has_budget = True

    def __init__(
        self,
        network: Network,
        selector: Trees | None,
        cell_count: int = DEFAULT_CELLS,
        rules: FusionRules = PAPER_RULES,
    ) -> None:
        super().__init__(network)
        self._selector = selector
        self._cell_count = cell_count
        self._rules = rules

    def still(self, image_bgr: Image) -> Detections:
        height_px, width_px = image_bgr.shape[:2]
        first_look = self.global_pass(image_bgr)
        states = cell_states(first_look, width_px, height_px)
        utility = self._selector.predict(states) if self._selector else states[:, DENSITY_FEATURE]
        regions = cells(width_px, height_px)
        chosen = np.argsort(-utility, kind="stable")[: self._cell_count]
        crops = [self.network.see_letterboxed(image_bgr, regions[cell], Source.MRU) for cell in chosen]
        second_look = Detections.concatenate([Detections.empty(), *crops])
        return fuse(first_look, second_look, self._rules, self.network.fitting_scale(width_px, height_px))


@lru_cache(maxsize=16)
def cells(width_px: int, height_px: int) -> tuple[Region, ...]:
    """The nine candidates, row by row (equations 4 to 7)."""

    def bounds(length_px: int) -> list[tuple[int, int]]:
        step = length_px / GRID
        return [
            (
                max(0, math.floor((n - EXPANSION) * step)),
                min(length_px, math.ceil((n + 1 + EXPANSION) * step)),
            )
            for n in range(GRID)
        ]

    return tuple(
        (left, top, right, bottom) for top, bottom in bounds(height_px) for left, right in bounds(width_px)
    )


def cell_states(found: Detections, width_px: int, height_px: int) -> Floats:
    """Table 2: a row of 26 features for each cell."""
    regions, area_px2, fixed = _cell_geometry(width_px, height_px)
    states = fixed.copy()
    if not len(found):
        return states
    member = contains(regions, found.centre_px).astype(np.float64)
    confidence, size_px = found.confidence.astype(np.float64), found.size_px
    count = member.sum(axis=1)
    share = member / np.maximum(count, 1)[:, None]
    mean_confidence = share @ confidence
    class_share = share @ (found.class_id[:, None] == np.arange(found.class_id.max() + 1))
    states[:, 14] = len(found)
    states[:, 15] = count
    states[:, DENSITY_FEATURE] = count * 10_000 / area_px2
    states[:, 17] = mean_confidence
    states[:, 18] = (member * confidence).max(axis=1)
    states[:, 19] = np.sqrt((share * (confidence - mean_confidence[:, None]) ** 2).sum(axis=1))
    states[:, 20] = member @ (size_px <= SMALL_PX)
    states[:, 21] = member @ (size_px <= TINY_PX)
    states[:, 22] = share @ size_px
    states[:, 23] = (member * size_px).max(axis=1)
    states[:, 24] = -(class_share * np.log(np.where(class_share > 0, class_share, 1))).sum(axis=1)
    states[:, 25] = (class_share > 0).sum(axis=1)
    return states


@lru_cache(maxsize=16)
def _cell_geometry(width_px: int, height_px: int) -> tuple[Floats, Floats, Floats]:
    """Bounds, areas, and the states of cells with no box in them: only features 1 to 14 are set."""
    regions = np.array(cells(width_px, height_px), np.float64)
    index = np.arange(GRID * GRID)
    unit = regions / (width_px, height_px, width_px, height_px)
    extent_px = regions[:, 2:] - regions[:, :2]
    area_px2 = extent_px.prod(axis=1)
    states = np.zeros((len(index), 26))
    states[:, 0] = index
    states[:, 1] = GRID
    states[:, 2] = index % GRID
    states[:, 3] = index // GRID
    states[:, 4:8] = unit
    states[:, 8] = area_px2 / (width_px * height_px)
    states[:, 9] = extent_px[:, 0] / extent_px[:, 1]
    states[:, 10] = np.linalg.norm((unit[:, :2] + unit[:, 2:]) / 2 - 0.5, axis=1)
    states[:, 11:14] = width_px / height_px, width_px, height_px
    return regions, area_px2, states

"""The water that was searched: each frame's footprint, less what glare or darkness hid."""

from pathlib import Path
from typing import Any

import numpy as np

from skerry.geo import View
from skerry.review.footage import Searched
from skerry.review.hidden import GLARE_OR_DARKNESS
from skerry.values import Floats, Health
from skerry.vision.clear_parts import clear_parts

# A video's footprint is drawn again when a corner has moved by this share of its shortest side.
STEP_SHARE = 0.2
RETRY_S = 2.0  # while glare hides a part of it


class Coverage:
    def __init__(self) -> None:
        self._path: Path | None = None
        self._corners_ne_m: Floats = np.zeros((4, 2))
        self._retry_at_s = np.inf

    def new_polygons(self, searched: Searched) -> list[dict[str, Any]]:
        """GeoJSON geometries. A frame that adds little to the last one drawn gives none."""
        result, time_s = searched.result, searched.video_time_s or 0.0
        view, corners_ne_m = result.view, result.sightings.footprint_ne_m
        if not isinstance(view, View) or Health.SEA_IN_VIEW not in result.sightings.health:
            return []
        if searched.hidden_by not in (None, GLARE_OR_DARKNESS):
            return []
        shortest_m = np.linalg.norm(corners_ne_m - np.roll(corners_ne_m, 1, axis=0), axis=1).min()
        moved_m = np.linalg.norm(corners_ne_m - self._corners_ne_m, axis=1).max()
        if searched.path == self._path and moved_m < STEP_SHARE * shortest_m and time_s < self._retry_at_s:
            return []
        parts = list(clear_parts(result.frame.image_bgr))
        self._path, self._corners_ne_m = searched.path, corners_ne_m
        self._retry_at_s = np.inf if parts == [(0, 0, 1, 1)] else time_s + RETRY_S
        outlines = (view.footprint_ne_m(part) for part in parts)
        return [
            {"type": "Polygon", "coordinates": [view.ring_deg(outline[[3, 2, 1, 0, 3]])]}
            for outline in outlines
            if outline is not None
        ]

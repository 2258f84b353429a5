"""Gathers the water that frames have searched into a few corners every few seconds."""

from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from skerry.geo import View
from skerry.pipeline import Result
from skerry.values import Health
from skerry.vision.clear_parts import clear_parts

SAMPLE_US = 500_000
PERIOD_US = 5_000_000
TOLERANCE_M = 1.0
MAX_CORNERS = 24  # about 500 bytes, so that it does not hold up an alert
REPEAT_US = 60_000_000  # a hovering camera's water is told again this often


class SearchedWater:
    def __init__(self) -> None:
        self._view: View | None = None
        self._pieces: list[BaseGeometry] = []
        self._told: BaseGeometry = shapely.Polygon()
        self._sample_us = self._due_us = self._repeat_us = 0

    def add(self, result: Result) -> None:
        time_us, view = result.frame.capture_time_us, result.view
        if (
            time_us < self._sample_us
            or not isinstance(view, View)
            or Health.SEA_IN_VIEW not in result.sightings.health
        ):
            return
        if self._view is not None and view.frame is not self._view.frame:
            self._pieces, self._told = [], shapely.Polygon()
        self._view, self._sample_us = view, time_us + SAMPLE_US
        outlines = map(view.footprint_ne_m, clear_parts(result.frame.image_bgr))
        self._pieces += [shapely.Polygon(outline) for outline in outlines if outline is not None]

    def due(self, now_us: int, is_last: bool = False) -> list[Any]:
        """Polygons, as rings of longitude and latitude. Simplified inwards, they claim no unseen water."""
        if self._view is None or not self._pieces or not (is_last or now_us >= self._due_us):
            return []
        water = shapely.union_all(shapely.buffer(self._pieces, 0.01, join_style="mitre"))
        self._pieces, self._due_us = [], now_us + PERIOD_US
        if now_us < self._repeat_us and self._told.contains(water):
            return []
        self._told, self._repeat_us = water.buffer(3 * TOLERANCE_M), now_us + REPEAT_US
        tolerance_m = TOLERANCE_M
        while True:
            simple = water.buffer(-tolerance_m, join_style="mitre").simplify(tolerance_m)
            if shapely.get_num_coordinates(simple) <= MAX_CORNERS:
                break
            tolerance_m *= 1.5
        return [
            [self._view.ring_deg(shapely.get_coordinates(ring), 5) for ring in shapely.get_rings(polygon)]
            for polygon in shapely.get_parts(simple)
            if not polygon.is_empty
        ]

"""The `glimpse` look: a sweep for what the global pass cannot see, then a close look at each doubtful place."""

import sys
from dataclasses import dataclass, replace
from typing import ClassVar

import cv2
import numpy as np

from skerry.values import Detections, Floats, Hints, Image, Mask, Source
from skerry.vision.boxes import intersections
from skerry.vision.fusion import FusionRules, fuse
from skerry.vision.looks.mosaic import LAYOUTS, MAX_WINDOWS, WINDOW_PX, see_windows, window_interiors
from skerry.vision.looks.sweep import plan_sweep, sweep_tile
from skerry.vision.network import STRIDE_PX, Network, Region, whole
from skerry.vision.tiling import is_within
from skerry.vision.trees import Trees

MIN_CONFIDENCE = 0.01  # the faintest trace that can earn a window
# A still's sweep is nearly as close as a window, which would only give every speck a second chance.
STILL_MIN_CONFIDENCE = 0.1
BEST_SIZE_PX = 32.0  # the size at which the network is best
MAX_CANDIDATE_SIZE_PX = 22.0  # in the global pass; a larger box has nothing to gain,
DOUBTFUL_CONFIDENCE = 0.3  # unless it is under this: the network is also unsure of what is very large
MAX_UNBLENDED_SCALE = 0.35  # below it, blending neighbouring pixels costs time and gains nothing
TRACELESS_PX = 5.0  # in the global pass; a smaller target may leave no trace there
TRACELESS_PRIORITY = 0.3  # the confidence that its prediction is ranked by
FOLLOWED_CONFIDENCE = 0.15
SWEEP_AREA_PX2 = 80_000
VIDEO_SWEEP_ZOOM = 0.5
STILL_SWEEP_ZOOM = 0.75
MIN_SWEEP_GAIN = 1.4  # a sweep that is not this much closer than the global pass is skipped
STILL_WINDOWS = 512
PREDICTED = -1  # as a source: a candidate that no pass produced
RULES = FusionRules(overruled_confidence_factor=0.3, nms_iou=0.55)


@dataclass(frozen=True, slots=True)
class FirstLook:
    """What is known of a frame before any window is opened."""

    found: Detections
    candidates: Detections
    global_scale: float


class GlimpseLook:
    """`budget` scales both the windows and the sweep of each video frame."""

    has_budget: ClassVar[bool] = True
    keeps_second_guesses: ClassVar[bool] = False

    def __init__(self, network: Network, selector: Trees | None, budget: float) -> None:
        self._network = network
        self._selector = selector
        self._budget = budget
        self._frames_seen = 0
        self._last_finds_xyxy: Floats = np.zeros((0, 4), np.float32)

    def warm_up(self) -> None:
        for columns, rows in LAYOUTS:
            self._network.engine(np.zeros((1, rows * WINDOW_PX, columns * WINDOW_PX, 3), np.uint8))

    def frame(self, image_bgr: Image, hints: Hints) -> Detections:
        first = self.first_look(image_bgr, hints)
        found = self._second_look(image_bgr, first, round(MAX_WINDOWS * self._budget))
        # What only the sweep can find must be followed until the sweep comes round again.
        is_traceless = found.size_px < TRACELESS_PX / first.global_scale
        self._last_finds_xyxy = found.xyxy[is_traceless & (found.confidence >= FOLLOWED_CONFIDENCE)]
        return found

    def still(self, image_bgr: Image) -> Detections:
        first = self._scan(image_bgr, *self._sweep(image_bgr, STILL_SWEEP_ZOOM, sys.maxsize))
        likely = first.candidates[first.candidates.confidence >= STILL_MIN_CONFIDENCE]
        return self._second_look(image_bgr, replace(first, candidates=likely), STILL_WINDOWS)

    def first_look(self, image_bgr: Image, hints: Hints) -> FirstLook:
        """The global pass of a video frame, its part of the sweep, and the places predicted."""
        tiles, size_px = self._sweep(image_bgr, VIDEO_SWEEP_ZOOM, round(SWEEP_AREA_PX2 * self._budget))
        turn = self._frames_seen % max(len(tiles), 1)
        self._frames_seen += 1
        first = self._scan(image_bgr, tiles[turn : turn + 1], size_px)
        if not len(self._last_finds_xyxy) + len(hints.predicted_xyxy):
            return first
        predicted_xyxy = np.concatenate((self._last_finds_xyxy, hints.predicted_xyxy), dtype=np.float32)
        candidates = Detections.concatenate((first.candidates, _predictions(predicted_xyxy, first)))
        return replace(first, candidates=candidates)

    def _scan(self, image_bgr: Image, tiles: tuple[Region, ...], tile_size_px: tuple[int, int]) -> FirstLook:
        height_px, width_px = image_bgr.shape[:2]
        scale = self._network.fitting_scale(width_px, height_px)
        # Squeezing by a few per cent costs no accuracy, and spares the network a strip of padding.
        size_px = _nearest_stride(width_px * scale), _nearest_stride(height_px * scale)
        interpolation = cv2.INTER_NEAREST_EXACT if scale < MAX_UNBLENDED_SCALE else cv2.INTER_LINEAR
        found = self._network.see(image_bgr, whole(image_bgr), size_px, Source.GLOBAL, interpolation)
        swept = [sweep_tile(self._network, image_bgr, tile, tile_size_px) for tile in tiles]
        if any(swept):
            found = Detections.concatenate((found, *swept))
        may_gain = (found.size_px < MAX_CANDIDATE_SIZE_PX / scale) | (found.confidence < DOUBTFUL_CONFIDENCE)
        return FirstLook(found, found[may_gain & (found.confidence >= MIN_CONFIDENCE)], scale)

    def _sweep(
        self, image_bgr: Image, zoom: float, area_px2: int
    ) -> tuple[tuple[Region, ...], tuple[int, int]]:
        frame_size_px = image_bgr.shape[1], image_bgr.shape[0]
        if area_px2 == 0 or zoom < MIN_SWEEP_GAIN * self._network.fitting_scale(*frame_size_px):
            return (), (0, 0)
        return plan_sweep(frame_size_px, zoom, self._network.engine.input_size_px, area_px2)

    def _second_look(self, image_bgr: Image, first: FirstLook, window_count: int) -> Detections:
        frame_size_px = image_bgr.shape[1], image_bgr.shape[0]
        utility = first.candidates.confidence
        if self._selector and len(utility) > window_count:
            utility = self._selector.predict(candidate_states(first))
        windows = choose_windows(
            first.candidates[np.argsort(-utility, kind="stable")], frame_size_px, window_count
        )
        if not windows:
            return fuse(first.found, Detections.empty(), RULES)
        closer, _ = see_windows(self._network, image_bgr, windows)
        seen = seen_closer(first.found, np.array(windows, np.float32), frame_size_px)
        return fuse(first.found, closer, RULES, seen_closer=np.logical_or.reduce(seen))


def candidate_states(first: FirstLook) -> Floats:
    """What the window selector knows of each candidate."""
    candidates = first.candidates
    size_px = candidates.size_px
    is_global = candidates.source == Source.GLOBAL
    return np.column_stack(
        (candidates.confidence, size_px * first.global_scale, is_global, candidates.class_id)
    )


def _predictions(xyxy: Floats, first: FirstLook) -> Detections:
    """Candidates where a target is expected and nothing has shown. Those that need a window most rank first."""
    unknown = np.full(len(xyxy), PREDICTED)
    predicted = Detections(xyxy, np.zeros(len(xyxy), np.float32), unknown, unknown)
    size_px = predicted.size_px * first.global_scale
    predicted.confidence[:] = np.where(size_px < TRACELESS_PX, TRACELESS_PRIORITY, MIN_CONFIDENCE)
    shown = first.found.xyxy[first.found.confidence >= TRACELESS_PRIORITY]
    return predicted[(size_px < MAX_CANDIDATE_SIZE_PX) & ~intersections(xyxy, shown).any(axis=1)]


def choose_windows(ranked: Detections, frame_size_px: tuple[int, int], count: int) -> list[Region]:
    """A window around each candidate in turn, unless an earlier one shows it well enough."""
    frame_width_px, frame_height_px = frame_size_px
    longest_px = ranked.extent_px.max(axis=1, initial=0)
    # No window is enlarged: that finds no more, and takes two to three times as many specks for swimmers.
    sides_px = np.maximum(ranked.size_px * (WINDOW_PX / BEST_SIZE_PX), 1.5 * longest_px).clip(WINDOW_PX)
    windows: list[Region] = []
    for (x1, y1, x2, y2), wanted_px in zip(ranked.xyxy.tolist(), sides_px.tolist(), strict=True):
        if len(windows) == count:
            break
        if x2 <= 0 or y2 <= 0 or x1 >= frame_width_px or y1 >= frame_height_px:
            continue
        for left, top, right, bottom in windows:
            margin_px = (right - left) / 8
            if (
                (left + margin_px <= x1 or left == 0)
                and (x2 <= right - margin_px or right == frame_width_px)
                and (top + margin_px <= y1 or top == 0)
                and (y2 <= bottom - margin_px or bottom == frame_height_px)
                and right - left <= 2 * wanted_px
            ):
                break
        else:
            side_px = min(round(wanted_px), frame_width_px, frame_height_px)
            left = min(max(round((x1 + x2 - side_px) / 2), 0), frame_width_px - side_px)
            top = min(max(round((y1 + y2 - side_px) / 2), 0), frame_height_px - side_px)
            windows.append((left, top, left + side_px, top + side_px))
    return windows


def seen_closer(found: Detections, windows: Floats, frame_size_px: tuple[int, int]) -> Mask:
    """Whether each window (row) holds each box (column) whole."""
    return is_within(found.xyxy, window_interiors(windows, frame_size_px)[:, None])


def _nearest_stride(length_px: float) -> int:
    return max(1, round(length_px / STRIDE_PX)) * STRIDE_PX

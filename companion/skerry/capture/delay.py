"""Finds how late the camera's frames come, from how much later a turn shows in them than in the gimbal's reports."""

from collections.abc import Sequence
from math import atan, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from skerry.errors import SkerryError
from skerry.values import Floats, Image

MAX_DELAY_US, EARLIEST_US, RESOLUTION_US = 2_000_000, -100_000, 2_000
SMALL_PX = (320, 180)
MEAN_SQUARE_OFFSET = 0.025  # of the detail inside the window, in widths squared
MIN_FRAMES = 20
MIN_TURN_RAD = 0.03  # as a standard deviation: about 2°
MIN_MATCH = 0.8
RIVAL_APART_US, RIVAL_MARGIN = 300_000, 0.05


class Delay(NamedTuple):
    delay_us: int
    match: float  # the correlation at that delay, up to 1
    horizontal_fov_rad: float  # from how far the picture moves for each turn; a check, not a calibration


class PictureMotion:
    """How far the view turns right and up from each frame to the next, in shares of its width."""

    def __init__(self) -> None:
        self.spans_us: list[tuple[int, int]] = []
        self.turns: list[tuple[float, float]] = []
        self._window = cv2.createHanningWindow(SMALL_PX, cv2.CV_32F)
        self._last: tuple[int, Floats] | None = None

    def add(self, time_us: int, image_bgr: Image) -> None:
        grey = cv2.cvtColor(image_bgr, cv2.COLOR_BGR2GRAY)
        small = cv2.resize(grey, SMALL_PX, interpolation=cv2.INTER_AREA).astype(np.float32)
        small = (small - small.mean()) * self._window
        if self._last is not None:
            (right_px, down_px), _ = cv2.phaseCorrelate(self._last[1], small)
            self.spans_us.append((self._last[0], time_us))
            self.turns.append(
                (-right_px / SMALL_PX[0], down_px / SMALL_PX[1] * grey.shape[0] / grey.shape[1])
            )
        self._last = time_us, small


def find_delay(motion: PictureMotion, pointings: Sequence[tuple[int, float, float]]) -> Delay:
    """`pointings` are times, each with the camera's heading and its pitch upward, in radians."""
    if len(pointings) < MIN_FRAMES:
        raise SkerryError("The autopilot reports no attitude of the camera. Run skerry doctor to see why.")
    times_us, heading_rad, pitch_rad = np.transpose(pointings)
    spans_us, seen = np.reshape(motion.spans_us, (-1, 2)), np.reshape(motion.turns, (-1, 2))
    covered = (spans_us[:, 0] - MAX_DELAY_US >= times_us[0]) & (spans_us[:, 1] - EARLIEST_US <= times_us[-1])
    spans_us, seen = spans_us[covered], seen[covered]
    if len(seen) < MIN_FRAMES:
        raise SkerryError(f"Only {len(seen)} frames came in time. Check the camera, or give more --seconds.")
    sideways_rad = np.cumsum(np.diff(np.unwrap(heading_rad), prepend=heading_rad[0]) * np.cos(pitch_rad))
    if max(sideways_rad.std(), pitch_rad.std()) < MIN_TURN_RAD:
        raise SkerryError("The camera hardly turned. Swing it to and fro by 10° or more while this runs.")

    delays_us = np.arange(EARLIEST_US, MAX_DELAY_US, RESOLUTION_US)
    matches, gains = np.empty((2, len(delays_us)))
    for row, delay_us in enumerate(delays_us):
        ends_rad = [np.interp(spans_us - delay_us, times_us, angle) for angle in (sideways_rad, pitch_rad)]
        reported = np.hstack([np.diff(each) for each in ends_rad])
        matches[row] = np.sum(reported * seen) / (np.linalg.norm(reported) * np.linalg.norm(seen) + 1e-12)
        gains[row] = np.sum(reported * seen) / (np.sum(reported**2) + 1e-12)
    best = int(matches.argmax())
    if not matches[best] >= MIN_MATCH:
        raise SkerryError(
            "The picture does not move as the camera is reported to. Point it at a still scene with detail, "
            "turn it more slowly, and check [mount]."
        )
    is_peak = np.r_[False, (matches[1:-1] > matches[:-2]) & (matches[1:-1] >= matches[2:]), False]
    rivals = matches[is_peak & (np.abs(delays_us - delays_us[best]) > RIVAL_APART_US)]
    if rivals.max(initial=0) > matches[best] - RIVAL_MARGIN:
        raise SkerryError("The swings were so regular that two delays fit. Try again, with uneven pauses.")
    # A turn moves the picture by f + x² / f at x from its centre.
    focal_width = (gains[best] + sqrt(max(gains[best] ** 2 - 4 * MEAN_SQUARE_OFFSET, 0))) / 2
    return Delay(int(delays_us[best]), float(matches[best]), 2 * atan(0.5 / focal_width))

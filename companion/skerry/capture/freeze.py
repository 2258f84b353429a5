"""Notices a picture that has stopped while frames go on coming, as when a capture stick loses its input."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from skerry.capture.live import monotonic_us
from skerry.values import Frame, Image

FROZEN_AFTER_US = 700_000
SAMPLE_PX, THUMBNAIL_PX = (256, 144), (64, 36)
# A frozen picture is seldom the same bytes twice: its encoder goes on refining it, and a clock may tick on it.
# Behind x264 and x265 at 0.5 to 2 Mbit/s, a median 2% of cells change each frame; over a dim sea, 9% or more.
STIRRED_SHARE = 0.05
SMALL_THING_LEVELS = 4
MOVED_LEVELS, MOVED_SHARE = 2, 0.015


def marked_if_frozen(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Drops repeats, which are no news. Once they persist, frames pass again, marked as frozen.

    They are still searched, so that a calm scene that is taken for frozen hides nobody.
    """
    watch = FreezeWatch()
    for frame in frames:
        start_us = monotonic_us()
        if watch.is_news(frame) or watch.is_frozen:
            yield replace(frame, frozen=watch.is_frozen, check_us=monotonic_us() - start_us)


class FreezeWatch:
    def __init__(self) -> None:
        self.is_frozen = False
        self.moved_us = 0  # when the picture last changed for certain
        self._previous: Image | None = None
        self._settled: Image | None = None
        self._recent: deque[tuple[int, bool]] = deque()

    def is_news(self, frame: Frame) -> bool:
        """Takes each frame in turn."""
        time_us, thumbnail = frame.capture_time_us, _thumbnail(frame.image_bgr)
        settled, recent = self._settled, self._recent
        moved = settled is None or np.mean(cv2.absdiff(thumbnail, settled) > MOVED_LEVELS) > MOVED_SHARE
        if moved:
            self._settled, self.moved_us = thumbnail, time_us
        stirred = self._previous is None or _stirs(self._previous, thumbnail)
        self._previous = thumbnail
        recent.append((time_us, stirred))
        while recent[0][0] < time_us - FROZEN_AFTER_US:
            recent.popleft()
        is_quiet = 2 * sum(each for _, each in recent) <= len(recent)
        self.is_frozen = time_us - self.moved_us > FROZEN_AFTER_US and is_quiet
        return bool(moved or stirred) and not self.is_frozen


def _thumbnail(image_bgr: Image) -> Image:
    sample = cv2.resize(image_bgr, SAMPLE_PX, interpolation=cv2.INTER_NEAREST)
    grey = cv2.cvtColor(sample, cv2.COLOR_BGR2GRAY)
    return np.asarray(cv2.resize(grey, THUMBNAIL_PX, interpolation=cv2.INTER_AREA), np.uint8)


def _stirs(before: Image, after: Image) -> bool:
    change = cv2.absdiff(before, after)
    return bool(np.count_nonzero(change) > STIRRED_SHARE * change.size or change.max() > SMALL_THING_LEVELS)

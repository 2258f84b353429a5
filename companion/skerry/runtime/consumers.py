"""The one place where slow work (broker, disk, JPEG) meets the service. It cannot hold up vision or the link."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from threading import Condition
from typing import Protocol

from skerry.capture.live import monotonic_us
from skerry.capture.poses import CameraState, NoPose
from skerry.link import IslandStatus
from skerry.pipeline import Result

TICK_US = 100_000
BACKLOG_BYTES = 200_000_000  # of pictures: 32 at 1080p

log = logging.getLogger("skerry")


@dataclass(frozen=True, slots=True)
class Status:
    """What the service knows of itself and the aircraft at `time_us`. None is unknown."""

    time_us: int
    utc_offset_us: int  # add it to any time on the service's clock for Unix time
    utc_from_gps: bool  # else from this computer's date, which an offline Jetson gets wrong
    camera: CameraState | NoPose
    camera_problem: str | None = None
    frames_per_s: float = 0.0
    frame_age_us: int = 0  # from capture to result
    island: IslandStatus | None = None
    battery_volts: float | None = None
    temperature_c: float | None = None
    power_w: float | None = None
    hung: str | None = None  # the part that is stuck, so that only a restart helps


class Consumer(Protocol):
    """All calls come from one thread of the consumer's own, and may block."""

    def take(self, result: Result, status: Status) -> None:
        """Each searched frame, in order. If it falls far behind, it misses the oldest."""

    def tick(self, status: Status) -> None:
        """Ten times a second, with or without frames."""

    def close(self) -> None:
        """After the last frame."""


class Mailbox:
    """Carries results to one consumer. A fault in the consumer is logged, and the flight goes on."""

    def __init__(self, consumer: Consumer, status: Callable[[], Status]) -> None:
        self.dropped = 0
        self._consumer, self._status = consumer, status
        self._results: deque[Result] = deque()
        self._changed = Condition()
        self._closed = False
        self._faults: set[type] = set()

    def put(self, result: Result) -> None:
        with self._changed:
            if len(self._results) * result.frame.image_bgr.nbytes >= BACKLOG_BYTES:
                self._results.popleft()
                self.dropped += 1
            self._results.append(result)
            self._changed.notify()

    def close(self) -> None:
        """`deliver` returns once the backlog is done."""
        with self._changed:
            self._closed = True
            self._changed.notify()

    def deliver(self) -> None:
        tick_us = 0
        while True:
            with self._changed:
                wait_s = (tick_us - monotonic_us()) / 1e6
                self._changed.wait_for(lambda: self._results or self._closed, wait_s)
                result = self._results.popleft() if self._results else None
                if result is None and self._closed:
                    break
            if result is not None:
                self._guarded(self._consumer.take, result, self._status())
            if (now_us := monotonic_us()) >= tick_us:
                tick_us = now_us + TICK_US
                self._guarded(self._consumer.tick, self._status())
        self._guarded(self._consumer.close)

    def _guarded(self, call: Callable[..., None], *arguments: object) -> None:
        try:
            call(*arguments)
        except Exception as fault:
            if type(fault) not in self._faults:
                self._faults.add(type(fault))
                log.exception("%s has a fault, and the flight goes on", type(self._consumer).__name__)
